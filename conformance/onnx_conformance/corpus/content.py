"""The stored content of an evaluation vector: a model, its weights and its data sets."""

from collections.abc import Mapping, Sequence

import numpy as np
from onnx import GraphProto, ModelProto, ValueInfoProto

from onnx_conformance.formats.records import Stored
from onnx_conformance.judge.tolerances import Expected, store_expected
from onnx_conformance.model.interface import fed_inputs
from onnx_conformance.values import Value, kind_of
from onnx_conformance.values.proto import tensor_from_proto, tensor_to_proto
from onnx_conformance.values.stored import encode_bytes, load_value, store_value


def evaluation_content(
    model: ModelProto,
    feeds: Sequence[Mapping[str, Value]],
    outputs: Sequence[Sequence[Expected]],
    *,
    compact: bool = False,
) -> dict[str, object]:
    """With `compact`, large tensors whose slices repeat are stored as picks, and such initializers apart."""
    inputs, bare, weights = fed_inputs(model), model, []
    if compact:
        bare = ModelProto()
        bare.CopyFrom(model)
        del bare.graph.initializer[:]
        for tensor in model.graph.initializer:
            stored = store_value(tensor_from_proto(tensor), compact=True)
            if "tensor" in stored:
                bare.graph.initializer.append(tensor)
            else:
                weights.append({"name": tensor.name, "value": stored})
    data_sets = [
        {
            "inputs": [store_value(fed[v.name], _kind(v), compact=compact) for v in inputs],
            "outputs": [
                store_expected(e, _kind(v), compact=compact)
                for e, v in zip(expected, model.graph.output, strict=True)
            ],
        }
        for fed, expected in zip(feeds, outputs, strict=True)
    ]
    stored_model = encode_bytes(bare.SerializeToString(deterministic=True))
    return {"model": stored_model, **({"weights": weights} if weights else {}), "data_sets": data_sets}


def serialised_weights(weights: Sequence[Stored]) -> bytes:
    """What adds these initializers to a serialised model that it follows, since protobuf merges messages."""
    tensors = []
    for weight in weights:
        value = load_value(weight["value"])
        if not isinstance(value, np.ndarray):
            raise ValueError(f"a weight is a tensor, not a {kind_of(value)}")
        tensors.append(tensor_to_proto(value, str(weight["name"])))
    return ModelProto(graph=GraphProto(initializer=tensors)).SerializeToString()


def _kind(declared: ValueInfoProto) -> str | None:
    return "optional" if declared.type.HasField("optional_type") else None
