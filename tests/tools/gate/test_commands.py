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
from tools.gate.part1 import cited_clauses
from tools.publish.archive import write_archive
from tools.publish.results import record
from tools.publish.review import review_tree

NESTED = """
::::{note}
:::{requirement} Title
:id: demo.%s

It SHALL <b>hum</b>.
:::
::::
"""


@pytest.fixture
def committed(tmp_path):
    project = Project.create(tmp_path)
    project.write("spec/rules.md", RULES + NESTED % "old")
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--no-verify", "-m", "Base"]):
        subprocess.run(["git", *arguments], cwd=tmp_path, check=True, capture_output=True)
    return project


def test_review_lists_what_changed_and_flags_wording_without_vectors(committed):
    changed, lost, kept, cycle, harness = good_vectors()
    revised = replace(changed, content=lost.content, revision=2)
    committed.write_vectors(
        [revised, kept, cycle, harness, replace(kept, id=f"{NOT}/a"), replace(kept, id=f"{NOT}/b")]
    )
    committed.write("editions/errata.toml", f'[[withdrawals]]\nid = "{lost.id}"\nreason = "It was wrong."\n')
    committed.write("spec/rules.md", RULES.replace("accept", "refuse") + NESTED % "new")
    sections = {text.split(" (")[0]: text for text in review_tree(committed.root, "HEAD").split("### ")}
    assert ":warning: `demo.rule`" in sections["Reworded while their vectors did not change"]
    assert "Now: The harness SHALL refuse" in sections["Requirements reworded"]
    assert r"`demo.new` (0 vectors): It SHALL \<b\>hum" in sections["Requirements added"]
    assert "`demo.old`" in sections["Requirements removed"]
    assert f"- `{NOT}/a`\n- `{NOT}/b`" in sections["Vectors added"]
    assert changed.id in sections["Vectors revised"]
    assert f"`{lost.id}`: It was wrong." in sections["Vectors withdrawn"]
    assert "| Vectors | 5 | 6 | +1 |" in list(sections.values())[-1]


def test_review_takes_a_rewrapped_line_for_no_change(committed):
    committed.write("spec/rules.md", RULES.replace("harness SHALL", "harness\nSHALL") + NESTED % "old")
    assert "No requirement and no vector has changed." in review_tree(committed.root, "HEAD")


def test_review_does_not_flag_wording_that_came_with_a_vector(committed):
    *_, harness = vectors = good_vectors()
    committed.write_vectors([*vectors, replace(harness, id=f"{harness.triple}/another")])
    committed.write("spec/rules.md", RULES.replace("accept", "refuse") + NESTED % "old")
    text = review_tree(committed.root, "HEAD")
    assert "Requirements reworded (1)" in text and ":warning:" not in text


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
    report = json.loads(gzip.decompress(record("reference", tmp_path, "--op", "Not").read_bytes()))
    assert report["totals"]["pass"] > 0
    with pytest.raises(InputError, match="did not finish"):
        record("no-such-runtime", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["reference.json.gz"]


def test_a_citation_of_part_1_names_whole_subclauses():
    assert list(cited_clauses("5.4.1, 12.2 to 12.4, Annex B")) == ["5.4", "12.2", "12.3", "12.4", "Annex B"]
