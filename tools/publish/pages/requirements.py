"""The pages that need the text of the standard, which only Sphinx has."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from tools.gate.summary import Summary, group_of
from tools.publish.pages.site import question_url, requirement_url, write_data, write_page


@dataclass(frozen=True)
class Stated:
    """A requirement or a clause, and where the standard has it. An operator version is stated by Part 2."""

    id: str
    title: str
    text: str = ""
    clause: str = ""
    url: str = ""


def write_requirement_pages(site: Path, requirements: Sequence[Stated], summary: Summary) -> None:
    shutil.rmtree(site / "requirements", ignore_errors=True)
    for requirement in requirements:
        if group_of(requirement.id) != "operator":
            context = {"requirement": requirement, "support": summary.support_of(requirement.id)}
            write_page(site, requirement_url(requirement.id), "requirement.html", summary=summary, **context)
    write_page(
        site, "explore/requirements.html", "requirements.html", requirements=requirements, summary=summary
    )


def write_search_entries(
    site: Path, requirements: Sequence[Stated], clauses: Sequence[Stated], summary: Summary
) -> None:
    numbered = [("clause", clause.id, clause.title, "", clause.url) for clause in clauses]
    write_data(site, "entries", [*_entries(requirements, summary), *numbered])


def _entries(requirements: Sequence[Stated], summary: Summary) -> Iterator[tuple[str, ...]]:
    """What the search finds besides vectors: a kind, an id, a title, a text and an address."""
    for one in requirements:
        if group_of(one.id) != "operator":
            yield (
                "requirement",
                one.id,
                one.title,
                Markup(one.text).striptags(),
                one.url or requirement_url(one.id),
            )
    for question in summary.questions:
        yield "question", question.id, question.title, question.text, question_url(question.id)
