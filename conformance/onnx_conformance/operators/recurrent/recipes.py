"""RNN, GRU and LSTM."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from onnx_conformance.recipes import EVERY, NAN, Case, Const, RecipeBook, Subject
from onnx_conformance.recipes.pairs import Choice, pairs
from onnx_conformance.recipes.series import in_turn, name_of
from onnx_conformance.values import Array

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
    large: bool = False,
    **named: Any,
) -> Case:
    """A layer with the optional inputs `given`. `sizes` are the steps, the batch, the input and the hidden.

    Before version 7 the text does not transpose R, so there each gate's R is symmetric. The weights of a
    `large` layer shrink with the length of their sums, so that no gate saturates and no bound grows.
    """

    def draw(dims: Sequence[int], most: float, terms: int = 1) -> Array:
        if not large:
            return s.uniform(dims, -most, most)
        return s.repeating(dims, lambda base: s.spread(base, most / terms / 4, most / terms))

    steps, batch, width, hidden = sizes
    directions, gates = 2 if named.get("direction") == "bidirectional" else 1, GATES[s.op]
    r = draw((directions, gates, hidden, hidden), 0.5, 1 + hidden // 2)
    if s.version < 7 and symmetric:
        r = np.where(np.tri(hidden, dtype=bool), r, r.swapaxes(2, 3))
    weights = {
        "W": draw((directions, gates * hidden, width), 0.5, 1 + width // 8),
        "R": r.reshape(directions, gates * hidden, hidden),
        "B": draw((directions, 2 * gates * hidden), 0.5),
        "P": draw((directions, 3 * hidden), 0.5),
    }
    data = {name: draw((directions, batch, hidden), 1) for name in STATES}
    data["X"] = draw((steps, batch, width), 2)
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


_LAST = (False, True, True)
_OUTPUTS = {
    "all": (True, True, True),
    "y": (True,),
    "h": (False, True),
    "c": (False, False, True),
    "yh": (True, True),
    "yc": (True, False, True),
    "hc": _LAST,
}
# Relu could make the whole of a small result zero.
_WITHOUT_RELU = {"RNN": ["Sigmoid"], "GRU": ["Tanh", "Sigmoid"], "LSTM": ["Tanh", "Sigmoid", "Tanh"]}
_DIRECTIONS = {"": None, "reverse": "reverse", "both": "bidirectional"}
_FACTORS = {
    "direction": [*_DIRECTIONS],
    "lengths": ["", "full", "short"],
    "B": ["", "bias"],
    "initial_h": ["", "h0"],
    "clip": ["", "clip"],
    "activations": ["", "functions"],
    "weights": ["", "fed"],
    "steps": ["", "onestep"],
    "batch": ["", "onesample"],
    "hidden": ["", "oneunit"],
}
_OWN_FACTORS = {
    "RNN": {"outputs": ["all", "y", "h"]},
    "GRU": {"outputs": ["all", "y", "h"], "reset": ["", "linear"]},
    "LSTM": {"outputs": [*_OUTPUTS], "initial_c": ["", "c0"], "P": ["", "peep"]},
}


def _is_decided(c: Choice) -> bool:
    """The text does not say what Y holds past the end of a sequence, nor whether a cell state is clipped."""
    is_padded = c["lengths"] == "short" and (_OUTPUTS[c["outputs"]][0] or bool(c["steps"]))
    return not is_padded and not (c["clip"] and "P" in c and c["initial_c"] and not c["steps"])


def _combination(s: Subject, c: Choice, layout: int | None) -> Case:
    """A cell state stays within the clip for two steps from zero, or for one from a quarter."""
    steps = 1 if c["steps"] else 2 if c["clip"] else 3
    batch, hidden = 1 if c["batch"] else 2, 1 if c["hidden"] else 2
    lengths = {"full": [steps] * batch, "short": [1, 2][:batch]}.get(c["lengths"])
    forward, backward = _WITHOUT_RELU[s.op], ACTIVATIONS[s.op][0]
    case = _layer(
        s,
        [name for name in EVERYTHING if c.get(name)],
        sizes=(steps, batch, 2, hidden),
        outputs=_OUTPUTS[c["outputs"]],
        constant=not c["weights"],
        direction=_DIRECTIONS[c["direction"]],
        sequence_lens=s.tensor(lengths, "int32") if lengths else None,
        clip=0.5 if c["clip"] else None,
        activations=forward + backward * (c["direction"] == "both") if c["activations"] else None,
        linear_before_reset=1 if c.get("reset") else None,
        layout=layout,
    )
    if c.get("initial_c"):
        case.operands["initial_c"] /= 4
    return case.named(("batchfirst_" if layout else "") + name_of(c)).tagged("pairs")


@recipe(*RECURRENT, in_use=True, name="pairs")
def combinations(s: Subject) -> Iterator[Case]:
    """Every two choices of attribute, optional input, output and extent work together."""
    # Many runtimes refuse `layout` = 1, so it has a version of its own and takes no pair from them.
    layout = 1 if s.entry is not None and s.entry.is_current else None
    for choice in pairs(_FACTORS | _OWN_FACTORS[s.op], _is_decided, sample=2000):
        yield _combination(s, choice, layout)


@recipe(*RECURRENT, in_use=True)
def later_runs(s: Subject) -> Iterator[Case]:
    """Each run of one loaded model starts from its own initial state, with its own steps and batch."""

    def runs(given: Sequence[str], extents: Sequence[tuple[int, int]], **named: Any) -> Case:
        return in_turn(_layer(s, given, sizes=(*each, 2, 2), **named) for each in extents)

    same, varied = [(2, 2)] * 2, [(2, 2), (3, 3), (1, 1)]
    yield runs(["B"], same).named("from_zero")
    yield runs(EVERYTHING, same, constant=False).named("fed_weights")
    yield runs(EVERYTHING, varied, direction="bidirectional").named("both_directions")
    yield runs([], varied, direction="reverse", outputs=_LAST).named("reverse")
    states = {name: Const(s.uniform((1, 2, 2), -1, 1)) for name in STATES if s.has(name)}
    yield runs(["B"], [(2, 2), (1, 2)], **states).named("constant_state")
    joined = in_turn(
        _layer(s, STATES, outputs=_LAST, direction="bidirectional", sequence_lens=s.tensor(counts, "int32"))
        for counts in ([2, 1], [3, 3], [1, 2])
    )
    yield joined.named("lengths")


@recipe(*RECURRENT, in_use=True, name="large")
def real_size(s: Subject) -> Iterator[Case]:
    """At a real size, every input and hidden unit counts in every step of every sample."""

    def layer(*sizes: int, given: Sequence[str] = ("B", *STATES), **named: Any) -> Case:
        steps, batch, width, hidden = sizes
        return _layer(s, given, sizes=(steps, batch, width, hidden), large=True, **named).large()

    linear = 1 if s.op == "GRU" else None
    yield layer(2, 1, 19, 259, given=EVERYTHING).named("hidden")
    yield layer(2, 3, 1031, 16, constant=False, linear_before_reset=linear).named("input")
    yield layer(67, 1, 3, 5, direction="reverse").named("steps")
    yield layer(3, 35, 131, 67, direction="bidirectional", linear_before_reset=linear).named("all")
    yield layer(2, 19, 35, 35, given=["B"], clip=0.5).named("clip")
    counts = s.tensor(np.arange(131) % 7 % 4 + 1, "int32")
    yield layer(5, 131, 5, 32, direction="bidirectional", sequence_lens=counts, outputs=_LAST).named("batch")
