import os
import re
import sys

import onnx
import pytest
from onnx import TensorProto, helper, parser

from onnx_conformance.checker import wire
from onnx_conformance.checker.check import check_model
from onnx_conformance.checker.findings import ModelRefused
from onnx_conformance.checker.rules import flow
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.errors import InputError

FLOAT = helper.make_tensor_type_proto(TensorProto.FLOAT, [2])


def parse(text, imports='"": 18', ir=8):
    return parser.parse_model(f"<ir_version: {ir}, opset_import: [{imports}]> {text}")


def relu():
    return parse("main (float[2] x) => (float[2] y) { y = Relu(x) }")


def errors(model, **options):
    return [found for found in check_model(model, **options).diagnostics if found.severity == "error"]


def codes(model, **options):
    return [found.code for found in errors(model, **options)]


def test_every_fault_is_reported_in_one_pass_with_its_place():
    model = parse("""main (float[2] x, int64[2] n, float[3] v) => (float[2] y) <float[2] w = {1}> {
        a = Sqrt(n)  b = Add(x, v)  c = Elu<alfa = 1.0>(ghost)  [last] y = Rectify(x) }""")
    assert {(found.code, found.where) for found in errors(model)} == {
        ("tensor-data-size", "graph.initializer[0]"),
        ("type-constraint", "graph.node[0]"),
        ("shape-incompatible", "graph.node[1]"),
        ("attribute-unknown", "graph.node[2].attribute[0]"),
        ("value-undefined", "graph.node[2].input[0]"),
        ("op-unknown", "graph.node[3]"),
    }


def test_base_profile_reports_only_the_rules_of_clause_10():
    model = parse("main (float[-1] x) => (float[2] y) { y = Relu(ghost) }")
    assert codes(model, profile="base") == ["value-undefined"]
    assert sorted(codes(model)) == ["dim-negative", "value-undefined"]


def test_unknown_profile_is_named():
    with pytest.raises(InputError, match="base or strict, not 'lax'"):
        check_model(relu(), profile="lax")


def test_names_from_the_model_cannot_control_the_terminal():
    model = relu()
    model.graph.node[0].input[0] = model.graph.node[0].op_type = "\x1b[2J\n" + "x" * 5000
    assert all(found.message.isprintable() and len(found.message) < 300 for found in errors(model))
    assert len(errors(model)) == 2


def test_a_string_that_is_not_utf8_hides_no_other_fault():
    data = parse("main (float[2] QQ) => (float[3] y) { y = Relu(QQ) }").SerializeToString()
    assert set(codes(data.replace(b"QQ", b"\xff\xfe"))) == {"encoding-utf8", "shape-conflict"}


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid", "begins with 'version https://git-lfs"),
        (b"<!DOCTYPE html><html></html>", "begins with '<!DOCTYPE html>"),
        (b"\x14\x00\x00\x00ORTM" + bytes(20), "ORT format"),
        (onnx.serialization.registry.get("json").serialize_proto(relu()), "protobuf's JSON format"),
        (onnx.printer.to_text(relu()).encode(), "ONNX's text syntax"),
        (str(relu()).encode(), "protobuf's text format"),
        (b"", "the file is empty"),
    ],
)
def test_a_file_of_another_format_is_named(data, words):
    (found,) = check_model(data).diagnostics
    assert found.severity == "error"
    assert words in found.message


def test_every_truncation_is_rejected_and_most_are_called_so():
    data = relu().SerializeToString()
    for length in range(1, len(data)):
        messages = " ".join(found.message for found in errors(data[:length]))
        assert re.search("truncated|and whole", messages), length


def test_long_packed_integers_are_scanned_across_chunks(monkeypatch):
    monkeypatch.setattr(wire, "_CHUNK", 16)
    model = relu()
    numbers = [-(2**31), 2**31 - 1, -1, 0, 300] * 20
    model.graph.initializer.add(name="w", data_type=TensorProto.INT32, dims=[100], int32_data=numbers)
    data = model.SerializeToString()
    assert codes(data) == []
    assert codes(data.replace(b"\xff\xff\xff\xff\x07", b"\xff\xff\xff\xff\x0f")) == ["encoding-malformed"]


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (parse("main (float x) => (float y) { y = Relu(x) }", ir=999), "IR version 999"),
        (parse("main (float x) => (float y) { y = Relu(x) }", '"": 999'), "version 999 of ai.onnx"),
    ],
)
def test_a_model_from_the_future_gets_no_verdict(model, words):
    with pytest.raises(ModelRefused, match=words):
        check_model(model)


