"""Arithmetic, comparisons, activations and casts."""

import math
from collections.abc import Callable
from functools import reduce

from onnx_conformance.evaluators.pytorch.kernels.table import kernel, refuse
from onnx_conformance.evaluators.pytorch.tensors import Tensor, dtype_of, torch

# Operator: the first version with today's meaning, and the function.
_EXACT: dict[str, tuple[int, Callable[..., Tensor]]] = {
    "Abs": (6, torch.abs),
    "Add": (7, torch.add),
    "And": (7, torch.logical_and),
    "Ceil": (6, torch.ceil),
    "Equal": (7, torch.eq),
    "Floor": (6, torch.floor),
    "Greater": (7, torch.gt),
    "GreaterOrEqual": (12, torch.ge),
    "IsNaN": (9, torch.isnan),
    "Less": (7, torch.lt),
    "LessOrEqual": (12, torch.le),
    "Mul": (7, torch.mul),
    "Neg": (6, torch.neg),
    "Not": (1, torch.logical_not),
    "Or": (7, torch.logical_or),
    "Relu": (6, torch.relu),
    "Sub": (7, torch.sub),
    "Where": (9, torch.where),
    "Xor": (7, torch.logical_xor),
}
_ROUNDING: dict[str, tuple[int, Callable[..., Tensor]]] = {
    "Cos": (7, torch.cos),
    "Exp": (6, torch.exp),
    "Log": (6, torch.log),
    "Reciprocal": (6, torch.reciprocal),
    "Sigmoid": (6, torch.sigmoid),
    "Sin": (7, torch.sin),
    "Sqrt": (6, torch.sqrt),
    "Tanh": (6, torch.tanh),
}


def _with_signature(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """PyTorch's built-in functions have none that Python can inspect."""
    return lambda *inputs: function(*inputs)


for _table in (_EXACT, _ROUNDING):
    for _name, (_since, _function) in _table.items():
        kernel(_name, _since, widens=_table is _ROUNDING)(_with_signature(_function))


@kernel("Erf", 9, widens=True)
def erf(x: Tensor) -> Tensor:
    refuse("Erf of integers", not x.is_floating_point())
    return torch.erf(x)


@kernel("Div", 7, widens=True)
def div(a: Tensor, b: Tensor) -> Tensor:
    return torch.div(a, b, rounding_mode=None if a.is_floating_point() else "trunc")


@kernel("Pow", 7, widens=True)
def power(x: Tensor, y: Tensor) -> Tensor:
    refuse("Pow with an integer base", not x.is_floating_point())
    if x.dtype == y.dtype:
        return torch.pow(x, y)
    return torch.pow(x.double(), y.double()).to(x.dtype)


@kernel("Max", 6)
def maximum(*operands: Tensor) -> Tensor:
    return reduce(torch.maximum, operands)


@kernel("Min", 6)
def minimum(*operands: Tensor) -> Tensor:
    return reduce(torch.minimum, operands)


@kernel("Clip", 11)
def clip(x: Tensor, low: Tensor | None = None, high: Tensor | None = None) -> Tensor:
    x = x if low is None else torch.maximum(x, low)
    return x if high is None else torch.minimum(x, high)


@kernel("LeakyRelu", 6, widens=True)
def leaky_relu(x: Tensor, *, alpha: float) -> Tensor:
    return torch.nn.functional.leaky_relu(x, alpha)


@kernel("HardSigmoid", 6, widens=True)
def hard_sigmoid(x: Tensor, *, alpha: float, beta: float) -> Tensor:
    return torch.clamp(alpha * x + beta, 0, 1)


@kernel("HardSwish", 14, widens=True)
def hard_swish(x: Tensor) -> Tensor:
    return x * hard_sigmoid(x, alpha=1 / 6, beta=0.5)


@kernel("Gelu", 20, widens=True)
def gelu(x: Tensor, *, approximate: str) -> Tensor:
    """PyTorch's own kernel may turn infinity into NaN."""
    return torch.where(x == math.inf, x, torch.nn.functional.gelu(x, approximate=approximate))


@kernel("Cast", 6)
def cast(x: Tensor, *, to: int, **float8_only: object) -> Tensor:
    return x.to(dtype_of(to))


@kernel("CastLike", 15)
def cast_like(x: Tensor, like: Tensor, **float8_only: object) -> Tensor:
    return x.to(like.dtype)


@kernel("Dropout", 7, listed=(2,))
def dropout(x: Tensor, rate: Tensor | None = None, training: bool | None = None, **unused: object) -> Tensor:
    refuse("Dropout in training", training)
    return x
