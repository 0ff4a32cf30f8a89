"""The manual's commands, in their order, with the echo standing in for a runtime."""

import json
import re
import shlex
import shutil
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from onnx import parser

from onnx_conformance.claims.files import claim_problems
from onnx_conformance.corpus.edition import write_index
from onnx_conformance.reports.baseline import baseline_problems
from onnx_conformance.resources import VECTORS as INSTALLED
from tests.reports.samples import VECTORS

DOCS = Path(__file__).parents[3] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def commands(page):
    """Those of this program, without its name."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    split = (shlex.split(line, comments=True) for line in lines)
    return [shlex.join(words[1:]) for words in split if words[:1] == ["onnx-conformance"]]


def succeed(shell, command):
    done = shell(command)
    assert done.status == 0, f"{command}\n{done.out}{done.err}"
    return done.out


@pytest.mark.parametrize("page", ["ci.md", "vendor-reports.md"])
def test_documented_commands_succeed(shell, page):
    Path("model.onnx").write_bytes(VECTORS[0].model_bytes)
    assert len(commands(page)) > 5
    for command in commands(page):
        succeed(shell, command.replace("--impl onnxruntime", "--impl ECHO"))


def test_documented_ways_to_connect_succeed(shell):
    own, backend, node, export, judge = commands("connecting.md")
    own = own.replace("'~/gpu/bin/python'", shlex.quote(sys.executable)).replace("CUDA", "CPU")
    assert "2 pass" in succeed(shell, f"{own} --jobs 1 --tag smoke")
    Path("my_package").mkdir()
    Path("my_package/backend.py").write_text("def run_model(model, inputs, device):\n    return inputs\n")
    assert "2 pass" in succeed(shell, f"{backend} --jobs 1")
    assert "2 pass" in succeed(shell, node.replace("'exec:node worker.js'", "ECHO"))
    succeed(shell, export)
    for vector in shell.read("board/manifest.json")["vectors"]:
        (one,) = vector["sets"]
        given = np.fromfile(Path("board", one["inputs"][0]["value"]["data"]), "<f4")
        np.abs(given).tofile(Path("board", one["outputs"][0]["file"]))
    assert "my-board 1.2" in succeed(shell, judge)


RUNTIME = """
from types import SimpleNamespace
__version__ = "3.1"
def compile(path, precision):
    assert path.is_file()
    return SimpleNamespace(run=lambda inputs: list(inputs.values()))
"""


def test_documented_adapter_runs_by_its_class_and_by_its_entry_point(shell, monkeypatch):
    Path("my_runtime.py").write_text(RUNTIME)
    Path("my_module.py").write_text(*blocks("connecting.md", "python"))
    ((group, entries),) = tomllib.loads(*blocks("connecting.md", "toml"))["project"]["entry-points"].items()
    Path("mine-1.dist-info").mkdir()
    Path("mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    Path("mine-1.dist-info/entry_points.txt").write_text(f"[{group}]\nmy-runtime = {entries['my-runtime']}\n")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()), prepend=":")
    for name in ("adapter:my_module:MyRuntime", "my-runtime"):
        out = succeed(shell, f"run --impl {name} --tag smoke --jobs 1")
        assert "my-runtime 3.1 (precision=float32)" in out


def test_documented_checks_of_models_succeed(shell, monkeypatch):
    for triple in ("ai.onnx/Conv/22", "conformance.model/graph-cycle/1"):
        Path("vectors", triple).parent.mkdir(parents=True)
        shutil.copy(INSTALLED / f"{triple}.json", f"vectors/{triple}.json")
    write_index(Path("vectors"))
    Path("claim.json").write_text(*blocks("checking-models.md", "json"))
    Path("exported").mkdir()
    Path("exported/model.onnx").write_bytes(VECTORS[0].model_bytes)
    Path("mypackage.py").write_text("from onnx.shape_inference import infer_shapes as infer\n")
    monkeypatch.setattr(sys, "path", [*sys.path])
    assert len(commands("checking-models.md")) == 5
    for command in commands("checking-models.md"):
        succeed(shell, command)


def test_documented_findings_are_what_the_checker_prints(shell, capsys):
    model = parser.parse_model("""
        <ir_version: 10, opset_import: ["" : 21], domain: "example">
        g (float[2] x) => (float[2] y) { "/fc/out" = Neg (x)  y = Elu <alfa = 1.0> ("/fc/out") }
    """)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = -1
    Path("model.onnx").write_bytes(model.SerializeToString())
    command, printed = blocks("checking-models.md", "console")[0].split("\n", 1)
    assert shell(command.removeprefix("$ onnx-conformance ")).out == printed
    exec(*blocks("checking-models.md", "python"), {})
    assert capsys.readouterr().out.endswith("\nFalse\n")


def test_nothing_tells_a_user_to_install_this_package_by_name():
    """It is in no package index, so whoever took the name there would be installed instead."""
    root = DOCS.parent
    pages = [root / "README.md", *DOCS.glob("*.md"), *root.glob("spec/**/*.md")]
    by_name = re.compile(r"install +(-\S+ +)*\W?onnx[-_]conformance(?!\S*\.whl|\S* @)")
    texts = {path: path.read_text("utf-8") for path in (*pages, *root.glob("conformance/**/*.py"))}
    assert [path for path, text in texts.items() if by_name.search(text)] == []


def test_every_vector_that_the_manual_names_exists():
    pages = [DOCS.parent / "README.md", *DOCS.glob("*.md"), *DOCS.parent.glob("results/*.md")]
    text = "".join(page.read_text("utf-8") for page in pages)
    named = re.findall(r"`((?:[\w.]+/)?\w+/\d+)/([a-z]\w+)`", text)
    assert len(named) > 30
    for triple, name in named:
        files = [INSTALLED / domain / f"{triple}.json" for domain in ("", "ai.onnx", "conformance.graph")]
        assert any(f'/{name}"' in file.read_text("utf-8") for file in files if file.exists()), (triple, name)


def test_commands_of_the_documented_workflow_succeed(shell):
    (workflow,) = blocks("ci.md", "yaml")
    (run,) = re.findall(r"onnx-conformance (run .*?)- name", workflow, re.DOTALL)
    Path("known.json").write_text(blocks("ci.md", "json")[1])
    succeed(shell, " ".join(run.split()).replace("backend:my_runtime.backend", "ECHO"))
    assert all(Path(name).is_file() for name in workflow.split("path: |")[1].split())


def test_documented_claim_and_baseline_are_valid():
    claim, baseline = map(json.loads, blocks("ci.md", "json"))
    assert claim_problems(claim) == baseline_problems(baseline) == []
