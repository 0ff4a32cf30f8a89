"""The heads of the attention operators, and the scale of their scores."""

import math

import numpy as np

from onnx_conformance.arithmetic import functions
from onnx_conformance.arithmetic.ball import Ball, constant
from onnx_conformance.values.types import FLOAT32


def split_heads(x: Ball, heads: int | None) -> Ball:
    """(batch, sequence, heads·size) as (batch, heads, sequence, size)."""
    if x.ndim != 3 or not heads or heads < 0 or x.shape[2] % heads:
        raise ValueError(f"shape {x.shape} cannot be split into {heads} heads")
    return x.reshape(*x.shape[:2], heads, x.shape[2] // heads).swapaxes(1, 2)


def joined_heads(x: Ball) -> Ball:
    batch, heads, sequence, size = x.shape
    return x.swapaxes(1, 2).reshape(batch, sequence, heads * size)


def shared_heads(x: Ball, heads: int, axis: int) -> Ball:
    """Each head serves a run of adjacent heads."""
    if x.shape[axis] == heads:
        return x
    if not x.shape[axis] or heads % x.shape[axis]:
        raise ValueError(f"{heads} heads cannot share {x.shape[axis]}")
    return x.map(lambda array: np.repeat(array, heads // x.shape[axis], axis))


def default_scale(head_size: int) -> Ball:
    return constant(1, FLOAT32).over(scalar_root(constant(head_size, FLOAT32)))


def scalar_root(x: Ball) -> Ball:
    """The square root of a scalar, which is exact for a power of four."""
    root = functions.sqrt(x)
    fraction, exponent = math.frexp(float(x.approx))
    return Ball(root.mid, None, x.type) if x.is_exact and fraction == 0.5 and exponent % 2 else root
