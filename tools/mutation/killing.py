"""Tries mutants on the harness vectors: here if a function's code can be swapped, or else in a fork."""

import ast
import os
import resource
import signal
import sys
import warnings
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache
from importlib import import_module
from importlib.machinery import SourceFileLoader
from types import CodeType
from unittest.mock import patch

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from tools.faults.slips import Calls, change_for, noting_calls, setting, statements_at
from tools.gate.sources import PACKAGE, sources
from tools.harness import run
from tools.mutation.mutants import Mutant

_CPU_SECONDS = 4  # some five times what all the vectors take
_MEMORY = 4 * 2**30


class Fate(IntEnum):
    """The numbers serve as the exit status of a fork."""

    SURVIVES = 10
    WRONG_ANSWER = 11
    NO_ANSWER = 12  # an exception, a crash or a hang, and no wrong answer before it
    NO_PROGRAM = 13  # it does not compile, so it is no mutant


class Killer:
    """It limits the memory of this process for good, since a mutant may ask for any amount."""

    def __init__(self, vectors: Iterable[Vector]) -> None:
        self._calls = {vector: _calls_of(vector) for vector in vectors}
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, resource.getrlimit(resource.RLIMIT_AS)[1]))
        signal.signal(signal.SIGPROF, _time_is_up)

    def fate(self, mutant: Mutant) -> Fate:
        with warnings.catch_warnings(action="ignore"):
            try:
                return self._fate(mutant)
            except SyntaxError:
                return Fate.NO_PROGRAM

    def _fate(self, mutant: Mutant) -> Fate:
        module, source = mutant.module, mutant.source()
        match statements_at(module, mutant.line):
            case [*_, ast.FunctionDef() as f] if mutant.line >= f.body[0].lineno and not _remembers(f):
                place = module.__file__, f.lineno - len(f.decorator_list)
                with setting(*change_for(module, source, mutant.line, {})):
                    return _fate_on([vector for vector, calls in self._calls.items() if place in calls])
        code = compile(source, str(module.__file__), "exec")
        try:
            exec(code, {"__name__": module.__name__, "__file__": module.__file__})
        except Exception:
            return Fate.NO_ANSWER
        users = _users_of(module.__name__)
        files = {sys.modules[name].__file__ for name in users if name.startswith(PACKAGE)}
        if child := os.fork():
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            return Fate.NO_ANSWER if status < 0 else Fate(status)
        status = Fate.NO_ANSWER
        try:
            _import_again(module.__name__, code, users)
            status = _fate_on([v for v, calls in self._calls.items() if files.intersection(dict(calls))])
        finally:
            os._exit(status)


def _time_is_up(*_: object) -> None:
    raise TimeoutError


def _calls_of(vector: Vector) -> Calls:
    """Those that the sound harness makes for the vector."""
    with noting_calls() as calls:
        wrong = run.check(vector)
    if wrong:
        raise InputError(f"{vector.id} fails without any mutant: {wrong}")
    return calls


def _remembers(function: ast.FunctionDef) -> bool:
    return any("cache" in ast.unparse(decorator) for decorator in function.decorator_list)


@cache
def _users_of(name: str) -> list[str]:
    """The module, and each that is loaded and imports it, however indirectly."""
    loaded = (module for module in sys.modules if module.startswith((PACKAGE, "tools.harness")))
    return [module for module in loaded if name in sources().closure(module)]


def _import_again(name: str, code: CodeType, users: Iterable[str]) -> None:
    """The harness, with other code for one module. What runs at import cannot be changed in place."""
    for user in sorted(users, reverse=True):
        package, _, last = user.rpartition(".")
        if package:
            delattr(sys.modules[package], last)
        del sys.modules[user]
    stored = SourceFileLoader.get_code
    with patch.object(SourceFileLoader, "get_code", lambda s, n: code if n == name else stored(s, n)):
        import_module(name)
        import_module(run.__name__)


def _fate_on(vectors: Sequence[Vector]) -> Fate:
    harness = sys.modules[run.__name__]
    signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
    try:
        for content in (vector.content for vector in vectors):
            if harness.disagrees(harness.OPERATIONS[content["test"]](content["given"]), content["expect"]):
                return Fate.WRONG_ANSWER
    except Exception:
        return Fate.NO_ANSWER
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return Fate.SURVIVES
