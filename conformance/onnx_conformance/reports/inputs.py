"""The inputs of a failed vector as text, narrowed to the worst element where that makes sense."""

import numpy as np

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.judge.deviation import Deviation
from onnx_conformance.judge.elements import element_text
from onnx_conformance.model.interface import input_names
from onnx_conformance.values import Array, Value, kind_of, tensors_in
from onnx_conformance.values.types import element_type

_SHOWN = 24  # elements of an input


def inputs_at(vector: Vector, deviation: Deviation) -> dict[str, str]:
    """Labels and text: each input's first elements and, if it has the output's shape, the worst one."""
    try:
        data_set = vector.data_sets[deviation.data_set]
        names = input_names(vector.model)
        expected = data_set.outputs[deviation.output or 0].value
    except (IndexError, ValueError, OSError):  # a validation vector, or a deviation that does not fit
        return {}
    index = deviation.index
    shape = expected.shape if isinstance(expected, np.ndarray) else None
    rows = {}
    for name, value in zip(names, data_set.inputs, strict=True):
        rows[f"Input {name}"] = _whole(value)
        if index and isinstance(value, np.ndarray) and value.shape == shape and _holds(value, index):
            rows[f"Input {name} at {list(index)}"] = element_text(value[index])
    return rows


def _holds(tensor: Array, index: tuple[int, ...]) -> bool:
    return len(index) == tensor.ndim and all(
        i < extent for i, extent in zip(index, tensor.shape, strict=True)
    )


def _whole(value: Value) -> str:
    if not isinstance(value, np.ndarray):
        return "\n".join([kind_of(value), *map(_whole, tensors_in(value)[:4])])
    elements = ", ".join(map(element_text, value.reshape(-1)[:_SHOWN]))
    return f"{element_type(value)}{list(value.shape)}: {elements}{', ...' if value.size > _SHOWN else ''}"
