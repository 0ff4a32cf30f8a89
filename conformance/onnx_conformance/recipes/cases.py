"""What a recipe returns: one node, or a small graph, with its inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from onnx import FunctionProto, GraphProto, NodeProto, parser

from onnx_conformance.values import Array, Value

LOCAL = "local"  # the domain of a case's functions
ML_BESIDE = 3  # the version of ai.onnx.ml that a graph of the default domain imports


class Impossible(Exception):
    """A case that was derived by machine makes no valid model."""


@dataclass(frozen=True, eq=False)
class Const:
    """Data that is an initializer, as weights are, rather than a graph input."""

    value: Array


@dataclass(frozen=True, eq=False)
class Setting:
    """An operand that decides a shape, an axis or a mode: an initializer, except in a `dynamic` twin.

    A bare Python number or list is a setting of type int64, float32 or bool. With `fed` it is an input.
    """

    value: Array
    fed: bool = False


def as_setting(values: object) -> Setting:
    value = np.asarray(values)
    is_real = value.dtype.kind == "f" and value.size
    return Setting(value.astype(bool if value.dtype == bool else np.float32 if is_real else np.int64))


@dataclass(frozen=True, eq=False)
class Typed:
    """An input whose value does not show its type, such as `Typed(None, "optional(tensor(float))")`."""

    value: Value
    type: str


def subgraph(text: str) -> GraphProto:
    """A graph attribute in ONNX's text syntax: `body (int64 i, bool c) => (bool d, ...) {...}`."""
    return parser.parse_graph(text)


class AnyCase:
    """The options that both kinds of case have. Each method returns the case, so that calls chain."""

    def __init__(self) -> None:
        self.suffix = ""
        self.purpose: str | None = None
        self.opset: int | None = None
        self.question: str | None = None
        self.possible_questions: tuple[str, ...] = ()
        self.cancelled_questions: tuple[str, ...] = ()
        self.tags: tuple[str, ...] = ()
        self.requirements: tuple[str, ...] = ()
        self.traits: tuple[str, ...] = ()
        self.has_dynamic_twin = False
        self.signed_zero = False
        self.checker_is_wrong = False
        self.is_rewritable = False
        self.is_large = False
        self.states_extents = False
        self.later: tuple[AnyCase, ...] = ()

    def named(self, suffix: str, purpose: str | None = None) -> Self:
        """Tell one of a recipe's cases from the others; `purpose` replaces the recipe's docstring."""
        self.suffix, self.purpose = suffix, purpose
        return self

    def at(self, opset: int) -> Self:
        """Import this version of the default domain, for a subgraph or further nodes that need it."""
        self.opset = opset
        return self

    def asks(self, question: str | None) -> Self:
        """Make the vector informative, for the given open question."""
        self.question = question
        return self

    def may_ask(self, *questions: str) -> Self:
        """Make the vector informative wherever the evaluator meets one of these open questions."""
        self.possible_questions += questions
        return self

    def cancels(self, question: str) -> Self:
        """Stay normative though a node meets this open question, since every answer gives these outputs."""
        self.cancelled_questions += (question,)
        return self

    def tagged(self, *tags: str) -> Self:
        self.tags += tags
        return self

    def checks(self, *requirements: str) -> Self:
        """Cite requirements of Part 3 beside the operator version."""
        self.requirements += requirements
        return self

    def training(self) -> Self:
        """Mark a use of the operator that only training makes."""
        self.traits += ("training",)
        return self

    def also_dynamic(self) -> Self:
        """Add a twin in which the settings are graph inputs."""
        self.has_dynamic_twin = True
        return self

    def runs_on(self, *later: "AnyCase") -> Self:
        """Add a data set for each of these cases, which differ from this one only in what is fed.

        Their weights are ignored. An extent that differs becomes symbolic, and a setting that differs is fed.
        """
        self.later += later
        return self.tagged("later_runs").checks("evaluate.again")

    def large(self) -> Self:
        """Mark a case of a real size. Draw its tensors with `Subject.repeating`, to store them small."""
        self.is_large = True
        return self.tagged("large")

    def rewritable(self) -> Self:
        """Widen the bounds for an optimiser that regroups the arithmetic, or folds constants into others."""
        self.is_rewritable = True
        return self

    def with_extents(self) -> Self:
        """Declare the extents of the outputs though inference cannot find them, as exporters do."""
        self.states_extents = True
        return self

    def zeros_signed(self) -> Self:
        """Make the sign of a zero count."""
        self.signed_zero = True
        return self.checks("ieee.signed-zero")

    def despite_checker(self) -> Self:
        """Keep a conforming model that `onnx.checker` wrongly rejects. Say why in a comment."""
        self.checker_is_wrong = True
        return self


class Case(AnyCase):
    """One node. Positional arguments are its first inputs, and None leaves one out.

    A keyword names an attribute or an input, whichever the version has, so one case serves on both sides of
    the change that made `axes` an input. A keyword whose value is None is left out. A version that has no
    such attribute or input is passed over.
    """

    def __init__(self, *inputs: Any, **named: Any) -> None:
        super().__init__()
        self.inputs = inputs
        self.operands = {name: value for name, value in named.items() if value is not None}
        self.wanted: int | Sequence[bool] | None = None

    def outputs(self, wanted: int | Sequence[bool]) -> Self:
        """How many outputs the node names, or which. By default it names those that it must."""
        self.wanted = wanted
        return self


class Graph(AnyCase):
    """Nodes in ONNX's text syntax, the names of the outputs with spaces between, and the inputs by name."""

    def __init__(self, nodes: str | Sequence[NodeProto], outputs: str, /, **inputs: Any) -> None:
        super().__init__()
        self.nodes, self.output_names, self.inputs = nodes, outputs.split(), inputs
        self.local_functions: tuple[str | FunctionProto, ...] = ()
        self.dimensions: dict[str, Sequence[int | str | None]] = {}
        self.further_inputs: list[dict[str, Value]] = []

    def functions(self, *functions: str | FunctionProto) -> Self:
        """Local functions in the text syntax, with no header: `name <attribute> (x) => (y) {...}`.

        They are in the domain `local`, and import what the model does.
        """
        self.local_functions = functions
        return self

    def symbolic(self, **dimensions: Sequence[int | str | None]) -> Self:
        """Declare the shapes of inputs, with names or None for the dimensions that vary."""
        self.dimensions = dimensions
        return self

    def again(self, **inputs: Value) -> Self:
        """A further data set, in which these inputs have other values."""
        self.further_inputs.append(inputs)
        return self
