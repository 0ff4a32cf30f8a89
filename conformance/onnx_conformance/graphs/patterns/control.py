"""Branches, loops and functions that are inlined, unrolled, or converted to another runtime's own."""

from onnx_conformance.graphs.book import PatternBook, rows
from onnx_conformance.graphs.patterns.folding import extent
from onnx_conformance.graphs.tracing import Results, Traced, Tracer

recipe = PatternBook(tag="control_patterns")


def _trips(g: Tracer, count: int = 3) -> Traced:
    return g.literal(count, "int64")


def _nested_branches(g: Tracer, x: Traced) -> Results:
    outer, shift = -x, g.row(x)
    return g.branch(
        g.literal(True, "bool"),
        lambda: g.branch(g.flag(), lambda: outer + shift, lambda: outer * shift),
        lambda: x,
    )


def _by_extent(g: Tracer, x: Traced) -> Results:
    return g.branch(g.Equal(extent(g, x, 0), 3), lambda: -x, lambda: x + g.row(x))


def _while(g: Tracer, x: Traced, most: Traced | None = None, start: Traced | None = None) -> Results:
    def body(trip: Traced, _: Traced, state: Traced) -> Results:
        return g.Less(trip, 2), state + x

    graph = g.subgraph(body, _trips(g).value, g.flag().value, x.value)
    return g.node("Loop", 1, most, start or g.literal(True, "bool"), x, body=graph)


def _growing(g: Tracer, x: Traced) -> Results:
    g.varying = True
    return g.loop(_trips(g, 2), lambda _, state: g.Concat(state, -x, axis=0), x)


def _collected(g: Tracer, x: Traced) -> Results:
    (items,) = g.loop(
        _trips(g), lambda trip, seen: g.SequenceInsert(seen, g.Gather(x, trip)), g.SequenceConstruct(g.row(x))
    )
    return g.ConcatFromSequence(items, axis=0, new_axis=1)


def _scanned(g: Tracer, x: Traced, *, copies: bool) -> Results:
    def body(state: Traced, kept: Traced, row: Traced) -> Results:
        return (total := state + row * kept), kept, -total

    start = g.row(x)
    graph = g.subgraph(body, start.value, start.value, x.array[0], copies=copies)
    return g.node("Scan", 3, start, g.fed(x.extent(-1)), x, body=graph, num_scan_inputs=1)


def _nested_functions(g: Tracer, x: Traced) -> Results:
    return g.function(lambda: -g.function(lambda: g.branch(g.flag(), lambda: x + g.row(x), lambda: x))[0])


def _omitting_middle(g: Tracer, x: Traced) -> Results:
    low, high = (g.leaf(g.s.tensor(limit), "fed") for limit in (-1, 1))
    return g.function(lambda: g.Clip(x, low, high), omitted=low)


FLOW = "Values enter and leave a subgraph or function by the same rules, however it is compiled."
recipe.add(
    FLOW,
    (3, 4),
    rows,
    {
        "loop_accumulates": lambda g, x: g.loop(
            _trips(g), lambda _, state: (total := state + x, -total), g.like(x)
        ),
        "branch_shifts": lambda g, x: g.branch(g.flag(), lambda: x + g.row(x), lambda: -x),
    },
)
recipe.add(
    FLOW,
    (3, 4),
    rows,
    {
        "branch_of_constants": lambda g, x: x + g.branch(g.flag(), lambda: g.row(x), lambda: g.row(x))[0],
        "branch_returns_outer": lambda g, x: g.branch(
            g.literal(False, "bool"), lambda: (-x, x), lambda: (x, x)
        ),
        "branch_unread_result": lambda g, x: g.branch(g.flag(), lambda: (-x, g.Abs(x)), lambda: (x, -x))[1],
        "branches_nested": _nested_branches,
        "branch_by_extent": _by_extent,
        "loop_returns_state": lambda g, x: g.loop(
            _trips(g), lambda _, a, b: (a * 0.5 - b, b), x, g.like(x), copies=False
        ),
        "loop_copies_state": lambda g, x: g.loop(_trips(g), lambda _, a, b: (a * 0.5 - b, b), x, g.like(x)),
        "loop_swaps_states": lambda g, x: g.loop(
            _trips(g), lambda _, a, b: (b, a), x, g.like(x), copies=False
        ),
        "loop_shifts_states": lambda g, x: g.loop(_trips(g), lambda _, a, b: (a + b, a), x, g.like(x)),
        "loop_stacks_state": lambda g, x: g.loop(_trips(g), lambda _, a: (-a, a), x, copies=False),
        "loop_stacks_trip": lambda g, x: g.loop(_trips(g), lambda trip, a: (-a, trip), x),
        "loop_ignores_state": lambda g, x: g.loop(_trips(g), lambda *_: -x, g.like(x)),
        "loop_unread_state": lambda g, x: g.loop(_trips(g), lambda _, a, b: (a + b, -b), x, g.like(x))[0],
        "loop_same_start": lambda g, x: g.loop(_trips(g), lambda _, a, b: (a + b, -b), x, x),
        "loop_constant_start": lambda g, x: g.loop(_trips(g), lambda _, a: a + x, g.const(*x.shape)),
        "loop_invariant": lambda g, x: g.loop(_trips(g), lambda _, a: a + g.Abs(x) * g.row(x), x),
        "loop_never_runs": lambda g, x: g.loop(_trips(g, 0), lambda _, a: -a, x),
        "loop_runs_once": lambda g, x: g.loop(_trips(g, 1), lambda _, a: (-a, g.Abs(a)), x),
        "loop_over_rows": lambda g, x: g.loop(
            extent(g, x, 0), lambda trip, a: a + g.Gather(x, trip), g.row(x)
        ),
        "loop_in_loop": lambda g, x: g.loop(
            _trips(g, 2), lambda _, a: g.loop(_trips(g, 2), lambda _, b: b + a - x, a), g.like(x)
        ),
        "loop_with_branch": lambda g, x: g.loop(
            _trips(g), lambda trip, a: g.branch(g.Equal(trip, 1), lambda: -a, lambda: a + x), x
        ),
        "loop_while": _while,
        "loop_ends_early": lambda g, x: _while(g, x, _trips(g, 5)),
        "loop_never_starts": lambda g, x: _while(g, x, _trips(g, 2), g.flag(False)),
        "function_omits_middle_input": _omitting_middle,
        "loop_grows_state": _growing,
        "loop_collects": _collected,
        "scan_returns_state": lambda g, x: _scanned(g, x, copies=False),
        "scan_copies_state": lambda g, x: _scanned(g, x, copies=True),
        "functions_nested": _nested_functions,
        "function_returns_input": lambda g, x: g.function(lambda: (x, -x)),
        "function_unread_result": lambda g, x: g.function(lambda: (g.Abs(x), -x))[1],
    },
    minor=True,
)
