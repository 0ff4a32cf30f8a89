"""Check the models that a producer emitted against Part 1 and its claim, and report on each by its digest."""

import argparse
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from onnx_conformance.checker.producer import ProducedModel, judge_produced_model
from onnx_conformance.claims.claim import PRODUCER, Claim
from onnx_conformance.claims.files import read_claim
from onnx_conformance.cli import PROGRAM
from onnx_conformance.cli.options import add_json_option
from onnx_conformance.corpus.edition import current_edition
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line, plural
from onnx_conformance.formats.writing import check_destination
from onnx_conformance.reports.files import render_report, write_report
from onnx_conformance.reports.report import Implementation, Package, Report, Run
from onnx_conformance.reports.results import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "models", nargs="+", type=Path, metavar="MODEL", help="a model, or a folder to search for *.onnx"
    )
    parser.add_argument("--claim", type=Path, required=True, metavar="FILE", help="a claim of class producer")
    parser.add_argument("--name", help="the producer's name (default: the one that all the models state)")
    parser.add_argument("--version", help="the producer's version (default: likewise)")
    parser.add_argument("--report", type=Path, metavar="FILE", help="write the report here")
    add_json_option(parser)


def main(arguments: argparse.Namespace) -> int:
    claim, paths = _producer_claim(arguments.claim), list(_model_files(arguments.models))
    if arguments.report:
        check_destination(arguments.report, arguments.claim, *paths)
    models = [judge_produced_model(path, claim) for path in paths]
    edition = current_edition()
    report = Report(
        _implementation(models, arguments.name, arguments.version),
        Package(edition.digest, edition.name),
        Run(shlex.join([PROGRAM, *arguments.words])),
        claim,
        _distinct(model.result for model in models),
    )
    if arguments.report:
        write_report(arguments.report, report)
    if arguments.json:
        print(render_report(report), end="")
    else:
        for path, model in zip(paths, models, strict=True):
            result = model.result
            reason = f": {result.explanation.removeprefix(f'{path.name}: ')}" if result.failed else ""
            print(f"{result.outcome:<5} {result.id[:19]} {one_line(f'{path}{reason}')}")
        summary = (
            f"{report.implementation}, {plural(len(report.results), 'model')}: {report.verdict_in_words}"
        )
        print(one_line(summary))
    return 0 if report.succeeded else 1


def _producer_claim(path: Path) -> Claim:
    claim = read_claim(path)
    if claim.conformance_class != PRODUCER:
        raise InputError(f"{path} claims the class {claim.conformance_class}; this command needs {PRODUCER}")
    if claim.exclusions:
        raise InputError(f"{path} has exclusions, but a producer answers for all that it emits")
    return claim


def _model_files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        found = sorted(p for p in path.rglob("*.onnx") if not p.is_dir()) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path} holds no file named *.onnx")
        yield from found


def _distinct(results: Iterable[Result]) -> tuple[Result, ...]:
    """Copies of one file count once. Their external data may differ, so a failure takes precedence."""
    by_id: dict[str, Result] = {}
    for result in sorted(results, key=lambda result: (result.id, not result.failed)):
        by_id.setdefault(result.id, result)
    return tuple(by_id.values())


def _implementation(models: list[ProducedModel], name: str | None, version: str | None) -> Implementation:
    def stated(position: int, what: str) -> str:
        values = {model.producer[position] for model in models} - {""}
        if len(values) > 1:
            listed = one_line(", ".join(sorted(values)), 200)
            raise InputError(f"the models state several producer {what}s ({listed}); choose with --{what}")
        return values.pop() if values else "unknown"

    return Implementation(name or stated(0, "name"), version or stated(1, "version"))
