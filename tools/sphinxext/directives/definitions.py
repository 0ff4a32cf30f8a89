"""Tables of the text that are rendered from the package's own tables, so that the two cannot drift apart."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from tools.sphinxext.tables import Cell, table

if TYPE_CHECKING:
    from onnx_conformance.claims.profiles import Profile

Rows = Iterator[Sequence[Any]]  # the first is the header


def _element_types() -> Rows:
    from onnx_conformance.values.types import ELEMENT_TYPES

    yield "Name", "Code", "In Part 2", "Bits", _math("p"), _math(r"\eta"), "Greatest"
    for type_ in sorted(ELEMENT_TYPES, key=lambda type_: type_.code):
        limits: list[Cell] = ["", "", ""]
        if type_.is_float:
            least = _math(f"2^{{{math.log2(type_.smallest_normal):.0f}}}")
            limits = [str(type_.precision), least, repr(type_.max).removesuffix(".0")]
        yield f"`{type_.name}`", str(type_.code), f"`{type_.onnx_name}`", str(type_.bits or ""), *limits


def _traits() -> Rows:
    from onnx_conformance.model.features import TRAITS

    yield "Trait", "Meaning"
    yield from ((f"`{name}`", meaning) for name, meaning in TRAITS.items())


def _profiles() -> Rows:
    from onnx_conformance.claims.profiles import PROFILES

    yield "Class", "Profile", "Purpose", "Conditions"
    for class_, profiles in PROFILES.items():
        for name, profile in profiles.items():
            yield f"`{class_}`", f"`{name}`", profile.description, " ".join(_conditions(profile)) or "None."


def _conditions(profile: "Profile") -> Iterator[str]:
    if profile.only_domain:
        yield f"`opsets` has no standard domain but `{profile.domain}`."
    if profile.uses_domain:
        yield f"`operators` has a use of the domain `{profile.domain}`."
    if profile.barred_traits:
        yield f"`traits` has none of {', '.join(f'`{trait}`' for trait in sorted(profile.barred_traits))}."
    if profile.levels:
        yield f"`profile` is {' or '.join(f'`{level}`' for level in profile.levels)}."


def _ir_versions() -> Rows:
    from onnx.helper import OP_SET_ID_VERSION_MAP as released

    domains = sorted({domain for domain, _ in released})
    yield "IR version", *(f"`{domain}`" for domain in domains)
    for ir_version in sorted(set(released.values())):
        brought = [key for key, needed in released.items() if needed == ir_version]
        spans = [sorted(version for name, version in brought if name == domain) for domain in domains]
        yield str(ir_version), *(" to ".join(map(str, sorted({*span[:1], *span[-1:]}))) for span in spans)


def _budgets() -> Rows:
    from onnx_conformance.arithmetic.budgets import BUDGETS

    yield "Function", "n (32, 64 bits)", "a (32, 64 bits)", "n (16 bits)", "a (16 bits)"
    for budget in BUDGETS:
        figures = zip((budget.n_growth, budget.a_growth) * 2, (*budget.wide, *budget.narrow), strict=True)
        yield ", ".join(budget.functions), *(growth.format(base) for growth, base in figures)


def _math(latex: str) -> nodes.math:
    return nodes.math(latex, latex)


_TABLES: dict[str, Callable[[], Rows]] = {
    "element-types": _element_types,
    "traits": _traits,
    "profiles": _profiles,
    "ir-versions": _ir_versions,
    "budgets": _budgets,
}


class DefinitionTable(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        header, *rows = _TABLES[self.name]()
        return [table(header, rows)]


def setup(app: Sphinx) -> None:
    for name in _TABLES:
        app.add_directive(name, DefinitionTable)
