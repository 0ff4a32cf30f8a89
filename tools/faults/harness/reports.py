"""Harnesses that check claims and reports wrongly."""

from collections.abc import Callable

from tools.faults.harness.fault import HarnessFault, changing, dropping, misreading
from tools.harness import operations
from tools.harness.operations import Json

_CHECKS = """
    claim.schema claim.profile claim.opsets claim.rejection-only claim.exclusion-domain
    report.schema report.repeated report.deviation report.refusal report.edition report.missing report.unknown
    report.informative report.undeclared report.declared report.producer report.totals report.verdict
    report.accuracy report.after report.version report.opsets report.message report.accuracy-type
"""


def _without_check(requirement: str) -> HarnessFault:
    def answer(given: Json) -> Json:
        return operations.refusal_for(
            p for p in operations.problems_of(given) if p.requirement != requirement
        )

    return HarnessFault(requirement, "never checked", "check", answer)


def _refusing_failures(given: Json) -> Json:
    totals = given["document"]["totals"]
    return {"refusal": "report.verdict"} if totals["fail"] or totals["error"] else operations.check(given)


def _claim_in_report(change: Json) -> Callable[[Json], None]:
    return lambda given: given["document"]["claim"].update(change)


FAULTS = (
    *map(_without_check, _CHECKS.split()),
    misreading("report.missing", "filter ignored", "check", dropping("filter")),
    misreading("report.verdict", "a probe has a verdict", "check", dropping("probed")),
    misreading("report.verdict", "a shard has a verdict", "check", dropping("shard")),
    misreading(
        "report.edition", "name not compared", "check", changing("edition", lambda _: "draft", "document")
    ),
    misreading(
        "report.unknown", "the claim's IR version ignored", "check", _claim_in_report({"ir_version": 99})
    ),
    HarnessFault("report.consistent", "a report of failures is invalid", "check", _refusing_failures),
)
