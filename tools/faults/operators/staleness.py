"""The key under which a stored score holds."""

import ast
import hashlib
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from onnx_conformance.corpus.edition import current_edition
from tools import ROOT

_CODE = (
    "conformance/onnx_conformance/arithmetic",
    "conformance/onnx_conformance/operators",
    "conformance/onnx_conformance/model",
    "conformance/onnx_conformance/judge",
    "tools/faults/operators",
)


def _is_filler(node: object) -> bool:
    """A docstring, or the empty text that some Pythons put in an f-string."""
    match node:
        case ast.Expr(value=ast.Constant(value=str())):
            return True
        case ast.Constant(value=""):
            return True
    return False


def _tokens(node: object) -> Iterator[str]:
    """Fields that are empty are left out, since each release of Python adds some."""
    if not isinstance(node, ast.AST):
        yield ascii(node)
        return
    yield f"{type(node).__name__}("
    for name, value in sorted(ast.iter_fields(node), key=lambda field: field[0]):
        members = value if isinstance(value, list) else [] if value is None else [value]
        if name == "body" or isinstance(node, ast.JoinedStr):
            members = [member for member in members if not _is_filler(member)]
        for member in members:
            yield name
            yield from _tokens(member)
    yield ")"


def meaning_digest(source: str) -> str:
    """The same for sources that differ only in layout, comments and docstrings."""
    return hashlib.sha256(" ".join(_tokens(ast.parse(source))).encode()).hexdigest()


def code_digest(root: Path = ROOT) -> str:
    paths = sorted(
        path.relative_to(root).as_posix()
        for folder in _CODE
        for path in (root / folder).rglob("*.py")
        if path.name != "recipes.py"
    )
    lines = (f"{path} {meaning_digest((root / path).read_text('utf-8'))}\n" for path in paths)
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def current_key() -> dict[str, str]:
    return {"corpus": current_edition().digest, "code": code_digest(), "onnx": metadata.version("onnx")}