def test_a_future_operator_set_that_no_node_uses_is_no_obstacle():
    assert codes(parse("main (float x) => (float y) { y = Relu(x) }", '"": 18, "ai.onnx.ml": 99')) == []


def chain(length):
    nodes = [helper.make_node("Neg", [f"v{n}"], [f"v{n + 1}"]) for n in range(length)]
    ends = [[helper.make_value_info(f"v{n}", FLOAT)] for n in (0, length)]
    return helper.make_model(helper.make_graph(nodes, "chain", *ends), opset_imports=relu().opset_import)


def python_calls(function):
    count = 0

    def profile(frame, event, argument):
        nonlocal count
        count += 1

    sys.setprofile(profile)
    try:
        function()
    finally:
        sys.setprofile(None)
    return count


def test_work_grows_linearly_with_the_nodes():
    short, long = chain(100), chain(1000)
    check_model(short)
    assert python_calls(lambda: check_model(long)) < 10.5 * python_calls(lambda: check_model(short))


def test_a_cycle_longer_than_the_recursion_limit_is_one_finding():
    model = chain(5000)
    model.graph.node[0].input[0] = "v5000"
    assert codes(model) == ["graph-cycle"]


def nested_branches(depth):
    model = parse("main (bool c, float[2] x) => (float[2] y0) {}")
    graph = model.graph
    for level in range(depth):
        node = graph.node.add(op_type="If", input=["c"], output=[f"y{level}"])
        for name in ("else_branch", "then_branch"):
            graph = node.attribute.add(name=name, type=onnx.AttributeProto.GRAPH).g
            graph.name = f"{name}{level}"
            graph.output.add(name=f"y{level + 1}")
            if name == "else_branch" or level == depth - 1:
                graph.node.add(op_type="Neg", input=["x"], output=[f"y{level + 1}"])
    return model


def test_subgraphs_nest_up_to_the_limit_and_are_refused_beyond_it():
    assert check_model(nested_branches(32)).diagnostics == ()
    with pytest.raises(ModelRefused, match="nested more than 100 deep"):
        check_model(nested_branches(33))


def calls(depth, body):
    function = '<domain: "l", opset_import: ["": 18, "l": 1]> F%d (a) => (b) { %s }'
    functions = "".join(function % (n, body.replace("NEXT", f"l.F{n + 1}")) for n in range(depth))
    last = f'<domain: "l", opset_import: ["": 18]> F{depth} (a) => (b) {{ b = Sqrt(a) }}'
    return f"main (int64[1] x) => (int64[?] y) {{ y = l.F0(x) }} {functions} {last}", '"": 18, "l": 1'


def test_calls_that_double_at_each_level_are_followed_once():
    (found,) = errors(parse(*calls(60, "t = NEXT(a) b = NEXT(a)")))
    assert (found.code, found.where) == ("type-constraint", "functions[60].node[0]")


def test_calls_nested_past_the_limit_are_refused():
    with pytest.raises(ModelRefused, match="nested more than 64 deep"):
        check_model(parse(*calls(2000, "b = NEXT(a)")))


def test_calls_that_multiply_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(flow, "MAX_EXPANSION", 500)
    body = "two = Concat<axis = 0>(a, a) three = Concat<axis = 0>(a, a, a) t = NEXT(two) b = NEXT(three)"
    with pytest.raises(ModelRefused, match="expand to more than 500 nodes"):
        check_model(parse(*calls(30, body)))


def test_attributes_of_a_call_reach_the_body():
    function = '<domain: "l", opset_import: ["": 18]> F <n> (a) => (b) { b = Softmax<axis: int = @n>(a) }'
    for attribute, expected in (("0", []), ("1", ["attribute-value"]), ("0.5", ["attribute-type"])):
        text = f"main (float[2] x) => (float[2] y) {{ y = l.F<n = {attribute}>(x) }} {function}"
        assert codes(parse(text, '"": 18, "l": 1')) == expected


