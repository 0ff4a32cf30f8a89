"""A report as one HTML file that needs nothing else: no script, font or image."""

from collections import Counter
from collections.abc import Callable

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats.pages import render_template
from onnx_conformance.judge.deviation import RULES, Deviation
from onnx_conformance.reports.facts import by_operator, describe_totals, facts_of
from onnx_conformance.reports.inputs import inputs_at
from onnx_conformance.reports.report import NOT_CONFORMANCE, Report
from onnx_conformance.reports.rerun import rerun_command
from onnx_conformance.reports.results import count_outcomes

FindVector = Callable[[str], Vector | None]


def render_page(report: Report, find_vector: FindVector) -> str:
    """`find_vector` gives the vector that a result is about, where it is at hand, for its inputs."""
    return render_template(
        "report.html",
        report=report,
        facts=facts_of(report),
        accuracy={name: f"{found.ulps:g} in {found.vector}" for name, found in report.accuracy.items()},
        observed=describe_totals(count_outcomes(report.observations)),
        not_conformance=NOT_CONFORMANCE,
        outcomes=lambda results: describe_totals(+Counter(count_outcomes(results))),
        by_operator=by_operator,
        deviation_rows=_deviation_rows,
        find_vector=find_vector,
        rerun_command=rerun_command,
    )


def _deviation_rows(deviation: Deviation, vector: Vector | None) -> dict[str, str]:
    count = f" ({deviation.failed} of {deviation.total} elements fail)" if deviation.total else ""
    return {
        "Problem": RULES.get(deviation.rule, deviation.rule) + count,
        "Worst element" if deviation.index is not None else "Where": deviation.where,
        **(inputs_at(vector, deviation) if vector else {}),
        "Expected": deviation.expected,
        "Allowed": f"{deviation.lower} to {deviation.upper}" if deviation.lower is not None else "",
        "Actual": deviation.actual,
    }
