"""Resize and Upsample."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from onnx import helper

from onnx_conformance.recipes import (
    EVERY,
    FLOATS,
    INF,
    LONG,
    NAN,
    Case,
    Const,
    Graph,
    RecipeBook,
    Setting,
    Subject,
    tensor,
)
from onnx_conformance.recipes.pairs import Choice, pairs
from onnx_conformance.recipes.series import in_turn, name_of
from onnx_conformance.values import Array

recipe = RecipeBook(tag="resizing")

ROUNDINGS = ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
CROP = "tf_crop_and_resize"
_NONE = Const(tensor([], "float32"))


def _resize(s: Subject, x: Array, scales: Sequence[float] | None = None, /, **operands: object) -> Case:
    """A node of any version. Resize 11 takes an empty tensor for an operand that it does not use."""
    if (s.op, s.version) == ("Upsample", 1):
        assert scales is not None
        mode = "bilinear" if operands.get("mode") == "linear" else operands.get("mode")
        return Case(x, height_scale=scales[2], width_scale=scales[3], mode=mode)
    unused = {"roi": _NONE, "scales": _NONE} if (s.op, s.version) == ("Resize", 11) else {}
    given: dict[str, object] = {} if scales is None else {"scales": Setting(tensor(scales, "float32"))}
    if transform := operands.pop("transform", None):
        given["coordinate_transformation_mode"] = transform
    return Case(x, **(unused | given | operands))


def _image(s: Subject, *shape: int) -> Array:
    return s.spread(shape, 1, 4)


def _numbered(s: Subject, *shape: int) -> Array:
    return s.tensor(np.arange(np.prod(shape)).reshape(shape) + 1)


def _rows(s: Subject, height: int, width: int) -> Array:
    """An image whose rows are constant, so that only the length of a resized row matters."""
    return np.repeat(_image(s, 1, 1, height, 1), width, axis=3)


def _whole(s: Subject, *scales: int) -> list[int]:
    """Whole scales, of which the versions without coordinate formulas decide only doubling."""
    return [min(scale, 2) if s.version <= 10 else scale for scale in scales]


def _transforms(s: Subject) -> list[str]:
    extra = {11: ["tf_half_pixel_for_nn"], 19: ["half_pixel_symmetric"]}.get(s.version, [])
    return ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", *extra]


@recipe("Resize", "Upsample", types=EVERY)
def values(s: Subject) -> Case:
    """By default a whole scale repeats each element, bit for bit."""
    return _resize(s, s.data((1, 2, 2, 2)), _whole(s, 1, 1, 2, 3))


@recipe("Resize", "Upsample")
def repeats(s: Subject) -> Iterator[Case]:
    """Nearest interpolation repeats elements along every axis that has a scale."""
    case = _resize(s, s.data((2, 1, 2, 3)), _whole(s, 1, 1, 4, 1), mode="nearest").also_dynamic()
    yield case.named("stated")
    yield _resize(s, s.data((1, 1, 1, LONG)), [1, 1, 1, 2]).named("long")
    yield _resize(s, s.data((0, 1, 2, 2)), [1, 1, 2, 2]).named("empty_batch", "An empty batch stays empty.")
    yield _resize(s, s.data((1, 2, 2, 3)), [1, 1, 1, 1], mode="linear").named(
        "unit", "Scales of 1 change nothing."
    )
    special = _resize(s, s.tensor([[[[-0.0, NAN], [INF, -INF]]]]), [1, 1, 2, 2]).zeros_signed()
    yield special.named("special", "Minus zero, NaN and the infinities are copied unchanged.")
    if s.version > 1:
        yield _resize(s, s.data(3), _whole(s, 4)).named("rank_1")
        yield _resize(s, s.data((2, 2)), _whole(s, 3, 2)).named("rank_2")
        yield _resize(s, s.data((2, 2, 1, 2)), [2, 2, 1, 1]).named("batch_and_channels")
        yield _resize(s, s.data((1, 1, 2, 2, 2)), _whole(s, 1, 1, 2, 1, 3)).named("rank_5")


@recipe("Resize", "Upsample")
def length(s: Subject) -> Iterator[Case]:
    """A fractional length is rounded down."""
    yield _resize(s, _rows(s, 2, 5), [1, 1, 2, 1.75]).named("up")
    yield _resize(s, _rows(s, 2, 5), [1, 1, 1, 1.75], mode="linear").named("linear")
    if s.op == "Resize":
        yield _resize(s, _rows(s, 2, 5), [1, 1, 2, 0.75]).named("down")


@recipe("Resize", "Upsample", until=10)
def unstated(s: Subject) -> Iterator[Case]:
    """The text gives no coordinates; here an index is divided by the scale."""
    yield (
        _resize(s, _image(s, 1, 1, 2, 3), [1, 1, 2, 2], mode="linear")
        .may_ask("resize-unstated-coordinates")
        .named("linear")
    )
    scales = [1, 1, 0.5, 0.5] if s.op == "Resize" else [1, 1, 1.25, 3]
    yield _resize(s, _numbered(s, 1, 1, 4, 4), scales).may_ask("resize-unstated-coordinates").named("nearest")


@recipe("Resize", since=11)
def nearest(s: Subject) -> Iterator[Case]:
    """The source coordinate is rounded as `nearest_mode` says and kept inside the input."""
    for transform in _transforms(s):
        # Each scale is a power of two, so that ties are exact: one axis grows and the other shrinks.
        shape, sizes = ((3, 4), (9, 3)) if transform == "align_corners" else ((2, 8), (8, 4))
        for rounding in (None, *ROUNDINGS[1:]):
            case = _resize(
                s,
                _numbered(s, 1, 1, *shape),
                sizes=[1, 1, *sizes],
                transform=transform,
                nearest_mode=rounding,
            )
            yield case.named(f"{transform}_{rounding or 'default'}")
    x = _numbered(s, 1, 1, 4, 8)
    yield _resize(s, x, [1, 1, 0.5, 0.25]).named(
        "defaults", "By default a tie of half-pixel coordinates goes down."
    )
    yield _resize(s, x, [1, 1, 0.5, 0.25], nearest_mode=ROUNDINGS[0]).named("round_prefer_floor")
    for rounding in ROUNDINGS:
        yield _resize(s, _numbered(s, 1, 1, 3, 7), sizes=[1, 1, 4, 4], nearest_mode=rounding).named(
            f"uneven_{rounding}"
        )


@recipe("Resize", since=11, types=FLOATS)
def linear(s: Subject) -> Case:
    """Linear interpolation weighs the two neighbours on each axis, and repeats the edges."""
    return _resize(s, _image(s, 1, 2, 2, 2), [1, 1, 2, 2], mode="linear")


@recipe("Resize", since=11, types=FLOATS[:3])
def cubic(s: Subject) -> Case:
    """Cubic interpolation weighs four neighbours on each axis, with the coefficient -0.75."""
    return _resize(s, _image(s, 1, 1, 2, 4), [1, 1, 2, 2], mode="cubic")


@recipe("Resize", since=11, types=["uint8", "int8", "int32"], name="linear")
def linear_integers(s: Subject) -> Iterator[Case]:
    """Integers whose weighted averages are whole are interpolated exactly."""
    x = s.integers((1, 1, 2, 3), -7, 7) * s.tensor(16)
    yield _resize(s, x, [1, 1, 2, 2], mode="linear")
    if s.type.name == "uint8":
        case = _resize(s, s.tensor([[[[0, 3], [5, 2]]]]), [1, 1, 2, 2], mode="linear").may_ask(
            "integer-rounding"
        )
        yield case.named("fractional", "The text does not say how an average becomes an integer.")


@recipe("Resize", since=11)
def transform(s: Subject) -> Iterator[Case]:
    """`coordinate_transformation_mode` places the samples, on an axis that grows and on one that shrinks."""
    for mode in ("linear", "cubic"):
        for name in _transforms(s):
            if (
                name != "tf_half_pixel_for_nn"
            ):  # which would move the samples along the batch and channels too
                x = _image(s, 1, 1, 3, 7)
                yield _resize(s, x, sizes=[1, 1, 5, 4], mode=mode, transform=name).named(f"{mode}_{name}")
        yield _resize(s, _image(s, 1, 1, 2, 8), [1, 1, 1.5, 0.625], mode=mode).named(f"{mode}_scales")
        corners = _resize(s, _image(s, 1, 1, 3, 7), [1, 1, 1.5, 0.625], mode=mode, transform="align_corners")
        yield corners.named(
            f"{mode}_corners_by_scales", "The corners align with the whole length of the output."
        )


@recipe("Resize", since=11)
def length_one(s: Subject) -> Iterator[Case]:
    """An output of length 1 samples at 0 under `pytorch_half_pixel`, and at the middle under `half_pixel`."""
    for mode in ("nearest", "linear", "cubic"):
        for name in ("half_pixel", "pytorch_half_pixel"):
            yield _resize(s, _image(s, 1, 1, 4, 4), sizes=[1, 1, 1, 2], mode=mode, transform=name).named(
                f"{mode}_{name}"
            )
    yield _resize(
        s, _image(s, 1, 2, 1, 1), sizes=[1, 2, 2, 3], mode="linear", transform="align_corners"
    ).named("input", "An input of length 1 is repeated.")
    case = _resize(s, _image(s, 1, 1, 3, 3), sizes=[1, 1, 1, 2], mode="linear", transform="align_corners")
    yield case.may_ask("resize-one-corner").named(
        "align_corners", "The formula divides 0 by 0; here that gives 0."
    )


@recipe("Resize", since=11)
def fractional_length(s: Subject) -> Iterator[Case]:
    """Where the length is rounded down, the coordinates here still use the given scale."""
    for name in ("half_pixel", "half_pixel_symmetric")[: 1 + (s.version >= 19)]:
        case = _resize(s, _image(s, 1, 1, 3, 5), [1, 1, 1.5, 0.75], mode="linear", transform=name)
        yield case.may_ask("resize-fractional-length").named(name)


@recipe("Resize", since=19)
def symmetric(s: Subject) -> Case:
    """`half_pixel_symmetric` moves the samples inward where the length is rounded down."""
    # The later samples all fall on equal elements, so that it does not matter which scale spaces them.
    x = s.tensor([[[[1, 2, *[3] * 6], [4, 5, *[6] * 6]]]])
    return _resize(s, x, [1, 1, 1, 0.4375], transform="half_pixel_symmetric", nearest_mode="floor")


@recipe("Resize", since=11)
def weights(s: Subject) -> Iterator[Case]:
    x, sizes = _image(s, 1, 1, 3, 5), [1, 1, 5, 4]
    yield _resize(s, x, sizes=sizes, mode="cubic", cubic_coeff_a=-0.5).named(
        "coefficient", "`cubic_coeff_a` shapes the kernel."
    )
    for name, mode, a in (
        ("cubic", "cubic", None),
        ("coefficient", "cubic", -0.5),
        ("linear", "linear", None),
    ):
        yield _resize(s, x, sizes=sizes, mode=mode, cubic_coeff_a=a, exclude_outside=1).named(
            f"exclude_outside_{name}", "Neighbours outside the input have no weight, and the others sum to 1."
        )
    unused = {"nearest_mode": "ceil", "cubic_coeff_a": -0.5, "extrapolation_value": 9.0}
    yield _resize(s, x, sizes=sizes, mode="linear", roi=[0, 0, 0.25, 0.25, 1, 1, 0.5, 0.75], **unused).named(
        "unused", "`roi` and the attributes of other modes have no effect."
    )


@recipe("Resize", since=11)
def rank(s: Subject) -> Iterator[Case]:
    """Any axis of a tensor of any rank may be interpolated."""
    yield _resize(s, _image(s, 5), sizes=[8], mode="linear").named("1")
    yield _resize(s, _image(s, 3, 4), sizes=[4, 3], mode="linear").also_dynamic().named("2")
    yield _resize(s, _image(s, 3, 4), [2, 0.5], mode="cubic").also_dynamic().named("2_cubic")
    yield _resize(s, _image(s, 1, 2, 3), sizes=[1, 2, 7], mode="linear").named("3")
    yield _resize(s, _image(s, 1, 1, 2, 3, 2), sizes=[1, 1, 3, 2, 4], mode="linear").named("5")
    yield _resize(s, _image(s, 1, 2, 3, 2), sizes=[1, 3, 4, 2], mode="linear").named("channels_last")
    yield _resize(s, _image(s, 1, 2, 2, 2), sizes=[1, 3, 2, 3], mode="linear").named("channels")
    yield _resize(s, _image(s, 1, 1, 1, 30), sizes=[1, 1, 1, LONG], mode="linear").named("long")


@recipe("Resize", since=11, name="nan")
def linear_nan(s: Subject) -> Case:
    """NaN reaches each output that gives it weight."""
    x = s.tensor([[[[1, NAN], [2, 3]], [[4, 5], [6, 7]]]])
    return _resize(s, x, sizes=[1, 2, 1, 1], mode="linear").checks("ieee.nan")


@recipe("Resize", since=11, types=EVERY, over="T2")
def roi(s: Subject) -> Case:
    """`tf_crop_and_resize` spans the region of interest from its start to its end."""
    region = Setting(s.tensor([0, 0, 0.25, 0.125, 1, 1, 0.75, 0.875]))
    return _resize(
        s,
        s.spread((1, 1, 4, 5), 1, 4, "float32"),
        roi=region,
        sizes=[1, 1, 3, 4],
        mode="linear",
        transform=CROP,
    )


@recipe("Resize", since=11)
def crop(s: Subject) -> Iterator[Case]:
    x = _image(s, 1, 1, 4, 5)

    def cropped(region: list[float], sizes: list[int], mode: str = "linear", **more: object) -> Case:
        roi = [0, 0, *region[:2], 1, 1, *region[2:]]
        return _resize(s, x, roi=roi, sizes=[1, 1, *sizes], mode=mode, transform=CROP, **more)

    inside, beyond = [0.1, 0.2, 0.8, 0.9], [-0.3, 0.4, 0.8, 1.45]
    for mode in ("nearest", "linear", "cubic"):
        yield cropped(inside, [3, 4], mode).named(mode, "The region of interest is sampled in each mode.")
        yield cropped(beyond, [3, 4], mode, extrapolation_value=-7.5).named(
            f"extrapolation_{mode}", "A sample outside the input is `extrapolation_value`."
        )
    case = cropped(beyond, [3, 4]).also_dynamic()
    yield case.named("outside", "By default a sample outside the input is 0.")
    yield cropped(inside, [1, 3]).named(
        "length_one", "An output of length 1 samples the middle of the region."
    )
    yield cropped(inside, [4, 5]).named("same_size", "A region is cropped though the size does not change.")
    yield cropped([0.75, 0.875, 0.25, 0.125], [3, 3]).named(
        "mirrored", "A region that ends before it starts is mirrored."
    )
    yield cropped([0.0, 0.0, 1.0, 1.0], [3, 3], extrapolation_value=9.0).named(
        "edges", "A sample on the edge is inside."
    )
    scaled = _resize(s, x, [1, 1, 2, 1], roi=[0, 0, 0.25, 0, 1, 1, 0.75, 1], mode="linear", transform=CROP)
    yield scaled.may_ask("resize-crop-with-scales").named(
        "scales", "Here the region's share shortens the output."
    )


@recipe("Resize", since=18)
def antialias(s: Subject) -> Iterator[Case]:
    """Antialiasing stretches the filter along an axis that shrinks."""
    x = _image(s, 1, 1, 6, 8)
    for mode in ("linear", "cubic"):
        on = {"mode": mode, "antialias": 1}
        yield _resize(s, x, [1, 1, 0.5, 0.25], **on).named(f"{mode}_scales")
        yield _resize(s, x, sizes=[1, 1, 4, 3], **on).named(f"{mode}_sizes")
        yield _resize(s, x, sizes=[1, 1, 4, 3], exclude_outside=1, **on).named(f"{mode}_exclude_outside")
        yield _resize(s, x, sizes=[1, 1, 4, 3], transform="align_corners", **on).named(
            f"{mode}_align_corners"
        )
        yield _resize(s, x, sizes=[1, 1, 4, 3], transform="asymmetric", **on).named(f"{mode}_asymmetric")
        yield _resize(s, x, sizes=[1, 1, 9, 3], **on).named(f"{mode}_one_axis")
        yield _resize(s, _image(s, 1, 1, 2, 3), [1, 1, 2, 2], **on).named(
            f"{mode}_up", "Antialiasing does not affect growth."
        )
    yield _resize(s, x, sizes=[1, 1, 4, 3], mode="cubic", antialias=1, cubic_coeff_a=-0.5).named(
        "coefficient"
    )
    yield _resize(s, _image(s, 1, 1, 4, 4, 4), sizes=[1, 1, 2, 3, 2], mode="linear", antialias=1).named(
        "rank_5"
    )


@recipe("Resize", since=18)
def axes(s: Subject) -> Iterator[Case]:
    """`scales`, `sizes` and `roi` follow the order of `axes`, and other axes stay as they are."""
    x = _image(s, 1, 2, 2, 3)
    yield _resize(s, x, [2, 3], axes=[3, 2]).named("scales")
    yield _resize(s, x, sizes=[2, 3], axes=[3, 2], mode="linear").also_dynamic().named("sizes")
    yield _resize(s, x, [2, 3], axes=[-1, -3]).named("negative_scales")
    yield _resize(s, x, sizes=[5], axes=[-1], mode="linear").named("negative_sizes")
    yield _resize(s, x, [1, 2, 1, 1], axes=[0, 3, 2, 1]).named("all")
    yield _resize(
        s, x, sizes=[4, 3], roi=[0.1, 0.3, 0.6, 0.9], axes=[3, 2], mode="linear", transform=CROP
    ).named("roi")


@recipe("Resize", since=18)
def aspect_ratio(s: Subject) -> Iterator[Case]:
    """One scale, the least or the greatest that `sizes` gives, applies to all the chosen axes."""
    x = _image(s, 1, 1, 2, 4)
    for policy in ("stretch", "not_larger", "not_smaller"):
        kept = {"keep_aspect_ratio_policy": policy}
        yield _resize(s, x, sizes=[3, 2], axes=[2, 3], mode="linear", **kept).also_dynamic().named(policy)
        if policy == "stretch":
            continue
        yield _resize(s, x[0, 0], sizes=[4, 2], **kept).named(f"{policy}_all_axes")
        sizes = [2, 4 if policy == "not_larger" else 1]
        yield _resize(s, _rows(s, 4, 5), sizes=sizes, axes=[2, 3], **kept).named(
            f"{policy}_half", "A length halfway between two integers is rounded up."
        )


_LINEAR, _CUBIC = {"mode": "linear"}, {"mode": "cubic"}
_FLOORED = {"transform": "asymmetric", "nearest_mode": "floor"}
# The shapes of the input and of the output. Most ratios are powers of two, so that the results repeat.
_ENLARGEMENTS: dict[str, tuple[Sequence[int], Sequence[int], dict[str, Any]]] = {
    "linear_channels_last": ((1, 2, 131, 35), (1, 4, 262, 35), _LINEAR),
    "nearest_doubled": ((2, 35, 19, 23), (2, 35, 38, 46), _FLOORED),
    "linear_channels": ((1, 67, 2, 131), (1, 67, 4, 262), _LINEAR),
    "nearest_far_offsets": ((1, 1, 131, 259), (1, 1, 262, 1036), {}),
    "linear_far_offsets": ((1, 1, 262, 518), (1, 1, 131, 259), _LINEAR),
    "nearest_channels_last": ((1, 19, 23, 35), (1, 38, 46, 35), _FLOORED),
    "nearest_uneven": ((1, 16, 67, 263), (1, 16, 101, 131), {}),
    "nearest_3d": ((1, 16, 5, 9, 19), (1, 16, 10, 18, 38), {}),
    "nearest_long": ((1, 1, 66002), (1, 1, 33001), _FLOORED),
    "linear_image": ((1, 1, 131, 133), (1, 1, 262, 266), _LINEAR),
    "linear_corners": ((1, 16, 2, 257), (1, 16, 3, 513), _LINEAR | {"transform": "align_corners"}),
    "linear_uneven": ((1, 1, 1, 1031), (1, 1, 1, 263), _LINEAR),
    "linear_3d": ((1, 2, 2, 2, 1031), (1, 2, 4, 4, 2062), _LINEAR),
    "cubic_image": ((1, 1, 67, 131), (1, 1, 134, 262), _CUBIC),
    "cubic_channels": ((1, 35, 4, 134), (1, 35, 2, 67), _CUBIC | {"exclude_outside": 1}),
    "antialias_linear": ((1, 3, 132, 268), (1, 3, 33, 67), _LINEAR | {"antialias": 1}),
    "antialias_cubic": ((1, 19, 4, 268), (1, 19, 2, 67), _CUBIC | {"antialias": 1}),
    "antialias_channels_last": ((1, 4, 268, 19), (1, 2, 67, 19), _LINEAR | {"antialias": 1}),
    "antialias_wide_filter": ((1, 1, 1, 1280), (1, 1, 1, 10), _LINEAR | {"antialias": 1}),
}


@recipe("Resize", types=["float32", "float16", "uint8"], in_use=True)
def large(s: Subject) -> Iterator[Case]:
    """An image of a real size is resampled up to its last row and its last channel."""
    rows = list(_ENLARGEMENTS.items())
    if s.type.name != "float32":
        rows = rows[: 4 if s.type.is_integer else 2] if s.version >= 19 else []
    for name, (shape, sizes, attributes) in rows[:: 4 if s.version < 19 else 1]:
        windows = 0 if "last" in name else len(shape) - 2
        x = s.repeating(shape, lambda dims: s.integers(dims, 1, 15) * s.tensor(16), windows)
        scales = [size / extent for size, extent in zip(sizes, shape, strict=True)]
        given = {"sizes": sizes} if "uneven" in name or "corners" in name else {"scales": scales}
        yield _resize(s, x, **given, **attributes).named(name).large()


# The extents of two axes, and their scales.
_DIRECTIONS = {
    "up": ((2, 4), (2, 2)),
    "down": ((4, 8), (0.5, 0.5)),
    "mixed": ((2, 8), (4, 0.5)),
    "one_axis": ((3, 2), (1, 4)),
    "from_one": ((1, 4), (4, 2)),
    "to_one": ((4, 2), (0.25, 2)),
}
_PLACINGS = {
    "": "half_pixel",
    "asymmetric": "asymmetric",
    "corners": "align_corners",
    "pytorch": "pytorch_half_pixel",
    "symmetric": "half_pixel_symmetric",
    "crop": CROP,
}
_AXES = {"": (0, 1, 2, 3), "axes": (2, 3), "reversed": (-1, -2)}


def _is_settled(choice: Choice) -> bool:
    """Whether the text decides the result, and no rounding of a coordinate does."""
    direction, mode, placing, given = (choice[name] for name in ("direction", "mode", "placing", "given"))
    if placing in ("corners", "crop") and mode in ("floor", "ceil"):
        return False
    if (placing, direction) in (("corners", "to_one"), ("crop", "from_one")) or (placing, given) == (
        "crop",
        "scales",
    ):
        return False
    if given.startswith("not_") and not (choice["axes"] and direction in ("up", "down")):
        return False
    filter_ = choice.get("filter", "")
    return not filter_ or mode == "cubic" or (mode == "linear" and filter_ != "inside")


def _chosen(choice: Choice, channels: int) -> tuple[Sequence[int], dict[str, Any], dict[str, Any]]:
    """The input's shape, the other inputs and the attributes of a choice."""
    (height, width), factors = _DIRECTIONS[choice["direction"]]
    shape, scales, axes = (1, channels, height, width), (1, 1, *factors), _AXES[choice["axes"]]
    mode, given = choice["mode"], choice["given"]
    attributes: dict[str, Any] = {"mode": mode} if mode in ("linear", "cubic") else {"nearest_mode": mode}
    attributes["coordinate_transformation_mode"] = _PLACINGS[choice["placing"]]
    attributes |= {"axes": axes} if choice["axes"] else {}
    attributes |= {"antialias": 1} if "antialias" in choice.get("filter", "") else {}
    attributes |= {"exclude_outside": 1} if "inside" in choice.get("filter", "") else {}
    sizes = [int(shape[axis] * scales[axis]) for axis in axes]
    if given.startswith("not_"):  # the policy overrules one of the two sizes
        attributes["keep_aspect_ratio_policy"] = given
        sizes[0] += 1 if given == "not_larger" else -1
    inputs: dict[str, Any] = {"sizes": sizes}
    if given == "scales":
        inputs = {"scales": [float(scales[axis]) for axis in axes]}
    if choice["placing"] == "crop":
        inputs["roi"] = [ends[axis] for ends in ((0, 0, 0.11, 0.07), (1, 1, 0.83, 0.96)) for axis in axes]
    return shape, inputs, attributes


