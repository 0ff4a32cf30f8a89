"""What a published edition holds the next one to, and editions that correct only the text."""

import gzip
import json
import re
from dataclasses import replace

import pytest

from onnx_conformance.claims.claim import EVALUATING, Claim
from onnx_conformance.claims.profiles import PROFILES
from onnx_conformance.corpus.edition import (
    corpus_breaches,
    current_edition,
    find_manifest,
    published_editions,
)
from onnx_conformance.corpus.manifest import Errata, corpus_digest, load_entry
from onnx_conformance.errors import InputError
from onnx_conformance.reports.report import Implementation, Package, Report, Run, store_report
from onnx_conformance.reports.validation import report_problems
from onnx_conformance.resources import EDITIONS
from tests.tools.gate.small_project import RULES, good_vectors
from tools.gate.edition_text import EditionChange, read_text
from tools.gate.entries import entry_texts
from tools.gate.succession import succession_breaches
from tools.gate.wording import FOLDER, Confirmation, confirm, read_record
from tools.publish.changes import change_item, edition_changes, errata_problems, wording_changes
from tools.publish.confirming import unconfirmed
from tools.publish.edition import freeze


@pytest.fixture(scope="module")
def first(project):
    assert project.build().status == 0
    freeze("1", project.root)
    return project


@pytest.fixture
def later(first, tmp_path):
    return first.copy(tmp_path / "project")


def edition_built(project):
    build = project.build()
    assert build.status == 0, build.output
    name = json.loads((project.site / "coverage.json").read_text())["edition"]
    assert f'<span class="pre">{name}</span>' in (project.site / "index.html").read_text()
    return name


def test_a_correction_of_the_text_alone_makes_an_edition(later):
    folders = later.root / "vectors", later.root / "editions"
    assert edition_built(later) == "1"
    with pytest.raises(InputError, match="those of edition 1: nothing to publish"):
        freeze("2", later.root)
    later.write("spec/rules.md", RULES.replace("A runtime.", "An engine."))
    with pytest.raises(InputError, match="the text has changed since the last build"):
        freeze("2", later.root)
    assert edition_built(later) == "draft"
    freeze("2", later.root)
    assert edition_built(later) == current_edition(*folders).name == "2"
    change = EditionChange(
        "Prose reworded", "Term: witness", "The test says so.", "- A runtime.", "- An engine."
    )
    assert edition_changes(folders[1]) == {"1": [], "2": [change]}

    def accepted(name):
        package, claim = (
            Package(current_edition(*folders).digest, name),
            Claim(EVALUATING, "full", 10, {"ai.onnx": 21}),
        )
        report = Report(Implementation("a", "1"), package, Run("run", interrupted=True), claim, ())
        problems = report_problems(store_report(report), lambda digest: find_manifest(digest, *folders))
        return "report.edition" not in [problem.requirement for problem in problems]

    assert [name for name in "123" if accepted(name)] == ["1", "2"]


def test_a_report_on_a_draft_takes_the_name_of_the_edition_that_it_becomes(later):
    later.write_vectors([*good_vectors(), replace(last := good_vectors()[-1], id=f"{last.triple}/more")])
    draft = current_edition(later.root / "vectors", later.root / "editions")
    claim = Claim(EVALUATING, "full", 10, {"ai.onnx": 21})
    run = Run("run", interrupted=True)
    report = Report(Implementation("a", "1"), Package(draft.digest, draft.name), run, claim, ())
    later.write("results/a.json", json.dumps(store_report(report)))

    def named():
        edition_built(later)
        return re.findall(r"Report on edition (\w+)", (later.site / "explore/facts.js").read_text())

    assert named() == ["draft"]
    freeze("2", later.root)
    assert named() == ["2"]


def test_a_rewording_keeps_its_reason_when_its_vectors_are_confirmed_again(later):
    def confirm_for(reason):
        confirm(later.root, [(amendment, reason) for amendment in unconfirmed(later.root)])
        assert not unconfirmed(later.root)
        record, published = read_record(later.root), read_text("1", later.root / "editions").passages
        assert record["demo.rule"].reason == reason
        return [change.reason for change in wording_changes(published, record, Errata())]

    later.write("spec/rules.md", RULES.replace("SHALL accept", "SHALL take"))
    assert confirm_for("The word is plainer.") == ["The word is plainer."]
    for name in ("second", "third"):
        later.write_vectors(
            [*good_vectors(), replace(last := good_vectors()[-1], id=f"{last.triple}/{name}")]
        )
        assert confirm_for(f"A {name} vector joins.") == ["The word is plainer."]
    later.write("spec/rules.md", RULES.replace("SHALL accept", "SHALL admit"))
    assert confirm_for("This one is exact.") == ["This one is exact."]


