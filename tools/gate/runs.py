"""Applies every vector to our own implementation and to the witnesses."""

import sys
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path

from numpy._core._multiarray_umath import __cpu_features__

from onnx_conformance._version import __version__
from onnx_conformance.corpus.files import read_vector_file
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.runner.implementations import ADAPTERS
from tools.gate import applying, records
from tools.gate.applying import KINDS, REFERENCE, Answers, apply_files
from tools.gate.cache import Shelf, file_digest, key_of
from tools.gate.file_checks import SoundFile
from tools.gate.settings import Settings
from tools.gate.sources import PACKAGE, Sources, definitions_of, sources
from tools.gate.summary import ImplementationResults, Tally
from tools.gate.witnesses import remark_on
from tools.harness.run import check

_CHECKER = f"{PACKAGE}.checker.check"
# A worker imports these only for another adapter, or for a validation vector.
_NOT_ALWAYS = (f"{PACKAGE}.adapters.backend", f"{PACKAGE}.adapters.transform", _CHECKER)
_BYTES_IN_A_JOB = 2**19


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


def modules_of(name: str, file: SoundFile, code: Sources) -> set[str]:
    """All that runs, in the gate or in the worker, when an implementation is given a file."""
    adapter = (f"{PACKAGE}.adapters.{module}" for module in ("worker", ADAPTERS[name][0]))
    own = definitions_of(file.families) if "evaluation" in file.kinds else [_CHECKER]
    shared = code.closure(applying.__name__, *adapter, without=_NOT_ALWAYS)
    return shared | code.closure(*own) if name == REFERENCE else shared


def _lasting(answers: Answers, listed: Container[str]) -> Answers:
    """A crash or a hang may have come from a busy machine, unless a record of divergences expects it."""
    return {
        id_: result
        for id_, result in answers.items()
        if not result or result.outcome is not Outcome.ERROR or result.refused or id_ in listed
    }


def _harness_answers(paths: Iterable[Path]) -> dict[Path, dict[str, Answers]]:
    def answer(id_: str, wrong: str | None) -> Result | None:
        return Result(id_, Outcome.FAIL, message=wrong) if wrong else None

    return {p: {REFERENCE: {v.id: answer(v.id, check(v)) for v in read_vector_file(p)}} for p in paths}


def _jobs(paths: Iterable[Path]) -> Iterable[list[Path]]:
    """The largest files first, so that the last jobs are short."""
    job, total = [], 0
    for size, path in sorted(((path.stat().st_size, path) for path in paths), reverse=True):
        job.append(path)
        if (total := total + size) > _BYTES_IN_A_JOB:
            yield job
            job, total = [], 0
    yield job


class Running:
    """Starts the runs of sound files, and returns at once.

    A result is reused only for the same file, code, libraries and processor. The answer to a harness
    vector is never reused.
    """

    def __init__(self, settings: Settings, files: Mapping[Path, SoundFile], pool: Executor) -> None:
        code, self._files = sources(), files
        setting = key_of(code.texts[__name__], sys.version, __cpu_features__)
        self._shelves = {name: Shelf[Answers](settings.cache / f"{name}.pickle", setting) for name in KINDS}
        self._keys: dict[tuple[Path, str], str] = {}
        self._answers: dict[Path, dict[str, Answers]] = {path: {} for path in files}
        harness = [path for path, file in files.items() if "harness" in file.kinds]
        due: dict[Path, dict[str, Answers]] = {}
        digests: dict[object, str] = {}
        listed = {
            name: {id_ for entry in records.divergences(name, settings.records) for id_ in entry.vectors}
            for name in KINDS
        }
        for path, file in files.items():
            for name in (name for name, kinds in KINDS.items() if (file.kinds - {"harness"}) & set(kinds)):
                if (like := (name, file.kinds, name == REFERENCE and file.families)) not in digests:
                    digests[like] = code.digest_of(modules_of(name, file, code))
                key = self._keys[path, name] = file.digest + digests[like]
                kept = self._shelves[name].get(key)
                lasting = self._answers[path][name] = _lasting(kept or {}, listed[name])
                if kept is None or len(lasting) < len(kept):
                    due.setdefault(path, {})[name] = lasting
        # The validation vectors are one job, so that only one process starts a worker for onnx.checker.
        validation = {path for path in due if "validation" in files[path].kinds}
        jobs = [sorted(validation), *_jobs(due.keys() - validation)]
        self._done = [
            *(pool.submit(apply_files, {path: due[path] for path in job}) for job in jobs),
            pool.submit(_harness_answers, harness),
        ]

    def results(self) -> dict[ImplementationResults, dict[str, Result]]:
        """Waits for them all."""
        for path, found in (item for job in self._done for item in job.result().items()):
            unchanged = file_digest(path) == self._files[path].digest
            for name, answers in found.items():
                self._answers[path][name] = dict(sorted(answers.items()))
                if unchanged and (key := self._keys.get((path, name))):
                    self._shelves[name].put(key, self._answers[path][name])
        for shelf in self._shelves.values() if sources().are_current() else ():
            shelf.save()
        passes = {id_ for own in self._answers.values() for answers in own.values() for id_ in answers}
        passed = {id_: Result(id_, Outcome.PASS) for id_ in passes}
        return {
            ImplementationResults(name, name, installed_version(name), remark=remark_on(name)): {
                id_: result or passed[id_]
                for own in self._answers.values()
                for id_, result in own.get(name, {}).items()
            }
            for name in KINDS
        }
