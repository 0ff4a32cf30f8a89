"""Selecting vectors, excluding them, raising their models, sharding and probing."""

from collections.abc import Iterator, Sequence

from onnx_conformance.corpus.vector import Vector
from tools.recipes.harness.kit import Json, claim, entry, model, use, vector

_BOTH = {"ai.onnx": 21, "ai.onnx.ml": 3}
_FLOAT, _DOUBLE, _INT64 = "tensor(float)", "tensor(double)", "tensor(int64)"
_SCALER = use("ai.onnx.ml/Scaler/1")
_BEYOND_CORE = ("control-flow", "map", "optional", "sequence", "training")
_BEYOND_STATIC = ("data-dependent", "dynamic", "symbolic")
_HARMLESS = ("empty", "function", "non-finite", "random", "rank-0", "subnormal")


def vectors() -> Iterator[Vector]:
    yield from _versions()
    yield from _classes_and_profiles()
    yield from _exclusions()
    yield from _raising()
    yield from _probing()
    # The hashes of "abc" and of the empty string begin ba7816bf and e3b0c442: 3128432319 and 3820012610.
    for name, id_, count, index in (("abc", "abc", 1000, 320), ("remainder_0", "", 10, 1)):
        purpose = "The leading bytes of the hash are read most significant first, and shards count from 1."
        yield vector(
            f"shard/{name}", purpose, "select.shard", "shard", {"id": id_, "count": count}, {"index": index}
        )


def selects(
    name: str,
    purpose: str,
    cites: str,
    claim_: Json,
    entries: Sequence[Json],
    sent: str,
    unsupported: str = "",
) -> Vector:
    given = {"claim": claim_, "vectors": list(entries)}
    expect = {"sent": sent.split(), "unsupported": unsupported.split()}
    return vector(f"select/{name}", purpose, cites, "select", given, expect)


def _versions() -> Iterator[Vector]:
    yield selects(
        "ir_version",
        "An IR version covers itself and every earlier one.",
        "select.ir-version",
        claim(),
        [entry(f"ir{version}", ir_version=version) for version in (4, 10, 11)],
        "ir4 ir10",
    )
    yield selects(
        "opset",
        "An operator set covers itself and every earlier one, superseded definitions included.",
        "select.opset",
        claim(),
        [
            entry(f"from{span[0]}", opsets={"ai.onnx": span})
            for span in ([1, 5], [14, 25], [21, 21], [22, 25])
        ],
        "from1 from14 from21",
    )
    yield selects(
        "domains",
        "Every standard domain that a vector imports is claimed; a function's domain is not.",
        "select.opset",
        claim(opsets=_BOTH),
        [
            entry(name, opsets={"ai.onnx": [14, 25], domain: [version, version]})
            for name, domain, version in (
                ("ml3", "ai.onnx.ml", 3),
                ("ml4", "ai.onnx.ml", 4),
                ("training", "ai.onnx.preview.training", 1),
                ("local", "local", 1),
                ("lookalike", "ai.onnxruntime", 1),
            )
        ],
        "ml3 local lookalike",
    )


def _classes_and_profiles() -> Iterator[Vector]:
    kinds = [
        entry("evaluation", profile="base"),
        entry("base", kind="validation", profile="base"),
        entry("strict", kind="validation", profile="strict"),
        entry("harness", kind="harness"),
    ]
    for name, purpose, claim_, sent in (
        ("evaluating", "An evaluating consumer gets evaluation vectors.", claim(), "evaluation"),
        (
            "validating_base",
            "The profile base has its own rules.",
            claim("base", "validating-consumer"),
            "base",
        ),
        (
            "validating_strict",
            "The profile strict includes base.",
            claim("strict", "validating-consumer"),
            "base strict",
        ),
        ("producer", "A producer gets no vector.", claim("strict", "producer"), ""),
    ):
        cites = "select.class select.profile" if name.startswith("validating") else "select.class"
        yield selects(name, purpose, cites, claim_, kinds, sent)
    entries = [
        entry("plain", traits=list(_HARMLESS)),
        *(entry(trait, traits=[trait]) for trait in (*_BEYOND_STATIC, *_BEYOND_CORE)),
        entry("ml", _SCALER, opsets={"ai.onnx.ml": [1, 5]}),
        entry("mixed", use(), _SCALER, opsets={"ai.onnx": [14, 25], "ai.onnx.ml": [1, 5]}, traits=["map"]),
    ]
    for profile, sent in {
        "full": "plain data-dependent dynamic symbolic control-flow map optional sequence training ml mixed",
        "core": "plain data-dependent dynamic symbolic",
        "static": "plain",
        "ml": "ml mixed",
    }.items():
        purpose = f"The profile {profile} admits what its conditions say."
        yield selects(
            f"profile_{profile}", purpose, "select.profile", claim(profile, opsets=_BOTH), entries, sent
        )
    training = "ai.onnx.preview.training"
    yield selects(
        "profile_ml_beside_training",
        "The profile ml admits no other domain in the place of its own, even one that is claimed.",
        "select.profile",
        claim("ml", opsets=_BOTH | {training: 1}),
        [entries[-2], entry("adam", use(f"{training}/Adam/1"), opsets={training: [1, 1]})],
        "ml",
    )


