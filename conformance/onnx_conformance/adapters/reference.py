"""This package's own evaluator and checker."""

from onnx_conformance._version import __version__
from onnx_conformance.adapters.base import Adapter, Model, Run
from onnx_conformance.runner.replies import Verdict


class Reference(Adapter):
    name = "reference"
    version = __version__

    def load(self, model: Model) -> Run:
        from onnx_conformance.evaluators.reference import ReferenceEvaluator

        evaluator = ReferenceEvaluator(model.proto())
        return lambda inputs: evaluator.run(None, inputs)

    def validate(self, model: Model) -> Verdict:
        from onnx_conformance.checker.check import check_model

        check = check_model(model.source)
        diagnostics = tuple(dict.fromkeys((d.code, str(d.severity)) for d in check.diagnostics))
        return Verdict(check.valid, diagnostics, "\n".join(d.message for d in check.diagnostics))
