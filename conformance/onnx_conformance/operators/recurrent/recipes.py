"""RNN, GRU and LSTM."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from onnx_conformance.recipes import EVERY, NAN, Case, Const, RecipeBook, Subject

recipe = RecipeBook(tag="recurrent")

RECURRENT = ("RNN", "GRU", "LSTM")
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
STATES = ("initial_h", "initial_c")
EVERYTHING = ("B", *STATES, "P")
# Functions that every implementation has, other than the defaults: one list for each direction.
ACTIVATIONS = {
    "RNN": (["Relu"], ["Sigmoid"]),
    "GRU": (["Tanh", "Relu"], ["Relu", "Sigmoid"]),
    "LSTM": (["Tanh", "Sigmoid", "Relu"], ["Relu", "Tanh", "Sigmoid"]),
}
# The optional functions, with their alpha and beta.
OPTIONAL_ACTIVATIONS: dict[str, tuple[list[float] | None, list[float] | None]] = {
    "Affine": ([0.5], [0.25]),
    "LeakyRelu": (None, None),
    "ThresholdedRelu": ([0.125], None),
    "ScaledTanh": ([0.75], [1.5]),
    "HardSigmoid": ([0.3], [0.4]),
    "Elu": ([0.7], None),
    "Softsign": (None, None),
    "Softplus": (None, None),
}


def _layer(
    s: Subject,
    given: Sequence[str] = ("B",),
    *,
    sizes: tuple[int, int, int, int] = (3, 2, 2, 3),
    outputs: Sequence[bool] = (True, True, True),
    constant: bool = True,
    symmetric: bool = True,
    **named: Any,
) -> Case:
    """A layer with the optional inputs `given`. `sizes` are the steps, the batch, the input and the hidden.

    Before version 7 the text does not transpose R, so there each gate's R is symmetric.
    """
    steps, batch, width, hidden = sizes
    directions, gates = 2 if named.get("direction") == "bidirectional" else 1, GATES[s.op]
    r = s.uniform((directions, gates, hidden, hidden), -0.5, 0.5)
    if s.version < 7 and symmetric:
        r = np.where(np.tri(hidden, dtype=bool), r, r.swapaxes(2, 3))
    weights = {
        "W": s.uniform((directions, gates * hidden, width), -0.5, 0.5),
        "R": r.reshape(directions, gates * hidden, hidden),
        "B": s.uniform((directions, 2 * gates * hidden), -0.5, 0.5),
        "P": s.uniform((directions, 3 * hidden), -0.5, 0.5),
    }
    data = {name: s.uniform((directions, batch, hidden), -1, 1) for name in STATES}
    data["X"] = s.uniform((steps, batch, width), -2, 2)
    if named.get("layout"):
        data = {name: value.swapaxes(0, 1).copy() for name, value in data.items()}
    inputs = {**data, **{name: Const(value) if constant else value for name, value in weights.items()}}
    chosen = {name: inputs[name] for name in ("X", "W", "R", *given) if s.has(name)}
    wanted = list(outputs[: 3 if s.op == "LSTM" else 2])
    while not wanted[-1]:
        wanted.pop()
    if wanted[0] and s.has("output_sequence"):
        named["output_sequence"] = 1
    return Case(**(chosen | {"hidden_size": hidden} | named)).outputs(wanted)


@recipe(*RECURRENT, types=EVERY)
def values(s: Subject) -> Case:
    """The default layer follows its equations, to the precision of the type."""
    if s.type.bits > 16:
        return _layer(s, sizes=(2, 2, 2, 3), constant=False)
    # The bounds of 16 bits are wide, so the sums are short and their main term keeps them far from zero.
    x, w = s.uniform((2, 3, 1), 1, 3), s.uniform((1, GATES[s.op], 1), 0.375, 0.5)
    return _layer(s, sizes=(2, 3, 1, 1), constant=False, X=x, W=w)


@recipe(*RECURRENT)
def inputs(s: Subject) -> Iterator[Case]:
    yield _layer(s, ()).named("none", "Biases and initial states that are left out are zero.")
    for name in (*STATES, "P"):
        if s.has(name):
            yield _layer(s, [name]).named(name.lower(), f"`{name}` applies with no other optional input.")
    yield _layer(s, EVERYTHING).named("all", "The optional inputs apply together.")
    yield _layer(s, hidden_size=None).named("no_hidden_size", "Without `hidden_size`, the weights give it.")


@recipe(*RECURRENT)
def outputs(s: Subject) -> Iterator[Case]:
    """An output does not depend on which others the node names."""
    yield _layer(s, outputs=(False, True)).named("last_hidden_only")
    if (s.op, s.version) != ("GRU", 1):
        yield _layer(s, outputs=(True,)).named("sequence_only")
    if s.op == "LSTM":
        yield _layer(s, outputs=(False, False, True)).named("last_cell_only")


@recipe(*RECURRENT)
def direction(s: Subject) -> Iterator[Case]:
    yield _layer(s, direction="forward").named("forward", "The forward direction may be named.")
    purpose = "A reverse pass starts at the last step, and Y stays in the order of X."
    yield _layer(s, EVERYTHING, direction="reverse").named("reverse", purpose)
    purpose = "Each direction has its own weights, states and place in the outputs."
    yield _layer(s, EVERYTHING, sizes=(2, 3, 2, 2), direction="bidirectional").named("both", purpose)


@recipe(*RECURRENT, since=14)
def layout(s: Subject) -> Iterator[Case]:
    """With `layout` = 1, the batch is the first axis of the data, the states and the outputs."""
    yield _layer(s, layout=1).named("forward").tagged("shape")
    case = _layer(s, EVERYTHING, sizes=(2, 2, 2, 2), layout=1, direction="bidirectional")
    yield case.named("both").tagged("shape")
    lengths = s.tensor([1, 3], "int32")
    case = _layer(s, STATES, outputs=(False, True, True), layout=1, sequence_lens=lengths)
    yield case.named("with_lengths").tagged("shape")


@recipe(*RECURRENT, types=EVERY, over="T1")
def lengths(s: Subject) -> Iterator[Case]:
    """The last state of a short sequence is that at its own end, where a reverse pass starts."""
    floats, short = replace(s, type=s.allows("T")[0]), s.tensor([2, 3, 1])
    for name in ("forward", "reverse", "bidirectional"):
        last = (False, True, True)
        yield _layer(
            floats, STATES, sizes=(3, 3, 2, 2), outputs=last, direction=name, sequence_lens=short
        ).named(name)
    yield _layer(floats, sequence_lens=s.tensor([3, 3])).named("full", "Full lengths change nothing.")
    purpose = "The text does not say what Y holds past the end of a sequence; here it is zero."
    case = _layer(floats, sequence_lens=s.tensor([1, 3]))
    yield case.named("padding", purpose).may_ask("recurrent-padding")


@recipe(*RECURRENT)
def clip(s: Subject) -> Iterator[Case]:
    """`clip` bounds the argument of each activation, biases included."""
    yield _layer(s, ("B", "initial_h", "P"), sizes=(2, 2, 2, 3), clip=0.5)
    yield _layer(s, sizes=(2, 2, 2, 2), clip=0.25, direction="bidirectional").named("both_directions")
    if s.op == "LSTM":
        purpose = "The text may or may not clip the cell state on its way into h; here it does not."
        yield _layer(s, STATES, clip=0.125).named("cell", purpose).may_ask("lstm-clip-of-cell")


@recipe(*RECURRENT)
def activations(s: Subject) -> Iterator[Case]:
    forward, backward = ACTIVATIONS[s.op]
    purpose = "The named functions replace the defaults, in order."
    yield _layer(s, EVERYTHING, activations=forward).named("first", purpose)
    yield _layer(s, EVERYTHING, activations=backward, direction="reverse").named("second", purpose)
    case = _layer(
        s, EVERYTHING, sizes=(2, 2, 2, 2), activations=forward + backward, direction="bidirectional"
    )
    yield case.named("both_directions", "Each direction has functions of its own.")


@recipe(*RECURRENT)
def optional_activation(s: Subject) -> Iterator[Case]:
    """Functions that an implementation need not have consume `activation_alpha` and `activation_beta`."""
    names = ["HardSigmoid", "LeakyRelu", "ScaledTanh"][: len(ACTIVATIONS[s.op][0])]
    alpha, beta = [0.3, 0.1, 0.75][: len(names)], [0.4, 1.5][: (len(names) + 1) // 2]
    case = _layer(s, activations=names, activation_alpha=alpha, activation_beta=beta)
    yield case.asks("recurrent-optional-activations")
    if s.op == "RNN" and s.entry is not None and s.entry.is_current:
        for name, (alphas, betas) in OPTIONAL_ACTIVATIONS.items():
            case = _layer(s, activations=[name], activation_alpha=alphas, activation_beta=betas)
            purpose = f"{name}, which an implementation need not have, follows its formula."
            yield case.named(name.lower(), purpose).asks("recurrent-optional-activations")


@recipe("GRU", since=3)
def linear_before_reset(s: Subject) -> Iterator[Case]:
    """With `linear_before_reset`, the reset gate scales the recurrence together with its bias."""
    yield _layer(s, EVERYTHING, linear_before_reset=1)
    yield _layer(s, STATES, linear_before_reset=2).named("no_bias")
    case = _layer(
        s, EVERYTHING, sizes=(2, 2, 2, 2), linear_before_reset=1, direction="bidirectional", clip=0.5
    )
    yield case.named("clipped_in_both_directions")


@recipe("LSTM")
def input_forget(s: Subject) -> Case:
    """The text does not say how the gates are coupled; here the forget gate is one minus the input gate."""
    return _layer(s, STATES, input_forget=1).may_ask("lstm-coupled-gates")


@recipe(*RECURRENT, until=6)
def asymmetric(s: Subject) -> Case:
    """The equations do not transpose R, as those of version 7 do; here it is transposed."""
    return _layer(s, symmetric=False).may_ask("recurrence-not-transposed")


@recipe(*RECURRENT)
def size(s: Subject) -> Iterator[Case]:
    yield _layer(s, EVERYTHING, sizes=(1, 1, 1, 1)).named("ones", "Axes of length one are all kept.")
    yield _layer(s, sizes=(5, 1, 2, 2)).named("five_steps", "The state is carried through every step.")
    hidden = 19 if s.op == "RNN" else 9
    case = _layer(s, STATES, sizes=(1, 1, 1, hidden), outputs=(False, True))
    yield case.named("wide", "Hidden units past the last full SIMD register are computed.")
    yield _layer(s, sizes=(2, 0, 2, 2)).named("no_batch", "An empty batch gives empty outputs.")


@recipe(*RECURRENT)
def special(s: Subject) -> Iterator[Case]:
    x = s.tensor([[[1], [0.5]], [[NAN], [-1]], [[0.25], [2]]])
    purpose = "NaN spreads to the later steps of its own sequence only."
    yield _layer(s, sizes=(3, 2, 1, 2), X=x).named("nan", purpose).checks("ieee.nan")
    x = s.tensor([[[2000], [-2000]]])
    purpose = "Arguments whose exponentials overflow saturate the activations."
    yield _layer(s, STATES, sizes=(1, 2, 1, 2), X=x).named("saturated", purpose)
