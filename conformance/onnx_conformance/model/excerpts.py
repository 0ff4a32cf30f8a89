"""Models derived from a model: one that shows more of its values, and one that holds a single node."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property

import numpy as np
from onnx import (
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    TensorProto,
    TypeProto,
    ValueInfoProto,
    checker,
    helper,
    shape_inference,
)

from onnx_conformance.model.domains import DEFAULT_DOMAIN, domain_name
from onnx_conformance.model.interface import output_names
from onnx_conformance.model.notation import notation_of, parse_type
from onnx_conformance.model.walking import call_key, function_key, initializer_names, nested, read, written
from onnx_conformance.values import Value
from onnx_conformance.values.proto import tensor_to_proto
from onnx_conformance.values.types import element_type

_MOST_FOR_INFERENCE = 1024  # elements of an initializer that could state a shape
_IR_OF_PURE_INITIALIZERS = 4  # before it, every initializer is also an input


class Excerpts:
    def __init__(self, model: ModelProto) -> None:
        self.model = model
        graph = model.graph
        self.constants = initializer_names(graph)
        self.constants |= {n for node in graph.node if node.op_type == "Constant" for n in node.output}
        self._external = {t.name: t for t in graph.initializer if t.data_location == TensorProto.EXTERNAL}

    @cached_property
    def types(self) -> dict[str, TypeProto]:
        """The types that are declared or can be inferred, found without copying the weights."""
        graph = self.model.graph
        light = GraphProto(
            node=graph.node, input=graph.input, output=graph.output, value_info=graph.value_info
        )
        inputs = {value.name for value in graph.input}
        for tensor in graph.initializer:
            if np.prod(tensor.dims) <= _MOST_FOR_INFERENCE:
                light.initializer.append(tensor)
            elif tensor.name not in inputs:
                light.input.append(helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
        # Where inference fails, the declared types remain, and the implementation may need no more.
        with suppress(shape_inference.InferenceError, checker.ValidationError, ValueError):
            light = shape_inference.infer_shapes(self.around(light)).graph
        return {value.name: value.type for value in (*light.value_info, *light.input, *light.output)}

    def showing(self, names: Iterable[str]) -> tuple[bytes, list[str]]:
        """The model with these values as further outputs, and the names of all its outputs."""
        outputs = output_names(self.model)
        own = set(outputs)
        added = [self.output(name, None) for name in names if name not in own]
        # Protobuf merges messages that follow each other, which spares a copy of the weights.
        addition = ModelProto(graph=GraphProto(output=added)).SerializeToString()
        return self.model.SerializeToString() + addition, outputs + [value.name for value in added]

    def single(
        self,
        node: NodeProto,
        values: Mapping[str, Value],
        constants: Collection[str],
        results: Mapping[str, Value] | None = None,
    ) -> tuple[ModelProto, dict[str, Value]]:
        """A model of one node, and its inputs. `results` show the outputs' types where inference cannot."""
        graph, feeds = GraphProto(name="one_node", node=[node]), {}
        for name in read(node):
            value, declared = values[name], self.types.get(name, TypeProto())
            if name in constants and isinstance(value, np.ndarray) and not declared.HasField("optional_type"):
                graph.initializer.append(self._external.get(name) or tensor_to_proto(value, name))
            else:
                feeds[name] = value
                graph.input.append(ValueInfoProto(name=name, type=_type_of(value, declared)))
        graph.output.extend(self.output(name, (results or {}).get(name)) for name in written(node))
        return self.around(graph), feeds

    def output(self, name: str, value: Value) -> ValueInfoProto:
        """It states no extent, so that a wrong shape is an answer and not a refusal."""
        type_ = _type_of(value, self.types.get(name, TypeProto()))
        output = ValueInfoProto(name=name, type=type_ if type_.WhichOneof("value") else None)
        for dim in output.type.tensor_type.shape.dim:
            dim.Clear()
        return output

    def functions_of(self, callers: Iterable[NodeProto]) -> list[FunctionProto]:
        waiting = {function_key(f): f for f in self.model.functions}
        used, nodes = [], list(nested(callers))
        while nodes:
            caller = nodes.pop()
            if function := waiting.pop(call_key(caller), None):
                used.append(function)
                nodes += nested(function.node)
        return used[::-1]

    def around(self, graph: GraphProto) -> ModelProto:
        """A model of this graph, with the functions and the imports that it uses."""
        functions = self.functions_of(graph.node)
        nodes = nested([*graph.node, *(node for function in functions for node in function.node)])
        domains = {DEFAULT_DOMAIN, *(domain_name(node.domain) for node in nodes)}
        return ModelProto(
            ir_version=max(self.model.ir_version, _IR_OF_PURE_INITIALIZERS),
            opset_import=[entry for entry in self.model.opset_import if domain_name(entry.domain) in domains],
            graph=graph,
            functions=functions,
        )


def _type_of(value: Value, declared: TypeProto) -> TypeProto:
    """The type that a value shows, helped by the declared one where it is empty or optional."""
    if declared.HasField("optional_type"):
        return helper.make_optional_type_proto(_type_of(value, declared.optional_type.elem_type))
    if isinstance(value, np.ndarray):
        return helper.make_tensor_type_proto(element_type(value).code, value.shape)
    shown = None if declared.WhichOneof("value") else notation_of(value)
    return parse_type(shown) if shown else declared
