"""What each operator's files were made from, so that only those whose sources have changed are made again.

An entry says that these sources give these bytes, which stays true whatever is edited, merged or checked out.
"""

import hashlib
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.generate.library import books
from tools.gate.cache import key_of
from tools.gate.sources import Sources, definitions_of
from tools.recipes import evaluation, validation
from tools.recipes.evaluation import GeneratedFile, Order
from tools.recipes.relevance import RecipeModule

LEDGER = Path(__file__).with_suffix(".json")
VALIDATION = "conformance.model"  # stands for an operator in the order of all validation vectors
_DIGITS = 24


@dataclass(frozen=True)
class _Made:
    """`files` has the digest of each triple's file."""

    key: str
    families: list[str]
    files: dict[str, str]


class Ledger:
    """For the corpus in `root`. With `forget`, or if `path` cannot be read, it starts with no entry."""

    def __init__(self, path: Path, root: Path, code: Sources, *, forget: bool = False) -> None:
        self._path, self._root, self._code = path, root, code
        try:
            self._made = {} if forget else msgspec.json.decode(path.read_bytes(), type=dict[str, _Made])
        except (OSError, msgspec.DecodeError):
            self._made = {}
        self._recipes: dict[str, dict[str, RecipeModule]] = defaultdict(dict)
        all_books = list(books())
        for name in sorted(code.texts.keys() & sys.modules.keys()):
            if (values := vars(sys.modules[name])).get("recipe") in all_books:
                operators = {operator for operator, _ in values["recipe"].contents()}
                module = RecipeModule(code.texts[name], values, operators)
                for operator in operators:
                    self._recipes[operator][name] = module

    def current_files(self, order: Order) -> list[GeneratedFile] | None:
        """The files on disk, if generating them would give the same."""
        made = self._made.get(order.operator)
        if not made or made.key != self._key(order, made.families):
            return None
        paths = {triple: self._root / f"{triple}.json" for triple in made.files}
        files = [GeneratedFile(triple, path.read_bytes()) for triple, path in paths.items() if path.is_file()]
        return files if _digests(files) == made.files else None

    def note(self, order: Order, files: Sequence[GeneratedFile], families: list[str]) -> None:
        if not any(file.error for file in files):
            self._made[order.operator] = _Made(self._key(order, families), families, _digests(files))

    def save(self) -> None:
        """A line for each operator, so that two editors' changes merge."""
        if self._code.are_current():
            operators = sorted(self._made.keys() & {*self._recipes, VALIDATION})
            lines = (msgspec.json.encode({name: self._made[name]})[1:-1] for name in operators)
            write_atomically(self._path, b"{\n" + b",\n".join(lines) + b"\n}\n")

    def _key(self, order: Order, families: Iterable[str]) -> str:
        if order.operator == VALIDATION:
            return key_of(order, self._code.digest(evaluation.__name__, validation.__name__))[:_DIGITS]
        modules = self._recipes[order.operator]
        imported = (other for name in modules for other in self._code.imported_by(name))
        code = self._code.digest(evaluation.__name__, *imported, *definitions_of(families))
        parts = [(name, module.part_for(order.operator)) for name, module in modules.items()]
        return key_of(order, code, parts)[:_DIGITS]


def _digests(files: Iterable[GeneratedFile]) -> dict[str, str]:
    return {file.triple: hashlib.sha256(file.text).hexdigest()[:_DIGITS] for file in files}
