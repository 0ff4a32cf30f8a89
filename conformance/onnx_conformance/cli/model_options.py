"""What `compare` and `bench` share: a model, its inputs and the implementation."""

import argparse
import ctypes
import platform
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from onnx_conformance.cli.options import add_implementation_options, add_json_option, key_value
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line

if TYPE_CHECKING:
    from onnx import ModelProto

    from onnx_conformance.values import Value

TIMEOUT = 600.0  # a real model takes longer than a vector
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # parameters of glibc's mallopt


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model file, in the binary encoding")
    add_implementation_options(parser)
    group = parser.add_argument_group("inputs")
    group.add_argument(
        "--inputs",
        type=Path,
        metavar="PATH",
        help="an .npz file with an array for each input, or a folder with input_0.pb and so on "
        "(default: random inputs)",
    )
    group.add_argument(
        "--dim",
        action="append",
        type=_extent,
        default=[],
        metavar="NAME=N",
        help="the extent of a symbolic dimension of the random inputs (default: 1); repeatable",
    )
    group.add_argument(
        "--seed", type=whole_number, metavar="N", help="the seed of the random inputs (default: 0)"
    )
    add_json_option(parser)


def model_and_inputs(arguments: argparse.Namespace) -> "tuple[ModelProto, dict[str, Value]]":
    from onnx_conformance.diagnose.inputs import draw_inputs, free_dimensions, read_inputs
    from onnx_conformance.model.reading import read_model

    if arguments.inputs and (arguments.dim or arguments.seed is not None):
        raise InputError("--dim and --seed shape random inputs, so they cannot go with --inputs")
    model, extents = read_model(arguments.model), dict(arguments.dim)
    if arguments.inputs:
        return model, read_inputs(model, arguments.inputs)
    feeds = draw_inputs(model, arguments.seed or 0, extents)
    if unset := [name for name in free_dimensions(model) if name not in extents]:
        print(one_line(f"Taking 1 for {', '.join(unset)}; --dim NAME=N sets another."), file=sys.stderr)
    return model, feeds


def reuse_freed_memory() -> None:
    """Otherwise glibc hands each large array back to the system, and every page of the next one faults."""
    if platform.libc_ver()[0] == "glibc":
        library = ctypes.CDLL(None)
        library.mallopt(_M_MMAP_THRESHOLD, 2**25)
        library.mallopt(_M_TRIM_THRESHOLD, 2**29)


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, not {text!r}")
    return int(text)


def _extent(text: str) -> tuple[str, int]:
    name, extent = key_value(text)
    return name, whole_number(extent)
