"""A report as one HTML file that needs nothing else. Its one script filters the failures."""

import hashlib
from base64 import b64encode
from collections.abc import Callable

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats.pages import render_template
from onnx_conformance.judge.deviation import RULES, VALUES, Deviation
from onnx_conformance.reports.causes import causes_of
from onnx_conformance.reports.facts import describe_after, describe_totals, facts_of
from onnx_conformance.reports.inputs import inputs_at
from onnx_conformance.reports.report import NOT_CONFORMANCE, Report
from onnx_conformance.reports.rerun import rerun_command
from onnx_conformance.reports.results import count_outcomes

FindVector = Callable[[str], Vector | None]


def render_page(report: Report, find_vector: FindVector) -> str:
    """`find_vector` gives the vector that a result is about, where it is at hand, for its inputs."""
    script = render_template("filter.js")
    return render_template(
        "report.html",
        report=report,
        facts=facts_of(report),
        accuracy={name: f"{found.ulps:g} in {found.vector}" for name, found in report.accuracy.items()},
        observed=describe_totals(count_outcomes(report.observations)),
        not_conformance=NOT_CONFORMANCE,
        causes_of=lambda results: causes_of(results, filter(None, (find_vector(r.id) for r in results))),
        describe_after=describe_after,
        script=script,
        script_digest=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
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
        "The values are": "" if deviation.values_right is None else VALUES[deviation.values_right],
    }
