"""Ensembles of decision trees in either encoding: stumps of one test each, and deeper forests."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from onnx_conformance.operators.trees.ensembles import (
    AGGREGATES,
    MODES,
    TRANSFORMS,
    Attributes,
    Branch,
    Leaf,
    Tree,
    choice,
    encoded,
)
from onnx_conformance.recipes import EVERY, INF, LONG, NAN, Case, RecipeBook, Subject
from onnx_conformance.recipes.pairs import Choice, pairs
from onnx_conformance.recipes.series import in_turn, name_of
from onnx_conformance.recipes.subject import ZERO_IN_32_BITS
from onnx_conformance.values import Array

recipe = RecipeBook(tag="trees")

NewLeaf = Callable[[int], Leaf]

ALL = ("TreeEnsemble", "TreeEnsembleRegressor", "TreeEnsembleClassifier")
_REGRESSORS, _OLDER = ALL[:2], ALL[1:]
_COMPARISONS = MODES[:-1]
_FEATURES, _TARGETS = 4, 3
_X = [[1, 5], [2, -1], [3, -4]]  # below, at and above each threshold of `_stumps`


def _stump(s: Subject) -> Attributes:
    """One test, of whether the only feature is at most 2."""
    rows = ([3], [5]) if s.op == "TreeEnsemble" else ([0.75, 0.5, 0.25], [0.125, 0.375, 0.625])
    below, above = (Leaf(dict(enumerate(row))) for row in rows)
    labels = {"classlabels_int64s": [7, 8, 9]} if s.op == "TreeEnsembleClassifier" else {}
    return encoded(s, [Branch(0, "LEQ", 2, below, above)], len(rows[0])) | labels


def _stumps(s: Subject, mode: str = "LEQ", *, first_missing_is_true: bool = False) -> Attributes:
    """Two trees of one test. A leaf votes for three targets, or in TreeEnsemble for the only one."""
    is_new = s.op == "TreeEnsemble"
    voted = [0] if is_new else [2, 0, 1]
    weights = s.numbers((4, len(voted)), None if is_new else "float32").tolist()
    a, b, c, d = (Leaf(dict(zip(voted, row, strict=True))) for row in weights)
    trees = [Branch(0, mode, 2, a, b, first_missing_is_true, [1, 3]), Branch(1, mode, -1, c, d, False, [-1])]
    return encoded(s, trees, len(voted)) | ({"tree_roots": [1, 0]} if is_new else {})


def _leaves(s: Subject, targets: int = _TARGETS, low: float = -2, high: float = 2) -> NewLeaf:
    """Leaves by the number of their tree. They vote for all targets, or in TreeEnsemble for their tree's."""

    def leaf(tree: int) -> Leaf:
        voted = [tree % targets] if s.op == "TreeEnsemble" else range(targets)
        type_ = s.type if s.op == "TreeEnsemble" else "float32"
        return Leaf({target: float(s.uniform((), low, high, type_)) for target in voted})

    return leaf


def _forest(
    s: Subject, leaf: NewLeaf, *, trees: int = 3, depth: int = 3, modes: Sequence[str] = ("LEQ",)
) -> list[Tree]:
    """Each level tests another feature, against a whole or half number."""

    def grown(tree: int, level: int) -> Tree:
        if level == depth:
            return leaf(tree)
        threshold = int(s.integers((), -2, 2, "int64")) / 2
        children = grown(tree, level + 1), grown(tree, level + 1)
        return Branch((tree + level) % _FEATURES, s.shuffled(modes)[0], threshold, *children)

    return [grown(tree, 0) for tree in range(trees)]


def _forest_of_stumps(s: Subject, *tests: tuple[str, float], missing_is_true: bool = False) -> list[Tree]:
    """One tree for each test of the first feature."""
    leaf = _leaves(s)
    return [Branch(0, *test, leaf(i), leaf(i), missing_is_true) for i, test in enumerate(tests)]


