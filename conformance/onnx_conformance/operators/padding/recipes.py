"""Operators that surround or mask a tensor's elements with others."""

from collections.abc import Iterator, Sequence

import numpy as np

from onnx_conformance.recipes import INF, Case, Const, RecipeBook, Subject
from onnx_conformance.recipes.movement import INDEX_TYPES, Draw, about_shapes, floats, moves_data, setting
from onnx_conformance.recipes.pairs import pairs
from onnx_conformance.recipes.series import in_turn, name_of
from onnx_conformance.values import Array

recipe = RecipeBook(tag="padding")


def _pad(s: Subject, data: Array, pads: Sequence[int], value: Array | None = None, **named: object) -> Case:
    """A Pad node, under the names that the subject's version has.

    Version 1 describes two layouts of its list. They agree on a vector, and on [a, b, b, c] for a matrix.
    """
    named["paddings" if s.has("paddings") else "pads"] = pads
    if value is not None:
        named["value" if s.has("value") else "constant_value"] = Const(value)
    return Case(data, **named).tagged("shape")


def _modes(s: Subject) -> list[str]:
    return ["edge", "reflect", "wrap"] if s.version >= 19 else ["edge", "reflect"]


@moves_data(recipe, "Pad")
def pad(s: Subject, draw: Draw, n: int) -> Case:
    """The data stands unchanged between copies of the constant."""
    is_float32_attribute = s.has("value") and s.type.name == "float64"
    return _pad(s, draw((n,)), [1, 3], floats(s) if is_float32_attribute else draw(()))


@recipe("Pad", types=["float32", "int8", "bool", "string"])
def default_value(s: Subject) -> Case:
    """Without a constant, the padding is zero, false or the empty string."""
    return _pad(s, s.data((2, 2)), [0, 1, 1, 2])


@recipe("Pad", types=["float8e8m0"])
def no_zero(s: Subject) -> Case:
    """A type without a zero is padded with its least value."""
    return _pad(s, s.data(2), [1, 0]).asks("zero-of-type")


@recipe("Pad")
def constant(s: Subject) -> Iterator[Case]:
    x, value = s.data((2, 3)), s.data(())
    named = _pad(s, x, [1, 2, 2, 0], value, mode="constant").also_dynamic()
    yield named.named("mode", "Mode `constant` fills the corners too.")
    layout = _pad(s, x, [1, 2, 0, 3], value).may_ask("pad-1-layout")
    yield layout.named("layout", "The list holds every axis's first count, and then every axis's last.")
    yield _pad(s, x, [0, 0, 0, 0], value).named("nothing", "Counts of zero leave the tensor unchanged.")
    yield _pad(s, s.data(2), [1, 1], s.tensor(-INF)).named("minus_infinity", "The constant may be infinite.")
    yield _pad(s, s.data((0, 2)), [1, 0, 0, 1], value).named("empty", "An empty axis may be padded.")
    if s.version >= 2:
        deep = _pad(s, s.data((1, 2, 1, 2)), [1, 0, 0, 1, 0, 1, 1, 0], value)
        yield deep.named("rank_4", "The batch and channel axes are padded like any other.")
    if s.version >= 11:
        fed = Case(x, pads=[0, 1, 1, 0], constant_value=value)
        yield fed.named("as_input", "The constant may be a graph input.")


@recipe("Pad", name="mode")
def pad_mode(s: Subject) -> Iterator[Case]:
    for mode in _modes(s):
        case = _pad(s, s.data((3, 4)), [1, 2, 2, 3], mode=mode)
        yield case.named(mode, f"Mode `{mode}` pads both ends of each axis, and the corners between them.")
        if mode != "reflect":
            wide = _pad(s, s.data(2), [5, 3], mode=mode)
            yield wide.named(f"{mode}_wide", f"Mode `{mode}` may add more elements than the axis has.")
    beyond = _pad(s, s.data(3), [4, 3], mode="reflect").asks("pad-reflect-beyond-axis")
    yield beyond.named("reflect_wide", "A reflection that reaches the far end turns back again.")
    unused = _pad(s, s.data(3), [2, 1], s.data(()), mode="edge")
    yield unused.named("constant_unused", "The constant has no part in another mode.")


@recipe("Pad", types=["int64", "uint8"], name="mode")
def pad_mode_of_integers(s: Subject) -> Iterator[Case]:
    """Elements of another width are copied into the padding whole."""
    for mode in _modes(s):
        yield _pad(s, s.data((2, 3)), [1, 2, 0, 1], mode=mode).named(mode)


@recipe("Pad", since=2)
def negative(s: Subject) -> Iterator[Case]:
    x = s.data((3, 5))
    yield _pad(s, x, [-1, -2, 0, -1]).named("removes", "A negative count removes elements.")
    yield _pad(s, x, [1, -2, -1, 2], s.data(())).named("mixed", "One end may shrink while the other grows.")
    yield _pad(s, x, [0, -2, 0, -3]).named("all", "Every element of an axis may be removed.")
    mirrored = _pad(s, x, [0, -1, 0, 2], mode="reflect")
    yield mirrored.named("reflect", "One end is reflected while the other is removed.")
    if s.version >= 19:
        wrapped = _pad(s, s.data(4), [-1, 2], mode="wrap").asks("pad-removal-order")
        yield wrapped.named("wrap", "Elements are removed before the rest wraps around.")


