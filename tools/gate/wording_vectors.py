"""The vectors that cite each requirement of the text, read cheaply enough for every edit of the prose."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from onnx_conformance.corpus.files import read_vector_file, vector_files
from onnx_conformance.corpus.vector import content_digest
from tools.gate.cache import file_digest, of_each_file
from tools.gate.summary import group_of

_SINGLY = 40  # vectors, after which the record has a line for each operator or topic


class Citation(NamedTuple):
    vector: str
    digest: str
    purpose: str


def read_citations(root: Path) -> dict[str, list[Citation]]:
    """By requirement, of the vectors that count."""
    digests = {path: file_digest(path) for path in vector_files(root / "vectors")}
    cited = of_each_file(root / "_build/cache/citations", file_digest(Path(__file__)), digests, _cited_in)
    found: dict[str, list[Citation]] = defaultdict(list)
    for own in cited.values():
        for requirement, citations in own.items():
            found[requirement] += citations
    return {requirement: sorted(citations) for requirement, citations in found.items()}


def _cited_in(path: Path) -> dict[str, list[Citation]]:
    found = defaultdict(list)
    try:
        for vector in read_vector_file(path):
            for requirement in () if vector.informative else vector.requirements:
                if group_of(requirement) != "operator":
                    found[requirement].append(Citation(vector.id, vector.digest, vector.purpose))
    except (ValueError, LookupError, TypeError, AttributeError):  # the gate names a broken file
        return {}
    return dict(found)


def fingerprints(citations: Sequence[Citation]) -> tuple[str, ...]:
    """Lines of an id or a pattern of ids, and a digest, which change if a vector comes, goes or changes."""
    if len(citations) <= _SINGLY:
        return tuple(f"{citation.vector} {citation.digest[:12]}" for citation in citations)
    groups = groupby(citations, lambda citation: citation.vector.rsplit("/", 2)[0])
    return tuple(
        f"{name}/* {content_digest([[c.vector, c.digest] for c in own])[:12]}" for name, own in groups
    )