def _model(
    s: Subject, targets: int = _TARGETS, *, trees: int = 3, depth: int = 2, modes: Sequence[str] = ("LEQ",)
) -> Attributes:
    return encoded(s, _forest(s, _leaves(s, targets), trees=trees, depth=depth, modes=modes), targets)


def _examples(s: Subject, count: int = 8) -> Array:
    """Small whole numbers, so that many meet a threshold."""
    return s.integers((count, _FEATURES), -2, 2)


@recipe(*ALL, types=EVERY, tag="forests")
def deep(s: Subject) -> Case:
    """Each example descends three levels in each tree, through nodes of every mode."""
    return Case(_examples(s, 12), **_model(s, depth=3, modes=_COMPARISONS))


@recipe(*ALL, types=EVERY)
def votes(s: Subject) -> Case:
    """The weights of the leaves that an example reaches are added."""
    return Case(s.tensor(_X), **_stumps(s))


@recipe(*ALL, tag="forests")
def layout(s: Subject) -> Iterator[Case]:
    """Trees may have any shape."""
    leaf = _leaves(s)
    scattered = encoded(s, _forest(s, leaf), _TARGETS, scattered=True)
    yield Case(_examples(s, 12), **scattered).named(
        "scattered", "A child may be listed before its parent, and leaves in any order."
    )
    chain: Tree = leaf(0)
    for level in reversed(range(12)):
        chain = Branch(0, "LEQ", level, leaf(level), chain)
    yield Case(s.tensor([[12], [0], [11], [5], [8]]), **encoded(s, [chain], _TARGETS)).named(
        "chain", "The leaves of a tree may lie at any depth."
    )
    trees = [leaf(0), *_forest(s, leaf, depth=1), leaf(1)]
    yield Case(_examples(s, 4), **encoded(s, trees, _TARGETS)).named(
        "single_leaf", "A tree that is only a leaf votes for every example."
    )


@recipe(*ALL, tag="forests")
def sparse_votes(s: Subject) -> Case:
    """The leaves of a tree may vote for different targets, and a sum of no votes is zero."""
    leaf = _leaves(s, 1, 0.25)
    trees = _forest(s, lambda tree: Leaf({s.shuffled(range(4))[0]: leaf(tree).votes[0]}))
    return Case(_examples(s), **encoded(s, trees, 5))


@recipe(*ALL, tag="forests")
def batch(s: Subject) -> Iterator[Case]:
    """There is one row of scores for each example."""
    model = _model(s)
    yield Case(_examples(s, 0), **model).named("empty")
    yield Case(_examples(s, 1), **model).named("of_one")
    yield Case(_examples(s, LONG), **model).named("long")


@recipe(*_REGRESSORS, tag="forests")
def many_trees(s: Subject) -> Case:
    """Every tree of a large ensemble counts."""
    trees = _forest(s, lambda _: Leaf({0: int(s.integers((), 1, 999))}), trees=LONG, depth=1)
    return Case(_examples(s, 3), **encoded(s, trees, 1))


@recipe(*ALL)
def branch(s: Subject) -> Iterator[Case]:
    """A node compares as its mode says, and NaN takes the branch set for it, by default the false one."""
    for mode in _COMPARISONS:
        yield Case(s.tensor(_X), **_stumps(s, mode)).named(mode.lower())
    yield Case(s.tensor([[NAN, NAN]]), **_stumps(s)).named("missing_default")
    yield Case(s.tensor([[NAN, NAN]]), **_stumps(s, first_missing_is_true=True)).named("missing_tracks_true")
    model = _stumps(s) | {"nodes_hitrates": s.tensor([1, 0.5] * (1 if s.op == "TreeEnsemble" else 3))}
    yield Case(s.tensor(_X), **model).named("hitrates", "Hit rates change nothing.")


