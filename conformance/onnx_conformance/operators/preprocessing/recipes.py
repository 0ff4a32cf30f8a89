"""The operators of ai.onnx.ml that select, encode and rescale features."""

from collections.abc import Iterator, Mapping

import numpy as np

from onnx_conformance.recipes import EVERY, INF, LONG, NAN, Case, Graph, RecipeBook, Subject
from onnx_conformance.recipes.series import in_turn
from onnx_conformance.recipes.subject import ZERO_IN_32_BITS
from onnx_conformance.values import Array

recipe = RecipeBook(tag="preprocessing")

_LISTS = {"string": "strings", "int64": "int64s", "float32": "floats"}
_WORDS = ["ash", "Ash", "дуб", "elm"]
_WIDE = [2**53 + 1, 2**53, -7, 3]
# Equal only to code that folds case, trims, normalises or compares a prefix.
_ALIKE = ["\u00e9", "e\u0301", "\u00c9", "\u00e9 ", "", "松🌲", "松"]
_EXTREMES = [2**63 - 1, 2**63 - 2, -(2**63), -(2**63) + 1, 2**32, 0, -1]
_ATTRIBUTES: dict[str, dict[str, object]] = {
    "Binarizer": {"threshold": 1},
    "Imputer": {"imputed_value_floats": [7], "replaced_value_float": 2},
    "Normalizer": {"norm": "L2"},
    "OneHotEncoder": {"cats_int64s": [3, 1, 2]},
    "Scaler": {"offset": [0.3], "scale": [1.7]},
    "ZipMap": {"classlabels_int64s": [5, 4, 6]},
}


def _distinct(s: Subject) -> Array:
    """Four values, of which the first two are close."""
    floats = [1 + 2 * s.type.unit_roundoff, 1, -7.3, 3] if s.type.is_float else [9, 8, -7, 3]
    return s.tensor({"string": _WORDS, "int64": _WIDE}.get(s.type.name, floats))


def _keys(s: Subject) -> Array:
    """Seven strings or integers that a careless comparison confuses."""
    return s.tensor(_ALIKE if s.type.kind == "string" else _EXTREMES)


def _flattened(node: str, x: Mapping[int, Array] | Mapping[str, Array]) -> Graph:
    """Reshape hides the rank of the output, so that the vector asks only about its elements."""
    return Graph(f"Y = ai.onnx.ml.{node} (X) Z = Reshape (Y, flat)", "Z", X=x, flat=[-1])


@recipe(*_ATTRIBUTES, tag="encoders")
def empty_batch(s: Subject) -> Case:
    """No examples give no results."""
    return Case(s.numbers((0, 3)), **_ATTRIBUTES[s.op])


@recipe("Binarizer", "Imputer", "OneHotEncoder", "Scaler", tag="encoders")
def any_rank(s: Subject) -> Iterator[Case]:
    """Each element is treated alone, whatever the rank."""
    for shape in ((LONG,), (2, 3, 2)):
        yield Case(s.integers(shape, 1, 4), **_ATTRIBUTES[s.op]).named(str(len(shape)))


@recipe("Scaler", "Normalizer", types=["int64"], tag="ml_edges")
def past_32_bits(s: Subject) -> Case:
    """An int64 feature keeps its upper half."""
    attributes = {"offset": [0], "scale": [0.5]} if s.op == "Scaler" else {"norm": "L1"}
    return Case(s.tensor([[ZERO_IN_32_BITS, 3 * ZERO_IN_32_BITS]]), **attributes)


@recipe("ArrayFeatureExtractor", types=EVERY)
def columns(s: Subject) -> Case:
    """The indices select from the last axis, in their own order and with repeats."""
    return Case(s.data((2, 2, 4)), [3, 0, 3]).also_dynamic()


@recipe("ArrayFeatureExtractor", tag="encoders")
def selection(s: Subject) -> Iterator[Case]:
    """The last axis has one element for each index."""
    yield Case(s.data((3, 4)), [2]).named("of_one")
    yield Case(s.data((2, 2)), [1, 1, 0, 1, 0]).named("longer")
    yield Case(s.data((0, 4)), [3, 1]).named("empty_batch")
    yield Case(s.tensor([[NAN, -0.0, -INF]]), [2, 0, 1]).named("special").zeros_signed()
    yield Case(s.data(4), [3, 1]).named("rank_1").asks("ml-output-rank")


