"""ONNX 1 Part 3, the conformance test package. This module holds the whole public API.

A name is imported when it is first used, so that the command line and its workers start quickly.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from onnx_conformance._version import __version__ as __version__

if TYPE_CHECKING:
    from onnx_conformance.adapters.base import Adapter as Adapter
    from onnx_conformance.adapters.base import Model as Model
    from onnx_conformance.checker.check import check_model as check_model
    from onnx_conformance.corpus.collect import collect_vectors as collect_vectors
    from onnx_conformance.corpus.vector import Vector as Vector
    from onnx_conformance.errors import InputError as InputError
    from onnx_conformance.evaluators.ort.evaluator import OnnxruntimeEvaluator as OnnxruntimeEvaluator
    from onnx_conformance.evaluators.pytorch.evaluator import TorchEvaluator as TorchEvaluator
    from onnx_conformance.evaluators.reference import ReferenceEvaluator as ReferenceEvaluator
    from onnx_conformance.judge.closeness import compare_tensors as compare_tensors
    from onnx_conformance.judge.compare import compare_outputs as compare_outputs
    from onnx_conformance.runner.replies import Verdict as Verdict
    from onnx_conformance.testing import make_test_class as make_test_class

_MODULES = {
    "Adapter": "adapters.base",
    "InputError": "errors",
    "Model": "adapters.base",
    "OnnxruntimeEvaluator": "evaluators.ort.evaluator",
    "ReferenceEvaluator": "evaluators.reference",
    "TorchEvaluator": "evaluators.pytorch.evaluator",
    "Vector": "corpus.vector",
    "Verdict": "runner.replies",
    "check_model": "checker.check",
    "collect_vectors": "corpus.collect",
    "compare_outputs": "judge.compare",
    "compare_tensors": "judge.closeness",
    "make_test_class": "testing",
}

# `import *` must work without the extra that installs PyTorch.
__all__ = [name for name in _MODULES if name != "TorchEvaluator"]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    """`help` fetches every name that is listed here."""
    return [*(_MODULES if find_spec("torch") else __all__), "__version__"]
