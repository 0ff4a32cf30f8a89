"""Patterns of several nodes that optimisers fuse or fold, each beside a look-alike that must not be."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from onnx_conformance.recipes import INF, Const, Graph, RecipeBook, Subject

recipe = RecipeBook(tag="fusion")


OPSETS = (13, 21)


def _batch_norm(s: Subject, channels: int) -> dict[str, Any]:
    draws = {"scale": s.numbers, "bias": s.numbers, "mean": s.numbers}
    constants = {name: Const(draw(channels)) for name, draw in draws.items()}
    return constants | {"var": Const(s.uniform(channels, 0.25, 2))}


@recipe.graph("convolution", *OPSETS)
def batch_norm(s: Subject) -> Iterator[Graph]:
    """BatchNormalization after a convolution gives the same, folded into the weights or not."""
    x, norm = s.numbers((1, 4, 3, 3)), "Y = BatchNormalization <epsilon = 0.5> (C, scale, bias, mean, var)"
    weights: dict[str, Any] = {"X": x, "W": Const(s.numbers((4, 4, 2, 2))), **_batch_norm(s, 4)}
    yield Graph(f"C = Conv(X, W) {norm}", "Y", **weights).named("no_bias")
    yield Graph(f"C = Conv(X, W, B) {norm}", "Y", **weights, B=Const(s.numbers(4))).named("bias")
    grouped = weights | {"W": Const(s.numbers((4, 2, 2, 2)))}
    yield Graph(f"C = Conv <group = 2> (X, W) {norm}", "Y", **grouped).named("grouped")
    yield Graph(f"C = ConvTranspose(X, W) {norm}", "Y", **weights).named("transposed")
    observed = Graph(f"C = Conv(X, W) {norm}", "Y C", **weights)
    yield observed.named("observed", "The convolution is an output too, so folding must not change it.")
    shared = Graph(f"C = Conv(X, W) {norm} Z = Conv <strides = [2, 2]> (X, W)", "Y Z", **weights)
    yield shared.named(
        "shared_weights", "Weights that a second convolution reads must not be scaled in place."
    )
    padded = "N = BatchNormalization(X, scale, bias, mean, var) Y = Conv <pads = [1, 1, 0, 0]> (N, W)"
    yield Graph(padded, "Y", **weights).named("before_padding", "Padding is added after the normalisation.")


@recipe.graph("convolution", *OPSETS)
def then(s: Subject) -> Iterator[Graph]:
    """A constant or an activation after a convolution acts on the axis that it broadcasts to."""
    base: dict[str, Any] = {
        "X": s.numbers((1, 2, 4, 4)),
        "W": Const(s.numbers((3, 2, 2, 2))),
        "B": Const(s.numbers(3)),
    }
    for op in ("Add", "Mul"):
        for name, shape in (("channels", (3, 1, 1)), ("width", (3,))):
            nodes = f"C = Conv(X, W, B) Y = {op}(C, K)"
            yield Graph(nodes, "Y", **base, K=Const(s.numbers(shape))).named(f"{op.lower()}_{name}")
    for name, node in (("relu", "Relu(C)"), ("leaky_relu", "LeakyRelu <alpha = 0.25> (C)")):
        yield Graph(f"C = Conv(X, W, B) Y = {node}", "Y", **base).named(name)
    bounds = {"low": Const(s.tensor(-1)), "high": Const(s.tensor(2))}
    yield Graph("C = Conv(X, W, B) Y = Clip(C, low, high)", "Y", **base, **bounds).named("clip")
    residual = "C = Conv(X, W, B) S = Add(C, R) Y = Relu(S)"
    yield Graph(residual, "Y", **base, R=s.numbers((1, 3, 3, 3))).named("residual")


@recipe.graph("padding", *OPSETS)
def pad(s: Subject) -> Iterator[Graph]:
    """Explicit padding holds real values, which a window's own padding does not."""
    x, pads = s.uniform((1, 2, 3, 3), -4, -1), [0, 0, 1, 0, 0, 0, 0, 1]
    windows = {
        "max_pool": "MaxPool <kernel_shape = [2, 2]> (P)",
        "average_pool": "AveragePool <kernel_shape = [2, 2]> (P)",
        "average_pool_own_pads": "AveragePool <kernel_shape = [2, 2], pads = [0, 1, 1, 0]> (P)",
        "max_pool_ceil": "MaxPool <kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1> (P)",
    }
    for name, window in windows.items():
        yield Graph(f"P = Pad(X, pads) Y = {window}", "Y", X=x, pads=pads).named(name)
    w, one = Const(s.numbers((2, 2, 2, 2))), Const(s.tensor(1))
    yield Graph("P = Pad(X, pads) Y = Conv(P, W)", "Y", X=x, pads=pads, W=w).named("conv")
    yield Graph("P = Pad(X, pads, one) Y = Conv(P, W)", "Y", X=x, pads=pads, W=w, one=one).named(
        "conv_nonzero"
    )
    edge = Graph('P = Pad <mode = "edge"> (X, pads) Y = Conv(P, W)', "Y", X=x, pads=pads, W=w)
    yield edge.named("conv_edge")
    same = Graph('P = Pad(X, pads) Y = Conv <auto_pad = "SAME_UPPER"> (P, W)', "Y", X=x, pads=pads, W=w)
    yield same.named("conv_auto_pad")


