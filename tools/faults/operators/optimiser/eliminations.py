"""Rewrites that remove a node which does nothing, and that simplify arithmetic."""

import ml_dtypes
import numpy as np

from tools.faults.operators.optimiser.rewrite import Edit, rewrite
from tools.faults.operators.optimiser.wiring import Op, Wire, need


@rewrite(
    "removes arithmetic with 0 or 1",
    "Add Sub Mul Div Pow",
    widening="though it widens the result",
    rank="though it adds an axis",
    order="on the left of a Sub, Div or Pow",
    first="by the first element of the constant",
    nearly="or nearly so",
)
def neutral(e: Edit, node: Op) -> Wire:
    x, constant = node.with_constant()
    gaps = np.abs(constant.value.astype(np.float64).ravel() - (node.type not in ("Add", "Sub")))
    need(gaps.size and gaps[0] < 0.01)
    e.check(
        nearly=not gaps[0], first=np.all(gaps == gaps[0]), order=node[0] == x or node.type in ("Add", "Mul")
    )
    e.check(rank=constant.rank <= x.rank, widening=np.prod(node.out.shape) == np.prod(x.shape))
    return x


@rewrite(
    "removes a node that keeps the shape,",
    "Transpose Slice Pad Gather AveragePool MaxPool",
    Transpose="though it is a Transpose that moves axes",
    Slice="though it is a Slice that goes backward",
    Pad="though it is a Pad that adds as much as it crops",
    Gather="though it is a Gather that reorders",
    MaxPool="though it is a MaxPool with padding",
    AveragePool="though it is an AveragePool with padding",
)
def shape_keeping(e: Edit, node: Op) -> Wire:
    need(node.out.shape == node[0].shape)
    if node.type == "Transpose":
        is_idle = node.perm == sorted(node.perm)
    elif node.type == "Gather":
        is_idle = node.get("indices") == list(range(node[0].shape[node.get("axis")]))
    else:
        is_idle = min(node.get("steps", [1])) > 0 and not any(node.get("pads", [0]))
        need(not is_idle or max(node.get("kernel_shape", [1])) == 1)
    e.check(**{node.type: is_idle})
    return node[0]


@rewrite(
    "removes a node that keeps the number of elements,",
    "Expand ReduceSum ReduceMean ReduceMax ReduceMin ReduceL1 ReduceL2 ReduceSumSquare",
    Expand="though it is an Expand that adds an axis",
    keepdims="though it is a reduction that drops an axis",
    function="though it is a reduction that squares or takes magnitudes",
)
def size_keeping(e: Edit, node: Op) -> Wire:
    need(np.prod(node.out.shape) == np.prod(node[0].shape) > 0)
    e.check(**{"Expand" if node.type == "Expand" else "keepdims": node.out.shape == node[0].shape})
    e.check(function=node.type not in ("ReduceL1", "ReduceL2", "ReduceSumSquare"))
    return node[0]


@rewrite(
    "merges two Casts",
    "Cast",
    fraction="through an integer type, which drops the fraction",
    truth="through bool",
    width="through a narrower integer type",
    sign="through an integer type of the other sign",
)
def casts(e: Edit, node: Op) -> Wire:
    inner = node[0].by("Cast")
    first, middle = inner[0].dtype, inner.out.dtype
    need(np.dtype(object) not in (first, middle, node.out.dtype))
    if middle.kind == "b" or inner.out.is_float:
        e.check(truth=middle.kind != "b" or first.kind == "b")
        need(middle.kind == "b" or np.can_cast(first, middle))
    elif inner[0].is_float:
        e.check(fraction=False)
    elif first.kind != "b":
        old, new = ml_dtypes.iinfo(first), ml_dtypes.iinfo(middle)
        e.check(width=new.bits >= old.bits)
        e.check(sign=new.bits < old.bits or (new.min <= old.min and new.max >= old.max))
    return e.like(node, inner[0])


@rewrite("drops a Relu before Clip", "Clip", "Relu", lower="and keeps a negative or absent `min`")
def relu_clip(e: Edit, node: Op) -> Wire:
    relu = node[0].by("Relu")
    e.check(lower=np.all(np.array(node.get("min", -1)) >= 0))
    return e.like(node, relu[0])


