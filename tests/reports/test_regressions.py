"""A baseline and `diff` have to agree on what is worse."""

import json
from dataclasses import replace

import pytest

from onnx_conformance.corpus.edition import find_revisions
from onnx_conformance.errors import InputError
from onnx_conformance.judge.deviation import Deviation
from onnx_conformance.reports.baseline import (
    EDITION_1,
    Baseline,
    read_baseline,
    update_baseline,
    write_baseline,
)
from onnx_conformance.reports.diff import diff_reports
from onnx_conformance.reports.regressions import against_baseline
from onnx_conformance.reports.report import Package
from onnx_conformance.reports.results import Outcome, Result
from tests.reports.samples import VECTORS, report, wrong

A, B = VECTORS[0].id, VECTORS[1].id


def answer(actual, failed=2):
    return Result(
        A, Outcome.FAIL, Deviation("compare.exact", "1.0", actual, index=(0,), failed=failed, total=9)
    )


def typed(right):
    return Result(A, Outcome.FAIL, Deviation("compare.element-type", "int64", "int32", values_right=right))


def stray(vector_id, *after):
    return Result(vector_id, Outcome.ERROR, message="crash", after=after)


def corrupting(vector_id):
    words = "crash: it was killed by SIGABRT; its stderr ends:\nfree(): invalid next size (fast)"
    return Result(vector_id, Outcome.ERROR, message=words)


def unrevised(_, ids):
    return dict.fromkeys(ids, 1)


NEAR, GARBAGE = answer("1.000004"), answer("12345.0")
CRASH, REFUSED = (
    Result(A, Outcome.ERROR, message="crash"),
    Result(A, Outcome.ERROR, message="no", refused=True),
)


@pytest.mark.parametrize(
    ("before", "after", "worse"),
    [
        (NEAR, GARBAGE, True),
        (NEAR, CRASH, True),
        (NEAR, REFUSED, True),
        (NEAR, answer("1.001"), True),
        (NEAR, answer("1.000004", failed=5), True),
        (NEAR, answer("1.00001", failed=4), False),
        (answer("1.02"), GARBAGE, True),
        (GARBAGE, answer("-3e+38"), False),
        (GARBAGE, replace(GARBAGE, deviation=Deviation("compare.nan", "1.0", "nan")), False),
        (GARBAGE, answer("1.000004", failed=9), False),
        (GARBAGE, REFUSED, False),
        (GARBAGE, CRASH, True),
        (REFUSED, NEAR, True),
        (REFUSED, CRASH, True),
        (CRASH, GARBAGE, False),
        (CRASH, replace(CRASH, message="timeout"), False),
        (typed(True), typed(False), True),
        (typed(None), typed(False), False),
        (stray(A), stray(B), False),
        (stray(A), CRASH, True),
        (stray(A), NEAR, True),
        (CRASH, stray(A), False),
        (CRASH, stray(B), False),
        (NEAR, stray(B), True),
        (REFUSED, stray(B), True),
        (CRASH, corrupting(B), False),
        (stray(A), corrupting(B), False),
        (CRASH, replace(CRASH, id=B), True),
        (CRASH, corrupting(VECTORS[4].id), True),
        (NEAR, corrupting(B), True),
        (NEAR, corrupting(A), True),
    ],
)
def test_what_is_a_regression(tmp_path, before, after, worse):
    old, new = report(before), report(after)
    write_baseline(tmp_path / "known.json", update_baseline(Baseline({}), [old], unrevised))
    baseline = read_baseline(tmp_path / "known.json")
    assert not against_baseline(old, baseline, unrevised).regressed
    assert against_baseline(new, baseline, unrevised).regressed is worse
    assert any(change.kind == "worse" for change in diff_reports(old, new, unrevised)) is worse


@pytest.mark.parametrize(
    "results", [(NEAR, GARBAGE), (answer("1.001", 1), answer("1.000004", 9)), (GARBAGE, CRASH)]
)
def test_baseline_of_several_reports_admits_each(results):
    reports = [report(result) for result in results]
    for order in (reports, reports[::-1]):
        baseline = update_baseline(Baseline({}), order, unrevised)
        assert not any(against_baseline(made, baseline, unrevised).regressed for made in reports)


def test_vector_that_is_refused_in_one_report_and_nearly_right_in_another_is_admitted_in_both():
    reports = [report(REFUSED), report(NEAR)]
    baseline = update_baseline(Baseline({}), reports, unrevised)
    assert not any(against_baseline(made, baseline, unrevised).regressed for made in reports)


def test_crash_of_an_informative_vector_may_move_to_one_that_counts():
    old, new = replace(report(), observations=(replace(CRASH, id="ai.onnx/Abs/13/open"),)), report(stray(B))
    assert not against_baseline(new, update_baseline(Baseline({}), [old], unrevised), unrevised).regressed
    assert [change.kind for change in diff_reports(old, new, unrevised)] == ["stray"]


@pytest.fixture
def version_1(tmp_path):
    def read(*failures, **members):
        document = {"format": "onnx-conformance-baseline", "format_version": 1, "failures": failures}
        (tmp_path / "known.json").write_text(json.dumps(document | members))
        return read_baseline(tmp_path / "known.json")

    return read


def test_baseline_of_format_1_is_of_edition_1(version_1):
    old, listed, revised, new = (
        f"ai.onnx/{name}/float32_values" for name in ("Abs/13", "Neg/13", "Exp/13", "Abs/99")
    )

    def revisions(digest, ids):
        return find_revisions(digest, ids) if digest == EDITION_1 else unrevised(digest, ids) | {revised: 2}

    made = report(wrong(old), replace(CRASH, id=listed), wrong(revised), wrong(new), stray(A, new))
    check = against_baseline(made, version_1({"id": listed, "outcome": "fail"}), revisions)
    found = [
        [result.id for result in group]
        for group in (check.regressions, check.known, check.revised, check.new)
    ]
    assert found == [[old], [listed], [revised], [A, new]]


@pytest.mark.parametrize(
    ("before", "after", "kinds"),
    [
        (typed(None), typed(True), []),
        (NEAR, replace(GARBAGE, deviation=replace(GARBAGE.deviation, output=1)), []),
        (NEAR, GARBAGE, ["worse"]),
    ],
)
def test_a_fuller_account_than_that_of_edition_1_is_no_change(before, after, kinds):
    old, new = replace(report(before), package=Package(EDITION_1, "1")), report(after)
    assert [change.kind for change in diff_reports(old, new, unrevised)] == kinds
    baseline = update_baseline(Baseline({}), [old], unrevised)
    assert against_baseline(new, baseline, unrevised).regressed is bool(kinds)


def test_vectors_of_no_edition_are_never_new(version_1):
    assert against_baseline(report(wrong(A), edition=""), version_1(), find_revisions).regressed


def test_baseline_of_a_lost_draft_excuses_nothing():
    baseline = Baseline({}, edition="draft", digest="0" * 64)
    check = against_baseline(report(wrong(A)), baseline, lambda d, ids: None if d == "0" * 64 else {A: 1})
    assert (check.regressed, "is not installed" in check.notes[0]) == (True, True)


def test_format_1_has_none_of_the_later_members(version_1):
    with pytest.raises(InputError, match="needs format_version 2"):
        version_1(stray_errors=True)
    with pytest.raises(InputError, match="needs format_version 2"):
        version_1({"id": A, "outcome": "fail", "revision": 2})
