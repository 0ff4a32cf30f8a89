"""For ONNX Runtime: a script that shows the fault without this package, and the pass that is to blame."""

import re
import subprocess
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any, cast

import numpy as np

from onnx_conformance.diagnose.reducing.symptoms import Sighting
from onnx_conformance.judge.tolerances import Exact, Interval
from onnx_conformance.model.interface import input_names
from onnx_conformance.values import Array, Value

SCRIPT, DATA = "reproduce.py", "data.npz"

_CARRIED = ("providers", "optimization", "threads")
_LOGGED = re.compile(r"Applying graph transformer (\w+)|GraphTransformer (\w+) modified")
_ERROR_CODE = re.compile(r"\[ONNXRuntimeError\] : (\d+)")
# The log names only the pass that holds these rules, though each can be turned off by itself.
_RULES = (
    "CastChainElimination CastElimination ClipQuantRewrite ConvAddFusion ConvBNFusion ConvMulFusion "
    "DivMulFusion EliminateDropout EliminateIdentity EliminateSlice ExpandElimination FuseReluClip "
    "GemmSumFusion GemmTransposeFusion LabelEncoderFusion MatMul_BatchNormalization_Fusion NoopElimination "
    "NotWhereFusion Pad_Fusion PreShapeNodeElimination ReluQuantRewrite UnsqueezeElimination"
)


@dataclass(frozen=True)
class _Outcome:
    """Runs that end alike are equal. `status` is None after a hang, and `error` empty for a wrong answer."""

    status: int | None
    error: str
    log: str = field(compare=False)

    @property
    def passes(self) -> bool:
        return self.status == 0


def write_script(folder: Path, found: Sighting, settings: Mapping[str, str]) -> bool:
    """False, with nothing written, if the example has a value or a tolerance that is beyond plain NumPy."""
    values: dict[str, Value] = {"runs": np.array(len(found.expected))}
    for run, (feeds, bounds) in enumerate(zip(found.example.sets, found.expected, strict=True)):
        values |= {f"input_{run}_{i}": feeds[name] for i, name in enumerate(input_names(found.example.model))}
        for i, output in enumerate(bounds.outputs):
            ends = (
                Interval(output.value, output.value)
                if isinstance(output.tolerance, Exact)
                else output.tolerance
            )
            if not isinstance(ends, Interval):
                return False
            parts = {"expected": output.value, "lower": ends.lower, "upper": ends.upper}
            values |= {f"{part}_{run}_{i}": value for part, value in parts.items()}
    arrays: dict[str, Array] = {
        name: value
        for name, value in values.items()
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.dtype.isbuiltin != 2
    }
    if len(arrays) < len(values):
        return False
    np.savez(folder / DATA, **cast("dict[str, Any]", arrays))
    text = files("onnx_conformance").joinpath("templates", f"{SCRIPT}.txt").read_text("utf-8")
    carried = {key: settings[key] for key in _CARRIED if key in settings}
    usual = re.compile(r"^SETTINGS = .*\n", re.MULTILINE)
    (folder / SCRIPT).write_text(
        usual.sub(lambda line: f"{line[0]}SETTINGS.update({carried!r})\n", text), "utf-8"
    )
    return True


def blame(folder: Path, python: str, timeout: float | None) -> str:
    """A sentence in Markdown, from runs of the script without ever more of the passes."""

    def run(words: Sequence[str]) -> _Outcome:
        command = [python, str(folder.absolute() / SCRIPT), *words]
        try:
            done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=timeout)
        except subprocess.TimeoutExpired as late:
            return _Outcome(None, "", (late.stderr or b"").decode(errors="replace"))
        log = done.stderr.decode(errors="replace")
        error = "" if done.stdout else "".join(_ERROR_CODE.findall(log)[-1:]) or "other"
        return _Outcome(done.returncode, error, log)

    usual = run(["--log"])
    if usual.passes:
        return (
            "The script passed when it was tried. It carries only the providers, the level and the threads."
        )
    if (plain := run(["all"])) == usual:
        return "No pass of the optimiser is to blame: the script fails with optimisation off too."
    if not plain.passes:
        return "No pass is named: with optimisation off the script fails too, but in another way."
    names = list(dict.fromkeys([*_RULES.split(), *map("".join, _LOGGED.findall(usual.log))]))
    last = bisect_left(range(len(names)), True, key=lambda count: run(names[: count + 1]).passes)
    if last == len(names) or not run([names[last]]).passes:
        return (
            f"The optimiser is to blame, but no single pass: `python {SCRIPT} all` turns it off, and passes."
        )
    name = names[last]
    return f"The optimiser's pass `{name}` is to blame: `python {SCRIPT} {name}` turns it off, and passes."
