"""The `pdf` builder: the standard alone, without the editors' material or the evidence of the build."""

from collections.abc import Set
from datetime import date
from functools import partial
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.builders import Builder

from tools.publish.pdf.formulas import quoted
from tools.publish.pdf.translate import Translator, label_of
from tools.publish.sphinx.numbering import clause_name, clause_number, listed_in

FILE_NAME = "onnx-1-part-3.pdf"
_TEMPLATE = Path(__file__).with_name("template.typ")


class PdfBuilder(Builder):
    name = "pdf"
    format = "pdf"
    epilog = f"The standard is %(outdir)s/{FILE_NAME}."

    def get_outdated_docs(self) -> str:
        return "the whole document"

    def get_target_uri(self, docname: str, typ: str | None = None) -> str:
        return f"%{docname}"

    def get_relative_uri(self, from_: str, to: str, typ: str | None = None) -> str:
        return self.get_target_uri(to)

    def write_documents(self, docnames: Set[str]) -> None:
        import typst

        source = Path(self.outdir, FILE_NAME).with_suffix(".typ")
        source.write_text(_TEMPLATE.read_text(encoding="utf-8") + self._markup(), encoding="utf-8")
        typst.compile(str(source), output=str(source.with_suffix(".pdf")), ignore_system_fonts=True)

    def _markup(self) -> str:
        trees = {
            docname: self.env.get_and_resolve_doctree(docname, self, tags=self.tags)
            for docname in self.env.collect_relations()
            if docname in self.env.found_docs and docname not in listed_in(self.env, "editors")
        }
        root = trees.pop(self.config.root_doc)
        labels = set(trees)
        for docname, tree in trees.items():
            labels.update(
                label_of(docname, id_) for node in tree.findall(nodes.Element) for id_ in node["ids"]
            )

        def translate(docname: str, node: nodes.Node) -> str:
            return Translator(docname, labels, partial(self._number, docname)).translate(node)

        # The root document, less its title, is the foot of the title page.
        front = next(root.findall(nodes.section)).children[1:]
        day = date.fromisoformat(self.config.today)
        dated = f"datetime(year: {day.year}, month: {day.month}, day: {day.day})"
        cover = "".join(translate(self.config.root_doc, node) for node in front)
        body = "\n".join(translate(docname, tree) for docname, tree in trees.items())
        return f"#standard(title: {quoted(self.config.project)}, date: {dated})[{body}][{cover}]\n"

    def _number(self, docname: str, section: nodes.section) -> str:
        number = clause_number(self.env, docname, section["ids"][0])
        return clause_name(number) if number.isalpha() else number


def setup(app: Sphinx) -> None:
    app.add_builder(PdfBuilder)
