"""One module for each runtime. Only a worker process imports them, and only the one that it serves."""

import importlib
import shlex
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from onnx_conformance.errors import InputError

if TYPE_CHECKING:
    from onnx_conformance.adapters.base import Adapter

ENTRY_POINT_GROUP = "onnx_conformance.adapters"

# Name: the module in this package, its adapter, and the extra that installs the runtime.
ADAPTERS = {
    "onnxruntime": ("ort", "OnnxRuntime", None),
    "reference": ("reference", "Reference", None),
    "onnx.reference": ("upstream", "UpstreamReference", None),
    "onnx.checker": ("upstream", "UpstreamChecker", None),
    "openvino": ("openvino", "OpenVino", "openvino"),
    "tract": ("tract", "Tract", "tract"),
    "torch": ("pytorch", "Torch", "torch"),
}
PREFIXES = {"backend": "MODULE", "adapter": "MODULE:CLASS", "exec": "COMMAND", "outputs": "DIR"}

# The worker sees the modules that the harness sees, whatever put them on its path.
_WORKER = (
    "import sys; name = sys.argv[1]; sys.path[:] = sys.argv[2:]; del sys.argv[1:]; "
    "from onnx_conformance.runner.worker import main; main(name)"
)


def check_name(name: str) -> None:
    """Raise InputError unless this names an implementation."""
    prefix, colon, argument = name.partition(":")
    if colon and prefix in PREFIXES:
        if not argument.strip():
            raise InputError(f"`{prefix}:` needs its argument: {prefix}:{PREFIXES[prefix]}")
    elif name not in ADAPTERS and name not in _entry_points():
        from difflib import get_close_matches

        known = [*ADAPTERS, *_entry_points(), *(f"{prefix}:{hole}" for prefix, hole in PREFIXES.items())]
        hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, known, 1))
        raise InputError(f"the implementation {name!r} is unknown.{hint} Choose from {', '.join(known)}")


def worker_command(name: str) -> list[str]:
    """The program that speaks the protocol for an implementation."""
    if not name.startswith("exec:"):
        return [sys.executable, "-c", _WORKER, name, *map(str, sys.path)]
    try:
        return shlex.split(name.removeprefix("exec:"))
    except ValueError as error:
        raise InputError(f"the command of {name!r} cannot be split into words: {error}") from None


def create_adapter(name: str, options: Mapping[str, str]) -> "Adapter":
    from onnx_conformance.adapters.base import import_object

    prefix, _, argument = name.partition(":")
    if prefix == "backend":
        from onnx_conformance.adapters.backend import Backend

        return Backend(import_object(argument), argument, options)
    if prefix == "adapter":
        factory = import_object(argument)
    elif name in ADAPTERS:
        factory = _built_in(name)
    else:
        factory = _entry_points()[name].load()
    adapter: Adapter = factory(options)
    return adapter


def _built_in(name: str) -> Any:
    module, attribute, extra = ADAPTERS[name]
    try:
        return getattr(importlib.import_module(f"{__name__}.{module}"), attribute)
    except ModuleNotFoundError as error:
        if extra is None:
            raise
        raise InputError(f"{error}. Install it with: pip install {extra}") from None


def _entry_points() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group=ENTRY_POINT_GROUP)}
