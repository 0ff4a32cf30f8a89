"""PyTorch's kernels, through this package's evaluator over them."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import torch

from onnx_conformance.adapters.base import Adapter, Model, Run
from onnx_conformance.evaluators.pytorch.evaluator import TorchEvaluator, device_of
from onnx_conformance.evaluators.pytorch.tensors import to_array
from onnx_conformance.values import Value


class Torch(Adapter):
    name = "torch"
    version = str(torch.__version__)
    defaults: ClassVar[Mapping[str, str]] = {
        "providers": "CPUExecutionProvider",
        "threads": "1",
        "tf32": "off",
    }

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        self._device = device_of(self.settings["providers"].split(","))
        if threads := self.count("threads"):
            torch.set_num_threads(threads)
        tf32 = self.choice("tf32", {"off": False, "on": True})
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = tf32

    def load(self, model: Model) -> Run:
        evaluator = TorchEvaluator(model.proto(), device=self._device)

        def run(inputs: dict[str, Value]) -> Sequence[Value]:
            # Copying the outputs back also waits for the device, so that a timed run is a whole one.
            return [to_array(tensor) for tensor in evaluator.run(None, inputs)]

        return run
