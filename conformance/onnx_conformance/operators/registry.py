"""The table from operator version to definition, and the way a definition is called."""

import importlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TypeAlias, TypeVar

import numpy as np

from onnx_conformance.arithmetic.ball import Ball
from onnx_conformance.arithmetic.context import no_bound
from onnx_conformance.arithmetic.enclosures import (
    Enclosure,
    Operand,
    Representative,
    Tensor,
    as_ball,
    final_rounding,
    is_exact,
    map_tensors,
    monotone_values,
    value_of,
)
from onnx_conformance.model.domains import DEFAULT_DOMAIN
from onnx_conformance.operators import FAMILIES, VENDORS, family_of
from onnx_conformance.operators.shared.positions import Integers
from onnx_conformance.values import Array

F = TypeVar("F", bound=Callable[..., object])
Map: TypeAlias = Mapping[int | str, Array]
Passing: TypeAlias = Callable[..., object]  # from an operand to the argument that a definition receives


def _ball(operand: Tensor | None) -> Ball | None:
    return None if operand is None else as_ball(operand)


def _plain(operand: Operand) -> object:
    if is_exact(operand):
        return operand
    no_bound("an operator that needs an exact input is given a rounded one")
    return map_tensors(value_of, operand)


# The annotations that an input may have, each also with `| None`.
_PASSING: dict[object, Passing] = {
    annotation: passing
    for kinds, passing in (
        ((Ball,), _ball),
        ((Tensor, list[Tensor], Operand), lambda operand: operand),
        ((Array, Array | int, Integers, list[Array], Map, Mapping[int, Array]), _plain),
    )
    for kind in kinds
    for annotation in (kind, kind | None)
}


@dataclass(frozen=True)
class Definition:
    """A function whose positional parameters are the inputs and whose keyword parameters are the attributes.

    `passing` converts each input, and its last entry any further ones: by default all are plain arrays. An
    omitted input is None. A keyword parameter `node` receives the `Node`. Several outputs are returned as a
    tuple. `monotone` says that the function only moves its plain floating-point inputs about or never
    decreases in them, so that the bounds of an inexact input can be passed through it.
    """

    function: Callable[..., object]
    monotone: bool = False
    passing: tuple[Passing, ...] = (_plain,)

    @cached_property
    def wants_node(self) -> bool:
        return "node" in inspect.signature(self.function).parameters

    def __call__(
        self, inputs: Sequence[Operand], attributes: Mapping[str, object], wanted: Sequence[bool]
    ) -> list[Operand]:
        """The outputs, rounded to their types. One that is not `wanted` is None."""

        def call(*arguments: object) -> list[Operand]:
            given = self.function(*arguments, **attributes)
            results = given if isinstance(given, tuple) else (given,)
            if any(wanted[len(results) :]):
                raise ValueError(
                    f"the node names {len(wanted)} outputs, but the operator gives {len(results)}"
                )
            return [map_tensors(_output, results[i]) if want else None for i, want in enumerate(wanted)]

        inputs = [_input(operand) for operand in inputs]
        if self.monotone:
            return list(monotone_values(call, inputs))
        passing = self.passing + self.passing[-1:] * len(inputs)
        return call(*(passed(operand) for passed, operand in zip(passing, inputs, strict=False)))


def _input(operand: Operand) -> Operand:
    if not isinstance(operand, Representative):
        return operand
    no_bound("a value that may be random or reordered is the input of another node")
    return operand.value


def _output(result: object) -> Tensor | Representative:
    if isinstance(result, Ball):
        return final_rounding(result)
    if isinstance(result, Enclosure | Representative):
        return result
    return np.asarray(result, dtype=object if isinstance(result, str) else None)


_DEFINITIONS: dict[tuple[str, str, int], Definition] = {}


def operator(
    name: str, *versions: int, domain: str = DEFAULT_DOMAIN, monotone: bool = False
) -> Callable[[F], F]:
    """Register the definition of exactly these versions, so that a new version inherits none unread.

    An input annotated `Ball` arrives as one, a `Tensor` or an `Operand` with any bounds that it has, and an
    `Array` without them. An annotation that `_PASSING` lacks is a TypeError.
    """

    def register(function: F) -> F:
        parameters = inspect.signature(function, eval_str=True).parameters.values()
        inputs = [p for p in parameters if p.kind not in (p.KEYWORD_ONLY, p.VAR_KEYWORD)]
        for p in inputs:
            if p.annotation not in _PASSING or (monotone and _PASSING[p.annotation] is not _plain):
                raise TypeError(f"the definition of {name} cannot be passed its input `{p}`")
        definition = Definition(function, monotone, tuple(_PASSING[p.annotation] for p in inputs))
        for version in versions:
            if _DEFINITIONS.setdefault((domain, name, version), definition) is not definition:
                raise ValueError(f"{domain}/{name}/{version} is defined twice")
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
