"""Derive the list of the profile `common` from real exports, and store it.

It downloads six models, about 700 MB, and exports others. That needs `make optional`, and the package
transformers.
"""

import argparse
from importlib.util import find_spec
from pathlib import Path

import onnx

from onnx_conformance.claims.common import LIST
from onnx_conformance.errors import InputError
from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.model.derivation import model_features
from tools.commands.options import conclude
from tools.survey.exports import surveyed_models
from tools.survey.listing import render_list


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep",
        type=Path,
        default=Path("_build/exports"),
        metavar="DIR",
        help="where the exports are kept between runs",
    )
    parser.add_argument("--check", action="store_true", help="write nothing; fail if the stored list differs")


def main(arguments: argparse.Namespace) -> int:
    if missing := [name for name in ("torch", "onnxscript", "transformers") if not find_spec(name)]:
        raise InputError(f"the survey needs {' and '.join(missing)}; install with pip")
    models = {
        name: model_features(onnx.load(path)).operators for name, path in surveyed_models(arguments.keep)
    }
    text, operators = render_list(models), {use.operator for uses in models.values() for use in uses}
    print(f"{len(models)} models use {len(operators)} operators")
    if arguments.check:
        return conclude([] if text == LIST.read_text() else [f"{LIST} is not what these models give"])
    write_atomically(LIST, text)
    return 0
