"""The inputs and outputs of a model, as the data sets of a vector count them."""

from onnx import ModelProto, ValueInfoProto

from onnx_conformance.model.walking import initializer_names


def fed_inputs(model: ModelProto) -> list[ValueInfoProto]:
    """The graph inputs that have no initializer, in their order."""
    constants = initializer_names(model.graph)
    return [value for value in model.graph.input[:] if value.name not in constants]


def input_names(model: ModelProto) -> list[str]:
    return [value.name for value in fed_inputs(model)]


def output_names(model: ModelProto) -> list[str]:
    return [value.name for value in model.graph.output[:]]


def message_kind_of(declared: ValueInfoProto) -> str:
    """Which of the messages `tensor`, `sequence`, `map` and `optional` holds a value of this type."""
    kind = (declared.type.WhichOneof("value") or "").removesuffix("_type")
    return kind if kind in ("sequence", "map", "optional") else "tensor"
