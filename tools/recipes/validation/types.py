"""Types and shapes."""

from collections.abc import Sequence

from onnx import SparseTensorProto, TensorProto, TypeProto, helper

from tools.recipes.validation.kit import PLACES, Breaks, Conforms, Edit, Pair, add, model, placed, put, stored
from tools.recipes.validation.names import looping
from tools.recipes.validation.nodes import ML, alone, earliest

T = TensorProto
_CONFLICT = ("type-conflict", "type-constraint")
_SEQUENCE = "t = SequenceConstruct(x) y = ConcatFromSequence<axis = 0>(t)"
_OPTIONAL = "t = Optional(x) y = OptionalGetElement(t)"
_PLAIN = "t = Neg(x) y = Relu(t)"

sequence, optional, mapping = (
    helper.make_sequence_type_proto,
    helper.make_optional_type_proto,
    helper.make_map_type_proto,
)


def tensor(code: int = T.FLOAT, shape: Sequence[int] = (2, 3)) -> TypeProto:
    return helper.make_tensor_type_proto(code, shape)


def opaque(name: str) -> TypeProto:
    return TypeProto(opaque_type=TypeProto.Opaque(domain="com.example", name=name))


def as_input(type_: TypeProto, twin: TypeProto) -> Pair:
    """The type of an input that no node reads, so that it can break no other rule."""
    return model(spoil=add("graph.input", name="v", type=type_), mend=add("graph.input", name="v", type=twin))


def declared(
    nodes: str, type_: TypeProto, twin: TypeProto, places: Sequence[str] = PLACES, imports: str = '"": 18'
) -> dict[str, Pair]:
    """The type that a value_info entry gives to the value `t`."""
    spoil, mend = (add("value_info", name="t", type=each) for each in (type_, twin))
    return placed(nodes, places=places, imports=imports, ir=10, spoil=spoil, mend=mend)


def _sparse_weight() -> Edit:
    values = T(name="w", data_type=T.FLOAT, dims=[1], float_data=[1])
    sparse = SparseTensorProto(
        values=values, indices=T(data_type=T.INT64, dims=[1], int64_data=[4]), dims=[2, 3]
    )
    return lambda body: body.sparse_initializer.append(sparse)


def _empty(code: int, *dims: int) -> TensorProto:
    return T(name="w", data_type=code, dims=dims)


_BRANCHES = """y = If(c) <then_branch = yes () => (float[2,3] t) { t = Abs(x) },
                          else_branch = no () => (%s e) { e = Identity(v) }>"""