@recipe.graph("transposition", *OPSETS)
def chain(s: Subject) -> Iterator[Graph]:
    """Permutations compose in order, and the axes of a node between them move with them."""
    x = s.data((2, 3, 4))
    cycle, back = "T = Transpose <perm = [1, 2, 0]> (X)", "Y = Transpose <perm = [2, 0, 1]> (U)"
    for name, second in (("inverse", "<perm = [2, 0, 1]>"), ("other", "<perm = [0, 2, 1]>"), ("default", "")):
        yield Graph(f"{cycle} Y = Transpose {second} (T)", "Y", X=x).named(name)
    between: dict[str, tuple[str, dict[str, Any]]] = {
        "add": ("Add(T, K)", {"K": Const(s.numbers((4, 1)))}),
        "softmax": ("Softmax(T)", {}),
        "concat": ("Concat <axis = 1> (T, T)", {}),
        "reduce": ("ReduceSum(T, axes)", {"axes": [-1]}),
        "pad": ("Pad(T, pads)", {"pads": [1, 0, 0, 0, 2, 0]}),
        "slice": ("Slice(T, starts, ends, axes)", {"starts": [1], "ends": [3], "axes": [-2]}),
        "tile": ("Tile(T, repeats)", {"repeats": [2, 1, 1]}),
        "arg_max": ("ArgMax <axis = 0> (T)", {}),
    }
    for name, (node, constants) in between.items():
        yield Graph(f"{cycle} U = {node} {back}", "Y", X=s.numbers((2, 3, 4)), **constants).named(
            f"around_{name}"
        )
    yield Graph(f"{cycle} Y = Reshape(T, shape)", "Y", X=x, shape=[2, 3, 4]).named("then_reshape")


@recipe.graph("products", *OPSETS)
def matmul(s: Subject) -> Iterator[Graph]:
    """A product keeps its meaning when a transposition, a scale or a bias is folded into it."""
    a, b, cube = s.numbers((3, 3)), s.numbers((3, 3)), s.numbers((2, 2, 2))
    yield Graph("T = Transpose(A) Y = MatMul(T, B)", "Y", A=a, B=b).named("transposed_left")
    yield Graph("T = Transpose(B) Y = Gemm <transB = 1> (A, T)", "Y", A=a, B=b).named("transposed_twice")
    yield Graph("P = Gemm(A, B, C) Y = Transpose(P)", "Y", A=a, B=b, C=s.numbers(3)).named(
        "transposed_result"
    )
    batch = "T = Transpose <perm = [1, 0, 2]> (A) Y = MatMul(T, B)"
    yield Graph(batch, "Y", A=cube, B=s.numbers((2, 2, 2))).named("transposed_batch")
    yield Graph("T = Transpose(A) Y = MatMul(T, V)", "Y", A=a, V=s.numbers(3)).named("transposed_by_vector")
    for name, shape in (("row", (3,)), ("column", (3, 1)), ("higher_rank", (2, 1, 3))):
        bias = Const(s.numbers(shape))
        yield Graph("P = MatMul(A, B) Y = Add(P, C)", "Y", A=a, B=Const(b), C=bias).named(f"bias_{name}")
    k = Const(s.tensor(3.5))
    yield Graph("P = MatMul(A, B) Y = Div(P, K)", "Y", A=a, B=b, K=k).named("divided")
    yield Graph("S = Div(K, A) Y = MatMul(S, B)", "Y", A=a, B=b, K=k).named("of_reciprocal")
    summed = "P = Gemm <alpha = 0.5, beta = 2.0> (A, B) Y = Sum(P, C)"
    yield Graph(summed, "Y", A=a, B=b, C=s.numbers((3, 3))).named("gemm_then_sum")


