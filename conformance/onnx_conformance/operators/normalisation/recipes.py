"""Normalisation by mean and variance, by a norm, and across neighbouring channels."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from onnx import TensorProto

from onnx_conformance.recipes import EVERY, INF, LONG, NAN, Case, Const, Graph, RecipeBook, Subject
from onnx_conformance.recipes.pairs import Choice
from onnx_conformance.recipes.tabled import (
    ALONG_ONE_AXIS,
    AXIS_OF,
    VAST,
    Extents,
    Lines,
    Turn,
    at_real_sizes,
    in_later_runs,
    in_pairs,
    peaked,
    with_ones,
)
from onnx_conformance.values import Array

recipe = RecipeBook(tag="normalisation")

BATCH, INSTANCE, GROUP = "BatchNormalization", "InstanceNormalization", "GroupNormalization"
LAYER, RMS, MVN = "LayerNormalization", "RMSNormalization", "MeanVarianceNormalization"
_SMALL = 2.0**-9  # scales the variance of ordinary data to about the default epsilon


def _data(s: Subject, shape: Sequence[int], times: float = 1, type_: str | None = None) -> Array:
    """Elements whose signs alternate along the last axis, so that no mean is large beside the spread."""
    signs = np.where(np.arange(shape[-1]) % 2, -0.75, 1)
    return s.tensor(s.uniform(shape, 0.5, 3, "float64") * signs * times, type_)


def _weights(s: Subject, shape: int | Sequence[int], type_: str | None = None) -> Const:
    return Const(s.spread(shape, 0.5, 2, type_))


def _batch(
    s: Subject,
    x: Array,
    *,
    each: Sequence[int] | None = None,
    variance: float = 1,
    affine_type: str | None = None,
    moment_type: str | None = None,
    **attributes: Any,
) -> Case:
    """A node in test mode, unless the attributes say otherwise. `each` is the shape of the parameters."""
    shape = each or x.shape[1:2] or (1,)
    legacy = {"is_test": 1} if s.has("is_test") else {}
    legacy_inputs = {"consumed_inputs": [0, 0, 0, 1, 1]} if s.version == 1 else {}
    affine = (_weights(s, shape, affine_type) for _ in range(2))
    moments = (
        _weights(s, shape, moment_type),
        Const(s.uniform(shape, variance / 2, variance * 2, moment_type)),
    )
    return Case(x, *affine, *moments, **(legacy | legacy_inputs | attributes))


def _as_inputs(case: Case) -> Case:
    return Case(*(x.value if isinstance(x, Const) else x for x in case.inputs), **case.operands)


@recipe(BATCH, types=EVERY, name="values")
def batch_values(s: Subject) -> Case:
    """In test mode each channel is normalised by the given mean and variance, then scaled and shifted."""
    return _batch(s, s.numbers((2, 3, 2, 2)))


@recipe(BATCH, types=EVERY, over="T1", since=15)
def affine_type(s: Subject) -> Case:
    """Scale and bias may have another type than the input."""
    return _batch(s, s.numbers((2, 3, 2), "float32"), moment_type="float32")


@recipe(BATCH, types=EVERY, over="U", since=14, until=14)
@recipe(BATCH, types=EVERY, over="T2", since=15)
def moment_type(s: Subject) -> Iterator[Case]:
    """Mean and variance may have another type than the input, which the running ones keep."""
    x = _data(s, (2, 3, 2), type_="float32")
    yield _batch(s, x, affine_type="float32")
    yield _batch(s, x, affine_type="float32", training_mode=1).outputs(3).training().named("training")


@recipe(BATCH)
def inference(s: Subject) -> Iterator[Case]:
    x = s.numbers((2, 3, 1, 2))
    yield _batch(s, x, variance=1e-5).named(
        "default_epsilon", "The default epsilon, 1e-5, is added under the root."
    )
    yield _batch(s, x, epsilon=0.5).named("epsilon", "`epsilon` is added under the root.")
    yield _batch(s, x, variance=1e-5, epsilon=0.0).named(
        "zero_epsilon", "An epsilon of 0 is not the default."
    )
    yield _batch(s, x, momentum=0.5).named("momentum", "`momentum` has no effect in test mode.")
    yield _batch(s, x, training_mode=0).named("stated", "`training_mode` 0 is test mode.")
    yield _as_inputs(_batch(s, x)).named("inputs", "The parameters may be graph inputs.")
    special = s.tensor([NAN, 1, INF, -INF]).reshape(1, 1, 2, 2)
    case = _batch(s, special).checks("ieee.nan")
    yield case.named("non_finite", "NaN and the infinities affect only their own element.")


@recipe(BATCH, name="shape")
def batch_shape(s: Subject) -> Iterator[Case]:
    """The channels are the second axis, whatever follows it."""
    shapes: dict[str, tuple[int, ...]] = {
        "row": (1, 1, 1, LONG),
        "channels": (1, 19, 1, 2),
        "square": (3, 3, 1, 3),
        "empty_batch": (0, 2, 2, 2),
    }
    if s.version > 1:
        shapes |= {"rank_2": (3, 4), "rank_3": (2, 3, 3), "rank_5": (1, 2, 2, 2, 2)}
    for name, shape in shapes.items():
        yield _batch(s, s.numbers(shape)).named(name)
    if s.version >= 9:
        yield _batch(s, s.numbers(5)).named("rank_1", "An input of rank 1 has one channel.")


@recipe(BATCH, until=6, name="spatial")
def early_spatial(s: Subject) -> Case:
    """In test mode no statistics are computed, so `spatial` has no effect."""
    return _batch(s, s.numbers((2, 2, 2, 3)), spatial=0)


@recipe(BATCH, since=7, until=7)
def spatial(s: Subject) -> Iterator[Case]:
    """Without `spatial`, each element of an image has parameters of its own."""
    yield _batch(s, s.numbers((2, 2, 2, 3)), each=(2, 2, 3), spatial=0).named("off")
    yield _batch(s, s.numbers((2, 2, 2, 3)), spatial=1).named(
        "on", "With `spatial`, each channel has its parameters."
    )


@recipe(BATCH, since=14, types=EVERY)
def training(s: Subject) -> Case:
    """Training uses the batch's mean and population variance, and blends them into the running ones."""
    shape = (2, 3, 2) if s.terms < 16 else (2, 3, 2, 2)
    return _batch(s, _data(s, shape), training_mode=1).outputs(3).training()


