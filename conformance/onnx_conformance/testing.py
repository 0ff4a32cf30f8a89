"""The vectors as test methods, for unittest and pytest."""

import os
import re
import sys
import unittest
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path

from onnx import ModelProto

from onnx_conformance.adapters.backend import Backend
from onnx_conformance.adapters.base import Adapter
from onnx_conformance.adapters.in_process import InProcess
from onnx_conformance.claims.claim import EVALUATING, VALIDATING, Claim
from onnx_conformance.claims.files import read_claim
from onnx_conformance.claims.profiles import PROFILES
from onnx_conformance.claims.selection import ExclusionIndex, selects
from onnx_conformance.corpus.collect import collect_vectors
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.corpus.filters import operator_of
from onnx_conformance.corpus.upstream import UpstreamCase
from onnx_conformance.corpus.upstream_writing import case_name
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import printable, quoted
from onnx_conformance.formats.problems import suggestion
from onnx_conformance.runner.connection import Connection
from onnx_conformance.runner.implementations import check_name
from onnx_conformance.runner.probing import probe_claim
from onnx_conformance.runner.run import run_trials

# A failure's traceback leaves out the frames of this module, which say nothing of its cause.
__unittest = True


def make_test_class(
    backend: object,
    vectors: Iterable[Vector] | None = None,
    *,
    op: str | Iterable[str] | None = None,
    tag: str | Iterable[str] | None = None,
    name: "str | re.Pattern[str] | None" = None,
    claim: str | os.PathLike[str] | None = None,
    known_failures: Collection[str] = (),
    options: Mapping[str, str] | None = None,
    timeout: float | None = None,
    infer_shapes: Callable[[ModelProto], ModelProto] | None = None,
) -> type[unittest.TestCase]:
    """A `TestCase` with one method for each vector. Assign it to a name in a test module.

    `backend` is an implementation's name, as for `--impl`, which runs in a worker process; or an
    `onnx.backend` module, class or object, or an `Adapter`, which runs in this one. `vectors` defaults to
    `collect_vectors(op, tag, name)`. What the `claim` file excludes is skipped, and any other refusal fails.
    The ids in `known_failures` are expected to fail. With `infer_shapes`, each vector gets a second test,
    which fails where that function contradicts the expected outputs; `backend` may then be None.
    """
    if backend is None and infer_shapes is None:
        raise InputError("make_test_class needs a backend, or a function for infer_shapes")
    if vectors is not None and (op or tag or name):
        raise InputError("make_test_class takes either vectors or the filters op, tag and name")
    if isinstance(known_failures, str | os.PathLike):
        raise InputError("known_failures is a list or a set of ids, not one string or a file")
    if isinstance(backend, str):
        check_name(backend)
    stated = read_claim(Path(claim)) if claim else None
    if vectors is None:
        validating = stated and stated.conformance_class == VALIDATING
        vectors = collect_vectors(op, tag, name, kind="validation" if validating else "evaluation")
    vectors = list(vectors)
    _refuse_unknown(set(known_failures), {vector.id for vector in vectors})
    chosen = [vector for vector in vectors if not stated or selects(stated, vector)]
    if not chosen:
        raise InputError("there is no vector to test" + (f" that the claim {claim} selects" if claim else ""))
    subject = _Subject(backend, stated, options or {}, timeout)
    members: dict[str, object] = {
        "__module__": sys._getframe(1).f_globals.get("__name__", __name__),
        "tearDownClass": classmethod(lambda _: subject.close()),
    }
    for vector in chosen:
        if backend is not None:
            test = _conformance_test(subject, vector)
            _add(members, vector, "", unittest.expectedFailure(test) if vector.id in known_failures else test)
        if infer_shapes and vector.kind == "evaluation":
            _add(members, vector, "_inference", _inference_test(infer_shapes, vector))
    return type("TestConformance", (unittest.TestCase,), members)


def _refuse_unknown(ids: set[str], given: set[str]) -> None:
    """One list serves several selections, so an id may be that of any installed vector."""
    if unknown := ids - given:
        operators = {operator_of(vector_id) for vector_id in unknown}
        near = given | {vector.id for vector in iter_vectors(operators=operators)}
        if unknown := unknown - near:
            first = min(unknown)
            more = f", and {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
            hint = suggestion(first, near)
            raise InputError(f"known_failures has {quoted(first, 200)}, the id of no vector{more}{hint}")


class _Subject:
    """The implementation under test. It starts with the first test, so collecting tests starts nothing."""

    def __init__(
        self, backend: object, claim: Claim | None, options: Mapping[str, str], timeout: float | None
    ) -> None:
        self._backend, self._stated, self._options, self._timeout = backend, claim, options, timeout
        self._probed: dict[str, Claim] = {}
        self._start_error: InputError | None = None
        self.exclusions = ExclusionIndex(claim.exclusions if claim else ())

    @cached_property
    def connection(self) -> Connection:
        backend = self._backend
        if self._start_error:
            raise InputError(str(self._start_error))
        if isinstance(backend, type) and issubclass(backend, Adapter):
            backend = backend(self._options)
        if isinstance(backend, Adapter):
            return InProcess(backend)
        if not isinstance(backend, str):
            return InProcess(
                Backend(backend, getattr(backend, "__name__", type(backend).__name__), self._options)
            )
        connection = Connection(backend, self._options, jobs=1, timeout=self._timeout)
        try:
            connection.identity  # noqa: B018 (it waits for the handshake)
        except InputError as error:
            self._start_error = error
            connection.close()
            raise
        return connection

    def claim_for(self, vector: Vector) -> Claim | None:
        if self._stated or isinstance(vector, UpstreamCase):
            return self._stated
        class_ = VALIDATING if vector.kind == "validation" else EVALUATING
        if class_ not in self._probed:
            self._probed[class_] = probe_claim(self.connection, class_, next(iter(PROFILES[class_])))
        return self._probed[class_]

    def close(self) -> None:
        if connection := vars(self).pop("connection", None):
            connection.close()


def _conformance_test(subject: _Subject, vector: Vector) -> Callable[[unittest.TestCase], None]:
    def test(case: unittest.TestCase) -> None:
        __tracebackhide__ = True
        if exclusion := subject.exclusions.covering(vector.features):
            case.skipTest(f"the claim excludes {exclusion}")
        claim = subject.claim_for(vector)
        if claim and not selects(claim, vector):
            case.skipTest("the vector is newer than the operator sets that the implementation loads")
        (result,) = (trial.result for trial in run_trials(subject.connection, [vector], claim))
        if result.failed:
            problem = printable(
                f"{vector.id}: {'refused' if result.refused else result.outcome}: {result.explanation}"
            )
            if vector.informative:
                case.skipTest(f"informative, and so not counted: {problem}")
            raise AssertionError(problem)

    return test


def _inference_test(
    infer: Callable[[ModelProto], ModelProto], vector: Vector
) -> Callable[[unittest.TestCase], None]:
    def test(case: unittest.TestCase) -> None:
        from onnx_conformance.checker.shapes import check_inference

        __tracebackhide__ = True
        result = check_inference(vector, infer)
        if result.failed:
            raise AssertionError(printable(f"{vector.id}: {result.outcome}: {result.message}"))

    return test


def _add(members: dict[str, object], vector: Vector, suffix: str, test: Callable[..., None]) -> None:
    name = "test_" + re.sub(r"\W", "_", case_name(vector).removeprefix("test_")) + suffix
    while name in members:
        name += "_"
    test.__name__, test.__doc__ = name, vector.purpose
    members[name] = test
