"""Check a report, claim, baseline or vector file: its schema, then its meaning.

A truthful report of failures is a valid report. Nothing is run: `verify` does that.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

from onnx_conformance.claims.claim import PRODUCER, load_claim
from onnx_conformance.claims.files import claim_problems, unknown_names
from onnx_conformance.claims.reach import beyond_limits, describe_untried, untried
from onnx_conformance.cli.options import add_all_option, add_json_option, print_json
from onnx_conformance.corpus.edition import find_manifest, read_entries
from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.escaping import one_line, plural
from onnx_conformance.formats.problems import Problem, describe_problems
from onnx_conformance.formats.records import objects
from onnx_conformance.formats.schemas import NOUNS, FindProblems, format_of
from onnx_conformance.formats.strict_json import read_json
from onnx_conformance.reports.baseline import baseline_problems, load_baseline
from onnx_conformance.reports.facts import describe_claim, describe_totals
from onnx_conformance.reports.report import NOT_CONFORMANCE, Report, load_report
from onnx_conformance.reports.validation import report_problems
from onnx_conformance.reports.verdict import Conformance, gaps_in


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    add_all_option(parser)
    add_json_option(parser)


def main(arguments: argparse.Namespace) -> int:
    path = arguments.file
    document = read_json(path)
    name = format_of(document, list(_FORMATS), str(path))
    assert isinstance(document, dict)
    noun, (find_problems, describe) = NOUNS.get(name, name), _FORMATS[name]
    problems = find_problems(document)
    notes = [] if problems else describe(document)
    if arguments.json:
        found = [vars(problem) for problem in problems]
        print_json(
            {"path": str(path), "format": name, "valid": not problems, "problems": found, "notes": notes}
        )
    elif problems:
        print(one_line(f"{path} is not a valid {noun}: {plural(len(problems), 'problem')}"))
        print("\n".join(describe_problems(problems, len(problems) if arguments.all else 3)))
    else:
        print("\n".join(map(one_line, [f"{path} is a valid {noun}.", *notes])))
    return int(bool(problems))


def _describe_report(document: JsonObject) -> list[str]:
    report = load_report(document)
    edition = report.package.edition
    return [
        f"{report.implementation}: {describe_totals(report.totals)}",
        f"Verdict: {report.verdict_in_words}",
        f"It is consistent with itself and with edition {edition}." if edition else NOT_CONFORMANCE,
        *_by_later_rules(report),
        "Its results have not been reproduced: `onnx-conformance verify` reruns them.",
    ]


def _by_later_rules(report: Report) -> Iterator[str]:
    if report.on_edition_1 and report.claim and report.verdict is not Conformance.NONE:
        manifest = find_manifest(report.package.digest)
        gaps = gaps_in(report.totals, untried(report.claim, manifest.entries if manifest else ()))
        reasons = [*beyond_limits(report.claim), *(gaps if report.succeeded else ())]
        if reasons:
            yield f"note: the rules of later editions would give no verdict, since {'; and '.join(reasons)}."


def _describe_claim(document: JsonObject) -> list[str]:
    claim = load_claim(document)
    entries = [] if claim.conformance_class == PRODUCER else list(read_entries())
    warnings = unknown_names(claim, entries)
    warnings += (f"it can have no verdict: {reason}" for reason in beyond_limits(claim))
    if lacking := untried(claim, entries):
        warnings.append(f"it cannot conform: {describe_untried(lacking)}")
    summary = f"{describe_claim(claim)}; {plural(len(claim.exclusions), 'exclusion')}"
    return [summary, *(f"warning: {warning}" for warning in warnings)]


def _describe_baseline(document: JsonObject) -> list[str]:
    failures = load_baseline(document).failures
    flaky = sum(known.flaky for known in failures.values())
    notes = [f"{plural(len(failures), 'known failure')}, {flaky:,} flaky"]
    if failures and (unknown := failures.keys() - {entry.id for entry in read_entries()}):
        notes.append(f"warning: {plural(len(unknown), 'id')} of no installed vector, such as {min(unknown)}")
    return notes


def _describe_vectors(document: JsonObject) -> list[str]:
    return [f"{plural(len(objects(document, 'vectors')), 'vector')} of {document['triple']}"]


def _vector_file_problems(document: JsonObject) -> list[Problem]:
    from onnx_conformance.corpus.file_rules import vector_file_problems

    return vector_file_problems(document)


_FORMATS: dict[str, tuple[FindProblems, Callable[[JsonObject], list[str]]]] = {
    "report": (lambda document: report_problems(document, find_manifest), _describe_report),
    "claim": (claim_problems, _describe_claim),
    "baseline": (baseline_problems, _describe_baseline),
    "vectors": (_vector_file_problems, _describe_vectors),
}
