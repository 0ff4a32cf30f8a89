"""The operators of ai.onnx.ml that select, encode and rescale features."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tools.recipes.kit import EVERY, LONG, NAN, Case, Graph, Subject, recipe

_LISTS = {"string": "strings", "int64": "int64s", "float32": "floats"}
_WORDS = ["ash", "Ash", "дуб", "elm"]
_WIDE = [2**53 + 1, 2**53, -7, 3]


def _distinct(s: Subject) -> Any:
    """Four values, of which the first two are close."""
    floats = [1 + 2 * s.type.unit_roundoff, 1, -7.3, 3] if s.type.is_float else [9, 8, -7, 3]
    return s.tensor({"string": _WORDS, "int64": _WIDE}.get(s.type.name, floats))


def _flattened(node: str, x: Any) -> Graph:
    """Reshape hides the rank of the output, so that the vector asks only about its elements."""
    return Graph(f"Y = ai.onnx.ml.{node} (X) Z = Reshape (Y, flat)", "Z", X=x, flat=[-1])


@recipe("ArrayFeatureExtractor", types=EVERY)
def columns(s: Subject) -> Case:
    """The indices select from the last axis, in their own order and with repeats."""
    return Case(s.data((2, 2, 4)), [3, 0, 3]).also_dynamic()


@recipe("Binarizer", types=EVERY)
def threshold(s: Subject) -> Iterator[Case]:
    """Only a value greater than the threshold, by default zero, gives 1."""
    yield Case(s.tensor([[-1, 0, 1], [2, 3, -3]])).named("default")
    edge = 2**53 if s.type.name == "int64" else 2
    above = edge + (4 * s.type.unit_roundoff if s.type.is_float else 1)
    yield Case(s.tensor([1, edge, above, -edge]), threshold=edge).named("given")


@recipe("CastMap", types=EVERY)
def ordered(s: Subject) -> Iterator[Graph]:
    """Values are ordered by key; in the sparse form the key is the position."""
    values = s.tensor(["70001", "-2", "5"] if s.type.kind == "string" else [70001, -2, 5])
    x = dict(zip((4, 0, 2), map(np.asarray, values), strict=True))
    x = {key: value.astype(s.type.dtype) for key, value in x.items()}
    yield _flattened("CastMap", x)
    yield _flattened('CastMap <cast_to = "TO_INT64", map_form = "DENSE">', x).named("to_int64")
    yield _flattened('CastMap <map_form = "SPARSE", max_map = 6>', x).named("sparse")
    yield _flattened('CastMap <map_form = "SPARSE">', {0: x[4]}).named("sparse_default_length")
    if s.type.kind == "string":
        yield _flattened('CastMap <cast_to = "TO_STRING">', x).named("to_string")


@recipe("DictVectorizer", types=EVERY, over="T2")
def vocabulary(s: Subject) -> Iterator[Case | Graph]:
    """Each value goes where its key stands in the vocabulary, and other places hold zero."""
    values = [np.asarray(value, s.type.dtype) for value in _distinct(s)]
    if s.type.kind != "string":
        x = {"c": values[0], "a": values[2]}
        yield _flattened('DictVectorizer <string_vocabulary = ["a", "z", "c"]>', x).named("of_strings")
        yield Case(x, string_vocabulary=["a", "z", "c"]).named("rank_1", "The output has rank 1.")
    if s.type.name != "int64":
        numbered = {-1: values[0], 5: values[2]}
        yield _flattened("DictVectorizer <int64_vocabulary = [5, -1]>", numbered).named("of_integers")


@recipe("ZipMap", types=EVERY)
def rows(s: Subject) -> Iterator[Case]:
    """Each row becomes a map from the labels to its columns."""
    yield Case(s.data((2, 4)), classlabels_strings=_WORDS).named("by_string")
    yield Case(s.data((2, 4)), classlabels_int64s=_WIDE).named("by_integer")


@recipe("FeatureVectorizer", types=EVERY)
def joined(s: Subject) -> Iterator[Case]:
    """Inputs are joined along the second axis as floats; one of rank 1 is a single row."""
    yield Case(s.data((2, 3)), s.data((2, 1)), s.data((2, 2)), inputdimensions=[3, 1, 2])
    yield Case(s.data(3), s.data(2), inputdimensions=[3, 2]).named("rank_1").tagged("shape")


@recipe("Imputer", types=EVERY)
def replaced(s: Subject) -> Iterator[Case]:
    """Elements equal to the replaced value, by default zero, get the imputed value of their feature."""
    kind = "float" if s.type.is_float else "int64"
    kept = _distinct(s)[0].item()
    x = s.tensor([[0, -1, kept], [-1, 0, 0]])
    yield Case(x, **{f"imputed_value_{kind}s": [7]}).named("zero")
    yield Case(x, **{f"imputed_value_{kind}s": [7, 8, 9], f"replaced_value_{kind}": -1}).named("per_feature")
    if s.type.is_float:
        yield Case(s.tensor([[NAN, 0, 2]]), imputed_value_floats=[0.3], replaced_value_float=NAN).named("nan")


@recipe("Scaler", types=EVERY)
def standardised(s: Subject) -> Iterator[Case]:
    """The offset is taken away first, and then the scale multiplies."""
    yield Case(s.numbers((2, 3)), offset=[0.3, -1.7, 2.1], scale=[1.3, 0.7, -2.9]).named("per_feature")
    yield Case(s.numbers((1, LONG)), offset=[0.3], scale=[1.3]).named("one_for_all")


@recipe("Normalizer", types=EVERY)
def norm(s: Subject) -> Iterator[Case]:
    """Each row is divided by its own norm, by default its maximum, unless that is zero."""
    x = s.tensor([[1.1, -2.3, 7.7], [0, 0, 0], [3.3, 1.9, 1]] if s.type.is_float else [[1, -2, 7], [0, 0, 0]])
    yield Case(x).named("default")
    for name in ("MAX", "L1", "L2"):
        yield Case(x, norm=name).named(name.lower())
    yield Case(x[0], norm="L1").named("rank_1")
    if s.type.name == "float32":
        signed = Case(s.tensor([[1, -7, 3]])).may_ask("normalizer-max")
        yield signed.named("signed_maximum", "MAX divides by the maximum, not by a magnitude.")


@recipe("OneHotEncoder", types=EVERY)
def categories(s: Subject) -> Iterator[Case]:
    """The one stands where the category is listed, and an unknown category gives zeros."""
    a, b, c, d = [9, 8, -7, 3] if s.type.is_float else _distinct(s).tolist()
    listed = {"cats_strings" if s.type.kind == "string" else "cats_int64s": [c, a, d]}
    yield Case(s.tensor([[a, b], [c, d]]), **listed)
    yield Case(s.tensor([d, a]), zeros=0, **listed).named(
        "all_known", "With zeros = 0, known values are encoded."
    )


@recipe("CategoryMapper", "LabelEncoder", types=EVERY, until=1)
def converted(s: Subject) -> Case:
    """Strings become integers and integers strings; one that is not listed gives the default."""
    table: dict[str, Any] = {"classes_strings": _WORDS[1:]}
    numbers = [7, 0, 1, 2]
    if s.op == "CategoryMapper":
        table, numbers = {"cats_strings": _WORDS[1:], "cats_int64s": _WIDE[1:]}, _WIDE
    if s.type.kind == "string":
        return Case(s.tensor(_WORDS).reshape(2, 2), default_int64=-9, **table)
    return Case(s.tensor(numbers).reshape(2, 2), default_string="none", **table)


@recipe("LabelEncoder", types=EVERY, since=2)
def mapped(s: Subject) -> Iterator[Case]:
    """Each key gives the value at its position, and anything else gives the default."""
    x = _distinct(s)
    keys, values = x[1:], x[[2, 0, 1]]
    if kind := _LISTS.get(s.type.name):
        table = {f"keys_{kind}": keys.tolist(), f"values_{kind}": values.tolist()}
        yield Case(x.reshape(2, 2), **table).named("lists").zeros_signed()
        yield Case(x, **table, **{f"default_{kind[:-1]}": x.tolist()[3]}).named("lists_and_default")
        yield Case(x[2:3].reshape(()), **table).named("scalar")
    yield Case(x, keys_tensor=keys, values_tensor=values).named("tensors").zeros_signed()
    yield Case(x, keys_tensor=keys, values_tensor=values, default_tensor=x[3:]).named("tensors_and_default")


@recipe("LabelEncoder", since=2, types=["float32"])
def keys(s: Subject) -> Iterator[Case]:
    """Version 2 compares bits; from version 4 all NaNs match, and the last of repeated keys counts."""
    yield Case(s.tensor([NAN, 1]), keys_floats=[NAN], values_int64s=[5]).named("nan")
    if s.version >= 4:
        yield Case(s.tensor([1, 2]), keys_floats=[1, 2, 1], values_int64s=[5, 6, 7]).named("repeated")
    else:
        yield Case(s.tensor([0.0, -0.0]), keys_floats=[0.0], values_int64s=[5]).named("zeros")
