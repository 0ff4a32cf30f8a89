"""Applies every vector to our own implementation and to the witnesses."""

from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib import metadata
from pathlib import Path

from onnx_conformance._version import __version__
from onnx_conformance.reports.results import Outcome, Result
from tools import ROOT
from tools.gate.applying import KINDS, REFERENCE, Answers, apply_files
from tools.gate.cache import keep, recall
from tools.gate.settings import Settings, digest_of, package_digest
from tools.gate.summary import ImplementationResults, Tally
from tools.gate.witnesses import remark_on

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
_FILES_IN_A_JOB = 6


@dataclass(frozen=True)
class Runs:
    """Results by implementation and vector id. The first implementation is `reference`."""

    results: dict[ImplementationResults, dict[str, Result]]

    @cached_property
    def outcomes(self) -> dict[str, dict[str, str]]:
        """As they are shown, by the key of the implementation and vector id."""
        return {
            implementation.key: {id_: _outcome_of(result, implementation) for id_, result in results.items()}
            for implementation, results in self.results.items()
        }

    def of(self, key: str) -> dict[str, Result]:
        return next(results for implementation, results in self.results.items() if implementation.key == key)

    def tally(self, vector_ids: Iterable[str]) -> Tally:
        ids = list(vector_ids)
        counts = {key: Counter(filter(None, map(own.get, ids))) for key, own in self.outcomes.items()}
        return {key: dict(found) for key, found in counts.items() if found}


def _outcome_of(result: Result, implementation: ImplementationResults) -> str:
    """The build makes no claim for a witness, so what a witness refuses is shown as unsupported."""
    witness = implementation.key != REFERENCE and not implementation.report
    return Outcome.UNSUPPORTED.value if witness and result.refused else result.outcome.value


def installed_version(name: str) -> str:
    return __version__ if name == REFERENCE else metadata.version(name.partition(".")[0])


def _code_key(name: str) -> str:
    """The package digest has the versions of the witnesses in it."""
    tools = [Path(__file__).with_name(f"{module}.py") for module in ("runs", "applying", "witnesses")]
    if name == REFERENCE:
        return digest_of([*tools, *ROOT.glob("tools/harness/**/*.py")], package_digest())
    return digest_of(tools, package_digest(without=_NO_PART_OF_A_WITNESS))


def _lasting(answers: Answers) -> Answers:
    return {id_: r for id_, r in answers.items() if not r or r.outcome is not Outcome.ERROR or r.refused}


class Running:
    """Starts the runs of sound files, given with their digests, and returns at once.

    A result is reused only for the same file, code and witness. A crash or a hang is never reused.
    """

    def __init__(self, settings: Settings, files: Mapping[Path, bytes], pool: Executor) -> None:
        self._files = files
        self._caches = {name: (settings.cache / f"{name}.pickle", _code_key(name)) for name in KINDS}
        kept = {name: recall(*place, dict) or {} for name, place in self._caches.items()}
        paths = sorted(files, key=lambda path: -path.stat().st_size)  # so that the last jobs are short
        jobs = (
            {
                path: {name: kept[name].get(files[path], {}) for name in KINDS}
                for path in paths[start : start + _FILES_IN_A_JOB]
            }
            for start in range(0, len(paths), _FILES_IN_A_JOB)
        )
        self._done = pool.map(apply_files, jobs)

    def results(self) -> dict[ImplementationResults, dict[str, Result]]:
        """Waits for them all."""
        answers = {path: found for job in self._done for path, found in job.items()}
        passed = cache(partial(Result, outcome=Outcome.PASS))
        results = {}
        for name, place in self._caches.items():
            keep(*place, {digest: _lasting(answers[path][name]) for path, digest in self._files.items()})
            results[ImplementationResults(name, name, installed_version(name), remark=remark_on(name))] = {
                id_: result or passed(id_)
                for path in self._files
                for id_, result in answers[path][name].items()
            }
        return results
