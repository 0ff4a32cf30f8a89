"""The evaluator against upstream's node cases, which nobody here wrote."""

from onnx_conformance.corpus.collect import open_source
from onnx_conformance.reports.results import Outcome
from onnx_conformance.runner.run import run_vectors
from tools.gate import records


def test_every_difference_from_upstream_is_explained():
    with open_source("upstream") as source:
        results = list(run_vectors("reference", source.vectors(), jobs=1))
    names = {result.id.rpartition("/")[2]: result.outcome for result in results}
    explained = {name for entry in records.divergences("upstream") for name in entry.vectors}
    assert len(names) > 2000
    assert explained <= set(names)
    assert {name for name, outcome in names.items() if outcome is not Outcome.PASS} <= explained
    assert Outcome.ERROR not in names.values()
