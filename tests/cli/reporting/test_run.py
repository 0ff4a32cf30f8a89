import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from onnx_conformance.cli import run_execution
from onnx_conformance.corpus.upstream_writing import write_case
from onnx_conformance.corpus.validation import Specimen, ValidationCase, store_case
from onnx_conformance.corpus.vector import Vector
from tests.reports.samples import VECTORS, vector, write_corpus

CLAIMED = "run --impl ECHO --jobs 1 --claim claim.json"
PROBED = "run --impl ECHO --jobs 1"


def test_claimed_run_sends_nothing_excluded_and_has_a_verdict(shell):
    done = shell(f"{CLAIMED} --report r.json --set target=m7")
    assert done.status == 0
    assert "Results: 6 pass, 0 fail, 2 unsupported, 0 error" in done.out
    assert "Verdict: conforms-with-exclusions (25.0% excluded: 2 of 8 vectors)" in done.out
    assert "7/7 in" in done.err
    assert shell.asked == sorted(vector.id for vector in VECTORS if "int8" not in vector.id)
    assert shell.read("r.json")["run"]["settings"] == {"target": "m7"}
    checked = shell("validate r.json")
    assert (checked.status, "have not been reproduced" in checked.out) == (0, True)


def test_wrong_answer_crash_and_undeclared_refusal_do_not_conform(shell):
    done = shell(f"{CLAIMED} --report r.json", lie="Abs/13/float64", crash="Relu/", refuse="Floor/13/float64")
    assert done.status == 1
    assert "Results: 3 pass, 1 fail, 2 unsupported, 2 error\n" in done.out
    assert "Verdict: does-not-conform" in done.out
    assert "giving up" in done.out
    assert "\x1b" not in done.out
    assert shell("validate r.json").status == 0


def test_a_long_crash_message_keeps_both_ends_and_the_rerun_keeps_the_limits(shell):
    traceback = "Traceback " + "frame " * 150 + "KeyError: the cause"
    out = shell(f"{CLAIMED} --op Relu --memory 900 --timeout 30", crash="Relu/", last_words=traceback).out
    assert "its stderr ends: Traceback frame" in out
    assert "frame KeyError: the cause\n" in out
    assert "--timeout 30 --memory 900" in out


def test_printed_command_reruns_the_failure_alone(shell):
    lines = shell(f"{CLAIMED} --save-failures bugs", lie="Abs/13/float64").out.splitlines()
    (command,) = (line.removeprefix("    onnx-conformance ") for line in lines if " run --impl" in line)
    assert shell(command, lie="Abs/13/float64").status == 1
    assert shell.asked == ["ai.onnx/Abs/13/float64_plain"]
    assert len(list(Path("bugs").glob("*/model.onnx"))) == 1


def test_informative_vector_is_shown_but_never_counted(shell):
    assert shell(f"{CLAIMED} --report r.json", lie="_open").status == 0
    assert [result["outcome"] for result in shell.read("r.json")["observations"]] == ["fail"]


def test_probing_drafts_a_claim_that_then_earns_a_verdict(shell):
    limits = {"refuse": "int8", "opset": 19, "ir": 8}
    probed = shell(f"{PROBED} --save-claim mine.json --report r.json", **limits)
    claim = shell.read("mine.json")
    assert (probed.status, shell.read("r.json")["verdict"]) == (0, "none")
    assert (claim["opsets"]["ai.onnx"], claim["ir_version"]) == (19, 8)
    assert claim["exclusions"] == [
        {"element_type": "int8", "reason": "2 refused, such as ai.onnx/Abs/13/int8_plain: not implemented"}
    ]
    assert list(claim["opsets"]) == ["ai.onnx"]
    assert shell("validate r.json").status == 0
    assert "Verdict: conforms-with-exclusions" in shell("run --impl ECHO --claim mine.json", **limits).out


def test_probing_finds_the_opset_above_which_an_implementation_crashes(shell):
    assert "ai.onnx 24," in shell(PROBED, crash_above=24).out


