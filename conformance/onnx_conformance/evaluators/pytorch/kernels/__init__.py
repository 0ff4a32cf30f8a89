"""ONNX operators on PyTorch. A kernel refuses what it cannot do as the operator's text says."""

from onnx_conformance.evaluators.pytorch.kernels import elementwise, layers, movement
from onnx_conformance.evaluators.pytorch.kernels.table import KERNELS, NEWEST_OPSET

__all__ = ["KERNELS", "NEWEST_OPSET", "elementwise", "layers", "movement"]
