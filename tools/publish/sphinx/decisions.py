"""Finds the tables that decide something by their headers, and has them run against the harness.

They need no markup, so none can be taken off: a clause that states the requirement has to have the table.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from tools.gate.problem import BuildProblem
from tools.gate.wording import Passage
from tools.publish.sphinx.notes import note, noted
from tools.publish.sphinx.passages import cells_of, is_informative
from tools.publish.sphinx.requirements import fail_at
from tools.publish.sphinx.rereading import note_computed

# The function of tools.gate.decisions, and the requirement or label whose page has the table.
TABLES = {
    "| Condition | Verdict |": ("verdicts", "report.verdict"),
    "| Outcome | Meaning |": ("outcomes", "outcome.answer"),
    "| Form of the id | Kind | Tests |": ("kinds", "vector.id"),
    "| `expect` | `diagnostics` | Meaning |": ("expectations", "vector.validation"),
    "| Types | Exceptions |": ("exceptions", "value.bits"),
    "| Request | Replies |": ("replies", "protocol.reply"),
    "| `kind` | Accepts | Typical use | Subclause |": ("tolerances", "compare.all"),
    "| Member | Value |": ("entry_members", "edition.digest"),
    "| `test` | The harness | Specified in |": ("tests", "annex-harness-vectors"),
}
_CURE = "Mend the table or the harness; tools/gate/decisions.py gives each phrase its meaning"


@dataclass(frozen=True)
class DecidingTable:
    docname: str
    head: str


def _is_normative(node: nodes.Node | None) -> bool:
    return node is None or (not is_informative(node) and _is_normative(node.parent))


def _run(app: Sphinx, doctree: nodes.document) -> None:
    for table in doctree.findall(nodes.table):
        headers, *rows = [*map(cells_of, table.findall(nodes.row))] or [[]]
        if (head := f"| {' | '.join(headers)} |") in TABLES:
            from tools.gate import decisions  # so that an edit of other pages loads neither NumPy nor ONNX

            note_computed(app.env, decisions.__name__)
            if _is_normative(table):
                note(app.env, DecidingTable(app.env.docname, head))
            try:
                contradictions = list(getattr(decisions, TABLES[head][0])(rows))
            except ValueError as error:
                contradictions = [f"it cannot be run ({error})"]
            for contradiction in contradictions:
                fail_at(app.env, table, "table", f"in the table {head} {contradiction}", _CURE)


def missing_tables(env: BuildEnvironment, passages: Mapping[str, Passage]) -> Iterator[BuildProblem]:
    for head, (_, name) in TABLES.items():
        for anchor in (passage for passage in passages.values() if name in (passage.id, *passage.names)):
            if DecidingTable(anchor.docname, head) not in noted(env, DecidingTable):
                message = f"{name} relies on a table with the headers {head}, and the page has none"
                yield BuildProblem("table", anchor.path, anchor.line, message, "Restore its headers")


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _run)
