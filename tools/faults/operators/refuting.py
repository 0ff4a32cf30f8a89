"""Searches for a fair vector that catches a fault which is excused, among variations of the corpus's own."""

import random
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from onnx import AttributeProto, ModelProto, helper, printer

from onnx_conformance.checker.check import check_model
from onnx_conformance.corpus.content import evaluation_content
from onnx_conformance.corpus.files import read_vector_file
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats.escaping import one_line
from onnx_conformance.generate.oracle import answer
from onnx_conformance.model.catalogue import OperatorVersion, formal_at
from onnx_conformance.model.interface import input_names
from onnx_conformance.operators.interpreter import Environment, RunnableGraph
from onnx_conformance.recipes.cases import Case
from onnx_conformance.values import Array, Value
from onnx_conformance.values.proto import tensor_from_proto
from onnx_conformance.values.types import element_type
from tools.faults.operators.excuses import Excuse
from tools.faults.operators.seeding import faults_of
from tools.faults.operators.signatures import choices
from tools.faults.operators.trial import try_faults

_SMALL_INTEGERS = (-1, 0, 1, 2, 3, 4)


class _Variation:
    """A vector of one node, with every operand an input of the graph, so that each can be changed."""

    def __init__(self, seed: Vector, entry: OperatorVersion, rng: random.Random) -> None:
        self.model, self.entry, self.rng = seed.model, entry, rng
        (self.node,) = self.model.graph.node
        self.feeds: dict[str, Value] = {t.name: tensor_from_proto(t) for t in self.model.graph.initializer}
        self.feeds |= zip(input_names(self.model), seed.data_sets[0].inputs, strict=True)

    @property
    def tensors(self) -> dict[str, Array]:
        return {name: value for name, value in self.feeds.items() if isinstance(value, np.ndarray)}

    def omit_operand(self) -> None:
        sides = ((self.node.input, self.entry.inputs), (self.node.output, self.entry.outputs))
        names, formals = self.rng.choice(sides)
        for position in range(len(names)):
            if (formal := formal_at(formals, position)) and formal.optional and self.rng.random() < 0.7:
                names[position] = ""

    def change_attribute(self, seen: Sequence[AttributeProto]) -> None:
        name, formal = self.rng.choice(sorted(self.entry.attributes.items()))
        stated = [attribute for attribute in self.node.attribute if attribute.name != name]
        options = [attribute for attribute in seen if attribute.name == name]
        values = _SMALL_INTEGERS if formal.kind == AttributeProto.INT else choices(self.entry, name)
        options = self.rng.choice([options, [helper.make_attribute(name, value) for value in values], []])
        del self.node.attribute[:]
        self.node.attribute.extend(stated + self.rng.sample(options, min(len(options), 1)))

    def change_extent(self) -> None:
        """Gives one extent another size, on most of the axes that have it."""
        old = self.rng.choice([extent for tensor in self.tensors.values() for extent in tensor.shape])
        new, share = self.rng.randint(1, 4), self.rng.choice((0.5, 1))
        for name, tensor in self.tensors.items():
            shape = [
                new if extent == old and self.rng.random() < share else extent for extent in tensor.shape
            ]
            self.feeds[name] = np.resize(tensor, shape)

    def redraw(self) -> None:
        name, tensor = self.rng.choice(sorted(self.tensors.items()))
        numbers = np.random.default_rng(self.rng.getrandbits(32))
        drawn = numbers.permutation(tensor.reshape(-1)).reshape(tensor.shape)
        if element_type(tensor).is_float:
            drawn = drawn.astype(np.float64) * numbers.uniform(0.5, 1.5, tensor.shape)
        self.feeds[name] = np.asarray(drawn).astype(tensor.dtype)

    def breaks_its_text(self) -> bool:
        """Conditions in an operator's text that neither our checker nor our evaluator enforces."""
        formals, given = self.entry.attributes, {a.name: a for a in self.node.attribute}
        if {"axis", "broadcast"} <= formals.keys() and "axis" in given:  # it defines the broadcast dimensions
            return "broadcast" not in given or given["broadcast"].i != 1 or given["axis"].i < 0
        if "block_size" in given and given["block_size"].i:  # a blocked scale has the rank of the input
            return len({self.tensors[name].ndim for name in self.node.input if name}) > 1
        if (self.entry.operator, self.entry.version) in (("CategoryMapper", 1), ("LabelEncoder", 1)):
            needed = "default_int64" if self.tensors[self.node.input[0]].dtype.hasobject else "default_string"
            return needed not in given
        return False

    def finished(self) -> ModelProto:
        """The model, with just the inputs and outputs that the node still has, and no shape of an output."""
        graph, declared = self.model.graph, {info.name: info for info in self.model.graph.input}
        self.feeds = {name: value for name, value in self.feeds.items() if name in self.node.input}
        declared |= {
            name: helper.make_tensor_value_info(name, element_type(tensor).code, tensor.shape)
            for name, tensor in self.tensors.items()
        }
        outputs = [helper.make_empty_tensor_value_info(name) for name in self.node.output if name]
        graph.CopyFrom(helper.make_graph([self.node], graph.name, [declared[n] for n in self.feeds], outputs))
        return self.model


