"""How values flow through a graph: sharing, scopes, functions and symbolic dimensions."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from onnx_conformance.recipes import Const, Graph, RecipeBook, Subject

recipe = RecipeBook(tag="structure")


OPSETS = (13, 21)


@recipe.graph("values", *OPSETS)
def shared(s: Subject) -> Iterator[Graph]:
    """A value that several nodes read is the same for each; none may overwrite it."""
    x = s.numbers((2, 3))
    yield Graph("N = Neg(X) A = Relu(N) B = Abs(N) Y = Sub(A, B)", "Y", X=x).named("diamond")
    yield Graph("N = Neg(X) Y = Relu(N)", "N Y", X=x).named("output_read_again")
    yield Graph("V = Reshape(X, shape) R = Relu(V) Y = Neg(X)", "R Y", X=x, shape=[6]).named("view")
    yield Graph("Y = Mul(X, X)", "Y", X=x).named("both_operands")
    twice = Graph("K2 = Neg(K) A = Add(X, K) Y = Add(X, K2)", "A Y", X=x, K=Const(s.numbers(3)))
    yield twice.again(X=s.numbers((2, 3))).named("initializer", "An initializer is the same in every run.")


@recipe.graph("values", *OPSETS)
def alike(s: Subject) -> Iterator[Graph]:
    """Nodes or constants that differ in one detail are not merged."""
    x = s.numbers((3, 3))
    yield Graph("A = Softmax <axis = 0> (X) B = Softmax <axis = 1> (X)", "A B", X=x).named("attribute")
    yield Graph("A = Sub(X, Z) B = Sub(Z, X)", "A B", X=x, Z=s.numbers((3, 3))).named("operand_order")
    row = s.numbers(3)
    shapes = {"R": Const(row.reshape(1, 3)), "C": Const(row.reshape(3, 1))}
    yield Graph("A = Add(X, R) B = Add(X, C)", "A B", X=x, **shapes).named("constant_shape")
    zeros = {"P": Const(s.tensor(0.0)), "M": Const(s.tensor(-0.0))}
    yield Graph("A = Div(X, P) B = Div(X, M)", "A B", X=x, **zeros).named("constant_sign")
    fills = (
        "A = ConstantOfShape <value = float[1] {1.0}> (n) B = ConstantOfShape <value = float[1] {2.0}> (n)"
    )
    yield Graph(f"n = Shape(X) {fills}", "A B", X=x).named("tensor_attribute")
    same = Graph("A = Neg(X) B = Neg(X)", "A B", X=x)
    yield same.named("same", "Two outputs of equal nodes are both returned.")


@recipe.graph("values", *OPSETS)
def unused(s: Subject) -> Iterator[Graph]:
    """A value that nothing reads changes no output."""
    x = s.numbers((2, 4))
    yield Graph("Y = Neg(X)", "Y", spare=s.numbers(3), X=x).named("input")
    yield Graph("Y = Neg(X)", "Y", X=x, spare=Const(s.numbers(3))).named("initializer")
    yield Graph("D = Abs(X) Y = Neg(X)", "Y", X=x).named("node")
    yield Graph("A, Y = Split <axis = 1> (X, sizes)", "Y", X=x, sizes=[1, 3]).named("first_output")


@recipe.graph("values", *OPSETS)
def outputs(s: Subject) -> Iterator[Graph]:
    x, k = s.numbers((2, 3)), Const(s.numbers(3))
    order = Graph("A = Neg(X) B = Abs(X) C = Relu(X)", "C A B", X=x)
    yield order.named("order", "Outputs come in the order declared, not in the order computed.")
    yield Graph("Y = Neg(X)", "Y K", X=x, K=k).named("initializer", "An initializer may be an output.")
    yield Graph("Y = Neg(X)", "Y X", X=x).named("input", "An input may be an output.")
    copies = Graph("N = Neg(X) A = Identity(N) B = Identity(N)", "A B", X=x)
    yield copies.named("copies", "Two copies of one value are two outputs.")


@recipe.graph("first_opset", 1, smoke=False)
def transposes(s: Subject) -> Iterator[Graph]:
    """Nodes are not merged or cancelled wrongly, in a model that every claim of operator sets selects."""
    x, turn = s.numbers((3, 3, 3)), "Transpose <perm = [1, 2, 0]>"
    yield Graph(f"T = {turn} (X) Y = {turn} (T)", "Y", X=x).named("in_turn")
    yield Graph(f"A = {turn} (X) B = Transpose <perm = [2, 0, 1]> (X)", "A B", X=x).named("side_by_side")


def _branches(then: str, otherwise: str, tag: str = "") -> str:
    return (
        f"<then_branch = t{tag} () => (float[3] t{tag}_out) {{ t{tag}_out = {then} }}, "
        f"else_branch = e{tag} () => (float[3] e{tag}_out) {{ e{tag}_out = {otherwise} }}>"
    )


@recipe.graph("scopes", *OPSETS)
def capture(s: Subject) -> Iterator[Graph]:
    """A subgraph reads the values of the graphs around it."""
    x, k = s.integers(3, -9, 9), Const(s.integers(3, 1, 9))
    both = {"c": np.True_, "X": x, "K": k}
    plain = f"N = Neg(X) Y = If {_branches('Add(N, K)', 'Mul(X, K)')} (c)"
    yield Graph(plain, "Y", **both).again(c=np.asarray(False)).named("branches")
    inner = f"If {_branches('Add(N, K)', 'Sub(N, K)', '2')} (d)"
    nested = f"N = Neg(X) Y = If {_branches(inner, 'Abs(X)')} (c)"
    yield Graph(nested, "Y", **both, d=np.False_).again(d=np.asarray(True)).named("two_levels")
    folded = Graph(plain, "Y", **(both | {"c": Const(np.asarray(False))}))
    yield folded.named("constant_condition", "A branch chosen at load time still reads the outer values.")
    siblings = (
        "Y = If <then_branch = t () => (float[3] r) { h = Neg(X) r = Add(h, K) }, "
        "else_branch = e () => (float[3] r) { h = Abs(X) r = Mul(h, K) }> (c)"
    )
    reused = Graph(siblings, "Y", **both).again(c=np.asarray(False))
    yield reused.named("sibling_names", "Sibling subgraphs may use the same names for different values.")
    loop = """N = Neg(X) Y, S = Loop <body =
        b (int64 i, bool go, float[3] v) => (bool on, float[3] w, float[3] seen)
        { on = Identity(go) w = Add(v, N) seen = Mul(w, K) }> (n, c, X)"""
    trips = Graph(loop, "Y S N", **both, n=np.int64(3))
    yield trips.named("loop", "Every trip of a loop reads the same outer value, and leaves it unchanged.")


@recipe.graph("functions", 18, 21)
def local(s: Subject) -> Iterator[Graph]:
    x = s.numbers((2, 3))
    leak = "Leak <slope> (a) => (b) { b = LeakyRelu <alpha: float = @slope> (a) }"
    calls = "A = local.Leak <slope = 0.5> (X) B = local.Leak <slope = 0.25> (X)"
    yield (
        Graph(calls, "A B", X=x).functions(leak).named("attribute", "Each call has its own attribute values.")
    )
    unset = Graph("Y = local.Leak(X)", "Y", X=x).functions(leak)
    yield unset.named("attribute_unset", "An attribute that the call omits leaves the operator its default.")
    outer = "Outer <k> (a) => (b) { n = Neg(a) b = local.Leak <slope: float = @k> (n) }"
    nested = Graph("Y = local.Outer <k = 0.125> (X)", "Y", X=x).functions(leak, outer)
    yield nested.named("nested", "A function passes its attribute on to one that it calls.")
    clash = "Clash (Y) => (X) { N = Neg(Y) X = Relu(N) }"
    names = Graph("N = Abs(X) C = local.Clash(X) Y = Sub(N, C)", "Y", X=x).functions(clash)
    yield names.named("names", "The names inside a function are its own.")
    pair = "Pair (a, b) => (sum, difference) { sum = Add(a, b) difference = Sub(a, b) }"
    integers: dict[str, Any] = {"I": s.numbers(3, "int64"), "J": s.numbers(3, "int64")}
    typed = Graph("A, B = local.Pair(X, Z) C, D = local.Pair(I, J)", "B A D", X=x, Z=s.numbers(3), **integers)
    yield typed.functions(pair).named("two_types", "One function serves two types, and gives two outputs.")
    limit = "Limit (a, low, high) => (b) { b = Clip(a, low, high) }"
    optional = Graph("Y = local.Limit(X, low)", "Y", X=x, low=s.tensor(0.5)).functions(limit)
    yield optional.named("input_omitted", "An input that the call omits is omitted inside.")
    if s.version >= 21:  # defaults came with IR version 9
        default = leak.replace("<slope>", "<slope: float = 0.75>")
        calls = "A = local.Leak(X) B = local.Leak <slope = 0.25> (X)"
        yield (
            Graph(calls, "A B", X=x)
            .functions(default)
            .named("default", "A default yields to the call's value.")
        )


@recipe.graph("symbolic", *OPSETS)
def dimensions(s: Subject) -> Iterator[Graph]:
    """One loaded model serves inputs of several sizes."""

    def sizes(nodes: str, *shapes: tuple[int, ...], declared: list[Any], **constants: Any) -> Graph:
        graph = Graph(nodes, "Y", X=s.numbers(shapes[0]), **constants).symbolic(X=declared)
        for shape in shapes[1:]:
            graph.again(X=s.numbers(shape))
        return graph

    w = Const(s.numbers((3, 2)))
    yield sizes("P = MatMul(X, W) Y = Relu(P)", (2, 3), (1, 3), (5, 3), declared=["N", 3], W=w).named("batch")
    yield sizes("Y = Relu(X)", (2, 3), (0, 3), (1, 3), declared=["N", 3]).named("empty_batch")
    flatten = "S = Shape(X) F = Gather(S, first) T = Concat <axis = 0> (F, rest) Y = Reshape(X, T)"
    cubes = ((2, 3, 2), (3, 1, 4), (1, 2, 2))
    yield sizes(flatten, *cubes, declared=["A", "B", None], first=[1], rest=[-1]).named("computed_shape")
    images, kernel = ((1, 1, 4, 4), (1, 1, 3, 6), (2, 1, 5, 2)), Const(s.numbers((1, 1, 2, 2)))
    conv = 'Y = Conv <auto_pad = "SAME_UPPER", strides = [2, 2]> (X, W)'
    yield sizes(conv, *images, declared=["N", 1, "H", "W"], W=kernel).named("image")
    yield sizes("Y = GlobalAveragePool(X)", *images, declared=["N", 1, "H", "W"]).named("mean")
    broadcast = Graph("Y = Add(X, Z)", "Y", X=s.numbers((3, 2)), Z=s.numbers((1, 2))).symbolic(
        X=["A", 2], Z=["B", 2]
    )
    broadcast.again(Z=s.numbers((3, 2))).again(X=s.numbers((1, 2)), Z=s.numbers((4, 2)))
    yield broadcast.named("broadcast", "Which operand is broadcast may change from run to run.")
