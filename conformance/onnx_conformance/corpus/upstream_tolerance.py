"""The one rtol and atol that upstream's layout has room for: its files, and its fit to a vector."""

import json
import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import quoted
from onnx_conformance.formats.records import load
from onnx_conformance.formats.strict_json import read_json
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.judge.elements import components
from onnx_conformance.judge.tolerances import KINDS, Allclose, AnyOf, Exact, Expected, Interval
from onnx_conformance.values import Value, tensors_in
from onnx_conformance.values.types import BFLOAT16, element_type

ONNX_FILE, RUNTIME_FILE = TOLERANCE_FILES = ("data.json", "config.txt")  # ONNX's, and ONNX Runtime's
_RUNTIME_KEYS = {"per_sample_tolerance": "atol", "relative_per_sample_tolerance": "rtol"}
_BFLOAT16_RTOL = 2**-6  # the least that ONNX's runner allows for that type
_MOST_RTOL = 0.25  # a bound further off, as around zero, is met by atol
_MARGIN = 1.01  # for runners that compare in the outputs' own precision


class CannotCarry(ValueError):
    """Some correct result would fail under every rtol and atol. The message is the kind of tolerance."""


def read_tolerance(folder: str, files: Collection[str]) -> Allclose:
    if ONNX_FILE in files:
        return _read_onnx_file(Path(folder, ONNX_FILE))
    return _read_runtime_file(Path(folder, RUNTIME_FILE)) if RUNTIME_FILE in files else Allclose()


def write_tolerance(folder: Path, tolerance: Allclose) -> None:
    stated = {"atol": tolerance.atol, "rtol": tolerance.rtol}
    (folder / ONNX_FILE).write_text(json.dumps(stated) + "\n")
    (folder / RUNTIME_FILE).write_text(
        "".join(f"{key}: {stated[ours]}\n" for key, ours in _RUNTIME_KEYS.items())
    )


def expected_under(value: Value, tolerance: Allclose) -> Expected:
    if any(tensor.dtype.name == BFLOAT16.name for tensor in tensors_in(value) if tensor.itemsize == 2):
        tolerance = replace(tolerance, rtol=max(tolerance.rtol, _BFLOAT16_RTOL))
    return Expected(value, tolerance)


def _read_onnx_file(path: Path) -> Allclose:
    stated = read_json(path)
    if not isinstance(stated, dict):
        raise InputError(f"{path} is not a JSON object")
    for name in ("rtol", "atol"):
        if type(limit := stated.get(name, 0)) not in (int, float) or limit < 0:
            raise InputError(f"{path}: {name} is not a number of 0 or more")
    return load(Allclose, stated)


def _read_runtime_file(path: Path) -> Allclose:
    """Lines of `key: value`, in protobuf's text format."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text") from None
    limits = {}
    for number, line in enumerate(lines, 1):
        key, _, text = (part.strip() for part in line.partition("#")[0].partition(":"))
        where = f"{path}, line {number}"
        if key in _RUNTIME_KEYS:
            limits[_RUNTIME_KEYS[key]] = _limit(text, f"{where}: {key}")
        elif key == "post_processing" and text != "false":
            raise InputError(f"{where}: post_processing, which alters the outputs, is not supported")
        elif key not in ("", "post_processing"):
            raise InputError(f"{where}: {quoted(key)} is none of {' and '.join(_RUNTIME_KEYS)}")
    return Allclose(**limits)


def _limit(text: str, subject: str) -> float:
    try:
        limit = float(text)
    except ValueError:
        limit = math.nan
    if not 0 <= limit < math.inf:
        raise InputError(f"{subject} is a number of 0 or more, such as 1e-3, not {quoted(text)}")
    return limit


def covering_tolerance(outputs: Sequence[Expected]) -> Allclose:
    """Upstream's usual tolerance, widened until it accepts every result that the vector accepts."""
    if stated := [output.tolerance for output in outputs if isinstance(output.tolerance, Allclose)]:
        return min(stated, key=lambda tolerance: tolerance.rtol)
    rtol, atol = Allclose().rtol, Allclose().atol
    sizes, widths = [np.zeros(0)], [np.zeros(0)]
    for output in outputs:
        if isinstance(output.tolerance, Interval):
            for bound in _extremes(output):
                for expected, limit in zip(tensors_in(output.value), tensors_in(bound), strict=True):
                    if element_type(expected).kind in ("float", "complex"):
                        sizes.append(np.abs(components(expected)).ravel())
                        with np.errstate(all="ignore"):
                            widths.append(np.abs(components(limit) - components(expected)).ravel())
    size, width = np.concatenate(sizes), np.concatenate(widths)
    finite = np.isfinite(size) & np.isfinite(width)
    size, width = size[finite], width[finite]
    relative = (width <= _MOST_RTOL * size) & (width > rtol * size + atol)
    rtol = max(rtol, _rounded_up(np.max(width[relative] / size[relative], initial=0.0)))
    atol = max(atol, _rounded_up(np.max(width - rtol * size, initial=0.0)))
    tolerance = Allclose(rtol, atol)
    for output in outputs:
        if any(compare_outputs([value], [Expected(output.value, tolerance)]) for value in _extremes(output)):
            raise CannotCarry(KINDS[type(output.tolerance)])
    return tolerance


def _extremes(output: Expected) -> Sequence[Value]:
    """The correct results that lie furthest from the expected value."""
    match output.tolerance:
        case Exact():
            return ()
        case Interval(lower, upper):
            return _where_finite(lower, output.value), _where_finite(upper, output.value)
        case AnyOf(alternatives):
            return alternatives
    raise CannotCarry(KINDS[type(output.tolerance)])


def _where_finite(bound: Value, expected: Value) -> Value:
    """A bound means nothing where the expected element is a NaN or an infinity."""
    if isinstance(bound, list) and isinstance(expected, list):
        return list(map(_where_finite, bound, expected))
    if isinstance(bound, dict) and isinstance(expected, dict):
        return {key: _where_finite(bound[key], value) for key, value in expected.items()}
    if isinstance(bound, np.ndarray) and isinstance(expected, np.ndarray):
        with np.errstate(all="ignore"):
            return np.where(np.isfinite(expected), bound, expected)
    return bound


def _rounded_up(number: float) -> float:
    return min(float(f"{float(number) * _MARGIN:.3g}"), float(np.finfo(np.float64).max))
