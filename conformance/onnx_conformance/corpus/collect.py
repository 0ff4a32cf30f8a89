"""Finding vectors: in the installed corpus, in someone's folder, or among the cases of the installed onnx."""

import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from onnx_conformance.corpus.files import read_vector_file, vector_files
from onnx_conformance.corpus.filters import Filter
from onnx_conformance.corpus.foreign import read_foreign_file
from onnx_conformance.corpus.vector import Vector, VectorKind
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line, quoted
from onnx_conformance.formats.problems import suggestion
from onnx_conformance.resources import VECTORS

INSTALLED_UPSTREAM = "upstream"
_INLINE_FLAGS = {"i": re.IGNORECASE, "x": re.VERBOSE}  # those that matter for an id


@dataclass(frozen=True)
class Source:
    """Vector files under `root`, or with `upstream` the `cases` that were found there in that layout."""

    root: Path
    cases: tuple[Vector, ...] = ()

    @property
    def upstream(self) -> bool:
        """Whether a run of these vectors is no conformance run."""
        return bool(self.cases)

    def operators(self) -> set[str]:
        return {case.operator for case in self.cases} or {path.name for path in self.root.glob("*/*/")}

    def vectors(self, operators: Collection[str] = ()) -> Iterator[Vector]:
        """All vectors, or those of some operators, one file in memory at a time."""
        if self.cases:
            yield from (case for case in self.cases if not operators or case.operator in operators)
        else:
            read = read_vector_file if self.root == VECTORS else read_foreign_file
            for path in vector_files(self.root, operators):
                yield from read(path)

    def filtered(self, filter_: Filter, kind: VectorKind | None = None) -> Iterator[Vector]:
        """The vectors that a filter keeps. If it keeps none, the error suggests a name."""
        filter_.check_operators(self.operators())
        kinds = set()
        for vector in filter(filter_.keeps, self.vectors(filter_.operators)):
            kinds.add(vector.kind)
            if kind in (None, vector.kind):
                yield vector
        if not kinds:
            raise filter_.nothing_kept(self.vectors()) if filter_ else InputError("there are no vectors")
        if kind and kind not in kinds:
            subject = f"the filter {filter_} selects" if filter_ else "there is"
            raise InputError(f"{subject} no {kind} vector, only {' and '.join(sorted(kinds))} vectors")

    def find(self, vector_id: str) -> Vector:
        operator = "".join(vector_id.split("/")[1:2])
        near = {vector.id: vector for vector in self.vectors([operator])}
        if vector_id in near:
            return near[vector_id]
        hint = suggestion(vector_id, near) or suggestion(operator, self.operators() - {operator})
        raise InputError(
            f"no vector has the id {quoted(vector_id, 200)}{hint}. "
            "An id is domain/operator/version/name; the command `list` prints them"
        )


@contextmanager
def open_source(location: str | os.PathLike[str] | None = None) -> Iterator[Source]:
    """The installed corpus, the word `upstream`, or a folder in either layout."""
    if location == "":  # as from a shell variable that is not set
        raise InputError("the name of the folder of vectors is empty")
    if location == INSTALLED_UPSTREAM:
        from onnx_conformance.corpus.upstream_writing import write_installed_cases

        with TemporaryDirectory(prefix="onnx-conformance-") as folder:
            write_installed_cases(Path(folder))
            yield folder_source(Path(folder))
    else:
        yield Source(VECTORS) if location is None else folder_source(Path(location))


def folder_source(root: Path) -> Source:
    from onnx_conformance.corpus.upstream import read_cases

    if not root.is_dir():
        raise InputError(f"{root} {'is not a directory' if root.exists() else 'does not exist'}")
    if (root / "model.onnx").is_file() and vector_files(root):  # a saved case, with its true bounds
        return Source(root)
    if root.resolve() == VECTORS:
        return Source(VECTORS)
    cases = tuple(read_cases(root, _warn))
    if not cases and not vector_files(root):
        raise InputError(
            f"{root} holds neither vector files (<domain>/<operator>/<version>.json) "
            "nor cases in upstream's layout (<case>/<model>.onnx beside <case>/test_data_set_0)"
        )
    return Source(root, cases)


def _warn(message: str) -> None:
    print(one_line(f"warning: {message}"), file=sys.stderr)


def collect_vectors(
    op: str | Iterable[str] | None = None,
    tag: str | Iterable[str] | None = None,
    name: "str | re.Pattern[str] | None" = None,
    *,
    kind: VectorKind | None = "evaluation",
    informative: bool = False,
    directory: str | os.PathLike[str] | None = None,
) -> list[Vector]:
    """The vectors of any of the operators, with any of the tags, in whose id the expression `name` is found.

    Informative vectors, on which correct implementations may differ, come only on request. `directory` holds
    other vector files, or cases in upstream's layout. Raises InputError if no vector matches the filters.
    """
    try:
        pattern = re.compile(name or "")
    except re.error as error:
        raise InputError(f"{name!r} is not a regular expression: {error}") from None
    letters = "".join(letter for letter, flag in _INLINE_FLAGS.items() if pattern.flags & flag)
    flags = f"(?{letters})" if letters else ""
    source = Source(VECTORS) if directory is None else folder_source(Path(directory))
    vectors = source.filtered(Filter(_names(op), _names(tag), flags + pattern.pattern), kind)
    if kept := [vector for vector in vectors if informative or not vector.informative]:
        return kept
    raise InputError("all of these vectors are informative; collect_vectors gives them with informative=True")


def _names(names: str | Iterable[str] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())
