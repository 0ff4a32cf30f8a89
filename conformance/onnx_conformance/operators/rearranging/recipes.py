"""Operators that reorder, join, cut or repeat the elements of tensors."""

from collections.abc import Iterator
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np

from onnx_conformance.recipes import LONG, Case, Const, Graph, RecipeBook, Setting, Subject
from onnx_conformance.recipes.movement import (
    INDEX_TYPES,
    Draw,
    about_shapes,
    axes_of_a_square,
    floats,
    moves_data,
    setting,
)
from onnx_conformance.recipes.pairs import Choice
from onnx_conformance.recipes.tabled import (
    AXIS_OF,
    VAST,
    Extents,
    Turn,
    at_real_sizes,
    in_later_runs,
    in_pairs,
    moved,
    with_ones,
)

recipe = RecipeBook(tag="rearranging")


@moves_data(recipe, "Transpose")
def transpose(s: Subject, draw: Draw, n: int) -> Case:
    """By default the rows of a matrix become its columns."""
    return Case(draw((3, n))).tagged("shape")


@recipe("Transpose")
@about_shapes
def perm(s: Subject) -> Iterator[Case]:
    """Axis i of the output is axis perm[i] of the input."""
    x = s.data((2, 3, 4))
    yield Case(x).named("omitted", "Without `perm`, all the axes are reversed.")
    for order in permutations(range(3)):
        yield Case(x, perm=order).named("".join(map(str, order)))
    yield Case(s.data((1, 3, 2, 2)), perm=[0, 2, 3, 1]).named("channels_last")
    yield Case(s.data((2, 1, 2, 2, 2, 2)), perm=[4, 0, 5, 2, 1, 3]).named("rank_6")
    yield Case(s.data((1, 2, 1, 3)), perm=[1, 0, 3, 2]).named("unit_axes", "Only axes of extent one move.")
    yield Case(s.data(3)).named("rank_1", "A vector is unchanged.")
    yield Case(s.data(())).named("rank_0", "A scalar is unchanged.")
    yield Case(s.data((2, 0, 3)), perm=[1, 2, 0]).named("empty", "An empty tensor's extents are permuted.")


@recipe("Transpose", types=["uint8", "float16", "int4", "uint2"])
def blocks(s: Subject) -> Case:
    """A matrix larger than a tile of narrow elements, and no multiple of one, is transposed whole."""
    return Case(s.data((9, 17)), perm=[1, 0]).tagged("shape")


@moves_data(recipe, "Concat")
def concat(s: Subject, draw: Draw, n: int) -> Case:
    """Each row of the output holds that row of every input, in order."""
    return Case(draw((2, n)), draw((2, 1)), axis=1).tagged("shape")


@recipe("Concat")
@about_shapes
def joins(s: Subject) -> Iterator[Case | Graph]:
    a, b, c = (s.data((2, 2, 2)) for _ in range(3))
    for axis in (0, 1, 2, -1, -3) if s.version >= 11 else (0, 1, 2):
        name = f"axis_{axis}".replace("-", "minus_")
        yield Case(a, b, c, axis=axis).named(name, f"Three tensors are joined along axis {axis}.")
    if s.version == 1:
        yield Case(a, b).named("default", "The default axis is 1.")
    yield Case(a, axis=0).named("one_input", "A single input is copied.")
    many = (s.data(1 + i % 3) for i in range(9))
    yield Case(*many, axis=0).named("many_inputs", "Nine inputs of unequal lengths keep their order.")
    yield Case(a, Const(b), c, axis=1).named("constant", "An initializer keeps its place among the inputs.")
    twice = Graph("y = Concat <axis = 1> (a, b, a)", "y", a=a, b=b)
    yield twice.named("repeated", "A value that is named twice is joined twice.")
    none = s.data((2, 0, 2))
    yield Case(none, a, none, b, axis=1).named("empty_parts", "An input of length zero adds nothing.")
    yield Case(none, none, axis=2).named("empty", "The lengths add up though another axis is empty.")


def _even(s: Subject, count: int) -> dict[str, int]:
    """From version 18, equal parts have to be asked for."""
    return {"num_outputs": count} if s.has("num_outputs") else {}


@moves_data(recipe, "Split")
def split(s: Subject, draw: Draw, n: int) -> Case:
    """The outputs are consecutive parts with the given lengths."""
    return Case(draw((2, n + 1)), split=[1, n], axis=1).outputs(2).tagged("shape")