@recipe("Binarizer", types=EVERY)
def threshold(s: Subject) -> Iterator[Case]:
    """Only a value greater than the threshold, by default zero, gives 1."""
    yield Case(s.tensor([[-1, 0, 1], [2, 3, -3]])).named("default")
    is_wide = s.type.name == "int64"
    edge = 2**53 if is_wide else 2
    above = 2 * edge if is_wide else edge + (4 * s.type.unit_roundoff if s.type.is_float else 1)
    yield Case(s.tensor([1, edge, above, -edge]), threshold=edge).named("given")
    if is_wide:
        case = Case(s.tensor([edge + 1]), threshold=edge).may_ask("integers-as-floats")
        yield case.named("last_digit", "An integer exceeds the threshold by less than any float can.")


@recipe("Binarizer", tag="ml_edges")
def near_default_threshold(s: Subject) -> Case:
    """By default any positive number gives 1, however small."""
    return Case(s.tensor([2**-20, 0.25, 0, -0.25]))


@recipe("Binarizer", types=["float32", "int32"], tag="encoders")
def negative_threshold(s: Subject) -> Case:
    """A threshold keeps its sign and its fraction, also for integers."""
    return Case(s.tensor([-3, -2, -1, 0, 1]), threshold=-1.5)


@recipe("Binarizer", tag="encoders")
def not_finite(s: Subject) -> Iterator[Case]:
    """Whatever is not greater than the threshold gives 0."""
    yield Case(s.tensor([INF, -INF, -0.0])).named("infinite")
    yield Case(s.tensor([NAN, 1])).named("nan")


@recipe("CastMap", types=EVERY)
def ordered(s: Subject) -> Iterator[Graph]:
    """Values are ordered by key; in the sparse form the key is the position."""
    values = s.tensor(["70001", "-2", "5"] if s.type.kind == "string" else [70001, -2, 5])
    x = {key: np.asarray(value, s.type.dtype) for key, value in zip((4, 0, 2), values, strict=True)}
    yield _flattened("CastMap", x)
    yield _flattened('CastMap <cast_to = "TO_INT64", map_form = "DENSE">', x).named("to_int64")
    yield _flattened('CastMap <map_form = "SPARSE", max_map = 6>', x).named("sparse")
    yield _flattened('CastMap <map_form = "SPARSE">', {0: x[4]}).named("sparse_default_length")
    if s.type.kind == "string":
        yield _flattened('CastMap <cast_to = "TO_STRING">', x).named("to_string")


@recipe("CastMap", types=["float32"], tag="encoders")
def key_order(s: Subject) -> Graph:
    """Keys are ordered as signed 64-bit numbers."""
    x = {key: s.tensor(value) for value, key in enumerate([*_EXTREMES, 10, 9])}
    return _flattened("CastMap", x)


@recipe("CastMap", types=["float32"])
def within_the_domain(s: Subject) -> Graph:
    """Values are ordered by key. FeatureVectorizer settles the rank, so no operator of ai.onnx is needed."""
    x = {key: s.tensor(value) for key, value in ((4, 1.5), (0, -2), (2, 5))}
    nodes = "Z = ai.onnx.ml.CastMap (X) Y = ai.onnx.ml.FeatureVectorizer <inputdimensions = [3]> (Z)"
    return Graph(nodes, "Y", X=x)


@recipe("CastMap", tag="ml_edges")
def small_keys(s: Subject) -> Iterator[Graph]:
    """`max_map` is the length of the sparse form, and by default the form is dense."""
    x = {0: s.tensor(2.5, "float32")}
    nodes = "Z = ai.onnx.ml.CastMap <{}> (X) Y = Reshape (Z, flat)"  # the text leaves the rank open
    yield Graph(nodes.format("max_map = 3"), "Y", X=x, flat=[-1]).named("dense")
    yield Graph(nodes.format('map_form = "SPARSE", max_map = 3'), "Y", X=x, flat=[-1]).named("sparse")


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


