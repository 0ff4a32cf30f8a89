"""Each adapter against its real runtime. A model that only moves a value must return it bit for bit."""

import importlib.util
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from onnx_conformance.corpus.validation import Specimen, ValidationCase, store_case
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.judge.tolerances import Exact, Expected
from onnx_conformance.model.features import Features
from onnx_conformance.runner.connection import Connection, NoAnswer
from onnx_conformance.runner.implementations import steadying_environment
from onnx_conformance.runner.replies import Refused
from onnx_conformance.runner.requests import validation_request
from onnx_conformance.runner.run import run_vectors
from onnx_conformance.values.types import BY_NAME, ELEMENT_TYPES, element_type
from tests.runner.toy_vectors import neg_vector, one_node, relu_model, tensor_type

EXAMPLE = Path(__file__).parents[2] / "docs/examples/onnxruntime-node/worker.js"
PLAIN = [
    t.name
    for t in ELEMENT_TYPES
    if t.kind in ("bool", "int", "uint", "float") and t.dtype.type.__module__ == "numpy"
]
FLOAT8 = ["float8e4m3fn", "float8e5m2"]
TAKES = {
    "onnxruntime": [
        *PLAIN,
        "string",
        "bfloat16",
        *FLOAT8,
        "float8e4m3fnuz",
        "int4",
        "uint4",
        "int2",
        "uint2",
    ],
    "onnx.reference": [t.name for t in ELEMENT_TYPES],
    "openvino": [*PLAIN, "string", "bfloat16", *FLOAT8, "int4", "uint4"],
    "tract": PLAIN,
    "opencv": [name for name in PLAIN if name not in ("uint32", "uint64")],  # which its Cast cannot make
    "node": [*PLAIN, "string"],
}
FLOAT = helper.make_tensor_type_proto(TensorProto.FLOAT, None)


@pytest.fixture(scope="module")
def connect():
    connections = {}

    def connection(name):
        if name not in connections:
            connections[name] = Connection(available(name), jobs=1)
        return connections[name]

    yield connection
    for opened in connections.values():
        opened.close()


def available(name):
    if name == "node":
        finds = ["node", "-e", "require.resolve('onnxruntime-node')"]
        if (
            not shutil.which("node")
            or subprocess.run(finds, cwd=EXAMPLE.parent, capture_output=True).returncode
        ):
            pytest.skip(f"needs node, and `npm install` in {EXAMPLE.parent}")
        return f"exec:node {shlex.quote(str(EXAMPLE))}"
    module = {"openvino": "openvino", "tract": "tract", "opencv": "cv2"}.get(name)
    if module and not importlib.util.find_spec(module):
        pytest.skip(f"needs {name}")
    return name


def sample(type_name):
    """Five elements, so that a packed type ends inside a byte, and no palindrome."""
    if type_name == "string":
        return np.array(["", "é", "b'a'", "two words", "日本"], object)
    type_ = BY_NAME[type_name]
    odd = {"bool": 0, "uint": 2}.get(type_.kind, 2 if type_name == "float8e8m0" else -2)
    return np.array([1, odd, 1, 1, 1]).astype(type_.dtype)


def assert_same(actual, expected):
    assert compare_outputs(actual, [Expected(value, Exact()) for value in expected]) is None


def cast(connection, x, y):
    source, target = element_type(x), element_type(y)
    opset, ir_version = (25, 13) if 2 in (source.bits, target.bits) else (21, 10)
    model = one_node("Cast", [tensor_type(x)], [tensor_type(y)], opset, ir_version, to=target.code)
    assert_same(connection.evaluate(model, {"x0": x}), [y])


@pytest.mark.parametrize(("name", "type_name"), [(name, t) for name, types in TAKES.items() for t in types])
def test_every_element_type_that_a_runtime_takes_goes_in_and_comes_out(connect, name, type_name):
    x, connection = sample(type_name), connect(name)
    if type_name == "string" or name == "onnx.reference":
        model = one_node("Identity", [tensor_type(x)], [tensor_type(x)])
        if name == "openvino":  # Its Identity frees a string twice, whoever calls it.
            model.graph.node.pop()
            model.graph.output[0].name = "x0"
        assert_same(connection.evaluate(model, {"x0": x}), [x])
    else:  # Through another type, since a fault on the way in could be undone on the way out.
        cast(connection, x, x.astype(np.float32))
        cast(connection, x.astype(np.float32), x)


