"""A report in a terminal."""

from collections.abc import Iterator, Mapping, Sequence

from onnx_conformance.claims.claim import EVALUATING
from onnx_conformance.corpus.vector import VectorsById
from onnx_conformance.formats.escaping import one_line, plural, shorten
from onnx_conformance.formats.messages import both_ends
from onnx_conformance.reports.causes import Cause, causes_of
from onnx_conformance.reports.facts import describe_after, describe_claim, describe_settings, describe_totals
from onnx_conformance.reports.regressions import BaselineCheck
from onnx_conformance.reports.report import NOT_CONFORMANCE, Report
from onnx_conformance.reports.rerun import rerun_command
from onnx_conformance.reports.results import Result, count_outcomes

SHOWN = 20  # items of a list, unless all are asked for


def summarise(
    report: Report,
    check: BaselineCheck | None,
    vectors: VectorsById,
    everything: bool = False,
    *,
    tries_excluded: bool = False,
) -> Iterator[str]:
    """Failures first, so that totals and verdict are what stays on the screen."""
    failures = check.regressions if check else report.failures
    if not check and not report.totals["pass"]:  # the refusals are then all there is to go on
        failures = report.setbacks
    causes = causes_of(failures, vectors({result.id for result in failures}) if len(failures) > 1 else ())
    yield from describe_causes(report, causes, check.worse if check else {}, everything)
    if check:
        yield from _beside_regressions(check, everything)
    settings = describe_settings(report.implementation.settings)
    yield one_line(f"{report.implementation} ({settings})" if settings else str(report.implementation))
    if claim := report.claim:
        exclusions = plural(len(claim.exclusions), "exclusion")
        yield f"{'Probed claim' if report.run.probed else 'Claim'}: {describe_claim(claim)}; {exclusions}"
    yield f"Results: {describe_totals(report.totals)}"
    if strays := sum(result.passes_alone for result in report.results):
        yield f"Errors of vectors that pass alone: {strays:,}"
    if report.observations:
        yield f"Informative, not counted: {describe_totals(count_outcomes(report.observations))}"
    if check:
        counts = [
            plural(len(check.regressions) + len(check.lost), "regression"),
            f"{len(check.known):,} known",
            f"{len(check.fixed):,} now passing",
            *([f"{len(check.new):,} in new vectors"] if check.new else []),
            *([f"{len(check.revised):,} in revised vectors"] if check.revised else []),
        ]
        yield f"Baseline: {', '.join(counts)}"
        if (
            report.totals["unsupported"]
            and report.package.edition
            and not (report.run.probed or tries_excluded)
        ):
            yield "Excluded vectors were not sent; --try-excluded says if any pass now."
    yield f"Verdict: {report.verdict_in_words}"
    if report.restrictions == ["probed"]:
        yield "For a verdict, save the claim with --save-claim, review it, and run again with --claim."
    if report.untried and report.claim:
        evaluating = report.claim.conformance_class == EVALUATING
        cure = "a higher IR version, or lower operator sets" if evaluating else "fewer exclusions"
        yield f"To conform, the claim needs {cure}; the report lists what is `untried`."
    if not report.package.edition:
        yield NOT_CONFORMANCE


def describe_causes(
    report: Report, causes: Sequence[Cause], remarks: Mapping[str, str], everything: bool
) -> Iterator[str]:
    """Each cause with its failures, or of many with the smallest. `remarks` are on failures, by their ids."""
    total = sum(len(cause.results) for cause in causes)
    whole = everything or total <= SHOWN
    shown = causes if whole else _most_telling(causes)
    for cause in shown:
        operators = ", ".join(f"{name} {count:,}" for name, count in cause.operators.items())
        yield f"{len(cause.results):,} x {cause.name if everything else cause.title}"
        if len(cause.results) > 1:
            spread = f"in {plural(len(cause.operators), 'operator')}: {operators}"
            yield f"  {one_line(spread, None if everything else 110)}"
        for result in cause.results if whole else cause.results[:1]:
            yield from _failure(report, result, remarks.get(result.id, ""), everything)
        yield ""
    if not whole:
        rest = total - sum(len(cause.results) for cause in shown)
        others = f" {plural(rest, 'failure')} in {plural(len(causes) - len(shown), 'more cause')} not shown."
        yield f"Each cause shows its smallest vector.{others if rest else ''} --all shows everything.\n"


def _most_telling(causes: Sequence[Cause]) -> list[Cause]:
    """The first few, which are the crashes, must not crowd out the commonest."""
    commonest = sorted(causes, key=lambda cause: -len(cause.results))[: SHOWN // 2]
    kept = list(dict.fromkeys(cause.name for cause in (*commonest, *causes)))[:SHOWN]
    return [cause for cause in causes if cause.name in kept]


def _failure(report: Report, result: Result, remark: str, everything: bool) -> Iterator[str]:
    yield f"  {'REFUSED' if result.refused else result.outcome.upper()} {one_line(result.id)}"
    texts = (
        remark,
        result.deviation.message if result.deviation else "",
        result.message,
        describe_after(result),
    )
    lines = (one_line(text) for text in texts if text)
    yield from (f"    {line if everything else both_ends(line, 400)}" for line in lines)
    if command := rerun_command(report, result.id):
        yield f"    {one_line(command)}"


def _beside_regressions(check: BaselineCheck, everything: bool) -> Iterator[str]:
    groups = [
        [f"regression: {loss}" for loss in check.lost],
        *(
            [f"{label} since the baseline: {r.id}: {shorten(r.explanation, 120)}" for r in results]
            for label, results in (("new", check.new), ("revised", check.revised))
        ),
        [f"now passes: {result.id}" for result in check.fixed],
        [f"note: {note}" for note in check.notes],
    ]
    for lines in filter(None, groups):
        yield from listed(lines, everything)
        yield ""


def listed(lines: Sequence[str], everything: bool) -> Iterator[str]:
    yield from (
        one_line(line, None if everything else 400) for line in (lines if everything else lines[:SHOWN])
    )
    if not everything and len(lines) > SHOWN:
        yield f"and {len(lines) - SHOWN:,} more, which --all shows"
