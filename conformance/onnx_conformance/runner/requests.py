"""The requests that the harness sends. They hold a model and inputs, never an expected value."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from onnx import ModelProto

from onnx_conformance.claims.claim import Claim
from onnx_conformance.corpus.upstream import UpstreamCase
from onnx_conformance.corpus.vector import DataSet, Vector
from onnx_conformance.formats import JsonObject
from onnx_conformance.model.catalogue import release_ir_version
from onnx_conformance.model.domains import domain_name
from onnx_conformance.model.interface import input_names, output_names
from onnx_conformance.runner.framing import Message
from onnx_conformance.runner.wire import describe_value
from onnx_conformance.values import Value


class Terms(NamedTuple):
    """The members of a claim that decide how a vector is sent and judged, for a run that has no claim."""

    opsets: Mapping[str, int] | None = None
    ir_version: int | None = None
    rejection_only: bool | None = None


def evaluation_request(
    model: bytes | Path,
    input_sets: Iterable[Mapping[str, Value]],
    outputs: Sequence[str],
    timing: tuple[int, int] | None = None,
) -> Message:
    """A model with external data goes by its path. `timing` counts the untimed and the timed evaluations."""
    blobs = [model] if isinstance(model, bytes) else []
    header: JsonObject = {"type": "evaluate", "outputs": list(outputs)}
    header |= {"model": 0} if isinstance(model, bytes) else {"path": str(model.absolute())}
    header["sets"] = [
        [{"name": name, "value": describe_value(value, blobs)} for name, value in inputs.items()]
        for inputs in input_sets
    ]
    if timing:
        header["timing"] = {"warmup": timing[0], "repeat": timing[1]}
    return Message(header, blobs)


def vector_request(
    vector: Vector, data_sets: Sequence[DataSet], opsets: Mapping[str, int] | None, ir_version: int | None
) -> Message:
    """The request for an evaluation vector. A case in upstream's layout runs as it is."""
    model = raised_model(vector, opsets, ir_version)
    names = input_names(model)
    sets = [dict(zip(names, data_set.inputs, strict=True)) for data_set in data_sets]
    path = vector.path_with_external_data if isinstance(vector, UpstreamCase) else None
    return evaluation_request(path or model.SerializeToString(), sets, output_names(model))


def validation_request(model: Path) -> Message:
    """The model goes by its path, since the files and links around it bear on its validity."""
    return Message({"type": "validate", "path": str(model.absolute())})


def model_as_sent(vector: Vector, claim: Claim | None) -> ModelProto:
    """For writing elsewhere, and so with any external data inside it."""
    if isinstance(vector, UpstreamCase):
        return vector.whole_model
    return raised_model(vector, claim.opsets, claim.ir_version) if claim else vector.model


def raised_model(
    vector: Vector, opsets: Mapping[str, int] | None, ir_version: int | None = None
) -> ModelProto:
    """The model at the highest of the claimed operator sets at which the vector means the same.

    The IR version rises with them, but not beyond the claimed one.
    """
    model = vector.model
    if isinstance(vector, UpstreamCase):
        return model
    needed = 0
    for domain, (stored, last) in vector.features.opsets.items():
        version = min(last, (opsets or {}).get(domain, stored))
        if version <= stored:
            continue
        needed = max(needed, release_ir_version(domain, version))
        for imports in (model.opset_import, *(function.opset_import for function in model.functions)):
            for entry in imports:
                if domain_name(entry.domain) == domain:
                    entry.version = version
    if (raised := min(needed, ir_version or needed)) > model.ir_version:
        model.ir_version = raised
    return model
