"""The evidence that a verdict needs, what no report can say, and what a statement quotes."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from onnx_conformance.corpus.vector import Vector
from tools.recipes.harness.kit import (
    Json,
    checked,
    claim,
    entry,
    output,
    plain_digest,
    sha256,
    stored,
    tensor,
    use,
    vector,
)
from tools.recipes.harness.reports import MANIFEST, RUN, report_of, result_of

_A, _DET, _GELU = (f"ai.onnx/{name}/a" for name in ("Relu/14", "Det/11", "Gelu/20"))
_RELU, _WITH_DET = entry(_A), entry(_DET, use("ai.onnx/Det/11"))
_CONFORMS, _EXCLUDING, _NOT, _NONE = "conforms", "conforms-with-exclusions", "does-not-conform", "none"
_NO_DET = claim(exclusions=[{"operator": "Det"}])
_VALIDATING = "validating-consumer"
_EDITION_1 = "1f6eedc9d8088baf3cf2339957a3b630ccef55acc99af82d661779cb7e4d8918"
_VERSION_3: dict[str, Any] = {"format_version": 3}
_BEYOND: dict[str, Any] = _VERSION_3 | {"beyond_limits": True}
_refused, _accepted = checked, partial(checked, accepted=True)


def _given(
    verdict: str,
    entries: Sequence[Json] = (_RELU,),
    results: Sequence[Json] = (result_of(_A),),
    edition: str = "2",
    **members: object,
) -> dict[str, object]:
    """A report on an edition of these entries."""
    whole = [
        {"revision": 1, "digest": sha256(str(e["id"])), "informative": False, "tags": [], **e}
        for e in entries
    ]
    whole.sort(key=lambda stored: str(stored["id"]))
    named = {"edition": edition, "digest": plain_digest(whole)}
    document = report_of(verdict, results, package={"version": "1.0", **named}, observations=[]) | members
    return {"as": "report", "document": document, "manifests": [MANIFEST | named | {"vectors": whole}]}


def vectors() -> Iterator[Vector]:
    yield from _limits()
    yield from _untried_operators()
    yield from _untried_rules()
    yield from _rules_by_version()
    yield from _shares()
    yield from _runs()
    yield from _deviations()
    yield from _places()
    yield from _statements()


def _limits() -> Iterator[Vector]:
    ir, opsets = "report.ir-version", "report.opsets"
    both, at_limits = f"{ir} {opsets}", claim(ir_version=14, opsets={"ai.onnx": 29, "ai.onnx.ml": 5})
    purpose = "A claim can reach the limits."
    yield _accepted("verdict/at_the_limits", purpose, both, _given(_CONFORMS, claim=at_limits))
    for name, purpose, beyond in (
        ("ir_version", "The edition has no IR version 15.", claim(ir_version=15)),
        ("opset", "The edition has no operator set 30.", claim(opsets={"ai.onnx": 30})),
        ("ml_opset", "Each domain has its own limit.", claim(opsets={"ai.onnx": 21, "ai.onnx.ml": 6})),
        ("domain", "The edition has no such domain.", claim(opsets={"ai.onnx": 21, "ai.onnx.audio": 1})),
    ):
        rule = ir if name == "ir_version" else opsets
        yield _refused(f"verdict/beyond_{name}", purpose, rule, _given(_CONFORMS, claim=beyond, **_BEYOND))
    far = claim(ir_version=99, opsets={"ai.onnx": 99})
    rule, owned = "report.beyond", _given(_NONE, claim=far, **_BEYOND)
    yield _accepted("verdict/beyond_none", "Such a claim can be run.", f"{both} {rule}", owned)
    second = _given(_NONE, claim=claim(opsets={"ai.onnx": 21, "ai.onnx.ml": 6}), **_BEYOND)
    yield _accepted("verdict/beyond_ml_none", "Any one domain is enough.", f"{opsets} {rule}", second)
    yield _refused("verdict/beyond_unsaid", "The report says so.", rule, _given(_NONE, claim=far))
    invented = _given(_CONFORMS, claim=at_limits, **_BEYOND)
    yield _refused("verdict/beyond_invented", "It does not say so of another claim.", rule, invented)
    results = [result_of(_A), result_of(_DET, "fail")]
    failed = _given(_NOT, [_RELU, _WITH_DET], results, claim=claim(opsets={"ai.onnx": 99}), **_BEYOND)
    yield _refused("verdict/beyond_fails", "A failure does not give it a verdict.", opsets, failed)
    model = [result_of(f"sha256:{sha256('a')}")]
    producer = _given(_CONFORMS, results=model, claim=claim("base", "producer", ir_version=15), **_BEYOND)
    yield _refused("verdict/beyond_producer", "A producer has the same limits.", ir, producer)
    old = _given(_CONFORMS, edition="1", claim=far)
    yield _accepted("verdict/edition_1_beyond", "Edition 1 had no limits.", "report.edition-1", old)
    other = _given(_CONFORMS, edition="0.9", claim=claim(ir_version=99), **_BEYOND)
    yield _refused("verdict/beyond_in_another_edition", "No other edition is spared them.", ir, other)


def _untried_operators() -> Iterator[Vector]:
    gelu = entry(_GELU, use("ai.onnx/Gelu/20"), ir_version=9, opsets={"ai.onnx": [20, 29]})
    entries, low = [_RELU, gelu], claim(ir_version=8)
    listed: dict[str, Any] = _VERSION_3 | {"untried": ["ai.onnx/Gelu/20"]}
    rule = "report.untried"
    purpose = "IR version 8 selects no vector of Gelu, which operator set 21 has."
    truthful = _given(_NONE, entries, claim=low, **listed)
    yield _accepted("verdict/untried", purpose, f"{rule} report.evidence report.version", truthful)
    concealed = _given(_CONFORMS, entries, claim=low)
    yield _refused("verdict/untried_concealed", "What is untried is listed.", rule, concealed)
    invented = _given(_NONE, **listed)
    yield _refused("verdict/untried_invented", "Nothing else is listed.", rule, invented)
    for name, purpose, others, claimed in (
        ("later_operator", "Operator set 19 has no Gelu.", gelu, claim(ir_version=8, opsets={"ai.onnx": 19})),
        ("informative", "An informative vector makes nothing owed.", gelu | {"informative": True}, low),
        (
            "other_domain",
            "Nothing of a domain that is not claimed is owed.",
            entry("ai.onnx.ml/Scaler/1/a", use("ai.onnx.ml/Scaler/1"), opsets={"ai.onnx.ml": [1, 5]}),
            claim(),
        ),
        (
            "other_profile",
            "What the profile does not admit is not owed.",
            entry(_GELU, use("ai.onnx/Gelu/20"), traits=["sequence"]),
            claim("core"),
        ),
    ):
        yield _accepted(
            f"verdict/not_owed_{name}", purpose, rule, _given(_CONFORMS, [_RELU, others], claim=claimed)
        )
    exact = _given(_CONFORMS, entries, claim=claim(ir_version=8, opsets={"ai.onnx": 20}))
    yield _refused("verdict/untried_at_the_claim", "Operator set 20 has Gelu-20.", rule, exact)
    filtered = _given(_NONE, entries, claim=low, run=RUN | {"filter": {"operators": ["Relu"]}})
    yield _accepted("verdict/untried_filtered", "A filtered run lists nothing.", rule, filtered)
    two = [*entries, entry(_DET, use("ai.onnx/Det/11"), ir_version=9)]
    whole: dict[str, Any] = listed | {"untried": ["ai.onnx/Gelu/20", "ai.onnx/Det/11"]}
    both = _given(_NONE, two, claim=low, **whole)
    yield _accepted("verdict/untried_in_any_order", "The order of the list is free.", rule, both)
    yield _refused(
        "verdict/untried_in_part", "All of it is listed.", rule, _given(_NONE, two, claim=low, **listed)
    )
    early = _given(_NONE, entries, claim=low, format_version=2, untried=listed["untried"])
    yield _refused("verdict/untried_in_version_2", "Version 2 has no untried.", "report.version", early)

    rule = "report.evidence"
    conforming = _given(_CONFORMS, entries, claim=low, **listed)
    yield _refused("verdict/untried_conforms", "Passes elsewhere do not show Gelu.", rule, conforming)
    failed = _given(
        _NOT, [*entries, _WITH_DET], [result_of(_A), result_of(_DET, "fail")], claim=low, **listed
    )
    yield _accepted("verdict/untried_fails", "One failure refutes the claim all the same.", rule, failed)
    old = _given(_CONFORMS, entries, edition="1", claim=low)
    yield _accepted("verdict/edition_1_untried", "Edition 1 asked for no evidence.", "report.edition-1", old)


def _rule_entry(code: str, name: str, triple: str = "ai.onnx/Relu/1", ir_version: int = 3) -> Json:
    features = {"ir_version": ir_version, "opsets": {"ai.onnx": [1, 1]}, "profile": "strict"}
    return entry(f"conformance.model/{code}/1/{name}", use(triple), kind="validation", **features)


def _untried_rules() -> Iterator[Vector]:
    def passed(*entries: Json) -> list[Json]:
        return [result_of(str(stored["id"])) for stored in entries]

    rule, cycle = "report.untried", _rule_entry("graph-cycle", "a", "ai.onnx/Det/11")
    diamond, calls = _rule_entry("graph-cycle", "accepts_a"), _rule_entry("function-call", "a", ir_version=10)
    given = _given(
        _EXCLUDING,
        [cycle, diamond],
        [*passed(diamond), result_of(str(cycle["id"]), "unsupported")],
        claim=claim("strict", _VALIDATING, exclusions=[{"operator": "Det"}]),
    )
    yield _refused("verdict/rule_excluded", "To accept a conforming model does not try a rule.", rule, given)
    evaluation = entry(_A, profile="strict")
    given = _given(_CONFORMS, [cycle, evaluation], passed(cycle), claim=claim("strict", _VALIDATING))
    yield _accepted("verdict/rule_beside_an_operator", "A validator owes no evaluation.", rule, given)
    given = _given(_CONFORMS, [cycle, calls], passed(cycle), claim=claim("strict", _VALIDATING, ir_version=7))
    yield _accepted("verdict/rule_of_a_later_version", "IR version 7 has no functions.", rule, given)
    given = _given(_CONFORMS, [cycle, calls], passed(cycle), claim=claim("strict", _VALIDATING, ir_version=8))
    yield _refused(
        "verdict/rule_not_selected", "IR version 8 has them, and no vector tries them.", rule, given
    )


def _rules_by_version() -> Iterator[Vector]:
    """Each rule's only vector is beyond these claims, so a rule is untried just where it applies."""
    on_functions = "function-duplicate function-recursive function-attribute-duplicate function-call"
    # A claim, with the rules that apply to it and not to the claim before it.
    steps = (
        (3, 1, "node-order"),
        (4, 1, "subgraph-input-initializer"),
        (5, 1, ""),
        (6, 1, "sparse-structure sparse-index"),
        (7, 1, "extension-invalid"),
        (8, 1, f"optional-element {on_functions}"),
        (8, 2, "function-opset-conflict"),
        (9, 9, ""),
        (10, 10, "tensor-padding op-deprecated"),
    )
    # Both versions of a row count, and each by itself.
    apart = (
        (7, 2, steps[:5], ""),
        (3, 10, steps[:1], "op-deprecated"),
        (10, 1, steps[:6], "tensor-padding"),
    )
    tried = _rule_entry("graph-cycle", "a")
    codes = [code for *_, new in steps for code in new.split()]
    entries = [tried, *(_rule_entry(code, "a", ir_version=11) for code in codes)]
    rising = ((ir, opset, steps[:n], new) for n, (ir, opset, new) in enumerate(steps))
    for ir_version, opset, earlier, new in (*rising, *apart):
        applying = " ".join([*(rules for *_, rules in earlier), new]).split()
        given = _given(
            _NONE,
            entries,
            [result_of(str(tried["id"]))],
            claim=claim("strict", _VALIDATING, ir_version=ir_version, opsets={"ai.onnx": opset}),
            untried=[f"conformance.model/{code}/1" for code in applying],
            **_VERSION_3,
        )
        purpose = f"These rules, and no others, apply to IR version {ir_version} with operator set {opset}."
        yield _accepted(
            f"verdict/rules_of_ir_{ir_version}_opset_{opset}",
            purpose,
            "report.untried report.evidence",
            given,
        )


