"""A report as JUnit XML, for the test tab of a CI system."""

from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from onnx_conformance.formats.escaping import one_line, printable
from onnx_conformance.reports.facts import by_operator, describe_after, facts_of
from onnx_conformance.reports.regressions import BaselineCheck
from onnx_conformance.reports.report import Report
from onnx_conformance.reports.rerun import rerun_command
from onnx_conformance.reports.results import Outcome, Result

_ELEMENTS = {Outcome.FAIL: "failure", Outcome.ERROR: "error", Outcome.UNSUPPORTED: "skipped"}
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(report: Report, check: BaselineCheck | None = None) -> str:
    """One suite for each operator, without the informative vectors, in the schema of Jenkins's xUnit plug-in.

    So that the file agrees with the exit status under a baseline, a failure that is no regression is shown as
    skipped, and a refusal that is one as an error.
    """
    check = check or BaselineCheck()
    groups = {"known": check.known, "new vector,": check.new, "revised vector,": check.revised}
    excuses = {result.id: label for label, results in groups.items() for result in results}
    regressions = {result.id: check.worse.get(result.id, "") for result in check.regressions}
    root = Element("testsuites", name=one_line(f"onnx-conformance: {report.implementation}"))
    for operator, results in by_operator(report.results).items():
        suite = SubElement(root, "testsuite", name=one_line(operator), timestamp=report.run.date[:19])
        suite.set("time", _time(results))
        if len(root) == 1:
            properties = SubElement(suite, "properties")
            for label, text in (facts_of(report) | {"Verdict": report.verdict_in_words}).items():
                SubElement(properties, "property", name=label, value=one_line(text))
        suite.extend(_case(report, r, excuses.get(r.id, ""), regressions.get(r.id)) for r in results)
    if check.lost:
        suite = SubElement(root, "testsuite", name="probing", time=_time(()))
        case = SubElement(suite, "testcase", classname="probing", name="opsets", time=_time(()))
        SubElement(case, "error", message=one_line("; ".join(check.lost)))
    for element in (root, *root):
        element.attrib |= {name: str(len(list(element.iter(tag)))) for name, tag in _COUNTS.items()}
    del root.attrib["skipped"]  # the schema allows it only on a suite
    root.set("time", _time(report.results))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _time(results: Iterable[Result]) -> str:
    return f"{sum(result.seconds for result in results):.3f}"


def _case(report: Report, result: Result, excuse: str, regression: str | None) -> Element:
    """`regression` is None unless this is one; it may say how a known failure has become worse."""
    triple, _, name = one_line(result.id).rpartition("/")
    case = Element("testcase", classname=triple or "models", name=name, time=_time([result]))
    explanation = result.explanation or "excluded by the claim"
    if result.failed and excuse:
        SubElement(case, "skipped", message=one_line(f"{excuse} {result.outcome}: {explanation}", 300))
    elif result.failed or regression is not None:
        tag = _ELEMENTS[result.outcome] if result.failed else "error"
        command = rerun_command(report, result.id)
        parts = (regression, explanation, describe_after(result), command and f"To rerun it:\n{command}")
        text = printable("\n\n".join(filter(None, parts)))
        SubElement(case, tag, message=one_line(explanation, 300)).text = text
    elif result.outcome is Outcome.UNSUPPORTED:
        SubElement(case, "skipped", message=one_line(explanation, 300))
    return case
