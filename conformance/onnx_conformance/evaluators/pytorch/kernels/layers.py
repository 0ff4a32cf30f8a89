"""Products, windows, normalisations and reductions."""

import math
from collections.abc import Sequence
from typing import Any

from onnx_conformance.evaluators.pytorch.kernels.table import kernel, refuse
from onnx_conformance.evaluators.pytorch.tensors import Tensor, dtype_of, torch
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.shared.positions import Ints

functional = torch.nn.functional

_CONVOLUTIONS = {1: functional.conv1d, 2: functional.conv2d, 3: functional.conv3d}
_MAX_POOLS = {1: functional.max_pool1d, 2: functional.max_pool2d, 3: functional.max_pool3d}


@kernel("MatMul", widens=True)
def mat_mul(a: Tensor, b: Tensor) -> Tensor:
    return a @ b


@kernel("Gemm", 7, widens=True)
def gemm(
    a: Tensor, b: Tensor, c: Tensor | None = None, *, alpha: float, beta: float, transA: int, transB: int
) -> Tensor:
    refuse("Gemm of integers", not a.is_floating_point())
    product = (a.mT if transA and a.ndim > 1 else a) @ (b.mT if transB else b)
    product = product if alpha == 1 else alpha * product
    return product if c is None or beta == 0 else product + beta * c


@kernel("Conv", widens=True)
def conv(
    x: Tensor, w: Tensor, b: Tensor | None = None, *, group: int, kernel_shape: Ints = None, **geometry: Any
) -> Tensor:
    refuse("Conv of empty tensors", not x.numel() or not w.numel())
    strides, dilations, before, after = _geometry(x, w.shape[2:], **geometry)
    if x.ndim - 2 not in _CONVOLUTIONS:
        y = _convolved(_padded(x, before, after, 0), w, strides, dilations, group)
        return y if b is None else y + b.reshape(-1, *[1] * len(strides))
    if before != after:
        x, before = _padded(x, before, after, 0), [0] * len(before)
    return _CONVOLUTIONS[x.ndim - 2](x, w, b, strides, before, dilations, group)


def _convolved(x: Tensor, w: Tensor, strides: list[int], dilations: list[int], group: int) -> Tensor:
    """Over more axes than PyTorch has a kernel for: a sum of convolutions over one axis fewer."""
    if len(strides) <= max(_CONVOLUTIONS):
        return _CONVOLUTIONS[len(strides)](x, w, None, strides, 0, dilations, group)
    taps = x.unfold(2, (w.shape[2] - 1) * dilations[0] + 1, strides[0])[..., :: dilations[0]].transpose(1, 2)
    parts = [
        _convolved(images.flatten(0, 1), filters, strides[1:], dilations[1:], group)
        for images, filters in zip(taps.unbind(-1), w.unbind(2), strict=True)
    ]
    return torch.stack(parts).sum(0).unflatten(0, taps.shape[:2]).transpose(1, 2)


@kernel("MaxPool")
def max_pool(
    x: Tensor, *, kernel_shape: list[int], ceil_mode: int = 0, storage_order: int = 0, **geometry: Any
) -> Tensor:
    refuse(f"MaxPool over {x.ndim - 2} axes", x.ndim - 2 not in _MAX_POOLS)
    refuse("MaxPool of integers", not x.is_floating_point())
    refuse("MaxPool with both ceil_mode and auto_pad", ceil_mode and geometry["auto_pad"] != "NOTSET")
    strides, dilations, before, after = _geometry(x, kernel_shape, **geometry)
    if before != after or any(2 * pad > size for pad, size in zip(before, kernel_shape, strict=True)):
        refuse("MaxPool with both ceil_mode and uneven or long pads", ceil_mode)
        x, before = _padded(x, before, after, -math.inf), [0] * len(before)
    return _MAX_POOLS[x.ndim - 2](x, kernel_shape, strides, before, dilations, bool(ceil_mode))


