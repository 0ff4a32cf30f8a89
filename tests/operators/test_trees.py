"""Tree ensembles small enough to follow by hand."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from onnx_conformance.evaluators.reference import ReferenceEvaluator

NAN = float("nan")


def run(op, version, x, outputs=("Y",), **attributes):
    node = helper.make_node(op, ["X"], outputs, domain="ai.onnx.ml", **attributes)
    inputs = [helper.make_tensor_value_info("X", TensorProto.FLOAT, None)]
    graph = helper.make_graph([node], op, inputs, [helper.make_empty_tensor_value_info(o) for o in outputs])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("ai.onnx.ml", version)])
    return ReferenceEvaluator(model).run(None, {"X": np.asarray(x, np.float32)})


def two_sets(x, members, features=(0, 0)):
    """The root is node 1. It gives 10 for a member, and otherwise node 0 gives 20 for a member or 30."""
    return run(
        "TreeEnsemble",
        5,
        x,
        n_targets=1,
        tree_roots=[1],
        nodes_featureids=features,
        nodes_modes=numpy_helper.from_array(np.uint8([6, 6])),
        nodes_splits=numpy_helper.from_array(np.float32([0, 0])),
        nodes_truenodeids=[1, 0],
        nodes_trueleafs=[1, 1],
        nodes_falsenodeids=[2, 0],
        nodes_falseleafs=[1, 0],
        leaf_targetids=[0, 0, 0],
        leaf_weights=numpy_helper.from_array(np.float32([10, 20, 30])),
        membership_values=numpy_helper.from_array(np.float32(members)),
    )[0]


def test_sets_follow_the_order_of_the_nodes_and_hold_no_nan():
    assert two_sets([[0], [5], [1], [NAN]], [0, 2, NAN, 5, NAN]).tolist() == [[20], [10], [30], [30]]


def test_too_few_sets_are_refused():
    with pytest.raises(Exception, match="too few sets for 2 nodes"):
        two_sets([[0]], [1, 2])


@pytest.mark.parametrize("feature", [-1, 1])
def test_a_feature_that_the_input_lacks_is_refused(feature):
    with pytest.raises(Exception, match="a feature outside 0 to 0"):
        two_sets([[0]], [1, NAN, 2, NAN], (0, feature))


@pytest.mark.parametrize(("base_values", "expected"), [([2.0], [-1.5, 1.5]), ([-3.0, 2.0], [-3.5, 2])])
def test_votes_for_one_of_two_classes_are_a_margin_unless_both_have_a_base_value(base_values, expected):
    leaf = {f"nodes_{name}ids": [0] for name in ("tree", "node", "feature", "truenode", "falsenode")}
    leaf |= {"nodes_modes": ["LEAF"], "nodes_values": [0.0], "classlabels_int64s": [0, 1]}
    leaf |= {"class_treeids": [0], "class_nodeids": [0], "class_ids": [0], "class_weights": [-0.5]}
    labels, scores = run("TreeEnsembleClassifier", 3, [[0]], ("Y", "Z"), base_values=base_values, **leaf)
    assert (labels.tolist(), scores.tolist()) == ([1], [expected])
