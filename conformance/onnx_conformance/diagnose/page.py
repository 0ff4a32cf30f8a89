"""A comparison as one HTML file that needs nothing else."""

import math
from collections.abc import Iterator

import numpy as np

from onnx_conformance.diagnose.findings import Comparison, NodeFinding, NodeStatus
from onnx_conformance.diagnose.heat_maps import HeatMap, difference, heat_map
from onnx_conformance.diagnose.judging import largest
from onnx_conformance.evaluators.interface import value_text
from onnx_conformance.formats.pages import render_template
from onnx_conformance.model.interface import output_names
from onnx_conformance.reports.facts import describe_settings, describe_totals
from onnx_conformance.values import Value

_MOST_OUTPUTS = 8

_Pictures = list[tuple[str, HeatMap]]  # each with its caption


def render_page(comparison: Comparison, model: str) -> str:
    identity, whole, nodes = comparison.implementation, comparison.whole, comparison.nodes
    facts = {
        "Nodes": describe_totals(comparison.totals),
        "Whole model (a heuristic)": ": ".join(filter(None, (whole.verdict, whole.message))),
        "Look for a fusion of": str(comparison.fused or ""),
        "It stops running with": str(comparison.stops or ""),
        "Settings": describe_settings(identity.settings),
    }
    return render_template(
        "comparison.html",
        title=f"{model} on {identity.name} {identity.version}",
        headline=comparison.headline,
        facts=facts,
        nodes=nodes,
        doubtful=[node for node in nodes if node.finding.verdict is not NodeStatus.AGREES],
        maps=_all_maps(comparison),
        share=_plotted_share,
        drift=lambda node: node.drift,
        depth=_depth,
    )


def _plotted_share(node: NodeFinding) -> float | None:
    """A fault with no measure, such as a crash or a wrong shape, goes to the top."""
    finding = node.finding
    amiss = finding.verdict.is_fault or finding.verdict is NodeStatus.SUSPICIOUS
    return math.inf if finding.share is None and amiss else finding.share


def _depth(value: float | None, low: int, high: int) -> float:
    """From 0 at 10^high to 1 at 10^low. What lies beyond is drawn at the edge."""
    decade = min(max(math.log10(value), low), high) if value and value > 0 else low
    return (high - decade) / (high - low)


def _all_maps(comparison: Comparison) -> Iterator[tuple[str, _Pictures]]:
    name = comparison.implementation.name
    for index, case in sorted(comparison.cases.items()):
        node = comparison.nodes[index]
        names = output_names(case.model)
        for output, expected, actual in zip(names, case.expected, case.actual or (), strict=False):
            yield f"First {node.finding.verdict} node: {node}, {output}", _maps(name, expected.value, actual)
    for output, (reference, actual) in list(comparison.outputs.items())[:_MOST_OUTPUTS]:
        yield f"Graph output {output}", _maps(name, reference, actual)


def _maps(name: str, reference: Value, actual: Value) -> _Pictures:
    if not (isinstance(reference, np.ndarray) and isinstance(actual, np.ndarray)) or not all(
        tensor.size and tensor.dtype.kind not in "Oc" for tensor in (reference, actual)
    ):
        return []
    limit = max(largest(reference), largest(actual))
    sides = (("reference", reference), (name, actual))
    pictures = [(f"{side}, {value_text(tensor)}", heat_map(tensor, limit)) for side, tensor in sides]
    if actual.shape == reference.shape:
        pictures.append(("difference", heat_map(difference(actual, reference))))
    return pictures
