import gzip
import json
from dataclasses import replace
from pathlib import Path

import pytest

from onnx_conformance.corpus.edition import freeze_edition
from tests.reports.samples import VECTORS, vector, write_corpus

CLAIMED = "run --impl ECHO --jobs 1 --claim claim.json"
PROBED = "run --impl ECHO --jobs 1"


@pytest.mark.parametrize("command", [CLAIMED, PROBED])
def test_merged_shards_equal_one_whole_run(shell, command):
    faults = {"refuse": "int8", "lie": "Floor/13/float64"}
    shell(f"{command} --report whole.json", **faults)
    for index in (1, 2, 3):
        shell(f"{command} --shard {index}/3 --report {index}.json", **faults)
        assert shell.read(f"{index}.json")["verdict"] == "none"
    assert shell("merge 3.json 1.json 2.json --report r.json").status == 1
    assert shell.read("r.json") | {"run": None} == shell.read("whole.json") | {"run": None}
    assert shell("validate r.json").status == 0


def test_merge_refuses_parts_that_make_no_whole(shell):
    shell(f"{CLAIMED} --shard 1/2 --report 1.json --set flags=-O2")
    shell(f"{CLAIMED} --shard 2/2 --report 2.json --set flags=-O0")
    shell(f"{CLAIMED} --report whole.json")
    causes = {
        "1.json 2.json": 'different set-ups:\n  --set: {"flags": "-O2"} against {"flags": "-O0"}',
        "1.json": "shard 2/2 is missing",
        "1.json 1.json": "are both shard 1/2",
        "whole.json": "is not a shard",
    }
    for parts, cause in causes.items():
        done = shell(f"merge {parts} --report r.json")
        assert (done.status, cause in done.err, Path("r.json").exists()) == (2, True, False)


def test_baseline_fails_only_on_a_regression_and_leaves_the_report_truthful(shell):
    shell(f"{CLAIMED} --report r.json", lie="float64")
    assert "2 known failures" in shell("baseline r.json -o known.json").out
    assert shell("validate known.json").status == 0
    better = shell(f"{CLAIMED} --baseline known.json --report r.json", lie="Abs/13/float64")
    assert (better.status, shell.read("r.json")["verdict"]) == (0, "does-not-conform")
    assert "now passes: ai.onnx/Floor/13/float64_plain" in better.out
    worse = shell(f"{CLAIMED} --baseline known.json --report r.json", lie="float64|Relu")
    assert (worse.status, worse.out.count("FAIL ")) == (1, 1)
    assert shell("render r.json --baseline known.json").status == 1
    assert shell("render r.json --junit r.xml").status == 0
    assert 'failures="3"' in Path("r.xml").read_text()


def test_flaky_vector_is_neither_a_regression_nor_a_fix_and_keeps_its_reason(shell):
    shell(f"{CLAIMED} --report a.json", crash="Relu")
    shell(f"{CLAIMED} --report b.json")
    shell("baseline a.json b.json -o known.json")
    known = shell.read("known.json")
    known["failures"][0]["reason"] = "a race"
    Path("known.json").write_text(json.dumps(known))
    shell("baseline b.json -o known.json")
    entry = {"id": "ai.onnx/Relu/14/float32_plain", "outcome": "error", "flaky": True, "reason": "a race"}
    assert shell.read("known.json")["failures"] == [entry | {"symptom": {"kind": "crash"}}]
    for name in "ab":
        done = shell(f"render {name}.json --baseline known.json")
        assert (done.status, "now passes" in done.out) == (0, False)


def test_probing_does_not_hide_a_new_refusal_from_the_baseline(shell):
    shell(f"{PROBED} --report r.json", refuse="int8")
    shell("baseline r.json -o known.json")
    assert shell(f"{PROBED} --baseline known.json", refuse="int8").status == 0
    assert "2 regressions" in shell(f"{PROBED} --baseline known.json", refuse="int8|float64").out
    assert "2 regressions" in shell(f"{PROBED} --baseline known.json", lie="int8").out


