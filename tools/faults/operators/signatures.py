"""Faults that follow from a version's attributes and inputs, and from those of its neighbours."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from onnx import AttributeProto

from onnx_conformance.model.catalogue import OperatorVersion, versions_of
from onnx_conformance.values import Array
from onnx_conformance.values.types import FLOAT64
from tools.faults.operators.fault import Call, OperatorFault, Outputs, defaults_of, rewriting
from tools.faults.operators.tables import names

# Attributes that are advice on memory or on randomness. No result has to depend on them.
_ADVICE = names("consumed_inputs seed")
# Attributes and inputs that the schema calls optional, though no node that states one can be run without it.
# They are misread instead of ignored.
_ESSENTIAL = {
    "Attention": "q_num_heads kv_num_heads",
    "CategoryMapper": "cats_int64s cats_strings",
    "Constant": "value sparse_value value_float value_floats value_int value_ints value_string value_strings",
    "DictVectorizer": "int64_vocabulary string_vocabulary",
    "FeatureVectorizer": "inputdimensions",
    "Imputer": "imputed_value_floats imputed_value_int64s",
    "LabelEncoder": """classes_strings keys_floats keys_int64s keys_strings keys_tensor values_floats
        values_int64s values_strings values_tensor""",
    "LinearClassifier": "classlabels_ints classlabels_strings",
    "LinearRegressor": "coefficients",
    "LpPool": "kernel_shape",
    "OneHotEncoder": "cats_int64s cats_strings",
    "Reshape": "shape",
    "Resize": "scales sizes",
    "SVMClassifier": """classlabels_ints classlabels_strings coefficients kernel_params prob_a prob_b rho
        support_vectors vectors_per_class""",
    "SVMRegressor": "coefficients kernel_params rho support_vectors",
    "TfIdfVectorizer": "pool_int64s pool_strings",
    "TreeEnsemble": "membership_values",
    "TreeEnsembleClassifier": """class_ids class_nodeids class_treeids class_weights class_weights_as_tensor
        classlabels_int64s classlabels_strings nodes_falsenodeids nodes_featureids nodes_modes nodes_nodeids
        nodes_treeids nodes_truenodeids nodes_values nodes_values_as_tensor""",
    "TreeEnsembleRegressor": """nodes_falsenodeids nodes_featureids nodes_modes nodes_nodeids nodes_treeids
        nodes_truenodeids nodes_values nodes_values_as_tensor target_ids target_nodeids target_treeids
        target_weights target_weights_as_tensor""",
    "ZipMap": "classlabels_int64s classlabels_strings",
}
# Required integers that can be one too large without making the node invalid.
_NUMBERS = names("k size value_int value_string max_gram_length max_skip_count min_gram_length")
# Lists that link the nodes of a tree or of a graph. Read backwards, they describe no model at all.
_LINKS = re.compile(r"\w+(nodeids|treeids|leafs)|tree_roots|nodes_modes|ngram_counts|xs")
# The values of each attribute that names one of several. A version has those that its text mentions.
_CHOICES = {
    "activation": "none silu",
    "aggregate_function": "SUM AVERAGE MIN MAX",
    "approximate": "none tanh",
    "auto_pad": "NOTSET SAME_UPPER SAME_LOWER",
    "case_change_action": "NONE LOWER UPPER",
    "cast_to": "TO_FLOAT TO_INT64 TO_STRING",
    "coordinate_transformation_mode": """half_pixel asymmetric align_corners pytorch_half_pixel
        half_pixel_symmetric tf_half_pixel_for_nn tf_crop_and_resize output_half_pixel""",
    "direction": "forward reverse LEFT RIGHT",
    "keep_aspect_ratio_policy": "stretch not_larger not_smaller",
    "kernel_type": "LINEAR POLY RBF SIGMOID",
    "map_form": "DENSE SPARSE",
    "mode": """constant edge reflect wrap nearest linear bilinear cubic bicubic DCR CRD avg max circular
        TF IDF TFIDF standard nesterov""",
    "nearest_mode": "round_prefer_floor round_prefer_ceil floor ceil",
    "norm": "MAX L1 L2",
    "padding_mode": "zeros border reflection",
    "pixel_format": "RGB BGR Grayscale",
    "post_transform": "NONE SOFTMAX LOGISTIC SOFTMAX_ZERO PROBIT",
    "reduction": "none sum mean add mul max min",
    "round_mode": "up down nearest",
    "update_rule": "gated_delta delta gated linear",
}
# Where a text mentions words that are not values, or leaves values out.
_OWN_CHOICES = {
    ("GridSample", "mode"): "nearest {linear} {cubic}",
    ("Resize", "mode"): "nearest linear cubic",
    ("TensorScatter", "mode"): "linear circular",
    ("Upsample", "mode"): "nearest {linear}",
}
# Pairs of versions whose schemas look alike, and that yet give different answers for some node.
_CHANGED_MEANING = {("OneHot", 9, 11), ("Cast", 23, 24), ("CastLike", 23, 24)}


def choices(entry: OperatorVersion, name: str) -> list[str]:
    attribute = entry.attributes[name]
    if attribute.kind != AttributeProto.STRING:
        return []
    own = _OWN_CHOICES.get((entry.operator, name))
    prefix = "bi" if (entry.operator, entry.version) in (("GridSample", 16), ("Upsample", 1)) else ""
    values = own.format(linear=f"{prefix}linear", cubic=f"{prefix}cubic") if own else _CHOICES.get(name, "")
    return [value for value in values.split() if re.search(rf"\b{value}\b", attribute.description)]


def _other_default(entry: OperatorVersion, name: str) -> object:
    """A default that a careless reader might assume, or None if there is none to offer."""
    default = defaults_of(entry)[name]
    if isinstance(default, float):
        return float(np.float32(default * 2 if 0 < abs(default) < 1e30 else 0.5))
    if isinstance(default, int):
        if name in ("dtype", "output_dtype", "output_datatype", "output_type", "stash_type"):
            return 11 if default == 1 else 1 if default != 6 else 7  # float64, float32 or int64
        if name.endswith("axis"):
            return -1 if default == 0 or default == -2 else 0
        return {0: 1, 1: 0 if _is_flag(name) else 2, -1: 0}.get(default, default - 1)
    if isinstance(default, list):
        return default[1:] if isinstance(default[0], int) else ["Relu"] * len(default)
    others = [value for value in choices(entry, name) if value != str(default).replace("foward", "forward")]
    return others[0] if others else "" if default == "_Unused" else None


def _is_flag(name: str) -> bool:
    counts = "dilation group max_map offset_group output_height output_width sample_size targets"
    return name not in names(counts)


def _misread(value: Array | list[float] | list[str] | str | float) -> object:
    """A list backwards, and a number too large."""
    if isinstance(value, np.ndarray):
        return np.flip(value) if value.size > 1 else np.zeros_like(value)
    if isinstance(value, list):
        return value[::-1] if len(value) != 1 or isinstance(value[0], str) else [_misread(value[0])]
    return value[::-1] if isinstance(value, str) else value + 1


def _defaulting(name: str, value: object, call: Call) -> Outputs:
    return call.outputs if name in call.given else call.but(**{name: value}).outputs


def _ignoring(name: str, call: Call) -> Outputs:
    if name == "stash_type" and call[name] == FLOAT64.code:  # the evaluator itself never narrows
        call = call.with_data(call.data.astype(np.float32).astype(call.data.dtype))
    return call.but(**{name: None}).outputs if name in call.given else call.outputs


def _confusing(value: str, other: str, stated: str) -> str:
    return other if stated == value else stated


def attribute_faults(entry: OperatorVersion) -> Iterator[OperatorFault]:
    essential = names(_ESSENTIAL.get(entry.operator, ""))
    for name, attribute in entry.attributes.items():
        kind, values = AttributeProto.AttributeType.Name(attribute.kind), choices(entry, name)
        if name in _ADVICE or _LINKS.fullmatch(name):
            continue
        if not attribute.required and name not in essential:
            yield OperatorFault(f"ignores `{name}`", partial(_ignoring, name))
        elif kind in ("INTS", "FLOATS", "STRINGS", "TENSOR", "SPARSE_TENSOR", "FLOAT") or name in _NUMBERS:
            yield OperatorFault(f"misreads `{name}`", rewriting(name, _misread))
        if name in defaults_of(entry) and (other := _other_default(entry, name)) is not None:
            yield OperatorFault(f"has another default for `{name}`", partial(_defaulting, name, other))
        if len(values) > 2 or attribute.required:
            for value, following in zip(values, values[1:] + values[:1], strict=True):
                confuse = partial(_confusing, value, following)
                yield OperatorFault(f"takes `{name}` {value} for {following}", rewriting(name, confuse))


def input_faults(entry: OperatorVersion) -> Iterator[OperatorFault]:
    essential = names(_ESSENTIAL.get(entry.operator, ""))
    for formal in entry.inputs:
        if formal.optional and formal.name in essential:
            yield OperatorFault(f"misreads the input `{formal.name}`", rewriting(formal.name, _misread))
        elif formal.optional:
            yield OperatorFault(f"ignores the input `{formal.name}`", partial(_without_input, formal.name))


def _without_input(name: str, call: Call) -> Outputs:
    position = [formal.name for formal in call.entry.inputs].index(name)
    return call.with_input(position, None).outputs


def _as_version(other: OperatorVersion, call: Call) -> Outputs:
    variadic = any(formal.variadic for formal in other.inputs)
    inputs = call.inputs if variadic else call.inputs[: len(other.inputs)]
    own = [formal.name for formal in call.entry.inputs]
    if not variadic and all(formal.name in own for formal in other.inputs):
        inputs = tuple(call[formal.name] for formal in other.inputs)
    given = {name: value for name, value in call.given.items() if name in other.attributes}
    return replace(call, entry=other, inputs=inputs, given=given).outputs


def _differs(entry: OperatorVersion, other: OperatorVersion) -> bool:
    """Whether `other` can run some node of `entry`, and would overlook part of it or fill it in otherwise."""
    if (entry.operator, *sorted((entry.version, other.version))) in _CHANGED_MEANING:
        return True
    required = {name for name, attribute in other.attributes.items() if attribute.required}
    if required - entry.attributes.keys() or other.schema.min_input > entry.schema.max_input:
        return False
    overlooked = entry.attributes.keys() - other.attributes.keys() - _ADVICE
    own, theirs = defaults_of(entry), defaults_of(other)
    moved = any(own[name] != theirs[name] for name in own.keys() & theirs.keys())
    return bool(overlooked) or len(entry.inputs) > len(other.inputs) or moved


def neighbour_faults(entry: OperatorVersion) -> Iterator[OperatorFault]:
    versions = versions_of(entry.operator)
    position = versions.index(entry)
    for other in versions[max(position - 1, 0) : position + 2]:
        if other is not entry and _differs(entry, other):
            yield OperatorFault(f"has the meaning of version {other.version}", partial(_as_version, other))