def _excluding(verdict: str, excluded: int, passes: int = 1, edition: str = "2", **members: object) -> Json:
    relus = [entry(f"{_A}{n}") for n in range(passes)]
    dets = [entry(f"{_DET}{n}", use("ai.onnx/Det/11")) for n in range(excluded)]
    results = [result_of(str(e["id"]), "unsupported" if e in dets else "pass") for e in relus + dets]
    return _given(verdict, relus + dets, results, edition, claim=_NO_DET, **members)


def _shares() -> Iterator[Vector]:
    def sharing(verdict: str, excluded: int, passes: int, share: str) -> Json:
        return _excluding(verdict, excluded, passes, format_version=3, excluded_share=share)

    rule = "report.evidence"
    yield _accepted("verdict/a_tenth_left", "A tenth is enough.", rule, sharing(_EXCLUDING, 9, 1, "90.0%"))
    yield _refused(
        "verdict/too_little_left", "An eleventh is not.", rule, sharing(_EXCLUDING, 10, 1, "90.9%")
    )
    yield _accepted("verdict/too_little_none", "It gives no verdict.", rule, sharing(_NONE, 10, 1, "90.9%"))
    old = _excluding(_EXCLUDING, 10, edition="1")
    yield _accepted(
        "verdict/edition_1_little_left", "In edition 1, one pass was enough.", "report.edition-1", old
    )
    rule = "report.share"
    yield _accepted("verdict/share", "Half a tenth is rounded up.", rule, sharing(_EXCLUDING, 1, 15, "6.3%"))
    yield _refused(
        "verdict/share_too_small", "The share is of all results.", rule, sharing(_EXCLUDING, 1, 1, "5.0%")
    )
    yield _refused(
        "verdict/share_too_great", "It is not overstated, either.", rule, sharing(_EXCLUDING, 1, 2, "66.7%")
    )
    yield _accepted("verdict/share_of_all", "Only all is 100.0%.", rule, sharing(_NONE, 2, 0, "100.0%"))
    unowed = _excluding(_NONE, 10, format_version=3)
    yield _accepted("verdict/share_not_owed", "Without a verdict, no share is owed.", rule, unowed)
    unowed = _excluding(_CONFORMS, 0, format_version=3)
    yield _accepted("verdict/share_of_nothing", "Nor is one where nothing is excluded.", rule, unowed)
    unowed = _excluding(_EXCLUDING, 1, format_version=2)
    yield _accepted("verdict/share_before_version_3", "Version 2 has no place for it.", rule, unowed)
    left_out = _excluding(_EXCLUDING, 1, format_version=3)
    yield _refused("verdict/share_left_out", "The verdict comes with its share.", rule, left_out)
    early = _excluding(_EXCLUDING, 1, excluded_share="50.0%")
    yield _refused("verdict/share_in_version_1", "Version 1 has no excluded_share.", "report.version", early)


