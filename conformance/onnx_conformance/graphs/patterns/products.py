"""What is folded into MatMul and Gemm: biases, scales, transpositions, normalisations and activations."""

from onnx_conformance.graphs.book import Body, PatternBook, cubes, rows
from onnx_conformance.graphs.patterns.activations import FOLDED
from onnx_conformance.graphs.patterns.normalisation import batch_norm
from onnx_conformance.graphs.tracing import Results, Traced, Tracer

recipe = PatternBook(tag="product_patterns")


def dense(g: Tracer, x: Traced, width: int | None = None) -> Traced:
    product = x @ g.weights(x, width)
    return product + g.row(product)


def _gemm(g: Tracer, x: Traced) -> Traced:
    return g.Gemm(x, g.weights(x), g.row(x))


def _last_two(g: Tracer, x: Traced) -> Traced:
    return g.Transpose(x, perm=[*range(x.ndim - 2), x.ndim - 1, x.ndim - 2] if x.ndim > 1 else [0])


def _times_input(g: Tracer, x: Traced) -> Traced:
    return x @ g.fed(*x.shape[:-2], x.extent(-1), x.extent(-1))


def _flattened_dense(g: Tracer, x: Traced) -> Traced:
    rows_ = g.Reshape(x, shape=[-1, x.extent(-1)])
    return g.Reshape(rows_ @ g.weights(x), shape=list(x.shape)) + g.row(x)


def _reshaped_batch_norm(g: Tracer, x: Traced) -> Traced:
    return batch_norm(g, g.Reshape(x @ g.weights(x), shape=[-1, x.extent(-1)]))


def _projections(g: Tracer, x: Traced) -> Results:
    return dense(g, x), dense(g, x), dense(g, x, 2)


def _after_gemm(activation: Body) -> Body:
    return lambda g, x: activation(g, _gemm(g, x))


FOLDING = "A product keeps its meaning when the nodes around it are folded into it."
recipe.add(
    FOLDING,
    (3, 4),
    rows,
    {
        "matmul_bias": dense,
        "matmul_divided": lambda g, x: _times_input(g, x) / 2.5,
        "scaled_matmul": lambda g, x: _times_input(g, x * 2.5),
        "matmul_column_scale": lambda g, x: x @ g.weights(x) * g.row(x),
        "matmul_batch_norm": lambda g, x: batch_norm(g, x @ g.weights(x)),
        "transposed_matmul": lambda g, x: _times_input(g, _last_two(g, x)),
        "matmul_transposed": lambda g, x: x @ _last_two(g, g.like(x)),
        "gemm_sum": lambda g, x: g.Sum(g.Gemm(x, g.weights(x)), g.like(x)),
        "gemm_relu": lambda g, x: g.Relu(_gemm(g, x)),
        "transposed_gemm": lambda g, x: _gemm(g, g.Transpose(x, perm=[1, 0])),
        "gemm_then_transpose": lambda g, x: g.Transpose(g.Gemm(x, g.fed(x.extent(-1), 4)), perm=[1, 0]),
    },
)
recipe.add(
    FOLDING,
    (2, 3, 4),
    rows,
    {
        "batched_matmul_bias_relu": lambda g, x: g.Relu(dense(g, x)),
        "matmul_reshape_batch_norm": _reshaped_batch_norm,
    },
)
recipe.add(
    FOLDING,
    (3, 4),
    rows,
    {
        **{f"gemm_{name}": _after_gemm(activation) for name, activation in FOLDED.items()},
        "gemm_clip": lambda g, x: g.Clip(_gemm(g, x), -1, 2),
        "gemm_fed_clip": lambda g, x: g.Clip(_gemm(g, x), *(g.leaf(g.s.tensor(n), "fed") for n in (-1, 2))),
        "matmul_less_bias": lambda g, x: x @ g.weights(x) - g.row(x),
        "bias_less_matmul": lambda g, x: g.row(x) - x @ g.weights(x),
        "gemm_add": lambda g, x: _gemm(g, x) + g.row(x),
        "gemm_scaled": lambda g, x: _gemm(g, x) * 2.5,
        "gemm_batch_norm": lambda g, x: batch_norm(g, _gemm(g, x)),
        "gemm_transposed_weights": lambda g, x: g.Gemm(x, g.Transpose(g.like(x), perm=[1, 0]), g.const(1)),
        "gemm_transposed_bias": lambda g, x: g.Gemm(x, g.weights(x), g.Transpose(g.fed(*x.shape[::-1]))),
        "gemm_bias_then_transpose": lambda g, x: g.Transpose(_gemm(g, x), perm=[1, 0]),
        "matmul_scaled_weights": lambda g, x: x @ (g.fed(x.extent(-1), 2) / 2.5),
        "matmul_divides": lambda g, x: g.Div(2.5, g.Abs(x) @ g.Abs(g.weights(x))),
        "matmul_matmul": lambda g, x: x @ g.weights(x) @ g.weights(x),
        "matmul_by_vector_bias": lambda g, x: x @ g.row(x) + g.const(1),
        "constant_left_matmul_bias": lambda g, x: g.const(2, x.extent(0)) @ x + g.row(x),
        "shift_matmul": lambda g, x: (x + g.row(x)) @ g.weights(x),
        "matmul_matmul_sum": lambda g, x: x @ g.weights(x) + g.like(x) @ g.weights(x),
        "matmul_then_transpose": lambda g, x: _last_two(g, x @ g.weights(x, 2)),
        "transposed_cast_matmul": lambda g, x: _times_input(
            g, g.Cast(_last_two(g, g.fed(*x.shape, type_="float16")), to=x.type)
        ),
        "transposed_scaled_matmul": lambda g, x: (_last_two(g, x) * 0.5) @ g.like(x) * 3,
        "matmul_strided_slice": lambda g, x: g.Slice(dense(g, x), starts=[1], ends=[4], axes=[-1], steps=[2]),
        "concat_matmul": lambda g, x: dense(g, g.Concat(x, g.like(x), axis=-1), 3),
        "projections": _projections,
        "product_by_reduction": lambda g, x: g.ReduceSum(x * g.row(x), axes=[-1], keepdims=0),
        "einsum_bias": lambda g, x: g.Einsum(x, g.weights(x), equation="ik,jk->ij") + g.row(x),
    },
    minor=True,
)
recipe.add(
    FOLDING,
    (2, 3, 4),
    cubes,
    {
        "batch_transposed_matmul": lambda g, x: _times_input(g, g.Transpose(x, perm=[1, 0, 2])),
        "batch_rotated_matmul": lambda g, x: _times_input(g, g.Transpose(x, perm=[1, 2, 0])),
        "matmul_batch_rotated": lambda g, x: (
            g.fed(x.extent(1), 2, x.extent(2)) @ g.Transpose(x, perm=[1, 2, 0])
        ),
        "reshape_matmul_reshape": _flattened_dense,
        "flatten_gemm": lambda g, x: _gemm(g, g.Flatten(x, axis=2)),
    },
    minor=True,
)
