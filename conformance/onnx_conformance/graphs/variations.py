"""The neighbours of a pattern that differ from it at one node: in an operand, an attribute or a use.

Reported bugs lie one step from what an optimiser knows. Each function here looks at one node of the plain
pattern, and proposes neighbours. One that is no valid graph is dropped when it is tried.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from onnx_conformance.graphs.tracing import Hook, NodeCall, Role, Traced, Tracer
from onnx_conformance.model.attributes import attribute_value
from onnx_conformance.recipes.cases import Impossible
from onnx_conformance.values.types import FLOAT32

Calls = Sequence[tuple[NodeCall, tuple[Traced, ...]]]
Edit = Callable[[Tracer, Traced], Traced]

_BROADCASTING = {"Add", "Sub", "Mul", "Div", "Pow", "Sum", "Max", "Min", "Less", "Equal", "And", "Where"}
_SWAPPABLE = (_BROADCASTING - {"Where", "Pow"}) | {"MatMul", "Concat"}
_MOST_EDGES_IN_FULL = 4  # in a longer pattern, the kinds of idle node but Cast take turns


@dataclass(frozen=True)
class Neighbour:
    """`layouts` names the shapes of the input on which to try the hook, in order; "" is the pattern's own."""

    name: str
    purpose: str
    hook: Hook
    layouts: tuple[str, ...] = ("",)


def _at(site: str, hook: Hook) -> Hook:
    return lambda g, call: hook(g, call) if call.site == site else g.emit(call)


def _on_input(site: str, position: int, edit: Edit) -> Hook:
    def hook(g: Tracer, call: NodeCall) -> tuple[Traced, ...]:
        operand = call.inputs[position]
        assert operand is not None
        return g.emit(call.reading(position, edit(g, operand)))

    return _at(site, hook)


def _on_result(site: str, edit: Edit) -> Hook:
    def hook(g: Tracer, call: NodeCall) -> tuple[Traced, ...]:
        first, *others = g.emit(call)
        return edit(g, first), *others

    return _at(site, hook)


def _tensors(call: NodeCall) -> Iterator[tuple[int, Traced, str, str]]:
    """Each tensor that a node reads, with a name and with words for its place."""
    for position, value in enumerate(call.inputs):
        if value and isinstance(value.value, np.ndarray):
            words = f"input {position} of {call.entry.operator}"
            yield position, value, f"{call.site}_input_{position}", words


# Operands


def operand_neighbours(calls: Calls) -> Iterator[Neighbour]:
    seen: set[Traced] = set()
    for call, _ in calls:
        operator = call.entry.operator
        if operator in _SWAPPABLE and len(call.inputs) == 2:
            swap = _at(call.site, lambda g, c: g.emit(replace(c, inputs=c.inputs[::-1])))
            yield Neighbour(
                f"{call.site}_swapped", f"The inputs of {operator} are swapped.", swap, ("", "square")
            )
            if any(value and value.role == "fed" and seen for value in call.inputs):
                same = _at(call.site, lambda g, c: g.emit(replace(c, inputs=(_computed(c),) * 2)))
                yield Neighbour(
                    f"{call.site}_of_one_value", f"{operator} reads one value twice.", same, ("", "square")
                )
        for position, value, name, words in _tensors(call):
            if value in seen and value.type.is_float and value.role in (None, "fed"):
                untie = _on_input(call.site, position, Tracer.like)
                yield Neighbour(
                    f"{name}_untied", f"The {words} is another tensor than the one read before.", untie
                )
            elif value.role and (seen or value.role == "const"):
                yield from _leaf_neighbours(call, position, value, name, words)
            seen.add(value)


def _computed(call: NodeCall) -> Traced | None:
    return next((value for value in call.inputs if value and not value.role), call.inputs[0])


