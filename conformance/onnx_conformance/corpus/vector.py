"""A test vector of any kind, and the record that a vector file holds for it."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.canonical import canonical_json
from onnx_conformance.model.features import Features, load_features, store_features

if TYPE_CHECKING:
    from onnx import ModelProto

    from onnx_conformance.judge.tolerances import Expected
    from onnx_conformance.values import Value

VectorKind = Literal["evaluation", "validation", "harness"]


@dataclass(frozen=True, eq=False)
class DataSet:
    """Values for the graph inputs that have no initializer, in their order, and what each output must be."""

    inputs: "tuple[Value, ...]"
    outputs: "tuple[Expected, ...]"


@dataclass(frozen=True, eq=False)
class Vector:
    """A test vector. Its model and values are decoded on each access, so that a whole corpus stays small.

    `content` is the stored JSON that the digest covers: `model`, `data_sets` and any `weights` for an
    evaluation vector. `question` names the open question that makes a vector informative.
    """

    id: str
    kind: VectorKind
    purpose: str
    content: Mapping[str, Any]
    features: Features
    requirements: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    question: str | None = None
    revision: int = 1
    digest: str = ""

    def __repr__(self) -> str:
        return f"<Vector {self.id}>"

    @property
    def informative(self) -> bool:
        """Run and shown, but never counted."""
        return self.question is not None

    @property
    def triple(self) -> str:
        """The id without the name, such as `ai.onnx/Relu/14`."""
        return self.id.rpartition("/")[0]

    @property
    def operator(self) -> str:
        """The second part of the id: an operator, or a topic, diagnostic or clause in a reserved domain."""
        return self.id.split("/")[1]

    @property
    def name(self) -> str:
        return self.id.rpartition("/")[2]

    @property
    def model_bytes(self) -> bytes:
        """The serialised model, with its weights."""
        from onnx_conformance.corpus.content import serialised_weights
        from onnx_conformance.values.stored import decode_bytes

        model = decode_bytes(self.content["model"])
        return model + serialised_weights(self.content["weights"]) if "weights" in self.content else model

    @property
    def model(self) -> "ModelProto":
        """A fresh copy of the model, at its stored operator set version."""
        from onnx import ModelProto

        return ModelProto.FromString(self.model_bytes)

    @property
    def data_sets(self) -> tuple[DataSet, ...]:
        """Inputs, expected outputs and tolerances; empty unless this is an evaluation vector."""
        from onnx_conformance.judge.tolerances import load_expected
        from onnx_conformance.values.stored import load_value

        stored = self.content.get("data_sets", [])
        decoded: list[DataSet] = []
        for one in stored:
            if (first := stored.index(one)) < len(decoded):  # a run that is repeated takes no more memory
                decoded.append(decoded[first])
            else:
                inputs, outputs = map(load_value, one["inputs"]), map(load_expected, one["outputs"])
                decoded.append(DataSet(tuple(inputs), tuple(outputs)))
        return tuple(decoded)


VectorsById = Callable[[Collection[str]], Iterable[Vector]]


def content_digest(content: object) -> str:
    return hashlib.sha256(canonical_json(content)).hexdigest()


def least_format_version(vector: Vector) -> int:
    """Version 2 brought weights and picks, and version 3 more harness tests."""
    test = vector.content.get("test")
    if test in ("produce", "statement", "publish") or (
        test == "check" and "vectors" in vector.content["given"]
    ):
        return 3
    return 2 if _has_member(vector.content, {"weights", "picks"}) else 1


def _has_member(stored: object, names: set[str]) -> bool:
    if isinstance(stored, dict):
        return not names.isdisjoint(stored) or any(_has_member(part, names) for part in stored.values())
    return isinstance(stored, list | tuple) and any(_has_member(part, names) for part in stored)


def store_vector(vector: Vector) -> JsonObject:
    """The record for a vector file, with the digest of the content as it is now."""
    return {
        "id": vector.id,
        "revision": vector.revision,
        "kind": vector.kind,
        "purpose": vector.purpose,
        **({"question": vector.question} if vector.question else {}),
        "tags": list(vector.tags),
        "requirements": list(vector.requirements),
        "features": store_features(vector.features),
        "digest": content_digest(vector.content),
        "content": vector.content,
    }


def load_vector(record: Mapping[str, Any]) -> Vector:
    return Vector(
        id=record["id"],
        kind=record["kind"],
        purpose=record["purpose"],
        content=record["content"],
        features=load_features(record["features"]),
        requirements=tuple(record["requirements"]),
        tags=tuple(record["tags"]),
        question=record.get("question"),
        revision=record["revision"],
        digest=record["digest"],
    )
