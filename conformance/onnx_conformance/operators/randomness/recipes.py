"""Random operators and Dropout."""

from collections.abc import Iterator

import numpy as np

from onnx_conformance.recipes import EVERY, INF, NAN, Case, Const, Graph, RecipeBook, Subject
from onnx_conformance.recipes.series import in_turn
from onnx_conformance.values.types import FLOAT32

recipe = RecipeBook(tag="randomness")

SAMPLES = (250, 400)  # 100 000 draws, which bring the distance allowed down to 0.0104
GENERATORS = ("RandomUniform", "RandomNormal")
LIKES = ("RandomUniformLike", "RandomNormalLike")


def _drawn(s: Subject, shape: tuple[int, ...] = SAMPLES, /, **attributes: object) -> Case:
    if s.op in LIKES:
        return Case(np.ones(shape, np.float32), **attributes)
    return Case(shape=list(shape), **attributes)


@recipe(*GENERATORS, types=EVERY)
@recipe(*LIKES, types=EVERY, over="T2")
def standard(s: Subject) -> Case:
    """With default parameters, the output of the type that `dtype` names follows the standard law."""
    return _drawn(s, dtype=None if s.type is FLOAT32 else s.type)


@recipe(*GENERATORS, *LIKES)
def law(s: Subject) -> Iterator[Case]:
    """The output follows the law with these parameters."""
    (first, a), (second, b) = (
        (("low", -3), ("high", 5)) if "Uniform" in s.op else (("mean", -3), ("scale", 2.5))
    )
    yield _drawn(s, **{first: a}).named(first)
    yield _drawn(s, **{second: b}).named(second)
    seeded = _drawn(s, seed=17, **{first: a, second: b})
    yield seeded.named("seed", "A seed fixes no value, and leaves the law as it is.")
    yield _drawn(s, (0, 3)).named("empty", "An empty shape gives an empty tensor.")
    if s.op in LIKES:
        yield _drawn(s, ()).named("rank_0", "A scalar gives a scalar.")


@recipe(*LIKES, types=EVERY)
def like(s: Subject) -> Case:
    """The input gives the shape and, if there is no `dtype`, the type; its values are not read."""
    return Case(s.data((2, 3)), dtype=None if s.type in s.allows("T2") else FLOAT32)


@recipe("Bernoulli", types=EVERY)
def probability(s: Subject) -> Case:
    """Each element is 1 with the probability that the input gives."""
    return Case(np.full(SAMPLES, s.tensor(0.25))).may_ask("bernoulli-body")


@recipe("Bernoulli", types=EVERY, over="T2")
def certain(s: Subject) -> Case:
    """Probabilities of 0 and 1 leave no choice, and `dtype` gives the type."""
    return Case(s.integers((2, 5), 0, 1, "float32"), dtype=s.type).may_ask("bernoulli-body")


@recipe("Bernoulli", types=EVERY)
def even(s: Subject) -> Case:
    """A probability of one half gives 0 and 1 equally often, in the type of the input."""
    return Case(np.full(SAMPLES, s.tensor(0.5)))


@recipe("Bernoulli", types=EVERY, over="T2")
def even_as_dtype(s: Subject) -> Case:
    """A probability of one half gives 0 and 1 equally often, in the type that `dtype` names."""
    return Case(np.full(SAMPLES, 0.5, np.float32), dtype=s.type)


@recipe("Bernoulli")
def alike(s: Subject) -> Graph:
    """Two draws that leave no choice are equal where their probabilities are."""
    p, q = s.integers((2, 2, 9), 0, 1)
    case = Graph("A = Bernoulli(P) B = Bernoulli(Q) Y = Equal(A, B)", "Y", P=p, Q=q)
    return case.cancels("bernoulli-body")


@recipe("Bernoulli")
def bernoulli(s: Subject) -> Iterator[Case]:
    yield Case(np.full(SAMPLES, s.tensor(0.5)), seed=3).named("seed", "A seed leaves the law as it is.")
    yield Case(s.tensor(0.5)).named("rank_0", "A scalar gives a scalar.")
    yield Case(s.numbers((2, 0))).named("empty", "An empty tensor keeps its shape.")


@recipe("Multinomial", types=EVERY)
def log_probabilities(s: Subject) -> Case:
    """The input holds logarithms of probabilities that need not sum to 1."""
    return Case(s.tensor([[1, -0.5, 2, 0]]), sample_size=100_000)


@recipe("Multinomial", types=EVERY, over="T2")
def rows(s: Subject) -> Case:
    """Each row is drawn from its own law, here one that leaves no choice."""
    logits = s.tensor([[-200, 0, -200], [5, -200, -200], [-200, -200, -1]], FLOAT32)
    return Case(logits, dtype=s.type, sample_size=4)


