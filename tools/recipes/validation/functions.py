"""Functions of the model, and calls to them."""

from onnx import AttributeProto

from tools.recipes.validation.kit import GRAPHS, Breaks, Conforms, Edit, Pair, function, model, placed, put

_LOCAL = '"": 18, "local": 1'
_RELU = function("F (a) => (b) { b = Relu(a) }")
_SCALED = "b = Elu<alpha: float = @scale>(a)"
_BRANCHING = """b = If(c) <then_branch = yes () => (float[2] t) { t = %s },
                          else_branch = no () => (float[2] e) { e = Neg(a) }>"""


def calling(call: str, *functions: str, imports: str = _LOCAL, ir: int = 8, **edits: Edit) -> Pair:
    """A main graph with the inputs `x` and `flag`, whose nodes give `y`."""
    main = f"main (float[2] x, bool flag) => (float[2] y) {{ {call} }} "
    return model(main + "".join(functions), imports=imports, ir=ir, **edits)


def caller(text: str) -> str:
    return function(text, _LOCAL)


def _refer(name: str) -> Edit:
    return put(
        "node[0].attribute", [AttributeProto(name="alpha", type=AttributeProto.FLOAT, ref_attr_name=name)]
    )


RECIPES = {
    "function-duplicate": [
        Breaks(
            "same_body",
            "A function is defined twice, alike",
            calling("y = local.F(x)", _RELU, function("«F|G» (a) => (b) { b = Relu(a) }")),
        ),
        Breaks(
            "other_signature",
            "Two functions of one name differ in their inputs",
            calling("y = Relu(x)", _RELU, function("«F|G» (a, c) => (b) { b = Add(a, c) }")),
        ),
        Breaks(
            "same_overload",
            "Two functions have the same name and overload",
            calling(
                "y = local.F:one(x)",
                function("F (a) => (b) { b = Relu(a) }", overload="one"),
                function("F (a) => (b) { b = Neg(a) }", overload="«one|two»"),
                ir=10,
            ),
        ),
        Conforms(
            "accepts_name_in_two_domains",
            "Two domains each have a function of one name",
            calling(
                "t = local.F(x) y = other.F(t)",
                _RELU,
                function("F (a) => (b) { b = Neg(a) }", domain="other"),
                imports=_LOCAL + ', "other": 1',
            ),
        ),
    ],
    "function-recursive": [
        Breaks(
            "direct",
            "A function calls itself",
            calling("y = local.F(x)", caller("F (a) => (b) { b = «local.F|Relu»(a) }")),
        ),
        Breaks(
            "through_another",
            "Two functions call each other",
            calling(
                "y = local.F(x)",
                caller("F (a) => (b) { b = local.G(a) }"),
                caller("G (a) => (b) { b = «local.F|Relu»(a) }"),
            ),
        ),
        Breaks(
            "in_a_branch",
            "A function calls itself in one branch of an If",
            calling(
                "y = local.F(x, flag)",
                caller(f"F (a, c) => (b) {{ {_BRANCHING % '«local.F(a, c)|Relu(a)»'} }}"),
            ),
        ),
        Breaks(
            "never_called",
            "A function that nothing else calls, calls itself",
            calling("y = Relu(x)", caller("F (a) => (b) { b = «local.F|Relu»(a) }")),
        ),
        Conforms(
            "accepts_repeated_callee",
            "A function calls, twice, one that is defined after it",
            calling("y = local.G(x)", caller("G (a) => (b) { t = local.F(a) b = local.F(t) }"), _RELU),
        ),
    ],
    "function-attribute-duplicate": [
        Breaks(
            "without_defaults",
            "An attribute is declared twice",
            calling(
                "y = local.F<scale = 2.0>(x)",
                function(f"F <scale, «scale|shift»> (a) => (b) {{ {_SCALED} }}"),
            ),
        ),
        Breaks(
            "with_defaults",
            "An attribute has two defaults",
            calling(
                "y = local.F(x)",
                function(f"F <scale: float = 1.0, «scale|shift»: float = 2.0> (a) => (b) {{ {_SCALED} }}"),
                ir=9,
            ),
        ),
        Breaks(
            "in_both_lists",
            "An attribute is declared with and without a default",
            calling(
                "y = local.F(x)",
                function(f"F <«scale|shift», scale: float = 2.0> (a) => (b) {{ {_SCALED} }}"),
                ir=9,
            ),
        ),
    ],
    "function-opset-conflict": [
        Breaks(
            "first_two_versions_lowest",
            "The function selects GlobalLpPool-1, and the model GlobalLpPool-2",
            model(
                "main (float[1,2,3,3] x) => (float[1,2,1,1] y) { y = local.F(x) } "
                + function("F (a) => (b) { b = GlobalLpPool(a) }", '"": «1|2»'),
                imports='"": 2, "local": 1',
            ),
        ),
        Breaks(
            "function_is_older",
            "The function selects Softmax-11, and the model Softmax-13",
            calling("y = local.F(x)", function("F (a) => (b) { b = Softmax<axis = 0>(a) }", '"": «12|13»')),
        ),
        Breaks(
            "function_is_newer",
            "The function selects Relu-14, and the model Relu-13",
            calling("y = local.F(x)", _RELU, imports='"": «13|18», "local": 1'),
        ),
        Breaks(
            "in_a_branch",
            "The versions differ only for a node in a branch of the function",
            calling(
                "y = local.F(x, flag)",
                function(f"F (a, c) => (b) {{ {_BRANCHING % 'Softplus(a)'} }}", '"": «21|22»'),
                imports='"": 22, "local": 1',
                ir=10,
            ),
        ),
        Conforms(
            "accepts_same_definitions",
            "Function and model import 14 and 18, which both select Relu-14",
            calling("y = local.F(x)", function("F (a) => (b) { b = Relu(a) }", '"": 14')),
            strict=True,
        ),
    ],
    "function-call": [
        Breaks(
            "too_many_inputs",
            "A call has more inputs than its function",
            calling("y = local.F(x«, x|»)", _RELU),
            also=("input-count",),
        ),
        Breaks(
            "too_many_outputs",
            "A call has more outputs than its function",
            calling("y«, extra|» = local.F(x)", _RELU),
            also=("output-count",),
        ),
        Breaks(
            "undeclared_attribute",
            "A call has an attribute that its function lacks",
            calling("y = local.F«<scale = 2.0>|»(x)", _RELU),
            also=("attribute-unknown",),
        ),
        Breaks(
            "from_a_function",
            "One function calls another with too many inputs",
            calling("y = local.G(x)", _RELU, caller("G (a) => (b) { b = local.F(a«, a|») }")),
            also=("input-count",),
        ),
        Breaks(
            "from_a_branch",
            "A branch calls a function with too many inputs",
            calling("a = Abs(x) c = Not(flag) " + _BRANCHING % "local.F(a«, a|»)" + " y = Neg(b)", _RELU),
            also=("input-count",),
        ),
        Conforms(
            "accepts_omitted_input",
            "A call leaves out an input that the body passes on as an optional one",
            calling("y = local.F(x)", function("F (a, least) => (b) { b = Clip(a, least) }")),
        ),
        Conforms(
            "accepts_two_element_types",
            "One function is called with float and with int32",
            calling("t = Cast<to = 6>(x) u = local.F(t) y = local.F(x)", _RELU),
        ),
    ],
    "attribute-reference": [
        Breaks(
            "outside_a_function",
            "An attribute refers to another, outside any function",
            placed("y = Elu<alpha = 2.0>(x)", places=GRAPHS[:2], spoil=_refer("scale")),
            also=("attribute-malformed",),
        ),
        Breaks(
            "undeclared",
            "An attribute refers to one that its function lacks",
            calling("y = local.F(x)", function(f"F <«shift|scale»> (a) => (b) {{ {_SCALED} }}")),
        ),
        Breaks(
            "with_a_value",
            "An attribute has both a reference and a value",
            calling(
                "y = local.F<scale = 2.0>(x)",
                function(f"F <scale> (a) => (b) {{ {_SCALED} }}"),
                spoil=put("functions[0].node[0].attribute[0].f", 1.0),
            ),
            also=("attribute-malformed",),
        ),
        Conforms(
            "accepts_reference_in_a_branch",
            "A branch in a function body refers to an attribute of the function",
            calling(
                "y = local.F<scale = 2.0>(x, flag)",
                function(f"F <scale> (a, c) => (b) {{ {_BRANCHING % 'Elu<alpha: float = @scale>(a)'} }}"),
            ),
        ),
    ],
}
