"""Rewrites that merge or move Transposes, Slices, Pads, Reshapes and Concats."""

import numpy as np

from tools.faults.operators.optimiser.rewrite import Edit, rewrite
from tools.faults.operators.optimiser.wiring import Op, Wire, need


@rewrite(
    "merges two Transposes",
    "Transpose",
    order="in the wrong order",
    equal="into none where their `perm` is the same",
    default="and takes an absent `perm` to move nothing",
)
def transposes(e: Edit, node: Op) -> Wire:
    inner = node[0].by("Transpose")
    if inner.perm == node.perm and e.errs("equal"):
        return inner[0]
    first, second = (
        sorted(op.perm) if not op.get("perm") and e.errs("default") else op.perm for op in (inner, node)
    )
    return e.like(node, inner[0], perm=np.take(second, first) if e.errs("order") else np.take(first, second))


@rewrite(
    "makes a Reshape of a Transpose", "Transpose", order="that has an axis of 1, though it moves others too"
)
def transpose_as_reshape(e: Edit, node: Op) -> Wire:
    need(1 in (shape := node[0].shape) and all(shape))
    moved = [axis for axis in node.perm if shape[axis] > 1]
    e.check(order=moved == sorted(moved))
    return e.op("Reshape", node[0], np.array(node.out.shape))


@rewrite(
    "moves a Transpose past arithmetic",
    *("Add Sub Mul Div", "Transpose"),
    operand="and leaves the other operand as it is",
    inverse="and gives the other operand the same `perm`, not its inverse",
)
def past_arithmetic(e: Edit, node: Op) -> Wire:
    turn, other = node.beside("Transpose")
    need(other.rank <= len(turn.perm) and other != turn.out and all(other.shape))
    if not e.errs("operand"):
        other = e.op("Reshape", other, np.array((1,) * (len(turn.perm) - other.rank) + other.shape))
        other = e.like(turn, other, perm=turn.perm if e.errs("inverse") else np.argsort(turn.perm))
    return e.like(turn, e.like(node, *(turn[0] if wire == turn.out else other for wire in node.inputs)))


def _past_axes(e: Edit, node: Op) -> Wire:
    turn, perm = node[0].by("Transpose"), node[0].by("Transpose").perm
    need(node.entry and node.entry.version >= 13 and len(node.proto.output) == 1)
    name = "axes" if node.type.startswith("Reduce") else "axis"
    inputs = [turn[0]]
    if node.type == "Concat":
        turns = [wire.by("Transpose") for wire in node.inputs]
        e.check(unlike=all(other.perm == perm for other in turns))
        inputs = [other[0] for other in turns]
    elif name == "axis" and node.has(1):
        need(node[1].rank == 1 and node[1].shape != (1,))
    axes = np.take(np.argsort(perm) if e.errs("inverse") else perm, node.axes(name))
    axes = np.array(node.axes(name)) if e.errs("axis") else axes
    if not node.get("keepdims", 1):
        left = np.delete(perm, node.axes(name))
        need(left.size)
        perm = (np.arange(left.size) if e.errs("keepdims") else np.argsort(np.argsort(left))).tolist()
    return e.like(turn, e.like(node, *inputs, **{name: axes}), perm=perm)


_AXES = {"axis": "and keeps its axis", "inverse": "and maps its axis by the inverse `perm`"}
past_softmax = rewrite("moves a Transpose past Softmax", "Softmax LogSoftmax", "Transpose", **_AXES)(
    _past_axes
)
past_concat = rewrite(
    "moves Transposes past Concat",
    "Concat",
    "Transpose",
    **_AXES,
    unlike="whatever the `perm` of the later ones",
)(_past_axes)
past_reduction = rewrite(
    "moves a Transpose past a reduction",
    *("ReduceSum ReduceMean ReduceMax ReduceMin ArgMax ArgMin", "Transpose"),
    **_AXES,
    keepdims="and loses it where an axis is dropped",
)(_past_axes)
past_quantiser = rewrite(
    "moves a Transpose past a quantiser", "QuantizeLinear DequantizeLinear", "Transpose", **_AXES
)(_past_axes)


@rewrite(
    "moves a Transpose past Pad", "Pad", "Transpose", pads="and keeps `pads`", inverse="by the inverse `perm`"
)
def past_pad(e: Edit, node: Op) -> Wire:
    turn = node[0].by("Transpose")
    need(not node.has(3))
    order = sorted(turn.perm) if e.errs("pads") else turn.perm if e.errs("inverse") else np.argsort(turn.perm)
    return e.like(turn, e.like(node, turn[0], pads=np.reshape(node.get("pads"), (2, -1))[:, order].ravel()))


def _cuts(node: Op) -> dict[int, slice]:
    starts = node.get("starts")
    axes = node.axes() if node.get("axes") else range(len(starts))
    bounds = zip(axes, starts, node.get("ends"), node.get("steps", [1] * len(starts)), strict=True)
    return {axis: slice(start, end, step) for axis, start, end, step in bounds}


def _taken(e: Edit, x: Wire, positions: dict[int, range]) -> Wire:
    for axis, taken in positions.items():
        x = e.op("Gather", x, np.array(taken, np.int64), axis=axis)
    return x


