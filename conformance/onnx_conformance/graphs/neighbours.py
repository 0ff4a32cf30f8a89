"""Nodes that are each right alone, and that some runtime's optimiser has got wrong side by side."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from onnx_conformance.recipes import Const, Graph, RecipeBook, Setting, Subject

recipe = RecipeBook(tag="fuzzed")


def _constants(s: Subject, **values: float) -> dict[str, Any]:
    return {name: Const(s.tensor(value)) for name, value in values.items()}


def _grid(s: Subject, zero: int, type_: str, scale: float = 0.25) -> dict[str, Any]:
    return {"scale": Const(s.tensor(scale)), "zero": Const(s.tensor(zero, type_))}


def _adding(captured: str, shape: str) -> str:
    """A Loop whose body adds a value of the outer graph to its state."""
    return (
        f"Loop <body = b (int64 i, bool go, float[{shape}] v) => (bool on, float[{shape}] w) "
        f"{{ on = Identity(go) w = Add(v, {captured}) }}>"
    )


@recipe.graph("beside_grids", 21, smoke=False)
def dequantised(s: Subject) -> Iterator[Graph]:
    """The nodes after DequantizeLinear see real values, whatever type the codes have."""
    codes, signed = s.integers((2, 3), -99, 99, "int8"), _grid(s, 3, "int8")
    moved = "D = DequantizeLinear(X, scale, zero) Y = Reshape(D, shape)"
    yield Graph(moved, "Y", X=codes, **signed, shape=[3, 2]).named("signed_then_moved")
    captured = (
        f"D = DequantizeLinear(X, scale, zero) R = Reshape(D, shape) Y = {_adding('R', '3, 2')} (n, c, S)"
    )
    inputs: dict[str, Any] = {"X": s.integers((2, 3), 0, 99, "uint8"), "S": s.integers((3, 2), -9, 9)}
    yield Graph(captured, "Y", **inputs, **_grid(s, 3, "uint8"), shape=[3, 2], n=2, c=True).named(
        "moved_and_captured"
    )
    mixed = Graph(
        "D = DequantizeLinear(X, scale, zero) Q = QuantizeLinear(Z, scale, other) "
        "E = DequantizeLinear(Q, scale, other) Y = Sub(D, E)",
        "Y",
        X=s.integers((2, 3), -9, 9).astype(s.tensor(0, "float8e4m3fn").dtype),
        Z=s.integers((2, 3), -9, 9),
        **_grid(s, 0, "float8e4m3fn"),
        other=Const(s.tensor(1, "int8")),
    )
    yield mixed.named("float8_less_integers")


@recipe.graph("beside_grids", 21, smoke=False)
def quantised(s: Subject) -> Iterator[Graph]:
    """A pair of QuantizeLinear and DequantizeLinear rounds its own input, and no value before it."""
    grids: dict[str, Any] = {
        "scale": Const(s.tensor([0.25, 0.5])),
        "zero": Const(s.tensor([99, 99], "uint8")),
    }
    pair = "Q = QuantizeLinear(T, scale, zero) Y = DequantizeLinear(Q, scale, zero)"
    nodes = f"S = Sub(X, Z) T = Transpose <perm = [0, 1, 2, 3]> (S) {pair}"
    x, z = s.numbers((1, 2, 2, 2)), s.numbers((1, 2, 2, 2))
    yield Graph(nodes, "S Y", X=x, Z=z, **grids).named("after_an_output")
    greatest = Graph(
        f"T = ReduceMax(X, axes) {pair}",
        "Y",
        X=s.uniform((2, 2, 1, 2), 0.1, 0.4),
        axes=[1, -1],
        **_grid(s, 1, "uint8", 2**-6),
    )
    yield greatest.named("after_a_maximum")
    joined = Graph(
        f"T = Concat <axis = -1> (X, Z) {pair} R = QuantizeLinear(Y, coarse, zero)",
        "R",
        X=s.integers((1, 2), 0, 9),
        Z=s.integers((1, 1), 0, 9),
        coarse=Const(s.tensor(0.5)),
        **_grid(s, 1, "uint8"),
    )
    yield joined.named("joined_and_again", "A further QuantizeLinear reads what the pair gives.")
    apart = Graph(
        "N = InstanceNormalization(X, gain, bias) Y = ReduceSum(N, axes) Q = QuantizeLinear(Z, scale, zero)",
        "Y Q",
        X=s.numbers((1, 2, 2)),
        Z=s.integers((1, 1, 2), 0, 9),
        gain=Const(s.numbers(2)),
        bias=Const(s.numbers(2)),
        axes=[0],
        **_grid(s, 1, "uint8"),
    )
    yield apart.rewritable().named(
        "elsewhere", "A QuantizeLinear has no effect on nodes that do not read it."
    )


@recipe.graph("beside_subgraphs", 17, smoke=False)
def captured(s: Subject) -> Iterator[Graph]:
    """A value that a subgraph reads stays, though the nodes that compute it could be fused or dropped."""
    casts = f"W = Cast <to = 11> (X) N = Cast <to = 1> (W) Y = {_adding('N', '2, 3')} (n, c, N)"
    yield Graph(casts, "Y", X=s.integers((2, 3), -9, 9), n=2, c=True).named("cast_there_and_back")
    gelu = """H = Mul(X, half)
        B = If <then_branch = t () => (float[2, 3] p) { p = Neg(H) },
                else_branch = e () => (float[2, 3] q) { q = Abs(H) }> (c)
        P = Pow(X, three) C = Mul(P, cubic) S = Add(X, C) R = Mul(S, root) T = Tanh(R) A = Add(T, one)
        G = Mul(H, A) Y = Neg(G)"""
    constants = _constants(s, half=0.5, three=3, cubic=0.044715, root=0.7978845834732056, one=1)
    yield Graph(gelu, "Y B", X=s.numbers((2, 3)), c=np.True_, **constants).rewritable().named("half_of_gelu")


@recipe.graph("running_statistics", 17, smoke=False)
def read_on(s: Subject) -> Graph:
    """The running mean of a training step is a new value: the initializer is the same in the next run."""
    statistics: dict[str, Any] = {
        name: Const(s.uniform(2, 0.5, 2)) for name in ("scale", "bias", "mean", "var")
    }
    nodes = "Y, M, V = BatchNormalization <training_mode = 1> (X, scale, bias, mean, var) N = Neg(M)"
    return (
        Graph(nodes, "Y N", X=s.numbers((3, 2, 2)), **statistics)
        .again(X=s.numbers((3, 2, 2)))
        .training()
        .rewritable()
    )


@recipe.graph("sliced_results", 17, smoke=False)
def after(s: Subject) -> Iterator[Graph]:
    """A slice takes its elements from the result of the node before it, along that result's own axes."""
    operands: dict[str, Any] = {name: s.integers((1, 2, 2), -9, 9) for name in "AB"}
    yield Graph("R = MatMul(A, B) Y, Z = Split(R, parts)", "Y Z", **operands, parts=[1, 0]).named(
        "product_none"
    )
    pooled = "R = Slice(X, starts, ends, axes) Y = AveragePool <kernel_shape = [1]> (R)"
    fed = Setting(np.array([2**63 - 1]), fed=True)
    yield Graph(pooled, "Y", X=s.numbers((1, 1, 3)), starts=[1], ends=fed, axes=[-1]).named(
        "fed_end_then_pool"
    )


