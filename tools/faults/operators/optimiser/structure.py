"""Rewrites of common subexpressions, computed shapes, buffers, control flow and functions."""

from collections.abc import Iterator

import numpy as np
from onnx import AttributeProto, GraphProto, NodeProto, helper

from onnx_conformance.model.walking import call_key, function_key, nested, read, written
from tools.faults.operators import tables
from tools.faults.operators.fault import same
from tools.faults.operators.optimiser.rewrite import OVERWRITING, Edit, rewrite
from tools.faults.operators.optimiser.wiring import NoMatch, Op, Wire, need

_UNARY = tables.FUNCTIONS | tables.PIECEWISE | {"Neg", "Abs"}
_BINARY = tables.names("Add Sub Mul Div")
_VIEWS = ("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity")
_PURE = tables.ELEMENTWISE | tables.MOVING | tables.SIZED | tables.CONTROL | {"call"}
_KINDS = {
    "integer": AttributeProto.INT,
    "list": AttributeProto.INTS,
    "float": AttributeProto.FLOAT,
    "string": AttributeProto.STRING,
    "tensor": AttributeProto.TENSOR,
    "graph": AttributeProto.GRAPH,
}


def _before(node: Op) -> list[Op]:
    return node.graph.nodes[: node.graph.nodes.index(node)]


def _is_twin(e: Edit, node: Op, twin: Op) -> bool:
    """Whether two nodes give the same result, or would but for the mistake."""
    if node.proto.input[:1] != twin.proto.input[:1] and sorted(node.proto.input) != sorted(twin.proto.input):
        return False
    ours, theirs = ({a.name: a for a in op.proto.attribute} for op in (node, twin))
    unlike = {(ours | theirs)[name].type for name in ours | theirs if ours.get(name) != theirs.get(name)}
    mistakes = {mistake for mistake, kind in _KINDS.items() if kind in unlike}
    if len(mistakes) < len(unlike):
        return False
    if sorted(node.proto.input) == sorted(twin.proto.input):
        mistakes |= {"order"} if node.inputs != twin.inputs else set()
    elif len(node.inputs) != len(twin.inputs) or "" in (*node.proto.input, *twin.proto.input):
        shared = zip(node.proto.input, twin.proto.input, strict=False)
        mistakes.add("optional" if all(a == b or not (a and b) for a, b in shared) else "unlike")
    else:
        for a, b in zip(node.inputs, twin.inputs, strict=True):
            if a != b and not (a.is_constant and b.is_constant):
                return False
            if a != b and not same(a.value, b.value):
                mistakes.add("shape" if a.value.tobytes() == b.value.tobytes() else "constant")
    return all(map(e.errs, mistakes)) if mistakes <= {e.mistake} else False


@rewrite(
    "takes two nodes for one",
    " ".join(_PURE - {"Constant"}),
    **{mistake: f"whatever their {mistake} attributes" for mistake in _KINDS},
    order="whatever the order of their operands",
    optional="though only one has an optional input",
    constant="whatever the values of their constants",
    shape="whose constants have the same bytes in unlike shapes",
)
def common_subexpression(e: Edit, node: Op) -> Wire:
    alike = e.graph.by_operator[node.type]
    for twin in alike[: alike.index(node)]:
        if call_key(twin.proto) == call_key(node.proto) and twin.out.name and _is_twin(e, node, twin):
            return twin.out
    raise NoMatch


@rewrite(
    "folds Shape",
    "Shape",
    symbolic="with 1 for a symbolic extent",
    bounds="without its `start` and `end`",
)
def shape(e: Edit, node: Op) -> Wire:
    need(node[0].rank)
    dims = e.graph.types[node[0].name].tensor_type.shape.dim
    e.check(symbolic=all(dim.HasField("dim_value") for dim in dims))
    extents = np.array([dim.dim_value if dim.HasField("dim_value") else 1 for dim in dims], np.int64)
    is_whole = node.proto.attribute and e.errs("bounds")
    return e.wire(extents if is_whole else extents[node.get("start") : node.get("end")])


