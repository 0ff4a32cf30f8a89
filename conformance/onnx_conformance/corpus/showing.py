"""A vector as text for a person: its model, inputs, expected outputs and tolerances."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np
import onnx

from onnx_conformance.corpus.validation import Specimen, load_case
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats.escaping import printable
from onnx_conformance.judge.elements import element_text
from onnx_conformance.judge.tolerances import (
    Allclose,
    AnyOf,
    Distribution,
    Exact,
    Expected,
    Interval,
    NumericString,
    Unordered,
)
from onnx_conformance.model.interface import input_names, output_names
from onnx_conformance.model.reading import decoded
from onnx_conformance.values import Array, Value
from onnx_conformance.values.proto import MESSAGES, tensor_from_proto
from onnx_conformance.values.stored import decode_bytes, load_value
from onnx_conformance.values.types import ELEMENT_TYPES, element_type

_MOST_ELEMENTS = 256
_EDGE = 3  # slices shown at either end of an axis of a larger tensor
_WIDTH = 100
_BLOCK = re.compile(r"\n|^- |^[\w.-]+: ")  # several lines, an item or a member
_CODED = {t.code for t in ELEMENT_TYPES if 0 < t.bits <= (16 if t.is_float else 4)}
_STORED_VALUES = [{"fill", "shape"}, {"base", "picks"}, *({kind} for kind in MESSAGES)]

Section: TypeAlias = tuple[str, str]  # a title and its text


def vector_text(vector: Vector, *, whole: bool = False) -> str:
    """With `whole`, large tensors are not abridged."""
    facts = {
        "purpose": vector.purpose,
        "kind": f"{vector.kind}, revision {vector.revision}",
        "informative": f"never counted; see the open question {vector.question}" if vector.question else "",
        "checks": ", ".join(vector.requirements),
        "tags": ", ".join(vector.tags),
        "opsets": ", ".join(
            f"{domain} {first}" + (f" to {last}" if last > first else "")
            for domain, (first, last) in vector.features.opsets.items()
        ),
        "traits": ", ".join(vector.features.traits),
    }
    head = "\n".join([vector.id, *(f"  {label:<12}{fact}" for label, fact in facts.items() if fact)])
    sections = (f"{title}\n{_indented(body)}" for title, body in vector_sections(vector, whole=whole))
    return "\n\n".join([printable(head), *sections])


def vector_sections(vector: Vector, *, whole: bool = False) -> list[Section]:
    if vector.kind == "evaluation":
        sections = _evaluation(vector, whole)
    elif vector.kind == "validation":
        sections = _validation(vector)
    else:
        sections = ((name.capitalize(), _outline(part, name, whole)) for name, part in vector.content.items())
    return [(title, printable(body.rstrip())) for title, body in sections]


def model_text(data: bytes) -> str:
    """ONNX's textual syntax. The model of a validation vector may be beyond it, or no model at all."""
    model = decoded(data)
    if model is None:
        return f"{len(data)} bytes that are no ModelProto: {data[:64].hex(' ')}"
    try:
        return onnx.printer.to_text(model)
    except Exception:  # the printer also raises types of its own, such as InferenceError
        return str(model)


def value_text(value: Value, whole: bool = False) -> str:
    if value is None:
        return "absent"
    if isinstance(value, list | dict):
        members = value.items() if isinstance(value, dict) else enumerate(value)
        lines = (_indented(f"{key!r}: {value_text(item, whole)}") for key, item in members)
        return "\n".join([f"{'map' if isinstance(value, dict) else 'sequence'} of {len(value)}", *lines])
    if value.size <= _MOST_ELEMENTS and not value.dtype.hasobject:
        return _small_tensor_text(value.tobytes(), value.dtype, value.shape)
    return _tensor_text(value, abridged=not whole and value.size > _MOST_ELEMENTS)


@lru_cache(maxsize=2048)
def _small_tensor_text(data: bytes, dtype: np.dtype[np.generic], shape: tuple[int, ...]) -> str:
    """The versions of an operator mostly have the same values."""
    return _tensor_text(np.frombuffer(data, dtype).reshape(shape), abridged=False)


def _tensor_text(tensor: Array, abridged: bool) -> str:
    head, elements = f"{element_type(tensor)} {list(tensor.shape)}", _elements(tensor, abridged)
    return f"{head} = {elements}" if "\n" not in elements else f"{head} =\n{_indented(elements)}"


def _elements(tensor: Array, abridged: bool) -> str:
    """The layout of `np.array2string`, which takes several times as long."""
    if not tensor.size:
        return "[]"
    cut = [abridged and extent > 2 * _EDGE for extent in tensor.shape]
    for axis in range(tensor.ndim):
        if cut[axis]:
            tensor = tensor.take([*range(_EDGE), *range(-_EDGE, 0)], axis)
    parts = _words(tensor.reshape(-1))
    for axis in reversed(range(tensor.ndim)):
        extent, indent = tensor.shape[axis], " " * (axis + 1)
        groups = [parts[start : start + extent] for start in range(0, len(parts), extent)]
        if cut[axis]:
            groups = [[*group[:_EDGE], "...", *group[_EDGE:]] for group in groups]
        if inner := tensor.ndim - 1 - axis:
            separator = "," + "\n" * inner + indent
            parts = [f"[{separator.join(group)}]" for group in groups]
        else:
            parts = [f"[{_row(group, indent)}]" for group in groups]
    return parts[0]


def _words(flat: Array) -> list[str]:
    """`element_text` of each, with the type looked at once."""
    type_ = element_type(flat)
    if type_.is_integer:
        return list(map(str, flat.tolist()))
    if type_.is_float:
        return list(map(str, flat if type_.bits > 16 else map(float, flat)))
    return list(map(element_text, flat))


