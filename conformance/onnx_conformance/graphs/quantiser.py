"""QuantizeLinear and DequantizeLinear around the nodes of a pattern, as static quantisers place them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from onnx_conformance.graphs.tracing import Traced, Tracer
from onnx_conformance.recipes.cases import Impossible
from onnx_conformance.values import Array
from onnx_conformance.values.types import BY_NAME, ElementType

_WITH_BIAS = ("Conv", "ConvTranspose", "Gemm", "InstanceNormalization", "LayerNormalization")
_CHANNEL_AXIS = {"Conv": 0, "ConvTranspose": 1, "Gemm": 1, "MatMul": -1}
# A quantiser gives the result of these the grid of their input.
_GRID_KEPT = {
    "DepthToSpace", "Expand", "Flatten", "Gather", "MaxPool", "Pad", "ReduceMax", "ReduceMin", "Reshape",
    "Resize", "Slice", "Split", "Squeeze", "Tile", "TopK", "Transpose", "Unsqueeze",
}  # fmt: skip
_HEADROOM = 1.03  # keeps the ends of a range off the ties
# More steps would put too many values within rounding error of a tie.
_MOST_STEPS, _MOST_STEPS_IN_16_BITS = 600, 12
# Some kernels saturate on pairs of full 8-bit products. That fault has its own vectors, and masks none here.
_MOST_WEIGHT = 63


@dataclass(frozen=True)
class Scheme:
    """The choices of a quantiser, and of a person who edits its model.

    `grid` says whether a result has the grid of the first input, or one of its own; by default that follows
    from the operator. `reach` is the share of the observed range that the grid covers. `trained` weights
    are floats behind a QuantizeLinear, as quantisation-aware training leaves them.
    """

    activations: str = "uint8"
    weights: str = "int8"
    zero_points: Literal["calibrated", "zero", "omitted", "by attribute"] = "calibrated"
    per_channel: bool = False
    asymmetric_weights: bool = False
    lowest_weight: bool = False
    per_axis_activations: bool = False
    float_weights: bool = False
    trained: bool = False
    axes_from_back: bool = False
    bias: Literal["product", "own scale", "float"] = "product"
    grid: Literal["same", "own", "other scale", "other zero", "other type"] | None = None
    reach: float = 1.0
    sign: int = 1
    integer_ends: bool = False
    fed_grids: bool = False


@dataclass(frozen=True, eq=False)
class Grid:
    scale: Traced
    zero_point: Traced | None
    type: ElementType
    axis: int | None = None


class Quantiser:
    """`q.Conv(x, w, b)` is `g.Conv` with its inputs and its result on grids."""

    def __init__(self, g: Tracer, scheme: Scheme) -> None:
        self.g, self.scheme = g, scheme
        self._grids: dict[Traced, Grid] = {}
        self._codes: dict[Traced, Traced] = {}
        self._paired: dict[Traced, Traced] = {}

    def __getattr__(self, operator: str) -> Callable[..., Traced]:
        return lambda *inputs, **keywords: self.node(operator, 1, *inputs, **keywords)[0]

    def node(self, operator: str, outputs: int, /, *inputs: Traced, **keywords: object) -> list[Traced]:
        operands = self._operands(operator, inputs)
        way = self.scheme.grid or ("same" if operator in _GRID_KEPT else "own")
        first = next(self._grids[operand] for operand in operands if operand in self._grids)
        results = self.g.node(operator, outputs, *operands, **keywords)
        return [self.pair(y, self._following(first, y, way)) if y.type.is_float else y for y in results]

    def unquantised(self, operator: str, *inputs: Traced, **keywords: object) -> Traced:
        """A node whose result stays as it is, as before an activation that is to be folded."""
        return self.g.node(operator, 1, *self._operands(operator, inputs), **keywords)[0]

    def pair(self, x: Traced, grid: Grid | None = None) -> Traced:
        """The value after a round trip through a grid: by default, one that is calibrated for it."""
        grid = grid or self.calibrated(x)
        by_attribute = grid.type if grid.zero_point is None and grid.type.name != "uint8" else None
        if x.role == "fed" and (
            self.scheme.integer_ends or (by_attribute and self.scheme.zero_points == "omitted")
        ):
            codes = self.g.leaf(_rounded(x.array, grid), "fed")
        else:
            codes = self.g.QuantizeLinear(
                x, grid.scale, grid.zero_point, axis=grid.axis, output_dtype=by_attribute
            )
        return self._dequantised(codes, grid)

    def end(self, x: Traced) -> Traced:
        """What the model returns for a value."""
        return self._codes.get(x, x) if self.scheme.integer_ends else x

    def calibrated(self, x: Traced, type_: ElementType | None = None) -> Grid:
        scheme, values = self.scheme, x.array.astype(np.float64)
        type_ = type_ or BY_NAME[scheme.activations]
        axis = 1 if scheme.per_axis_activations and x.ndim > 1 else None
        others = tuple(a for a in range(x.ndim) if a != axis)
        low, high = values.min(others, initial=0), values.max(others, initial=2.0**-6)
        steps = min(type_.max - type_.min, _MOST_STEPS if x.type.bits > 16 else _MOST_STEPS_IN_16_BITS)
        if scheme.zero_points == "calibrated" and not type_.is_float:
            scale = (high - low) / steps * _HEADROOM * scheme.reach
            ends = -low if scheme.sign > 0 else high
            zero = np.minimum(type_.min + np.rint(ends / scale * scheme.reach), type_.max)
        else:
            scale = np.maximum(-low, high) / min(type_.max, steps) * _HEADROOM * scheme.reach
            zero = np.zeros_like(scale)
        return self._grid(scheme.sign * scale, zero, type_, x.type, axis)

    def _following(self, first: Grid, result: Traced, way: str) -> Grid:
        if way == "own" or first.axis is not None:
            return self.calibrated(result)
        if way == "other type":
            return self.calibrated(result, BY_NAME["int8" if first.type.name == "uint8" else "uint8"])
        if way == "other scale":  # thirds of a step are far from the ties
            return Grid(self.g.literal(first.scale.array * 3, first.scale.type), first.zero_point, first.type)
        if way == "other zero" and first.zero_point:
            shifted = np.asarray(first.zero_point.array.astype(np.int64) // 2 + 1)
            return Grid(first.scale, self.g.literal(shifted, first.type), first.type)
        return first

    def _operands(self, operator: str, inputs: tuple[Traced, ...]) -> list[Traced]:
        operands: list[Traced] = []
        for position, x in enumerate(inputs):
            if x in self._grids or not x.type.is_float:
                operands.append(x)
            elif x.role != "const":
                if x not in self._paired:
                    self._paired[x] = self.pair(x)
                operands.append(self._paired[x])
            elif position == 2 and operator in _WITH_BIAS:
                operands.append(self._bias(x, *operands))
            elif operator in _CHANNEL_AXIS or operator in _WITH_BIAS:
                operands.append(self.weight(x, _CHANNEL_AXIS.get(operator)))
            else:
                grid = self.calibrated(x)
                operands.append(self._dequantised(self.g.leaf(_rounded(x.array, grid), "const"), grid))
        return operands

    def weight(self, w: Traced, channel_axis: int | None) -> Traced:
        scheme, type_ = self.scheme, BY_NAME[self.scheme.weights]
        if scheme.float_weights:
            return w
        axis = channel_axis % w.ndim if scheme.per_channel and channel_axis is not None else None
        size = np.abs(w.array.astype(np.float64)).max(tuple(a for a in range(w.ndim) if a != axis))
        most = min(_MOST_WEIGHT, (type_.max - type_.min) // 2)
        zero = np.full(size.shape, 0 if type_.min else (type_.max + 1) // 2)
        if scheme.asymmetric_weights:
            most, zero = most - 3, zero + self.g.s.integers(size.shape, 1, 3, "int64")
        if axis is not None and scheme.axes_from_back:
            axis -= w.ndim
        grid = self._grid(size / most * _HEADROOM, zero, type_, w.type, axis)
        if scheme.trained:
            return self.pair(w, grid)
        codes = _rounded(w.array, grid)
        if scheme.lowest_weight:  # no other is negative, so no pair of products passes 16 bits
            codes = np.abs(codes)
            codes.flat[0] = type_.min
        return self._dequantised(self.g.leaf(codes, "const"), grid)

    def _bias(self, b: Traced, x: Traced, w: Traced) -> Traced:
        way = self.scheme.bias
        if way == "float" or w not in self._grids or self._grids[x].axis is not None:
            return b
        scale = np.asarray(self._grids[x].scale.array * self._grids[w].scale.array, np.float64)
        scale = scale * (7 if way == "own scale" else 1)
        grid = self._grid(
            scale, np.zeros(scale.shape), BY_NAME["int32"], b.type, 0 if scale.size > 1 else None
        )
        return self._dequantised(self.g.leaf(_rounded(b.array, grid), "const"), grid)

    def _grid(
        self, scale: Array, zero: Array, type_: ElementType, real: ElementType, axis: int | None
    ) -> Grid:
        g, scheme = self.g, self.scheme
        if not real.is_float:
            raise Impossible("only floating-point values are quantised")
        leaves = [g.literal(scale, real), g.literal(np.asarray(zero).astype(np.int64), type_)]
        for leaf in leaves if scheme.fed_grids else ():
            leaf.role = "fed"
        omitted = scheme.zero_points in ("omitted", "by attribute") and not np.any(zero)
        return Grid(leaves[0], None if omitted else leaves[1], type_, axis)

    def _dequantised(self, codes: Traced, grid: Grid) -> Traced:
        real = self.g.DequantizeLinear(codes, grid.scale, grid.zero_point, axis=grid.axis)
        self._grids[real], self._codes[real] = grid, codes
        return real


def _rounded(values: Array, grid: Grid) -> Array:
    """The codes of constants, which a quantiser computes itself."""
    along = [-1 if grid.axis in (axis, axis - values.ndim) else 1 for axis in range(values.ndim)]
    zero = grid.zero_point.array.astype(np.float64).reshape(along) if grid.zero_point else 0
    steps = np.rint(values.astype(np.float64) / grid.scale.array.astype(np.float64).reshape(along)) + zero
    return np.asarray(np.clip(steps, grid.type.min, grid.type.max)).astype(np.int64).astype(grid.type.dtype)
