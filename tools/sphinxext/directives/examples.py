"""Examples of documents that the build computes: one vector, its manifest, and a report on it."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from tools.sphinxext.problems import fail
from tools.sphinxext.schemas import example_block
from tools.sphinxext.tables import table

if TYPE_CHECKING:
    from onnx_conformance.corpus.manifest import Manifest
    from onnx_conformance.corpus.vector import Vector
    from onnx_conformance.formats.problems import Problem

Example = tuple[
    str, dict[str, Any], Sequence["Problem"]
]  # the schema, the document and what is wrong with it


def _vector() -> "Vector":
    import numpy as np
    from onnx import parser

    from onnx_conformance.corpus.vector import Vector, content_digest
    from onnx_conformance.judge.tolerances import Exact, Expected, store_expected
    from onnx_conformance.model.features import Features, OperatorUse
    from onnx_conformance.values.stored import encode_bytes, store_value

    model = parser.parse_model(
        '<ir_version: 7, opset_import: ["" : 13]> neg (float[2] X) => (float[2] Y) { Y = Neg (X) }'
    )
    x = np.array([1.5, 0], np.float32)
    data_set = {
        "inputs": [store_value(x)],
        "outputs": [store_expected(Expected(-x, Exact(signed_zero=True)))],
    }
    content = {"model": encode_bytes(model.SerializeToString()), "data_sets": [data_set]}
    use = OperatorUse("ai.onnx", "Neg", 13, {"T": ["tensor(float)"]})
    return Vector(
        f"{use.triple}/example",
        "evaluation",
        "The sign of every element changes, that of a zero too.",
        content,
        Features(7, {"ai.onnx": (13, 21)}, (use,), ("float32",)),
        requirements=(use.triple, "ieee.signed-zero"),
        digest=content_digest(content),
    )


def _manifest() -> "Manifest":
    from onnx_conformance.corpus.manifest import DRAFT, Manifest, corpus_digest, entry_of

    entries = (entry_of(_vector()),)
    return Manifest(DRAFT, corpus_digest(entries), entries)


def _vector_file_example() -> Example:
    from onnx_conformance.corpus.file_rules import vector_file_problems
    from onnx_conformance.corpus.files import render_vector_file

    vector = _vector()
    document = json.loads(render_vector_file(vector.triple, [vector]))
    return "vectors", document, vector_file_problems(document)


def _manifest_example() -> Example:
    from onnx_conformance.corpus.manifest import store_manifest
    from onnx_conformance.formats.schemas import header

    return "manifest", header("manifest") | store_manifest(_manifest()), ()


def _report_example() -> Example:
    from onnx_conformance.claims.claim import EVALUATING, Claim
    from onnx_conformance.reports.report import Implementation, Package, Report, Run, store_report
    from onnx_conformance.reports.validation import report_problems
    from onnx_conformance.runner.outcomes import evaluation_result
    from onnx_conformance.runner.replies import Outputs

    vector, manifest = _vector(), _manifest()
    x: Any = vector.data_sets[0].inputs[0]
    report = Report(
        Implementation("example", "1.0", {"precision": "float32"}),
        Package(manifest.digest, manifest.edition),
        Run(
            "onnx-conformance run --impl exec:example --claim claim.json",
            "2026-01-31T09:30:00Z",
            "Linux x86_64",
        ),
        Claim(EVALUATING, "static", 10, {"ai.onnx": 21}),
        (evaluation_result(vector.id, vector.data_sets, Outputs(([0 - x],))),),
    )
    document = store_report(report)
    return "report", document, report_problems(document, {manifest.digest: manifest}.get)


_EXAMPLES = {
    "vector-file-example": _vector_file_example,
    "manifest-example": _manifest_example,
    "report-example": _report_example,
}


class DocumentExample(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        from tools.sphinxext.directives.harness import compact_json

        schema, document, problems = _EXAMPLES[self.name]()
        for problem in problems:
            fail(self, f"the example is not sound: {problem}", f"Mend it in {__name__}")
        return [example_block(self, document, schema, compact_json(document))]


class DigestExample(SphinxDirective):
    """The JSON value in the body, with its canonical form and its digest."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        from onnx_conformance.corpus.vector import content_digest
        from onnx_conformance.formats.canonical import canonical_json

        text = " ".join(self.content)
        value = json.loads(text)
        steps = {
            "Value": text,
            "Canonical form": canonical_json(value).decode(),
            "Digest": content_digest(value),
        }
        return [table(["Example", ""], [(step, nodes.literal(code, code)) for step, code in steps.items()])]


def setup(app: Sphinx) -> None:
    app.add_directive("digest-example", DigestExample)
    for name in _EXAMPLES:
        app.add_directive(name, DocumentExample)
