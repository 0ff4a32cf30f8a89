"""Harnesses that compare wrongly, in the ways that comparison code commonly does."""

import unicodedata
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import TensorProto

from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.judge.tolerances import Exact, Expected, Interval, Tolerance
from onnx_conformance.values import Array, Value
from onnx_conformance.values.stored import decode_bytes, encode_bytes
from tools.faults.harness.fault import HarnessFault, changing, dropping, misreading, misreporting, objects_in
from tools.harness.operations import Json, operands_of, outcome_for


def _judging(
    requirement: str, name: str, change: Callable[[Any, Any], tuple[Value, Expected]]
) -> HarnessFault:
    """A harness that compares what `change` makes of each actual value and its `Expected`."""

    def answer(given: Json) -> Json:
        with np.errstate(all="ignore"):
            actual, expected = zip(*map(change, *operands_of(given)), strict=True)
            return outcome_for(compare_outputs(actual, expected))

    return HarnessFault(requirement, name, "compare", answer)


def _adapting(requirement: str, name: str, adapt: Callable[[Any, Any], Value]) -> HarnessFault:
    """One that first fits the actual value to the expected one."""
    return _judging(requirement, name, lambda a, e: (adapt(a, e.value), e))


def _converting(requirement: str, name: str, convert: Callable[[Any], Value]) -> HarnessFault:
    """One that converts both values alike before it compares them."""
    return _judging(requirement, name, lambda a, e: (convert(a), replace(e, value=convert(e.value))))


def _under(requirement: str, name: str, tolerance: Callable[[Any, Any], Tolerance]) -> HarnessFault:
    """One that applies another tolerance, made from the expected value and the stored one."""
    return _judging(requirement, name, lambda a, e: (a, Expected(e.value, tolerance(e.value, e.tolerance))))


def _deciding(requirement: str, name: str, accepts: Callable[[Any, Any], ArrayLike]) -> HarnessFault:
    """One with a test of its own on the actual value and its `Expected`."""

    def answer(given: Json) -> Json:
        with np.errstate(all="ignore"):
            accepted = all(np.all(verdict) for verdict in map(accepts, *operands_of(given)))
        return {"outcome": "pass" if accepted else "fail"}

    return HarnessFault(requirement, name, "compare", answer)


def _reading(requirement: str, name: str, edit: Callable[[Json], object]) -> HarnessFault:
    return misreading(requirement, name, "compare", edit)


def _strings(convert: Callable[[str], object], dtype: type = object) -> Callable[[Array], Array]:
    return lambda tensor: np.array([convert(text) for text in tensor.flat], dtype).reshape(tensor.shape)


def _first_outputs(count: Callable[[Json], int]) -> Callable[[Json], None]:
    return lambda given: given.update({side: given[side][: count(given)] for side in ("actual", "expected")})


def _bool_as_byte(text: str) -> str:
    proto = TensorProto.FromString(decode_bytes(text))
    if proto.data_type == TensorProto.BOOL:
        proto.data_type = TensorProto.UINT8
    return encode_bytes(proto.SerializeToString())


def _groups_of_one(given: Json) -> None:
    for position, output in enumerate(given["expected"]):
        output["tolerance"] = output["tolerance"] | {"outputs": [position]}


def _step(tensor: Array, towards: float) -> Array:
    return np.asarray(np.nextafter(tensor, np.array(towards, tensor.dtype)))


def _through_float64(actual: Array, expected: Any) -> Array:
    a, e = (
        _strings(float, np.float64)(t).astype(expected.tolerance.element_type)
        for t in (actual, expected.value)
    )
    return np.asarray((a == e) | (np.isnan(a) & np.isnan(e)))


def _uniform_distance(side: Callable[[Array, Array], Array]) -> Callable[[Array, Any], bool]:
    def accepts(actual: Array, expected: Any) -> bool:
        low, high = expected.tolerance.parameters
        steps = np.arange(actual.size + 1) / actual.size
        return bool(side((np.sort(actual) - low) / (high - low), steps).max() <= expected.tolerance.distance)

    return accepts


