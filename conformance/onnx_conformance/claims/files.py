"""Claim files, and what a claim must mean beyond its schema."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from onnx_conformance.claims.claim import VALIDATING, Claim, Exclusion, load_claim, store_claim
from onnx_conformance.claims.profiles import PROFILES, Profile
from onnx_conformance.corpus.manifest import Listed
from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.escaping import quoted
from onnx_conformance.formats.problems import Problem, json_path, suggestion
from onnx_conformance.formats.schemas import header, read_document, schema_problems
from onnx_conformance.formats.writing import render_json, write_document
from onnx_conformance.model.domains import DEFAULT_DOMAIN
from onnx_conformance.model.features import OperatorUse


def read_claim(path: Path) -> Claim:
    """A user's claim file. Anything wrong with it is an `InputError` that lists every problem."""
    return load_claim(read_document(path, "claim", claim_problems))


def write_claim(path: Path, claim: Claim) -> None:
    write_document(path, render_json(header("claim") | store_claim(claim), by_line=["exclusions"]))


def claim_problems(document: JsonObject) -> list[Problem]:
    """What is wrong with a claim document: its form, and if that is sound its meaning."""
    return schema_problems(document, "claim") or list(meaning_problems(load_claim(document)))


def meaning_problems(claim: Claim, *at: str) -> Iterator[Problem]:
    """`at` is where the claim stands in its document."""
    profiles = PROFILES[claim.conformance_class]
    if claim.profile not in profiles:
        message = f"the class {claim.conformance_class} has the profiles {', '.join(profiles)}"
        yield Problem(json_path(*at, "profile"), "claim.profile", message, f"found {quoted(claim.profile)}")
    else:
        yield from _profile_problems(claim, profiles[claim.profile], at)
    if claim.rejection_only and claim.conformance_class != VALIDATING:
        message = "only a validating consumer can claim rejection alone"
        yield Problem(json_path(*at, "rejection_only"), "claim.rejection-only", message)
    for position, exclusion in enumerate(claim.exclusions):
        if exclusion.domain and exclusion.domain not in claim.opsets:
            message = "concerns a domain of which no operator set is claimed"
            path = json_path(*at, "exclusions", position)
            yield Problem(path, "claim.exclusion-domain", message, quoted(exclusion.domain))


def _profile_problems(claim: Claim, profile: Profile, at: tuple[str, ...]) -> Iterator[Problem]:
    subject, domain = f"the profile {claim.profile}", profile.domain
    if domain not in claim.opsets:
        yield Problem(
            json_path(*at, "opsets"), "claim.opsets", f"{subject} needs an operator set of {domain}"
        )
    elif claim.opsets[domain] < profile.least_opset:
        message = f"{subject} begins at version {profile.least_opset}"
        yield Problem(json_path(*at, "opsets", domain), "claim.least-opset", message)
    if claim.exclusions and not profile.exclusions_allowed:
        yield Problem(json_path(*at, "exclusions"), "claim.no-exclusions", f"{subject} allows no exclusion")


@dataclass
class _Seen:
    """Everything that the vectors of one operator use."""

    domains: set[str] = field(default_factory=set)
    versions: set[int] = field(default_factory=set)
    types: dict[str, set[str]] = field(default_factory=dict)
    attributes: dict[str, set[str]] = field(default_factory=dict)
    operands: set[str] = field(default_factory=set)

    def add(self, use: OperatorUse) -> None:
        self.domains.add(use.domain)
        self.versions.add(use.version)
        self.operands.update(use.operands)
        for name, value in use.attributes.items():
            self.attributes.setdefault(name, set()).add(quoted(value))
        for variable, bound in use.types.items():
            self.types.setdefault(variable, set()).update(bound)


def unknown_names(claim: Claim, vectors: Iterable[Listed]) -> list[str]:
    """Warnings for names in exclusions that no vector has: most are slips of the pen.

    They are no problems, since one claim serves several editions.
    """
    seen: dict[str, _Seen] = defaultdict(_Seen)
    for vector in vectors:
        for use in vector.features.operators:
            seen[use.operator].add(use)
    return [
        f"{json_path('exclusions', position)}: no vector has {what}"
        for position, exclusion in enumerate(claim.exclusions)
        if exclusion.operator
        for what in _unknown_in(exclusion, seen)
    ]


def _unknown_in(exclusion: Exclusion, operators: dict[str, _Seen]) -> Iterator[str]:
    def unknown(noun: str, names: Iterable[str], known: Iterable[str]) -> Iterator[str]:
        return (f"{noun} {quoted(name)}{suggestion(name, known)}" for name in names if name not in known)

    seen = operators.get(exclusion.operator)
    if seen is None:
        yield from unknown("the operator", [exclusion.operator], operators)
        return
    operator = exclusion.operator
    if exclusion.domain not in seen.domains:
        default = " (the default)" if exclusion.domain == DEFAULT_DOMAIN else ""
        yield f"{operator} in {exclusion.domain}{default}; give the domain {quoted(min(seen.domains))}"
    for version in set(exclusion.versions) - seen.versions:
        yield f"{operator} at version {version}; its versions are {sorted(seen.versions)}"
    yield from unknown(f"{operator} with the type variable", exclusion.types, seen.types)
    for variable in exclusion.types.keys() & seen.types.keys():
        yield from unknown(f"{operator} with {variable} =", exclusion.types[variable], seen.types[variable])
    yield from unknown(f"{operator} with the attribute", exclusion.attributes, seen.attributes)
    for name, values in exclusion.attributes.items():
        known = seen.attributes.get(name, set())
        if known and values and known.isdisjoint(map(quoted, values)):
            given = ", ".join(sorted(known)[:8])
            yield f"{operator} with {name} = {quoted(values[0])}; the values given are such as {given}"
    yield from unknown(f"{operator} with the operand", exclusion.operands, seen.operands)
