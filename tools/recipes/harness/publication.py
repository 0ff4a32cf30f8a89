"""What a publisher owes: a model that conforms, and tolerances that are neither too tight nor too wide."""

from collections.abc import Iterator

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.values import Array
from tools.recipes.harness.kit import EXACT, Json, interval, model, output, stored, tensor, vector

_ALL = "publish.model publish.admits publish.sharp"
_U = 2.0**-24


def _published(
    name: str, purpose: str, breach: str, nodes: str, x: Array, y: Array, tolerance: Json = EXACT
) -> Vector:
    """A graph from X to Y that breaks one requirement, or none."""
    type_ = "float16" if x.itemsize == 2 else "float"
    graph = f"g ({type_}{list(x.shape)} X) => ({type_}{list(y.shape)} Y) {{ {nodes} }}"
    content = {
        "model": model(f'<ir_version: 7, opset_import: ["" : 13]> {graph}'),
        "data_sets": [{"inputs": [stored(x)], "outputs": [output(y, tolerance)]}],
    }
    given = {"id": f"ai.onnx/{nodes.partition('Y = ')[2].split()[0]}/13/{name}", "content": content}
    return vector(f"publish/{name}", purpose, breach or _ALL, "publish", given, {"breaches": breach.split()})


def _models() -> Iterator[Vector]:
    x = tensor([1.5, 2])
    for name, purpose, breach, nodes in (
        ("model_conforms", "The model conforms.", "", "Y = Abs (X)"),
        ("model_with_warning", "A warning leaves a model conforming.", "", '["a/b"] Y = Abs (X)'),
        ("model_breaks_base", "Abs has no attribute.", "publish.model", "Y = Abs <axis = 0> (X)"),
        (
            "model_breaks_strict",
            "The rules of the profile `strict` hold too: a node comes after those that it reads.",
            "publish.model",
            "Y = Abs (A) A = Abs (X)",
        ),
        (
            "model_runs_but_breaks_strict",
            "That a model can be evaluated is not enough: two nodes have one name.",
            "publish.model",
            "[n] A = Abs (X) [n] Y = Abs (A)",
        ),
    ):
        yield _published(name, purpose, breach, nodes, x, x)


def _budgets() -> Iterator[Vector]:
    """The root of 9 has a budget of 3 ULPs of 4u. The logarithm of 1 has only its floor, of 8u."""
    for name, purpose, breach, below, above in (
        ("budget_met", "The bounds are those of the budget.", "", 3, 3),
        ("lower_too_tight", "The lower bound is one ULP inside the budget.", "publish.admits", 2, 3),
        ("upper_too_tight", "The upper bound is one ULP inside the budget.", "publish.admits", 3, 2),
        ("lower_too_wide", "The lower bound is one ULP beyond the budget.", "publish.sharp", 4, 3),
        ("upper_too_wide", "The upper bound is one ULP beyond the budget.", "publish.sharp", 3, 4),
    ):
        bounds = interval(tensor([3 - below * 4 * _U]), tensor([3 + above * 4 * _U]))
        yield _published(name, purpose, breach, "Y = Sqrt (X)", tensor([9]), tensor([3]), bounds)
    for name, purpose, breach, floor in (
        ("floor_met", "Near a zero of the function, the floor decides.", "", 8),
        ("floor_halved", "The floor is owed in full.", "publish.admits", 4),
        ("floor_doubled", "The floor is not to be raised.", "publish.sharp", 16),
    ):
        bounds = interval(tensor([-floor * _U]), tensor([floor * _U]))
        yield _published(name, purpose, breach, "Y = Log (X)", tensor([1]), tensor([0]), bounds)
    for name, purpose, breach, ulps in (
        ("narrow_budget_met", "A type of 16 bits has a budget of its own.", "", 2),
        ("narrow_with_wide_budget", "The budget for 32 bits is not that for 16.", "publish.sharp", 3),
    ):
        x, y, lower, upper = (tensor([n], "float16") for n in (9, 3, 3 - ulps / 512, 3 + ulps / 512))
        yield _published(name, purpose, breach, "Y = Sqrt (X)", x, y, interval(lower, upper))


def _other_criteria() -> Iterator[Vector]:
    one, two = tensor([1]), tensor([2])
    yield _published(
        "exact_for_budget",
        "A root that is exact still has its budget.",
        "publish.admits",
        "Y = Sqrt (X)",
        one,
        one,
    )
    yield _published(
        "interval_for_exact",
        "One Add has one right result.",
        "publish.sharp",
        "Y = Add (X, X)",
        one,
        two,
        interval(two, tensor([2 + 4 * _U])),
    )
    x, y, nodes = tensor([0.1, 0.2, 0.3]), tensor([0.6]), "Y = ReduceSum (X)"
    yield _published("exact_for_sum", "A sum can be taken in any order.", "publish.admits", nodes, x, y)
    yield _published(
        "sum_to_a_thousandth",
        "A sum of three terms is far more accurate than upstream's tolerance.",
        "publish.sharp",
        nodes,
        x,
        y,
        interval(tensor([0.5994]), tensor([0.6006])),
    )


def vectors() -> Iterator[Vector]:
    yield from _models()
    yield from _budgets()
    yield from _other_criteria()
