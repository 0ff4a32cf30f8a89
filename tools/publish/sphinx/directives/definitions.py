"""Tables of the text that are rendered from the package's own tables, so that the two cannot drift apart."""

import math
from collections.abc import Iterator

from docutils import nodes
from onnx.helper import OP_SET_ID_VERSION_MAP
from sphinx.util.docutils import SphinxDirective

from onnx_conformance.arithmetic.budgets import BUDGETS
from onnx_conformance.claims.profiles import PROFILES, Profile
from onnx_conformance.claims.reach import APPLIES_FROM
from onnx_conformance.model.features import TRAITS
from onnx_conformance.model.limits import NEWEST_IR_VERSION, NEWEST_OPSETS
from onnx_conformance.values.types import ELEMENT_TYPES
from tools.publish.sphinx.tables import Cell, table


def element_types(_: SphinxDirective) -> Iterator[nodes.Node]:
    rows = []
    for type_ in sorted(ELEMENT_TYPES, key=lambda type_: type_.code):
        limits: list[Cell] = ["", "", ""]
        if type_.is_float:
            least = _math(f"2^{{{math.log2(type_.smallest_normal):.0f}}}")
            limits = [str(type_.precision), least, repr(type_.max).removesuffix(".0")]
        rows.append(
            [f"`{type_.name}`", str(type_.code), f"`{type_.onnx_name}`", str(type_.bits or ""), *limits]
        )
    yield table(["Name", "Code", "In Part 2", "Bits", _math("p"), _math(r"\eta"), "Greatest"], rows)


def traits(_: SphinxDirective) -> Iterator[nodes.Node]:
    yield table(["Trait", "Meaning"], ((f"`{name}`", meaning) for name, meaning in TRAITS.items()))


def limits(_: SphinxDirective) -> Iterator[nodes.Node]:
    opsets = ((f"Operator set of `{domain}`", str(last)) for domain, last in NEWEST_OPSETS.items())
    yield table(["Subject", "Last version"], [("IR", str(NEWEST_IR_VERSION)), *opsets])


def rule_versions(_: SphinxDirective) -> Iterator[nodes.Node]:
    rows = ((f"`{code}`", *map(str, versions)) for code, versions in sorted(APPLIES_FROM.items()))
    yield table(["Rule", "IR version", "Version of `ai.onnx`"], rows)


def profiles(_: SphinxDirective) -> Iterator[nodes.Node]:
    rows = (
        (f"`{class_}`", f"`{name}`", profile.description, " ".join(_conditions(profile)) or "None.")
        for class_, own in PROFILES.items()
        for name, profile in own.items()
    )
    yield table(["Class", "Profile", "Purpose", "Conditions"], rows)


def _conditions(profile: Profile) -> Iterator[str]:
    if profile.only_domain:
        yield f"`opsets` has no standard domain but `{profile.domain}`."
    if profile.uses_domain:
        yield f"`operators` has a use of the domain `{profile.domain}`."
    if profile.barred_traits:
        yield f"`traits` has none of {', '.join(f'`{trait}`' for trait in sorted(profile.barred_traits))}."
    if profile.common_uses:
        yield "Every use in `operators` is common."
    if profile.levels:
        yield f"`profile` is {' or '.join(f'`{level}`' for level in profile.levels)}."


def ir_versions(_: SphinxDirective) -> Iterator[nodes.Node]:
    domains, rows = sorted({domain for domain, _ in OP_SET_ID_VERSION_MAP}), []
    for ir_version in sorted(set(OP_SET_ID_VERSION_MAP.values())):
        brought = [key for key, needed in OP_SET_ID_VERSION_MAP.items() if needed == ir_version]
        spans = [sorted(version for name, version in brought if name == domain) for domain in domains]
        rows.append([str(ir_version), *(" to ".join(map(str, sorted({*s[:1], *s[-1:]}))) for s in spans)])
    yield table(["IR version", *(f"`{domain}`" for domain in domains)], rows)


def budgets(_: SphinxDirective) -> Iterator[nodes.Node]:
    rows = []
    for budget in BUDGETS:
        figures = zip((budget.n_growth, budget.a_growth) * 2, (*budget.wide, *budget.narrow), strict=True)
        rows.append([", ".join(budget.functions), *(growth.format(base) for growth, base in figures)])
    yield table(["Function", "n (32, 64 bits)", "a (32, 64 bits)", "n (16 bits)", "a (16 bits)"], rows)


def _math(latex: str) -> nodes.math:
    return nodes.math(latex, latex)
