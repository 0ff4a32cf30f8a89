"""The operators of ai.onnx.ml that select, encode and rescale features."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onnx_conformance.arithmetic import functions
from onnx_conformance.arithmetic.ball import Ball, ball
from onnx_conformance.arithmetic.combine import concatenate, either, greatest, where
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.enclosures import decided
from onnx_conformance.arithmetic.sums import total
from onnx_conformance.model.domains import ML_DOMAIN
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import Map, operator
from onnx_conformance.operators.shared.positions import sole, zero_of
from onnx_conformance.operators.shared.scores import chosen, one_of
from onnx_conformance.values import Array
from onnx_conformance.values.types import BY_CODE, FLOAT32, element_type


@operator("ArrayFeatureExtractor", 1, domain=ML_DOMAIN, monotone=True)
def array_feature_extractor(x: Array, indices: Array) -> Array:
    open_question("ml-output-rank", x.ndim < 2 or indices.ndim != 1)
    if np.any((indices < 0) | (indices >= x.shape[-1])):
        raise ValueError(f"an index is outside the last axis, of size {x.shape[-1]}")
    return np.asarray(np.atleast_2d(x)[..., indices.reshape(-1)])


@operator("Binarizer", 1, domain=ML_DOMAIN, monotone=True)
def binarizer(x: Array, *, threshold: float) -> Array:
    above = np.asarray(x.astype(object) > threshold)  # Python compares integers with floats exactly
    if element_type(x).is_integer:
        open_question("integers-as-floats", above != (x.astype(np.float32) > threshold))
    return above.astype(x.dtype)


@operator("CastMap", 1, domain=ML_DOMAIN)
def cast_map(x: Mapping[int, Array], *, cast_to: str, map_form: str, max_map: int, node: Node) -> Array:
    dtype, convert = chosen("cast_to", cast_to, _CONVERSIONS)
    if chosen("map_form", map_form, {"DENSE": False, "SPARSE": True}):
        if not all(0 <= key < max_map for key in x):
            raise ValueError(f"a key is outside 0 to {max_map - 1}")
        open_question("ml-absent-strings", dtype is object and len(x) < max_map)
        keys: Sequence[int] = range(max_map)
    else:
        keys = sorted(x)
    open_question("ml-output-rank", any(o.name == node.proto.output[0] for o in node.graph.proto.output))
    return np.asarray([[convert(np.asarray(x[k]).item() if k in x else "0") for k in keys]], dtype)


def _whole(value: str | float) -> int:
    open_question("cast-rounding", isinstance(value, float) and not value.is_integer())
    return int(value)


def _numeral(value: str | float) -> str:
    open_question("cast-strings", not isinstance(value, str))
    return value if isinstance(value, str) else str(np.float32(value))


_CONVERSIONS: dict[str, tuple[type, Callable[[str | float], object]]] = {
    "TO_FLOAT": (np.float32, float),
    "TO_INT64": (np.int64, _whole),
    "TO_STRING": (object, _numeral),
}


@operator("DictVectorizer", 1, domain=ML_DOMAIN)
def dict_vectorizer(x: Map, *, node: Node, **vocabularies: ArrayLike) -> Array:
    vocabulary = one_of(**{"int64_vocabulary": None, "string_vocabulary": None} | vocabularies).tolist()
    if unknown := x.keys() - set(vocabulary):
        raise ValueError(f"the key {min(unknown)!r} is not in the vocabulary")
    dtype = _value_dtype(x, node)
    zero = zero_of(np.empty(0, dtype))
    open_question("ml-absent-strings", zero.dtype == object and len(x) < len(vocabulary))
    return np.asarray([np.asarray(x.get(key, zero)).item() for key in vocabulary], dtype)


def _value_dtype(x: Map, node: Node) -> np.dtype[np.generic]:
    """As the graph declares it, since neither an empty map nor a map of Python's numbers shows it."""
    for declared in (*node.graph.proto.input, *node.graph.proto.value_info):
        if declared.name == node.proto.input[0]:
            return BY_CODE[declared.type.map_type.value_type.tensor_type.elem_type].dtype
    if not x:
        raise ValueError("the type of an empty map must be declared")
    return element_type(np.asarray(next(iter(x.values())))).dtype


@operator("ZipMap", 1, domain=ML_DOMAIN, monotone=True)
def zip_map(
    x: Array, *, classlabels_int64s: list[int] | None = None, classlabels_strings: list[str] | None = None
) -> list[Map]:
    keys = one_of(classlabels_int64s=classlabels_int64s, classlabels_strings=classlabels_strings).tolist()
    if x.ndim not in (1, 2) or x.shape[-1] != len(keys):
        raise ValueError(f"{len(keys)} keys do not match the columns of a tensor of shape {list(x.shape)}")
    return [dict(zip(keys, map(np.asarray, row), strict=True)) for row in np.atleast_2d(x)]


@operator("FeatureVectorizer", 1, domain=ML_DOMAIN)
def feature_vectorizer(*inputs: Ball, inputdimensions: list[int] | None = None) -> Ball:
    parts = [(x if x.ndim > 1 else x.reshape(1, -1)).to(FLOAT32) for x in inputs]
    widths = [part.shape[1] for part in parts]
    if any(part.ndim > 2 for part in parts) or inputdimensions not in (None, widths):
        shapes = [list(x.shape) for x in inputs]
        raise ValueError(f"inputs of the shapes {shapes} are no matrices of the widths {inputdimensions}")
    return concatenate(parts, axis=1)


