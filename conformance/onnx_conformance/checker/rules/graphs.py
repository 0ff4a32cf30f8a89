"""Rules on what a graph declares about itself."""

from collections.abc import Iterator

from onnx_conformance.checker.findings import Diagnostic, finding, quoted
from onnx_conformance.checker.outline import Body, Outline, listed


def check(outline: Outline) -> Iterator[Diagnostic]:
    for body in outline.bodies:
        if body.role != "function" and not body.proto.name:
            yield finding("graph-name-missing", body.where, "the graph has no name")
        if body.role == "main":
            yield from _interface(body)
        yield from _initializers(body, outline.ir_version)


def _interface(body: Body) -> Iterator[Diagnostic]:
    for side in ("input", "output"):
        for where, info in listed(body.proto, side, body.where):
            kind = info.type.WhichOneof("value")
            if kind is None:
                yield finding("io-type-missing", where, f"the {side} {quoted(info.name)} has no type")
            elif kind.endswith("tensor_type") and not getattr(info.type, kind).HasField("shape"):
                message = (
                    f"the {side} {quoted(info.name)} has no shape; give it one, if only of unknown extents"
                )
                yield finding("io-shape-missing", where, message)


def _initializers(body: Body, ir_version: int) -> Iterator[Diagnostic]:
    inputs = {name for _, name in body.names("input")}
    for where, name, _ in body.initializers():
        if ir_version < 4 and name and name not in inputs:
            message = f"the initializer {quoted(name)} is no input, which IR version {ir_version} demands"
            yield finding("initializer-not-input", where, message)
        if ir_version >= 4 and body.role == "subgraph" and name in inputs:
            message = f"{quoted(name)} is both an input and an initializer of a subgraph"
            yield finding("subgraph-input-initializer", where, message)
