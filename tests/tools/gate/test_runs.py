"""Who is given which vector, and which results are reused."""

import hashlib
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import psutil
import pytest

from onnx_conformance.corpus.files import iter_vectors, vector_files
from onnx_conformance.reports.results import Outcome
from onnx_conformance.runner.replies import Failed, Refused
from tests.tools.gate.small_project import Project, good_vectors
from tools.commands import main
from tools.gate import applying, runs
from tools.gate.settings import Settings
from tools.gate.witnesses import results_of


def run(root, vectors, pool):
    Project(root).write_vectors(vectors)
    files = {path: hashlib.sha256(path.read_bytes()).digest() for path in vector_files(root / "vectors")}
    return runs.Runs(runs.Running(Settings(root), files, pool).results())


@pytest.fixture
def sent(tmp_path, monkeypatch):
    """Gives the ids that a witness is sent. It crashes on the vector named `crash`, and refuses the rest."""

    def ids(name, *vectors):
        asked = {key: [] for key in applying.KINDS}

        def connection(key):
            def exchange(requests):
                asked[key] += [vector.id for vector, _ in requests]
                return [(v, Failed("crash") if v.name == "crash" else Refused()) for v, _ in requests]

            return SimpleNamespace(exchange=exchange)

        monkeypatch.setattr(applying, "_connection", connection)
        results = run(tmp_path, vectors, SimpleNamespace(map=map))
        assert results.of("reference").keys() == {vector.id for vector in vectors}
        return sorted(asked[name])

    return ids


def tagged():
    plain = good_vectors()[0]
    return [replace(plain, id=f"{plain.triple}/{tag}", tags=(tag,)) for tag in ("a", "large", "variation")]


def test_a_result_is_reused_only_for_the_same_file_and_code(sent, monkeypatch):
    first = good_vectors()[0]
    crashing, other = replace(first, id=f"{first.triple}/crash"), replace(first, id="ai.onnx/Not/2/other")
    monkeypatch.setattr(runs, "package_digest", lambda without=(): "one version")
    assert sent("onnxruntime", first, crashing, other) == sorted([first.id, crashing.id, other.id])
    assert sent("onnxruntime", first, crashing, other) == [crashing.id]
    assert sent("onnxruntime", first, crashing, replace(other, tags=("new",))) == [crashing.id, other.id]
    monkeypatch.setattr(runs, "package_digest", lambda without=(): "another")
    assert sent("onnxruntime", first, crashing) == sorted([first.id, crashing.id])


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
        assert found.of(name) == {result.id: result for result in results_of(name, vectors, 1)}
