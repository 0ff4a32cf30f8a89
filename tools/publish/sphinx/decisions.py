"""Finds the tables that decide something by their first headers, and has them run against the harness.

They need no markup, so none can be taken off: a clause that states the requirement has to have the table.
"""

from collections.abc import Iterator, Mapping

from docutils import nodes
from sphinx.application import Sphinx

from tools.gate.problem import BuildProblem
from tools.gate.wording import Passage
from tools.publish.sphinx.passages import cells_of
from tools.publish.sphinx.requirements import fail_at

# The function of tools.gate.decisions, and the requirement or label whose page has the table.
TABLES = {
    "| Condition | Verdict |": ("verdicts", "report.verdict"),
    "| Outcome | Meaning |": ("outcomes", "outcome.answer"),
    "| Form of the id | Kind |": ("kinds", "vector.id"),
    "| `expect` | `diagnostics` |": ("expectations", "vector.validation"),
    "| Types | Exceptions |": ("exceptions", "value.bits"),
    "| Request | Replies |": ("replies", "protocol.reply"),
    "| `kind` | Accepts |": ("tolerances", "compare.all"),
    "| Member | Value |": ("entry_members", "edition.digest"),
    "| `test` | The harness |": ("tests", "annex-harness-vectors"),
}
_CURE = "Mend the table or the harness; tools/gate/decisions.py gives each phrase its meaning"


def _run(app: Sphinx, doctree: nodes.document) -> None:
    for table in doctree.findall(nodes.table):
        headers, *rows = [*map(cells_of, table.findall(nodes.row))] or [[]]
        if (head := f"| {' | '.join(headers[:2])} |") in TABLES:
            from tools.gate import decisions  # so that an edit of other pages loads neither NumPy nor ONNX

            try:
                contradictions = list(getattr(decisions, TABLES[head][0])(rows))
            except ValueError as error:
                contradictions = [f"it cannot be run ({error})"]
            for contradiction in contradictions:
                fail_at(app.env, table, "table", f"in the table {head} {contradiction}", _CURE)


def missing_tables(passages: Mapping[str, Passage]) -> Iterator[BuildProblem]:
    for head, (_, name) in TABLES.items():
        for anchor in (passage for passage in passages.values() if name in (passage.id, *passage.names)):
            lines = (line for other in passages.values() if other.path == anchor.path for line in other.text)
            if not any(line.startswith(head) for line in lines):
                message = f"{name} relies on a table that begins {head}, and the page has none"
                yield BuildProblem("table", anchor.path, anchor.line, message, "Restore its headers")


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _run)