@recipe("Resize", since=19, name="pairs")
def resize_pairs(s: Subject) -> Iterator[Case]:
    """The ways to interpolate, to place the samples and to state the size combine freely."""
    factors = {
        "mode": ("linear", "cubic", *ROUNDINGS[1:]),
        "direction": tuple(_DIRECTIONS),
        "placing": tuple(_PLACINGS),
        "given": ("sizes", "scales", "not_larger", "not_smaller"),
        "axes": tuple(_AXES),
        "filter": ("", "antialias", "inside", "antialias_inside"),
    }
    # A region is cropped in each mode even along an axis that keeps its length.
    kept = {"direction": "one_axis", "placing": "crop", "given": "sizes", "axes": ""}
    cropped = [{"mode": mode, **kept, "filter": ""} for mode in ("linear", "cubic", ROUNDINGS[0])]
    chosen = list(pairs(factors, _is_settled))
    for choice in chosen + [choice for choice in cropped if choice not in chosen]:
        shape, inputs, attributes = _chosen(choice, 1)
        yield Case(_image(s, *shape), **inputs, **attributes).named(name_of(choice)).tagged("pairs")


@recipe("Resize", in_use=True)
def blocked(s: Subject) -> Iterator[Graph]:
    """The attributes keep their meaning after a convolution, which may leave its channels in blocks."""
    factors = {
        "mode": ("floor", "linear", "round_prefer_floor"),
        "direction": ("up", "one_axis"),
        "placing": ("asymmetric", "", "corners"),
        "given": ("scales", "sizes"),
        "axes": ("", "reversed") if s.has("axes") else ("",),
    }
    for choice in pairs(factors, _is_settled):
        shape, inputs, attributes = _chosen(choice, 32)
        operands = ["H", "", "scales"] if "scales" in inputs else ["H", "", "", "sizes"]
        nodes = [
            helper.make_node("Conv", ["X", "W"], ["H"]),
            helper.make_node("Resize", operands, ["Y"], **attributes),
        ]
        case = Graph(nodes, "Y", X=s.whole(shape, 9), W=Const(s.whole((32, 32, 1, 1), 3)), **inputs)
        yield case.named(name_of(choice)).large()


