"""Identities of arithmetic and logic that optimisers apply, and nodes that they take to do nothing."""

from onnx_conformance.graphs.book import Body, Chain, PatternBook, rows
from onnx_conformance.graphs.tracing import Traced, Tracer
from onnx_conformance.values.types import BY_NAME

recipe = PatternBook(tag="algebra_patterns")


def _size(g: Tracer, x: Traced) -> Traced:
    return g.leaf(abs(x.array), "fed")


def _with_nan(g: Tracer, x: Traced) -> Traced:
    values = x.array.copy()
    values.flat[::3] = float("nan")
    return g.leaf(values, "fed")


def _counts(g: Tracer, x: Traced) -> Traced:
    return g.leaf(g.s.integers(x.shape, 1, 40, "int32"), "fed")


def _cast(*types: str) -> Chain:
    def body(g: Tracer, x: Traced) -> Traced:
        for type_ in types:
            x = g.Cast(x, to=BY_NAME[type_])
        return x

    return body


def _labels(g: Tracer, x: Traced) -> Traced:
    codes = g.leaf(g.s.integers(x.shape, 0, 3, "int64"), "fed")
    words = g.LabelEncoder(codes, keys_int64s=[0, 1, 2], values_strings=["a", "b", "c"], default_string="b")
    return g.LabelEncoder(words, keys_strings=["b", "c"], values_int64s=[7, 8], default_int64=9)


IDENTITY = "An identity of arithmetic holds only for the operands, shapes and types that it is true of."
recipe.add(
    IDENTITY,
    (3, 4),
    rows,
    {
        "reciprocal_times": lambda g, x: g.Div(1, x) * g.like(x),
        "plus_zero": lambda g, x: g.Abs(x + 0),
        "times_one": lambda g, x: g.Abs(x * 1),
        "scale_scale": lambda g, x: x * g.row(x) * g.row(x),
        "shift_scale": lambda g, x: (x + g.row(x)) * g.row(x),
        "square": lambda g, x: x**2,
        "not_where": lambda g, x: g.Where(g.Not(g.Less(x, 0.5)), x, g.like(x)),
    },
)
recipe.add(
    IDENTITY,
    (3, 4),
    rows,
    {
        "minus_zero": lambda g, x: g.Abs(x - 0),
        "zero_minus": lambda g, x: g.Relu(g.Sub(0, x)),
        "over_one": lambda g, x: g.Abs(x / 1),
        "times_zero": lambda g, x: x * 0 + g.row(x),
        "zeros_widen": lambda g, x: g.Abs(g.fed(1, x.extent(-1)) + g.literal(x.array * 0)),
        "ones_widen": lambda g, x: g.Abs(g.fed(1) * g.literal(x.array * 0 + 1)),
        "nearly_zero": lambda g, x: x * 2.0**-30 + 2.0**-30,
        "nearly_one": lambda g, x: x * (1 + 2.0**-11) - x,
        "over_constant": lambda g, x: x / 3,
        "over_over": lambda g, x: x / g.row(x) / g.row(x),
        "times_over": lambda g, x: x * 3 / 2,
        "integers_over_times": lambda g, x: _counts(g, x) / 4 * 4,
        "shift_shift": lambda g, x: x + g.row(x) + g.row(x),
        "minus_minus": lambda g, x: g.row(x) - (g.row(x) - x),
        "scale_shift": lambda g, x: x * g.row(x) + g.row(x),
        "common_factor": lambda g, x: x * g.row(x) + x * g.row(x),
        "plus_negated": lambda g, x: x + -g.like(x),
        "negated_twice": lambda g, x: g.Neg(-x),
        "minus_itself": lambda g, x: x - x + g.row(x),
        "first_power": lambda g, x: g.Abs(x**1),
        "zeroth_power": lambda g, x: x**0 + g.row(x),
        "root_by_power": lambda g, x: _size(g, x) ** 0.5,
        "inverse_root_by_power": lambda g, x: _size(g, x) ** -0.5,
        "inverse_by_power": lambda g, x: x**-1,
        "power_of_power": lambda g, x: (x**2) ** 0.5,
        "root_of_square": lambda g, x: g.Sqrt(x * x),
        "over_root": lambda g, x: x / g.Sqrt(_size(g, x)),
        "log_of_exp": lambda g, x: g.Log(g.Exp(x)),
        "abs_of_negated": lambda g, x: g.Abs(-g.Abs(x)),
        "floor_of_quotient": lambda g, x: g.Floor(x / g.like(x)),
        "sum_of_sums": lambda g, x: g.Sum(g.Sum(x, g.row(x)), g.Sum(x)),
        "mean_of_means": lambda g, x: g.Mean(g.Mean(x, g.row(x)), g.like(x)),
        "maximum_of_maxima": lambda g, x: g.Max(g.Max(x, g.row(x)), g.row(x)),
        "expand_then_add": lambda g, x: g.Expand(g.fed(x.extent(-1)), shape=[2, *x.shape]) + x,
        "not_not": lambda g, x: g.Not(g.Not(g.Less(x, 1))),
        "not_less": lambda g, x: g.Not(g.Less(g.Floor(x), 1)),
        "not_comparisons_of_nan": lambda g, x: [
            g.Not(compare(_with_nan(g, x), 1))
            for compare in (g.Less, g.Greater, g.LessOrEqual, g.GreaterOrEqual)
        ],
        "not_equal": lambda g, x: g.Not(g.Equal(g.Floor(x), 0)),
        "not_where_twice": lambda g, x: (g.Where(flip := g.Not(g.Less(x, 1)), x, 2), g.Where(flip, 3, x)),
        "and_true_widens": lambda g, x: g.And(
            g.Less(g.fed(x.extent(-1)), 1), g.literal(x.array * 0 + 1, "bool")
        ),
        "where_constant": lambda g, x: g.Where(g.literal([True], "bool"), g.fed(x.extent(-1)), x),
        "where_same": lambda g, x: g.Where(g.Less(x, 1), row := g.fed(x.extent(-1)), row),
        "arg_max_of_softmax": lambda g, x: g.ArgMax(g.Softmax(x, axis=-1), axis=-1),
        "arg_max_of_negated": lambda g, x: g.ArgMax(-g.Exp(x), axis=-1),
        "arg_max_of_relu": lambda g, x: g.ArgMax(g.Relu(g.leaf(-abs(x.array), "fed")), axis=-1),
        "reduce_reduce": lambda g, x: g.ReduceSum(
            g.ReduceSum(g.fed(2, *x.shape), axes=[0], keepdims=0), axes=[1], keepdims=0
        ),
        "reduce_unsqueeze": lambda g, x: g.Unsqueeze(g.ReduceMax(x, axes=[1], keepdims=0), axes=[1]),
        "unsqueeze_reduce": lambda g, x: g.ReduceMean(g.Unsqueeze(x, axes=[0]), axes=[1], keepdims=0),
        "concat_reduce": lambda g, x: g.ReduceMin(g.Concat(x, g.like(x), axis=0), axes=[0]),
        "norm_of_unit_axis": lambda g, x: g.ReduceL2(g.fed(*x.shape, 1), axes=[-1]),
        "labels_of_labels": _labels,
    },
    minor=True,
)

