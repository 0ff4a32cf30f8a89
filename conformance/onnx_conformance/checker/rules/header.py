"""Rules on the model as a whole: versions, imports, metadata, training and devices."""

from collections.abc import Iterator
from dataclasses import replace

from google.protobuf.message import Message
from onnx import ModelProto

from onnx_conformance.checker.findings import Diagnostic, finding, quoted
from onnx_conformance.checker.outline import Outline, listed, repeats
from onnx_conformance.model.domains import domain_name

_HAVE_METADATA = ("FunctionProto", "GraphProto", "NodeProto", "TensorProto", "ValueInfoProto")

# The IR version that brought each field. Sequences, maps and opaque types were in ONNX-ML from the start.
_FIELD_SINCE = {
    "AttributeProto.type": 2,
    "ModelProto.opset_import": 3,
    "NodeProto.domain": 3,
    "GraphProto.quantization_annotation": 5,
    "GraphProto.sparse_initializer": 6,
    "AttributeProto.sparse_tensor": 6,
    "AttributeProto.sparse_tensors": 6,
    "ModelProto.training_info": 7,
    "ModelProto.functions": 8,
    "TypeProto.optional_type": 8,
    "TypeProto.sparse_tensor_type": 8,
    "FunctionProto.attribute_proto": 9,
    "FunctionProto.overload": 10,
    "FunctionProto.value_info": 10,
    "NodeProto.overload": 10,
    **{f"{message}.metadata_props": 10 for message in _HAVE_METADATA},
    "ModelProto.configuration": 11,
    "NodeProto.device_configurations": 11,
}


def check(outline: Outline) -> Iterator[Diagnostic]:
    model = outline.model
    if model.ir_version < 1:
        problem = f"is {model.ir_version}" if model.HasField("ir_version") else "is missing"
        yield finding("ir-version-invalid", "ir_version", f"the IR version {problem}")
    if not model.HasField("graph"):
        yield finding(
            "graph-missing", "model", "there is no main graph; is the file an ONNX model, and whole?"
        )
    for name, where in outline.fields.items():
        if _FIELD_SINCE.get(name, 0) > outline.ir_version:
            since = f"came with IR version {_FIELD_SINCE[name]}, and the model declares {model.ir_version}"
            yield finding("ir-feature-too-new", where, f"the field {name} {since}")
    if not outline.opsets:
        hint = (
            "; a file that is truncated after its graph loses the imports" if model.HasField("graph") else ""
        )
        yield finding("opset-import-missing", "model", f"the model imports no operator set{hint}")
    for where, owner in (("", model), *listed(model, "functions")):
        yield from _imports(where, owner)
    yield from _metadata(outline)
    yield from _training(model)
    yield from _devices(outline)


def _imports(where: str, owner: Message) -> Iterator[Diagnostic]:
    entries = list(listed(owner, "opset_import", where))
    domains = [(place, domain_name(entry.domain)) for place, entry in entries]
    for (place, domain), (_, entry) in zip(domains, entries, strict=True):
        if entry.version < 1:
            version = f"version {entry.version}" if entry.HasField("version") else "no version"
            yield finding("opset-version-invalid", place, f"{quoted(domain)} is imported with {version}")
    for place, domain, first in repeats(domains):
        message = f"{quoted(domain)} is also imported at {first}; the highest version counts"
        yield finding("opset-duplicate", place, message)


def _metadata(outline: Outline) -> Iterator[Diagnostic]:
    yield from _repeated_keys("", outline.model)
    others: list[tuple[str, Message]] = [(s.where, s.node) for s in outline.sites if s.node.metadata_props]
    others += outline.tensors
    for body in outline.bodies:
        others += [(body.where, body.proto), *body.declarations()]
    for where, owner in others:
        yield from (replace(found, severity="warning") for found in _repeated_keys(where, owner))


def _repeated_keys(where: str, owner: Message) -> Iterator[Diagnostic]:
    keys = ((place, entry.key) for place, entry in listed(owner, "metadata_props", where))
    for place, key, first in repeats(keys):
        yield finding("metadata-duplicate-key", place, f"the key {quoted(key)} is also at {first}")


def _training(model: ModelProto) -> Iterator[Diagnostic]:
    if not model.training_info:
        return
    shared_state = {tensor.name for tensor in model.graph.initializer}
    shared_outputs = {output.name for output in model.graph.output}
    updates = []
    for where, info in listed(model, "training_info"):
        state = {tensor.name for tensor in info.algorithm.initializer}
        for member, graph in (
            ("initialization_binding", info.initialization),
            ("update_binding", info.algorithm),
        ):
            outputs, updating = {output.name for output in graph.output}, member == "update_binding"
            for place, binding in listed(info, member, where):
                if binding.key not in state and binding.key not in shared_state:
                    yield finding("extension-invalid", place, f"{quoted(binding.key)} is no initializer")
                if binding.value not in outputs and not (updating and binding.value in shared_outputs):
                    message = f"{quoted(binding.value)} is no output of the graph that the binding reads"
                    yield finding("extension-invalid", place, message)
                if updating:
                    updates.append((place, binding.key))
    for place, key, first in repeats(updates):
        yield finding("extension-invalid", place, f"{quoted(key)} is also updated at {first}")


def _devices(outline: Outline) -> Iterator[Diagnostic]:
    for where, configuration in listed(outline.model, "configuration"):
        count, named = configuration.num_devices, len(configuration.device)
        if not configuration.name or count < 1:
            yield finding("extension-invalid", where, "the configuration lacks a name or a number of devices")
        elif named not in (0, count):
            yield finding("extension-invalid", where, f"the configuration names {named} of {count} devices")
    known = {configuration.name for configuration in outline.model.configuration}
    for site in outline.sites:
        for index, use in enumerate(site.node.device_configurations):
            if use.configuration_id not in known:
                message = f"the model has no device configuration {quoted(use.configuration_id)}"
                yield finding("extension-invalid", f"{site.where}.device_configurations[{index}]", message)
