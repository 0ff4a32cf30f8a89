"""Running every fault against the corpus and against upstream's node cases."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from onnx_conformance.corpus.files import read_vector_file, vector_files
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.model.catalogue import version_of
from onnx_conformance.model.walking import all_nodes, imports
from onnx_conformance.operators import family_of
from tools.faults.operators.catches import GRAPHS, UpstreamCatches
from tools.faults.operators.optimiser.trial import try_optimisers
from tools.faults.operators.seeding import faults_of
from tools.faults.operators.trial import try_faults

T = TypeVar("T")
R = TypeVar("R")

# The name of the vector that caught each fault, or None, by triple and fault.
Own = dict[str, dict[str, str | None]]

_LIKELY_TYPES = ("float32_", "float64_", "int64_")


def _spread(work: Callable[[T], R], items: Sequence[T], jobs: int) -> Iterator[R]:
    if jobs == 1 or len(items) < 2:
        yield from map(work, items)
    else:
        with ProcessPoolExecutor(jobs) as pool:
            yield from pool.map(work, items)


def graph_vectors(root: Path) -> Iterator[Vector]:
    paths = [path for path in vector_files(root) if path.parts[-3] == GRAPHS]
    return (
        v for path in paths for v in read_vector_file(path) if not v.informative and "large" not in v.tags
    )


def _score_version(root: Path, triple: str) -> dict[str, str | None]:
    if triple == GRAPHS:
        catches = try_optimisers(graph_vectors(root))
        return {fault: id_ and id_.removeprefix(f"{GRAPHS}/") for fault, id_ in catches.items()}
    path = root / f"{triple}.json"
    normative = [v for v in read_vector_file(path) if not v.informative] if path.exists() else []
    normative.sort(
        key=lambda vector: ("large" in vector.tags, not vector.name.startswith(_LIKELY_TYPES), vector.name)
    )
    found = try_faults(normative, [triple])
    return {fault.name: found.get((triple, fault.name)) for fault in faults_of(triple)}


def score_corpus(root: Path, triples: Sequence[str], jobs: int = 1) -> Own:
    return dict(zip(triples, _spread(partial(_score_version, root), triples, jobs), strict=True))


def _versions_in(case: Vector) -> set[str]:
    """The operator versions at the top of a case's graph."""
    model = case.model
    opsets = imports(model.opset_import)
    return {entry.triple for node in model.graph.node if (entry := version_of(node, opsets))}


def score_cases(cases: Sequence[Vector], triples: Sequence[str], jobs: int = 1) -> UpstreamCatches:
    versions = {case: _versions_in(case).intersection(triples) for case in cases}
    single_nodes_first = sorted(filter(versions.get, cases), key=lambda case: case.operator == "graph")
    shares = [[triple for triple in triples[start::jobs] if triple != GRAPHS] for start in range(jobs)]
    caught = {
        key for share in _spread(partial(try_faults, single_nodes_first), shares, jobs) for key in share
    }
    if GRAPHS in triples:
        graphs = try_optimisers(case for case in cases if case.operator == "graph")
        caught |= {(GRAPHS, fault) for fault, id_ in graphs.items() if id_}
    tested = (versions[case] for case in cases if "_expanded" not in case.name)
    families: dict[str, set[str]] = {triple: set() for triple in triples}
    for case in single_nodes_first:
        used = {family_of(node.op_type, node.domain) for node in all_nodes(case.model)}
        for triple in versions[case]:
            families[triple].update(filter(None, used))
    return UpstreamCatches(frozenset(caught), frozenset().union(*tested), families)
