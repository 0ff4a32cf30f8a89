"""GridSample and AffineGrid."""

from collections.abc import Iterator, Sequence

from onnx_conformance.recipes import EVERY, FLOATS, INF, LONG, NAN, Case, Const, RecipeBook, Subject
from onnx_conformance.recipes.pairs import pairs
from onnx_conformance.recipes.series import in_turn, name_of, thinned
from onnx_conformance.values import Array

recipe = RecipeBook(tag="sampling")

MODES = ("nearest", "linear", "cubic")


def _mode(s: Subject, mode: str) -> str:
    return f"bi{mode}" if s.version == 16 and mode != "nearest" else mode


def _image(s: Subject, *shape: int) -> Array:
    return s.spread(shape, 1, 4)


def _grid(s: Subject, shape: Sequence[int], reach: float = 1) -> Array:
    return s.uniform(shape, -reach, reach, "float32")


def _sixteenths(s: Subject, shape: Sequence[int], type_: str | None = None) -> Array:
    """Positions whose pixel coordinates every type holds."""
    return s.tensor(s.integers(shape, -15, 15, "float64") / 16, type_)


@recipe("GridSample", types=EVERY)
def values(s: Subject) -> Case:
    """The nearest element is copied. A point lists x before y."""
    # The text lets integers pass through floating point.
    x = s.integers((2, 2, 3, 4), -2000, 2000) if s.type.is_integer else s.data((2, 2, 3, 4))
    return Case(x, _grid(s, (2, 2, 3, 2), 0.95), mode="nearest")


@recipe("GridSample", types=FLOATS)
def linear(s: Subject) -> Case:
    """By default four neighbours are weighed, -1 and 1 are the image's edges, and zeros lie beyond."""
    return Case(
        _image(s, 2, 2, 3, 4),
        _sixteenths(s, (2, 2, 3, 2), s.type.name if s.type in s.allows("T2") else "float32"),
    )


@recipe("GridSample", types=EVERY, over="T2")
def grid(s: Subject) -> Case:
    """The grid may have another type than the image."""
    return Case(s.spread((1, 2, 3, 4), 1, 4, "float32"), _sixteenths(s, (1, 2, 3, 2)))


@recipe("GridSample", types=["float64", "float16"])
def cubic(s: Subject) -> Case:
    """Cubic interpolation weighs sixteen neighbours."""
    points = s.tensor(s.integers((1, 2, 3, 2), -7, 7, "float64") / 8)
    return Case(_image(s, 1, 2, 4, 4), points, mode=_mode(s, "cubic"))


@recipe("GridSample", types=["int32", "uint8"], name="linear")
def linear_integers(s: Subject) -> Case:
    """Integers are interpolated in floating point, and only the result is cast."""
    points = s.tensor(s.integers((1, 2, 3, 2), -4, 4, "float64") / 4, "float32")
    return Case(s.integers((1, 2, 3, 3), -15, 15) * s.tensor(16), points, align_corners=1)


@recipe("GridSample")
def modes(s: Subject) -> Iterator[Case]:
    for mode in MODES:
        for padding in ("zeros", "border", "reflection"):
            for corners in (0, 1):
                # Half of the points have a coordinate so far out that none of their neighbours is inside.
                points = _grid(s, (1, 4, 4, 2))
                if padding == "reflection":
                    points = _grid(s, (1, 4, 4, 2), 6)
                else:
                    points[0, 2, :, 0], points[0, 3, :, 1] = s.spread((2, 4), 2.5, 9)
                    points[0, 2, 0], points[0, 3, 0] = (-3.1, 4.1), (2.7, -2.6)
                attributes = {"mode": _mode(s, mode), "padding_mode": padding, "align_corners": corners}
                yield (
                    Case(_image(s, 1, 1, 4, 5), points, **attributes)
                    .may_ask("gridsample-reflection")
                    .named(
                        f"{mode}_{padding}_{'corners' if corners else 'edges'}",
                        "The three attributes apply together, inside the image and far outside.",
                    )
                )


@recipe("GridSample")
def edge(s: Subject) -> Iterator[Case]:
    x = _image(s, 1, 1, 3, 4)
    corners = s.tensor([[[[-1, -1], [1, -1], [-1, 1], [1, 1]]]])
    yield Case(x, corners).named("corners", "A corner of the image is a quarter of its pixel.")
    yield Case(x, corners, align_corners=1).named(
        "aligned_corners", "With `align_corners`, a corner is its pixel."
    )
    near = s.tensor([[[[1.125, 0], [-1.0625, 0.5], [0.25, 1.25], [-1.125, -1.125]]]])
    yield Case(x, near, padding_mode="border").named(
        "border", "Just outside the image, `border` gives the edge."
    )
    case = Case(x, near).may_ask("gridsample-just-outside")
    yield case.named("zeros", "Just outside the image, the edge here fades to zero.")
    yield Case(x, s.tensor([[[[100, 0], [0, -1e4], [-3e4, 0.5], [0, 0]]]])).named(
        "far", "A point any distance outside gives zero."
    )
    far = s.tensor([[[[-3.5, 0], [4.25, -5.5], [0, 8.25]]]])
    yield Case(x, far, padding_mode="reflection").named(
        "reflected", "A point is reflected at -1 and 1 until it lies between them."
    )