@recipe(BATCH, since=14, name="training")
def training_attributes(s: Subject) -> Iterator[Case]:
    def trained(x: Array, **attributes: Any) -> Case:
        return _batch(s, x, training_mode=1, **attributes).outputs(3).training()

    x = _data(s, (2, 3, 4))
    yield trained(x, momentum=0.25).named("momentum", "`momentum` is the share of the old statistics.")
    yield trained(x, epsilon=2.0).named(
        "epsilon", "`epsilon` enters the output but not the running variance."
    )
    yield trained(_data(s, (2, 3, 4), _SMALL)).named(
        "default_epsilon", "The default epsilon applies in training."
    )
    yield trained(_data(s, (3, 6)).T.copy()).named(
        "rank_2", "With no spatial axes the statistics run over the batch."
    )
    case = _as_inputs(trained(x)).outputs(3).training()
    yield case.named("inputs", "The running statistics may be graph inputs.")


@recipe(BATCH, since=14)
def training_output_alone(s: Subject) -> Case:
    """In training mode the batch's statistics are used, though the running ones are not asked for."""
    case = _batch(s, _data(s, (2, 3, 4)) + s.tensor(2), training_mode=1)
    return case.outputs([True, False, False]).training()


@recipe(BATCH, since=15, types=["float16"])
def wide_statistics(s: Subject) -> Case:
    """The statistics of float16 are computed in float32, where the squares do not overflow."""
    return _batch(s, _data(s, (2, 2, 4), 256), moment_type="float32", training_mode=1).outputs(3).training()


