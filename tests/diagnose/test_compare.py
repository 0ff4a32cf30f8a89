import ml_dtypes
import numpy as np
import onnx
import pytest

from onnx_conformance.values.proto import tensor_to_proto
from tests.diagnose.faulty import FAULTY, verdicts


def test_sound_runtime_agrees_at_every_node(compare, layer):
    done = compare(layer, "--json", "--strict", "--dim", "batch=8", impl="onnxruntime")
    assert (done.status, done.json["agrees"], done.json["first_divergence"]) == (0, True, None)
    assert [node["node"] for node in done.json["nodes"]] == ["product", "squash", "S", "last"]
    assert 0 < done.json["nodes"][0]["share"] < 1


@pytest.mark.parametrize("fault", ["scale", "untraceable", "shape"])
def test_only_the_faulty_node_is_blamed(compare, layer, fault):
    done = compare(layer, "--json", op="Tanh", fault=fault)
    assert (done.status, done.json["first_divergence"]) == (1, {"node": "squash", "op_type": "Tanh"})
    assert verdicts(done) == ["agrees", "wrong", "agrees", "agrees"]
    assert done.json["method"] == ("single-nodes" if fault == "untraceable" else "traced")


def test_sum_between_the_two_bounds_is_suspicious(compare, build):
    weights = np.random.default_rng(0).uniform(1, 2, 4096).astype(np.float32)
    model = build("sum (float X) => (float Y) { Y = ReduceSum <keepdims = 0> (W) }", W=weights)
    done = compare(model, "--json", op="ReduceSum", factor=1.0001)
    assert (done.status, verdicts(done)) == (0, ["suspicious"])
    assert compare(model, "--strict", op="ReduceSum", factor=1.0001).status == 1
    assert verdicts(compare(model, "--json", op="ReduceSum", factor=1.001)) == ["wrong"]


def test_fault_of_a_fusion_shows_in_the_whole_model(compare, layer):
    done = compare(layer, op="Tanh", fault="fused", factor=1.001)
    assert done.status == 1
    assert "Nodes: 4 agrees" in done.out
    assert "Whole model (a heuristic): wrong: output 'Y' is off by" in done.out
    assert "Look for a fusion of squash (Tanh, node 1)" in done.out


def test_node_that_is_right_alone_is_blamed_only_for_more_than_rounding(compare, layer):
    assert compare(layer, "--strict", op="Add", fault="in-company", factor=1.000001).status == 0
    done = compare(layer, "--json", op="Add", fault="in-company")
    assert (done.status, done.json["first_divergence"]["node"]) == (1, "S")
    assert done.json["nodes"][2]["message"].startswith("right alone, but not in the model")


@pytest.mark.parametrize(("fault", "verdict"), [("refuse", "refused"), ("crash", "failed")])
def test_node_without_an_answer_does_not_stop_the_others(compare, layer, fault, verdict):
    done = compare(layer, "--json", op="Tanh", fault=fault)
    assert (done.status, done.json["agrees"], done.json["complete"]) == (1, False, False)
    assert verdicts(done) == ["agrees", verdict, "agrees", "agrees"]
    assert bool(done.json["first_divergence"]) == (fault == "crash")


def test_nodes_that_cannot_be_judged_never_agree(compare, build):
    text = """open (float[3, 3] X) => (float[3, 3] Y) {
        I = com.microsoft.Inverse (X)  R = RandomUniformLike (X)  Y = Add (I, R) }"""
    model = build(text, '"" : 21, "com.microsoft" : 1')
    done = compare(model, "--json")
    assert verdicts(done) == ["unjudged", "inconclusive", "agrees"]
    assert (done.status, done.json["complete"], done.json["whole_model"]["verdict"]) == (
        0,
        False,
        "inconclusive",
    )
    done = compare(model, "--strict")
    assert done.status == 1
    assert "unjudged: I (Inverse, node 0): no definition of com.microsoft/Inverse/1" in done.out


def test_long_float16_sum_is_inconclusive(compare, build):
    weights = np.random.default_rng(0).standard_normal((512, 512)).astype(np.float16)
    model = build("long (float16[64, 512] X) => (float16[64, 512] Y) { Y = MatMul (X, W) }", W=weights)
    done = compare(model, "--json")
    assert (done.status, verdicts(done)) == (1, ["inconclusive"])


