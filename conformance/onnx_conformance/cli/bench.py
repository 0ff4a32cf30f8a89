"""Time a model on an implementation, after checking its outputs as `compare` does.

The clock runs inside the implementation's process, so transport is not counted. Timing is informative.
Exit status 0: it was timed. 1: the outputs are wrong or there are none, so it was not.
"""

import argparse
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from onnx_conformance.cli.compare import summary
from onnx_conformance.cli.model_options import add_model_options, examined, given_example, start, whole_number
from onnx_conformance.cli.options import positive, print_json
from onnx_conformance.diagnose.bench import LEAST_RUNS, STEADY, Figures, Machine, machine, measure
from onnx_conformance.diagnose.compare import compare_model
from onnx_conformance.diagnose.findings import Comparison
from onnx_conformance.diagnose.judging import equal
from onnx_conformance.errors import InputError
from onnx_conformance.evaluators.interface import value_text
from onnx_conformance.formats.escaping import one_line
from onnx_conformance.formats.records import store
from onnx_conformance.formats.schemas import header
from onnx_conformance.model.interface import output_names
from onnx_conformance.reports.facts import describe_settings
from onnx_conformance.runner.connection import Connection, NoAnswer
from onnx_conformance.runner.framing import Message
from onnx_conformance.runner.replies import Timing
from onnx_conformance.runner.requests import evaluation_request
from onnx_conformance.values import Value

_COLUMNS = {
    "Executor": "{executor}",
    "Threads": "{threads}",
    "Mean ms": "{mean_ms:.4g}",
    "Median ms": "{median_ms:.4g}",
    "p95 ms": "{p95_ms:.4g}",
    "Per second": "{inferences_per_second:,.1f}",
    "Runs": "{runs}",
    "Deviation": "{relative_deviation:.1%}",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument(
        "--warmup",
        type=whole_number,
        default=3,
        metavar="N",
        help="untimed inferences before each run (default: 3)",
    )
    parser.add_argument(
        "--max-runs",
        type=positive,
        default=10,
        metavar="N",
        help="stop after so many runs, even if they still vary (default: 10)",
    )


def main(arguments: argparse.Namespace) -> int:
    if arguments.max_runs < LEAST_RUNS:
        raise InputError(f"--max-runs is at least {LEAST_RUNS}, not {arguments.max_runs}")
    example = given_example(arguments)
    model, feeds = example.model, example.sets[0]
    both = arguments.impl == "onnxruntime" and "executor" not in dict(arguments.option)
    variants = [{"executor": "sequential"}, {"executor": "parallel"}] if both else [{}]
    comparison, problem, timings = None, "", []
    request = partial(evaluation_request, arguments.model, [feeds], output_names(model))
    for variant in variants:
        with start(arguments, variant) as connection:
            try:
                if comparison is None or not _repeats(comparison, connection.outputs_for(request()).sets[0]):
                    with examined(arguments, connection, example) as subject:
                        comparison = compare_model(subject)
                if comparison.goes_wrong:  # One that cannot be judged is timed, and the result says so.
                    problem = comparison.headline
                    break
                figures = measure(partial(_timed, connection, request), arguments.warmup, arguments.max_runs)
            except NoAnswer as error:
                problem = f"gave no answer while it was timed: {error}"
                break
            timings.append((dict(connection.identity.settings), figures))
    assert comparison is not None
    identity, host = comparison.implementation, machine()
    inputs = {name: value_text(value) for name, value in feeds.items()}
    document = header("bench") | {
        "model": str(arguments.model),
        "inputs": inputs,
        "implementation": {"name": identity.name, "version": identity.version},
        "machine": store(host),
        "check": {"agrees": comparison.agrees, "complete": comparison.complete},
        **({"problem": problem} if problem else {}),
        "timings": [{"settings": settings, **store(figures)} for settings, figures in timings],
    }
    if arguments.json:
        print_json(document)
    else:
        print(*summary(comparison), *_table(timings, inputs, host), sep="\n")
    if problem:
        print(one_line(f"Not timed: {identity.name} {problem}"), file=sys.stderr)
    return 1 if problem else 0


def _repeats(comparison: Comparison, outputs: list[Value]) -> bool:
    return equal(outputs, [actual for _, actual in comparison.outputs.values()])


def _timed(connection: Connection, request: Callable[..., Message], warmup: int, repeat: int) -> Timing:
    timing = connection.outputs_for(request((warmup, repeat))).timing
    if timing is None or not timing.run_ns or not timing.run_ns[0]:
        cause = "does not answer the protocol's request for `timing`"
        raise InputError(f"{connection.name} {cause}, so it cannot be timed")
    return timing


def _table(
    timings: Sequence[tuple[dict[str, str], Figures]], inputs: Mapping[str, str], host: Machine
) -> Iterator[str]:
    if not timings:
        return
    rows = [list(_COLUMNS)]
    for settings, figures in timings:
        fields = {key: one_line(settings.get(key, "-")) for key in ("executor", "threads")} | vars(figures)
        rows.append([form.format(**fields) for form in _COLUMNS.values()])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield ""
    for first, *others in rows:
        yield "  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])])
    yield ""
    if not all(figures.steady for _, figures in timings):
        yield f"The runs still vary by more than {STEADY:.1%}. Is the machine busy?"
    shared = {key: value for key, value in timings[0][0].items() if key != "executor"}
    facts = {
        "Inputs": ", ".join(f"{name} {text}" for name, text in inputs.items()),
        "Settings": describe_settings(shared),
        "CPU": f"{host.cpu}, {host.cores} usable cores, {host.platform}",
        "Instruction sets": " ".join(host.instruction_sets),
    }
    yield from (one_line(f"{label}: {text}") for label, text in facts.items() if text)
