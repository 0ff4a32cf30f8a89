"""ONNX Runtime."""

import os
from collections.abc import Mapping, Sequence
from typing import ClassVar

from onnx_conformance.adapters.base import Adapter, Model, Run, verdict_of
from onnx_conformance.errors import InputError
from onnx_conformance.evaluators.ort.providers import CPU, Providers
from onnx_conformance.evaluators.ort.session import (
    EXECUTORS,
    FATAL,
    LEVELS,
    VERSION,
    WARNING,
    NoKernel,
    Sessions,
)
from onnx_conformance.runner.replies import Verdict
from onnx_conformance.values import Array
from onnx_conformance.values.raw import Packed, from_raw
from onnx_conformance.values.types import ElementType

_SWITCHES = ("enable_cpu_mem_arena", "enable_mem_pattern", "enable_mem_reuse", "use_deterministic_compute")
_NUMBERS = ("inter_op_num_threads", "log_severity_level")


class OnnxRuntime(Adapter):
    """An option with a dot is `PROVIDER.KEY` for a provider, or else an entry of the configuration."""

    name = "onnxruntime"
    version = VERSION
    defaults: ClassVar[Mapping[str, str]] = {
        "providers": CPU,
        "optimization": "all",
        "threads": "1",
        "executor": "sequential",
    }

    def __init__(self, options: Mapping[str, str]) -> None:
        further = {k: v for k, v in options.items() if "." in k or k in ("library", *_SWITCHES, *_NUMBERS)}
        try:
            super().__init__({key: value for key, value in options.items() if key not in further})
        except InputError as error:
            others = ", ".join(["library", *_SWITCHES, *_NUMBERS, "PROVIDER.KEY"])
            raise InputError(f"{error}, {others}, and entries such as session.disable_prepacking") from None
        self.settings |= further
        names = [provider.strip() for provider in self.settings["providers"].split(",")]
        by_provider, entries = _dotted(further, names)
        attributes = {
            "intra_op_num_threads": self.count("threads"),
            "execution_mode": self.choice("executor", EXECUTORS),
            "log_severity_level": WARNING if "ONNX_CONFORMANCE_LOG" in os.environ else FATAL,
            **{key: self.choice(key, {"true": True, "false": False}) for key in _SWITCHES if key in further},
            **{key: self.count(key) for key in _NUMBERS if key in further},
        }
        providers = Providers(names, by_provider, further.get("library", ""))
        self._sessions = Sessions(providers, self.choice("optimization", LEVELS), attributes, entries)
        self.settings |= providers.settings

    def load(self, model: Model) -> Run:
        return self._sessions.load(model.source)

    def unpack(self, data: bytes, type_: ElementType, shape: Sequence[int]) -> Array | Packed:
        return from_raw(data, type_, shape) if type_.in_numpy else Packed(type_, shape, data)

    def validate(self, model: Model) -> Verdict:
        # That it has no kernel for a node says nothing about the model's validity.
        return verdict_of(self._sessions.open, model, NoKernel)


def _dotted(
    options: Mapping[str, str], providers: Sequence[str]
) -> tuple[dict[str, dict[str, str]], dict[str, str]]:
    """The options of each provider, and the entries of the configuration."""
    by_provider: dict[str, dict[str, str]] = {name: {} for name in providers}
    entries = {}
    for key, value in options.items():
        if owner := max((name for name in providers if key.startswith(f"{name}.")), key=len, default=""):
            by_provider[owner][key.removeprefix(f"{owner}.")] = value
        elif "ExecutionProvider." in key:
            raise InputError(f"the option {key} is for a provider that the option providers does not name")
        elif "." in key:
            entries[key] = value
    return by_provider, entries