@recipe.graph("extents_as_data", 18, smoke=False)
def then(s: Subject) -> Iterator[Graph]:
    """The result of Shape, or of a Cast to int64, is a tensor of int64 like any other."""
    x, counts = s.numbers((2, 4, 3)), s.integers(3, 1, 9, "int32")
    yield Graph("S = Shape(X) Y = ArgMax(S)", "Y", X=x).named("arg_max")
    yield Graph("S = Shape(X) Y = BitwiseOr(S, Z)", "Y", X=x, Z=counts.astype(np.int64)).named("bitwise")
    padded = Graph(
        "C = Cast <to = 7> (X) Y = Pad(C, pads, fill)",
        "Y",
        X=counts,
        pads=[1, 1],
        fill=Const(s.tensor(5, "int64")),
    )
    yield padded.named("pad")
    updates: dict[str, Any] = {"I": np.array([2, 0]), "U": np.array([5, 7])}
    scattered = 'C = Cast <to = 7> (X) Y = ScatterElements <reduction = "add"> (C, I, U)'
    yield Graph(scattered, "Y", X=counts, **updates).named("scatter")
    divided = "S = Shape(X) C = Cast <to = 2> (S) Y = Div(C, K)"
    yield Graph(divided, "Y", X=x, K=Const(s.tensor([5], "uint8"))).named("quotient")


