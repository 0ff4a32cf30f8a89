"""Checking vector files. Each refused file differs from a sound one in one respect."""

from collections.abc import Iterator
from dataclasses import replace

from onnx import MapProto, SequenceProto, TensorProto

from onnx_conformance.corpus.vector import Vector
from tools.recipes.harness.kit import (
    EXACT,
    Json,
    Storable,
    checked,
    header,
    interval,
    listed,
    message,
    model,
    output,
    plain_digest,
    raw,
    stored,
    tensor,
    use,
    vector,
)

_HEAD = '<ir_version: 7, opset_import: ["" : 14]> g (float[2] X) => (float[2] Y) '
_RELU = model(_HEAD + "{ Y = Relu (X) }")
_BRANCH = model("""
    <ir_version: 7, opset_import: ["" : 14]> g (bool C, float[2] X) => (float[2] Y) <bool C = {1}> {
        Y = If (C) <then_branch = t () => (float[2] A) { A = Relu (X) },
                    else_branch = e () => (float[2] B) { B = Relu (X) }>
    }""")
_FEATURES = {"ir_version": 7, "opsets": {"ai.onnx": [14, 21]}, "operators": [use()]}
_X, _Y = stored(tensor([-1, 2])), tensor([0, 2])
_REJECT = {
    "model": "AA==",
    "expect": "reject",
    "diagnostics": ["encoding-malformed"],
    "twin": {"model": _RELU},
}


def _content(
    value: Storable = _Y, tolerance: Json = EXACT, x: Json = _X, model_: str = _RELU
) -> dict[str, object]:
    return {"model": model_, "data_sets": [{"inputs": [x], "outputs": [output(value, tolerance)]}]}


def _record(content: Json | None = None, **members: object) -> dict[str, object]:
    content = content or _content()
    record = {"id": "ai.onnx/Relu/14/a", "revision": 1, "kind": "evaluation", "purpose": "An example."}
    record |= {"tags": [], "requirements": [], "features": _FEATURES}
    return record | {"digest": plain_digest(content), "content": content, **members}


def _file(
    name: str, purpose: str, cites: str, *records: Json, accepted: bool = False, **head: object
) -> Vector:
    document = header("vectors") | {
        "triple": "ai.onnx/Relu/14",
        "count": len(records),
        "vectors": list(records),
    }
    return checked(f"file/{name}", purpose, cites, {"as": "vectors", "document": document | head}, accepted)


def vectors() -> Iterator[Vector]:
    first, second = _record(), _record(id="ai.onnx/Relu/14/b")
    cites = "vectors.schema vector.count vector.digest vector.id vector.unique vector.model"
    yield _file("sound", "Two vectors can have one content.", cites, first, second, accepted=True)
    yield _file("unknown_member", "The schema is closed.", "vectors.schema", _record(rtol="0.1"))
    yield _file(
        "upstream_tolerance",
        "A vector has no tolerance but the six.",
        "vectors.schema",
        _record(_content(tolerance={"kind": "allclose"})),
    )
    yield _file(
        "no_data_set",
        "Nothing would be checked.",
        "vectors.schema",
        _record({"model": _RELU, "data_sets": []}),
    )
    yield _file("vector_lost", "The count shows a lost vector.", "vector.count", first, count=2)
    yield _file("vector_added", "The count shows an added vector.", "vector.count", first, second, count=1)
    edited = _record(_content(tensor([0, 3])), digest=first["digest"])
    yield _file("content_edited", "An expected value has changed under its digest.", "vector.digest", edited)
    yield _file(
        "other_triple", "Version 140 is not version 14.", "vector.id", _record(id="ai.onnx/Relu/140/a")
    )
    yield _file(
        "other_kind",
        "An operator's domain holds no validation vector.",
        "vector.id",
        _record(_REJECT, kind="validation"),
    )
    yield _file(
        "id_repeated", "A new revision replaces the old.", "vector.unique", first, second, _record(revision=2)
    )
    yield _file("vector_repeated", "Not even a whole vector comes twice.", "vector.unique", first, first)
    yield _file(
        "model_not_base64", "The model is no base64.", "vector.model", _record(_content(model_="CAc!"))
    )
    wrapped = _record(_content(model_=f"{_RELU[:8]}\n{_RELU[8:]}"))
    yield _file("model_line_break", "Base64 is not wrapped.", "vector.model", wrapped)
    yield _file(
        "model_cut_short", "The model is no message.", "vector.model", _record(_content(model_="Onw="))
    )
    for name, purpose, data_set in (
        ("input_missing", "A graph input has no value.", {"inputs": [], "outputs": [output(_Y)]}),
        ("output_missing", "A graph output is not checked.", {"inputs": [_X], "outputs": []}),
    ):
        content = {"model": _RELU, "data_sets": [{"inputs": [_X], "outputs": [output(_Y)]}, data_set]}
        yield _file(name, purpose, "vector.data-set", _record(content))
    yield from _features()
    yield from _malformed_values()
    yield from _tolerances()
    yield from _validation()
    yield from _version_2()


