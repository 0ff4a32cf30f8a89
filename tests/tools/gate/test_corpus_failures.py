"""What the gate refuses in the vectors, the records, the editions and the reports."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

from onnx_conformance.corpus.edition import Edition, freeze_edition
from onnx_conformance.judge.tolerances import Exact, Expected, store_expected
from onnx_conformance.reports.results import Outcome, Result
from tests.tools.gate.small_project import CYCLE, NOT, RULES, good_vectors, vectors_of
from tools.gate import disagreements
from tools.gate.corpus import Corpus

# On other processors a disagreement of ONNX Runtime is only a notice.
WITNESS = "onnxruntime" if disagreements.has_recorded_kernels("onnxruntime") else "onnx.reference"
REASON = "It was wrong."
WRONGLY_CHECKED = """
```{requirement} Its only vector fails
:id: demo.failing

It SHALL.
```

```{requirement} Its only vector is informative
:id: demo.informative

It SHALL.
```
"""


def with_wrong_answer(vector):
    first, *others = vector.content["data_sets"]
    wrong = store_expected(Expected(np.asarray(~vector.data_sets[0].outputs[0].value), Exact()))
    return replace(vector, content={**vector.content, "data_sets": [{**first, "outputs": [wrong]}, *others]})


def divergent_vector():
    """`onnx.reference` computes Erf in float32, so it fails this vector, which our evaluator passes."""
    vector = next(vector for vector in vectors_of("ai.onnx/Erf/13") if vector.name == "float64_values")
    return replace(vector, requirements=(NOT,))


@pytest.fixture(scope="module")
def builds(project):
    """One project with many unrelated faults, built twice."""
    freeze_edition("1", project.root / "vectors", project.root / "editions")
    changed, lost, kept, cycle, harness = good_vectors()
    full = next(vector for vector in vectors_of(NOT) if vector.data_sets[0].outputs[0].value.size)
    relu = next(v for v in vectors_of("ai.onnx/Relu/14") if v.features.element_types == ("float32",))
    project.write_vectors(
        [
            replace(changed, content=lost.content, features=lost.features),
            replace(kept, requirements=(NOT, "demo.rul")),
            cycle,
            harness,
            replace(with_wrong_answer(full), id=f"{NOT}/wrong", requirements=("demo.failing",)),
            replace(relu, requirements=("ai.onnx/Relu/14", "demo.informative"), question="unrecorded"),
            divergent_vector(),
        ]
    )
    project.configure(NOT, CYCLE, "ai.onnx/Relu/14", "ai.onnx/And/7", "diagnostic.node-order")
    # The diagnostic's fault survives, and only a vector of another requirement catches that of the text.
    project.seed({NOT: {"a": [kept.id]}, CYCLE: {"b": []}, "demo.rule": {"c": [kept.id]}})
    project.write("spec/rules.md", RULES + WRONGLY_CHECKED)
    project.write("spec/records/part1.toml", '["1"]\ntitle = "Scope"\n')
    project.write(
        "spec/records/divergences/onnxruntime/a.toml", '[gone]\nreason = "r"\nvectors = ["a/B/1/c"]'
    )
    project.write("results/vendor.json", '{"format": "onnx-conformance-report", "format_version": 1}')
    project.write("results/cut.json.gz", b"\x1f\x8b\x08")
    return project.build(), project.build()


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("vector-fails", ["vectors/ai.onnx/Not/1.json:", f"{NOT}/wrong did not give its expected result"]),
        ("no-vector", ["rules.md:", "demo.failing has no vector that ran and gave its expected result"]),
        ("no-vector", ["demo.informative has no vector that ran"]),
        ("no-vector", ["ai.onnx/And/7 has no vector", "onnx_conformance/operators"]),
        ("no-vector", ["codes.py:", "diagnostic.node-order has no vector"]),
        ("no-fault", ["demo.rule has no seeded fault that its own vectors catch"]),
        ("no-fault", [f"{CYCLE} has no seeded fault", "Add a vector that tells the fault from the rule"]),
        ("unknown-id", ["Not/1.json:", "unknown requirement demo.rul ", 'did you mean "demo.rule"']),
        ("cell", ["ai.onnx/Relu/14 has no vector for", "T=tensor(double)", "spec/records/cells"]),
        ("status", ["ai.onnx/Relu/14 is not witnessed", "spec/records/status"]),
        ("question", ["Relu/14.json:2:", "its question unrecorded is not recorded"]),
        ("edition", ["has changed since edition 1 without a new revision", "[[revisions]]"]),
        ("edition", ["of edition 1 is lost", "[[withdrawals]]"]),
        ("witness", [f"{WITNESS} disagrees on {NOT}/wrong", f"spec/records/divergences/{WITNESS}"]),
        ("record", ["a.toml:3:", "[gone] lists 1 unknown vector"]),
        ("part1", ["part1.toml:1:", "no vector decides Part 1, 1"]),
        ("report", ["results/vendor.json:", "lacks the member"]),
        ("report", ["results/cut.json.gz:", "cannot be unpacked"]),
    ],
    ids=lambda value: value if isinstance(value, str) else value[-1][:30],
)
def test_the_build_fails_and_fails_again(builds, kind, words):
    first, second = builds
    assert first.problem(kind, *words) == second.problem(kind, *words)


def test_a_witness_may_not_contradict_a_vector_that_we_pass(builds):
    builds[0].problem("witness", f"onnx.reference disagrees on {divergent_vector().id}")


def test_coverage_lists_no_vector_that_failed(project, builds):
    coverage = json.loads((project.site / "coverage.json").read_text())
    assert next(entry for entry in coverage["requirements"] if entry["id"] == "demo.failing")["vectors"] == []
    assert any("[vector-fails]" in problem for problem in coverage["problems"])


@pytest.fixture(scope="module")
def unsound(published, tmp_path_factory):
    project = published.copy(tmp_path_factory.mktemp("unsound") / "project")
    path = project.root / "vectors" / f"{NOT}.json"
    path.write_text(path.read_text().replace('"revision":1', '"revision":"one"', 1))
    project.write("vectors/ai.onnx/And/7.json", '{"format": ')
    project.seed({"stale": {}})
    return project.build()


def test_a_vector_has_to_meet_its_schema(unsound):
    unsound.problem("vector-schema", "Not/1.json:2:", "revision", "make vectors")
    unsound.problem("vector-schema", "And/7.json:1:", "truncated")


def test_a_stale_fault_score_is_refused(unsound):
    unsound.problem("faults", "the score is stale", "make faults")


def test_an_unreadable_record_fails_the_build(published, tmp_path, capfd):
    project = published.copy(tmp_path / "project")
    project.write("spec/records/questions/a.toml", "[unclosed")
    build = project.build()
    build.problem("not-run", "the vectors could not be run")
    cause = capfd.readouterr().err
    assert "questions/a.toml" in cause and "Traceback" not in cause
    assert not (project.site / "coverage.json").exists()


def test_reasons_and_errata_make_the_build_pass(published, tmp_path):
    project = published.copy(tmp_path / "project")
    freeze_edition("1", project.root / "vectors", project.root / "editions")
    changed, lost, kept, cycle, harness = good_vectors()
    revised, divergent = (
        replace(changed, content=lost.content, features=lost.features, revision=2),
        divergent_vector(),
    )
    relu = next(v for v in vectors_of("ai.onnx/Relu/1") if v.features.element_types == ("float32",))
    relu = replace(relu, requirements=("ai.onnx/Relu/1",), question="open")
    project.write_vectors([revised, kept, cycle, harness, divergent, relu])
    project.configure(NOT, CYCLE, "ai.onnx/Relu/1")
    errata = f'[[revisions]]\nid = "{changed.id}"\nrevision = 2\nreason = "{REASON}"\n'
    project.write("editions/errata.toml", f'{errata}[[withdrawals]]\nid = "{lost.id}"\nreason = "{REASON}"\n')
    cells = [f"ai.onnx/Relu/1 T=tensor({name})" for name in ("float16", "double")]
    for name, record in {
        "cells/a": f'reason = "{REASON}"\ncells = {json.dumps(cells)}',
        "status/a": f'reason = "{REASON}"\nstatus = "underspecified"\ntriples = ["ai.onnx/Relu/1"]',
        "questions/a": 'title = "Is <b>it</b> open?"\ntext = "The text is silent."',
        "divergences/onnx.reference/a": f'reason = "A <script>reason"\nvectors = ["{divergent.id}"]',
        "divergences/onnxruntime/a": f'reason = "r"\nvectors = ["{divergent.id}", "{kept.id}"]',
    }.items():
        project.write(f"spec/records/{name}.toml", f"[open]\n{record}\n")
    build = project.build()
    assert build.status == 0, build.output
    assert "notice: onnxruntime no longer disagrees on" in build.output
    page = (project.site / f"vectors/{divergent.triple}.html").read_text()
    assert re.search(r"A \S+script\S+reason", page) and "<script>reason" not in page
    questions = (project.site / "annexes/r-questions.html").read_text()
    assert "Is &lt;b&gt;it&lt;/b&gt; open?" in questions and "onnx.reference agrees on 1" in questions


def test_a_disagreement_of_an_unpinned_witness_is_a_notice(monkeypatch, tmp_path):
    vector = good_vectors()[0]
    corpus = Corpus(tmp_path, (vector,), {vector.id: 2}, Edition("draft", ""))
    results = {vector.id: Result(vector.id, Outcome.ERROR, message="it crashed")}
    monkeypatch.setattr(disagreements, "installed_version", lambda name: "99.0")
    problems, (notice,) = disagreements.witness_problems("onnxruntime", corpus, results, [])
    assert not problems and "onnxruntime 99.0 is not the pinned version" in notice


@pytest.mark.parametrize(("avx512", "kinds"), [(False, ["witness"]), (True, [])])
def test_onnxruntime_is_held_to_its_record_only_with_the_kernels_recorded(
    monkeypatch, tmp_path, avx512, kinds
):
    vector = good_vectors()[0]
    corpus = Corpus(tmp_path, (vector,), {vector.id: 2}, Edition("draft", ""))
    results = {vector.id: Result(vector.id, Outcome.ERROR, message="it crashed")}
    monkeypatch.setattr("numpy._core._multiarray_umath.__cpu_features__", {"AVX2": True, "AVX512F": avx512})
    problems, notices = disagreements.witness_problems("onnxruntime", corpus, results, [])
    assert [problem.kind for problem in problems] == kinds
    assert all("runs other kernels" in notice for notice in notices) and len(notices) == avx512
