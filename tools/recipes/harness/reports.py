"""Checking reports against a small manifest. Each refused report has one fault."""

from collections.abc import Iterator, Sequence

from onnx_conformance.corpus.vector import Vector
from tools.recipes.harness.kit import Json, checked, claim, entry, header, plain_digest, sha256, use

_A, _B, _DET, _OPEN, _NEW = (
    f"ai.onnx/{name}" for name in ("Relu/14/a", "Relu/14/b", "Det/11/a", "Relu/14/open", "Relu/14/too_new")
)
_ENTRIES = [
    {
        "revision": 1,
        "digest": sha256(str(stored["id"])),
        "informative": stored["id"] == _OPEN,
        "tags": tags,
        **stored,
    }
    for stored, tags in (
        (entry(_DET, use("ai.onnx/Det/11")), []),
        (entry(_A), ["smoke"]),
        (entry(_B), []),
        (entry(_OPEN), []),
        (entry(_NEW, ir_version=11), []),
    )
]
MANIFEST = header("manifest") | {
    "edition": "1",
    "digest": plain_digest(_ENTRIES),
    "revisions": [],
    "withdrawals": [],
    "vectors": _ENTRIES,
}
_PACKAGE = {"version": "1.0", "edition": "1", "digest": MANIFEST["digest"]}
RUN = {"command": "run", "date": "2026-01-31T09:30:00Z", "platform": "Linux"}
_DEVIATION = {"rule": "compare.exact", "expected": "1.0", "actual": "2.0"}
_WITHOUT_DET = claim(exclusions=[{"operator": "Det"}])
_CONFORMS, _EXCLUDING, _NOT = "conforms", "conforms-with-exclusions", "does-not-conform"


def result_of(id_: str, outcome: str = "pass", **members: object) -> dict[str, object]:
    return {
        "id": id_,
        "outcome": outcome,
        **({"deviation": _DEVIATION} if outcome == "fail" else {}),
        **members,
    }


def _results(b: str = "pass", det: str = "pass") -> list[Json]:
    return [result_of(_A), result_of(_B, b), result_of(_DET, det)]


def report_of(
    verdict: str = _CONFORMS, results: Sequence[Json] | None = None, **members: object
) -> dict[str, object]:
    results = _results() if results is None else results
    outcomes = [result["outcome"] for result in results]
    return header("report") | {
        "implementation": {"name": "example", "version": "1"},
        "package": _PACKAGE,
        "run": RUN,
        "claim": claim(),
        "verdict": verdict,
        "totals": {outcome: outcomes.count(outcome) for outcome in ("pass", "fail", "unsupported", "error")},
        "results": results,
        "observations": [result_of(_OPEN, "fail")],
        **members,
    }


def _refused(name: str, purpose: str, cites: str, report: Json, accepted: bool = False) -> Vector:
    given = {"as": "report", "document": report, "manifests": [MANIFEST]}
    return checked(f"report/{name}", purpose, cites, given, accepted)


def _accepted(name: str, purpose: str, cites: str, report: Json) -> Vector:
    return _refused(name, purpose, f"report.consistent {cites}", report, accepted=True)


def vectors() -> Iterator[Vector]:
    yield from _form()
    yield from _edition()
    yield from _shards()
    yield from _contents()
    yield from _verdicts()
    yield from _producers()


