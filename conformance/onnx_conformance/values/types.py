"""The element types of ONNX, one row each."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import ModuleType
from typing import Any, Literal, cast

import numpy as np

from onnx_conformance.values import Array

Kind = Literal["float", "int", "uint", "bool", "string", "complex"]


@dataclass(frozen=True)
class ElementType:
    """An element type under its three names: ours, `TensorProto.DataType`'s and that of type constraints."""

    name: str
    code: int
    onnx_name: str
    kind: Kind
    bits: int
    numpy_name: str
    ir_version: int = 3

    def __str__(self) -> str:
        return self.name

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        name = self.numpy_name
        return np.dtype(name if name in np.sctypeDict else getattr(_ml_dtypes(), name))

    @property
    def in_numpy(self) -> bool:
        """Told by the name, since asking for the dtype of a narrow type would load ml_dtypes."""
        return not (0 < self.bits < 8 or self.name.startswith(("bfloat", "float8")))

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
        return int(_ml_dtypes().finfo(self.dtype).nmant) + 1

    @cached_property
    def unit_roundoff(self) -> float:
        """u = 2^-p; zero for an integer type."""
        return 2.0**-self.precision if self.is_float else 0.0

    @cached_property
    def smallest_normal(self) -> float:
        """η; zero for an integer type."""
        return float(self._limits.smallest_normal) if self.is_float else 0.0

    @cached_property
    def max(self) -> Any:
        """The greatest finite value: a float for a floating-point type, an int for an integer type."""
        return float(self._limits.max) if self.is_float else int(self._limits.max)

    @cached_property
    def min(self) -> Any:
        """The least finite value."""
        return float(self._limits.min) if self.is_float else int(self._limits.min)

    @cached_property
    def _limits(self) -> Any:
        return (_ml_dtypes().finfo if self.is_float else _ml_dtypes().iinfo)(self.dtype)


def _ml_dtypes() -> ModuleType:
    """Importing it takes several times as long as importing ONNX Runtime, and a worker can do without it."""
    import ml_dtypes

    return cast(ModuleType, ml_dtypes)


_ROWS: tuple[tuple[str, int, str, Kind, int, str, int], ...] = (
    ("float32", 1, "float", "float", 32, "float32", 3),
    ("float64", 11, "double", "float", 64, "float64", 3),
    ("float16", 10, "float16", "float", 16, "float16", 3),
    ("bfloat16", 16, "bfloat16", "float", 16, "bfloat16", 4),
    ("int64", 7, "int64", "int", 64, "int64", 3),
    ("int32", 6, "int32", "int", 32, "int32", 3),
    ("int16", 5, "int16", "int", 16, "int16", 3),
    ("int8", 3, "int8", "int", 8, "int8", 3),
    ("uint64", 13, "uint64", "uint", 64, "uint64", 3),
    ("uint32", 12, "uint32", "uint", 32, "uint32", 3),
    ("uint16", 4, "uint16", "uint", 16, "uint16", 3),
    ("uint8", 2, "uint8", "uint", 8, "uint8", 3),
    ("bool", 9, "bool", "bool", 8, "bool", 3),
    ("string", 8, "string", "string", 0, "object", 3),
    ("complex64", 14, "complex64", "complex", 64, "complex64", 3),
    ("complex128", 15, "complex128", "complex", 128, "complex128", 3),
    ("float8e4m3fn", 17, "float8e4m3fn", "float", 8, "float8_e4m3fn", 9),
    ("float8e4m3fnuz", 18, "float8e4m3fnuz", "float", 8, "float8_e4m3fnuz", 9),
    ("float8e5m2", 19, "float8e5m2", "float", 8, "float8_e5m2", 9),
    ("float8e5m2fnuz", 20, "float8e5m2fnuz", "float", 8, "float8_e5m2fnuz", 9),
    ("float8e8m0", 24, "float8e8m0", "float", 8, "float8_e8m0fnu", 12),
    ("float6e2m3", 27, "float6e2m3", "float", 6, "float6_e2m3fn", 14),
    ("float6e3m2", 28, "float6e3m2", "float", 6, "float6_e3m2fn", 14),
    ("float4e2m1", 23, "float4e2m1", "float", 4, "float4_e2m1fn", 11),
    ("int4", 22, "int4", "int", 4, "int4", 10),
    ("uint4", 21, "uint4", "uint", 4, "uint4", 10),
    ("int2", 26, "int2", "int", 2, "int2", 13),
    ("uint2", 25, "uint2", "uint", 2, "uint2", 13),
)

ELEMENT_TYPES = tuple(ElementType(*row) for row in _ROWS)
BY_NAME = {t.name: t for t in ELEMENT_TYPES}
BY_CODE = {t.code: t for t in ELEMENT_TYPES}
BY_ONNX_NAME = {t.onnx_name: t for t in ELEMENT_TYPES}
_BY_NUMPY_NAME = {t.numpy_name: t for t in ELEMENT_TYPES}

FLOAT32, FLOAT64, FLOAT16, BFLOAT16 = (BY_NAME[n] for n in ("float32", "float64", "float16", "bfloat16"))
INT64, BOOL, STRING = (BY_NAME[n] for n in ("int64", "bool", "string"))


def element_type(tensor: Any) -> ElementType:
    """The element type of an array, or of anything else with a NumPy `dtype`."""
    return _type_of(tensor.dtype)


@lru_cache(maxsize=256)
def _type_of(dtype: np.dtype[np.generic]) -> ElementType:
    found = STRING if dtype.kind in "UST" else _BY_NUMPY_NAME.get(dtype.name)
    if found is None:
        raise ValueError(f"ONNX has no element type for NumPy's {dtype}")
    return found


def is_subnormal(values: Array, type_: ElementType) -> Array:
    return np.asarray((values != 0) & (np.abs(values) < type_.smallest_normal))
