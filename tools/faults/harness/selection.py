"""Harnesses that select, exclude, raise, shard or probe wrongly."""

from collections.abc import Callable

from onnx_conformance.claims import claim, drafting, selection
from onnx_conformance.corpus import filters
from onnx_conformance.runner import requests
from tools.faults.harness.fault import HarnessFault, changing, dropping, misreading, slipping
from tools.harness.operations import Json

_select, _exclusion = slipping("select", selection), slipping("select", claim)
_shard, _raise, _probe = slipping("shard", filters), slipping("raise", requests), slipping("probe", drafting)


def _selecting(requirement: str, name: str, edit: Callable[[Json], object]) -> HarnessFault:
    return misreading(requirement, name, "select", edit)


def _without_trait(trait: str) -> HarnessFault:
    edit = changing("traits", lambda traits: [other for other in traits if other != trait])
    return _selecting("select.profile", f"trait {trait} admitted", edit)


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


_RAISED = "min(last, (opsets or {}).get(domain, stored))"
_IR_VERSION = "min(needed, ir_version or needed)"

FAULTS = (
    _selecting("select.class", "kind ignored", changing("kind", lambda _: "evaluation")),
    _selecting(
        "select.class",
        "a producer taken for a validator",
        changing("class", lambda c: c.replace("producer", "validating-consumer")),
    ),
    _select("select.ir-version", "claimed version left out", "<= claim.ir_version", "< claim.ir_version"),
    _select(
        "select.opset",
        "superseded definitions skipped",
        "stored <= claim.opsets.get(domain, 0)",
        "stored <= claim.opsets.get(domain, 0) <= _",
    ),
    _select(
        "select.opset",
        "a domain that is not claimed has no limit",
        "claim.opsets.get(domain, 0)",
        "claim.opsets.get(domain, stored)",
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
    _exclusion(
        "select.exclusion",
        "first use only",
        "self.covers_use, features.operators",
        "self.covers_use, features.operators[:1]",
    ),
    _exclusion(
        "select.exclusion", "true equals 1", "and isinstance(value, bool) == isinstance(other, bool)", ""
    ),
    _selecting("select.exclusion", "conditions met by different uses", changing("operators", _uses_merged)),
    _selecting("select.exclusion", "any one condition is enough", changing("exclusions", _conditions_apart)),
    _shard("select.shard", "least significant byte first", '"big"', '"little"'),
    _shard("select.shard", "shards counted from 0", "== self.index - 1", "== self.index % self.count"),
    _raise("raise.opset", "always raised to the claim", _RAISED, "(opsets or {}).get(domain, stored)"),
    _raise(
        "raise.opset", "functions not raised", "*(function.opset_import for function in model.functions)", ""
    ),
    _raise("raise.ir-version", "always the claimed one", _IR_VERSION, "ir_version or needed"),
    _raise("raise.ir-version", "raised beyond the claim", _IR_VERSION, "needed"),
    _probe(
        "probe.refused-only",
        "answered vectors not looked at",
        "for features in others: for use in features.operators: if uses",
        "for features in ():\n        for use in features.operators:\n            if uses",
    ),
    misreading(
        "probe.operator", "only the first refusal excluded", "probe", changing("refused", lambda ids: ids[:1])
    ),
)
