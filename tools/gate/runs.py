"""Applies every vector to our own implementation and to the witnesses."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

from onnx_conformance._version import __version__
from onnx_conformance.corpus.manifest import store_entry
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats.canonical import canonical_json
from onnx_conformance.reports.results import Outcome, Result
from tools import ROOT
from tools.gate.cache import keep, recall
from tools.gate.settings import Settings, digest_of, package_digest
from tools.gate.summary import ImplementationResults, Tally
from tools.gate.witnesses import results_of
from tools.harness.run import check

REFERENCE = "reference"

# Who is given which kinds of vector.
KINDS = {
    REFERENCE: ("evaluation", "validation", "harness"),
    "onnxruntime": ("evaluation", "validation"),
    "onnx.reference": ("evaluation",),
    "onnx.checker": ("validation",),
}
# Folders of the package.
_NO_PART_OF_A_WITNESS = (
    "arithmetic",
    "operators",
    "graphs",
    "recipes",
    "generate",
    "checker",
    "cli",
    "diagnose",
)
_BATCH = 12_000  # vectors for one worker, which takes a second to start


@dataclass(frozen=True)
class Runs:
    """Results by implementation and vector id. The first implementation is `reference`."""

    results: dict[ImplementationResults, dict[str, Result]]

    def of(self, key: str) -> dict[str, Result]:
        return next(results for implementation, results in self.results.items() if implementation.key == key)

    def tally(self, vector_ids: Iterable[str]) -> Tally:
        ids = list(vector_ids)
        counts = {
            implementation.key: Counter(
                outcome_of(results[id_], implementation) for id_ in ids if id_ in results
            )
            for implementation, results in self.results.items()
        }
        return {key: dict(found) for key, found in counts.items() if found}


def outcome_of(result: Result, implementation: ImplementationResults) -> str:
    """The build makes no claim for a witness, so what a witness refuses is shown as unsupported."""
    witness = implementation.key != REFERENCE and not implementation.report
    return Outcome.UNSUPPORTED.value if witness and result.refused else result.outcome.value


def installed_version(name: str) -> str:
    return __version__ if name == REFERENCE else metadata.version(name.partition(".")[0])


def _harness_result(vector: Vector) -> Result:
    wrong = check(vector)
    return Result(vector.id, Outcome.FAIL if wrong else Outcome.PASS, message=wrong or "")


def _apply(name: str, vectors: Sequence[Vector]) -> list[Result]:
    if vectors[0].kind == "harness":
        return list(map(_harness_result, vectors))
    return [replace(result, accuracy={}) for result in results_of(name, vectors, jobs=1)]


def _batches(name: str, vectors: Sequence[Vector]) -> Iterator[list[Vector]]:
    for kind in KINDS[name]:
        own = [vector for vector in vectors if vector.kind == kind]
        count = -(-len(own) // _BATCH)
        yield from (own[start::count] for start in range(count))


def _code_key(name: str) -> str:
    """The package digest has the versions of the witnesses in it."""
    tools = [Path(__file__), Path(__file__).with_name("witnesses.py")]
    if name == REFERENCE:
        return digest_of([*tools, *ROOT.glob("tools/harness/**/*.py")], package_digest())
    return digest_of(tools, package_digest(without=_NO_PART_OF_A_WITNESS))


def run_everything(settings: Settings, vectors: Sequence[Vector], pool: Executor) -> Runs:
    """A result is reused only for the same vector, code and witness. A crash or a hang is never reused."""
    keys = {vector.id: hashlib.sha256(canonical_json(store_entry(vector))).digest() for vector in vectors}
    codes = {name: _code_key(name) for name in KINDS}
    files = {name: settings.cache / f"{name}.pickle" for name in KINDS}
    known: dict[str, dict[str, Result]] = {}
    jobs = []
    for name in KINDS:
        kept = recall(files[name], codes[name], dict) or {}
        known[name] = {id_: kept[key] for id_, key in keys.items() if key in kept}
        batches = _batches(name, [vector for vector in vectors if vector.id not in known[name]])
        jobs += [(name, pool.submit(_apply, name, batch)) for batch in batches]
    for name, job in jobs:
        known[name].update((result.id, result) for result in job.result())
    for name in {name for name, _ in jobs}:
        lasting = (r for r in known[name].values() if r.outcome is not Outcome.ERROR or r.refused)
        keep(files[name], codes[name], {keys[result.id]: result for result in lasting})
    return Runs({ImplementationResults(name, name, installed_version(name)): known[name] for name in KINDS})
