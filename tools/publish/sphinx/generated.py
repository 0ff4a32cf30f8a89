"""The `generated` directive: a part of a page that is drawn from what this build found."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from onnx_conformance.formats.escaping import plural
from tools.gate.summary import OUTCOMES, STATUSES, QuestionCoverage, Summary, Version, share
from tools.publish.pages.site import search_url, triple_url, vector_url
from tools.publish.sphinx.gate import ShowsResults, gate_of
from tools.publish.sphinx.notes import fail, note
from tools.publish.sphinx.tables import Cell, paragraph, table
from tools.publish.sphinx.vectors import page_link

_FAULT_GROUPS = {
    "text": "Requirements of this part",
    "diagnostic": "Diagnostics",
    "operator": "Operator versions",
}


class generated_block(nodes.General, nodes.Element):
    """Stands for a block until the vectors have run."""


@dataclass(frozen=True)
class Blocks:
    """Each method is a block that the directive can name."""

    found: Summary
    docname: str
    problems: int

    def _link(self, address: str, content: str | nodes.Node) -> nodes.reference:
        return page_link(self.docname, address, content)

    def standing(self) -> Iterator[nodes.Node]:
        found = self.found
        if self.problems:
            words = f"This build failed its gate, with {plural(self.problems, 'problem')}. Do not publish it."
            yield nodes.error("", paragraph(words))
        yield paragraph(
            f"This is edition `{found.edition}`, whose corpus has {plural(len(found.purposes), 'vector')} "
            f"and the digest `{found.digest}`."
        )

    def vectors(self) -> Iterator[nodes.Node]:
        rows: list[list[Cell]] = [
            [self._link(search_url(key), name), f"{self.found.counts.get(key.removeprefix('kind:'), 0):,}"]
            for name, key in {
                "Evaluation vectors": "kind:evaluation",
                "Validation vectors": "kind:validation",
                "Harness vectors": "kind:harness",
                "Informative, among all these": "counted:no",
            }.items()
        ]
        yield table(["Kind", "Vectors"], rows, ["numbers"])

    def operators(self) -> Iterator[nodes.Node]:
        domains = defaultdict(list)
        for version in self.found.versions:
            domains[f"`{version.domain}`"].append(version)
        domains["All"] = list(self.found.versions)
        rows = [[name, *self._figures(versions)] for name, versions in domains.items()]
        yield table(
            ["Domain", "Versions", "With vectors", "Cells", "With vectors", "Share"], rows, ["numbers"]
        )
        counts = Counter(version.status for version in self.found.versions)
        statuses: list[list[Cell]] = [
            [self._link(f"explore/coverage.html?q=status:{status}", status), meaning, f"{counts[status]:,}"]
            for status, meaning in STATUSES.items()
        ]
        yield table(["Status", "Meaning", "Versions"], statuses)

    def _figures(self, versions: list[Version]) -> list[str]:
        cells = [cell for version in versions for cell in version.cells]
        covered = sum(cell.vectors > 0 for cell in cells)
        counts = (len(versions), self.found.with_vectors(versions), len(cells), covered)
        return [*map("{:,}".format, counts), share(covered, len(cells))]

    def _triples(self, triples: list[str]) -> Cell:
        names = (triple.removeprefix("ai.onnx/") for triple in triples)
        links = (self._link(triple_url(triple), name) for triple, name in zip(triples, names, strict=True))
        return [node for link in links for node in (nodes.Text(", "), link)][1:]

    def unwitnessed(self) -> Iterator[nodes.Node]:
        groups = defaultdict(list)
        for version in self.found.versions:
            if version.status != "witnessed":
                groups[version.status, version.reason].append(version.triple)
        rows: list[list[Cell]] = [[self._triples(triples), *key] for key, triples in sorted(groups.items())]
        yield table(["Versions", "Status", "Reason"], rows) if rows else paragraph("There are none.")

    def unexercised(self) -> Iterator[nodes.Node]:
        groups: dict[str, Counter[str]] = defaultdict(Counter)
        for version in self.found.versions:
            for cell in version.cells:
                if not cell.vectors:
                    groups[cell.excuse or "None is stated."][version.triple] += 1
        rows: list[list[Cell]] = [
            [self._triples(list(cells)), f"{cells.total():,}", reason] for reason, cells in groups.items()
        ]
        yield table(["Versions", "Cells", "Reason"], rows) if rows else paragraph("There are none.")

    def faults(self) -> Iterator[nodes.Node]:
        scores = {name: self.found.fault_score(group) for group, name in _FAULT_GROUPS.items()}
        if self.found.upstream_faults:
            scores["Operator versions, by upstream's node cases"] = self.found.upstream_faults
        rows = [
            [name, f"{all_:,}", f"{caught:,}", share(caught, all_)] for name, (caught, all_) in scores.items()
        ]
        yield table(["Faults of", "Seeded", "Caught", "Share"], rows, ["numbers"])

    def results(self) -> Iterator[nodes.Node]:
        for kind, tally in self.found.totals.items():
            rows = [
                [
                    nodes.Text(f"{one.name} {one.version}"),
                    "report" if one.report else "this build",
                    *(
                        self._link(
                            search_url(f"kind:{kind}", "counted:yes", f"{one.key}:{outcome}"),
                            f"{tally[one.key].get(outcome, 0):,}",
                        )
                        for outcome in OUTCOMES
                    ),
                ]
                for one in self.found.implementations
                if one.key in tally
            ]
            if rows and kind != "harness":
                yield nodes.rubric("", f"{kind.capitalize()} vectors")
                yield table(["Implementation", "Source", *OUTCOMES], rows, ["numbers"])
        for one in self.found.implementations:
            if one.remark:
                yield paragraph([nodes.strong("", f"{one.name} {one.version}. "), nodes.Text(one.remark)])

    def observed(self, id_: str) -> Iterator[nodes.Node]:
        for question in self.found.questions:
            if question.id == id_:
                yield nodes.paragraph("", "", *self._observed(question), classes=["observed"])

    def _observed(self, question: QuestionCoverage) -> Iterator[nodes.Node]:
        if not question.vectors:
            yield nodes.Text("No vector bears on it.")
            return
        first = question.vectors[0]
        yield self._link(search_url(f"question:{question.id}"), plural(len(question.vectors), "vector"))
        yield nodes.Text(", such as " if len(question.vectors) > 1 else ": ")
        yield self._link(vector_url(first), nodes.literal(first, first))
        yield nodes.Text(".")
        words = {"pass": "agrees on", "fail": "differs on", "error": "breaks on", "unsupported": "refuses"}
        for one in self.found.implementations:
            if one.key != "reference" and (counts := question.tally.get(one.key)):
                did = ", ".join(f"{words[o]} {counts[o]:,}" for o in OUTCOMES if o in counts)
                yield nodes.Text(f" {one.name} {did}.")

    def part1(self) -> Iterator[nodes.Node]:
        rows: list[list[Cell]] = [
            [
                clause.number,
                clause.title,
                self._link(search_url(clause.key), f"{clause.vectors:,}") if clause.vectors else "none",
                clause.reason,
            ]
            for clause in self.found.clauses
        ]
        yield table(["Clause", "Subject", "Vectors", "Remark"], rows)

    def page(self, name: str, *words: str) -> Iterator[nodes.Node]:
        link = self._link(f"explore/{name}.html", " ".join(words))
        yield nodes.paragraph("", "", link, classes=["html-only", "onward"])


class GeneratedDirective(SphinxDirective):
    required_arguments = 1
    final_argument_whitespace = True

    def run(self) -> list[nodes.Node]:
        name, *arguments = self.arguments[0].split()
        if name.startswith("_") or not callable(getattr(Blocks, name, None)):
            fail(
                self,
                f"there is no generated block {name!r}",
                "Name a method of tools.publish.sphinx.generated.Blocks",
            )
            return []
        note(self.env, ShowsResults(self.env.docname))
        return [generated_block(block=name, arguments=arguments)]


def _fill(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    gate = gate_of(app)
    for node in list(doctree.findall(generated_block)):
        if gate and gate.summary:
            blocks = Blocks(gate.summary, docname, len(gate.problems))
            block: Callable[..., Iterator[nodes.Node]] = getattr(blocks, node["block"])
            node.replace_self(list(block(*node["arguments"])))
        elif node["block"] == "observed":
            node.parent.remove(node)
        else:
            node.replace_self(
                paragraph(nodes.emphasis("", "No vector ran in this build, so this part is missing."))
            )


def setup(app: Sphinx) -> None:
    app.add_node(generated_block)
    app.add_directive("generated", GeneratedDirective)
    app.connect("doctree-resolved", _fill)