@recipe("DictVectorizer", over="T2", types=["float32"], tag="encoders")
def close_keys(s: Subject) -> Iterator[Graph]:
    """Keys that differ at all have different places."""
    numbers = [2**53 + 1, -1, 2**53, 2**32, 0]
    words = ", ".join(f'"{word}"' for word in _ALIKE)
    for kind, keys, listed in (("int64", numbers, numbers), ("string", _ALIKE, f"[{words}]")):
        x = {key: s.data(()) for key in s.shuffled(keys)}
        yield _flattened(f"DictVectorizer <{kind}_vocabulary = {listed}>", x).named(kind)


@recipe("ZipMap", types=EVERY)
def rows(s: Subject) -> Iterator[Case]:
    """Each row becomes a map from the labels to its columns."""
    yield Case(s.data((2, 4)), classlabels_strings=_WORDS).named("by_string")
    yield Case(s.data((2, 4)), classlabels_int64s=_WIDE).named("by_integer")


@recipe("ZipMap", tag="encoders")
def close_labels(s: Subject) -> Iterator[Case]:
    """Labels that differ at all are different keys."""
    yield Case(s.data((1, len(_ALIKE))), classlabels_strings=_ALIKE).named("strings")
    yield Case(s.data((1, len(_EXTREMES))), classlabels_int64s=_EXTREMES).named("integers")


@recipe("FeatureVectorizer", types=EVERY)
def joined(s: Subject) -> Iterator[Case]:
    """Inputs are joined along the second axis as floats; one of rank 1 is a single row."""
    yield Case(s.data((2, 3)), s.data((2, 1)), s.data((2, 2)), inputdimensions=[3, 1, 2])
    yield Case(s.data(3), s.data(2), inputdimensions=[3, 2]).named("rank_1").tagged("shape")


@recipe("FeatureVectorizer", tag="encoders")
def parts(s: Subject) -> Iterator[Case]:
    """Any number of inputs is copied in order."""
    yield Case(s.tensor([[NAN, -0.0, INF]]), inputdimensions=[3]).named("one").zeros_signed()
    yield Case(s.data(2), s.data((1, 3)), inputdimensions=[2, 3]).named("mixed_ranks").tagged("shape")
    yield Case(s.data((0, 2)), s.data((0, 1)), inputdimensions=[2, 1]).named("empty_batch")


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


@recipe("Imputer", types=["float32", "float64"], tag="encoders")
def others_kept(s: Subject) -> Iterator[Case]:
    """NaN and the infinities are replaced only where they are the replaced value."""
    x = s.tensor([[NAN, INF, -INF], [-1, NAN, INF]])
    for name, value in (("number", -1), ("infinity", INF), ("nan", NAN)):
        yield Case(x, imputed_value_floats=[7, 8, 9], replaced_value_float=value).named(name)


@recipe("Imputer", tag="encoders")
def last_axis(s: Subject) -> Case:
    """In a tensor of the shape [*, F] the features lie along the last axis."""
    return Case(s.integers((2, 3, 3), 0, 1), imputed_value_floats=[7, 8, 9])


@recipe("Imputer", types=["int64"], tag="encoders")
def wide_integers(s: Subject) -> Case:
    """The replaced and the imputed value keep all 64 bits."""
    return Case(_keys(s)[None], imputed_value_int64s=[2**53 + 1], replaced_value_int64=_EXTREMES[1])


@recipe("Scaler", types=EVERY)
def standardised(s: Subject) -> Iterator[Case]:
    """The offset is taken away first, and then the scale multiplies."""
    yield Case(s.numbers((2, 3)), offset=[0.3, -1.7, 2.1], scale=[1.3, 0.7, -2.9]).named("per_feature")
    yield Case(s.numbers((1, LONG)), offset=[0.3], scale=[1.3]).named("one_for_all")


@recipe("Scaler", tag="encoders")
def special_values(s: Subject) -> Case:
    """NaN stays NaN, and a negative scale turns an infinity round."""
    return Case(s.tensor([[NAN, INF], [-INF, 1]]), offset=[1, 2], scale=[2, -3]).checks("ieee.nan")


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


