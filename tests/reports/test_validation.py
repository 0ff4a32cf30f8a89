import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onnx_conformance.claims.claim import PRODUCER, Claim
from onnx_conformance.corpus.filters import Filter
from onnx_conformance.reports.files import render_report
from onnx_conformance.reports.report import load_report
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.reports.validation import report_problems
from onnx_conformance.reports.verdict import describe_verdict
from tests.reports.samples import VECTORS, manifest, report, wrong

MANIFEST = manifest()
TRUTHFUL = report(wrong("ai.onnx/Abs/13/float32_other"))
EXCLUDED = 3  # the position of an unsupported result


def stored(made=TRUTHFUL):
    return json.loads(render_report(made))


def problems(document):
    found = report_problems(document, {MANIFEST.digest: MANIFEST}.get)
    return {(problem.requirement, problem.path) for problem in found}


def test_truthful_report_of_failures_is_valid_and_reads_back():
    assert problems(stored()) == set()
    assert load_report(stored()) == TRUTHFUL


@pytest.mark.parametrize(
    ("forge", "requirement", "path"),
    [
        (lambda d: d["results"].pop(0), "report.missing", "$.results"),
        (lambda d: d["observations"].clear(), "report.missing", "$.observations"),
        (lambda d: d["results"].append(d["results"][1]), "report.repeated", "$.results[8]"),
        (lambda d: d["results"][1].update(id="ai.onnx/Abs/13/made_up"), "report.unknown", "$.results[1]"),
        (lambda d: d["claim"]["opsets"].update({"ai.onnx": 13}), "report.unknown", "$.results[6]"),
        (lambda d: d["results"][1].update(outcome="unsupported"), "report.undeclared", "$.results[1]"),
        (lambda d: d["results"][EXCLUDED].update(outcome="error"), "report.declared", "$.results[3]"),
        (lambda d: d["results"][EXCLUDED].update(outcome="pass"), "report.declared", "$.results[3]"),
        (lambda d: d["results"][0].pop("deviation"), "report.deviation", "$.results[0]"),
        (lambda d: d["results"][0].update(outcome="pass"), "report.deviation", "$.results[0]"),
        (lambda d: d["results"][1].update(refused=True), "report.refusal", "$.results[1]"),
        (lambda d: d["observations"].append(d["results"].pop(0)), "report.informative", "$.observations[1]"),
        (lambda d: d["results"].append(d["observations"].pop()), "report.informative", "$.results[8]"),
        (lambda d: d["totals"].update(fail=0), "report.totals", "$.totals.fail"),
        (lambda d: d.update(verdict="conforms"), "report.verdict", "$.verdict"),
        (lambda d: d["run"].update(probed=True), "report.verdict", "$.verdict"),
        (lambda d: d["package"].update(digest="0" * 64), "report.edition", "$.package.digest"),
        (lambda d: d["package"].update(edition="2031"), "report.edition", "$.package.edition"),
        (lambda d: d["package"].pop("edition"), "report.schema", "$"),
        (lambda d: d["claim"].update(profile="base"), "claim.profile", "$.claim.profile"),
        (lambda d: d["results"][1].update(outcome="PASS"), "report.schema", "$.results[1].outcome"),
        (lambda d: d["run"].update(date="2026-13-01T00:00:00Z"), "report.schema", "$.run.date"),
        (
            lambda d: d.update(accuracy={"float32": {"ulps": 0, "vector": d["results"][0]["id"]}}),
            "report.accuracy",
            "$.accuracy.float32",
        ),
    ],
)
def test_forgery_is_named_with_its_path_and_requirement(forge, requirement, path):
    document = stored()
    forge(document)
    assert (requirement, path) in problems(document)


@pytest.mark.parametrize("date", ["2026-01-31T15:00:00+05:30", "2026-01-31 09:30:00.0000000Z"])
def test_date_in_another_spelling_is_the_same_moment(date):
    document = stored()
    document["run"]["date"] = date
    assert (problems(document), load_report(document).run.date) == (set(), "2026-01-31T09:30:00Z")


def test_filtered_report_holds_exactly_what_its_filter_keeps():
    whole = report(filter=Filter(operators=("Relu",)))
    relu = replace(whole, results=whole.results[-2:], observations=())
    assert problems(stored(relu)) == set()
    assert problems(stored(replace(relu, results=relu.results[:1]))) == {("report.missing", "$.results")}
    assert ("report.unknown", "$.results[0]") in problems(stored(whole))


def test_producer_report_names_each_model_by_its_digest():
    claim = Claim(PRODUCER, "base", 10, {"ai.onnx": 21})
    made = replace(
        report(), claim=claim, results=(Result(f"sha256:{'a' * 64}", Outcome.PASS),), observations=()
    )
    assert (problems(stored(made)), made.verdict) == (set(), "conforms")
    unnamed = replace(made, results=(Result("model.onnx", Outcome.PASS),))
    assert problems(stored(unnamed)) == {("report.producer", "$.results[0]")}


def test_message_of_any_bytes_makes_a_valid_report():
    crashed = report(Result(VECTORS[0].id, Outcome.ERROR, message="\ud800\x1b[0m" + "x" * 100_000))
    message = stored(crashed)["results"][1]["message"]
    assert (message[:14], len(message)) == ("\\ud800\\x1b[0mx", 4000)


@pytest.mark.parametrize(
    ("counts", "restrictions", "verdict"),
    [
        ((3, 0, 0, 0), [], "conforms"),
        ((3, 0, 1, 0), [], "conforms-with-exclusions (25.0% excluded: 1 of 4 vectors)"),
        ((3, 1, 0, 0), [], "does-not-conform"),
        ((3, 0, 0, 1), [], "does-not-conform"),
        ((0, 0, 4, 0), [], "none (nothing passed; 100.0% excluded: 4 of 4 vectors)"),
        ((3, 0, 0, 0), ["the run was filtered"], "none (the run was filtered)"),
    ],
)
def test_verdict_follows_from_the_totals(counts, restrictions, verdict):
    totals = dict(zip(("pass", "fail", "unsupported", "error"), counts, strict=True))
    assert describe_verdict(totals, dict.fromkeys(restrictions, "report.verdict"), {}) == verdict


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@given(st.data(), st.sampled_from([None, -1, 1.5, [[]], {"a": {}}]))
def test_value_of_the_wrong_sort_anywhere_is_a_problem_and_no_crash(data, odd):
    document = stored()
    spots = list(places(document))
    holder, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    holder[key] = odd
    assert problems(document)


@pytest.mark.parametrize("after", [(), ("ai.onnx/Abs/13/float64_plain",)])
def test_only_a_report_that_needs_version_2_has_it(after):
    crash = Result("ai.onnx/Abs/13/float32_other", Outcome.ERROR, message="crash", after=after)
    made = report(crash, interrupted=True)
    assert (stored(report(interrupted=True))["format_version"], stored(made)["format_version"]) == (1, 2)
    assert problems(stored(made)) == set()
    assert load_report(stored(made)) == made
    assert problems(stored(made) | {"format_version": 1}) == {("report.version", "$.results[0]")}


def test_report_that_names_an_interpreter_needs_version_2():
    made = report(interrupted=True)
    document = stored(replace(made, run=replace(made.run, python="gpu/bin/python")))
    assert problems(document) == set()
    assert problems(document | {"format_version": 1}) == {("report.version", "$.run.python")}
