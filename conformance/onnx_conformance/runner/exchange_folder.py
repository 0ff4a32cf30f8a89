"""For a target with no pipe: inputs go out as raw files with a manifest, and outputs come back as files."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import cast

from onnx import ModelProto, ValueInfoProto

from onnx_conformance.claims.claim import Claim
from onnx_conformance.claims.files import read_claim, write_claim
from onnx_conformance.corpus.manifest import Listed
from onnx_conformance.corpus.vector import DataSet, Vector
from onnx_conformance.errors import InputError
from onnx_conformance.formats import Json, JsonObject
from onnx_conformance.formats.records import objects
from onnx_conformance.formats.schemas import header, read_document
from onnx_conformance.formats.strict_json import read_json
from onnx_conformance.formats.writing import render_json, write_atomically
from onnx_conformance.model.interface import input_names, message_kind_of
from onnx_conformance.model.notation import known_extents
from onnx_conformance.runner.replies import Failed, Identity, Outputs, Refused, Reply
from onnx_conformance.runner.requests import model_as_sent
from onnx_conformance.runner.wire import describe_value, read_value
from onnx_conformance.values import Value
from onnx_conformance.values.proto import parse_value
from onnx_conformance.values.raw import from_raw
from onnx_conformance.values.types import BY_CODE, STRING, ElementType

MANIFEST = "manifest.json"
CLAIM = "claim.json"
REFUSAL = "refused.txt"


def export_inputs(root: Path, vectors: Iterable[Vector], claim: Claim | None) -> int:
    """Write models and inputs, and no expected value. Returns the number of vectors."""
    entries = [_export_vector(root, vector, claim) for vector in vectors]
    if claim:
        write_claim(root / CLAIM, claim)
    manifest = {**header("inputs"), **({"claim": CLAIM} if claim else {}), "vectors": entries}
    write_atomically(root / MANIFEST, render_json(manifest, by_line=["vectors"]))
    return len(entries)


class OutputsFolder:
    """The replies that lie in a folder. The options `name` and `version` say who computed them."""

    def __init__(self, root: Path, options: Mapping[str, str]) -> None:
        if not root.is_dir():
            raise InputError(f"the folder of outputs {root} does not exist")
        self.root = root
        settings = {key: value for key, value in options.items() if key not in ("name", "version")}
        name, version = options.get("name") or "outputs", options.get("version") or "unknown"
        self.identity = Identity(name, version, {**settings, "outputs": "computed elsewhere"})
        self._manifest = read_document(root / MANIFEST, "inputs") if (root / MANIFEST).exists() else {}
        self._digests = {entry["id"]: entry["digest"] for entry in objects(self._manifest, "vectors")}

    @cached_property
    def claim(self) -> Claim | None:
        """The claim by which the inputs were exported, if it came back with the outputs."""
        return read_claim(self.root / CLAIM) if "claim" in self._manifest else None

    def holds(self, entry: Listed) -> bool:
        """Whether this revision of a vector was exported. Without the manifest, any may have been."""
        return not self._manifest or self._digests.get(entry.id) == entry.digest

    def reply(self, vector: Vector, data_sets: Sequence[DataSet]) -> Reply:
        if self._manifest and vector.id not in self._digests:
            return Failed("no outputs: the vector was not exported; give `run` the filters that `export` had")
        if self._digests.get(vector.id, vector.digest) != vector.digest:
            return Failed("the outputs are for another revision of the vector; export it again")
        refusal, declared = self.root / vector.id / REFUSAL, vector.model.graph.output
        try:
            if refusal.is_file():
                return Refused(refusal.read_text("utf-8", "replace").strip())
            sets = (
                [
                    self._output(_stem(vector, number, "output", n), output)
                    for n, output in enumerate(declared)
                ]
                for number in range(len(data_sets))
            )
            return Outputs(tuple(sets))
        except (OSError, InputError) as error:
            return Failed(str(error))

    def _output(self, stem: str, declared: ValueInfoProto) -> Value:
        layout = _fixed_layout(declared)
        found = [stem + end for end in (".json", ".pb", ".bin") if (self.root / (stem + end)).is_file()]
        if not found:
            raise InputError(f"missing output: there is no {stem}{'.bin' if layout else '.json'}")
        try:
            if found[0].endswith(".json"):
                return read_value(read_json(self.root / found[0]), self._bytes)
            if found[0].endswith(".pb"):
                return parse_value(self._bytes(found[0]), message_kind_of(declared))
            if layout is None:
                raise ValueError("the model fixes no shape for raw bytes; describe them in a .json file")
            return from_raw(self._bytes(found[0]), *layout)
        except ValueError as error:
            raise InputError(f"{found[0]}: {error}") from None

    def _bytes(self, name: Json) -> bytes:
        """Results may come from anyone, so no file outside their folder is read."""
        path = (self.root / name).resolve() if isinstance(name, str) else None
        if path is None or not path.is_relative_to(self.root.resolve()) or not path.is_file():
            raise ValueError(f"{name!r:.200} names no file inside the folder of outputs")
        return path.read_bytes()


def _export_vector(root: Path, vector: Vector, claim: Claim | None) -> JsonObject:
    model = model_as_sent(vector, claim)
    _write(root, f"{vector.id}/model.onnx", model.SerializeToString())
    sets = [
        _export_set(root, vector, model, number, data_set) for number, data_set in enumerate(vector.data_sets)
    ]
    return {"id": vector.id, "digest": vector.digest, "model": f"{vector.id}/model.onnx", "sets": sets}


def _export_set(root: Path, vector: Vector, model: ModelProto, number: int, data_set: DataSet) -> JsonObject:
    (root / _stem(vector, number, "input", 0)).parent.mkdir(exist_ok=True)
    inputs: Json = [
        {"name": name, "value": _export_value(root, _stem(vector, number, "input", position), value)}
        for position, (name, value) in enumerate(zip(input_names(model), data_set.inputs, strict=True))
    ]
    outputs = [
        _wanted(_stem(vector, number, "output", n), output) for n, output in enumerate(model.graph.output)
    ]
    return {"inputs": inputs, "outputs": outputs}


def _wanted(stem: str, output: ValueInfoProto) -> JsonObject:
    if layout := _fixed_layout(output):
        return {"name": output.name, "file": f"{stem}.bin", "type": layout[0].name, "shape": layout[1]}
    return {"name": output.name, "file": f"{stem}.json"}


def _export_value(root: Path, stem: str, value: Value) -> Json:
    blobs: list[bytes] = []
    description = describe_value(value, blobs)
    names = [
        f"{stem}.bin" if description["kind"] == "tensor" else f"{stem}.{n}.bin" for n in range(len(blobs))
    ]
    for name, blob in zip(names, blobs, strict=True):
        _write(root, name, blob)
    return _with_file_names(description, names)


def _with_file_names(description: Json, names: Sequence[str]) -> Json:
    if isinstance(description, list):
        return [_with_file_names(item, names) for item in description]
    if isinstance(description, dict):
        return {k: names[v] if k == "data" else _with_file_names(v, names) for k, v in description.items()}
    return description


def _fixed_layout(declared: ValueInfoProto) -> tuple[ElementType, list[int]] | None:
    """The element type and shape, where the model's declaration is enough to read raw bytes."""
    type_, extents = BY_CODE.get(declared.type.tensor_type.elem_type, STRING), known_extents(declared.type)
    if type_ is STRING or extents is None or None in extents:
        return None
    return type_, cast(list[int], extents)


def _stem(vector: Vector, data_set: int, role: str, position: int) -> str:
    return f"{vector.id}/set_{data_set}/{role}_{position}"


def _write(root: Path, name: str, data: bytes) -> None:
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_bytes(data)