@recipe("Split")
@about_shapes
def parts(s: Subject) -> Iterator[Case]:
    x = s.data((2, 6, 2))
    yield Case(x, axis=1, **_even(s, 3)).outputs(3).named("equal", "Without lengths the parts are equal.")
    yield Case(x, axis=1, **_even(s, 1)).named("one", "A single part is the whole input.")
    yield Case(x, axis=0, **_even(s, 2)).outputs(2).named("axis_0", "A part of length one keeps its axis.")
    given = Case(x, axis=1, split=[3, 1, 2]).outputs(3).also_dynamic()
    yield given.named("lengths", "Each output has the length that `split` gives it.")
    empty = Case(s.data((0, 3)), axis=1, split=[2, 1]).outputs(2)
    yield empty.named("empty", "The parts of an empty tensor have their lengths.")
    if s.version == 1:
        by_input = Case(x, Setting(s.tensor([4, 2])), axis=1).outputs(2)
        yield by_input.named("lengths_as_input", "The lengths may be a second input, of the data's type.")
    else:
        yield Case(x, **_even(s, 2)).outputs(2).named("default_axis", "The default axis is 0.")
    if s.version >= 11:
        last = Case(x, axis=-2, split=[2, 4]).outputs(2)
        yield last.named("negative_axis", "A negative axis counts from the back.")
        yield Case(x, axis=1, split=[0, 6, 0]).outputs(3).named("zero_length", "A part may have length zero.")
    for length, count in ((7, 3), (7, 4)):
        uneven = Case(s.data((2, length)), axis=1, num_outputs=count).outputs(count)
        yield uneven.named(
            f"{length}_into_{count}", "Of parts that cannot be equal, only the last is smaller."
        )


@recipe("Split", tag="lookalikes")
def square(s: Subject) -> Iterator[Case]:
    """A square matrix is split along the axis named."""
    for axis, name in axes_of_a_square(s):
        yield Case(s.data((3, 3)), axis=axis, split=[1, 2]).outputs(2).named(name).tagged("shape")


@moves_data(recipe, "Slice")
def slice_(s: Subject, draw: Draw, n: int) -> Case:
    """The window runs from `starts` up to, and not including, `ends`."""
    return Case(draw((3, n + 1)), starts=[1, 1], ends=[3, n + 1]).tagged("shape")


_INT64 = 2**63 - 1


@recipe("Slice", name="window")
@about_shapes
def slice_window(s: Subject) -> Iterator[Case]:
    x = s.data((3, 4, 2))

    def along_1(start: int, end: int) -> Case:
        return Case(x, starts=[start], ends=[end], axes=[1])

    yield along_1(1, 3).also_dynamic().named("axes", "An axis that `axes` does not name is kept whole.")
    yield along_1(2, 3).named("one_element", "A window of length one keeps its axis.")
    yield along_1(-3, -1).named("negative", "Negative bounds count from the end of the axis.")
    yield along_1(1, 1000).named("end_beyond", "An end beyond the axis stands for its length.")
    yield along_1(1, _INT64).named("end_int_max", "The largest integer runs to the end of the axis.")
    yield along_1(1, 2**32 + 2).named("end_past_32_bits", "A bound is not cut to 32 bits.")
    yield along_1(9, 12).named("start_beyond", "A start beyond the axis gives an empty window.")
    yield along_1(2, 2).named("no_elements", "Equal bounds give an empty window.")
    yield along_1(3, 1).named("crossed", "A start after the end gives an empty window.")
    unordered = Case(x, starts=[1, 0], ends=[2, 2], axes=[2, 0])
    yield unordered.named("axes_descending", "Each bound belongs to the axis at its own place in `axes`.")
    empty = Case(s.data((0, 4)), starts=[0, 1], ends=[5, 3])
    yield empty.named("empty", "The window of an empty tensor has the clamped extents.")
    if s.version == 1:
        yield Case(x, starts=[1], ends=[3]).named(
            "leading", "Without `axes`, the bounds are for the first axes."
        )
    if s.version >= 11:
        yield Case(x, starts=[1], ends=[3], axes=[-2]).named(
            "negative_axis", "An axis may count from the back."
        )
    if s.version >= 13:
        yield along_1(-9, 2).named("start_before", "A start before the axis is clamped to its front.")
        yield along_1(0, -9).named("end_before", "An end before the axis gives an empty window.")


