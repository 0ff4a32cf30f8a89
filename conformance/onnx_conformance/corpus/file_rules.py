"""Whether a vector file makes sense: its schema, then the rules of Clause 4 that no schema can state."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from google.protobuf.message import DecodeError
from onnx import GraphProto, ModelProto

from onnx_conformance.corpus.validation import load_case
from onnx_conformance.corpus.vector import Vector, content_digest, least_format_version, load_vector
from onnx_conformance.formats import Json
from onnx_conformance.formats.escaping import quoted
from onnx_conformance.formats.problems import Problem, json_path
from onnx_conformance.formats.records import Stored, objects
from onnx_conformance.formats.schemas import schema_problems
from onnx_conformance.judge.compare import compare_outputs, compare_structure
from onnx_conformance.judge.tolerances import (
    AnyOf,
    Distribution,
    Expected,
    Interval,
    NumericString,
    Unordered,
    load_expected,
)
from onnx_conformance.model.domains import domain_name, is_standard
from onnx_conformance.model.features import Features
from onnx_conformance.model.interface import fed_inputs
from onnx_conformance.model.walking import all_nodes, imports, initializer_names, written
from onnx_conformance.values import Value, kind_of, tensors_in
from onnx_conformance.values.stored import decode_bytes, load_value
from onnx_conformance.values.types import element_type

_KIND_OF_DOMAIN = {"conformance.model": "validation", "conformance.harness": "harness"}

Steps = tuple[str | int, ...]
Fault = tuple[Steps, str, str, str]  # where in the vector, the requirement, the message and the detail


def vector_file_problems(document: Json) -> list[Problem]:
    """Every problem of a vector file. Meaning is examined only once the form is right."""
    if problems := schema_problems(document, "vectors"):
        return problems
    assert isinstance(document, dict)
    records, seen = objects(document, "vectors"), set()
    if document["count"] != len(records):
        detail = f"{document['count']} for {len(records)}"
        problems.append(Problem(json_path("count"), "vector.count", "is not the number of vectors", detail))
    for position, vector in enumerate(map(load_vector, records)):
        faults = list(_vector_faults(vector, document["triple"]))
        if vector.kind == "evaluation" and document["format_version"] == 1 != least_format_version(vector):
            faults.append(
                (("content",), "vector.version", "needs format_version 2", "it has weights or picks")
            )
        if vector.id in seen:
            faults.append((("id",), "vector.unique", "is repeated", quoted(vector.id)))
        seen.add(vector.id)
        problems += (Problem(json_path("vectors", position, *steps), *rest) for steps, *rest in faults)
    return problems


def _vector_faults(vector: Vector, triple: Json) -> Iterator[Fault]:
    id_, content = vector.id, vector.content
    if vector.triple != triple:
        yield ("id",), "vector.id", "does not begin with the triple of the file", quoted(id_)
    if vector.kind != (kind := _KIND_OF_DOMAIN.get(id_.partition("/")[0], "evaluation")):
        yield ("kind",), "vector.id", "is not the kind of the id's domain", f"expected {quoted(kind)}"
    if vector.digest != (digest := content_digest(content)):
        yield ("digest",), "vector.digest", "is not the digest of the content", f"that is {digest}"
    if vector.kind == "evaluation":
        yield from _evaluation_faults(vector)
    elif vector.kind == "validation":
        try:
            load_case(content)
        except ValueError as error:
            yield ("content",), "vector.validation", "is not a sound validation case", str(error)


def _evaluation_faults(vector: Vector) -> Iterator[Fault]:
    weights = vector.content.get("weights", ())
    try:
        model = ModelProto.FromString(decode_bytes(vector.content["model"]))
    except (ValueError, DecodeError) as error:
        yield ("content", "model"), "vector.model", "is not a serialised ModelProto in base64", str(error)
        return
    if weights:
        if faults := list(_weight_faults(weights, model.graph)):
            yield from faults
            return
        model = vector.model
    if mismatch := _feature_mismatch(model, vector.features):
        yield ("features",), "vector.features", "do not describe the model", mismatch
    counts = {"inputs": len(fed_inputs(model)), "outputs": len(model.graph.output)}
    for position, data_set in enumerate(vector.content["data_sets"]):
        place = ("content", "data_sets", position)
        for member, count in counts.items():
            if len(data_set[member]) != count:
                detail = f"{len(data_set[member])} for {count}"
                yield (*place, member), "vector.data-set", "are not as many as the graph has", detail
        yield from _data_set_faults(data_set, place)


def _weight_faults(weights: Sequence[Stored], graph: GraphProto) -> Iterator[Fault]:
    taken = initializer_names(graph).union(*map(written, graph.node))
    for position, weight in enumerate(weights):
        place, name = ("content", "weights", position), str(weight["name"])
        try:
            value = load_value(weight["value"])
        except ValueError as error:
            yield place, "value.malformed", "cannot be decoded", str(error)
            continue
        if not isinstance(value, np.ndarray):
            yield place, "vector.weight-fits", "is no tensor", f"it is a {kind_of(value)}"
        elif name in taken:
            yield place, "vector.weight-fits", "has a name that is taken", quoted(name)
        taken.add(name)


def _data_set_faults(data_set: Stored, place: Steps) -> list[Fault]:
    faults: list[Fault] = []
    outputs: list[Expected] = []
    for member in ("inputs", "outputs"):
        for position, stored in enumerate(objects(data_set, member)):
            try:
                if member == "outputs":
                    outputs.append(load_expected(stored))
                else:
                    load_value(stored)
            except ValueError as error:
                faults.append(
                    ((*place, member, position), "value.malformed", "cannot be decoded", str(error))
                )
    if faults:
        return faults
    for position in range(len(outputs)):
        if misfit := _misfit(outputs, position):
            steps = (*place, "outputs", position, "tolerance")
            faults.append((steps, "vector.tolerance", "does not fit its output", misfit))
    if faults:
        return faults
    for position, output in enumerate(outputs):
        # Every other tolerance accepts its expected value by construction, or ignores its elements.
        if isinstance(output.tolerance, Interval | NumericString) and (
            deviation := compare_outputs([output.value], [output])
        ):
            detail = f"{deviation.expected} at {list(deviation.index or ())}"
            steps = (*place, "outputs", position)
            faults.append((steps, "vector.expected", "misses its own tolerance", detail))
    return faults


def _misfit(outputs: Sequence[Expected], position: int) -> str:
    """Why a tolerance cannot apply to its expected value; empty if it can."""
    value, tolerance = outputs[position].value, outputs[position].tolerance
    match tolerance:
        case Interval(lower, upper):
            return _unlike(value, [lower, upper], "a bound")
        case AnyOf(alternatives, elementwise=True):
            return _unlike(value, alternatives, "an alternative")
        case Unordered():
            return _group_misfit(outputs, position, tolerance)
        case NumericString() if any(element_type(t).kind != "string" for t in tensors_in(value)):
            return "only strings can be compared as numerals"
        case Distribution():
            return _law_misfit(value, tolerance)
    return ""


def _unlike(value: Value, others: Sequence[Value], name: str) -> str:
    deviations = (compare_structure(other, value) for other in others)
    return next((f"{name} has another structure ({d.message})" for d in deviations if d), "")


def _group_misfit(outputs: Sequence[Expected], position: int, group: Unordered) -> str:
    if position not in group.outputs or max(group.outputs) >= len(outputs):
        return "the group must hold this output, and only outputs that exist"
    members = [outputs[member] for member in group.outputs]
    if any(member.tolerance != group for member in members):
        return "the outputs of the group do not all carry this tolerance"
    shapes = {m.value.shape if isinstance(m.value, np.ndarray) else None for m in members}
    shape = shapes.pop()
    if shapes or shape is None:
        return "the outputs of the group are not tensors of one shape"
    return "" if -len(shape) <= group.axis < len(shape) else f"rank {len(shape)} has no axis {group.axis}"


def _law_misfit(value: Value, law: Distribution) -> str:
    if not isinstance(value, np.ndarray) or element_type(value).kind in ("string", "complex"):
        return "draws are a tensor of real numbers or Booleans"
    if not all(map(math.isfinite, (*law.parameters, *law.probabilities, law.distance, law.ascent))):
        return "a number is beyond the range of float64"
    if law.law != "discrete" and (len(law.parameters) != 2 or law.probabilities):
        return f"the law {law.law} takes two parameters and no probabilities"
    if law.law == "normal":
        return "" if law.parameters[1] > 0 else "the standard deviation is not positive"
    if any(first >= second for first, second in pairwise(law.parameters)):
        return "the parameters do not ascend"
    if law.law == "discrete" and len(law.probabilities) != len(law.parameters):
        return "the law discrete takes one probability for each value"
    if law.law == "discrete" and (min(law.probabilities) < 0 or abs(sum(law.probabilities) - 1) > 1e-6):
        return "the probabilities are negative or do not add up to 1"
    return ""


def _feature_mismatch(model: ModelProto, features: Features) -> str:
    """The features that decide selection most: the IR version, the imports and the operators."""
    if features.ir_version != model.ir_version:
        return f"the IR version is {model.ir_version}, not {features.ir_version}"
    for domain, version in imports(model.opset_import).items():
        stored, last = features.opsets.get(domain, (0, 0))
        if is_standard(domain) and not version == stored <= last:
            return f"it imports {quoted(domain)} at version {version}, not at {[stored, last]}"
    used = {(domain_name(node.domain), node.op_type) for node in all_nodes(model)}
    listed = {(use.domain, use.operator) for use in features.operators}
    for domain, operator in sorted(used ^ listed):
        if is_standard(domain):
            return f"{quoted(operator)} is {'not listed' if (domain, operator) in used else 'not used'}"
    return ""
