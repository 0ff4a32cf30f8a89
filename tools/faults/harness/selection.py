"""Harnesses that select, exclude, raise, shard or probe wrongly."""

import hashlib
from collections.abc import Callable

from tools.faults.harness.fault import HarnessFault, changing, dropping, misreading, misreporting
from tools.harness import operations
from tools.harness.operations import Json


def _selecting(requirement: str, name: str, edit: Callable[[Json], object]) -> HarnessFault:
    return misreading(requirement, name, "select", edit)


def _spans(change: Callable[[int, int], list[int]], within: str) -> Callable[[Json], None]:
    """An edit of the stored and the last version of every domain."""
    return changing(
        "opsets", lambda opsets: {domain: change(*span) for domain, span in opsets.items()}, within
    )


def _without_trait(trait: str) -> HarnessFault:
    edit = changing("traits", lambda traits: [other for other in traits if other != trait])
    return _selecting("select.profile", f"trait {trait} admitted", edit)


def _only_current_definitions(given: Json) -> None:
    claimed = given["claim"]["opsets"]["ai.onnx"]
    given["vectors"] = [e for e in given["vectors"] if e["features"]["opsets"]["ai.onnx"][1] >= claimed]


def _uses_merged(uses: list[Json]) -> list[Json]:
    merged: dict[str, Json] = {}
    for use in uses:
        types = merged.setdefault(use["triple"], use | {"types": {}})["types"]
        for variable, bound in use.get("types", {}).items():
            types[variable] = types.get(variable, []) + bound
    return list(merged.values())


def _conditions_apart(exclusions: list[Json]) -> list[Json]:
    whole_vector: list[Json] = [
        {name: e[name]} for e in exclusions for name in ("element_type", "trait") if name in e
    ]
    return exclusions + whole_vector


def _shard(name: str, index: Callable[[bytes, int], int]) -> HarnessFault:
    def answer(given: Json) -> Json:
        return {"index": index(hashlib.sha256(given["id"].encode()).digest(), given["count"])}

    return HarnessFault("select.shard", name, "shard", answer)


def _functions_left(given: Json) -> Json:
    raised = operations.raising(given)
    stored = operations.raising(given | {"features": {}})
    return raised | {"imports": [raised["imports"][0], *stored["imports"][1:]]}


def _ir_version(name: str, version: Callable[[Json], int]) -> HarnessFault:
    return HarnessFault(
        "raise.ir-version", name, "raise", lambda g: operations.raising(g) | {"ir_version": version(g)}
    )


def _excluding_operators(given: Json) -> Json:
    triples = {e["id"]: {use["triple"] for use in e["features"]["operators"]} for e in given["vectors"]}
    refused = {triple for id_ in given["refused"] for triple in triples[id_]}
    covered = [id_ for id_, used in triples.items() if used & refused]
    return {"covered": covered, "uncovered": [id_ for id_ in triples if id_ not in covered]}


def _first_refusal_only(given: Json) -> None:
    del given["refused"][1:]


FAULTS = (
    _selecting("select.class", "kind ignored", changing("kind", lambda _: "evaluation")),
    _selecting(
        "select.class",
        "a producer taken for a validator",
        changing("class", lambda c: c.replace("producer", "validating-consumer")),
    ),
    _selecting("select.ir-version", "IR version ignored", dropping("ir_version", "vectors")),
    _selecting(
        "select.ir-version", "claimed version left out", changing("ir_version", lambda v: v - 1, "claim")
    ),
    _selecting("select.opset", "last version compared", _spans(lambda _, last: [last, last], "vectors")),
    _selecting("select.opset", "superseded definitions skipped", _only_current_definitions),
    _selecting(
        "select.opset",
        "only ai.onnx compared",
        changing("opsets", lambda o: {"ai.onnx": o["ai.onnx"]}, "vectors"),
    ),
    _selecting(
        "select.profile", "static taken for core", changing("profile", lambda p: p.replace("static", "core"))
    ),
    _selecting("select.profile", "ml taken for full", changing("profile", lambda p: p.replace("ml", "full"))),
    _selecting("select.profile", "strict owed by all", changing("profile", lambda _: "base", "vectors")),
    *map(_without_trait, ("control-flow", "dynamic", "sequence", "training")),
    *(
        _selecting("select.exclusion", f"condition {condition} ignored", dropping(condition, "claim"))
        for condition in ("versions", "types", "attributes", "operands", "element_type")
    ),
    _selecting("select.exclusion", "first use only", changing("operators", lambda uses: uses[:1])),
    _selecting("select.exclusion", "conditions met by different uses", changing("operators", _uses_merged)),
    _selecting("select.exclusion", "any one condition is enough", changing("exclusions", _conditions_apart)),
    misreporting("select.exclusion", "excluded vectors left out", "select", lambda _: {"unsupported": []}),
    _shard(
        "least significant byte first", lambda digest, count: 1 + int.from_bytes(digest[:4], "little") % count
    ),
    _shard("shards counted from 0", lambda digest, count: int.from_bytes(digest[:4], "big") % count),
    misreading(
        "raise.opset", "never raised", "raise", _spans(lambda stored, _: [stored, stored], "features")
    ),
    misreading(
        "raise.opset",
        "always raised to the claim",
        "raise",
        _spans(lambda stored, _: [stored, 99], "features"),
    ),
    HarnessFault("raise.opset", "functions not raised", "raise", _functions_left),
    _ir_version("always the claimed one", lambda given: given["claim"]["ir_version"]),
    _ir_version("left as stored", lambda given: operations.raising(given | {"features": {}})["ir_version"]),
    misreading(
        "raise.ir-version", "raised beyond the claim", "raise", changing("ir_version", lambda _: 99, "claim")
    ),
    HarnessFault("probe.refused-only", "one refusal excludes the operator", "probe", _excluding_operators),
    misreading("probe.operator", "only the first refusal excluded", "probe", _first_refusal_only),
)
