from dataclasses import replace

import onnx.parser
import pytest

from onnx_conformance.reports.coverage import model_coverage
from tests.reports.samples import CLAIM, VECTORS, manifest, report, vector, wrong

REPORT = report(wrong("ai.onnx/Floor/13/float64_plain"))


def coverage(text, opset=14, made=REPORT, vectors=VECTORS):
    imports = f'<ir_version: 8, opset_import: ["": {opset}, "local": 1]>'
    return model_coverage(onnx.parser.parse_model(f"{imports} {text}"), made, CLAIM, manifest(vectors))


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