@recipe.graph("casts", *OPSETS)
def round_trip(s: Subject) -> Iterator[Graph]:
    """A cast there and back loses what the middle type cannot hold, so the pair may not be dropped."""
    trips = {
        "float32_float16": (s.numbers(9), 10, 1),
        "float32_int32": (s.tensor([0.25, 1.125, 7.375, -3]), 6, 1),
        "float32_bool": (s.tensor([0, 0.25, -3, 1]), 9, 1),
        "float32_float64": (s.numbers(9), 11, 1),
        "float64_float32": (s.numbers(9, "float64"), 1, 11),
        "int64_int32": (s.tensor([5, 2**32 + 7, -(2**40) - 1], "int64"), 6, 7),
        "int64_float32": (s.tensor([5, 2**24 + 1, 2**40 + 3], "int64"), 1, 7),
        "int32_uint8": (s.tensor([5, 300, -1], "int32"), 2, 6),
        "int8_uint16_int32": (s.tensor([5, -1, -128], "int8"), 4, 6),
    }
    for name, (x, middle, last) in trips.items():
        yield Graph(f"M = Cast <to = {middle}> (X) Y = Cast <to = {last}> (M)", "Y", X=x).named(name)


@recipe.graph("quantisation", *OPSETS)
def pair(s: Subject) -> Iterator[Graph]:
    """Quantising and dequantising rounds and saturates, also around a node that is fused with the pair."""
    x = s.uniform((1, 1, 4, 4), -20, 20)
    grid: dict[str, Any] = {"scale": Const(s.tensor(0.125)), "zero": Const(s.tensor(100, "uint8"))}
    other: dict[str, Any] = {"scale2": Const(s.tensor(0.5)), "zero2": Const(s.tensor(10, "uint8"))}
    there = "Q = QuantizeLinear(X, scale, zero) D = DequantizeLinear(Q, scale, zero)"
    again = "R = QuantizeLinear(N, scale2, zero2) Y = DequantizeLinear(R, scale2, zero2)"
    yield Graph(there, "D", X=x, **grid).named("alone")
    twice = f"{there} {again}".replace("(N,", "(D,")
    yield Graph(twice, "Y", X=x, **grid, **other).named("twice")
    nodes = {
        "relu": "Relu(D)",
        "max_pool": "MaxPool <kernel_shape = [2, 2]> (D)",
        "transpose": "Transpose(D)",
    }
    for name, node in nodes.items():
        yield Graph(f"{there} N = {node} {again}", "Y", X=x, **grid, **other).named(f"around_{name}")
    rectified = "N = Relu(X) Y = QuantizeLinear(N, scale, zero)"
    yield Graph(rectified, "Y", X=x, **grid).named(
        "after_relu", "Relu is not implied by a zero point above 0."
    )
    per_axis = "D = DequantizeLinear <axis = 0> (Q, scales) T = Transpose(D) Y = MatMul(A, T)"
    weights: dict[str, Any] = {
        "Q": Const(s.integers((3, 3), -9, 9, "int8")),
        "scales": Const(s.tensor([1, 0.5, 0.25])),
    }
    yield Graph(per_axis, "Y", A=s.numbers((2, 3)), **weights).named("per_axis_weights")


_ATTENTION = """
    Qr = Reshape(Q, split) Kr = Reshape(K, split) Vr = Reshape(V, split)
    Qh = Transpose <perm = [0, 2, 1, 3]> (Qr) Kh = Transpose <perm = [0, 2, 3, 1]> (Kr)
    Vh = Transpose <perm = [0, 2, 1, 3]> (Vr)
    S = MatMul(Qh, Kh) Z = Div(S, root) M = Add(Z, mask) P = Softmax <axis = {axis}> (M)
    H = MatMul(P, Vh) T = Transpose <perm = [0, 2, 1, 3]> (H) Y = Reshape(T, merge)
"""


@recipe.graph("attention", *OPSETS)
def heads(s: Subject) -> Iterator[Graph]:
    """Attention spelled out in nodes keeps its own scale, mask and axis when it is fused."""
    qkv = {name: s.uniform((1, 3, 8), -1, 1) for name in "QKV"}
    padding, causal = s.tensor([[[[0, 0, -1e4]]]]), s.tensor(np.triu(np.full((1, 1, 3, 3), -INF), 1))
    variants = {
        "padding_mask": (2, padding, -1),
        "causal_mask": (2, causal, -1),
        "other_scale": (0.75, padding, -1),
        "soft_mask": (2, s.numbers((1, 2, 3, 3)), -1),
        "other_axis": (2, s.numbers((1, 1, 3, 3)), 2),
    }
    for name, (root, mask, axis) in variants.items():
        constants: dict[str, Any] = {"split": [0, 0, 2, 4], "merge": [0, 0, 8], "root": Const(s.tensor(root))}
        yield Graph(_ATTENTION.format(axis=axis), "Y", **qkv, mask=mask, **constants).named(name)


