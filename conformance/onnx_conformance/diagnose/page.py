"""A comparison as one HTML file that needs nothing else."""

import math
from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files

import numpy as np

from onnx_conformance.diagnose.findings import Comparison, NodeFinding, NodeStatus
from onnx_conformance.diagnose.heat_maps import HeatMap, difference, heat_map
from onnx_conformance.diagnose.judging import largest
from onnx_conformance.evaluators.interface import value_text
from onnx_conformance.formats.escaping import html_text, shorten
from onnx_conformance.reports.facts import describe_settings, describe_totals
from onnx_conformance.values import Value

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_MOST_OUTPUTS = 8
_WIDTH, _HEIGHT, _LEFT, _MARGIN = 900, 200, 52, 14
_STYLE = """
svg { width: 100%; height: auto; }
svg text { font-size: 12px; fill: currentColor; }
svg line { stroke: #8885; } svg line.bound { stroke: currentColor; stroke-dasharray: 5 4; }
circle { fill: #8a8a8a; } circle.agrees { fill: #3b82c4; } circle.suspicious { fill: #d98a00; }
circle.wrong, circle.failed { fill: #d6293e; }
.maps { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); gap: 1rem; }
figure { margin: 0; overflow-wrap: anywhere; }
figure img { width: 100%; aspect-ratio: 1; image-rendering: pixelated; outline: 1px solid #8886; }
.rows { overflow-x: auto; } table { border-collapse: collapse; width: 100%; font-size: .9rem; }
th, td { text-align: left; vertical-align: top; padding: .2rem .5rem; border-bottom: 1px solid #8884; }
th, td { overflow-wrap: normal; } h3 { margin-top: 1.25rem; }
td:nth-child(2), td:last-child, h1, h3 { overflow-wrap: anywhere; }
"""


def render_page(comparison: Comparison, model: str) -> str:
    identity, whole, nodes = comparison.implementation, comparison.whole, comparison.nodes
    title = html_text(f"{model} on {identity.name} {identity.version}")
    facts = {
        "Nodes": describe_totals(comparison.totals),
        "Whole model (a heuristic)": ": ".join(filter(None, (whole.verdict, whole.message))),
        "Look for a fusion of": str(comparison.fused or ""),
        "Settings": describe_settings(identity.settings),
    }
    doubtful = [node for node in nodes if node.finding.verdict is not NodeStatus.AGREES]
    style = files("onnx_conformance.reports").joinpath("page.css").read_text("utf-8") + _STYLE
    parts = [
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{title}</title>\n<style>\n{style}</style>\n<main>\n<h1>{title}</h1>",
        f'<p class="verdict">Result: <b>{html_text(comparison.headline)}</b></p>',
        "<dl>" + "".join(f"<dt>{k}</dt><dd>{html_text(v)}</dd>" for k, v in facts.items() if v) + "</dl>",
        "<h2>Error along the graph</h2>\n<h3>Each node's own error, as a share of its bound</h3>",
        '<p class="note">Nodes run from left to right. Blue agrees, amber is suspicious, red is wrong, and '
        "grey could not be judged. The dashed line is the bound.</p>",
        _chart(nodes, _plotted_share, -4, 4, bound=True),
        "<h3>Drift from the reference, as a share of the largest element</h3>",
        '<p class="note">This includes the error of all earlier nodes, and decides nothing.</p>',
        _chart(nodes, lambda node: node.drift, -10, 0),
        "<h2>Heat maps</h2>",
        '<p class="note">Blue is negative, red positive and black not finite. A cell that covers several '
        "elements shows the largest.</p>",
        *_all_maps(comparison),
        "<h2>Nodes</h2>",
        _table(doubtful) if doubtful else "<p>Every node agrees.</p>",
        f"<details><summary>All {len(nodes):,} nodes</summary>{_table(nodes)}</details>",
        "</main>\n</html>\n",
    ]
    return "\n".join(parts)


def _plotted_share(node: NodeFinding) -> float | None:
    """A fault with no measure, such as a crash or a wrong shape, goes to the top."""
    finding = node.finding
    amiss = finding.verdict.is_fault or finding.verdict is NodeStatus.SUSPICIOUS
    return math.inf if finding.share is None and amiss else finding.share


