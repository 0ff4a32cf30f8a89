"""Graphs in which a planner is tempted to reuse a buffer, or to compute in place."""

import random

from onnx_conformance.graphs.book import Body, Chain, Form, PatternBook, fixed
from onnx_conformance.graphs.tracing import Results, Traced, Tracer
from onnx_conformance.values.types import BY_NAME

recipe = PatternBook(tag="memory_patterns")

_PLANS, _PLAN_STEPS = 24, 14


def _whole(g: Tracer, x: Traced, most: int = 3) -> Traced:
    """Small whole numbers, which every type holds."""
    return g.leaf(g.s.repeating(x.shape, lambda shape: g.s.integers(shape, 1, most)), "fed")


def _through(g: Tracer, x: Traced, name: str) -> Traced:
    type_ = BY_NAME[name]
    if type_.bits > 16 or name in ("float16", "bool"):
        return g.Cast(g.Cast(x, to=type_), to=x.type)
    grid = g.literal(1), g.literal(0, type_)
    return g.DequantizeLinear(g.QuantizeLinear(x, *grid), *grid)


def _two_widths(first: str, second: str) -> Body:
    """A tensor of the first type is dead by the time that one of the second, with the same shape, is made."""

    def body(g: Tracer, x: Traced) -> Traced:
        whole = _whole(g, x)
        kept = _through(g, whole, first)
        return _through(g, kept + whole, second) - kept

    return body


def _unread(several: Chain) -> Body:
    """A node has an output that nothing reads, while values of many sizes die or stay alive around it."""

    def body(g: Tracer, x: Traced) -> Results:
        x = _whole(g, x, 200)
        doubled = g.Concat(negated := -x, negated, axis=0)
        alive = [g.ReduceMax(doubled, axes=[0]), g.Relu(doubled)]
        result = several(g, g.Concat(doubled, alive[0], axis=0))
        return g.Concat(result, *alive, axis=0)

    return body


_WITH_SPARE_OUTPUT: dict[str, Chain] = {
    "last_part": lambda g, x: g.node("Split", 2, x, axis=0, split=[x.extent(0) // 2 + 1, x.extent(0) // 2])[
        0
    ],
    "first_part": lambda g, x: g.node("Split", 2, x, axis=0, split=[x.extent(0) // 2, x.extent(0) // 2 + 1])[
        1
    ],
    "one_row": lambda g, x: g.node("Split", 2, x, axis=0, split=[x.extent(0) - 1, 1])[0],
    "indices": lambda g, x: g.Squeeze(
        g.node("MaxPool", 2, g.Unsqueeze(x, axes=[0]), kernel_shape=[1])[0], axes=[0]
    ),
    "mask": lambda g, x: g.node("Dropout", 2, x)[0],
    "statistics": lambda g, x: g.node("LayerNormalization", 3, x, g.row(x))[0],
}


def _plan(number: int) -> Body:
    """Nodes drawn by `number` alone, on values of a few sizes, so that many have the size of a dead one."""

    def body(g: Tracer, x: Traced) -> Traced:
        draw, rows = random.Random(number).getrandbits, x.extent(0)
        alive = [-_whole(g, x, 200)]
        for _ in range(_PLAN_STEPS):
            value, other = alive[draw(16) % len(alive)], alive[draw(16) % len(alive)]
            if draw(2):
                alive.remove(value)
            if value.extent(0) > rows:
                parts = g.node("Split", 2, value, axis=0, split=[value.extent(0) - rows, rows])
                alive += parts[: 1 + (not draw(2))]
            elif draw(1):
                alive.append(g.Concat(value, other, axis=0))
            else:
                alive.append(g.ReduceMax(value, axes=[0]) if draw(1) else -value)
        return g.Concat(*alive, axis=0)

    return body


def _view_then_in_place(view: Body) -> Body:
    def body(g: Tracer, x: Traced) -> Results:
        source = -x
        return g.Relu(view(g, source)), source * 2

    return body


def _in_place_then_captured(g: Tracer, x: Traced) -> Results:
    source = -x
    return g.Relu(source), *g.branch(g.flag(), lambda: source * 2, lambda: -source)


def _updated(g: Tracer, x: Traced, data: Traced) -> Results:
    return g.ScatterND(data, g.setting([[1]]), g.fed(1, x.extent(1)), reduction="add") - data


def _residuals(g: Tracer, x: Traced) -> Traced:
    first = g.Relu(x)
    second = -(first + x)
    return g.Abs(g.Relu(second - first) + second) - first


REUSE = "A buffer is reused only when its value is dead, and only for a value that fits into it."
_WIDTHS = [
    ("uint4", "uint8"),
    ("int8", "int4"),
    ("int4", "float8e4m3fn"),
    ("bool", "int8"),
    ("uint8", "uint16"),
    ("float16", "int32"),
    ("int32", "float64"),
]
recipe.add(
    REUSE,
    (24, 16),
    fixed,
    {f"reuse_{a}_for_{b}": _two_widths(a, b) for a, b in _WIDTHS},
    opset=21,
    minor=True,
)
recipe.add(
    REUSE,
    (16, 16),
    fixed,
    {f"unread_{name}": _unread(node) for name, node in _WITH_SPARE_OUTPUT.items()},
    minor=True,
)
_PLANNED = [Form(f"plan_{number}", "", _plan(number), later_runs=True) for number in range(1, _PLANS)]
recipe.add(REUSE, (16, 16), fixed, {"many_buffers": _plan(0)}, minor=True, forms=_PLANNED)
recipe.add(
    "A node may compute in place only on a value that nothing else reads, in this run or a later one.",
    (3, 4),
    fixed,
    {
        "in_place_after_reshape": _view_then_in_place(lambda g, x: g.Reshape(x, shape=[-1])),
        "in_place_after_identity": _view_then_in_place(lambda g, x: g.Identity(x)),
        "in_place_after_slice": _view_then_in_place(lambda g, x: g.Slice(x, starts=[1], ends=[3])),
        "in_place_after_split": _view_then_in_place(
            lambda g, x: g.node("Split", 2, x, axis=0, split=[1, x.extent(0) - 1])[1]
        ),
        "in_place_after_concat": _view_then_in_place(lambda g, x: g.Concat(x, g.like(x), axis=0)),
        "in_place_before_branch": _in_place_then_captured,
        "in_place_on_input": lambda g, x: (g.Relu(g.Unsqueeze(x, axes=[0])), -x),
        "in_place_on_constant": lambda g, x: g.Reshape(g.const(x.array.size), shape=g.Shape(x)) + x,
        "in_place_on_smaller": lambda g, x: -g.fed(x.extent(-1)) + -x,
        "scatter_into_constant": lambda g, x: _updated(g, x, g.const(*x.shape)),
        "scatter_into_shared": lambda g, x: _updated(g, x, -x),
        "scatter_into_zeros": lambda g, x: _updated(
            g, x, g.ConstantOfShape(g.Shape(x), value=g.s.tensor([0]))
        ),
        "concats_share_input": lambda g, x: [
            g.Concat(shared := g.Relu(x), -x, axis=0),
            g.Concat(g.Abs(x), shared, axis=0),
        ],
        "long_residuals": _residuals,
    },
    minor=True,
)
