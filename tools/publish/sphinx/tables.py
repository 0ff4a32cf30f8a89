"""Tables that directives compute, as docutils nodes."""

import re
from collections.abc import Iterable, Sequence

from docutils import nodes

Cell = str | nodes.Node | Sequence[nodes.Node]


def inline(text: str) -> list[nodes.Node]:
    """Plain text in which `backticks` mark code. Nothing else in it is markup."""
    pieces = enumerate(re.split(r"`([^`]+)`", text))
    return [
        nodes.literal(piece, piece) if place % 2 else nodes.Text(piece) for place, piece in pieces if piece
    ]


def paragraph(content: Cell) -> nodes.paragraph:
    if isinstance(content, nodes.Node):
        return nodes.paragraph("", "", content)
    return nodes.paragraph("", "", *(inline(content) if isinstance(content, str) else content))


def title(caption: str) -> nodes.title:
    return nodes.title("", "", *inline(caption))


def table(
    headers: Sequence[Cell], rows: Iterable[Sequence[Cell]], classes: Sequence[str] = (), caption: str = ""
) -> nodes.table:
    """A table whose cells are inline nodes, or text as `inline` reads it."""
    group = nodes.tgroup("", *(nodes.colspec(colwidth=1) for _ in headers), cols=len(headers))
    group += nodes.thead("", _row(headers))
    group += nodes.tbody("", *map(_row, rows))
    return nodes.table(
        "", *([title(caption)] if caption else []), group, classes=["colwidths-auto", *classes]
    )


def _row(cells: Sequence[Cell]) -> nodes.row:
    return nodes.row("", *(nodes.entry("", paragraph(cell)) for cell in cells))
