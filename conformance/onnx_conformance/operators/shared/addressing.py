"""The elements that the indices of the gathering and scattering operators address."""

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from onnx_conformance.operators.shared.positions import from_front
from onnx_conformance.values import Array


def element_coordinates(shape: tuple[int, ...], indices: Array, axis: int) -> tuple[Array, ...]:
    """Each entry's own coordinates, with its value in place of the one along `axis`."""
    axis = normalize_axis_index(axis, len(shape))
    if indices.ndim != len(shape) or any(n > shape[a] for a, n in enumerate(indices.shape) if a != axis):
        raise ValueError(f"indices of shape {list(indices.shape)} do not fit data of shape {list(shape)}")
    own = np.indices(indices.shape, sparse=True)
    return (*own[:axis], from_front(indices, shape[axis]), *own[axis + 1 :])


def tuple_coordinates(shape: tuple[int, ...], indices: Array, batch_dims: int = 0) -> tuple[Array, ...]:
    """For each tuple on the last axis of `indices`, the coordinates of its batch and then its own."""
    batches = indices.shape[:batch_dims]
    if not 0 <= batch_dims < indices.ndim or batches != shape[:batch_dims]:
        raise ValueError(f"data and indices do not share {batch_dims} batch dimensions")
    if batch_dims + indices.shape[-1] > len(shape):
        raise ValueError(
            f"tuples of {indices.shape[-1]} indices are too long for data of shape {list(shape)}"
        )
    own = np.indices(indices.shape[:-1], sparse=True)[:batch_dims]
    return (*own, *(from_front(indices[..., i], shape[batch_dims + i]) for i in range(indices.shape[-1])))
