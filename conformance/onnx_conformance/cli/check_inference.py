"""Hold a shape-inference function against the evaluation vectors. This is informative, and gives no verdict.

The output shapes are stripped from each model and inferred again. Exit status 1: an inferred shape
contradicts an expected output, or the function raised. A shape that is only less precise is no fault.
"""

import argparse
from collections import Counter
from typing import cast

from onnx_conformance.adapters.base import import_object
from onnx_conformance.checker.shapes import OUTCOMES, Infer, check_inference
from onnx_conformance.cli.options import add_filter_options, add_json_option, filter_of, print_json
from onnx_conformance.corpus.collect import open_source
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line, plural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--function",
        metavar="MODULE:NAME",
        help="an importable function from ModelProto to ModelProto (default: the inference of onnx)",
    )
    parser.add_argument("--less-precise", action="store_true", help="list these vectors too")
    add_filter_options(parser)
    add_json_option(parser)


def main(arguments: argparse.Namespace) -> int:
    infer = _import_function(arguments.function) if arguments.function else None
    with open_source(arguments.vectors) as source:
        vectors = source.filtered(filter_of(arguments), "evaluation")
        results = {vector.id: check_inference(vector, infer) for vector in vectors if not vector.informative}
    if not results:
        raise InputError("every selected vector is informative, so its outputs are not fixed")
    if arguments.json:
        print_json([{"id": vector_id, **vars(result)} for vector_id, result in results.items()])
    else:
        for vector_id, result in results.items():
            if result.failed or (arguments.less_precise and result.outcome == "less-precise"):
                print(f"{result.outcome:<12} {one_line(vector_id)}: {result.message}")
        counts = Counter(result.outcome for result in results.values())
        print(f"{plural(len(results), 'vector')}: " + ", ".join(f"{counts[o]:,} {o}" for o in OUTCOMES))
    return 1 if any(result.failed for result in results.values()) else 0


def _import_function(name: str) -> Infer:
    try:
        function = import_object(name)
    except InputError:
        raise
    except Exception as error:  # importing runs the user's code
        raise InputError(f"{name!r} cannot be imported: {type(error).__name__}: {error}") from None
    if not callable(function):
        raise InputError(f"{name} is not a function; name one as MODULE:NAME")
    return cast(Infer, function)