@recipe(*ALL, types=["float32", "float64"], tag="forests")
def neighbours(s: Subject) -> Iterator[Case]:
    """A node tells its threshold from the nearest numbers on either side."""
    as_tensors = s.type.name == "float64" and s.has("nodes_values_as_tensor")
    if s.type.name == "float64" and s.version == 1:
        return  # its thresholds are float32, and so may its comparisons be
    threshold = float(s.tensor(1.1))
    x = s.tensor([[threshold + 2 * s.type.unit_roundoff * step] for step in (-1, 0, 1)])
    for mode in _COMPARISONS:
        model = encoded(s, _forest_of_stumps(s, (mode, threshold)), _TARGETS, as_tensors=as_tensors)
        yield Case(x, **model).named(mode.lower())


@recipe(*ALL, types=["float32", "float64", "int64"], tag="ml_edges")
def above_threshold(s: Subject) -> Case | None:
    """A feature that a narrower type would bring down to the threshold is still above it."""
    above = ZERO_IN_32_BITS if s.type.is_integer else 2 + 4 * s.type.unit_roundoff
    model = _stump(s)
    if s.op in _OLDER and s.type.name == "float64":  # only float64 thresholds rule out float32
        if not s.has("nodes_values_as_tensor"):
            return None
        model["nodes_values_as_tensor"] = s.tensor(model.pop("nodes_values"))
    return Case(s.tensor([[above], [2]]), **model)


@recipe(*_OLDER, types=["int32", "int64"], tag="forests")
def fractional_thresholds(s: Subject) -> Case:
    """A threshold keeps its fraction when the features are integers."""
    trees = _forest_of_stumps(s, ("LT", 1.5), ("LEQ", -1.5), ("EQ", 0.5), ("GTE", 0.25))
    return Case(s.tensor([[-2], [-1], [0], [1], [2]]), **encoded(s, trees, _TARGETS))


@recipe(*ALL, tag="forests")
def special_features(s: Subject) -> Iterator[Case]:
    """An infinity is no missing value, and both zeros equal a threshold of zero."""
    trees = _forest_of_stumps(s, ("LEQ", 1), ("GT", 1), ("LT", INF), missing_is_true=True)
    yield Case(s.tensor([[INF], [-INF]]), **encoded(s, trees, _TARGETS)).named("infinite")
    trees = _forest_of_stumps(s, ("EQ", 0), ("LT", 0), ("GTE", 0))
    yield Case(s.tensor([[-0.0], [0], [-1]]), **encoded(s, trees, _TARGETS)).named("zeros")


@recipe(*ALL, tag="forests")
def missing(s: Subject) -> Iterator[Case]:
    """Whatever its mode, each node sends NaN down the branch that is set for it."""
    for mode in _COMPARISONS[1:]:
        trees = _forest_of_stumps(s, (mode, 1)) + _forest_of_stumps(s, (mode, 1), missing_is_true=True)
        yield Case(s.tensor([[NAN], [1]]), **encoded(s, trees, _TARGETS)).named(mode.lower())

    def tracked(tree: Tree) -> Tree:
        if isinstance(tree, Leaf):
            return tree
        if_true, if_false = tracked(tree.if_true), tracked(tree.if_false)
        return replace(tree, if_true=if_true, if_false=if_false, missing_is_true=bool(s.rng.getrandbits(1)))

    x = _examples(s, 12)
    x[s.data(x.shape, "bool")] = NAN
    yield Case(x, **encoded(s, [tracked(tree) for tree in _forest(s, _leaves(s))], _TARGETS)).named("deep")


@recipe("TreeEnsemble")
def members(s: Subject) -> Case:
    """Each membership node tests against its own set."""
    return Case(s.tensor(_X), **_stumps(s, "MEMBER"))


