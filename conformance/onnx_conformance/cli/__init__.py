"""The command line. Exit status 0: all is well; 1: the thing examined is not; 2: bad usage or input.

Each command is a module of this package with `add_arguments(parser)` and `main(arguments) -> int`, whose
docstring is its help. Only the chosen one is imported.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from onnx_conformance._version import __version__
from onnx_conformance.errors import InputError

PROGRAM = "onnx-conformance"
INTERRUPTED = 130
BROKEN_PIPE = 141

# The module of a command bears its name, with underscores for hyphens.
COMMANDS = {
    "run": "run the vectors against an implementation and report",
    "list": "list vectors",
    "show": "show one vector: model, inputs, expected outputs and tolerance",
    "export": "write vectors as files for other runners",
    "validate": "check a report, claim, baseline or vector file",
    "verify": "rerun someone's report, or a sample of it",
    "statement": "render the conformance statement of a report",
    "covers": "tell what a report says about each node of a model",
    "render": "turn a report into HTML or JUnit XML",
    "triage": "group a report's failures by their cause",
    "baseline": "record a report's failures as known",
    "diff": "compare two reports",
    "merge": "join the reports of shards",
    "check-model": "check models against Part 1",
    "check-producer": "check the models that a producer emitted against its claim",
    "check-inference": "hold a shape-inference function against the vectors",
    "compare": "find the first node of a model at which an implementation goes wrong",
    "reduce": "shrink a model that goes wrong, and save it as a bug report",
    "fuzz": "look for bugs with fresh vectors, and save a small example of each",
    "bench": "time a model, after checking its outputs",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = tuple(sys.argv[1:] if argv is None else argv)
    _prepare_streams()
    try:
        status = _dispatch(words)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more on exit, and would complain of the same pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except (InputError, OSError) as error:
        from onnx_conformance.formats.escaping import printable

        print(f"{PROGRAM}: error: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"{PROGRAM}: interrupted", file=sys.stderr)
        return INTERRUPTED
    return status


def _prepare_streams() -> None:
    """A stream that the caller closed discards its text, and no encoding makes printing fail."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # Opened in this order, each also fills its descriptor.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _dispatch(words: tuple[str, ...]) -> int:
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        description="The conformance test package of ONNX 1 Part 3, an unofficial working draft.",
        epilog="Exit status 0: all is well. 1: the thing examined is not. 2: bad usage or unreadable input.",
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, allow_abbrev=False)
        if words[:1] == (name,):
            command = import_module(f"{__name__}.{name.replace('-', '_')}")
            subparser.description = command.__doc__
            command.add_arguments(subparser)
            subparser.set_defaults(main=command.main, words=words)
    try:
        arguments = parser.parse_args(words)
    except SystemExit as stop:
        return int(stop.code or 0)
    return int(arguments.main(arguments))
