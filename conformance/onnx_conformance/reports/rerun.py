"""The command that runs one vector of a report again, alone."""

import re

from onnx_conformance.claims.claim import PRODUCER, VALIDATING
from onnx_conformance.corpus.filters import operator_of
from onnx_conformance.formats.commands import option, shell_command
from onnx_conformance.reports.report import Report


def rerun_command(report: Report, vector_id: str) -> str:
    """Empty where the report does not say how the implementation was reached."""
    run, claim = report.run, report.claim
    if not run.adapter or (claim and claim.conformance_class == PRODUCER):
        return ""
    validating = claim and claim.conformance_class == VALIDATING and not run.claim_file
    literal = re.escape(vector_id).replace("\\-", "-")
    given = [
        ("--impl", run.adapter),
        ("--python", run.python),
        *(("--option", f"{key}={value}") for key, value in run.options.items()),
        ("--timeout", run.timeout and f"{run.timeout:g}"),
        ("--memory", run.memory),
        ("--claim", run.claim_file),
        ("--class", VALIDATING if validating else ""),
        ("--vectors", run.vectors),
        ("--op", "" if run.vectors else operator_of(vector_id)),  # spares reading the other operators' files
        ("-k", f"^{literal}$"),
    ]
    words = [word for name, value in given if value for word in option(name, str(value))]
    return shell_command(["onnx-conformance", "run", *words], windows=run.platform.startswith("Windows"))
