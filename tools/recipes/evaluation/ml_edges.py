"""Inputs of the operators of ai.onnx.ml that a narrower type, or an overlooked attribute, would change."""

from collections.abc import Iterator
from typing import Any

from tools.recipes.kit import Case, Graph, Subject, recipe

_OLDER_TREES = ("TreeEnsembleRegressor", "TreeEnsembleClassifier")
_WIDE = 2**33  # a multiple of it is zero in 32 bits, and exact in float32


def _stump(s: Subject) -> dict[str, Any]:
    """One test, of whether the only feature is at most 2."""
    if s.op == "TreeEnsemble":
        model = {"tree_roots": [0], "nodes_featureids": [0], "nodes_splits": s.tensor([2]), "n_targets": 1}
        model |= {"nodes_modes": s.tensor([0], "uint8"), "nodes_truenodeids": [0], "nodes_falsenodeids": [1]}
        model |= {"nodes_trueleafs": [1], "nodes_falseleafs": [1]}
        return model | {"leaf_targetids": [0, 0], "leaf_weights": s.tensor([3, 5])}
    prefix = "class" if s.op == "TreeEnsembleClassifier" else "target"
    return {
        "nodes_treeids": [0, 0, 0],
        "nodes_nodeids": [0, 1, 2],
        "nodes_featureids": [0, 0, 0],
        "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
        "nodes_values": [2, 0, 0],
        "nodes_truenodeids": [1, 0, 0],
        "nodes_falsenodeids": [2, 0, 0],
        f"{prefix}_treeids": [0] * 6,
        f"{prefix}_nodeids": [1, 1, 1, 2, 2, 2],
        f"{prefix}_ids": [0, 1, 2] * 2,
        f"{prefix}_weights": [0.75, 0.5, 0.25, 0.125, 0.375, 0.625],
        **({"classlabels_int64s": [7, 8, 9]} if prefix == "class" else {"n_targets": 3}),
    }


@recipe("TreeEnsemble", *_OLDER_TREES, types=["float32", "float64", "int64"])
def above_threshold(s: Subject) -> Case | None:
    """A feature that a narrower type would bring down to the threshold is still above it."""
    above = _WIDE if s.type.is_integer else 2 + 4 * s.type.unit_roundoff
    model = _stump(s)
    if s.op in _OLDER_TREES and s.type.name == "float64":  # only float64 thresholds rule out float32
        if not s.has("nodes_values_as_tensor"):
            return None
        model["nodes_values_as_tensor"] = s.tensor(model.pop("nodes_values"))
    return Case(s.tensor([[above], [2]]), **model)


@recipe(*_OLDER_TREES)
def softmax_zero(s: Subject) -> Case:
    """Where no score is zero, SOFTMAX_ZERO is the softmax."""
    return Case(s.tensor([[1], [3]]), post_transform="SOFTMAX_ZERO", **_stump(s))


@recipe(*_OLDER_TREES, since=3, types=["float64"])
def base_values_alone_as_tensor(s: Subject) -> Case:
    """The base values may be a tensor while the other attributes are lists."""
    return Case(s.tensor([[1], [3]]), base_values_as_tensor=s.tensor([1, 4, 2]), **_stump(s))


@recipe("LinearRegressor", "SVMRegressor", "Scaler", "Normalizer", types=["int64"])
def past_32_bits(s: Subject) -> Case:
    """An int64 feature keeps its upper half."""
    attributes: dict[str, dict[str, Any]] = {
        "LinearRegressor": {"coefficients": [0.5, 0.25], "intercepts": [0]},
        "SVMRegressor": {"n_supports": 1, "support_vectors": [0.5, 0.25], "coefficients": [2], "rho": [0]},
        "Scaler": {"offset": [0], "scale": [0.5]},
        "Normalizer": {"norm": "L1"},
    }
    return Case(s.tensor([[_WIDE, 3 * _WIDE]]), **attributes[s.op])


@recipe("SVMRegressor")
def square_supports(s: Subject) -> Case:
    """The coefficients weigh the support vectors, also where there are as many of them as features."""
    model = {"support_vectors": s.numbers(4), "coefficients": s.numbers(2), "rho": [0]}
    return Case(s.numbers((3, 2)), n_supports=2, kernel_params=[0, 0, 0], **model)


@recipe("OneHotEncoder", types=["float32", "float64"])
def neighbouring_categories(s: Subject) -> Case:
    """Two large whole numbers that differ by one are different categories."""
    large = 2 ** (s.type.precision - 1)
    return Case(s.tensor([large + 1, large]), cats_int64s=[large, large + 1])


@recipe("Binarizer")
def near_default_threshold(s: Subject) -> Case:
    """By default any positive number gives 1, however small."""
    return Case(s.tensor([2**-20, 0.25, 0, -0.25]))


@recipe("LabelEncoder", until=1, types=["int64"])
def index_past_32_bits(s: Subject) -> Case:
    """An index is out of range even if its lower half is not."""
    return Case(s.tensor([1, _WIDE + 1]), classes_strings=["ash", "birch"], default_string="none")


@recipe("LabelEncoder", since=4, types=["int64"])
def default_alone_as_tensor(s: Subject) -> Case:
    """The default may be a tensor while the keys and values are lists."""
    return Case(s.tensor([1, 5]), keys_int64s=[1, 2], values_int64s=[10, 20], default_tensor=s.tensor([7]))


@recipe("CastMap")
def small_keys(s: Subject) -> Iterator[Graph]:
    """`max_map` is the length of the sparse form, and by default the form is dense."""
    x = {0: s.tensor(2.5, "float32")}
    nodes = "Z = ai.onnx.ml.CastMap <{}> (X) Y = Reshape (Z, flat)"  # the text leaves the rank open
    yield Graph(nodes.format("max_map = 3"), "Y", X=x, flat=[-1]).named("dense")
    yield Graph(nodes.format('map_form = "SPARSE", max_map = 3'), "Y", X=x, flat=[-1]).named("sparse")