@recipe.graph("reshaped_results", 17, smoke=False)
def of(s: Subject) -> Iterator[Graph]:
    """A Reshape takes whatever tensor has the right number of elements, and later nodes see its result."""
    found = Graph("N = NonZero(X) Y = Reshape(N, shape)", "Y", X=s.numbers(4), shape=[2, 2])
    yield found.named("selection")
    nodes = "E = Expand(X, one) R = Reshape(E, shape) Y = Gemm <transA = 1> (R, W, B)"
    weights: dict[str, Any] = {"W": Const(s.integers((1, 1), 2, 9)), "B": Const(s.integers(1, 1, 9))}
    yield Graph(nodes, "E Y", X=s.integers((), 2, 9), one=[1], shape=[1, 1], **weights).named("scalar")
    rows: dict[str, Any] = {"X": s.integers((1, 2), 1, 9), "W": s.integers((2, 2), 1, 9)}
    yield Graph("E = Expand(X, shape) Y = MatMul(E, W)", "Y", **rows, shape=[3, 2]).named("repeated_row")
    raised = "R = Reshape(X, shape) A = Add(R, K) Y = Softmax(A)"
    yield (
        Graph(raised, "Y", X=s.numbers((2, 3)), shape=[1, 2, 3], K=Const(s.numbers((1, 1, 1, 1))))
        .rewritable()
        .named("rank_raised")
    )
    yield Graph("S = Shape(X) Y = Reshape(K, S)", "Y", X=s.numbers((0, 1)), K=Const(s.numbers(0))).named(
        "empty_constant"
    )


@recipe.graph("nearly_fused", 17, smoke=False)
def like(s: Subject) -> Iterator[Graph]:
    """Nodes that look like a fused operator keep their own shapes, axes and further uses."""
    attention = "S = MatMul(Q, K) P = Softmax(S) H = MatMul(P, V)"
    heads: dict[str, Any] = {name: s.uniform((1, 1, 1, 1), 0.5, 1) for name in "QKVZ"}
    yield Graph(f"{attention} Y = Div(H, Z)", "H Y", **heads).rewritable().named("attention_read_on")
    shared: dict[str, Any] = {
        "X": s.numbers((1, 2, 2)),
        "K": s.numbers((1, 1, 1, 2)),
        "V": s.numbers((1, 1, 2, 1)),
    }
    split = f"R = Reshape(X, shape) Q = Transpose <perm = [0, 2, 1, 3]> (R) {attention}"
    yield Graph(split, "H", **shared, shape=[0, 0, 2, 1]).rewritable().named("attention_of_shared_keys")
    whole: dict[str, Any] = {
        "X": s.integers((1, 2), 1, 3, "int32"),
        "W": Const(s.integers((2, 1), 1, 3, "int32")),
    }
    yield Graph("P = MatMul(X, W) Y = Div(K, P)", "Y", **whole, K=Const(s.tensor(99, "int32"))).named(
        "integer_over_product"
    )
    resized = Graph(
        'R = Resize(X, "", scales) Y = Add(R, K)',
        "Y",
        X=s.integers((1, 2), 1, 9),
        scales=[1.0, 2.0],
        K=Const(s.integers(4, 1, 9)),
    )
    yield resized.named("resized_matrix_plus_row")
    norm = """C = Cast <to = 1> (X) M = ReduceMean <axes = [-1]> (C) D = Sub(C, M) P = Pow(D, two)
        V = ReduceMean <axes = [-1]> (P) E = Add(V, epsilon) R = Sqrt(E) N = Div(D, R) S = Mul(N, scale)
        Y = Add(S, bias)"""
    affine: dict[str, Any] = {name: Const(s.numbers(4)) for name in ("scale", "bias")}
    yield (
        Graph(
            norm,
            "Y",
            X=s.integers((1, 2, 4), -9, 9, "int32"),
            **affine,
            **_constants(s, two=2, epsilon=0.125),
        )
        .rewritable()
        .named("layer_norm_of_integers")
    )