def _exclusions() -> Iterator[Vector]:
    def excluding(
        name: str, purpose: str, exclusion: Json, entries: Sequence[Json], sent: str, unsupported: str
    ) -> Vector:
        claim_ = claim(opsets=_BOTH, exclusions=[{"trait": "random"}, exclusion])
        return selects(f"exclude_{name}", purpose, "select.exclusion", claim_, entries, sent, unsupported)

    def pow_(x: str, y: str) -> dict[str, object]:
        return use("ai.onnx/Pow/15", types={"T": [x], "T1": [y]})

    def rnn(**members: object) -> dict[str, object]:
        return use("ai.onnx/RNN/14", **members)

    yield excluding(
        "operator",
        "Any use counts, in the named domain only; a vector that is not selected has no outcome.",
        {"operator": "Relu"},
        [
            entry("alone"),
            entry("second", rnn(), use()),
            entry("other", rnn()),
            entry("local", use("local/Relu/1")),
            entry("too_new", ir_version=11),
        ],
        "other local",
        "alone second",
    )
    yield excluding(
        "domain",
        "A domain alone covers all its operators.",
        {"domain": "ai.onnx.ml"},
        [entry("ml", _SCALER), entry("default")],
        "default",
        "ml",
    )
    yield excluding(
        "versions",
        "Versions are those of the definition, not of the import.",
        {"operator": "Relu", "versions": [1, 14]},
        [entry("v14", opsets={"ai.onnx": [18, 25]}), entry("v13", use("ai.onnx/Relu/13"))],
        "v13",
        "v14",
    )
    yield excluding(
        "types",
        "All the type variables have to match, in one and the same use.",
        {"operator": "Pow", "types": {"T": [_DOUBLE, _INT64], "T1": [_INT64]}},
        [
            entry("both", pow_(_DOUBLE, _INT64)),
            entry("one", pow_(_DOUBLE, _FLOAT)),
            entry("two_uses", pow_(_DOUBLE, _FLOAT), pow_(_FLOAT, _INT64)),
        ],
        "one two_uses",
        "both",
    )
    given = [
        entry("one", rnn(attributes={"layout": 1})),
        entry("zero", rnn(attributes={"layout": 0})),
        entry("default", rnn()),
    ]
    for name, purpose, values, sent, unsupported in (
        ("attribute_value", "A default that is left out is not a value given.", [0], "one default", "zero"),
        ("attribute_given", "An empty list stands for any value that is given.", [], "default", "one zero"),
    ):
        yield excluding(
            name, purpose, {"operator": "RNN", "attributes": {"layout": values}}, given, sent, unsupported
        )
    yield excluding(
        "attribute_true",
        "Values are compared as JSON, in which `true` is not 1.",
        {"operator": "RNN", "attributes": {"layout": [1]}},
        [given[0], entry("unshown", rnn(attributes={"layout": True}))],
        "unshown",
        "one",
    )
    yield excluding(
        "attribute_among_several",
        "Any listed value covers, of whatever type, and no other does.",
        {"operator": "RNN", "attributes": {"hidden_size": [1000, True], "direction": ["reverse"]}},
        [
            entry(name, rnn(attributes={"hidden_size": size, "direction": direction}))
            for name, size, direction in (
                ("listed", 1000, "reverse"),
                ("smaller", 999, "reverse"),
                ("one", 1, "reverse"),
                ("forward", 1000, "forward"),
            )
        ],
        "smaller one forward",
        "listed",
    )
    yield excluding(
        "operands",
        "Every operand named has to be present.",
        {"operator": "RNN", "operands": ["B", "Y_h"]},
        [entry("all", rnn(operands=["B", "Y", "Y_h"])), entry("some", rnn(operands=["B"]))],
        "some",
        "all",
    )
    yield excluding(
        "whole_vector",
        "The conditions of one exclusion all hold, and any one exclusion is enough.",
        {"element_type": "float16", "trait": "empty"},
        [
            entry("both", element_types=["float16", "int64"], traits=["empty"]),
            entry("type", element_types=["float16"]),
            entry("trait", traits=["empty"]),
            entry("random", traits=["random"]),
        ],
        "type trait",
        "both random",
    )


