"""Harness vectors shown in the text: as JSON, or as a comparison that the build works out."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.judge.elements import element_text
from onnx_conformance.judge.tolerances import Distribution, Expected, Interval, Unordered
from onnx_conformance.values import Value
from tools.harness.operations import operands_of
from tools.publish.sphinx.schemas import example_block
from tools.publish.sphinx.tables import paragraph, table
from tools.recipes.harness import vectors


@cache
def _vectors() -> dict[str, Vector]:
    return {vector.id.partition("/")[2]: vector for vector in vectors()}


def _named(directive: SphinxDirective) -> Vector:
    """The argument is the id of a harness vector, without its domain."""
    if (name := "".join(directive.arguments)) not in _vectors():
        raise InputError(f"tools/recipes/harness has no vector {name!r}")
    return _vectors()[name]


def harness_example(directive: SphinxDirective) -> Iterator[nodes.Node]:
    yield example_block(directive, _named(directive).content, "vectors#/$defs/harness")


def worked_comparison(directive: SphinxDirective) -> Iterator[nodes.Node]:
    """A `compare` vector whose outputs are tensors of rank 1, with a row for each position."""
    actual, expected = operands_of(_named(directive).content["given"])
    columns: dict[str, list[str]] = {}
    for position, (value, output) in enumerate(zip(actual, expected, strict=True)):
        suffix = f", output {position}" if len(actual) > 1 else ""
        columns |= {name + suffix: cells for name, cells in _columns(value, output)}
    rows = [(str(position), *row) for position, row in enumerate(zip(*columns.values(), strict=True))]
    yield table(["Position", *columns], rows, caption=f"The vector `{_named(directive).id}`")
    deviation = compare_outputs(actual, expected)
    yield paragraph(f"Outcome: `fail`, by `{deviation.rule}`." if deviation else "Outcome: `pass`.")


def _columns(actual: Value, output: Expected) -> Iterator[tuple[str, list[str]]]:
    def texts(tensor: Value) -> list[str]:
        return [f"`{element_text(element)}`" for element in np.asarray(tensor)]

    tolerance = output.tolerance
    if not isinstance(tolerance, Distribution):
        yield "Expected", texts(output.value)
    if isinstance(tolerance, Interval):
        yield from (("Lower", texts(tolerance.lower)), ("Upper", texts(tolerance.upper)))
    yield "Actual", texts(actual)
    if not isinstance(tolerance, Distribution | Unordered):
        yield "Accepted", [_accepted(actual, output, position) for position in range(len(texts(actual)))]


def _accepted(actual: Value, output: Expected, position: int) -> str:
    def one(tensor: Value) -> Value:
        return np.asarray(tensor)[position : position + 1]

    tolerance = output.tolerance
    if isinstance(tolerance, Interval):
        tolerance = Interval(one(tolerance.lower), one(tolerance.upper))
    deviation = compare_outputs([one(actual)], [Expected(one(output.value), tolerance)])
    return f"No: `{deviation.rule}`" if deviation else "Yes"