@recipe(BATCH, until=9)
def early_training(s: Subject) -> Case:
    """The text does not define the variances that training gives; here they are those of the population."""
    case = _batch(s, _data(s, (2, 3, 2, 2)), is_test=None)
    return _as_inputs(case).outputs(5).training().may_ask("batchnorm-early-training")


@recipe(BATCH, since=7, until=9)
def running_mean(s: Subject) -> Iterator[Graph]:
    """Five outputs mean training, in which `momentum` is the share of the old running mean."""
    values = _as_inputs(_batch(s, _data(s, (2, 3, 2, 2)))).inputs
    inputs = dict(zip(("X", "scale", "B", "mean", "var"), values, strict=True))
    for name, attributes in (("", ""), ("momentum", "<momentum = 0.25>")):
        node = f"Y, new_mean, new_var, saved_mean, saved_var = {BATCH} {attributes} ({', '.join(inputs)})"
        yield Graph(node, "Y new_mean", **inputs).training().named(name)


def _mean_variance(s: Subject, x: Array, **attributes: Any) -> Case:
    case = Case(x, **attributes)
    # The checker infers through the function body, which assumes float32 and stated axes.
    return case.despite_checker() if s.version < 29 and (s.type.name != "float32" or not attributes) else case


def _normalised(s: Subject, x: Array, **attributes: Any) -> Case:
    """A node that takes its statistics from x: along the last axis at least, and apart for each image."""
    if s.op == MVN:
        return _mean_variance(s, x, **({"axes": [x.ndim - 1]} | attributes))
    if s.op in (LAYER, RMS):
        shape: Sequence[int] = x.shape[attributes.get("axis", -1) :]
    elif s.op == GROUP:
        groups = attributes.setdefault("num_groups", x.shape[1])
        shape = (groups if s.version == 18 else x.shape[1],)
    else:
        shape = x.shape[1:2]
    return Case(x, *(_weights(s, shape) for _ in range(1 if s.op == RMS else 2)), **attributes)


@recipe(INSTANCE, GROUP, LAYER, RMS, MVN, types=EVERY)
def values(s: Subject) -> Case:
    """With its defaults, the operator normalises each set of elements by that set's own statistics."""
    narrow = s.terms < 16
    if s.op == MVN:
        return _mean_variance(s, _data(s, (2, 3, 1, 2) if narrow else (2, 3, 2, 2)))
    if s.op == GROUP:
        return _normalised(s, _data(s, (2, 4, 1, 2 if narrow else 3)), num_groups=2)
    return _normalised(s, _data(s, (2, 2, 2, 2) if narrow and s.op == INSTANCE else (2, 2, 2, 4)))


@recipe(INSTANCE, GROUP, LAYER, RMS)
def epsilon(s: Subject) -> Iterator[Case]:
    """`epsilon` is added to the variance, under the root."""
    shape = (1, 2, 1, 6)
    yield _normalised(s, _data(s, shape), epsilon=2.0)
    yield _normalised(s, _data(s, shape, _SMALL)).named("default", "The default epsilon is 1e-5.")
    yield _normalised(s, _data(s, shape, _SMALL), epsilon=0.0).named(
        "zero", "An epsilon of 0 is not the default."
    )
    yield _normalised(s, s.tensor(np.zeros(shape))).named(
        "zeros", "Epsilon keeps a variance of 0 from giving NaN."
    )


@recipe(INSTANCE, GROUP, LAYER, RMS, MVN)
def extent(s: Subject) -> Iterator[Case]:
    yield _normalised(s, _data(s, (1, 1, 1, LONG))).named("long", "A set of 67 elements loses none.")
    yield _normalised(s, _data(s, (1, 19, 1, 2))).named(
        "many", "Each of many small sets has its own statistics."
    )
    empty = _normalised(s, _data(s, (0, 2, 1, 4))).may_ask("body-misses-shape")
    yield empty.named("empty_batch", "An empty batch gives an empty output.")
    yield _normalised(s, _data(s, (1, 2, 1, 6)) + s.tensor(4)).named(
        "offset", "The mean may be larger than the spread."
    )
    x = _data(s, (2, 2, 1, 4))
    x[0, 1, 0, 2] = NAN
    yield _normalised(s, x).checks("ieee.nan").named("nan", "NaN spreads over its own set and no other.")
    if s.op != MVN:
        yield _as_inputs(_normalised(s, _data(s, (2, 2, 1, 4)))).named(
            "inputs", "The parameters may be graph inputs."
        )


