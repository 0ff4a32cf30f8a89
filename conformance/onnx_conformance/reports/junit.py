"""A report as JUnit XML, for the test tab of a CI system."""

from collections.abc import Collection
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from onnx_conformance.formats.escaping import one_line, printable
from onnx_conformance.reports.facts import by_operator, facts_of
from onnx_conformance.reports.report import Report
from onnx_conformance.reports.rerun import rerun_command
from onnx_conformance.reports.results import Outcome, Result

_ELEMENTS = {Outcome.FAIL: "failure", Outcome.ERROR: "error", Outcome.UNSUPPORTED: "skipped"}
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(report: Report, known: Collection[str] = (), regressions: Collection[str] = ()) -> str:
    """One suite for each operator, without the informative vectors.

    So that the file agrees with the exit status under a baseline, a `known` failure is shown as skipped, and
    a refusal among the `regressions` as an error.
    """
    root = Element("testsuites", name=one_line(f"onnx-conformance: {report.implementation}"))
    for operator, results in by_operator(report.results).items():
        suite = SubElement(root, "testsuite", name=one_line(operator), timestamp=report.run.date[:19])
        if len(root) == 1:
            properties = SubElement(suite, "properties")
            for label, text in (facts_of(report) | {"Verdict": report.verdict_in_words}).items():
                SubElement(properties, "property", name=label, value=one_line(text))
        suite.extend(_case(report, r, r.id in known, r.id in regressions) for r in results)
    for element in (root, *root):
        element.attrib |= {name: str(len(list(element.iter(tag)))) for name, tag in _COUNTS.items()}
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _case(report: Report, result: Result, known: bool, regression: bool) -> Element:
    triple, _, name = one_line(result.id).rpartition("/")
    case = Element("testcase", classname=triple or "models", name=name)
    explanation = result.explanation or "excluded by the claim"
    if result.failed and known:
        SubElement(case, "skipped", message=one_line(f"known {result.outcome}: {explanation}", 300))
    elif result.failed or regression:
        tag = _ELEMENTS[result.outcome] if result.failed else "error"
        command = rerun_command(report, result.id)
        text = f"{explanation}\n\nTo rerun it:\n{command}" if command else explanation
        SubElement(case, tag, message=one_line(explanation, 300)).text = printable(text)
    elif result.outcome is Outcome.UNSUPPORTED:
        SubElement(case, "skipped", message=one_line(explanation, 300))
    return case