@recipe.graph("any_batch", 17, smoke=False)
def through(s: Subject) -> Iterator[Graph]:
    """An extent that the model only names is that of the input, whatever an optimiser assumes of it."""
    x, w = s.integers((2, 2), 1, 9), Const(s.integers((2, 2), 1, 9))
    cuts: dict[str, Any] = {"starts": [1], "ends": [4], "axes": [0], "steps": [2]}
    sliced = Graph("P = MatMul(X, W) Y = Slice(P, starts, ends, axes, steps)", "Y", X=x, W=w, **cuts)
    yield sliced.symbolic(X=["n", 2]).named("slice_past_the_end")
    joined = "C = Concat <axis = 0> (X, Z) Y = Slice(C, starts, ends, axes)"
    none = Graph(joined, "Y", X=x, Z=s.integers((2, 2), 1, 9), starts=[1], ends=[1], axes=[1])
    yield none.symbolic(X=["n", 2], Z=["n", 2]).named("no_column_of_a_concat")
    chosen = Graph(
        "C = Where(yes, Z, X) Y = MatMul(C, W)",
        "Y",
        X=x,
        Z=s.integers(2, 1, 9),
        W=w,
        yes=Const(np.array([True])),
    )
    yield chosen.symbolic(X=["n", 2]).named("constant_choice")
    doubled = "C = Concat <axis = 0> (X, X) D = Div(C, Z) Y = Concat <axis = 1> (Z, D)"
    two_names = Graph(doubled, "Y", X=x, Z=s.tensor([[1, 2], [4, 8], [2, 1], [8, 4]]))
    yield two_names.symbolic(X=["n", 2], Z=["m", 2]).named("two_names")
    padding = "S = Shape(X) N = Neg(S) Y = Mod(N, four)"
    yield Graph(padding, "Y", X=s.numbers((1, 3)), four=Const(np.array(4))).named("rest_to_a_multiple")
    summed = "S = ReduceSum(X, axes) Y = GlobalLpPool(S)"
    fed = Setting(np.array([3]), fed=True)
    yield Graph(summed, "Y", X=s.integers((1, 1, 2, 2), 1, 9), axes=fed).named("fed_axes_then_pool")


