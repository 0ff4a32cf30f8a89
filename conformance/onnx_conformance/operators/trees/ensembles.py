"""Decision trees as nested objects, and their encoding in the attributes of each tree operator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from onnx_conformance.recipes import NAN, Subject

MODES = ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ", "MEMBER")  # in the order of TreeEnsemble's numbers
AGGREGATES = ("AVERAGE", "SUM", "MIN", "MAX")
TRANSFORMS = ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT")
_LABELS = (7, -2, 2**53 + 1, 0, 4)


@dataclass(frozen=True, eq=False)
class Leaf:
    """A weight for each target that it votes for. TreeEnsemble allows only one."""

    votes: Mapping[int, float]


@dataclass(frozen=True, eq=False)
class Branch:
    feature: int
    mode: str
    threshold: float
    if_true: "Tree"
    if_false: "Tree"
    missing_is_true: bool = False
    members: Sequence[float] = ()


Tree = Leaf | Branch
Attributes = dict[str, object]


def encoded(
    s: Subject, trees: Sequence[Tree], targets: int, *, scattered: bool = False, as_tensors: bool = False
) -> Attributes:
    """The attributes of a forest. If `scattered`, its nodes and votes are shuffled."""
    if s.op == "TreeEnsemble":
        return _by_position(s, trees, scattered) | {"n_targets": targets}
    model = _by_id(s, trees, scattered)
    for name in [name for name in model if as_tensors and name.endswith(("_values", "_weights"))]:
        model[f"{name}_as_tensor"] = s.tensor(model.pop(name), "float64")
    if s.op == "TreeEnsembleClassifier":
        return model | {"classlabels_int64s": list(_LABELS[:targets])}
    return model | {"n_targets": targets}


def choice(s: Subject, name: str, names: Sequence[str]) -> int | str:
    """TreeEnsemble numbers what its predecessors name."""
    return names.index(name) if s.op == "TreeEnsemble" else name


def _nodes(tree: Tree) -> list[Tree]:
    """The root first, and each node once."""
    below = [] if isinstance(tree, Leaf) else _nodes(tree.if_true) + _nodes(tree.if_false)
    return list(dict.fromkeys([tree, *below]))


def _missing(branches: Sequence[Branch]) -> list[int] | None:
    tracks = [int(branch.missing_is_true) for branch in branches]
    return tracks if any(tracks) else None


def _by_position(s: Subject, trees: Sequence[Tree], scattered: bool) -> Attributes:
    roots = [Branch(0, "LEQ", 0, tree, tree) if isinstance(tree, Leaf) else tree for tree in trees]
    nodes = [node for root in roots for node in _nodes(root)]
    nodes = s.shuffled(nodes) if scattered else nodes
    branches = [node for node in nodes if isinstance(node, Branch)]
    leaves = [node for node in nodes if isinstance(node, Leaf)]
    position = {node: i for kind in (branches, leaves) for i, node in enumerate(kind)}
    members = [value for b in branches if b.mode == "MEMBER" for value in (*b.members, NAN)]
    return {
        "tree_roots": [position[root] for root in roots],
        "nodes_featureids": [b.feature for b in branches],
        "nodes_modes": s.tensor([MODES.index(b.mode) for b in branches], "uint8"),
        "nodes_splits": s.tensor([b.threshold for b in branches]),
        "nodes_truenodeids": [position[b.if_true] for b in branches],
        "nodes_trueleafs": [int(isinstance(b.if_true, Leaf)) for b in branches],
        "nodes_falsenodeids": [position[b.if_false] for b in branches],
        "nodes_falseleafs": [int(isinstance(b.if_false, Leaf)) for b in branches],
        "nodes_missing_value_tracks_true": _missing(branches),
        "membership_values": s.tensor(members) if members else None,
        "leaf_targetids": [target for leaf in leaves for target in leaf.votes],
        "leaf_weights": s.tensor([weight for leaf in leaves for weight in leaf.votes.values()]),
    }


def _by_id(s: Subject, trees: Sequence[Tree], scattered: bool) -> Attributes:
    """Each tree starts with its root. Only the classifier's ids need not restart at zero."""
    is_classifier = s.op == "TreeEnsembleClassifier"
    tree_id: dict[Tree, int] = {}
    node_id: dict[Tree, int] = {}
    for number, tree in enumerate(trees):
        root, *others = _nodes(tree)
        first = len(node_id) if scattered and is_classifier else 0
        for i, node in enumerate([root, *(s.shuffled(others) if scattered else others)], first):
            tree_id[node], node_id[node] = number, i
    # A leaf has zeros in the columns that only a branch uses.
    unused = Branch(0, "", 0, trees[0], trees[0])
    rows = [node if isinstance(node, Branch) else unused for node in node_id]
    votes = [(node, *vote) for node in node_id if isinstance(node, Leaf) for vote in node.votes.items()]
    voters, targets, weights = zip(*(s.shuffled(votes) if scattered else votes), strict=True)
    prefix = "class" if is_classifier else "target"
    return {
        "nodes_treeids": list(tree_id.values()),
        "nodes_nodeids": list(node_id.values()),
        "nodes_featureids": [row.feature for row in rows],
        "nodes_modes": ["LEAF" if row is unused else f"BRANCH_{row.mode}" for row in rows],
        "nodes_values": [float(row.threshold) for row in rows],
        "nodes_truenodeids": [node_id[row.if_true] for row in rows],
        "nodes_falsenodeids": [node_id[row.if_false] for row in rows],
        "nodes_missing_value_tracks_true": _missing(rows),
        f"{prefix}_treeids": [tree_id[leaf] for leaf in voters],
        f"{prefix}_nodeids": [node_id[leaf] for leaf in voters],
        f"{prefix}_ids": list(targets),
        f"{prefix}_weights": [float(weight) for weight in weights],
    }
