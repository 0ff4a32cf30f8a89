"""The vectors that cite each requirement of the text, read cheaply enough for every edit of the prose."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import msgspec

from onnx_conformance.corpus.files import read_as, vector_files
from onnx_conformance.corpus.vector import content_digest
from tools.gate.cache import file_digest, of_each_file
from tools.gate.sources import sources
from tools.gate.summary import group_of

_SINGLY = 40  # vectors, after which the record has a line for each operator or topic


class Citation(NamedTuple):
    vector: str
    digest: str
    purpose: str


class _Head(msgspec.Struct):
    id: str
    digest: str
    purpose: str
    requirements: list[str]
    question: str | None = None


class _File(msgspec.Struct):
    vectors: list[_Head]


def read_citations(root: Path) -> dict[str, list[Citation]]:
    """By requirement, of the vectors that count."""
    digests = {path: file_digest(path) for path in vector_files(root / "vectors")}
    cited = of_each_file(root / "_build/cache/citations", sources().digest(__name__), digests, _cited_in)
    found: dict[str, list[Citation]] = defaultdict(list)
    for own in cited.values():
        for requirement, citations in own.items():
            found[requirement] += citations
    return {requirement: sorted(citations) for requirement, citations in found.items()}


def _cited_in(path: Path) -> dict[str, list[Citation]]:
    found = defaultdict(list)
    try:
        vectors = read_as(_File, path).vectors
    except (ValueError, RecursionError):  # the gate names a broken file
        return {}
    for vector in vectors:
        for requirement in vector.requirements if vector.question is None else ():
            if group_of(requirement) != "operator":
                found[requirement].append(Citation(vector.id, vector.digest, vector.purpose))
    return dict(found)


def fingerprints(citations: Sequence[Citation]) -> tuple[str, ...]:
    """Lines of an id or a pattern of ids, and a digest, which change if a vector comes, goes or changes."""
    if len(citations) <= _SINGLY:
        return tuple(f"{citation.vector} {citation.digest[:12]}" for citation in citations)
    groups = groupby(citations, lambda citation: citation.vector.rsplit("/", 2)[0])
    return tuple(
        f"{name}/* {content_digest([[c.vector, c.digest] for c in own])[:12]}" for name, own in groups
    )
