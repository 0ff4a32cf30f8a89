"""What `compare`, `bench` and `reduce` share: a model, its inputs and the implementation."""

import argparse
import ctypes
import platform
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from onnx_conformance.cli.options import add_implementation_options, add_json_option, key_value, positive
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line
from onnx_conformance.runner.connection import Connection
from onnx_conformance.runner.processes import machine_bytes

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from onnx_conformance.diagnose.compare import Examination
    from onnx_conformance.diagnose.examples import Example

TIMEOUT = 600.0  # a real model takes longer than a vector
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # parameters of glibc's mallopt


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model file, in the binary encoding")
    add_implementation_options(parser)
    parser.add_argument(
        "--memory",
        type=positive,
        metavar="MIB",
        help="the mebibytes that the implementation may take, and the reference evaluator for one node",
    )
    group = parser.add_argument_group("inputs")
    group.add_argument(
        "--inputs",
        type=Path,
        metavar="PATH",
        help="an .npz file with an array for each input, a folder with input_0.pb and so on, "
        "or one with test_data_set_0 and so on (default: random inputs)",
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


def start(arguments: argparse.Namespace, variant: Mapping[str, str] | None = None) -> Connection:
    """Start the implementation, with the options in `variant` beside those given."""
    return Connection(
        arguments.impl,
        {**dict(arguments.option), **(variant or {})},
        jobs=1,
        timeout=arguments.timeout or TIMEOUT,
        memory=arguments.memory and arguments.memory << 20,
        python=arguments.python,
    )


def examined(
    arguments: argparse.Namespace, connection: Connection, example: "Example"
) -> "AbstractContextManager[Examination]":
    from onnx_conformance.diagnose.compare import examining
    from onnx_conformance.diagnose.judging import Effort

    memory = arguments.memory << 20 if arguments.memory else machine_bytes() // 2
    return examining(connection, example, arguments.model, Effort(arguments.timeout or TIMEOUT, memory))


def given_example(arguments: argparse.Namespace) -> "Example":
    from onnx_conformance.diagnose.examples import Example
    from onnx_conformance.diagnose.inputs import draw_inputs, free_dimensions, read_inputs
    from onnx_conformance.diagnose.weights import read_large_model

    if arguments.inputs and (arguments.dim or arguments.seed is not None):
        raise InputError("--dim and --seed shape random inputs, so they cannot go with --inputs")
    model, extents = read_large_model(arguments.model), dict(arguments.dim)
    if arguments.inputs:
        return Example(model, tuple(read_inputs(model, arguments.inputs)))
    feeds = draw_inputs(model, arguments.seed or 0, extents)
    if unset := [name for name in free_dimensions(model) if name not in extents]:
        print(one_line(f"Taking 1 for {', '.join(unset)}; --dim NAME=N sets another."), file=sys.stderr)
    return Example(model, (feeds,))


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