def test_probing_excludes_neither_a_crash_nor_an_unexplained_refusal(shell):
    done = shell(PROBED, crash="Relu/", refuse="float32_other")
    assert done.status == 1
    assert "; 0 exclusions\nResults: 5 pass, 0 fail, 0 unsupported, 3 error" in done.out


def test_implementing_nothing_is_no_success(shell):
    done = shell(PROBED, refuse=".")
    assert (done.status, "not implemented" in done.out) == (1, True)
    assert "warning: no model of one Relu or Identity or Neg loads" in done.err


def test_device_without_float32_is_probed_in_a_type_that_it_has(shell):
    write_corpus(Path("vectors"), [vector("Relu", 14, "float16")])
    float32_tensor = r"\x08\x01\x12.\n"  # an element type of 1, and then a shape
    done = shell(PROBED, refuse=float32_tensor, opset=19)
    assert (done.status, "ai.onnx 19," in done.out, "warning" in done.err) == (0, True, False)


def test_json_is_all_that_stdout_holds(shell):
    report = json.loads(shell(f"{PROBED} --tag smoke --op Relu --op Floor --json").out)
    assert [result["id"] for result in report["results"]] == ["ai.onnx/Relu/14/float32_plain"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--op relu", 'no vector is for the operator "relu"; did you mean "Relu"?'),
        ("--op Abs --op Flor", 'did you mean "Floor"?'),
        ("--tag smok", 'selects no vector; did you mean "smoke"?'),
        ("-k Rleu", 'selects no vector; did you mean "Relu"?'),
        ("-k (", "is not a regular expression"),
        ("--shard 0/2", "expected I/N"),
        ("--set target", "expected KEY=VALUE"),
        ("--timeout nan", "expected a positive number"),
        ("--profile statik", 'did you mean "static"?'),
        ("--class validating-consumer", "no validation vector; use --class evaluating-consumer"),
        ("--claim claim.json --profile core", "contradicts the claim"),
        ("--claim absent.json", "absent.json: No such file"),
        ("--claim claim.json --report claim.json", "would overwrite claim.json"),
        ("--report absent/r.json", "the directory absent does not exist"),
        ("--baseline claim.json", 'expected "onnx-conformance-baseline"'),
        ("--resume", "--resume needs --report"),
        ("--vectors absent", "absent does not exist"),
        ("--vectors ''", "the name of the folder of vectors is empty"),
    ],
)
def test_bad_usage_is_explained_before_any_vector_runs(shell, arguments, cause):
    done = shell(f"{PROBED} {arguments}")
    assert (done.status, done.out, shell.asked) == (2, "", [])
    assert cause in done.err


@pytest.mark.parametrize(
    ("command", "signal"), [(CLAIMED, "SIGINT"), (PROBED, "SIGTERM"), (CLAIMED, "SIGHUP")]
)
def test_interrupted_run_keeps_its_results_and_resume_finishes_it(shell, command, signal):
    shell(f"{command} --report whole.json", refuse="int8")
    stopped = shell(f"{command} --report r.json", refuse="int8", **{signal: "Relu/"})
    assert (stopped.status, shell.read("r.json")["verdict"]) == (130, "none")
    assert "--resume to finish" in stopped.err
    assert shell("validate r.json").status == 0
    assert (
        'implementation: "echo 1" against "echo 2"'
        in shell(f"{command} --report r.json --resume", version="2").err
    )
    assert shell(f"{command} --report r.json --resume", refuse="int8").status == 0
    assert {vector_id.split("/")[1] for vector_id in shell.asked} == {"Relu"}
    assert shell.read("r.json") | {"run": None} == shell.read("whole.json") | {"run": None}


