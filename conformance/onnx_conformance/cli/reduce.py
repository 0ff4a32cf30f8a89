"""Shrink a model that goes wrong on an implementation, and save it as a bug report.

Nodes are taken out, then tensors made smaller and values plainer, while it goes wrong in the same way: a
wrong answer, a refusal or a crash, at once or only on a later run. The reference evaluator judges each try.
Exit status 0: nothing goes wrong, so nothing is saved. 1: the model goes wrong, or cannot be judged.
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from onnx_conformance.cli import INTERRUPTED
from onnx_conformance.cli.model_options import add_model_options, examined, given_example, start
from onnx_conformance.cli.options import print_json, seconds
from onnx_conformance.formats.escaping import one_line, plural

if TYPE_CHECKING:
    from onnx_conformance.diagnose.compare import Examination
    from onnx_conformance.diagnose.findings import Comparison
    from onnx_conformance.diagnose.reducing.symptoms import Observer

SECONDS = 300.0


@dataclass(frozen=True)
class Reduction:
    """`nodes` is None if nothing was saved."""

    lines: list[str]
    nodes: int | None = None
    interrupted: bool = False


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="the folder for the report")
    parser.add_argument(
        "--seconds",
        type=seconds,
        default=SECONDS,
        metavar="S",
        help=f"stop shrinking after this time, and save the smallest model so far (default: {SECONDS:g})",
    )


def main(arguments: argparse.Namespace) -> int:
    with start(arguments) as connection:
        from onnx_conformance.diagnose.compare import compare_model
        from onnx_conformance.diagnose.reducing.saving import check_folder

        check_folder(arguments.output)
        example = given_example(arguments)
        with examined(arguments, connection, example) as subject:
            comparison = compare_model(subject)
            print(one_line(f"{connection.identity.name}: {comparison.headline}"), file=sys.stderr)
            done = save_reduced(arguments, subject, comparison, arguments.output, arguments.seconds)
    print(*map(one_line, done.lines), sep="\n", file=sys.stderr if arguments.json else sys.stdout)
    if arguments.json:
        saved = done.nodes is not None
        nodes = done.nodes if saved else len(example.model.graph.node)
        print_json({"nodes": nodes, "folder": str(arguments.output) if saved else None})
    return INTERRUPTED if done.interrupted else int(not comparison.agrees)


def save_reduced(
    arguments: argparse.Namespace,
    subject: "Examination",
    comparison: "Comparison",
    folder: Path,
    limit: float,
) -> Reduction:
    """An interrupt ends the search, like the `limit` in seconds, and what was found is saved."""
    from onnx_conformance.diagnose.reducing.saving import Setup, rerun_command, save_sighting
    from onnx_conformance.diagnose.reducing.shrinking import Shrinker, first_sighting
    from onnx_conformance.diagnose.reducing.symptoms import Observer

    if comparison.agrees:
        return Reduction(["No case is saved, since nothing goes wrong on these inputs."])
    observer = Observer(subject.asker, subject.oracle.effort, subject.folder)
    found = first_sighting(observer, subject.example, comparison)
    if found is None:
        return Reduction(["No case is saved: " + _why_not(observer, subject, comparison)])
    shrinker, interrupted = Shrinker(observer, found, limit), False
    try:
        shrinker.shrink()
    except KeyboardInterrupt:
        interrupted = True
    best, first = shrinker.best, comparison.first_divergence
    setup = Setup(dict(arguments.option), arguments.python, arguments.timeout, arguments.memory)
    report = save_sighting(folder, best, observer, setup, f"node_{first.index}" if first else "reduced")
    nodes, before = len(best.example.model.graph.node), len(subject.example.model.graph.node)
    left = plural(nodes, "node") + f" left of {before:,}" * (nodes < before)
    lines = [f"With {left} it {best.symptom}: {one_line(best.symptom.message, 300)}"]
    if not shrinker.finished:
        lines.append(f"The search stopped early, after {plural(shrinker.tried, 'attempt')}.")
    if best.doubt:
        lines.append(f"The case proves no fault by itself, since {best.doubt}.")
    if "valid" not in best.merits:
        lines.append("The model may be invalid. The command check-model tells more.")
    lines.append(f"Saved {report}. Run it with: {rerun_command(folder, subject.asker.connection, setup)}")
    return Reduction(lines, nodes, interrupted)


def _why_not(observer: "Observer", subject: "Examination", comparison: "Comparison") -> str:
    from onnx_conformance.diagnose.judging import NoResult

    if not comparison.goes_wrong:
        return "nothing could be judged. The command compare tells more."
    try:
        observer.bounds(subject.example)
    except NoResult as error:
        return f"the reference evaluator cannot judge what goes wrong: {error}"
    return "it did not go wrong again. The command compare tells more."
