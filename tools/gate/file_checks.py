"""Checks each vector file as if a stranger had written it."""

from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

from onnx_conformance.corpus.file_rules import vector_file_problems
from onnx_conformance.corpus.files import vector_files
from onnx_conformance.errors import InputError
from onnx_conformance.formats.records import objects, part
from onnx_conformance.formats.strict_json import read_json
from onnx_conformance.model.features import load_features
from onnx_conformance.resources import SCHEMAS
from tools.gate.cache import Shelf, file_digest, key_of
from tools.gate.problem import BuildProblem
from tools.gate.sources import families_of, sources

_REGENERATE = "Mend its recipe and run `make vectors`"


class SoundFile(NamedTuple):
    """`kinds` are those of its vectors, and `families` those of the operators in their models."""

    digest: str
    kinds: frozenset[str]
    families: frozenset[str]


def check_files(
    folder: Path, cache: Path, pool: Executor
) -> tuple[dict[Path, SoundFile], list[BuildProblem]]:
    """A sound file is checked again only if it, the schema or the code of the checks has changed."""
    code = key_of(sources().digest(__name__), file_digest(SCHEMAS / "vectors.schema.json"))
    shelf, problems = Shelf[SoundFile](cache / "sound-files.pickle", code), []
    digests = {path: file_digest(path) for path in vector_files(folder)}
    keys = {path: f"{path.relative_to(folder).as_posix()} {digest}" for path, digest in digests.items()}
    due = [path for path, key in keys.items() if not shelf.get(key)]
    for path, found in zip(due, pool.map(_examine, due, map(digests.get, due), chunksize=8), strict=True):
        if isinstance(found, SoundFile):
            shelf.put(keys[path], found)
        else:
            problems += found
    shelf.save()
    return {path: sound for path, key in keys.items() if (sound := shelf.get(key))}, problems


def _examine(path: Path, digest: str) -> SoundFile | list[BuildProblem]:
    def problem(message: object, line: int = 1) -> BuildProblem:
        return BuildProblem("vector-schema", str(path), line, str(message), _REGENERATE)

    try:
        document = read_json(path)
    except InputError as error:
        return [problem(error)]
    if problems := [problem(found, _line_of(found.path)) for found in vector_file_problems(document)]:
        return problems
    assert isinstance(document, dict)
    if not path.as_posix().endswith(f"/{document['triple']}.json"):
        return [problem(f"the vectors of {document['triple']} are in the file of another triple")]
    if file_digest(path) != digest:
        return [problem("the file changed during the build")]
    records = objects(document, "vectors")
    triples = {use["triple"] for record in records for use in objects(part(record, "features"), "operators")}
    uses = load_features({"operators": [{"triple": triple} for triple in triples]}).operators
    return SoundFile(
        digest, frozenset(str(record["kind"]) for record in records), frozenset(families_of(uses))
    )


def _line_of(json_path: str) -> int:
    """A file has a vector to a line."""
    steps = json_path.replace("]", "[").split("[")
    return int(steps[1]) + 2 if steps[0] == "$.vectors" and len(steps) > 1 else 1
