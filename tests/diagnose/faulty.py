"""ONNX Runtime with a fault that its options choose: `--impl adapter:tests.diagnose.faulty:Faulty`."""

import os
from typing import ClassVar

import numpy as np
from onnx import helper, numpy_helper

from onnx_conformance.adapters.base import Model
from onnx_conformance.adapters.ort import OnnxRuntime

FAULTY = "adapter:tests.diagnose.faulty:Faulty"


class Faulty(OnnxRuntime):
    """`op` is an operator or a node's name. `fault` says what happens to it, or that tracing is refused."""

    name = "faulty"
    defaults: ClassVar = {**OnnxRuntime.defaults, "op": "", "fault": "scale", "factor": "1.01"}

    def load(self, model):
        proto, fault = model.proto(), self.settings["fault"]
        graph = proto.graph
        if fault == "untraceable" and len(graph.output) > 1:
            raise NotImplementedError("one output only")
        shown = {output.name for output in graph.output}
        for position, node in reversed(list(enumerate(graph.node))):
            if self.settings["op"] not in (node.op_type, node.name or None):
                continue
            if fault == "refuse":
                raise NotImplementedError(f"no kernel for {node.op_type}")
            if fault == "crash":
                os.abort()
            spared = {"fused": node.output[0] in shown, "in-company": len(graph.node) == 1}
            if not spared.get(fault):
                self._spoil(graph, position, "Concat" if fault == "shape" else "Mul")
        return super().load(Model(proto.SerializeToString()))

    def _spoil(self, graph, position, operator):
        node = graph.node[position]
        result, right, factor = node.output[0], f"right_{position}", f"factor_{position}"
        node.output[0] = right
        if operator == "Concat":
            spoiler = helper.make_node("Concat", [right, right], [result], axis=0)
        else:
            graph.initializer.append(numpy_helper.from_array(np.float32(self.settings["factor"]), factor))
            spoiler = helper.make_node("Mul", [right, factor], [result])
        graph.node.insert(position + 1, spoiler)
