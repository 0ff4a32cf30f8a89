"""Optimisers and gradients."""

from collections.abc import Iterator
from typing import Any

from tools.recipes.kit import EVERY, Case, Graph, Subject, recipe

OPTIMISERS = ("Momentum", "Adagrad", "Adam")
_ATTRIBUTES: dict[str, dict[str, Any]] = {
    "Momentum": {"alpha": 0.9, "beta": 0.7, "mode": "nesterov", "norm_coefficient": 0.3},
    "Adagrad": {"decay_factor": 0.3, "epsilon": 0.5, "norm_coefficient": 0.3},
    "Adam": {
        "alpha": 0.6,
        "beta": 0.7,
        "epsilon": 0.5,
        "norm_coefficient": 0.3,
        "norm_coefficient_post": 0.25,
    },
}
_GRADIENT = "ai.onnx.preview.training.Gradient"


def _update(s: Subject, count: int, shapes: list[Any], **attributes: Any) -> Case:
    signed = [s.numbers(shape) for _ in range(2 if s.op == "Adagrad" else 3) for shape in shapes]
    tensors = signed + [abs(s.numbers(shape)) for shape in shapes if s.op != "Momentum"]
    case = Case(s.tensor(0.7), s.tensor(count, "int64"), *tensors, **attributes)
    return case.outputs(len(tensors) - len(shapes)).training()


@recipe(*OPTIMISERS, types=EVERY)
def update(s: Subject) -> Iterator[Case]:
    """One iteration follows the pseudocode, for each tensor by itself."""
    given = _ATTRIBUTES[s.op]
    plain = given | {"mode": "standard"} if s.op == "Momentum" else {}
    yield _update(s, 3, [5], **plain).named("plain")
    yield _update(s, 0, [5], **plain).named("first")
    yield _update(s, 2, [5], **given).named("with_attributes")
    yield _update(s, 1, [(2, 2), 3], **given).named("two_tensors")


@recipe("Gradient", types=EVERY, over="T2")
def chain(s: Subject) -> Graph:
    """The gradients are taken at the node's inputs, which need not be the tensors that it names."""
    nodes = f'p = Mul (a, b) y = Add (p, a) da, db = {_GRADIENT} <xs = ["a", "b"], y = "y"> (a, c)'
    return Graph(nodes, "y da db", a=s.numbers(()), b=s.numbers(()), c=s.numbers(())).training()


@recipe("Gradient", types=EVERY)
def constant(s: Subject) -> Graph:
    """A tensor of any type may be an input that is not differentiated."""
    nodes = "n = Size (z) k = Cast <to = 1> (n) y = Mul (x, k) "
    nodes += f'dx = {_GRADIENT} <xs = ["x"], zs = ["z"], y = "y"> (x, z)'
    return Graph(nodes, "dx", x=s.numbers((), "float32"), z=s.data(3)).training()


@recipe("Adagrad", "Adam")
def tiny_gradient(s: Subject) -> Case:
    """The default epsilon shows beside a gradient of its own size."""
    states = [s.tensor([0, 0])] * (1 if s.op == "Adagrad" else 2)
    case = Case(s.tensor(0.7), s.tensor(0, "int64"), s.numbers(2), s.tensor([2e-6, -3e-5]), *states)
    return case.outputs(1 + len(states)).training()
