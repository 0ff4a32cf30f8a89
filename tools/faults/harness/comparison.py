"""Harnesses that compare wrongly, in the ways that comparison code commonly does."""

import unicodedata
from collections.abc import Callable

import numpy as np
from onnx import TensorProto

from onnx_conformance.judge import compare, distribution, elements, numerals, unordered
from onnx_conformance.runner import outcomes
from onnx_conformance.values import Array
from onnx_conformance.values.stored import decode_bytes, encode_bytes
from tools.faults.harness.fault import HarnessFault, changing, dropping, misreading, slipping
from tools.harness.operations import Json


def _reading(requirement: str, name: str, edit: Callable[[Json], object]) -> HarnessFault:
    return misreading(requirement, name, "compare", edit)


def _bool_as_byte(text: str) -> str:
    proto = TensorProto.FromString(decode_bytes(text))
    if proto.data_type == TensorProto.BOOL:
        proto.data_type = TensorProto.UINT8
    return encode_bytes(proto.SerializeToString())


def _groups_of_one(given: Json) -> None:
    for position, output in enumerate(given["expected"]):
        if "outputs" in output["tolerance"]:
            output["tolerance"]["outputs"] = [position]


def _flushed(values: Array) -> Array:
    return np.where(np.abs(values) < np.finfo(np.float32).smallest_normal, values * 0, values)


_walk = slipping("compare", compare)
_element = slipping("compare", elements, normalize=unicodedata.normalize, flushed=_flushed)
_group = slipping("compare", unordered)
_numeral = slipping("compare", numerals)
_law = slipping("compare", distribution)

_TYPES = "actual.dtype != expected.dtype and"
_SHAPES = "actual.shape != expected.shape"
_KINDS = "kind_of(actual) != kind_of(expected)"
_KEYS = "actual.keys() != expected.keys()"
_MEMBER = "actual[step], expected[step]"

_STRUCTURE = (
    _walk(
        "compare.all",
        "first output only",
        "deviation = _compare_output(actual[position], output)",
        "deviation = None if position else _compare_output(actual[position], output)",
    ),
    slipping("outcome", outcomes)("compare.all", "first data set only", "in pairs:", "in pairs[:1]:"),
    _element(
        "compare.all",
        "one element in a thousand forgiven",
        "wrong = (a != e)[:, 0]",
        "wrong = (a != e)[:, 0] & ((a != e).mean() > 0.001)",
    ),
    _walk(
        "compare.output-count",
        "further outputs ignored",
        "len(actual) != len(expected): yield",
        "len(actual) < len(expected):\n        yield",
    ),
    _walk(
        "compare.kind",
        "a tensor is iterated as a sequence",
        _KINDS,
        f"{_KINDS} and (kind_of(actual), kind_of(expected)) != ('tensor', 'sequence')",
    ),
    _walk(
        "compare.element-type",
        "only the kind of number compared",
        _TYPES,
        "actual.dtype.kind != expected.dtype.kind and",
    ),
    _walk("compare.element-type", "not compared in empty tensors", _TYPES, f"expected.size and {_TYPES}"),
    _walk("compare.shape", "only the size compared", _SHAPES, "actual.size != expected.size"),
    _walk(
        "compare.shape",
        "rank 0 taken for rank 1",
        _SHAPES,
        "(actual.shape or (1,)) != (expected.shape or (1,))",
    ),
    _walk("compare.shape", "all empty tensors alike", _SHAPES, f"{_SHAPES} and actual.size + expected.size"),
    _walk(
        "compare.sequence",
        "further members ignored",
        "list) and len(actual) != len(expected)",
        "list) and len(actual) < len(expected)",
    ),
    _walk("compare.sequence", "only the length compared", "range(len(expected or ()))", "()"),
    _walk("compare.map", "further keys ignored", _KEYS, "expected.keys() - actual.keys()"),
    _walk("compare.map", "keys compared in their stored order", _KEYS, "list(actual) != list(expected)"),
    _walk(
        "compare.map",
        "values paired in their stored order",
        _MEMBER,
        "actual[list(actual)[list(expected).index(step)] if isinstance(actual, dict) else step], "
        "expected[step]",
    ),
    _walk(
        "compare.optional",
        "anything will do where nothing is expected",
        _KINDS,
        f"expected is not None and {_KINDS}",
    ),
    _walk("compare.optional", "absent never equals absent", _KINDS, f"expected is None or {_KINDS}"),
    _element("compare.deviation", "flat index", "index=index,", "index=(position,) * bool(index),"),
    _walk(
        "compare.deviation", "path from the inside out", "(step, *deviation.path)", "(*deviation.path, step)"
    ),
    _walk("compare.deviation", "always the first output", "output=position", "output=0"),
)

_STRING = "[string_bytes(element) for element in flat]"
_SAME = "(actual == expected) | ((actual != actual) & (expected != expected))"
_SPECIAL = "same(a, e))"
_WIDENED = "flat.astype(np.float64)[:, None]"
_PARTS = "[flat.real, flat.imag]"

