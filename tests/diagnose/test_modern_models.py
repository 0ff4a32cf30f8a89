"""`compare` on control flow, functions, 16-bit and quantised weights, several runs, and great sizes."""

import os
import sys

import numpy as np
import onnx
import pytest

from onnx_conformance.diagnose import weights
from tests.diagnose.faulty import FAULTY, verdicts

WEIGHTS = np.random.default_rng(0).standard_normal((64, 64), np.float32) / 8
STEP = "p = MatMul (h, W)  t = Tanh (p)  next = Add (h, t)"
COMPOSITES = {
    "Loop": f"""Y = Loop (n, yes, X)
        <body = b (int64 i, bool c, float[8, 64] h) => (bool d, float[8, 64] next) {{
        d = Identity (c)  {STEP} }}> }}""",
    "Scan": f"""Y = Scan <num_scan_inputs = 1,
        body = b (float[64] h) => (float[64] next) {{ {STEP} }}> (X) }}""",
    "If": f"""Y = If (yes) <then_branch = a () => (float[8, 64] next) {{ h = Neg (X)  {STEP} }},
        else_branch = b () => (float[8, 64] other) {{ other = Neg (X) }}> }}""",
    "Step": f"""Y = local.Step <slope = 0.5> (X, W) }} <domain: "local", opset_import: ["" : 21]>
        Step <slope> (x, W) => (next) {{ h = LeakyRelu <alpha: float = @slope> (x)  {STEP} }}""",
}


@pytest.fixture(params=COMPOSITES)
def composite(request, build):
    text = "outer (float[8, 64] X) => (float[8, 64] Y) { " + COMPOSITES[request.param]
    return build(text, '"" : 21, "local" : 1', W=WEIGHTS, n=np.int64(8), yes=np.bool_(True))


def test_wrong_inner_node_is_named(compare, composite):
    assert compare(composite, "--strict").status == 0
    done = compare(composite, "--json", fault="swap", op="Tanh", by="Softsign")
    assert (done.status, verdicts(done)) == (1, ["wrong"])
    assert done.json["nodes"][0]["message"].startswith("inside it, node 't' (Tanh): output 0")


def test_error_that_shows_only_inside_is_no_excuse_for_itself(compare, command, composite):
    fault = {"fault": "swap-inside", "op": "Tanh", "by": "Softsign"}
    done = compare(composite, "--json", **fault)
    assert (done.status, done.json["whole_model"]["verdict"]) == (1, "wrong")
    assert command("bench", composite, "--impl", FAULTY, "--json", **fault).json["timings"] == []


def test_long_float16_sum_may_not_lose_every_digit(compare, build):
    text = "long (float16[4, 512] X) => (float16[4, 8] Y) { P = MatMul (X, W)  Y = Neg (P) }"
    model = build(text, W=WEIGHTS.reshape(512, 8).astype(np.float16))
    assert compare(model).status == 0
    for factor in (2, "nan", "inf"):
        done = compare(model, "--json", op="MatMul", factor=factor)
        assert (done.status, verdicts(done)) == (1, ["suspicious", "agrees"])


@pytest.mark.parametrize("node", ["MatMul (X, W)", "RandomNormalLike (X)"])
def test_result_without_a_bound_still_has_its_shape(compare, build, node):
    text = f"free (float16[4, 512] X) => (float16[?, ?] Y) {{ P = {node}  Y = Neg (P) }}"
    model = build(text, W=WEIGHTS.reshape(512, 8).astype(np.float16))
    done = compare(model, "--json", op=node.split()[0], fault="shape")
    assert (done.status, verdicts(done)) == (1, ["wrong", "agrees"])


def test_refusal_of_unfit_inputs_is_not_laid_on_the_runtime_alone(compare, build, tmp_path):
    text = "beyond (int64[2] X) => (float[2] Y) { J = Add (X, nine)  Y = Gather (W, J) }"
    model = build(text, nine=np.int64(9), W=np.float32([1, 2, 3]))
    done = compare(model, "--save-case", tmp_path / "case")
    assert "the reference evaluator has no result either" in done.out
    assert "cannot judge what goes wrong: node 'Y' (Gather)" in done.err