@recipe(INSTANCE, GROUP, since=6)
def rank(s: Subject) -> Iterator[Case]:
    """The statistics run over any number of spatial axes."""
    groups = {"num_groups": 2} if s.op == GROUP else {}
    yield _normalised(s, _data(s, (2, 4, 3)), **groups).named("3")
    yield _normalised(s, _data(s, (1, 4, 2, 2, 2)), **groups).named("5")


@recipe(GROUP)
def num_groups(s: Subject) -> Iterator[Case]:
    """Neighbouring channels form a group. In version 18 a group shares its scale and bias."""
    for count in (1, 2, 3, 6):
        yield _normalised(s, _data(s, (2, 6, 1, 2)), num_groups=count).named(str(count))


@recipe(LAYER, RMS)
def axis(s: Subject) -> Iterator[Case]:
    """The statistics run over `axis` and every later axis."""
    for first in range(-3, 3):
        case = _normalised(s, _data(s, (2, 3, 4)), axis=first).outputs(3 if s.op == LAYER else 1)
        yield case.named(str(first).replace("-", "minus_"))
    yield _normalised(s, _data(s, (6,))).named("rank_1")
    yield _normalised(s, _data(s, (3, 1), 0.25), epsilon=0.5).named("length_1")


@recipe(LAYER)
def axis_after_sum(s: Subject) -> Graph:
    """After a residual sum, the statistics still run over every axis from `axis` on."""
    x, skip = (_data(s, (2, 6, 1)) for _ in range(2))
    nodes = f"S = Add(X, Skip) Y = {LAYER} <axis = 1> (S, Scale, B)"
    return Graph(nodes, "Y", X=x, Skip=skip, Scale=_weights(s, (1,)), B=_weights(s, (1,))).rewritable()


@recipe(LAYER, RMS)
def broadcast(s: Subject) -> Iterator[Case]:
    """The parameters are broadcast to the input."""
    shapes: dict[str, tuple[int, ...]] = {"scalar": (), "last": (4,), "column": (3, 1)}
    if s.op == LAYER:
        shapes |= {"leading_one": (1, 3, 4), "batch": (2, 1, 4)}
    for name, shape in shapes.items():
        parameters = [_weights(s, shape) for _ in range(2 if s.op == LAYER else 1)]
        case = Case(_data(s, (2, 3, 4)), *parameters, axis=1).may_ask("body-misses-shape")
        yield case.tagged("shape").named(name)


@recipe(LAYER)
def optional(s: Subject) -> Iterator[Case]:
    x, scale = _data(s, (3, 4)), _weights(s, 4)
    yield Case(x, scale).named("no_bias", "The bias may be left out.")
    yield Case(x, scale).outputs(2).named("mean", "The mean may be asked for alone.")
    case = Case(x, scale, epsilon=2.0).outputs([True, False, True])
    yield case.named("inverse", "The inverse deviation includes epsilon.")


@recipe(LAYER, types=EVERY)
def statistics(s: Subject) -> Iterator[Case]:
    """The mean and the inverse deviation have the type that `stash_type` names."""
    yield _normalised(s, _data(s, (3, 4))).outputs(3)
    if s.type.name in ("float32", "bfloat16"):
        yield _normalised(s, _data(s, (3, 4)), stash_type=TensorProto.BFLOAT16).outputs(3).named("bfloat16")


@recipe(LAYER, RMS, types=["float16"])
@recipe(GROUP, since=21, types=["float16"])
@recipe(MVN, since=29, types=["float16"])
def large_squares(s: Subject) -> Case:
    """The statistics of float16 are computed in float32, where the squares do not overflow."""
    return _normalised(s, _data(s, (1, 2, 1, 6), 512))