@recipe("Resize", in_use=True)
def later_runs(s: Subject) -> Iterator[Case]:
    """Each run places its samples by its own extents, scales, sizes and region."""
    shapes = [(1, 1, 2, 4), (1, 1, 2, 4), (1, 1, 4, 2), (2, 1, 4, 4), (1, 2, 1, 2)]
    ways: dict[str, dict[str, Any]] = {"nearest": {}, "linear": _LINEAR, "cubic": _CUBIC}
    ways |= {"antialias": _LINEAR | {"antialias": 1}} if s.has("antialias") else {}
    for name, way in ways.items():
        runs = (_resize(s, _image(s, *shape), [1, 1, 2, 0.5], **way) for shape in shapes)
        yield in_turn(runs).named(f"{name}_shapes")
        scales = ([1, 1, 2, 0.5], [1, 1, 0.5, 2], [1, 1, 1, 1], [1, 1, 2, 1])
        yield in_turn(_resize(s, _image(s, *shapes[0]), each, **way) for each in scales).named(
            f"{name}_scales"
        )
        runs = (
            _resize(s, _image(s, *shape), sizes=[1, 1, 4, 2], **way) for shape in [*shapes[:3], (1, 1, 8, 1)]
        )
        yield in_turn(runs).named(f"{name}_to_one_size")
    sizes = ([1, 1, 3, 5], [1, 1, 5, 3], [1, 1, 1, 2])
    yield in_turn(_resize(s, _image(s, *shapes[0]), sizes=each, **_LINEAR) for each in sizes).named("sizes")
    regions = ([0, 0, 0.1, 0.2, 1, 1, 0.8, 0.9], [0, 0, -0.3, 0.4, 1, 1, 0.8, 1.45])
    runs = (
        _resize(s, _image(s, 1, 1, 4, 5), roi=roi, sizes=[1, 1, 3, 4], transform=CROP, **_LINEAR)
        for roi in regions
    )
    yield in_turn(runs).named("roi")
    if s.has("axes"):
        kept = {"sizes": [4, 4], "axes": [2, 3], "keep_aspect_ratio_policy": "not_larger"}
        images = (_image(s, 1, 1, *extents) for extents in ((2, 1), (1, 2), (8, 4)))
        yield in_turn(_resize(s, x, **kept, **_LINEAR) for x in images).named("aspect_ratio")


@recipe("Resize", since=19, tag="fuzzed")
def empty_batch_by_sizes(s: Subject) -> Case:
    """An empty batch stays empty when `sizes` states its extent."""
    return Case(s.numbers((0, 1, 2)), sizes=[0, 1, 4])
