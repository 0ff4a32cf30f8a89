"""Optimisers and gradients."""

from collections.abc import Iterator

from onnx_conformance.recipes import EVERY, LONG, Case, Const, Graph, RecipeBook, Subject
from onnx_conformance.recipes.series import in_turn
from onnx_conformance.recipes.subject import Shape

recipe = RecipeBook(tag="training")

OPTIMISERS = ("Momentum", "Adagrad", "Adam")
_ATTRIBUTES: dict[str, dict[str, object]] = {
    "Momentum": {"alpha": 0.9, "beta": 0.7, "mode": "nesterov", "norm_coefficient": 0.3},
    "Adagrad": {"decay_factor": 0.375, "epsilon": 0.5, "norm_coefficient": 0.3},
    "Adam": {
        "alpha": 0.625,
        "beta": 0.75,
        "epsilon": 0.5,
        "norm_coefficient": 0.3,
        "norm_coefficient_post": 0.25,
    },
}
_GRADIENT = "ai.onnx.preview.training.Gradient"
_SUM = "ReduceSum <keepdims = 0>"
# The shapes of the operands and of the result.
_BINARY: dict[str, tuple[str, Shape, Shape, Shape]] = {
    **{op.lower(): (op, (2, 3), (2, 3), (2, 3)) for op in ("Add", "Sub", "Mul", "Div")},
    **{f"{op.lower()}_broadcast": (op, (2, 1), 3, (2, 3)) for op in ("Add", "Sub", "Mul", "Div")},
    "matmul": ("MatMul", (2, 3), (3, 4), (2, 4)),
    "matmul_square": ("MatMul", (2, 2), (2, 2), (2, 2)),
    "matmul_batched": ("MatMul", (2, 2, 3), (3, 2), (2, 2, 2)),
}


def _update(
    s: Subject, count: int, shapes: list[Shape], rate: str | None = None, /, **attributes: object
) -> Case:
    signed = [s.numbers(shape) for _ in range(2 if s.op == "Adagrad" else 3) for shape in shapes]
    tensors = signed + [abs(s.numbers(shape)) for shape in shapes if s.op != "Momentum"]
    case = Case(s.tensor(0.7, rate), s.tensor(count, "int64"), *tensors, **attributes)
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


@recipe("Adagrad", "Adam")
def only(s: Subject) -> Iterator[Case]:
    """Each attribute acts by itself, while the others keep their defaults."""
    for name, value in _ATTRIBUTES[s.op].items():
        yield _update(s, 2, [5], **{name: value}).named(name)


@recipe(*OPTIMISERS)
def count(s: Subject) -> Iterator[Case]:
    """The update count enters as the pseudocode says, from the first iteration to a late one."""
    for name, t in (("zero", 0), ("one", 1), ("late", 40)):
        yield _update(s, t, [5], **_ATTRIBUTES[s.op]).named(name)


@recipe("Momentum", "Adagrad")
def count_past_32_bits(s: Subject) -> Case:
    """The update count keeps its upper half."""
    slowly = {"decay_factor": 2.0**-32} if s.op == "Adagrad" else {}
    return _update(s, 2**32, [5], **_ATTRIBUTES[s.op] | slowly)


@recipe(*OPTIMISERS)
def tensors(s: Subject) -> Iterator[Case]:
    """Inputs and outputs are grouped by kind, and each tensor keeps its shape."""
    shapes: dict[str, list[Shape]] = {
        "three_alike": [3, 3, 3],
        "of_three_ranks": [(), (2, 1, 2), 3],
        "long": [LONG],
        "empty": [(0, 2), 2],
    }
    for name, each in shapes.items():
        yield _update(s, 2, each, **_ATTRIBUTES[s.op]).named(name)


@recipe(*OPTIMISERS, types=["float32", "float64"], over="T3")
def rate_of_other_type(s: Subject) -> Case:
    """The outputs have the type of the tensors, not that of the learning rate."""
    return _update(s, 2, [5], "float64" if s.type.bits == 32 else "float32", **_ATTRIBUTES[s.op])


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


def _differentiated(nodes: str, xs: str, zs: str = "", outputs: str = "", **inputs: object) -> Graph:
    """The nodes, which compute y, and its gradients. That by x is called dx, unless `outputs` is given."""

    def listed(names: str) -> str:
        return "[" + ", ".join(f'"{name}"' for name in names.split()) + "]"

    outputs = outputs or ", ".join(f"d{x}" for x in xs.split())
    attributes = f'xs = {listed(xs)}, y = "y"' + (f", zs = {listed(zs)}" if zs else "")
    node = f"{outputs} = {_GRADIENT} <{attributes}> ({', '.join(f'{xs} {zs}'.split())})"
    return Graph(f"{nodes} {node}", "y " + outputs.replace(",", "").replace('""', ""), **inputs).training()


