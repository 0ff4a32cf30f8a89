"""An example that goes wrong, as a folder to attach to a bug report. `run --vectors` reads it too."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from google.protobuf.message import EncodeError
from onnx import ModelProto, load_external_data_for_model

from onnx_conformance._version import __version__
from onnx_conformance.corpus.content import evaluation_content
from onnx_conformance.corpus.files import render_vector_file, vector_files
from onnx_conformance.corpus.showing import model_text, value_text
from onnx_conformance.corpus.upstream_folders import REPORT_FILE
from onnx_conformance.corpus.upstream_tolerance import CannotCarry, covering_tolerance
from onnx_conformance.corpus.upstream_writing import write_case
from onnx_conformance.corpus.vector import DataSet, Vector, content_digest
from onnx_conformance.diagnose.findings import NodeStatus
from onnx_conformance.diagnose.reducing.script import DATA, SCRIPT, blame, write_script
from onnx_conformance.diagnose.reducing.symptoms import Observer, Sighting
from onnx_conformance.errors import InputError
from onnx_conformance.formats.commands import option, shell_command
from onnx_conformance.formats.escaping import markdown_text, plural, printable, shorten
from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.model.catalogue import version_of
from onnx_conformance.model.derivation import model_features
from onnx_conformance.model.domains import DEFAULT_DOMAIN, is_standard
from onnx_conformance.model.interface import input_names, output_names
from onnx_conformance.model.walking import imports
from onnx_conformance.reports.facts import describe_settings
from onnx_conformance.runner.connection import Connection

_MODEL = "model.onnx"
_FILES = (_MODEL, REPORT_FILE, SCRIPT, DATA, "data.json", "test_data_set_0")
_MOST_SHOWN = 4000  # characters of a block in the report


@dataclass(frozen=True)
class Setup:
    """What reruns the implementation, beside its name. `timeout` is in seconds and `memory` in MiB."""

    options: Mapping[str, str] = field(default_factory=dict)
    python: str | None = None
    timeout: float | None = None
    memory: int | None = None


def check_folder(folder: Path) -> None:
    """Raise now the InputError that saving a case there would raise after the search."""
    nearest = next(place for place in (folder, *folder.parents) if os.path.lexists(place))
    if not nearest.is_dir():
        raise InputError(f"cannot save a case in {folder}: {nearest} is not a directory")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"cannot save a case in {folder}: {nearest} is read-only")
    if (taken := _taken(folder)) and not ((folder / REPORT_FILE).exists() and (folder / _MODEL).exists()):
        raise InputError(f"cannot save a case in {folder}: that would overwrite {taken}")


def save_sighting(
    folder: Path, found: Sighting, observer: Observer, setup: Setup, name: str = "reduced"
) -> Path:
    """Write the files and return the report's. A further case in the folder has its own in a subfolder."""
    check_folder(folder)
    found = _self_contained(found, observer.folder)
    model, vector = found.example.model, _vector(found, name)
    path, content = folder / f"{vector.triple}.json", render_vector_file(vector.triple, [vector])
    try:
        tolerance = covering_tolerance([output for each in found.expected for output in each.outputs])
    except CannotCarry:
        tolerance = None
    is_first = not _taken(folder) or (
        (folder / _MODEL).read_bytes() == model.SerializeToString()
        and (path.exists() or not vector_files(folder))
    )
    # A run of a vector file would draft an exclusion from a refusal. In upstream's layout it is an error.
    as_vector = found.symptom.kind is not NodeStatus.REFUSED or not tolerance or bool(vector_files(folder))
    if (path.exists() and path.read_bytes() != content) or not (is_first or vector_files(folder)):
        raise InputError(f"{folder} holds another case already; save this one to another folder")
    place = folder if is_first else folder / f"{name}_{content_digest(vector.content)[:8]}"
    data_sets = [
        DataSet(tuple(feeds[name] for name in input_names(model)), each.outputs)
        for feeds, each in zip(found.example.sets, found.expected, strict=True)
    ]
    write_case(place, model, data_sets, tolerance)
    if as_vector:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
    return write_bug_report(place, found, observer, setup, Path("." if is_first else ".."))


def write_bounds(place: Path, found: Sighting) -> None:
    """Add the vector to a case that is in `place` already, since rtol and atol may admit its fault."""
    if found.symptom.kind is not NodeStatus.REFUSED:
        vector = _vector(found, "failure")
        path = place / f"{vector.triple}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, render_vector_file(vector.triple, [vector]))


