"""Operators that run subgraphs."""

from collections.abc import Iterator, Sequence

from onnx_conformance.recipes import Case, Const, Graph, RecipeBook, Subject, Typed, subgraph
from onnx_conformance.recipes.movement import FEW, Draw, axes_of_a_square, moves_data
from onnx_conformance.recipes.pairs import pairs
from onnx_conformance.recipes.series import in_turn, name_of
from onnx_conformance.values import Array

recipe = RecipeBook(tag="control")

_WITH_ARITHMETIC = 9  # the first operator set in which integers compare and every operand broadcasts


def _declared(s: Subject, *shape: int | str) -> str:
    """The subject's tensor type in the text syntax."""
    return s.type.onnx_name + (f"[{','.join(map(str, shape))}]" if shape else "")


def _truth(s: Subject, value: object) -> Array:
    return s.tensor(value, "bool")


def _whole(s: Subject, *shape: int) -> Array:
    """Small whole numbers, on which a body's arithmetic is exact."""
    return s.integers(shape, 1, 99)


def _if(declared: str, then: str, otherwise: str, other_declared: str | None = None) -> str:
    """An If node from `cond` to `y`, whose branches each compute one expression."""
    return f"""y = If(cond) <
        then_branch = yes () => ({declared} t) {{ t = {then} }},
        else_branch = no () => ({other_declared or declared} e) {{ e = {otherwise} }}>"""


def _both_ways(s: Subject, nodes: str, outputs: str = "y", **inputs: object) -> Graph:
    return Graph(nodes, outputs, cond=_truth(s, True), **inputs).again(cond=_truth(s, False))


@moves_data(recipe, "If", over="V")
def if_(s: Subject, draw: Draw, n: int) -> Graph:
    """The chosen branch passes on a value of the enclosing graph."""
    nodes = _if(_declared(s, n), "Identity(a)", "Identity(b)")
    return Graph(nodes, "y", cond=_truth(s, s.type.code % 2), a=draw((n,)), b=draw((n,)))


@recipe("If", over="V")
def branch(s: Subject) -> Iterator[Graph]:
    a, b, opset = _whole(s, 2), _whole(s, 2), max(s.version, _WITH_ARITHMETIC)
    choice = _if("float[2]", "Identity(a)", "Identity(b)")
    yield _both_ways(s, choice, a=a, b=b).named(
        "each_run", "Each run takes the branch that its condition names."
    )
    for value in (True, False):
        fixed = Graph(choice, "y", cond=value, a=a, b=b)
        yield fixed.named(f"constant_{value}".lower(), "The condition may be an initializer.")
    boxed = Graph(choice, "y", cond=_truth(s, [[False]]), a=a, b=b)
    yield boxed.named("condition_rank_2", "The condition may be any tensor of one element.")
    scalars = _both_ways(s, _if("float", "Identity(a)", "Identity(b)"), a=s.data(()), b=s.data(()))
    yield scalars.named("rank_0", "A scalar leaves a branch as a scalar.")
    constants = _if(
        "float[2]", "Constant <value = float[2] {1, 2}> ()", "Constant <value = float[2] {3, 4}> ()"
    )
    yield _both_ways(s, constants).named("constants", "A branch need read nothing.")
    two = """y, z = If(cond) <
        then_branch = yes () => (float[2] p, int64[1] q) { q = Shape(a) p = Add(a, b) },
        else_branch = no () => (float[2] q, int64[1] p)
            { q = Sub(a, b) p = Constant <value = int64[1] {7}> () }>"""
    outputs = _both_ways(s, two, "y z", a=a, b=b).at(opset)
    yield outputs.named("outputs", "Outputs of any types are matched by position, whatever their names.")
    inner = """If(inner) <
        then_branch = sum () => (float[2] p) { p = Add(a, b) },
        else_branch = difference () => (float[2] q) { q = Sub(a, b) }>"""
    nested = _both_ways(s, _if("float[2]", inner, "Neg(a)"), inner=_truth(s, False), a=a, b=b).at(opset)
    yield nested.again(inner=_truth(s, True)).named(
        "nested", "An inner branch reads values from two graphs out."
    )
    guarded = _if("float", "Gather(a, i)", "Constant <value = float {0}> ()")
    lazy = Graph(guarded, "y", cond=_truth(s, True), a=a, i=s.tensor(1, "int64"))
    lazy.again(cond=_truth(s, False), i=s.tensor(9, "int64"))
    yield lazy.named(
        "untaken", "The branch that is not taken does not run, so its index may be out of range."
    )
    if s.version >= 11:
        shapes = _both_ways(s, _if("float[2]", "Identity(a)", "Identity(b)", "float[0]"), a=a, b=s.data(0))
        yield shapes.named("shapes_differ", "The branches may give different shapes.")


