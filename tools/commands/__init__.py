"""The editors' commands, in the form of `onnx_conformance.cli`: a module for each, imported when chosen."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from onnx_conformance.cli import INTERRUPTED
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import printable

PROGRAM = "python -m tools"

# The module of a command bears its name, with underscores for hyphens.
COMMANDS = {
    "vectors": "generate the corpus from its recipes",
    "gaps": "list what onnx defines and no vector exercises",
    "witnesses": "list or explain where a runtime contradicts the vectors",
    "passes": "count the vectors that each pass of ONNX Runtime's optimiser changes",
    "faults": "try the seeded faults of operators, and store their score",
    "excuses": "search for a model that catches a seeded fault which is excused",
    "mutate": "count the mutants of the judge and report checks that the harness vectors kill",
    "confirm": "show how the wording has changed, and record that its vectors still check it",
    "survey": "derive the list of the profile common from real exports",
    "review": "tell how the working tree changes the standard",
    "edition": "publish the corpus as an edition",
    "results": "put the report of a runtime in results/",
    "dist": "write the corpus as one archive",
    "figures": "print the tables of docs/figures.md",
    "picture": "take the README's picture of the coverage map",
    "benchmark": "measure the runner and the build",
    "benchmark-compare": "measure `compare` on a real model",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = tuple(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        description="Commands for editors of the standard.",
        epilog="Exit status 0: all is well. 1: the thing examined is not. 2: bad usage or unreadable input.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, allow_abbrev=False)
        if words[:1] == (name,):
            command = import_module(f"{__name__}.{name.replace('-', '_')}")
            subparser.description = command.__doc__
            command.add_arguments(subparser)
    try:
        arguments = parser.parse_args(words)
        return int(command.main(arguments))
    except SystemExit as stop:
        return int(stop.code or 0)
    except (InputError, OSError) as error:
        print(f"{PROGRAM}: error: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"{PROGRAM}: interrupted", file=sys.stderr)
        return INTERRUPTED
