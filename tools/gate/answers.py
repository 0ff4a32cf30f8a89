"""The wrong answers of witnesses, which a vector's page shows beside the expected ones."""

from dataclasses import dataclass, fields

from onnx_conformance.formats import JsonObject
from onnx_conformance.reports.results import Result
from onnx_conformance.runner.replies import Outputs, Reply
from onnx_conformance.values.stored import store_value

_MOST_BYTES = 2**14  # of a larger answer, the deviation has the worst element


@dataclass(frozen=True, slots=True)
class Answered(Result):
    """`answer` has the outputs for the data set that the deviation names, as a vector file stores values."""

    answer: tuple[JsonObject, ...] = ()


def with_answer(result: Result, reply: Reply) -> Result:
    if not (result.deviation and isinstance(reply, Outputs)):
        return result
    outputs = reply.sets[result.deviation.data_set]
    if sum(getattr(value, "nbytes", 0) for value in outputs) > _MOST_BYTES:
        return result
    members = {member.name: getattr(result, member.name) for member in fields(Result)}
    return Answered(**members, answer=tuple(map(store_value, outputs)))
