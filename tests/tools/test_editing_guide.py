"""Follows docs/editing.md to the letter, in a copy of the project with one operator version and one clause.

The snippets and commands are taken from the page. The scoring of operator faults, which is slow, is left out.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import textwrap

import pytest

from tests.tools.gate.small_project import INDEX, Project
from tools import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")

GUIDE = (ROOT / "docs/editing.md").read_text("utf-8")
RELU = "ai.onnx/Relu/14"
FENCE = re.compile(
    r"(?P<lead>.*?)^ *(?P<fence>```+)(?P<language>\w+)\n(?P<code>.*?)^ *(?P=fence)\n", re.S | re.M
)

# What is appended to files of the copy.
CUT_DOWN = {
    "conf.py": f"gate_scope, gate_faults = ['{RELU}'], ['tools.faults.harness:cut_down']",
    "tools/recipes/evaluation.py": f"""
        CITED = ("{RELU}", "compare.infinity", "compare.zero-byte")

        def rendered(triple, vectors, errata, whole=rendered):
            from onnx_conformance.corpus.edition import read_errata
            gone = read_errata().withdrawals
            vectors = [v for v in vectors if not v.informative and "large" not in v.tags and v.id not in gone]
            vectors = [replace(v, requirements=[r for r in v.requirements if r in CITED]) for v in vectors]
            return whole(triple, [v for v in vectors if v.requirements], errata)
        """,
    "tools/recipes/generation.py": """
        from tools.recipes.evaluation import CITED

        _OTHER_KINDS = {"harness": lambda: (v for v in harness.vectors() if set(v.requirements) & set(CITED))}
        tags_by_operator = lambda: {"Relu": set()}

        def generate(*arguments, whole=generate):
            return (file for file in whole(*arguments) if b'"id"' in file.text)
        """,
    "tools/faults/harness/__init__.py": f"""
        def cut_down():
            from onnx_conformance.corpus.files import iter_vectors
            from tools.gate.faults import FaultScore
            vectors = [vector for vector in iter_vectors() if vector.kind == "harness"]
            own = [f for f in FAULTS if f.requirement in ("compare.infinity", "compare.zero-byte")]
            score = FaultScore.of(trials(vectors, own))
            score.caught["{RELU}"] = {{"any": ["{RELU}/float32_values"]}}
            return score
        """,
    "tools/commands/faults.py": "main = lambda arguments: 0",
}
EDITION_1 = """
from pathlib import Path
from onnx_conformance.corpus.edition import freeze_edition
from tools.gate.wording import read_record
from tools.gate.edition_text import EditionText, write_text
from tools.publish.changes import text_digest, wording_of
write_text("1", Path("editions"), EditionText(text_digest(Path()), wording_of(read_record(Path()))))
freeze_edition("1")
"""


def run(root, command):
    """Whenever it is asked, the editor gives a reason."""
    dropped = ("MAKE", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    environment |= {"VENV": sys.prefix, "PYTHONPATH": str(root / "conformance")}
    answers = "The vectors ask just this.\n" * 20
    done = subprocess.run(
        command,
        shell=isinstance(command, str),
        cwd=root,
        env=environment,
        input=answers,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def append(path, text):
    with path.open("a", encoding="utf-8") as file:
        file.write(f"\n{textwrap.dedent(text)}\n")


def follow(root, task):
    """Runs each block of commands, and puts any other block into the file that is named last before it."""
    output = ""
    for block in FENCE.finditer(GUIDE.partition(f"\n## {task}\n")[2].partition("\n## ")[0]):
        code = textwrap.dedent(block["code"])
        if block["language"] == "sh":
            output += "".join(run(root, line) for line in code.splitlines())
            continue
        path = root / re.findall(r"`([\w/.-]+\.\w+)`", block["lead"])[-1]
        append(path, code)
    return output


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """A copy that has published edition 1."""
    root = tmp_path_factory.mktemp("guide")
    for name in ("conformance", "schemas", "tools"):
        shutil.copytree(ROOT / name, root / name)
    for name in ("LICENSE", "Makefile", "conf.py", "constraints.txt"):
        shutil.copy(ROOT / name, root)
    for name, text in CUT_DOWN.items():
        append(root / name, text)
    clause = (ROOT / "spec/clauses/6-comparison.md").read_text("utf-8")
    box = re.search(r"```\{requirement\}[^\n]*\n:id: compare.infinity\n.*?```\n", clause, re.S)[0]
    project = Project(root)
    project.write("spec/clauses/6-comparison.md", f"# Comparison\n\n{box}")
    project.write("spec/annexes/a.md", "# Remarks (informative)\n")
    project.write("spec/index.md", INDEX.replace("rules", "clauses/6-comparison"))
    run(root, "make vectors confirm")
    run(root, [sys.executable, "-c", EDITION_1])
    return root


@pytest.fixture(scope="module")
def added(root):
    return follow(root, "Add a requirement")


def test_a_requirement_is_added(root, added):
    assert "compare.zero-byte is new" in added and "exact/1/after_zero: The bytes after" in added
    assert "the gate passed: 3 requirements" in added
    coverage = json.loads((root / "_build/html/coverage.json").read_text())
    assert coverage["edition"] == "draft" and coverage["requirements"][-1]["faults_caught"] == ["C strings"]


def test_a_vector_is_corrected_and_an_edition_cut(root, added):
    follow(root, "Correct a published vector")
    follow(root, "Cut an edition")
    first_page = re.sub("<[^>]*>", "", (root / "_build/html/index.html").read_text())
    assert "This is edition 3," in first_page and (root / "_build/pdf/onnx-1-part-3.pdf").exists()
    with tarfile.open(root / "dist/onnx-conformance-vectors-3.tar.gz") as archive:
        changes = archive.extractfile("onnx-conformance-vectors-3/changes/3.md").read().decode()
    for lines in (
        "## Requirements added (1)\n\n- `compare.zero-byte`: The vectors ask just this.",
        f"## Vectors revised (1)\n\n- `{RELU}/float32_values`: What was wrong with revision 1.",
        f"## Vectors withdrawn (1)\n\n- `{RELU}/float32_shape_rank_0`: Why the vector is gone.",
        "## Vectors added (1)\n\n- `conformance.harness/exact/1/after_zero`",
    ):
        assert lines in changes
