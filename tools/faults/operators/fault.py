"""A fault, and the evaluation of one node that it may change."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import count
from typing import Any, Literal

import numpy as np

from onnx_conformance.arithmetic.enclosures import Operand, map_tensors, value_of
from onnx_conformance.model.attributes import attribute_value
from onnx_conformance.model.catalogue import OperatorVersion
from onnx_conformance.operators.interpreter import Node, RunnableGraph, Scope, Step, Subgraph
from onnx_conformance.operators.registry import definitions
from onnx_conformance.values import Array
from tools.faults.operators.tables import data_position

Outputs = list[Any]
Change = Callable[[Array], Array]
Kind = Literal["plain", "size", "later run", "graph"]

# The stored result tells the kind of a fault by how its name opens.
OPENINGS: dict[Kind, str] = {"size": "at size, ", "later run": "in a later run, ", "graph": "in a graph, "}
_MOST_ITERATIONS = 100  # a loop that has lost its end gives no answer


def kind_of_fault(name: str) -> Kind:
    return next((kind for kind, opening in OPENINGS.items() if name.startswith(opening)), "plain")


@cache
def defaults_of(entry: OperatorVersion) -> dict[str, object]:
    stated = {name: a.default for name, a in entry.attributes.items() if a.default}
    return {name: attribute_value(default) for name, default in stated.items()}


def same(a: object, b: object) -> bool:
    """Whether two values are equal bit for bit."""
    if a is b:
        return True
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        if (a.dtype, a.shape) != (b.dtype, b.shape):
            return False
        return a.tolist() == b.tolist() if a.dtype == object else a.tobytes() == b.tobytes()
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(same, a, b))
    return type(a) is type(b) and a == b


class _Limited(Subgraph):
    @cached_property
    def _calls(self) -> Iterator[int]:
        return count()

    def __call__(self, *inputs: Operand) -> Outputs:
        if next(self._calls) > _MOST_ITERATIONS:
            raise TimeoutError("the loop does not end")
        return super().__call__(*inputs)


@dataclass(frozen=True, eq=False)
class Call:
    """One node with the values of its inputs. `given` has the attributes that the node itself states.

    `earlier` are the node's calls in the runs that the loaded model has had before.
    """

    entry: OperatorVersion
    inputs: tuple[Any, ...]
    given: Mapping[str, object]
    step: Step
    scope: Scope
    earlier: tuple["Call", ...] = ()

    @classmethod
    def of(cls, entry: OperatorVersion, step: Step, scope: Scope, earlier: tuple["Call", ...]) -> "Call":
        inputs = tuple(scope[name] if name else None for name in step.proto.input)
        given = {a.name: step.attributes[a.name] for a in step.proto.attribute if a.name in step.attributes}
        return cls(entry, inputs, given, step, scope, earlier)

    @cached_property
    def outputs(self) -> Outputs:
        """What the reference evaluator gives."""
        entry, proto = self.entry, self.step.proto
        definition = definitions()[entry.domain, entry.operator, entry.version]
        inputs, named = list(self.inputs), {i for i, name in enumerate(proto.input) if name}
        while inputs and inputs[-1] is None and len(inputs) - 1 not in named:
            inputs.pop()
        seed = {"seed": 1} if "seed" in entry.attributes else {}  # so that a score can be repeated
        attributes = {
            name: _Limited(value, self.scope) if isinstance(value, RunnableGraph) else value
            for name, value in {**defaults_of(entry), **seed, **self.given}.items()
        }
        if definition.wants_node:
            attributes["node"] = Node(proto, entry.version, self.scope, self.step.graph)
        return list(map_tensors(value_of, definition(inputs, attributes, list(map(bool, proto.output)))))

    @property
    def data(self) -> Any:
        """The operand whose elements the operator works on."""
        return self.inputs[data_position(self.entry)]

    def __getitem__(self, name: str) -> Any:
        """An attribute or an input, whichever the version has; None where there is no value."""
        if name in self.entry.attributes:
            return self.given.get(name, defaults_of(self.entry).get(name))
        position = self._position(name)
        return self.inputs[position] if position is not None and position < len(self.inputs) else None

    def but(self, **changes: object) -> "Call":
        """The call with other attributes or inputs. None leaves one out."""
        changes = {name: value for name, value in changes.items() if not same(self[name], value)}
        if not changes:
            return self
        inputs, given = list(self.inputs), dict(self.given)
        for name, value in changes.items():
            if name in self.entry.attributes:
                given[name] = value
            elif (position := self._position(name)) is not None:
                inputs += [None] * (position + 1 - len(inputs))
                inputs[position] = value
            else:
                raise KeyError(f"{self.entry.triple} has no attribute or input {name}")
        return replace(self, inputs=tuple(inputs), given={k: v for k, v in given.items() if v is not None})

    def on(self, inputs: Sequence[Operand]) -> "Call":
        return self if same(self.inputs, inputs) else replace(self, inputs=tuple(inputs))

    def with_input(self, position: int, value: Operand) -> "Call":
        return self.on([value if i == position else x for i, x in enumerate(self.inputs)])

    def with_data(self, data: Operand) -> "Call":
        return self.with_input(data_position(self.entry), data)

    def is_constant(self, position: int) -> bool:
        return self.step.proto.input[position] in self.step.graph.initializers

    def with_operands(self, change: Change) -> "Call":
        """The call with a change to every tensor among its inputs."""
        return self.on(changed(self.inputs, change))

    def _position(self, name: str) -> int | None:
        return next((i for i, formal in enumerate(self.entry.inputs) if formal.name == name), None)


Answer = Callable[[Call], Outputs]


@dataclass(frozen=True)
class OperatorFault:
    """A wrong implementation of one operator version. `name` completes "The implementation ..."."""

    name: str
    answer: Answer

    @cached_property
    def kind(self) -> Kind:
        return kind_of_fault(self.name)


@dataclass(frozen=True)
class Written:
    """A fault for each version of some operators that has the attributes and inputs in `needs`.

    Unless its kind is plain, only the latest version has it.
    """

    name: str
    operators: Collection[str]
    answer: Answer
    needs: Sequence[str] = ()
    since: int = 1
    until: int = 10**6

    def of_kind(self, kind: Kind) -> "Written":
        return replace(self, name=OPENINGS[kind] + self.name)

    def applies_to(self, entry: OperatorVersion) -> bool:
        if entry.operator not in self.operators or not (
            entry.is_current or kind_of_fault(self.name) == "plain"
        ):
            return False
        names = {*entry.attributes, *(formal.name for formal in entry.inputs)}
        return self.since <= entry.version <= self.until and names.issuperset(self.needs)


def changed(values: Sequence[Operand], change: Change) -> Outputs:
    """The values with a change to each tensor in them. The change keeps the element type."""
    return list(map_tensors(lambda tensor: np.asarray(change(tensor), dtype=tensor.dtype), list(values)))


def on_results(change: Change) -> Answer:
    return lambda call: changed(call.outputs, change)


def on_operands(change: Change) -> Answer:
    return lambda call: call.with_operands(change).outputs


def rewriting(name: str, rewrite: Callable[[Any], object]) -> Answer:
    """Misread one attribute or input, where it has a value."""

    def answer(call: Call) -> Outputs:
        value = call[name]
        if value is None:
            return call.outputs
        wrong = rewrite(value)
        if isinstance(value, np.ndarray):
            wrong = np.asarray(wrong, value.dtype)
        elif isinstance(wrong, np.ndarray | np.generic):
            wrong = wrong.tolist()
        return call.but(**{name: wrong}).outputs

    return answer


def setting(**values: object) -> Answer:
    """Use these values, whatever the node says."""
    return lambda call: call.but(**values).outputs
