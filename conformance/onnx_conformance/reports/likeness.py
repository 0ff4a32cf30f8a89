"""In what a vector's use of an operator differs from a node of a model, besides its types and modes."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, product
from typing import TypeAlias

from onnx import AttributeProto, GraphProto, NodeProto, TypeProto, helper

from onnx_conformance.model.catalogue import OperatorVersion, formal_at
from onnx_conformance.model.notation import known_extents
from onnx_conformance.model.walking import nested, subgraphs

# Aspects such as `the rank of X`, each with its value in words. One that is not known is left out.
Aspects: TypeAlias = Mapping[str, str]

# What a vector shows and a model's node cannot, or does not unless its own traits say so.
_CIRCUMSTANCES = {
    "empty": "an empty tensor",
    "non-finite": "NaN or infinity",
    "subnormal": "subnormal numbers",
}
_ABSENT, _DEFAULT, _UNSTRETCHED = "absent", "its default", "no extent of 1"
_VARIABLE = "a variable"
_EXTENTS = {"kernel_shape", "hidden_size", "shape", "block_shape", "pooled_shape"}


@dataclass(frozen=True)
class Likeness:
    """A vector against a node: what only the vector has, and its value of each aspect that differs."""

    circumstances: frozenset[str]
    differences: Mapping[str, str]

    @property
    def fed(self) -> list[str]:
        """The operands that the vector is fed and the node holds as constants."""
        return [name.removesuffix(" as") for name, value in self.differences.items() if value == _VARIABLE]


def likeness(
    node: Aspects, vector: Aspects, extra_traits: Collection[str], others: Collection[str]
) -> Likeness:
    """`extra_traits` and `others` are the traits and the operators that only the vector has."""
    circumstances = {words for trait, words in _CIRCUMSTANCES.items() if trait in extra_traits}
    differences = {name: value for name, value in vector.items() if node.get(name, value) != value}
    return Likeness(frozenset(circumstances | {f"the operator {name}" for name in others}), differences)


def cannot_touch(node: Aspects, failed: Likeness, passed: Collection[Likeness]) -> str:
    """What sets a failed vector apart from the node, in words; empty if its fault could be the node's too.

    Passing vectors have to show that a difference is what matters. What the vector shares with the node
    passes elsewhere, singly and in pairs, and some value of its own, alone or with a second, never does. So a
    failure that turns on ordinary values, which an otherwise equal vector escapes, counts against the node.
    """
    if failed.circumstances:
        return min(failed.circumstances)
    own = failed.differences
    plain = [other.differences for other in passed if not other.circumstances]
    names = sorted(set(own).union(*plain))

    def passes(*some: str) -> bool:
        return any(all(other.get(name) == own.get(name) for name in some) for other in plain)

    shared = [name for name in names if name not in own]
    marked = [name for name in shared if node[name] not in (_ABSENT, _DEFAULT, _UNSTRETCHED)]
    if not all(map(passes, shared)) or not all(passes(*pair) for pair in combinations(marked, 2)):
        return ""
    # Nor does a difference tell anything unless something passes that is like the node in it.
    telling = [name for name in own if any(name not in other for other in plain)]
    suspects = [*((name,) for name in telling), *product(telling, names)]
    guilty = next((some for some in suspects if not passes(*some)), ())
    return " and ".join(f"{name} {own[name]}" for name in guilty if name in own)


def constant_names(graph: GraphProto) -> set[str]:
    """The initializers and the outputs of Constant nodes, in subgraphs too."""
    graphs = [graph, *(inner for node in nested(graph.node) for inner in subgraphs(node))]
    names = {tensor.name for each in graphs for tensor in each.initializer}
    return names | {name for node in nested(graph.node) if node.op_type == "Constant" for name in node.output}


def aspects_of(
    node: NodeProto, version: OperatorVersion, types: Mapping[str, TypeProto], constants: Collection[str]
) -> Aspects:
    return dict([*_operands(node, version, types, constants), *_attributes(node, version)])


def _operands(
    node: NodeProto, version: OperatorVersion, types: Mapping[str, TypeProto], constants: Collection[str]
) -> Iterator[tuple[str, str]]:
    for names, formals in ((node.input, version.inputs), (node.output, version.outputs)):
        for position, formal in enumerate(formals):
            if formal.optional:
                yield formal.name, "present" if position < len(names) and names[position] else _ABSENT
    for position, name in enumerate(node.input):
        parameter = formal_at(version.inputs, position)
        if name and parameter:
            label = f"{parameter.name}[{position}]" if parameter.variadic else parameter.name
            yield f"{label} as", "a constant" if name in constants else _VARIABLE
            if name in types and (extents := known_extents(types[name])) is not None:
                yield f"{label} of rank", str(len(extents))
                if position:  # such an operand is often broadcast
                    yield f"{label} with", "an extent of 1" if 1 in extents else _UNSTRETCHED


def _attributes(node: NodeProto, version: OperatorVersion) -> Iterator[tuple[str, str]]:
    given = {attribute.name: attribute for attribute in node.attribute}
    for name, formal in version.attributes.items():
        if name not in _EXTENTS:
            attribute = given.get(name, formal.default)
            yield f"{name} =", _in_kind(name, attribute, formal.default) if attribute else _DEFAULT


def _in_kind(name: str, attribute: AttributeProto, default: AttributeProto | None) -> str:
    """Values between which a kernel is likely to choose are told apart, and magnitudes are not."""
    value = helper.get_attribute_value(attribute) if attribute.type and not attribute.ref_attr_name else None
    if default is not None and value == helper.get_attribute_value(default):
        return _DEFAULT
    if isinstance(value, int):
        return str(value) if value < 2 or name.endswith(("axis", "type")) else "more than 1"
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    neutral = {"strides": 1, "dilations": 1}.get(name, 0 if "pad" in name else None)
    idle = attribute.type == AttributeProto.INTS and all(element == neutral for element in attribute.ints)
    return _DEFAULT if idle else "a value of its own"