@recipe("TreeEnsemble", types=EVERY, tag="forests")
def sets(s: Subject) -> Iterator[Case]:
    """A membership node asks whether the feature is in its set, and does not use its threshold."""
    leaf = _leaves(s, 1)

    def member(feature: int, values: Sequence[float], *children: Tree, missing: bool = False) -> Branch:
        if_true, if_false = children or (leaf(0), leaf(0))
        return Branch(feature, "MEMBER", 2, if_true, if_false, missing, values)

    def case(tree: Tree, x: Sequence[Sequence[float]]) -> Case:
        return Case(s.tensor(x), **encoded(s, [tree], 1))

    tree = member(0, [3, 1], member(1, [4]), Branch(1, "LT", 2, member(0, [5, 7, 6]), leaf(0)))
    yield case(tree, [[1, 4], [3, 3], [5, 1], [6, 0], [4, 1], [7, 2], [2, 1]]).named("nested")
    if s.type.name == "float16":
        return
    values = [0, -3, 33, 64, 70001]
    yield case(member(0, values), [[value] for value in (*values, 1, 3, 32)]).named(
        "any_integers", "A member may be zero, negative or large."
    )
    yield case(member(0, [2.5]), [[2], [2.5], [2.5 + 4 * s.type.unit_roundoff]]).named(
        "fraction", "A member need not be a whole number."
    )
    yield case(member(0, [1, 3]), [[1], [1.5], [33], [65], [-1], [3]]).named(
        "small_integers", "A set of small integers holds no fraction and no larger number."
    )
    yield case(member(0, [1], member(1, [1]), leaf(0), missing=True), [[NAN, NAN], [NAN, 1], [2, 1]]).named(
        "missing", "NaN delimits the sets and is in none: it takes the branch that is set for it."
    )


@recipe(*_REGRESSORS)
def aggregate(s: Subject) -> Iterator[Case]:
    """The aggregate function combines the weights for each target."""
    for name in AGGREGATES:
        function = choice(s, name, AGGREGATES)
        yield Case(s.tensor(_X), aggregate_function=function, **_stumps(s)).named(name.lower())


@recipe(*_REGRESSORS, tag="forests")
def aggregated(s: Subject) -> Iterator[Case]:
    """The aggregate function sees only the weights of the leaves reached, which here have one sign."""
    for name, sign in zip(AGGREGATES, (1, -1, 1, -1), strict=True):
        function = choice(s, name, AGGREGATES)
        for count, targets in (("one_target", 1), ("two_targets", 2)):
            trees = _forest(s, _leaves(s, targets, sign, 4 * sign), trees=5, depth=2)
            case = Case(_examples(s, 5), aggregate_function=function, **encoded(s, trees, targets))
            yield case.named(f"{name.lower()}_{count}").may_ask("tree-absent-votes")


@recipe(*_OLDER)
def base_values(s: Subject) -> Case:
    """Base values are added to the final scores."""
    return Case(s.tensor(_X), base_values=s.numbers(3), **_stumps(s))


@recipe("TreeEnsembleRegressor", since=3, tag="forests")
def base_after_aggregate(s: Subject) -> Iterator[Case]:
    """Base values are added after the aggregate function is applied."""
    for name in ("AVERAGE", "MIN", "MAX"):
        model = _model(s, 2)
        yield Case(_examples(s, 4), aggregate_function=name, base_values=[3, -5], **model).named(name.lower())


@recipe("TreeEnsembleRegressor", tag="forests")
def boosted(s: Subject) -> Case:
    """A single target has a single base value."""
    return Case(_examples(s), base_values=[7.3], **_model(s, 1, trees=4))


@recipe(*_OLDER, types=["float64"], since=3)
def as_tensors(s: Subject) -> Case:
    """Attributes given as tensors keep thresholds that float32 cannot hold."""
    model = _stumps(s)
    weights = next(name for name in model if name.endswith("_weights"))
    del model[weights], model["nodes_values"]
    model |= {f"{weights}_as_tensor": s.numbers(12), "base_values_as_tensor": s.numbers(3)}
    model |= {"nodes_values_as_tensor": s.tensor([2 - 2**-40, 0, 0, -1, 0, 0])}
    return Case(s.tensor(_X), nodes_hitrates_as_tensor=s.tensor([1] * 6), **model)


@recipe(*_OLDER, since=3, types=["float64"], tag="ml_edges")
def base_values_alone_as_tensor(s: Subject) -> Case:
    """The base values may be a tensor while the other attributes are lists."""
    return Case(s.tensor([[1], [3]]), base_values_as_tensor=s.tensor([1, 4, 2]), **_stump(s))