@pytest.mark.parametrize("name", TAKES)
@pytest.mark.parametrize("shape", [(), (0, 3)], ids=["rank_0", "empty"])
def test_odd_shapes_survive(connect, name, shape):
    x = np.ones(shape, np.float32)
    assert_same(
        connect(name).evaluate(one_node("Neg", [tensor_type(x)], [tensor_type(x)]), {"x0": x}), [np.array(-x)]
    )


@pytest.mark.parametrize("name", [*TAKES, "reference"])
def test_external_data_is_found_beside_the_model(connect, name, tmp_path):
    x = np.arange(300, dtype=np.float32)
    model = one_node("Add", [tensor_type(x)] * 2, [tensor_type(x)])
    model.graph.input.pop()
    model.graph.initializer.append(numpy_helper.from_array(x, "x1"))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="weights.bin")
    assert (tmp_path / "weights.bin").exists()
    assert_same(connect(name).evaluate(tmp_path / "m.onnx", {"x0": x}), [2 * x])


@pytest.mark.parametrize("name", TAKES)
def test_an_unknown_operator_is_a_refusal(connect, name):
    x = sample("float32")
    with pytest.raises(NoAnswer) as caught:
        connect(name).evaluate(one_node("Frobnicate", [tensor_type(x)], [tensor_type(x)]), {"x0": x})
    assert caught.value.refused


def test_tract_returns_a_shape_as_int64(connect):
    x, y = np.zeros((2, 3), np.float32), np.int64([2, 3])
    assert_same(
        connect("tract").evaluate(one_node("Shape", [tensor_type(x)], [tensor_type(y)]), {"x0": x}), [y]
    )


@pytest.mark.parametrize("name", ["onnxruntime", "onnx.reference"])
@pytest.mark.parametrize("type_name", ["float32", "string"])
@pytest.mark.parametrize("length", [0, 2])
def test_sequences_go_in_and_come_out(connect, name, type_name, length):
    x = sample(type_name)
    item = helper.make_tensor_type_proto(BY_NAME[type_name].code, None)
    sequence, items = helper.make_sequence_type_proto(item), [x[:1], x[1:3]][:length]
    model = one_node("SequenceInsert", [sequence, item], [sequence])
    assert_same(connect(name).evaluate(model, {"x0": items, "x1": x}), [[*items, x]])


