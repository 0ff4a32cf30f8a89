"""The table from operator version to definition, and the way a definition is called."""

import importlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeVar

import numpy as np

from onnx_conformance.arithmetic.ball import Ball
from onnx_conformance.arithmetic.context import no_bound
from onnx_conformance.arithmetic.enclosures import (
    Enclosure,
    Judged,
    Operand,
    as_ball,
    is_exact,
    map_tensors,
    monotone,
    part,
    settle,
)
from onnx_conformance.model.domains import DEFAULT_DOMAIN
from onnx_conformance.operators import FAMILIES, VENDORS, family_of

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Definition:
    """A function whose positional parameters are the inputs and whose keyword parameters are the attributes.

    An input annotated `Ball` arrives as one, an input annotated `Operand` as it is, and any other as a plain
    `Value`. An omitted input is None. A keyword parameter `node` receives the `Node`. Several outputs are
    returned as a tuple. `monotone` says that the function only moves its plain floating-point inputs about or
    never decreases in them, so that the bounds of an inexact input can be passed through it.
    """

    function: Callable[..., Any]
    monotone: bool = False

    @cached_property
    def wants_node(self) -> bool:
        return "node" in inspect.signature(self.function).parameters

    @cached_property
    def _annotations(self) -> list[str]:
        parameters = inspect.signature(self.function).parameters.values()
        positional = (p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.VAR_POSITIONAL))
        return ["operand" if p.annotation is Operand else _passing(str(p.annotation)) for p in positional]

    def __call__(
        self, inputs: Sequence[Operand], attributes: Mapping[str, Any], wanted: Sequence[bool]
    ) -> list[Any]:
        """The outputs, rounded to their types. One that is not `wanted` is None."""

        def call(*arguments: Any) -> tuple[Any, ...]:
            results = self.function(*arguments, **attributes)
            results = results if isinstance(results, tuple) else (results,)
            if len(results) < len(wanted) and any(wanted[len(results) :]):
                raise ValueError(
                    f"the node names {len(wanted)} outputs, but the operator gives {len(results)}"
                )
            return tuple(map_tensors(_settled, results[i]) if want else None for i, want in enumerate(wanted))

        inputs = [_unjudged(operand) for operand in inputs]
        if self.monotone:
            return list(monotone(call, inputs))
        ways = self._annotations + self._annotations[-1:] * len(inputs)
        return list(call(*(_PASS[way](operand) for way, operand in zip(ways, inputs, strict=False))))


def _passing(annotation: str) -> str:
    return "ball" if "Ball" in annotation else "plain"


def _plain(operand: Operand) -> Any:
    if is_exact(operand):
        return operand
    no_bound("an operator that needs an exact input is given a rounded one")
    return part(operand, "value")


def _unjudged(operand: Operand) -> Operand:
    if not isinstance(operand, Judged):
        return operand
    no_bound("a value that may be random or reordered is the input of another node")
    return operand.value


def _settled(result: Any) -> Any:
    if isinstance(result, Ball):
        return settle(result)
    if isinstance(result, Enclosure | Judged):
        return result
    return np.asarray(result, dtype=object if isinstance(result, str) else None)


_PASS: dict[str, Callable[[Operand], Any]] = {
    "ball": lambda operand: None if operand is None else as_ball(operand),
    "operand": lambda operand: operand,
    "plain": _plain,
}
_DEFINITIONS: dict[tuple[str, str, int], Definition] = {}


def operator(
    name: str, *versions: int, domain: str = DEFAULT_DOMAIN, monotone: bool = False
) -> Callable[[F], F]:
    """Register the definition of exactly these versions, so that a new version inherits none unread."""

    def register(function: F) -> F:
        for version in versions:
            if (domain, name, version) in _DEFINITIONS:
                raise ValueError(f"{domain}/{name}/{version} is defined twice")
            _DEFINITIONS[domain, name, version] = Definition(function, monotone)
        return function

    return register


def definition_of(domain: str, name: str, version: int) -> Definition | None:
    """Only the operator's own family is imported."""
    if family := family_of(name, domain):
        _load(family)
    return _DEFINITIONS.get((domain, name, version))


def definitions() -> Mapping[tuple[str, str, int], Definition]:
    """Every definition, by domain, operator and version."""
    for family in (*FAMILIES, *VENDORS.values()):
        _load(family)
    return _DEFINITIONS


@cache
def _load(family: str) -> None:
    importlib.import_module(f"onnx_conformance.operators.{family}.definitions")
