"""A wrong validating consumer: our checker, with a slip in one rule."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import TypeAlias

from onnx_conformance.checker import wire
from onnx_conformance.checker.outline import Outline
from onnx_conformance.checker.rules import flow
from tools.faults.slips import Slip

# One part of the checker, from the bytes of a model and its outline to what it finds.
Stage: TypeAlias = Callable[[bytes, Outline | None], object]


@dataclass(frozen=True)
class CheckerFault:
    """The `slip` breaks the rule of `code`, and shows in the result of `stage`."""

    code: str
    name: str
    slip: Slip
    stage: Stage


def slipping(module: ModuleType, *used_by: ModuleType) -> Callable[[str, str, str, str], CheckerFault]:
    """Makes faults from a code, a name, `old` and `new`.

    `used_by` are the modules whose `check` shows a slip in this one, unless its own `check` does.
    """
    stage = _stage(used_by or (module,))
    return lambda code, name, old, new: CheckerFault(code, name, Slip(module, old, new), stage)


@cache
def _stage(modules: tuple[ModuleType, ...]) -> Stage:
    if modules == (wire,):
        return lambda data, _: wire.scan(data)
    if modules == (flow,):
        return lambda _, outline: outline and flow.check(outline, ())
    return lambda _, outline: outline and [list(module.check(outline)) for module in modules]