def test_baseline_never_overwrites_another_kind_of_file(shell):
    shell(f"{CLAIMED} --report r.json")
    assert shell("baseline r.json -o claim.json").status == 2
    assert shell("validate claim.json").out.startswith("claim.json is a valid claim")


def test_diff_names_what_got_worse_and_better(shell):
    shell(f"{CLAIMED} --report a.json", lie="Relu")
    shell(f"{CLAIMED} --report b.json", lie="Floor/13/float64", version="2")
    done = shell("diff a.json b.json")
    assert done.status == 1
    assert "worse: ai.onnx/Floor/13/float64_plain: pass -> fail" in done.out
    assert "better: ai.onnx/Relu/14/float32_plain: fail -> pass" in done.out
    assert 'implementation: "echo 1" against "echo 2"' in done.out
    same = shell("diff a.json a.json --json")
    assert (same.status, any(json.loads(same.out).values())) == (0, False)


def test_verify_bears_out_an_honest_report_and_exposes_a_false_one(shell):
    shell(f"{CLAIMED} --report r.json")
    honest = shell("verify r.json --impl ECHO", refuse="int8")
    assert (honest.status, "2 excluded, and refused" in honest.out) == (0, True)
    false = shell("verify r.json --impl ECHO", refuse="int8", lie="Relu", version="2")
    assert false.status == 1
    assert "ai.onnx/Relu/14/float32_plain: reported pass, now fail" in false.out
    assert '"echo 1" in the report, but "echo 2" here' in false.out


def test_verify_shows_an_excluded_vector_that_is_answered_wrongly(shell):
    shell(f"{CLAIMED} --report r.json")
    done = shell("verify r.json --impl ECHO --json", lie="Abs/13/int8")
    found = [(finding["id"], finding["finding"]) for finding in json.loads(done.out)["findings"]]
    assert (done.status, found) == (1, [("ai.onnx/Abs/13/int8_plain", "wrong")])


def test_verify_names_the_exclusions_that_have_begun_to_pass(shell):
    shell(f"{CLAIMED} --report r.json")
    done = shell("verify r.json --impl ECHO --excluded", refuse="Abs/13/int8")
    assert set(shell.asked) == {"ai.onnx/Abs/13/int8_plain", "ai.onnx/Relu/14/int8_plain"}
    assert "element type int8: 1 of the 2 tried now pass, such as ai.onnx/Relu/14/int8_plain" in done.out
    assert "outgrown" not in shell("verify r.json --impl ECHO --excluded", refuse="int8").out


def test_new_and_revised_vectors_are_reported_and_are_no_regressions(shell):
    freeze_edition("1")
    shell(f"{CLAIMED} --report old.json")
    shell("baseline old.json -o known.json")
    revised = replace(vector("Abs", 13, "float32", values=(9,)), revision=2)
    write_corpus(Path("vectors"), (revised, *VECTORS[1:], vector("Abs", 13, "float32", "fresh")))
    lie = "Abs/13/float32_(plain|fresh)"
    done = shell(f"{CLAIMED} --baseline known.json --report new.json --junit r.xml", lie=lie)
    assert (done.status, 'failures="0"' in Path("r.xml").read_text().splitlines()[1]) == (0, True)
    assert "new since the baseline: ai.onnx/Abs/13/float32_fresh" in done.out
    assert "revised since the baseline: ai.onnx/Abs/13/float32_plain" in done.out
    compared = shell("diff old.json new.json")
    assert (compared.status, "1 revised, 1 added" in compared.out) == (0, True)
    assert shell(f"{CLAIMED} --baseline known.json", lie="Abs/13/float32").status == 1
    shell("baseline new.json -o known.json")
    assert [entry.get("revision") for entry in shell.read("known.json")["failures"]] == [None, 2]
    assert "0 regressions, 2 known" in shell(f"{CLAIMED} --baseline known.json", lie=lie).out
    assert "2 regressions" in shell(f"{CLAIMED} --baseline known.json", crash=lie).out


