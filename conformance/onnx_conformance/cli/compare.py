"""Find the first node of a model at which an implementation leaves the bounds of rounding.

Each node is judged on the inputs that the implementation gave it, so earlier error is never blamed on it.
The unchanged model is checked too, by a heuristic, since fused nodes show only there.
Exit status 0: it agrees. 1: it disagrees, cannot run the model, or no node could be judged.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from onnx_conformance.cli import INTERRUPTED
from onnx_conformance.cli.model_options import (
    add_model_options,
    examined,
    given_example,
    reuse_freed_memory,
    start,
)
from onnx_conformance.cli.options import add_all_option, print_json
from onnx_conformance.cli.reduce import SECONDS, save_reduced
from onnx_conformance.formats.escaping import one_line
from onnx_conformance.formats.writing import check_destination, write_atomically

if TYPE_CHECKING:
    from onnx_conformance.diagnose.findings import Comparison

_LISTED = 10
_LINE = 400


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument("--html", type=Path, metavar="FILE", help="write a page with charts and heat maps")
    parser.add_argument(
        "--save-case", type=Path, metavar="DIR", help="shrink what goes wrong and save it, as `reduce` does"
    )
    parser.add_argument(
        "--strict", action="store_true", help="also exit 1 if anything is suspicious or could not be judged"
    )
    add_all_option(parser)


def main(arguments: argparse.Namespace) -> int:
    _check_destinations(arguments)
    reuse_freed_memory()
    with start(arguments) as connection:
        # Imported while the implementation starts.
        from onnx_conformance.diagnose.compare import compare_model

        with examined(arguments, connection, given_example(arguments)) as subject:
            comparison = compare_model(subject)
            _publish(arguments, comparison)
            if arguments.save_case:
                done = save_reduced(arguments, subject, comparison, arguments.save_case, SECONDS)
                print(*map(one_line, done.lines), sep="\n", file=sys.stderr)
                if done.interrupted:
                    return INTERRUPTED
    confirmed = comparison.complete and "suspicious" not in comparison.totals
    return 0 if comparison.agrees and (confirmed or not arguments.strict) else 1


def _publish(arguments: argparse.Namespace, comparison: "Comparison") -> None:
    from onnx_conformance.diagnose.findings import store_comparison

    if arguments.json:
        print_json(store_comparison(comparison, str(arguments.model)))
    else:
        print(*summary(comparison, arguments.all), sep="\n", flush=True)
    if arguments.html:
        from onnx_conformance.diagnose.page import render_page

        write_atomically(arguments.html, render_page(comparison, arguments.model.name))


def summary(comparison: "Comparison", everything: bool = False) -> Iterator[str]:
    from onnx_conformance.reports.facts import describe_totals

    identity, whole, first = comparison.implementation, comparison.whole, comparison.first_divergence
    yield one_line(f"{identity.name} {identity.version}: {comparison.headline}")
    how = "" if comparison.traced else " (each run as a model of its own)"
    yield f"Nodes{how}: {describe_totals(comparison.totals) or 'none'}"
    doubtful = sorted(
        (n for n in comparison.nodes if n.finding.verdict != "agrees"), key=lambda n: n != first
    )
    for node in doubtful if everything else doubtful[:_LISTED]:
        text = f"{node.finding.verdict}: {node}: {node.finding.message}"
        yield "  " + one_line(text, None if everything else _LINE)
    if len(doubtful) > _LISTED and not everything:
        yield f"  and {len(doubtful) - _LISTED} more; --all lists them"
    details = f": {whole.message}" if whole.message else ""
    yield one_line(f"Whole model (a heuristic): {whole.verdict}{details}", None if everything else _LINE)
    if comparison.fused:
        yield "  " + one_line(
            f"Look for a fusion of {comparison.fused}: showing its result removes the error."
        )
    if comparison.stops:
        yield "  " + one_line(
            f"Each node runs alone, and the model up to {comparison.stops}, but not with it."
        )


def _check_destinations(arguments: argparse.Namespace) -> None:
    if arguments.html:
        check_destination(arguments.html, arguments.model, arguments.inputs)
    if arguments.save_case:
        from onnx_conformance.diagnose.reducing.saving import check_folder

        check_folder(arguments.save_case)
