"""A small real Sphinx project, with a few vectors of the corpus, that passes the gate."""

import json
import re
import shutil
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from io import StringIO
from itertools import groupby
from pathlib import Path
from unittest.mock import patch

from sphinx.cmd.build import build_main

from onnx_conformance.corpus.edition import write_index
from onnx_conformance.corpus.files import iter_vectors, read_vector_file, render_vector_file, vector_files
from onnx_conformance.resources import VECTORS
from tools import ROOT
from tools.gate.wording import confirm
from tools.publish.confirming import unconfirmed

NOT = "ai.onnx/Not/1"
CYCLE = "diagnostic.graph-cycle"

CONF = """\
import sys
from pathlib import Path

__file__, project_folder = {conf!r}, str(Path(__file__).parent)
exec(Path(__file__).read_text())
sys.path.insert(0, project_folder)
templates_path = [str(Path(__file__).parent / folder) for folder in templates_path]
gate_scope = {scope!r}
gate_faults = ["seeded:score"]
"""

SEEDED = """\
import json
from pathlib import Path

from onnx_conformance.errors import InputError
from tools.gate.faults import FaultScore


def score():
    stored = json.loads((Path(__file__).parent / "spec/records/faults.json").read_text())
    if "stale" in stored:
        raise InputError("the score is stale")
    return FaultScore(stored)
"""

INDEX = """\
# Demo

```{generated} standing
```

```{toctree}
:numbered:

rules
```

```{toctree}
:name: annexes
:numbered:
:glob:

annexes/*
```
"""

RULES = """\
# Rules

(first)=
## The first rule

```{requirement} Answers are right
:id: demo.rule

The harness SHALL accept $a \\le \\frac{b}{2}$ and `#let x = [` only.
```

The key word {bcp14}`SHALL` marks {req}`demo.rule` in {clause}`first`. See {clause}`annex-coverage`.

```{glossary}
witness
  A runtime.

informative vector
  One that never counts.
```
"""


def vectors_of(triple):
    return [v for v in read_vector_file(VECTORS / f"{triple}.json") if "large" not in v.tags]


def good_vectors():
    harness = next(
        v for path in vector_files() if "harness" in path.parts[-3] for v in read_vector_file(path)
    )
    cycle = next(v for v in vectors_of("conformance.model/graph-cycle/1") if v.content["expect"] == "reject")
    negations = [replace(v, requirements=(NOT,)) for v in vectors_of(NOT) if not v.informative][:3]
    return [*negations, replace(cycle, requirements=(CYCLE,)), replace(harness, requirements=("demo.rule",))]


@dataclass(frozen=True)
class Build:
    status: int
    output: str

    def problem(self, kind, *words):
        """The line that reports a problem of this kind, with all these words."""
        lines = [line for line in self.output.splitlines() if line.endswith(f"[{kind}]")]
        found = [line for line in lines if all(word in line for word in words)]
        assert self.status != 0 and found, self.output
        return found[0]


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def create(cls, root):
        project, vectors = cls(root), good_vectors()
        project.configure(NOT, CYCLE)
        project.write("seeded.py", SEEDED)
        project.write("spec/index.md", INDEX)
        project.write("spec/rules.md", RULES)
        for name in ("p-coverage", "q-results", "r-questions", "s-part1"):
            (page,) = ROOT.glob(f"spec/*/*{name[2:]}.md")
            label, title, body = page.read_text().split("\n", 2)
            title = f"{title.removesuffix(' (informative)')} (informative)"
            blocks = re.findall(
                r"^#.*|^```\{(?:generated|questions)\}.*\n```", body, re.M
            )  # none of its sentences
            project.write(f"spec/annexes/{name}.md", "\n".join([label, title, *blocks, ""]))
        project.write_vectors(vectors)
        project.seed({v.requirements[0]: {"a wrong answer": [v.id]} for v in vectors})
        return project

    @property
    def site(self):
        return self.root / "_build" / "html"

    @property
    def vectors(self):
        return list(iter_vectors(self.root / "vectors"))

    def configure(self, *scope):
        self.write("conf.py", CONF.format(conf=str(ROOT / "conf.py"), scope=list(scope)))

    def seed(self, score):
        self.write("spec/records/faults.json", json.dumps(score))

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def write_vectors(self, vectors):
        shutil.rmtree(self.root / "vectors", ignore_errors=True)
        for triple, own in groupby(sorted(vectors, key=lambda v: v.triple), lambda v: v.triple):
            self.write(f"vectors/{triple}.json", render_vector_file(triple, own))
        write_index(self.root / "vectors")

    def copy(self, root):
        """With the cache of results, and without what Sphinx wrote."""
        shutil.copytree(self.root, root, ignore=shutil.ignore_patterns("html", "pdf", "prose"))
        return Project(root)

    def confirm(self):
        with patch("sys.path", [*sys.path]):
            confirm(self.root, [(amendment, "The test says so.") for amendment in unconfirmed(self.root)])

    def build(self, builder="html", confirmed=True):
        """As `sphinx-build` does, but in this process, which has imported Sphinx already."""
        if confirmed and builder != "prose":
            self.confirm()
        output = StringIO()
        with (
            chdir(self.root),
            redirect_stdout(output),
            redirect_stderr(output),
            patch("sys.path", [*sys.path]),
        ):
            status = build_main(["-N", "-b", builder, "-c", ".", "spec", f"_build/{builder}"])
        return Build(status, output.getvalue())
