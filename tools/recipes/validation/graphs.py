"""What a graph declares, and the order of its nodes."""

from tools.recipes.validation.kit import FIRST, GRAPHS, Breaks, Conforms, model, placed, put


def branching(then: str, before: str = "", after: str = "", *, gives: str = "t", holds: str = "y") -> str:
    """A main graph whose If gives `holds`, from a branch that gives `gives`."""
    return f"""main (float[2] x, bool flag) => (float[2] y) {{
        {before}
        {holds} = If(flag) <then_branch = yes () => (float[2] {gives}) {{ {then} }},
                            else_branch = no () => (float[2] e) {{ e = Neg(x) }}>
        {after}
    }}"""


_WEIGHTED = "main (float[2] x«|, float[2] w») => (float[2] y) <float[2] w = {1, 2}> { y = Add(x, w) }"
_OPSET_8 = '"": 8'

RECIPES = {
    "graph-name-missing": [
        Breaks(
            "absent",
            "A graph has no name",
            placed("y = Relu(x)", places=GRAPHS, spoil=put("name", None)),
            also=("name-empty",),
        ),
        Breaks(
            "empty",
            "The name of the main graph is empty",
            model(spoil=put("graph.name", "")),
            also=("name-empty",),
        ),
    ],
    "io-type-missing": [
        Breaks(
            "input", "An input of the main graph has no type", model(spoil=put("graph.input[0].type", None))
        ),
        Breaks(
            "output",
            "An output of the main graph has no type, though inference would find it",
            model(spoil=put("graph.output[0].type", None)),
        ),
        Breaks(
            "type_of_no_kind",
            "The type of an input is present, but of no kind",
            model(spoil=put("graph.input[0].type.tensor_type", None)),
            also=("type-incomplete",),
        ),
        Conforms(
            "accepts_untyped_output",
            "An output of a subgraph needs no type",
            placed("y = Relu(x)", places=["subgraph"], prepare=put("output[0].type", None)),
        ),
    ],
    "io-shape-missing": [
        Breaks(
            "input",
            "An input of the main graph has no rank",
            model("main (float[«|2»] x) => (float[2] y) { y = Relu(x) }"),
        ),
        Breaks(
            "output",
            "An output of the main graph has no rank",
            model("main (float[2] x) => (float[«|2»] y) { y = Relu(x) }"),
        ),
        Breaks(
            "unused_input",
            "An input that no node reads has no rank",
            model("main (float[2] x, int64[«|?»] v) => (float[2] y) { y = Relu(x) }"),
        ),
        Conforms(
            "accepts_scalar",
            "A shape with no dimension is that of a scalar",
            model("main (float x) => (float y) { y = Relu(x) }"),
        ),
        Conforms(
            "accepts_unknown_extents",
            "A dimension may have neither a value nor a name",
            model("main (float[?,N] x) => (float[?,?] y) { y = Relu(x) }"),
            strict=True,
        ),
        Conforms(
            "accepts_unranked_output",
            "An output of a subgraph needs no rank",
            placed("y = Relu(x)", places=["subgraph"], prepare=put("output[0].type.tensor_type.shape", None)),
        ),
    ],
    "graph-cycle": [
        Breaks("two_nodes", "Two nodes read each other", placed("t = Add(x, «y|x») y = Relu(t)")),
        Breaks(
            "own_output",
            "A node reads its own output",
            model("main (float[2] x) => (float[2] y) { y = Add(x, «y|x») }"),
        ),
        Breaks(
            "dead_nodes",
            "Three nodes that reach no output form a cycle",
            model("main (float[2] x) => (float[2] y) { a = Neg(«c|x») b = Neg(a) c = Neg(b) y = Relu(x) }"),
        ),
        Breaks(
            "through_capture",
            "A branch captures a value computed from the output of its own If",
            model(branching("t = Neg(«y|x»)", after="y = Relu(r)", holds="r")),
            also=("value-undefined",),
        ),
        Conforms(
            "accepts_diamond",
            "Two paths from one value meet again",
            placed("t = Neg(x) a = Relu(t) b = Abs(t) y = Add(a, b)", places=["graph"]),
        ),
    ],
    "node-order": [
        Breaks(
            "consumer_first",
            "A node comes before the node whose output it reads",
            placed("«y = Relu(t) t = Neg(x)|t = Neg(x) y = Relu(t)»"),
        ),
        Breaks(
            "capture_of_later_value",
            "A branch captures a value that is defined after its If",
            model(branching("t = Neg(late)", "«|late = Abs(x)»", "«late = Abs(x)|»")),
            also=("value-undefined",),
        ),
        Conforms(
            "accepts_dead_node_last",
            "A node that reaches no output comes after the one that gives it",
            placed("y = Relu(x) unused = Neg(y)", places=["graph"]),
        ),
    ],
    "output-undefined": [
        Breaks(
            "nothing_gives_it",
            "Nothing defines an output",
            placed("«t|y» = Relu(x)"),
            also=("value-undefined",),
        ),
        Breaks(
            "outer_value",
            "A branch names a value of the outer graph as its output",
            model(branching("t = Identity(a)", "a = Abs(x)", gives="«a|t»")),
        ),
        Breaks(
            "value_of_a_branch",
            "The main graph names a value of a branch as its output",
            model(branching("«y|t» = Abs(x)", gives="«y|t»", holds="«r|y»")),
            also=("value-undefined",),
        ),
        Conforms(
            "accepts_input_as_output",
            "A graph with no node returns its input",
            model("main (float[2] x) => (float[2] x) {}"),
        ),
        Conforms(
            "accepts_initializer_as_output",
            "A graph with no input returns an initializer",
            model("main () => (float[2] w) <float[2] w = {1, 2}> {}"),
        ),
    ],
    "initializer-not-input": [
        Breaks(
            "only_one_lowest",
            "An initializer is no input, at the lowest versions",
            model(_WEIGHTED, ir=3, imports=FIRST),
        ),
        Breaks(
            "only_one",
            "In IR version 3, an initializer is no input",
            model(_WEIGHTED, ir=3, imports=_OPSET_8),
        ),
        Breaks(
            "second_of_two",
            "In IR version 3, one of two initializers is no input",
            model(
                "main (float[2] v«|, float[2] w») => (float[2] y) "
                "<float[2] v = {3, 4}, float[2] w = {1, 2}> { y = Add(v, w) }",
                ir=3,
                imports=_OPSET_8,
            ),
        ),
        Breaks(
            "in_subgraph",
            "In IR version 3, an initializer of a branch is no input; the twin has version 4",
            model(
                branching("t = Add(x, w)").replace("(float[2] t)", "(float[2] t) <float[2] w = {1, 2}>"),
                ir="«3|4»",
                imports='"": 8',
            ),
        ),
        Conforms(
            "accepts_from_version_4",
            "From IR version 4 an initializer need not be an input",
            model(_WEIGHTED, ir=4, imports='"": 9'),
        ),
    ],
}
