"""Reads test cases in the directory layout of ONNX's backend tests. They are no part of Part 3's corpus."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from onnx import ModelProto, ValueInfoProto

from onnx_conformance.corpus.vector import DataSet, Vector
from onnx_conformance.errors import InputError
from onnx_conformance.formats.records import load
from onnx_conformance.formats.strict_json import read_json
from onnx_conformance.judge.tolerances import Allclose, Expected
from onnx_conformance.model.domains import domain_name
from onnx_conformance.model.features import Features
from onnx_conformance.model.interface import fed_inputs, message_kind_of
from onnx_conformance.model.reading import parse_model
from onnx_conformance.model.walking import imports
from onnx_conformance.values import Value
from onnx_conformance.values.proto import parse_value

DOMAIN = "upstream"
MODEL_FILE = "model.onnx"
TOLERANCE_FILE = "data.json"
_DATA_SET = re.compile(r"test_data_set_?(\d+)")
_MOST_KEPT = 2**14  # bytes of a model that stay in memory between listing a case and running it


@dataclass(frozen=True, eq=False, repr=False)
class UpstreamCase(Vector):
    """A case whose files are read when it runs. One that cannot be read is an `error`, and the rest run."""

    folder: str = ""
    kept_model: bytes | None = None

    @property
    def model_bytes(self) -> bytes:
        return self.kept_model or _read(f"{self.folder}/{MODEL_FILE}")

    @property
    def model(self) -> ModelProto:
        return parse_model(self.model_bytes, MODEL_FILE)

    @property
    def path_with_external_data(self) -> Path | None:
        """The model's path, if any of its tensors may lie in a file beside it."""
        return Path(self.folder, MODEL_FILE) if b"\x0a\x08location" in self.model_bytes else None

    @property
    def data_sets(self) -> tuple[DataSet, ...]:
        model, names = self.model, os.listdir(self.folder)
        numbered = sorted((int(match[1]), name) for name in names if (match := _DATA_SET.fullmatch(name)))
        if not numbered:
            raise InputError(f"{self.folder} has no folder test_data_set_0")
        tolerance = (
            _read_tolerance(Path(self.folder, TOLERANCE_FILE)) if TOLERANCE_FILE in names else Allclose()
        )
        inputs, outputs = fed_inputs(model), model.graph.output
        return tuple(
            _read_data_set(f"{self.folder}/{name}", inputs, outputs, tolerance) for _, name in numbered
        )


def read_cases(root: Path) -> list[UpstreamCase]:
    """The cases at or below `root`. Ids are `upstream/<operator>/<opset>/<folder name>`."""
    cases: dict[str, UpstreamCase] = {}
    for folder in _case_folders(os.path.abspath(root), set()):
        case = _listed(folder, DOMAIN)
        if case.id in cases:  # Two folders of one name, in different places.
            place = os.path.relpath(os.path.dirname(folder), root).replace(os.sep, ".")
            case = _listed(folder, f"{DOMAIN}.{place}")
        cases[case.id] = case
    return list(cases.values())


def cases_digest(cases: Iterable[Vector]) -> str:
    """Tells sets of cases apart by their ids and models."""
    return hashlib.sha256(
        "".join(sorted(f"{case.id} {case.digest}\n" for case in cases)).encode()
    ).hexdigest()


def _case_folders(folder: str, seen: set[tuple[int, int]]) -> Iterator[str]:
    """The folders at or below this one that hold a model, in the order of their paths."""
    if os.path.lexists(f"{folder}/{MODEL_FILE}"):
        yield folder
        return
    try:
        status = os.stat(folder)
        inner = sorted(entry.path for entry in os.scandir(folder) if entry.is_dir())
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}") from None
    if (status.st_dev, status.st_ino) not in seen:  # A symbolic link can lead back up.
        seen.add((status.st_dev, status.st_ino))
        for path in inner:
            yield from _case_folders(path, seen)


def _listed(folder: str, domain: str) -> UpstreamCase:
    try:
        data = _read(f"{folder}/{MODEL_FILE}")
        model = parse_model(data)
    except (OSError, InputError):
        data, model = b"", ModelProto()
    nodes = model.graph.node
    operator, used = (nodes[0].op_type, nodes[0].domain) if len(nodes) == 1 else ("graph", "")
    opsets = imports(model.opset_import)
    name = os.fsencode(os.path.basename(folder)).decode("utf-8", "backslashreplace")
    if not isinstance(operator, str) or not operator.isidentifier():
        operator = "graph"
    return UpstreamCase(
        id=f"{domain}/{operator}/{max(1, opsets.get(domain_name(used), 1))}/{name}",
        kind="evaluation",
        purpose="A case in upstream's layout.",
        content={},
        features=Features(
            model.ir_version, {domain: (version, version) for domain, version in opsets.items()}
        ),
        digest=hashlib.sha256(data).hexdigest(),
        folder=folder,
        kept_model=data if len(data) <= _MOST_KEPT else None,
    )


def _read_data_set(
    folder: str, inputs: Sequence[ValueInfoProto], outputs: Sequence[ValueInfoProto], tolerance: Allclose
) -> DataSet:
    expected = read_values(f"{folder}/output", outputs)
    return DataSet(read_values(f"{folder}/input", inputs), tuple(Expected(v, tolerance) for v in expected))


def read_values(stem: str, declared: Sequence[ValueInfoProto]) -> tuple[Value, ...]:
    values = []
    for position, value_info in enumerate(declared):
        path = f"{stem}_{position}.pb"
        try:
            values.append(parse_value(_read(path), message_kind_of(value_info)))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
    return tuple(values)


def _read_tolerance(path: Path) -> Allclose:
    stated = read_json(path)
    if not isinstance(stated, dict):
        raise InputError(f"{path} is not a JSON object")
    for name in ("rtol", "atol"):
        if type(limit := stated.get(name, 0)) not in (int, float) or limit < 0:
            raise InputError(f"{path}: {name} is not a number of 0 or more")
    return load(Allclose, stated)


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()