def _leaf_neighbours(
    call: NodeCall, position: int, leaf: Traced, name: str, words: str
) -> Iterator[Neighbour]:
    def step(
        suffix: str, purpose: str, edit: Callable[[Tracer, Traced, Traced], Traced], *layouts: str
    ) -> Neighbour:
        """`edit` is given the leaf, and the other input of the highest rank."""

        def hook(g: Tracer, call: NodeCall) -> tuple[Traced, ...]:
            own = call.inputs[position]
            assert own is not None
            other = max((v for v in call.inputs if v and v is not own), key=lambda v: v.ndim, default=own)
            return g.emit(call.reading(position, edit(g, own, other)))

        return Neighbour(
            f"{name}_{suffix}", f"The {words} {purpose}.", _at(call.site, hook), layouts or ("",)
        )

    def reshaped(
        shape: Callable[[Traced, Traced], Sequence[int]],
    ) -> Callable[[Tracer, Traced, Traced], Traced]:
        def edit(g: Tracer, old: Traced, other: Traced) -> Traced:
            new = tuple(shape(old, other))
            if new == old.shape:
                raise Impossible("nothing changes")
            drawn = np.full(new, old.array.flat[0]) if old.array.size == 1 else g.s.operands(new, old.type)
            return g.leaf(drawn, old.role or "const")

        return edit

    if leaf.role == "fed":
        yield step("constant", "is a constant", lambda _, v, __: _as(v, "const"))
    elif leaf.role == "const":
        yield step("fed", "is no constant", lambda _, v, __: _as(v, "fed"))
    if call.entry.operator == "Gemm" and position == 2:
        yield step("column", "is a column", reshaped(lambda _, a: (a.extent(0), 1)), "square")
        yield step("scalar", "is a scalar", reshaped(lambda *_: ()))
    if not leaf.type.is_float:
        return
    if not leaf.ndim and leaf.role == "const":
        yield step("other_value", "has another value", lambda g, v, _: g.literal(_other(v), v.type))
        if call.entry.operator == "Pow" and position:  # an even power stays even, and so has a root
            yield step("greater_by_2", "is greater by 2", lambda g, v, _: g.literal(v.array + 2, v.type))
    if call.entry.operator not in _BROADCASTING:
        return
    ones = reshaped(lambda own, other: (1,) * (other.ndim + 1 - own.ndim) + own.shape)
    yield step("higher_rank", "raises the rank of the result", ones)
    if not leaf.ndim:
        yield step("by_element", "has its value in the first position only", _by_element)
        return
    yield step(
        "wider",
        "adds an axis to the result",
        reshaped(lambda own, other: (2, *(1,) * (other.ndim - own.ndim), *own.shape)),
    )
    yield step(
        "widens_unit", "widens an axis of extent 1", reshaped(lambda own, _: (*own.shape[:-1], 3)), "unit"
    )
    yield step("scalar", "has one element", reshaped(lambda own, _: (1,) * own.ndim))
    across = reshaped(lambda own, other: (other.extent(-2), 1) if own.ndim == 1 else (other.extent(-1),))
    yield step("other_axis", "varies along another axis", across, "square", "")
    yield step("full", "is not broadcast", reshaped(lambda _, other: other.shape))


def _as(leaf: Traced, role: Role) -> Traced:
    leaf.role = role
    return leaf


def _by_element(g: Tracer, scalar: Traced, other: Traced) -> Traced:
    return g.literal([float(scalar.array)] + [_other(scalar)] * (other.extent(-1) - 1), scalar.type)


def _other(scalar: Traced) -> float:
    """An exponent of 2 becomes 3, so that a negative base still has a power."""
    return float(scalar.array) * 1.5 or 0.5


def omission_neighbours(calls: Calls) -> Iterator[Neighbour]:
    for call, _ in calls:
        for position, _, name, words in _tensors(call):
            if (
                position < len(call.entry.inputs)
                and call.entry.inputs[position].optional
                and call.entry.operator != "Loop"
            ):
                yield Neighbour(
                    f"{name}_omitted", f"The {words} is left out.", _at(call.site, _without(position))
                )
                if position == len(call.inputs) - 1 and not set(call.keywords) - set(call.entry.attributes):
                    purpose = (
                        f"{call.entry.operator} stands in a function, whose call leaves out its last input."
                    )
                    yield Neighbour(f"{name}_omitted_in_call", purpose, _at(call.site, _omitted_in_call))


def _without(position: int) -> Hook:
    return lambda g, call: g.emit(call.reading(position, None))


def _omitted_in_call(g: Tracer, call: NodeCall) -> tuple[Traced, ...]:
    return g.function(lambda: g.emit(replace(call, inputs=call.inputs[:-1])), spare_input=True)


# Attributes and settings


def attribute_neighbours(calls: Calls) -> Iterator[Neighbour]:
    """Each attribute away from the value that a fusion assumes: at one node, and at all like it."""
    for call, _ in calls:
        operator = call.entry.operator
        alike = [other for other, _ in calls if other.entry is call.entry and other.keywords == call.keywords]
        for name, label, value in _alternatives(call):
            purpose = f"has `{name}` = {value}." if value is not None else f"leaves `{name}` out."
            one = _stating({call.site}, name, value)
            yield Neighbour(
                f"{call.site}_{name.lower()}_{label}", f"{operator} {purpose}", one, ("square", "")
            )
            if len(alike) > 1 and call is alike[0]:
                every = _stating({other.site for other in alike}, name, value)
                yield Neighbour(
                    f"every_{call.site}_{name.lower()}_{label}",
                    f"Every {operator} {purpose}",
                    every,
                    ("square", ""),
                )