def _raising() -> Iterator[Vector]:
    def raised(
        name: str, purpose: str, text: str, opsets: Json, claim_: Json, ir: int, *imports: list[int]
    ) -> Vector:
        given = {"claim": claim_, "model": model(text), "features": {"opsets": opsets}}
        expect = {"ir_version": ir, "imports": list(imports)}
        return vector(f"raise/{name}", purpose, "raise.opset raise.ir-version", "raise", given, expect)

    def not_at(ir_version: int, domain: str = "") -> str:
        head = f'<ir_version: {ir_version}, opset_import: ["{domain}" : 1]>'
        return head + "g (bool X) => (bool Y) { Y = Not (X) }"

    always, until_12 = {"ai.onnx": [1, 25]}, {"ai.onnx": [1, 12]}
    yield raised("to_claim", "The claim is the limit.", not_at(4), always, claim(), 10, [21])
    yield raised(
        "to_last",
        "The last version is the limit, and decides the IR version.",
        not_at(4),
        until_12,
        claim(),
        7,
        [12],
    )
    yield raised(
        "named_domain",
        "The default domain has two spellings.",
        not_at(4, "ai.onnx"),
        always,
        claim(),
        10,
        [21],
    )
    yield raised(
        "claimed_ir",
        "The IR version stays within the claim.",
        not_at(4),
        always,
        claim(ir_version=8),
        8,
        [21],
    )
    yield raised("stored_ir", "The IR version never falls.", not_at(9), until_12, claim(), 9, [12])
    yield raised(
        "functions_and_domains",
        "Each claimed domain rises, in functions too, and the neediest decides the IR version.",
        """<ir_version: 8, opset_import: ["" : 15, "ai.onnx.ml" : 1, "local" : 1]>
        g (float[1] X) => (float[1] Y) { A = local.f (X) Y = ai.onnx.ml.Binarizer (A) }
        <domain: "local", opset_import: ["" : 15]> f (P) => (Q) { Q = Relu (P) }""",
        {"ai.onnx": [15, 25], "ai.onnx.ml": [1, 5], "local": [1, 1]},
        claim(opsets={"ai.onnx": 18, "ai.onnx.ml": 4}),
        9,
        [18, 4, 1],
        [18],
    )


def _probing() -> Iterator[Vector]:
    def typed(name: str, triple: str, type_: str) -> dict[str, object]:
        return entry(name, use(triple, types={"T": [type_]}))

    relu, det = "ai.onnx/Relu/14", "ai.onnx/Det/11"
    answered = typed("relu_float", relu, _FLOAT)
    for name, purpose, cites, refused, covered, uncovered in (
        (
            "whole_operator",
            "An operator that is always refused is excluded in every type.",
            "probe.operator probe.refused-only",
            [typed("det_float", det, _FLOAT), typed("det_double", det, _DOUBLE)],
            ["det_float", "det_double"],
            ["relu_float"],
        ),
        (
            "one_type",
            "A refusal of one type does not exclude the operator.",
            "probe.refused-only",
            [typed("relu_double", relu, _DOUBLE)],
            [],
            ["relu_float"],
        ),
        (
            "unexplained",
            "A refusal that no feature sets apart from an answer stays uncovered.",
            "probe.refused-only",
            [typed("relu_again", relu, _FLOAT)],
            [],
            ["relu_float", "relu_again"],
        ),
    ):
        given = {"vectors": [answered, *refused], "refused": [stored["id"] for stored in refused]}
        yield vector(
            f"probe/{name}", purpose, cites, "probe", given, {"covered": covered, "uncovered": uncovered}
        )
