"""From an implementation's replies to the result of a vector. Pure, like the interpretation before it."""

from collections.abc import Sequence

from onnx_conformance.corpus.validation import ValidationCase
from onnx_conformance.corpus.vector import DataSet
from onnx_conformance.judge import validation
from onnx_conformance.judge.accuracy import largest_errors
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.judge.gravest import gravest_deviation
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.runner.replies import Failed, Outputs, Refused, Reply, Verdict


def evaluation_result(
    vector_id: str, data_sets: Sequence[DataSet], reply: Reply, *, accuracy: bool = True
) -> Result:
    if not isinstance(reply, Outputs):
        return unanswered(vector_id, reply)
    pairs = list(zip(reply.sets, (data_set.outputs for data_set in data_sets), strict=True))
    for actual, expected in pairs:
        if compare_outputs(actual, expected):
            return Result(vector_id, Outcome.FAIL, gravest_deviation(pairs))
    given = [value for actual in reply.sets for value in actual]
    wanted = [output for data_set in data_sets for output in data_set.outputs]
    return Result(vector_id, Outcome.PASS, accuracy=largest_errors(given, wanted) if accuracy else {})


def validation_result(
    vector_id: str, case: ValidationCase, replies: Sequence[Reply], rejection_only: bool | None = None
) -> Result:
    """`replies` are those on the model and its twin.

    With `rejection_only` diagnostics are ignored. Without it they are owed, so none given counts as an empty
    list. With None, a reply is judged on them if it has them.
    """
    verdicts = [reply for reply in replies if isinstance(reply, Verdict)]
    if len(verdicts) < len(replies):
        worst = min(replies, key=lambda reply: (isinstance(reply, Verdict), isinstance(reply, Refused)))
        return unanswered(vector_id, worst)
    owed = None if rejection_only is None else ()
    judged = [
        validation.Reply(
            v.valid, None if rejection_only else owed if v.diagnostics is None else v.diagnostics
        )
        for v in verdicts
    ]
    deviation = validation.judge_validation(case.conforms, case.diagnostics, judged)
    if deviation is None:
        return Result(vector_id, Outcome.PASS)
    said = verdicts[-1 if "twin" in deviation.rule else 0].message
    return Result(vector_id, Outcome.FAIL, deviation, said)


def unanswered(vector_id: str, reply: Reply) -> Result:
    """An `error`. Only a claim can turn a refusal into `unsupported`."""
    assert isinstance(reply, Refused | Failed)
    if isinstance(reply, Refused):
        return Result(
            vector_id, Outcome.ERROR, message=reply.message or "refused, with no reason", refused=True
        )
    return Result(vector_id, Outcome.ERROR, message=reply.message)
