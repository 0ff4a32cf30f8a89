"""Comparing the structure of outputs, and locating a deviation."""

from collections.abc import Iterator

import numpy as np

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.values import Value
from tools.recipes.harness.kit import compared, fails, interval, output, passes, tensor

_A, _B = tensor([1, 2]), tensor([3, 4])


def vectors() -> Iterator[Vector]:
    yield from _outputs()
    yield from _tensors()
    yield from _containers()


def _outputs() -> Iterator[Vector]:
    two, rule = [output(_A), output(_B)], "compare.output-count"
    yield compared(
        "structure/two_outputs", "Outputs pair up by position.", f"{rule} compare.all", two, [_A, _B]
    )
    yield compared("structure/output_missing", "An output is missing.", rule, two, [_A], rule=rule)
    yield compared("structure/output_extra", "An output is left over.", rule, two, [_A, _B, _B], rule=rule)
    yield compared(
        "structure/last_output_wrong",
        "The last output counts, and the deviation names it.",
        "compare.all compare.deviation",
        two,
        [_A, tensor([3, 5])],
        rule="compare.exact",
        output=1,
        index=[1],
    )
    yield fails(
        "structure/deviation_at_the_start",
        "A tensor that is itself an output of the only data set has an empty path.",
        "compare.deviation",
        _A,
        tensor([0, 2]),
        rule="compare.exact",
        data_set=0,
        output=0,
        path=[],
        index=[0],
    )
    many = np.arange(1001, dtype=np.uint16)
    yield fails(
        "structure/one_in_a_thousand",
        "One wrong element, the last, is one too many.",
        "compare.all",
        many,
        np.where(many == 1000, 0, many),
        rule="compare.integer",
    )
    yield fails(
        "structure/deviation_path",
        "The path leads through a sequence and a map, and the index has a coordinate for each dimension.",
        "compare.deviation",
        [{"a": _A}, {"a": _A, "b": tensor([[1, 2, 3], [4, 5, 6]])}],
        [{"a": _A}, {"a": _A, "b": tensor([[1, 2, 3], [0, 5, 6]])}],
        rule="compare.exact",
        output=0,
        path=[1, "b"],
        index=[1, 0],
    )


def _tensors() -> Iterator[Vector]:
    for name, purpose, expected, actual in (
        ("wider_float", "A wider type is another type.", _A, tensor([1, 2], "float64")),
        ("same_bytes", "Equal bytes do not make equal types.", tensor([1], "int8"), tensor([1], "uint8")),
        ("bool_as_uint8", "A Boolean is no integer.", tensor([1], "bool"), tensor([1], "uint8")),
        ("empty_other_type", "An empty tensor has a type.", tensor([]), tensor([], "int64")),
    ):
        yield fails(f"structure/{name}", purpose, "compare.element-type", expected, actual)
    for name, purpose, expected, actual in (
        ("scalar_as_vector", "Rank 0 is not shape [1].", tensor(1), tensor([1])),
        ("row_as_column", "Equal counts do not make equal shapes.", tensor([[1, 2]]), tensor([[1], [2]])),
        ("broadcast", "Nothing is broadcast.", tensor([7, 7]), tensor([7])),
        (
            "empty_other_shape",
            "An empty tensor has a shape.",
            tensor([]).reshape(0, 3),
            tensor([]).reshape(3, 0),
        ),
    ):
        yield fails(f"structure/{name}", purpose, "compare.shape", expected, actual)
    empty = tensor([]).reshape(2, 0)
    yield passes(
        "structure/empty", "Empty tensors can agree.", "compare.shape compare.element-type", empty, empty
    )
    yield fails(
        "structure/interval_other_type",
        "The type counts under bounds too.",
        "compare.element-type",
        _A,
        tensor([1, 2], "float16"),
        interval(_A, _B),
    )


def _containers() -> Iterator[Vector]:
    yield fails(
        "structure/stacked",
        "A tensor is no sequence of its rows.",
        "compare.kind",
        [_A, _B],
        np.stack([_A, _B]),
    )
    yield fails("structure/wrapped", "A sequence of one is not its member.", "compare.kind", _A, [_A])
    yield fails(
        "structure/map_as_sequence", "A sequence is no map from positions.", "compare.kind", {0: _A}, [_A]
    )

    rule = "compare.sequence"
    yield passes("structure/sequence", "Members can differ in shape.", rule, [_A, tensor(1)], [_A, tensor(1)])
    many: list[Value] = [tensor(True, "bool")] * 300
    yield passes("structure/sequence_of_300", "A length can need more than a byte.", rule, many, many)
    yield fails("structure/sequence_short", "A member is missing.", rule, [_A, _B], [_A])
    yield fails("structure/sequence_long", "An empty sequence has no members.", rule, [], [_A])
    yield fails("structure/sequence_order", "Order counts.", rule, [_A, _B], [_B, _A], rule="compare.exact")

    rule = "compare.map"
    yield passes(
        "structure/map_order", "The order of keys does not count.", rule, {1: _A, 2: _B}, {2: _B, 1: _A}
    )
    yield fails("structure/map_extra_key", "A key is left over.", rule, {1: _A}, {1: _A, 2: _B})
    yield fails("structure/map_missing_key", "A key is missing.", rule, {"a": _A, "b": _B}, {"a": _A})
    yield fails("structure/map_key_type", "The integer 1 is not the string.", rule, {1: _A}, {"1": _A})
    yield fails(
        "structure/map_values_swapped",
        "Values go with their keys.",
        rule,
        {1: _A, 2: _B},
        {2: _A, 1: _B},
        rule="compare.exact",
    )
    yield passes(
        "structure/bounds_in_containers",
        "Bounds are found by position and key.",
        "compare.map compare.sequence compare.interval",
        [{"a": tensor(1), "b": tensor(10)}],
        [{"b": tensor(11), "a": tensor(2)}],
        interval([{"b": tensor(9), "a": tensor(0)}], [{"a": tensor(2), "b": tensor(11)}]),
    )

    rule = "compare.optional"
    yield passes("structure/absent", "Absent matches absent.", rule, None, None)
    yield fails("structure/absent_as_empty", "An empty tensor is present.", rule, None, tensor([]))
    yield fails("structure/empty_as_absent", "An empty sequence is present.", rule, [], None)
    yield fails("structure/absent_for_tensor", "An absent output is not skipped.", rule, _A, None)
