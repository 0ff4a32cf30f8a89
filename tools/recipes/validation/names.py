"""Names and scopes."""

from onnx import TensorProto, helper

from tools.recipes.validation.graphs import branching
from tools.recipes.validation.kit import (
    GRAPHS,
    Breaks,
    Conforms,
    Edit,
    add,
    each,
    function,
    model,
    placed,
    put,
)

LOCAL = '"": 18, "local": 1'
_MATRIX = helper.make_tensor_type_proto(TensorProto.FLOAT, [2, 3])


def described(name: str) -> Edit:
    return add("value_info", name=name, type=_MATRIX)


def weight(name: str) -> Edit:
    return add("initializer", name=name, data_type=TensorProto.FLOAT, float_data=[1.0])


def looping(carried: str, initializers: str = "") -> str:
    """A main graph with a Loop whose body calls its carried value `carried`."""
    return f"""main (float[2] x, int64 n) => (float[2] y) {{
        y = Loop(n, "", x) <body = step (int64 i, bool go, float[2] {carried})
                                      => (bool again, float[2] next) {initializers} {{
            again = Identity(go) next = Neg({carried})
        }}>
    }}"""


_SCAN = """main (float[3,2] x) => (float[3,2] y) {
    y = Scan(x) <num_scan_inputs = 1, body = step (float[2] row) => (float[2] out)
        <float[2] «row|w» = {1, 2}> { out = Neg(row) }>
}"""
_MAP = """main (seq(float[2]) x) => (seq(float[2]) y) {
    y = SequenceMap(x) <body = step (float[2] item) => (float[2] out)
        <float[2] «item|w» = {1, 2}> { out = Neg(item) }>
}"""
_CALL = "main (float[2] x, float[2] v) => (float[2] y) { y = local.F(x) } "