def test_outputs_for_the_export_of_an_earlier_edition_are_judged_as_that_edition(shell):
    freeze_edition("1")
    for folder, narrowed in (("whole", ""), ("part", "--op Abs")):
        shell(f"export {folder} --inputs-only --claim claim.json {narrowed}")
        for given in Path(folder).rglob("input_0.bin"):
            given.with_name("output_0.bin").write_bytes(given.read_bytes())
    write_corpus(Path("vectors"), (*VECTORS, vector("Abs", 13, "float32", "fresh")))
    assert shell("run --impl outputs:whole --report r.json").status == 0
    made = shell.read("r.json")
    assert (made["package"]["edition"], made["verdict"]) == ("1", "conforms-with-exclusions")
    assert shell("validate r.json").status == 0
    assert shell("run --impl outputs:part --op Abs").status == 0
    assert shell("run --impl outputs:part --report r.json").status == 1
    assert shell.read("r.json")["package"]["edition"] == "draft"


def test_run_against_a_baseline_points_to_the_check_of_exclusions(shell):
    for command, excludes in ((CLAIMED, True), (f"{CLAIMED} -k float32", False), (PROBED, False)):
        shell(f"{command} --report r.json", refuse="int8")
        shell("baseline r.json -o known.json")
        out = shell(f"{command} --baseline known.json", refuse="int8").out
        assert ("--try-excluded" in out) is excludes


def test_probing_does_not_hide_a_lost_operator_set(shell):
    shell(f"{PROBED} --report old.json", opset=19)
    shell("baseline old.json -o known.json")
    assert shell(f"{PROBED} --baseline known.json", opset=20).status == 0
    done = shell(f"{PROBED} --baseline known.json --report new.json", opset=13)
    assert (done.status, "ai.onnx 19 is no longer supported, only 13" in done.out) == (1, True)
    assert shell("diff old.json new.json").status == 1


def test_triage_puts_every_failure_in_one_cause(shell):
    shell(f"{CLAIMED} --report r.json", lie="float32", crash="Relu/", refuse="float64")
    causes = [(c["cause"], c["count"], c["example"]) for c in json.loads(shell("triage r.json --json").out)]
    assert causes[0][1:] == (1, "ai.onnx/Relu/14/float32_plain")
    assert causes[1] == ("wrong value", 3, "ai.onnx/Abs/13/float32_other")
    assert [cause[:2] for cause in causes[2:]] == [("refused: not implemented", 2)]
    assert shell("triage r.json").out.endswith("6 failures, 3 causes\n")


def test_compressed_report_serves_wherever_a_plain_one_does(shell):
    shell(f"{CLAIMED} --report r.json.gz", lie="Relu")
    Path("r.json").write_bytes(gzip.decompress(Path("r.json.gz").read_bytes()))
    for command in ("statement {}", "render {}", "triage {}", "diff r.json {}", "verify {} --impl ECHO"):
        assert shell(command.format("r.json.gz")).out == shell(command.format("r.json")).out != ""
    assert shell("validate r.json.gz").status == 0
    whole = Path("r.json.gz").read_bytes()
    for damaged in (whole[:-20], whole[:30] + bytes(40) + whole[70:], Path("r.json").read_bytes()):
        Path("r.json.gz").write_bytes(damaged)
        done = shell("validate r.json.gz")
        assert (done.status, "cannot be unpacked" in done.err) == (2, True)


def test_sample_is_drawn_by_the_recipient_and_can_be_repeated(shell):
    shell(f"{CLAIMED} --report r.json")
    draws = []
    for seed in (1, 1, 2, 3):
        assert f"--seed {seed}" in shell(f"verify r.json --impl ECHO --sample 1 --seed {seed}").out
        draws.append(tuple(shell.asked))
    assert sorted("int8" in vector_id for vector_id in draws[0]) == [False, True]
    assert draws[0] == draws[1]
    assert len(set(draws)) > 1


def test_verify_of_an_old_edition_skips_what_was_revised(shell):
    freeze_edition("1")
    shell(f"{CLAIMED} --report r.json")
    write_corpus(
        Path("vectors"), (replace(vector("Abs", 13, "float32", values=(9,)), revision=2), *VECTORS[1:])
    )
    done = shell("verify r.json --impl ECHO")
    assert (done.status, "1 vector not rerun: revised or withdrawn since edition 1" in done.out) == (0, True)


