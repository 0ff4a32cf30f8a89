"""Which passes of ONNX Runtime's optimiser the graph vectors set off, as its own log tells."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

from onnx_conformance.adapters.base import Adapter, Model, Run
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.runner.run import run_vectors
from tools.gate import records
from tools.gate.witnesses import opsets_of

_NEXT_MODEL = "\nNEXT MODEL\n"
_LOGGED = re.compile(r"GraphTransformer (\S+) modified: ([01])")
_INFO = 1


@dataclass(frozen=True)
class IdlePass:
    """Why no graph vector sets off these passes."""

    id: str
    source: Path
    passes: tuple[str, ...]
    reason: str


class LoggingLoader(Adapter):
    """Loads each model and runs none. As a worker, it outlives the models on which the optimiser crashes."""

    defaults: ClassVar[Mapping[str, str]] = {"folder": ""}

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        os.dup2(os.open(Path(self.settings["folder"], str(os.getpid())), os.O_WRONLY | os.O_CREAT), 2)

    def load(self, model: Model) -> Run:
        import onnxruntime

        os.write(2, _NEXT_MODEL.encode())
        options = onnxruntime.SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = _INFO, 1
        onnxruntime.InferenceSession(model.source, options, ["CPUExecutionProvider"])
        return lambda _: []


def vectors_changed(vectors: Iterable[Vector]) -> dict[str, int]:
    """Every pass that ran, with the number of vectors that it changed. Imports are raised as in a run."""
    changed = Counter[str]()
    with TemporaryDirectory() as folder:
        loader, opsets = f"adapter:{__name__}:LoggingLoader", opsets_of("onnxruntime")
        for _ in run_vectors(loader, vectors, opsets=opsets, options={"folder": folder}):
            pass
        for log in Path(folder).iterdir():
            for model in log.read_text(errors="replace").split(_NEXT_MODEL):
                for name, modified in set(_LOGGED.findall(model)):
                    changed[name] += int(modified)
    return dict(sorted(changed.items()))


def idle_passes() -> dict[str, IdlePass]:
    return {name: r for r in records.load(IdlePass, records.RECORDS / "passes") for name in r.passes}


def problems(changed: Mapping[str, int], idle: Mapping[str, IdlePass]) -> Iterator[str]:
    for name, count in changed.items():
        if not count and name not in idle:
            yield f"{name} changes no vector: add a pattern for it, or a reason in spec/records/passes"
    for name, record in idle.items():
        if changed.get(name) != 0:
            yield f"{record.source}: [{record.id}] excuses {name}, which is no idle pass"