def test_long_run_saves_valid_checkpoints(shell, monkeypatch):
    saved = []
    monkeypatch.setattr(run_execution, "CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr(run_execution, "write_report", lambda path, report: saved.append(report))
    shell(f"{CLAIMED} --report r.json")
    assert [report.run.interrupted for report in saved] == [True] * 6 + [False]


def test_copy_of_the_corpus_is_the_edition_and_other_vectors_are_not(shell):
    shutil.copytree("vectors", "copy")
    assert "Verdict: conforms-with" in shell(f"{CLAIMED} --vectors copy").out
    write_corpus(Path("copy"), VECTORS[:2])
    done = shell(f"{CLAIMED} --vectors copy --report r.json")
    assert (done.status, shell.read("r.json")["verdict"]) == (0, "none")
    assert "not a conformance report" in shell("validate r.json").out
    assert "not a conformance report" in shell("statement r.json").err


def test_upstream_layout_runs_as_it_is_and_is_no_conformance_report(shell):
    write_case(Path("cases/test_abs"), VECTORS[0].model, VECTORS[0].data_sets, None)
    done = shell(f"{PROBED} --vectors cases --report r.json --html r.html", lie=".")
    report = shell.read("r.json")
    assert (done.status, report["results"][0]["id"]) == (1, "upstream/Abs/13/test_abs")
    assert "not a conformance report" in report["notice"]
    assert "Input x" in Path("r.html").read_text()
    assert shell("validate r.json").status == 0


def test_outputs_of_another_export_earn_no_verdict_on_a_claim(shell):
    shell("export plain --inputs-only")
    done = shell("run --impl outputs:plain --claim claim.json")
    assert (done.status, "export them again with --claim claim.json" in done.err) == (2, True)
    shell("export raised --inputs-only --claim claim.json")
    assert "0 pass, 0 fail, 2 unsupported, 6 error" in shell("run --impl outputs:raised").out


def test_validator_without_codes_is_probed_as_rejection_alone(shell):
    good = VECTORS[0].model
    bad = VECTORS[0].model
    bad.graph.node[0].input[0] = "undefined"
    specimen, twin = (Specimen(model.SerializeToString()) for model in (bad, good))
    content = store_case(ValidationCase(specimen, False, ("value-undefined",), twin))
    features = replace(VECTORS[0].features, profile="base")
    vector_id = "conformance.model/value-undefined/1/input"
    write_corpus(
        Path("vectors"), [Vector(vector_id, "validation", "An input is undefined.", content, features)]
    )
    done = shell("run --impl onnx.checker --class validating-consumer --report r.json")
    assert (done.status, shell.read("r.json")["claim"]["rejection_only"]) == (0, True)
    assert shell("validate r.json").status == 0


def test_run_starts_its_worker_before_any_heavy_import():
    code = "import sys, onnx_conformance.cli.run; print({'numpy', 'onnx', 'jinja2'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_closed_pipe_gives_no_traceback(shell):
    shell(f"{CLAIMED} --report r.json")
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "onnx_conformance", "diff", "r.json", "r.json"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_excluded_vectors_that_have_begun_to_pass_are_told_and_change_nothing(shell):
    done = shell(f"{CLAIMED} --try-excluded --report r.json", refuse="Abs/13/int8")
    assert "exclusion outgrown: element type int8: 1 of the 2 tried now pass" in done.err
    assert (done.status, shell.read("r.json")["totals"]["unsupported"]) == (0, 2)
    unchanged = shell(f"{CLAIMED} --try-excluded", crash="int8")
    assert (unchanged.status, "outgrown" in unchanged.err) == (0, False)
    assert "2 excluded, and crashed" in unchanged.err
    assert shell(f"{PROBED} --try-excluded").status == 2


def test_a_run_that_tries_the_excluded_vectors_is_not_advised_to(shell):
    shell(f"{CLAIMED} --report r.json")
    shell("baseline r.json --output known.json")
    assert "--try-excluded" in shell(f"{CLAIMED} --baseline known.json").out
    assert "--try-excluded" not in shell(f"{CLAIMED} --baseline known.json --try-excluded").out
