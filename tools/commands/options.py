"""What several commands share."""

import argparse
import sys
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from onnx_conformance.errors import InputError
from onnx_conformance.formats.problems import suggestion
from onnx_conformance.model.catalogue import OperatorVersion, operator_versions
from onnx_conformance.resources import VECTORS


def add_filter(parser: argparse.ArgumentParser, flag: str, meaning: str) -> None:
    parser.add_argument(flag, nargs="+", action="extend", default=[], metavar="NAME", help=f"only {meaning}")


def add_root_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--root", type=Path, default=VECTORS, metavar="DIR", help="in place of vectors/")


def refuse_unknown(noun: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"there is no {noun} {name!r}{suggestion(name, known)}")


def versions_named(operators: Sequence[str]) -> list[OperatorVersion]:
    """The versions of these operators, or of all."""
    entries = operator_versions().values()
    refuse_unknown("operator", operators, {entry.operator for entry in entries})
    return [entry for entry in entries if not operators or entry.operator in operators]


def conclude(problems: Sequence[str]) -> int:
    """Print the problems, and return the exit status."""
    for problem in problems:
        print(problem, file=sys.stderr)
    return int(bool(problems))