def _runs() -> Iterator[Vector]:
    rule = "report.source"
    upstream = _given(_CONFORMS, run=RUN | {"vectors": "upstream"})
    yield _refused("run/upstream", "Upstream's cases are of no edition.", rule, upstream)
    copied = _given(_CONFORMS, run=RUN | {"vectors": "copy/vectors"})
    yield _accepted("run/copied", "A copy of the edition can lie anywhere.", rule, copied)
    alike = _given(_CONFORMS, run=RUN | {"vectors": "upstream-mirror/vectors"})
    yield _accepted("run/copied_to_a_like_name", "Only the very word names upstream's cases.", rule, alike)
    rule, probed, named = "report.origin", RUN | {"probed": True}, {"claim_file": "claim.json"}
    yield _refused(
        "run/probed_with_claim", "A probe is given no claim.", rule, _given(_NONE, run=probed | named)
    )
    yield _accepted("run/claim_file", "Any other run is.", rule, _given(_CONFORMS, run=RUN | named))

    def with_det(verdict: str, outcome: str, run: Json = RUN, **members: object) -> dict[str, object]:
        results = [result_of(_A), result_of(_DET, outcome, **members)]
        claimed = _NO_DET if outcome == "unsupported" else claim()
        return _given(verdict, [_RELU, _WITH_DET], results, run=run, claim=claimed, format_version=2)

    rule = "report.unsent"
    given = with_det(_EXCLUDING, "unsupported", refused=True)
    yield _refused("run/excluded_refused", "What is not sent is not refused.", rule, given)
    given = with_det(_NONE, "unsupported", probed, refused=True)
    yield _accepted("run/probed_refused", "A probe sends it, and then excludes it.", rule, given)
    given = with_det(_NONE, "unsupported", probed)
    yield _refused("run/probed_not_refused", "A probe excludes only what was refused.", rule, given)
    rule = "report.predecessors"
    yield _accepted("run/after_known", "It came after a vector.", rule, with_det(_NOT, "error", after=[_A]))
    given = with_det(_NOT, "error", after=[_A, _GELU])
    yield _refused("run/after_unknown", "The edition has no such vector.", rule, given)
    given = with_det(_NOT, "error", after=[_GELU, _A])
    yield _refused("run/after_unknown_first", "Every id in the list counts.", rule, given)

    rule = "report.accuracy-type"
    integers = _given(_CONFORMS, accuracy={"int32": {"ulps": 0, "vector": _A}})
    yield _refused("run/accuracy_of_integers", "An integer has no ULP.", rule, integers)
    booleans = _given(_CONFORMS, accuracy={"bool": {"ulps": 0, "vector": _A}})
    yield _refused("run/accuracy_of_booleans", "Nor has a Boolean.", rule, booleans)
    parts = _given(_CONFORMS, accuracy={"complex64": {"ulps": 1, "vector": _A}})
    yield _accepted("run/accuracy_of_complex", "The parts of a complex number have.", rule, parts)
    model = f"sha256:{sha256('a')}"
    members = {"claim": claim("base", "producer"), "accuracy": {"float32": {"ulps": 0, "vector": model}}}
    producer = _given(_CONFORMS, [_RELU], [result_of(model)], "2", **members)
    yield _refused("run/accuracy_of_a_producer", "A producer computes nothing.", rule, producer)