_LAYER_NORM = """
    M = ReduceMean <axes = [{axis}]> (X) D = Sub(X, M) S = Pow(D, two) V = ReduceMean <axes = [{axis}]> (S)
    E = Add(V, epsilon) R = Sqrt(E) N = Div(D, R) G = Mul(N, gamma) Y = Add(G, beta)
"""


@recipe.graph("spelled_out", 13, 17)
def layer_norm(s: Subject) -> Iterator[Graph]:
    """Layer normalisation spelled out in nodes keeps its own axis, epsilon and power when it is fused."""
    for name, axis, epsilon, power in (
        ("plain", -1, 1e-5, 2),
        ("epsilon", -1, 0.5, 2),
        ("axis", 1, 0.5, 2),
        ("power", -1, 0.5, 4),
    ):
        scalars = {"two": Const(s.tensor(power)), "epsilon": Const(s.tensor(epsilon))}
        affine = {"gamma": Const(s.numbers(4)), "beta": Const(s.numbers(4))}
        yield Graph(_LAYER_NORM.format(axis=axis), "Y", X=s.numbers((1, 4, 4)), **scalars, **affine).named(
            name
        )


@recipe.graph("spelled_out", 13, 17)
def activation(s: Subject) -> Iterator[Graph]:
    """An activation spelled out in nodes keeps its own constants when it is fused."""
    x = s.numbers((1, 2, 8))
    gelu = "D = Div(X, root) E = Erf(D) A = Add(E, one) M = Mul(X, A) Y = Mul(M, half)"
    for name, root in (("gelu", 2**0.5), ("not_gelu", 1.5)):
        constants = {k: Const(s.tensor(v)) for k, v in (("root", root), ("one", 1), ("half", 0.5))}
        yield Graph(gelu, "Y", X=x, **constants).named(name)
    k = Const(s.tensor(1.25))
    yield Graph("S = Mul(X, K) G = Sigmoid(S) Y = Mul(X, G)", "Y", X=x, K=k).named("swish")
    yield Graph("G = Sigmoid(X) Y = Mul(Z, G)", "Y", X=x, Z=s.numbers((1, 2, 8))).named("gate")
    bounds = {"low": Const(s.tensor(-1)), "high": Const(s.tensor(2))}
    yield Graph("R = Relu(X) Y = Clip(R, low, high)", "Y", X=x, **bounds).named("relu_then_clip")


@recipe.graph("identities", *OPSETS)
def neutral(s: Subject) -> Iterator[Graph]:
    """A node that looks as if it did nothing may still broadcast, or act on its other side."""
    x = s.numbers((2, 3))
    for name, node, constant in (
        ("add_zeros", "Add(X, K)", np.zeros((2, 1, 1))),
        ("mul_one_raises_rank", "Mul(X, K)", np.ones((1, 1, 1))),
        ("zero_minus", "Sub(K, X)", 0),
        ("one_over", "Div(K, X)", 1),
    ):
        yield Graph(f"N = {node} Y = Neg(N)", "Y", X=x, K=Const(s.tensor(constant))).named(name)
    yield Graph("E = Expand(X, shape) Y = Neg(E)", "Y", X=x, shape=[1, 1, 3]).named("expand_raises_rank")
    reverse: dict[str, Any] = {"starts": [-1], "ends": [-(2**63)], "axes": [1], "steps": [-1]}
    yield Graph("S = Slice(X, starts, ends, axes, steps) Y = Neg(S)", "Y", X=x, **reverse).named(
        "slice_reverses"
    )
    reshapes = Graph("R = Reshape(X, first) Y = Reshape(R, second)", "Y", X=x, first=[3, 2], second=[0, -1])
    yield reshapes.named(
        "reshape_copies_extent", "A 0 in the second shape copies an extent of the first result."
    )
    whole = {
        "X": s.tensor([2, 3, 1], "int32"),
        "Z": s.tensor([7, 7, 7], "int32"),
        "K": Const(s.tensor(1, "int32")),
    }
    quotient = Graph("D = Div(K, X) Y = Mul(D, Z)", "Y", **whole)
    yield quotient.named("integer_reciprocal", "For integers, (1 / x) · z is not z / x.")
    negated = Graph("L = Less(X, Z) N = Not(L) Y = Where(N, X, Z)", "Y", X=x, Z=s.numbers((2, 3)))
    yield negated.named("negated_condition", "Dropping a Not has to swap the branches of Where.")
