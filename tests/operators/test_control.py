"""Subgraphs, against values worked by hand."""

import numpy as np
import pytest
from onnx import parser

from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import Enclosure
from onnx_conformance.evaluators.reference import ReferenceEvaluator
from onnx_conformance.operators.interpreter import Environment, NodeError, RunnableGraph

DOUBLING = """g (int64 M, bool go, float x) => (float y, float[N] all) {{
    y, all = Loop({}, {}, x) <body = b (int64 i, bool c, float v) => (bool d, float w, {} seen) {{
        w = Add(v, v) bound = Constant <value_float = 20.0> () d = Less(w, bound) seen = Identity(v) }}> }}"""


def model(text):
    return parser.parse_model(f'<ir_version: 10, opset_import: ["" : 21]> {text}')


def doubled(count, condition, trips=5, declared="float"):
    feeds = {"M": np.array(trips), "go": np.array(True), "x": np.array(3, np.float32)}
    return ReferenceEvaluator(model(DOUBLING.format(count, condition, declared))).run(None, feeds)


def test_the_iteration_that_yields_false_is_the_last():
    assert [output.tolist() for output in doubled("M", "go")] == [24, [3, 6, 12]]


def test_a_counted_loop_ignores_the_condition_of_its_body():
    assert doubled("M", '""')[0] == 96


@pytest.mark.parametrize("declared", ["float", ""])
def test_after_no_iteration_a_scan_output_is_empty_and_typed(declared):
    final, scanned = doubled("M", "go", trips=0, declared=declared)
    assert (final, scanned.shape, scanned.dtype) == (3, (0,), np.float32)


def test_a_loop_that_cannot_end_is_refused():
    with pytest.raises(NodeError, match="never ends"):
        doubled('""', '""')


SUMS = """g (float[2] v, float[2,3] x) => (float[2] w, float[3,2] y) {
    w, y = Scan(v, x) <num_scan_inputs = 1, scan_input_axes = [-1], scan_input_directions = [1],
        body = b (float[2] a, float[2] e) => (float[2] p, float[2] q) { p = Add(a, e) q = Identity(p) }> }"""


def test_a_scan_reads_along_its_axis_in_its_direction():
    feeds = {"v": np.zeros(2, np.float32), "x": np.array([[1, 2, 3], [10, 20, 30]], np.float32)}
    assert ReferenceEvaluator(model(SUMS)).run(["y"], feeds)[0].tolist() == [[3, 30], [5, 50], [6, 60]]


def test_the_bound_of_an_inexact_state_grows_through_a_scan():
    scan = model(SUMS)
    feeds = {"v": np.full(2, 0.1, np.float32), "x": np.full((2, 3), 0.7, np.float32)}
    with Context(bounds=True).active():
        sums = RunnableGraph(scan.graph, Environment.of(scan)).run(feeds)["y"]
    assert isinstance(sums, Enclosure)
    assert np.all(np.diff(sums.upper - sums.lower, axis=0) > 0)
