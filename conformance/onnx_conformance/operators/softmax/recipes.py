"""Softmax, LogSoftmax, and the losses that are built on them."""

from collections.abc import Iterator, Sequence

import numpy as np

from onnx_conformance.recipes import EVERY, INF, LONG, NAN, Case, Const, RecipeBook, Subject
from onnx_conformance.recipes.pairs import Choice
from onnx_conformance.recipes.tabled import (
    ALONG_ONE_AXIS,
    Extents,
    Lines,
    Turn,
    at_real_sizes,
    in_later_runs,
    in_pairs,
    peaked,
)
from onnx_conformance.values import Array

recipe = RecipeBook(tag="softmax")

SOFTMAXES = ("Softmax", "LogSoftmax")
LOSSES = ("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")


@recipe(*SOFTMAXES, types=EVERY)
def values(s: Subject) -> Case:
    """Each row is normalised, to the precision of the type."""
    return Case(s.uniform((4, min(s.terms, 5)), -2, 2))


@recipe(*SOFTMAXES)
def axis(s: Subject) -> Iterator[Case]:
    """Before version 13, all axes from `axis` on are normalised together; from then on, that axis alone."""
    axes = {"default": None, "first": 0, "middle": 1, "last": 2}
    for name, number in (axes | ({"minus_one": -1, "negative": -2} if s.version >= 11 else {})).items():
        yield Case(s.numbers((2, 3, 4)), axis=number).named(name)
    yield Case(s.numbers((2, 2, 3, 2)), axis=2).named("rank_4")
    yield Case(s.numbers((2, 1, 3)), axis=1).named("length_one")


@recipe(*SOFTMAXES)
def shape(s: Subject) -> Iterator[Case]:
    yield Case(s.numbers(5), axis=0).named("vector", "A vector is normalised as a whole.")
    yield Case(s.numbers((3, 1))).named("one_class", "A row of one element has probability one.")
    yield Case(s.numbers((1, LONG))).named("long", "All of 67 elements count.")
    yield Case(s.numbers((0, 3))).named("no_rows", "No rows give no rows.")
    yield Case(s.numbers((2, 0))).named("empty_rows", "Rows of no elements stay empty.")
    yield Case(Const(s.numbers((2, 3)))).named("constant", "The scores may be an initializer.")


@recipe(*SOFTMAXES, types=["float32", "float16"])
def scores(s: Subject) -> Iterator[Case]:
    middle = 1000 if s.type.bits == 32 else 30
    x = s.uniform((2, 4), middle - 2, middle + 2) * s.tensor([[1], [-1]])
    yield Case(x).named("large", "Rows whose exponentials overflow or underflow are each normalised.")
    x = s.tensor([[0.5, -INF, 1.25, -INF], [-INF, -INF, -3, -INF]])
    yield Case(x).named("masked", "A score of minus infinity has probability zero.")
    x = s.tensor([[NAN, 1, 2], [1, 2, NAN], [1, 2, 3]])
    yield Case(x).named("nan", "NaN spreads to its own row only.").checks("ieee.nan")


@recipe("Softmax", types=["float32", "float16"])
def masked(s: Subject) -> Iterator[Case]:
    low = s.type.min
    x = s.tensor([[0.5, low, 1.25, low], [low, -10000, -3, -2]])
    yield Case(x).named("by_lowest", "The lowest finite score has probability zero beside ordinary ones.")


@recipe(*SOFTMAXES)
def spread(s: Subject) -> Iterator[Case]:
    x = s.tensor([[0, -20, -40, -60], [30, 0, -30, 29]])
    yield Case(x).named("wide", "Tiny probabilities keep their relative accuracy.")
    purpose = "A probability underflows, while its logarithm is an ordinary number."
    yield Case(s.tensor([[0, -200, -1000, -1]])).named("underflows", purpose).may_ask("formula-overflows")
    purpose = "The formula and its shifted form disagree on a score of infinity; this is the formula."
    yield Case(s.tensor([[1, INF, 2]])).named("infinite", purpose).may_ask("softmax-of-infinity")


def _scores(s: Subject, shape: Sequence[int], type_: str | None = None) -> Array:
    return s.uniform(shape, -3, -0.125, type_) if s.op == LOSSES[0] else s.uniform(shape, -2, 2, type_)


def _labels(s: Subject, labels: object) -> Array:
    return s.tensor(labels, "int64")