@recipe("Gradient")
def through(s: Subject) -> Iterator[Graph]:
    """The gradient of a weighted sum passes back through one operator, which may have broadcast."""
    loss = f"p = Mul (t, w) y = {_SUM} (p)"
    for op in ("Identity", "Neg", "Exp", "Log", "Tanh", "Sigmoid", "Relu"):
        x = abs(s.numbers(6)) * s.tensor(1 if op == "Log" else [1, -1] * 3)
        yield _differentiated(f"t = {op} (x) {loss}", "x", "w", x=x, w=s.numbers(6)).named(op.lower())
    for name, (op, *shapes) in _BINARY.items():
        a, b, w = map(s.numbers, shapes)
        yield _differentiated(f"t = {op} (a, b) {loss}", "a b", "w", a=a, b=b, w=w).named(name)
    for name, keepdims, axis, shape in (("reduce_sum", 0, -1, 3), ("reduce_sum_kept", 1, 0, (1, 3))):
        nodes = f"axes = Constant <value_ints = [{axis}]> () t = ReduceSum <keepdims = {keepdims}> (x, axes)"
        graph = _differentiated(f"{nodes} {loss}", "x", "w", x=s.numbers((3, 3)), w=s.numbers(shape))
        yield graph.named(name).at(13)


@recipe("Gradient")
def variables(s: Subject) -> Iterator[Graph]:
    """There is one output for each of xs, in that order, and it sums over every path to y."""
    a, b = s.numbers(3), s.numbers(3)
    nodes = f"h = Tanh (a) p = Mul (h, b) y = {_SUM} (p)"
    yield _differentiated(nodes, "b a", a=a, b=b).named("reordered")
    yield _differentiated(nodes, "b", "a", a=a, b=b).named("one_held")
    yield _differentiated(nodes, "a b", a=a, b=Const(b)).named("initializer")
    yield _differentiated(nodes, "h b", a=a, b=b).named("intermediate", "A node's output may be a variable.")
    yield _differentiated(nodes, "a b", outputs='"", db', a=a, b=b).named(
        "output_skipped", "An output may be left out, and the others keep their places."
    )
    yield _differentiated(f"q = Mul (a, a) p = Mul (q, a) y = {_SUM} (p)", "a", a=a).named("used_thrice")
    yield _differentiated("y = Tanh (a)", "a", a=a).named("of_tensor").asks("gradient-of-tensor")


@recipe("Gradient", types=["float32", "float64"], over="T2")
def network(s: Subject) -> Graph:
    """The squared error of a layer is differentiated by its weights and its bias."""
    nodes = "m = MatMul (x, w) a = Add (m, b) h = Sigmoid (a) e = Sub (h, target) q = Mul (e, e) "
    shapes: dict[str, Shape] = {"x": (2, 3), "w": (3, 2), "b": 2, "target": (2, 2)}
    inputs = {name: s.uniform(shape, -1, 1) for name, shape in shapes.items()}
    return _differentiated(f"{nodes} y = {_SUM} (q)", "w b", "x target", "", **inputs)


@recipe("Adagrad", "Adam")
def tiny_gradient(s: Subject) -> Case:
    """The default epsilon shows beside a gradient of its own size."""
    states = [s.tensor([0, 0])] * (1 if s.op == "Adagrad" else 2)
    case = Case(s.tensor(0.7), s.tensor(0, "int64"), s.numbers(2), s.tensor([2e-6, -3e-5]), *states)
    return case.outputs(1 + len(states)).training()


@recipe(*OPTIMISERS)
def later_runs(s: Subject) -> Case:
    """An optimiser keeps nothing between runs: the count and the state are those that it is given."""
    runs = ((0, 3), (1, 3), (5, 4), (0, 1))
    return in_turn(_update(s, t, [n], **_ATTRIBUTES[s.op]) for t, n in runs)


@recipe("Gradient", name="later_runs")
def later_gradients(s: Subject) -> Graph:
    """A gradient is not added to that of the run before."""
    nodes = f"h = Tanh (a) p = Mul (h, b) y = {_SUM} (p)"
    return in_turn(_differentiated(nodes, "a b", a=s.numbers(n), b=s.numbers(n)) for n in (3, 3, 5))


@recipe(*OPTIMISERS)
def large(s: Subject) -> Case:
    """Every element of a tensor of a real size is updated."""
    *signed, last = (s.operands((131, 263)) for _ in range(4 if s.op == "Adam" else 3))
    case = Case(s.tensor(0.7), s.tensor(2, "int64"), *signed, abs(last), **_ATTRIBUTES[s.op])
    return case.outputs(len(signed)).training().large()