@recipe.graph("beside_products", 17, smoke=False)
def product(s: Subject) -> Iterator[Graph]:
    """A product keeps its operands' shapes and its own factors, whatever comes before or after it."""
    moved = "R = Reshape(X, shape) T = Transpose <perm = [1, 3, 2, 0]> (R) Y = MatMul(A, T)"
    operands: dict[str, Any] = {"X": s.integers((1, 3, 2, 1, 1), 1, 9), "A": s.integers((1, 1, 1, 1), 2, 9)}
    yield Graph(moved, "Y", **operands, shape=[0, 6, -1, 1]).named("of_a_moved_batch")
    halves: dict[str, Any] = {
        "X": s.integers((1, 2), 1, 3, "float16"),
        "V": Const(s.integers((2, 2), 1, 3, "float16")),
        "W": Const(s.integers((2, 1), 1, 3, "float16")),
    }
    twice = "P = MatMul(X, V) Q = MatMul(P, W)"
    x1, v1, w1 = (s.integers((1, 1), 2, 9, "float16") for _ in range(3))
    yield Graph(twice, "Q", X=x1, V=Const(v1), W=Const(w1)).named("twice_in_float16")
    choice: dict[str, Any] = {"Z": s.tensor(7, "float16"), "first": Const(np.array([True, False]))}
    yield Graph(f"{twice} Y = Where(first, Q, Z)", "Y", **halves, **choice).named("twice_then_widened")
    branched = """G = Gemm <beta = 0.75> (X, W, C) S = Shape(G) N = Gather(S, one) E = Equal(N, one)
        Y = If <then_branch = t () => (float[2, 2] p) { p = Neg(G) },
                else_branch = e () => (float[2, 2] q) { q = Add(G, C) }> (E)"""
    factors: dict[str, Any] = {"W": Const(s.integers((2, 2), 1, 9)), "C": Const(s.integers(2, 1, 9))}
    one = Const(np.array(1))
    yield Graph(branched, "Y", X=s.integers((2, 2), 1, 9), **factors, one=one).named("before_a_branch")


@recipe.graph("nearly_fused", 17, smoke=False)
def hard_sigmoid_of_integers(s: Subject) -> Graph:
    """Nodes that spell out an activation of real numbers truncate their quotient on integers."""
    limits: dict[str, Any] = {"three": Const(s.tensor(3, "int32")), "six": Const(s.tensor(6, "int32"))}
    nodes = "A = Add(X, three) R = Relu(A) M = Min(R, six) Y = Div(M, six)"
    return Graph(nodes, "Y", X=s.tensor([-4, -1, 1, 2, 5], "int32"), **limits)


@recipe.graph("beside_grids", 21, smoke=False)
def paired(s: Subject) -> Iterator[Graph]:
    """The nodes beside a pair of QuantizeLinear and DequantizeLinear are not held to its grid."""
    pair = "Q = QuantizeLinear(T, scale, zero) D = DequantizeLinear(Q, scale, zero)"
    limit: dict[str, Any] = _constants(s, most=1.125)
    clipped = Graph(
        f'{pair} Y = Clip(D, "", most)', "Y", T=s.tensor([0, 3]), **_grid(s, 1, "uint8", 1), **limit
    )
    yield clipped.named("then_clipped")
    doubled = f"T = Concat <axis = 0> (X, X) {pair} V = DequantizeLinear(W, scale, none) Y = MatMul(D, V)"
    weights: dict[str, Any] = {"W": Const(s.tensor([[3]], "int8")), "none": Const(s.tensor(0, "int8"))}
    yield Graph(doubled, "Y", X=s.integers((2, 1), 1, 9), **_grid(s, 1, "int8"), **weights).named(
        "after_a_concat"
    )
    fed: dict[str, Any] = {"scale": Const(s.tensor(0.25, "float16")), "zero": s.tensor(1, "uint8")}
    moved = Graph(f"T = Transpose(X) {pair}", "D", X=s.integers((1, 2), 1, 9, "float16"), **fed)
    yield moved.named("with_a_fed_zero_point")
    yield Graph(pair, "D", T=s.integers(2, 1, 9), **_grid(s, 1, "uint16", 1)).named("alone_in_16_bits")


@recipe.graph("beside_subgraphs", 17, smoke=False)
def output_cast_in_a_branch(s: Subject) -> Graph:
    """A branch may read an output of the graph around it through a Cast that does nothing."""
    chosen = """R = Relu(X)
        Y = If <then_branch = t () => (float[2] p)
                    { k = Cast <to = 1> (R) m = Less(k, one) p = Where(m, R, Z) },
                else_branch = e () => (float[2] q) { q = Neg(R) }> (c)"""
    operands: dict[str, Any] = {"X": s.tensor([-1, 2]), "Z": s.integers(2, 3, 9), "c": np.True_}
    return Graph(chosen, "R Y", **operands, **_constants(s, one=1))