@operator("Imputer", 1, domain=ML_DOMAIN)
def imputer(
    x: Array,
    *,
    replaced_value_float: float,
    replaced_value_int64: int,
    imputed_value_floats: list[float] | None = None,
    imputed_value_int64s: list[int] | None = None,
) -> Array:
    imputed = one_of(imputed_value_floats=imputed_value_floats, imputed_value_int64s=imputed_value_int64s)
    replaced = replaced_value_float if element_type(x).is_float else replaced_value_int64
    missing = x != x if replaced != replaced else x == replaced
    return np.where(missing, _per_feature("imputed values", imputed.astype(x.dtype), x.shape), x)


def _per_feature(name: str, values: Array, shape: tuple[int, ...]) -> Array:
    if values.size != 1 and values.shape != shape[-1:]:
        raise ValueError(f"{values.size} {name} do not fit an input of shape {list(shape)}")
    return values.reshape(()) if values.size == 1 else values


@operator("Scaler", 1, domain=ML_DOMAIN)
def scaler(x: Ball, *, offset: Sequence[float] = (0.0,), scale: Sequence[float] = (1.0,)) -> Ball:
    shift, factor = (
        ball(_per_feature(name, np.asarray(values, np.float32), x.shape))
        for name, values in (("offsets", offset), ("scales", scale))
    )
    x = x.to(FLOAT32)
    return either((x - shift) * factor, lambda: x * factor - shift * factor)


_NORMS: dict[str, Callable[[Ball], Ball]] = {
    "MAX": lambda x: greatest(x, -1, keepdims=True),
    "L1": lambda x: total(abs(x), -1, keepdims=True),
    "L2": lambda x: functions.root_of_squares(total(x * x, -1, keepdims=True)),
}


@operator("Normalizer", 1, domain=ML_DOMAIN)
def normalizer(x: Ball, *, norm: str) -> Ball:
    if x.ndim not in (1, 2):
        raise ValueError(f"the input must have the shape [N, C] or [C], not {list(x.shape)}")
    x = x.to(FLOAT32)
    divisor = chosen("norm", norm, _NORMS)(x)
    # A sum of magnitudes is zero only where all of them are, whatever its rounding.
    largest = greatest(abs(x), -1, keepdims=True)
    size = divisor if norm == "MAX" else largest
    open_question("normalizer-max", size.approx != largest.approx)
    return where(decided(size, np.sign) == 0, x, x / divisor)


@operator("OneHotEncoder", 1, domain=ML_DOMAIN)
def one_hot_encoder(
    x: Array, *, zeros: int, cats_int64s: list[int] | None = None, cats_strings: list[str] | None = None
) -> Array:
    categories = one_of(cats_int64s=cats_int64s, cats_strings=cats_strings)
    if element_type(x).is_float:
        open_question("cast-rounding", x != np.trunc(x))
        x = x.astype(np.int64)
    hot = np.asarray(x[..., None] == categories)
    if not zeros and not (known := hot.any(axis=-1)).all():
        raise ValueError(f"{x[~known].tolist()[0]!r} is in no category, and zeros is 0")
    return hot.astype(np.float32)


@operator("CategoryMapper", 1, domain=ML_DOMAIN)
def category_mapper(
    x: Array,
    *,
    default_int64: int,
    default_string: str,
    cats_int64s: Sequence[int] = (),
    cats_strings: Sequence[str] = (),
) -> Array:
    numbers, strings = np.asarray(cats_int64s, np.int64), np.asarray(cats_strings, object)
    if x.dtype == object:
        return _looked_up(x, strings, numbers, default_int64)
    return _looked_up(x, numbers, strings, default_string)


@operator("LabelEncoder", 1, domain=ML_DOMAIN)
def label_encoder_by_position(x: Array, *, classes_strings: Sequence[str] = (), **defaults: Any) -> Array:
    positions = range(len(classes_strings))
    return category_mapper(x, cats_int64s=positions, cats_strings=classes_strings, **defaults)


@operator("LabelEncoder", 2, 4, domain=ML_DOMAIN)
def label_encoder(
    x: Array, *, node: Node, default_tensor: Array | None = None, **attributes: ArrayLike
) -> Array:
    kinds = ("floats", "int64s", "strings", "tensor")[: 3 if node.version < 4 else 4]
    keys, values = (
        one_of(**{f"{side}_{kind}": attributes.get(f"{side}_{kind}") for kind in kinds})
        for side in ("keys", "values")
    )
    if default_tensor is None:
        default = attributes["default_" + {"O": "string", "f": "float", "i": "int64"}[values.dtype.kind]]
    else:
        default = sole(default_tensor, "default_tensor")
    if node.version >= 4:
        return _looked_up(x, keys, values, default, last_key_wins=True)
    if x.dtype == keys.dtype == np.float32:  # version 2 compares bits
        x, keys = x.view(np.uint32), keys.view(np.uint32)
    return _looked_up(x, keys, values, default)


def _looked_up(
    x: Array, keys: Array, values: Array, default: ArrayLike, *, last_key_wins: bool = False
) -> Array:
    """Each element's value in a table. All NaNs are one key."""

    def identities(tensor: Array) -> list[Hashable]:
        return [item if item == item else None for item in tensor.reshape(-1).tolist()]

    if keys.size != values.size:
        raise ValueError(f"there are {keys.size} keys and {values.size} values")
    if keys.dtype != x.dtype:
        raise ValueError(f"the keys are {element_type(keys)}, but the input is {element_type(x)}")
    positions = {key: position for position, key in enumerate(identities(keys))}
    open_question("ml-repeated-keys", len(positions) < keys.size and not last_key_wins)
    found = np.asarray([positions.get(item, -1) for item in identities(x)], np.int64)
    return np.append(values, np.asarray(default, values.dtype))[found].reshape(x.shape)