@recipe(*LOSSES, types=EVERY, name="values")
def loss_values(s: Subject) -> Iterator[Case]:
    x, labels = _scores(s, (4, 3)), _labels(s, [2, 0, 1, 2])
    yield Case(x, labels).named("mean", "By default, the losses of the samples are averaged.")
    purpose = "Each loss is scaled by the weight of its class, to the precision of the type."
    yield Case(x, labels, s.uniform(3, 0.25, 2), reduction="none").named("weighted", purpose)


@recipe(*LOSSES, types=EVERY, over="Tind")
def labels(s: Subject) -> Case:
    """Labels of either type may hold a negative `ignore_index`, which is no class counted from the back."""
    return Case(_scores(s, (4, 3), "float32"), s.tensor([1, -1, 0, 2]), ignore_index=-1, reduction="none")


@recipe(*LOSSES)
def reduction(s: Subject) -> Iterator[Case]:
    x, classes, weights = _scores(s, (2, 3, 2)), _labels(s, [[2, 0], [1, 2]]), s.uniform(3, 0.25, 2)
    outside = _labels(s, [[2, 255], [1, 0]])
    for kind in ("none", "sum", "mean"):
        yield Case(x, classes, reduction=kind).named(
            kind, f"The classes lie on axis 1, with reduction {kind}."
        )
        purpose = f"Weights apply with reduction {kind}; a mean divides by the sum of those applied."
        yield Case(x, classes, Const(weights), reduction=kind).named(f"{kind}_weighted", purpose)
        purpose = f"A sample whose label is `ignore_index` does not count, with reduction {kind}."
        case = Case(x, classes, reduction=kind, ignore_index=2).may_ask("loss-mean-of-ignored")
        yield case.named(f"{kind}_ignoring", purpose)
        purpose = f"An ignored label need be no class, and has no weight, with reduction {kind}."
        yield Case(x, outside, weights, reduction=kind, ignore_index=255).named(f"{kind}_outside", purpose)
    purpose = "An `ignore_index` of 0 is not the same as none."
    yield Case(x, classes, reduction="sum", ignore_index=0).named("ignoring_zero", purpose)
    purpose = "If every sample is ignored, the sum is zero."
    case = Case(x, _labels(s, [[-100] * 2] * 2), reduction="sum", ignore_index=-100)
    yield case.named("ignoring_all", purpose)


@recipe(*LOSSES, name="shape")
def loss_shape(s: Subject) -> Iterator[Case]:
    case = Case(_scores(s, (2, 3, 2, 1, 2)), s.integers((2, 2, 1, 2), 0, 2, "int64"), reduction="none")
    yield case.named("rank_5", "The losses have the shape of the labels.").tagged("shape")
    case = Case(_scores(s, (1, LONG)), _labels(s, [LONG - 1]), reduction="none")
    yield case.named("many_classes", "The last of 67 classes may be the label.")
    case = Case(_scores(s, (LONG, 2)), s.integers(LONG, 0, 1, "int64"), reduction="sum")
    yield case.named("many_samples", "All of 67 samples count.")
    case = Case(_scores(s, (0, 3)), _labels(s, []), reduction="none")
    yield case.named("no_samples", "No samples give no losses.").may_ask("body-misses-shape")


@recipe(*LOSSES, name="special")
def loss_special(s: Subject) -> Iterator[Case]:
    x = s.tensor([[-1, -INF, -2], [-1, -INF, -2], [-INF, -1, -2]])
    purpose = "An impossible class costs infinity as the label, and nothing otherwise or when ignored."
    case = Case(x, _labels(s, [2, 1, 0]), reduction="none", ignore_index=0)
    yield case.named("impossible_class", purpose)
    case = Case(s.tensor([[NAN, -1], [-2, -1]]), _labels(s, [0, 0]), reduction="none")
    yield case.named("nan", "NaN spreads to its own sample only.").checks("ieee.nan")


@recipe("SoftmaxCrossEntropyLoss")
def log_prob(s: Subject) -> Iterator[Case]:
    """The second output holds the log-probabilities, whatever is weighted or ignored."""
    x, classes = _scores(s, (2, 3, 2)), _labels(s, [[2, 0], [1, 2]])
    yield Case(x[:, :, 0].copy(), classes[:, 0].copy()).outputs(2)
    case = Case(x, classes, s.uniform(3, 0.25, 2), reduction="sum", ignore_index=2).outputs(2)
    yield case.named("weighted")
    case = Case(s.uniform((2, 3), 998, 1002), classes[0], reduction="none").outputs(2)
    yield case.named("large", "Scores whose exponentials overflow give ordinary losses.")