@recipe("Slice", types=INDEX_TYPES, over="Tind", since=10)
@about_shapes
def steps(s: Subject) -> Iterator[Case]:
    x, low, high = floats(s, 2, 7), s.type.min, s.type.max

    def window(starts: list[int], ends: list[int], axes: list[int] | None, steps: list[int]) -> Case:
        return Case(x, *(None if v is None else setting(s, v) for v in (starts, ends, axes, steps)))

    def along_1(start: int, end: int, step: int) -> Case:
        return window([start], [end], [1], [step])

    case = along_1(1, 6, 2).also_dynamic()
    yield case.named("forward", "A step that does not divide the window rounds up.")
    case = along_1(5, 0, -2).also_dynamic()
    yield case.named("backward", "A negative step goes back, and stops before the end.")
    yield along_1(-2, -6, -1).named(
        "backward_negative", "Negative bounds count from the back in either direction."
    )
    yield along_1(1, 5, -1).named(
        "backward_crossed", "A backward window whose end is after its start is empty."
    )
    yield along_1(2, high, high).named("largest", "A step beyond the axis takes the first element alone.")
    both = (
        window([1, 0], [-3, 7], None, [-1, 3]) if s.version >= 11 else window([1, 0], [0, 7], None, [-1, 3])
    )
    yield both.named("without_axes", "`steps` may be given while `axes` is left out.")
    if s.version >= 11:
        case = along_1(-1, low, -1).also_dynamic()
        yield case.named("reversed", "The least integer runs back to the front.")
        yield along_1(high, low, -3).named(
            "backward_from_beyond", "A backward start is clamped to the last element."
        )
        yield along_1(4, -1, -1).named(
            "backward_to_minus_1", "An end of -1 is the last element, going back too."
        )
        to_largest = along_1(-1, high, -1).also_dynamic()
        yield to_largest.named(
            "backward_to_int_max", "The largest integer is the back of the axis, going back too."
        )
        yield window([1], [6], [-1], [4]).named("negative_axis", "An axis may count from the back.")
    before = along_1(-20, -30, -1).may_ask("slice-backward-from-before-front")
    yield before.named(
        "backward_from_before", "A backward start before the axis is clamped to its first element."
    )


@moves_data(recipe, "Tile")
def tile(s: Subject, draw: Draw, n: int) -> Case:
    """Whole copies of the input follow each other."""
    if s.version == 1:
        return Case(draw((1, n)), Setting(s.tensor(2)), Setting(s.tensor(1))).asks("tile-1-meaning")
    return Case(draw((1, n)), repeats=[1, 3]).tagged("shape")


_TILINGS = {
    "every_axis": ((2, 3), [2, 2]),
    "first_axis": ((2, 3), [3, 1]),
    "middle_axis": ((2, 2, 2), [1, 3, 1]),
    "unit_axes": ((1, 2, 1), [2, 1, 3]),
    "once": ((2, 3), [1, 1]),
    "many": ((1,), [LONG]),
    "never": ((2, 3), [2, 0]),
    "empty": ((0, 3), [2, 2]),
    "rank_0": ((), []),
}


@recipe("Tile", since=6)
@about_shapes
def repeats(s: Subject) -> Iterator[Case]:
    for name, (shape, counts) in _TILINGS.items():
        case = Case(s.data(shape), repeats=counts).also_dynamic()
        yield case.named(name, f"A tensor of shape {list(shape)} is tiled {counts} times.")


@moves_data(recipe, "ReverseSequence")
def reverse_sequence(s: Subject, draw: Draw, n: int) -> Case:
    """By default time runs along axis 0, and each sequence is reversed up to its own length."""
    return Case(draw((n, 2)), s.tensor([n, n - 1], "int64"))


@recipe("ReverseSequence", name="layout")
def reverse_layout(s: Subject) -> Iterator[Case]:
    x, lengths = s.data((3, 3, 2)), s.tensor([2, 3, 1], "int64")
    yield Case(x, lengths).named("default", "Further axes move whole, with the step that holds them.")
    yield Case(x, lengths, batch_axis=1, time_axis=0).named("time_major", "Time may be named as axis 0.")
    yield Case(x, lengths, batch_axis=0, time_axis=1).named("batch_major", "Time may run along axis 1.")
    wide = Case(s.data((2, 5)), Const(s.tensor([4, 2], "int64")), batch_axis=0, time_axis=1)
    yield wide.named("constant_lengths", "The lengths may be an initializer.")
    zero = Case(x, s.tensor([0, 3, 0], "int64"))
    yield zero.named("zero_length", "A sequence of length zero is copied unchanged.")
    yield Case(s.data((3, 0)), s.tensor([], "int64")).named("empty", "An empty batch keeps its shape.")


