"""Models of a node or two, serialised by hand, since the interpreter of `--python` may lack onnx.

The numbers are those of the fields in onnx.proto.
"""

from collections.abc import Sequence

from onnx_conformance.values.types import ElementType

_OPSET, _IR_VERSION = 19, 9  # the newest that ONNX Runtime 1.16 loads
_INT, _TENSOR = 2, 4  # types of attribute


def model(nodes: Sequence[bytes], inputs: Sequence[bytes], output: bytes) -> bytes:
    graph = _each(1, nodes) + _field(2, "tiny") + _each(11, inputs) + _field(12, output)
    return _field(1, _IR_VERSION) + _field(7, graph) + _field(8, _field(2, _OPSET))


def node(operator: str, inputs: Sequence[str], output: str, **attributes: int | bytes) -> bytes:
    """An attribute is an integer, or what `tensor` returns."""
    stated = [
        _field(1, name)
        + (_field(3, v) + _field(20, _INT) if type(v) is int else _field(5, v) + _field(20, _TENSOR))
        for name, v in attributes.items()
    ]
    return _each(1, inputs) + _field(2, output) + _field(4, operator) + _each(5, stated)


def tensor(type_: ElementType, shape: Sequence[int], data: bytes | list[bytes]) -> bytes:
    """From its raw bytes, or from its strings."""
    return (
        _each(1, shape)
        + _field(2, type_.code)
        + (_each(6, data) if isinstance(data, list) else _field(9, data))
    )


def declared(
    name: str, type_: ElementType, shape: Sequence[int] | None = None, *, sequence: bool = False
) -> bytes:
    extents = b"" if shape is None else _field(2, _each(1, [_field(1, extent) for extent in shape]))
    described = _field(1, _field(1, type_.code) + extents)
    return _field(1, name) + _field(2, _field(4, _field(1, described)) if sequence else described)


def _each(number: int, values: Sequence[int | str | bytes]) -> bytes:
    return b"".join(_field(number, value) for value in values)


def _field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
