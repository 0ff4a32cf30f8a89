"""The options that say where a report goes. A run reads them before it starts, so this imports little."""

import argparse
from collections.abc import Collection
from pathlib import Path

from onnx_conformance.cli.options import add_all_option, add_json_option
from onnx_conformance.errors import InputError
from onnx_conformance.formats.writing import check_destination

_DESTINATIONS = {
    "report": "write the report, as JSON",
    "html": "write the report as one HTML page",
    "junit": "write the results as JUnit XML",
    "save_claim": "write the claim, probed or given, for editing and for --claim",
}


def add_output_options(parser: argparse.ArgumentParser, without: Collection[str] = ()) -> None:
    group = parser.add_argument_group("output")
    parser.set_defaults(**dict.fromkeys(without))
    for name, summary in _DESTINATIONS.items():
        if name not in without:
            group.add_argument(_flag(name), type=Path, metavar="FILE", help=summary)
    group.add_argument("--baseline", type=Path, metavar="FILE", help="known failures: exit 1 only on others")
    add_all_option(group)
    add_json_option(group)


def check_outputs(arguments: argparse.Namespace, *inputs: Path | None) -> None:
    """Before any work: every destination can be written, and none would overwrite a file that is in use."""
    taken = {path.resolve(): "an input" for path in (arguments.baseline, *inputs) if path}
    for name in _DESTINATIONS:
        if path := getattr(arguments, name):
            check_destination(path)
            use = taken.setdefault(path.resolve(), _flag(name))
            if use != _flag(name) and not path.is_char_device():
                raise InputError(f"{_flag(name)} would overwrite {path}, which is also {use}")


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