@recipe("Multinomial")
def multinomial(s: Subject) -> Iterator[Case]:
    yield Case(s.tensor([[-200, 0], [0, -200]])).named("one_sample", "By default each row gives one sample.")
    large = Case(s.tensor([[1000, 1001, 999]]), sample_size=100_000, seed=3)
    yield large.named("large", "Only the differences count, though each exponential would overflow.")
    never = Case(s.tensor([[0, -INF, 0.5]]), sample_size=100_000)
    yield never.named("impossible", "An outcome whose logarithm is minus infinity is never drawn.")


def _inference(s: Subject, data: object, **more: object) -> Case:
    return Case(data, is_test=1 if s.has("is_test") else None, **more)


@recipe("Dropout", types=EVERY)
def copies(s: Subject) -> Case:
    """Outside training, the output is the input."""
    return _inference(s, s.data((2, 5)))


@recipe("Dropout")
def inference(s: Subject) -> Iterator[Case]:
    yield _inference(s, s.data(9), ratio=s.tensor(0.75)).named(
        "ratio", "Outside training, the ratio is ignored."
    )
    mask = _inference(s, s.data((2, 3))).outputs(2).may_ask("dropout-mode")
    yield mask.named("mask", "Outside training, the mask is all ones.")
    yield _inference(s, s.data(())).named("rank_0", "A scalar gives a scalar.")
    yield _inference(s, s.data((0, 2))).named("empty", "An empty tensor keeps its shape.")
    special = _inference(s, s.tensor([NAN, INF, -INF, -0.0])).zeros_signed()
    yield special.named("special", "NaN, the infinities and minus zero are copied.")
    if s.has("training_mode"):
        off = Case(s.data(9), s.tensor(0.5), np.False_).outputs(2)
        yield off.named("mode_false", "With `training_mode` false, nothing is dropped.")
    if s.has("is_test"):
        case = Case(np.ones(SAMPLES, np.float32), ratio=0.75).may_ask("dropout-mode").training()
        yield case.named("not_test", "Without `is_test`, elements are dropped; the text gives no scale.")


@recipe("Dropout", types=EVERY, over="T1", since=12)
def drops(s: Subject) -> Case:
    """In training, an element is dropped with probability `ratio`, or else divided by 1 - `ratio`."""
    return Case(np.full(SAMPLES, 1.5, np.float32), s.tensor(0.75), np.True_).outputs(2).training()


@recipe("Dropout", since=12)
def training(s: Subject) -> Iterator[Case]:
    ones, on = np.ones(SAMPLES, np.float32), Const(np.asarray(True))
    default = Case(ones, None, on).may_ask("dropout-mode").training()
    yield default.named("default_ratio", "The ratio defaults to one half.")
    seeded = Case(ones, Const(s.tensor(0.5)), on, seed=5).training()
    yield seeded.named("seed", "A constant `training_mode` still drops, and a seed leaves the law as it is.")
    nothing = Case(s.data(9), s.tensor(0), np.True_).outputs(2).training()
    yield nothing.named("ratio_zero", "A ratio of zero drops nothing.")


_LATER_SHAPES = ((2, 3), (2, 3), (4, 5), (1, 2))


@recipe(*LIKES, "Bernoulli", "Multinomial", in_use=True)
def later_runs(s: Subject) -> Case:
    """Each run of one loaded model follows its own input, in its shape and in any choice that it leaves."""

    def case(rows: int, columns: int) -> Case:
        if s.op == "Bernoulli":
            return Case(np.full((rows, columns), s.tensor(0.5)))
        if s.op != "Multinomial":
            return Case(s.integers((rows, columns), 0, 1))
        certain = s.integers((rows, 1), 0, columns - 1, "int64") == np.arange(columns)
        return Case(s.tensor(np.where(certain, 0, -200)), sample_size=3)

    return in_turn(case(*shape) for shape in _LATER_SHAPES)


@recipe("Dropout", in_use=True, name="later_runs")
def later_modes(s: Subject) -> Iterator[Case]:
    """Each run of one loaded model has its own shape, ratio and mode, and its own mask."""
    yield in_turn(Case(s.data(shape)).outputs(2) for shape in _LATER_SHAPES).named("shapes")
    ones = np.ones((50, 40), np.float32)
    joined = in_turn(
        Case(ones, s.tensor(ratio), np.asarray(mode)).outputs(2)
        for ratio, mode in ((0.5, False), (0.75, True), (0, True), (0.5, True))
    )
    yield joined.named("modes").training().large()