def test_error_of_a_function_does_not_hide_in_its_grown_bound(compare, build):
    body = " ".join(f"x{i + 1} = MatMul (x{i}, w)" for i in range(6))
    text = f"""deep (float[4, 64] X) => (float[4, 64] Y) {{ Y = local.Deep (X, W) }}
        <domain: "local", opset_import: ["" : 21]> Deep (x0, w) => (x6) {{ {body} }}"""
    weights = np.random.default_rng(0).standard_normal((64, 64), np.float32)
    model = build(text, '"" : 21, "local" : 1', W=weights)
    assert verdicts(compare(model, "--json")) == ["agrees"]
    done = compare(model, "--json", op="Deep")
    assert (verdicts(done), done.json["whole_model"]["verdict"]) == (["suspicious"], "wrong")
    assert done.json["nodes"][0]["message"].startswith("no inner node is wrong alone, but output 'Y' is off")


@pytest.mark.parametrize("type_", ["float16", "double"])
def test_no_false_alarm_in_other_precisions(compare, build, type_):
    text = f"""chain ({type_}[64, 8] X) => ({type_}[64, 64] Y) {{
        S = Mul (X, X)  D = Sub (S, X)  E = Tanh (D)
        T = Transpose (E)  P = MatMul (E, T)  Y = Softmax (P) }}"""
    done = compare(build(text), "--json", "--strict")
    assert done.status == 0, done.out


def test_subgraphs_functions_sequences_and_external_data(compare, command, build):
    text = """nested (float[40, 40] X) => (float[40, 40] Y) {
        yes = Constant <value = bool {1}> ()  F = local.Twice (X)  parts = SplitToSequence (F)
        J = ConcatFromSequence <axis = 0> (parts)
        Y = If (yes) <then_branch = a () => (float[40, 40] A) { A = MatMul (J, W) },
                      else_branch = b () => (float[40, 40] B) { B = Neg (J) }> }
        <domain: "local", opset_import: ["" : 21]> Twice (x) => (y) { e = Exp (x)  y = Add (e, e) }"""
    path = build(text, '"" : 21, "local" : 1', W=np.random.default_rng(0).random((40, 40), np.float32))
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="weights.bin")
    for fault in ("scale", "untraceable"):
        done = compare(path, "--json", "--strict", fault=fault)
        assert (done.status, verdicts(done)) == (0, ["agrees"] * 5), done.out
    for node, operator in (("Y", "If"), ("F", "Twice")):
        done = compare(path, "--json", "--save-case", path.parent / node, op=operator)
        assert done.json["first_divergence"] == {"node": node, "op_type": operator}
        assert command("run", "--vectors", path.parent / node, "--jobs", 1, "--impl", FAULTY).status == 0
    (path.parent / "weights.bin").unlink()
    assert "cannot read the external data" in compare(path).err


@pytest.mark.parametrize(
    ("operator", "words"),
    [("MatMul", "not exact"), ("Gelu", "outside its bounds")],
)
def test_saved_case_fails_the_faulty_runtime_only(compare, command, build, tmp_path, operator, words):
    text = "two (float[2, 8] X) => (float[2, 8] Y) { P = MatMul (X, W)  Y = com.microsoft.Gelu (P) }"
    model = build(text, '"" : 21, "com.microsoft" : 1', W=np.random.default_rng(0).random((8, 8), np.float32))
    assert "Saved" in compare(model, "--save-case", tmp_path / "case", op=operator).err
    run = ("run", "--vectors", tmp_path / "case", "--jobs", 1, "--impl", FAULTY)
    passed, failed = command(*run), command(*run, op=operator)
    assert (passed.status, failed.status) == (0, 1), passed.out + passed.err
    assert words in failed.out
    (saved,) = (tmp_path / "case").glob("*/*/*.json")
    saved.write_text(edited := saved.read_text() + "\n")
    assert "holds another case" in compare(model, "--save-case", tmp_path / "case", op=operator).err
    assert saved.read_text() == edited


def test_page_has_heat_maps_and_keeps_names_as_text(compare, layer, tmp_path):
    model = onnx.load(layer)
    model.graph.node[1].name = "<script>alert(1)</script>\x1b[31m"
    onnx.save(model, layer)
    done = compare(layer, "--html", tmp_path / "page.html", op="Tanh")
    page = (tmp_path / "page.html").read_text()
    assert (page.count("<img"), page.count("<circle")) == (6, 8)
    assert "&lt;script&gt;" in page and "<script" not in page and "\x1b" not in page + done.out