def _form() -> Iterator[Vector]:
    rule = "report.schema"
    yield _refused(
        "outcome_in_capitals", "Outcomes are in lower case.", rule, report_of(results=_results("PASS"))
    )
    yield _refused("unknown_member", "The schema is closed.", rule, report_of(waived=[_B]))
    yield _refused(
        "no_such_date", "February has no 30th.", rule, report_of(run=RUN | {"date": "2026-02-30T09:30:00Z"})
    )
    yield _refused(
        "claim_unsound",
        "The claim in a report is checked too.",
        "claim.profile",
        report_of(claim=claim("base")),
    )

    rule = "report.repeated"
    yield _refused(
        "repeated", "A pass does not count twice.", rule, report_of(results=[*_results(), result_of(_A)])
    )
    yield _refused(
        "repeated_observation",
        "Nor does an observation.",
        rule,
        report_of(observations=[result_of(_OPEN)] * 2),
    )

    def with_b(verdict: str, result: Json) -> dict[str, object]:
        return report_of(verdict, [result_of(_A), result, result_of(_DET)])

    rule = "report.deviation"
    yield _refused("fail_unexplained", "A fail says why.", rule, with_b(_NOT, {"id": _B, "outcome": "fail"}))
    yield _refused(
        "pass_with_deviation",
        "A pass does not deviate.",
        rule,
        with_b(_CONFORMS, result_of(_B, deviation=_DEVIATION)),
    )
    yield _refused(
        "error_with_deviation",
        "Nor does an error, which has no answer.",
        rule,
        with_b(_NOT, result_of(_B, "error", deviation=_DEVIATION)),
    )
    halved = result_of(_B, "fail", deviation={"rule": "compare.exact", "expected": "1.0"})
    yield _refused(
        "deviation_incomplete", "A deviation says what came.", "report.schema", with_b(_NOT, halved)
    )
    rule = "report.refusal"
    yield _refused(
        "fail_refused",
        "A wrong answer is no refusal.",
        rule,
        with_b(_NOT, result_of(_B, "fail", refused=True)),
    )
    yield _refused(
        "pass_refused", "A right answer is no refusal.", rule, with_b(_CONFORMS, result_of(_B, refused=True))
    )
    yield _accepted(
        "error_refused",
        "An undeclared refusal is an error.",
        f"{rule} report.verdict",
        with_b(_NOT, result_of(_B, "error", refused=True)),
    )

    alone = result_of(_B, "error", after=[_A])
    wrong_type = {"rule": "compare.element-type", "expected": "int64", "actual": "int32"}
    judged = result_of(_B, "fail", deviation=wrong_type | {"values_right": True})
    version_2 = {"format_version": 2}
    rule = "report.after"
    yield _accepted(
        "error_after",
        "An error can name the vectors before it.",
        f"{rule} report.version",
        with_b(_NOT, alone) | version_2,
    )
    yield _refused(
        "pass_after",
        "To pass alone is not to pass.",
        rule,
        with_b(_CONFORMS, result_of(_B, after=[_A])) | version_2,
    )
    yield _refused(
        "refusal_after", "A refusal is no fault.", rule, with_b(_NOT, alone | {"refused": True}) | version_2
    )
    rule = "report.version"
    yield _accepted("values_right", "Version 2 judges the values.", rule, with_b(_NOT, judged) | version_2)
    yield _refused("after_in_version_1", "Version 1 has no after.", rule, with_b(_NOT, alone))
    yield _refused("values_right_in_version_1", "Version 1 has no values_right.", rule, with_b(_NOT, judged))
    elsewhere = report_of(run=RUN | {"python": "gpu/bin/python"})
    yield _accepted("python", "Version 2 names the interpreter.", rule, elsewhere | version_2)
    yield _refused("python_in_version_1", "Version 1 has no python.", rule, elsewhere)

    rule, totals = "report.totals", {"pass": 3, "fail": 0, "unsupported": 0, "error": 0}
    yield _refused(
        "totals_hide_fail",
        "The sum is right and the parts are not.",
        rule,
        report_of(_NOT, _results("fail"), totals=totals),
    )
    yield _refused(
        "totals_with_observation",
        "Observations are not counted.",
        rule,
        report_of(totals=totals | {"fail": 1}),
    )
    yield _refused(
        "totals_too_few", "No result goes uncounted.", rule, report_of(totals=totals | {"pass": 2})
    )
    rule, accuracy = "report.accuracy", {"float32": {"ulps": 2, "vector": _B}}
    yield _accepted("accuracy", "Accuracy cites a pass.", rule, report_of(accuracy=accuracy))
    yield _refused(
        "accuracy_of_fail",
        "Accuracy is not that of a fail.",
        rule,
        report_of(_NOT, _results("fail"), accuracy=accuracy),
    )
    yield _refused(
        "accuracy_of_unsupported",
        "Nor is it that of a vector which was not sent.",
        rule,
        report_of(
            _EXCLUDING,
            _results(det="unsupported"),
            claim=_WITHOUT_DET,
            accuracy={"float32": {"ulps": 2, "vector": _DET}},
        ),
    )
    yield _refused(
        "accuracy_of_observation",
        "Nor is it that of an informative vector.",
        rule,
        report_of(observations=[result_of(_OPEN)], accuracy={"float32": {"ulps": 2, "vector": _OPEN}}),
    )


