import re
import shlex
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

from onnx_conformance.claims.claim import Exclusion
from onnx_conformance.reports.junit import render_junit
from onnx_conformance.reports.page import render_page
from onnx_conformance.reports.regressions import BaselineCheck
from onnx_conformance.reports.report import Accuracy, Implementation
from onnx_conformance.reports.rerun import rerun_command
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.reports.statement import render_statement
from tests.reports.samples import CLAIM, DEVIATION, VECTORS, report, wrong

MARKUP = '<script>alert("x")</script>]]> | [a](b) \x1b[31m\x00'
WRONG, CRASHED = VECTORS[0].id, VECTORS[4].id
FAILING = report(wrong(WRONG), Result(CRASHED, Outcome.ERROR, message="crash: SIGSEGV"))
FULL_OF_MARKUP = replace(
    report(
        Result(WRONG, Outcome.FAIL, replace(DEVIATION, actual=MARKUP)),
        Result(f"a/{MARKUP}/1/b", Outcome.ERROR, message=MARKUP),
        claim=replace(CLAIM, exclusions=(Exclusion(element_type="int8", reason=MARKUP),)),
        settings={MARKUP: MARKUP},
        options={MARKUP: MARKUP},
    ),
    implementation=Implementation(MARKUP, MARKUP, {MARKUP: MARKUP}),
    accuracy={MARKUP: Accuracy(1, MARKUP)},
)
FIND = {vector.id: vector for vector in VECTORS}.get


def test_junit_counts_and_explains_each_outcome():
    root = ElementTree.fromstring(render_junit(FAILING))
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["8", "1", "1", None]
    assert [suite.get("skipped") for suite in root] == ["1", "0", "1"]
    assert [suite.get("name") for suite in root] == ["Abs", "Floor", "Relu"]
    assert rerun_command(FAILING, WRONG) in root.find(".//failure").text


def test_junit_shows_a_known_failure_as_skipped():
    root = ElementTree.fromstring(render_junit(FAILING, BaselineCheck(known=[wrong(WRONG)])))
    assert (root.get("failures"), root.get("errors")) == ("0", "1")
    assert root.find(".//testcase[@name='float32_plain']/skipped").get("message").startswith("known fail")


def test_junit_has_times_and_only_the_attributes_of_jenkins_schema():
    timed = report(replace(wrong(WRONG), seconds=1.25), Result(VECTORS[1].id, Outcome.PASS, seconds=0.00449))
    root = ElementTree.fromstring(
        render_junit(timed, BaselineCheck(lost=["ai.onnx 21 is no longer supported"]))
    )
    times = [element.get("time") for element in (root, root[0], *root[0].findall("testcase"))]
    assert times == ["1.254", "1.254", "0.004", "1.250", "0.000", "0.000"]
    assert root.get("errors") == "1"
    counts = {"name", "time", "tests", "failures", "errors"}
    assert set(root.attrib) == counts
    assert all(counts <= set(suite.attrib) <= counts | {"skipped", "timestamp"} for suite in root)


def test_page_marks_an_error_of_a_vector_that_passes_alone():
    page = render_page(report(Result(CRASHED, Outcome.ERROR, message="crash", after=(WRONG,))), FIND)
    assert f"It passes alone in a new worker; here it came after {WRONG}" in page


def test_page_shows_input_expected_and_actual_at_the_worst_element():
    page = render_page(FAILING, FIND)
    for row in (
        "Input x at [1]</dt><dd>2.0",
        "Expected</dt><dd>2.0",
        "Actual</dt><dd>2.5",
        "<b>wrong value</b>",
    ):
        assert row in page
    assert not re.search(r"\b(src|href)=|url\(|@import", page)


def test_page_survives_a_deviation_that_does_not_fit_its_vector():
    for misfit in ({"index": (9,)}, {"index": (0, 0)}, {"output": 5}, {"data_set": 5}):
        page = render_page(report(Result(WRONG, Outcome.FAIL, replace(DEVIATION, **misfit))), FIND)
        assert "Actual</dt><dd>2.5" in page


def test_foreign_text_stays_text_in_every_rendering():
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    page = render_page(FULL_OF_MARKUP, FIND)
    parser.feed(page)
    junit = render_junit(FULL_OF_MARKUP)
    statement = render_statement(FULL_OF_MARKUP, FULL_OF_MARKUP.claim)
    assert "&lt;script&gt;" in page and "&amp;lt;" not in page
    assert tags.count("script") == 1  # our own, which the page's policy names by its digest
    assert "script" not in {element.tag for element in ElementTree.fromstring(junit).iter()}
    assert not re.search(r"(?<!\\)(<script|\[a\])", statement)
    assert not re.search("[\x00\x1b]", page + junit + statement)


def test_rerun_command_survives_the_shell_and_matches_one_id():
    made = report(options={"flags": "-O2 '-g'"}, claim_file="my claim.json")
    words = shlex.split(rerun_command(made, "ai.onnx/Abs/13/a+b"))
    assert words[4:10] == ["--option", "flags=-O2 '-g'", "--claim", "my claim.json", "--op", "Abs"]
    ids = ["ai.onnx/Abs/13/a+b", "ai.onnx/Abs/13/a+b_2", "ai.onnx/Abs/13/aab"]
    assert [bool(re.search(words[-1], vector_id)) for vector_id in ids] == [True, False, False]


def test_statement_has_eleven_items_and_marks_what_only_the_vendor_knows():
    made = replace(report(settings={"limits": "2 GB"}), accuracy={"float32": Accuracy(1.5, WRONG)})
    text = render_statement(made, CLAIM)
    assert re.findall(r"^## (\d+)\.", text, re.MULTILINE) == [str(number) for number in range(1, 12)]
    assert f"| float32 | 1.5 | {WRONG} |" in text
    assert "Verdict: conforms-with-exclusions (25.0% excluded" in text
    assert "Resource limits\n\n2 GB" in text
    assert "External data\n\n**[To be completed by the vendor" in text
    assert "supports no claim" not in text
    assert "supports no claim" in render_statement(FAILING, CLAIM)