def test_covers_says_whether_a_model_is_covered(shell):
    shell(f"{CLAIMED} --report r.json")
    for name, source in (("good", VECTORS[0]), ("narrow", VECTORS[3])):
        Path(f"{name}.onnx").write_bytes(source.model_bytes)
    assert json.loads(shell("covers r.json good.onnx --json").out)["covered"] is True
    narrow = shell("covers r.json narrow.onnx")
    assert (narrow.status, "excluded Abs-13 (T = tensor(int8))" in narrow.out) == (1, True)
    assert "not an ONNX model" in shell("covers r.json claim.json").err


def test_validate_lists_problems_and_other_commands_refuse_the_report(shell):
    shell(f"{CLAIMED} --report r.json", lie="Relu")
    forged = shell.read("r.json") | {"verdict": "conforms"}
    Path("r.json").write_text(json.dumps(forged))
    done = shell("validate r.json")
    assert (done.status, "$.verdict: does not follow from the results" in done.out) == (1, True)
    assert json.loads(shell("validate r.json --json").out)["problems"][0]["requirement"] == "report.verdict"
    assert shell("statement r.json").status == shell("verify r.json --impl ECHO").status == 2


def test_report_resaved_by_powershell_gives_the_same_answers(shell):
    shell(f"{CLAIMED} --report r.json", lie="Relu")
    clean = [shell(f"{command} r.json") for command in ("validate", "statement", "render")]
    text = json.dumps(shell.read("r.json"), indent=4, sort_keys=True).replace("\n", "\r\n")
    Path("r.json").write_bytes(text.encode("utf-16"))
    assert [shell(f"{command} r.json") for command in ("validate", "statement", "render")] == clean


def test_junit_file_offered_as_a_report_is_named(shell):
    shell(f"{CLAIMED} --junit r.xml")
    done = shell("validate r.xml")
    assert (done.status, 'found "<?xml' in done.err) == (2, True)


def test_validate_reads_vector_files(shell):
    path = Path("vectors/ai.onnx/Relu/14.json")
    assert "2 vectors of ai.onnx/Relu/14" in shell(f"validate {path}").out
    path.write_text(path.read_text().replace('"count": 2', '"count": 3'))
    assert "$.count" in shell(f"validate {path}").out


def test_render_refuses_a_report_whose_failures_were_deleted(shell):
    shell("run --impl ECHO --jobs 1 --claim claim.json --report r.json", lie="Abs/13/float64")
    report = shell.read("r.json")
    report["results"] = [result for result in report["results"] if result["outcome"] != "fail"]
    Path("r.json").write_text(json.dumps(report))
    done = shell("render r.json --html r.html")
    assert (done.status, Path("r.html").exists()) == (2, False)
    assert "lacks a selected vector" in done.err
    report["package"]["digest"] = "0" * 64
    Path("r.json").write_text(json.dumps(report))
    done = shell("render r.json")
    assert (done.status, "the report is not validated" in done.err) == (0, True)


def test_every_command_gives_the_excluded_share_with_the_verdict(shell):
    shell(f"{CLAIMED} --report worse.json", lie="Relu")
    commands = [f"{CLAIMED} --report r.json", "render r.json", "statement r.json"]
    for command in ("validate r.json", "verify r.json --impl ECHO --jobs 1", "diff worse.json r.json"):
        commands += [command, f"{command} --json"]
    for command in commands:
        assert "conforms-with-exclusions (25.0% excluded: 2 of 8 vectors)" in shell(command).out, command


def test_claim_beyond_the_limits_runs_and_has_no_verdict(shell):
    claim = shell.read("claim.json") | {"ir_version": 99, "opsets": {"ai.onnx": 99}}
    Path("claim.json").write_text(json.dumps(claim))
    assert "it can have no verdict: ai.onnx 99 is beyond" in shell("validate claim.json").out
    done = shell(f"{CLAIMED} --report r.json")
    assert (done.status, "Verdict: none (IR version 99 is beyond" in done.out) == (0, True)
    assert (shell.read("r.json")["totals"]["pass"], shell("validate r.json").status) == (6, 0)