@recipe(RMS, GROUP, since=21, types=["float32", "float64"])
def stash_float64(s: Subject) -> Iterator[Case]:
    """With a `stash_type` of float64, the first stage has that type's precision and range."""
    if s.type.bits == 64:
        yield _normalised(s, _data(s, (1, 2, 1, 6)), stash_type=TensorProto.DOUBLE)
    yield _normalised(s, _data(s, (1, 2, 1, 6), 2.0**70), stash_type=TensorProto.DOUBLE).named("large")


@recipe(RMS, types=EVERY, over="V")
def scale_type(s: Subject) -> Case:
    """The output has the type of the scale."""
    return Case(_data(s, (3, 4), type_="float16" if s.type.name == "float32" else "float32"), _weights(s, 4))


@recipe(MVN)
def axes(s: Subject) -> Iterator[Case]:
    """The statistics run over `axes`."""
    x = _data(s, (2, 3, 2, 2))
    chosen = {
        "instance": [2, 3],
        "across_channels": [1, 2, 3],
        "all": [0, 1, 2, 3],
        "apart": [3, 1],
        "default": [0, 2, 3],
    }
    if s.version >= 29:
        chosen |= {"negative": [-1, -4], "empty": []}
    for name, listed in chosen.items():
        yield Case(x, axes=listed).named(name)
    yield Case(_data(s, (3, 4)).T.copy(), axes=[0]).named("rank_2")
    yield _mean_variance(s, _data(s, (2, 2, 2, 2, 2)).swapaxes(3, 4).copy()).named(
        "rank_5", "The default axes leave a fifth axis apart."
    )


@recipe(MVN, since=13, name="epsilon")
def mvn_epsilon(s: Subject) -> Iterator[Case]:
    """Epsilon is added to the deviation, after the root."""
    yield _normalised(s, _data(s, (2, 6), 2.0**-30)).named("default")
    yield _normalised(s, _data(s, (2, 6)), epsilon=0.5)
    yield _normalised(s, _data(s, (2, 6), 2.0**-30), epsilon=0.0).named("zero")


@recipe(MVN, name="small")
def mvn_small(s: Subject) -> Case:
    """A small variance is not swamped by an epsilon under the root."""
    return _normalised(s, _data(s, (2, 6), 2.0**-8))


@recipe("MeanVarianceNormalization", since=29, tag="lookalikes")
def lone_negative_axis(s: Subject) -> Case:
    """A lone axis of -1 is the last one, in a tensor whose axes are equally long."""
    return Case(s.uniform((3, 3, 3), 0.25, 4), axes=[-1])


@recipe("LRN", types=EVERY, name="values")
def lrn_values(s: Subject) -> Case:
    """By default alpha is 0.0001, beta 0.75 and bias 1."""
    if s.type.name == "float16":  # in which the default alpha, divided by the size, is subnormal
        return Case(s.spread((2, 4, 1, 3), 1, 3), size=3, alpha=0.75).named(
            "", "By default beta is 0.75 and bias 1."
        )
    return Case(s.spread((2, 4, 1, 3), 40, 120), size=3)


@recipe("LRN", types=["float64"])
def precision(s: Subject) -> Case:
    """Where alpha divided by the size is exact, the result has the precision of its type."""
    return Case(s.spread((1, 5, 1, 3), 1, 3), size=4, alpha=1.5)


@recipe("LRN")
def region(s: Subject) -> Iterator[Case]:
    """The region has `size` channels, the odd one after the centre. The divisor is always `size`."""
    for size in (1, 2, 4, 5, 9):
        yield Case(s.spread((1, 6, 1, 2), 1, 3), size=size, alpha=1.5).named(f"size_{size}")
    shapes: dict[str, tuple[int, ...]] = {
        "rank_3": (2, 4, 3),
        "rank_5": (1, 4, 2, 1, 2),
        "one_channel": (2, 1, 2, 2),
        "channels": (1, 19, 1, 2),
    }
    for name, shape in (shapes | {"row": (1, 2, 1, 35), "empty_batch": (0, 3, 2, 2)}).items():
        yield Case(s.spread(shape, 1, 3), size=3, alpha=1.5).named(name)