@recipe("Pad", types=INDEX_TYPES, over="Tind", since=18, name="axes")
def pad_axes(s: Subject) -> Iterator[Case]:
    x = floats(s, 2, 1, 3)
    both = _pad(s, x, [1, 0, 2, 1], floats(s), axes=setting(s, [2, 0])).also_dynamic()
    last = _pad(s, x, [2, 1], axes=setting(s, [-1]), mode="reflect")
    if s.type.name == "int32":  # upstream's inference reads constant axes as int64, though Tind allows both
        both, last = both.despite_checker(), last.despite_checker()
    yield both.named("descending", "Each count belongs to the axis at its own place in `axes`.")
    yield last.named("negative", "An axis may count from the back, and the constant before it be left out.")


@recipe("Pad", since=18, tag="lookalikes")
def all_axes_permuted(s: Subject) -> Case:
    """`axes` may name every axis, in another order."""
    return Case(s.data((2, 2)), pads=[1, 0, 2, 0], axes=[1, 0]).tagged("shape")


@moves_data(recipe, "CenterCropPad")
def center_crop_pad(s: Subject, draw: Draw, n: int) -> Case:
    """One axis is cropped about its centre while another is padded with zeros."""
    return Case(draw((3, n)), shape=[1, n + 2]).tagged("shape")


@recipe("CenterCropPad", types=INDEX_TYPES, over="Tind")
@about_shapes
def centre(s: Subject) -> Iterator[Case]:
    def to(shape: list[int], axes: list[int] | None = None) -> Case:
        return Case(floats(s, 5, 2, 4), shape=setting(s, shape), axes=axes)

    yield to([2, 1, 3]).also_dynamic().named("crop_odd", "An odd excess loses one element more at the back.")
    yield to([6, 5, 4]).also_dynamic().named("pad_odd", "An odd shortfall gains one zero more at the back.")
    yield to([5, 2, 4]).named("unchanged", "The input's own shape leaves it unchanged.")
    yield to([3], [1]).named("axes", "An axis that `axes` does not name is unchanged.")
    yield to([7, 2], [-1, 0]).named("axes_negative", "Each extent belongs to its own entry of `axes`.")
    yield to([0], [0]).named("to_empty", "An axis may be cropped to nothing.")
    yield Case(floats(s, 0, 2), shape=setting(s, [2, 2])).named("from_empty", "An empty axis becomes zeros.")


@recipe("CenterCropPad", tag="lookalikes")
def square_axes(s: Subject) -> Iterator[Case]:
    """`axes` may name every axis, in another order."""
    yield Case(s.data((4, 4)), [2, 3], axes=[1, 0]).named("permuted").tagged("shape")
    negative = Case(s.data((4, 4)), [2], axes=[-1]).tagged("shape")
    yield negative.named("negative", "A lone axis of -1 is the last one.")


@moves_data(recipe, "Trilu")
def trilu(s: Subject, draw: Draw, n: int) -> Case:
    """The elements on and above diagonal k are kept."""
    return Case(draw((3, n)), k=-2 if s.type.kind == "string" else -1)  # no string is known to be zero


@recipe("Trilu", types=["string"])
def cleared(s: Subject) -> Case:
    """A string that is not kept becomes empty."""
    return Case(s.data((2, 2))).asks("zero-of-type")


@recipe("Trilu", types=["float32", "int64"])
def triangle(s: Subject) -> Iterator[Case]:
    wide, tall = s.data((3, 4)), s.data((4, 2))
    yield Case(wide).named("default", "By default the main diagonal and all above it are kept.")
    for upper, side, where in ((1, "upper", "above"), (0, "lower", "below")):
        yield Case(tall, upper=upper).named(side, f"The main diagonal and all {where} it are kept.")
        for k in (1, -1, 9, -9, 2**32, -(2**32)):
            name = f"{side}_k_{k}".replace("-", "minus_")
            case = Case(wide, k=k, upper=upper).named(name, f"Diagonal {k} and all {where} it are kept.")
            yield case.also_dynamic() if k == 1 else case
    yield Case(s.data((2, 2, 2, 3)), k=1).named("batch", "Each matrix of a batch is masked alike.")
    yield Case(s.data((2, 0, 3))).named("empty", "An empty tensor keeps its shape.")
    yield Case(s.data((1, 4)), k=1, upper=0).named("one_row", "A single row is a matrix too.")


@recipe("Trilu")
def masks_non_finite(s: Subject) -> Case:
    """An infinity outside the triangle becomes zero, which multiplying by a mask would miss."""
    return Case(s.tensor([[1, 2], [-INF, 3]]))


_MARGINS = {
    "image": ((1, 19, 67, 69), [0, 0, 3, 2, 0, 0, 1, 4]),
    "channels_last": ((1, 35, 37, 67), [0, 2, 1, 0, 0, 1, 3, 0]),
    "long": ((66001,), [1031, 259]),
    "every_axis": ((5, 35, 263), [1, 17, 131, 2, 1, 67]),
}