def test_inputs_come_from_npz_or_a_data_set(compare, layer, tmp_path):
    x = np.random.default_rng(1).random((3, 256), np.float32)
    np.savez(tmp_path / "inputs.npz", X=x)
    (tmp_path / "test_data_set_0").mkdir()
    (tmp_path / "test_data_set_0/input_0.pb").write_bytes(tensor_to_proto(x).SerializeToString())
    first, second = (
        compare(layer, "--json", "--inputs", path) for path in (tmp_path / "inputs.npz", tmp_path)
    )
    assert first.json == second.json != compare(layer, "--json").json


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": np.zeros((1, 256), np.float32)}, "there is no input 'x'; input 'X' is missing"),
        ({"X": np.zeros((1, 256))}, "input 'X' is float64[1, 256], not float32[batch, 256]"),
        ({"X": np.zeros(256, np.float32)}, "input 'X' is float32[256], not"),
    ],
)
def test_wrong_input_lists_what_the_model_expects(compare, layer, tmp_path, arrays, message):
    np.savez(tmp_path / "inputs.npz", **arrays)
    done = compare(layer, "--inputs", tmp_path / "inputs.npz")
    assert done.status == 2
    assert message in done.err and "The model expects\n  X: float32[batch, 256]" in done.err


def test_npz_may_hold_strings_as_bytes(compare, build, tmp_path):
    model = build("words (string[2] X) => (string[2] Y) { Y = Identity (X) }")
    np.savez(tmp_path / "inputs.npz", X=np.array(["é".encode(), b"b"]))
    assert compare(model, "--inputs", tmp_path / "inputs.npz", "--strict").status == 0


def test_npz_may_hold_a_type_that_numpy_cannot_name(compare, build, tmp_path):
    model = build("brain (bfloat16[2] X) => (float[2] Y) { Y = Cast <to = 1> (X) }")
    np.savez(tmp_path / "inputs.npz", X=np.array([1.5, 1.5], ml_dtypes.bfloat16))
    done = compare(model, "--inputs", tmp_path / "inputs.npz", op="Cast", factor=2)
    assert "expected 1.5, got 3.0" in done.out


def test_npz_that_cannot_be_unpacked_is_named(compare, layer, tmp_path):
    path = tmp_path / "inputs.npz"
    np.savez(path, X=np.zeros((1, 256), np.float32))
    sound = path.read_bytes()
    entry = sound.index(b"PK\1\2")
    for offset, byte, cause in [(8, 1, "encrypted"), (10, 9, "compression")]:
        path.write_bytes(sound[: entry + offset] + bytes([byte]) + sound[entry + offset + 1 :])
        done = compare(layer, "--inputs", path)
        assert done.status == 2 and f"cannot read {path}" in done.err and cause in done.err


@pytest.mark.parametrize("shape", [[10**6, 10**6], [1] * 70])
def test_input_too_large_to_draw_is_refused(compare, build, shape):
    done = compare(build(f"huge (float{shape} X) => (float{shape} Y) {{ Y = Relu (X) }}"))
    assert done.status == 2 and "which is too large" in done.err


def test_sparse_initializer_too_large_to_fill_is_refused(compare, layer):
    model = onnx.load(layer)
    values, places = tensor_to_proto(np.float32([1]), "sparse"), tensor_to_proto(np.int64([0]))
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, places, [10**9, 10**9]))
    onnx.save(model, layer)
    done = compare(layer)
    assert done.status == 2 and "an initializer of the model cannot be read" in done.err


def test_bad_arguments_are_named(compare, layer, tmp_path):
    (tmp_path / "junk").write_text("not a model")
    (tmp_path / "garbled.onnx").write_bytes(layer.read_bytes().replace(b"Tanh", b"Ta\xff\xfe"))
    for words, message in [
        ((tmp_path / "garbled.onnx",), "has a name that is not UTF-8"),
        ((tmp_path / "junk",), "is not an ONNX model"),
        ((tmp_path / "none.onnx",), "No such file"),
        ((layer, "--inputs", tmp_path / "junk"), "not an .npz file"),
        ((layer, "--dim", "length=3"), "no input has the dimension 'length'; the open ones are: batch"),
        ((layer, "--html", layer), "would overwrite"),
    ]:
        done = compare(*words)
        assert done.status == 2 and message in done.err, done.err
