"""Writes cases in the directory layout of ONNX's backend tests, which existing runners read."""

import re
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from onnx import ModelProto, OptionalProto, SequenceProto, ValueInfoProto

from onnx_conformance.corpus.upstream import UpstreamCase
from onnx_conformance.corpus.upstream_folders import MODEL_FILE
from onnx_conformance.corpus.upstream_tolerance import write_tolerance
from onnx_conformance.corpus.vector import DataSet, Vector
from onnx_conformance.judge.tolerances import Allclose, Expected
from onnx_conformance.model.domains import DEFAULT_DOMAIN
from onnx_conformance.model.interface import fed_inputs, message_kind_of
from onnx_conformance.values import Value
from onnx_conformance.values.proto import ELEMENT_CODES, ValueMessage, from_proto, to_proto


def case_name(vector: Vector) -> str:
    """Such as `test_Relu_14_float32_nan`: runners look one level down, for folders named like tests."""
    if isinstance(vector, UpstreamCase):
        return vector.name
    return "test_" + re.sub(r"\W", "_", vector.id.removeprefix(f"{DEFAULT_DOMAIN}/"))


def write_case(
    folder: Path, model: ModelProto, data_sets: Iterable[DataSet], tolerance: Allclose | None
) -> None:
    """Write a model with the inputs and the outputs of each data set. `tolerance` is left out if usual."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MODEL_FILE).write_bytes(model.SerializeToString())
    if tolerance and tolerance != Allclose():
        write_tolerance(folder, tolerance)
    for position, data_set in enumerate(data_sets):
        data = folder / f"test_data_set_{position}"
        data.mkdir(exist_ok=True)
        _write_values(data, "input", data_set.inputs, fed_inputs(model))
        _write_values(data, "output", [output.value for output in data_set.outputs], model.graph.output)


def _write_values(
    folder: Path, stem: str, values: Sequence[Value], declared: Sequence[ValueInfoProto]
) -> None:
    for position, (value, value_info) in enumerate(zip(values, declared, strict=True)):
        (folder / f"{stem}_{position}.pb").write_bytes(_message(value, value_info).SerializeToString())


def write_installed_cases(root: Path) -> None:
    """Write the node cases of the installed `onnx`, which computes them at import. It takes a while."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        from onnx.backend.test.case.node import collect_testcases

        cases = collect_testcases()
    for case in cases:
        assert case.model and case.data_sets
        tolerance = Allclose(case.rtol, case.atol)
        data_sets = [
            DataSet(tuple(map(_value, inputs)), tuple(Expected(_value(item), tolerance) for item in outputs))
            for inputs, outputs in case.data_sets
        ]
        write_case(root / case.name, case.model, data_sets, tolerance)


def _message(value: Value, declared: ValueInfoProto) -> ValueMessage:
    """Runners match a file to an input by its name, and read even an empty container's element type."""
    message = to_proto(value, "optional" if message_kind_of(declared) == "optional" else None)
    message.name = declared.name
    if (isinstance(message, OptionalProto) and value is None) or (
        isinstance(message, SequenceProto) and not value
    ):
        held = declared.type.optional_type if value is None else declared.type.sequence_type
        kind = held.elem_type.WhichOneof("value") or ""
        message.elem_type = ELEMENT_CODES.get(kind.removesuffix("_type"), 0)
    return message


def _value(item: object) -> Value:
    if isinstance(item, ValueMessage):
        return from_proto(item)
    if isinstance(item, dict):
        return {key: _value(member) for key, member in item.items()}
    if isinstance(item, list):
        return [_value(member) for member in item]
    return None if item is None else np.asarray(item)
