"""Any module or class with the interface of `onnx.backend`: `prepare` and `run`, or `run_model`."""

import inspect
import sys
from collections.abc import Callable, Mapping
from importlib import metadata
from typing import Any

from onnx_conformance.adapters.base import Adapter, Model, Run
from onnx_conformance.adapters.coerce import graph_outputs, plain_input
from onnx_conformance.errors import InputError
from onnx_conformance.values import Value


class Backend(Adapter):
    """The option `device` is that of the interface. Any other goes to `prepare` as a keyword argument."""

    def __init__(self, backend: object, reference: str, options: Mapping[str, str]) -> None:
        super().__init__({})
        self._backend = _backend_in(backend, reference)
        self._device = options.get("device", "CPU")
        self._keywords = {key: value for key, value in options.items() if key != "device"}
        self.name, self.version = reference, _version_of(reference.partition(":")[0], self._backend)
        self.settings = {"device": self._device, **self._keywords}
        supports_device = getattr(self._backend, "supports_device", None)
        if supports_device and supports_device(self._device) is False:
            raise InputError(
                f"it does not support the device {self._device}; choose one with --option device="
            )

    def load(self, model: Model) -> Run:
        proto, backend = model.proto(), self._backend
        declared = list(proto.graph.output)
        if hasattr(backend, "is_compatible") and backend.is_compatible(proto) is False:
            raise NotImplementedError("is_compatible returned False")
        # The `prepare` of the base class only checks the model, and returns None.
        prepared = self._call(backend.prepare, proto) if hasattr(backend, "prepare") else None

        def run(inputs: dict[str, Value]) -> list[Value]:
            values = [plain_input(value) for value in inputs.values()]
            if prepared is not None:
                result = prepared.run(values)
            elif hasattr(backend, "run_model"):
                result = self._call(backend.run_model, proto, values)
            else:
                raise NotImplementedError("prepare returned None")
            return graph_outputs(result, declared)

        return run

    def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """A backend that knows only the CPU often has no parameter for the device."""
        try:
            inspect.signature(function).bind(*arguments, **self._keywords)
            default = inspect.signature(function).parameters.get("device")
            needs_device = self._device != "CPU" or (default is not None and default.default != "CPU")
        except (TypeError, ValueError):
            needs_device = True
        return function(*arguments, *([self._device] if needs_device else []), **self._keywords)


def _backend_in(found: Any, reference: str) -> Any:
    """The object itself, or the one backend class that a module defines."""
    if not _is_backend(found):
        own = (
            m for m in vars(found).values() if isinstance(m, type) and m.__module__.startswith(found.__name__)
        )
        classes = [member for member in own if _is_backend(member)] if inspect.ismodule(found) else []
        if len(classes) != 1:
            raise InputError(
                f"{reference} has neither `prepare` nor `run_model`; name its class as MODULE:CLASS"
            )
        found = classes[0]
    methods = (inspect.getattr_static(found, name, None) for name in ("prepare", "run_model"))
    return found() if isinstance(found, type) and any(map(inspect.isfunction, methods)) else found


def _is_backend(candidate: object) -> bool:
    return any(callable(getattr(candidate, name, None)) for name in ("prepare", "run_model"))


def _version_of(module: str, backend: object) -> str:
    package = module.partition(".")[0]
    for holder in (backend, sys.modules.get(module), sys.modules.get(package)):
        if isinstance(version := getattr(holder, "__version__", None), str) and version:
            return version
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "unknown"
