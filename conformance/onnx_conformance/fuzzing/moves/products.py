"""Moves of products, attention and quantisation."""

from onnx_conformance.fuzzing.moves.layers import filters
from onnx_conformance.fuzzing.moves.table import IMAGES, WITH_AXIS, move
from onnx_conformance.fuzzing.sketch import Sketch
from onnx_conformance.graphs.tracing import Results, Traced
from onnx_conformance.recipes.cases import Impossible
from onnx_conformance.values.types import BY_NAME, FLOAT32, ElementType

_BYTES = (BY_NAME["uint8"], BY_NAME["int8"])
_MOST_CODE = 60  # some kernels saturate on pairs of full products, which has vectors of its own


def _right_factor(g: Sketch, x: Traced) -> tuple[int, ...]:
    if g.dice.chance(0.15):
        return (x.extent(-1),)
    return (*(g.dice.partner(x.shape[:-2]) if g.dice.chance() else ()), x.extent(-1), g.dice.extent())


@move("MatMul", WITH_AXIS, empty=True, weight=8)
def product(g: Sketch, op: str, x: Traced) -> Results:
    if x.ndim > 1 and g.dice.chance(0.25):
        return g.drawn(op, g.operand(x, *g.dice.partner(x.shape[:-2]), g.dice.extent(), x.extent(-2)), x)
    return g.drawn(op, x, g.operand(x, *_right_factor(g, x)))


@move("Gemm", (2,), empty=True, weight=6)
def general_product(g: Sketch, op: str, x: Traced) -> Results:
    left, right, columns = g.dice.between(0, 1), g.dice.between(0, 1), g.dice.extent()
    rows, depth = x.shape[:: 1 - 2 * left]
    b = g.operand(x, *(depth, columns)[:: 1 - 2 * right])
    c = g.dice.maybe(g.operand(x, *g.dice.narrowed((rows, columns))), 0.7)
    return g.drawn(op, x, b, c, transA=left or None, transB=right or None)


@move("Einsum", (1, 2, 2, 3, 3, 4), weight=6)
def einsum(g: Sketch, op: str, x: Traced) -> Results:
    dice, own = g.dice, "abcd"[: x.ndim]
    extents = dict(zip(own, x.shape, strict=True)) | {letter: dice.between(1, 4) for letter in "xy"}
    hidden = own[: dice.between(1, x.ndim)] if dice.chance(0.2) else ""
    letters = [letter for letter in extents if letter not in hidden]
    if x.ndim > len(hidden) + 1 and x.shape[-1] == x.shape[-2] and dice.chance():
        own = own[:-1] + own[-2]
    others = [
        "".join(dice.shuffled(letters)[: dice.between(1, 3)]) for _ in range(dice.pick((0, 1, 1, 1, 2)))
    ]
    kept = "".join(
        letter for letter in dice.shuffled(letters) if letter in own + "".join(others) and dice.chance(0.7)
    )
    dots = "..." * bool(hidden)
    equation = ",".join([dots + own[len(hidden) :], *others]) + f"->{dots}{kept}" * dice.chance(0.85)
    return g.drawn(
        op, x, *(g.operand(x, *map(extents.__getitem__, term)) for term in others), equation=equation
    )


@move("Attention", (3, 4, 4), domain=(-1, 1), weight=5)
def attention(g: Sketch, op: str, x: Traced) -> Results:
    dice, batch, keys, past = g.dice, x.extent(0), g.dice.between(1, 5), g.dice.pick((0, 0, 1, 3))
    heads = x.extent(1) if x.ndim == 4 else dice.divisor(x.extent(2))
    shared, width = dice.divisor(heads), x.extent(-1) // (1 if x.ndim == 4 else heads)
    widths = (width, dice.pick((width, dice.between(1, 4))))
    fresh = [
        g.operand(x, *((batch, shared, keys, n) if x.ndim == 4 else (batch, keys, shared * n)))
        for n in widths
    ]
    shape = (*dice.narrowed((batch, heads)), x.extent(-2), past + keys)
    mask = dice.pick((None, g.operand(x, *shape), g.given(g.s.data(shape, "bool"))))
    cached = [g.operand(x, batch, shared, past, n) for n in widths if past]
    counts = {"q_num_heads": heads, "kv_num_heads": shared} if x.ndim == 3 else {}
    attributes = counts | {"scale": dice.maybe(0.25), "softcap": dice.maybe(2.0, 0.25)}
    return g.drawn(op, x, *fresh, mask, *cached, outputs=3 if past else 1, **attributes)


