"""Tell which nodes of a model a report shows as passed, failed, excluded or untested.

A node is judged by the vectors of its operator's version with the same types and modes. A failure counts
against it unless ranks, attributes, operands or special values set the vector apart from the node. Nothing is
run, and external data is not read. The exit status is 0 only if every node is passed.
"""

import argparse
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from onnx_conformance.claims.claim import EVALUATING
from onnx_conformance.cli.options import add_json_option, print_json
from onnx_conformance.corpus.edition import installed_vectors
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line, plural
from onnx_conformance.model.reading import read_model
from onnx_conformance.reports.coverage import STATUSES, model_coverage
from onnx_conformance.reports.files import read_conformance_report
from onnx_conformance.reports.graph_coverage import failed_graphs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("report", type=Path, metavar="REPORT")
    parser.add_argument("model", type=Path, metavar="MODEL")
    add_json_option(parser)


def main(arguments: argparse.Namespace) -> int:
    report, claim, manifest = read_conformance_report(arguments.report)
    if claim.conformance_class != EVALUATING:
        raise InputError(
            f"{arguments.report} is on a {claim.conformance_class}; it says nothing of evaluation"
        )
    model = read_model(arguments.model, external_data=False)
    if not model.graph.node:
        raise InputError(f"{arguments.model} holds no graph with nodes")

    def vectors(ids: Collection[str]) -> Iterable[Vector]:
        return installed_vectors(entry for entry in manifest.entries if entry.id in ids)

    nodes = model_coverage(model, report, claim, manifest, vectors)
    graphs = failed_graphs(model, report, manifest, vectors)
    counts = Counter(node.status for node in nodes)
    covered = counts["passed"] == len(nodes)
    if arguments.json:
        totals = {status: counts[status] for status in STATUSES}
        print_json(
            {"covered": covered, "totals": totals, "nodes": [vars(node) for node in nodes], "graphs": graphs}
        )
        return int(not covered)
    groups: dict[tuple[str, str, str], list[str]] = {}
    for node in sorted(nodes, key=lambda node: (STATUSES.index(node.status), node.use)):
        groups.setdefault((node.status, node.use, node.reason), []).append(node.node)
    for (status, use, reason), names in groups.items():
        print(f"{status:9}{one_line(f'{use}: {reason}')}")
        print(f"{'':9}{plural(len(names), 'node')}: {one_line(', '.join(names), 90)}")
    if graphs:
        print(f"note: {plural(len(graphs), 'failed vector')} of several nodes that the model joins alike:")
        print(f"{'':9}{one_line(', '.join(graphs), 400)}")
    print(f"{plural(len(nodes), 'node')}: {', '.join(f'{counts[status]:,} {status}' for status in STATUSES)}")
    return int(not covered)
