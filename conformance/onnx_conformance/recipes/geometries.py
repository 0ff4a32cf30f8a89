"""Arrangements of sliding windows, which the recipes of convolution and pooling share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from onnx_conformance.recipes import Case, Subject

# Questions that only some versions leave open, so that one case is normative in the others.
VERSION_QUESTIONS = ("same-padding-with-stride", "averagepool-11-auto-pad", "convtranspose-odd-padding")


@dataclass(frozen=True)
class Geometry:
    name: str
    purpose: str
    sizes: tuple[int, ...]
    kernel: tuple[int, ...]
    attributes: Mapping[str, Any]

    def labelled(self, case: Case) -> Case:
        return case.named(self.name, self.purpose).may_ask(*VERSION_QUESTIONS)


def geometry(name: str, purpose: str, sizes: list[int], kernel: list[int], **attributes: Any) -> Geometry:
    return Geometry(name, purpose, tuple(sizes), tuple(kernel), attributes)


EXPLICIT = (
    geometry(
        "strides", "Each axis has its own stride, and a remainder is dropped.", [6, 7], [3, 2], strides=[2, 3]
    ),
    geometry(
        "wide_stride", "A stride longer than the kernel skips elements.", [5, 6], [1, 2], strides=[2, 4]
    ),
    geometry("pads", "`pads` lists every beginning and then every end.", [3, 3], [3, 3], pads=[0, 1, 2, 0]),
    geometry(
        "even_pads",
        "Padding of one all round keeps the size of a 3 by 3 kernel's input.",
        [3, 4],
        [3, 3],
        pads=[1] * 4,
    ),
    geometry("end_pads", "Padding may lie at the ends alone.", [3, 3], [2, 3], pads=[0, 0, 1, 2]),
    geometry("dilations", "Each axis has its own dilation.", [6, 5], [2, 2], dilations=[3, 2]),
    geometry(
        "strides_pads",
        "Windows start at the beginning of the padding.",
        [5, 6],
        [3, 3],
        strides=[2, 2],
        pads=[1, 0, 1, 2],
    ),
    geometry(
        "strides_pads_dilations",
        "Strides, pads and dilations apply together.",
        [6, 7],
        [2, 3],
        strides=[2, 3],
        pads=[1, 2, 0, 1],
        dilations=[3, 2],
    ),
    geometry("whole", "A kernel as large as the input gives one element.", [3, 4], [3, 4]),
    geometry(
        "over_pads",
        "A kernel larger than the input fits once padding is added.",
        [2, 1],
        [3, 3],
        pads=[1] * 4,
    ),
    geometry("1d", "There may be one spatial axis.", [9], [3], strides=[2], pads=[2, 1]),
    geometry("1d_dilated", "One spatial axis may be dilated.", [9], [3], dilations=[2], pads=[1, 0]),
    geometry(
        "3d",
        "There may be three spatial axes.",
        [3, 4, 3],
        [2, 3, 2],
        strides=[1, 2, 1],
        pads=[1, 0, 0, 0, 1, 0],
    ),
    geometry("3d_dilated", "Three spatial axes may be dilated.", [4, 3, 5], [2, 2, 2], dilations=[2, 1, 3]),
)
AUTOMATIC = (
    geometry(
        "notset",
        "With `auto_pad` NOTSET the pads count.",
        [3, 3],
        [2, 2],
        auto_pad="NOTSET",
        pads=[1, 0, 0, 1],
    ),
    geometry("valid", "VALID adds no padding.", [6, 4], [3, 2], auto_pad="VALID", strides=[2, 1]),
    geometry(
        "valid_remainder",
        "VALID keeps every window that fits.",
        [5, 7],
        [3, 3],
        auto_pad="VALID",
        strides=[2, 3],
    ),
    geometry(
        "valid_dilated",
        "VALID measures the dilated kernel.",
        [5, 6],
        [2, 2],
        auto_pad="VALID",
        dilations=[2, 3],
    ),
    *(
        geometry(f"{mode.lower()}{suffix}", f"{mode} {purpose}", sizes, kernel, auto_pad=mode, **attributes)
        for mode, end in (("SAME_UPPER", "end"), ("SAME_LOWER", "beginning"))
        for suffix, purpose, sizes, kernel, attributes in (
            ("", f"puts the odd element of padding at the {end}.", [3, 4], [2, 4], {}),
            ("_strided", "pads as much as the strided windows need.", [4, 6], [3, 4], {"strides": [2, 3]}),
            ("_remainder", "rounds the number of strided windows up.", [5, 7], [2, 3], {"strides": [2, 3]}),
            ("_dilated", "sizes the padding from the dilated kernel.", [4, 4], [2, 3], {"dilations": [3, 2]}),
            (
                "_strided_dilated",
                "applies beside strides and dilations.",
                [6, 6],
                [2, 3],
                {"strides": [2, 2], "dilations": [2, 2]},
            ),
        )
    ),
)


def geometries(s: Subject) -> Iterator[Geometry]:
    """The arrangements that this operator version has the attributes for."""
    return (g for g in EXPLICIT + AUTOMATIC if all(map(s.has, g.attributes)))