def _chart(
    nodes: Sequence[NodeFinding],
    measure: Callable[[NodeFinding], float | None],
    low: int,
    high: int,
    bound: bool = False,
) -> str:
    """Points on a scale from 10^low to 10^high. What lies beyond is drawn at the edge."""

    def height(value: float) -> float:
        decade = min(max(math.log10(value), low), high) if value > 0 else low
        return _MARGIN + (high - decade) / (high - low) * (_HEIGHT - 2 * _MARGIN)

    parts = []
    for decade in range(low, high + 1, 2):
        y, kind = height(10.0**decade), ' class="bound"' if bound and not decade else ""
        label = {low: "≤ ", high: "≥ "}.get(decade, "") + (f"1e{decade}" if decade else "1")
        parts.append(f'<line{kind} x1="{_LEFT}" x2="{_WIDTH}" y1="{y:.0f}" y2="{y:.0f}"/>')
        parts.append(f'<text x="{_LEFT - 6}" y="{y + 4:.0f}" text-anchor="end">{label}</text>')
    for node in sorted(nodes, key=lambda node: node.finding.verdict is not NodeStatus.AGREES):
        value, verdict = measure(node), node.finding.verdict
        x = _LEFT + (node.index + 0.5) / len(nodes) * (_WIDTH - _LEFT - _MARGIN)
        tip = html_text(f"{node}: {verdict} {_figure(value)}")
        place = f'cx="{x:.1f}" cy="{height(value or 0):.1f}" r="{2.5 if verdict is NodeStatus.AGREES else 5}"'
        parts.append(f'<circle class="{verdict}" {place}><title>{tip}</title></circle>')
    label = "One point for each node. The table of all nodes has the figures."
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">{"".join(parts)}</svg>'


def _all_maps(comparison: Comparison) -> Iterator[str]:
    name = comparison.implementation.name
    for index, exhibit in sorted(comparison.exhibits.items()):
        node = comparison.nodes[index]
        for output, expected, actual in zip(
            node.outputs, exhibit.expected, exhibit.actual or (), strict=False
        ):
            yield _maps(f"First {node.finding.verdict} node: {node}, {output}", name, expected.value, actual)
    for output, (reference, actual) in list(comparison.outputs.items())[:_MOST_OUTPUTS]:
        yield _maps(f"Graph output {output}", name, reference, actual)


def _maps(heading: str, name: str, reference: Value, actual: Value) -> str:
    title = f"<h3>{html_text(heading)}</h3>"
    if not (isinstance(reference, np.ndarray) and isinstance(actual, np.ndarray)) or not all(
        tensor.size and tensor.dtype.kind not in "Oc" for tensor in (reference, actual)
    ):
        return f'{title}<p class="note">It is no tensor of real numbers, or it is empty.</p>'
    limit = max(largest(reference), largest(actual))
    figures = [
        _map(f"reference, {value_text(reference)}", heat_map(reference, limit)),
        _map(f"{name}, {value_text(actual)}", heat_map(actual, limit)),
    ]
    if actual.shape == reference.shape:
        figures.append(_map("difference", heat_map(difference(actual, reference))))
    return f'{title}<div class="maps">{"".join(figures)}</div>'


def _map(caption: str, picture: HeatMap) -> str:
    text = html_text(f"{caption}, ±{picture.limit:.3g}")
    image = f'<img src="{picture.data_uri}" alt="Heat map: {text}">'
    return f"<figure>{image}<figcaption>{text}</figcaption></figure>"


def _table(nodes: Sequence[NodeFinding]) -> str:
    head = ("No.", "Node", "Operator", "Verdict", "Error", "Share", "Drift", "Details")
    rows = ["".join(f"<th>{label}</th>" for label in head)]
    for node in nodes:
        found = node.finding
        figures = map(_figure, (found.error, found.share, node.drift))
        cells = (
            str(node.index),
            node.node,
            node.op_type,
            found.verdict,
            *figures,
            shorten(found.message, 500),
        )
        rows.append("".join(f"<td>{html_text(cell)}</td>" for cell in cells))
    return '<div class="rows"><table>' + "\n".join(f"<tr>{row}</tr>" for row in rows) + "</table></div>"


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.3g}"