@recipe(*ALL)
def post_transform(s: Subject) -> Iterator[Case]:
    """The transform applies to the scores of each example."""
    for name in ("NONE", "SOFTMAX", "LOGISTIC"):
        model = _stumps(s) | ({} if s.op in _OLDER else {"n_targets": 2, "leaf_targetids": [0, 0, 1, 1]})
        yield Case(s.tensor(_X), post_transform=choice(s, name, TRANSFORMS), **model).named(name.lower())


@recipe(*ALL, tag="forests")
def transformed(s: Subject) -> Iterator[Case]:
    """The transform applies to the aggregated scores."""

    def case(transform: str, *weights: float) -> Case:
        votes = [{i: weight} for i, weight in enumerate(weights)]
        trees = [Branch(0, "LEQ", 0, Leaf(vote), Leaf(vote)) for vote in votes]
        model = encoded(s, trees, len(weights))
        return Case(s.tensor([[1]]), post_transform=choice(s, transform, TRANSFORMS), **model)

    yield case("SOFTMAX", 200, 201.5, 199).named("large", "SOFTMAX is finite where exp(score) is not.")
    yield case("SOFTMAX_ZERO", 1.5, 0, -1).named("zero_score").asks("ml-post-transforms")
    yield case("PROBIT", 0.25, 0.875, 0.625).named("probit").asks("ml-post-transforms")
    if s.op == "TreeEnsemble":
        yield case("SOFTMAX_ZERO", 1.5, 0.25, -1).named("no_zero_score")
    if s.op in _REGRESSORS:
        options = {"aggregate_function": choice(s, "AVERAGE", AGGREGATES)}
        options["post_transform"] = choice(s, "LOGISTIC", TRANSFORMS)
        yield Case(_examples(s, 4), **options, **_model(s, 1)).named("one_target")


@recipe(*_OLDER, tag="ml_edges")
def softmax_zero(s: Subject) -> Case:
    """Where no score is zero, SOFTMAX_ZERO is the softmax."""
    return Case(s.tensor([[1], [3]]), post_transform="SOFTMAX_ZERO", **_stump(s))


@recipe("TreeEnsembleClassifier", tag="forests")
def top_class(s: Subject) -> Iterator[Case]:
    """The label is that of the greatest score, even where all scores are negative."""
    negative = encoded(s, _forest(s, _leaves(s, 4, -3, -1), depth=2), 4)
    yield Case(_examples(s), **negative).named("negative")
    tree = Branch(0, "LEQ", 0, Leaf({0: 3, 1: 2, 2: 1}), Leaf({0: 9, 1: 1, 2: 2}))
    x = s.tensor([[-1], [1]])
    yield Case(x, base_values=[0, 0.5, 4], **encoded(s, [tree], 3)).named(
        "by_base_value", "Base values count towards the top class."
    )
    tree = Branch(0, "LEQ", 0, Leaf({0: 0.75, 1: 0.25}), Leaf({0: 0.125, 1: 0.875}))
    yield Case(x, **encoded(s, [tree], 2)).named(
        "of_two", "Of two classes that both have votes, the label is the one with the greater score."
    )
    tree = Branch(0, "LEQ", 0, Leaf({0: 0.25}), Leaf({0: 0.875}))
    one_score = Case(x, **encoded(s, [tree], 2) | {"classlabels_int64s": [0, 1]})
    yield one_score.named("one_score", "One probability serves two classes.").asks("ml-binary-scores")


@recipe("TreeEnsembleClassifier")
def string_labels(s: Subject) -> Case:
    """Labels may be strings."""
    labels = {"classlabels_int64s": None, "classlabels_strings": ["c", "ä", "b"]}
    return Case(s.tensor(_X), **_stumps(s) | labels)


@recipe(*_OLDER, until=3)
@recipe("TreeEnsemble")
def later_runs(s: Subject) -> Iterator[Case]:
    """Each run of one loaded model starts its scores afresh, for its own number of examples."""
    for name, targets in (("one_target", 1), ("targets", _TARGETS))[s.op not in _REGRESSORS :]:
        model = _model(s, targets)
        yield in_turn(Case(_examples(s, count), **model) for count in (3, 3, 1, 7)).named(name)