@recipe("GridSample")
def ties(s: Subject) -> Case:
    """A point halfway between two pixels goes to the even index."""
    points = s.tensor([[[[x, y] for x in (-0.75, -0.25, 0.25, 0.75)] for y in (-0.5, 0.5)]])
    return Case(_image(s, 1, 1, 3, 5), points, mode="nearest", align_corners=1).may_ask("gridsample-16-ties")


@recipe("GridSample")
def shape(s: Subject) -> Iterator[Case]:
    """The output has the channels of the image and the extents of the grid."""
    yield Case(_image(s, 1, 1, 3, 3), Const(_grid(s, (1, 1, LONG, 2)))).named("long")
    yield Case(_image(s, 1, 19, 2, 2), _grid(s, (1, 1, 2, 2))).named("channels")
    yield Case(_image(s, 0, 2, 2, 2), _grid(s, (0, 3, 1, 2))).named("empty_batch")
    yield Case(_image(s, 1, 2, 2, 2), _grid(s, (1, 0, 3, 2))).named("empty_grid")
    yield Case(_image(s, 1, 2, 1, 3), _grid(s, (1, 2, 2, 2)), align_corners=1).named("one_row")


@recipe("GridSample", since=20)
def rank(s: Subject) -> Iterator[Case]:
    """There may be any number of spatial axes, which a point lists innermost first."""
    for mode in MODES:
        yield Case(_image(s, 1, 2, 5), _grid(s, (1, 6, 1)), mode=mode).named(f"1d_{mode}")
        yield Case(_image(s, 2, 1, 2, 3, 4), _grid(s, (2, 2, 1, 3, 3)), mode=mode).named(f"3d_{mode}")
    for padding in ("border", "reflection"):
        points = _grid(s, (1, 2, 2, 3, 3), 3)
        yield Case(_image(s, 1, 1, 2, 3, 4), points, padding_mode=padding, align_corners=1).named(
            f"3d_{padding}"
        )
    yield Case(_image(s, 1, 1, 2, 3, 2, 3), _grid(s, (1, 1, 2, 1, 3, 4))).named("4d")


@recipe("GridSample")
def special(s: Subject) -> Iterator[Case]:
    points = s.tensor([[[[-0.5, -0.5], [0.5, -0.5], [-0.5, 0.5], [0.5, 0.5]]]])
    yield Case(s.tensor([[[[1, NAN], [INF, -INF]]]]), points, mode="nearest").named(
        "nearest", "NaN and the infinities are copied like any other element."
    )
    x = s.tensor([[[[1, NAN], [2, 3]], [[4, 5], [6, 7]]]])
    case = Case(x, s.tensor([[[[0, 0.25]]]])).checks("ieee.nan")
    yield case.named("linear", "A neighbour that is NaN gives NaN.")


@recipe("GridSample", types=["int64"], since=22)
def wide(s: Subject) -> Case:
    """The text computes in floating point but names no type; here every bit is kept."""
    points = s.tensor([[[[-0.5, 0], [0.5, 0]]]], "float32")
    return Case(s.tensor([[[[2**53 + 1, 2**24 + 1]]]]), points, mode="nearest").may_ask(
        "gridsample-wide-integers"
    )


def _affine(s: Subject, batch: int, sizes: Sequence[int], align_corners: int | None = None) -> Case:
    theta = s.numbers((batch, len(sizes), len(sizes) + 1))
    return Case(theta, [batch, 3, *sizes], align_corners=align_corners)


@recipe("AffineGrid", types=EVERY, name="values")
def affine_values(s: Subject) -> Iterator[Case]:
    """The centre of each pixel, x first, is multiplied by the matrix of its image."""
    yield _affine(s, 2, (2, 3))
    yield _affine(s, 2, (3, 2), 1).named(
        "align_corners", "With `align_corners` the outer centres are -1 and 1."
    )


