"""One failure as a folder that someone can reproduce without this package."""

import shutil
from contextlib import suppress
from pathlib import Path
from textwrap import indent

from onnx_conformance._version import __version__
from onnx_conformance.claims.claim import Claim
from onnx_conformance.corpus.showing import value_text, vector_text
from onnx_conformance.corpus.upstream import UpstreamCase
from onnx_conformance.corpus.upstream_tolerance import CannotCarry, covering_tolerance
from onnx_conformance.corpus.upstream_writing import case_name, write_case
from onnx_conformance.corpus.validation import load_case, write_specimen
from onnx_conformance.formats.escaping import printable
from onnx_conformance.model.interface import output_names
from onnx_conformance.runner.replies import Identity, Outputs
from onnx_conformance.runner.requests import model_as_sent
from onnx_conformance.runner.run import Trial
from onnx_conformance.values.proto import to_proto

_LEGENDS = {
    "evaluation": """\
model.onnx is the model as it was sent. Each test_data_set folder holds its inputs as input_N.pb, the
expected outputs as output_N.pb, and what was answered, if anything, as actual_N.pb.""",
    "validation": "specimen/ holds the model with the files around it, and twin/ any conforming twin.",
}


def save_failure(
    root: Path, trial: Trial, identity: Identity, claim: Claim | None, command: str = ""
) -> Path:
    """Write a folder named for the vector under `root`, and return it. `command` reruns the vector alone."""
    vector, result = trial.vector, trial.result
    folder = root / case_name(vector)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        if vector.kind == "evaluation":
            answers = _save_evaluation(folder, trial, claim)
        else:
            answers = _save_validation(folder, trial)
        details = [_LEGENDS[vector.kind], vector_text(vector), *answers]
    except (ValueError, OSError) as error:
        if not isinstance(vector, UpstreamCase):
            raise
        details = [f"The case in {vector.folder.path} could not be copied: {error}"]
    settings = "".join(f", {key}={value}" for key, value in identity.settings.items())
    summary = [
        f"{vector.id}: {result.outcome}",
        *filter(None, dict.fromkeys([result.explanation, result.message])),
        "",
        f"Implementation: {identity.name} {identity.version}{settings}",
        f"Harness: onnx-conformance {__version__}",
        *([f"Rerun: {command}"] if command else []),
    ]
    (folder / "README.txt").write_text(printable("\n\n".join(["\n".join(summary), *details])) + "\n", "utf-8")
    return folder


def _save_evaluation(folder: Path, trial: Trial, claim: Claim | None) -> list[str]:
    model, data_sets = model_as_sent(trial.vector, claim), trial.vector.data_sets
    try:
        tolerance = covering_tolerance([output for data_set in data_sets for output in data_set.outputs])
    except CannotCarry:
        tolerance = None
    write_case(folder, model, data_sets, tolerance)
    for stale in folder.glob("test_data_set_*/actual_*.pb"):
        stale.unlink()
    (reply,) = trial.replies
    lines, names = [], output_names(model)
    for number, outputs in enumerate(reply.sets if isinstance(reply, Outputs) else ()):
        lines.append("Actual outputs" + (f" of data set {number}" if len(data_sets) > 1 else ""))
        for position, value in enumerate(outputs):
            path = folder / f"test_data_set_{number}" / f"actual_{position}.pb"
            with suppress(TypeError):  # No message can hold a sequence of mixed kinds.
                path.write_bytes(to_proto(value).SerializeToString())
            name = names[position] if position < len(names) else "(surplus)"
            lines.append(indent(f"{name}: {value_text(value)}", "  "))
    return ["\n".join(lines)] if lines else []


def _save_validation(folder: Path, trial: Trial) -> list[str]:
    for name, specimen in zip(("specimen", "twin"), load_case(trial.vector.content).specimens, strict=False):
        shutil.rmtree(folder / name, ignore_errors=True)
        write_specimen(folder / name, specimen)
    return []
