"""Reads test cases in the directory layout of ONNX's backend tests. They are no part of Part 3's corpus."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from onnx import ModelProto, TensorProto

from onnx_conformance.corpus.files import vector_files
from onnx_conformance.corpus.foreign import read_foreign_file
from onnx_conformance.corpus.upstream_folders import MODEL_FILE, REPORT_FILE, CaseFolder, case_folders
from onnx_conformance.corpus.upstream_tolerance import TOLERANCE_FILES, expected_under, read_tolerance
from onnx_conformance.corpus.upstream_values import archived_values, bind_values, read_bytes
from onnx_conformance.corpus.vector import DataSet, Vector
from onnx_conformance.errors import InputError
from onnx_conformance.model.domains import domain_name
from onnx_conformance.model.features import Features
from onnx_conformance.model.interface import fed_inputs, input_names, output_names
from onnx_conformance.model.reading import MAX_BYTES, parse_model, read_model
from onnx_conformance.model.walking import all_nodes, imports, subgraphs
from onnx_conformance.values import Value
from onnx_conformance.values.proto import tensor_from_proto

DOMAIN = "upstream"
_MOST_KEPT = 2**14  # bytes of a model that stay in memory between listing a case and running it
_LOCATION = b"\x0a\x08location"  # the key of external data, as it is serialised


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class UpstreamCase(Vector):
    """A case whose files are read when it runs. One that cannot be read is an `error`, and the rest run.

    The protocol and `onnx.backend` feed only inputs without an initializer. So where a data set overrides an
    initializer, `model` lacks it, and the other data sets feed its value.

    A case that was saved with a bug report is also in a `vector_file`, and is judged by the bounds there.
    """

    folder: CaseFolder
    model_file: str
    kept_model: bytes | None = None
    has_defaults: bool = False  # whether some input has an initializer
    vector_file: Path | None = None

    @property
    def model_bytes(self) -> bytes:
        return self.model.SerializeToString() if self._overridden else self._stored_bytes

    @property
    def model(self) -> ModelProto:
        return self.whole_model if self._overridden else self._stored_model

    @property
    def whole_model(self) -> ModelProto:
        """`model`, with any external data inside it."""
        model = self._with_external_data()
        for position in reversed(range(len(model.graph.initializer))):
            if model.graph.initializer[position].name in self._overridden:
                del model.graph.initializer[position]
        return model

    @property
    def path_with_external_data(self) -> Path | None:
        """The model's path, if any of its tensors may lie in a file beside it."""
        return Path(self._path) if _LOCATION in self._stored_bytes and not self._overridden else None

    @property
    def data_sets(self) -> tuple[DataSet, ...]:
        if self.vector_file:
            return read_foreign_file(self.vector_file)[0].data_sets
        stored = self._stored_model
        if not self.folder.data_sets:
            raise InputError(f"{self.folder.path} has no folder test_data_set_0")
        tolerance = read_tolerance(self.folder.path, self.folder.files)
        model, defaults = self.model if self._overridden else stored, self._defaults()
        data_sets = []
        for name in self.folder.data_sets:
            inputs, outputs = (
                defaults | self._values(name, "input", stored),
                self._values(name, "output", stored),
            )
            expected = tuple(expected_under(outputs[output], tolerance) for output in output_names(model))
            data_sets.append(DataSet(tuple(inputs[fed] for fed in input_names(model)), expected))
        return tuple(data_sets)

    def data_files(self) -> Iterator[str]:
        """Every file but the model on which the outcome depends, by its path from the folder."""
        yield from (name for name in TOLERANCE_FILES if name in self.folder.files)
        if self.vector_file:
            yield os.path.relpath(self.vector_file, self.folder.path)
        with contextlib.suppress(OSError, InputError):
            for name in self.folder.data_sets:
                if name in self.folder.files:
                    yield name
                else:
                    yield from (f"{name}/{file}" for file in _data_in(f"{self.folder.path}/{name}"))
            if _LOCATION in self._stored_bytes:
                names = _external_files(self._stored_model)
                yield from (name for name in names if _lies_in(self.folder.path, name))

    @property
    def _path(self) -> str:
        return f"{self.folder.path}/{self.model_file}"

    @property
    def _stored_bytes(self) -> bytes:
        return self.kept_model or read_bytes(self._path)

    @property
    def _stored_model(self) -> ModelProto:
        return parse_model(self._stored_bytes, self.model_file)

    @cached_property
    def _overridden(self) -> frozenset[str]:
        if not self.has_defaults:
            return frozenset()
        model = self._stored_model
        given = (
            name for data_set in self.folder.data_sets for name in self._values(data_set, "input", model)
        )
        return frozenset(given).difference(input_names(model))

    def _defaults(self) -> dict[str, Value]:
        tensors = self._with_external_data().graph.initializer if self._overridden else ()
        return {
            tensor.name: tensor_from_proto(tensor) for tensor in tensors if tensor.name in self._overridden
        }

    def _with_external_data(self) -> ModelProto:
        model = self._stored_model
        paths = [Path(self.folder.path, name) for name in _external_files(model)]
        if sum(path.stat().st_size for path in paths if path.is_file()) > MAX_BYTES:
            raise InputError(f"{self._path} has 2 GiB or more of external data, and can only run as it is")
        return read_model(self._path) if paths else model

    def _values(self, data_set: str, role: str, model: ModelProto) -> dict[str, Value]:
        path, graph = f"{self.folder.path}/{data_set}", model.graph
        required = fed_inputs(model) if role == "input" else graph.output
        if data_set in self.folder.files:
            return archived_values(path, role, required)
        return bind_values(f"{path}/{role}", required, graph.input if role == "input" else ())


