"""A vector as text for a person: its model, inputs, expected outputs and tolerances."""

import json
import sys
import textwrap
from collections.abc import Iterator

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
from onnx_conformance.values import Value
from onnx_conformance.values.types import element_type

_MOST_ELEMENTS = 256
_WIDTH = 100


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
    if vector.kind == "evaluation":
        sections = list(_evaluation(vector, whole))
    elif vector.kind == "validation":
        sections = list(_validation(vector))
    else:
        sections = [_section("Content", json.dumps(vector.content, indent=2, ensure_ascii=False))]
    return printable("\n\n".join([head, *sections]))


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
        lines = (textwrap.indent(f"{key!r}: {value_text(item, whole)}", "  ") for key, item in members)
        return "\n".join([f"{'map' if isinstance(value, dict) else 'sequence'} of {len(value)}", *lines])
    elements = np.array2string(
        value,
        max_line_width=_WIDTH,
        separator=", ",
        formatter={"all": element_text},
        threshold=sys.maxsize if whole else _MOST_ELEMENTS,
    )
    head = f"{element_type(value)} {list(value.shape)}"
    return f"{head} = {elements}" if "\n" not in elements else f"{head} =\n{textwrap.indent(elements, '  ')}"


def _evaluation(vector: Vector, whole: bool) -> Iterator[str]:
    model, data_sets = vector.model, vector.data_sets
    yield _section("Model", model_text(vector.model_bytes))
    for number, data_set in enumerate(data_sets):
        suffix = f" of data set {number}" if len(data_sets) > 1 else ""
        inputs = zip(input_names(model), data_set.inputs, strict=True)
        yield _section(
            f"Inputs{suffix}", "\n".join(f"{n}: {value_text(v, whole)}" for n, v in inputs) or "none"
        )
        outputs = zip(output_names(model), data_set.outputs, strict=True)
        yield _section(
            f"Expected outputs{suffix}", "\n".join(f"{n}: {_expected(e, whole)}" for n, e in outputs)
        )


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
    return "\n".join([expected, *(textwrap.indent(detail, "  ") for detail in details)])


def _validation(vector: Vector) -> Iterator[str]:
    case = load_case(vector.content)
    yield _section("Model", _specimen(case.specimen))
    codes = f", with the {'warning' if case.conforms else 'error'} {' or '.join(case.diagnostics)}"
    yield _section(
        "Expected", ("acceptance" if case.conforms else "rejection") + codes * bool(case.diagnostics)
    )
    if case.twin:
        yield _section("Conforming twin", _specimen(case.twin))


def _specimen(specimen: Specimen) -> str:
    files = (f"file {path}: {len(data)} bytes" for path, data in specimen.files.items())
    links = (f"{link.kind} link {link.path} -> {link.target}" for link in specimen.links)
    return "\n".join([model_text(specimen.model), *files, *links])


def _section(title: str, body: str) -> str:
    return f"{title}\n{textwrap.indent(body.rstrip(), '  ')}"