RECIPES = {
    "name-empty": [
        Breaks(
            "graph_input",
            "An input of the main graph has an empty name",
            model(
                "main (float[2] x, float[2] v) => (float[2] y) { y = Relu(x) }",
                spoil=put("graph.input[1].name", ""),
            ),
        ),
        Breaks(
            "graph_output",
            "An output of the main graph has an empty name",
            model(
                "main (float[2] x) => (float[2] y, float[2] t) { t = Neg(x) y = Relu(t) }",
                spoil=put("graph.output[1].name", ""),
            ),
            also=("output-undefined",),
        ),
        Breaks(
            "initializer",
            "An initializer has an empty name",
            placed("y = Relu(x)", places=GRAPHS[:2], spoil=weight(""), mend=weight("w")),
        ),
        Breaks(
            "value_info",
            "A value_info entry has an empty name",
            placed("t = Neg(x) y = Relu(t)", places=["graph"], spoil=described(""), mend=described("t")),
        ),
        Breaks(
            "attribute",
            "An attribute has an empty name",
            placed("y = Elu<alpha = 2.0>(x)", spoil=put("node[0].attribute[0].name", "")),
            also=("attribute-unknown",),
        ),
        Breaks(
            "function",
            "A function that nothing calls has an empty name",
            model(
                "main (float[2] x) => (float[2] y) { y = Relu(x) } "
                + function("F (x) => (y) { y = Neg(x) }"),
                imports=LOCAL,
                spoil=put("functions[0].name", ""),
            ),
        ),
        Conforms(
            "accepts_empty_node_names",
            "Two nodes have the empty name",
            placed(
                "t = Neg(x) y = Relu(t)",
                places=["graph"],
                prepare=each(put("node[0].name", ""), put("node[1].name", "")),
            ),
        ),
    ],
    "value-undefined": [
        Breaks("no_producer", "A node reads a value that nothing defines", placed("y = Add(x, «ghost|x»)")),
        Breaks(
            "wrong_case",
            "A node reads an input by a name that differs in case",
            placed("y = Relu(«X|x»)", places=["graph"]),
        ),
        Breaks(
            "only_described",
            "A value has a value_info entry, but no definition",
            placed("«|t = Neg(x)» y = Relu(t)", places=["graph"], prepare=described("t")),
        ),
        Breaks(
            "value_of_a_branch",
            "The main graph reads a value of a branch",
            model(branching("t = Abs(x)", after="y = Relu(«t|r»)", holds="r")),
        ),
        Breaks(
            "value_of_the_other_branch",
            "One branch reads a value of the other",
            model(branching("t = Abs(«e|x»)")),
        ),
        Breaks(
            "function_captures",
            "A function body reads an input of the main graph",
            model(_CALL + function("F (a) => (b) { b = Add(a, «v|a») }"), imports=LOCAL),
        ),
        Conforms("accepts_capture", "A node reads an outer input", placed("y = Neg(x)", places=GRAPHS[1:])),
    ],
    "value-redefined": [
        Breaks("two_nodes", "Two nodes give the same value", placed("t = Neg(x) «t|u» = Abs(x) y = Relu(t)")),
        Breaks(
            "outputs_of_one_node",
            "A node gives one name to two outputs",
            placed("y, «y|u» = Split<num_outputs = 2>(x)", result="float[1,3]", places=["graph"]),
        ),
        Breaks(
            "node_and_input",
            "A node gives a value that is an input",
            model("main (float[2] x, float[2] v) => (float[2] y) { «v|t» = Neg(x) y = Relu(x) }"),
        ),
        Breaks(
            "node_and_initializer",
            "A node gives a value that is an initializer",
            model("main (float[2] x) => (float[2] y) <float[2] w = {1, 2}> { «w|t» = Neg(x) y = Add(x, w) }"),
        ),
        Breaks(
            "two_inputs",
            "Two inputs have one name",
            model("main (float[2] x, float[2] «x|v») => (float[2] y) { y = Relu(x) }"),
        ),
        Breaks(
            "two_defaults",
            "An input has two initializers",
            model(
                "main (float[2] x) => (float[2] y) <float[2] x = {1, 2}, float[2] «x|w» = {3, 4}>"
                " { y = Relu(x) }"
            ),
        ),
        Conforms(
            "accepts_input_with_default",
            "An input has an initializer as its default",
            model("main (float[2] x) => (float[2] y) <float[2] x = {1, 2}> { y = Relu(x) }"),
        ),
        Conforms(
            "accepts_two_skipped_outputs",
            "Two nodes each skip an optional output with the empty name",
            placed('t, "" = Dropout(x) y, "" = Dropout(t)', places=["graph"]),
        ),
    ],
    "value-info-duplicate": [
        Breaks(
            "same_type",
            "A value has two equal value_info entries",
            placed("t = Neg(x) y = Relu(t)", ir=10, prepare=described("t"), spoil=described("t")),
        ),
        Conforms(
            "accepts_entry_for_an_output",
            "An output is described in value_info as well",
            placed("y = Relu(x)", places=["graph"], prepare=described("y")),
            strict=True,
        ),
    ],
    "node-name-duplicate": [
        Breaks(
            "two_nodes", "Two nodes have one name", placed("[first] t = Neg(x) [«first|second»] y = Relu(t)")
        ),
        Conforms(
            "accepts_name_of_a_value",
            "A node has the name of a value",
            placed("[y] y = Relu(x)", places=["graph"]),
        ),
        Conforms(
            "accepts_reuse_in_a_branch",
            "A node of a branch has the name of a node of the main graph",
            model(branching("[step] t = Neg(a)", "[step] a = Abs(x)")),
        ),
    ],
    "name-shadowed": [
        Breaks(
            "node_output",
            "A node gives a value the name of an outer input",
            placed("«other|t» = Neg(x) y = Relu(x)", places=GRAPHS[1:]),
            also=("value-redefined",),
        ),
        Breaks(
            "initializer",
            "An initializer has the name of an input of the main graph",
            placed("y = Relu(x)", places=GRAPHS[1:2], spoil=weight("other"), mend=weight("w")),
            also=("value-redefined",),
        ),
        Breaks(
            "loop_input",
            "An input of a Loop body has the name of an input of the main graph",
            model(looping("«x|v»")),
            also=("value-redefined",),
        ),
        Conforms(
            "accepts_same_names_in_siblings",
            "Both branches of an If define the same name",
            model(branching("e = Abs(x)", gives="e")),
        ),
        Conforms(
            "accepts_name_defined_later",
            "A branch uses a name that the main graph defines only after the If",
            model(branching("t = Abs(x)", after="t = Neg(r) y = Relu(t)", holds="r")),
            strict=True,
        ),
    ],
    "subgraph-input-initializer": [
        Breaks(
            "loop",
            "An input of a Loop body has an initializer",
            model(looping("v", "<float[2] «v|w» = {1, 2}>")),
        ),
        Breaks("scan", "An input of a Scan body has an initializer", model(_SCAN)),
        Breaks("sequence_map", "An input of a SequenceMap body has an initializer", model(_MAP)),
        Breaks(
            "loop_in_function",
            "An input of a Loop body in a function has an initializer",
            model(
                "main (float[2] x, int64 n) => (float[2] y) { y = local.F(x, n) } "
                + function(
                    "F (x, n) => (y) "
                    + looping("v", "<float[2] «v|w» = {1, 2}>").partition("(float[2] y)")[2]
                ),
                imports=LOCAL,
            ),
        ),
        Conforms(
            "accepts_in_version_3",
            "In IR version 3 a branch lists its initializer as an input",
            model(
                branching("t = Add(x, w)").replace(
                    "yes () => (float[2] t)", "yes (float[2] w) => (float[2] t) <float[2] w = {1, 2}>"
                ),
                ir=3,
                imports='"": 8',
            ),
            strict=True,
        ),
    ],
    "name-style": [
        Breaks(
            "value_with_slash",
            "The name of a value is no C identifier",
            placed('«"/layer.0/out"|t» = Neg(x) y = Relu(«"/layer.0/out"|t»)'),
        ),
        Breaks(
            "node_with_leading_digit",
            "The name of a node begins with a digit",
            model(spoil=put("graph.node[0].name", "1st"), mend=put("graph.node[0].name", "first")),
        ),
        Breaks(
            "dimension_with_space",
            "The name of a dimension has a space",
            model(
                "main (float[N] x) => (float[?] y) { y = Relu(x) }",
                spoil=put("graph.input[0].type.tensor_type.shape.dim[0].dim_param", "batch size"),
            ),
        ),
        Breaks(
            "graphs_with_one_name",
            "A branch has the name of the main graph",
            placed("y = Relu(x)", places=["subgraph"], spoil=put("name", "main")),
        ),
    ],
}
