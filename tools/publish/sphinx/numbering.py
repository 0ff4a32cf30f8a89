"""Numbers the clauses and terms, letters the annexes, and lets the `clause` role cite them by number.

The root document has a numbered toctree of clauses, and a numbered toctree with `:name: annexes`. One with
`:name: editors` holds the pages of the site that are no part of the standard.
"""

from collections.abc import Iterator
from typing import cast

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.roles import XRefRole
from sphinx.util.nodes import make_refnode

Number = tuple[int | str, ...]  # Sphinx expects whole numbers, and prints a letter just as well


def listed_in(env: BuildEnvironment, name: str) -> list[str]:
    """The documents of the root's toctree of that name, in order."""
    for toctree in env.tocs[env.config.root_doc].findall(addnodes.toctree):
        if name in toctree.get("own_names", ()):
            return list(toctree["includefiles"])
    return []


def clause_number(env: BuildEnvironment, docname: str, anchor: str = "") -> str:
    """`6`, `6.3`, `B` or `B.2`; empty for a section with no number."""
    numbers = env.toc_secnumbers.get(docname, {})
    number = numbers.get(f"#{anchor}") or numbers.get("") or ()
    return ".".join(map(str, number)).removeprefix("Annex ")


def clause_name(number: str) -> str:
    """How the text cites a number: `Clause 6`, `6.3`, `Annex B`, `B.2`."""
    return number if "." in number else f"{'Clause' if number.isdigit() else 'Annex'} {number}"


def numbered_headings(env: BuildEnvironment, docname: str) -> Iterator[tuple[str, str, str]]:
    """For each: how the text cites it, its title, and `#` with its anchor unless it is the page's own."""
    for reference in env.tocs[docname].findall(nodes.reference):
        if reference.get("secnumber"):
            anchor = reference["anchorname"]
            yield (
                clause_name(clause_number(env, docname, anchor.removeprefix("#"))),
                reference.astext(),
                anchor,
            )


def _name_toctrees(app: Sphinx, doctree: nodes.document) -> None:
    for toctree in doctree.findall(addnodes.toctree):
        toctree["own_names"] = list(toctree.parent["names"])


def _lettered(letter: str, number: Number) -> Number:
    return (letter, *number[1:]) if len(number) > 1 else (f"Annex {letter}",)


def _unletter_annexes(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Sphinx writes a page again if its numbers are not those that it gave it last time."""
    for docname, metadata in env.metadata.items():
        if "plain_numbers" in metadata:
            env.toc_secnumbers[docname] = metadata.pop("plain_numbers")
    return []


def _letter_annexes(app: Sphinx, env: BuildEnvironment) -> list[str]:
    for place, docname in enumerate(listed_in(env, "annexes")):
        letter = chr(ord("A") + place)
        numbers = cast(dict[str, Number], env.toc_secnumbers.get(docname, {}))
        env.metadata[docname]["plain_numbers"] = dict(numbers)
        numbers.update({anchor: _lettered(letter, number) for anchor, number in numbers.items() if number})
        for reference in env.tocs[docname].findall(nodes.reference):
            if reference.get("secnumber"):
                reference["secnumber"] = _lettered(letter, reference["secnumber"])
        env.titles[docname]["secnumber"] = _lettered(letter, (0,))
    return []


def _number_terms(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for glossary in doctree.findall(addnodes.glossary):
        section = clause_number(app.env, docname, glossary.parent["ids"][0])
        for place, term in enumerate(glossary.findall(nodes.term), 1):
            term.insert(0, nodes.inline("", f"{section}.{place}\N{EN SPACE}", classes=["section-number"]))


def _resolve(
    app: Sphinx, env: BuildEnvironment, node: addnodes.pending_xref, content: nodes.Element
) -> nodes.reference | None:
    if node["reftype"] != "clause" or node["reftarget"] not in env.domains.standard_domain.labels:
        return None
    docname, label, title = env.domains.standard_domain.labels[node["reftarget"]]
    number = clause_number(env, docname, _section_anchor(env, docname, label))
    text = nodes.Text(clause_name(number) if number else title)
    return make_refnode(app.builder, node["refdoc"], docname, label, text, title)


def _section_anchor(env: BuildEnvironment, docname: str, label: str) -> str:
    """Numbers are kept under a section's first id, and a label is a later one."""
    return str(env.metadata[docname].get("section_ids", {}).get(label, label))


def _note_section_ids(app: Sphinx, doctree: nodes.document) -> None:
    sections = doctree.findall(nodes.section)
    ids = {label: section["ids"][0] for section in sections for label in section["ids"]}
    app.env.metadata[app.env.docname]["section_ids"] = ids


def setup(app: Sphinx) -> None:
    app.add_role("clause", XRefRole(lowercase=True, innernodeclass=nodes.inline, warn_dangling=True))
    app.connect("doctree-read", _name_toctrees, priority=100)
    app.connect("doctree-read", _note_section_ids)
    app.connect("env-get-updated", _unletter_annexes, priority=100)
    app.connect("env-get-updated", _letter_annexes, priority=900)
    app.connect("doctree-resolved", _number_terms)
    app.connect("missing-reference", _resolve)
