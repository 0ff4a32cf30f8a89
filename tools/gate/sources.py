"""The code that a piece of work rests on: its modules, and all that they import, however indirectly."""

import ast
import hashlib
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from onnx_conformance.model.features import OperatorUse
from onnx_conformance.operators import FAMILIES, VENDORS, family_of
from tools import ROOT
from tools.gate.cache import file_digest, key_of, remembered

PACKAGE = "onnx_conformance"
ALL_FAMILIES = (*FAMILIES, *VENDORS.values())

_FOLDERS = {PACKAGE: f"conformance/{PACKAGE}", "tools": "tools"}
_LIBRARIES = "gmpy2 google-re2 jsonschema-rs ml_dtypes msgspec numpy onnx onnxruntime pillow protobuf"
_BY_NAME = {"import_module", "__import__", "resolve_name"}
# A module that imports by name rests on all of its package. These load only the definitions, the recipes,
# the adapter or the score that they are asked for, so whoever asks names that module too.
_ON_REQUEST = {
    f"{PACKAGE}.operators.registry",
    f"{PACKAGE}.generate.library",
    f"{PACKAGE}.adapters",
    f"{PACKAGE}.adapters.base",
    "tools.gate.faults",
}
_version = cache(metadata.version)


class _Reading(NamedTuple):
    """`imports` are pairs of a module and a name that is taken from it."""

    imports: frozenset[tuple[str, str]]
    imports_by_name: bool
    meaning: str


class Sources:
    """The Python files of a checkout as they were when this was made. It imports none of them."""

    def __init__(self, root: Path = ROOT, edits: Mapping[str, bytes] = {}) -> None:
        """`edits` take the place of the text of some modules."""
        self._root, self._edits, self._packages = root, edits, set[str]()
        self.texts: dict[str, bytes] = {}
        for package, folder in _FOLDERS.items():
            for path in (root / folder).rglob("*.py"):
                name = ".".join((package, *path.relative_to(root / folder).with_suffix("").parts))
                if path.stem == "__init__":
                    self._packages.add(name := name.rpartition(".")[0])
                self.texts[name] = edits.get(name) or path.read_bytes()
        self._digests = {name: hashlib.sha256(text).hexdigest() for name, text in self.texts.items()}
        for path in (root / _FOLDERS[PACKAGE]).rglob("*.json"):  # the data of the module of that name
            name = ".".join(path.relative_to(root / "conformance").with_suffix("").parts)
            self._digests[name] = key_of(self._digests.get(name), file_digest(path))
        self._imports: dict[str, set[str]] = {}
        self._readings: dict[str, _Reading] = {}
        self._answers: dict[object, str] = {}

    def digest(self, *modules: str, without: Collection[str] = ()) -> str:
        """Of the `closure`, and the versions of the libraries."""
        if (asked := ("digest", modules, tuple(without))) not in self._answers:
            self._answers[asked] = self.digest_of(self.closure(*modules, without=without))
        return self._answers[asked]

    def digest_of(self, closure: Iterable[str]) -> str:
        digests = [(name, self._digests[name]) for name in sorted(closure)]
        return key_of(digests, *map(_version, _LIBRARIES.split()))

    def meaning(self, *modules: str, without: Collection[str] = ()) -> str:
        """Of the `closure` less its layout, comments and docstrings, and the version of `onnx`."""
        if (asked := ("meaning", modules, tuple(without))) not in self._answers:
            names = sorted(self.closure(*modules, without=without))
            self._answers[asked] = key_of([(n, self._read(n).meaning) for n in names], _version("onnx"))
        return self._answers[asked]

    def closure(self, *modules: str, without: Collection[str] = ()) -> set[str]:
        """The modules, what they import short of those in `without`, and the packages that hold them."""
        found, due = set[str](), list(modules)
        while due:
            if (name := due.pop()) not in found and name not in without and name in self.texts:
                found.add(name)
                due += self.imported_by(name)
        parents = {name.rsplit(".", up)[0] for name in found for up in range(1, name.count(".") + 1)}
        return found | parents & self._packages

    def imported_by(self, module: str) -> set[str]:
        if module not in self._imports:
            reading = self._read(module)
            named = {f"{a}.{b}" if f"{a}.{b}" in self.texts else a for a, b in reading.imports}
            if reading.imports_by_name and module not in _ON_REQUEST:
                named.update(self.inside(module if module in self._packages else module.rpartition(".")[0]))
            self._imports[module] = named & self.texts.keys()
        return self._imports[module]

    def inside(self, package: str) -> list[str]:
        return [name for name in self.texts if f"{name}.".startswith(f"{package}.")]

    def are_current(self) -> bool:
        """Work that was done while its code was being edited must not be kept."""
        return Sources(self._root, self._edits)._digests == self._digests

    def _read(self, module: str) -> _Reading:
        if module not in self._readings:
            package = module if module in self._packages else module.rpartition(".")[0]
            key = key_of(self._digests.get(__name__), sys.version, package, self._digests[module])
            path = self._root / "_build" / "cache" / "sources" / module
            self._readings[module] = remembered(path, key, partial(_reading, self.texts[module], package))
        return self._readings[module]


@cache
def sources() -> Sources:
    """Of this checkout, once in a process."""
    return Sources()


def definitions_of(families: Iterable[str]) -> list[str]:
    """The modules that the evaluator loads for the operators of these families."""
    return [f"{PACKAGE}.operators.{family}.definitions" for family in families]


def families_of(uses: Iterable[OperatorUse]) -> set[str]:
    return {family for use in uses if (family := family_of(use.operator, use.domain))}


def _reading(text: bytes, package: str) -> _Reading:
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):  # Python will say so to whoever imports it
        return _Reading(frozenset(), False, key_of(text))
    imports, by_name, tokens = set[tuple[str, str]](), False, list[str]()
    for node in _walk(tree, tokens):
        match node:
            case ast.Import(names):
                imports.update((alias.name, "") for alias in names)
            case ast.ImportFrom(module, names, level):
                base = [package.rsplit(".", level - 1)[0]] if level else []
                imports.update((".".join(filter(None, [*base, module])), alias.name) for alias in names)
            case ast.Name(id=name) | ast.Attribute(attr=name) if name in _BY_NAME:
                by_name = True
    return _Reading(frozenset(imports), by_name, key_of(" ".join(tokens)))


def _walk(tree: ast.AST, tokens: list[str]) -> Iterator[ast.AST]:
    """Yields each node, and spells it in `tokens`. Empty fields are left out: each Python adds some."""
    due = [tree]
    for node in due:
        yield node
        tokens.append(f"\n{type(node).__name__}")
        for name in sorted(node._fields):
            value = getattr(node, name, None)
            members = value if isinstance(value, list) else () if value is None else (value,)
            if name == "body" or isinstance(node, ast.JoinedStr):
                members = [member for member in members if not _is_filler(member)]
            for member in members:
                if isinstance(member, ast.AST):
                    due.append(member)
                    tokens.append(name)
                else:
                    tokens.append(f"{name}={member!a}")


def _is_filler(node: object) -> bool:
    """A docstring, or the empty text that some Pythons put in an f-string."""
    match node:
        case ast.Expr(value=ast.Constant(value=str())) | ast.Constant(value=""):
            return True
    return False