@move("RotaryEmbedding", (4,), weight=2)
def rotary(g: Sketch, op: str, x: Traced) -> Results:
    batch, _, length, width = x.shape
    if width % 2:
        raise Impossible("the elements of a head turn in pairs")
    turned = g.dice.maybe(2 * g.dice.between(1, width // 2))
    positions = g.dice.maybe(g.given(g.s.integers((batch, length), 0, length + 1, "int64")))
    shape = (*((length + 2,) if positions else (batch, length)), (turned or width) // 2)
    return g.drawn(op, x, g.operand(x, *shape), g.operand(x, *shape), positions, rotary_embedding_dim=turned)


def _codes(g: Sketch, type_: ElementType, *shape: int) -> Traced:
    return g.given(g.s.integers(shape, -_MOST_CODE, _MOST_CODE, type_))


def _scale(g: Sketch, *shape: int, around: float = 0.05, type_: ElementType = FLOAT32) -> Traced:
    return g.given(g.s.uniform(shape, around / 2, around * 2, type_))


@move("DequantizeLinear", any_values=True, weight=4)
@move("QuantizeLinear", weight=4)
def linear_grid(g: Sketch, op: str, x: Traced) -> Results:
    dice, shape, attributes = g.dice, list[int](), {}
    if x.ndim and g.s.version >= 13 and dice.chance(0.6):
        axis = attributes["axis"] = dice.axis(x.ndim)
        shape = [x.extent(axis)]
        if g.s.version >= 21 and dice.chance():
            shape, attributes["block_size"] = list(x.shape), dice.between(1, x.extent(axis))
            shape[axis] = -(-shape[axis] // attributes["block_size"])
    if op == "QuantizeLinear":
        codes = dice.pick([t for t in g.types(op, g.entry(op).inputs[2].type) if t.is_integer])
        scale = _scale(g, *shape, type_=x.type if x.type.is_float else FLOAT32)
    else:
        codes, scale = x.type, _scale(g, *shape)
    zero_point = dice.maybe(_codes(g, codes, *shape), 0.8) if codes.is_integer and codes.bits < 32 else None
    return g.drawn(op, x, scale, zero_point, **attributes)


@move("DynamicQuantizeLinear", WITH_AXIS, weight=1)
def dynamic_grid(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x, outputs=3)


@move("ConvInteger QLinearConv", IMAGES, any_values=True, weight=3)
@move("MatMulInteger QLinearMatMul", (2, 2, 3, 4), any_values=True, weight=3)
def integer_product(g: Sketch, op: str, x: Traced) -> Results:
    shape, attributes = filters(g, x) if "Conv" in op else (list(_right_factor(g, x)), {})
    weights = _codes(g, g.dice.pick(_BYTES), *shape)
    channels = shape[:1] if "Conv" in op else shape[-1:] * (len(shape) == 2)
    each = channels if g.dice.chance(0.3) else []
    x_zero, w_zero = _codes(g, x.type), _codes(g, weights.type, *each)
    if op.endswith("Integer"):
        return g.drawn(op, x, weights, g.dice.maybe(x_zero, 0.7), g.dice.maybe(w_zero), **attributes)
    inputs = (
        x,
        _scale(g),
        x_zero,
        weights,
        _scale(g, *each),
        w_zero,
        _scale(g, around=0.3),
        _codes(g, x.type),
    )
    bias = g.dice.maybe(_codes(g, BY_NAME["int32"], shape[0])) if "Conv" in op else None
    return g.drawn(op, *inputs, bias, **attributes)
