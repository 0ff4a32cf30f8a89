"""Edges of the operators of ai.onnx.ml that select, encode and rescale features."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tools.recipes.kit import INF, LONG, NAN, Case, Graph, Subject, recipe

# Equal only to code that folds case, trims, normalises or compares a prefix.
_ALIKE = ["\u00e9", "e\u0301", "\u00c9", "\u00e9 ", "", "松🌲", "松"]
_EXTREMES = [2**63 - 1, 2**63 - 2, -(2**63), -(2**63) + 1, 2**32, 0, -1]
_ATTRIBUTES: dict[str, dict[str, Any]] = {
    "Binarizer": {"threshold": 1},
    "Imputer": {"imputed_value_floats": [7], "replaced_value_float": 2},
    "Normalizer": {"norm": "L2"},
    "OneHotEncoder": {"cats_int64s": [3, 1, 2]},
    "Scaler": {"offset": [0.3], "scale": [1.7]},
    "ZipMap": {"classlabels_int64s": [5, 4, 6]},
}


def _keys(s: Subject) -> Any:
    return s.tensor(_ALIKE if s.type.kind == "string" else _EXTREMES)


@recipe(*_ATTRIBUTES)
def empty_batch(s: Subject) -> Case:
    """No examples give no results."""
    return Case(s.numbers((0, 3)), **_ATTRIBUTES[s.op])


@recipe("Binarizer", "Imputer", "OneHotEncoder", "Scaler")
def any_rank(s: Subject) -> Iterator[Case]:
    """Each element is treated alone, whatever the rank."""
    for shape in ((LONG,), (2, 3, 2)):
        yield Case(s.integers(shape, 1, 4), **_ATTRIBUTES[s.op]).named(str(len(shape)))


@recipe("ArrayFeatureExtractor")
def selection(s: Subject) -> Iterator[Case]:
    """The last axis has one element for each index."""
    yield Case(s.data((3, 4)), [2]).named("of_one")
    yield Case(s.data((2, 2)), [1, 1, 0, 1, 0]).named("longer")
    yield Case(s.data((0, 4)), [3, 1]).named("empty_batch")
    yield Case(s.tensor([[NAN, -0.0, -INF]]), [2, 0, 1]).named("special").zeros_signed()
    yield Case(s.data(4), [3, 1]).named("rank_1").asks("ml-output-rank")


@recipe("Binarizer", types=["float32", "int32"])
def negative_threshold(s: Subject) -> Case:
    """A threshold keeps its sign and its fraction, also for integers."""
    return Case(s.tensor([-3, -2, -1, 0, 1]), threshold=-1.5)


@recipe("Binarizer")
def not_finite(s: Subject) -> Iterator[Case]:
    """Whatever is not greater than the threshold gives 0."""
    yield Case(s.tensor([INF, -INF, -0.0])).named("infinite")
    yield Case(s.tensor([NAN, 1])).named("nan")


@recipe("Imputer", types=["float32", "float64"])
def others_kept(s: Subject) -> Iterator[Case]:
    """NaN and the infinities are replaced only where they are the replaced value."""
    x = s.tensor([[NAN, INF, -INF], [-1, NAN, INF]])
    for name, value in (("number", -1), ("infinity", INF), ("nan", NAN)):
        yield Case(x, imputed_value_floats=[7, 8, 9], replaced_value_float=value).named(name)


@recipe("Imputer")
def last_axis(s: Subject) -> Case:
    """In a tensor of the shape [*, F] the features lie along the last axis."""
    return Case(s.integers((2, 3, 3), 0, 1), imputed_value_floats=[7, 8, 9])


@recipe("Imputer", types=["int64"])
def wide_integers(s: Subject) -> Case:
    """The replaced and the imputed value keep all 64 bits."""
    return Case(_keys(s)[None], imputed_value_int64s=[2**53 + 1], replaced_value_int64=_EXTREMES[1])


@recipe("Scaler")
def special_values(s: Subject) -> Case:
    """NaN stays NaN, and a negative scale turns an infinity round."""
    return Case(s.tensor([[NAN, INF], [-INF, 1]]), offset=[1, 2], scale=[2, -3]).checks("ieee.nan")


@recipe("Normalizer")
def rows(s: Subject) -> Iterator[Case]:
    """The norm covers the whole row."""
    x = s.uniform((2, LONG), 1, 2)
    x[0, -1] = 5
    for name in ("MAX", "L1", "L2"):
        yield Case(x, norm=name).named(f"long_{name.lower()}")
    yield (
        Case(s.tensor([[-2, -8, -4]]))
        .may_ask("normalizer-max")
        .named("negative", "The maximum of negative numbers is negative.")
    )
    yield (
        Case(s.tensor([[-2, 0, -4]]))
        .may_ask("normalizer-max")
        .named("zero_maximum", "A row whose maximum is zero stays as it is.")
    )
    yield Case(s.tensor([3, -4]), norm="L2").named("rank_1")


@recipe("FeatureVectorizer")
def parts(s: Subject) -> Iterator[Case]:
    """Any number of inputs is copied in order."""
    yield Case(s.tensor([[NAN, -0.0, INF]]), inputdimensions=[3]).named("one").zeros_signed()
    yield Case(s.data(2), s.data((1, 3)), inputdimensions=[2, 3]).named("mixed_ranks").tagged("shape")
    yield Case(s.data((0, 2)), s.data((0, 1)), inputdimensions=[2, 1]).named("empty_batch")


@recipe("OneHotEncoder", types=["string", "int64"])
def close_categories(s: Subject) -> Case:
    """Only an equal value is in a category."""
    x = _keys(s)
    return Case(x, **{"cats_strings" if s.type.kind == "string" else "cats_int64s": x[::-2].tolist()})


@recipe("CategoryMapper", types=["string", "int64"])
def close_categories_mapped(s: Subject) -> Iterator[Case]:
    """Only an equal value is mapped, and the shape stays."""
    model: dict[str, Any] = {"cats_strings": _ALIKE[::-2], "cats_int64s": _EXTREMES[::-2]}
    model |= {"default_int64": 2**53 + 1} if s.type.kind == "string" else {"default_string": "ничего"}
    yield Case(_keys(s).reshape(1, -1, 1), **model)
    yield Case(_keys(s)[:0], **model).named("empty")


@recipe("LabelEncoder", until=1, types=["string"])
def close_classes(s: Subject) -> Case:
    """Only an equal string is found."""
    return Case(_keys(s), classes_strings=_ALIKE[::-2], default_int64=2**53 + 1)


@recipe("LabelEncoder", since=2, types=["string", "int64", "float32"])
def across_types(s: Subject) -> Iterator[Case]:
    """Only an equal key is found, and the default is that for the type of the values."""
    x = s.tensor([INF, 1, -INF, 2, 0.1, 3, -7]) if s.type.is_float else _keys(s)
    lists: dict[str, list[Any]] = {
        "string": _ALIKE,
        "int64": _EXTREMES,
        "float": [0.1, 1, NAN, 2, -INF, 3, 5],
    }
    keys = {f"keys_{s.type.name.removesuffix('32')}s": x[::2].tolist()}
    for kind, values in lists.items():
        model: dict[str, Any] = keys | {f"values_{kind}s": values[::-2]}
        yield Case(x, **model).named(f"to_{kind}")
    yield Case(x[:0].reshape(0, 2), **model).named("empty")


@recipe("LabelEncoder", since=4, types=["float32", "float64"])
def any_nan(s: Subject) -> Case:
    """A NaN key matches a NaN of either sign."""
    x = s.tensor([NAN, NAN, 1])
    x[1] = np.copysign(x[1], -1)
    return Case(x, keys_tensor=s.tensor([2, NAN]), values_int64s=[5, 6])


@recipe("CastMap", types=["float32"])
def key_order(s: Subject) -> Graph:
    """Keys are ordered as signed 64-bit numbers."""
    x = {key: s.tensor(value) for value, key in enumerate([*_EXTREMES, 10, 9])}
    return Graph("Y = ai.onnx.ml.CastMap (X) Z = Reshape (Y, flat)", "Z", X=x, flat=[-1])


@recipe("DictVectorizer", over="T2", types=["float32"])
def close_keys(s: Subject) -> Iterator[Graph]:
    """Keys that differ at all have different places."""
    numbers = [2**53 + 1, -1, 2**53, 2**32, 0]
    words = ", ".join(f'"{word}"' for word in _ALIKE)
    for kind, keys, listed in (("int64", numbers, numbers), ("string", _ALIKE, f"[{words}]")):
        x = {key: s.data(()) for key in s.shuffled(keys)}
        # Reshape hides the rank of the output, which another vector asks about.
        nodes = f"Y = ai.onnx.ml.DictVectorizer <{kind}_vocabulary = {listed}> (X) Z = Reshape (Y, flat)"
        yield Graph(nodes, "Z", X=x, flat=[-1]).named(kind)


@recipe("ZipMap")
def close_labels(s: Subject) -> Iterator[Case]:
    """Labels that differ at all are different keys."""
    yield Case(s.data((1, len(_ALIKE))), classlabels_strings=_ALIKE).named("strings")
    yield Case(s.data((1, len(_EXTREMES))), classlabels_int64s=_EXTREMES).named("integers")
