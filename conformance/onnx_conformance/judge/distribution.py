"""The tolerance `distribution`: support, Kolmogorov-Smirnov distance and order of random draws."""

import math
from dataclasses import replace

import numpy as np

from onnx_conformance.judge.deviation import Deviation
from onnx_conformance.judge.elements import at_element, components
from onnx_conformance.judge.tolerances import Distribution
from onnx_conformance.values import Array


def compare_distribution(actual: Array, law: Distribution) -> Deviation | None:
    draws = components(actual)[:, 0].astype(np.float64)
    outside = ~_in_support(draws, law)
    if outside.any():
        support = f"a draw from {law.law}({', '.join(f'{p:g}' for p in law.parameters)})"
        return replace(at_element("compare.support", actual, actual, outside), expected=support)
    if draws.size < 2:
        return None
    if (distance := ks_distance(draws, law)) > law.distance:
        return Deviation("compare.distance", f"a distance of at most {law.distance:g}", f"{distance:.6g}")
    if abs((share := ascending_share(draws)) - 0.5) > law.ascent:
        return Deviation("compare.ascent", f"an ascending share within {law.ascent:g} of 0.5", f"{share:.6g}")
    return None


def _in_support(draws: Array, law: Distribution) -> Array:
    if law.law == "uniform":
        return (law.parameters[0] <= draws) & (draws <= law.parameters[1])
    return np.isin(draws, law.parameters) if law.law == "discrete" else np.isfinite(draws)


def ks_distance(draws: Array, law: Distribution) -> float:
    """The greatest gap between the distribution function of the draws and that of the law."""
    ordered = np.sort(draws)
    if law.law == "discrete":
        observed = np.searchsorted(ordered, law.parameters, side="right") / draws.size
        return float(np.abs(observed - np.cumsum(law.probabilities)).max())
    first, second = law.parameters
    if law.law == "uniform":
        wanted = (ordered - first) / (second - first)
    else:
        scale = second * math.sqrt(2)
        with np.errstate(over="ignore"):
            wanted = np.fromiter(map(math.erfc, ((first - ordered) / scale).tolist()), float) / 2
    steps = np.arange(draws.size + 1) / draws.size
    return float(np.maximum(steps[1:] - wanted, wanted - steps[:-1]).max())


def ascending_share(draws: Array) -> float:
    """The share of disjoint neighbouring pairs that ascend, with a tie as half of one."""
    first, second = draws[: draws.size // 2 * 2].reshape(-1, 2).T
    return float(((first < second).sum() + (first == second).sum() / 2) / first.size)