@recipe("Pad", types=["float32", "float16", "uint8", "int64"], since=19, until=19)
@recipe("Pad", since=25)
def large(s: Subject) -> Iterator[Case]:
    """Every row of a real tensor is copied whole, and padded at both ends."""
    modes, is_main = ["constant", *_modes(s)], (s.type.name, s.version) == ("float32", 19)
    for i, (name, (shape, pads)) in enumerate(_MARGINS.items()):
        for j, mode in enumerate(modes):
            if is_main or (i % 2 and (i + j + s.type.bits // 8) % len(modes) == 0):
                value = s.data(()) if mode == "constant" else None
                x = s.repeating(shape, s.data)
                yield _pad(s, x, pads, value, mode=mode).named(f"{mode}_{name}").large()


@recipe("Pad", since=19, until=19, name="pairs")
def pad_pairs(s: Subject) -> Iterator[Case]:
    """The mode, the axes that are padded and the signs of the counts combine freely, beside extents of 1."""
    chosen = {"last": [2], "first": [0], "middle": [1], "ends": [2, 0]}
    counts = {"both": (2, 1), "before": (1, 0), "shifted": (-1, 1), "cut": (0, -1)}
    factors = {
        "mode": ("constant", *_modes(s)),
        "padded": tuple(chosen),
        "counts": tuple(counts),
        "others": ("", "ones"),
        "axes": ("", "axes"),
    }
    # The text leaves open whether a removed element may wrap around.
    for choice in pairs(factors, lambda choice: (choice["mode"], choice["counts"]) != ("wrap", "shifted")):
        axes = chosen[choice["padded"]]
        x = s.data([3 if axis in axes else 1 if choice["others"] else 2 for axis in range(3)])
        listed = axes if choice["axes"] else range(3)
        pads = [count if axis in axes else 0 for count in counts[choice["counts"]] for axis in listed]
        case = _pad(s, x, pads, s.data(()), mode=choice["mode"], axes=axes if choice["axes"] else None)
        yield case.named(name_of(choice)).tagged("pairs")


@recipe("Pad", in_use=True)
def later_runs(s: Subject) -> Iterator[Case]:
    """Each run pads its own extents by its own counts, axes and constant."""
    counts = ([1, 0, 0, 2], [0, 2, 1, 0], [0, 0, 0, 0], [2, -1, 1, 0])
    for mode in ["constant", *_modes(s)]:
        yield in_turn(_pad(s, s.data((3, 3)), pads, mode=mode) for pads in counts).named(f"{mode}_pads")
        runs = (_pad(s, s.data(dims), counts[0], mode=mode) for dims in ((2, 3), (2, 3), (3, 4), (4, 3)))
        yield in_turn(runs).named(f"{mode}_shapes")
    yield in_turn(Case(s.data(2), [1, 2], s.data(())) for _ in range(2)).named("value")
    if s.has("axes"):
        yield in_turn(Case(s.data((2, 2)), [1, 2], axes=[axis]) for axis in (0, 1, -2)).named("axes")


@recipe("Trilu", types=["float32", "bool"], name="large")
def large_triangle(s: Subject) -> Iterator[Case]:
    """The diagonal is found in every matrix of a batch, and far along a wide or a tall one."""
    rows = (
        ("batch", (259, 5, 9), 1, 1),
        ("wide", (5, 66001), 65537, 0),
        ("tall", (4099, 9), -4001, 1),
        ("mask", (1, 35, 37), 0, 0),
    )
    for name, shape, k, upper in rows[:: 1 if s.type.is_float else 3]:
        x = np.ones(shape, bool) if s.type.kind == "bool" else s.whole(shape, 99)
        yield Case(x, k=k, upper=upper).named(name).large()


@recipe("Trilu", name="later_runs")
def later_triangles(s: Subject) -> Iterator[Case]:
    """Each run has its own diagonal and extents, and masks a constant afresh."""
    runs = (((3, 4), 0), ((3, 4), 0), ((3, 4), 2), ((4, 3), 2), ((2, 5), -1))
    yield in_turn(Case(s.data(shape), k=k) for shape, k in runs).named("fed")
    weights = Const(s.data((3, 3)))
    yield in_turn(Case(weights, k=k, upper=0) for k in (1, -1, 2)).named("constant")


@recipe("CenterCropPad", name="large")
def large_centre(s: Subject) -> Case:
    """A real image is cropped along one axis and padded along another."""
    return Case(s.repeating((259, 131, 3), s.data), [224, 224], axes=[0, 1]).large()


@recipe("CenterCropPad", name="later_runs")
def later_centres(s: Subject) -> Iterator[Case]:
    """An axis that one run crops, the next may pad."""
    yield in_turn(Case(s.data(dims), [3, 3]) for dims in ((5, 2), (5, 2), (2, 5), (3, 3))).named("shapes")
    yield in_turn(Case(s.data((3, 3)), target) for target in ([5, 2], [2, 5], [3, 3])).named("targets")
