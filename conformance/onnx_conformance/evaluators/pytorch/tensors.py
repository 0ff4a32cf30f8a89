"""The element types that the PyTorch evaluator computes in, and the way in and out of NumPy."""

from typing import TypeAlias

import numpy as np

from onnx_conformance.arithmetic.context import Unsupported
from onnx_conformance.values import Array
from onnx_conformance.values.types import BY_CODE, BY_NAME, element_type

try:
    import torch as torch  # the other modules take it from here, so that they give the hint too
except ModuleNotFoundError as error:
    error.add_note("Install it with: pip install torch")
    raise

Tensor: TypeAlias = torch.Tensor

# PyTorch can store more types than these, but has few kernels for them.
_NAMES = ("float32", "float64", "float16", "bfloat16", "int64", "int32", "int16", "int8", "uint8", "bool")
DTYPES = {BY_NAME[name].code: getattr(torch, name) for name in _NAMES}


def has_type(array: Array) -> bool:
    return element_type(array).code in DTYPES


def dtype_of(code: int) -> torch.dtype:
    if code not in DTYPES:
        raise Unsupported(f"the PyTorch evaluator lacks the element type {BY_CODE.get(code, code)}")
    return DTYPES[code]


def to_tensor(array: Array) -> torch.Tensor:
    dtype = dtype_of(element_type(array).code)
    if dtype is torch.bfloat16:
        return torch.from_numpy(np.array(array).view(np.int16)).view(dtype)
    return torch.from_numpy(np.array(array, order="C"))


def to_array(tensor: torch.Tensor) -> Array:
    tensor = tensor.detach().cpu()
    if tensor.dtype is torch.bfloat16:
        return np.asarray(tensor.view(torch.int16).numpy()).view(BY_NAME["bfloat16"].dtype)
    return np.asarray(tensor.numpy())
