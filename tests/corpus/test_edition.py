import gzip
import json
from dataclasses import replace

import pytest

from onnx_conformance.corpus import edition
from onnx_conformance.corpus.collect import collect_vectors
from onnx_conformance.corpus.files import read_vector_file, render_vector_file, vector_files
from onnx_conformance.corpus.manifest import corpus_digest, entries_of, entry_of
from onnx_conformance.corpus.superseded import superseded_vectors
from onnx_conformance.errors import InputError
from onnx_conformance.formats.schemas import schema_problems
from onnx_conformance.reports.report import store_report
from onnx_conformance.reports.validation import report_problems
from tests.reports.samples import VECTORS, report, vector, write_corpus

CORRECTED = vector("Abs", 13, "float32", values=(7, 8), tags=("smoke",))
LATER = (replace(CORRECTED, revision=2), *VECTORS[2:], vector("Ceil", 13, "float32"))
ERRATA = f"""
revisions = [{{id = "{VECTORS[0].id}", revision = 2, reason = "It was too easy."}}]
withdrawals = [{{id = "{VECTORS[1].id}", reason = "It asked nothing new."}}]
"""


@pytest.fixture
def folders(tmp_path):
    """The vectors and the editions of a project that has published edition 1."""
    root, editions = tmp_path / "vectors", tmp_path / "editions"
    write_corpus(root, VECTORS)
    edition.freeze_edition("1", root, editions)
    return root, editions


def breaches(vectors, editions):
    return [str(breach) for breach in edition.corpus_breaches(vectors, editions)]


def test_corpus_bears_the_name_of_an_edition_until_it_changes(folders):
    assert edition.current_edition(*folders) == edition.Edition("1", corpus_digest(VECTORS))
    write_corpus(folders[0], (*VECTORS, LATER[-1]))
    assert edition.current_edition(*folders).name == "draft"
    assert breaches((*VECTORS, LATER[-1]), folders[1]) == []


def test_digest_covers_what_selection_reads_and_not_the_wording():
    first = VECTORS[0]
    assert corpus_digest(VECTORS[::-1]) == corpus_digest(VECTORS)
    assert corpus_digest([replace(first, purpose="Reworded.")]) == corpus_digest([first])
    changed = replace(first, features=replace(first.features, traits=("empty",)))
    assert corpus_digest([changed]) != corpus_digest([first]) != corpus_digest([replace(first, question="q")])


def test_manifest_meets_its_schema_and_holds_no_timestamp(folders):
    data = (folders[1] / "1.json.gz").read_bytes()
    assert schema_problems(json.loads(gzip.decompress(data)), "manifest") == []
    assert data[4:8] == bytes(4)


def test_changed_or_lost_vector_breaks_the_edition(folders):
    changed, lost = breaches((CORRECTED, *VECTORS[2:]), folders[1])[::-1]
    assert changed.startswith(f"{VECTORS[0].id} has changed since edition 1 without a new revision")
    assert lost.startswith(f"{VECTORS[1].id} of edition 1 is lost")
    assert "without a reason" in breaches((LATER[0], *VECTORS[1:]), folders[1])[0]
    write_corpus(folders[0], VECTORS[1:])
    with pytest.raises(InputError, match="breaks a published edition in 1 place"):
        edition.freeze_edition("2", *folders)


def test_a_vector_stops_counting_only_by_a_revision(folders):
    opened = replace(VECTORS[0], question="q")
    (breach,) = breaches((opened, *VECTORS[1:]), folders[1])
    assert "counted in edition 1, and has become informative without a new revision" in breach
    (folders[1] / "errata.toml").write_text(ERRATA)
    assert breaches((replace(opened, revision=2), *VECTORS[2:]), folders[1]) == []


def test_editions_that_share_a_corpus_are_told_apart_by_name(folders):
    for name in ("2", "2.1", "10"):
        edition.freeze_edition(name, *folders)
    assert edition.current_edition(*folders).name == "10"
    assert edition.find_manifest(corpus_digest(VECTORS), *folders).names == ("1", "2", "2.1", "10")


def test_what_an_erratum_takes_out_of_an_edition_is_kept(folders):
    root, editions = folders
    (editions / "errata.toml").write_text(ERRATA)
    for path in vector_files(root):
        triple = read_vector_file(path)[0].triple
        edition.keep_published(
            path, render_vector_file(triple, (v for v in LATER if v.triple == triple)), editions
        )
    write_corpus(root, LATER)
    assert {v.id for v in superseded_vectors(editions)} == {v.id for v in VECTORS[:2]}
    assert corpus_digest(edition.installed_vectors(VECTORS, *folders)) == corpus_digest(VECTORS)


def test_withdrawn_id_is_never_used_again(folders):
    (folders[1] / "errata.toml").write_text(ERRATA)
    (breach,) = breaches((*LATER, VECTORS[1]), folders[1])
    assert "never used again" in breach


def test_edited_manifest_is_noticed(folders):
    path = folders[1] / "1.json.gz"
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()).replace(b'"smoke"', b'"other"')))
    assert breaches(VECTORS, folders[1]) == ["1.json.gz no longer has its digest; restore the file"]


def test_old_report_validates_after_an_edition_that_adds_revises_and_withdraws(folders):
    root, editions = folders
    old = store_report(report(edition="1"))
    (editions / "errata.toml").write_text(ERRATA)
    assert edition.read_errata(editions).revision_of(VECTORS[0].id) == 2
    write_corpus(root, LATER)
    edition.freeze_edition("2", root, editions)

    def find(digest):
        return edition.find_manifest(digest, root, editions)

    assert report_problems(old, find) == []
    assert report_problems(store_report(report(vectors=LATER, edition="2")), find) == []
    assert edition.published_manifest("2", editions).errata.withdrawals == {
        VECTORS[1].id: "It asked nothing new."
    }
    unchanged = edition.installed_vectors(find(old["package"]["digest"]).entries, root, editions)
    assert {found.id for found in unchanged} == {kept.id for kept in VECTORS[2:]}
    old["package"] |= {"edition": "2", "digest": corpus_digest(LATER)}
    assert {"report.missing", "report.unknown"} == {p.requirement for p in report_problems(old, find)}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("1", "published already"),
        ("0.9", "does not come after 1"),
        ("01", "does not come after 1"),
        ("draft", "cannot name"),
        ("../x", "cannot name"),
    ],
)
def test_freezing_refuses_a_name_that_cannot_be_the_next(folders, name, cause):
    with pytest.raises(InputError, match=cause):
        edition.freeze_edition(name, *folders)


def test_erratum_without_a_reason_is_refused(folders):
    (folders[1] / "errata.toml").write_text('[[withdrawals]]\nid = "a"')
    with pytest.raises(InputError, match=r'withdrawals\[0\]: lacks the member "reason"'):
        edition.read_errata(folders[1])


def test_entries_share_equal_parts_and_lose_nothing():
    vectors = collect_vectors(["Conv", "Loop"], informative=True)
    entries = list(entries_of(vectors))
    assert entries == list(map(entry_of, vectors))
    types = [use.types for entry in entries for use in entry.features.operators]
    assert len(set(map(id, types))) == len(set(map(repr, types))) < len(types)
