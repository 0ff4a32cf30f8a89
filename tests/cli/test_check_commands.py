import hashlib
import json

import pytest
from onnx import parser

from onnx_conformance.cli import main


def write_model(path, node="y = Relu(x)", ir=8, imports='"": 18', producer="maker"):
    header = (
        f'<ir_version: {ir}, opset_import: [{imports}], producer_name: "{producer}", producer_version: "2.1">'
    )
    path.write_bytes(
        parser.parse_model(f"{header} main (float[2] x) => (float[2] y) {{ {node} }}").SerializeToString()
    )
    return str(path)


def write_claim(path, **members):
    claim = {
        "class": "producer",
        "profile": "strict",
        "ir_version": 8,
        "opsets": {"ai.onnx": 18},
        "exclusions": [],
    }
    path.write_text(json.dumps({"format": "onnx-conformance-claim", "format_version": 1, **claim, **members}))
    return str(path)


def test_check_model_prints_code_place_and_message(tmp_path, capsys):
    path = write_model(tmp_path / "bad.onnx", "y = Relu(ghost)")
    assert main(["check-model", path]) == 1
    assert capsys.readouterr().out.splitlines() == [
        f"{path}: graph.node[0].input[0]: error: the Relu node that gives 'y' reads 'ghost', which nothing "
        "in its scope defines [value-undefined]",
        f"{path}: does not conform (1 error)",
    ]


def test_a_warning_leaves_the_exit_status_at_0(tmp_path, capsys):
    path = write_model(tmp_path / "m.onnx", imports='"": 18, "": 18')
    assert main(["check-model", path, "--json"]) == 0
    (entry,) = json.loads(capsys.readouterr().out)
    (found,) = entry.pop("diagnostics")
    assert entry == {"path": path, "valid": True}
    assert list(found) == ["code", "severity", "where", "message"]
    assert (found["code"], found["severity"]) == ("opset-duplicate", "warning")


def test_a_model_with_no_verdict_does_not_stop_the_others(tmp_path, capsys):
    future, good = write_model(tmp_path / "future.onnx", ir=999), write_model(tmp_path / "good.onnx")
    assert main(["check-model", "--json", str(tmp_path / "absent.onnx"), str(tmp_path), future, good]) == 2
    out, err = capsys.readouterr()
    assert [entry["valid"] for entry in json.loads(out)] == [None, None, None, True]
    assert all(words in err for words in ("No such file", "Is a directory", "IR version 999"))


def test_producer_report_names_each_model_by_digest_and_validates(tmp_path, capsys):
    write_model(tmp_path / "a.onnx")
    write_model(tmp_path / "copy.onnx")
    claim, report = write_claim(tmp_path / "claim.json"), tmp_path / "report.json"
    assert main(["check-producer", str(tmp_path), "--claim", claim, "--report", str(report)]) == 0
    assert "maker 2.1, 1 model: conforms" in capsys.readouterr().out
    digest = hashlib.sha256((tmp_path / "a.onnx").read_bytes()).hexdigest()
    assert json.loads(report.read_text())["results"] == [
        {"id": f"sha256:{digest}", "outcome": "pass", "message": "a.onnx"}
    ]
    assert main(["validate", str(report)]) == 0


@pytest.mark.parametrize(
    ("model", "profile", "outcome", "rule"),
    [
        ({"node": "y = Relu(x, x)"}, "strict", "fail", "diagnostic.input-count"),
        ({"node": "y = Relu(x, x)"}, "base", "pass", None),
        ({"node": "y = Relu(ghost)"}, "base", "fail", "diagnostic.value-undefined"),
        ({"ir": 9}, "strict", "fail", "select.ir-version"),
        ({"imports": '"": 19'}, "strict", "fail", "select.opset"),
        ({"imports": '"": 18, "ai.onnx.ml": 1'}, "strict", "fail", "select.opset"),
        ({"imports": '"": 18, "com.example": 7'}, "strict", "pass", None),
        ({"ir": 999}, "strict", "error", None),
    ],
)
def test_producer_is_held_to_part_1_and_to_its_claim(tmp_path, capsys, model, profile, outcome, rule):
    path, claim = (
        write_model(tmp_path / "m.onnx", **model),
        write_claim(tmp_path / "claim.json", profile=profile),
    )
    report = tmp_path / "report.json"
    assert main(["check-producer", path, "--claim", claim, "--json", "--report", str(report)]) == (
        outcome != "pass"
    )
    (result,) = json.loads(capsys.readouterr().out)["results"]
    assert (result["outcome"], result.get("deviation", {}).get("rule")) == (outcome, rule)
    assert main(["validate", str(report)]) == 0


def test_producer_command_names_what_is_wrong_with_its_arguments(tmp_path, capsys):
    first, second = write_model(tmp_path / "a.onnx"), write_model(tmp_path / "b.onnx", producer="other")
    claim = write_claim(tmp_path / "claim.json")
    consumer = write_claim(tmp_path / "consumer.json", **{"class": "validating-consumer"})
    (tmp_path / "empty").mkdir()
    for words, message in (
        ([first, second, "--claim", claim], "several producer names (maker, other); choose with --name"),
        ([first, "--claim", consumer], "this command needs producer"),
        ([str(tmp_path / "empty"), "--claim", claim], "holds no file named *.onnx"),
        ([first, "--claim", claim, "--report", first], "would overwrite"),
    ):
        assert main(["check-producer", *words]) == 2
        assert message in capsys.readouterr().err


def test_check_inference_tells_less_precise_from_wrong(tmp_path, monkeypatch, capsys):
    (tmp_path / "inferrers.py").write_text(
        "def idle(model):\n    return model\n\n"
        "def wrong(model):\n"
        "    model.graph.output[0].type.tensor_type.shape.dim.add(dim_value=987)\n    return model\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    for words, status, outcome in (
        ([], 0, "exact"),
        (["--function", "inferrers:idle"], 0, "less-precise"),
        (["--function", "inferrers:wrong"], 1, "contradicts"),
    ):
        assert main(["check-inference", "--op", "Abs", "-k", "/13/", "--json", *words]) == status
        assert {entry["outcome"] for entry in json.loads(capsys.readouterr().out)} == {outcome}
    assert main(["check-inference", "--function", "inferrers:absent"]) == 2
    assert "'inferrers:absent' cannot be imported" in capsys.readouterr().err
