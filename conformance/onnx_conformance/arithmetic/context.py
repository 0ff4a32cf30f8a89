"""How one evaluation computes, and what it notices on the way."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

import numpy as np

from onnx_conformance.arithmetic.numbers import FLOAT64_NUMBERS, Numbers


class Unsupported(NotImplementedError):
    """The model uses something that the evaluator has no definition for."""


@dataclass
class Context:
    """With `bounds`, inexact results come with the interval that a sound implementation stays in.

    `statistical` narrows the bound of a sum of K terms from the worst case to 4·√K·u, which an honest sum
    seldom passes. `rewritable` allows for an optimiser that regroups the arithmetic of several nodes.
    `questions` collects the open questions that the result depends on, and `unbounded` the
    reasons why some element has no bound.
    """

    numbers: Numbers = FLOAT64_NUMBERS
    bounds: bool = False
    statistical: bool = False
    rewritable: bool = False
    questions: set[str] = field(default_factory=set)
    unbounded: list[str] = field(default_factory=list)

    @contextmanager
    def active(self) -> Iterator["Context"]:
        token = _CURRENT.set(self)
        try:
            with np.errstate(all="ignore"):  # NaN and the infinities are results like any other
                yield self
        finally:
            _CURRENT.reset(token)


_CURRENT: ContextVar[Context] = ContextVar("evaluation context")


def current() -> Context:
    return _CURRENT.get()


def open_question(question: str, when: object = True) -> None:
    """Note that, if any element of `when` is true, the operator's text allows other results than ours."""
    if np.count_nonzero(np.asarray(when)):
        current().questions.add(question)


def no_bound(reason: str, when: object = True) -> None:
    """Note that, if any element of `when` is true, rounding alone could move the result by any amount."""
    if np.count_nonzero(np.asarray(when)):
        current().unbounded.append(reason)
