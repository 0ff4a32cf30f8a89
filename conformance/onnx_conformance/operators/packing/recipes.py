"""Small codes packed into words, and blocks of quantised weights."""

from collections.abc import Iterator

import numpy as np

from onnx_conformance.operators.packing.blocks import FORMATS
from onnx_conformance.operators.packing.definitions import pack
from onnx_conformance.recipes import EVERY, LONG, Case, Const, RecipeBook, Subject
from onnx_conformance.recipes.series import in_turn
from onnx_conformance.values import Array

recipe = RecipeBook(tag="packing")

_SPELLINGS = {f"bits_{bits}": {"bits": bits} for bits in range(1, 9)} | {
    f"radix_{radix}_by_{size}": {"radix": radix, "group_size": size}
    for radix, size in ((3, 5), (5, 3), (3, 39), (3, 1), (4, 3), (10, 10), (256, 7), (2, 62))
}


@recipe("Pack", "Unpack", types=EVERY, over="TStorage")
def codes(s: Subject) -> Iterator[Case]:
    """Each row starts a new word, and codes follow each other from the least significant bit."""

    def case(shape: tuple[int, ...], axis: int | None, spelling: dict[str, int]) -> Case:
        x = s.integers(shape, 0, (spelling.get("radix") or 2 ** spelling["bits"]) - 1, "uint8")
        if s.op == "Pack":
            return Case(x, axis=axis, output_type=s.type if s.type.bits > 8 else None, **spelling)
        along = -1 if axis is None else axis
        words = pack(x, axis=along, output_type=s.type.code, **spelling)
        return Case(words, shape[along], axis=axis, **spelling)

    for name, spelling in _SPELLINGS.items():
        yield case((2, LONG), None, spelling).named(name)
    yield case((9, 2), 0, {"bits": 5}).named("first_axis").also_dynamic()
    yield case((2, 9, 3), -2, {"bits": 5}).named("negative_axis")
    yield case((2, 7, 2), 1, {"radix": 3, "group_size": 5}).named("groups_on_middle_axis")
    yield case((32,), None, {"bits": 3}).named("whole_words")
    yield case((1,), -1, {"bits": 7}).named("one_code")
    yield case((2, 0), None, {"bits": 3}).named("empty")
    yield case((0, 9), None, {"bits": 3}).named("no_rows")


@recipe("Unpack", types=["uint8", "uint32"])
def padding(s: Subject) -> Iterator[Case]:
    """Unused bits of the last word, and unused digits of the last group, are ignored."""
    high = s.type.max - 127
    yield Case(s.tensor([[high + 0b1101010], [s.type.max]]), 2, bits=3).named("bits")
    yield Case(s.tensor([[high + 124], [high + 86]]), 2, radix=5, group_size=3).named("digits")


@recipe("Unpack", types=["uint8"], tag="lookalikes")
def square(s: Subject) -> Case:
    """By default the words lie along the last axis, though the first would hold as many codes."""
    return Case(s.data((2, 2)), 4, bits=4)


def _payload(s: Subject, name: str, count: int) -> Array:
    """Any codes, with scales that are finite and moderate."""
    layout = FORMATS[name].layout
    payload = s.data(count * layout.itemsize, "uint8")
    blocks = payload.view(layout)
    for field in layout.names or ():
        if blocks[field].dtype.kind == "f":
            blocks[field] = s.numbers(blocks[field].shape, "float32")
    if name == "gguf:mxfp4":
        payload[:: layout.itemsize] = np.arange(125, 125 + count)
    return payload


@recipe("DequantizePacked")
def blocks(s: Subject) -> Iterator[Case]:
    """Blocks are decoded in order, by the layout of their format."""
    for name, block in FORMATS.items():
        yield Case(Const(_payload(s, name, 2)), format=name, shape=[2, block.elements]).named(name[5:])


@recipe("DequantizePacked", types=EVERY, over="T")
def output(s: Subject) -> Case:
    """Values are decoded in float32, and then converted once."""
    return Case(_payload(s, "gguf:q8_k", 1), format="gguf:q8_k", shape=[256], output_dtype=s.type)


@recipe("DequantizePacked")
def shape(s: Subject) -> Iterator[Case]:
    """A row may hold several blocks, and a dimension of zero needs no bytes."""
    for name, count, dims in (("rank_3", 4, [2, 1, 64]), ("no_rows", 0, [0, 32]), ("empty_rows", 0, [2, 0])):
        yield Case(_payload(s, "gguf:q4_0", count), format="gguf:q4_0", shape=dims).named(name)


@recipe("DequantizePacked", tag="lookalikes")
def both_axes_in_blocks(s: Subject) -> Case:
    """`shape` is read in order, also where both of its axes are whole blocks long."""
    return Case(np.zeros(64 * 34, np.uint8), format="gguf:q8_0", shape=[32, 64]).tagged("shape")


def _packing(s: Subject, x: Array, axis: int, **spelling: int) -> Case:
    if s.op == "Pack":
        return Case(x, axis=axis, **spelling)
    return Case(pack(x, axis=axis, output_type=s.type.code, **spelling), x.shape[axis], axis=axis, **spelling)


@recipe("Pack", "Unpack", types=["uint8"], over="TStorage")
def later_runs(s: Subject) -> Case:
    """One loaded model takes other codes, in rows of other lengths, and then the first again."""
    shapes = ((2, 5), (2, 5), (3, 11), (1, 2))
    return in_turn(_packing(s, s.integers(shape, 0, 7), -1, bits=3) for shape in shapes)


@recipe("DequantizePacked", name="later_runs")
def later_blocks(s: Subject) -> Case:
    """Blocks that are fed are decoded anew in each run."""
    return in_turn(Case(_payload(s, "gguf:q4_0", 2), format="gguf:q4_0", shape=[2, 32]) for _ in range(2))


@recipe("Pack", "Unpack", types=["uint8"], over="TStorage")
def large(s: Subject) -> Iterator[Case]:
    """At a real size, every code has its own place in the words."""
    x = s.repeating((67, 1031), lambda base: s.integers(base, 0, 7))
    yield _packing(s, x, -1, bits=3).named("rows").large()
    yield _packing(s, x, 0, bits=4).named("columns").large()


@recipe("DequantizePacked", name="large")
def large_blocks(s: Subject) -> Case:
    """Each of hundreds of blocks is decoded by its own scale."""
    rows = _payload(s, "gguf:q4_0", 7 * 2).reshape(7, -1)[np.arange(131) % 7]
    return Case(Const(rows.reshape(-1)), format="gguf:q4_0", shape=[131, 64]).large()
