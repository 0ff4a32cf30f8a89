"""Runs the executable annex's model on each evaluator that is installed."""

from dataclasses import dataclass
from importlib import metadata
from types import SimpleNamespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnx_conformance.diagnose.findings import Finding
    from onnx_conformance.diagnose.heat_maps import HeatMap

# Each evaluator, and the distribution whose kernels it uses.
EVALUATORS = {"ReferenceEvaluator": "numpy", "OnnxruntimeEvaluator": "onnxruntime", "TorchEvaluator": "torch"}


@dataclass(frozen=True)
class Evaluation:
    """`findings` has one entry for each node, by its operator. The maps are of the first graph output."""

    evaluator: str
    library: str
    findings: "tuple[tuple[str, Finding], ...]"
    output: "HeatMap"
    difference: "HeatMap"


def installed() -> dict[str, str]:
    """The library and its version, for each evaluator that can run. Nothing is imported."""
    found = {}
    for evaluator, distribution in EVALUATORS.items():
        for installation in metadata.distributions(name=distribution):
            found[evaluator] = f"{distribution} {installation.version}"
    return found


def evaluate(code: str) -> list[Evaluation]:
    """`code` defines `model` and `feeds`."""
    import numpy as np

    import onnx_conformance
    from onnx_conformance.diagnose.heat_maps import difference, heat_map
    from onnx_conformance.diagnose.judging import Oracle
    from onnx_conformance.operators.interpreter import Environment, RunnableGraph

    defined = SimpleNamespace()
    exec(code, vars(defined))
    model, feeds = defined.model, defined.feeds
    oracle = Oracle(RunnableGraph(model.graph, Environment.of(model)))
    reference = onnx_conformance.ReferenceEvaluator(model).run(None, feeds)[0]
    evaluations = []
    for name, library in installed().items():
        results = getattr(onnx_conformance, name)(model).run(None, feeds, intermediate=True)
        values = {key: np.asarray(value) for key, value in results.items()}
        findings = tuple(
            (node.op_type, oracle.judge(node, values, [values[key] for key in node.output]))
            for node in model.graph.node
        )
        output = values[model.graph.output[0].name]
        maps = heat_map(output), heat_map(difference(output, reference))
        evaluations.append(Evaluation(name, library, findings, *maps))
    return evaluations
