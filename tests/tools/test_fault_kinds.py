"""The faults of sizes, of later runs and of optimisers are right until their condition is met."""

from dataclasses import replace

import numpy as np
import pytest
from onnx import numpy_helper, parser

from onnx_conformance.corpus.vector import DataSet, Vector
from onnx_conformance.judge.tolerances import Allclose, Expected
from onnx_conformance.model.features import Features
from onnx_conformance.resources import VECTORS
from tools.faults.operators.optimiser import REWRITES
from tools.faults.operators.optimiser.trial import GraphTrial, try_optimisers
from tools.faults.operators.scoring import graph_vectors
from tools.faults.operators.seeding import faults_of
from tools.faults.operators.trial import try_faults

MATMUL = "ai.onnx/MatMul/13"
PRODUCT = "(float[m, k] A, float[k, n] B) => (float[m, n] Y) { Y = MatMul(A, B) }"


def vector(graph, *runs, **constants):
    """Each run is a list of inputs and a list of outputs."""
    proto = parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> g {graph}')
    proto.graph.initializer.extend(numpy_helper.from_array(v, name) for name, v in constants.items())
    sets = [
        DataSet(tuple(x), tuple(Expected(np.asarray(y), Allclose(1e-5, 1e-5)) for y in ys)) for x, ys in runs
    ]
    stated = type("Stated", (Vector,), {"model": proto, "data_sets": sets})
    return stated("a/b/1/c", "evaluation", "", {"data_sets": sets}, Features())


def numbers(*shape, seed=0):
    return np.random.default_rng(seed).integers(1, 9, shape).astype(np.float32)


def product(m, k, n, seeds=(0, 1)):
    a, b = numbers(m, k, seed=seeds[0]), numbers(k, n, seed=seeds[1])
    return [a, b], [a @ b]


def caught(case, opening, triple=MATMUL):
    found = try_faults([case], [triple])
    return {name.removeprefix(opening) for _, name in found if name.startswith(opening)}


def test_only_the_latest_version_has_faults_of_sizes_and_later_runs():
    assert {fault.kind for fault in faults_of(MATMUL)} == {"plain", "size", "later run"}
    assert {fault.kind for fault in faults_of("ai.onnx/MatMul/9")} == {"plain"}


@pytest.mark.parametrize(
    ("extents", "faults"),
    [
        ((15, 15, 15), set()),
        ((16, 32, 16), set()),
        ((17, 2, 2), {"loses the last partial block of 16 rows"}),
        ((2, 144, 2), {"loses the last partial block of 128 terms"}),
        ((1, 16, 128), {"packs fed weights wrongly"}),
        ((128, 1, 128), {"loses a thread's share"}),
        ((256, 1, 256), {"loses a thread's share"}),
        ((512, 1, 256), {"loses a thread's share", "wraps its offsets at 2^16"}),
    ],
)
def test_a_size_fault_shows_only_past_its_threshold(extents, faults):
    assert caught(vector(PRODUCT, product(*extents)), "at size, ") == faults


def test_constant_weights_have_their_own_packing():
    (a, b), y = product(1, 16, 128)
    assert caught(vector(PRODUCT, ([a], y), B=b), "at size, ") == {"packs constant weights wrongly"}


def test_a_large_vector_is_not_spent_on_plain_faults():
    case = vector(PRODUCT, product(17, 5, 3))
    assert "does not read the SIMD tail" in caught(case, "")
    assert caught(replace(case, tags=("large",)), "") == {"at size, loses the last partial block of 16 rows"}


@pytest.mark.parametrize(
    ("later", "faults"),
    [
        ([], set()),
        ([product(2, 3, 4)], {"adds to its last result"}),
        ([product(2, 3, 4, seeds=(0, 2))], {"adds to its last result", "keeps its second operand"}),
        ([product(3, 3, 4)], {"keeps the shape of its first result"}),
        ([product(2, 2, 4)], {"adds to its last result", "keeps the strides of its first data"}),
    ],
)
def test_a_later_run_shows_what_differs_from_the_first(later, faults):
    assert caught(vector(PRODUCT, product(2, 3, 4), *later), "in a later run, ") == faults


def test_a_constant_that_was_written_to_shows_in_a_repeated_run():
    x, c = numbers(3), numbers(3, seed=1)
    case = vector("(float[3] X) => (float[3] Y) { Y = Add(X, C) }", *[([x], [x + c])] * 2, C=c)
    assert caught(case, "in a later run, ", "ai.onnx/Add/14") == {"has written a result over a constant"}


def mistakes(case):
    return {name.removeprefix("in a graph, ") for name, id_ in try_optimisers([case]).items() if id_}


@pytest.mark.parametrize(
    ("keepdims", "power", "faults"),
    [(1, 2, set()), (0, 2, {"whose means drop their axes"}), (1, 4, {"whatever the exponent"})],
)
def test_a_fusion_is_caught_only_by_the_neighbour_that_it_overlooks(keepdims, power, faults):
    x = numbers(3, 3)
    graph = f"""(float[3, 3] X) => (float[3, 3] Y)
        <float p = {{{power}}}, float e = {{1e-5}}, int64[1] a = {{1}}> {{
        P = Pow(X, p) M = ReduceMean <keepdims = {keepdims}> (P, a)
        S = Add(M, e) R = Sqrt(S) Y = Div(X, R) }}"""
    y = x / np.sqrt((x**power).mean(1, keepdims=bool(keepdims)) + np.float32(1e-5))
    assert mistakes(vector(graph, ([x], [y]))) == {f"fuses an RMS normalisation {fault}" for fault in faults}


def test_a_buffer_is_spoilt_only_for_the_nodes_that_come_later():
    x = numbers(4)
    graph = "(float[4] X) => (float[4] A, float[4] B) {{ N = Neg(X) {} }}"
    nodes, run = ["A = Identity(N)", "B = Relu(N)"], ([x], [-x, x * 0])
    assert mistakes(vector(graph.format(" ".join(nodes)), run)) == set()
    assert mistakes(vector(graph.format(" ".join(nodes[::-1])), run)) == {
        "computes in place though another node reads the value that is lost"
    }
    wrong = vector(graph.format(" ".join(nodes[::-1])), ([x], [x, x]))
    assert mistakes(wrong) == set()


def test_the_faults_of_optimisers_have_distinct_names():
    names = [rewrite.fault_name(mistake) for rewrite in REWRITES for mistake in rewrite.mistakes]
    assert len(names) == len(set(names))


def test_without_its_mistakes_a_rewrite_passes_the_graph_vectors():
    """Otherwise a catch would say nothing about the mistake, or the vector would be unfair."""
    left, failures = dict.fromkeys((rewrite.name for rewrite in REWRITES), 8), []
    for trial in map(GraphTrial, graph_vectors(VECTORS)):
        for rewrite in REWRITES:
            if left[rewrite.name] > 0 and rewrite.may_match(trial.operators):
                for edit in rewrite.edits(trial.graph):
                    left[rewrite.name] -= 1
                    if not trial.passes(edit.runnable):
                        failures.append((rewrite.name, trial.vector.id))
    assert failures == []
    assert sum(count < 8 for count in left.values()) > len(REWRITES) / 2