@kernel("AveragePool", 7, widens=True)
def average_pool(
    x: Tensor, *, kernel_shape: list[int], count_include_pad: int, ceil_mode: int = 0, **geometry: Any
) -> Tensor:
    refuse("AveragePool with ceil_mode", ceil_mode)
    strides, dilations, before, after = _geometry(x, kernel_shape, **geometry)

    def sums(image: Tensor, padding: float) -> Tensor:
        image = _padded(image, before, after, padding)
        for axis, (size, stride, gap) in enumerate(zip(kernel_shape, strides, dilations, strict=True), 2):
            image = image.unfold(axis, (size - 1) * gap + 1, stride)[..., ::gap].sum(-1)
        return image

    return sums(x, 0) / sums(x.new_ones((1, 1, *x.shape[2:])), count_include_pad)


@kernel("GlobalAveragePool", widens=True)
def global_average_pool(x: Tensor) -> Tensor:
    return x.mean(tuple(range(2, x.ndim)), keepdim=True) if x.ndim > 2 else x


def _geometry(
    x: Tensor,
    kernel_shape: Sequence[int],
    *,
    auto_pad: str,
    strides: Ints = None,
    dilations: Ints = None,
    pads: Ints = None,
) -> tuple[list[int], list[int], list[int], list[int]]:
    """Strides, dilations, and the padding before and after each spatial axis."""
    rank = x.ndim - 2
    strides, dilations = list(strides or [1] * rank), list(dilations or [1] * rank)
    pads = list(pads or [0] * 2 * rank)
    if not auto_pad.startswith("SAME"):
        return strides, dilations, pads[:rank], pads[rank:]
    totals = [
        max(0, (-(-extent // stride) - 1) * stride + (size - 1) * gap + 1 - extent)
        for extent, size, stride, gap in zip(x.shape[2:], kernel_shape, strides, dilations, strict=True)
    ]
    less, more = [total // 2 for total in totals], [total - total // 2 for total in totals]
    return (strides, dilations, less, more) if auto_pad == "SAME_UPPER" else (strides, dilations, more, less)


def _padded(x: Tensor, before: list[int], after: list[int], value: float) -> Tensor:
    last_axis_first = [n for pair in zip(before[::-1], after[::-1], strict=True) for n in pair]
    return functional.pad(x, last_axis_first, value=value)


@kernel("BatchNormalization", 9, widens=True)
def batch_normalization(
    x: Tensor, *parameters: Tensor, epsilon: float, momentum: float, training_mode: int = 0
) -> Tensor:
    refuse("BatchNormalization in training", training_mode)
    scale, bias, mean, variance = (p.to(x.dtype).reshape(-1, *[1] * (x.ndim - 2)) for p in parameters)
    return (x - mean) / torch.sqrt(variance + epsilon) * scale + bias


@kernel("LayerNormalization", 17, widens=True)
def layer_normalization(
    x: Tensor, scale: Tensor, bias: Tensor | None = None, *, axis: int, epsilon: float, stash_type: int
) -> Tensor:
    refuse("LayerNormalization with a stash_type other than float32", dtype_of(stash_type) != torch.float32)
    scaled = functional.layer_norm(x, x.shape[axis:], eps=epsilon) * scale
    return scaled if bias is None else scaled + bias


@kernel("Softmax", widens=True)
def softmax(x: Tensor, *, axis: int, node: Node) -> Tensor:
    return x.softmax(axis) if node.version >= 13 else x.flatten(axis).softmax(-1).reshape(x.shape)


@kernel("ReduceSum", listed=(1,), widens=True)
def reduce_sum(x: Tensor, axes: Ints = None, *, keepdims: int, noop_with_empty_axes: int = 0) -> Tensor:
    if not axes and noop_with_empty_axes:
        return x
    return x.sum(tuple(axes or range(x.ndim)), keepdim=bool(keepdims), dtype=x.dtype)


@kernel("ReduceMean", listed=(1,), widens=True)
def reduce_mean(x: Tensor, axes: Ints = None, *, keepdims: int, noop_with_empty_axes: int = 0) -> Tensor:
    refuse("ReduceMean of integers", not x.is_floating_point())
    if not axes and noop_with_empty_axes:
        return x
    return x.mean(tuple(axes or range(x.ndim)), keepdim=bool(keepdims))


@kernel("CumSum", 11, listed=(1,), widens=True)
def cum_sum(x: Tensor, axis: int | list[int], *, exclusive: int, reverse: int) -> Tensor:
    refuse("CumSum that is exclusive or reversed", exclusive or reverse)
    return x.cumsum(axis if isinstance(axis, int) else axis[0], dtype=x.dtype)
