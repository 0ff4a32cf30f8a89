"""RNN, GRU and LSTM: one loop over directions and time, and a cell for each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from onnx_conformance.arithmetic import functions
from onnx_conformance.arithmetic.ball import Ball, constant, zeros
from onnx_conformance.arithmetic.combine import clip as clipped
from onnx_conformance.arithmetic.combine import concatenate, stack, where
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.sums import matmul
from onnx_conformance.operators.activations import definitions as elementwise
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.values import Array

Activation: TypeAlias = Callable[[Ball], Ball]
States: TypeAlias = tuple[Ball, ...]  # the hidden state, and for LSTM the cell state
Cell: TypeAlias = Callable[[Ball, States], States]

# Each function, with the parameters that it consumes and their defaults, which are float32 attributes.
_ACTIVATIONS: Mapping[str, tuple[Callable[..., Ball], Mapping[str, float]]] = {
    "relu": (elementwise.relu_of_ball, {}),
    "tanh": (functions.tanh, {}),
    "sigmoid": (functions.sigmoid, {}),
    "affine": (lambda x, alpha, beta: x * alpha + beta, {"alpha": 1.0, "beta": 0.0}),
    "leakyrelu": (elementwise.leaky_relu, {"alpha": float(np.float32(0.01))}),
    "thresholdedrelu": (elementwise.thresholded_relu, {"alpha": 1.0}),
    "scaledtanh": (lambda x, alpha, beta: functions.tanh(x * beta) * alpha, {"alpha": 1.0, "beta": 1.0}),
    "hardsigmoid": (elementwise.hard_sigmoid, {"alpha": float(np.float32(0.2)), "beta": 0.5}),
    "elu": (elementwise.elu, {"alpha": 1.0}),
    "softsign": (elementwise.softsign, {}),
    "softplus": (functions.softplus, {}),
}
# Whether each pass runs backward. The default of GRU-1 is misspelt.
_PASSES = {"forward": (False,), "foward": (False,), "reverse": (True,), "bidirectional": (False, True)}


@operator("RNN", 1, 7, 14, 22)
def rnn(
    x: Ball,
    w: Ball,
    r: Ball,
    b: Ball | None = None,
    sequence_lens: Array | None = None,
    initial_h: Ball | None = None,
    *,
    node: Node,
    **attributes: Any,
) -> tuple[Ball, ...]:
    layer = Layer(node, **attributes)

    def cell(gates: Sequence[Gate], activations: Sequence[Activation]) -> Cell:
        gate, (f,) = gates[0].affine(), activations
        return lambda x_t, states: (f(layer.limit(gate(x_t, states[0]))),)

    cells = list(map(cell, layer.gates(w, r, b, 1), layer.functions("Tanh")))
    return layer.run(cells, x, sequence_lens, r.shape[-1], initial_h)


@operator("GRU", 1, 3, 7, 14, 22)
def gru(
    x: Ball,
    w: Ball,
    r: Ball,
    b: Ball | None = None,
    sequence_lens: Array | None = None,
    initial_h: Ball | None = None,
    *,
    linear_before_reset: int = 0,
    node: Node,
    **attributes: Any,
) -> tuple[Ball, ...]:
    layer = Layer(node, **attributes)

    def cell(gates: Sequence[Gate], activations: Sequence[Activation]) -> Cell:
        update_gate, reset_gate, hidden_gate = (gate.affine() for gate in gates)
        (f, g), own = activations, gates[2]

        def step(x_t: Ball, states: States) -> States:
            (h,) = states
            update, reset = f(layer.limit(update_gate(x_t, h))), f(layer.limit(reset_gate(x_t, h)))
            if linear_before_reset:
                argument = matmul(x_t, own.w, reset * matmul(h, own.r, own.r_bias) + own.w_bias)
            else:
                argument = hidden_gate(x_t, reset * h)
            candidate = g(layer.limit(argument))
            return (_blend(candidate, h, update),)

        return step

    cells = list(map(cell, layer.gates(w, r, b, 3), layer.functions("Sigmoid", "Tanh")))
    return layer.run(cells, x, sequence_lens, r.shape[-1], initial_h)


@operator("LSTM", 1, 7, 14, 22)
def lstm(
    x: Ball,
    w: Ball,
    r: Ball,
    b: Ball | None = None,
    sequence_lens: Array | None = None,
    initial_h: Ball | None = None,
    initial_c: Ball | None = None,
    p: Ball | None = None,
    *,
    input_forget: int,
    node: Node,
    **attributes: Any,
) -> tuple[Ball, ...]:
    layer, hidden = Layer(node, **attributes), r.shape[-1]
    open_question("lstm-coupled-gates", input_forget)

    def cell(direction: int, gates: Sequence[Gate], activations: Sequence[Activation]) -> Cell:
        affine = [gate.affine() for gate in gates]  # input, output, forget, cell
        f, g, squash = activations
        peepholes = None if p is None else p[direction].reshape(3, hidden)

        def step(x_t: Ball, states: States) -> States:
            h, c = states

            def gate(position: int, seen: Ball) -> Ball:
                peep = None if peepholes is None else peepholes[position] * seen
                return f(layer.limit(affine[position](x_t, h, peep)))

            admit = gate(0, c)
            keep = 1 - admit if input_forget else gate(2, c)
            c = keep * c + admit * g(layer.limit(affine[3](x_t, h)))
            if layer.clip is not None:
                open_question("lstm-clip-of-cell", c.magnitude > layer.clip)
            return gate(1, c) * squash(c), c

        return step

    each = range(len(layer.passes)), layer.gates(w, r, b, 4), layer.functions("Sigmoid", "Tanh", "Tanh")
    return layer.run(list(map(cell, *each)), x, sequence_lens, hidden, initial_h, initial_c)


def _blend(a: Ball, b: Ball, t: Ball) -> Ball:
    """(1 - t)·a + t·b, or a + t·(b - a), which rounds the difference and its product."""
    return ((1 - t) * a + t * b).widened(2 * a.type.unit_roundoff * t.magnitude * (b.magnitude + a.magnitude))


@dataclass(frozen=True)
class Gate:
    """The transposed weights and the biases of one gate in one direction."""

    w: Ball
    r: Ball
    w_bias: Ball
    r_bias: Ball

    def affine(self) -> Callable[..., Ball]:
        """x·Wᵀ + h·Rᵀ + Wb + Rb + extra, as one sum whose terms may be taken in any order."""
        weights = concatenate([self.w, self.r, self.w_bias[None], self.r_bias[None]])

        def apply(x: Ball, h: Ball, extra: Ball | None = None) -> Ball:
            ones = constant(1, x.type).broadcast_to((x.shape[0], 2))
            return matmul(concatenate([x, h, ones], axis=1), weights, extra)

        return apply


@dataclass(frozen=True)
class Layer:
    """The attributes that the three operators share."""

    node: Node
    direction: str
    hidden_size: int | None = None
    activations: Sequence[str] | None = None
    activation_alpha: Sequence[float] = ()
    activation_beta: Sequence[float] = ()
    clip: float | None = None
    layout: int = 0
    output_sequence: int = 0  # it only says whether Y may be left out

    @property
    def passes(self) -> tuple[bool, ...]:
        if self.direction not in _PASSES:
            raise ValueError(f"direction {self.direction!r} is not forward, reverse or bidirectional")
        return _PASSES[self.direction]

    def gates(self, w: Ball, r: Ball, b: Ball | None, count: int) -> list[list[Gate]]:
        """The gates of each direction, in the order of the weights."""
        directions, hidden = len(self.passes), self.hidden_size or r.shape[-1]
        rows = (directions, count * hidden)
        b = zeros((directions, 2 * count * hidden), w.type) if b is None else b
        if w.shape[:-1] != rows or r.shape != (*rows, hidden) or b.shape != (directions, 2 * rows[1]):
            raise ValueError(f"W, R and B do not fit {directions} direction(s) and hidden size {hidden}")
        w = w.reshape(directions, count, hidden, w.shape[-1]).swapaxes(2, 3)
        r = r.reshape(directions, count, hidden, hidden).swapaxes(2, 3)
        b = b.reshape(directions, 2, count, hidden)
        if self.node.version < 7:
            open_question("recurrence-not-transposed", r.approx != r.approx.swapaxes(2, 3))
        return [
            [Gate(w[d, g], r[d, g], b[d, 0, g], b[d, 1, g]) for g in range(count)] for d in range(directions)
        ]

    def functions(self, *defaults: str) -> list[list[Activation]]:
        """The activations of each direction."""
        each, directions = len(defaults), len(self.passes)
        names = self.activations or defaults * directions
        if len(names) < each * directions:
            raise ValueError(f"{each * directions} activations are needed, not {len(names)}")
        supply = {"alpha": iter(self.activation_alpha), "beta": iter(self.activation_beta)}
        bound = [_activation(name, supply) for name in names]
        return [bound[d * each : (d + 1) * each] for d in range(directions)]

    def limit(self, x: Ball) -> Ball:
        return x if self.clip is None else clipped(x, -self.clip, self.clip)

    def run(
        self, cells: Sequence[Cell], x: Ball, lengths: Array | None, hidden: int, *initial: Ball | None
    ) -> tuple[Ball, ...]:
        """Y and the last of each state. A sequence that has ended keeps its state and gives zeros."""
        x = x.swapaxes(0, 1) if self.layout else x
        steps, batch, _ = x.shape
        lengths = np.full(batch, steps) if lengths is None else lengths
        if lengths.shape != (batch,) or np.any((lengths < 0) | (lengths > steps)):
            raise ValueError(f"sequence_lens must hold {batch} lengths from 0 to {steps}")
        open_question("recurrent-padding", (lengths == 0) | ((lengths < steps) & self.node.wants(0)))
        nothing = zeros((batch, hidden), x.type)
        sequences, finals = [], []
        for d, (cell, backward) in enumerate(zip(cells, self.passes, strict=True)):
            states = tuple(nothing if s is None else s[:, d] if self.layout else s[d] for s in initial)
            outputs = [nothing] * (steps + 1)  # one to spare, so that there is always something to stack
            for t in reversed(range(steps)) if backward else range(steps):
                running = (t < lengths)[:, None]
                pairs = zip(cell(x[t], states), states, strict=True)
                states = tuple(where(running, new, old) for new, old in pairs)
                outputs[t] = where(running, states[0], 0)
            sequences.append(stack(outputs)[:steps])
            finals.append(states)
        y = stack(sequences, axis=1)
        last = (stack(state, axis=self.layout) for state in zip(*finals, strict=True))
        return (y.transpose(2, 0, 1, 3) if self.layout else y, *last)


def _activation(name: str, supply: Mapping[str, Iterator[float]]) -> Activation:
    if name.lower() not in _ACTIVATIONS:
        raise ValueError(f"{name!r} is not one of the activation functions")
    function, defaults = _ACTIVATIONS[name.lower()]
    return partial(function, **{key: next(supply[key], default) for key, default in defaults.items()})
