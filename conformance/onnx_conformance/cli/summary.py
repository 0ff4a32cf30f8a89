"""A report in a terminal."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from onnx_conformance.formats.escaping import one_line, plural
from onnx_conformance.reports.baseline import BaselineCheck
from onnx_conformance.reports.facts import by_operator, describe_claim, describe_settings, describe_totals
from onnx_conformance.reports.report import NOT_CONFORMANCE, Report
from onnx_conformance.reports.rerun import rerun_command
from onnx_conformance.reports.results import Result, count_outcomes

SHOWN = 20  # items of a list, unless all are asked for


def summarise(report: Report, check: BaselineCheck | None, everything: bool = False) -> Iterator[str]:
    """Failures first, so that totals and verdict are what stays on the screen."""
    failures = check.regressions if check else report.failures
    if not check and not report.totals["pass"]:  # the refusals are then all there is to go on
        failures = [result for result in report.results if result.failed or result.refused]
    yield from describe_failures(report, failures, everything)
    if check and check.fixed:
        yield from listed([f"now passes: {result.id}" for result in check.fixed], everything)
        yield ""
    settings = describe_settings(report.implementation.settings)
    yield one_line(f"{report.implementation} ({settings})" if settings else str(report.implementation))
    if claim := report.claim:
        exclusions = plural(len(claim.exclusions), "exclusion")
        yield f"{'Probed claim' if report.run.probed else 'Claim'}: {describe_claim(claim)}; {exclusions}"
    yield f"Results: {describe_totals(report.totals)}"
    if report.observations:
        yield f"Informative, not counted: {describe_totals(count_outcomes(report.observations))}"
    if check:
        counts = f"{len(check.known):,} known, {len(check.fixed):,} now passing"
        yield f"Baseline: {plural(len(check.regressions), 'regression')}, {counts}"
    yield f"Verdict: {report.verdict_in_words}"
    if report.restrictions == ["probed"]:
        yield "For a verdict, save the claim with --save-claim, review it, and run again with --claim."
    if not report.package.edition:
        yield NOT_CONFORMANCE


def describe_failures(report: Report, failures: Sequence[Result], everything: bool) -> Iterator[str]:
    """Each with the command that reruns it. Of many, the first few of as many operators as fit."""
    groups = by_operator(failures)
    in_turn = [result for result in chain.from_iterable(zip_longest(*groups.values())) if result]
    shown = failures if everything else sorted(in_turn[:SHOWN], key=lambda result: result.id)
    for result in shown:
        yield one_line(f"{'REFUSED' if result.refused else result.outcome.upper()} {result.id}")
        texts = (result.deviation.message if result.deviation else "", result.message)
        lines = (one_line(text) for text in texts if text)
        yield from (f"    {line if everything else _both_ends(line)}" for line in lines)
        if command := rerun_command(report, result.id):
            yield f"    {one_line(command)}"
    if len(shown) < len(failures):
        largest = sorted(groups.items(), key=lambda group: -len(group[1]))
        counts = ", ".join(f"{operator} {len(results):,}" for operator, results in largest)
        yield f"\nand {len(failures) - len(shown):,} more, which --all shows"
        yield f"By operator: {one_line(counts, 600)}"
    if failures:
        yield ""


def _both_ends(line: str) -> str:
    """A traceback has its cause at the end, and a native backtrace at the start."""
    return line if len(line) <= 400 else f"{line[:200]} [...] {line[-193:]}"


def listed(lines: Sequence[str], everything: bool) -> Iterator[str]:
    yield from (
        one_line(line, None if everything else 400) for line in (lines if everything else lines[:SHOWN])
    )
    if not everything and len(lines) > SHOWN:
        yield f"and {len(lines) - SHOWN:,} more, which --all shows"
