"""MatMul, Gemm, GroupedMatMul, Einsum and Det."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from onnx_conformance.recipes import EVERY, INF, LONG, NAN, Case, Const, RecipeBook, Subject
from onnx_conformance.recipes.pairs import Choice, pairs
from onnx_conformance.recipes.series import at_size, in_turn, name_of, thinned
from onnx_conformance.recipes.subject import ZERO_IN_32_BITS
from onnx_conformance.values import Array

recipe = RecipeBook(tag="products")

MATMUL_SHAPES = {
    "vectors": ((5,), (5,)),
    "vector_left": ((3,), (3, 2)),
    "vector_right": ((2, 3), (3,)),
    "vector_and_batch": ((3,), (2, 3, 4)),
    "batch_and_vector": ((2, 4, 3), (3,)),
    "batches": ((2, 2, 3), (2, 3, 2)),
    "batch_left": ((2, 2, 3), (3, 2)),
    "batch_right": ((2, 3), (2, 3, 2)),
    "batches_broadcast": ((2, 1, 2, 3), (3, 3, 2)),
    "batch_of_one": ((2, 3), (1, 1, 3, 2)),
    "outer": ((3, 1), (1, 4)),
    "one_row": ((1, 3), (3, 19)),
    "one_column": ((19, 3), (3, 1)),
    "no_rows": ((0, 3), (3, 2)),
    "no_columns": ((2, 3), (3, 0)),
    "no_batches": ((0, 2, 3), (1, 3, 2)),
    "inner_length_zero": ((2, 0), (0, 3)),
}
# Shapes of C beside a result of shape (3, 3), where a row could be taken for a column.
BIAS_SHAPES = {"scalar": (), "one_element": (1,), "vector": (3,), "row": (1, 3), "column": (3, 1)}
EQUATIONS: dict[str, tuple[str, Sequence[Sequence[int]], str]] = {
    "transpose": ("ijk->kij", [(2, 3, 2)], "The output's letters give the order of its axes."),
    "sum": ("ijk->j", [(2, 3, 2)], "Letters that the output lacks are summed."),
    "sum_all": ("ij->", [(2, 3)], "An empty output term gives a scalar."),
    "diagonal": ("ii->i", [(3, 3)], "A repeated letter that the output has takes a diagonal."),
    "diagonal_apart": ("iji->ij", [(2, 3, 2)], "The axes of a diagonal need not be neighbours."),
    "trace": ("ii", [(3, 3)], "A repeated letter is summed in the implicit form."),
    "implicit_order": ("ba", [(2, 3)], "The implicit output is in alphabetical order."),
    "implicit_product": ("kj,ji", [(2, 3), (3, 4)], "The implicit output has the letters that occur once."),
    "upper_case": ("aA,Ab->ab", [(2, 3), (3, 4)], "Upper-case and lower-case letters are distinct."),
    "upper_case_first": ("aZ", [(2, 3)], "In the implicit output, upper-case letters come first."),
    "inner": ("i,i", [(5,), (5,)], "The inner product is a scalar."),
    "outer": ("i,j->ij", [(2,), (3,)], "Letters that no two operands share give an outer product."),
    "elementwise": ("ij,ij->ij", [(2, 3), (2, 3)], "Shared letters that the output has are not summed."),
    "own_letter": ("ij,jk->k", [(2, 3), (3, 2)], "A letter of one operand alone is summed too."),
    "scalar": (",ij->ij", [(), (2, 3)], "An empty term is a scalar."),
    "scalar_alone": ("->", [()], "A scalar alone is copied."),
    "heads": ("bqhd,bkhd->bhqk", [(2, 2, 2, 3), (2, 3, 2, 3)], "Batch letters may stand anywhere."),
    "two_summed": ("ijk,kjl->li", [(2, 3, 2), (2, 3, 3)], "Two letters are summed, in either order."),
    "three": ("ij,jk,kl->il", [(2, 3), (3, 2), (2, 3)], "Three operands are multiplied."),
    "three_share": ("ij,ij,j->i", [(2, 3), (2, 3), (3,)], "Three operands share a summed letter."),
    "diagonal_product": ("ii,ij->j", [(3, 3), (3, 2)], "A diagonal is taken before the product."),
    "spaces": (" i j , j k -> k i ", [(2, 3), (3, 4)], "Spaces mean nothing."),
    "ellipsis": ("...ij,...jk->...ik", [(2, 2, 3), (2, 3, 2)], "An ellipsis stands for batch axes."),
    "ellipsis_broadcast": ("...i,...i->...", [(2, 1, 3), (1, 3, 3)], "The axes of an ellipsis broadcast."),
    "ellipsis_inside": ("i...j->j...i", [(2, 1, 2, 3)], "An ellipsis may stand between letters."),
    "ellipsis_implicit": ("i...", [(2, 3, 2)], "In the implicit output, the ellipsis comes first."),
    "ellipsis_of_nothing": ("...ij->...ji", [(2, 3)], "An ellipsis may stand for no axes."),
    "ellipsis_in_one": ("...i,ij->...j", [(2, 2, 3), (3, 2)], "Not every operand needs an ellipsis."),
    "ellipsis_diagonal": ("...ii->...i", [(2, 3, 3)], "A diagonal is taken in each batch."),
    "empty": ("ij,jk->ik", [(0, 3), (3, 2)], "An output letter of extent zero gives an empty result."),
    "inner_length_zero": ("ij,jk->ik", [(2, 0), (0, 3)], "A sum of no terms is zero."),
}


def _factors(s: Subject, left: Sequence[int], right: Sequence[int]) -> tuple[Array, Array]:
    """Floats, or integers for which a sum of four products uses the width of the type.

    That of Gemm stays within the digits of float32, the type of `alpha`.
    """
    if s.type.is_float:
        return s.numbers(left), s.numbers(right)
    size = math.isqrt((2**24 if s.op == "Gemm" else s.type.max) // 4)
    return s.integers(left, -size, size), s.integers(right, -size, size)


def _product(s: Subject, a: Array, b: Array, *, constant: str = "") -> Case:
    """A·B by the subject's operator. `constant` names the operand that is an initializer."""
    b = b[None] if s.op == "GroupedMatMul" else b
    operands = [Const(x) if name == constant else x for name, x in (("a", a), ("b", b))]
    if s.op == "Einsum":
        return Case(*operands, equation="ij,jk->ik")
    if s.op == "GroupedMatMul":
        return Case(*operands, np.zeros((len(a), 1), np.int64))
    if s.op == "Gemm" and s.version < 11:
        return Case(*operands, np.zeros((len(a), b.shape[1]), a.dtype))
    return Case(*operands)


