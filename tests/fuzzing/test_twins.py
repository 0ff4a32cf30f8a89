"""`verify --fresh`, and the twins that it draws."""

from pathlib import Path

import pytest

from onnx_conformance import collect_vectors
from onnx_conformance.adapters.reference import Reference
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.fuzzing.twins import twin_of
from onnx_conformance.resources import VECTORS
from tests.cli.reporting.conftest import shell  # noqa: F401
from tests.reports.samples import write_corpus

RUN = "run --profile ml --report r.json"


class LookupTable(Reference):
    """Having learnt, it computes nothing: a model gets its old answers in turn, and a new one is refused."""

    def __init__(self):
        super().__init__({})
        self.is_learning, self.answers = True, {}

    def load(self, model):
        if not self.is_learning:
            answers = self.answers[model.source]
            return lambda inputs: answers.get(repr(inputs), next(iter(answers.values())))
        run, answers = super().load(model), self.answers.setdefault(model.source, {})
        return lambda inputs: answers.setdefault(repr(inputs), run(inputs))


@pytest.fixture
def table(shell, command):  # noqa: F811
    """`shell` puts a small corpus in place of the installed one."""
    write_corpus(Path("vectors"), list(iter_vectors(VECTORS, ["Scaler", "LinearRegressor"])))
    learner = LookupTable()
    assert command(RUN, learner).status == 0
    learner.is_learning = False
    return learner


def test_twins_expose_a_lookup_table_that_the_plain_rerun_bears_out(command, table):
    assert command("verify r.json", table).status == 0
    done = command("verify r.json --fresh --seed 1 --json", table)
    fresh = done.json["fresh"]
    assert (done.status, done.json["verified"], done.json["findings"]) == (1, False, [])
    assert len(fresh["failed"]) == fresh["tried"] > 10
    assert "Passed, but its fresh twin does not:" in command("verify r.json --fresh --sample 9", table).out


def test_twins_bear_out_an_honest_implementation(command, table):
    done = command("verify r.json --fresh --seed 1 --json", Reference({}))
    assert (done.status, done.json["fresh"]["failed"], done.json["fresh"]["tried"] > 10) == (0, [], True)


def test_a_twin_has_the_features_of_its_original_and_values_that_follow_from_the_seed():
    originals = collect_vectors("Softplus")
    pairs = [(vector, twin) for vector in originals if (twin := twin_of(vector, 1))]
    assert len(pairs) > len(originals) / 2
    for vector, twin in pairs:
        assert (twin.id, twin.features) == (vector.id, vector.features)
        assert twin.content != vector.content
    vector, twin = next(pair for pair in pairs if pair[0].name == "float32_values")
    assert twin_of(vector, 1).content == twin.content != twin_of(vector, 2).content
