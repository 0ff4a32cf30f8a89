"""Tiny models that make and take apart the OrtValues for which ONNX Runtime's Python has no call.

Only strings or sequences that meet a narrow type need them, so a worker seldom pays for importing onnx.
"""

from collections.abc import Sequence

import numpy as np
import onnxruntime
from onnx import NodeProto, TensorProto, ValueInfoProto
from onnx.helper import (
    make_graph,
    make_model,
    make_node,
    make_opsetid,
    make_tensor_sequence_value_info,
    make_tensor_value_info,
)
from onnxruntime import InferenceSession, OrtValue

from onnx_conformance.errors import MarshallingError
from onnx_conformance.values import Value
from onnx_conformance.values.proto import tensor_to_proto
from onnx_conformance.values.types import ElementType


def constant(value: Value) -> OrtValue:
    if not isinstance(value, np.ndarray):
        raise MarshallingError("ONNX Runtime's Python cannot pass a map to a model with a narrow output type")
    proto = tensor_to_proto(value)
    nodes = [make_node("Constant", [], ["c"], value=proto), make_node("Identity", ["c"], ["out"])]
    return _run(_session(nodes, [], make_tensor_value_info("out", proto.data_type, None)), {})


def sequence_of(items: Sequence[OrtValue], type_: ElementType) -> OrtValue:
    _check_sequence(type_)
    feeds = {f"item{position}": item for position, item in enumerate(items)}
    if feeds:
        node = make_node("SequenceConstruct", list(feeds), ["out"])
    else:
        node = make_node("SequenceEmpty", [], ["out"], dtype=type_.code)
    inputs = [make_tensor_value_info(name, type_.code, None) for name in feeds]
    return _run(_session([node], inputs, make_tensor_sequence_value_info("out", type_.code, None)), feeds)


def items_of(sequence: OrtValue, type_: ElementType) -> list[OrtValue]:
    _check_sequence(type_)
    whole = make_tensor_sequence_value_info("whole", type_.code, None)
    position, count = (make_tensor_value_info(name, TensorProto.INT64, []) for name in ("position", "out"))
    length = _session([make_node("SequenceLength", ["whole"], ["out"])], [whole], count)
    item = make_tensor_value_info("out", type_.code, None)
    at = _session([make_node("SequenceAt", ["whole", "position"], ["out"])], [whole, position], item)
    positions = np.arange(_run(length, {"whole": sequence}).numpy(), dtype=np.int64)
    wrap = OrtValue.ortvalue_from_numpy
    return [_run(at, {"whole": sequence, "position": wrap(np.array(p))}) for p in positions]


def _check_sequence(type_: ElementType) -> None:
    if type_.dtype.type.__module__ != "numpy":  # Nor does any operator build or split such a sequence.
        raise NotImplementedError(f"ONNX Runtime's Python cannot pass a sequence of {type_}")


def _session(
    nodes: list[NodeProto], inputs: list[ValueInfoProto], output: ValueInfoProto
) -> InferenceSession:
    graph = make_graph(nodes, "bridge", inputs, [output])
    model = make_model(graph, opset_imports=[make_opsetid("", 21)], ir_version=10)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # The values outlive the session.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def _run(session: InferenceSession, feeds: dict[str, OrtValue]) -> OrtValue:
    return session.run_with_ort_values(None, feeds)[0]