PRODUCTS = ("MatMul", "Gemm", "Einsum", "GroupedMatMul")


@recipe("MatMul", "Einsum", types=EVERY)
def values(s: Subject) -> Case:
    """Operands that use the width of the type give their product."""
    return _product(s, *_factors(s, (3, 4), (4, 5)))


@recipe(*PRODUCTS)
def long(s: Subject) -> Iterator[Case]:
    """A long sum of whole numbers is exact, though one operand needs 14 bits."""
    wide, signs = s.integers((2, 131), -(2**14), 2**14), s.integers((131, 2), -1, 1)
    yield _product(s, wide, signs).named("wide_left")
    yield _product(s, signs.T.copy(), wide.T.copy(), constant="b").named("wide_right")


@recipe(*PRODUCTS)
def tiles(s: Subject) -> Case:
    """Rows and columns past the last full tile of a kernel are computed."""
    return _product(s, s.integers((7, 3), -9, 9), s.integers((3, LONG), -9, 9))


@recipe(*PRODUCTS, types=["float32", "float16"])
def constant(s: Subject) -> Iterator[Case]:
    """Either operand may be an initializer, which a runtime may pack in advance."""
    a, b = _factors(s, (3, 5), (5, 4))
    yield _product(s, a, b, constant="b").named("right")
    if s.type.bits == 32:
        yield _product(s, a, b, constant="a").named("left")


@recipe(*PRODUCTS)
def special(s: Subject) -> Iterator[Case]:
    b = s.tensor([[0, 1, -2], [0, 3, 1]])
    purpose = "NaN spreads to its whole row, even where it meets a zero."
    yield _product(s, s.tensor([[NAN, 1], [1, 2]]), b).named("nan", purpose).checks("ieee.nan")
    purpose = "An infinity keeps the sign of its product, and gives NaN where it meets a zero."
    yield _product(s, s.tensor([[INF, 1], [1, 2]]), b).named("infinity", purpose)