def test_a_default_does_not_fix_the_value_of_an_input():
    text = "main (float[6] x%s) => (float[3,2] y) <int64[2] s = {2, 3}> { y = Reshape(x, s) }"
    assert codes(parse(text % ", int64[2] s")) == []
    assert codes(parse(text % "")) == ["shape-conflict"]


def test_unknown_extents_are_never_an_error_though_onnx_takes_them_for_zero():
    text = 'main (float[1,1,2,2] x, int64[?] sizes) => (float[1,1,4,4] y) { y = Resize(x, "", "", sizes) }'
    assert codes(parse(text)) == []


def test_a_carried_sequence_may_change_its_shape():
    text = """main (seq(float[2]) s, int64 n, float[3] x) => (seq(float[3]) y) {
        y = Loop(n, "", s) <body = step (i, go, old) => (again, new) {
            again = Identity(go)  new = SequenceConstruct(x) }> }"""
    assert codes(parse(text)) == []


def test_valid_pooling_may_declare_the_shape_of_its_formula():
    text = """main (float[1,1,5] x) => (float[1,1,2] y) {
        y = MaxPool<kernel_shape = [2], strides = [2], ceil_mode = 1, auto_pad = "VALID">(x) }"""
    assert codes(parse(text)) == []


def test_pad_takes_int32_axes():
    text = """main (float[2,3] x) => (float[2,%d] y) <int64[2] pads = {1, 1}, int32[1] axes = {1}> {
        y = Pad(x, pads, "", axes) }"""
    assert (codes(parse(text % 5)), codes(parse(text % 4))) == ([], ["shape-conflict"])


def test_evaluation_vectors_conform():
    operators = ["Add", "Attention", "If", "Loop", "MaxPool", "Resize", "Scan", "SequenceMap", "ZipMap"]
    models = {vector.model_bytes: vector.id for vector in iter_vectors(operators=operators)}
    assert models
    assert {name: errors(data) for data, name in list(models.items())[::3] if errors(data)} == {}


def external(folder, location="w.bin", **keys):
    model = relu()
    weight = model.graph.initializer.add(
        name="w", data_type=1, dims=[256], data_location=TensorProto.EXTERNAL
    )
    for key, value in {"location": location, **keys}.items():
        weight.external_data.add(key=key, value=value)
    folder.mkdir(exist_ok=True)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


@pytest.fixture
def opened(monkeypatch):
    names, real = [], os.open
    monkeypatch.setattr(
        os, "open", lambda path, *rest: names.append(os.path.basename(path)) or real(path, *rest)
    )
    return names


def test_weights_are_read_only_for_a_checksum(tmp_path, opened):
    (tmp_path / "w.bin").write_bytes(bytes(1024))
    assert (codes(external(tmp_path)), opened) == ([], [])
    assert (codes(external(tmp_path, checksum="00")), opened) == (["external-checksum"], ["w.bin"])


@pytest.mark.parametrize(
    ("location", "code"),
    [
        ("../w.bin", "external-path"),
        ("..\\w.bin", "external-path"),
        ("C:\\w.bin", "external-path"),
        ("link/w.bin", "external-link"),
        ("pipe", "external-file-missing"),
        ("a\0b", "external-file-missing"),
        ("n" * 5000, "external-file-missing"),
        (".", "external-file-missing"),
    ],
    ids=lambda text: ascii(text[:21]),
)
def test_nothing_is_opened_for_a_bad_location(tmp_path, opened, location, code):
    path = external(tmp_path / "model", location, checksum="00")
    (tmp_path / "w.bin").write_bytes(bytes(1024))
    (tmp_path / "model" / "link").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "model" / "pipe")
    assert (codes(path), opened) == ([code], [])


def test_external_data_needs_the_path(tmp_path):
    with pytest.raises(ModelRefused, match="only by its path"):
        check_model(external(tmp_path).read_bytes())