def _dominated(s: Subject, lines: Lines) -> Array:
    """Scores of which one in each line has about half of the probability."""
    return peaked(s, lines, -2, 0, lines[0][lines[1][0]].bit_length() * 2 // 3)


@at_real_sizes(recipe, *SOFTMAXES, rows=ALONG_ONE_AXIS, also=("float64",))
@at_real_sizes(recipe, *SOFTMAXES, rows={"many_rows": ALONG_ONE_AXIS["many_rows"]}, types=("float16",))
def large(s: Subject, lines: Lines) -> Case:
    """Every block of a line of a real size counts in its sum."""
    return Case(_dominated(s, lines), axis=lines[1][0])


@at_real_sizes(
    recipe, *SOFTMAXES, rows={"towering_rows": ((7, 4099), (1,)), "towering_columns": ((259, 67), (0,))}
)
def large_towering(s: Subject, lines: Lines) -> Case:
    """The greatest score may lie in any block, so far above the others that a lesser shift overflows."""
    return Case(peaked(s, lines, -2, 0, 200), axis=lines[1][0]).may_ask("formula-overflows")


@at_real_sizes(recipe, *SOFTMAXES, rows={"masked": (67, 1031)})
def large_masked(s: Subject, shape: Extents) -> Case:
    """Whole blocks of a row, its first among them, may be masked by a very low score."""
    x = _dominated(s, (shape, (1,)))
    x[::2, :600], x[1::2, 300:] = -INF, -INF
    return Case(x if s.op == "Softmax" else np.maximum(x, s.tensor(-10000))).may_ask("formula-overflows")


_LARGE_LOSSES = {
    "classes": ((7, 4099), "none"),
    "samples": ((4099, 19), "sum"),
    "pixels": ((2, 19, 35, 37), "mean"),
}


@at_real_sizes(recipe, *LOSSES, rows=_LARGE_LOSSES)
def large_loss(s: Subject, row: tuple[Extents, str]) -> Case:
    """Every class and every sample of a batch of a real size counts."""
    shape, kind = row
    x = _dominated(s, (shape, (1,))) - s.tensor(9)
    classes = s.repeating((shape[0], *shape[2:]), lambda base: s.integers(base, 0, shape[1] - 2, "int64"))
    classes.flat[-1] = shape[1] - 1
    weights = np.abs(s.whole(shape[1], 3))
    weights[-1] = 512  # of the last sample alone
    return Case(x, classes, Const(weights), reduction=kind)


@in_later_runs(recipe, *SOFTMAXES)
def turns(s: Subject, turn: Turn) -> dict[str, Case]:
    x = s.numbers(turn.shape) + s.tensor(turn.pick(0, 200, -200))  # a greatest score that is kept shows
    return {"last": Case(x), "middle": Case(x, axis=1)}


@in_later_runs(recipe, *LOSSES)
def loss_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    n, c, d = turn.shape
    x, classes = _scores(s, turn.shape), s.integers((n, d), 0, c - 1, "int64")
    return {
        "mean": Case(x, classes, s.uniform(c, 0.25, 2)),
        "ignoring": Case(x, classes, reduction="none", ignore_index=1),
    }


@in_pairs(
    recipe,
    *LOSSES,
    valid=lambda c: (c["reduction"], c["ignored"]) != ("mean", "ignoring") or c["weights"] == "weighted",
    reduction="none sum mean",
    weights="plain weighted",
    ignored="all ignoring",
    shape="matrix single image",
)
def loss_pairs(s: Subject, choice: Choice) -> Case:
    """The reduction, weights, an ignored label and extents of 1 combine freely."""
    shape = {"matrix": (4, 3), "single": (1, 3, 1, 4), "image": (2, 3, 2, 1)}[choice["shape"]]
    ignored = -1 if choice["ignored"] == "ignoring" else None
    classes = _labels(s, [2, ignored or 0, 1, 2]).reshape(shape[0], *shape[2:])
    weights = s.uniform(3, 0.25, 2) if choice["weights"] == "weighted" else None
    case = Case(_scores(s, shape), classes, weights, reduction=choice["reduction"], ignore_index=ignored)
    return case.outputs(2 if s.has("log_prob") and choice["shape"] != "matrix" else 1)