@recipe("MatMul", "Gemm", "Einsum", types=["float64"])
def beyond_float32(s: Subject) -> Case:
    """Values outside the range of float32 are multiplied in float64."""
    return _product(s, s.tensor([[3e100, 7e99], [1e-60, 3e-61]]), s.tensor([[2e-3, 1e50], [5e-2, -3e49]]))


@recipe("MatMul")
def shape(s: Subject) -> Iterator[Case]:
    for name, (left, right) in MATMUL_SHAPES.items():
        purpose = f"Shapes {list(left)} and {list(right)} multiply as in NumPy."
        yield Case(*_factors(s, left, right)).named(name, purpose).tagged("shape")
    a, b = _factors(s, (2, 2, 3), (2, 3, 2))
    yield Case(a, Const(b)).named("constant_batches", "An initializer may hold a batch.").tagged("shape")


@recipe("MatMul", types=["int32"], name="shape")
def integer_shape(s: Subject) -> Iterator[Case]:
    """Integers follow the same rules of shape as floats."""
    for name in ("vectors", "batches_broadcast", "inner_length_zero"):
        yield Case(*_factors(s, *((3,), (3,)) if name == "vectors" else MATMUL_SHAPES[name])).named(name)


@recipe("Gemm", types=EVERY, name="values")
def gemm_values(s: Subject) -> Case:
    """By default, C is added to the product, and nothing is scaled or transposed."""
    a, b = _factors(s, (3, 3), (3, 4))
    return Case(a, b, s.numbers((3, 4)))


