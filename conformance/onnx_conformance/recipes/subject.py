"""The operator version and element type that a recipe is applied to, and inputs drawn for them."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from onnx_conformance.arithmetic.rounding import round_to
from onnx_conformance.model.catalogue import OperatorVersion
from onnx_conformance.values import Array
from onnx_conformance.values.raw import from_raw
from onnx_conformance.values.types import BY_NAME, ELEMENT_TYPES, FLOAT32, FLOAT64, ElementType

NAN, INF = math.nan, math.inf
ZERO_IN_32_BITS = 2**33  # as are its multiples, which float32 holds exactly
LONG = 67  # a length that reaches both the SIMD body of a kernel and its tail

Shape = int | Sequence[int]
TypeName = ElementType | str | None

_SLICES, _CYCLE, _WINDOW_PERIODS = 7, 37, (7, 5, 3)
_WORDS = ("ash", "birch", "Cedar", "", "elm tree", "frêne", "ginkgo", "дуб", "松", "yew🌲")


def tensor(values: Any, type_: ElementType | str) -> Array:
    """Literal values, each rounded once to the type. Integers stay exact at any size."""
    type_ = BY_NAME[type_] if isinstance(type_, str) else type_
    if type_.is_float:
        return round_to(np.asarray(values, dtype=np.float64), type_)
    if type_.is_integer:
        exact = np.asarray(values, dtype=object)
        if exact.size and not (type_.min <= exact.min() and exact.max() <= type_.max):
            raise ValueError(f"{type_} cannot hold {exact.min()} to {exact.max()}")
        return exact.astype(np.uint64 if type_.kind == "uint" else np.int64).astype(type_.dtype)
    return np.asarray(values, dtype=type_.dtype)


def allowed_types(entry: OperatorVersion, variable: str) -> list[ElementType]:
    """The element types of the tensors in a type constraint, in containers too, with float32 first."""
    allowed = " ".join(entry.constraints.get(variable, [variable]))
    return [t for t in ELEMENT_TYPES if t.tensor_type in allowed or f", {t.onnx_name})" in allowed]


@dataclass(frozen=True)
class Subject:
    """Draws use only `random()` and `getrandbits()`, whose streams Python keeps the same in every release."""

    entry: OperatorVersion | None
    version: int
    type: ElementType
    rng: random.Random

    @property
    def op(self) -> str:
        return self.entry.operator if self.entry else ""

    def has(self, name: str) -> bool:
        """Whether this version has an attribute, input or output of this name."""
        assert self.entry is not None
        return name in self.entry.attributes or any(
            p.name == name for p in self.entry.inputs + self.entry.outputs
        )

    def allows(self, variable: str) -> list[ElementType]:
        """The element types that another type variable allows in this version."""
        assert self.entry is not None
        return allowed_types(self.entry, variable) if variable in self.entry.constraints else []

    @property
    def terms(self) -> int:
        """The longest inexact sum whose bound still shows a dropped term."""
        return {"float16": 16, "bfloat16": 4}.get(self.type.name, 64)

    def tensor(self, values: Any, type_: TypeName = None) -> Array:
        return tensor(values, self._type(type_))

    def uniform(self, shape: Shape, low: float, high: float, type_: TypeName = None) -> Array:
        """Full-width floats, none of them subnormal; for an integer type, the integers in that range."""
        target = self._type(type_)
        if target.is_integer:
            return self.integers(shape, math.ceil(low), math.floor(high), target)

        def draw() -> float:
            value = low + (high - low) * self.rng.random()
            return value if abs(value) >= 4 * target.smallest_normal or target.bits < 16 else high

        return self._fill(shape, draw, target)

    def integers(self, shape: Shape, low: int, high: int, type_: TypeName = None) -> Array:
        """Whole numbers from low to high inclusive, as far as the type holds them. Their sums are exact."""
        target = self._type(type_)
        if target.is_integer:
            low, high = max(low, target.min), min(high, target.max)
        return self._fill(shape, lambda: low + self.rng.getrandbits(96) % (high - low + 1), target)

    def spread(
        self, shape: Shape, low: float, high: float, type_: TypeName = None, *, signed: bool = True
    ) -> Array:
        """Full-width floats whose magnitudes, from low to high, fall in each binade equally often."""
        first, last = math.frexp(low)[1], math.frexp(high)[1]

        def draw() -> float:
            exponent = first + self.rng.getrandbits(32) % (last - first + 1)
            size = math.ldexp(0.5 + self.rng.random() / 2, exponent)
            if not low <= size <= high:
                return draw()
            return -size if signed and self.rng.getrandbits(1) else size

        return self._fill(shape, draw, self._type(type_))

    def numbers(self, shape: Shape, type_: TypeName = None) -> Array:
        """Ordinary operands of arithmetic: floats of either sign from 1/8 to 4, or integers from -9 to 9."""
        target = self._type(type_)
        return (
            self.integers(shape, -9, 9, target) if target.is_integer else self.spread(shape, 1 / 8, 4, target)
        )

    def data(self, shape: Shape, type_: TypeName = None) -> Array:
        """Finite values of any type that use all of its bits, for operators that move or compare them."""
        target = self._type(type_)
        if target.kind == "string":
            numbers = iter(range(self.rng.getrandbits(8), 2**31))
            return self._fill(shape, lambda: _word(next(numbers)), target)
        if target.kind == "bool":
            return self._fill(shape, lambda: self.rng.getrandbits(1), target)
        if target.kind == "complex":
            parts = FLOAT32 if target.bits == 64 else FLOAT64
            return np.asarray(self.data(shape, parts) + 1j * self.data(shape, parts), dtype=target.dtype)
        if target.is_integer:
            return self.integers(shape, target.min, target.max, target)
        if target.bits >= 16:
            return self.spread(shape, 2**-6, 2**9, target)
        codes = np.concatenate([from_raw(bytes([code]), target, [1]) for code in range(2**target.bits)])
        values = codes.astype(np.float64)
        usable = values[np.isfinite(values) & ~((values == 0) & np.signbit(values))]
        return self._fill(shape, lambda: usable[self.rng.getrandbits(32) % len(usable)], target)

    def operands(self, shape: Shape, type_: TypeName = None) -> Array:
        """`numbers` for a graph of any size. No integer is zero, since it may become a divisor."""
        if self._type(type_).kind == "bool":
            return self.data(shape, type_)
        drawn = self.repeating(shape, partial(self.numbers, type_=type_))
        return np.where(drawn == 0, np.ones((), drawn.dtype), drawn)

    def whole(self, shape: Shape, most: int, type_: TypeName = None, windows: int = 0) -> Array:
        """`repeating` whole numbers of magnitude 1 to `most`, so that no term of a sum can be lost unseen."""
        signed = self._type(type_).kind != "uint"

        def draw(base: Sequence[int]) -> Array:
            sizes = self.integers(base, 1, most, "int64")
            return self.tensor(np.where(self.data(base, "bool") & signed, -sizes, sizes), type_)

        return self.repeating(shape, draw, windows)

    def repeating(self, shape: Shape, draw: Callable[[Sequence[int]], Array], windows: int = 0) -> Array:
        """A tensor of any size that is stored small, and whose results mostly are.

        A long axis has only seven distinct slices, in an order that no power of two maps onto itself. The
        last `windows` axes repeat at shorter intervals, since a window sees several slices at once.
        """
        dims = (shape,) if isinstance(shape, int) else tuple(shape)
        picks = [np.arange(n) % _CYCLE % _SLICES if n > _SLICES + 1 else np.arange(n) for n in dims]
        for axis, period in zip(range(-1, -windows - 1, -1), _WINDOW_PERIODS, strict=False):
            picks[axis] = np.arange(dims[axis]) % period
        return np.asarray(draw([int(p.max(initial=-1)) + 1 for p in picks])[np.ix_(*picks)])

    def shuffled(self, values: Sequence[Any]) -> list[Any]:
        return sorted(values, key=lambda _: self.rng.random())

    def _type(self, type_: TypeName) -> ElementType:
        return BY_NAME[type_] if isinstance(type_, str) else type_ or self.type

    @staticmethod
    def _fill(shape: Shape, draw: Callable[[], Any], type_: ElementType) -> Array:
        dims = (shape,) if isinstance(shape, int) else tuple(shape)
        return tensor([draw() for _ in range(math.prod(dims))], type_).reshape(dims)


def _word(number: int) -> str:
    word = _WORDS[number % len(_WORDS)]
    return word and f"{word}{number // len(_WORDS)}"
