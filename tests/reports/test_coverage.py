from dataclasses import replace

import onnx.parser
import pytest

from onnx_conformance.corpus.collect import collect_vectors
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.model.derivation import model_features
from onnx_conformance.reports.coverage import model_coverage
from onnx_conformance.reports.graph_coverage import failed_graphs
from onnx_conformance.values.stored import encode_bytes
from tests.reports.samples import CLAIM, VECTORS, manifest, report, vector, wrong

REPORT = report(wrong("ai.onnx/Floor/13/float64_plain"))


def coverage(text, opset=14, made=REPORT, vectors=VECTORS):
    imports = f'<ir_version: 8, opset_import: ["": {opset}, "local": 1]>'
    model = onnx.parser.parse_model(f"{imports} {text}")
    return model_coverage(
        model, made, CLAIM, manifest(vectors), lambda ids: [v for v in vectors if v.id in ids]
    )


@pytest.mark.parametrize(
    ("operator", "type_name", "opset", "status", "reason"),
    [
        ("Floor", "float", 14, "passed", "1 vector passed"),
        ("Floor", "double", 14, "failed", "such as ai.onnx/Floor/13/float64_plain"),
        ("Relu", "int8", 14, "excluded", "the claim excludes element type int8"),
        ("Floor", "float16", 14, "untested", "no vector with these types"),
        ("Floor", "float", 12, "untested", "no vector with these types"),
        ("Floor", "float", 22, "untested", "imports ai.onnx 22, and the claim ends at 21"),
        ("local.Floor", "float", 14, "untested", "no standard operator"),
    ],
)
def test_node_is_judged_by_vectors_of_its_version_and_types(operator, type_name, opset, status, reason):
    (node,) = coverage(f"g ({type_name}[2] x) => ({type_name}[2] y) {{ y = {operator}(x) }}", opset)
    assert node.status == status
    assert reason in node.reason


def test_nodes_in_subgraphs_and_functions_count_with_their_inferred_types():
    nodes = coverage("""
        g (bool c, double[2] x) => (double[2] y) {
            a = local.Twice(x)
            y = If <then_branch = t () => (double[2] u) { u = Floor(a) },
                    else_branch = e () => (double[2] v) { v = Abs(a) }> (c)
        }
        <domain: "local", opset_import: ["": 14]> Twice (p) => (q) { r = Abs(p) q = Abs(r) }
    """)
    assert [(node.op_type, node.status) for node in nodes] == [
        ("Abs", "passed"),
        ("Abs", "passed"),
        ("If", "untested"),
        ("Floor", "failed"),
        ("Abs", "passed"),
    ]


def test_failure_in_another_mode_does_not_count_against_a_node():
    exact, tanh = vector("Gelu", 20, "float32"), vector("Gelu", 20, "float32", "tanh")
    use = replace(tanh.features.operators[0], attributes={"approximate": "tanh"})
    vectors = (exact, replace(tanh, features=replace(tanh.features, operators=(use,))))
    text = 'g (float[2] x) => (float[2] y) { a = Gelu(x) y = Gelu<approximate = "tanh">(a) }'
    nodes = coverage(text, 20, report(wrong(tanh.id), vectors=vectors), vectors)
    assert [node.status for node in nodes] == ["passed", "failed"]


@pytest.mark.parametrize(
    ("constant", "failing", "data_set", "status"),
    [
        (True, "filters", 1, "passed"),
        (True, "filters", 0, "failed"),
        (False, "filters", 1, "failed"),
        (True, "", 1, "failed"),
    ],
)
def test_stale_weights_in_a_later_run_cannot_touch_constant_ones(constant, failing, data_set, status):
    vectors = collect_vectors(op="Conv", name="Conv/11/float32")
    faults = [wrong(v.id) for v in vectors if f"later_runs_{failing}" in v.id]
    later = [replace(fault, deviation=replace(fault.deviation, data_set=data_set)) for fault in faults]
    fed, held = ("", "<float[2,2,1,1] w = {1,2,3,4}>") if constant else (", float[2,2,1,1] w", "")
    text = f"g (float[1,2,4,4] x{fed}) => (float[1,2,4,4] y) {held} {{ y = Conv<pads=[0,0,0,0]>(x, w) }}"
    (node,) = coverage(text, made=report(*later, vectors=vectors), vectors=vectors)
    assert node.status == status