_ELEMENTS = (
    _element(
        "compare.integer",
        "through float64",
        "wrong = (a != e)[:, 0]",
        "wrong = (a != e if e.dtype.hasobject else a * 1.0 != e * 1.0)[:, 0]",
    ),
    _element(
        "compare.integer",
        "relative tolerance",
        "wrong = (a != e)[:, 0]",
        "wrong = (a != e if e.dtype.hasobject else ~np.isclose(a, e, 1e-3, 0))[:, 0]",
    ),
    _reading("compare.boolean", "bytes compared", changing("tensor", _bool_as_byte)),
    _element("compare.string", "normalized", _STRING, "[string_bytes(normalize('NFC', e)) for e in flat]"),
    _element(
        "compare.string", "cut at a zero byte", _STRING, "[string_bytes(e).split(b'\\0')[0] for e in flat]"
    ),
    _element("compare.string", "bad bytes replaced", _STRING, "[e.encode(errors='replace') for e in flat]"),
    _element("compare.nan", "NaN equals nothing", _SPECIAL, "a == e)"),
    _element("compare.nan", "NaN exceeds no bound", "(low <= a) & (a <= high)", "~((a < low) | (a > high))"),
    _element(
        "compare.nan",
        "an expected NaN matches anything",
        _SAME,
        "(actual == expected) | (expected != expected)",
    ),
    _element("compare.infinity", "sign ignored", _SPECIAL, "same(abs(a), abs(e)))"),
    _element("compare.infinity", "difference compared", _SPECIAL, "same(a, e) & ~np.isinf(e))"),
    _element(
        "compare.infinity",
        "relative to the infinity",
        _SPECIAL,
        "same(a, e) | (abs(a - e) <= 1e-7 * abs(e)))",
    ),
    _element(
        "compare.exact",
        "relative tolerance",
        "expected, e, e, wrong_sign",
        "expected, e - 1e-7 * abs(e), e + 1e-7 * abs(e), wrong_sign",
    ),
    _element("compare.exact", "subnormals flushed", _WIDENED, f"flushed({_WIDENED})"),
    _element(
        "compare.exact", "through float32", _WIDENED, "flat.astype(np.float32).astype(np.float64)[:, None]"
    ),
    _reading("compare.signed-zero", "sign never counts", dropping("signed_zero")),
    _element("compare.signed-zero", "sign always counts", "if signed_zero else None", ""),
    _element("compare.complex", "real part only", _PARTS, "[flat.real]"),
    _element(
        "compare.complex",
        "a NaN in either part makes a NaN",
        _PARTS,
        "[flat.real + 0 * flat.imag, flat.imag + 0 * flat.real]",
    ),
)

_DISTANCE = "np.maximum(steps[1:] - wanted, wanted - steps[:-1])"

_TOLERANCES = (
    _element(
        "compare.interval", "bounds excluded", "(low <= a) & (a <= high)", "(low < a) & (a < high) | (a == e)"
    ),
    _element(
        "compare.interval",
        "only the upper bound",
        "(lower <= actual) & (actual <= upper)",
        "(actual <= upper)",
    ),
    _element(
        "compare.interval",
        "widest bounds for all",
        "(lower <= actual) & (actual <= upper)",
        "(lower.min() <= actual) & (actual <= upper.max())",
    ),
    _reading("compare.any-of", "alternatives ignored", changing("alternatives", lambda _: [])),
    _reading("compare.any-of", "last alternative only", changing("alternatives", lambda values: values[-1:])),
    _reading("compare.any-of", "never elementwise", changing("elementwise", lambda _: False)),
    _walk(
        "compare.any-of", "always elementwise", "AnyOf(alternatives, elementwise=True)", "AnyOf(alternatives)"
    ),
    _reading("compare.unordered", "each output sorted alone", _groups_of_one),
    _reading("compare.unordered", "always the last axis", changing("axis", lambda _: -1)),
    _group(
        "compare.unordered",
        "sets compared",
        "stock[these[position]] -= 1",
        "stock[these[position]] -= not stock[these[position]]",
    ),
    _group(
        "compare.unordered", "the whole tensor is one line", ".reshape(-1, shape[axis])", ".reshape(1, -1)"
    ),
    _numeral("compare.numeric-string", "text compared", "[read_numeral(text, type_) for", "[text for"),
    _numeral(
        "compare.numeric-string",
        "parsed as float64, then narrowed",
        "Fraction(Decimal(text.decode()))",
        "Fraction(float(text))",
    ),
    _reading("compare.numeric-string", "always float32", changing("element_type", lambda _: "float32")),
    _numeral(
        "compare.numeric-string",
        "the rest ignored, as by strtod",
        "_NUMERAL.fullmatch(text)",
        "(m := _NUMERAL.match(text)) and _NUMERAL.match(text := m[0])",
    ),
    _law(
        "compare.support",
        "the upper limit excluded",
        "draws <= law.parameters[1]",
        "draws < law.parameters[1]",
    ),
    _law("compare.support", "an infinity is a normal draw", "np.isfinite(draws)", "~np.isnan(draws)"),
    _law(
        "compare.support",
        "any value between the discrete ones",
        'if law.law == "uniform": return (law.parameters[0] <= draws) & (draws <= law.parameters[1])',
        'if law.law != "normal":\n        return (law.parameters[0] <= draws) & (draws <= '
        "law.parameters[-1])",
    ),
    _law(
        "compare.distance",
        "second parameter taken for the variance",
        "second * math.sqrt(2)",
        "math.sqrt(second * 2)",
    ),
    _law("compare.distance", "one side only", _DISTANCE, "(steps[1:] - wanted)"),
    _law(
        "compare.ascent",
        "overlapping pairs",
        "draws[: draws.size // 2 * 2].reshape(-1, 2).T",
        "draws[:-1], draws[1:]",
    ),
    _law("compare.ascent", "ties do not count", "+ (first == second).sum() / 2", ""),
)

FAULTS = (*_STRUCTURE, *_ELEMENTS, *_TOLERANCES)