@pytest.mark.parametrize("length", [0, 2])
def test_onnxruntime_passes_sequences_beside_a_narrow_output(connect, length):
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 21]>
        g (seq(float[]) s, float[5] x) => (seq(float[]) t, bfloat16[5] y) {
            t = SequenceInsert(s, x)
            y = Cast<to = 16>(x)
        }""")
    x = sample("float32")
    items = [x[:1], x[1:3]][:length]
    assert_same(
        connect("onnxruntime").evaluate(model, {"s": items, "x": x}), [[*items, x], sample("bfloat16")]
    )


@pytest.mark.parametrize("name", ["onnxruntime", "onnx.reference"])
def test_an_optional_is_its_content_or_none(connect, name):
    optional, x = helper.make_optional_type_proto(FLOAT), sample("float32")
    assert_same(connect(name).evaluate(one_node("Optional", [FLOAT], [optional], 15), {"x0": x}), [x])
    assert_same(connect(name).evaluate(one_node("Optional", [], [optional], 15, type=FLOAT), {}), [None])
    has = one_node("OptionalHasElement", [optional], [tensor_type(np.array(True))], 18)
    for value in (x, None):
        assert_same(connect(name).evaluate(has, {"x0": value}), [np.array(value is not None)])


def test_onnxruntime_passes_maps_and_meets_strings_with_narrow_types(connect):
    connection, x = connect("onnxruntime"), np.float32([[0.1, 2]])
    mapping = {"a": np.array(x[0, 0]), "b": np.array(x[0, 1])}
    map_type = helper.make_map_type_proto(TensorProto.STRING, FLOAT)
    zipped = [helper.make_sequence_type_proto(map_type)]
    model = one_node("ZipMap", [tensor_type(x)], zipped, domain="ai.onnx.ml", classlabels_strings=["a", "b"])
    assert_same(connection.evaluate(model, {"x0": x}), [[mapping]])
    model = one_node("DictVectorizer", [map_type], [FLOAT], domain="ai.onnx.ml", string_vocabulary=["a", "b"])
    assert_same(connection.evaluate(model, {"x0": mapping}), [x])
    cast(connection, np.array(["1", "-2"], object), sample("bfloat16")[:2])


def test_times_are_measured_in_the_worker(connect):
    sets = [{"x0": np.float32([1, 2])}] * 2
    timing = connect("onnxruntime").evaluate_sets(neg_vector("timed").model, sets, timing=(2, 3)).timing
    assert [len(times) for times in timing.run_ns] == [3, 3]
    assert min(timing.load_ns, *timing.run_ns[0]) > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"providers": "NoSuchProvider"}, "has no 'NoSuchProvider', only"),
        ({"optimization": "3"}, "is one of none, basic, extended, all"),
        ({"provider": "CPU"}, "has no option 'provider'; it takes providers, optimization, threads"),
    ],
)
def test_a_bad_option_stops_the_start(options, message):
    with Connection("onnxruntime", options) as connection, pytest.raises(InputError, match=message):
        connection.require("evaluate")


@pytest.mark.parametrize("name", ["onnxruntime", "onnx.checker", "reference"])
def test_validating_consumers_are_asked_about_a_model_and_its_twin(connect, name):
    broken, sound = (Specimen(relu_model(source).SerializeToString()) for source in ("nowhere", "x"))
    cases = {
        "right": ValidationCase(broken, False, ("no-such-code",), sound),
        "swapped": ValidationCase(sound, False, ("no-such-code",), broken),
    }
    vectors = [
        Vector(f"conformance.model/x/1/{n}", "validation", "", store_case(c), Features())
        for n, c in cases.items()
    ]
    results = list(run_vectors(connect(name), vectors, rejection_only=True))
    assert [result.outcome for result in results] == ["pass", "fail"]
    (with_codes,) = run_vectors(connect(name), vectors[:1], rejection_only=False)
    assert with_codes.deviation.rule == "validate.diagnostic"


def test_onnxruntime_gives_no_verdict_for_want_of_a_kernel(connect, tmp_path):
    x = sample("float64")
    onnx.save(one_node("Relu", [tensor_type(x)], [tensor_type(x)], 1, 4), tmp_path / "old.onnx")
    assert isinstance(connect("onnxruntime").ask(validation_request(tmp_path / "old.onnx")), Refused)


def test_onnxruntime_returns_a_sparse_constant_as_the_tensor_that_it_is(connect):
    y = np.float32([[0, 5], [7, 0]])
    values, indices = map(numpy_helper.from_array, (np.float32([5, 7]), np.int64([1, 2])))
    sparse = helper.make_sparse_tensor(values, indices, y.shape)
    assert_same(
        connect("onnxruntime").evaluate(one_node("Constant", [], [tensor_type(y)], sparse_value=sparse), {}),
        [y],
    )


def test_a_checker_is_not_asked_to_evaluate(connect):
    with pytest.raises(InputError, match="does not evaluate models; run it with --class validating-consumer"):
        next(run_vectors(connect("onnx.checker"), [neg_vector("plain")]))


def test_openvino_never_imports_its_telemetry(tmp_path, monkeypatch):
    (tmp_path / "openvino_telemetry.py").write_text(
        "open(__file__ + '.imported', 'w').close()\nraise ImportError"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with Connection(available("openvino")) as connection:
        assert connection.identity.settings["precision"] == "f32"
    assert not list(tmp_path.glob("*.imported"))


def test_the_onnxruntime_worker_imports_nothing_but_numpy_and_the_runtime():
    script = (
        "import sys, numpy, onnxruntime; before = set(sys.modules);"
        "import onnx_conformance.adapters.worker, onnx_conformance.adapters.ort;"
        "print(*{name.partition('.')[0] for name in sys.modules.keys() - before})"
    )
    packages = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert set(packages) - sys.stdlib_module_names - {"numpy"} == {"onnx_conformance"}


UNWRITTEN = """
import ctypes
from onnx_conformance import Adapter
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.free(ctypes.c_void_p(libc.malloc(24)))
class Unwritten(Adapter):
    version = ctypes.string_at(libc.malloc(24), 24).hex()
    def load(self, model): ...
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc can fill new memory")
def test_worker_of_opencv_finds_new_memory_filled(tmp_path, monkeypatch):
    monkeypatch.delenv("GLIBC_TUNABLES", raising=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "unwritten.py").write_text(UNWRITTEN)
    with Connection("adapter:unwritten:Unwritten", environment=steadying_environment("opencv")) as connection:
        assert connection.identity.version == "aa" * 24
    assert steadying_environment("onnxruntime") == {}


def test_a_number_among_the_strings_of_upstreams_evaluator_is_a_wrong_answer(connect):
    x, pads = np.array(["a"], object), np.int64([0, 1])
    model = one_node("Pad", [tensor_type(x), tensor_type(pads)], [tensor_type(x)], 13)
    (padded,) = connect("onnx.reference").evaluate(model, {"x0": x, "x1": pads})
    assert padded.tolist() == ["a", "<no string: 0>"]