def _for_law(law: str, accepts: Callable[[Array, Any], bool]) -> Callable[[Array, Any], bool]:
    """A test of its own for one law, and the right one for the others."""
    return lambda a, e: accepts(a, e) if e.tolerance.law == law else not compare_outputs([a], [e])


def _share(ascending: Callable[[Array], Array]) -> Callable[[Array, Any], bool]:
    return lambda a, e: bool(abs(ascending(a).mean() - 0.5) <= e.tolerance.ascent)


def _deviation(change: Callable[[Json], Json]) -> Callable[[Json], Json]:
    return lambda answer: {"deviation": answer["deviation"] | change(answer["deviation"])}


def _second_as_variance(given: Json) -> None:
    for law in objects_in(given):
        if law.get("law") == "normal":
            law["parameters"] = [law["parameters"][0], str(float(law["parameters"][1]) ** 0.5)]


def _one_data_set(given: Json) -> None:
    del given["content"]["data_sets"][1:], given["replies"][0]["sets"][1:]


_STRUCTURE = (
    _reading("compare.all", "first output only", _first_outputs(lambda _: 1)),
    misreading("compare.all", "first data set only", "outcome", _one_data_set),
    _deciding(
        "compare.all", "one element in a thousand forgiven", lambda a, e: (a != e.value).mean() <= 0.001
    ),
    _reading(
        "compare.output-count",
        "outputs zipped",
        _first_outputs(lambda g: min(len(g["actual"]), len(g["expected"]))),
    ),
    _converting("compare.kind", "sequences stacked", lambda v: np.stack(v) if isinstance(v, list) else v),
    _converting("compare.kind", "maps listed", lambda v: list(v.values()) if isinstance(v, dict) else v),
    _adapting("compare.element-type", "converted to the expected type", lambda a, e: a.astype(e.dtype)),
    _adapting("compare.element-type", "empty tensors not compared", lambda a, e: a if a.size else e),
    _adapting("compare.shape", "broadcast", lambda a, e: np.broadcast_to(a, e.shape)),
    _converting("compare.shape", "flattened", np.ravel),
    _converting("compare.shape", "rank 0 made rank 1", np.atleast_1d),
    _adapting("compare.sequence", "members zipped", lambda a, e: a[: len(e)] + e[len(a) :]),
    _converting(
        "compare.sequence", "order ignored", lambda members: sorted(members, key=lambda m: m.tobytes())
    ),
    _adapting("compare.map", "further keys ignored", lambda a, e: {key: a[key] for key in a if key in e}),
    _converting("compare.map", "compared in the stored order", lambda entries: list(entries.values())),
    _converting(
        "compare.map", "keys made strings", lambda entries: {str(key): v for key, v in entries.items()}
    ),
    _adapting("compare.optional", "absent outputs skipped", lambda a, e: e if a is None else a),
    _converting("compare.optional", "empty taken for absent", lambda v: v if np.size(v) else None),
    misreporting(
        "compare.deviation", "flat index", "compare", _deviation(lambda d: {"index": d["index"][-1:]})
    ),
    misreporting("compare.deviation", "no path", "compare", _deviation(lambda _: {"path": []})),
    misreporting(
        "compare.deviation",
        "outputs counted from 1",
        "compare",
        _deviation(lambda d: {"output": d["output"] + 1}),
    ),
)