@dataclass(frozen=True)
class Search:
    """How many excused faults of a version were tried on how many variations, and what came of it."""

    faults: int = 0
    variations: int = 0
    refutations: tuple[str, ...] = ()


def search(root: Path, entry: OperatorVersion, excuses: Sequence[Excuse], draws: int, seed: int) -> Search:
    """A refutation gives the excuse of a fault that some variation catches, and that variation."""
    names = [fault.name for fault in faults_of(entry.triple)]
    excused = {name: excuse for excuse in excuses for name in names if excuse.covers(entry.triple, name)}
    if not excused:
        return Search()
    tried, found = {vector.name: vector for vector in _variations(root, entry, draws, seed)}, []
    for (_, name), catcher in try_faults(tried.values(), [entry.triple]).items():
        if name in excused:
            graph = one_line(" ".join(printer.to_text(tried[catcher].model.graph).split()), 600)
            found.append(
                f"[{excused[name].id}] excuses {entry.triple} '{name}', but this catches it: {graph}"
            )
    return Search(len(excused), len(tried), tuple(found))


def _variations(root: Path, entry: OperatorVersion, draws: int, seed: int) -> Iterator[Vector]:
    """Of so many draws, those that our checker accepts and for which our evaluator meets no open question."""
    path = root / f"{entry.triple}.json"
    ordinary = (v for v in read_vector_file(path) if not v.informative and "large" not in v.tags)
    seeds = [vector for vector in ordinary if len(vector.model.graph.node) == 1]
    seen = [attribute for vector in seeds for attribute in vector.model.graph.node[0].attribute]
    for draw in range(draws if seeds else 0):
        rng = random.Random(f"{entry.triple}/{seed}/{draw}")
        source = rng.choice(seeds)
        try:
            with warnings.catch_warnings(action="ignore"):
                content = _content(_Variation(source, entry, rng), seen)
        except Exception:  # most blind changes make no sense, and the evaluator says so in many ways
            continue
        if content:
            yield replace(source, id=f"{source.id}_draw_{draw}", content=content)


def _content(variation: _Variation, seen: Sequence[AttributeProto]) -> dict[str, object] | None:
    changes = [variation.omit_operand, variation.change_extent, variation.redraw]
    changes += [lambda: variation.change_attribute(seen)] * 2 * bool(variation.entry.attributes)
    for change in variation.rng.choices(changes, k=variation.rng.randint(1, 3)):
        change()
    model = variation.finished()
    errors = {found.code for found in check_model(model).diagnostics if found.severity == "error"}
    if errors - {"io-type-missing"} or variation.breaks_its_text():
        return None
    graph = RunnableGraph(model.graph, Environment.of(model))
    result = answer(graph, variation.feeds, Case(), informative=False, fresh=True)
    return None if result.questions else evaluation_content(model, [variation.feeds], [result.outputs])