@recipe("LRN")
def coefficients(s: Subject) -> Iterator[Case]:
    """Each coefficient takes its place in the formula."""
    x = s.spread((1, 4, 1, 3), 40, 120)
    given = {
        "beta": {"beta": 0.5},
        "beta_one": {"beta": 1.0},
        "bias": {"bias": 2.5},
        "alpha": {"alpha": 0.002},
    }
    for name, attributes in (given | {"all": {"alpha": 0.01, "beta": 1.25, "bias": 0.5}}).items():
        yield Case(x, size=3, **attributes).named(name)
    x = x.copy()
    x[0, 0, 0, 1] = NAN
    case = Case(x, size=3).checks("ieee.nan")
    yield case.named("nan", "NaN reaches the channels whose region holds it, and no others.")


@recipe("LpNormalization", types=EVERY, name="values")
def lp_values(s: Subject) -> Iterator[Case]:
    """By default each row is divided by its Euclidean norm."""
    yield Case(s.numbers((3, 4)))
    yield Case(s.numbers((3, 4)), p=1).named("p_1", "With `p` 1, the norm is the sum of the magnitudes.")


@recipe("LpNormalization")
def lines(s: Subject) -> Iterator[Case]:
    """The norm runs along `axis` alone."""
    for p in (1, 2):
        for along in (0, 1, -1):
            yield Case(s.numbers((3, 4)), axis=along, p=p).named(f"p_{p}_axis_{along}".replace("-", "minus_"))
        yield Case(s.tensor([[0, 0, 0], [3, 0, -4]]), p=p).named(
            f"p_{p}_zeros", "A line of zeros gives zeros."
        )
        yield Case(s.spread((2, 3), 1e-15, 1e-14), p=p).named(
            f"p_{p}_tiny", "No epsilon is added to the norm."
        )
    yield Case(s.numbers((1, LONG))).named("long")
    yield Case(s.numbers((3, 1))).named("length_1")
    yield Case(s.numbers((0, 3))).named("empty")
    yield Case(s.tensor([[1, NAN], [3, 4]])).checks("ieee.nan").named("nan", "NaN spreads over its own line.")


def _weighty(s: Subject, lines: Lines, offset: int = 0) -> Array:
    """Whole numbers, of which one in each set makes up about half of its variance."""
    length = math.prod(lines[0][axis] for axis in lines[1])
    return peaked(s, lines, offset - 3, offset + 3, 2 * math.isqrt(length) + 4)


def _long_weights(s: Subject, shape: Extents, low: float = 0.5) -> Const:
    return Const(s.repeating(shape, lambda base: s.uniform(base, low, 2)))


# The shape, the first axis of a set, and the mean.
_TOKENS = {
    "long_rows": ((3, 4099), 1, 0),
    "many_rows": ((4099, 19), 1, 0),
    "tokens": ((1, 67, 768), 2, 0),
    "two_axes": ((2, 35, 37), 1, 0),
    "offset": ((7, 259), 1, 24),
    "vast": ((1, VAST), 1, 0),
}


@at_real_sizes(recipe, LAYER, RMS, rows=_TOKENS, also=("float16", "float64"))
def large_layer(s: Subject, row: tuple[Extents, int, int]) -> Case:
    """Every block of a set of a real size counts in its statistics, and has its own parameters."""
    shape, first, offset = row
    x = _weighty(s, (shape, tuple(range(first, len(shape)))), offset)
    parameters = [_long_weights(s, shape[first:]) for _ in range(2 if s.op == LAYER else 1)]
    case = Case(x, *parameters, axis=first)
    return _as_inputs(case).outputs(3 if s.op == LAYER else 1) if len(shape) == 2 else case


# The shape, the number of groups, and the mean.
_IMAGES = {
    "many_channels": ((2, 1035, 19), 345, 0),
    "blocks": ((2, 32, 7, 9), 2, 0),
    "wide": ((1, 2, 131, 133), 2, 0),
    "offset": ((1, 18, 259), 6, 12),
    "vast": ((3, 18, 1259), 6, 0),
}
# The bound of a long float16 sum would show nothing.
_HALF_IMAGES: dict[str, tuple[Extents, int, int]] = {"many_channels": ((2, 1035, 7), 345, 0)}