@recipe("AffineGrid", name="shape")
def affine_shape(s: Subject) -> Iterator[Case]:
    """The grid has the spatial extents of `size`, and a coordinate for each."""
    yield _affine(s, 2, (2, 1, 3)).also_dynamic().named("3d")
    yield _affine(s, 1, (2, 3, 4), 1).named("3d_align_corners")
    yield _affine(s, 2, (3, 5), 0).also_dynamic().named("2d")
    yield _affine(s, 2, (1, LONG)).named("long")
    yield _affine(s, 2, (1, 1)).named("one_pixel")
    yield _affine(s, 0, (2, 2)).named("empty_batch")
    case = _affine(s, 1, (1, 3), 1).may_ask("affinegrid-one-corner", "body-misses-shape")
    yield case.named("one_corner", "A single centre is -1 here.")
    yield _affine(s, 1, (3, 5)).named("one_image").may_ask("body-misses-shape")


@recipe("AffineGrid", name="nan")
def affine_nan(s: Subject) -> Case:
    """NaN in a row of the matrix reaches that coordinate alone."""
    theta = s.tensor([[[1, 0.5, NAN], [0.25, 1, 2]], [[1, 0.5, 3], [0.25, 1, 2]]])
    return Case(theta, [2, 1, 2, 2]).checks("ieee.nan")


@recipe("GridSample", types=["float32", "float16"], in_use=True)
def large(s: Subject) -> Iterator[Case]:
    """Every point of a real grid samples every channel, as far as the last pixel."""
    rows = (
        ("linear", "zeros", "channels", (2, 67, 9, 17), (2, 35)),
        ("nearest", "border", "far_offsets", (1, 2, 257, 513), (67, 131)),
        ("linear", "border", "many_points", (1, 1, 257, 257), (131, 259)),
        ("cubic", "reflection", "channels", (1, 35, 17, 33), (3, 67)),
    )
    for mode, padding, name, shape, points in thinned(s, rows):
        # With `align_corners`, these extents put each point on a pixel or a sixteenth of one.
        grid = s.repeating(
            (shape[0], *points, 2), lambda dims: s.tensor(s.integers(dims, -31, 31, "int64") / 32)
        )
        grid[:, -1, -1] = 1
        attributes = {"mode": _mode(s, mode), "padding_mode": padding, "align_corners": 1}
        yield Case(s.whole(shape, 99, windows=2), grid, **attributes).named(f"{mode}_{name}").large()


@recipe("GridSample", since=20, until=20, name="pairs")
def grid_pairs(s: Subject) -> Iterator[Case]:
    """The attributes combine freely with the number of axes, and with an image that is one pixel wide."""
    sizes = {"2d": (3, 4), "3d": (2, 3, 4), "row": (1, 4), "column": (4, 1), "slab": (1, 2, 3)}
    factors = {
        "mode": MODES,
        "padding": ("zeros", "border", "reflection"),
        "corners": ("corners", ""),
        "sizes": tuple(sizes),
    }
    # Without `align_corners`, the text leaves open how reflection treats the edge.
    for choice in pairs(factors, lambda choice: choice["padding"] != "reflection" or bool(choice["corners"])):
        extents, mode, padding = sizes[choice["sizes"]], choice["mode"], choice["padding"]
        reach = 3 if padding == "reflection" or (padding == "border" and mode != "cubic") else 1
        points = _grid(s, (2, *[1] * (len(extents) - 1), 4, len(extents)), reach)
        attributes = {"mode": mode, "padding_mode": padding, "align_corners": int(bool(choice["corners"]))}
        yield Case(_image(s, 2, 2, *extents), points, **attributes).named(name_of(choice)).tagged("pairs")


@recipe("GridSample", in_use=True)
def later_runs(s: Subject) -> Iterator[Case]:
    """Each run scales its grid to its own image."""
    shapes = ((1, 2, 3, 4), (1, 2, 3, 4), (1, 2, 4, 3), (1, 1, 2, 5))
    fixed = Const(_grid(s, (1, 2, 2, 2)))
    for mode in MODES:
        runs = (Case(_image(s, *dims), _grid(s, (1, 2, dims[1], 2)), mode=_mode(s, mode)) for dims in shapes)
        yield in_turn(runs).named(mode)
    yield in_turn(Case(_image(s, *dims), fixed) for dims in shapes).named("constant_grid")


@recipe("AffineGrid", name="large")
def large_affine(s: Subject) -> Iterator[Case]:
    """Every matrix of a long batch, and every pixel of a long row, has its points."""
    yield Case(s.whole((1031, 2, 3), 9), [1031, 3, 2, 3]).named("batch").large()
    yield Case(s.whole((2, 2, 3), 9), [2, 3, 1, 263]).named("row").large()


@recipe("AffineGrid", name="later_runs")
def later_affine(s: Subject) -> Case:
    """Each run has the grid of its own `size`."""
    return in_turn(
        _affine(s, batch, sizes) for batch, sizes in ((2, (2, 3)), (2, (2, 3)), (2, (3, 2)), (3, (1, 4)))
    )
