"""Check models against ONNX 1 Part 1, and report every error and warning with its code and its place.

Exit status 0: every model conforms. 1: one does not. 2: one could not be read, or got no verdict.
"""

import argparse
import sys
from dataclasses import asdict

from onnx_conformance.checker.check import check_model
from onnx_conformance.checker.codes import PROFILES
from onnx_conformance.checker.findings import ModelCheck
from onnx_conformance.cli import PROGRAM
from onnx_conformance.cli.options import add_json_option, print_json
from onnx_conformance.errors import InputError
from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.escaping import one_line, plural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", nargs="+", metavar="MODEL", help="a model file, in the binary encoding")
    parser.add_argument(
        "--profile",
        choices=PROFILES,
        default="strict",
        help="base: the rules of Part 1, Clause 10 only; strict (default): every rule",
    )
    add_json_option(parser)


def main(arguments: argparse.Namespace) -> int:
    entries: list[JsonObject] = []
    status = 0
    for path in arguments.models:
        try:
            check = check_model(path, profile=arguments.profile)
        except InputError as error:
            print(f"{PROGRAM}: error: {one_line(f'no verdict on {path}: {error}')}", file=sys.stderr)
            entries.append({"path": path, "valid": None, "diagnostics": [], "error": str(error)})
            status = 2
            continue
        status = max(status, 0 if check.valid else 1)
        if arguments.json:
            entries.append(
                {"path": path, "valid": check.valid, "diagnostics": [*map(asdict, check.diagnostics)]}
            )
        else:
            _print_check(one_line(path), check)
    if arguments.json:
        print_json(entries)
    return status


def _print_check(path: str, check: ModelCheck) -> None:
    for found in check.diagnostics:
        print(f"{path}: {found.where}: {found.severity}: {found.message} [{found.code}]")
    severities = [found.severity for found in check.diagnostics]
    counts = [plural(severities.count(level), level) for level in ("error", "warning") if level in severities]
    verdict = "conforms" if check.valid else "does not conform"
    print(f"{path}: {verdict}" + (f" ({', '.join(counts)})" if counts else ""))
