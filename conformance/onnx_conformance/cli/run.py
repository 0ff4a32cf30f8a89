"""Run the vectors against an implementation, and report.

Without --claim the run probes: it finds the highest operator sets that load, sends every vector, and drafts
exclusions for the refusals. Only a whole run on a given claim has a verdict. The exit status is 0 when
something passed and nothing is `fail` or `error`; with --baseline, when there is no regression.
"""

import argparse
from pathlib import Path

from onnx_conformance.claims.claim import EVALUATING, VALIDATING
from onnx_conformance.cli import options
from onnx_conformance.cli.destinations import add_output_options, check_outputs
from onnx_conformance.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_implementation_options(parser)
    options.add_worker_options(parser)
    add = parser.add_argument
    add("--claim", type=Path, metavar="FILE", help="the claim to test; without one, the run probes")
    add("--class", dest="conformance_class", choices=[EVALUATING, VALIDATING], help="the class to probe")
    add(
        "--profile",
        help="the profile to probe: full, core, static, common or ml; to validate, base or strict",
    )
    add("--shard", type=options.shard, metavar="I/N", help="only part I of N; `merge` joins the reports")
    add("--resume", action="store_true", help="finish the interrupted run in the file given to --report")
    add(
        "--set",
        action="append",
        type=options.key_value,
        default=[],
        metavar="KEY=VALUE",
        help="record a fact of the set-up, such as target=cortex-m7; repeatable",
    )
    add("--save-failures", type=Path, metavar="DIR", help="save each failure as a folder, for a bug report")
    add(
        "--try-excluded",
        action="store_true",
        help="afterwards send what --claim excludes, outside the report, and say what has begun to pass",
    )
    options.add_filter_options(parser)
    add_output_options(parser)


def main(arguments: argparse.Namespace) -> int:
    if arguments.resume and not arguments.report:
        raise InputError("--resume needs --report, the file that holds the interrupted run")
    if arguments.try_excluded and not arguments.claim:
        raise InputError("--try-excluded needs --claim: a run that probes sends every vector already")
    check_outputs(arguments, arguments.claim)
    with options.connect(arguments) as connection:
        # NumPy and onnx are imported only now, while the worker imports its runtime.
        from onnx_conformance.cli.run_execution import execute

        return execute(arguments, connection)