@recipe("ReverseSequence", name="square", tag="lookalikes")
def reverse_square(s: Subject) -> Case:
    """By default time runs down the columns, also where there are as many steps as sequences."""
    return Case(s.data((3, 3)), s.tensor([3, 1, 2], "int64"))


def _blocks(s: Subject, draw: Draw, extents: tuple[int, ...], size: int, mode: str | None = None) -> Case:
    """`extents` are the batch, the channels beside space, and the rows and columns of blocks."""
    n, c, h, w = extents
    shape = (n, c * size**2, h, w) if s.op == "DepthToSpace" else (n, c, h * size, w * size)
    return Case(draw(shape), blocksize=size, mode=mode).tagged("shape")


@moves_data(recipe, "DepthToSpace", "SpaceToDepth")
def one_channel(s: Subject, draw: Draw, n: int) -> Case:
    """The depth axis holds each block of one channel row by row."""
    return _blocks(s, draw, (1, 1, 1, n), 2)


@recipe("DepthToSpace", "SpaceToDepth")
def order(s: Subject) -> Iterator[Case]:
    default = _blocks(s, s.data, (1, 3, 2, 1), 2).may_ask("block-order")
    yield default.named("default", "By default the channel varies fastest along the depth axis.")
    for mode, place in (("DCR", "fastest"), ("CRD", "slowest")):
        for size in (2, 3):
            case = _blocks(s, s.data, (4 - size, 2, 1, 2), size, mode)
            yield case.named(
                f"{mode.lower()}_{size}", f"In mode {mode} the channel varies {place} along the depth."
            )
    yield _blocks(s, s.data, (2, 1, 2, 1), 3).named("blocksize_3", "Blocks of three move within each sample.")
    yield _blocks(s, s.data, (1, 2, 2, 3), 1).named(
        "blocksize_1", "Blocks of one leave the tensor unchanged."
    )
    yield _blocks(s, s.data, (0, 1, 1, 2), 2).named("empty", "An empty batch takes the new extents.")


_WIDTHS = ("uint8", "float16", "int64")  # kernels that move data go by the width of an element
_MATRICES: dict[str, tuple[Extents, Extents]] = {
    "matrix": ((263, 259), (1, 0)),
    "channels_last": ((2, 35, 19, 21), (0, 2, 3, 1)),
    "channels_first": ((2, 19, 21, 35), (0, 3, 1, 2)),
}
_PERMUTATIONS: dict[str, tuple[Extents, Extents]] = {
    "tall": ((VAST, 3), (1, 0)),
    "tiles": ((2, 64, 128), (0, 2, 1)),
    "pixels": ((1, 131, 259, 3), (0, 3, 1, 2)),
    "heads": ((2, 67, 3, 64), (0, 2, 1, 3)),
    "keys": ((2, 67, 3, 35), (0, 2, 3, 1)),
    "reversed": ((35, 37, 67), (2, 1, 0)),
    "pairs": ((131, 67, 2), (1, 0, 2)),
    "shuffle": ((1, 2, 48, 9, 11), (0, 2, 1, 3, 4)),
    "rank_6": ((1, 19, 2, 2, 17, 35), (0, 1, 4, 2, 5, 3)),
}


@at_real_sizes(recipe, "Transpose", rows=_MATRICES, types=("float32", *_WIDTHS))
@at_real_sizes(recipe, "Transpose", rows=_PERMUTATIONS, also=_WIDTHS)
def large_transpose(s: Subject, row: tuple[Extents, Extents]) -> Case:
    """Every tile of a tensor of a real size reaches its place, those at the edges too."""
    return Case(moved(s, row[0]), perm=list(row[1]))