def _row(words: Sequence[str], indent: str) -> str:
    room = _WIDTH - 2 * len(indent)  # between the brackets on either side
    if len(line := ", ".join(words)) <= room:
        return line
    lines = [words[0]]
    for word in words[1:]:
        if len(lines[-1]) + 2 + len(word) <= room:
            lines[-1] += f", {word}"
        else:
            lines.append(word)
    return f",\n{indent}".join(lines)


def _indented(text: str) -> str:
    return "\n".join([line and f"  {line}" for line in text.split("\n")])


def _evaluation(vector: Vector, whole: bool) -> Iterator[Section]:
    weights, data_sets = vector.content.get("weights"), vector.data_sets
    data = decode_bytes(vector.content["model"]) if weights else vector.model_bytes
    yield ("Model", model_text(data))
    if weights:  # apart, since the text of a model has every element
        lines = (f"{weight['name']}: {value_text(load_value(weight['value']), whole)}" for weight in weights)
        yield ("Further initializers", "\n".join(lines))
    model = onnx.ModelProto.FromString(data)
    if coded := [f"{name}: {value_text(tensor_from_proto(t), whole)}" for name, t in _coded(model.graph)]:
        yield ("Constants that the model's text gives as bit patterns", "\n".join(coded))
    apart = {weight["name"] for weight in weights or ()}
    fed = [name for name in input_names(model) if name not in apart]
    for number, data_set in enumerate(data_sets):
        suffix = f" of data set {number}" if len(data_sets) > 1 else ""
        inputs = zip(fed, data_set.inputs, strict=True)
        yield (f"Inputs{suffix}", "\n".join(f"{n}: {value_text(v, whole)}" for n, v in inputs) or "none")
        outputs = zip(output_names(model), data_set.outputs, strict=True)
        yield (f"Expected outputs{suffix}", "\n".join(f"{n}: {_expected(e, whole)}" for n, e in outputs))


def _coded(graph: onnx.GraphProto) -> Iterator[tuple[str, onnx.TensorProto]]:
    """ONNX's syntax has no numbers for the floats of 16 bits or fewer, nor for packed integers."""
    tensors = [(tensor.name, tensor) for tensor in graph.initializer]
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("t"):
                tensors.append((f"{attribute.name} of {', '.join(node.output)}", attribute.t))
            elif attribute.HasField("g"):
                yield from _coded(attribute.g)
    yield from ((name, tensor) for name, tensor in tensors if tensor.data_type in _CODED)


def _expected(output: Expected, whole: bool) -> str:
    shown: dict[str, Value] = {}
    match output.tolerance:
        case Exact(signed_zero):
            words = "exact" + (", with the sign of zero" if signed_zero else "")
        case Interval(lower, upper):
            words, shown = "interval", {"lower": lower, "upper": upper}
        case AnyOf(alternatives, elementwise):
            words = "any-of" + (", element by element" if elementwise else "")
            shown = {f"alternative {n}": value for n, value in enumerate(alternatives, 1)}
        case Unordered(axis, outputs):
            words = f"unordered along axis {axis}, in one order for the outputs {list(outputs)}"
        case NumericString(type_name):
            words = f"numeric-string, read as {type_name}"
        case Allclose(rtol, atol):
            words = f"upstream's, with rtol {rtol:g} and atol {atol:g}"
        case Distribution(law, parameters, distance, ascent, probabilities):
            weights = f" with the probabilities {list(probabilities)}" if probabilities else ""
            words = (
                f"distribution, {law} {list(parameters)}{weights}; distance {distance:g}, ascent {ascent:g}"
            )
    expected = value_text(output.value, whole)
    if isinstance(output.tolerance, Distribution):
        expected = expected.partition(" =")[0]
    details = [f"tolerance: {words}", *(f"{label}: {value_text(v, whole)}" for label, v in shown.items())]
    return "\n".join([expected, *(_indented(detail) for detail in details)])


def _outline(part: object, name: str, whole: bool) -> str:
    """A part of a harness vector, with a member to a line and its base64 decoded."""
    try:
        if isinstance(part, dict) and set(part) in _STORED_VALUES:
            return value_text(load_value(part), whole)
        if isinstance(part, str) and name == "model":
            return model_text(decode_bytes(part))
        if isinstance(part, str) and name in ("stream", "text"):
            return repr(decode_bytes(part))
    except (ValueError, TypeError) as error:  # it is malformed on purpose
        return f"{json.dumps(part, ensure_ascii=False)}, which does not decode: {error}"
    if isinstance(part, dict) and part:
        texts = {key: _outline(member, key, whole) for key, member in part.items()}
        return "\n".join(
            f"{k}:\n{_indented(t)}" if _BLOCK.search(t) else f"{k}: {t}" for k, t in texts.items()
        )
    if isinstance(part, list) and any(isinstance(item, dict) for item in part):
        return "\n".join(f"-{_indented(_outline(item, name, whole))[1:]}" for item in part)
    return json.dumps(part, ensure_ascii=False)


def _validation(vector: Vector) -> Iterator[Section]:
    case = load_case(vector.content)
    yield ("Model", _specimen(case.specimen))
    codes = f", with the {'warning' if case.conforms else 'error'} {' or '.join(case.diagnostics)}"
    yield ("Expected", ("acceptance" if case.conforms else "rejection") + codes * bool(case.diagnostics))
    if case.twin:
        yield ("Conforming twin", _specimen(case.twin))


def _specimen(specimen: Specimen) -> str:
    files = (f"file {path}: {len(data)} bytes" for path, data in specimen.files.items())
    links = (f"{link.kind} link {link.path} -> {link.target}" for link in specimen.links)
    return "\n".join([model_text(specimen.model), *files, *links])
