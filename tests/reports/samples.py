"""A corpus of a few vectors that an echo answers correctly, and reports on it."""

from dataclasses import replace

import numpy as np
from onnx import helper

from onnx_conformance.claims.claim import EVALUATING, Claim, Exclusion
from onnx_conformance.corpus.edition import write_index
from onnx_conformance.corpus.files import render_vector_file
from onnx_conformance.corpus.manifest import DRAFT, Manifest, corpus_digest, entries_of
from onnx_conformance.corpus.vector import Vector, content_digest
from onnx_conformance.judge.deviation import Deviation
from onnx_conformance.judge.tolerances import Exact, Expected, store_expected
from onnx_conformance.model.features import Features, OperatorUse
from onnx_conformance.reports.assembly import assemble
from onnx_conformance.reports.report import Implementation, Package, Report, Run
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.values.stored import encode_bytes, store_value
from onnx_conformance.values.types import BY_NAME


def vector(operator, version, type_name, case="plain", values=(1, 2, 3), **members):
    """Its graph bears its id, so that a test implementation can misbehave on chosen vectors."""
    vector_id, type_ = f"ai.onnx/{operator}/{version}/{type_name}_{case}", BY_NAME[type_name]
    x, y = (helper.make_tensor_value_info(name, type_.code, [len(values)]) for name in "xy")
    graph = helper.make_graph([helper.make_node(operator, ["x"], ["y"])], vector_id, [x], [y])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", version)], ir_version=7)
    data = np.array(values, type_.dtype)
    data_set = {"inputs": [store_value(data)], "outputs": [store_expected(Expected(data, Exact()))]}
    content = {"model": encode_bytes(model.SerializeToString()), "data_sets": [data_set]}
    use = OperatorUse("ai.onnx", operator, version, {"T": [type_.tensor_type]})
    features = Features(7, {"ai.onnx": (version, 25)}, (use,), (type_name,))
    made = Vector(vector_id, "evaluation", "Positive numbers stay.", content, features, (use.triple,))
    return replace(made, digest=content_digest(content), **members)


VECTORS = (
    vector("Abs", 13, "float32", tags=("smoke",)),
    vector("Abs", 13, "float32", "other", (4, 5)),
    vector("Abs", 13, "float64"),
    vector("Abs", 13, "int8"),
    vector("Floor", 13, "float32"),
    vector("Floor", 13, "float32", "open", question="floor-open"),
    vector("Floor", 13, "float64"),
    vector("Relu", 14, "float32", tags=("smoke",)),
    vector("Relu", 14, "int8"),
)
CLAIM = Claim(EVALUATING, "full", 10, {"ai.onnx": 21}, (Exclusion(element_type="int8"),))
DEVIATION = Deviation("compare.exact", "2.0", "2.5", output=0, index=(1,), failed=1, total=3)


def write_corpus(root, vectors):
    for path in root.glob("*/*/*.json"):
        path.unlink()
    for triple in {vector.triple for vector in vectors}:
        path = root / f"{triple}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(render_vector_file(triple, [v for v in vectors if v.triple == triple]))
    write_index(root)


def manifest(vectors=VECTORS):
    return Manifest(DRAFT, corpus_digest(vectors), tuple(entries_of(vectors)))


def report(*others, vectors=VECTORS, edition=DRAFT, claim=CLAIM, **run):
    """Every vector passes or is excluded, but for the given results."""
    results = {
        v.id: Result(v.id, Outcome.UNSUPPORTED if "int8" in v.id else Outcome.PASS) for v in vectors
    } | {result.id: result for result in others}
    package = Package(corpus_digest(vectors), edition)
    head = Report(Implementation("echo", "1"), package, Run("a command", adapter="echo", **run), claim, ())
    return assemble(head, results.values(), {vector.id: vector for vector in vectors})


def wrong(vector_id):
    return Result(vector_id, Outcome.FAIL, DEVIATION)
