"""Wrong evaluating consumers, for the requirements that Clause 6 puts on an implementation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from onnx import ModelProto, NodeProto

from onnx_conformance.corpus.files import read_vector_file, vector_files
from onnx_conformance.corpus.vector import Vector, content_digest
from onnx_conformance.evaluators.reference import ReferenceEvaluator
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.model.interface import input_names
from onnx_conformance.values import Array, Value
from tools.gate.faults import FaultTrial

Implementation = Callable[[ModelProto, Mapping[str, Value]], Sequence[Value]]

_ENOUGH = 2  # catches of one fault, after which no more vectors are tried, since thousands cite these rules
_SAMPLED_FILES, _SAMPLED_OF_A_FILE = 40, 4


def _right(model: ModelProto, feeds: Mapping[str, Value]) -> Sequence[Value]:
    return list(ReferenceEvaluator(model).run(None, feeds))


def _with_kernel(operator: str, kernel: Callable[..., Array]) -> Implementation:
    """An implementation with a kernel of its own for a lone node of one operator on float32."""

    def evaluate(model: ModelProto, feeds: Mapping[str, Value]) -> Sequence[Value]:
        node, *others = model.graph.node or [NodeProto()]
        operands = [feeds.get(name) for name in node.input]
        alone = node.op_type == operator and not (others or node.attribute)
        if alone and all(isinstance(x, np.ndarray) and x.dtype == np.float32 for x in operands):
            return [np.asarray(kernel(*operands), np.float32)]
        return _right(model, feeds)

    return evaluate


def _truncated_product(a: Array, b: Array) -> Array:
    """The product is exact in float64, which has 29 bits more."""
    return (np.asarray(a.astype(np.float64) * b).view(np.int64) >> 29 << 29).view(np.float64)


def _flushed(x: Array) -> Array:
    return np.where(np.abs(x) < np.finfo(np.float32).smallest_normal, x * 0, x)


def _rewriting(redundant: Callable[[NodeProto, Sequence[NodeProto]], str | None]) -> Implementation:
    """An optimizer that replaces a node by the value which `redundant` finds among the nodes before it."""

    def evaluate(model: ModelProto, feeds: Mapping[str, Value]) -> Sequence[Value]:
        nodes = list(model.graph.node)
        for position, node in enumerate(nodes):
            if len(node.output) == 1 and (source := redundant(node, nodes[:position])):
                node.CopyFrom(NodeProto(op_type="Identity", input=[source], output=node.output))
        return _right(model, feeds)

    return evaluate


def _same_operands(node: NodeProto, earlier: Sequence[NodeProto]) -> str | None:
    alike = (other for other in earlier if other.op_type == node.op_type and other.input == node.input)
    return next((other.output[0] for other in alike if node.input), None)


def _undone(operator: str) -> Callable[[NodeProto, Sequence[NodeProto]], str | None]:
    def source(node: NodeProto, earlier: Sequence[NodeProto]) -> str | None:
        firsts = (other for other in earlier if other.op_type == operator and other.output[0] in node.input)
        return next((first.input[0] for first in firsts if node.op_type == operator), None)

    return source


def _keeping() -> Implementation:
    """An implementation that takes the last input of the first run for a constant."""
    loaded: list[tuple[ModelProto, Mapping[str, Value]]] = []

    def evaluate(model: ModelProto, feeds: Mapping[str, Value]) -> Sequence[Value]:
        if not loaded or loaded[0][0] is not model:
            loaded[:] = [(model, feeds)]
        return _right(model, {**feeds, **dict(list(loaded[0][1].items())[-1:])})

    return evaluate


@dataclass(frozen=True)
class WrongImplementation:
    """Catches are sought only in the folders whose names hold `near`."""

    requirement: str
    name: str
    evaluate: Implementation
    near: str = ""


FAULTS = (
    *(
        WrongImplementation(requirement, name, _with_kernel(operator, kernel), operator)
        for requirement, name, operator, kernel in (
            ("ieee.correct-rounding", "a product is truncated", "Mul", _truncated_product),
            ("ieee.nan", "the operand of a root is clamped", "Sqrt", lambda x: np.sqrt(np.fmax(x, 0))),
            ("ieee.signed-zero", "negation subtracts from zero", "Neg", lambda x: 0 - x),
            ("ieee.subnormal", "a copy passes through a unit that flushes", "Identity", _flushed),
        )
    ),
    WrongImplementation(
        "evaluate.graph", "nodes merged whatever their attributes", _rewriting(_same_operands)
    ),
    WrongImplementation("evaluate.graph", "any two Casts cancel", _rewriting(_undone("Cast")), "cast"),
    WrongImplementation(
        "evaluate.graph", "any two Transposes cancel", _rewriting(_undone("Transpose")), "transpose"
    ),
    WrongImplementation("evaluate.again", "an operand is packed once", _keeping()),
)


def trials(root: Path) -> Iterator[FaultTrial]:
    """Each fault, with the first few vectors that catch it, and tried on a sample of the others."""
    sample = [vector for vector in _sample(root) if _outcome(vector, _right)]
    for fault in FAULTS:
        citing = _citing(fault, root)
        catching = (v.id for v in citing if _outcome(v, fault.evaluate) is False and _outcome(v, _right))
        others = [vector for vector in sample if fault.requirement not in vector.requirements]
        broken = [vector.id for vector in others if not _outcome(vector, fault.evaluate)]
        yield FaultTrial(fault.requirement, fault.name, list(islice(catching, _ENOUGH)), len(others), broken)


def _sample(root: Path) -> list[Vector]:
    """Counted vectors of ordinary size, from files that their paths' digests choose."""
    paths = sorted(vector_files(root), key=lambda path: content_digest(path.relative_to(root).as_posix()))
    chosen = (
        [
            v
            for v in read_vector_file(path)
            if v.kind == "evaluation" and not v.informative and "large" not in v.tags
        ]
        for path in paths[:_SAMPLED_FILES]
    )
    return [v for file in chosen for v in sorted(file, key=lambda v: v.digest)[:_SAMPLED_OF_A_FILE]]


def _citing(fault: WrongImplementation, root: Path) -> Iterator[Vector]:
    cited = f'"{fault.requirement}"'.encode()
    for path in vector_files(root):
        if (
            fault.near in path.parent.name and cited in path.read_bytes()
        ):  # far cheaper than parsing each file
            yield from (
                v for v in read_vector_file(path) if fault.requirement in v.requirements and not v.informative
            )


def _outcome(vector: Vector, evaluate: Implementation) -> bool | None:
    """Whether the vector passes; None for an exception, which is no pass and yet catches no fault."""
    model = vector.model
    try:
        with np.errstate(all="ignore"):
            return not any(
                compare_outputs(
                    evaluate(model, dict(zip(input_names(model), one.inputs, strict=True))), one.outputs
                )
                for one in vector.data_sets
            )
    except Exception:
        return None
