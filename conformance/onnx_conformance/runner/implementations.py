"""The names of implementations, and the program that each stands for."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from onnx_conformance.errors import InputError
from onnx_conformance.formats.problems import suggestion

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINT_GROUP = "onnx_conformance.adapters"

# Name: the module in `adapters`, its adapter, and the package of the runtime.
ADAPTERS = {
    "onnxruntime": ("ort", "OnnxRuntime", "onnxruntime"),
    "reference": ("reference", "Reference", None),
    "onnx.reference": ("upstream", "UpstreamReference", None),
    "onnx.checker": ("upstream", "UpstreamChecker", None),
    "openvino": ("openvino", "OpenVino", "openvino"),
    "opencv": ("opencv", "OpenCv", "opencv-python-headless"),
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
_GUEST = Path(__file__).parents[1] / "adapters" / "guest.py"


def check_name(name: str, python: str | None = None) -> None:
    """Raise InputError unless this names an implementation. Another `python` has its own entry points."""
    prefix, colon, argument = name.partition(":")
    if colon and prefix in PREFIXES:
        if not argument.strip():
            raise InputError(f"`{prefix}:` needs its argument: {prefix}:{PREFIXES[prefix]}")
        if python and prefix in ("exec", "outputs"):
            raise InputError(f"--python is for Python adapters, and has no bearing on `{prefix}:`")
    elif not python and name not in ADAPTERS and name not in entry_points_by_name():
        known = [*ADAPTERS, *entry_points_by_name(), *map(":".join, PREFIXES.items())]
        choice = f"Choose from {', '.join(known)}"
        raise InputError(f"the implementation {name!r} is unknown{suggestion(name, known) or '.'} {choice}")


def worker_command(name: str, python: str | None = None) -> list[str]:
    """The program that speaks the protocol for an implementation.

    With `-u` even C's `printf` is unbuffered, so that a crash loses nothing that was printed before it.
    """
    if python:
        return [python, "-u", str(_GUEST), name]
    if not name.startswith("exec:"):
        return [sys.executable, "-u", "-c", _WORKER, name, *map(str, sys.path)]
    words = shlex.shlex(name.removeprefix("exec:"), posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""  # A backslash parts the folders of a path.
    try:
        return list(words)
    except ValueError as error:
        raise InputError(f"the command of {name!r} cannot be split into words: {error}") from None


def steadying_environment(name: str) -> dict[str, str]:
    """Variables under which an implementation fails the same way in each run. They cost some speed.

    OpenCV returns memory that it never wrote, which is right now and then. So glibc is told to fill new
    memory, and to do without the cache that would hand out small blocks unfilled.
    """
    return (
        {"GLIBC_TUNABLES": "glibc.malloc.perturb=85:glibc.malloc.tcache_count=0"} if name == "opencv" else {}
    )


def entry_points_by_name() -> "dict[str, EntryPoint]":
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group=ENTRY_POINT_GROUP)}