def _edition() -> Iterator[Vector]:
    rule = "report.edition"
    yield _refused(
        "unknown_digest",
        "The name alone is not enough.",
        rule,
        report_of(package=_PACKAGE | {"digest": "0" * 64}),
    )
    yield _refused(
        "other_name", "The name goes with the digest.", rule, report_of(package=_PACKAGE | {"edition": "2"})
    )
    yield _accepted(
        "draft_since_published",
        "A draft can have become an edition.",
        rule,
        report_of(package=_PACKAGE | {"edition": "draft"}),
    )

    rule, only_a = "report.missing", [result_of(_A)]
    yield _refused("result_missing", "A failure cannot be left out.", rule, report_of(results=_results()[:2]))
    yield _refused(
        "excluded_missing",
        "An excluded vector has a result.",
        rule,
        report_of(results=_results()[:2], claim=_WITHOUT_DET),
    )
    yield _refused(
        "observation_missing", "Informative vectors are due too.", rule, report_of(observations=[])
    )
    by_operator = RUN | {"filter": {"operators": ["Relu"]}}
    yield _refused(
        "filtered_missing", "What a filter keeps is due.", rule, report_of("none", only_a, run=by_operator)
    )
    for name, purpose, run in (
        (
            "filtered",
            "Only what the filter keeps is due.",
            {"filter": {"operators": ["Relu", "Det"], "tags": ["smoke"]}},
        ),
        ("pattern", "A pattern is taken on trust.", {"filter": {"pattern": "14/a"}}),
        ("interrupted", "An interrupted run can lack results.", {"interrupted": True}),
    ):
        yield _accepted(
            name, purpose, f"{rule} report.verdict", report_of("none", only_a, run=RUN | run, observations=[])
        )

    rule = "report.unknown"
    yield _refused(
        "invented",
        "The edition has no such vector.",
        rule,
        report_of(results=[*_results(), result_of(f"{_A}2")]),
    )
    yield _refused(
        "not_selected",
        "The claim does not select it.",
        rule,
        report_of(results=[*_results(), result_of(_NEW)]),
    )
    yield _refused("not_kept", "The filter does not keep it.", rule, report_of("none", run=by_operator))

    rule = "report.informative"
    yield _refused(
        "informative_counted",
        "An informative pass does not count.",
        rule,
        report_of(results=[*_results(), result_of(_OPEN)], observations=[]),
    )
    hidden = [result_of(_OPEN), result_of(_DET, "fail")]
    yield _refused(
        "fail_as_observation",
        "A failure cannot be set aside.",
        rule,
        report_of(results=_results()[:2], observations=hidden),
    )

    rule = "report.undeclared"
    yield _refused(
        "undeclared", "The claim excludes nothing.", rule, report_of(_EXCLUDING, _results(det="unsupported"))
    )
    both = _results("unsupported", "unsupported")
    yield _refused(
        "undeclared_beside_declared",
        "The exclusion is of another operator.",
        rule,
        report_of(_EXCLUDING, both, claim=_WITHOUT_DET),
    )
    rule = "report.declared"
    yield _refused(
        "declared_fails",
        "An excluded vector does not fail.",
        rule,
        report_of(_NOT, _results(det="fail"), claim=_WITHOUT_DET),
    )
    yield _refused("declared_passes", "Nor does it pass.", rule, report_of(claim=_WITHOUT_DET))


def _shards() -> Iterator[Vector]:
    """The hashes of _A, _B, _DET and _OPEN begin e67933a8, aa9e6112, 8befa830 and f7f9da45."""

    def shard(index: int, *ids: str) -> dict[str, object]:
        run = RUN | {"shard": {"index": index, "count": 3}}
        observed = [result_of(_OPEN)] if index == 1 else []
        return report_of("none", list(map(result_of, ids)), run=run, observations=observed)

    cites = "report.missing report.unknown"
    yield _accepted("first_shard", "Only the vectors of its shard are due.", cites, shard(1, _A, _DET))
    yield _accepted("last_shard", "A shard has none of the earlier shards'.", cites, shard(3, _B))
    yield _refused("shard_missing", "All those of its shard are due.", "report.missing", shard(1, _A))
    yield _refused("other_shard", "It belongs to the first shard.", "report.unknown", shard(3, _A, _B))
    yield _refused("shard_beyond_count", "There are three shards.", "report.schema", shard(4))


def _contents() -> Iterator[Vector]:
    yield _refused(
        "pass_with_message",
        "A crash does not become a pass by its outcome alone.",
        "report.message",
        report_of(results=[result_of(_A), result_of(_B, message="crash"), result_of(_DET)]),
    )
    yield _accepted(
        "fail_with_message",
        "Any other outcome can have a message.",
        "report.message",
        report_of(_NOT, [result_of(_A), result_of(_B, "fail", message="inexact"), result_of(_DET)]),
    )
    results = [result_of(_A, message=""), result_of(_B), result_of(_DET, "unsupported", message="No Det.")]
    yield _accepted(
        "messages",
        "An empty message is none, and an exclusion can be explained.",
        "report.message",
        report_of(_EXCLUDING, results, claim=_WITHOUT_DET),
    )
    typed = {"features": entry(_B, element_types=["float32"])["features"]}
    entries = [stored | typed if stored["id"] == _B else stored for stored in _ENTRIES]
    manifest = MANIFEST | {"digest": plain_digest(entries), "vectors": entries}
    for name, purpose, cites, type_ in (
        ("accuracy_of_own_type", "The vector has this type.", "report.consistent", "float32"),
        ("accuracy_of_absent_type", "The vector has no bfloat16.", "", "bfloat16"),
    ):
        package, accuracy = _PACKAGE | {"digest": manifest["digest"]}, {type_: {"ulps": 2, "vector": _B}}
        given = {
            "as": "report",
            "document": report_of(package=package, accuracy=accuracy),
            "manifests": [manifest],
        }
        yield checked(f"report/{name}", purpose, f"{cites} report.accuracy-type", given, bool(cites))


