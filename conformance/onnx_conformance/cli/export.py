"""Write evaluation vectors as files in the directory layout of ONNX's backend tests.

With --inputs-only, write raw inputs for a target that no pipe reaches; `run --impl outputs:DIR` then judges
its outputs.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from onnx_conformance.claims.claim import Claim
from onnx_conformance.claims.files import read_claim
from onnx_conformance.claims.selection import select
from onnx_conformance.cli import PROGRAM
from onnx_conformance.cli.options import add_filter_options, filter_of
from onnx_conformance.corpus.collect import open_source
from onnx_conformance.corpus.upstream_tolerance import CannotCarry, covering_tolerance
from onnx_conformance.corpus.upstream_writing import case_name, write_case
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from onnx_conformance.formats.commands import option, shell_command
from onnx_conformance.formats.escaping import plural, printable
from onnx_conformance.judge.tolerances import Allclose
from onnx_conformance.runner.exchange_folder import CLAIM, MANIFEST, export_inputs
from onnx_conformance.runner.requests import model_as_sent

_NOTES = "README.txt"
_LIMITS = """\
This layout cannot carry the tolerances of Part 3, only one rtol and atol for a case, so passing these cases
is not conformance. It also loses the sign of zero, requirements, and the features that a claim selects by."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", type=Path, metavar="DIR", help="a new or empty folder")
    parser.add_argument(
        "--claim", type=Path, metavar="FILE", help="only what this claim supports, at its operator sets"
    )
    parser.add_argument("--informative", action="store_true", help="include informative vectors")
    parser.add_argument(
        "--inputs-only", action="store_true", help="raw inputs and a manifest, and no outputs"
    )
    add_filter_options(parser)


def main(arguments: argparse.Namespace) -> int:
    root: Path = arguments.directory
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise InputError(f"{root} exists and is not an empty folder; an export never mixes with other files")
    claim = read_claim(arguments.claim) if arguments.claim else None
    with open_source(arguments.vectors) as source:
        vectors = list(source.filtered(filter_of(arguments), "evaluation"))
        if claim:
            vectors = list(select(claim, vectors).sent)
            if not vectors:
                raise InputError(f"the claim {arguments.claim} supports none of these evaluation vectors")
        # A run with outputs:DIR looks for the informative vectors too.
        vectors = [v for v in vectors if arguments.informative or arguments.inputs_only or not v.informative]
        if not vectors:
            raise InputError("all of these vectors are informative; add --informative to export them")
        root.mkdir(parents=True, exist_ok=True)
        if arguments.inputs_only:
            lines = _inputs_only(root, vectors, claim, arguments)
        else:
            lines = _upstream_layout(root, vectors, claim)
    if not claim:
        lines.append(
            "Models import their operators' own versions. With --claim they are raised to the claimed ones."
        )
    print(printable("\n".join(lines)))
    return 0


def _inputs_only(
    root: Path, vectors: Sequence[Vector], claim: Claim | None, arguments: argparse.Namespace
) -> list[str]:
    count = export_inputs(root, vectors, claim)
    given = {
        "--impl": [f"outputs:{root}"],
        "--claim": [str(root / CLAIM)] if claim else [],
        "--vectors": [arguments.vectors],
        "--op": arguments.op,
        "--tag": arguments.tag,
        "-k": [arguments.k],
    }
    words = [
        word for name, values in given.items() for value in values if value for word in option(name, value)
    ]
    return [
        f"Wrote the inputs of {plural(count, 'vector')} to {root}. {MANIFEST} names the outputs to return.",
        f"Judge them with: {shell_command([PROGRAM, 'run', *words])}",
    ]


def _upstream_layout(root: Path, vectors: Sequence[Vector], claim: Claim | None) -> list[str]:
    written: list[str] = []
    left_out: dict[str, str] = {}
    widened = 0
    for vector in vectors:
        data_sets = vector.data_sets
        try:
            tolerance = covering_tolerance([output for data_set in data_sets for output in data_set.outputs])
        except CannotCarry as kind:
            left_out[vector.id] = str(kind)
            continue
        name = case_name(vector)
        while (root / name).exists():  # Two ids can differ only in what a folder's name does not keep.
            name += "_"
        model = model_as_sent(vector, claim)
        write_case(root / name, model, data_sets, tolerance)
        written.append(f"{name} {vector.id}")
        widened += tolerance != Allclose()
    notes = [_LIMITS]
    if widened:
        notes.append(
            f"{plural(widened, 'case')} need more than rtol 1e-3 and atol 1e-7, and say so in data.json "
            "and config.txt. A runner that ignores both can fail a correct result."
        )
    if left_out:
        kinds = ", ".join(f"{count} {kind}" for kind, count in sorted(Counter(left_out.values()).items()))
        notes.append(
            f"Left out, since a correct result could fail: {plural(len(left_out), 'vector')} ({kinds})."
        )
    listing = [f"{vector_id} ({kind})" for vector_id, kind in left_out.items()]
    text = "\n".join([*notes, *listing, "", "Each folder, and the vector that it holds:", *written, ""])
    (root / _NOTES).write_text(printable(text), "utf-8")
    return [f"Wrote {plural(len(written), 'case')} to {root}; {_NOTES} there lists them.", *notes]
