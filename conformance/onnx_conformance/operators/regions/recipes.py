"""MaxRoiPool, RoiAlign and NonMaxSuppression."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from onnx_conformance.recipes import EVERY, INF, LONG, NAN, Case, RecipeBook, Subject, tensor
from onnx_conformance.recipes.pairs import pairs
from onnx_conformance.recipes.series import in_turn, name_of, thinned
from onnx_conformance.values import Array

recipe = RecipeBook(tag="regions")

_BIN = 4  # pixels


def _peaks(s: Subject, batch: int, channels: int, rows: int, columns: int, level: float = 0) -> Array:
    """Square tiles, each with one peak clear of its edges, which every way of placing the bins finds."""
    x = s.uniform((batch, channels, rows * _BIN, columns * _BIN), level - 4, level - 1)
    for *image, row, column in np.ndindex(batch, channels, rows, columns):
        down, across = s.integers(2, 1, _BIN - 2, "int64")
        x[(*image, row * _BIN + down, column * _BIN + across)] = s.uniform((), level + 1, level + 9)
    return x


@recipe("MaxRoiPool", types=EVERY)
def values(s: Subject) -> Case:
    """Each bin of a region gives its maximum. A region lists x before y."""
    return Case(_peaks(s, 1, 1, 2, 3), s.tensor([[0, 4, 0, 11, 7], [0, 0, 0, 7, 7]]), pooled_shape=[2, 2])


@recipe("MaxRoiPool")
def regions(s: Subject) -> Iterator[Case]:
    x, rois = _peaks(s, 2, 2, 1, 2), s.tensor([[1, 0, 0, 7, 3], [0, 0, 0, 7, 3], [1, 0, 0, 7, 3]])
    yield Case(x, rois, pooled_shape=[1, 2]).named(
        "batch", "Each region names its image, and keeps the channels apart."
    )
    yield Case(x, rois[:0], pooled_shape=[1, 2]).named("none", "No regions give an empty output.")
    yield Case(
        _peaks(s, 1, 1, 2, 2),
        s.tensor([[0, 16, 0, 28, 28], [0, 0, 0, 12, 28]]),
        pooled_shape=[2, 1],
        spatial_scale=0.25,
    ).named("spatial_scale", "`spatial_scale` multiplies the corners.")
    yield Case(_peaks(s, 1, 1, 1, 2, -20), rois[1:2], pooled_shape=[1, 2]).named(
        "negative", "A maximum may be negative."
    )
    uneven = Case(s.data((1, 1, 5, 6)), s.tensor([[0, 0.6, 0.4, 4.5, 4]]), pooled_shape=[2, 3])
    yield uneven.may_ask("maxroipool-bins").named(
        "uneven", "Here the corners are rounded and uneven bins overlap."
    )


def _aligned(
    s: Subject, rois: Sequence[Sequence[float]], x: Array | None = None, /, **attributes: object
) -> Case:
    """Regions of two images, the second one first."""
    x = s.spread((2, 1, 5, 6), 1, 4) if x is None else x
    images = tensor([(len(x) - 1 - i) % len(x) for i in range(len(rois))], "int64")
    return Case(x, s.tensor(rois).reshape(-1, 4), images, **attributes)


@recipe("RoiAlign", types=EVERY, name="values")
def align_values(s: Subject) -> Case:
    """Each bin is the mean of bilinear samples. From version 16 the corners move by half a pixel."""
    rois = [[0.75, 1.25, 4.75, 3.25], [1.25, 0.5, 3.25, 2.5]]
    return _aligned(s, rois, s.spread((2, 2, 4, 6), 1, 4), output_height=2, output_width=2)


@recipe("RoiAlign")
def bins(s: Subject) -> Iterator[Case]:
    rois = [[0.7, 1.1, 4.9, 3.8], [1.3, 0.6, 3.8, 3.9], [2.2, 1.4, 3.6, 2.7]]
    grid = {"output_height": 2, "output_width": 3}
    yield _aligned(s, rois).named(
        "defaults", "By default there is one bin, with a sample for each pixel or part of one."
    )
    yield _aligned(s, rois, **grid, mode="avg", sampling_ratio=0).named(
        "adaptive", "Each axis has its own number of samples."
    )
    yield _aligned(s, rois, output_height=3).named("height", "`output_height` divides the rows alone.")
    yield _aligned(s, rois, output_width=2).named("width", "`output_width` divides the columns alone.")
    for ratio in (1, 3):
        yield _aligned(s, rois, **grid, sampling_ratio=ratio).named(
            f"ratio_{ratio}", "`sampling_ratio` fixes the samples of a bin."
        )
    for name, scale in (("quarter", 0.25), ("uneven", 0.3)):
        scaled = (np.array(rois) / scale).tolist()
        yield _aligned(s, scaled, **grid, spatial_scale=scale).named(
            f"scale_{name}", "`spatial_scale` multiplies the corners, before any shift and with no rounding."
        )
    for mode in ("half_pixel", "output_half_pixel"):
        yield _aligned(s, rois, **grid, coordinate_transformation_mode=mode).named(
            mode, "Only `half_pixel` shifts the corners."
        )
    yield _aligned(s, [[2.2, 1.4, 2.6, 1.9]], **grid, coordinate_transformation_mode="half_pixel").named(
        "tiny", "A region smaller than a pixel is sampled where it lies."
    )
    yield _aligned(s, [], **grid).named("none", "No regions give an empty output.")
    yield _aligned(s, [[0.6, 0.7, 1.9, 1.8]], s.spread((1, 19, 3, 3), 1, 4)).named(
        "channels", "Every channel is pooled."
    )
    case = _aligned(s, [[-2.2, -1.3, 7.1, 6.4]], **grid).may_ask("roialign-edges")
    yield case.named("outside", "Here the edge repeats for one pixel, and a sample beyond that is zero.")
    x = s.tensor([[[[1, 2, 3], [4, NAN, 5], [6, 7, 8]], [[1, 2, 3], [4, 9, 5], [6, 7, 8]]]])
    case = _aligned(s, [[0.6, 0.7, 1.9, 1.8]], x).checks("ieee.nan")
    yield case.named("nan", "NaN reaches the bins of its own channel.")


@recipe("RoiAlign")
def maximum(s: Subject) -> Iterator[Case]:
    """`max` takes the greatest sample of each bin."""
    x, start = s.uniform((2, 1, 6, 6), 1, 9), 0.5 if s.version == 10 else 1
    pooling = {"mode": "max", "output_height": 2, "output_width": 2}
    yield _aligned(s, [[start, start, start + 4, start + 4]] * 2, x, **pooling).named("on_pixels")
    yield _aligned(s, [[0.7, 1.1, 4.9, 3.8]], x, **pooling).may_ask("roialign-max").named("between_pixels")


# As [y1, x1, y2, x2]. Box 1 covers 3/5 of its union with box 0, box 2 1/7 with box 0 and 1/3 with box 1.
_BOXES: list[list[float]] = [
    [0, 0, 4, 4],
    [0, 1, 4, 5],
    [0, 3, 4, 7],
    [10, 10, 12, 14],
    [10, 10.5, 12, 14],
    [-9, -9, -5, -6],
]
_SCORES = [0.8, 0.7, 0.6, 0.3, 0.9, 0.1]


def _suppression(
    boxes: ArrayLike = _BOXES,
    scores: ArrayLike = _SCORES,
    limit: int | None = 10,
    iou: float | None = 0.25,
    least: float | None = None,
    **attributes: object,
) -> Case:
    """One image and one class, unless the operands have the axes for more."""
    operands = (tensor(np.array(values, ndmin=3), "float32") for values in (boxes, scores))
    return Case(*operands, limit, iou, least, **attributes)


@recipe("NonMaxSuppression", types=EVERY, name="values")
def suppression_values(s: Subject) -> Case:
    """Boxes are taken by falling score, and only one that was taken suppresses others."""
    return _suppression().also_dynamic()


@recipe("NonMaxSuppression")
def limits(s: Subject) -> Iterator[Case]:
    yield _suppression(limit=None, iou=None).named("none", "With no limit given, nothing is selected.")
    yield _suppression(limit=None, least=0.2).named(
        "thresholds_only", "Thresholds without a limit select nothing."
    )
    yield _suppression(limit=0).named("zero", "A limit of 0 selects nothing.")
    yield _suppression(limit=2).named("two", "The limit keeps the best boxes.")
    yield _suppression(limit=2**63 - 1).named("largest", "The largest limit is no limit.")
    yield _suppression(iou=None).named("no_iou", "With no threshold, any overlap suppresses.")
    yield _suppression(iou=None, least=0.2).named(
        "score_only", "A score threshold needs no overlap threshold."
    )
    yield _suppression(iou=0.75).named("high_iou", "A high threshold keeps boxes that overlap less.")
    yield _suppression(iou=1.0, boxes=[_BOXES[0]] * 2, scores=_SCORES[:2]).named(
        "iou_one", "A threshold of 1 keeps equal boxes."
    )
    case = _suppression(least=0.65).also_dynamic()
    yield case.named("score", "A box below the score threshold is removed.")
    yield _suppression(least=0.95).named("all_removed", "If no score is high enough, the result has no rows.")
    equal = _suppression(least=0.6).may_ask("nms-equal-score")
    yield equal.named("equal_score", "A score equal to the threshold is not less than it, so here it stays.")
    yield _suppression([[0, 0, 2, 4], [0, 0, 2, 2], [0, 1, 2, 4]], _SCORES[:3], iou=0.5).named(
        "equal_iou", "An overlap equal to the threshold does not suppress."
    )
    yield _suppression([[0, 0, 2, 2], [0, 2, 2, 4], [2, 2, 4, 4]], _SCORES[:3], iou=0.0).named(
        "touching", "Boxes that only touch do not overlap."
    )


@recipe("NonMaxSuppression")
def boxes(s: Subject) -> Iterator[Case]:
    flipped = [
        [(y2, x2, y1, x1), (y1, x2, y2, x1), (y2, x1, y1, x2)][i % 3]
        for i, (y1, x1, y2, x2) in enumerate(_BOXES)
    ]
    yield _suppression(flipped, center_point_box=0).named(
        "flipped", "Any diagonal pair of corners gives the same box."
    )
    centred = [[(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1] for y1, x1, y2, x2 in _BOXES]
    yield _suppression(centred, center_point_box=1).named(
        "centred", "A box may be its centre, width and height."
    )
    yield _suppression(np.array(_BOXES) / 64).named("normalised", "No pixel is added to the side of a box.")
    yield _suppression([[0, 0, 2, 2], [3, 3, 5, 5]], _SCORES[:2], iou=0.125).named(
        "diagonal", "Boxes that lie apart on both axes do not overlap."
    )
    yield _suppression([[0, 0, 4, 4], [1, 1, 1, 3]], _SCORES[:2]).named(
        "no_area", "A box with no area overlaps nothing."
    )
    yield _suppression(np.zeros((1, 0, 4)), np.zeros((1, 1, 0))).named(
        "none", "No boxes give a result with no rows."
    )
    corners = s.uniform((LONG, 2), 0, 20)
    many = np.concatenate([corners, corners + s.uniform((LONG, 2), 3, 8)], axis=1)
    yield _suppression(many, s.uniform(LONG, 0, 1), limit=LONG).named(
        "many", "Each box is compared with all that were taken."
    )


@recipe("NonMaxSuppression")
def scores(s: Subject) -> Iterator[Case]:
    yield _suppression(scores=[score - 2 for score in _SCORES]).named(
        "negative", "With no threshold, negative scores stay."
    )
    yield _suppression(scores=[1, INF, 0.5, 3, 2, -1]).named("infinite", "An infinite score is the best.")
    yield _suppression(scores=[0.5, 0.5 + 2**-24, 0.1, 0.3, 0.2, 0.4]).named(
        "close", "Scores that differ in their last bit are ordered."
    )
    yield _suppression([_BOXES, _BOXES[::-1]], s.uniform((2, 3, 6), 0, 1), limit=2).named(
        "classes", "Each class of each image is selected and limited by itself."
    )
    case = _suppression(scores=[0.5] * 6).may_ask("nms-tied-scores")
    yield case.named("tied", "Of equal scores, the first is taken first here.")


@recipe("NonMaxSuppression", tag="lookalikes")
def centres_that_could_be_corners(s: Subject) -> Case:
    """Two boxes overlap by more than half when read as centres and sizes, and only touch as corners."""
    boxes, scores = s.tensor([[[3.5, 4, 4, 8], [4.5, 4, 4, 8]]]), s.tensor([[[0.75, 0.5]]])
    return Case(boxes, scores, 2, 0.5, center_point_box=1)


def _inner_regions(s: Subject, count: int, height: int, width: int) -> Array:
    """Regions more than a pixel wide and high that stay clear of the edges."""

    def draw(dims: Sequence[int]) -> Array:
        starts = s.uniform((dims[0], 2), 0.6, 0.9, "float64") * [width / 4, height / 4]
        ends = [width - 1, height - 1] - s.uniform((dims[0], 2), 0.1, 0.4, "float64")
        return s.tensor(np.concatenate([starts, ends], axis=1))

    return s.repeating(count, draw)


@recipe("RoiAlign", in_use=True)
def large(s: Subject) -> Iterator[Case]:
    """Every region pools every channel of its own image."""
    rows = (
        ("channels", (2, 259, 9, 11), 3, 2),
        ("regions", (2, 2, 19, 23), 131, 2),
        ("image", (1, 1, 259, 263), 2, 7),
    )
    for name, shape, count, bins in thinned(s, rows, 3):
        x, rois = abs(s.whole(shape, 99, windows=2)), _inner_regions(s, count, *shape[2:])
        case = _aligned(s, rois.tolist(), x, output_height=bins, output_width=bins, sampling_ratio=2)
        yield case.named(name).large()


@recipe("RoiAlign", since=16, until=16, name="pairs")
def align_pairs(s: Subject) -> Iterator[Case]:
    """The attributes combine freely, for one region or several."""
    levels: dict[str, dict[str, object]] = {
        "rows": {"output_height": 2},
        "columns": {"output_width": 3},
        "ratio": {"sampling_ratio": 3},
        "scaled": {"spatial_scale": 0.5},
        "unshifted": {"coordinate_transformation_mode": "output_half_pixel"},
    }
    for choice in pairs({name: ("", name) for name in (*levels, "one")}):
        rois = _inner_regions(s, 1 if choice["one"] else 3, 5, 6) * (2 if choice["scaled"] else 1)
        attributes = {key: value for name in levels if choice[name] for key, value in levels[name].items()}
        yield _aligned(s, rois.tolist(), **attributes).named(name_of(choice)).tagged("pairs")


@recipe("RoiAlign", in_use=True)
def later_runs(s: Subject) -> Case:
    """Each run has its own regions, and with them its own number of samples."""
    runs = ((2, 4, 5), (2, 4, 5), (3, 7, 4), (1, 4, 4))
    return in_turn(
        _aligned(s, _inner_regions(s, count, *sizes).tolist(), s.spread((2, 1, *sizes), 1, 4), output_width=2)
        for count, *sizes in runs
    )


@recipe("MaxRoiPool", in_use=True, name="large")
def large_maxima(s: Subject) -> Case:
    """Every region pools every channel of its own image."""
    x = s.repeating((2, 67), lambda dims: _peaks(s, dims[0], dims[1], 1, 2))
    rois = s.repeating(131, lambda dims: s.tensor([[i % 2, 0, 0, 7, 3] for i in range(dims[0])]))
    return Case(x, rois, pooled_shape=[1, 2]).large()


@recipe("MaxRoiPool", in_use=True, name="later_runs")
def later_maxima(s: Subject) -> Case:
    """No maximum of an earlier run stays, though it was greater."""
    runs = ((2, 0, 1), (2, -20, 1), (3, 0, 2))
    return in_turn(
        Case(
            _peaks(s, 1, 1, 1, tiles, level),
            s.tensor([[0, 4 * tiles - 8, 0, 4 * tiles - 1, 3]] * count),
            pooled_shape=[1, 2],
        )
        for tiles, level, count in runs
    )


def _row_of_boxes(s: Subject, places: int, count: int) -> Array:
    """Boxes of 4 by 4 in a row, each shifted by 1 or 2 from the one before. After `places` they repeat."""
    left = np.cumsum(s.integers(places, 1, 2, "int64"))[np.arange(count) % places]
    return s.tensor(np.stack([0 * left, left, 0 * left + 4, left + 4], axis=1))


@recipe("NonMaxSuppression", since=11, name="large")
def large_suppression(s: Subject) -> Iterator[Case]:
    """The best of many boxes are taken, in each of many classes, wherever in the list they stand."""
    ranks = [*s.shuffled(range(1030)), 1030]
    yield _suppression(_row_of_boxes(s, 263, 1031), ranks, limit=1000).named("boxes").large()
    few = s.repeating(66001, lambda dims: s.uniform(dims, 0, 0.25))
    few[[0, 32771, 65537, -1]] = 0.7, 0.6, 0.9, 0.8
    yield _suppression(_row_of_boxes(s, 37, 66001), few, iou=0.75, least=0.5).named("anchors").large()
    scores = s.repeating((2, 35), lambda dims: s.uniform((*dims, 19), 0, 1))
    boxes = [_row_of_boxes(s, 19, 19) for _ in range(2)]
    yield _suppression(boxes, scores, limit=2).named("classes").large()


@recipe("NonMaxSuppression", since=11, name="later_runs")
def later_suppression(s: Subject) -> Iterator[Case]:
    """Each run selects anew, from its own boxes and under its own limits."""
    runs = (
        _suppression(_row_of_boxes(s, n, n), s.uniform((1, c, n), 0, 1))
        for c, n in ((1, 6), (1, 6), (2, 9), (1, 2))
    )
    yield in_turn(runs).named("boxes")
    limits = ((10, 0.25, 0.05), (2, 0.25, 0.05), (10, 0.75, 0.05), (10, 0.25, 0.95))
    yield in_turn(_suppression(limit=limit, iou=iou, least=least) for limit, iou, least in limits).named(
        "limits"
    )
