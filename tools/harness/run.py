"""Whether a harness gives the answer that a harness vector expects."""

from collections.abc import Mapping

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats.escaping import quoted
from tools.harness.operations import OPERATIONS, Json, Operation

# Of these members, a vector lists only the part that the text fixes.
_PARTIAL = ("deviation", "covered", "uncovered")
_LEFT_OUT: Mapping[str, object] = {"path": [], "data_set": 0}  # what a deviation means by lacking these


def check(vector: Vector, operation: Operation | None = None) -> str | None:
    """None if this package, or else `operation`, gives the expected result, and otherwise why not."""
    content = vector.content
    try:
        return mismatch((operation or OPERATIONS[content["test"]])(content["given"]), content["expect"])
    except Exception as error:  # whatever went wrong, the gate has to name the vector
        return f"the harness raised {type(error).__name__}: {error}"


def mismatch(answer: Json, expect: Mapping[str, object]) -> str | None:
    """How an answer differs from the `expect` of a vector, if it does."""
    for member, wanted in expect.items():
        if member not in answer:
            return f"expected {member} {quoted(wanted, 300)}, but the answer is {quoted(answer, 300)}"
        found = answer[member]
        if not (_includes(found, wanted) if member in _PARTIAL else found == wanted):
            return f"expected {member} {quoted(wanted, 300)}, got {quoted(found, 300)}"
    return None


def disagrees(answer: Json, expect: Mapping[str, object]) -> bool:
    """As the annex judges any harness. Ours has to name the requirement of a refusal too."""
    return not ("refusal" in answer and "refusal" in expect) and mismatch(answer, expect) is not None


def _includes(whole: object, part: object) -> bool:
    if isinstance(whole, dict) and isinstance(part, dict):
        return all(whole.get(member, _LEFT_OUT.get(member)) == value for member, value in part.items())
    return isinstance(whole, list) and isinstance(part, list) and all(item in whole for item in part)