def _deviating(**members: object) -> dict[str, object]:
    deviation = {"rule": "compare.exact", "expected": "1.0", "actual": "2.0", **members}
    return _given(_NOT, [_RELU, _WITH_DET], [result_of(_A, "fail", deviation=deviation), result_of(_DET)])


def _deviations() -> Iterator[Vector]:
    rule = "report.rule"
    yield _accepted("run/rule_of_the_class", "Outputs are compared.", rule, _deviating(rule="compare.shape"))
    yield _refused(
        "run/rule_of_another_class", "An evaluator has no twin.", rule, _deviating(rule="validate.twin")
    )
    yield _refused(
        "run/rule_invented", "There is no such requirement.", rule, _deviating(rule="compare.harsh")
    )
    diagnosed = _deviating(rule="diagnostic.node-order")
    yield _refused("run/rule_of_a_producer", "An evaluator writes no model.", rule, diagnosed)
    observed = result_of(_DET, "fail", deviation={"rule": "validate.twin", "expected": "a", "actual": "b"})
    given = _given(_CONFORMS, [_RELU, _WITH_DET | {"informative": True}], observations=[observed])
    yield _refused("run/rule_of_an_observation", "An observation is judged by the same rules.", rule, given)
    rule = "report.count"
    yield _accepted("run/one_element_fails", "The others can be right.", rule, _deviating(failed=1, total=3))
    yield _accepted("run/all_elements_fail", "Every element can fail.", rule, _deviating(failed=3, total=3))
    yield _refused("run/too_many_elements_fail", "No more can.", rule, _deviating(failed=4, total=3))
    yield _refused("run/no_element_fails", "At least one does.", rule, _deviating(failed=0, total=3))