@pytest.mark.parametrize("factor", [1.0033, 1.000001])
def test_floor_that_gives_a_fraction_is_wrong(compare, build, factor):
    model = build("down (float[16] X) => (float[16] Y) { E = Add (X, X)  Y = Floor (E) }")
    done = compare(model, "--json", op="Floor", fault="in-company", factor=factor)
    assert (done.status, verdicts(done)) == (1, ["agrees", "wrong"])


@pytest.mark.parametrize(
    ("nodes", "scale"),
    [
        ("P = Mul (X, C)  Q = Mul (P, X)  Y = Floor (Q)", 100),
        ("P = Mul (X, C)  Q = Mul (P, P)  Y = Sqrt (Q)", 1000),
        ("P = Mul (X, C)  Q = Mul (P, P)  Y = Log (Q)", 1e-5),
        ("P = Add (X, C)  Q = Sub (P, C)  Y = Exp (Q)", 2048),
    ],
    ids=["decision", "overflow", "underflow", "cancellation"],
)
def test_float16_may_be_kept_wider(compare, build, nodes, scale):
    model = build(f"half (float16[256] X) => (float16[256] Y) {{ {nodes} }}", C=np.float16(scale))
    done = compare(model, "--json")
    assert (done.status, verdicts(done)) == (0, ["agrees"] * 3), done.out


def test_refusal_of_two_nodes_together_is_located(compare, layer):
    done = compare(layer, "--json", fault="refuse-after", op="Add", by="Tanh")
    assert (done.status, verdicts(done)) == (1, ["agrees"] * 4)
    assert done.json["whole_model"]["stops_at"] == {"node": "S", "op_type": "Add"}


def test_every_data_set_is_judged(compare, build, data_sets):
    model = build("size (float[n] X) => (float[n] Y) { Y = Abs (X) }")
    inputs = data_sets(np.float32([1, 2]), np.float32([3]), np.float32([4, -5, 6]))
    assert compare(model, "--inputs", inputs, "--strict").status == 0
    done = compare(model, "--inputs", inputs, fault="swap", op="Abs", by="Relu")
    assert done.status == 1 and "wrong: Y (Abs, node 0): data set 2: " in done.out
    done = compare(model, "--inputs", inputs, fault="stale")
    assert done.status == 1 and "wrong: data set 1: only on a later run of the loaded model" in done.out


def test_fusion_after_a_random_node_is_judged(compare, build):
    model = build(
        "noisy (float[64] X) => (float[64] Y) { R = RandomNormalLike (X)  T = Tanh (R)  Y = Add (T, X) }"
    )
    done = compare(model, "--json")
    assert (done.status, done.json["whole_model"]["verdict"]) == (0, "agrees")
    done = compare(model, "--json", op="Tanh", fault="fused")
    assert (done.status, done.json["whole_model"]["verdict"]) == (1, "wrong")


def test_absent_value_is_a_finding(compare, layer):
    done = compare(layer, "--json", fault="absent", op="T")
    assert (done.status, verdicts(done)) == (1, ["agrees", "wrong", "agrees", "agrees"])


def test_message_shows_the_value_that_was_given(compare, build, data_sets):
    model = build("pole (float[2] X) => (float[2] Y) { Y = Reciprocal (X) }")
    done = compare(
        model, "--json", "--inputs", data_sets(np.float32([0, 2])), fault="swap", op="Reciprocal", by="Exp"
    )
    assert "expected inf, got 1.0" in done.json["whole_model"]["message"]


@pytest.mark.parametrize(("level", "factor"), [(0, 1.01), (1, 1.01), (4, 1.2)])
def test_quantised_weights_are_judged(compare, build, level, factor):
    text = f"""packed (float[4, 256] X) => (float[4, 16] Y) {{ Y = com.microsoft.MatMulNBits
        <K = 256, N = 16, bits = 4, block_size = 32, accuracy_level = {level}> (X, B, S) }}"""
    codes = np.random.default_rng(0).integers(0, 256, (16, 8, 16), np.uint8)
    model = build(text, '"" : 21, "com.microsoft" : 1', B=codes, S=WEIGHTS[:16, :8].copy())
    assert compare(model, "--strict").status == 0
    assert verdicts(compare(model, "--json", op="MatMulNBits", factor=factor)) == ["wrong"]