# Examples and trees. A runtime splits its work by trees, by examples, or by both.
_WORK = {"one_example": (1, 83), "trees": (35, 83), "all": (263, 83), "examples": (1031, 1)}


def _many_examples(s: Subject, count: int) -> Array:
    return s.repeating((count, _FEATURES), lambda base: s.integers(base, -2, 2))


def _whole_leaves(s: Subject, targets: int, trees: int) -> NewLeaf:
    """Weights whose sums are exact. Those of the last tree are the greatest or the least of all."""

    def leaf(tree: int) -> Leaf:
        voted = [tree % targets] if s.op == "TreeEnsemble" else range(targets)
        return Leaf({t: int(s.whole((), 99, "int64")) * (100 if tree == trees - 1 else 1) for t in voted})

    return leaf


@recipe("TreeEnsembleRegressor", since=3, until=3, name="large")
@recipe("TreeEnsemble", name="large")
def large_regressions(s: Subject) -> Iterator[Case]:
    """However the work is split, every tree counts once for every example, and the base value once."""
    factors = {
        "work": [*_WORK],
        "aggregate": [name.lower() for name in AGGREGATES],
        "targets": ["", "targets"],
    }

    def is_decided(c: Choice) -> bool:
        """A leaf of TreeEnsemble has one target, and only a sum is defined where some tree has no vote."""
        return s.op != "TreeEnsemble" or not c["targets"] or c["aggregate"] == "sum"

    for c in pairs(factors, is_decided):
        (count, trees), targets = _WORK[c["work"]], _TARGETS if c["targets"] else 1
        model = encoded(s, _forest(s, _whole_leaves(s, targets, trees), trees=trees, depth=1), targets)
        model |= {"aggregate_function": choice(s, c["aggregate"].upper(), AGGREGATES)}
        base = s.whole(targets, 9) if s.op in _OLDER else None
        yield Case(_many_examples(s, count), base_values=base, **model).named(name_of(c)).large()


@recipe("TreeEnsembleClassifier", since=3, until=3, name="large")
def large_classifications(s: Subject) -> Iterator[Case]:
    """However the work is split, every tree counts once towards the scores and the label of each example."""
    for name, (count, trees) in _WORK.items():
        model = encoded(s, _forest(s, _whole_leaves(s, _TARGETS, 0), trees=trees, depth=1), _TARGETS)
        yield Case(_many_examples(s, count), base_values=s.whole(_TARGETS, 9), **model).named(name).large()


@recipe(*_OLDER, since=3, until=3, types=["float64"], name="pairs")
@recipe("TreeEnsemble", types=["float64"], name="pairs")
def combinations(s: Subject) -> Iterator[Case]:
    """Every two choices of test, encoding, base value, transform and batch work together."""
    factors = {
        "modes": ["leq", "gt", "mixed"],
        "order": ["", "scattered"],
        "batch": ["", "oneexample"],
    }
    if s.op in _OLDER:
        factors |= {"base": ["", "base"], "form": ["", "tensors"], "transform": ["", "softmax", "logistic"]}
    if s.op == "TreeEnsembleRegressor":
        factors |= {"aggregate": [name.lower() for name in AGGREGATES]}
    for c in pairs(factors):
        modes = _COMPARISONS if c["modes"] == "mixed" else [c["modes"].upper()]
        trees = _forest(s, _leaves(s), depth=2, modes=modes)
        model = encoded(s, trees, _TARGETS, scattered=bool(c["order"]), as_tensors=bool(c.get("form")))
        if c.get("base"):
            model["base_values_as_tensor" if c["form"] else "base_values"] = s.whole(_TARGETS, 2)
        for factor, attribute in (("transform", "post_transform"), ("aggregate", "aggregate_function")):
            model[attribute] = c.get(factor, "").upper() or None
        yield Case(_examples(s, 1 if c["batch"] else 5), **model).named(name_of(c)).tagged("pairs")
