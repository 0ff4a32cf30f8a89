"""Who is given which vector, and which results are reused."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import psutil
import pytest

from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.reports.results import Outcome, store_result
from onnx_conformance.resources import VECTORS
from onnx_conformance.runner.replies import Failed, Refused
from tests.tools.edited_code import edited
from tests.tools.gate.small_project import Project, good_vectors
from tools import ROOT
from tools.commands import main
from tools.gate import applying, file_checks, runs
from tools.gate.file_checks import check_files
from tools.gate.settings import Settings
from tools.gate.sources import sources
from tools.gate.witnesses import results_of


def run(root, vectors, pool):
    Project(root).write_vectors(vectors)
    files, problems = check_files(root / "vectors", root / "_build", pool)
    assert not problems
    return runs.Runs(runs.Running(Settings(root), files, pool).results())


@pytest.fixture
def sent(tmp_path, monkeypatch):
    """Gives the ids that a witness is sent. It crashes on the vector named `crash`, and refuses the rest."""

    def ids(name, *vectors):
        asked = {key: [] for key in applying.KINDS}

        def connection(key):
            def exchange(requests):
                for job, _ in requests:
                    asked[key].append(job.name)
                    yield job, Failed("crash") if job.name.endswith("/crash") else Refused()

            return SimpleNamespace(exchange=exchange, folder=None, require=id)

        monkeypatch.setattr(applying, "_connection", connection)
        with ThreadPoolExecutor(1) as pool:
            results = run(tmp_path, vectors, pool)
        assert results.of("reference").keys() == {vector.id for vector in vectors}
        return sorted(asked[name])

    return ids


def tagged():
    plain = good_vectors()[0]
    return [replace(plain, id=f"{plain.triple}/{tag}", tags=(tag,)) for tag in ("a", "large", "variation")]


def test_a_result_is_reused_only_for_the_same_file_and_never_after_a_crash(sent):
    first = good_vectors()[0]
    crashing, other = replace(first, id=f"{first.triple}/crash"), replace(first, id="ai.onnx/Not/2/other")
    assert sent("onnxruntime", first, crashing, other) == sorted([first.id, crashing.id, other.id])
    assert sent("onnxruntime", first, crashing, other) == [crashing.id]
    assert sent("onnxruntime", first, crashing, replace(other, tags=("new",))) == [crashing.id, other.id]


def test_a_crash_is_reused_only_while_a_record_expects_it(sent, tmp_path):
    crashing = replace(good_vectors()[0], id=f"{good_vectors()[0].triple}/crash")
    record = tmp_path / "spec/records/divergences/onnxruntime/crashes.toml"
    record.parent.mkdir(parents=True)
    record.write_text(f'[crash]\nreason = "It aborts."\nvectors = ["{crashing.id}"]\n')
    assert sent("onnxruntime", crashing) and not sent("onnxruntime", crashing)
    record.unlink()
    assert sent("onnxruntime", crashing)


@pytest.mark.parametrize(
    ("module", "again"),
    [
        ("judge.compare", "reference onnxruntime"),
        ("runner.wire", "reference onnxruntime"),
        ("evaluators.ort.session", "onnxruntime"),
        ("operators.logic.definitions", "reference"),
        ("operators.interpreter", "reference"),
        ("operators.convolution.definitions", ""),
        ("operators.logic.recipes", ""),
        ("checker.rules.names", ""),
    ],
)
def test_a_change_to_code_runs_again_only_what_rests_on_it(sent, monkeypatch, module, again):
    vector = good_vectors()[0]
    for name in ("reference", "onnxruntime"):
        monkeypatch.setattr(runs, "sources", sources)
        sent(name, vector)
        monkeypatch.setattr(runs, "sources", lambda: edited(f"onnx_conformance.{module}"))
        assert sent(name, vector) == [vector.id] * (name in again.split())


def test_results_move_with_the_checkout(sent, tmp_path, tmp_path_factory, monkeypatch):
    assert sent("onnxruntime", good_vectors()[0])
    moved = shutil.copytree(tmp_path, tmp_path_factory.mktemp("moved") / "here", copy_function=shutil.copy)
    monkeypatch.setattr(applying, "_connection", None)
    monkeypatch.setattr(file_checks, "_examine", None)
    with ThreadPoolExecutor(1) as pool:
        assert run(moved, good_vectors()[:1], pool).of("onnxruntime")[good_vectors()[0].id].refused


@pytest.mark.parametrize("name", applying.KINDS)
def test_the_key_of_a_result_covers_every_module_that_a_run_loads(name, tmp_path):
    script = (
        "import sys, pathlib; from tools.gate import applying as a; "
        "from onnx_conformance.adapters import create_adapter, in_process; "
        "a._connection = lambda name: in_process.InProcess(create_adapter(name, {})); "
        "a.apply_files({pathlib.Path(sys.argv[1]): {sys.argv[2]: {}}}); print(*sys.modules)"
    )
    validation = next((VECTORS / "conformance.model").glob("*/*.json"))
    source = validation if name == "onnx.checker" else VECTORS / "ai.onnx/Loop/11.json"
    path = tmp_path / source.relative_to(VECTORS)
    path.parent.mkdir(parents=True)
    shutil.copy(source, path)
    (file,) = check_files(tmp_path, tmp_path / "cache", ThreadPoolExecutor(1))[0].values()
    loaded = subprocess.check_output([sys.executable, "-c", script, path, name], cwd=ROOT, text=True).split()
    unkeyed = (set(loaded) & sources().texts.keys()) - runs.modules_of(name, file, sources())
    assert unkeyed - {"onnx_conformance._version"} == set()


@pytest.mark.parametrize(("name", "count"), [("reference", 3), ("onnxruntime", 3), ("onnx.reference", 1)])
def test_only_upstreams_evaluator_is_spared_large_vectors_and_variations(sent, name, count):
    assert sent(name, *tagged()) == [vector.id for vector in tagged()[:count]]


def test_every_vector_is_sent_when_few_can_be_held_at_a_time(sent, monkeypatch):
    monkeypatch.setattr(applying, "_HELD_BYTES", 0)
    assert sent("onnxruntime", *tagged()) == [vector.id for vector in tagged()]


def test_the_command_says_what_it_leaves_out(tmp_path, capsys):
    Project(tmp_path).write_vectors(tagged())
    assert main(["witnesses", "show", "onnx.reference", "--root", str(tmp_path / "vectors")]) == 0
    output = capsys.readouterr().out
    assert "2 vectors left out. It is not given the vectors tagged large or variation." in output
    assert "1 of 1 pass" in output


def test_the_pages_say_what_a_witness_is_not_given(published):
    for page in ("explore/results.html", "annexes/q-results.html", "vectors/ai.onnx/Not/1.html"):
        assert (published.site / page).read_text().count("not given the vectors tagged large") == 1


def test_the_gate_has_the_results_of_an_ordinary_run_and_leaves_no_worker(tmp_path):
    vectors = list(iter_vectors(operators=["Relu"]))
    first = vectors[0]
    sets = [*first.content["data_sets"], {**first.content["data_sets"][0]}]
    sets[-1]["inputs"] = [sets[-1]["outputs"][0]["value"]]
    sets[-1]["outputs"] = [{"value": sets[0]["inputs"][0], "tolerance": {"kind": "exact"}}]
    vectors.append(replace(first, id=f"{first.triple}/wrong", content={**first.content, "data_sets": sets}))
    with ProcessPoolExecutor(1) as pool:
        found = run(tmp_path, vectors, pool)
        workers = psutil.Process(pool.submit(os.getpid).result()).children()
    assert workers and not any(worker.is_running() for worker in workers)
    assert found.of("reference")[vectors[-1].id].deviation.data_set == len(sets) - 1
    assert {result.outcome for result in found.of("onnxruntime").values()} >= {Outcome.PASS, Outcome.ERROR}
    for name in ("reference", "onnxruntime"):
        ordinary = {result.id: store_result(result) for result in results_of(name, vectors, 1)}
        assert {id_: store_result(result) for id_, result in found.of(name).items()} == ordinary
