"""Ensembles of decision trees, in the encoding of TreeEnsemble and in that of its two predecessors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from onnx_conformance.arithmetic.ball import Ball, ball
from onnx_conformance.arithmetic.combine import either, greatest, stack, where
from onnx_conformance.arithmetic.context import no_bound, open_question
from onnx_conformance.arithmetic.enclosures import MARGIN
from onnx_conformance.arithmetic.rounding import to_precision
from onnx_conformance.arithmetic.sums import sum_of_terms
from onnx_conformance.model.domains import ML_DOMAIN
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.scores import (
    TRANSFORMS,
    both_classes,
    chosen,
    one_of,
    top_class,
    transformed,
)
from onnx_conformance.values import Array
from onnx_conformance.values.types import FLOAT32

Columns = Mapping[str, Array]

# Both are in the order of the numbers that TreeEnsemble gives them.
_COMPARISONS = {
    "BRANCH_LEQ": np.less_equal,
    "BRANCH_LT": np.less,
    "BRANCH_GTE": np.greater_equal,
    "BRANCH_GT": np.greater,
    "BRANCH_EQ": np.equal,
    "BRANCH_NEQ": np.not_equal,
}
_AGGREGATES = ("AVERAGE", "SUM", "MIN", "MAX")
_MEMBER = len(_COMPARISONS)
_NO_VOTE = -1


@operator("TreeEnsemble", 5, domain=ML_DOMAIN)
def tree_ensemble(
    x: Ball,
    *,
    aggregate_function: int,
    post_transform: int,
    tree_roots: list[int],
    leaf_targetids: list[int],
    leaf_weights: Array,
    membership_values: Array | None = None,
    n_targets: int | None = None,
    **nodes: ArrayLike,
) -> Ball:
    names = ("featureids", "modes", "splits", "truenodeids", "trueleafs", "falsenodeids", "falseleafs")
    features, modes, splits, true, true_leaf, false, false_leaf, missing = _node_columns(
        _columns(nodes), *names
    )
    if np.any(modes > _MEMBER):
        raise ValueError(f"there is no node mode {modes.max()}")
    listed = np.asarray(() if membership_values is None else membership_values, np.float64)
    sets = np.split(listed, np.flatnonzero(np.isnan(listed)))
    askers = np.flatnonzero(modes == _MEMBER).tolist()
    if len(sets) < len(askers):
        raise ValueError(f"membership_values has too few sets for {len(askers)} nodes")
    members = dict(zip(askers, sets, strict=False))
    children = np.where(true_leaf, ~true, true), np.where(false_leaf, ~false, false)
    roots, targets = np.asarray(tree_roots), np.asarray(leaf_targetids)
    forest = Forest(roots, features, modes, splits.astype(np.float64), *children, missing, members)
    votes = Votes(ball(leaf_weights, x.type), targets, np.arange(leaf_weights.size)[:, None])
    aggregate = chosen("aggregate_function", aggregate_function, dict(enumerate(_AGGREGATES)))
    scores = votes.scores(forest.leaves(x), n_targets or max(leaf_targetids) + 1, aggregate)
    return transformed(scores, chosen("post_transform", post_transform, dict(enumerate(TRANSFORMS))))


@operator("TreeEnsembleRegressor", 1, 3, 5, domain=ML_DOMAIN)
def tree_ensemble_regressor(
    x: Ball, *, aggregate_function: str, post_transform: str, n_targets: int | None = None, **given: ArrayLike
) -> Ball:
    attributes = _columns(given)
    aggregate = chosen("aggregate_function", aggregate_function, {name: name for name in _AGGREGATES})
    scores = _older_scores(x, attributes, "target", n_targets or max(attributes["target_ids"]) + 1, aggregate)
    return transformed(_plus_base(scores, attributes), post_transform)


@operator("TreeEnsembleClassifier", 1, 3, 5, domain=ML_DOMAIN)
def tree_ensemble_classifier(
    x: Ball,
    *,
    post_transform: str,
    classlabels_int64s: list[int] | None = None,
    classlabels_strings: list[str] | None = None,
    **given: ArrayLike,
) -> tuple[Array, Ball]:
    labels = one_of(classlabels_int64s=classlabels_int64s, classlabels_strings=classlabels_strings)
    attributes = _columns(given)
    scores = _older_scores(x, attributes, "class", labels.size, "SUM")
    voted = set(attributes["class_ids"].tolist())
    one_of_two = labels.size == 2 and len(voted) == 1
    open_question("ml-binary-scores", one_of_two)
    if one_of_two and len(attributes.get("base_values", ())) < 2:
        # Converters store only the second class: as a probability if no weight is negative, else as a margin.
        score = _plus_base(scores[:, list(voted)], attributes)
        scores = both_classes(score, int(min(attributes["class_weights"]) >= 0))
    else:
        scores = _plus_base(scores, attributes)
    return labels[top_class(scores)], transformed(scores, post_transform)


@dataclass(frozen=True)
class Forest:
    """Arrays by node. A root or a child is the position of a node, or ~i for the leaf i."""

    roots: Array
    features: Array
    modes: Array
    thresholds: Array
    if_true: Array
    if_false: Array
    missing_is_true: Array
    members: Mapping[int, Array] = field(default_factory=dict)

    def leaves(self, x: Ball) -> Array:
        """The leaf that each example reaches in each tree."""
        if x.ndim != 2:
            raise ValueError(f"the input must have the shape [N, F], not {list(x.shape)}")
        at = np.tile(self.roots, (x.shape[0], 1))
        for _ in range(self.modes.size + 1):
            rows, trees = np.nonzero(at >= 0)
            if not rows.size:
                return ~at
            nodes = at[rows, trees]
            if np.any((self.features[nodes] < 0) | (self.features[nodes] >= x.shape[1])):
                raise ValueError(f"a node tests a feature outside 0 to {x.shape[1] - 1}")
            holds = self._tests(nodes, x[rows, self.features[nodes]])
            at[rows, trees] = np.where(holds, self.if_true[nodes], self.if_false[nodes])
        raise ValueError("the nodes of a tree form a cycle")

    def _tests(self, nodes: Array, feature: Ball) -> Array:
        values, modes, thresholds = feature.approx, self.modes[nodes], self.thresholds[nodes]
        holds = np.zeros(nodes.shape, dtype=bool)
        for mode, compare in enumerate(_COMPARISONS.values()):
            holds |= (modes == mode) & compare(values, thresholds)
        for node, members in self.members.items():
            holds[nodes == node] = np.isin(values[nodes == node], members)
        if feature.type.is_integer:
            as_floats = to_precision(values, FLOAT32)
            open_question(
                "integers-as-floats", np.sign(as_floats - thresholds) != np.sign(values - thresholds)
            )
        near = (modes == _MEMBER) | (np.abs(values - thresholds) <= MARGIN * feature.radius)
        no_bound("a feature lies within rounding error of its threshold", near & (feature.radius > 0))
        return np.where(np.isnan(values), self.missing_is_true[nodes], holds)


@dataclass(frozen=True)
class Votes:
    """A weight and a target for each vote, and the votes of each leaf in a row padded with `_NO_VOTE`."""

    weights: Ball
    targets: Array
    of_leaf: Array

    def scores(self, leaves: Array, targets: int, aggregate: str) -> Ball:
        """[N, targets] from the leaves reached, [N, trees]."""
        if np.any((self.targets < 0) | (self.targets >= targets)):
            raise ValueError(f"a leaf votes for a target outside 0 to {targets - 1}")
        examples, trees = leaves.shape
        cast = self.of_leaf[leaves].reshape(examples, trees * self.of_leaf.shape[1])
        aimed_at = np.where(cast == _NO_VOTE, _NO_VOTE, self.targets[cast])
        weights = self.weights[cast]
        return stack([_aggregated(weights, aimed_at == t, aggregate, trees) for t in range(targets)], axis=1)


def _aggregated(weights: Ball, counts: Array, aggregate: str, trees: int) -> Ball:
    """One score for each row, from the weights that count."""
    number = counts.sum(axis=1)
    if aggregate in ("MIN", "MAX"):
        open_question("tree-absent-votes", number == 0)
        orient: Callable[[Ball], Ball] = Ball.__neg__ if aggregate == "MIN" else lambda scores: scores
        return where(number > 0, orient(greatest(where(counts, orient(weights), -np.inf), 1)), 0)

    def added(terms: Ball) -> Ball:
        return sum_of_terms(lambda values: np.sum(values, axis=1), where(counts, terms, 0), number)

    if aggregate == "SUM":
        return added(weights)
    open_question("tree-absent-votes", number != trees)
    return either(added(weights) / trees, lambda: added(weights / trees))


def _older_scores(x: Ball, attributes: Columns, prefix: str, targets: int, aggregate: str) -> Ball:
    """In the older encoding a leaf is a node, and nodes are named by their tree's id and their own."""
    names = ("treeids", "nodeids", "featureids", "modes", "values", "truenodeids", "falsenodeids")
    trees, ids, features, kinds, thresholds, true, false, missing = _node_columns(attributes, *names)
    position = {key: i for i, key in enumerate(zip(trees.tolist(), ids.tolist(), strict=True))}
    numbers = {name: number for number, name in enumerate((*_COMPARISONS, "LEAF"))}
    modes = np.asarray([chosen("a node's mode", kind, numbers) for kind in kinds.tolist()])
    is_leaf = kinds == "LEAF"

    def located(tree_ids: Sequence[int] | Array, node_ids: Sequence[int] | Array) -> Array:
        try:
            return np.asarray([position[key] for key in zip(tree_ids, node_ids, strict=True)], np.int64)
        except KeyError as error:
            raise ValueError("tree {} has no node {}".format(*error.args[0])) from None

    def linked(nodes: Array) -> Array:
        return np.where(is_leaf[nodes], ~nodes, nodes)

    children = [located(trees, np.where(is_leaf, ids, side)) for side in (true, false)]
    roots = np.setdiff1d(np.arange(ids.size), [side[~is_leaf] for side in children])
    if sorted(trees[roots]) != sorted(set(trees)):
        raise ValueError("each tree must have exactly one root")
    if_true, if_false = map(linked, children)
    forest = Forest(linked(roots), features, modes, thresholds.astype(np.float64), if_true, if_false, missing)

    voters = located(attributes[f"{prefix}_treeids"], attributes[f"{prefix}_nodeids"])
    of_leaf = np.full((ids.size, np.bincount(voters).max()), _NO_VOTE)
    for vote, leaf in enumerate(voters):
        of_leaf[leaf, np.argmax(of_leaf[leaf] == _NO_VOTE)] = vote
    weights = ball(np.asarray(attributes[f"{prefix}_weights"], np.float64), FLOAT32)
    votes = Votes(weights, np.asarray(attributes[f"{prefix}_ids"]), of_leaf)
    return votes.scores(forest.leaves(x), targets, aggregate)