def read_cases(root: Path, warn: Callable[[str], object] = lambda _: None) -> list[UpstreamCase]:
    """The cases at or below `root`. `warn` is told of each folder that holds only a part of one.

    Ids are `upstream/<operator>/<opset>/<folder name>`. One of several models in a folder adds its own name.
    """
    cases: dict[str, UpstreamCase] = {}
    ours = []
    for folder in case_folders(os.path.abspath(root), set()):
        if not folder.models and not folder.data_sets:
            ours.append(folder.path)
        elif not folder.models:
            warn(f"{folder.path} is passed over: it has {folder.data_sets[0]} but no .onnx file")
        for name in folder.models:
            if not folder.data_sets and name != MODEL_FILE:
                warn(f"{os.path.join(folder.path, name)} is passed over: there is no data set beside it")
                continue
            case = _listed(folder, name)
            if case.id in cases:  # Two folders of one name, in different places.
                place = _text(os.path.relpath(os.path.dirname(folder.path), root)).replace(os.sep, ".")
                case = replace(case, id=f"{DOMAIN}.{place}{case.id.removeprefix(DOMAIN)}")
            while case.id in cases:
                case = replace(case, id=f"{case.id}_")
            cases[case.id] = case
    read = {str(case.vector_file.parent) for case in cases.values() if case.vector_file}
    if cases and (unread := [path for path in ours if path not in read]):
        warn(f"vector files, as in {unread[0]}, are passed over: {root} also has cases in upstream's layout")
    return list(cases.values())


def cases_digest(cases: Iterable[Vector]) -> str:
    """Tells sets of cases apart by their ids, models, data and tolerances."""
    digest = hashlib.sha256()
    for case in sorted(cases, key=lambda case: case.id):
        digest.update(f"{case.id} {case.digest}\n".encode())
        assert isinstance(case, UpstreamCase)
        for name in case.data_files():
            digest.update(os.fsencode(name) + b"\n")
            with contextlib.suppress(OSError), open(f"{case.folder.path}/{name}", "rb", buffering=0) as file:
                while data := file.read(2**16):
                    digest.update(data)
    return digest.hexdigest()


def _data_in(folder: str) -> list[str]:
    """The tensors, and whatever else may be their external data. A saved failure's answers are neither."""
    files = (entry.name for entry in os.scandir(folder) if entry.is_file())
    return sorted(name for name in files if not name.startswith((".", "actual_")))


def _lies_in(folder: str, name: str) -> bool:
    """A model can name any path as its external data, a device's too."""
    return not os.path.isabs(name) and ".." not in Path(name).parts and os.path.isfile(f"{folder}/{name}")


def _external_files(model: ModelProto) -> list[str]:
    tensors: list[TensorProto] = [*model.graph.initializer]
    for node in all_nodes(model):
        tensors += [attribute.t for attribute in node.attribute]
        tensors += [tensor for graph in subgraphs(node) for tensor in graph.initializer]
    names = {entry.value for tensor in tensors for entry in tensor.external_data if entry.key == "location"}
    return sorted(name for name in names if isinstance(name, str))


def _listed(folder: CaseFolder, model_file: str) -> UpstreamCase:
    try:
        data = read_bytes(f"{folder.path}/{model_file}")
        model = parse_model(data)
    except (OSError, InputError):
        data, model = b"", ModelProto()
    nodes = model.graph.node
    operator, used = (nodes[0].op_type, nodes[0].domain) if len(nodes) == 1 else ("graph", "")
    opsets = imports(model.opset_import)
    name = os.path.basename(folder.path)
    if len(folder.models) > 1 and model_file != MODEL_FILE:
        name += f".{Path(model_file).stem}"
    if not isinstance(operator, str) or not operator.isidentifier():
        operator = "graph"
    return UpstreamCase(
        id=f"{DOMAIN}/{operator}/{max(1, opsets.get(domain_name(used), 1))}/{_text(name)}",
        kind="evaluation",
        purpose="A case in upstream's layout.",
        content={},
        features=Features(
            model.ir_version, {domain: (version, version) for domain, version in opsets.items()}
        ),
        digest=hashlib.sha256(data).hexdigest(),
        folder=folder,
        model_file=model_file,
        kept_model=data if len(data) <= _MOST_KEPT else None,
        has_defaults=bool(model.graph.initializer) and len(fed_inputs(model)) < len(model.graph.input),
        vector_file=_vector_file(Path(folder.path), model) if REPORT_FILE in folder.files else None,
    )


def _vector_file(folder: Path, model: ModelProto) -> Path | None:
    """The file whose only vector has this model. That of a further case lies in the folder of the first."""
    paths = vector_files(folder) or (
        vector_files(folder.parent) if (folder.parent / REPORT_FILE).exists() else []
    )
    ours = (path for path in paths if path.stem.isdecimal())
    return next((p for p in ours if [vector.model for vector in read_foreign_file(p)] == [model]), None)


def _text(name: str) -> str:
    return os.fsencode(name).decode("utf-8", "backslashreplace")
