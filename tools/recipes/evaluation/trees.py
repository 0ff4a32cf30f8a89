"""Ensembles of decision trees: two trees of one test each, in either encoding."""

from collections.abc import Iterator
from typing import Any

from tools.recipes.kit import EVERY, NAN, Case, Subject, recipe

ALL = ("TreeEnsemble", "TreeEnsembleRegressor", "TreeEnsembleClassifier")
_MODES = ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ")
_X = [[1, 5], [2, -1], [3, -4]]  # below, at and above each threshold


def _stumps(s: Subject, mode: int = 0, missing: list[int] | None = None) -> dict[str, Any]:
    """In the older encoding each leaf votes for three targets; in the newer, each tree for one."""
    if s.op == "TreeEnsemble":
        model = {"tree_roots": [1, 0], "nodes_featureids": [0, 1], "nodes_splits": s.tensor([2, -1])}
        model |= {"nodes_modes": s.tensor([mode, mode], "uint8"), "nodes_missing_value_tracks_true": missing}
        model |= {"nodes_truenodeids": [0, 2], "nodes_falsenodeids": [1, 3], "n_targets": 1}
        model |= {"nodes_trueleafs": [1, 1], "nodes_falseleafs": [1, 1]}
        return model | {"leaf_targetids": [0] * 4, "leaf_weights": s.numbers(4)}
    prefix = "class" if s.op == "TreeEnsembleClassifier" else "target"
    return {
        "nodes_treeids": [0, 0, 0, 1, 1, 1],
        "nodes_nodeids": [0, 1, 2] * 2,
        "nodes_featureids": [0, 0, 0, 1, 0, 0],
        "nodes_modes": [f"BRANCH_{_MODES[mode]}", "LEAF", "LEAF"] * 2,
        "nodes_values": [2, 0, 0, -1, 0, 0],
        "nodes_truenodeids": [1, 0, 0] * 2,
        "nodes_falsenodeids": [2, 0, 0] * 2,
        "nodes_missing_value_tracks_true": missing and [missing[0], 0, 0, missing[1], 0, 0],
        f"{prefix}_treeids": [0] * 6 + [1] * 6,
        f"{prefix}_nodeids": [1, 1, 1, 2, 2, 2] * 2,
        f"{prefix}_ids": [2, 0, 1] * 4,
        f"{prefix}_weights": s.numbers(12, "float32"),
        **({"classlabels_int64s": [7, -2, 2**53 + 1]} if prefix == "class" else {"n_targets": 3}),
    }


@recipe(*ALL, types=EVERY)
def votes(s: Subject) -> Case:
    """The weights of the leaves that an example reaches are added."""
    return Case(s.tensor(_X), **_stumps(s))


@recipe(*ALL)
def branch(s: Subject) -> Iterator[Case]:
    """A node compares as its mode says, and NaN takes the branch set for it, by default the false one."""
    for number, name in enumerate(_MODES):
        yield Case(s.tensor(_X), **_stumps(s, number)).named(name.lower())
    yield Case(s.tensor([[NAN, NAN]]), **_stumps(s)).named("missing_default")
    yield Case(s.tensor([[NAN, NAN]]), **_stumps(s, 0, [1, 0])).named("missing_tracks_true")
    hitrates = s.tensor([1, 0.5] * (1 if s.op == "TreeEnsemble" else 3))
    yield Case(s.tensor(_X), nodes_hitrates=hitrates, **_stumps(s)).named(
        "hitrates", "Hit rates change nothing."
    )


@recipe("TreeEnsemble", "TreeEnsembleRegressor")
def aggregate(s: Subject) -> Iterator[Case]:
    """The aggregate function combines the weights for each target."""
    for number, name in enumerate(("AVERAGE", "SUM", "MIN", "MAX")):
        function = number if s.op == "TreeEnsemble" else name
        yield Case(s.tensor(_X), aggregate_function=function, **_stumps(s)).named(name.lower())


@recipe(*ALL)
def post_transform(s: Subject) -> Iterator[Case]:
    """The transform applies to the scores of each example."""
    is_new = s.op == "TreeEnsemble"
    for number, name in enumerate(("NONE", "SOFTMAX", "LOGISTIC")):
        model = _stumps(s) | ({"n_targets": 2, "leaf_targetids": [0, 0, 1, 1]} if is_new else {})
        yield Case(s.tensor(_X), post_transform=number if is_new else name, **model).named(name.lower())


@recipe("TreeEnsemble")
def members(s: Subject) -> Case:
    """Each membership node tests against its own set."""
    return Case(s.tensor(_X), membership_values=s.tensor([1, 3, NAN, -1, NAN]), **_stumps(s, len(_MODES)))


@recipe(*ALL[1:])
def base_values(s: Subject) -> Case:
    """Base values are added to the final scores."""
    return Case(s.tensor(_X), base_values=s.numbers(3), **_stumps(s))


@recipe("TreeEnsembleClassifier")
def string_labels(s: Subject) -> Case:
    """Labels may be strings."""
    return Case(
        s.tensor(_X), **_stumps(s) | {"classlabels_int64s": None}, classlabels_strings=["c", "ä", "b"]
    )


@recipe(*ALL[1:], types=["float64"], since=3)
def as_tensors(s: Subject) -> Case:
    """Attributes given as tensors keep thresholds that float32 cannot hold."""
    model = _stumps(s)
    weights = next(name for name in model if name.endswith("_weights"))
    del model[weights], model["nodes_values"]
    model |= {f"{weights}_as_tensor": s.numbers(12), "base_values_as_tensor": s.numbers(3)}
    model |= {"nodes_values_as_tensor": s.tensor([2 - 2**-40, 0, 0, -1, 0, 0])}
    return Case(s.tensor(_X), nodes_hitrates_as_tensor=s.tensor([1] * 6), **model)
