"""A report, and its JSON form."""

import math
import platform
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property

from onnx_conformance._version import __version__
from onnx_conformance.claims.claim import Claim, load_claim, store_claim
from onnx_conformance.claims.reach import Reasons, beyond_limits
from onnx_conformance.corpus.filters import Filter, Shard
from onnx_conformance.formats import Json, JsonObject
from onnx_conformance.formats.escaping import printable
from onnx_conformance.formats.records import Stored, load, non_empty, part, store
from onnx_conformance.formats.schemas import header
from onnx_conformance.reports.results import (
    Outcome,
    Result,
    count_outcomes,
    least_format_version,
    store_result,
)
from onnx_conformance.reports.verdict import (
    RESTRICTIONS,
    Conformance,
    Decision,
    decide,
    describe_verdict,
    excluded_share,
    gaps_in,
)

EDITION_1 = "1f6eedc9d8088baf3cf2339957a3b630ccef55acc99af82d661779cb7e4d8918"
NOT_CONFORMANCE = "This is not a conformance report: its vectors are not those of an edition."
_DATE = "%Y-%m-%dT%H:%M:%SZ"


@dataclass(frozen=True)
class Implementation:
    """What the implementation said of itself. `settings` are such as its precision."""

    name: str
    version: str
    settings: Mapping[str, str | int | float | bool] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()


@dataclass(frozen=True)
class Package:
    """`edition` is empty where the vectors are not those of an edition."""

    digest: str
    edition: str = ""
    version: str = __version__


def _now() -> str:
    return datetime.now(UTC).strftime(_DATE)


def _in_utc(date: str) -> str:
    """Tools that save JSON again may rewrite a date in local time. Validation names an impossible one."""
    try:
        return datetime.fromisoformat(date).astimezone(UTC).strftime(_DATE)
    except (ValueError, OverflowError):
        return date


def _this_platform() -> str:
    return f"{platform.system()} {platform.machine()}"


@dataclass(frozen=True)
class Run:
    """What ran, and how.

    The members from `adapter` to `vectors` are the values of `--impl`, `--python`, `--option`, `--timeout`,
    `--memory`, `--claim` and `--vectors`, from which a command to rerun one vector is made. `settings` come
    from `--set`.
    """

    command: str
    date: str = field(default_factory=_now)
    platform: str = field(default_factory=_this_platform)
    settings: Mapping[str, str] = field(default_factory=dict)
    adapter: str = ""
    python: str = ""
    options: Mapping[str, str] = field(default_factory=dict)
    timeout: int | float | None = None
    memory: int | None = None
    claim_file: str = ""
    vectors: str = ""
    probed: bool = False
    filter: Filter = field(default_factory=Filter)
    shard: Shard | None = None
    interrupted: bool = False


@dataclass(frozen=True)
class Accuracy:
    """The largest error in one element type among the passes, and the vector in which it arose."""

    ulps: int | float
    vector: str