@recipe("If", types=FEW, over="V", since=13, name="container")
def if_container(s: Subject) -> Iterator[Graph]:
    tensor, a, b = _declared(s, 2), s.data(2), s.data(2)
    sequences = _if(f"seq({tensor})", "SequenceConstruct(a, b)", "SequenceConstruct(b)")
    yield _both_ways(s, sequences, a=a, b=b).named(
        "sequence", "The branches may give sequences of any length."
    )
    if s.version >= 16:
        optionals = _if(f"optional({tensor})", "Optional(a)", f"Optional <type = {tensor}> ()")
        yield _both_ways(s, optionals, a=a).named("optional", "One branch's optional may be absent.")


@moves_data(recipe, "Loop", over="V")
def loop(s: Subject, draw: Draw, n: int) -> Case:
    """Two carried values change places in each iteration, and a scan output records the first."""
    t = _declared(s, n)
    body = subgraph(f"""body (int64 i, bool c, {t} a, {t} b) => (bool d, {t} p, {t} q, {t} r)
        {{ d = Identity(c) p = Identity(b) q = Identity(a) r = Identity(a) }}""")
    return Case(3, True, draw((n,)), draw((n,)), body=body).outputs(3)


def _doubling(s: Subject, trips: str, cond: str, outputs: str = "y all", /, **inputs: object) -> Graph:
    """A loop that doubles x, and whose body says to go on while the result is below 20."""
    recorded = ", float seen" if "all" in outputs else ""
    nodes = f"""{outputs.replace(" ", ", ")} = Loop({trips}, {cond}, x) <
        body = body (int64 i, bool c, float v) => (bool d, float w{recorded}) {{
            w = Add(v, v) bound = Constant <value = float {{20}}> () d = Less(w, bound)
            {"seen = Identity(v)" if recorded else ""} }}>"""
    return Graph(nodes, outputs, x=s.tensor(3), **inputs).at(max(s.version, _WITH_ARITHMETIC))


@recipe("Loop", over="V")
def ends(s: Subject) -> Iterator[Graph]:
    omitted = '""'
    counted = _doubling(s, "M", "cond", M=2, cond=True).also_dynamic()
    yield counted.named("by_count", "The trip count ends a loop whose condition still holds.")
    stopped = _doubling(s, "M", "cond", M=2**32 + 1, cond=True).again(x=s.tensor(1))
    yield stopped.named("by_condition", "The iteration that yields false is the last, and its outputs count.")
    unlimited = _doubling(s, omitted, "cond", cond=True).again(x=s.tensor(50))
    yield unlimited.named("without_count", "Without a trip count, the condition alone ends the loop.")
    yield _doubling(s, "M", omitted, M=2).named(
        "without_condition", "A trip count alone makes a counted loop."
    )
    ignored = _doubling(s, "M", omitted, "y", M=5)
    yield ignored.named(
        "body_condition_ignored", "Without the input `cond`, what the body yields is ignored."
    )
    never = _doubling(s, "M", "cond", "y", M=0, cond=True)
    yield never.named("no_trips", "After no iteration a carried value is its initial value.")
    refused = _doubling(s, "M", "cond", "y", M=3, cond=_truth(s, False))
    yield refused.named("false_at_first", "A condition that is false at first allows no iteration.")
    unscanned = _doubling(s, "M", "cond", M=0, cond=True).asks("scan-output-without-iterations")
    yield unscanned.named("no_trips_scanned", "After no iteration a scan output is empty.")


def _counted(s: Subject, outputs: str, carried: str, body: str, **inputs: object) -> Graph:
    """A loop of three iterations. `carried` continues the list of its inputs."""
    nodes = f"{outputs.replace(' ', ', ')} = Loop(M, cond{carried}) <body = {body}>"
    return Graph(nodes, outputs, M=3, cond=True, **inputs).at(max(s.version, _WITH_ARITHMETIC))


