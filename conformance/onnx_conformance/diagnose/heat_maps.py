"""Tensors as small PNG images: blue below zero, red above, and black where an element is not finite."""

import math
from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from PIL import Image

from onnx_conformance.values import Array

_MOST_CELLS = 96  # along each side
_NEGATIVE, _ZERO, _POSITIVE = (33, 102, 172), (247, 247, 247), (178, 24, 43)


@dataclass(frozen=True)
class HeatMap:
    """The colours are full at plus and minus `limit`."""

    png: bytes
    limit: float

    @property
    def data_uri(self) -> str:
        return "data:image/png;base64," + b64encode(self.png).decode()


def heat_map(tensor: Array, limit: float | None = None) -> HeatMap:
    """A cell that stands for several elements shows the one of greatest magnitude, so none can hide."""
    cells = _pooled(_pooled(_matrix(tensor.astype(np.float64))).T).T
    finite = np.isfinite(cells)
    limit = float(np.max(np.abs(cells), initial=0.0, where=finite)) if limit is None else limit
    with np.errstate(over="ignore"):
        level = np.where(finite, cells, 0.0) / (limit or 1.0)
    channels = [np.interp(level, (-1, 0, 1), ends) for ends in zip(_NEGATIVE, _ZERO, _POSITIVE, strict=True)]
    pixels, png = np.rint(np.stack(channels, -1) * finite[..., None]).astype(np.uint8), BytesIO()
    Image.fromarray(pixels).save(png, "PNG")
    return HeatMap(png.getvalue(), limit)


@np.errstate(all="ignore")
def difference(actual: Array, reference: Array) -> Array:
    """actual - reference, which is zero where both hold the same infinity or NaN."""
    a, b = actual.astype(np.float64), reference.astype(np.float64)
    return np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0.0, a - b)


def _matrix(tensor: Array) -> Array:
    """The last axis longer than 1 runs across, and all others down. A lone axis is wrapped into a square."""
    tensor = np.squeeze(tensor)
    if tensor.ndim >= 2:
        return tensor.reshape(-1, tensor.shape[-1])
    width = math.isqrt(tensor.size - 1) + 1
    return np.pad(tensor.reshape(-1), (0, -tensor.size % width)).reshape(-1, width)


def _pooled(matrix: Array) -> Array:
    if len(matrix) <= _MOST_CELLS:
        return matrix
    starts = np.arange(_MOST_CELLS) * len(matrix) // _MOST_CELLS
    high, low = np.maximum.reduceat(matrix, starts), np.minimum.reduceat(matrix, starts)
    return np.where(high >= -low, high, low)