@dataclass(frozen=True)
class Report:
    """`observations` are the results of informative vectors. Only a run of foreign vectors has no claim.

    `untried` are the triples that the claim owes and that no vector tries, if `lists_untried` holds.
    """

    implementation: Implementation
    package: Package
    run: Run
    claim: Claim | None
    results: tuple[Result, ...]
    observations: tuple[Result, ...] = ()
    accuracy: Mapping[str, Accuracy] = field(default_factory=dict)
    untried: tuple[str, ...] = ()

    @property
    def placed(self) -> Iterator[tuple[str, int, Result]]:
        """Each result and observation, after its member and position in the stored report."""
        for member, results in (("results", self.results), ("observations", self.observations)):
            for position, result in enumerate(results):
                yield member, position, result

    @cached_property
    def totals(self) -> dict[str, int]:
        return count_outcomes(self.results)

    @property
    def restrictions(self) -> list[str]:
        """The keys of `verdict.RESTRICTIONS` that apply."""
        applies = {
            "foreign": not self.package.edition,
            "probed": self.run.probed,
            "filtered": self.run.filter,
            "sharded": self.run.shard,
            "interrupted": self.run.interrupted,
        }
        return [name for name, holds in applies.items() if holds]

    @property
    def on_edition_1(self) -> bool:
        """Edition 1 gave a verdict without asking for evidence, and reports on it keep theirs."""
        return self.package.edition == "1" or self.package.digest == EDITION_1

    @property
    def lists_untried(self) -> bool:
        return not self.on_edition_1 and {"foreign", "probed", "filtered"}.isdisjoint(self.restrictions)

    @property
    def beyond_limits(self) -> Reasons:
        """Foreign vectors have no limits, and edition 1 kept none."""
        limited = self.package.edition and not self.on_edition_1
        return beyond_limits(self.claim) if self.claim and limited else {}

    @property
    def bars(self) -> Reasons:
        """Why there is no verdict whatever the results."""
        how = " and ".join(RESTRICTIONS[name] for name in self.restrictions)
        return {f"the run {how}": "report.verdict"} if how else self.beyond_limits

    @property
    def gaps(self) -> Reasons:
        return {} if self.on_edition_1 else gaps_in(self.totals, self.untried)

    @property
    def decision(self) -> Decision:
        return decide(self.totals, self.bars, self.gaps)

    @property
    def verdict(self) -> Conformance:
        return self.decision.verdict

    @property
    def verdict_in_words(self) -> str:
        return describe_verdict(self.totals, self.bars, self.gaps)

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.failed]

    @property
    def setbacks(self) -> list[Result]:
        """The failures, and the refusals that probing turned into exclusions."""
        return [result for result in self.results if result.failed or result.refused]

    @property
    def met_faults(self) -> bool:
        """Whether any vector, counted or not, met a crash, a hang or a garbled reply."""
        return any(r.outcome is Outcome.ERROR and not r.refused for r in (*self.results, *self.observations))

    @property
    def succeeded(self) -> bool:
        """Something passed, and nothing is `fail` or `error`."""
        return self.totals["pass"] > 0 and not self.failures


def largest_errors(results: Iterable[Result], *earlier: Mapping[str, Accuracy]) -> dict[str, Accuracy]:
    """The accuracy over these results and those of earlier parts. Ties go to the first id."""
    found = [
        (name, Accuracy(float(f"{ulps:.4g}"), result.id))
        for result in results
        if result.outcome is Outcome.PASS
        for name, ulps in result.accuracy.items()
        if math.isfinite(ulps)
    ]
    found += [item for part in earlier for item in part.items()]
    largest: dict[str, Accuracy] = {}
    for name, accuracy in sorted(found, key=lambda item: (item[0], -item[1].ulps, item[1].vector)):
        largest.setdefault(name, accuracy)
    return largest


def store_report(report: Report) -> JsonObject:
    """In the first version of the format that can hold it, which older packages read too."""
    package = report.package
    shows_share = report.totals["unsupported"] and not (report.bars or report.on_edition_1)
    evidence = non_empty(
        {"excluded_share": excluded_share(report.totals) if shows_share else "", "untried": [*report.untried]}
    )
    if report.beyond_limits:
        evidence = {"beyond_limits": True, **evidence}
    versions = (least_format_version(result) for _, _, result in report.placed)
    return header("report", max(3 if evidence else 1, 2 if report.run.python else 1, *versions)) | {
        **({} if package.edition else {"notice": NOT_CONFORMANCE}),
        "implementation": _as_text(store(report.implementation)),
        "package": non_empty(
            {"version": package.version, "edition": package.edition, "digest": package.digest}
        ),
        "run": _as_text(store(report.run)),
        "verdict": report.verdict.value,
        **evidence,
        "totals": dict(report.totals),
        **non_empty({"accuracy": {name: store(found) for name, found in report.accuracy.items()}}),
        **({"claim": store_claim(report.claim)} if report.claim else {}),
        "results": [store_result(result) for result in report.results],
        "observations": [store_result(result) for result in report.observations],
    }


def load_report(stored: Stored) -> Report:
    """From a document that meets the schema. Totals and verdict are computed again, never taken on trust."""
    claim = load_claim(part(stored, "claim")) if "claim" in stored else None
    report = load(Report, {**stored, "claim": claim})
    return replace(report, run=replace(report.run, date=_in_utc(report.run.date)))


def _as_text(value: Json) -> Json:
    """Arguments and handshakes can hold lone surrogates, which no JSON file may."""
    if isinstance(value, dict):
        return {printable(key): _as_text(member) for key, member in value.items()}
    return printable(value) if isinstance(value, str) else value
