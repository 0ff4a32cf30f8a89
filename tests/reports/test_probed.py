from dataclasses import replace

import pytest

from onnx_conformance.corpus.filters import Shard
from onnx_conformance.reports.baseline import Baseline, update_baseline
from onnx_conformance.reports.probed import probed_opsets
from onnx_conformance.reports.regressions import against_baseline
from onnx_conformance.reports.results import Outcome, Result
from tests.reports.samples import CLAIM, VECTORS, report, vector

ML = "ai.onnx.ml"


def ml_vector(case):
    made = vector("Scaler", 1, "float32", case)
    features = replace(
        made.features, opsets={ML: (1, 5)}, operators=(replace(made.features.operators[0], domain=ML),)
    )
    return replace(made, id=made.id.replace("ai.onnx", ML), features=features)


FIRST, SECOND = ml_vector("first"), ml_vector("second")
REFUSED = Result(SECOND.id, Outcome.ERROR, message="no", refused=True)


def probed(second, **run):
    """The first vector of ai.onnx.ml is refused."""
    claim = replace(CLAIM, opsets={"ai.onnx": 21, ML: 3})
    vectors = (VECTORS[0], FIRST, SECOND)
    return report(replace(REFUSED, id=FIRST.id), second, vectors=vectors, claim=claim, probed=True, **run)


@pytest.mark.parametrize(
    ("second", "results", "reported", "adopted"),
    [
        (REFUSED, 1, False, False),
        (replace(REFUSED, refused=False), 3, True, False),
        (Result(SECOND.id, Outcome.PASS), 3, True, True),
    ],
)
def test_domain_is_adopted_only_with_a_pass_and_keeps_its_crashes_in_the_report(
    second, results, reported, adopted
):
    made = probed(second)
    assert (len(made.results), ML in made.claim.opsets, ML in probed_opsets(made)) == (
        results,
        reported,
        adopted,
    )


def test_to_lose_a_domain_is_a_regression_and_to_gain_one_is_not():
    def regressed(before, after):
        baseline = update_baseline(Baseline({}), [before], lambda _, ids: dict.fromkeys(ids, 1))
        return against_baseline(after, baseline, lambda _, ids: dict.fromkeys(ids, 1)).regressed

    working, missing = probed(Result(SECOND.id, Outcome.PASS)), probed(REFUSED)
    assert (regressed(working, missing), regressed(missing, working)) == (True, False)
    assert not regressed(probed(REFUSED, shard=Shard(1, 1)), missing)
