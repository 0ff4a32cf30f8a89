from pathlib import Path

import pytest

from onnx_conformance.cli.summary import describe_causes
from onnx_conformance.reports.causes import STRAY, causes_of
from onnx_conformance.reports.files import read_report
from onnx_conformance.reports.page import render_page
from onnx_conformance.reports.results import Outcome, Result
from tests.reports.samples import VECTORS, report, wrong
from tools.publish.picture import browser_page, find_chromium

RESULTS = Path(__file__).parents[2] / "results"


def error(operator, message, refused=False, **members):
    return Result(f"ai.onnx/{operator}/1/a", Outcome.ERROR, message=message, refused=refused, **members)


def test_one_message_is_one_cause_whatever_it_names():
    failures = [
        error("Abs", "/a/b/op.cc:12: Abs(13) takes no int8 of shape [2, 3]", True),
        error("Neg", "/c/op.cc:12: Neg(6) takes no float16 of shape [7]", True),
        error("Exp", "/c/op.cc:99: Exp(6) takes no float16 of shape [7]", True),
        error("Log", "crash: it was killed by SIGSEGV; its stderr ends:\nfirst"),
        error("Sin", "crash: it was killed by SIGSEGV; its stderr ends:\nsecond"),
        error("Cos", "crash: it was killed by SIGSEGV", after=()),
    ]
    assert [(cause.name, list(cause.operators)) for cause in causes_of(failures)] == [
        ("crash: it was killed by SIGSEGV", ["Log", "Sin"]),
        (STRAY, ["Cos"]),
        ("refused: op.cc:12: OP() takes no TYPE of shape []", ["Abs", "Neg"]),
        ("refused: op.cc:99: OP() takes no TYPE of shape []", ["Exp"]),
    ]


def test_many_kinds_of_crash_do_not_hide_the_commonest_cause():
    crashes = [error(f"Op{letter}", f"crash {letter}") for letter in "abcdefghijklmnopqrstuvwxyz"]
    causes = causes_of([*crashes, *(wrong(vector.id) for vector in VECTORS)])
    headings = [line for line in describe_causes(report(), causes, {}, False) if " x " in line]
    assert (len(headings), headings[0], headings[-1]) == (20, "1 x crash a", "9 x wrong value")


def test_ten_causes_hold_most_failures_of_openvino():
    failures = read_report(RESULTS / "openvino.json.gz").failures
    causes = causes_of(failures)
    assert sorted(result.id for cause in causes for result in cause.results) == [r.id for r in failures]
    assert sum(sorted(len(cause.results) for cause in causes)[-10:]) >= 0.7 * len(failures)


def test_page_filters_its_failures_in_a_browser(tmp_path):
    pytest.importorskip("playwright")
    if not find_chromium():
        pytest.skip("Chromium is not installed")
    made = report(
        wrong(VECTORS[0].id), wrong(VECTORS[4].id), Result(VECTORS[6].id, Outcome.ERROR, message="crash")
    )
    (tmp_path / "r.html").write_text(render_page(made, {}.get), "utf-8")
    with browser_page(390, 800) as page:
        page.goto((tmp_path / "r.html").as_uri())
        shown = []
        for words in ("floor", "FLOOR wrong value", "nothing", ""):
            page.fill("#filter", words)
            shown.append(page.locator("article:visible").count())
    assert shown == [2, 1, 0, 3]