@recipe("Gemm", types=["int32", "int64"], in_use=True)
def beyond_floats(s: Subject) -> Case:
    """A product of integers has more digits than a floating-point type of the same width."""
    return Case(s.tensor([[s.type.max // 3]]), s.tensor([[3]])).may_ask("integers-as-floats")


@recipe("Gemm", types=["int64"])
def past_32_bits(s: Subject) -> Case:
    """An int64 keeps its upper half, in a product that has few enough digits for float32."""
    a, c = (s.numbers((2, 2)) * s.tensor(ZERO_IN_32_BITS) for _ in range(2))
    return Case(a, s.numbers((2, 2)), c).cancels("integers-as-floats")


@recipe("Gemm")
def transposed(s: Subject) -> Iterator[Case]:
    """`transA` and `transB` each transpose their own operand."""
    a, b, c = s.numbers((3, 3)), s.numbers((3, 3)), s.numbers((3, 3))
    yield Case(a, b, c, transA=1).named("a")
    yield Case(a, b, c, transB=1).named("b")
    a, b, c = s.numbers((3, 2)), s.numbers((4, 3)), s.numbers((2, 4))
    yield Case(a, b, c, transA=1, transB=1).named("both")
    yield Case(a.T.copy(), Const(b), Const(c), transA=0, transB=1).named("constant_b")
    yield Case(a, b, c, transA=2, transB=-1).named("non_zero", "Any value but zero means a transposition.")
    purpose = "Scaling and transposition combine."
    yield Case(a, b, c, transA=1, transB=1, alpha=-0.7, beta=1.3).named("scaled", purpose)


@recipe("Gemm")
def scaled(s: Subject) -> Iterator[Case]:
    a, b, c = s.numbers((2, 3)), s.numbers((3, 4)), s.numbers((2, 4))
    yield Case(a, b, c, alpha=0.3).named("alpha", "`alpha` scales the product and not C.")
    yield Case(a, b, c, beta=-2.5).named("beta", "`beta` scales C and not the product.")
    yield Case(a, b, c, alpha=0.0, beta=0.5).named("alpha_zero", "With `alpha` = 0, only C remains.")
    yield Case(a, b, c, beta=0.0).named("beta_zero", "With `beta` = 0, only the product remains.")
    purpose = "With `beta` = 0, not even NaN in C reaches the result."
    yield Case(a, b, c * s.tensor(NAN), beta=0.0).named("beta_zero_nan", purpose).may_ask("gemm-zero-beta")
    if s.version >= 11:
        yield Case(a, b, alpha=1.5, beta=3.0).named("no_c", "Without C, `beta` has nothing to scale.")


@recipe("Gemm", types=["int32", "int64", "float64", "float16"], name="scaled")
def scaled_types(s: Subject) -> Iterator[Case]:
    """`alpha` and `beta` apply in every type."""
    a, b, c = s.numbers((2, 3)), s.numbers((3, 2)), s.numbers((2, 2))
    yield Case(a, b, c, alpha=3.0, beta=-2.0)
    if s.type.name == "int32":
        purpose = "The text does not say how fractional factors apply to integers; the result is truncated."
        yield Case(a, b, c, alpha=0.5, beta=1.5).named("fractional", purpose).may_ask("integer-rounding")


@recipe("Gemm")
def bias(s: Subject) -> Iterator[Case]:
    old = {"broadcast": 1} if s.has("broadcast") else {}
    for name, dims in BIAS_SHAPES.items():
        if not old or len(dims) < 2:
            case = Case(s.numbers((3, 2)), s.numbers((2, 3)), s.numbers(dims), beta=0.5, **old)
            yield case.named(name, f"A C of shape {list(dims)} is broadcast to the result.").tagged("shape")
    case = Case(s.numbers((1, 3)), Const(s.numbers((4, 3))), Const(s.numbers(4)), transB=1, **old)
    yield case.named("layer", "Weights and bias may be initializers, as in a fully connected layer.")


@recipe("Gemm")
def empty(s: Subject) -> Iterator[Case]:
    a, b, c = s.numbers((2, 0)), s.numbers((0, 3)), s.numbers((2, 3))
    yield Case(a, b, c, beta=0.5).named("inner", "With an inner length of zero, the scaled C remains.")
    if s.version >= 11:
        yield Case(a, b).named("inner_no_c", "With an inner length of zero and no C, the result is zero.")
    yield Case(b, c.T.copy(), s.numbers((0, 2))).named("rows", "An A with no rows gives no rows.")


@recipe("Gemm", since=29)
def rank(s: Subject) -> Iterator[Case]:
    b = s.numbers((3, 2))
    yield Case(s.numbers(3), b, s.numbers(2)).named("1", "A vector A gives a vector.").tagged("shape")
    purpose = "`transA` does nothing to a vector."
    yield Case(s.numbers(3), b, transA=1).named("1_transposed", purpose).tagged("shape")
    purpose = "The leading axes of A are kept, and C is broadcast to them."
    yield Case(s.numbers((2, 2, 3)), b, s.numbers((2, 1, 2))).named("3", purpose).tagged("shape")
    purpose = "`transA` swaps only the last two axes."
    case = Case(s.numbers((2, 1, 3, 4)), b, s.numbers(2), transA=1, alpha=0.5)
    yield case.named("4_transposed", purpose).tagged("shape")


GROUPS = [[2, 0], [0, 0], [1, 2]]


@recipe("GroupedMatMul", types=EVERY, name="values")
def grouped_values(s: Subject) -> Case:
    """Each row is multiplied by the matrix of each group that it selects."""
    return Case(s.numbers((3, 3)), s.numbers((3, 3, 3)), s.tensor(GROUPS, "int64"))


@recipe("GroupedMatMul", types=EVERY, over="Tind")
def indices(s: Subject) -> Case:
    """Indices of either type select the bias too, and a group may go unused."""
    x, weights, bias = (s.numbers(dims, "float32") for dims in ((3, 3), (4, 3, 2), (4, 2)))
    return Case(x, weights, s.tensor(GROUPS), bias)


@recipe("GroupedMatMul")
def grouped(s: Subject) -> Iterator[Case]:
    x, groups = s.numbers((3, 3)), s.tensor(GROUPS, "int64")
    purpose = "`transB` transposes each matrix, and neither the group axis nor the bias."
    yield Case(x, s.numbers((3, 3, 3)), groups, transB=1).named("transposed_square", purpose)
    weights, bias = Const(s.numbers((3, 2, 3))), Const(s.numbers((3, 2)))
    yield Case(x, weights, groups, bias, transB=2).named("transposed_with_bias", purpose)
    weights = Const(s.numbers((3, 3, 2)))
    yield Case(x[:0], weights, groups[:0], bias).named("no_rows", "No rows give an empty result.")
    yield Case(x, weights, groups[:, :0], bias).named("no_selections", "No selections give an empty result.")
    case = Case(x[:, :0], s.numbers((3, 0, 2)), groups, bias)
    yield case.named("inner_length_zero", "With an inner length of zero, the bias remains.")


@recipe("Einsum")
def equation(s: Subject) -> Iterator[Case]:
    for name, (text, shapes, purpose) in EQUATIONS.items():
        yield Case(*map(s.numbers, shapes), equation=text).named(name, purpose).tagged("shape")


@recipe("Einsum", types=["int64"], name="equation")
def integer_equation(s: Subject) -> Iterator[Case]:
    """Integers keep every bit in an equation with one operand."""
    for name in ("transpose", "sum", "trace"):
        text, (dims,), _ = EQUATIONS[name]
        yield Case(s.integers(dims, -(2**60), 2**60), equation=text).named(name)


def _dominant(s: Subject, batch: Sequence[int], n: int) -> Array:
    """Well-conditioned matrices, each with one large element in every row and column."""
    x = s.spread((*batch, n, n), 1 / (8 * n), 1 / n)
    for matrix in x.reshape(-1, n, n):
        matrix[range(n), s.shuffled(range(n))] = s.spread(n, 1, 2)
    return x


@recipe("Det", types=EVERY, name="values")
def det_values(s: Subject) -> Case:
    """Each matrix of a batch gives its determinant."""
    return Case(_dominant(s, (5,), 3 if s.type.bits > 16 else 2))


@recipe("Det")
def size(s: Subject) -> Iterator[Case]:
    for n in (1, 2, 4, 7):
        yield Case(_dominant(s, (), n)).named(str(n), f"A matrix of order {n} gives a scalar.")
    yield Case(_dominant(s, (2, 1, 3), 2)).named("batches", "All batch axes are kept.").tagged("shape")
    yield Case(s.numbers((0, 2, 2))).named("no_batches", "An empty batch gives an empty result.")


@recipe("Det")
def matrix(s: Subject) -> Iterator[Case]:
    x = s.tensor([[[0, 2, 0], [3, 0, 0], [0, 0, 1]], [[0, 2, 0], [0, 0, 3], [1, 0, 0]]])
    yield Case(x).named(
        "pivots", "Zeros on the diagonal need exchanges of rows, each of which flips the sign."
    )
    x = s.tensor([[[1, 2, 3], [2, 4, 6], [1, 0, 1]], [[0, 1, 2], [0, 3, 1], [0, 2, 2]]])
    yield Case(x).named("singular", "A singular matrix gives zero.")
    x = s.tensor([[[2, 1], [1, NAN]], [[2, 1], [1, 3]]])
    yield Case(x).named("nan", "NaN spreads only to its own matrix.").checks("ieee.nan")


# Rows, terms and columns. Each crosses the tiles and blocks of one axis by an odd amount; the last, of all.
_SIZES = {"tall": (1031, 19, 5), "deep": (5, 1031, 19), "wide": (5, 19, 1031), "all": (131, 263, 259)}


@recipe("MatMul", types=["float32"], in_use=True)
def large(s: Subject) -> Iterator[Case]:
    """A product of a real size has every term in every element. Whole numbers keep it exact in any order."""
    for name, (rows, terms, columns) in _SIZES.items():
        a, b = s.whole((rows, terms), 3), s.whole((terms, columns), 3)
        yield Case(a, b).named(name).large()
        yield Case(a, Const(b)).named(f"{name}_constant").large()


@recipe("MatMul", in_use=True)
def later_runs(s: Subject) -> Iterator[Case]:
    """One loaded model takes other values and shapes, and then the first again."""
    joined = in_turn(
        Case(s.numbers((m, k)), s.numbers((k, n))) for m, k, n in ((2, 3, 4), (2, 3, 4), (3, 5, 1))
    )
    yield joined.named("fed")
    weights = Const(s.numbers((3, 4)))
    yield in_turn(Case(s.numbers((m, 3)), weights) for m in (2, 1, 5)).named("constant")


def _exact(s: Subject, left: Sequence[int], right: Sequence[int], terms: int) -> tuple[Array, Array]:
    """Whole numbers, so wide on the left that a product in a narrower type shows."""
    most = (2**s.type.precision if s.type.is_float else s.type.max) // (4 * terms)
    return s.whole(left, max(most, 1)), s.whole(right, 2 if most else 1)


_FORMS = {
    "tiles": ((33, 17), (17, 49)),
    "one_row": ((1, 1031), (1031, 131)),
    "one_column": ((131, 1031), (1031, 1)),
    "dot": ((66001,), (66001,)),
    "outer": ((259, 1), (1, 263)),
    "whole_blocks": ((64, 512), (512, 256)),
    "few_rows": ((3, 259), (259, 531)),
    "longer_sum": ((2, 4099), (4099, 35)),
    "many_rows": ((66001, 2), (2, 3)),
    "many_columns": ((2, 3), (3, 66001)),
    "vector_left": ((263,), (3, 263, 67)),
    "vector_right": ((3, 67, 263), (263,)),
    "tokens": ((3, 67, 259), (259, 131)),
    "heads": ((2, 3, 67, 64), (2, 3, 64, 67)),
    "batch_right": ((35, 131), (5, 131, 67)),
    "batch_of_one": ((3, 35, 131), (1, 1, 131, 67)),
    "broadcast": ((3, 1, 35, 67), (1, 5, 67, 19)),
    "many_batches": ((1031, 3, 5), (1031, 5, 4)),
}


@recipe("MatMul", types=["float32", "float16", "float64", "int32", "int64"], in_use=True)
def large_form(s: Subject) -> Iterator[Case]:
    """Vectors, batches and broadcasting keep every term at real sizes."""
    for name, (left, right) in thinned(s, _FORMS.items(), 5):
        if s.type.bits > 16 or left[-1] < 2048:
            a, b = _exact(s, left, right, left[-1])
            yield Case(a, b).named(name).large()
            if s.type.name == "float32" and len(right) > 1 and not name.startswith("many"):
                yield Case(a, Const(b)).named(f"{name}_constant").large()


def _gemm(s: Subject, choice: Choice, a: Array, b: Array) -> Case:
    """A·B with the transpositions, factors, C and initializers of a choice."""
    rows, columns = len(a), b.shape[1]
    shapes = {"vector": (columns,), "full": (rows, columns), "column": (rows, 1), "row": (1, columns)}
    c = s.whole(shapes.get(choice["c"], ()), 9) if choice["c"] else None
    a, b = (x.T.copy() if choice[name] else x for name, x in (("transA", a), ("transB", b)))
    return Case(
        Const(a) if choice["constant"] == "left" else a,
        Const(b) if choice["constant"] == "weights" else b,
        Const(c) if c is not None and choice["constant"] else c,
        transA=1 if choice["transA"] else None,
        transB=1 if choice["transB"] else None,
        alpha=-2.0 if choice["alpha"] else None,
        beta={"beta": 3.0, "beta0": 0.0}.get(choice["beta"]),
    ).named(name_of(choice))


_GEMM_FACTORS = {
    "transA": ("", "ta"),
    "transB": ("", "tb"),
    "c": ("vector", "full", "column", "row", "scalar", ""),
    "alpha": ("", "alpha"),
    "beta": ("", "beta", "beta0"),
    "constant": ("weights", "", "left"),
}
_UNIT_SIZES = {"square": (3, 3, 3), "m1": (1, 3, 4), "k1": (2, 1, 4), "n1": (2, 3, 1), "k0": (2, 0, 3)}


@recipe("Gemm", types=["float32", "float16"], in_use=True, name="large")
def large_gemm(s: Subject) -> Iterator[Case]:
    """At real sizes, the factors and C apply once, however many blocks the sum takes."""
    sizes = _SIZES | {"one_row": (1, 531, 131), "one_column": (131, 531, 1)}
    factors = {"size": tuple(sizes), **_GEMM_FACTORS, "c": ("vector", "full", "column", "")}
    for choice in at_size(s, pairs(factors), 7):
        rows, terms, columns = sizes[choice["size"]]
        if s.type.bits > 16 or terms < 1000:
            yield _gemm(s, choice, *_exact(s, (rows, terms), (terms, columns), 2 * terms)).large()


@recipe("Gemm", in_use=True, name="pairs")
def gemm_pairs(s: Subject) -> Iterator[Case]:
    """The attributes, the shape of C and the initializers combine freely, beside extents of 1 and 0."""
    for choice in thinned(s, pairs({"size": tuple(_UNIT_SIZES), **_GEMM_FACTORS})):
        rows, terms, columns = _UNIT_SIZES[choice["size"]]
        yield _gemm(s, choice, s.numbers((rows, terms)), s.numbers((terms, columns))).tagged("pairs")


@recipe("MatMul", in_use=True, name="pairs")
def matmul_pairs(s: Subject) -> Iterator[Case]:
    """The ranks of the operands combine freely with extents of 1 and 0, and with initializers."""
    batches = {"vector": (), "matrix": (), "one": (1,), "batch": (2,), "outer": (3, 1)}
    sizes = _UNIT_SIZES | {"m0": (0, 3, 2)}
    factors = {"a": tuple(batches), "b": tuple(batches), "size": tuple(sizes), "constant": ("", "constant")}
    for choice in pairs(factors):
        rows, terms, columns = sizes[choice["size"]]
        a = s.numbers(terms if choice["a"] == "vector" else (*batches[choice["a"]], rows, terms))
        b = s.numbers(terms if choice["b"] == "vector" else (*batches[choice["b"]], terms, columns))
        yield Case(a, Const(b) if choice["constant"] else b).named(name_of(choice)).tagged("pairs")


_CONTRACTIONS = {
    "scores": "bihk,bjhk->bhij",
    "two_summed": "ihk,khj->ji",
    "batch_last": "ikb,kjb->jib",
    "own_letters": "bik,hkj->ij",
    "outer": "ib,jh->hijb",
    "row_dots": "bik,bik->ib",
    "bilinear": "bi,ikj,bj->bk",
    "diagonal": "bii,ij->jb",
    "column_sums": "kbi->ib",
    "transpose": "bihj->jhbi",
}


def _operand_shapes(equation: str, extents: dict[str, int]) -> list[list[int]]:
    return [[extents[letter] for letter in term] for term in equation.partition("->")[0].split(",")]


@recipe("Einsum", types=["float32", "int32"], in_use=True, name="large")
def large_einsum(s: Subject) -> Iterator[Case]:
    """A contraction of a real size has every term, whichever transpositions it takes."""
    for name, text in thinned(s, _CONTRACTIONS.items(), 5):
        shapes = _operand_shapes(text, {"b": 2, "h": 3, "i": 67, "j": 35, "k": 131})
        yield Case(*(s.whole(dims, 3) for dims in shapes), equation=text).named(name).large()
    if s.type.name == "float32":
        yield Case(s.whole((131, 19), 3), s.whole((1031, 19), 3), equation="ik,jk->ij").named("wide").large()


@recipe("Einsum", in_use=True, name="pairs")
def einsum_pairs(s: Subject) -> Iterator[Case]:
    """A letter of extent 1 does not excuse a transposition of the others, which have equal extents."""
    rows = [(name, units) for name in _CONTRACTIONS for units in ("b", "i", "k", "hj")]
    for name, units in thinned(s, (row for row in rows if set(row[1]) <= set(_CONTRACTIONS[row[0]])), 7):
        shapes = _operand_shapes(_CONTRACTIONS[name], dict.fromkeys("bhijk", 2) | dict.fromkeys(units, 1))
        case = Case(*map(s.numbers, shapes), equation=_CONTRACTIONS[name])
        yield case.named(f"{name}_{units}1").tagged("pairs")
    for name, letter in thinned(
        s, (("scores", "k"), ("scores", "b"), ("own_letters", "h"), ("batch_last", "i"), ("row_dots", "k"))
    ):
        shapes = _operand_shapes(_CONTRACTIONS[name], dict.fromkeys("bhijk", 2) | {letter: 0})
        case = Case(*map(s.numbers, shapes), equation=_CONTRACTIONS[name]).tagged("pairs")
        yield case.named(f"{name}_{letter}0", "A letter may have the extent 0, wherever it stands.")


@recipe("GroupedMatMul", name="large")
def large_grouped(s: Subject) -> Case:
    """Many rows find their own groups' matrices at a real size."""
    groups = s.repeating((131, 2), lambda dims: s.integers(dims, 0, 18, "int64"))
    return Case(
        s.whole((131, 259), 3), Const(s.whole((19, 259, 35), 3)), groups, s.whole((19, 35), 9)
    ).large()


@recipe("Det", since=22, name="large")
def large_det(s: Subject) -> Case:
    """Each matrix of a long batch gives its own determinant."""
    return Case(s.repeating(4099, lambda batch: _dominant(s, batch, 3))).large()


# Rows, terms and columns: the same again, each alone changed, and as many elements in another shape.
_RUNS = ((2, 3, 4), (2, 3, 4), (5, 3, 4), (5, 3, 1), (3, 2, 6))


@recipe("Gemm", "Einsum", in_use=True, name="later_runs")
def later_products(s: Subject) -> Iterator[Case]:
    """Nothing of an earlier run stays: not its shapes, its operands or its sums."""

    def run(rows: int, terms: int, columns: int, b: Const | None = None, c: Const | None = None) -> Case:
        operands = s.numbers((rows, terms)), b or s.numbers((columns, terms))
        if s.op == "Einsum":
            return Case(*operands, equation="...j,kj->...k")
        return Case(*operands, c or s.numbers((rows, 1)), transB=1, alpha=0.5, beta=2.0)

    yield in_turn(run(*sizes) for sizes in _RUNS).named("fed")
    yield in_turn(run(2, 3, 4) for _ in range(2)).named("values")
    b, vector, full = (Const(s.numbers(dims)) for dims in ((4, 3), (4,), (2, 4)))
    yield in_turn(run(rows, 3, 4, b, vector) for rows in (1, 1, 5, 2)).named("constant")
    if s.op == "Gemm":
        yield in_turn(run(2, 3, 4, b, full) for _ in range(2)).named("constant_c")
        biases = ((2, 4), (1, 4), (2, 1), (1, 1))
        yield in_turn(Case(s.numbers((2, 3)), b, s.numbers(c), transB=1) for c in biases).named("broadcast")


@recipe("MatMul", types=["float32", "float16", "int32"], in_use=True, name="later_runs")
def later_batches(s: Subject) -> Iterator[Case]:
    """Each run broadcasts its own batches, and a fed operand is packed anew."""
    batches = ((2, 2), (2, 2), (1, 2), (3, 1), (1, 1))
    yield in_turn(Case(s.numbers((m, 2, 3)), s.numbers((n, 3, 2))) for m, n in batches).named("batches")
    yield in_turn(Case(s.whole((m, k), 9), s.whole((k, n), 9)) for m, k, n in _RUNS).named("extents")
    yield in_turn(Case(*_exact(s, (19, 259), (259, 67), 259)) for _ in range(2)).named("large_values").large()
    left = Const(s.whole((35, 131), 2))
    yield in_turn(Case(left, s.whole((131, n), 2)) for n in (19, 67, 1)).named("large_left").large()


@recipe("Det", "GroupedMatMul", in_use=True, name="later_runs")
def later_matrices(s: Subject) -> Case:
    """Each run has its own pivots, or its own choice of groups."""
    sizes, weights = ((2, 3), (2, 3), (1, 4), (3, 2)), Const(s.numbers((3, 3, 2)))
    if s.op == "Det":
        return in_turn(Case(_dominant(s, (m,), n)) for m, n in sizes)
    return in_turn(Case(s.numbers((m, 3)), weights, s.integers((m, n), 0, 2, "int64")) for m, n in sizes)


@recipe("Gemm", types=["uint32"], since=13, until=13, tag="fuzzed")
def without_c(s: Subject) -> Case:
    """Unsigned integers are multiplied without a C too."""
    return Case(s.integers((1, 2), 1, 9), s.integers((2, 1), 1, 9))


@recipe("Einsum", since=12, until=12, tag="fuzzed")
def summed_before_a_swap(s: Subject) -> Case:
    """A letter of one operand alone is summed, and the others stand in the order of the output."""
    return Case(s.integers((1, 2, 2), 1, 9), Const(s.tensor([2, 5])), equation="abc,b->cb")