def _extents(e: Edit, x: Wire, parts: list[Wire]) -> Iterator[int]:
    position = 0
    for part in parts:
        if part.is_constant:
            yield from part.value.tolist()
        else:
            gather = (part.by("Unsqueeze")[0] if part.is_from("Unsqueeze") else part).by("Gather")
            source = gather[0].by("Shape")
            need(not source.proto.attribute)
            e.check(source=source[0] == x, position=gather[1].number % source[0].rank == position)
            yield 0
        position += part.value.size if part.is_constant else 1


@rewrite(
    "writes 0 for a computed extent of Reshape",
    *("Reshape", "Shape", "Gather", "Concat"),
    source="that comes from another tensor",
    position="that comes from another axis",
)
def computed_shape(e: Edit, node: Op) -> Wire:
    need(not node.get("allowzero"))
    return e.like(node, shape=np.array(list(_extents(e, node[0], node[1].by("Concat").inputs))))


def _fits(result: Wire, buffer: Wire) -> bool:
    return (result.shape, result.dtype) == (buffer.shape, buffer.dtype)


def _written_over(e: Edit, node: Op, buffer: Wire, value: Wire, mistake: str | None = None) -> None:
    """Nodes after this one, and the caller, find another value in a buffer."""
    later = [op for op in e.graph.readers[buffer.name] if op is not node and op not in _before(node)]
    direct = [op for op in later if buffer in op.inputs]
    needs = {"reader": direct, "capture": len(direct) < len(later), "output": buffer.name in e.graph.outputs}
    e.check(**{mistake: not any(needs.values())} if mistake else {k: not v for k, v in needs.items()})
    need(all(buffer in op.inputs for op in e.graph.readers[buffer.name] if op not in later))
    e.spoil(buffer, value)


@rewrite(
    "computes in place", " ".join(_UNARY | _BINARY), **OVERWRITING, view="in a view of a value that is live"
)
def in_place(e: Edit, node: Op) -> Wire:
    buffer, result = node[0], e.like(node)
    need(buffer.name in e.graph.makers and not buffer.is_constant and _fits(node.out, buffer))
    if buffer.is_from(*_VIEWS):
        base = buffer.by(*_VIEWS)[0]
        need(base.name in e.graph.makers and all(base.shape))
        _written_over(e, node, base, e.op("Reshape", result, np.array(base.shape, np.int64)), "view")
    _written_over(e, node, buffer, result)
    return result


@rewrite(
    "reuses a buffer that is live,",
    "Split TopK MaxPool Dropout LayerNormalization BatchNormalization RNN GRU LSTM DynamicQuantizeLinear",
    unread="for an output that nothing reads",
)
def unread_output(e: Edit, node: Op) -> Wire:
    idle = [name for name in written(node.proto) if not e.graph.readers[name] and name not in e.graph.outputs]
    for unread in (Wire(e.graph, name) for name in idle):
        for buffer in (op.out for op in reversed(_before(node)) if not op.out.is_constant):
            if _fits(unread, buffer):
                _written_over(e, node, buffer, unread, "unread")
                return node.out
    raise NoMatch


@rewrite("reuses the buffer of a 4-bit tensor", "QuantizeLinear Cast", half="for 8 bits, of which half fit")
def half_buffer(e: Edit, node: Op) -> Wire:
    need(node.out.dtype in (np.int8, np.uint8))
    earlier = [op.out for op in _before(node) if op.type in ("QuantizeLinear", "Cast")]
    dead = [wire for wire in earlier if set(e.graph.readers[wire.name]) <= set(_before(node))]
    need(any("int4" in wire.dtype.name and wire.shape == node.out.shape for wire in dead))
    e.check(half=False)
    return e.kernel(lambda x: x * (np.arange(x.size).reshape(x.shape) < x.size / 2), node.out)


def _copied(graph: GraphProto) -> GraphProto:
    return GraphProto.FromString(graph.SerializeToString())


def _with_body(e: Edit, node: Op, **bodies: GraphProto) -> Wire:
    first = e.like(node, **bodies)
    for old, new in list(zip(node.proto.output, e.siblings(first), strict=True))[1:]:
        e.replace(Wire(e.graph, old), new)
    return first


@rewrite("inlines an If with a constant condition", "If", branch="as its first branch")
def constant_if(e: Edit, node: Op) -> Wire:
    taken = node.get("then_branch" if node[0].number or e.errs("branch") else "else_branch")
    return _with_body(e, node, then_branch=taken, else_branch=taken)


