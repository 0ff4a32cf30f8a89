"""The notation of validation recipes.

A model is written in ONNX's text syntax. Where it reads `«this|that»`, the model under test has `this` and
its conforming twin `that`. What the syntax cannot say is done by edits: `spoil` changes the model under test,
`mend` the twin, and `prepare` both. `placed` and `stored` set one fault in each place where it can occur.
`lowering` repeats a question at the lowest versions; where it cannot, a recipe named `*_lowest` does.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from google.protobuf.message import Message
from onnx import ModelProto, SparseTensorProto, TensorProto, helper, parser

from onnx_conformance.checker.codes import RULES
from onnx_conformance.checker.outline import Outline
from onnx_conformance.corpus.validation import Specimen, ValidationCase, store_case
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.model.catalogue import newest_opsets
from onnx_conformance.model.features import Features, OperatorUse
from onnx_conformance.model.notation import element_types_in, notation
from onnx_conformance.values.types import BY_CODE
from tools.recipes.validation.lowering import lowered

Edit = Callable[[Any], object]

FIRST = '"": 1'
MATRIX = "float[2,3]"
RELU = f"main ({MATRIX} x) => ({MATRIX} y) {{ y = Relu(x) }}"
PLACES = ("graph", "subgraph", "function")
GRAPHS = ("graph", "subgraph", "nested_subgraph", "function_subgraph")
_CHOICE = re.compile("«([^|»]*)\\|([^»]*)»")
_WHERE = {
    "graph": "in the main graph",
    "subgraph": "in a branch of an If",
    "nested_subgraph": "in a branch within a branch",
    "function": "in a function body",
    "function_subgraph": "in a branch within a function body",
    "initializer": "in an initializer",
    "subgraph_initializer": "in an initializer of a subgraph",
    "attribute": "in the value of a Constant",
    "function_attribute": "in the value of a Constant in a function body",
}
_BODY = {
    "graph": "graph",
    "subgraph": "graph.node[0].attribute[0].g",
    "nested_subgraph": "graph.node[0].attribute[0].g.node[0].attribute[0].g",
    "function": "functions[0]",
    "function_subgraph": "functions[0].node[0].attribute[0].g",
}


@dataclass(frozen=True)
class Pair:
    """The model under test, and its twin."""

    model: Specimen
    twin: Specimen


@dataclass(frozen=True)
class Breaks:
    """A model that earns the diagnostic under which it is listed, or one such model for each place.

    `also` lists other codes that describe the fault fairly. `strict` moves a vector of a base rule into the
    strict profile, since it rests on a reading that Part 1 does not force.
    """

    name: str
    purpose: str
    pairs: Pair | Mapping[str, Pair]
    also: tuple[str, ...] = ()
    strict: bool = False

    def vectors(self, code: str) -> Iterator[Vector]:
        pairs = {"": self.pairs} if isinstance(self.pairs, Pair) else self.pairs
        for place, pair in pairs.items():
            case, name = self.case(code, pair), self.name + (place and f"_in_{place}")
            purpose = f"{self.purpose}{place and ', ' + _WHERE[place]}."
            yield self._vector(code, name, purpose, case)
            if lowest := lowered(self.name, case):
                yield self._vector(code, f"{name}_lowest", f"{purpose} Its versions are the lowest.", lowest)

    def _vector(self, code: str, name: str, purpose: str, case: ValidationCase) -> Vector:
        profile = "strict" if self.strict else self.least_profile(code)
        return Vector(
            id=f"conformance.model/{code}/1/{name}",
            kind="validation",
            purpose=purpose,
            content=store_case(case),
            features=replace(_features(case.specimens[-1]), profile=profile),
            requirements=(RULES[code].requirement,),
            tags=("validation",),
        )

    def least_profile(self, code: str) -> str:
        return RULES[code].profile

    def case(self, code: str, pair: Pair) -> ValidationCase:
        if pair.model == pair.twin:
            raise ValueError(f"{code}/{self.name}: the model and its twin are the same")
        return ValidationCase(pair.model, RULES[code].severity == "warning", (code, *self.also), pair.twin)


class Conforms(Breaks):
    """An unusual conforming model, which a careless check for the diagnostic would reject."""

    def least_profile(self, code: str) -> str:
        return "base"

    def case(self, code: str, pair: Pair) -> ValidationCase:
        return ValidationCase(pair.model, True)


def at(message: Any, path: str) -> Any:
    """The part of a message at a path such as `graph.node[0]`."""
    for step in re.findall(r"\w+", path):
        message = message[int(step)] if step.isdigit() else getattr(message, step)
    return message


def put(path: str, value: object) -> Edit:
    """Set a field, or clear it if the value is None."""
    owner, _, member = path.rpartition(".")

    def edit(message: Message) -> None:
        at(message, owner).ClearField(member)
        if value is not None:
            at(message, owner).MergeFrom(type(at(message, owner))(**{member: value}))

    return edit


def add(path: str, **members: object) -> Edit:
    """Append a message to a repeated field."""
    return lambda message: at(message, path).add(**members)


def each(*edits: Edit) -> Edit:
    return lambda message: [edit(message) for edit in edits]


def model(
    text: str = RELU,
    *,
    spoil: Edit | None = None,
    mend: Edit | None = None,
    prepare: Edit | None = None,
    ir: int | str = 8,
    imports: str = '"": 18',
) -> Pair:
    """A whole model: its main graph, followed by any functions."""

    def reading(choice: int, edit: Edit | None) -> Specimen:
        source = f"<ir_version: {ir}, opset_import: [{imports}]> {text}"
        proto = parser.parse_model(_CHOICE.sub(lambda match: match[choice], source))
        for step in filter(None, (prepare, edit)):
            step(proto)
        return Specimen(proto.SerializeToString(deterministic=True))

    return Pair(reading(1, spoil), reading(2, mend))


def placed(
    nodes: str,
    *,
    inputs: str = f"{MATRIX} x",
    result: str = MATRIX,
    places: Sequence[str] = PLACES,
    imports: str = '"": 18',
    ir: int | str = 8,
    **edits: Edit,
) -> dict[str, Pair]:
    """Nodes that turn the inputs into `y`, in each place. Edits apply to the body that has the nodes."""
    names = ", ".join(re.findall(r"(\w+)(?:, |$)", inputs))
    branching = f"main ({inputs}, bool flag, {result} other) => ({result} out)"

    def branch(output: str, inner: str, body: str) -> str:
        then = f"then_branch = {output}_then () => ({result} {inner}) {{ {body} }}"
        otherwise = f"else_branch = {output}_else () => ({result} z) {{ z = Identity(other) }}"
        return f"{output} = If(flag) <{then}, {otherwise}>"

    texts = {
        "graph": f"main ({inputs}) => ({result} y) {{ {nodes} }}",
        "subgraph": f"{branching} {{ {branch('out', 'y', nodes)} }}",
        "nested_subgraph": f"{branching} {{ {branch('out', 'inner', branch('inner', 'y', nodes))} }}",
        "function": f"main ({inputs}) => ({result} out) {{ out = local.F({names}) }} "
        + function(f"F ({names}) => (y) {{ {nodes} }}", imports),
        "function_subgraph": f"{branching} {{ out = local.F({names}, flag, other) }} "
        + function(f"F ({names}, flag, other) => (out) {{ {branch('out', 'y', nodes)} }}", imports),
    }

    def inside(place: str, edit: Edit) -> Edit:
        return lambda proto: edit(at(proto, _BODY[place]))

    return {
        place: model(
            texts[place],
            ir=ir,
            imports=imports + ', "local": 1' * place.startswith("function"),
            **{name: inside(place, edit) for name, edit in edits.items()},
        )
        for place in places
    }


def function(text: str, imports: str = '"": 18', domain: str = "local", overload: str = "") -> str:
    overloading = f'overload: "{overload}", ' if overload else ""
    return f'<domain: "{domain}", {overloading}opset_import: [{imports}]> {text} '


def stored(
    tensor: TensorProto | SparseTensorProto,
    twin: TensorProto | SparseTensorProto | None = None,
    places: Sequence[str] = ("initializer", "subgraph_initializer", "function_attribute"),
    imports: str = '"": 18',
    ir: int | str = 8,
) -> dict[str, Pair]:
    """A tensor named `w`, and that of the twin, in each place where a model can store one."""

    def storing(value: TensorProto | SparseTensorProto, place: str) -> Edit:
        dense = isinstance(value, TensorProto)
        if place.endswith("initializer"):
            return lambda body: at(body, "initializer" if dense else "sparse_initializer").append(value)
        attribute = helper.make_attribute("value" if dense else "sparse_value", value)
        return lambda body: body.node[0].attribute.append(attribute)

    code = (
        twin.data_type if isinstance(twin, TensorProto) else getattr(tensor, "data_type", TensorProto.FLOAT)
    )
    narrow = BY_CODE[code].ir_version > 8  # runtimes have few operators but Cast for these types
    pairs = {}
    for place in places:
        body = place.partition("_")[0] if "_" in place else "graph"
        # No operator takes a sparse value, so a sparse initializer stays unread.
        read = "w" if isinstance(tensor, TensorProto) or place.endswith("attribute") else "x"
        use = "t = Cast<to = 1>(w) y = Size(t)" if narrow else f"y = Size({read})"
        nodes = "w = Constant() " * place.endswith("attribute") + use
        spoil, mend = storing(tensor, place), storing(twin or tensor, place)
        both = placed(nodes, result="int64", places=[body], imports=imports, ir=ir, spoil=spoil, mend=mend)
        pairs[place] = both[body]
    return pairs


def _features(specimen: Specimen) -> Features:
    """Those of the conforming model. Recipes keep the other within the same versions."""
    proto = ModelProto.FromString(specimen.model)
    outline = Outline(proto, None, {})
    uses = {(s.domain, s.operator.name, s.operator.version) for s in outline.sites if s.operator}
    types = [type_ for _, type_ in outline.types]
    notations = " ".join(map(notation, types))
    elements = {element.name for element in element_types_in(types)}
    elements |= {BY_CODE[tensor.data_type].name for _, tensor in outline.tensors}
    traits = {
        "control-flow": any(site.subgraphs for site in outline.sites),
        "function": proto.functions,
        "map": "map(" in notations,
        "optional": "optional(" in notations,
        "sequence": "seq(" in notations,
    }
    return Features(
        proto.ir_version,
        {domain: (n, n) for domain, n in sorted(outline.opsets.items()) if domain in newest_opsets()},
        tuple(OperatorUse(*use) for use in sorted(uses)),
        tuple(sorted(elements)),
        tuple(trait for trait, shown in traits.items() if shown),
    )
