"""Nodes and attributes."""

from onnx import AttributeProto

from tools.recipes.validation.kit import FIRST, Breaks, Conforms, Pair, function, model, placed, put

ML = '"": 18, "ai.onnx.ml": 3'
_ATTRIBUTE = "node[0].attribute[0]"
_SCATTER = "float[2,3] x, int64[1,3] i, float[1,3] u"
_CALL = "main (float[2,3] x) => (float[2,3] y) { y = local.F(x) } "


def alone(
    nodes: str, inputs: str = "float[2,3] x", result: str = "float[2,3]", imports: str = '"": 18'
) -> Pair:
    """Nodes that give `y`, in the main graph."""
    return placed(nodes, inputs=inputs, result=result, imports=imports, places=["graph"])["graph"]


def earliest(
    nodes: str, inputs: str = "float[2,3] x", result: str = "float[2,3]", imports: str = FIRST
) -> Pair:
    """The same in IR version 3."""
    return model(f"main ({inputs}) => ({result} y) {{ {nodes} }}", ir=3, imports=imports)


def _branches(then: str) -> str:
    return f"y = If(c) <then_branch = yes {then}, else_branch = no () => (float[2,3] e) {{ e = Neg(x) }}>"


RECIPES = {
    "domain-not-imported": [
        Breaks(
            "custom_operator_lowest",
            "A node is in a custom domain that is not imported, at the lowest versions",
            earliest("y = «com.example.Rectify|Relu»(x)"),
            also=("op-unknown",),
        ),
        Breaks(
            "ml_operator",
            "A node is in ai.onnx.ml, which is not imported",
            placed("y = ai.onnx.ml.Binarizer(x)", imports='"": 18«|, "ai.onnx.ml": 3»'),
            also=("op-unknown",),
        ),
        Breaks(
            "domain_of_a_function",
            "The model calls its own function, but does not import that domain",
            model(_CALL + function("F (x) => (y) { y = Relu(x) }"), imports='"": 18«|, "local": 1»'),
            strict=True,
        ),
        Breaks(
            "default_domain",
            "The model imports ai.onnx.ml only, and uses the default domain",
            model(imports='«|"": 18, »"ai.onnx.ml": 3'),
            strict=True,
        ),
        Breaks(
            "imported_by_the_model_only",
            "A function uses a domain that only the model imports",
            model(
                _CALL
                + function("F (x) => (y) { y = ai.onnx.ml.Binarizer(x) }", '"": 18«|, "ai.onnx.ml": 3»'),
                imports=ML + ', "local": 1',
            ),
            strict=True,
        ),
        Conforms(
            "accepts_unused_import",
            "The model imports a custom domain that no node uses",
            model(imports='"": 18, "com.example": 1'),
        ),
        Conforms(
            "accepts_import_as_ai_onnx",
            "The default domain is imported as ai.onnx, and used by the empty name",
            model(imports='"ai.onnx": 18'),
            strict=True,
        ),
        Conforms(
            "accepts_node_in_ai_onnx",
            "The default domain is imported by the empty name, and used as ai.onnx",
            alone("y = ai.onnx.Relu(x)"),
            strict=True,
        ),
    ],
    "op-unknown": [
        Breaks(
            "invented", "No version of the default domain has the operator", placed("y = «Rectify|Relu»(x)")
        ),
        Breaks("wrong_case", "The name of the operator is in lower case", alone("y = «relu|Relu»(x)")),
        Breaks(
            "operator_of_another_domain",
            "An operator of ai.onnx.ml is used in the default domain",
            alone("y = «|ai.onnx.ml.»Binarizer(x)", imports=ML),
        ),
        Breaks(
            "withdrawn_experiment",
            "The operator was experimental, and has been withdrawn",
            alone("y = «Affine|Relu»(x)"),
            strict=True,
        ),
    ],
    "op-not-in-version": [
        Breaks(
            "first_import_lowest",
            "Erf came with version 9, and 1 is imported; a consumer of version 1 need not know Erf",
            earliest("y = «Erf|Relu»(x)"),
            also=("op-unknown",),
        ),
        Breaks(
            "one_version_early",
            "Mish came with version 18, and 17 is imported",
            placed("y = Mish(x)", imports='"": «17|18»'),
        ),
        Breaks(
            "old_import",
            "Erf came with version 9, and 8 is imported",
            alone("y = Erf(x)", imports='"": «8|9»'),
        ),
        Conforms(
            "accepts_unchanged_operator",
            "Not has only version 1, which an import of 18 selects",
            alone("y = Not(x)", "bool[2] x", "bool[2]"),
        ),
    ],
    "op-deprecated": [
        Breaks(
            "upsample_lowest",
            "Version 10 is the first to deprecate an operator, Upsample",
            earliest("y = «Upsample|Resize»(x, s)", "float[2,3] x, float[2] s", "float[?,?]", '"": 10'),
        ),
        Breaks(
            "scatter",
            "Scatter is deprecated from version 11",
            placed("y = «Scatter|ScatterElements»(x, i, u)", inputs=_SCATTER),
        ),
        Breaks(
            "upsample_at_first_version",
            "Upsample is deprecated from version 10, and the twin imports 9",
            alone("y = Upsample(x, s)", "float[2,3] x, float[2] s", "float[?,?]", '"": «10|9»'),
        ),
    ],
    "op-unchecked": [
        Breaks(
            "custom_operator",
            "An operator of an imported custom domain has no definition",
            placed("y = «com.example.Rectify|Relu»(x)", imports='"": 18, "com.example": 1'),
        ),
        Breaks(
            "standard_name",
            "A custom operator has the name of a standard one, and other inputs",
            alone("y = «com.example.Relu|Add»(x, x)", imports='"": 18, "com.example": 1'),
        ),
    ],
    "input-count": [
        Breaks("too_few", "Add has one input", placed("y = Add(x«|, x»)")),
        Breaks("too_many", "Relu has two inputs", alone("y = Relu(x«, x|»)")),
        Breaks("variadic_with_none", "Sum has no input", alone("y = Sum(«|x»)")),
        Breaks(
            "input_of_a_later_version",
            "Clip-6 is given its minimum as an input",
            alone("y = Clip(x, m)", "float[2,3] x, float m", imports='"": «10|11»'),
        ),
        Conforms(
            "accepts_trailing_empty_names",
            "Optional inputs at the end are given as empty names",
            alone('y = Clip(x, "", "")'),
        ),
    ],
    "output-count": [
        Breaks("too_many", "Relu has two outputs", placed("y«, extra|» = Relu(x)")),
        Breaks(
            "too_few",
            "TopK has one output",
            alone("y«|, i» = TopK(x, k)", "float[2,3] x, int64[1] k", "float[2,?]"),
        ),
        Breaks("beyond_the_optional", "Dropout has three outputs", alone("y, mask«, extra|» = Dropout(x)")),
    ],
    "required-io-empty": [
        Breaks(
            "input",
            "The second input of Add has the empty name",
            placed('y = Add(x, «""|x»)'),
            also=("name-empty",),
        ),
        Breaks(
            "output",
            "The second output of TopK has the empty name",
            alone('y, «""|i» = TopK(x, k)', "float[2,3] x, int64[1] k", "float[2,?]"),
            also=("name-empty",),
        ),
        Breaks(
            "variadic_input",
            "One of the inputs of Sum has the empty name",
            alone('y = Sum(x, «""|x», x)'),
            also=("name-empty",),
        ),
        Conforms(
            "accepts_skipped_optional",
            "Clip has a maximum and no minimum",
            placed('y = Clip(x, "", m)', inputs="float[2,3] x, float m"),
        ),
    ],
    "attribute-duplicate": [
        Breaks(
            "two_values", "An attribute is given twice", placed("y = Elu<alpha = 1.0«, alpha = 2.0|»>(x)")
        ),
        Breaks(
            "same_value_apart",
            "An attribute is given again with the same value",
            alone("y = Selu<alpha = 1.0, gamma = 2.0«, alpha = 1.0|»>(x)"),
        ),
    ],
    "attribute-unknown": [
        Breaks("misspelt", "Elu has no attribute of this name", placed("y = Elu<«alfa|alpha» = 2.0>(x)")),
        Breaks(
            "of_an_earlier_version",
            "ReduceMax took its axes as an attribute only up to version 17",
            alone("y = ReduceMax<axes = [0, 1]>(x)", result="float[1,1]", imports='"": «18|17»'),
        ),
        Breaks(
            "of_a_later_version",
            "Shape has a start only from version 15",
            alone("y = Shape<start = 0>(x)", result="int64[2]", imports='"": «14|15»'),
        ),
        Breaks(
            "double_underscore",
            "An unknown attribute begins with two underscores",
            alone("y = Elu<alpha = 2.0«, __hint = 1|»>(x)"),
            strict=True,
        ),
        Breaks(
            "on_layer_normalization",
            "LayerNormalization has an attribute that its definition lacks",
            alone("y = LayerNormalization<axis = 1«, fused = 1|»>(x, s)", "float[2,3] x, float[3] s"),
        ),
    ],
    "attribute-missing": [
        Breaks(
            "lrn_size_lowest",
            "LRN has no size, at the lowest versions",
            earliest("y = LRN«|<size = 3>»(x)", "float[1,3,2,2] x", "float[1,3,2,2]"),
        ),
        Breaks("concat_axis", "Concat has no axis", placed("y = Concat«|<axis = 0>»(x)")),
        Breaks("cast_target", "Cast has no target type", alone("y = Cast«|<to = 1>»(x)")),
        Breaks(
            "else_branch",
            "If has one branch",
            alone(
                "y = If(c) <then_branch = yes () => (float[2,3] t) { t = Abs(x) }"
                "«|, else_branch = no () => (float[2,3] e) { e = Neg(x) }»>",
                "float[2,3] x, bool c",
            ),
        ),
        Conforms("accepts_defaults", "Attributes that have defaults are left out", alone("y = Selu(x)")),
    ],
    "attribute-type": [
        Breaks("int_for_float", "A float attribute is an integer", placed("y = Elu<alpha = «2|2.0»>(x)")),
        Breaks("list_for_scalar", "An integer attribute is a list", alone("y = Softmax<axis = «[1]|1»>(x)")),
        Breaks(
            "string_of_version_1",
            "Cast names its target type with a string, as only version 1 does",
            alone('y = Cast<to = «"FLOAT"|1»>(x)'),
        ),
    ],
    "attribute-malformed": [
        Breaks(
            "two_fields",
            "A float attribute also holds an integer",
            placed("y = Elu<alpha = 2.0>(x)", spoil=put(f"{_ATTRIBUTE}.i", 2)),
        ),
        Breaks(
            "no_type",
            "An attribute states no type",
            placed("y = Elu<alpha = 2.0>(x)", places=["graph"], spoil=put(f"{_ATTRIBUTE}.type", None)),
            also=("attribute-type",),
        ),
        Breaks(
            "value_in_another_field",
            "An attribute of the right type holds its value in the field of another",
            placed(
                "y = Elu<alpha = «2|2.0»>(x)",
                places=["graph"],
                spoil=put(f"{_ATTRIBUTE}.type", AttributeProto.FLOAT),
            ),
            also=("attribute-type",),
        ),
        Conforms(
            "accepts_unset_zero",
            "An integer attribute leaves its field unset, which reads as 0",
            placed("y = Softmax<axis = 0>(x)", places=["graph"], prepare=put(f"{_ATTRIBUTE}.i", None)),
            strict=True,
        ),
        Conforms(
            "accepts_empty_list",
            "A list attribute has no element",
            placed(
                "y = Transpose<perm = [0]>(x)",
                inputs="float x",
                result="float",
                places=["graph"],
                prepare=put(f"{_ATTRIBUTE}.ints", None),
            ),
        ),
    ],
    "attribute-value": [
        Breaks(
            "axis_equals_rank",
            "An axis is one past the last",
            placed("y = Softmax<axis = «2|1»>(x)"),
            also=("shape-incompatible",),
        ),
        Breaks(
            "axis_too_negative",
            "An axis is one before the first",
            alone("y = Concat<axis = «-3|-2»>(x)"),
            also=("shape-incompatible",),
        ),
        Breaks(
            "perm_repeats",
            "A permutation has an axis twice",
            alone("y = Transpose<perm = [1, «1|0»]>(x)", result="float[?,?]"),
        ),
        Breaks(
            "unknown_mode",
            "Pad has a mode that no version lists",
            alone('y = Pad<mode = "«mirror|reflect»">(x, p)', "float[2,3] x, int64[4] p", "float[?,?]"),
        ),
        Breaks(
            "mode_of_a_later_version",
            "ScatterElements can take the maximum only from version 18",
            alone('y = ScatterElements<reduction = "max">(x, i, u)', _SCATTER, imports='"": «17|18»'),
        ),
        Breaks(
            "zero_stride",
            "A stride is 0",
            alone("y = MaxPool<kernel_shape = [1], strides = [«0|1»]>(x)", "float[1,1,3] x", "float[1,1,?]"),
        ),
        Conforms(
            "accepts_flatten_at_rank",
            "The axis of Flatten may equal the rank",
            alone("y = Flatten<axis = 2>(x)", result="float[6,1]"),
        ),
    ],
    "subgraph-signature": [
        Breaks(
            "branch_with_two_outputs",
            "A branch has more outputs than its If",
            placed(
                _branches("() => (float[2,3] t«, float[2,3] u|») { t = Abs(x) u = Neg(x) }"),
                inputs="float[2,3] x, bool c",
            ),
            also=("output-count",),
        ),
        Breaks(
            "branch_with_an_input",
            "A branch has an input, and If passes none",
            alone(_branches("(«float[2,3] v|») => (float[2,3] t) { t = Abs(x) }"), "float[2,3] x, bool c"),
        ),
        Breaks(
            "loop_without_counter",
            "A Loop body lacks the input for the iteration number",
            alone(
                'y = Loop(n, "", x) <body = step («|int64 i, »bool go, float[2,3] v)'
                " => (bool again, float[2,3] next) { again = Identity(go) next = Neg(v) }>",
                "float[2,3] x, int64 n",
            ),
            also=("type-conflict",),
        ),
        Breaks(
            "scan_with_extra_input",
            "A Scan body has more inputs than its node",
            alone(
                "y = Scan(x) <num_scan_inputs = 1, body = step (float[3] row«, float[3] extra|»)"
                " => (float[3] out) { out = Neg(row) }>"
            ),
        ),
    ],
}
