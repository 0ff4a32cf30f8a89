"""The forms in which a vector states a tolerance, and their JSON."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.records import Stored, load, objects, part, store
from onnx_conformance.values import Value
from onnx_conformance.values.stored import load_value, store_value


@dataclass(frozen=True)
class Exact:
    """Every element equals the expected one. The sign of a zero counts only with `signed_zero`."""

    signed_zero: bool = False


@dataclass(frozen=True, eq=False)
class Interval:
    """Every element lies between its bounds, which have the structure of the expected value."""

    lower: Value
    upper: Value


@dataclass(frozen=True, eq=False)
class AnyOf:
    """The output, or with `elementwise` each element, equals the expected value or an alternative."""

    alternatives: tuple[Value, ...]
    elementwise: bool = False


@dataclass(frozen=True)
class Unordered:
    """The outputs at these positions are exact after one common reordering of each line along `axis`."""

    axis: int
    outputs: tuple[int, ...]


@dataclass(frozen=True)
class NumericString:
    """Each string reads as the same number of `element_type` as the expected string."""

    element_type: str


@dataclass(frozen=True)
class Distribution:
    """The elements are independent draws from a law.

    `parameters` are (low, high) for `uniform`, (mean, standard deviation) for `normal`, and for `discrete`
    the values in ascending order, each with its entry in `probabilities`. `distance` limits the
    Kolmogorov-Smirnov distance, and `ascent` how far the share of ascending pairs is from one half.
    """

    law: Literal["uniform", "normal", "discrete"]
    parameters: tuple[float, ...]
    distance: float
    ascent: float
    probabilities: tuple[float, ...] = ()


@dataclass(frozen=True)
class Allclose:
    """Upstream's |actual - expected| <= atol + rtol·|expected|, for floats of cases in upstream's layout.

    It is no tolerance of Part 3, and no vector file can state it.
    """

    rtol: float = 1e-3
    atol: float = 1e-7


Tolerance: TypeAlias = Exact | Interval | AnyOf | Unordered | NumericString | Distribution | Allclose

KINDS: dict[type, str] = {
    Exact: "exact",
    Interval: "interval",
    AnyOf: "any-of",
    Unordered: "unordered",
    NumericString: "numeric-string",
    Distribution: "distribution",
    Allclose: "allclose",
}


@dataclass(frozen=True, eq=False)
class Expected:
    """One output of a data set."""

    value: Value
    tolerance: Tolerance


def store_tolerance(tolerance: Tolerance, *, compact: bool = False) -> JsonObject:
    """The JSON form. Real numbers are decimal strings, so that a digest needs no rule for printing them."""
    fields: JsonObject
    match tolerance:
        case Exact() | Unordered() | NumericString():
            fields = store(tolerance)
        case Interval(lower, upper):
            fields = {
                "lower": store_value(lower, compact=compact),
                "upper": store_value(upper, compact=compact),
            }
        case AnyOf(alternatives, elementwise):
            fields = {"alternatives": [store_value(a) for a in alternatives], "elementwise": elementwise}
        case Distribution(law, parameters, distance, ascent, probabilities):
            fields = {"law": law, "parameters": [repr(float(p)) for p in parameters]}
            if probabilities:
                fields["probabilities"] = [repr(float(p)) for p in probabilities]
            fields |= {"distance": repr(float(distance)), "ascent": repr(float(ascent))}
        case _:
            raise ValueError("a vector file cannot state upstream's tolerance")
    return {"kind": KINDS[type(tolerance)], **fields}


def load_tolerance(stored: Stored) -> Tolerance:
    match stored["kind"]:
        case "exact":
            return Exact(bool(stored.get("signed_zero")))
        case "interval":
            return Interval(load_value(stored["lower"]), load_value(stored["upper"]))
        case "any-of":
            return AnyOf(tuple(map(load_value, objects(stored, "alternatives"))), bool(stored["elementwise"]))
        case "unordered":
            return load(Unordered, stored)
        case "numeric-string":
            return load(NumericString, stored)
        case "distribution":
            decimals = stored.keys() - {"kind", "law"}
            return load(
                Distribution, {**stored, **{k: np.array(stored[k], float).tolist() for k in decimals}}
            )
    raise ValueError(f"tolerance kind {stored['kind']!r} is unknown")


def store_expected(expected: Expected, kind: str | None = None, *, compact: bool = False) -> JsonObject:
    return {
        "value": store_value(expected.value, kind, compact=compact),
        "tolerance": store_tolerance(expected.tolerance, compact=compact),
    }


def load_expected(stored: Stored) -> Expected:
    return Expected(load_value(stored["value"]), load_tolerance(part(stored, "tolerance")))