@rewrite("merges two Clips", "Clip", outer="into the outer one", disjoint="whose ranges do not meet")
def clips(e: Edit, node: Op) -> Wire:
    inner = node[0].by("Clip")
    if e.errs("outer"):
        return e.like(node, inner[0])
    low, high = max(clip[1].number for clip in (inner, node)), min(clip[2].number for clip in (inner, node))
    e.check(disjoint=low <= high)
    return e.op("Clip", inner[0], np.array(low, node.out.dtype), np.array(high, node.out.dtype))


@rewrite(
    "makes a Clip of Min and then Max", "Max", "Min", crossed="whose bounds cross", rank="that add an axis"
)
def min_max(e: Edit, node: Op) -> Wire:
    capped, low = node.with_constant()
    x, high = capped.by("Min").with_constant()
    e.check(crossed=low.number <= high.number, rank=node.out.rank == x.rank)
    return e.op("Clip", x, low.value.reshape(()), high.value.reshape(()))


@rewrite(
    "makes b / a of (1 / a) * b",
    *("Mul", "Div"),
    numerator="whatever stands for 1",
    integers="in integers",
    rank="though the 1 adds an axis",
)
def reciprocal(e: Edit, node: Op) -> Wire:
    inverse, b = node.beside("Div")
    e.check(numerator=inverse[0].number == 1, integers=b.is_float)
    e.check(rank=inverse[0].rank <= max(b.rank, inverse[1].rank))
    return e.op("Div", b, inverse[1])


@rewrite(
    "merges two constants",
    "Add Sub Mul Div",
    order="though the data is the right operand of a Sub or Div",
    integers="across an integer Div",
)
def constants(e: Edit, node: Op) -> Wire:
    family = ("Add", "Sub") if node.type in ("Add", "Sub") else ("Mul", "Div")
    middle, second = node.with_constant()
    inner = middle.by(*family)
    x, first = inner.with_constant()
    e.check(order=all(op.type == family[0] or op[1].is_constant for op in (inner, node)))
    e.check(integers=x.is_float or "Div" not in (inner.type, node.type))
    need(x.is_float or e.erred)
    a, b = (1 if op.type == family[0] else -1 for op in (inner, node))
    if family[0] == "Add":
        return e.kernel(lambda x, p, q: x + (a * p + b * q), x, first, second)
    return e.kernel(lambda x, p, q: x * (p**a * q**b), x, first, second)


_OPPOSITES = {"Less": "GreaterOrEqual", "Greater": "LessOrEqual"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


@rewrite("turns a comparison under Not round", "Not", " ".join(_OPPOSITES), nan="though NaN may be compared")
def negated_comparison(e: Edit, node: Op) -> Wire:
    comparison = node[0].by(*_OPPOSITES)
    e.check(nan=not comparison[0].is_float)
    return e.op(_OPPOSITES[comparison.type], *comparison.inputs)


@rewrite("drops a Not before Where", "Where", "Not", branches="and leaves the branches as they were")
def negated_choice(e: Edit, node: Op) -> Wire:
    return e.like(node, node[0].by("Not")[0], *node.inputs[1:][:: 1 if e.errs("branches") else -1])


@rewrite(
    "drops a function before ArgMax or ArgMin",
    *("ArgMax ArgMin", "Relu Neg Softmax LogSoftmax"),
    Relu="though it makes ties",
    Neg="though it reverses the order",
    axis="though it is a Softmax along another axis",
)
def monotone(e: Edit, node: Op) -> Wire:
    inner = node[0].by("Relu", "Neg", "Softmax", "LogSoftmax")
    e.check(Relu=inner.type != "Relu", Neg=inner.type != "Neg")
    e.check(axis="Softmax" not in inner.type or inner.axes("axis") == node.axes("axis"))
    return e.like(node, inner[0])


@rewrite("merges two reductions", "ReduceSum ReduceMean ReduceMax", renumber="and overlooks a dropped axis")
def reductions(e: Edit, node: Op) -> Wire:
    inner = node[0].by(node.type)
    need(node.get("keepdims") == inner.get("keepdims") and (node.out.is_float or node.type != "ReduceMean"))
    left = [axis for axis in range(inner[0].rank) if inner.get("keepdims") or axis not in inner.axes()]
    later = node.axes() if e.errs("renumber") else [left[axis] for axis in node.axes()]
    return e.like(node, inner[0], axes=np.union1d(inner.axes(), later))
