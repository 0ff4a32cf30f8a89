"""The names of implementations, and the program that each stands for."""

import shlex
import sys
from typing import TYPE_CHECKING

from onnx_conformance.errors import InputError
from onnx_conformance.formats.problems import suggestion

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINT_GROUP = "onnx_conformance.adapters"

# Name: the module in `adapters`, its adapter, and the extra that installs the runtime.
ADAPTERS = {
    "onnxruntime": ("ort", "OnnxRuntime", None),
    "reference": ("reference", "Reference", None),
    "onnx.reference": ("upstream", "UpstreamReference", None),
    "onnx.checker": ("upstream", "UpstreamChecker", None),
    "openvino": ("openvino", "OpenVino", "openvino"),
    "tract": ("tract", "Tract", "tract"),
    "torch": ("pytorch", "Torch", "torch"),
}
PREFIXES = {
    "backend": "MODULE",
    "adapter": "MODULE:CLASS",
    "transform": "MODULE:FUNCTION",
    "exec": "COMMAND",
    "outputs": "DIR",
}

# The worker sees the modules that the harness sees, whatever put them on its path.
_WORKER = (
    "import sys; name = sys.argv[1]; sys.path[:] = sys.argv[2:]; del sys.argv[1:]; "
    "from onnx_conformance.adapters.worker import main; main(name)"
)


def check_name(name: str) -> None:
    """Raise InputError unless this names an implementation."""
    prefix, colon, argument = name.partition(":")
    if colon and prefix in PREFIXES:
        if not argument.strip():
            raise InputError(f"`{prefix}:` needs its argument: {prefix}:{PREFIXES[prefix]}")
    elif name not in ADAPTERS and name not in entry_points_by_name():
        known = [*ADAPTERS, *entry_points_by_name(), *map(":".join, PREFIXES.items())]
        choice = f"Choose from {', '.join(known)}"
        raise InputError(f"the implementation {name!r} is unknown{suggestion(name, known) or '.'} {choice}")


def worker_command(name: str) -> list[str]:
    """The program that speaks the protocol for an implementation."""
    if not name.startswith("exec:"):
        return [sys.executable, "-c", _WORKER, name, *map(str, sys.path)]
    try:
        return shlex.split(name.removeprefix("exec:"))
    except ValueError as error:
        raise InputError(f"the command of {name!r} cannot be split into words: {error}") from None


def entry_points_by_name() -> "dict[str, EntryPoint]":
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group=ENTRY_POINT_GROUP)}
