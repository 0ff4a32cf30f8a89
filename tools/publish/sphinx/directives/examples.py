"""Examples of documents that the build computes: one vector, its manifest, and a report on it."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
from docutils import nodes
from onnx import parser
from sphinx.util.docutils import SphinxDirective

from onnx_conformance.claims.claim import EVALUATING, Claim
from onnx_conformance.corpus.file_rules import vector_file_problems
from onnx_conformance.corpus.files import render_vector_file
from onnx_conformance.corpus.manifest import DRAFT, Manifest, corpus_digest, entry_of, store_manifest
from onnx_conformance.corpus.vector import Vector, content_digest
from onnx_conformance.formats import Json
from onnx_conformance.formats.canonical import canonical_json
from onnx_conformance.formats.problems import Problem
from onnx_conformance.formats.schemas import header
from onnx_conformance.formats.strict_json import parse_json
from onnx_conformance.judge.tolerances import Exact, Expected, store_expected
from onnx_conformance.model.features import Features, OperatorUse
from onnx_conformance.reports.report import Implementation, Package, Report, Run, store_report
from onnx_conformance.reports.validation import report_problems
from onnx_conformance.runner.outcomes import evaluation_result
from onnx_conformance.runner.replies import Outputs
from onnx_conformance.values.stored import encode_bytes, store_value
from tools.publish.sphinx.notes import fail
from tools.publish.sphinx.schemas import example_block
from tools.publish.sphinx.tables import table


def _vector() -> Vector:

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


def _manifest() -> Manifest:

    entries = (entry_of(_vector()),)
    return Manifest(DRAFT, corpus_digest(entries), entries)


def vector_file_example(directive: SphinxDirective) -> Iterator[nodes.Node]:

    vector = _vector()
    document = json.loads(render_vector_file(vector.triple, [vector]))
    yield _shown(directive, document, "vectors", vector_file_problems(document))


def manifest_example(directive: SphinxDirective) -> Iterator[nodes.Node]:

    yield example_block(directive, header("manifest") | store_manifest(_manifest()), "manifest")


def report_example(directive: SphinxDirective) -> Iterator[nodes.Node]:

    vector, manifest = _vector(), _manifest()
    x = np.asarray(vector.data_sets[0].inputs[0])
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
    yield _shown(directive, document, "report", report_problems(document, {manifest.digest: manifest}.get))


def digest_example(directive: SphinxDirective) -> Iterator[nodes.Node]:
    """The JSON value in the body, with its canonical form and its digest."""
    text = " ".join(directive.content)
    value = parse_json(text.encode(), "the example")
    steps = {"Value": text, "Canonical form": canonical_json(value).decode(), "Digest": content_digest(value)}
    yield table(["Step", "Text"], [(step, nodes.literal(code, code)) for step, code in steps.items()])


def _shown(
    directive: SphinxDirective, document: Json, schema: str, problems: Sequence[Problem]
) -> nodes.Node:
    for problem in problems:
        fail(directive, f"the example is not sound: {problem}", f"Mend it in {__name__}")
    return example_block(directive, document, schema)
