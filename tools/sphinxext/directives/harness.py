"""Harness vectors shown in the text: as JSON, or as a comparison that the build works out."""

import json
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from tools.sphinxext.problems import fail
from tools.sphinxext.schemas import example_block
from tools.sphinxext.tables import paragraph, table

if TYPE_CHECKING:
    from onnx_conformance.corpus.vector import Vector
    from onnx_conformance.judge.tolerances import Expected

_WIDTH = 80


def compact_json(value: Any, indent: str = "", name: str = "") -> str:
    """Indented JSON in which whatever fits on a line stays on one."""
    flat = json.dumps(value, ensure_ascii=False)
    if len(indent + name + flat) <= _WIDTH or not isinstance(value, dict | list):
        return flat
    inner = f"{indent}  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + compact_json(item, inner) for item in value) + f"\n{indent}]"
    lines = (f"{inner}{json.dumps(key)}: {compact_json(member, inner, key)}" for key, member in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


@cache
def _vectors() -> "dict[str, Vector]":
    from tools.recipes.harness import vectors

    return {vector.id.partition("/")[2]: vector for vector in vectors()}


class _VectorDirective(SphinxDirective):
    """The argument is the id of a harness vector, without its domain."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        vector = _vectors().get(self.arguments[0])
        if vector is None:
            fail(
                self, f"there is no harness vector {self.arguments[0]!r}", "Name one of tools/recipes/harness"
            )
            return []
        return list(self.show(vector))

    def show(self, vector: "Vector") -> Iterator[nodes.Node]:
        raise NotImplementedError


class HarnessExample(_VectorDirective):
    def show(self, vector: "Vector") -> Iterator[nodes.Node]:
        yield example_block(self, vector.content, "vectors#/$defs/harness", compact_json(vector.content))


class WorkedComparison(_VectorDirective):
    """A `compare` vector whose outputs are tensors of rank 1, with a row for each position."""

    def show(self, vector: "Vector") -> Iterator[nodes.Node]:
        from onnx_conformance.judge.compare import compare_outputs
        from tools.harness.operations import operands_of

        actual, expected = operands_of(vector.content["given"])
        columns: dict[str, list[str]] = {}
        for position, (value, output) in enumerate(zip(actual, expected, strict=True)):
            suffix = f", output {position}" if len(actual) > 1 else ""
            columns |= {name + suffix: cells for name, cells in _columns(value, output)}
        rows = [(str(position), *row) for position, row in enumerate(zip(*columns.values(), strict=True))]
        yield table(["Position", *columns], rows)
        deviation = compare_outputs(actual, expected)
        yield paragraph(
            f"Outcome: `fail`, by `{deviation.rule}`. The harness says: `{deviation}`"
            if deviation
            else "Outcome: `pass`."
        )


def _columns(actual: Any, output: "Expected") -> Iterator[tuple[str, list[str]]]:
    from dataclasses import replace

    from onnx_conformance.judge.compare import compare_outputs
    from onnx_conformance.judge.elements import element_text
    from onnx_conformance.judge.tolerances import Distribution, Expected, Interval, Unordered

    def texts(tensor: Any) -> list[str]:
        return [f"`{element_text(element)}`" for element in tensor]

    value: Any = output.value
    tolerance: Any = output.tolerance
    names = ("lower", "upper") if isinstance(tolerance, Interval) else ()
    bounds = {name: getattr(tolerance, name) for name in names}
    if not isinstance(tolerance, Distribution):
        yield "Expected", texts(value)
    yield from ((name.title(), texts(bound)) for name, bound in bounds.items())
    yield "Actual", texts(actual)
    if not isinstance(tolerance, Distribution | Unordered):
        verdicts = []
        for one in (slice(position, position + 1) for position in range(actual.size)):
            alone = replace(tolerance, **{name: bound[one] for name, bound in bounds.items()})
            deviation = compare_outputs([actual[one]], [Expected(value[one], alone)])
            verdicts.append(f"No: `{deviation.rule}`" if deviation else "Yes")
        yield "Accepted", verdicts


def setup(app: Sphinx) -> None:
    app.add_directive("harness-example", HarnessExample)
    app.add_directive("worked-comparison", WorkedComparison)