@rewrite(
    "simplifies a Loop",
    "Loop",
    invariant="and takes a carried value that is another's input for unchanging",
    order="and updates its carried values one after another",
    condition="with a trip count, and drops the condition of its body",
    start="with a trip count, and drops its first condition",
)
def loop(e: Edit, node: Op) -> Wire:
    body = _copied(node.get("body"))
    names = [value.name for value in body.input]
    copies = {op.output[0]: op.input[0] for op in body.node if op.op_type == "Identity"}
    sources = [copies.get(value.name, value.name) for value in body.output]

    def give(position: int, source: str) -> None:
        body.output[position].name = f"{source}.{position}"
        body.node.append(helper.make_node("Identity", [source], [body.output[position].name]))

    for position in range(1, len(names) - 1):
        if sources[position] in names[2:] and sources[position] != names[position + 1]:
            earlier = names.index(sources[position]) - 1
            if e.errs("invariant"):
                give(position, names[position + 1])
            elif earlier < position and e.errs("order"):
                give(position, body.output[earlier].name)
    if node.has(0) and node[0].is_constant and node[0].number < 100:
        if sources[0] != names[1] and e.errs("condition"):
            give(0, names[1])
        if node.has(1) and e.errs("start"):
            return e.like(node, cond=np.array(True))
    return _with_body(e, node, body=body)


@rewrite(
    "folds a node with subgraphs", "If Loop", capture="whose inputs are constant, and takes 0 for a capture"
)
def constant_control(e: Edit, node: Op) -> Wire:
    need(all(wire.is_constant for wire in node.inputs if wire.name))
    captured = [Wire(e.graph, name) for name in read(node.proto) if name not in node.proto.input]
    fed = [wire for wire in captured if not wire.is_constant]
    e.check(capture=not fed)
    zeros = {wire.name: e.wire(np.zeros(wire.shape, wire.dtype)).name for wire in fed}
    bodies = {a.name: _copied(a.g) for a in node.proto.attribute}
    for inner in (inner for body in bodies.values() for inner in nested(body.node)):
        inner.input[:] = [zeros.get(name, name) for name in inner.input]
    return _with_body(e, node, **bodies)


@rewrite(
    "inlines a function",
    "call",
    attributes="with the attributes of its first call",
    default="without the defaults of its attributes",
    given="with the defaults of its attributes, whatever the call gives",
    omitted="and closes the gap of an omitted input",
    local="and lets its values overwrite the caller's of the same name",
)
def inlining(e: Edit, node: Op) -> Wire:
    (function,) = (f for f in e.graph.model.functions if function_key(f) == call_key(node.proto))
    first = next(op for op in e.graph.nodes if call_key(op.proto) == call_key(node.proto))
    given = {
        a.name: a for a in (first if first is not node and e.errs("attributes") else node).proto.attribute
    }
    defaults = {} if e.errs("default") else {a.name: a for a in function.attribute_proto}
    attributes = given | defaults if e.errs("given") else defaults | given
    inputs = [name for name in node.proto.input if name or not e.errs("omitted")]
    names = dict.fromkeys(["", *function.input], "") | dict(zip(function.input, inputs, strict=False))
    need(len(list(nested(function.node))) == len(function.node))
    for inner in function.node:
        proto = NodeProto(
            op_type=inner.op_type, domain=inner.domain, overload=inner.overload, output=inner.output
        )
        proto.input.extend(names[name] for name in inner.input)
        for attribute in inner.attribute:
            if not attribute.ref_attr_name or attribute.ref_attr_name in attributes:
                proto.attribute.append(attributes.get(attribute.ref_attr_name, attribute))
                proto.attribute[-1].name = attribute.name
        for name, new in zip(inner.output, e.siblings(e.add(proto)), strict=True):
            names[name] = new.name if name else ""
            if e.graph.makers.get(name) in _before(node) and e.errs("local"):
                _written_over(e, node, Wire(e.graph, name), new, "local")
    for old, name in list(zip(node.proto.output, function.output, strict=False))[1:]:
        e.replace(Wire(e.graph, old), Wire(e.graph, names[name]))
    return Wire(e.graph, names[function.output[0]])
