"""Options that several commands share, and the reading of their values."""

import argparse
import json
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING

from onnx_conformance.corpus.filters import Filter, Shard
from onnx_conformance.errors import InputError
from onnx_conformance.runner.implementations import check_name, steadying_environment
from onnx_conformance.runner.log import Log

if TYPE_CHECKING:
    from onnx_conformance.runner.connection import Connection


def add_all_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--all", action="store_true", help="cut no list short")


def add_json_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--json", action="store_true", help="write JSON, and nothing else, to stdout")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def add_filter_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("vectors").add_argument
    add("--vectors", metavar="DIR", help="other vectors: our files, upstream's layout, or the word upstream")
    add("--op", action="append", default=[], help="only this operator; repeat for several")
    add("--tag", action="append", default=[], help="only this tag, such as smoke; repeatable")
    add("-k", type=pattern, default="", metavar="REGEX", help="only ids in which this is found")


def filter_of(arguments: argparse.Namespace) -> Filter:
    return Filter(tuple(sorted(set(arguments.op))), tuple(sorted(set(arguments.tag))), arguments.k)


def add_implementation_options(parser: argparse.ArgumentParser) -> None:
    """`--impl`, `--option` (a list of pairs), and `--timeout` and `--python` (None unless given)."""
    group = parser.add_argument_group("implementation")
    group.add_argument(
        "--impl",
        required=True,
        metavar="NAME",
        help="onnxruntime, reference, onnx.reference, onnx.checker, openvino, opencv, tract, torch, "
        "backend:MODULE, adapter:MODULE:CLASS, transform:MODULE:FUNCTION, exec:COMMAND or outputs:DIR",
    )
    group.add_argument(
        "--option",
        action="append",
        type=key_value,
        default=[],
        metavar="KEY=VALUE",
        help="an option for the implementation, such as providers=CPUExecutionProvider; repeatable",
    )
    group.add_argument("--timeout", type=seconds, metavar="S", help="seconds to wait for each reply")
    group.add_argument(
        "--python",
        type=_interpreter,
        metavar="PATH",
        help="run a Python adapter in this interpreter, which needs only the runtime and NumPy",
    )


def add_worker_options(parser: argparse.ArgumentParser) -> None:
    """`--jobs`, `--memory` and `--log`, each None unless given."""
    add = parser.add_argument_group("workers").add_argument
    add("--jobs", type=positive, metavar="N", help="worker processes (default: one for each core, up to 8)")
    add("--memory", type=positive, metavar="MIB", help="the mebibytes of memory that each may take")
    add("--log", type=Path, metavar="FILE", help="keep what the implementation prints, by vector")


def connect(arguments: argparse.Namespace) -> "Connection":
    """Start the implementation that the two groups of options above describe."""
    from onnx_conformance.runner.connection import Connection

    check_name(arguments.impl, arguments.python)
    return Connection(
        arguments.impl,
        dict(arguments.option),
        jobs=arguments.jobs,
        timeout=arguments.timeout,
        memory=arguments.memory and arguments.memory << 20,
        python=arguments.python,
        log=_log(arguments) if arguments.log else None,
        environment=steadying_environment(arguments.impl),
    )


def _log(arguments: argparse.Namespace) -> Log:
    for name, other in vars(arguments).items():
        if name != "log" and isinstance(other, Path) and other.resolve() == arguments.log.resolve():
            raise InputError(f"--log would overwrite {other}, which this command also uses")
    return Log(arguments.log, append=getattr(arguments, "resume", False))


def _interpreter(text: str) -> str:
    if not text:  # as from a shell variable that is not set
        raise argparse.ArgumentTypeError("expected the path of a Python interpreter, not an empty word")
    if Path(text).is_dir():
        raise argparse.ArgumentTypeError(
            f"{text!r} is a folder; name the interpreter, such as bin/python in it"
        )
    return text


def pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError) as error:
        raise argparse.ArgumentTypeError(f"{text!r} is not a regular expression: {error}") from None
    return text


def shard(text: str) -> Shard:
    match = re.fullmatch(r"([0-9]+)/([0-9]+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"expected I/N with I from 1 to N, such as 1/4, not {text!r}")
    return Shard(int(match[1]), int(match[2]))


def key_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    return key, value


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)


def seconds(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise argparse.ArgumentTypeError(f"expected a positive number of seconds, not {text!r}")
    return number
