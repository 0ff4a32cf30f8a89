"""Tries mutants on the harness vectors, each in a fork of this process."""

import ast
import os
import resource
import signal
import sys
import warnings
from collections.abc import Iterable, Sequence
from enum import IntEnum
from importlib import import_module
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType
from unittest.mock import patch

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from tools.faults.slips import change_for, statements_at
from tools.gate.sources import PACKAGE
from tools.harness import run
from tools.mutation.mutants import Mutant

_CPU_SECONDS = 3
_MEMORY = 4 * 2**30


class Fate(IntEnum):
    """As the exit status of the fork."""

    SURVIVES = 10
    WRONG_ANSWER = 11
    NO_ANSWER = 12  # an exception, a crash or a hang, and no wrong answer before it
    NO_PROGRAM = 13  # it does not compile, so it is no mutant


class Killer:
    def __init__(self, vectors: Iterable[Vector]) -> None:
        self._calls = {vector: _calls_of(vector) for vector in vectors}

    def fate(self, mutant: Mutant) -> Fate:
        if child := os.fork():
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            return Fate.NO_ANSWER if status < 0 else Fate(status)
        status = 1  # no fate, should this code fail
        try:
            signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
            resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
            warnings.simplefilter("ignore")
            status = self._fate_here(mutant)
        finally:
            os._exit(status)

    def _fate_here(self, mutant: Mutant) -> Fate:
        module, source = mutant.module, mutant.source()
        path = statements_at(module, mutant.line)
        match path:
            case [*_, ast.FunctionDef(decorator_list=[]) as f] if mutant.line >= f.body[0].lineno:
                try:
                    setattr(*change_for(module, source, mutant.line, {}))
                except SyntaxError:
                    return Fate.NO_PROGRAM
                place = module.__file__, f.lineno
                return _fate_on([vector for vector, calls in self._calls.items() if place in calls])
        try:
            code = compile(source, str(module.__file__), "exec")
        except SyntaxError:
            return Fate.NO_PROGRAM
        try:
            _import_again(module.__name__, code)
        except Exception:
            return Fate.NO_ANSWER
        return _fate_on(list(self._calls))


def _calls_of(vector: Vector) -> set[tuple[str | None, int]]:
    """The file and first line of each function that the sound harness calls for the vector."""
    calls: set[tuple[str | None, int]] = set()

    def note(frame: FrameType, *_: object) -> None:
        calls.add((frame.f_code.co_filename, frame.f_code.co_firstlineno))

    sys.setprofile(note)
    wrong = run.check(vector)
    sys.setprofile(None)
    if wrong:
        raise InputError(f"{vector.id} fails without any mutant: {wrong}")
    return calls


def _import_again(name: str, code: CodeType) -> None:
    """The harness, with other code for one module. What runs at import cannot be changed in place."""
    for loaded in [loaded for loaded in sys.modules if loaded.startswith((PACKAGE, "tools.harness"))]:
        del sys.modules[loaded]
    stored = SourceFileLoader.get_code
    with patch.object(SourceFileLoader, "get_code", lambda s, n: code if n == name else stored(s, n)):
        import_module(name)
        import_module(run.__name__)


def _fate_on(vectors: Sequence[Vector]) -> Fate:
    harness = sys.modules[run.__name__]
    for vector in vectors:
        try:
            answer = harness.OPERATIONS[vector.content["test"]](vector.content["given"])
        except Exception:
            return Fate.NO_ANSWER
        if harness.mismatch(answer, vector.content["expect"]):
            return Fate.WRONG_ANSWER
    return Fate.SURVIVES