@recipe("Loop", over="V", name="body")
def loop_body(s: Subject) -> Iterator[Graph]:
    numbered = """body (int64 i, bool c, float[2] v) => (bool d, float[2] w, int64 n, bool held)
        { d = Identity(c) w = Add(v, step) n = Identity(i) held = Identity(c) }"""
    summed = _counted(s, "y numbers conditions", ", x", numbered, x=s.numbers(2), step=s.numbers(2))
    yield summed.named("inputs", "The body sees the iteration number from 0, the condition and outer values.")
    grow = """body (int64 i, bool c, float[N] v) => (bool d, float[K] w)
        { d = Identity(c) w = Concat <axis = 0> (v, more) }"""
    growing = _counted(s, "y", ", x", grow, x=s.data(0), more=s.data(2)).symbolic(x=["length"])
    yield growing.again(x=s.data(1)).named("growing", "A carried value may change its shape.")
    nest = """outer (int64 i, bool c, float v) => (bool d, float w) { d = Identity(c)
        w = Loop(i, c, v) <body = inner (int64 j, bool e, float p) => (bool f, float q)
            { f = Identity(e) q = Add(p, step) }> }"""
    nested = _counted(s, "y", ", x", nest, x=_whole(s), step=_whole(s))
    yield nested.named("nested", "An inner loop starts afresh, with the outer iteration number as its count.")
    stack = """body (int64 i, bool c, float[2,2] v) => (bool d, float[2,2] w, float[2,2] seen)
        { d = Identity(c) w = Add(v, v) seen = Identity(v) }"""
    stacked = _counted(s, "y all", ", x", stack, x=_whole(s, 2, 2))
    yield stacked.named("matrices", "A scan output has a new first axis, whatever the rank of its elements.")
    if s.version >= 11:
        rows = "body (int64 i, bool c) => (bool d, float[2] row) { d = Identity(c) row = Gather(x, i) }"
        yield _counted(s, "y", "", rows, x=s.data((4, 2))).named("nothing_carried", "A loop may only scan.")


@recipe("Loop", types=FEW, over="V", since=13, name="container")
def loop_container(s: Subject) -> Iterator[Graph]:
    t, sequence = _declared(s, 1), f"seq({s.type.tensor_type})"
    append = f"""body (int64 i, bool c, seq({t}) v) => (bool d, seq({t}) w)
        {{ d = Identity(c) row = Gather(x, i) w = SequenceInsert(v, row) }}"""
    collected = _counted(s, "y", ", none", append, none=Typed([], sequence), x=s.data((3, 1)))
    yield collected.named("sequence", "A carried sequence grows by one tensor in each iteration.")
    if s.version >= 16:
        fill = f"""body (int64 i, bool c, optional({t}) v) => (bool d, optional({t}) w, bool had)
            {{ d = Identity(c) had = OptionalHasElement(v) row = Gather(x, i) w = Optional(row) }}"""
        absent = Typed(None, f"optional({s.type.tensor_type})")
        filled = _counted(s, "y present", ", none", fill, none=absent, x=s.data((3, 1)))
        yield filled.named("optional", "A carried optional that starts absent becomes present.")


def _scan(s: Subject, body: str, tensors: Sequence[Array], scanned: int = 1, /, **attributes: object) -> Case:
    """A Scan node with all the body's outputs. In version 8, `tensors` are the one sample of a batch."""
    graph = subgraph(body)
    inputs = [None, *(tensor[None] for tensor in tensors)] if s.version == 8 else tensors
    return Case(*inputs, body=graph, num_scan_inputs=scanned, **attributes).outputs(len(graph.output))


@moves_data(recipe, "Scan", over="V")
def scan(s: Subject, draw: Draw, n: int) -> Case:
    """The state delays the scan input by one step: by default forward, along the first axis."""
    t = _declared(s, n)
    body = f"body ({t} v, {t} x) => ({t} w, {t} y) {{ w = Identity(x) y = Identity(v) }}"
    return _scan(s, body, [draw((n,)), draw((2, n))])


# The state is x - v, so that both the final state and each output depend on the order of the steps.
_ALTERNATING = "body (float[2] v, float[2] x) => (float[2] w, float[2] y) { w = Sub(x, v) y = Add(w, w) }"
_ZIPPED = "body (float[2] a, float[2] b) => (float[2] p, float[2] q) { p = Sub(a, b) q = Identity(a) }"
_FOLD = "body (float[2] v, float[2] x) => (float[2] w) { w = Sub(x, v) }"


