"""What the editors' commands share."""

import inspect
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from onnx_conformance.errors import InputError

ROOT = Path(__file__).resolve().parents[1]


def run_command(main: Callable[..., None], arguments: Sequence[str] | None = None) -> int:
    """Call `main` with the words of the command line. Bad usage or input is a message and status 2."""
    words = sys.argv[1:] if arguments is None else arguments
    signature = inspect.signature(main)
    try:
        if any(word.startswith("-") for word in words):
            raise TypeError
        signature.bind(*words)
    except TypeError:
        print("arguments:", *(name.upper() for name in signature.parameters), file=sys.stderr)
        return 2
    try:
        main(*words)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0
