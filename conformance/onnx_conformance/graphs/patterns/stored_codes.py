"""Graphs whose weights are stored as codes: dynamic ranges, integer operators and blocks."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from onnx_conformance.graphs.book import Body, Chain, Form, PatternBook, fixed, images, rows
from onnx_conformance.graphs.patterns.convolution import kernel
from onnx_conformance.graphs.patterns.quantised import CUBE, IMAGE, MATRIX
from onnx_conformance.graphs.tracing import Role, Traced, Tracer
from onnx_conformance.values import Array
from onnx_conformance.values.types import BY_NAME

recipe = PatternBook(tag="quantised_patterns", types=("float32",))


def _codes(g: Tracer, name: str, *shape: int) -> Traced:
    """Codes of at most 7 bits, which no kernel saturates on."""
    low, high = (-60, 60) if name.startswith("int") else (3, 125)
    return g.leaf(g.s.repeating(shape, lambda dims: g.s.integers(dims, low, high, name)), "const")


def _scales(g: Tracer, *shape: int) -> Traced:
    return g.leaf(g.s.repeating(shape, lambda dims: g.s.uniform(dims, 2**-6, 2**-4)), "const")


def _dynamic(g: Tracer, x: Traced, weights: str = "int8", *, per_channel: bool = False) -> Traced:
    """The range of the input is found in each run, and the integer product is scaled back."""
    codes, scale, zero = g.node("DynamicQuantizeLinear", 3, x)
    width, each = x.extent(-1), [x.extent(-1)] * per_channel
    product = g.MatMulInteger(codes, _codes(g, weights, width, width), zero, _codes(g, weights, *each))
    return g.Cast(product, to=x.type) * (scale * _scales(g, *each))


def _dynamic_conv(g: Tracer, x: Traced) -> Traced:
    codes, scale, zero = g.node("DynamicQuantizeLinear", 3, x)
    sums = g.ConvInteger(codes, _codes(g, "uint8", 2, x.extent(1), *kernel(x)), zero, _codes(g, "uint8"))
    return g.Cast(sums, to=x.type) * (scale * _scales(g)) + g.const(2, *[1] * (x.ndim - 2))


def _integer_product(g: Tracer, x: Traced) -> Traced:
    codes = g.leaf(_codes(g, "uint8", *x.shape).array, "fed")
    product = g.MatMulInteger(codes, _codes(g, "int8", *[x.extent(-1)] * 2), _codes(g, "uint8"))
    return g.Cast(product, to=x.type) * (g.leaf(_scales(g).array, "fed") * _scales(g, x.extent(-1))) + g.row(
        x
    )


def _integer_conv(g: Tracer, x: Traced) -> Traced:
    """As the operator format has it: integer operators, with no pair between them."""
    grid, out = (_scales(g), g.literal(128, "uint8")), (g.literal(0.37), g.literal(100, "uint8"))
    weights = _codes(g, "int8", x.extent(1), x.extent(1), *kernel(x)), _scales(g), g.literal(0, "int8")
    maps = g.QLinearConv(g.QuantizeLinear(x, *grid), *grid, *weights, *out, _codes(g, "int32", x.extent(1)))
    return g.DequantizeLinear(g.MaxPool(maps, kernel_shape=kernel(maps)), *out)


_ROLES: tuple[Role, ...] = ("const", "fed")
_MOVES: dict[str, Chain] = {
    "reshape": lambda g, x: g.Reshape(x, shape=[0, -1]),
    "transpose": lambda g, x: g.Transpose(x, perm=[1, 2, 0]),
    "unsqueeze": lambda g, x: g.Unsqueeze(x, axes=[0]),
    "slice": lambda g, x: g.Slice(x, starts=[1], ends=[3], axes=[1]),
    "max_pool": lambda g, x: g.MaxPool(x, kernel_shape=[2]),
    "transposed_product": lambda g, x: g.Transpose(
        g.Transpose(g.fed(x.extent(2), *x.shape[:2]), perm=[1, 2, 0]) * x, perm=[2, 0, 1]
    ),
}


def _stored(
    move: Chain, name: str, role: Role = "const", *, zero: bool = True, axis: int | None = None
) -> Body:
    """Codes that no QuantizeLinear gives, so that nothing but they and their zero point shows their type."""

    def body(g: Tracer, x: Traced) -> Traced:
        def codes(*shape: int) -> Array:
            return g.s.integers(shape, -60, 60, name)

        each = () if axis is None else (x.extent(axis),)
        offsets = g.leaf(codes(*each), "const") if zero else None
        real = g.DequantizeLinear(g.leaf(codes(*x.shape), role), _scales(g, *each), offsets, axis=axis)
        return (moved := move(g, real)) + g.like(moved)

    return body


for _name, _move in _MOVES.items():
    recipe.add(
        "Dequantised codes keep their type and their axis when the pair is moved past a node.",
        CUBE,
        fixed,
        {f"dequantised_{_name}": _stored(_move, "int8")},
        minor=True,
        forms=[
            *(
                Form(
                    f"{role}_{name}_no_zero_point",
                    f"The codes are {name}.",
                    _stored(_move, name, role, zero=False),
                    opset,
                )
                for name, opset in (
                    ("int8", 13),
                    ("int8", 21),
                    ("uint8", 21),
                    ("int16", 21),
                    ("int32", 13),
                    ("int32", 21),
                )
                for role in _ROLES
            ),
            *(
                Form(
                    f"{role}_along_{label}",
                    f"The scales run along axis {axis}.",
                    _stored(_move, "int8", role, axis=axis),
                )
                for label, axis in (("first", 0), ("last", -1))
                for role in _ROLES
            ),
        ],
    )


DYNAMIC = "An integer product that is scaled back keeps its own scales and zero points when it is fused."
_WAYS = [
    Form("per_channel", "Each column has its own grid.", partial(_dynamic, per_channel=True)),
    Form("unsigned", "The weights are uint8.", partial(_dynamic, weights="uint8")),
]
recipe.add(DYNAMIC, MATRIX, rows, {"dynamic_matmul": _dynamic}, forms=_WAYS)
recipe.add(DYNAMIC, MATRIX, rows, {"integer_matmul_bias": _integer_product})
recipe.add(DYNAMIC, MATRIX, rows, {"dynamic_matmul_bias": lambda g, x: _dynamic(g, x) + g.row(x)}, minor=True)
recipe.add(
    DYNAMIC,
    IMAGE,
    images,
    {"dynamic_conv": _dynamic_conv, "integer_conv_max_pool": _integer_conv},
    minor=True,
)


def _blocked(
    g: Tracer, shape: Sequence[int], name: str, block: int, *, axis: int = 0, zero: bool = True
) -> Traced:
    """Weights with a scale, and perhaps a zero point, for each block along an axis."""
    type_ = BY_NAME[name]
    blocks = [-(-n // block) if a == axis else n for a, n in enumerate(shape)]

    def codes(dims: Sequence[int]) -> Traced:
        return g.leaf(g.s.repeating(dims, lambda base: g.s.data(base, type_)), "const")

    offsets = codes(blocks) if zero else None
    return g.DequantizeLinear(codes(shape), _scales(g, *blocks), offsets, axis=axis, block_size=block)


def _whole_rows(g: Tracer, x: Traced) -> Traced:
    """A kernel that quantises each block of this input to int8 loses nothing, and so masks no fault."""
    values = g.s.repeating(x.shape, lambda shape: g.s.integers(shape, -99, 99))
    return g.leaf(np.where(np.arange(x.extent(-1)) % 8 == 3, g.s.tensor(127), values), "fed")


def _blocked_matmul(name: str, block: int = 32, *, axis: int = 0, zero: bool = True) -> Chain:
    return lambda g, x: _whole_rows(g, x) @ _blocked(g, (x.extent(-1), 5), name, block, axis=axis, zero=zero)


def _narrow_blocked_matmul(g: Tracer, x: Traced) -> Traced:
    """Signs, and scales of 1 or 2, keep so long a sum exact in 16 bits."""
    codes = g.leaf(g.s.repeating((x.extent(-1), 5), lambda base: g.s.data(base, "int4")), "const")
    scales = g.leaf(g.s.integers((2, 5), 1, 2), "const")
    return g.leaf(np.sign(x.array), "fed") @ g.DequantizeLinear(codes, scales, axis=0, block_size=32)


def _blocked_gather(name: str, axis: int = 1, *, zero: bool = True) -> Body:
    def body(g: Tracer, x: Traced) -> Traced:
        ids = g.leaf(g.s.integers((1, 3), -19, 18, "int64"), "fed")
        return g.Gather(_blocked(g, (19, x.extent(-1)), name, 16, axis=axis, zero=zero), ids)

    return body


def _lengths(_: Sequence[int]) -> dict[str, tuple[int, ...]]:
    return {
        "one_row": (1, 64),
        "rank_1": (64,),
        "rank_3": (2, 2, 64),
        "short_last_block": (2, 72),
        "odd_length": (2, 45),
        "long": (2, 288),
    }


def _ways(body: Callable[..., Body]) -> list[Form]:
    return [
        Form(f"{name}{'' if zero else '_no_zero_points'}", f"The codes are {name}.", body(name, zero=zero))
        for name in ("int4", "uint4", "int8", "uint8")
        for zero in (True, False)
        if (name, zero) != ("uint4", True)
    ]


BLOCKED = "Weights that are dequantised block by block give the same when the next node takes them packed."
_BLOCKS = [
    *(
        Form(f"blocks_of_{n}", f"A block has {n} elements.", _blocked_matmul("uint4", n))
        for n in (8, 16, 24, 64, 128)
    ),
    Form("blocks_across", "The blocks run along the columns.", _blocked_matmul("uint4", 2, axis=1)),
    Form("plain", "", _narrow_blocked_matmul, type="float16"),
    Form("2_bits", "The codes are uint2.", _blocked_matmul("uint2"), 25),
]
recipe.add(
    BLOCKED,
    (2, 64),
    _lengths,
    {"blocked_matmul": _blocked_matmul("uint4")},
    opset=21,
    forms=_ways(_blocked_matmul) + _BLOCKS,
)
recipe.add(
    BLOCKED,
    (2, 64),
    _lengths,
    {"blocked_matmul_bias": lambda g, x: _blocked_matmul("int4")(g, x) + g.const(5)},
    opset=21,
)
recipe.add(
    BLOCKED,
    (2, 40),
    fixed,
    {"blocked_gather": _blocked_gather("uint4")},
    opset=21,
    minor=True,
    forms=[
        *_ways(_blocked_gather),
        Form("blocks_down", "The blocks run down the table.", _blocked_gather("uint4", 0)),
    ],
)
recipe.add(
    BLOCKED,
    (2, 64),
    fixed,
    {
        "blocked_matmul_real_input": lambda g, x: x @ _blocked(g, (x.extent(-1), 5), "int4", 32, zero=False),
        "blocked_gemm": lambda g, x: g.Gemm(_whole_rows(g, x), _blocked(g, (64, 5), "int4", 32), g.const(5)),
        "blocked_transposed_matmul": lambda g, x: (
            _whole_rows(g, x) @ g.Transpose(_blocked(g, (5, 64), "int4", 32, axis=1))
        ),
        "channel_weights_matmul": lambda g, x: (
            _whole_rows(g, x) @ g.DequantizeLinear(_codes(g, "int8", 64, 5), _scales(g, 5), axis=1)
        ),
        "row_weights_matmul": lambda g, x: (
            _whole_rows(g, x) @ g.DequantizeLinear(_codes(g, "int8", 64, 64), _scales(g, 64), axis=0)
        ),
        "tensor_weights_matmul": lambda g, x: (
            _whole_rows(g, x) @ g.DequantizeLinear(_codes(g, "uint8", 64, 5), _scales(g), _codes(g, "uint8"))
        ),
    },
    opset=21,
    minor=True,
)
