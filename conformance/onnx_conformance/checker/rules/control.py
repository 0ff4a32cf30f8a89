"""What the control-flow operators pass to their subgraphs, and take back."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy

from onnx import AttributeProto, TensorProto, TypeProto, helper

from onnx_conformance.checker.outline import Site
from onnx_conformance.checker.value_types import without_shapes
from onnx_conformance.formats.escaping import plural

MaybeType = TypeProto | None


def signature_problems(site: Site) -> Iterator[tuple[str, str]]:
    """The place of each subgraph whose inputs or outputs are wrong in number, with a message."""
    if site.operator is None:
        return
    inputs, outputs = len(site.inputs), len(site.outputs)
    wanted = {
        "If": (0, outputs),
        "Loop": (max(inputs, 2), outputs + 1),
        "Scan": (inputs - (site.operator.version == 8), outputs),
        "SequenceMap": (inputs, outputs),
    }.get(site.operator.name)
    if wanted is None:
        return
    for name, body in site.subgraphs:
        if name not in site.operator.attributes:
            continue
        found = len(body.proto.input), len(body.proto.output)
        # Up to IR version 3, the initializers of a subgraph follow its real inputs in the list.
        constants = {name for _, name, _ in body.initializers()}
        surplus = [name for _, name in body.names("input")[wanted[0] :] if name not in constants]
        if surplus or found[0] < wanted[0]:
            yield body.where, f"{name} has {plural(found[0], 'input')}, and {site} passes {wanted[0]}"
        if found[1] != wanted[1]:
            yield body.where, f"{name} has {plural(found[1], 'output')}, and {site} takes {wanted[1]}"
        elif site.operator.name == "Loop" and outputs < inputs - 2:
            yield (
                body.where,
                f"{name} does not give back each of the {inputs - 2} values that the loop carries",
            )


def supplied_types(
    site: Site, inputs: Sequence[MaybeType], attributes: Mapping[str, AttributeProto]
) -> list[MaybeType]:
    """The types that a node passes to its subgraph, as far as they are known."""
    name, version = (site.operator.name, site.operator.version) if site.operator else ("", 0)
    if name == "Loop":  # a carried value may change its shape from one iteration to the next
        counters = [
            helper.make_tensor_type_proto(code, None) for code in (TensorProto.INT64, TensorProto.BOOL)
        ]
        return [*counters, *(type_ and without_shapes(type_) for type_ in inputs[2:])]
    if name == "SequenceMap":
        return [t.sequence_type.elem_type if t and t.HasField("sequence_type") else t for t in inputs]
    if name == "Scan" and version > 8 and "num_scan_inputs" in attributes:
        states = len(inputs) - attributes["num_scan_inputs"].i
        axes = dict(enumerate(attributes["scan_input_axes"].ints)) if "scan_input_axes" in attributes else {}
        return [t if at < states else _slice_of(t, axes.get(at - states, 0)) for at, t in enumerate(inputs)]
    if name == "Scan":
        return [type_ and without_shapes(type_) for type_ in inputs[version == 8 :]]
    return []


def _slice_of(type_: MaybeType, axis: int) -> MaybeType:
    if type_ is None or not -len(type_.tensor_type.shape.dim) <= axis < len(type_.tensor_type.shape.dim):
        return type_ and without_shapes(type_)
    part = deepcopy(type_)
    del part.tensor_type.shape.dim[axis]
    return part
