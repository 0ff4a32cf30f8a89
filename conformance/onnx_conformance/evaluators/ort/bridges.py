"""Tiny models that make and take apart the OrtValues for which ONNX Runtime's Python has no call."""

from collections.abc import Sequence

import numpy as np
import onnxruntime
from onnxruntime import InferenceSession, OrtValue

from onnx_conformance.errors import MarshallingError
from onnx_conformance.evaluators.ort.tiny_models import declared, model, node, tensor
from onnx_conformance.values import Value
from onnx_conformance.values.raw import Packed, string_bytes
from onnx_conformance.values.types import INT64, STRING, ElementType


def constant(value: "Value | Packed") -> OrtValue:
    """A tensor of strings, or of a narrow type."""
    if isinstance(value, Packed):
        type_, stored = value.type, tensor(value.type, value.shape, value.data)
    elif isinstance(value, np.ndarray):
        type_, stored = STRING, tensor(STRING, value.shape, list(map(string_bytes, value.flat)))
    else:
        raise MarshallingError("ONNX Runtime's Python cannot pass a map to a model with a narrow output type")
    nodes = [node("Constant", [], "c", value=stored), node("Identity", ["c"], "out")]
    return _run(_session(nodes, [], declared("out", type_)), {})


def sequence_of(items: Sequence[OrtValue], type_: ElementType) -> OrtValue:
    _check_sequence(type_)
    feeds = {f"item{position}": item for position, item in enumerate(items)}
    if feeds:
        maker = node("SequenceConstruct", list(feeds), "out")
    else:
        maker = node("SequenceEmpty", [], "out", dtype=type_.code)
    inputs = [declared(name, type_) for name in feeds]
    return _run(_session([maker], inputs, declared("out", type_, sequence=True)), feeds)


def items_of(sequence: OrtValue, type_: ElementType) -> list[OrtValue]:
    _check_sequence(type_)
    whole = declared("whole", type_, sequence=True)
    position, count = (declared(name, INT64, []) for name in ("position", "out"))
    length = _session([node("SequenceLength", ["whole"], "out")], [whole], count)
    at = _session(
        [node("SequenceAt", ["whole", "position"], "out")], [whole, position], declared("out", type_)
    )
    positions = np.arange(_run(length, {"whole": sequence}).numpy(), dtype=np.int64)
    wrap = OrtValue.ortvalue_from_numpy
    return [_run(at, {"whole": sequence, "position": wrap(np.array(p))}) for p in positions]


def _check_sequence(type_: ElementType) -> None:
    if not type_.in_numpy:  # Nor does any operator build or split such a sequence.
        raise NotImplementedError(f"ONNX Runtime's Python cannot pass a sequence of {type_}")


def _session(nodes: list[bytes], inputs: list[bytes], output: bytes) -> InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # The values outlive the session.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return InferenceSession(model(nodes, inputs, output), options, ["CPUExecutionProvider"])


def _run(session: InferenceSession, feeds: dict[str, OrtValue]) -> OrtValue:
    return session.run_with_ort_values(None, feeds)[0]
