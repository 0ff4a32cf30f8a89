"""Join the reports of every shard of a run into one, which has a verdict if the claim was given.

Parts from different set-ups are refused. The exit status is that which one whole run would have had.
"""

import argparse
from pathlib import Path

from onnx_conformance.cli.destinations import add_output_options, check_outputs
from onnx_conformance.cli.publishing import given_baseline, publish
from onnx_conformance.corpus.edition import find_manifest
from onnx_conformance.errors import InputError
from onnx_conformance.reports.assembly import merge
from onnx_conformance.reports.files import read_valid_reports


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("parts", nargs="+", type=Path, metavar="REPORT", help="the report of each shard")
    add_output_options(parser)


def main(arguments: argparse.Namespace) -> int:
    check_outputs(arguments, *arguments.parts)
    baseline = given_baseline(arguments)
    reports = read_valid_reports(arguments.parts)
    entries = {}
    if reports[0].run.probed:  # the exclusions are drafted again, from the refusals of all the shards
        manifest = find_manifest(reports[0].package.digest)
        if manifest is None:
            raise InputError("probed shards of vectors that are no edition's cannot be merged; use --claim")
        entries = {entry.id: entry for entry in manifest.entries}
    parts = [(str(path), report) for path, report in zip(arguments.parts, reports, strict=True)]
    return publish(merge(parts, entries), arguments, baseline)
