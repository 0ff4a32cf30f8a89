"""The element types of ONNX, one row each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import ml_dtypes
import numpy as np

Kind = Literal["float", "int", "uint", "bool", "string", "complex"]


@dataclass(frozen=True)
class ElementType:
    """An element type under its three names: ours, `TensorProto.DataType`'s and that of type constraints."""

    name: str
    code: int
    onnx_name: str
    kind: Kind
    bits: int
    dtype: np.dtype[Any]
    ir_version: int = 3

    def __str__(self) -> str:
        return self.name

    @property
    def is_float(self) -> bool:
        return self.kind == "float"

    @property
    def is_integer(self) -> bool:
        return self.kind in ("int", "uint")

    @property
    def tensor_type(self) -> str:
        """The notation of operator definitions, such as `tensor(float)`."""
        return f"tensor({self.onnx_name})"

    @cached_property
    def precision(self) -> int:
        """p, the number of significant bits of a floating-point type."""
        return int(ml_dtypes.finfo(self.dtype).nmant) + 1

    @cached_property
    def unit_roundoff(self) -> float:
        """u = 2^-p; zero for an integer type."""
        return 2.0**-self.precision if self.is_float else 0.0

    @cached_property
    def smallest_normal(self) -> float:
        """η; zero for an integer type."""
        return float(ml_dtypes.finfo(self.dtype).smallest_normal) if self.is_float else 0.0

    @cached_property
    def max(self) -> Any:
        """The greatest finite value: a float for a floating-point type, an int for an integer type."""
        return (
            float(ml_dtypes.finfo(self.dtype).max) if self.is_float else int(ml_dtypes.iinfo(self.dtype).max)
        )

    @cached_property
    def min(self) -> Any:
        """The least finite value."""
        return (
            float(ml_dtypes.finfo(self.dtype).min) if self.is_float else int(ml_dtypes.iinfo(self.dtype).min)
        )


_ROWS: tuple[tuple[str, int, str, Kind, int, Any, int], ...] = (
    ("float32", 1, "float", "float", 32, np.float32, 3),
    ("float64", 11, "double", "float", 64, np.float64, 3),
    ("float16", 10, "float16", "float", 16, np.float16, 3),
    ("bfloat16", 16, "bfloat16", "float", 16, ml_dtypes.bfloat16, 4),
    ("int64", 7, "int64", "int", 64, np.int64, 3),
    ("int32", 6, "int32", "int", 32, np.int32, 3),
    ("int16", 5, "int16", "int", 16, np.int16, 3),
    ("int8", 3, "int8", "int", 8, np.int8, 3),
    ("uint64", 13, "uint64", "uint", 64, np.uint64, 3),
    ("uint32", 12, "uint32", "uint", 32, np.uint32, 3),
    ("uint16", 4, "uint16", "uint", 16, np.uint16, 3),
    ("uint8", 2, "uint8", "uint", 8, np.uint8, 3),
    ("bool", 9, "bool", "bool", 8, np.bool_, 3),
    ("string", 8, "string", "string", 0, object, 3),
    ("complex64", 14, "complex64", "complex", 64, np.complex64, 3),
    ("complex128", 15, "complex128", "complex", 128, np.complex128, 3),
    ("float8e4m3fn", 17, "float8e4m3fn", "float", 8, ml_dtypes.float8_e4m3fn, 9),
    ("float8e4m3fnuz", 18, "float8e4m3fnuz", "float", 8, ml_dtypes.float8_e4m3fnuz, 9),
    ("float8e5m2", 19, "float8e5m2", "float", 8, ml_dtypes.float8_e5m2, 9),
    ("float8e5m2fnuz", 20, "float8e5m2fnuz", "float", 8, ml_dtypes.float8_e5m2fnuz, 9),
    ("float8e8m0", 24, "float8e8m0", "float", 8, ml_dtypes.float8_e8m0fnu, 12),
    ("float6e2m3", 27, "float6e2m3", "float", 6, ml_dtypes.float6_e2m3fn, 14),
    ("float6e3m2", 28, "float6e3m2", "float", 6, ml_dtypes.float6_e3m2fn, 14),
    ("float4e2m1", 23, "float4e2m1", "float", 4, ml_dtypes.float4_e2m1fn, 11),
    ("int4", 22, "int4", "int", 4, ml_dtypes.int4, 10),
    ("uint4", 21, "uint4", "uint", 4, ml_dtypes.uint4, 10),
    ("int2", 26, "int2", "int", 2, ml_dtypes.int2, 13),
    ("uint2", 25, "uint2", "uint", 2, ml_dtypes.uint2, 13),
)

ELEMENT_TYPES = tuple(ElementType(n, c, o, k, b, np.dtype(d), ir) for n, c, o, k, b, d, ir in _ROWS)
BY_NAME = {t.name: t for t in ELEMENT_TYPES}
BY_CODE = {t.code: t for t in ELEMENT_TYPES}
BY_ONNX_NAME = {t.onnx_name: t for t in ELEMENT_TYPES}
_BY_DTYPE = {t.dtype: t for t in ELEMENT_TYPES}

FLOAT32, FLOAT64, FLOAT16, BFLOAT16 = (BY_NAME[n] for n in ("float32", "float64", "float16", "bfloat16"))
INT64, BOOL, STRING = (BY_NAME[n] for n in ("int64", "bool", "string"))


def element_type(tensor: Any) -> ElementType:
    """The element type of an array, or of anything else with a NumPy `dtype`."""
    dtype = tensor.dtype
    found = _BY_DTYPE.get(dtype)
    if found is None:
        found = STRING if dtype.kind in "UST" else _BY_DTYPE.get(dtype.newbyteorder("="))
    if found is None:
        raise ValueError(f"ONNX has no element type for NumPy's {dtype}")
    return found
