"""Imports point one way."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "conformance" / "onnx_conformance"
JUDGED = {"reference", "adapters", "checker", "diagnose"}
FORBIDDEN = {
    "values": JUDGED | {"judge", "corpus", "claims", "reports", "runner", "cli"},
    "formats": JUDGED | {"judge", "corpus", "claims", "reports", "runner", "cli"},
    "judge": JUDGED | {"claims", "reports", "runner", "cli"},
    "corpus": JUDGED | {"runner", "cli"},
    "claims": JUDGED | {"runner", "cli"},
    "reports": JUDGED | {"runner", "cli"},
    "reference": {"adapters", "runner", "reports", "diagnose", "cli"},
    "runner": {"cli"},
}
NETWORK = {"socket", "ssl", "http", "urllib", "requests", "ftplib", "smtplib"}


def imported(folder):
    """Every dotted name that the modules below a folder import, in functions too."""
    names = set()
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                names |= {f"{node.module}.{alias.name}" for alias in node.names}
    assert names
    return names


@pytest.mark.parametrize("layer", FORBIDDEN)
def test_layer_imports_nothing_above_it(layer):
    used = {name.split(".")[1] for name in imported(PACKAGE / layer) if name.startswith("onnx_conformance.")}
    assert not used & FORBIDDEN[layer]


def test_package_uses_neither_the_editors_tools_nor_the_network():
    assert not {name.split(".")[0] for name in imported(PACKAGE)} & {"tools", "gmpy2", "sphinx", *NETWORK}


def test_reference_evaluator_uses_no_other_runtime():
    names = imported(PACKAGE / "reference")
    assert not [name for name in names if name.startswith(("onnxruntime", "onnx.reference", "torch"))]