# The shape without the axis, the axis, and the lengths of the parts.
Parts = tuple[Extents, int, Extents]
_PARTS: dict[str, Parts] = {
    "many": ((3,), 1, (1, 2, 3) * 23),
    "many_alike": ((2,), 0, (1,) * 131),
    "vast": ((), 0, (19, VAST, 1031)),
    "narrow": ((4099,), 1, (1, 3, 2)),
    "middle": ((3, 259), 1, (67, 35)),
    "blocks": ((2, 5, 9), 1, (16, 32)),
    "broken_blocks": ((2, 5, 9), 1, (16, 3, 13)),
}


@at_real_sizes(recipe, "Concat", "Split", rows=_PARTS, also=("uint8", "int64"))
def large_parts(s: Subject, row: Parts) -> Case:
    """Each of many parts, or of parts of a real size, has its own place in the whole."""
    others, axis, lengths = row
    if s.op == "Concat":
        return Case(*(moved(s, (*others[:axis], n, *others[axis:])) for n in lengths), axis=axis)
    x = moved(s, (*others[:axis], sum(lengths), *others[axis:]))
    given = _even(s, len(lengths)) if len(set(lengths)) == 1 else {"split": list(lengths)}
    return Case(x, axis=axis, **given).outputs(len(lengths))


# The shape, and the start, end and step on each axis that is cut.
Window = tuple[Extents, dict[int, tuple[int, int, int]]]
_WINDOWS: dict[str, Window] = {
    "far": ((VAST,), {0: (2**15 + 3, 2**16 + 67, 1)}),
    "backward": ((VAST,), {0: (-2, -(2**31), -1)}),
    "rows": ((1031, 67), {0: (3, 1030, 2)}),
    "columns": ((67, 1031), {1: (1, 2**31, 3)}),
    "every_axis": ((35, 37, 67), {0: (1, 34, 1), 1: (35, 0, -2), 2: (2, 67, 1)}),
    "channels": ((2, 48, 9, 11), {1: (5, 37, 1)}),
}


@at_real_sizes(recipe, "Slice", rows=_WINDOWS, also=_WIDTHS)
def large_slice(s: Subject, row: Window) -> Case:
    """A window of a real size has every element that its bounds and steps select."""
    shape, cuts = row
    starts, ends, strides = map(list, zip(*cuts.values(), strict=True))
    return Case(moved(s, shape), starts, ends, list(cuts), strides)


_COPIES: dict[str, tuple[Extents, Extents]] = {
    "many": ((3,), (22003,)),
    "rows": ((1, 1031), (67, 1)),
    "columns": ((1031, 1), (1, 67)),
    "every_axis": ((3, 19, 35), (3, 2, 5)),
}


@at_real_sizes(recipe, "Tile", rows=_COPIES, also=("uint8", "int64"))
def large_tile(s: Subject, row: tuple[Extents, Extents]) -> Case:
    """The last of many copies is as whole as the first."""
    return Case(moved(s, row[0]), list(row[1]))


_BLOCKS: dict[str, tuple[Extents, int, str | None]] = {
    "wide": ((1, 2, 67, 131), 2, None),
    "channels": ((2, 16, 3, 2), 2, None),
    "odd": ((1, 19, 2, 3), 3, None),
}
_COLUMN_FIRST = {f"{name}_crd": (extents, size, "CRD") for name, (extents, size, _) in _BLOCKS.items()}


@at_real_sizes(recipe, "DepthToSpace", rows=_BLOCKS | _COLUMN_FIRST, also=("uint8",))
@at_real_sizes(recipe, "SpaceToDepth", rows=_BLOCKS, also=("uint8",))
def large_blocks(s: Subject, row: tuple[Extents, int, str | None]) -> Case:
    """Every block of an image of a real size reaches its place."""
    return _blocks(s, partial(moved, s), *row)


@at_real_sizes(recipe, "ReverseSequence", rows={"long": ((1031, 3, 19), 1), "many": ((1031, 9, 3), 0)})
def large_reversal(s: Subject, row: tuple[Extents, int]) -> Case:
    """Each of many or long sequences is reversed up to its own length."""
    shape, batch = row
    lengths = shape[1 - batch] - np.arange(shape[batch], dtype=np.int64) % 37 % 7
    return Case(moved(s, shape), lengths, batch_axis=batch, time_axis=1 - batch)


@in_later_runs(recipe, "Transpose")
def transpose_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    x = s.data(turn.shape)
    # Beside extents of 1 a transposition may be a mere copy, but only in that run.
    thin = s.data(Turn(turn.shape, turn.number + 1).narrowed)
    return {"default": Case(x), "ones": Case(thin, perm=[2, 0, 1])}