@recipe("Normalizer", name="rows", tag="encoders")
def normalised_rows(s: Subject) -> Iterator[Case]:
    """The norm covers the whole row."""
    x = s.uniform((2, LONG), 1, 2)
    x[0, -1] = 5
    for name in ("MAX", "L1", "L2"):
        yield Case(x, norm=name).named(f"long_{name.lower()}")
    for name, row, purpose in (
        ("negative", [-2, -8, -4], "The maximum of negative numbers is negative."),
        ("zero_maximum", [-2, 0, -4], "A row whose maximum is zero stays as it is."),
    ):
        yield Case(s.tensor([row])).may_ask("normalizer-max").named(name, purpose)
    yield Case(s.tensor([3, -4]), norm="L2").named("rank_1")


@recipe("OneHotEncoder", types=EVERY)
def categories(s: Subject) -> Iterator[Case]:
    """The one stands where the category is listed, and an unknown category gives zeros."""
    a, b, c, d = [9, 8, -7, 3] if s.type.is_float else _distinct(s).tolist()
    listed = {"cats_strings" if s.type.kind == "string" else "cats_int64s": [c, a, d]}
    yield Case(s.tensor([[a, b], [c, d]]), **listed)
    yield Case(s.tensor([d, a]), zeros=0, **listed).named(
        "all_known", "With zeros = 0, known values are encoded."
    )


@recipe("OneHotEncoder", types=["string", "int64"], tag="encoders")
def close_categories(s: Subject) -> Case:
    """Only an equal value is in a category."""
    x = _keys(s)
    return Case(x, **{"cats_strings" if s.type.kind == "string" else "cats_int64s": x[::-2].tolist()})


@recipe("OneHotEncoder", types=["float32", "float64"], tag="ml_edges")
def neighbouring_categories(s: Subject) -> Case:
    """Two large whole numbers that differ by one are different categories."""
    large = 2 ** (s.type.precision - 1)
    return Case(s.tensor([large + 1, large]), cats_int64s=[large, large + 1])


@recipe("CategoryMapper", "LabelEncoder", types=EVERY, until=1)
def converted(s: Subject) -> Case:
    """Strings become integers and integers strings; one that is not listed gives the default."""
    table: dict[str, object] = {"classes_strings": _WORDS[1:]}
    numbers = [7, 0, 1, 2]
    if s.op == "CategoryMapper":
        table, numbers = {"cats_strings": _WORDS[1:], "cats_int64s": _WIDE[1:]}, _WIDE
    if s.type.kind == "string":
        return Case(s.tensor(_WORDS).reshape(2, 2), default_int64=-9, **table)
    return Case(s.tensor(numbers).reshape(2, 2), default_string="none", **table)


@recipe("CategoryMapper", types=["string", "int64"], tag="encoders")
def close_categories_mapped(s: Subject) -> Iterator[Case]:
    """Only an equal value is mapped, and the shape stays."""
    model: dict[str, object] = {"cats_strings": _ALIKE[::-2], "cats_int64s": _EXTREMES[::-2]}
    model |= {"default_int64": 2**53 + 1} if s.type.kind == "string" else {"default_string": "ничего"}
    yield Case(_keys(s).reshape(1, -1, 1), **model)
    yield Case(_keys(s)[:0], **model).named("empty")


@recipe("LabelEncoder", until=1, types=["string"], tag="encoders")
def close_classes(s: Subject) -> Case:
    """Only an equal string is found."""
    return Case(_keys(s), classes_strings=_ALIKE[::-2], default_int64=2**53 + 1)


@recipe("LabelEncoder", until=1, types=["int64"], tag="ml_edges")
def index_past_32_bits(s: Subject) -> Case:
    """An index is out of range even if its lower half is not."""
    return Case(s.tensor([1, ZERO_IN_32_BITS + 1]), classes_strings=["ash", "birch"], default_string="none")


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


