"""`make review`, `make dist` and `make results`."""

import gzip
import hashlib
import json
import os
import subprocess
import tarfile
from dataclasses import replace

import pytest

from onnx_conformance.errors import InputError
from tests.tools.gate.small_project import NOT, RULES, Project, good_vectors
from tools.gate.edition_text import EditionText, write_text
from tools.gate.part1 import cited_clauses
from tools.publish.archive import write_archive
from tools.publish.results import record
from tools.publish.review import review_tree

NESTED = """
::::{container}
:::{requirement} Title
:id: demo.%s

It SHALL \\<b>hum.
:::
::::
"""


@pytest.fixture
def committed(tmp_path):
    project = Project.create(tmp_path)
    project.write("spec/rules.md", RULES + NESTED % "old")
    project.confirm()
    write_text("1", tmp_path / "editions", EditionText("0" * 64))
    project.write(".gitignore", "_build")
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--no-verify", "-m", "Base"]):
        subprocess.run(["git", *arguments], cwd=tmp_path, check=True, capture_output=True)
    return project


def test_review_lists_what_changed(committed):
    changed, lost, kept, cycle, harness = good_vectors()
    revised = replace(changed, content=lost.content, revision=2)
    committed.write_vectors(
        [revised, kept, cycle, harness, replace(kept, id=f"{NOT}/a"), replace(kept, id=f"{NOT}/b")]
    )
    committed.write("editions/errata.toml", f'[[withdrawals]]\nid = "{lost.id}"\nreason = "It was wrong."\n')
    committed.write("spec/rules.md", RULES.replace("accept", "refuse") + NESTED % "new")
    committed.confirm()
    sections = {text.split(" (")[0]: text for text in review_tree(committed.root, "HEAD").split("### ")}
    confirmations = sections["Confirmations"]
    assert "`demo.rule`: is reworded. The test says so.\n  - Was: The harness SHALL accept" in confirmations
    assert (
        "Now: The harness SHALL refuse" in confirmations and f"Checked with: `{harness.id}`" in confirmations
    )
    assert "`demo.new`: is new" in confirmations and r"It SHALL \<b\>hum" in confirmations
    assert "`demo.old`: is removed" in confirmations
    assert f"- `{NOT}/a`\n- `{NOT}/b`" in sections["Vectors added"]
    assert changed.id in sections["Vectors revised"]
    assert f"`{lost.id}`: It was wrong." in sections["Vectors withdrawn"]
    assert "| Vectors | 5 | 6 | +1 |" in list(sections.values())[-1]


def test_review_takes_a_rewrapped_line_for_no_change(committed):
    committed.write("spec/rules.md", RULES.replace("harness SHALL", "harness\nSHALL") + NESTED % "old")
    assert "No normative text and no vector has changed." in review_tree(committed.root, "HEAD")


def test_review_lists_every_confirmation_and_what_lacks_one(committed):
    *_, harness = vectors = good_vectors()
    committed.write_vectors([*vectors[:-1], replace(harness, id=f"{harness.triple}/another")])
    committed.confirm()
    committed.write("spec/rules.md", RULES.replace("accept", "refuse") + NESTED % "old")
    text = review_tree(committed.root, "HEAD")
    assert "### Confirmations (1)\n\n- `demo.rule`: has other vectors. The test says so." in text
    assert f"Vectors gone: `{harness.id}`\n  - Vectors come: `{harness.triple}/another`" in text
    assert "### Not confirmed (1)\n\n- :warning: demo.rule is reworded" in text


def test_review_warns_of_a_published_file_that_is_gone(committed):
    (committed.root / "editions/1.text.gz").unlink()
    assert ":warning: `editions/1.text.gz`" in review_tree(committed.root, "HEAD")


def test_review_names_an_unknown_ref(committed):
    with pytest.raises(InputError, match="no-such-ref"):
        review_tree(committed.root, "no-such-ref")


def test_the_archive_is_reproducible_and_its_digests_hold(tmp_path):
    project = Project.create(tmp_path)
    project.write("LICENSE", "Apache")
    project.write("schemas/vectors.schema.json", "{}")
    first = write_archive(project.root, tmp_path / "first")
    os.utime(tmp_path / "LICENSE", (1, 1))
    assert write_archive(project.root, tmp_path / "second").read_bytes() == first.read_bytes()
    with tarfile.open(first) as archive:
        files = {member.name.partition("/")[2]: archive.extractfile(member).read() for member in archive}
    sums = dict(line.split()[::-1] for line in files.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    assert {"LICENSE", "schemas/vectors.schema.json", f"vectors/{NOT}.json"} <= files.keys()


def test_the_archive_is_refused_when_the_index_is_stale(tmp_path):
    project = Project.create(tmp_path)
    (tmp_path / f"vectors/{NOT}.json").unlink()
    with pytest.raises(InputError, match="make vectors"):
        write_archive(project.root, tmp_path / "dist")


def test_a_run_leaves_its_report_compressed_and_a_failed_start_leaves_nothing(tmp_path):
    path = record("reference", tmp_path, "--op", "Not", "--log", str(tmp_path.parent / "not.log"))
    report = json.loads(gzip.decompress(path.read_bytes()))
    assert report["totals"]["pass"] > 0 and " --log not.log " in report["run"]["command"]
    with pytest.raises(InputError, match="did not finish"):
        record("no-such-runtime", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["reference.json.gz"]


def test_a_citation_of_part_1_names_whole_subclauses():
    assert list(cited_clauses("5.4.1, 12.2 to 12.4, Annex B")) == ["5.4", "12.2", "12.3", "12.4", "Annex B"]