@recipe("Scan", over="V", name="body")
def scan_body(s: Subject) -> Iterator[Case | Graph]:
    state, x = _whole(s, 2), _whole(s, 4, 2)
    yield _scan(s, _ALTERNATING, [s.numbers(2), s.numbers((3, 2))]).named(
        "state", "Each step sees the last state."
    )
    yield _scan(s, _FOLD, [state, x]).named("fold", "A scan may have no scan output.")
    yield _scan(s, _ZIPPED, [x, _whole(s, 4, 2)], 2).named(
        "zip", "Scan inputs advance together, with no state."
    )
    yield _scan(s, _ALTERNATING, [state, x[:1]]).named("one_step", "A single step keeps the scan axis.")
    mixed = """body (float v, int64 n, float x) => (float w, int64 m, float y)
        { w = Sub(x, v) m = Add(n, n) y = Identity(v) }"""
    scalars = _scan(s, mixed, [_whole(s), s.tensor(1, "int64"), _whole(s, 3)])
    yield scalars.named("rank_0", "States of different types and the elements of a vector are scalars.")
    lead = '"", ' if s.version == 8 else ""
    nodes = f"""y = Scan({lead}x) <num_scan_inputs = 1,
        body = body (float[2] row) => (float[2] sum) {{ sum = Add(row, bias) }}>"""
    captured = Graph(nodes, "y", x=x[None] if s.version == 8 else x, bias=state)
    yield captured.named("outer_value", "The body reads a value of the enclosing graph.")
    if s.version >= 9:
        yield _scan(s, _FOLD, [state, x[:0]]).named(
            "no_steps", "After no step the state is the initial state."
        )


@recipe("Scan", over="V", until=8)
def batch(s: Subject) -> Iterator[Case]:
    def case(body: str, lengths: list[int] | None, **attributes: object) -> Case:
        graph, given = subgraph(body), None if lengths is None else s.tensor(lengths, "int64")
        inputs = given, _whole(s, 2, 2), _whole(s, 2, 4, 2)
        return Case(*inputs, body=graph, num_scan_inputs=1, **attributes).outputs(len(graph.output))

    yield case(_ALTERNATING, None).named("samples", "Each sample has a state of its own.")
    yield case(_ALTERNATING, None, directions=[1]).named("reverse", "A reversed input is read from its end.")
    yield case(_ALTERNATING, [4, 4]).named("full_lengths", "Lengths equal to the longest change nothing.")
    yield case(_FOLD, [3, 1]).named("lengths", "Each sample stops after its own length.")
    short = case(_ALTERNATING, [2, 4]).asks("scan-8-padding")
    yield short.named("padding", "A scan output is padded with zeros beyond a sample's length.")
    both = _scan(s, _ZIPPED, [_whole(s, 3, 2), _whole(s, 3, 2)], 2, directions=[0, 1])
    yield both.named("directions", "Each scan input has its own direction.")


@recipe("Scan", over="V", since=9)
def layout(s: Subject) -> Iterator[Case]:
    state, x = _whole(s, 2), _whole(s, 4, 2)

    def running(tensor: Array, **attributes: list[int]) -> Case:
        return _scan(s, _ALTERNATING, [state, tensor], 1, **attributes)

    yield running(x, scan_input_directions=[1]).named(
        "input_reversed", "A reversed input is read from its end."
    )
    yield running(x, scan_output_directions=[1]).named(
        "output_reversed", "Each element is put before the last."
    )
    yield running(_whole(s, 2, 3), scan_input_axes=[1]).named(
        "input_axis", "The input is scanned along axis 1."
    )
    yield running(x, scan_output_axes=[1]).named("output_axis", "The elements are stacked on axis 1.")
    each = {"scan_input_axes": [0, 1], "scan_input_directions": [0, 1]}
    each |= {"scan_output_axes": [1, 0], "scan_output_directions": [1, 0]}
    mixed = _scan(s, _ZIPPED, [x, _whole(s, 2, 4)], 2, **each)
    yield mixed.named("each_its_own", "Each scan input and scan output has its own axis and direction.")
    if s.version >= 11:
        last = running(_whole(s, 2, 3), scan_input_axes=[-1], scan_output_axes=[-1])
        yield last.named("negative_axes", "Negative axes count from the back of the input and of the output.")


