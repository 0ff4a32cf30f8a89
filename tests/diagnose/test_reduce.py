import subprocess
import sys

import numpy as np
import onnx
import pytest

from onnx_conformance import check_model, collect_vectors
from onnx_conformance.diagnose.reducing.script import SCRIPT, blame
from onnx_conformance.diagnose.reducing.symptoms import Observer
from tests.diagnose.faulty import FAULTY

WEIGHTS = np.random.default_rng(0).standard_normal((48, 48), np.float32) / 7


@pytest.fixture
def deep(build):
    def block(n, operator):
        return f"p{n} = MatMul (x{n}, W)  t{n} = {operator} (p{n})  x{n + 1} = Add (t{n}, x{n})"

    blocks = " ".join(block(n, "Tanh" if n == 3 else "Softsign") for n in range(16))
    return build(f"deep (float[6, 48] x0) => (float[6, 48] x16) {{ {blocks} }}", W=WEIGHTS)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "report"


@pytest.fixture
def reduce(command, folder):
    return lambda model, *words, impl=FAULTY, **options: command(
        "reduce", model, "--impl", impl, "--output", folder, *words, **options
    )


@pytest.fixture
def rerun(command, folder):
    def outcomes(impl=FAULTY, **options):
        done = command("run", "--vectors", folder, "--jobs", 1, "--impl", impl, "--json", **options)
        return [result["outcome"] for result in done.json["results"]]

    return outcomes


def operators(folder):
    return [node.op_type for node in onnx.load(folder / "model.onnx").graph.node]


def inputs(folder):
    return [onnx.numpy_helper.to_array(onnx.load_tensor(p)) for p in sorted(folder.glob("*/input_*.pb"))]


@pytest.mark.parametrize(
    ("fault", "left", "outcome"),
    [
        ({"fault": "scale"}, ["Tanh"], "fail"),
        ({"fault": "fused", "factor": 1.0005}, ["Tanh", "Add"], "fail"),
        ({"fault": "refuse-after", "by": "MatMul"}, ["MatMul", "Tanh"], "error"),
    ],
    ids=["node", "fusion", "refusal"],
)
def test_only_what_the_fault_needs_is_left(reduce, rerun, deep, folder, fault, left, outcome):
    done = reduce(deep, "--json", op="Tanh", **fault)
    assert (done.status, done.json) == (1, {"nodes": len(left), "folder": str(folder)})
    assert operators(folder) == left and check_model(folder / "model.onnx").valid
    assert {tensor.tolist()[0][0] for tensor in inputs(folder)} == {1.0}
    assert {tensor.size for tensor in inputs(folder)} == {1}
    assert (rerun(op="Tanh", **fault), rerun("reference")) == ([outcome], ["pass"])


def test_crash_is_kept(reduce, layer, folder):
    assert "crashes or hangs" in reduce(layer, op="Softmax", fault="crash").out
    assert operators(folder) == ["Softmax"] and "SIGABRT" in (folder / "report.md").read_text()


def test_fault_of_a_later_run_keeps_two_runs(reduce, rerun, layer, folder, data_sets):
    sets = data_sets(*np.random.default_rng(0).random((4, 2, 256), np.float32))
    assert "only on a later run" in reduce(layer, "--inputs", sets, fault="stale").out
    assert (len(operators(folder)), len(list(folder.glob("test_data_set_*")))) == (1, 2)
    assert rerun(fault="stale") == ["fail"]


def test_element_that_matters_is_kept_and_shapes_follow(reduce, build, folder, data_sets):
    text = "late (float[100] X) => (float[100, 1] Y) { R = Reshape (X, S)  A = Neg (R)  Y = Abs (A) }"
    values = -np.ones(100, np.float32)
    values[77] = 2.345
    reduce(
        build(text, S=np.int64([100, 1])), "--inputs", data_sets(values), fault="swap", op="Abs", by="Relu"
    )
    assert [tensor.tolist() for tensor in inputs(folder)] == [[[-2.0]]]