@at_real_sizes(recipe, INSTANCE, MVN, rows=_IMAGES)
@at_real_sizes(recipe, GROUP, rows=_IMAGES, also=("float16",), since=21)
@at_real_sizes(recipe, INSTANCE, rows=_HALF_IMAGES, types=("float16",))
def large_image(s: Subject, row: tuple[Extents, int, int]) -> Case:
    """Every block of a channel or group of a real size counts in its own statistics."""
    shape, groups, offset = row
    spatial = tuple(range(2, len(shape)))
    x = _weighty(s, (shape, spatial), offset)
    if s.op == MVN:
        return Case(x, axes=[0, *spatial])
    scale, bias = (_long_weights(s, shape[1:2]) for _ in range(2))
    return Case(x, scale, bias, **({"num_groups": groups} if s.op == GROUP else {}))


_BATCHES = {
    "many_channels": ((2, 1031, 1, 19), 0),
    "blocks": ((2, 32, 7, 9), 0),
    "wide": ((1, 3, 131, 259), 0),
    "matrix": ((263, 259), 0),
    "training": ((67, 19, 35), 1),
}


@at_real_sizes(recipe, BATCH, rows=_BATCHES, also=("float64",))
@at_real_sizes(recipe, BATCH, rows={"blocks": _BATCHES["blocks"]}, types=("float16",))
def large_batch(s: Subject, row: tuple[Extents, int]) -> Case:
    """Each channel of a batch of a real size has its own parameters."""
    shape, trains = row
    parameters = [_long_weights(s, shape[1:2]) for _ in range(4)]
    if trains:
        return Case(_weighty(s, (shape, (0, 2))), *parameters, training_mode=1).outputs(3).training()
    return Case(s.whole(shape, 9), *parameters)


_REGIONS = {
    "many_channels": ((1, 259, 2, 3), 5),
    "blocks": ((2, 32, 1, 19), 3),
    "wide": ((1, 4, 131, 133), 3),
    "long_region": ((1, 67, 1, 5), 35),
}


@at_real_sizes(recipe, "LRN", rows=_REGIONS)
def large_lrn(s: Subject, row: tuple[Extents, int]) -> Case:
    """A region reaches across the blocks of channels of an image of a real size."""
    return Case(s.whole(row[0], 9), size=row[1], alpha=0.5)


@recipe(BATCH, INSTANCE, GROUP, LAYER, RMS, "LRN", in_use=True, name="large")
def large_attributes(s: Subject) -> Case | None:
    """The attributes keep their meaning where the channels fill whole vector registers."""
    if s.op == GROUP and s.version < 21:
        return None
    x = s.whole((2, 32, 2, 19), 9)
    if s.op == "LRN":
        return Case(x, size=3, alpha=0.75, beta=0.5, bias=3.0).named("attributes").large()
    count, length = {BATCH: 4, RMS: 1}.get(s.op, 2), 19 if s.op in (LAYER, RMS) else 32
    case = Case(
        x,
        *(_long_weights(s, (length,)) for _ in range(count)),
        epsilon=2.5,
        **({"num_groups": 2} if s.op == GROUP else {}),
    )
    return case.named("epsilon").large()


@at_real_sizes(recipe, "LpNormalization", rows=ALONG_ONE_AXIS)
def large_lp(s: Subject, lines: Lines) -> Case:
    """Every block of a line of a real size counts in its norm."""
    return Case(_weighty(s, lines), axis=lines[1][0], p=1 if len(lines[0]) == 3 else 2)


