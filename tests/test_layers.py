"""Imports point one way."""

import ast
import graphlib
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "conformance" / "onnx_conformance"
JUDGED = {"arithmetic", "operators", "evaluators", "adapters", "checker", "diagnose"}
JUDGING = ("values", "formats", "model", "judge", "corpus", "claims", "reports", "runner")
NETWORK = {"socket", "ssl", "http", "urllib", "requests", "ftplib", "smtplib"}


def imported(place):
    """Every dotted name that a module, or the modules below a folder, import, in functions too."""
    names = set()
    for path in place.rglob("*.py") if place.is_dir() else [place]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                names |= {f"{node.module}.{alias.name}" for alias in node.names}
    return names


def uses(root):
    """For each folder and loose module of a package, the others that it imports."""
    used = defaultdict(set)
    for path in root.rglob("*.py"):
        part = path.relative_to(root).parts[0].removesuffix(".py")
        own = (name.split(".") for name in imported(path) if name.startswith(f"{root.name}."))
        used[part] |= {words[1] for words in own} - {part}
    return used


def circle(root):
    try:
        graphlib.TopologicalSorter(uses(root)).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


@pytest.mark.parametrize("root", [PACKAGE, ROOT / "tools"], ids=lambda root: root.name)
def test_no_packages_import_each_other(root):
    assert any(uses(root).values())
    assert circle(root) is None


def test_circle_through_three_packages_and_a_function_is_found(tmp_path):
    root = tmp_path / "top"
    for name, text in {
        "a": "import top.b",
        "b": "from top.c.x import y",
        "c": "def f(): import top.a",
    }.items():
        (root / name).mkdir(parents=True)
        (root / name / "module.py").write_text(text)
    assert set(circle(root)) == {"a", "b", "c"}


@pytest.mark.parametrize("layer", JUDGING)
def test_code_that_judges_imports_nothing_that_is_judged(layer):
    assert (PACKAGE / layer).is_dir()
    assert uses(PACKAGE)[layer] <= {*JUDGING, "errors", "resources", "_version"} - JUDGED


def test_package_uses_neither_the_editors_tools_nor_the_network():
    assert not {name.split(".")[0] for name in imported(PACKAGE)} & {"tools", "sphinx", *NETWORK}


def test_reference_evaluator_uses_no_other_runtime():
    places = (PACKAGE / "arithmetic", PACKAGE / "operators", PACKAGE / "evaluators" / "reference.py")
    names = set().union(*map(imported, places))
    assert "numpy" in names
    assert not [name for name in names if name.startswith(("onnxruntime", "onnx.reference", "torch"))]