def test_node_that_the_reference_cannot_finish_is_unjudged(compare, build):
    """The implementation finishes, since it negates the condition."""
    text = """endless (float[2] X) => (float[2] Y) {
        L = Loop (n, yes, X) <body = b (int64 i, bool c, float[2] h) => (bool d, float[2] next) {
            d = Identity (c)  next = Neg (h) }>  Y = Abs (L) }"""
    model = build(text, n=np.int64(2**62), yes=np.bool_(True))
    done = compare(model, "--json", "--timeout", 1, fault="swap", op="Identity", by="Not")
    assert verdicts(done) == ["unjudged", "agrees"]
    assert done.json["nodes"][0]["message"] == "the reference evaluator takes more than 1 s"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits the memory of the reference")
def test_node_that_needs_too_much_memory_is_unjudged(compare, build):
    text = "vast (float[1] X) => (float Y) { E = Expand (X, S)  Y = ReduceSum <keepdims = 0> (E) }"
    done = compare(build(text, S=np.int64([2**24])), "--json", "--memory", 100)
    assert verdicts(done)[1] == "unjudged"
    assert done.json["nodes"][1]["message"].startswith("the reference evaluator runs out of memory")


@pytest.mark.parametrize("writable", [True, False])
def test_weights_left_in_their_files_are_judged_like_any(compare, build, monkeypatch, writable):
    monkeypatch.setattr(weights, "_MOST_LOADED", 0)
    monkeypatch.setattr(weights, "_LEAST_LEFT", 2**10)
    monkeypatch.setattr(os, "access", lambda *_: writable)
    text = "two (float[2, 64] X) => (float[2, 64] Y) { P = MatMul (X, V)  Q = MatMul (P, W)  Y = Add (Q, B) }"
    path = build(text, B=WEIGHTS[0], V=WEIGHTS, W=WEIGHTS.T.copy())
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="weights.bin", size_threshold=0)
    assert [t.name for t in weights.external_initializers(weights.read_large_model(path))] == ["V", "W"]
    assert verdicts(compare(path, "--json", fault="untraceable")) == ["agrees"] * 3
    assert verdicts(compare(path, "--json", op="MatMul")) == ["wrong", "wrong", "agrees"]
    assert sorted(os.listdir(path.parent)) == ["model.onnx", "weights.bin"]
    os.truncate(path.parent / "weights.bin", 20000)
    assert "an initializer of the model cannot be read" in compare(path).err


@pytest.mark.parametrize("most_loaded", [0, 2**30])
def test_model_may_lie_in_the_cache_of_a_hub(compare, build, monkeypatch, tmp_path, most_loaded):
    """There the model and its data are links to files that are named by their digests."""
    monkeypatch.setattr(weights, "_MOST_LOADED", most_loaded)
    monkeypatch.setattr(weights, "_LEAST_LEFT", 2**10)
    model = onnx.load(build("one (float[2, 64] X) => (float[2, 64] Y) { Y = MatMul (X, W) }", W=WEIGHTS))
    (blobs := tmp_path / "blobs").mkdir()
    (snapshot := tmp_path / "snapshot").mkdir()
    onnx.save(model, blobs / "model.onnx", save_as_external_data=True, location="model.onnx_data")
    for name, digest in (("model.onnx", "a1"), ("model.onnx_data", "b2")):
        (snapshot / name).symlink_to((blobs / name).rename(blobs / digest))
    assert compare(snapshot / "model.onnx", "--strict", impl="onnxruntime").status == 0
    assert "Saved" in compare(snapshot / "model.onnx", "--save-case", tmp_path / "case", op="MatMul").err
    (snapshot / "model.onnx_data").unlink()
    (snapshot / "model.onnx_data").symlink_to((blobs / "b2").rename(tmp_path / "elsewhere"))
    assert compare(snapshot / "model.onnx").status == 2


def test_weights_past_two_gigabytes(compare, build):
    path = build("rows (int64[2] X) => (float[2, 1024] Y) { R = Gather (W, X)  Y = Cos (R) }")
    model, rows = onnx.load(path), 2**19 + 1
    table = model.graph.initializer.add(name="W", data_type=1, dims=[rows, 1024], data_location=1)
    table.external_data.add(key="location", value="weights.bin")
    path.write_bytes(model.SerializeToString())
    with (path.parent / "weights.bin").open("wb") as file:
        file.truncate(rows * 4096)
    done = compare(path, "--json", "--strict", impl="onnxruntime")
    assert (done.status, done.json["method"]) == (0, "traced")
