"""The table of kernels, and the way one is called."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TypeVar

from onnx_conformance.arithmetic.context import Unsupported
from onnx_conformance.evaluators.pytorch.tensors import Tensor, torch
from onnx_conformance.operators.registry import Definition

F = TypeVar("F", bound=Callable[..., object])

NEWEST_OPSET = 29  # a later version of an operator inherits no kernel unread
_HALVES = (torch.float16, torch.bfloat16)


@dataclass(frozen=True)
class Kernel(Definition):
    """Takes its inputs as tensors on one device, but those at the positions `listed` as Python numbers.

    With `widens`, 16-bit floats are computed in float32, and the first result is rounded once.
    """

    since: int = 1
    listed: tuple[int, ...] = ()
    widens: bool = False

    def __call__(
        self, inputs: Sequence[Tensor | None], attributes: Mapping[str, object], wanted: Sequence[bool]
    ) -> list[Tensor]:
        data = [x for position, x in enumerate(inputs) if x is not None and position not in self.listed]
        device = next((x.device for x in data if x.device.type != "cpu"), "cpu")

        def passed(position: int, x: Tensor | None) -> object:
            if x is None or position in self.listed:
                return None if x is None else x.tolist()
            return x.to(device, torch.float32 if self.widens and x.dtype in _HALVES else None)

        try:
            given: Tensor | tuple[Tensor, ...] = self.function(*map(passed, count(), inputs), **attributes)
        except Unsupported:
            raise
        except RuntimeError as error:  # which the graph then reports with the node's name
            raise ValueError(str(error)) from error
        results = list(given) if isinstance(given, tuple) else [given]
        refuse("an optional output of this operator", any(wanted[len(results) :]))
        if self.widens and data[0].dtype in _HALVES:
            results[0] = results[0].to(data[0].dtype)
        return results


KERNELS: dict[str, Kernel] = {}


def kernel(
    name: str, since: int = 1, *, listed: tuple[int, ...] = (), widens: bool = False
) -> Callable[[F], F]:
    def register(function: F) -> F:
        KERNELS[name] = Kernel(function, since=since, listed=listed, widens=widens)
        return function

    return register


def refuse(what: str, when: object) -> None:
    if when:
        raise Unsupported(f"the PyTorch evaluator lacks {what}")