RECIPES = {
    "elem-type-invalid": [
        Breaks("undefined_input", "The element type of an input is UNDEFINED", as_input(tensor(0), tensor())),
        Breaks(
            "unlisted_inside_a_sequence",
            "A sequence holds tensors of the element type 99",
            as_input(sequence(tensor(99)), sequence(tensor())),
        ),
        Breaks(
            "unlisted_tensor",
            "A stored tensor has the element type 99",
            stored(_empty(99, 0), _empty(T.FLOAT, 0)),
        ),
        Breaks(
            "negative",
            "A declared element type is -1",
            declared(_PLAIN, tensor(-1), tensor(), ["subgraph"]),
            also=_CONFLICT,
        ),
    ],
    "type-incomplete": [
        Breaks(
            "sequence_of_nothing",
            "A sequence type has no element type",
            declared(_SEQUENCE, TypeProto(sequence_type=TypeProto.Sequence()), sequence(tensor())),
            also=_CONFLICT,
        ),
        Breaks(
            "optional_of_nothing",
            "An optional type has no element type",
            as_input(TypeProto(optional_type=TypeProto.Optional()), optional(tensor())),
        ),
        Breaks(
            "map_without_values",
            "A map type has no value type",
            as_input(TypeProto(map_type=TypeProto.Map(key_type=T.INT64)), mapping(T.INT64, tensor())),
        ),
        Breaks(
            "map_without_keys",
            "A map type has no key type",
            as_input(TypeProto(map_type=TypeProto.Map(value_type=tensor())), mapping(T.INT64, tensor())),
            also=("elem-type-invalid", "map-key-type"),
        ),
        Breaks("opaque_without_name", "An opaque type has no name", as_input(opaque(""), opaque("Handle"))),
    ],
    "map-key-type": [
        Breaks(
            "float",
            "A map has floating-point keys",
            as_input(mapping(T.FLOAT, tensor()), mapping(T.INT64, tensor())),
        ),
        Breaks(
            "bool_inside_a_sequence",
            "A sequence holds maps with Boolean keys",
            as_input(sequence(mapping(T.BOOL, tensor())), sequence(mapping(T.STRING, tensor()))),
        ),
        Breaks(
            "double",
            "The maps from a ZipMap are declared with floating-point keys",
            declared(
                "t = ai.onnx.ml.ZipMap<classlabels_int64s = [1, 2, 3]>(x) y = Relu(x)",
                sequence(mapping(T.DOUBLE, tensor(shape=()))),
                sequence(mapping(T.INT64, tensor(shape=()))),
                PLACES[1:],
                ML,
            ),
            also=_CONFLICT,
        ),
        Conforms("accepts_uint8", "A map has keys of 8 bits", as_input(mapping(T.UINT8, tensor()), tensor())),
    ],
    "optional-element": [
        Breaks(
            "optional_of_optional",
            "An optional holds an optional",
            as_input(optional(optional(tensor())), optional(tensor())),
        ),
        Breaks(
            "optional_of_opaque",
            "An optional holds an opaque type",
            as_input(optional(opaque("Handle")), optional(tensor())),
        ),
        Breaks(
            "declared_twice_optional",
            "A value is declared as an optional of an optional",
            declared(_OPTIONAL, optional(optional(tensor())), optional(tensor()), PLACES[1:]),
            also=_CONFLICT,
        ),
        Conforms(
            "accepts_sequence",
            "An optional holds a sequence",
            as_input(optional(sequence(tensor())), tensor()),
        ),
    ],
    "dim-negative": [
        Breaks(
            "minus_one_for_unknown",
            "An input has the extent -1, where the twin leaves it unset",
            model("main (float[«-1|?»,3] x) => (float[?,3] y) { y = Relu(x) }"),
        ),
        Breaks(
            "inside_a_sequence",
            "The tensors of a sequence have a negative extent",
            as_input(sequence(tensor(shape=[-2])), sequence(tensor(shape=[2]))),
        ),
        Breaks(
            "product_is_positive",
            "A stored tensor has two negative extents, whose product fits its data",
            stored(
                T(name="w", data_type=T.FLOAT, dims=[-1, -2], float_data=[1, 2]),
                T(name="w", data_type=T.FLOAT, dims=[1, 2], float_data=[1, 2]),
            ),
        ),
        Conforms(
            "accepts_zero", "An input has the extent 0", alone("y = Relu(x)", "float[0,3] x", "float[0,3]")
        ),
    ],
    "type-constraint": [
        Breaks(
            "integer_for_float_lowest",
            "Softplus is given integers, at the lowest versions",
            earliest("y = Softplus(x)", "«int64|float»[2] x", "«int64|float»[2]"),
        ),
        Breaks(
            "integer_for_float",
            "Sqrt is given integers",
            placed("t = Cast<to = «7|1»>(x) u = Sqrt(t) y = Cast<to = 1>(u)"),
        ),
        Breaks(
            "type_of_a_later_version",
            "Relu takes integers only from version 14",
            alone("y = Relu(x)", "int32[2] x", "int32[2]", '"": «13|14»'),
        ),
        Breaks(
            "int32_shape",
            "The shape of a Reshape is int32",
            alone("y = Reshape(x, s)", "float[2,3] x, «int32|int64»[2] s", "float[?,?]"),
        ),
        Breaks(
            "sequence_for_tensor",
            "Relu is given a sequence",
            alone("y = Relu(x)", "«seq(float[2,3])|float[2,3]» x"),
            also=("type-conflict",),
        ),
        Breaks(
            "float_condition",
            "The condition of an If is a float",
            alone(_BRANCHES % "float[2,3]", "float[2,3] x, float[2,3] v, «float|bool» c"),
        ),
        Breaks(
            "output",
            "Cast gives a complex number",
            alone("t = Cast<to = «14|11»>(x) y = Relu(x)"),
            also=("attribute-value",),
            strict=True,
        ),
        Conforms(
            "accepts_sparse_initializer_as_dense",
            "Add reads a sparse initializer",
            placed("y = Add(x, w)", places=["graph"], prepare=_sparse_weight()),
            strict=True,
        ),
    ],
    "type-variable-mismatch": [
        Breaks(
            "float_and_double_lowest",
            "MatMul is given float and double, at the lowest versions",
            earliest("y = MatMul(x, v)", "float[2,3] x, «double|float»[3,3] v"),
            also=("type-constraint",),
        ),
        Breaks(
            "float_and_double",
            "Add is given float and double",
            placed("t = Cast<to = «11|1»>(x) y = Add(x, t)"),
            also=("type-constraint",),
        ),
        Breaks(
            "last_variadic_input",
            "The third input of Concat has another type",
            alone("y = Concat<axis = 0>(x, x, v)", "float[2,3] x, «int32|float»[2,3] v", "float[6,3]"),
            also=("type-constraint",),
        ),
        Breaks(
            "optional_input",
            "The maximum of Clip has another type than its data",
            alone('y = Clip(x, "", m)', "float[2,3] x, «double|float» m"),
            also=("type-constraint",),
        ),
        Conforms(
            "accepts_two_variables",
            "The base and the exponent of Pow have variables of their own",
            alone("y = Pow(x, n)", "float[2,3] x, int64 n"),
        ),
        Conforms(
            "accepts_heterogeneous_loop",
            "A Loop carries values of two types",
            alone(
                'y, m = Loop(n, "", x, n) <body = step (int64 i, bool go, float[2,3] v, int64 k)'
                " => (bool again, float[2,3] next, int64 j)"
                " { again = Identity(go) next = Neg(v) j = Neg(k) }>",
                "float[2,3] x, int64 n",
            ),
        ),
    ],
    "type-conflict": [
        Breaks(
            "value_info",
            "A float value is declared as double",
            declared(_PLAIN, tensor(T.DOUBLE), tensor()),
            also=("type-variable-mismatch",),
        ),
        Breaks(
            "graph_output",
            "An output is declared as int32, and Shape gives int64",
            alone("y = Shape(x)", result="«int32|int64»[2]"),
            also=("type-constraint",),
        ),
        Breaks(
            "default_of_an_input",
            "A float input has an integer initializer",
            model("main (float[2] x) => (float[2] y) <«int64|float»[2] x = {1, 2}> { y = Identity(x) }"),
        ),
        Breaks(
            "branches",
            "The branches of an If give different types",
            alone(_BRANCHES % "«int64|float»[2,3]", "float[2,3] x, «int64|float»[2,3] v, bool c"),
            also=("subgraph-signature",),
        ),
        Breaks(
            "loop_input",
            "A Loop passes floats to a body that declares doubles",
            model(looping("v").replace("float[2] v", "«double|float»[2] v")),
            also=("subgraph-signature", "type-variable-mismatch"),
        ),
    ],
    "shape-conflict": [
        Breaks(
            "value_info",
            "A value is declared with another extent than it has",
            declared(_PLAIN, tensor(shape=[2, 4]), tensor()),
        ),
        Breaks(
            "rank_of_an_output",
            "An output is declared with another rank than it has",
            alone("y = Relu(x)", result="float[«6|2,3»]"),
        ),
        Breaks(
            "default_of_an_input",
            "An input has an initializer of another extent",
            model("main (float[«3|2»] x) => (float[?] y) <float[2] x = {1, 2}> { y = Relu(x) }"),
        ),
        Breaks(
            "two_declarations",
            "An input and its value_info entry differ in an extent",
            model(
                prepare=add("graph.value_info", name="x", type=tensor()),
                spoil=put("graph.value_info[0].type", tensor(shape=[5, 3])),
            ),
        ),
        Conforms(
            "accepts_more_precise_output",
            "An output fixes an extent that inference leaves open",
            alone("y = Relu(x)", "float[N,3] x"),
        ),
        Conforms(
            "accepts_branches_of_two_shapes",
            "The branches of an If give different extents",
            alone(_BRANCHES % "float[4,3]", "float[2,3] x, float[4,3] v, bool c", "float[?,3]"),
        ),
    ],
    "shape-incompatible": [
        Breaks(
            "broadcast",
            "The extents 3 and 4 do not broadcast",
            placed("y = Add(x, v)", inputs="float[2,3] x, float[«4|3»] v"),
        ),
        Breaks(
            "inner_dimensions",
            "The inner extents of a MatMul differ",
            alone("y = MatMul(x, v)", "float[2,3] x, float[«4|3»,3] v"),
        ),
        Breaks(
            "concat_ranks",
            "Concat joins tensors of different ranks",
            alone("y = Concat<axis = 0>(x, v)", "float[2,3] x, float[«|1,»3] v", "float[?,3]"),
        ),
        Breaks(
            "after_inference",
            "An extent clashes only once a Transpose has been inferred",
            alone("t = «Transpose|Identity»(x) y = Add(x, t)"),
        ),
        Conforms(
            "accepts_variables",
            "Dimension variables are broadcast against each other and against a fixed extent",
            alone("y = Add(x, v)", "float[N,K] x, float[M,3] v", "float[?,3]"),
            strict=True,
        ),
    ],
}
