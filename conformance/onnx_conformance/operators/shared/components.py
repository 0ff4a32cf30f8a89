"""Real-linear operators on complex tensors, which act on each component alone."""

from collections.abc import Callable

import numpy as np

from onnx_conformance.arithmetic.ball import Ball, ball
from onnx_conformance.arithmetic.context import no_bound
from onnx_conformance.arithmetic.enclosures import Tensor, as_ball, final_rounding, value_of
from onnx_conformance.values import Array
from onnx_conformance.values.types import element_type


def by_component(function: Callable[[Ball], Ball], x: Tensor) -> Ball | Array:
    """`function` of a real tensor, or of the two components of a complex one."""
    value = value_of(x)
    if element_type(value).kind != "complex":
        return function(as_ball(x))
    components = [function(ball(component)) for component in (value.real, value.imag)]
    no_bound("a complex result is rounded", not all(component.is_exact for component in components))
    result = np.empty(components[0].shape, value.dtype)
    result.real, result.imag = (value_of(final_rounding(component)) for component in components)
    return result


def scalar_like(like: Array, number: float = 0) -> Array:
    """A number as a scalar of a tensor's type. For strings it is the empty one."""
    return np.asarray("", object) if like.dtype == object else np.asarray(number).astype(like.dtype)
