"""ONNX Runtime with a fault that its options choose: `--impl adapter:tests.diagnose.faulty:Faulty`."""

import os
from typing import ClassVar

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from onnx_conformance.adapters.base import Model
from onnx_conformance.adapters.ort import OnnxRuntime
from onnx_conformance.model.walking import all_nodes

FAULTY = "adapter:tests.diagnose.faulty:Faulty"


def verdicts(done):
    return [node["verdict"] for node in done.json["nodes"]]


class Faulty(OnnxRuntime):
    """`op` is an operator or a node's name. `fault` says what happens to it, or that tracing is refused.

    The faults `swap` and `swap-inside` compute the operator `by` in its place: everywhere, or only in
    subgraphs and functions. `stale` answers every run as it did the first, and `absent` gives None for `op`.
    """

    name = "faulty"
    defaults: ClassVar = {**OnnxRuntime.defaults, "op": "", "fault": "scale", "factor": "1.01", "by": ""}

    def load(self, model):
        proto, fault = model.proto(), self.settings["fault"]
        graph = proto.graph
        if fault == "untraceable" and len(graph.output) > 1:
            raise NotImplementedError("one output only")
        if fault.startswith("swap"):
            for node in all_nodes(proto):
                if node.op_type == self.settings["op"] and (fault == "swap" or node not in graph.node):
                    node.op_type = self.settings["by"]
            return super().load(Model(proto.SerializeToString()))
        if fault in ("stale", "absent"):
            return self._after(super().load(model), model.outputs)
        shown = {output.name for output in graph.output}
        for position, node in reversed(list(enumerate(graph.node))):
            if self.settings["op"] not in (node.op_type, node.name or None):
                continue
            fed_by = {other.op_type for other in graph.node if set(other.output) & set(node.input)}
            if fault == "refuse-after" and self.settings["by"] not in fed_by:
                continue
            if fault.startswith("refuse"):
                raise NotImplementedError(f"no kernel for {node.op_type}")
            if fault == "crash":
                os.abort()
            spared = {"fused": node.output[0] in shown, "in-company": len(graph.node) == 1}
            if not spared.get(fault):
                self._spoil(graph, position, "Concat" if fault == "shape" else "Mul")
        return super().load(Model(proto.SerializeToString()))

    def _after(self, run, names):
        answers = []

        def spoilt(inputs):
            answers.append(run(inputs))
            if self.settings["fault"] == "stale":
                return answers[0]
            return [None if n == self.settings["op"] else v for n, v in zip(names, answers[-1], strict=True)]

        return spoilt

    def _spoil(self, graph, position, operator):
        node = graph.node[position]
        result, right, factor = node.output[0], f"right_{position}", f"factor_{position}"
        node.output[0] = right
        if operator == "Concat":
            spoiler = helper.make_node("Concat", [right, right], [result], axis=0)
        else:
            half = any(value.type.tensor_type.elem_type == TensorProto.FLOAT16 for value in graph.input)
            scale = np.array(float(self.settings["factor"]), np.float16 if half else np.float32)
            graph.initializer.append(numpy_helper.from_array(scale, factor))
            spoiler = helper.make_node("Mul", [right, factor], [result])
        graph.node.insert(position + 1, spoiler)