def max_pool(attributes, fails, shape="1,3,8,8"):
    """A node against the installed vectors, of which those fail that `fails` picks."""
    vectors = collect_vectors("MaxPool", name="/12/float32_")
    made = report(*(wrong(v.id) for v in vectors if fails(v)), vectors=vectors)
    assert made.failures
    (node,) = coverage(
        f"g (float[{shape}] x) => (float[] y) {{ y = MaxPool<{attributes}>(x) }}", 14, made, vectors
    )
    return node


def has(name, value):
    return lambda v: any(use.attributes.get(name) == value for use in v.features.operators)


def of_rank(rank):
    return lambda v: len(v.model.graph.input[0].type.tensor_type.shape.dim) == rank


def test_failure_of_an_attribute_touches_only_nodes_that_have_it():
    spared = max_pool("kernel_shape = [2, 2], ceil_mode = 0", has("ceil_mode", 1))
    assert (spared.status, spared.failures) == ("passed", ())
    assert "ceil_mode = 1" in spared.elsewhere.values()
    assert max_pool("kernel_shape = [2, 2], ceil_mode = 1", has("ceil_mode", 1)).status == "failed"


def test_failure_of_a_rank_touches_only_nodes_of_that_rank():
    assert max_pool("kernel_shape = [2, 2]", of_rank(5)).status == "passed"
    assert max_pool("kernel_shape = [2, 2, 2]", of_rank(5), "1,3,8,8,8").status == "failed"


def test_failure_on_special_values_is_named_and_does_not_fail_the_node():
    node = max_pool("kernel_shape = [2, 2]", lambda v: "non-finite" in v.features.traits)
    assert (node.status, set(node.elsewhere.values())) == ("passed", {"NaN or infinity"})


def test_failure_that_an_otherwise_equal_vector_escapes_could_touch_any_node():
    (node,) = coverage(
        "g (float[2, 2] x) => (float[2, 2] y) { y = Abs(x) }",
        made=report(wrong("ai.onnx/Abs/13/float32_other")),
    )
    assert (node.status, node.failures) == ("failed", ("ai.onnx/Abs/13/float32_other",))


def test_rank_that_no_vector_has_is_named():
    (node,) = coverage("g (float[2, 2] x) => (float[2, 2] y) { y = Abs(x) }")
    assert (node.status, node.reason) == ("passed", "2 vectors passed; none of them has X of rank 2")


@pytest.mark.parametrize(
    ("type_name", "body", "listed"),
    [
        ("float", "a = Abs(x) b = Floor(a) y = Relu(b)", True),
        ("float", "a = Floor(x) y = Abs(a)", False),
        ("double", "a = Abs(x) y = Floor(a)", False),
    ],
)
def test_failed_graph_is_listed_if_the_model_joins_its_operators_alike(type_name, body, listed):
    def model(type_name, body):
        text = (
            f'<ir_version: 8, opset_import: ["": 14]> g ({type_name}[2] x) => ({type_name}[2] y) {{ {body} }}'
        )
        return onnx.parser.parse_model(text)

    pattern = model("float", "a = Abs(x) y = Floor(a)")
    content = {"model": encode_bytes(pattern.SerializeToString())}
    graph = Vector("conformance.graph/pair/14/float32", "evaluation", "", content, model_features(pattern))
    made = report(wrong(graph.id), vectors=[graph])
    assert (
        failed_graphs(model(type_name, body), made, manifest([graph]), lambda ids: [graph] * len(ids))
        == [graph.id] * listed
    )
