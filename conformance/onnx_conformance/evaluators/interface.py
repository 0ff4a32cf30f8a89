"""What every evaluator shares: checking its inputs, and the method `run`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeGuard

import numpy as np
from onnx import ModelProto, TypeProto, ValueInfoProto

from onnx_conformance.errors import InputError
from onnx_conformance.formats.problems import suggestion
from onnx_conformance.model.interface import input_names, output_names
from onnx_conformance.model.notation import type_text
from onnx_conformance.model.walking import initializer_names
from onnx_conformance.values.types import BY_CODE, element_type


class _Shaped(Protocol):
    """A tensor of NumPy or of PyTorch."""

    dtype: object
    shape: Sequence[int]


class Signature:
    """The inputs that a model takes. Those with an initializer may be given, and the rest must be."""

    def __init__(self, model: ModelProto) -> None:
        self.declared = {value.name: _detached(value) for value in model.graph.input}
        self.required = input_names(model)

    def __str__(self) -> str:
        listed = (f"\n  {name}: {type_text(self.declared[name])}" for name in self.required)
        return "The model expects" + ("".join(listed) or " no input")

    def check(self, feeds: Mapping[str, object]) -> None:
        """Raise InputError for a wrong name, element type or shape, and list what the model expects."""
        if not isinstance(feeds, Mapping):
            raise InputError(f"the inputs are a dict by name, not a {type(feeds).__name__}. {self}")
        problems = [
            *(f"there is no input {name!r}" for name in feeds if name not in self.declared),
            *(f"input {name!r} is missing" for name in self.required if name not in feeds),
            *(
                f"input {name!r} is {value_text(value)}, not {type_text(self.declared[name])}"
                for name, value in feeds.items()
                if name in self.declared and not fits(value, self.declared[name])
            ),
        ]
        if problems:
            raise InputError(f"{'; '.join(problems)}. {self}")


class Evaluator(ABC):
    """Runs a model, and can return any value of its main graph."""

    def __init__(self, model: ModelProto) -> None:
        graph = model.graph
        self._signature = Signature(model)
        self._values = {value.name for value in graph.input} | initializer_names(graph)
        self._values |= {name for node in graph.node for name in node.output if name}
        self.input_names = self._signature.required
        self.output_names = output_names(model)

    def run(
        self, outputs: Sequence[str] | None, feeds: Mapping[str, object], intermediate: bool = False
    ) -> Any:
        """The named values in a list (None names the graph's outputs); with `intermediate`, all by name."""
        self._signature.check(feeds)
        names = self.output_names if outputs is None else [outputs] if isinstance(outputs, str) else outputs
        for name in names:
            if name not in self._values:
                hint = suggestion(name, self._values)
                raise InputError(
                    f"the model has no value {name!r}{hint}. Its outputs are {self.output_names}"
                )
        values = self._evaluate(feeds, None if intermediate else set(names))
        return dict(values) if intermediate else [values[name] for name in names]

    @abstractmethod
    def _evaluate(self, feeds: Mapping[str, object], keep: set[str] | None) -> Mapping[str, object]:
        """At least the values in `keep`, or with None every value."""


def as_array(value: Any) -> Any:
    """A NumPy scalar or a tensor of fixed-width strings in the form that tensors have here."""
    if not isinstance(value, np.ndarray | np.generic):
        return value
    tensor = np.asarray(value)
    return tensor.astype(object if tensor.dtype.kind in "UT" else tensor.dtype.newbyteorder("="), copy=False)


def value_text(value: object) -> str:
    if not _is_tensor(value):
        return "None" if value is None else f"a {type(value).__name__}"
    return f"{_type_name(value)}{list(value.shape)}"


def _detached(value: ValueInfoProto) -> TypeProto:
    """A copy of the type, since a part of a message keeps the whole model alive."""
    return TypeProto.FromString(value.type.SerializeToString())


def _is_tensor(value: object) -> TypeGuard[_Shaped]:
    return hasattr(value, "dtype") and hasattr(value, "shape")


def _type_name(tensor: _Shaped) -> str:
    if not isinstance(tensor.dtype, np.dtype):
        return str(tensor.dtype).removeprefix("torch.")
    try:
        return element_type(tensor).name
    except ValueError:
        return str(tensor.dtype)


def fits(value: object, type_: TypeProto) -> bool:
    """Whether a value has the kind, element type and extents that are declared."""
    match type_.WhichOneof("value"):
        case "optional_type":
            return value is None or fits(value, type_.optional_type.elem_type)
        case "sequence_type":
            return isinstance(value, list) and all(fits(v, type_.sequence_type.elem_type) for v in value)
        case "map_type":
            return isinstance(value, dict)
        case "tensor_type":
            return _is_tensor(value) and _tensor_fits(value, type_.tensor_type)
    return True


def _tensor_fits(tensor: _Shaped, declared: TypeProto.Tensor) -> bool:
    if declared.elem_type in BY_CODE and BY_CODE[declared.elem_type].name != _type_name(tensor):
        return False
    dims = declared.shape.dim
    return not declared.HasField("shape") or (
        len(dims) == len(tensor.shape)
        and all(
            not d.HasField("dim_value") or d.dim_value < 0 or d.dim_value == extent
            for d, extent in zip(dims, tensor.shape, strict=True)
        )
    )
