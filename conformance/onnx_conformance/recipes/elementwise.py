"""Questions that every elementwise operator is asked."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from onnx_conformance.recipes import LONG, Case, Const, Subject
from onnx_conformance.recipes.tabled import VAST, Extents, Turn, cycled
from onnx_conformance.values import Array

Operands = Callable[[Sequence[int], Sequence[int]], tuple[Array, Array]]

BROADCASTS = {
    "scalar_right": ((2, 3), ()),
    "scalar_left": ((), (2, 3)),
    "row": ((2, 3, 4), (4,)),
    "column": ((2, 3, 4), (3, 1)),
    "both_ways": ((3, 1), (2, 1, 4)),
    "ones_raise_rank": ((3,), (1, 1, 1)),
    "rank_6": ((2, 1, 2, 1, 2, 1), (1, 2, 1, 2, 1, 2)),
    "empty": ((2, 0, 1), (1, 3)),
}
# Before operator set 7: the shape of B and the axis, for an A of shape (2, 3, 3, 2).
OLD_BROADCASTS = {
    "scalar": ((), None),
    "one_element": ((1, 1), None),
    "suffix": ((3, 2), None),
    "axis_0": ((2,), 0),
    "axis_1": ((3, 3), 1),
}


def unary_shapes(draw: Callable[[Sequence[int]], Array], **attributes: object) -> Iterator[Case]:
    scalar = Case(draw(()), **attributes).may_ask("body-misses-shape")
    yield scalar.named("rank_0", "A scalar gives a scalar, not a tensor of one element.")
    yield Case(draw((2, 0, 3)), **attributes).named("empty", "An empty tensor keeps its shape.")
    yield Case(Const(draw((2, 1, 3))), **attributes).named("constant", "The operand may be an initializer.")


def binary_shapes(s: Subject, draw: Operands, **attributes: object) -> Iterator[Case]:
    """Rank 0, empty tensors, initializers, and broadcasting by the rule of the subject's version."""
    yield Case(*draw((), ()), **attributes).named("rank_0", "Two scalars give a scalar.")
    yield Case(*draw((2, 0), (2, 0)), **attributes).named("empty", "Empty tensors keep their shape.")
    a, b = draw((LONG,), (LONG,))
    yield Case(a, Const(b), **attributes).named("constant_right", "The right operand may be an initializer.")
    yield Case(Const(a), b, **attributes).named("constant_left", "The left operand may be an initializer.")
    if s.has("broadcast"):
        for name, (shape, axis) in OLD_BROADCASTS.items():
            purpose = f"With `broadcast`, a B of shape {list(shape)} is matched with A from axis {axis}."
            purpose = purpose.replace("from axis None", "at its last axes")
            case = Case(*draw((2, 3, 3, 2), shape), broadcast=1, axis=axis, **attributes)
            yield case.named(f"broadcast_{name}", purpose).tagged("shape")
    elif s.version >= (8 if s.op in ("Max", "Min", "Sum", "Mean") else 7):
        for name, (left, right) in BROADCASTS.items():
            purpose = f"Shapes {list(left)} and {list(right)} broadcast."
            yield Case(*draw(left, right), **attributes).named(f"broadcast_{name}", purpose).tagged("shape")
        a, b = draw((LONG,), ())
        purpose = "A scalar initializer, which often selects a kernel of its own, reaches every element."
        yield Case(a, Const(b), **attributes).named("constant_scalar", purpose).tagged("shape")


def length(s: Subject) -> int:
    """The main types reach the SIMD body and its tail; a few elements settle the others."""
    return LONG if s.type.name in ("float32", "float16", "int32", "int8", "uint8", "bool") else 19


def ending_in(s: Subject, last: float, **attributes: object) -> Case:
    case = Case(s.tensor([*s.numbers(LONG - 3), last, last, last]), **attributes)
    return case.named("", "The elements after the last full SIMD register get their results too.")


# The operands' shapes, and which of them is an initializer.
Broadcast = tuple[Extents, Extents, int | None]
LARGE_BROADCASTS: dict[str, Broadcast] = {
    "alike": ((VAST,), (VAST,), None),
    "outer": ((263, 1), (1, 259), None),
    "scalar": ((), (VAST,), 0),
    "row": ((67, 1031), (1031,), 1),
    "column": ((4099, 1), (4099, 19), None),
    "channels": ((2, 32, 19, 37), (32, 1, 1), 1),
    "short_rows": ((3, 1, 3), (3, 4099, 3), None),
}
FEW_LARGE_BROADCASTS = {name: LARGE_BROADCASTS[name] for name in ("alike", "outer")}


def at_size(s: Subject, row: Broadcast, draw: Operands, **attributes: object) -> Case:
    """Two operands of a real size, which repeat those that `draw` gives."""
    *shapes, constant = row
    places = [
        cycled(np.arange, shape)
        if shape == (VAST,)
        else s.repeating(shape, lambda base: np.arange(math.prod(base)).reshape(base))
        for shape in shapes
    ]
    drawn = draw(*((int(place.max()) + 1,) for place in places))
    operands = [np.asarray(values[place]) for values, place in zip(drawn, places, strict=True)]
    return Case(*(Const(x) if n == constant else x for n, x in enumerate(operands)), **attributes)


def binary_turns(turn: Turn, draw: Operands, **attributes: object) -> dict[str, Case]:
    """Broadcasting along other axes in each run, and an initializer that could serve as the output."""
    a, b = draw((2, 3, 4), Turn((2, 3, 4), turn.number).narrowed)
    return {
        "fed": Case(*draw(turn.shape, turn.narrowed), **attributes),
        "constant": Case(Const(a), b, **attributes),
    }