def _places() -> Iterator[Vector]:
    matrix = tensor([[1, 2, 3], [4, 5, 6]])
    data_set = {"inputs": [stored(matrix)], "outputs": [output(matrix), output([matrix])]}
    held = {"vectors": [{"id": _A, "content": {"data_sets": [data_set, data_set]}}]}
    rule = "report.place"
    last = _deviating(data_set=1, output=1, path=[0], index=[1, 2]) | held
    yield _accepted("place/last", "The last element of the last output exists.", rule, last)
    unheld = _deviating(data_set=2) | {"vectors": []}
    yield _accepted("place/not_held", "A manifest alone does not tell.", rule, unheld)
    places: dict[str, tuple[str, Json]] = {
        "data_set": ("There are two data sets.", {"data_set": 2}),
        "output": ("There are two outputs.", {"output": 2}),
        "later_data_set": ("There is no tenth data set, either.", {"data_set": 9}),
        "later_output": ("There is no tenth output, either.", {"output": 9}),
        "axis": ("A matrix has no third axis.", {"output": 0, "index": [0, 0, 0]}),
        "member": ("The sequence has one member.", {"output": 1, "path": [1]}),
        "member_of_a_tensor": ("A tensor has no members.", {"output": 0, "path": [0]}),
        "row": ("There are two rows.", {"output": 0, "index": [2, 0]}),
        "rank": ("A matrix has two axes.", {"output": 0, "index": [0]}),
    }
    for name, (purpose, place) in places.items():
        yield _refused(f"place/no_such_{name}", purpose, rule, _deviating(**place) | held)
    nested = {"inputs": [], "outputs": [output([{"a": matrix}])]}
    plain = {"inputs": [], "outputs": [output(matrix)]}
    held = {"vectors": [{"id": id_, "content": {"data_sets": [nested, plain]}} for id_ in (_A, _DET)]}
    inner = _deviating(output=0, path=[0, "a"]) | held
    yield _accepted("place/nested", "The path leads to a tensor of the first data set.", rule, inner)
    stray = _deviating(output=0, path=[0, "b"]) | held
    yield _refused("place/no_such_key", "Every step of a path counts.", rule, stray)