def group_neighbours(calls: Calls) -> Iterator[Neighbour]:
    """A runtime has other kernels for a grouped convolution, and they may lack what is fused into it."""

    def grouped(groups: Callable[[int], int], g: Tracer, call: NodeCall) -> tuple[Traced, ...]:
        weights = call.inputs[1]
        assert weights is not None
        group = groups(weights.extent(1))
        narrow = g.leaf(weights.array[:, : weights.extent(1) // group], "const")
        return g.emit(call.reading(1, narrow).stating("group", group))

    for call, _ in [pair for pair in calls if pair[0].entry.operator == "Conv"][-1:]:
        if (weights := call.inputs[1]) and weights.role == "const" and "group" not in call.keywords:
            for name, groups in (("in_two_groups", lambda _: 2), ("depthwise", lambda channels: channels)):
                hook, purpose = _at(call.site, partial(grouped, groups)), f"Conv is {name.replace('_', ' ')}."
                yield Neighbour(f"{call.site}_{name}", purpose, hook, ("channels_16", ""))


def _stating(sites: set[str], name: str, value: object) -> Hook:
    return lambda g, call: g.emit(call.stating(name, value) if call.site in sites else call)


def _alternatives(call: NodeCall) -> Iterator[tuple[str, str, object]]:
    first = call.inputs[0] if call.inputs else None
    rank = first.ndim if first and isinstance(first.value, np.ndarray) else 0
    defaults = {name: a.default and attribute_value(a.default) for name, a in call.entry.attributes.items()}
    for name, value in (defaults | dict(call.keywords)).items():
        if not isinstance(value, Traced):
            for label, other in _others(call.entry.operator, name, value, rank).items():
                if other != value:
                    yield name, label, other


def _others(operator: str, name: str, value: object, rank: int) -> dict[str, object]:
    spatial = rank - 2
    stated = value if isinstance(value, list) else []
    if operator == "Unsqueeze":
        rank += len(stated)
    match name:
        case "axis" if isinstance(value, int) and rank > 1 and not operator.endswith("Linear"):
            return {"other": (value - 1) % rank, "other_sign": value - rank if value >= 0 else value + rank}
        case "axes" if stated and rank > 1:
            others: dict[str, object] = {"other": [(axis - 1) % rank for axis in stated]}
            others["other_sign"] = [axis - rank if axis >= 0 else axis + rank for axis in stated]
            if operator.startswith("Reduce"):
                others |= {"two": [-2, -1], "omitted": None}
            return others
        case "perm":
            return {"identity": list(range(rank)), "other": [*stated[1:], *stated[:1]], "omitted": None}
        case (
            "keepdims"
            | "transA"
            | "transB"
            | "ceil_mode"
            | "count_include_pad"
            | "select_last_index"
            | "largest"
        ):
            return {"flipped": int(not value)}
        case "alpha" | "beta" | "epsilon" if isinstance(value, float):
            return {"other": 0.75}
        case "strides" | "dilations":
            return {"2": [2] * spatial}
        case "pads" if operator != "Pad":
            return {"uneven": [1] * spatial + [0] * spatial}
        case "pads":
            return {"negative": [*stated[:-1], -1], "first_axis": [1, *stated[1:]]}
        case "auto_pad":
            return {"same": "SAME_LOWER"}
        case "mode" if operator == "Pad":
            return {"edge": "edge"}
        case "mode" if operator == "Resize":
            return {"other": "linear" if value == "nearest" else "nearest"}
        case "steps":
            return {"2": [2] * len(stated)}
        case "starts":
            return {"later": [start + 1 for start in stated]}
        case "approximate":
            return {"tanh": "tanh"}
    return {}


def setting_neighbours(calls: Calls) -> Iterator[Neighbour]:
    """Each input that decides a shape or an axis, where it is no initializer."""
    ways: dict[str, tuple[str, Callable[[Tracer, Traced], Traced]]] = {
        "fed": ("is an input of the graph", lambda _, v: _as(v, "fed setting")),
        "reshaped": ("comes from a Reshape", _through_reshape),
        "computed": ("is computed from the shape of an input", _from_shape),
    }
    for call, _ in calls:
        for name, value in call.keywords.items():
            if name not in call.entry.attributes and isinstance(value, list):
                for label, (words, edit) in ways.items():
                    if label == "fed" or name not in ("axes", "steps"):
                        purpose = f"The input `{name}` of {call.entry.operator} {words}."
                        yield Neighbour(
                            f"{call.site}_{name}_{label}", purpose, _at(call.site, _setting(name, edit))
                        )


def _setting(name: str, edit: Edit) -> Hook:
    return lambda g, call: g.emit(call.stating(name, edit(g, g.setting(call.keywords[name]))))


def _through_reshape(g: Tracer, setting: Traced) -> Traced:
    g.states_extents = True
    return g.Reshape(g.leaf(setting.array.reshape(-1, 1), "fed setting"), shape=[setting.extent(0)])


def _from_shape(g: Tracer, setting: Traced) -> Traced:
    """The greatest element is the extent of another input, and the others are joined to it."""
    at = int(np.argmax(setting.array))
    if setting.type.is_float or not 0 < setting.array[at] < 100:
        raise Impossible("no extent can state this")
    extent = g.Gather(g.Shape(g.fed(1, int(setting.array[at]))), g.setting([1]))
    before, after = setting.array[:at], setting.array[at + 1 :]
    return g.Concat(
        *[g.setting(before)] * bool(before.size), extent, *[g.setting(after)] * bool(after.size), axis=0
    )


# Nodes that do nothing, and further uses

_IDLE: dict[str, tuple[str, Edit]] = {
    "cast": ("A Cast to the same type", lambda g, v: g.Cast(v, to=v.type)),
    "transpose": ("A Transpose that moves nothing", lambda g, v: g.Transpose(v, perm=list(range(v.ndim)))),
    "identity": ("An Identity", lambda g, v: g.Identity(v)),
    "reshape": ("A Reshape to the same shape", lambda g, v: g.Reshape(v, shape=list(v.shape))),
}


def idle_neighbours(calls: Calls) -> Iterator[Neighbour]:
    edges = [
        (call, position, value, name, words)
        for call, _ in calls
        for position, value, name, words in _tensors(call)
        if value.ndim > 1 or (value.ndim and value.role != "const")
    ]
    for number, (call, position, value, name, words) in enumerate(edges):
        kinds = list(_IDLE)
        if len(edges) > _MOST_EDGES_IN_FULL:
            kinds = [kinds[0], kinds[1 + number % 3]]
        for kind in kinds:
            node, edit = _IDLE[kind]
            yield Neighbour(
                f"{kind}_before_{name}",
                f"{node} stands before {words}.",
                _on_input(call.site, position, edit),
            )
        if value.role == "fed" and call is not calls[0][0]:
            purpose = f"A Cast to the same type of {words} is the first node."
            yield Neighbour(f"early_cast_of_{name}", purpose, _on_input(call.site, position, _early_cast))
    last = calls[-1][0]
    for kind in ("cast", "transpose"):
        node, edit = _IDLE[kind]
        yield Neighbour(f"{kind}_at_end", f"{node} stands at the end.", _on_result(last.site, edit))


def _early_cast(g: Tracer, value: Traced) -> Traced:
    cast = g.Cast(value, to=value.type)
    g.hoist()
    return cast


def use_neighbours(calls: Calls) -> Iterator[Neighbour]:
    """An inner value that something else needs cannot vanish into a fused node."""
    uses: dict[str, tuple[str, Callable[[Tracer, Traced], Traced | None]]] = {
        "is_output": ("is an output too", lambda _, v: v),
        "read_twice": ("is read by a further node", _reader),
        "captured": (
            "is read inside a subgraph too",
            lambda g, v: g.branch(g.flag(), lambda: _reader(g, v), lambda: _reader(g, v))[0],
        ),
        "read_in_vain": ("is read by a node whose result nothing reads", lambda g, v: _reader(g, v) and None),
    }
    inner = [
        call
        for call, (first, *_) in calls[:-1]
        if not call.in_subgraph and isinstance(first.value, np.ndarray)
    ]
    for number, call in enumerate(inner):
        for label in ("is_output", "read_twice", "captured", "read_in_vain"):
            if label != "read_in_vain" or number == 0:
                words, use = uses[label]
                purpose = f"The result of {call.entry.operator} {words}."
                yield Neighbour(f"{call.site}_{label}", purpose, _on_result(call.site, _used(use)))


def _reader(g: Tracer, value: Traced) -> Traced:
    return g.Neg(value) if value.type.is_float and value.type.bits >= 16 else g.Cast(value, to=FLOAT32)


def _used(use: Callable[[Tracer, Traced], Traced | None]) -> Edit:
    def edit(g: Tracer, value: Traced) -> Traced:
        if output := use(g, value):
            g.further_outputs.append(output)
        return value

    return edit