def test_wrong_node_is_taken_out_of_its_loop(reduce, build, folder):
    text = """loop (float[48] X) => (float[48] Y) { Y = Loop (n, "", X)
        <body = b (int64 i, bool c, float[48] h) => (bool d, float[48] next) {
            d = Identity (c)  p = MatMul (h, W)  next = Tanh (p) }> }"""
    reduce(build(text, W=WEIGHTS, n=np.int64(5)), fault="swap", op="Tanh", by="Softsign")
    assert operators(folder) == ["Tanh"]


def test_random_and_unknown_nodes_are_cut_out(reduce, build, folder):
    text = """open (float[3, 3] X) => (float[3, 3] Y) {
        I = com.microsoft.Inverse (X)  R = RandomUniformLike (X)  T = Tanh (R)  Y = Add (T, I) }"""
    model = build(text, '"" : 21, "com.microsoft" : 1')
    done = reduce(model, "--json", op="Inverse", fault="refuse")
    assert (done.status, done.json["folder"]) == (1, None) and "cannot judge" in done.err
    reduce(model, op="Tanh", fault="fused")
    assert operators(folder) == ["Tanh", "Add"]


def test_sound_model_saves_nothing(reduce, deep, folder):
    done = reduce(deep, "--json")
    assert (done.status, done.json, folder.exists()) == (0, {"nodes": 48, "folder": None}, False)


def test_compare_saves_a_fault_of_fusion(compare, layer, folder):
    assert "Saved" in compare(layer, "--save-case", folder, op="Tanh", fault="fused").err
    assert operators(folder) == ["Tanh", "Add"]


def test_script_stands_alone_and_the_pass_is_named(reduce, build, folder):
    """ONNX Runtime 1.32 takes this for an RMS normalisation, though the mean has dropped its axis."""
    text = """rms (float[5, 5] X) => (float[5, 5] Y) { E = Exp (X)  P = Pow (E, two)
        M = ReduceMean <axes = [-1], keepdims = 0> (P)  A = Add (M, tiny)  S = Sqrt (A)  D = Div (E, S)
        G = Mul (D, gain)  Y = Neg (G) }"""
    model = build(text, '"" : 17', two=np.float32(2), tiny=np.float32(1e-5), gain=WEIGHTS[0, :5].copy())
    if reduce(model, impl="onnxruntime").status == 0:
        pytest.skip("this ONNX Runtime has mended the fusion")
    assert "`SimplifiedLayerNormFusion` is to blame" in (folder / "report.md").read_text()
    assert "onnx_conformance" not in (folder / "reproduce.py").read_text()
    done = subprocess.run([sys.executable, folder / "reproduce.py"], capture_output=True, text=True)
    assert done.returncode == 1 and "but got" in done.stdout


WRONG = "print('Run 0'); sys.exit(1)"
NO_KERNEL = "sys.exit('[ONNXRuntimeError] : 9 : NOT_IMPLEMENTED')"


@pytest.mark.parametrize(
    ("usual", "plain", "sentence"),
    [
        (WRONG, WRONG, "No pass of the optimiser is to blame"),
        (NO_KERNEL, NO_KERNEL, "No pass of the optimiser is to blame"),
        (WRONG, NO_KERNEL, "in another way"),
        ("sys.exit('[ONNXRuntimeError] : 1 : FAIL')", NO_KERNEL, "in another way"),
    ],
)
def test_optimiser_is_cleared_only_by_the_same_failure(tmp_path, usual, plain, sentence):
    (tmp_path / SCRIPT).write_text(f"import sys\nif 'all' in sys.argv: {plain}\n{usual}")
    assert sentence in blame(tmp_path, sys.executable, 60)


@pytest.mark.parametrize("how", ["seconds", "interrupt"])
def test_search_that_is_cut_short_saves_what_it_has(reduce, deep, folder, monkeypatch, how):
    observe = Observer.observe

    def interrupted(self, example, like=None):
        if like:
            raise KeyboardInterrupt
        return observe(self, example)

    if how == "interrupt":
        monkeypatch.setattr(Observer, "observe", interrupted)
    done = reduce(
        deep, "--seconds", 1e-9 if how == "seconds" else 60, op="Tanh", fault="fused", factor=1.0005
    )
    assert done.status == {"seconds": 1, "interrupt": 130}[how] and "stopped early" in done.out
    assert len(operators(folder)) == 48 and "proves no fault" in (folder / "report.md").read_text()


