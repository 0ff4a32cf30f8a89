"""A tracer that draws what it is not told, and writes only nodes that a fresh vector may hold."""

import math
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from onnx_conformance.arithmetic.numbers import FLOAT64_NUMBERS
from onnx_conformance.fuzzing.dice import Dice
from onnx_conformance.graphs.tracing import NodeCall, Traced, Tracer
from onnx_conformance.model.catalogue import OperatorVersion, formal_at, selected
from onnx_conformance.model.domains import DEFAULT_DOMAIN
from onnx_conformance.recipes.cases import Impossible, as_setting
from onnx_conformance.recipes.subject import Subject, allowed_types
from onnx_conformance.values import Array, tensors_in
from onnx_conformance.values.types import ElementType, element_type

_FLAGS = (
    "align_corners ceil_mode count_include_pad detect_negative detect_positive exclusive interleaved "
    "is_causal keepdims largest linear_before_reset reverse saturate select_last_index storage_order upper"
)
_FACTORS = (0.125, 0.3, 0.5, 1.0, 1.5, 2.0)
# The values of the attributes that suit any operands.
_FREE: dict[str, Sequence[object]] = {
    **dict.fromkeys(_FLAGS.split(), (0, 1)),
    **dict.fromkeys(("alpha", "beta", "gamma", "bias", "lambd"), _FACTORS),
    "approximate": ("none", "tanh"),
    "epsilon": (1e-6, 1e-3, 0.5),
    "p": (1, 2),
}
_MOST_DRAWN_SINGLY, _MOST_ELEMENTS = 200, 12_000


class Float64Tracer(Tracer):
    numbers = FLOAT64_NUMBERS


class Sketch(Float64Tracer):
    """With `operators`, it writes no others. `run` is None unless the model is to have several."""

    def __init__(
        self, s: Subject, dice: Dice, operators: Collection[str] = (), run: int | None = None
    ) -> None:
        super().__init__(s, run=run or 0, varying=run is not None)
        self.dice, self._operators = dice, operators
        self.stays_finite = False
        self._whole = dice.chance(0.3)  # small integers, whose sums are exact and whose ties are many

    def entry(self, operator: str) -> OperatorVersion:
        if entry := selected(DEFAULT_DOMAIN, operator, self.s.version):
            return entry
        raise Impossible(f"operator set {self.s.version} has no {operator}")

    def types(self, operator: str, variable: str) -> list[ElementType]:
        return allowed_types(self.entry(operator), variable)

    def values(self, shape: Sequence[int], type_: ElementType) -> Array:
        if not (type_.is_integer or type_.is_float) or type_.bits < (8 if type_.is_integer else 16):
            draw = partial(self.s.data, type_=type_)
        elif self._whole:
            draw = partial(self.s.integers, low=-3, high=3, type_=type_)
        else:
            draw = partial(self.s.numbers, type_=type_)
        _check_size(shape)
        return draw(shape) if math.prod(shape) <= _MOST_DRAWN_SINGLY else self.s.repeating(shape, draw)

    def given(self, values: Array) -> Traced:
        """An input of the graph or an initializer, which often select different kernels."""
        return self.leaf(values, "fed" if self.dice.chance(0.4) else "const")

    def operand(self, like: Traced, *shape: int) -> Traced:
        return self.given(self.values(shape, like.type))

    def positive(self, like: Traced, *shape: int) -> Traced:
        return self.given(self.s.uniform(shape, 0.25, 3, like.type))

    def indices(self, shape: Sequence[int], extent: int, type_: str) -> Array:
        """Into an axis of this extent, from the front or from either end."""
        if not extent:
            raise Impossible("an empty axis has no index")
        return self.s.integers(shape, -extent * self.dice.chance(), extent - 1, type_)

    def drawn(
        self, operator: str, /, *inputs: Traced | None, outputs: int = 1, **keywords: object
    ) -> tuple[Traced, ...]:
        """A node with some of the free attributes that `keywords` lacks, and none that the version lacks."""
        entry, stated = self.entry(operator), {}
        for name in sorted(entry.attributes):
            if name in _FREE and self.dice.chance():
                stated[name] = self.dice.pick(_FREE[name])
        formals, feeds = {formal.name for formal in entry.inputs}, self.dice.chance(0.12)
        for name, value in keywords.items():
            if name in formals and feeds and not isinstance(value, Traced | None):
                value = self.leaf(as_setting(value).value, "fed setting")
            if name in formals or name in entry.attributes:
                stated[name] = value
        return self.node(operator, outputs, *inputs, **stated)

    def emit(self, call: NodeCall) -> tuple[Traced, ...]:
        if self._operators and call.entry.operator not in self._operators:
            raise Impossible(f"{call.entry.operator} is not asked for")
        for position, value in enumerate(call.inputs):
            formal = formal_at(call.entry.inputs, position)
            if value and formal and isinstance(value.value, np.ndarray):
                if value.type.tensor_type not in formal.allowed:
                    raise Impossible(f"{call.entry.triple} does not take {value.type}")
                _check_size(value.shape)
        results = super().emit(call)
        # A runtime that keeps an inner value in a wider type does not overflow where we do.
        if (
            self.stays_finite
            and not all(map(is_finite, results))
            and all(map(is_finite, filter(None, call.inputs)))
        ):
            raise Impossible(f"{call.entry.operator} overflows, or its input is outside its domain")
        return results


def is_finite(value: Traced) -> bool:
    return all(
        np.isfinite(tensor).all() for tensor in tensors_in(value.value) if element_type(tensor).is_float
    )


def _check_size(shape: Sequence[int]) -> None:
    if math.prod(shape) > _MOST_ELEMENTS:
        raise Impossible("the tensor would take too long")
