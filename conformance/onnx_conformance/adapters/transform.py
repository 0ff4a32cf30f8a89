"""A function from model to model, such as an optimiser or a converter, tried as an implementation.

The model that comes out must be valid and keep its interface. The reference evaluator then runs it.
"""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np
from onnx import ModelProto, TypeProto, ValueInfoProto

from onnx_conformance.adapters.base import Adapter, Model, Run, import_object
from onnx_conformance.arithmetic.context import Unsupported
from onnx_conformance.checker.check import check_model
from onnx_conformance.checker.codes import RULES
from onnx_conformance.checker.findings import ModelRefused
from onnx_conformance.errors import InputError, MarshallingError
from onnx_conformance.evaluators.interface import fits, value_text
from onnx_conformance.evaluators.reference import ReferenceEvaluator
from onnx_conformance.formats.problems import suggestion
from onnx_conformance.model.interface import fed_inputs
from onnx_conformance.model.notation import known_extents, known_notation, type_text
from onnx_conformance.model.walking import all_nodes, call_key, function_key
from onnx_conformance.values import Value
from onnx_conformance.values.proto import tensor_to_proto

_IR_OF_PURE_INITIALIZERS = 4  # before it, every initializer is also an input


class TransformError(MarshallingError):
    """An `error`, and never an exclusion: a transform can always leave a model as it is."""


class Transform(Adapter):
    defaults: ClassVar[Mapping[str, str]] = {"constants": "off", "ignore": ""}

    def __init__(self, reference: str, options: Mapping[str, str]) -> None:
        self._function: Callable[[ModelProto], object] = import_object(reference)
        if not callable(self._function):
            raise InputError(f"{reference!r} is no function; name one as transform:MODULE:FUNCTION")
        package = sys.modules.get(reference.replace(":", ".").partition(".")[0])
        self.name, self.version = reference, str(getattr(package, "__version__", self.version))
        super().__init__(options)
        self._folding = self.choice("constants", {"off": False, "on": True})
        self._ignored = {code.strip() for code in self.settings["ignore"].split(",")} - {""}
        for code in self._ignored - RULES.keys():
            raise InputError(
                f"the option ignore lists codes of check-model, not {code!r}{suggestion(code, RULES)}"
            )

    def load(self, model: Model) -> Run:
        if not self._folding:
            return self._transformed(model.proto())

        def run(inputs: dict[str, Value]) -> Sequence[Value]:
            proto = model.proto()
            rest = _make_constant(proto, inputs)
            return self._transformed(proto)(rest)

        return run

    def _transformed(self, given: ModelProto) -> Run:
        """The function gets a copy, which it may change. What the model had wrong before is not its fault."""
        try:
            result = self._function(ModelProto.FromString(given.SerializeToString()))
        except (Exception, SystemExit) as error:
            raise TransformError(f"it raised {_with_cause(error)}") from None
        if not isinstance(result, ModelProto):
            raise TransformError(f"it returned {value_text(result)}, not a ModelProto")
        if errors := _errors(result):
            for code in sorted(errors.keys() - self._ignored - _errors(given).keys()):
                raise TransformError(f"its model is invalid: {code}: {errors[code]}")
        lost = set(map(function_key, given.functions)) - set(map(function_key, result.functions))
        for domain, name, _ in sorted(lost.intersection(map(call_key, all_nodes(result)))):
            raise TransformError(f"its model calls the function {domain}.{name}, but no longer defines it")
        for change in _interface_changes(given, result):
            raise TransformError(f"its model has another interface: {change}")

        def run(inputs: dict[str, Value]) -> Sequence[Value]:
            try:
                outputs: list[Value] = ReferenceEvaluator(result).run(None, inputs)
            except Unsupported:
                raise  # A refusal, since it is the reference that falls short.
            except Exception as error:
                raise TransformError(f"its model cannot be evaluated: {error}") from None
            for value, old, new in zip(outputs, given.graph.output, result.graph.output, strict=True):
                if fits(value, old.type) and not fits(value, new.type):
                    stated = f"output {new.name!r} as {type_text(new.type)}"
                    raise TransformError(f"its model declares {stated}, but gives {_shapes_text(value)}")
            return outputs

        return run


def _make_constant(model: ModelProto, inputs: Mapping[str, Value]) -> dict[str, Value]:
    """Turn the tensors among the inputs into initializers, and return the other inputs."""
    graph, rest = model.graph, dict(inputs)
    defaults = {tensor.name for tensor in graph.initializer}
    for position, declared in reversed(list(enumerate(graph.input))):
        value = inputs.get(declared.name)
        if (
            isinstance(value, np.ndarray)
            and declared.type.HasField("tensor_type")
            and declared.name not in defaults
        ):
            graph.initializer.append(tensor_to_proto(value, declared.name))
            del rest[declared.name], graph.input[position]
    model.ir_version = max(model.ir_version, _IR_OF_PURE_INITIALIZERS)
    return rest


def _with_cause(error: BaseException) -> str:
    """Optimisers wrap what a pass raises in errors that only name the pass."""
    chain = [error]
    while (cause := chain[-1].__cause__) and cause not in chain:
        chain.append(cause)
    return ", from ".join(f"{type(each).__name__}: {each}" for each in dict.fromkeys([error, chain[-1]]))


def _shapes_text(value: Value) -> str:
    return f"[{', '.join(map(_shapes_text, value))}]" if isinstance(value, list) else value_text(value)


def _errors(model: ModelProto) -> dict[str, str]:
    """A message for each code. Beyond what the checker knows, the evaluator has the last word."""
    try:
        diagnostics = check_model(model).diagnostics
    except ModelRefused:
        return {}
    return {found.code: found.message for found in reversed(diagnostics) if found.severity == "error"}


def _interface_changes(given: ModelProto, result: ModelProto) -> Iterator[str]:
    """An input must take all that it took. An output may be declared more or less exactly."""
    sides: dict[str, tuple[Sequence[ValueInfoProto], Sequence[ValueInfoProto]]] = {
        "input": (fed_inputs(given), fed_inputs(result)),
        "output": (given.graph.output, result.graph.output),
    }
    for role, (before, after) in sides.items():
        old_names, new_names = ([value.name for value in side] for side in (before, after))
        if old_names != new_names:
            yield f"the {role}s {old_names} have become {new_names}"
            continue
        for old, new in zip(before, after, strict=True):
            retyped = known_notation(old.type) not in (None, known_notation(new.type))
            if retyped or (role == "input" and _is_narrowed(old.type, new.type)):
                yield f"{role} {old.name!r} was {type_text(old.type)}, and is {type_text(new.type)}"


def _is_narrowed(old: TypeProto, new: TypeProto) -> bool:
    before, after = known_extents(old), known_extents(new)
    if before is None or after is None:
        return after is not None
    return len(before) != len(after) or any(b not in (None, a) for a, b in zip(before, after, strict=True))
