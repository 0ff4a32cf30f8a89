"""The requirements on a publisher that an evaluation vector breaks, whoever has made it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import expected
from onnx_conformance.arithmetic.mpfr import mpfr
from onnx_conformance.checker.check import check_model
from onnx_conformance.corpus.vector import DataSet, Vector
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.judge.tolerances import AnyOf, Distribution, Expected, Interval
from onnx_conformance.model.features import Features
from onnx_conformance.model.interface import fed_inputs
from onnx_conformance.operators.interpreter import Environment, RunnableGraph
from onnx_conformance.values import Value

_PRECISION = 256  # bits


def publish(given: Mapping[str, Any]) -> dict[str, list[str]]:
    """The answer to the harness test of this name."""
    return {
        "breaches": publication_breaches(Vector(given["id"], "evaluation", "", given["content"], Features()))
    }


def publication_breaches(vector: Vector) -> list[str]:
    if not check_model(vector.model_bytes).valid:
        return ["publish.model"]
    broken = set()
    for data_set in () if vector.informative else vector.data_sets:
        narrowest = widest = _derived(vector, data_set, rewritable=False)
        if vector.id.startswith("conformance.graph/"):
            widest = _derived(vector, data_set, rewritable=True)
        if not _includes(data_set.outputs, narrowest):
            broken.add("publish.admits")
        if not _includes(widest, data_set.outputs):
            broken.add("publish.sharp")
    return sorted(broken)


def _derived(vector: Vector, data_set: DataSet, *, rewritable: bool) -> list[Expected]:
    """The outputs, with the tolerances that the annex gives them."""
    model = vector.model
    feeds = {declared.name: value for declared, value in zip(fed_inputs(model), data_set.inputs, strict=True)}
    with mpfr(_PRECISION) as numbers, Context(numbers, bounds=True, rewritable=rewritable).active():
        scope = RunnableGraph(model.graph, Environment.of(model)).run(feeds)
        return [expected(scope[output.name]) for output in model.graph.output]


def _includes(outer: Sequence[Expected], inner: Sequence[Expected]) -> bool:
    """Whether `outer` accepts all that `inner` does."""
    values = [output.value for output in inner]
    for place, (wide, narrow) in enumerate(zip(outer, inner, strict=True)):
        if isinstance(wide.tolerance, Distribution) and isinstance(narrow.tolerance, Distribution):
            limits, needed = wide.tolerance, narrow.tolerance
            if limits.distance < needed.distance or limits.ascent < needed.ascent:
                return False
        elif any(
            compare_outputs([*values[:place], end, *values[place + 1 :]], outer) for end in _ends(narrow)
        ):
            return False
    return True


def _ends(output: Expected) -> Iterator[Value]:
    """The outputs at the edge of a tolerance."""
    yield output.value
    if isinstance(output.tolerance, Interval):
        yield from (output.tolerance.lower, output.tolerance.upper)
    elif isinstance(output.tolerance, AnyOf):
        yield from output.tolerance.alternatives