def test_the_list_of_changes_has_words_and_no_markup(tmp_path):
    text = "(label)=", "**A title**", "A *due* `a*b` of {clause}`limits` is $x^*$, 2 * 3 or <b>."
    record = {"demo.new": Confirmation("demo.new", tmp_path, "It is `new`, @all.", text=text)}
    [change] = wording_changes({}, record, Errata())
    assert change.now == "A title. A due `a*b` of `limits` is $x^*$, 2 * 3 or <b>."
    assert change_item(change).splitlines() == [
        r"- `demo.new`: It is `new`, \@all.",
        r"  - Now: A title. A due `a*b` of `limits` is \$x^\*\$, 2 \* 3 or \<b\>.",
    ]


def test_confirmation_neither_stops_a_vector_counting_nor_drops_a_requirement(later):
    opened, *others, last = good_vectors()
    later.write("spec/records/questions/a.toml", '[q]\ntitle = "Open"\ntext = "Not is open."\n')
    later.write_vectors([replace(opened, question="q"), *others, replace(last, requirements=("demo.new",))])
    later.write("spec/rules.md", RULES.replace("demo.rule", "demo.new"))
    build = later.build()
    build.problem("edition", f"{opened.id} counted in edition 1, and has become informative", "[[revisions]]")
    build.problem("edition", "demo.rule was a requirement of edition 1, and is gone", "[[retirements]]")


def test_a_retired_id_stays_out_and_an_erratum_has_a_reason(later):
    def problems(reason, *stated):
        later.write("editions/errata.toml", f'[[retirements]]\nid = "demo.rule"\nreason = "{reason}"')
        return " ".join(problem.message for problem in errata_problems(later.root / "editions", stated))

    assert problems("Nothing needed it.") == ""
    assert "never used again" in problems("Nothing needed it.", "demo.rule")
    assert "whose reason is 'x'" in problems("x")


def test_a_vector_leaves_a_profile_only_by_erratum(first):
    def breaches(trait):
        vector, *others = good_vectors()
        vector = replace(vector, features=replace(vector.features, traits=(*vector.features.traits, trait)))
        texts = entry_texts([vector, *others])
        return list(map(str, succession_breaches(texts, first.root / "editions", first.root / "_build")))

    assert "has left the profile" in breaches("training")[0]
    assert breaches("rank-0") == []


def test_a_profile_keeps_the_vectors_that_it_had_in_an_edition(first, tmp_path, monkeypatch):
    narrower = replace(PROFILES[EVALUATING]["static"], uses_domain=True, domain="ai.onnx.ml")
    monkeypatch.setitem(PROFILES[EVALUATING], "static", narrower)
    (breach,) = succession_breaches(entry_texts(good_vectors()), first.root / "editions", tmp_path)
    assert "1.json.gz had other vectors in the profile static" in str(breach)


def test_a_manifest_cannot_vouch_for_itself_with_a_second_digest(later, tmp_path):
    editions = later.root / "editions"
    head, body = gzip.decompress((editions / "1.json.gz").read_bytes()).decode().split("\n", 1)
    forged = json.loads("{" + body)
    forged["vectors"].pop()
    forged["digest"] = corpus_digest(map(load_entry, forged["vectors"]))
    (editions / "1.json.gz").write_bytes(gzip.compress(f"{head}\n{json.dumps(forged)[1:]}".encode()))
    by_gate = succession_breaches(entry_texts(good_vectors()), editions, tmp_path / "cache")
    for breaches in (by_gate, corpus_breaches(good_vectors(), editions)):
        assert "1.json.gz no longer has its digest; restore the file" in map(str, breaches)


def test_a_page_cannot_go_unseen_with_its_record(later):
    (later.root / "spec/rules.md").unlink()
    (later.root / FOLDER / "rules.toml").unlink()
    assert "Term: witness is removed" in [amendment.summary for amendment in unconfirmed(later.root)]
    later.confirm()
    assert unconfirmed(later.root) == []


def test_every_published_edition_has_its_text():
    for edition in published_editions():
        text = read_text(edition.name, EDITIONS)
        assert "compare.infinity" in text.passages and "static" in text.profiles