@in_later_runs(recipe, BATCH, INSTANCE, LAYER, RMS)
@in_later_runs(recipe, GROUP, since=21)
def turns(s: Subject, turn: Turn) -> dict[str, Case]:
    def node(shape: Extents, **attributes: Any) -> Case:
        attributes |= {"num_groups": 2} if s.op == GROUP else {}
        return (_batch if s.op == BATCH else _normalised)(s, _data(s, shape), **attributes)

    n, c, d = turn.shape
    fed = _as_inputs(node((n, 2 * c - 2, d)))
    cases = {
        "fed": fed.outputs(3 if s.op == LAYER else 1),
        "constant": node((n, c, 4) if s.op in (LAYER, RMS) else (n, 4, d)),
    }
    constant = cases["constant"]
    cases["fed_scale"] = Case(
        constant.inputs[0], constant.inputs[1].value, *constant.inputs[2:], **constant.operands
    )
    if s.op == BATCH:  # the running statistics are outputs, and the initializers stay as they were
        cases["training"] = node((n, 3, d), training_mode=1).outputs(3).training()
    return cases


@in_later_runs(recipe, MVN, "LRN", "LpNormalization")
def plain_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    n, c, d = turn.shape
    x = _data(s, (n, c, 1, d))
    if s.op == "LRN":
        return {"": Case(x, size=3, alpha=1.5)}
    return {"": Case(x, axes=[0, 2, 3]) if s.op == MVN else Case(x, axis=1)}


_EPSILONS = {"default": None, "epsilon": 0.5}
_STATISTICS = {"y": [True], "mean": [True, True], "inverse": [True, False, True], "both": [True] * 3}
_LAYERS = {
    "axis": "first middle last",
    "ones": "lone full",
    "scale": "whole row",
    "epsilon": "default epsilon",
}


@in_pairs(recipe, RMS, since=23, valid=lambda _: True, **_LAYERS)
@in_pairs(
    recipe,
    LAYER,
    since=17,
    valid=lambda _: True,
    **_LAYERS,
    bias="unbiased biased",
    outputs="y mean inverse both",
)
def layer_pairs(s: Subject, choice: Choice) -> Case:
    """The axis, the parameters, the outputs and extents of 1 combine freely."""
    first = AXIS_OF[choice["axis"]]
    shape = with_ones(choice["ones"], range(first % 3, 3), (2, 3, 4))
    scale = _weights(s, shape[first if choice["scale"] == "whole" else -1 :])
    bias = [_weights(s, shape[first:])] if choice.get("bias") == "biased" else []
    case = Case(_data(s, shape), scale, *bias, axis=first, epsilon=_EPSILONS[choice["epsilon"]])
    return case.outputs(_STATISTICS[choice.get("outputs", "y")]).may_ask("body-misses-shape")


_SPACES: dict[str, Extents] = {"line": (4,), "column": (4, 1), "volume": (1, 2, 2)}
_CHANNELS = {"batch": "single batch", "space": "line column volume", "epsilon": "default epsilon"}


@in_pairs(
    recipe, BATCH, since=15, valid=lambda _: True, **_CHANNELS, channels="mono six", mode="test training"
)
@in_pairs(recipe, GROUP, since=21, valid=lambda _: True, **_CHANNELS, groups="1 3 6")
def channel_pairs(s: Subject, choice: Choice) -> Case:
    """The attributes, the rank and extents of 1 combine freely."""
    batch, channels = 1 if choice["batch"] == "single" else 2, 1 if choice.get("channels") == "mono" else 6
    x = _data(s, (batch, channels, 4)).reshape(batch, channels, *_SPACES[choice["space"]])
    epsilon = _EPSILONS[choice["epsilon"]]
    if s.op == GROUP:
        return _normalised(s, x, num_groups=int(choice["groups"]), epsilon=epsilon)
    if choice["mode"] == "test":
        return _batch(s, x, epsilon=epsilon)
    return _batch(s, x, epsilon=epsilon, training_mode=1, momentum=0.75).outputs(3).training()


@recipe(LAYER, since=17, until=17, tag="fuzzed")
def bias_named_empty(s: Subject) -> Graph:
    """An empty name in the place of the bias leaves it out."""
    nodes = 'Y = LayerNormalization(X, scale, "")'
    return Graph(nodes, "Y", X=s.numbers((1, 2, 4)), scale=Const(s.numbers(4)))