CASTS = "A chain of casts loses what any type on the way cannot hold."
recipe.add(CASTS, (3, 4), rows, {"cast_through_bool": _cast("bool", "int32", "float32")})
recipe.add(
    CASTS,
    (3, 4),
    rows,
    {
        "cast_through_float16": lambda g, x: g.Cast(g.Transpose(_cast("float16")(g, x)), to=x.type),
        "cast_widen_narrow": _cast("float64", "float16"),
        "cast_floor_through_int8": lambda g, x: _cast("int8", "uint8", "float32")(g, g.Floor(x)),
        "cast_floor_through_uint32": lambda g, x: _cast("int32", "uint32", "int64")(g, g.Floor(x)),
        "cast_whole_to_bool": lambda g, x: _cast("int32", "bool")(g, g.Round(x)),
        "cast_for_two_readers": lambda g, x: (
            g.Cast(narrow := _cast("float16")(g, x), to=x.type),
            g.Cast(narrow, to=narrow.type),
        ),
        "cast_like_constant": lambda g, x: x * g.CastLike(g.literal(3, "int64"), x),
    },
    minor=True,
)

_IDLE: dict[str, Chain] = {
    "identity": lambda g, x: g.Identity(x),
    "dropout": lambda g, x: g.Dropout(x, 0.5),
    "cast": lambda g, x: g.Cast(x, to=x.type),
    "expand": lambda g, x: g.Expand(x, shape=[1, x.extent(-1)]),
    "slice": lambda g, x: g.Slice(x, starts=[0], ends=[2**63 - 1], axes=[-1], steps=[1]),
    "pad": lambda g, x: g.Pad(x, pads=[0] * 2 * x.ndim),
    "tile": lambda g, x: g.Tile(x, repeats=[1] * x.ndim),
    "concat": lambda g, x: g.Concat(x, g.const(0, *x.shape[1:]), axis=0),
    "split": lambda g, x: g.Split(x, axis=0, split=[x.extent(0)]),
    "flatten": lambda g, x: g.Flatten(x, axis=1),
    "gather": lambda g, x: g.Gather(x, g.setting(list(range(x.extent(0)))), axis=0),
    "resize": lambda g, x: g.Resize(x, scales=[1.0] * x.ndim, mode="nearest"),
    "reduce": lambda g, x: g.ReduceSum(x, axes=[], noop_with_empty_axes=1),
}


def _between(idle: Chain) -> Body:
    return lambda g, x: (g.Abs(idle(g, -x)), idle(g, x))


IDLE = "A node that does nothing may be dropped; one that only looks so may not."
recipe.add(IDLE, (3, 4), rows, {f"idle_{name}": _between(idle) for name, idle in _IDLE.items()}, minor=True)
recipe.add(
    IDLE,
    (3, 4),
    rows,
    {
        "dropout_with_mask": lambda g, x: [g.Identity(y) for y in g.node("Dropout", 2, -x)],
        "expand_raises_rank": lambda g, x: g.Abs(g.Expand(-x, shape=[1, *x.shape])),
        "expand_unit_axis": lambda g, x: g.Abs(g.Expand(g.fed(1, x.extent(-1)), shape=[3, 1])),
        "slice_reversed": lambda g, x: g.Abs(
            g.Slice(-x, starts=[-1], ends=[-(2**63)], axes=[-1], steps=[-1])
        ),
        "slice_all_but_last": lambda g, x: g.Abs(g.Slice(-x, starts=[0], ends=[-1], axes=[-1])),
        "pad_shifts": lambda g, x: g.Abs(g.Pad(-x, pads=[0, 1, 0, -1])),
        "gather_permutes": lambda g, x: g.Abs(
            g.Gather(-x, g.setting(list(range(x.extent(0)))[::-1]), axis=0)
        ),
        "resize_one_axis": lambda g, x: g.Abs(g.Resize(-x, scales=[1.0, 2.0], mode="linear")),
        "pool_of_one": lambda g, x: g.Abs(g.MaxPool(g.fed(1, *x.shape), kernel_shape=[1])),
        "identities_as_outputs": lambda g, x: (
            first := g.Identity(x),
            g.Identity(first),
            g.Identity(g.row(x)),
        ),
    },
    minor=True,
)