def write_bug_report(
    place: Path, found: Sighting, observer: Observer, setup: Setup, case: Path = Path()
) -> Path:
    """The report and any script, beside the model in `place`. `case` is the folder to rerun, from there."""
    connection, blamed = observer.asker.connection, ""
    identity = connection.identity
    if identity.name == "onnxruntime" and write_script(place, found, identity.settings):
        blamed = blame(place, setup.python or sys.executable, observer.effort.seconds)
    command = rerun_command(case, connection, setup)
    write_atomically(place / REPORT_FILE, "\n\n".join(_paragraphs(found, connection, command, blamed)) + "\n")
    return place / REPORT_FILE


def rerun_command(folder: Path, connection: Connection, setup: Setup) -> str:
    words = ["onnx-conformance", "run", *option("--vectors", str(folder)), "--impl", connection.name]
    words += [word for key, value in setup.options.items() for word in option("--option", f"{key}={value}")]
    given = {
        "--python": setup.python,
        "--timeout": setup.timeout and f"{setup.timeout:g}",
        "--memory": setup.memory,
    }
    words += [word for flag, value in given.items() if value for word in option(flag, str(value))]
    return shell_command(words)


def _taken(folder: Path) -> Path | None:
    return next((folder / name for name in _FILES if (folder / name).exists()), None)


def _self_contained(found: Sighting, data_folder: Path | None) -> Sighting:
    model = ModelProto()
    model.CopyFrom(found.example.model)
    if data_folder:
        load_external_data_for_model(model, str(data_folder))
    try:
        model.SerializeToString()
    except EncodeError:
        raise InputError(
            "the smallest model that goes wrong is still over 2 GB, so it is not saved"
        ) from None
    return replace(found, example=replace(found.example, model=model))


def _vector(found: Sighting, name: str) -> Vector:
    model = found.example.model
    nodes, opsets = model.graph.node, imports(model.opset_import)
    standard = version_of(nodes[0], opsets) if len(nodes) == 1 else None
    # A function or a vendor's operator is filed as a graph, and no claim of its domain is needed to run it.
    triple = standard.triple if standard else f"conformance.graph/saved/{opsets.get(DEFAULT_DOMAIN, 1)}"
    # The case runs as it was saved, and is never raised to another operator set.
    spans = {domain: (opset, opset) for domain, opset in opsets.items() if is_standard(domain)}
    return Vector(
        f"{triple}/{name}",
        "evaluation",
        "What is left of a model that went wrong.",
        evaluation_content(model, found.example.sets, [each.outputs for each in found.expected]),
        replace(model_features(model), ir_version=model.ir_version, opsets=spans),
        requirements=(triple if standard else "evaluate.graph",),
    )


def _paragraphs(found: Sighting, connection: Connection, command: str, blamed: str) -> Iterator[str]:
    identity, model = connection.identity, found.example.model
    operators = shorten(", ".join(node.op_type for node in model.graph.node), 60)
    yield "# " + markdown_text(f"{identity.name} {identity.version} {found.symptom}: {operators}")
    yield _block(found.symptom.message)
    if found.doubt:
        yield f"**This case proves no fault by itself**, since {markdown_text(found.doubt)}."
    if "valid" not in found.merits:
        yield f"**The model may be invalid.** Ask `onnx-conformance check-model {_MODEL}`."
    if identity.settings:
        yield f"Settings: {markdown_text(describe_settings(identity.settings))}"
    yield "## To reproduce"
    yield _block(f"python {SCRIPT}\n{command}" if blamed else command)
    if blamed:
        yield blamed
    yield f"## The model, of {plural(len(model.graph.node), 'node')}"
    yield _block(model_text(model.SerializeToString()))
    for run, (feeds, bounds) in enumerate(zip(found.example.sets, found.expected, strict=True)):
        names, actual = output_names(model), found.actual[run] if found.actual else ()
        rows = [("input", *pair) for pair in feeds.items()]
        rows += [("expected", *pair) for pair in zip(names, bounds.values, strict=True)]
        rows += [("got", *pair) for pair in zip(names, actual, strict=False)]
        yield f"## Run {run}" if len(found.expected) > 1 else "## Values"
        yield _block("\n".join(f"{role} {name}: {value_text(value)}" for role, name, value in rows))
    yield (
        f"Expected values and bounds are those of the reference evaluator of onnx-conformance {__version__}. "
        f"`{_MODEL}` and `test_data_set_N` are in the layout of ONNX's backend tests."
    )


def _block(text: str) -> str:
    """Fenced by more backticks than the text has in a row."""
    text = printable(shorten(text.strip(), _MOST_SHOWN))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
