import json

import numpy as np
import pytest

from onnx_conformance.cli import main
from onnx_conformance.judge.tolerances import Interval
from tests.runner.toy_vectors import neg_vector, write_corpus


@pytest.fixture
def corpus(tmp_path):
    bounded = neg_vector("bounded", tolerance=Interval(np.float32([-1.5, 2]), np.float32([-1, 2.25])))
    return str(
        write_corpus(tmp_path, [bounded, neg_vector("open", question="some-question", tags=("smoke",))])
    )


def test_list_gives_json_and_marks_informative_vectors(corpus, capsys):
    assert main(["list", "--vectors", corpus, "--json", "--tag", "smoke"]) == 0
    (entry,) = json.loads(capsys.readouterr().out)
    assert (entry["id"], entry["kind"], entry["informative"]) == ("ai.onnx/Neg/13/open", "evaluation", True)
    assert (entry["tags"], entry["requirements"]) == (["smoke"], ["ai.onnx/Neg/13"])
    assert main(["list", "--vectors", corpus]) == 0
    assert [" * " in line for line in capsys.readouterr().out.splitlines()] == [False, True]


def test_show_prints_model_inputs_outputs_and_tolerance(corpus, capsys):
    assert main(["show", "--vectors", corpus, "ai.onnx/Neg/13/bounded"]) == 0
    shown = capsys.readouterr().out
    parts = [
        "y0 = Neg (x0)",
        "x0: float32 [2] = [1.0, -2.0]",
        "tolerance: interval",
        "upper: float32 [2] = [-1.0, 2.25]",
    ]
    assert all(part in shown for part in parts)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["show", "ai.onnx/Neg/13/bonded"], "ai.onnx/Neg/13/bounded"),
        (["show", "Neg"], "An id is domain/operator/version/name"),
        (["list", "--op", "neg"], 'did you mean "Neg"'),
        (["list", "-k", "nothing"], "selects no vector"),
    ],
)
def test_a_wrong_name_gets_a_suggestion(corpus, capsys, words, message):
    assert main([*words, "--vectors", corpus]) == 2
    assert message in capsys.readouterr().err


def test_a_tampered_vector_file_is_refused(corpus, tmp_path, capsys):
    path = tmp_path / "ai.onnx/Neg/13.json"
    path.write_text(path.read_text().replace('"kind":"exact"', '"kind":"exact","signed_zero":true'))
    assert main(["list", "--vectors", corpus]) == 2
    assert "is not the digest of the content" in capsys.readouterr().err