def _features() -> Iterator[Vector]:
    branch, if_ = _content(model_=_BRANCH), use("ai.onnx/If/13")
    yield _file(
        "subgraph_and_initializer",
        "An input with an initializer takes no value, and operators of subgraphs are features.",
        "vector.data-set vector.features",
        _record(branch, features=_FEATURES | {"operators": [if_, use()]}),
        accepted=True,
    )
    changes: tuple[tuple[str, str, Json, Json], ...] = (
        ("feature_ir_version", "The IR version is another.", _content(), {"ir_version": 8}),
        ("feature_opset", "The import is another.", _content(), {"opsets": {"ai.onnx": [13, 21]}}),
        (
            "feature_operator_unused",
            "A listed operator is not used.",
            _content(),
            {"operators": [if_, use()]},
        ),
        ("feature_operator_hidden", "An operator of a subgraph is not listed.", branch, {"operators": [if_]}),
    )
    for name, purpose, content, change in changes:
        yield _file(name, purpose, "vector.features", _record(content, features={**_FEATURES, **change}))


def _malformed_values() -> Iterator[Vector]:
    element, base64 = raw(1, [], "0000803f"), str(_X["tensor"])
    twice = MapProto(key_type=7, keys=[1, 1], values=SequenceProto(elem_type=1, tensor_values=[element] * 2))
    external = TensorProto(data_type=1, dims=[0], data_location=TensorProto.EXTERNAL)
    for name, purpose, value in (
        ("line_break", "Base64 has no line breaks.", {"tensor": f"{base64[:4]}\n{base64[4:]}"}),
        ("data_short", "An element is missing.", stored(raw(1, [2], "0000803f"))),
        ("data_long", "A byte is left over.", stored(raw(1, [2], "0000803f 0000803f 00"))),
        ("packed_long", "Three 4-bit elements take two bytes, not three.", stored(raw(21, [3], "01 02 03"))),
        ("negative_extent", "An extent of -1 is not inferred.", stored(raw(1, [-1], "0000803f"))),
        ("unknown_type", "Element type 99 does not exist.", stored(raw(99, [1], "00"))),
        ("external_data", "A value holds its own data.", stored(external)),
        ("key_twice", "A map has each key once.", message("map", twice)),
        (
            "fill_rank_1",
            "A fill is one element of rank 0.",
            message("fill", raw(2, [1], "01")) | {"shape": [2]},
        ),
        (
            "fill_huge",
            "A fill cannot claim all memory.",
            message("fill", element) | {"shape": [2**20, 2**20]},
        ),
    ):
        yield _file(f"value_{name}", purpose, "value.malformed", _record(_content(x=value)))


def _tolerances() -> Iterator[Vector]:
    law = {
        "kind": "distribution",
        "law": "uniform",
        "parameters": ["5", "6"],
        "distance": "0.5",
        "ascent": "0.5",
    }
    discrete = law | {"law": "discrete", "probabilities": ["0.5", "0.25"]}
    numerals = {"kind": "numeric-string", "element_type": "float32"}
    other_shape = {"kind": "any-of", "alternatives": [stored(tensor([0]))], "elementwise": False}
    for name, purpose, tolerance in (
        ("bound_shape", "A bound is not broadcast.", interval(tensor(-1), tensor([1, 3]))),
        ("bound_type", "A bound has the type of its value.", interval(_Y, tensor([1, 3], "float64"))),
        ("alternative_shape", "Elementwise candidates have one shape.", other_shape | {"elementwise": True}),
        (
            "group_member",
            "A group holds only outputs that exist.",
            {"kind": "unordered", "axis": 0, "outputs": [0, 1]},
        ),
        ("group_axis", "A vector has no axis 1.", {"kind": "unordered", "axis": 1, "outputs": [0]}),
        ("numerals_of_floats", "Only strings are numerals.", numerals),
        ("law_limits", "The limits of a uniform law ascend.", law | {"parameters": ["1", "0"]}),
        (
            "law_deviation",
            "A standard deviation is positive.",
            law | {"law": "normal", "parameters": ["0", "0"]},
        ),
        ("law_probabilities", "Probabilities add up to 1.", discrete),
    ):
        yield _file(name, purpose, "vector.tolerance", _record(_content(_Y, tolerance)))
    for name, purpose, cites, tolerance in (
        ("whole_alternative", "A whole candidate can have another shape.", "vector.tolerance", other_shape),
        ("draws_ignored", "Expected draws need not follow the law.", "vector.expected vector.tolerance", law),
    ):
        yield _file(name, purpose, cites, _record(_content(_Y, tolerance)), accepted=True)
    for name, purpose, content in (
        (
            "expected_outside",
            "The bounds exclude the expected value.",
            _content(_Y, interval(tensor([0, 3]), tensor([1, 4]))),
        ),
        ("expected_no_numeral", "No string could pass.", _content(tensor(["1", "one"], "string"), numerals)),
    ):
        yield _file(name, purpose, "vector.expected", _record(content))


