"""The command that runs one vector of a report again, alone."""

import re
import shlex

from onnx_conformance.claims.claim import PRODUCER, VALIDATING
from onnx_conformance.corpus.filters import operator_of
from onnx_conformance.reports.report import Report


def rerun_command(report: Report, vector_id: str) -> str:
    """Empty where the report does not say how the implementation was reached."""
    run, claim = report.run, report.claim
    if not run.adapter or (claim and claim.conformance_class == PRODUCER):
        return ""
    words = ["onnx-conformance", "run", "--impl", run.adapter]
    for key, value in run.options.items():
        words += ["--option", f"{key}={value}"]
    if run.timeout:
        words += ["--timeout", f"{run.timeout:g}"]
    if run.memory:
        words += ["--memory", str(run.memory)]
    if run.claim_file:
        words += ["--claim", run.claim_file]
    elif claim and claim.conformance_class == VALIDATING:
        words += ["--class", VALIDATING]
    if run.vectors:
        words += ["--vectors", run.vectors]
    elif operator := operator_of(vector_id):
        words += ["--op", operator]  # spares reading the other operators' files
    literal = re.escape(vector_id).replace("\\-", "-")
    return shlex.join([*words, "-k", f"^{literal}$"])
