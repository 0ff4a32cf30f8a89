import numpy as np
import pytest
from onnx import helper, parser

from onnx_conformance import InputError, ReferenceEvaluator
from onnx_conformance.corpus.upstream import read_cases
from onnx_conformance.model.catalogue import formal_at, operator_versions, selected
from onnx_conformance.model.derivation import model_features
from onnx_conformance.model.notation import notation, parse_type
from onnx_conformance.model.reading import read_model
from onnx_conformance.model.walking import all_nodes, imports, read


@pytest.mark.parametrize("header", ['"" : 13, "ai.onnx" : 11', '"ai.onnx" : 11, "" : 13'])
def test_domain_imported_twice_has_its_higher_version_everywhere(header, tmp_path):
    text = "g (float[1, 2, 2] X) => (float[1, 2, 2] Y) { Y = Softmax <axis = 1> (X) }"
    model = parser.parse_model(f"<ir_version: 7, opset_import: [{header}]> {text}")
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    assert imports(model.opset_import) == {"ai.onnx": 13}
    assert [use.triple for use in model_features(model).operators] == ["ai.onnx/Softmax/13"]
    assert read_cases(tmp_path)[0].triple == "upstream/Softmax/13"
    (y,) = ReferenceEvaluator(model).run(None, {"X": np.zeros((1, 2, 2), np.float32)})
    assert y.reshape(-1).tolist() == [0.5] * 4  # version 11 flattens, and gives 0.25


def test_walk_reaches_subgraphs_and_functions_and_tells_what_they_capture():
    model = parser.parse_model("""<ir_version: 8, opset_import: ["" : 16, "local" : 1]>
        g (bool C, float A, float B) => (float Y) {
            Y = If (C) <then_branch = t () => (float P) { Q = Neg (B) P = Abs (Q) },
                        else_branch = e () => (float A) {}> }
        <domain: "local", opset_import: ["" : 16]> f (X) => (Z) { Z = Relu (X) }""")
    assert [node.op_type for node in all_nodes(model)] == ["If", "Neg", "Abs", "Relu"]
    assert read(model.graph.node[0]) == ["C", "A", "B"]


def test_notation_is_that_of_every_type_constraint():
    texts = {t for entry in operator_versions().values() for ts in entry.constraints.values() for t in ts}
    assert len(texts) > 60
    assert {notation(parse_type(text)) for text in texts} == texts
    assert (
        notation(helper.make_sequence_type_proto(helper.make_tensor_type_proto(0, None))) == "seq(tensor(?))"
    )


def test_import_selects_the_last_version_at_or_below_it():
    assert [selected("", "Relu", opset).version for opset in (1, 5, 6, 13, 99)] == [1, 1, 6, 13, 14]
    assert selected("ai.onnx", "Gelu", 19) is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"", "not an ONNX model"), (b"\xff" * 9, "not an ONNX model")],
)
def test_unreadable_model_names_the_cause(content, cause, tmp_path):
    if content is not None:
        (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_model(tmp_path / "m.onnx")


def test_operand_beyond_the_last_parameter_belongs_to_it_only_if_that_is_variadic():
    concat, where = selected("", "Concat", 13).inputs, selected("", "Where", 16).inputs
    assert (formal_at(concat, 5).variable, formal_at(where, 3)) == ("T", None)
    assert formal_at(where, 0).allowed == {"tensor(bool)"}
    assert (
        formal_at(selected("", "Loop", 16).inputs, 2).variable == ""
    )  # its carried values may differ in type
