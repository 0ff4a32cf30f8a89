"""Hold a shape-inference function against the expected outputs of evaluation vectors. Informative."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from onnx import ModelProto, TypeProto, ValueInfoProto, shape_inference

from onnx_conformance.corpus.vector import DataSet, Vector
from onnx_conformance.formats.escaping import one_line
from onnx_conformance.judge.tolerances import AnyOf, Expected
from onnx_conformance.model.interface import fed_inputs, output_names
from onnx_conformance.model.notation import shape_text, tensor_part
from onnx_conformance.values import Array, Value, tensors_in
from onnx_conformance.values.types import BY_CODE, element_type

Infer = Callable[[ModelProto], ModelProto]
InferenceOutcome = Literal["exact", "less-precise", "contradicts", "error"]

OUTCOMES: tuple[InferenceOutcome, ...] = ("exact", "less-precise", "contradicts", "error")  # best first


@dataclass(frozen=True)
class InferenceResult:
    """`less-precise` leaves a rank or an extent open, and is no fault. `error`: the function raised."""

    outcome: InferenceOutcome
    message: str = ""

    @property
    def failed(self) -> bool:
        return self.outcome in ("contradicts", "error")


def onnx_inference(model: ModelProto) -> ModelProto:
    return shape_inference.infer_shapes(model, strict_mode=True, data_prop=True)


def check_inference(vector: Vector, infer: Infer | None = None) -> InferenceResult:
    """Strip the output shapes from a vector's model, and compare what `infer` puts back with its outputs."""
    model = vector.model
    inputs, names = fed_inputs(vector.model), output_names(model)
    model.graph.ClearField("value_info")
    for output in model.graph.output:
        if (tensor := tensor_part(output.type)) is not None:
            tensor.ClearField("shape")
    try:
        inferred = (infer or onnx_inference)(model)
    except Exception as error:  # the function is the user's, and may raise anything
        return InferenceResult("error", one_line(f"{type(error).__name__}: {error}", 400))
    if not isinstance(inferred, ModelProto):
        return InferenceResult("error", f"the function returned {type(inferred).__name__}, not a ModelProto")
    types = _output_types(inferred)
    results = []
    for data_set in vector.data_sets:
        symbols = dict(_symbols(inputs, data_set))
        for name, expected in zip(names, data_set.outputs, strict=True):
            results.append(_compare_output(name, types.get(name, TypeProto()), expected, symbols))
    return max(results, key=_badness, default=InferenceResult("exact"))


def _badness(result: InferenceResult) -> int:
    return OUTCOMES.index(result.outcome)


def _output_types(model: ModelProto) -> dict[str, TypeProto]:
    """A function may write a shape into the output itself, or into an entry of `value_info`."""
    types = {info.name: info.type for info in model.graph.output}
    for info in (*model.graph.input, *model.graph.value_info):
        tensor = tensor_part(types.get(info.name, TypeProto()))
        if tensor is None or not tensor.HasField("shape"):
            types[info.name] = info.type
    return types


def _symbols(inputs: Sequence[ValueInfoProto], data_set: DataSet) -> Iterator[tuple[str, int]]:
    """The extent that each dimension variable has in a data set."""
    for info, value in zip(inputs, data_set.inputs, strict=True):
        if isinstance(value, np.ndarray):
            pairs = zip(info.type.tensor_type.shape.dim, value.shape, strict=False)
            yield from ((dim.dim_param, extent) for dim, extent in pairs if dim.dim_param)


def _compare_output(
    name: str, type_: TypeProto, expected: Expected, symbols: Mapping[str, int]
) -> InferenceResult:
    def compare(value: Value) -> InferenceResult:
        results = (_compare_tensor(name, type_, tensor, symbols) for tensor in tensors_in(value))
        return max(results, key=_badness, default=InferenceResult("exact"))

    others = expected.tolerance.alternatives if isinstance(expected.tolerance, AnyOf) else ()
    return min(map(compare, (expected.value, *others)), key=_badness)


def _compare_tensor(
    name: str, type_: TypeProto, actual: Array, symbols: Mapping[str, int]
) -> InferenceResult:
    tensor = tensor_part(type_)
    if tensor is not None and tensor.elem_type not in (0, element_type(actual).code):
        found = BY_CODE.get(tensor.elem_type, tensor.elem_type)
        return InferenceResult("contradicts", f"{name}: inferred {found}, expected {element_type(actual)}")
    if tensor is None or not tensor.HasField("shape"):
        return InferenceResult("less-precise", f"{name}: inferred no rank, expected {list(actual.shape)}")
    dims = tensor.shape.dim
    extents = [dim.dim_value if dim.HasField("dim_value") else symbols.get(dim.dim_param) for dim in dims]
    message = one_line(f"{name}: inferred {shape_text(tensor.shape)}, expected {list(actual.shape)}")
    if len(extents) != actual.ndim or any(
        e not in (None, n) for e, n in zip(extents, actual.shape, strict=True)
    ):
        return InferenceResult("contradicts", message)
    return InferenceResult("less-precise", message) if None in extents else InferenceResult("exact")
