"""Constants, shapes, and the operators that only move elements. Shapes are made in main memory."""

import math
from collections.abc import Sequence

from onnx_conformance.evaluators.pytorch.kernels.table import kernel, refuse
from onnx_conformance.evaluators.pytorch.tensors import Tensor, torch
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.shared.positions import Ints

_LITERALS = {
    "value_float": torch.float32,
    "value_floats": torch.float32,
    "value_int": torch.int64,
    "value_ints": torch.int64,
}


@kernel("Constant")
def constant(**attributes: Tensor | float | list[float]) -> Tensor:
    ((name, value),) = attributes.items()
    refuse("strings", name.startswith("value_string"))
    return torch.tensor(value, dtype=_LITERALS[name]) if name in _LITERALS else value


@kernel("ConstantOfShape", 9, listed=(0,))
def constant_of_shape(shape: list[int], *, value: Tensor | None = None) -> Tensor:
    return (torch.zeros(()) if value is None else value.reshape(())).expand(shape).contiguous()


@kernel("Range", 11)
def range_(start: Tensor, limit: Tensor, delta: Tensor, *, stash_type: int = 1) -> Tensor:
    refuse("Range of floats", start.is_floating_point())
    first, step = start.item(), delta.item()
    count = len(range(first, limit.item(), step))
    return (first + step * torch.arange(count)).to(start.dtype)


@kernel("Identity")
def identity(x: Tensor) -> Tensor:
    return x


@kernel("Shape")
def shape_(x: Tensor, *, start: int = 0, end: int | None = None) -> Tensor:
    return torch.tensor(x.shape[start:end], dtype=torch.int64)


@kernel("Size")
def size(x: Tensor) -> Tensor:
    return torch.tensor(x.numel())


@kernel("Reshape", 5, listed=(1,))
def reshape(x: Tensor, shape: list[int], *, allowzero: int = 0) -> Tensor:
    return x.reshape([x.shape[axis] if n == 0 and not allowzero else n for axis, n in enumerate(shape)])


@kernel("Flatten")
def flatten(x: Tensor, *, axis: int) -> Tensor:
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


@kernel("Squeeze", listed=(1,))
def squeeze(x: Tensor, axes: Ints = None) -> Tensor:
    return x.squeeze() if axes is None else x.squeeze(tuple(axes))


@kernel("Unsqueeze", listed=(1,))
def unsqueeze(x: Tensor, axes: Sequence[int] | int) -> Tensor:
    axes = [axes] if isinstance(axes, int) else axes
    for axis in sorted([axis % (x.ndim + len(axes)) for axis in axes]):
        x = x.unsqueeze(axis)
    return x


@kernel("Transpose")
def transpose(x: Tensor, *, perm: Ints = None) -> Tensor:
    return x.permute(list(reversed(range(x.ndim))) if perm is None else perm)


@kernel("Expand", 8, listed=(1,))
def expand(x: Tensor, shape: list[int]) -> Tensor:
    rank = max(x.ndim, len(shape))
    own, asked = ([1] * (rank - len(s)) + list(s) for s in (x.shape, shape))
    return x.expand([a if b == 1 else b for a, b in zip(own, asked, strict=True)])


@kernel("Tile", 6, listed=(1,))
def tile(x: Tensor, repeats: list[int]) -> Tensor:
    return x.repeat(repeats)


@kernel("Concat", 4)
def concat(*parts: Tensor, axis: int) -> Tensor:
    return torch.cat(parts, axis)


@kernel("Split", 2, listed=(1,))
def split_(
    x: Tensor, split: Ints = None, *, axis: int, node: Node, num_outputs: int = 0
) -> tuple[Tensor, ...]:
    if split is None:
        extent, count = x.shape[axis], len(node.proto.output)
        length = -(-extent // count)
        split = [max(0, min(length, extent - part * length)) for part in range(count)]
    return tuple(x.split(list(split), axis))


@kernel("Slice", listed=(1, 2, 3, 4))
def slice_(x: Tensor, starts: list[int], ends: list[int], axes: Ints = None, steps: Ints = None) -> Tensor:
    for start, end, axis, step in zip(
        starts, ends, axes or range(len(starts)), steps or [1] * len(starts), strict=True
    ):
        extent = x.shape[axis]
        start, end = (position + extent if position < 0 else position for position in (start, end))
        if step < 0:  # the same elements, counted from the other end
            x = x.flip(axis)
            start, end, step = extent - 1 - max(start, 0), extent - 1 - end, -step
        start, end = (min(max(position, 0), extent) for position in (start, end))
        x = x[(slice(None),) * (axis % x.ndim) + (slice(start, end, min(step, max(extent, 1))),)]
    return x


@kernel("Gather")
def gather(x: Tensor, indices: Tensor, *, axis: int) -> Tensor:
    axis %= x.ndim
    rows = x.index_select(axis, _from_front(indices, x.shape[axis]).reshape(-1))
    return rows.reshape(x.shape[:axis] + indices.shape + x.shape[axis + 1 :])


@kernel("GatherElements", 11)
def gather_elements(x: Tensor, indices: Tensor, *, axis: int) -> Tensor:
    return x.gather(axis, _from_front(indices, x.shape[axis]))


@kernel("GatherND", 11)
def gather_nd(x: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    refuse("GatherND with batch_dims, or with empty index tuples", batch_dims or not indices.shape[-1])
    return x[indices.long().unbind(-1)]


@kernel("Trilu", 14, listed=(1,))
def trilu(x: Tensor, k: int | None = None, *, upper: int) -> Tensor:
    reach = max(x.shape[-2:])
    return (torch.triu if upper else torch.tril)(x, min(max(k or 0, -reach), reach))


def _from_front(indices: Tensor, extent: int) -> Tensor:
    indices = indices.long()
    return torch.where(indices < 0, indices + extent, indices)
