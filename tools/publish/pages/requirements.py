"""The pages that need the text of the standard, which only Sphinx has."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.gate.summary import Summary, group_of
from tools.publish.pages.site import requirement_url, write_page


@dataclass(frozen=True)
class Stated:
    """A requirement, and where the standard states it. An operator version is stated by Part 2."""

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