def _plus_base(scores: Ball, attributes: Columns) -> Ball:
    base = np.asarray(attributes.get("base_values", ()), np.float64)
    if not base.size:
        return scores
    if base.size != scores.shape[1]:
        raise ValueError(f"there are {base.size} base values for {scores.shape[1]} scores")
    # A sum may start from the base value, which then takes part in the rounding of every step.
    slack = 2 * len(set(attributes["nodes_treeids"].tolist())) * FLOAT32.unit_roundoff * abs(base)
    return (scores + ball(base, FLOAT32)).widened(np.where(scores.radius > 0, slack, 0))


def _columns(attributes: Mapping[str, ArrayLike]) -> Columns:
    """The lists as arrays. An attribute `*_as_tensor` stands in for the list of the same name."""
    return {name.removesuffix("_as_tensor"): np.asarray(attributes[name]) for name in sorted(attributes)}


def _node_columns(attributes: Columns, *names: str) -> list[Array]:
    """The named `nodes_*` attributes, and last where a missing value goes."""
    columns = [np.asarray(attributes.get(f"nodes_{name}", ())) for name in names]
    missing = np.asarray(attributes.get("nodes_missing_value_tracks_true", ()), bool)
    columns.append(missing if missing.size else np.zeros(columns[0].size, bool))
    if len({column.shape for column in columns}) != 1:
        raise ValueError("the attributes nodes_* differ in length")
    return columns