@recipe("LabelEncoder", since=2, types=["string", "int64", "float32"], tag="encoders")
def across_types(s: Subject) -> Iterator[Case]:
    """Only an equal key is found, and the default is that for the type of the values."""
    x = s.tensor([INF, 1, -INF, 2, 0.1, 3, -7]) if s.type.is_float else _keys(s)
    keys = {f"keys_{s.type.name.removesuffix('32')}s": x[::2].tolist()}
    for kind, values in ("string", _ALIKE[::-2]), ("int64", _EXTREMES[::-2]), ("float", [5, -INF, NAN, 0.1]):
        model = keys | {f"values_{kind}s": values}
        yield Case(x, **model).named(f"to_{kind}")
    yield Case(x[:0].reshape(0, 2), **model).named("empty")


@recipe("LabelEncoder", since=4, types=["float32", "float64"], tag="encoders")
def any_nan(s: Subject) -> Case:
    """A NaN key matches a NaN of either sign."""
    x = s.tensor([NAN, NAN, 1])
    x[1] = np.copysign(x[1], -1)
    return Case(x, keys_tensor=s.tensor([2, NAN]), values_int64s=[5, 6])


@recipe("LabelEncoder", since=4, types=["int64"], tag="ml_edges")
def default_alone_as_tensor(s: Subject) -> Case:
    """The default may be a tensor while the keys and values are lists."""
    return Case(s.tensor([1, 5]), keys_int64s=[1, 2], values_int64s=[10, 20], default_tensor=s.tensor([7]))


_ROW_WISE = _ATTRIBUTES | {
    "CategoryMapper": {"cats_int64s": [3, 1], "cats_strings": ["ash", "elm"], "default_string": "none"},
    "LabelEncoder": {"keys_int64s": [3, 1], "values_floats": [0.5, -7], "default_float": 9},
}


def _rows(s: Subject, count: int) -> Case:
    """Examples of three features."""
    type_ = "int64" if s.op in ("CategoryMapper", "LabelEncoder") else "float32"
    x = s.repeating((count, 3), lambda base: s.integers(base, 1, 4, type_))
    if s.op == "ArrayFeatureExtractor":
        return Case(x, [count % 3, 0, 2, 1][: 1 + count % 4])
    if s.op == "FeatureVectorizer":
        return Case(x, -x[:, :2], inputdimensions=[3, 2])
    return Case(x, **_ROW_WISE[s.op])


@recipe("ArrayFeatureExtractor", "FeatureVectorizer", *_ATTRIBUTES, types=["float32"])
@recipe("CategoryMapper", "LabelEncoder", types=["int64"], in_use=True)
def later_runs(s: Subject) -> Case:
    """One loaded model takes other examples, more and fewer of them, and then the first again."""
    return in_turn(_rows(s, count) for count in (3, 3, 1, 6))


@recipe("CastMap", "DictVectorizer", name="later_runs")
def later_maps(s: Subject) -> Graph:
    """A key of an earlier run leaves nothing in the place that it had."""
    attributes = (
        'map_form = "SPARSE", max_map = 4' if s.op == "CastMap" else "int64_vocabulary = [2, 0, 3, 1]"
    )
    return in_turn(
        _flattened(f"{s.op} <{attributes}>", {key: s.numbers((), "float32") for key in keys})
        for keys in ((0, 2), (0, 1, 2, 3), (1,))
    )


@recipe("ArrayFeatureExtractor", "Binarizer", "Normalizer", "OneHotEncoder", types=["float32"])
@recipe("LabelEncoder", types=["int64"], in_use=True)
def large(s: Subject) -> Case:
    """Each of thousands of examples gets its own result."""
    return _rows(s, 4099).large()


@recipe("Scaler", "Imputer", name="large")
def large_per_feature(s: Subject) -> Case:
    """However the work is split, each element is treated as its own feature says."""
    x, each = s.whole((263, 67), 2), s.integers(67, 3, 99)
    if s.op == "Scaler":
        return Case(x, offset=each, scale=s.whole(67, 9)).large()
    return Case(x, imputed_value_floats=each, replaced_value_float=2).large()


@recipe("LabelEncoder", types=["int64"], in_use=True, name="large")
def large_table(s: Subject) -> Case:
    """Each of hundreds of keys is found, in whatever order they are listed."""
    keys = s.shuffled(range(0, 3 * 263, 3))
    return (
        Case(s.tensor(range(3 * 263)), keys_int64s=keys, values_int64s=list(range(263)))
        .named("table")
        .large()
    )