def _statements() -> Iterator[Vector]:
    def quoting(name: str, purpose: str, cites: str, report: object, *found: str) -> Vector:
        """A statement is free to say more, so the one phrase that it lacks is nothing of its report's."""
        given = {"report": report, "phrases": [*found, sha256("another edition")]}
        return vector(f"statement/{name}", purpose, cites, "statement", given, {"found": list(found)})

    rule, package = "statement.cites", {"version": "7.1.3", "edition": "2031.2", "digest": sha256("edition")}
    cited = [*package.values(), "2026-01-31T09:30:00Z", _CONFORMS]
    yield quoting("cites", "The report is named.", rule, report_of(_CONFORMS, package=package), *cited)
    draft = package | {"edition": "draft", "digest": _EDITION_1}
    report = report_of(_CONFORMS, package=draft, claim=claim(ir_version=99))
    purpose = "The digest is that of edition 1, so the report keeps its verdict."
    yield quoting("draft_of_edition_1", purpose, rule, report, _CONFORMS)

    one, other, excluded = result_of(_A), result_of(f"{_A}2", "fail"), result_of(_DET, "unsupported")
    passes = [result_of(str(number)) for number in range(2000)]
    for name, purpose, verdict, results, share in (
        ("with_exclusions", "The share stands with the verdict.", _EXCLUDING, [one, excluded], "50.0%"),
        ("with_a_failure", "It does so beside a failure too.", _NOT, [one, other, excluded], "33.3%"),
        ("never_rounded_away", "One in 2,001 is not 0.0%.", _EXCLUDING, [*passes, excluded], "0.1%"),
    ):
        report = report_of(verdict, results, claim=_NO_DET)
        yield quoting(f"share_{name}", purpose, "statement.share", report, verdict, share)