@in_later_runs(recipe, "Concat")
def concat_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    n, c, d = turn.shape
    return {
        "fed": Case(s.data(turn.shape), s.data((n, turn.pick(1, 4, 2), d)), axis=-2),
        "constant": Case(s.data((2, c)), Const(s.data((2, 3))), s.data((2, d)), axis=1),
        "cache": Case(s.data((2, turn.number, 3)), s.data((2, turn.pick(3, 1, 1), 3)), axis=1),
    }


@in_later_runs(recipe, "Split")
def split_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    n, c, d = turn.shape
    cut = turn.pick(1, 3, 2, 4, 1)
    return {
        "equal": Case(s.data((n, 2 * c, d)), axis=1, **_even(s, 2)).outputs(2),
        "lengths": Case(s.data(turn.shape), axis=-1, split=[cut, d - cut]).outputs(2),
    }


@in_later_runs(recipe, "Slice")
def slice_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    x = s.data(turn.shape)
    window = turn.pick(([0], [2], [1], [1]), ([-1], [0], [2], [-1]), ([1], [9], [0], [2]))
    return {
        "shapes": Case(x, [-2, 1], [99, 99], [1, 2]),
        "ends": Case(x, [0], [turn.pick(2, 3, 1)], [2]),
        "steps": Case(x, [0], [99], [2], [turn.pick(1, 2, 3)]),
        "window": Case(x, *window),
        "constant": Case(Const(x), *window),
    }


@in_later_runs(recipe, "Tile")
def tile_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    x, counts = s.data(turn.shape[1:]), turn.pick([1, 2], [2, 1], [1, 1], [2, 2])
    return {"shapes": Case(x, [2, 1]), "repeats": Case(x, counts), "constant": Case(Const(x), counts)}


@in_later_runs(recipe, "DepthToSpace", "SpaceToDepth")
def block_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    n, c, d = turn.shape
    return {"": _blocks(s, s.data, (turn.pick(1, 1, 2), c - 1, n, d // 2), 2)}


@in_later_runs(recipe, "ReverseSequence")
def reversal_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    time, batch, _ = turn.shape
    return {"": Case(s.data(turn.shape), s.integers(batch, 1, time, "int64"))}


@in_pairs(
    recipe,
    "Slice",
    axis="first middle last",
    step="unit stride back",
    bounds="inside beyond",
    ones="lone full",
)
def slice_pairs(s: Subject, choice: Choice) -> Case:
    """The axis, the step, bounds that are clamped and extents of 1 combine freely."""
    axis, step = AXIS_OF[choice["axis"]], {"unit": 1, "stride": 2, "back": -2}[choice["step"]]
    start, end = ((1, -1) if choice["bounds"] == "inside" else (-99, 99))[:: 1 if step > 0 else -1]
    return Case(s.data(with_ones(choice["ones"], [axis], (5, 4, 6))), [start], [end], [axis], [step])


@recipe("Transpose", since=13, until=13, tag="fuzzed")
def empty_beside_ones(s: Subject) -> Case:
    """An empty axis moves like any other, though all others have the extent 1."""
    return Case(s.data((0, 1, 1)), perm=[2, 0, 1])


@recipe("Slice", since=13, tag="fuzzed")
def to_int_min(s: Subject) -> Iterator[Case]:
    least = -_INT64 - 1
    yield Case(s.data((2, 3)), starts=[-1], ends=[least], axes=[1], steps=[1]).named(
        "forward", "A forward slice to the least integer is empty."
    )
    backward = Case(s.data((2, 3)), starts=[3], ends=[least], axes=[1], steps=[-1])
    yield backward.also_dynamic().named("backward", "A backward slice from beyond the axis takes all of it.")


@recipe("Concat", since=13, tag="fuzzed")
def empty_constants(s: Subject) -> Graph:
    """An initializer with no elements still adds its extent along the axis."""
    parts: dict[str, Any] = {
        "A": s.data((1, 0)),
        "B": Const(s.data((1, 0))),
        "C": s.data((0, 0)),
        "D": Const(s.data((1, 0))),
    }
    return Graph("Y = Concat <axis = 0> (A, B, C, D)", "Y", **parts).symbolic(A=["n", 0])