@recipe("Scan", since=9, tag="lookalikes")
def square(s: Subject) -> Iterator[Case]:
    """A square matrix is scanned along the axis named."""
    body = "body (float[3] row) => (float[3] copy) { copy = Identity(row) }"
    for axis, name in axes_of_a_square(s):
        case = Case(s.data((3, 3)), body=subgraph(body), num_scan_inputs=1, scan_input_axes=[axis])
        yield case.outputs(1).named(name)


@moves_data(recipe, "SequenceMap", over="V")
def sequence_map(s: Subject, draw: Draw, n: int) -> Case:
    """The body runs on each tensor of the sequence, and sees the whole of an input that is a tensor."""
    t = s.type.onnx_name
    body = subgraph(f"body ({t}[N] a, {t}[{n}] b) => ({t}[K] c) {{ c = Concat <axis = 0> (a, b) }}")
    return Case([draw((1,)), draw((2,))], draw((n,)), body=body)


@recipe("SequenceMap", name="body")
def map_body(s: Subject) -> Iterator[Case | Graph]:
    negate = subgraph("body (float[N] a) => (float[N] b) { b = Neg(a) }")
    first, second = ([s.numbers(2), s.numbers(3), s.numbers(0)] for _ in range(2))
    yield Case(first, body=negate).named("one_input", "The results keep the order and shapes of the samples.")
    none = Case(Typed([], "seq(tensor(float))"), body=negate)
    yield none.named("no_samples", "An empty sequence gives an empty sequence.")
    pair = subgraph(
        "body (float[N] a, float[N] b) => (float[N] p, int64[1] q) { p = Sub(a, b) q = Shape(a) }"
    )
    zipped = Case(first, second, body=pair).outputs(2)
    yield zipped.named("zip", "Sequences advance together, and each output is a sequence of its own type.")
    nodes = "y = SequenceMap(x) <body = body (float a) => (float b) { b = Sub(a, offset) }>"
    captured = Graph(nodes, "y", x=[s.numbers(()), s.numbers(())], offset=s.numbers(()))
    yield captured.named(
        "outer_value", "The body reads a value of the enclosing graph, and scalars stay scalars."
    )


@recipe("Scan", over="V", in_use=True, name="pairs")
def scan_combinations(s: Subject) -> Iterator[Case]:
    """Every two choices of axis, direction and extent work together, for inputs and outputs."""
    axes = {"first": 0, "middle": 1, "last": -1}
    factors = {
        "input": [f"from{name}" for name in axes],
        "output": [f"to{name}" for name in axes],
        "read": ["", "backward"],
        "written": ["", "prepended"],
        "steps": ["", "onestep"],
        "rows": ["", "onerow"],
    }
    for c in pairs(factors):
        along, rows = axes[c["input"].removeprefix("from")], 1 if c["rows"] else 2
        dims = [rows, 2]
        dims.insert(along % 3, 1 if c["steps"] else 3)
        case = _scan(
            s,
            _ALTERNATING.replace("[2]", f"[{rows},2]"),
            [_whole(s, rows, 2), _whole(s, *dims)],
            scan_input_axes=[along],
            scan_output_axes=[axes[c["output"].removeprefix("to")]],
            scan_input_directions=[int(bool(c["read"]))],
            scan_output_directions=[int(bool(c["written"]))],
        )
        yield case.named(name_of(c)).tagged("pairs")


@recipe("If", over="V", in_use=True, name="later_runs")
def later_branches(s: Subject) -> Iterator[Graph]:
    """Each run of one loaded model takes its own branch, on its own values and shapes."""
    branches = {
        "": _if("float[N]", "Add(a, bias)", "Sub(bias, a)"),
        "shapes_differ": _if("float[N]", "Add(a, bias)", "Concat <axis = 0> (a, bias)", "float[K]"),
        "constant": _if("float[N]", "Identity(bias)", "Add(a, bias)", "float[K]"),
    }
    bias, runs = Const(_whole(s, 1)), ((True, 2), (False, 2), (False, 5), (True, 3), (True, 1))
    for name, nodes in branches.items():
        joined = in_turn(Graph(nodes, "y", cond=_truth(s, c), a=_whole(s, n), bias=bias) for c, n in runs)
        yield joined.named(name)