_ELEMENTS = (
    _converting("compare.integer", "through float64", lambda t: t.astype(np.float64)),
    _deciding(
        "compare.integer", "relative tolerance", lambda a, e: np.isclose(a, e.value, rtol=1e-3, atol=0)
    ),
    _reading("compare.boolean", "bytes compared", changing("tensor", _bool_as_byte)),
    _converting("compare.string", "normalized", _strings(lambda text: unicodedata.normalize("NFC", text))),
    _converting("compare.string", "trailing zero bytes lost", _strings(lambda text: text.rstrip("\0"))),
    _converting("compare.string", "bad bytes replaced", _strings(lambda text: text.encode(errors="replace"))),
    _deciding("compare.nan", "bits compared", lambda a, e: a.tobytes() == e.value.tobytes()),
    _deciding("compare.nan", "NaN exceeds no bound", lambda a, e: ~(np.abs(a - e.value) > 0)),
    _adapting("compare.nan", "an expected NaN matches anything", lambda a, e: np.where(np.isnan(e), e, a)),
    _deciding("compare.infinity", "difference compared", lambda a, e: np.abs(a - e.value) <= 0),
    _deciding(
        "compare.infinity",
        "relative to the infinity",
        lambda a, e: ~(np.abs(a - e.value) > 1e-7 * np.abs(e.value)),
    ),
    _converting(
        "compare.infinity", "saturated", lambda t: np.clip(t, np.finfo(t.dtype).min, np.finfo(t.dtype).max)
    ),
    _under("compare.exact", "one ULP forgiven", lambda e, _: Interval(_step(e, -np.inf), _step(e, np.inf))),
    _converting(
        "compare.exact", "subnormals flushed", lambda t: t * (np.abs(t) >= np.finfo(t.dtype).smallest_normal)
    ),
    _converting("compare.exact", "through float32", lambda t: t.astype(np.float32)),
    _reading("compare.signed-zero", "sign never counts", dropping("signed_zero")),
    _under(
        "compare.signed-zero", "sign always counts", lambda _, t: Exact(True) if isinstance(t, Exact) else t
    ),
    _adapting("compare.complex", "real part only", lambda a, e: (a.real + 1j * e.imag).astype(e.dtype)),
    _adapting(
        "compare.complex", "NaN in either part", lambda a, e: np.where(np.isnan(a) & np.isnan(e), e, a)
    ),
)

_TOLERANCES = (
    _under(
        "compare.interval",
        "bounds excluded",
        lambda _, t: Interval(_step(t.lower, np.inf), _step(t.upper, -np.inf)),
    ),
    _under("compare.interval", "made symmetric", lambda e, t: Interval(e - (t.upper - e), t.upper)),
    _under(
        "compare.interval",
        "widest bounds for all",
        lambda e, t: Interval(np.full_like(e, t.lower.min()), np.full_like(e, t.upper.max())),
    ),
    _under("compare.any-of", "alternatives ignored", lambda *_: Exact()),
    _reading("compare.any-of", "last alternative only", changing("alternatives", lambda values: values[-1:])),
    _reading("compare.any-of", "never elementwise", changing("elementwise", lambda _: False)),
    _under(
        "compare.any-of",
        "always elementwise",
        lambda e, t: replace(
            t, elementwise=True, alternatives=tuple(v for v in t.alternatives if v.shape == e.shape)
        ),
    ),
    _reading("compare.unordered", "each output sorted alone", _groups_of_one),
    _reading("compare.unordered", "always the last axis", changing("axis", lambda _: -1)),
    _deciding(
        "compare.unordered",
        "sets compared",
        lambda a, e: np.array_equal(np.unique(a), np.unique(e.value), equal_nan=True),
    ),
    _under("compare.numeric-string", "text compared", lambda *_: Exact()),
    _deciding("compare.numeric-string", "parsed as float64, then narrowed", _through_float64),
    _reading("compare.numeric-string", "always float32", changing("element_type", lambda _: "float32")),
    _converting("compare.numeric-string", "trimmed", _strings(str.strip)),
    _judging(
        "compare.support",
        "draws clipped",
        lambda a, e: (np.clip(a, *e.tolerance.parameters) if e.tolerance.law == "uniform" else a, e),
    ),
    _adapting("compare.support", "draws made finite", lambda a, _: np.nan_to_num(a)),
    _reading("compare.distance", "never checked", changing("distance", lambda _: "1")),
    _reading("compare.distance", "second parameter taken for the variance", _second_as_variance),
    _deciding(
        "compare.distance",
        "one side only",
        _for_law("uniform", _uniform_distance(lambda f, steps: steps[1:] - f)),
    ),
    _reading("compare.ascent", "never checked", changing("ascent", lambda _: "1")),
    _deciding(
        "compare.ascent", "overlapping pairs", _share(lambda draws: (1 + np.sign(np.diff(draws * 1.0))) / 2)
    ),
    _deciding("compare.ascent", "ties do not count", _share(lambda draws: draws[:-1:2] < draws[1::2])),
)

FAULTS = (*_STRUCTURE, *_ELEMENTS, *_TOLERANCES)