@rewrite(
    "merges two Slices",
    "Slice",
    steps="and overlooks the step of the first",
    end="and overlooks the end of the first",
    outer="into the second, where they share an axis",
)
def slices(e: Edit, node: Op) -> Wire:
    inner = node[0].by("Slice")
    shape, first = inner[0].shape, _cuts(inner)
    positions = {axis: range(shape[axis])[cut] for axis, cut in first.items()}
    for axis, cut in _cuts(node).items():
        before = positions.get(axis, range(shape[axis]))
        if axis in first and e.errs("outer"):
            before = range(shape[axis])
        elif before.step != 1 and e.errs("steps"):
            before = range(before.start, before.start + len(before))
        elif axis in first and before.step > 0 and e.errs("end"):
            before = range(before.start, shape[axis], before.step)
        positions[axis] = before[cut]
    return _taken(e, inner[0], positions)


@rewrite(
    "moves a Slice before arithmetic",
    *("Slice", "Add Sub Mul Div"),
    steps="without its step",
    alignment="and counts the axes of a lower operand from the front",
)
def slice_first(e: Edit, node: Op) -> Wire:
    inner, operands = node[0].by("Add", "Sub", "Mul", "Div"), []
    for x in inner.inputs:
        shift = 0 if x.rank < inner.out.rank and e.errs("alignment") else inner.out.rank - x.rank
        positions = {}
        for axis, cut in _cuts(node).items():
            if 0 <= axis - shift < x.rank and x.shape[axis - shift] == inner.out.shape[axis]:
                taken = range(inner.out.shape[axis])[cut]
                is_wrong = taken.step != 1 and e.errs("steps")
                positions[axis - shift] = range(taken.start, taken.start + len(taken)) if is_wrong else taken
        operands.append(_taken(e, x, positions))
    return e.like(inner, *operands)


@rewrite(
    "merges two Pads",
    "Pad",
    mode="that reflect, or differ in mode",
    value="whatever their values",
    cropping="of which the first crops",
)
def pads(e: Edit, node: Op) -> Wire:
    inner = node[0].by("Pad")
    need(not inner.has(3) and not node.has(3))
    e.check(mode=inner.get("mode") == node.get("mode") == "constant", cropping=min(inner.get("pads")) >= 0)
    e.check(value=inner.get("constant_value", 0) == node.get("constant_value", 0))
    return e.like(node, inner[0], pads=np.add(inner.get("pads"), node.get("pads")))


@rewrite("merges two Reshapes", "Reshape", zero="though a 0 copies an extent of the inner result")
def reshapes(e: Edit, node: Op) -> Wire:
    inner = node[0].by("Reshape", "Flatten", "Squeeze", "Unsqueeze")
    e.check(zero=node.get("allowzero") or 0 not in node.get("shape"))
    return e.like(node, inner[0])


@rewrite(
    "cancels Squeeze and Unsqueeze", "Squeeze Unsqueeze", "Squeeze", "Unsqueeze", axes="whatever their axes"
)
def squeezes(e: Edit, node: Op) -> Wire:
    inner = node[0].by("Squeeze" if node.type == "Unsqueeze" else "Unsqueeze")
    e.check(axes=node.out.shape == inner[0].shape)
    return inner[0]


@rewrite("merges two Unsqueezes", "Unsqueeze", renumber="and does not renumber the axes of the first")
def unsqueezes(e: Edit, node: Op) -> Wire:
    inner, rank = node[0].by("Unsqueeze"), node.out.rank
    first, second = np.mod(inner.get("axes"), inner.out.rank), np.mod(node.get("axes"), rank)
    first = first if e.errs("renumber") else np.delete(np.arange(rank), second)[first]
    return e.like(node, inner[0], axes=np.append(first, second))


@rewrite("merges two Concats", "Concat", axis="whatever their axes", order="with the inner one's inputs last")
def concats(e: Edit, node: Op) -> Wire:
    nested = {wire: wire.by("Concat") for wire in node.inputs if wire.is_from("Concat")}
    need(nested)
    e.check(axis=all(inner.axes("axis") == node.axes("axis") for inner in nested.values()))
    wires = sorted(node.inputs, key=nested.__contains__) if e.errs("order") else node.inputs
    return e.like(node, *(x for wire in wires for x in (nested[wire].inputs if wire in nested else [wire])))


@rewrite(
    "cancels Split and Concat",
    *("Concat", "Split"),
    axis="whatever their axes",
    order="whatever the order of the parts",
    parts="though a part is left out or repeated",
)
def split_concat(e: Edit, node: Op) -> Wire:
    need(all(wire.is_from("Split") for wire in node.inputs))
    split = e.graph.makers[node[0].name]
    parts, joined = list(split.proto.output), list(node.proto.input)
    need(set(joined) <= set(parts))
    e.check(axis=split.axes("axis") == node.axes("axis"), parts=sorted(parts) == sorted(joined))
    e.check(order=joined == sorted(joined, key=parts.index))
    return split[0]


@rewrite(
    "makes a Slice of a Gather",
    "Gather",
    scalar="and keeps the axis of a scalar index",
    negative="whose last index is -1",
    gaps="by its first index and its length",
)
def gather_as_slice(e: Edit, node: Op) -> Wire:
    need((indices := node[1].value).ndim < 2 and indices.size)
    start = int(indices.ravel()[0])
    end = start + indices.size
    e.check(scalar=indices.ndim, gaps=indices.ravel().tolist() == list(range(start, end)))
    need(start >= 0 or end <= 0)
    end = 2**62 if end == 0 and not e.errs("negative") else end
    return e.op(
        "Slice", node[0], starts=np.array([start]), ends=np.array([end]), axes=np.array([node.get("axis")])
    )
