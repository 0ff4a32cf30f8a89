"""What the gate examines, and the digests under which its work may be reused."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from tools import ROOT

_PACKAGE = ROOT / "conformance" / "onnx_conformance"
_LIBRARIES = ("jsonschema-rs", "ml_dtypes", "numpy", "onnx", "onnxruntime", "protobuf")
_INPUTS = ("vectors/**/*.*", "spec/records/**/*.*", "editions/*.*", "results/*.*", "constraints.txt")


@dataclass(frozen=True)
class Settings:
    """`root` holds spec/ and vectors/. `pages` is where the editors' pages go, if anywhere.

    `scope` has a pattern for the operator versions and diagnostics that count as requirements. Each of
    `faults` names a function that returns a `FaultScore`.
    """

    root: Path
    pages: Path | None = None
    scope: tuple[str, ...] = ("*",)
    faults: tuple[str, ...] = ()

    @property
    def cache(self) -> Path:
        return self.root / "_build" / "cache"

    @property
    def records(self) -> Path:
        return self.root / "spec" / "records"

    def digest(self) -> str:
        """Of everything that a summary depends on. The prose is no part of it."""
        inputs = [path for pattern in _INPUTS for path in self.root.glob(pattern)]
        tools = [path for path in ROOT.glob("tools/**/*.*") if "__pycache__" not in path.parts]
        return digest_of([*inputs, *tools], repr(self), package_digest())


def digest_of(paths: Iterable[Path], *words: str) -> str:
    total = hashlib.sha256(repr(words).encode())
    for path in sorted(paths):
        if path.is_file():
            total.update(bytes(path) + hashlib.sha256(path.read_bytes()).digest())
    return total.hexdigest()


def package_digest(without: Iterable[str] = ()) -> str:
    """Of the package, less some of its folders, with the schemas and the versions of what it stands on."""
    left_out = {_PACKAGE / folder for folder in without}
    modules = [path for path in _PACKAGE.rglob("*.py") if left_out.isdisjoint(path.parents)]
    return digest_of([*modules, *ROOT.glob("schemas/*.json")], *map(metadata.version, _LIBRARIES))


def code_digest() -> str:
    """Of the package and the tools."""
    return digest_of(ROOT.glob("tools/**/*.py"), package_digest())
