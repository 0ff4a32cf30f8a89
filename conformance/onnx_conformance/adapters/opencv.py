"""OpenCV's DNN module on the CPU. Its Python package passes tensors of Booleans, integers and IEEE floats."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np

from onnx_conformance.adapters.base import Adapter, Model, Run
from onnx_conformance.values import Array, Value, kind_of
from onnx_conformance.values.raw import from_raw
from onnx_conformance.values.types import ElementType


class OpenCv(Adapter):
    name = "opencv"
    version = cv2.__version__
    defaults: ClassVar[Mapping[str, str]] = {"threads": "1"}

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        cv2.setNumThreads(self.count("threads") or -1)

    def load(self, model: Model) -> Run:
        source = model.source
        net = cv2.dnn.readNetFromONNX(
            str(source) if isinstance(source, Path) else np.frombuffer(source, np.uint8)
        )

        def run(inputs: dict[str, Value]) -> list[Value]:
            for name, value in inputs.items():
                if not isinstance(value, np.ndarray):
                    raise NotImplementedError(f"OpenCV takes no {kind_of(value)} as an input")
                net.setInput(
                    cv2.Mat(value, wrap_channels=False), name
                )  # else a third axis is an image's channels
            return list(net.forward(list(model.outputs)))

        return run

    def unpack(self, data: bytes, type_: ElementType, shape: Sequence[int]) -> Array:
        """Its own conversion would widen a narrow type to float32."""
        if not type_.in_numpy or type_.kind == "complex":
            raise NotImplementedError(f"OpenCV's Python package takes no {type_} tensor")
        return from_raw(data, type_, shape).copy()
