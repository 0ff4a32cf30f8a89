"""MatMulInteger and QLinearMatMul."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np

from onnx_conformance.recipes import EVERY, LONG, Case, Const, RecipeBook, Subject
from onnx_conformance.recipes.pairs import Choice, pairs
from onnx_conformance.recipes.series import in_turn, name_of
from onnx_conformance.values import Array

recipe = RecipeBook(tag="quantised_products")

BYTES = ("uint8", "int8")
SHAPES = {
    "batches": ((2, 2, 3), (2, 3, 2)),
    "batch_left": ((2, 2, 3), (3, 2)),
    "batches_broadcast": ((2, 1, 2, 3), (3, 3, 2)),
    "vector_left": ((3,), (3, 2)),
    "vector_right": ((2, 3), (3,)),
    "vectors": ((3,), (3,)),
    "no_rows": ((0, 3), (3, 2)),
    "inner_length_zero": ((2, 0), (0, 3)),
}
# The shapes of A, of its parameters, of B and of its parameters. Square matrices show a wrong axis.
GRANULARITIES = {
    "per_row": ((3, 3), (3,), (3, 3), ()),
    "per_column": ((3, 3), (), (3, 3), (3,)),
    "per_row_in_batches": ((2, 1, 2, 3), (2, 1, 2, 1), (2, 1, 3, 3), ()),
    "per_column_in_batches": ((2, 1, 2, 3), (), (2, 1, 3, 3), (2, 1, 1, 3)),
}


def _small(s: Subject, shape: Sequence[int], type_: str) -> Array:
    """Bytes of 7 bits, of which no two products overflow 16 bits."""
    return s.integers(shape, -64, 127 if type_ == "uint8" else 63, type_)


def _ends(s: Subject, shape: Sequence[int], type_: str) -> Array:
    """Bytes near the ends of their type."""
    low = s.integers(shape, 250, 255, "uint8") if type_ == "uint8" else s.integers(shape, -128, -125, "int8")
    low[..., 0] = 255 if type_ == "uint8" else 127
    return low


@recipe("MatMulInteger", types=EVERY)
def values(s: Subject) -> Iterator[Case]:
    """The zero points are subtracted before the operands are multiplied, in each pairing of types."""
    for right in BYTES:
        zero_points = s.data(()), s.data((), right)
        yield Case(s.data((3, 4)), _small(s, (4, 5), right), *zero_points).named(f"by_{right}")


@recipe("MatMulInteger", types=EVERY)
def large_products(s: Subject) -> Iterator[Case]:
    """Neighbouring products whose sum passes 16 bits do not saturate."""
    for right in BYTES:
        a, b = _ends(s, (2, LONG), s.type.name), _ends(s, (LONG, 3), right)
        yield Case(a, b).named(right)
        yield Case(a, Const(b)).named(f"constant_{right}")


@recipe("MatMulInteger", types=["uint8"])
def past_float32(s: Subject) -> Case:
    """A sum beyond 2^24 keeps its last bit."""
    return Case(_ends(s, (2, 401), "uint8"), _ends(s, (401, 3), "uint8"))


@recipe("MatMulInteger", types=EVERY)
def zero_point(s: Subject) -> Iterator[Case]:
    a, b = s.data((2, 3)), s.data((3, 2))
    low, top = s.tensor(s.type.min), s.tensor(s.type.max)
    yield Case(a, b).named("none", "A zero point that is left out is zero.")
    yield Case(a, b, top).named("a_only", "A alone may have a zero point, and the difference needs 9 bits.")
    yield Case(a, b, None, top).named("b_only", "B alone may have a zero point.")
    yield Case(a, Const(b), Const(top), Const(low)).named("constant", "Zero points may be initializers.")
    for name, shapes in GRANULARITIES.items():
        a, a_zero, b, b_zero = map(s.data, shapes)
        yield Case(a, b, a_zero, b_zero).named(name, f"Zero points apply {name.replace('_', ' ')}.")


@recipe("MatMulInteger", "QLinearMatMul", types=["uint8"])
def shape(s: Subject) -> Iterator[Case]:
    for name, (left, right) in SHAPES.items():
        a, b = s.data(left), s.data(right)
        case = Case(a, b, s.data(()), s.data(())) if s.op == "MatMulInteger" else _quantised(s, a, b, "uint8")
        yield case.named(name, f"Shapes {list(left)} and {list(right)} multiply as in NumPy.").tagged("shape")


def _quantised(
    s: Subject, a: Array, b: Array, output: str, rows: Sequence[int] = (), columns: Sequence[int] = ()
) -> Case:
    """Scales that use every bit and zero points near the middle, for which few results saturate."""

    def zero(shape: Sequence[int], type_: str) -> Const:
        middle = 128 if type_ == "uint8" else 0
        return Const(s.integers(shape, middle + 3, middle + 20, type_))

    def scale(shape: Sequence[int], low: float) -> Const:
        return Const(s.uniform(shape, low, 2 * low, "float32"))

    left = a, scale(rows, 0.02), zero(rows, a.dtype.name)
    right = b, scale(columns, 0.02), zero(columns, b.dtype.name)
    return Case(*left, *right, scale((), 0.2), zero((), output))


def _plain(
    s: Subject, a: Array, b: Array, y_zero: Array, *scales: float, scale_type: str = "float32"
) -> Case:
    """Operands whose zero points are zero, with every parameter a graph input."""
    a_scale, b_scale, y_scale = (s.tensor(scale, scale_type) for scale in scales)
    return Case(a, a_scale, np.zeros((), a.dtype), b, b_scale, np.zeros((), b.dtype), y_scale, y_zero)


@recipe("QLinearMatMul", types=EVERY, name="values")
def quantised_values(s: Subject) -> Iterator[Case]:
    """The product of the dequantised operands is quantised, in each combination of types."""
    if s.type.is_float:
        a, b = s.integers((3, 2), -2, 2), s.integers((2, 3), -2, 2)
        yield _plain(s, a, b, s.tensor(0), 0.5, 4, 2).named("whole")
        a, b = s.spread((3, 3), 1 / 4, 4), s.spread((3, 3), 1 / 4, 4)
        yield _plain(s, a, b, s.tensor(3, "int8"), 0.7, 1.3, 0.3).named("to_int8")
        return
    for right, output in product(BYTES, BYTES):
        yield _quantised(s, s.data((3, 4)), _small(s, (4, 5), right), output).named(f"by_{right}_to_{output}")


@recipe("QLinearMatMul", types=EVERY, over="TS", since=21)
def scales(s: Subject) -> Case:
    """Scales of each type apply."""
    a, b = (s.integers((3, 3), 0, 9, "uint8") | 1 for _ in range(2))  # odd sums, so that none is a tie
    return _plain(s, a, b, s.tensor(5, "uint8"), 0.75, 0.5, 2, scale_type=s.type.name)


@recipe("QLinearMatMul", types=["float8e4m3fn"])
def fraction(s: Subject) -> Case:
    """The text does not say what a float8 result is rounded to; here it is the nearest float8."""
    case = _plain(s, s.tensor([[1.5], [0.5]]), s.tensor([[1, 2.5]]), s.tensor(0), 1, 1, 1)
    return case.may_ask("qlinear-matmul-float8-rounding")


@recipe("QLinearMatMul", types=BYTES)
def rounding(s: Subject) -> Iterator[Case]:
    a, b = s.tensor([[n] for n in range(1, 20, 2)]), s.tensor([[1, 3]])
    if s.type.kind == "int":
        b[0, 1] = -1
    purpose = "A tie goes to the even integer before an odd zero point is added."
    yield _plain(s, a, b, s.tensor(7), 0.5, 2, 2).named("ties", purpose)
    a, b = s.tensor([[s.type.max], [1], [0]]), s.tensor([[100, -100]], "int8")
    if s.type.kind == "int":
        a[2, 0] = s.type.min
    purpose = "A result beyond either end of the type saturates."
    yield _plain(s, a, b, s.tensor(9), 1, 1, 1).named("saturates", purpose)


@recipe("QLinearMatMul", types=BYTES, name="large_products")
def quantised_large_products(s: Subject) -> Iterator[Case]:
    """Neighbouring products whose sum passes 16 bits do not saturate."""
    for right in BYTES:
        a, b = _ends(s, (2, LONG), s.type.name), _ends(s, (LONG, 3), right)
        yield _plain(s, a, b, s.tensor(0 if s.type.kind == "int" else 100), 0.01, 0.01, 3.1).named(right)


@recipe("QLinearMatMul", types=BYTES)
def parameters(s: Subject) -> Iterator[Case]:
    for name, (left, rows, right, columns) in GRANULARITIES.items():
        case = _quantised(s, s.data(left), s.data(right), s.type.name, rows, columns)
        yield case.named(name, f"Scales and zero points apply {name.replace('_', ' ')}.")


def _repeating_product(s: Subject, left: Sequence[int], right: Sequence[int], choice: Choice) -> Case:
    """Codes over the whole range; under `mixed` B has the other type and 7 bits, and under `full` 8."""
    own = s.type.name
    other = BYTES[own == "uint8"] if choice["b"] in ("mixed", "full") else own
    a, b = s.repeating(left, s.data), s.repeating(right, partial(s.data, type_=other))
    if choice["b"] == "mixed":
        b //= 2
    columns = right[-1:] if choice["zero"] == "per_column" else ()
    if columns and len(right) > 2:
        columns = (*right[:-2], 1, right[-1])

    def zero(shape: Sequence[int], type_: str, most: int = 20) -> Array:
        middle = 128 if type_ == "uint8" else 0
        return s.repeating(shape, lambda dims: s.integers(dims, middle + min(most, 1), middle + most, type_))

    def scale(shape: Sequence[int], low: float) -> Array:
        return s.repeating(shape, lambda dims: s.uniform(dims, low, 2 * low, "float32"))

    a_zero, b_zero = zero((), own), zero(columns, other, 0 if choice["zero"] == "symmetric" else 20)
    parameter = Const if choice["constant"] == "constant" else np.asarray
    weights = Const(b) if choice["constant"] else b
    if s.op == "MatMulInteger":
        return Case(a, weights, parameter(a_zero), parameter(b_zero)).named(name_of(choice))
    step = scale((), 0.03 * max(left[-1], 7))  # the sum of repeating terms grows in step with their number
    parameters = scale((), 0.02), a_zero, scale(columns, 0.02), b_zero, step, zero((), own)
    given = list(map(parameter, parameters))
    return Case(a, *given[:2], weights, *given[2:]).named(name_of(choice))


_FORMS = {
    "tall": ((1031, 19), (19, 5)),
    "deep": ((5, 1031), (1031, 19)),
    "wide": ((5, 19), (19, 1031)),
    "all": ((131, 263), (263, 259)),
    "one_row": ((1, 531), (531, 131)),
    "whole_blocks": ((3, 32, 256), (256, 128)),
    "batches": ((3, 35, 67), (3, 67, 19)),
}
# `packed` has constant weights beside parameters that are fed, as dynamic quantisation has.
_CONSTANTS = ("constant", "", "packed")
_ZEROS = ("per_tensor", "symmetric", "per_column")


@recipe("MatMulInteger", "QLinearMatMul", types=BYTES, until=10)
@recipe("QLinearMatMul", types=["int8"], since=21)
def large(s: Subject) -> Iterator[Case]:
    """A product of a real size has every term, and each zero point is taken off every term once."""
    kinds = ("", "mixed") if s.type.name == "uint8" else ("",)
    for i, (name, shapes) in list(enumerate(_FORMS.items()))[:: 2 if s.version > 10 else 1]:
        for turn, kind in enumerate(kinds, start=len(kinds)):
            zero, constant = _ZEROS[(i + turn) % 3], _CONSTANTS[(i // 2 + turn + 1) % 3]
            choice = {"form": name, "b": kind, "zero": zero, "constant": constant}
            yield _repeating_product(s, *shapes, choice).large()
    if s.version > 10:
        choice = {"form": "deep", "b": "", "zero": "per_tensor", "constant": "constant"}
        yield _repeating_product(s, *_FORMS["deep"], choice).large()
    if s.op == "MatMulInteger":
        choice = {"form": "longer_sum", "b": "full", "zero": "per_tensor", "constant": "constant"}
        yield _repeating_product(s, (3, 16411), (16411, 17), choice).large()


@recipe("MatMulInteger", "QLinearMatMul", types=["uint8"], until=10, name="pairs")
def parameter_pairs(s: Subject) -> Iterator[Case]:
    """Types, zero points and initializers combine freely with batches and extents of 1."""
    forms = {
        "m1": ((1, 3), (3, 4)),
        "k1": ((3, 1), (1, 3)),
        "n1": ((2, 3, 3), (3, 1)),
        "right": ((3, 3), (2, 3, 3)),
    }
    for choice in pairs({"form": tuple(forms), "b": ("", "mixed"), "zero": _ZEROS, "constant": _CONSTANTS}):
        yield _repeating_product(s, *forms[choice["form"]], choice).tagged("pairs")


@recipe("MatMulInteger", "QLinearMatMul", types=BYTES, in_use=True)
def later_runs(s: Subject) -> Iterator[Case]:
    """Each run has its own extents, and its own weights, scales and zero points where they are fed."""
    for constant, zero in zip(_CONSTANTS, ("symmetric", "per_tensor", "per_column"), strict=True):
        choice = {"b": "", "zero": zero, "constant": constant}
        sizes = [(2, 5, 3), (2, 5, 3), (4, 5, 3), (1, 5, 3) if constant else (3, 2, 6)]
        yield in_turn(_repeating_product(s, (m, k), (k, n), choice) for m, k, n in sizes)