def _summing(trips: int | None, go: bool, x: Array | Const, step: Array, limit: int, outputs: str) -> Graph:
    """A loop that adds `step` to x, and whose body says to go on until the iteration `limit`."""
    seen = "all" in outputs
    nodes = f"""{outputs.replace(" ", ", ")} = Loop({'""' if trips is None else "M"}, cond, x) <
        body = body (int64 i, bool c, float[N] v) => (bool d, float[N] w{", float[N] seen" * seen})
            {{ w = Add(v, step) d = Less(i, limit) {"seen = Sub(step, w)" * seen} }}>"""
    count = {} if trips is None else {"M": trips}
    return Graph(nodes, outputs, cond=go, x=x, step=step, limit=limit, **count)


@recipe("Loop", over="V", in_use=True, name="later_runs")
def later_loops(s: Subject) -> Iterator[Graph]:
    """Each run of one loaded model starts afresh, with its own count, condition, values and shapes."""
    # The trip count, the first condition, the last iteration that the body allows, and the length.
    runs: dict[str, list[tuple[int | None, bool, int, int]]] = {
        "values": [(3, True, 9, 2), (3, True, 9, 2)],
        "counts": [(3, True, 9, 2), (5, True, 9, 2), (1, True, 9, 2)],
        "shapes": [(2, True, 9, 2), (2, True, 9, 5), (2, True, 9, 1)],
        "stopped": [(4, True, 1, 2), (4, True, 9, 2), (4, True, 0, 2)],
        "while": [(None, True, 2, 2), (None, True, 4, 3), (None, True, 0, 2)],
        "skipped": [(2, True, 9, 2), (0, True, 9, 2), (3, True, 9, 2), (2, False, 9, 2)],
    }
    for name, each in runs.items():
        outputs = "y" if name == "skipped" else "y all"
        joined = in_turn(
            _summing(trips, go, _whole(s, n), _whole(s, n), limit, outputs) for trips, go, limit, n in each
        )
        yield joined.named(name)
    start = Const(_whole(s, 2))
    joined = in_turn(_summing(trips, True, start, _whole(s, 2), 9, "y all") for trips in (3, 1))
    yield joined.named("constant_start")


@recipe("Scan", over="V", in_use=True, name="later_runs")
def later_scans(s: Subject) -> Iterator[Case]:
    """Each run of one loaded model starts from its own state, with its own steps and shapes."""
    body, extents = _ALTERNATING.replace("[2]", "[N]"), ((3, 2), (3, 2), (5, 2), (1, 2), (2, 3))
    yield in_turn(_scan(s, body, [_whole(s, n), _whole(s, steps, n)]) for steps, n in extents)
    turned = {f"scan_{side}_{what}": [1] for side in ("input", "output") for what in ("axes", "directions")}
    joined = in_turn(_scan(s, body, [_whole(s, n), _whole(s, n, steps)], **turned) for steps, n in extents)
    yield joined.named("turned")
    start, graph = Const(_whole(s, 2)), subgraph(_ALTERNATING)
    joined = in_turn(Case(start, _whole(s, n, 2), body=graph, num_scan_inputs=1).outputs(2) for n in (3, 1))
    yield joined.named("constant_state")


@recipe("SequenceMap", name="later_runs")
def later_maps(s: Subject) -> Case:
    """Each run of one loaded model maps its own number of samples, of their own shapes."""
    negate = subgraph("body (float[N] a) => (float[N] b) { b = Neg(a) }")
    return in_turn(Case([s.numbers(n) for n in each], body=negate) for each in ((2, 3), (1, 4, 2), (5,)))


@recipe("Loop", over="V", in_use=True, name="large")
def long_loops(s: Subject) -> Iterator[Graph]:
    """Hundreds of iterations, or a state of a real size, lose nothing."""
    yield _summing(263, True, s.whole(2, 9), s.whole(2, 9), 999, "y all").named("counted").large()
    yield _summing(None, True, s.whole(2, 9), s.whole(2, 9), 130, "y all").named("while").large()
    yield _summing(5, True, s.whole(16411, 9), s.whole(16411, 9), 9, "y all").named("state").large()


@recipe("Scan", over="V", in_use=True, name="large")
def long_scans(s: Subject) -> Iterator[Case]:
    """Hundreds of steps, or slices of a real size, lose nothing."""
    yield _scan(s, _ALTERNATING, [s.whole(2, 9), s.whole((263, 2), 9)]).named("steps").large()
    turned = {"scan_input_axes": [1], "scan_input_directions": [1], "scan_output_axes": [1]}
    case = _scan(
        s, _ALTERNATING.replace("[2]", "[1031]"), [s.whole(1031, 9), s.whole((1031, 35), 9)], **turned
    )
    yield case.named("slices").large()