def _verdicts() -> Iterator[Vector]:
    rule = "report.verdict"
    excluded, errors = _results(det="unsupported"), [result_of(id_, "error") for id_ in (_A, _B, _DET)]
    cites = f"{rule} report.schema report.totals report.informative report.unknown report.repeated"
    yield _accepted("conforms", "A failed observation does not count.", cites, report_of())
    yield _accepted(
        "with_exclusions",
        "An exclusion shows in the verdict.",
        f"{rule} report.declared report.undeclared",
        report_of(_EXCLUDING, excluded, claim=_WITHOUT_DET),
    )
    yield _accepted(
        "truthful_failure",
        "A failure outweighs an exclusion.",
        f"{rule} report.deviation",
        report_of(_NOT, _results("fail", "unsupported"), claim=_WITHOUT_DET),
    )
    yield _accepted("nothing_passed", "Without a pass there is no verdict.", rule, report_of("none", errors))
    foreign = report_of(
        "none", [result_of("upstream/Relu/14/test_relu")], observations=[], notice="Not a conformance report."
    )
    foreign["package"] = {"version": "1.0", "digest": "0" * 64}
    yield _accepted("no_edition", "Other vectors give no verdict.", f"{rule} report.edition", foreign)
    everything = claim(exclusions=[{"domain": "ai.onnx"}])
    for name, purpose, report in (
        ("fail_ignored", "A fail forbids conformance.", report_of(_CONFORMS, _results("fail"))),
        ("error_ignored", "An error forbids conformance.", report_of(_CONFORMS, _results("error"))),
        (
            "exclusion_ignored",
            "An exclusion qualifies conformance.",
            report_of(_CONFORMS, excluded, claim=_WITHOUT_DET),
        ),
        ("conformance_denied", "A verdict is not worse than its results, either.", report_of(_NOT)),
        ("probe_conforms", "A probe has no verdict.", report_of(run=RUN | {"probed": True})),
        (
            "shard_conforms",
            "A shard has no verdict.",
            report_of(run=RUN | {"shard": {"index": 1, "count": 1}}),
        ),
        (
            "all_excluded",
            "Excluding everything is not conformance.",
            report_of(
                _EXCLUDING,
                [result_of(id_, "unsupported") for id_ in (_A, _B, _DET)],
                claim=everything,
                observations=[result_of(_OPEN, "unsupported")],
            ),
        ),
    ):
        yield _refused(name, purpose, rule, report)


def _producers() -> Iterator[Vector]:
    def producer(verdict: str, *results: Json, observations: tuple[Json, ...] = ()) -> dict[str, object]:
        return report_of(
            verdict, list(results), claim=claim("base", "producer"), observations=list(observations)
        )

    rule, first, second = "report.producer", result_of(f"sha256:{sha256('a')}"), f"sha256:{sha256('b')}"
    yield _accepted(
        "producer", "Models are named by their hashes.", rule, producer(_CONFORMS, first, result_of(second))
    )
    yield _refused(
        "producer_file_name",
        "A file name identifies nothing.",
        rule,
        producer(_CONFORMS, result_of("model.onnx")),
    )
    for name, purpose, id_ in (
        ("other_hash", "The hash is SHA-256.", second.replace("sha256", "blake3")),
        (
            "hash_of_equal_length",
            "A hash of the same length is still another.",
            second.replace("sha256", "sm3"),
        ),
        ("hash_short", "The hash has 64 digits.", second[:-1]),
        ("hash_long", "It has no more.", f"{second}0"),
        ("hash_in_capitals", "Its digits are in lower case.", f"sha256:{sha256('b').upper()}"),
    ):
        yield _refused(f"producer_{name}", purpose, rule, producer(_CONFORMS, first, result_of(id_)))
    undefined = _DEVIATION | {"rule": "diagnostic.value-undefined"}
    yield _accepted(
        "producer_fails",
        "A model fails by a diagnostic, and a message can name one that passes.",
        f"{rule} report.rule report.message",
        producer(_NOT, first | {"message": "a.onnx"}, result_of(second, "fail", deviation=undefined)),
    )
    yield _refused(
        "producer_compared",
        "No output of a producer is compared.",
        "report.rule",
        producer(_NOT, first, result_of(second, "fail")),
    )
    yield _refused(
        "producer_unsupported",
        "No model is unsupported.",
        rule,
        producer(_EXCLUDING, first, result_of(second, "unsupported")),
    )
    yield _refused(
        "producer_observation",
        "No model is set aside.",
        rule,
        producer(_CONFORMS, first, observations=(result_of(second, "fail"),)),
    )
