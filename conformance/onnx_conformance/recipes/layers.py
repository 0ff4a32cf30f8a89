"""Windows at real sizes, in pairs of attributes and over several runs, for convolution and pooling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from onnx_conformance.recipes.pairs import Choice
from onnx_conformance.recipes.series import name_of


@dataclass(frozen=True)
class WindowLayer:
    """The shape of an input, and the windows over it. Only a convolution has `maps`."""

    name: str
    shape: tuple[int, ...]
    maps: int
    kernel: tuple[int, ...]
    attributes: Mapping[str, Any]

    @property
    def rank(self) -> int:
        return len(self.kernel)

    @property
    def depth(self) -> int:
        """The channels that one map sees."""
        return self.shape[1] // int(self.attributes.get("group", 1))

    def runs(self) -> list["WindowLayer"]:
        """Itself twice; then larger, with its extents reversed, with another batch alone, and smaller."""
        batch, channels, *sizes = self.shape
        shapes = [
            self.shape,
            self.shape,
            (batch + 1, channels, *(size + 1 for size in sizes)),
            (batch, channels, *sizes[::-1]),
            (batch + 2, channels, *sizes[::-1]),
            (batch, channels, *(size - 1 for size in sizes)),
        ]
        return [replace(self, shape=shape) for shape in shapes]


def layer(
    name: str, shape: Sequence[int], maps: int, kernel: Sequence[int], **attributes: Any
) -> WindowLayer:
    return WindowLayer(name, tuple(shape), maps, tuple(kernel), attributes)


# A level gives a value for each of three axes. Fewer axes take the last ones.
KERNELS = {"k3": (3, 3, 3), "k1": (1, 1, 1), "k2x5": (2, 2, 5), "k3x2": (1, 3, 2)}
STRIDES = {"": (1, 1, 1), "s2": (2, 2, 2), "s1x3": (2, 1, 3)}
DILATIONS = {"": (1, 1, 1), "d2": (2, 2, 2), "d2x1": (1, 2, 1)}
AUTO_PADS = {"upper": "SAME_UPPER", "lower": "SAME_LOWER", "valid": "VALID"}
WINDOW_FACTORS: dict[str, Sequence[str]] = {
    "kernel": tuple(KERNELS),
    "stride": tuple(STRIDES),
    "dilation": tuple(DILATIONS),
    "padding": ("padded", "", "lopsided", *AUTO_PADS),
}
# `tight` has room for one window along each axis, and `thin` is one element wide.
SMALL_FACTORS: dict[str, Sequence[str]] = {"rank": ("2d", "1d", "3d"), "extent": ("", "tight", "thin")}

# Channels, maps and groups. A blocked layout needs a multiple of 16 or of 4, or less than one block.
WIDE_CHANNELS = {
    "c32": (32, 48, 1),
    "depthwise": (32, 32, 32),
    "stem": (3, 32, 1),
    "c20": (20, 19, 1),
    "grouped": (32, 32, 2),
}
FEW_CHANNELS = {"": (2, 3, 1), "single": (1, 1, 1), "grouped": (4, 2, 2), "multiplier": (2, 4, 2)}


def crossed(choice: Choice, *, wide: bool, least_pad: int = 0) -> WindowLayer:
    """The layer of a choice among the factors above, and among `channels` and `batch`.

    `padded` is half the kernel on both sides. `lopsided` pads the beginning of one axis and the end of the
    next, by one less than the kernel but by `least_pad` or more.
    """
    rank = int(choice.get("rank", "2d")[0])
    kernel, strides, dilations = (
        table[choice[factor]][-rank:]
        for factor, table in (("kernel", KERNELS), ("stride", STRIDES), ("dilation", DILATIONS))
    )
    attributes: dict[str, Any] = {"strides": strides, "dilations": dilations}
    attributes = {name: list(values) for name, values in attributes.items() if max(values) > 1}
    before = after = [0] * rank
    if choice["padding"] in AUTO_PADS:
        attributes["auto_pad"] = AUTO_PADS[choice["padding"]]
    elif choice["padding"] == "padded":
        before = after = [max(k // 2, least_pad) for k in kernel]
        attributes["pads"] = before + after
    elif choice["padding"] == "lopsided":
        before, after = (
            [max(k - 1, least_pad) * ((i + end) % 2) for i, k in enumerate(kernel)] for end in (1, 0)
        )
        attributes["pads"] = before + after
    reaches = [(k - 1) * d + 1 for k, d in zip(kernel, dilations, strict=True)]
    sizes = [max(reach - b - a, 1) for reach, b, a in zip(reaches, before, after, strict=True)]
    if wide:
        sizes = [5, 6, 21][-rank:]
    elif choice["extent"] != "tight":
        sizes = [reach + room for reach, room in zip(reaches, (0, 1, 3)[-rank:], strict=True)]
        sizes[-1] = 1 if choice["extent"] == "thin" else sizes[-1]
    channels, maps, group = (WIDE_CHANNELS if wide else FEW_CHANNELS)[choice["channels"]]
    attributes |= {"group": group} if group > 1 else {}
    return layer(
        name_of(choice), (2 if choice.get("batch") else 1, channels, *sizes), maps, kernel, **attributes
    )


def fits(choice: Choice) -> bool:
    """Whether each level of a choice has an effect, and the input has room for a window."""
    kernel, padding, rank = choice["kernel"], choice["padding"], choice.get("rank")
    if choice["dilation"] and (kernel == "k1" or (rank, choice["dilation"]) == ("1d", "d2x1")):
        return False
    spans_one = kernel == "k1" or padding in ("upper", "lower")
    return choice.get("extent") != "thin" or spans_one or (padding == "padded" and choice["dilation"] != "d2")


def is_common(choice: Choice) -> bool:
    """Whether a choice `fits` and has no dilation beside SAME, whose refusal would hide its other pairs."""
    return fits(choice) and not (choice["dilation"] and choice["padding"] in ("upper", "lower"))


def covers(choice: Choice) -> bool:
    """Whether no stride is longer than the kernel, so that SAME cannot ask for negative padding."""
    return choice["kernel"] in ("k3", "k2x5") or not choice["stride"]


_HALO = {"pads": [1] * 4}
# Layers as networks have them. Each passes a threshold of its own: of channels, maps, rows or offsets.
CONVOLUTIONS = (
    layer("winograd", (1, 64, 29, 31), 64, (3, 3), **_HALO),
    layer("deep", (1, 131, 5, 9), 19, (3, 3), **_HALO),
    layer("many_maps", (1, 19, 5, 9), 259, (3, 3)),
    layer("all_axes", (3, 35, 19, 37), 67, (3, 3), **_HALO),
    layer("far_offsets", (1, 1, 259, 263), 2, (3, 3), **_HALO),
    layer("long_rows", (1, 4, 3, 1031), 16, (3, 3), **_HALO),
    layer("many_images", (37, 16, 3, 3), 16, (2, 2)),
    layer("stem", (1, 3, 67, 69), 64, (7, 7), strides=[2, 2], pads=[3] * 4),
    layer("patches", (1, 3, 48, 80), 35, (16, 16), strides=[16, 16]),
    layer("pointwise", (1, 144, 19, 23), 80, (1, 1)),
    layer("pointwise_deep", (2, 1031, 1, 3), 19, (1, 1)),
    layer("pointwise_blocks", (2, 528, 7, 7), 272, (1, 1), strides=[2, 2]),
    layer("one_pixel", (1, 256, 1, 1), 67, (3, 3), **_HALO),
    layer("whole_rows", (1, 1, 131, 67), 19, (3, 67)),
    layer("depthwise", (1, 144, 29, 31), 144, (3, 3), group=144, **_HALO),
    layer("depthwise_odd", (2, 67, 11, 37), 67, (3, 3), group=67, strides=[2, 2], **_HALO),
    layer("depthwise_5x5", (1, 48, 7, 19), 48, (5, 5), group=48, pads=[2] * 4),
    layer("depthwise_column", (1, 17, 37, 1), 17, (3, 3), group=17, **_HALO),
    layer("multiplier", (1, 16, 9, 19), 32, (3, 3), group=16, strides=[2, 2], **_HALO),
    layer("small_groups", (2, 32, 5, 5), 32, (3, 3), group=8),
    layer("1d", (2, 80, 1031), 35, (3,), strides=[2], pads=[1, 1]),
    layer("1d_long_kernel", (1, 1, 66001), 3, (259,), strides=[160]),
    layer("1d_depthwise", (1, 67, 263), 67, (31,), group=67, pads=[30, 0]),
    layer("1d_dilated", (1, 16, 531), 16, (3,), dilations=[128], pads=[128, 128]),
    layer("3d", (1, 16, 5, 9, 19), 19, (3, 3, 3), strides=[2, 1, 1], pads=[1, 0, 0, 1, 0, 1]),
    layer("3d_depthwise", (1, 16, 4, 11, 19), 16, (3, 3, 3), group=16),
)
# Under SAME, a stride makes the padding depend on the extents of each run.
RERUN = (
    layer("padded", (1, 2, 3, 4), 2, (3, 3), **_HALO),
    layer("upper", (1, 2, 3, 4), 2, (3, 3), strides=[2, 2], auto_pad="SAME_UPPER"),
    layer("lower_1d", (1, 2, 7), 2, (4,), strides=[3], auto_pad="SAME_LOWER"),
    layer("3d", (1, 1, 3, 3, 4), 1, (2, 2, 2), strides=[1, 2, 2]),
    layer("blocked", (1, 16, 2, 3), 16, (3, 3), strides=[2, 2], auto_pad="SAME_LOWER"),
)