def _validation() -> Iterator[Vector]:
    triple = "conformance.model/encoding-malformed/1"
    link = {"path": "model/link.bin", "target": "data.bin", "kind": "symbolic"}
    without_twin = {member: value for member, value in _REJECT.items() if member != "twin"}
    cases: tuple[tuple[str, str, Json], ...] = (
        (
            "sound",
            "A model to reject need not decode.",
            _REJECT | {"files": {"data.bin": ""}, "links": [link]},
        ),
        ("no_twin", "A vector with diagnostics has a twin.", without_twin),
        ("no_diagnostic", "A rejection has a diagnostic.", {"model": "AA==", "expect": "reject"}),
        ("parent_path", "No path leaves the root folder.", _REJECT | {"files": {"model/../../data.bin": ""}}),
        ("hidden_file", "No name begins with a dot.", _REJECT | {"files": {".data.bin": ""}}),
        (
            "model_replaced",
            "No file takes the place of the model.",
            _REJECT | {"files": {"model/model.onnx": ""}},
        ),
        ("dangling_link", "A link leads to something of the vector's.", _REJECT | {"links": [link]}),
    )
    for name, purpose, content in cases:
        record = _record(content, id=f"{triple}/a", kind="validation", features={"profile": "base"})
        yield _file(
            f"validation_{name}",
            purpose,
            "vector.validation",
            record,
            accepted=name == "sound",
            triple=triple,
        )
    edited = record | {"content": _REJECT}
    yield _file(
        "validation_edited", "Every kind of vector has a digest.", "vector.digest", edited, triple=triple
    )


def _version_2() -> Iterator[Vector]:
    def file(
        name: str, purpose: str, cites: str, content: Json, *, accepted: bool = False, version: int = 2
    ) -> Vector:
        made = _file(name, purpose, cites, _record(content), accepted=accepted, format_version=version)
        return replace(made, id=made.id.replace("/file/", "/compact/"))

    def picks(*lists: object) -> Json:
        return message("base", raw(1, [2], "000080bf 00000040")) | {"picks": list(lists)}

    def weighted(*names: str, value: Json = _X, model_: str = _RELU) -> Json:
        return _content(model_=model_) | {"weights": [{"name": name, "value": value} for name in names]}

    both = {**weighted("W", value=picks([1, 1, 0])), **_content(x=picks([0, 1]))}
    cites = "vector.version vector.weight-fits value.malformed json.format"
    yield file("sound", "Version 2 has weights and picks.", cites, both, accepted=True)
    yield file("version_later", "A later version can mean something else.", "json.format", both, version=99)
    yield file(
        "picks_in_version_1",
        "Version 1 has no picks.",
        "vector.version",
        _content(x=picks([0, 1])),
        version=1,
    )
    yield file(
        "weights_in_version_1", "Version 1 has no weights.", "vector.version", weighted("W"), version=1
    )
    bound = {**weighted("X"), "data_sets": [{"inputs": [], "outputs": [output(_Y)]}]}
    yield file(
        "input_with_weight",
        "An input that a weight names takes no value.",
        "vector.data-set vector.weights",
        bound,
        accepted=True,
    )
    constant = model(_HEAD + "<float W = {1}> { Y = Relu (X) }")
    for name, purpose, content in (
        ("weight_twice", "Two weights have one name.", weighted("W", "W")),
        ("weight_is_initializer", "The model has this initializer.", weighted("W", model_=constant)),
        ("weight_is_computed", "A node computes this value.", weighted("Y")),
        (
            "weight_is_sequence",
            "An initializer is a tensor.",
            weighted("W", value=message("sequence", SequenceProto(elem_type=1))),
        ),
    ):
        yield file(name, purpose, "vector.weight-fits", content)
    for name, purpose, content in (
        ("picks_rank", "Each axis has its picks.", _content(x=picks([0], [0]))),
        ("picks_outside", "The base has no such index.", _content(x=picks([0, 2]))),
        ("picks_before_start", "A copy needs something to copy.", _content(x=picks([0, [2, 1]]))),
        ("picks_huge", "Picks cannot claim all memory.", _content(x=picks([0, [1, 2**40]]))),
        ("weight_malformed", "A weight is a value like any other.", weighted("W", value=picks([0, 2]))),
    ):
        yield file(name, purpose, "value.malformed", content)
    summed = model(_HEAD + "<float B = {1}> { Y = Sum (X, W, B) }")
    given = {"content": weighted("W", value=picks([1, 0]), model_=summed)}
    expect = {
        "sets": [{"X": listed("float32", [2], "bf800000 40000000")}],
        "outputs": ["Y"],
        "other_blobs": 0,
        "initializers": {
            "B": listed("float32", [], "3f800000"),
            "W": listed("float32", [2], "40000000 bf800000"),
        },
    }
    yield vector(
        "compact/weights_sent",
        "The model that is sent has its weights.",
        "vector.weights",
        "request",
        given,
        expect,
    )