def test_nothing_in_the_folder_is_lost(reduce, command, layer, folder):
    before = layer.read_bytes()
    done = command("reduce", layer, "--impl", FAULTY, "--output", layer.parent, op="Tanh")
    assert (done.status, layer.read_bytes()) == (2, before) and "would overwrite" in done.err
    for operator in ("Tanh", "Add", "Tanh"):
        assert reduce(layer, op=operator).status == 1
    assert [vector.operator for vector in collect_vectors(directory=folder)] == ["Add", "Tanh"]
    assert operators(folder) == ["Tanh"] and len(list(folder.rglob("report.md"))) == 2
    assert "holds another case" in reduce(layer, "--seconds", 1e-9, op="Tanh").err


def test_folder_that_cannot_be_made_is_refused_before_the_search(command, layer):
    done = command("reduce", layer, "--impl", FAULTY, "--output", layer / "below", op="Tanh")
    assert done.status == 2 and f"{layer} is not a directory" in done.err and "disagrees" not in done.err


def test_invalid_model_is_not_passed_off_as_a_bug(reduce, build):
    done = reduce(build("twice (float[2] X) => (float[2] Y) { Y = Relu (X)  Y = Neg (X) }"))
    assert "The model may be invalid" in done.out


def test_model_that_cannot_be_judged_is_not_said_to_go_wrong(reduce, build):
    done = reduce(build("noise (float[2] X) => (float[2] Y) { Y = RandomUniformLike (X) }"))
    assert done.status == 1 and "nothing could be judged" in done.out


def test_names_stay_text_in_the_report(reduce, layer, folder):
    model = onnx.load(layer)
    model.graph.node[1].output[0] = model.graph.node[2].input[0] = "\n```\n# <b>\x1b[31m"
    onnx.save(model, layer)
    reduce(layer, op="Tanh")
    report = (folder / "report.md").read_text()
    assert "\x1b" not in report and report.count("````text") == 2


def test_saved_failures_of_a_run_come_with_bug_reports(command, folder):
    wanted = r"Tanh/13/float32_values$|/tanh_gelu/17/float32_plain$"
    words = ("run", "--jobs", 1, "--impl", FAULTY, "--op", "Tanh", "--op", "tanh_gelu", "-k", wanted)
    assert command(*words, "--save-failures", folder, fault="scale", op="Tanh").status == 1
    alone, graph = sorted(folder.iterdir(), key=lambda case: len(operators(case)))
    assert (alone / "report.md").exists()
    assert not (alone / "reduced").exists()
    assert (len(operators(graph)) > 5, operators(graph / "reduced")) == (True, ["Tanh"])
    assert (
        command("run", "--vectors", graph / "reduced", "--impl", FAULTY, fault="scale", op="Tanh").status == 1
    )


def test_a_probed_refusal_that_stays_an_error_is_saved(command, folder):
    words = ("run", "--jobs", 1, "--impl", "onnxruntime", "--op", "relu_clip", "--op", "Clip", "--op", "Relu")
    assert command(*words, "-k", "/float64_(plain|values)$", "--save-failures", folder).status == 1
    assert [path.parent.parent.name for path in folder.rglob("report.md")] == [
        "test_conformance_graph_relu_clip_17_float64_plain"
    ]


def test_a_body_does_not_keep_the_extents_that_were_cut(reduce, build, folder):
    model = build("""looped (float[3] x) => (float[3] y) <int64 n = {2}, bool go = {1}> {
        y = Loop (n, go, x) <body = b (int64 i, bool c, float[3] v) => (bool d, float[3] w) {
            d = Identity (c)  w = Tanh (v)
        }>
    }""")
    assert reduce(model, op="Loop", fault="scale").status == 1
    (loop,) = onnx.load(folder / "model.onnx").graph.node
    assert [tensor.shape for tensor in inputs(folder)] == [(1,)]
    assert not loop.attribute[0].g.input[2].type.tensor_type.shape.dim[0].HasField("dim_value")
