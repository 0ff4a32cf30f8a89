import tomllib
from pathlib import Path

import onnx
import pytest

from onnx_conformance.evaluators.reference import ReferenceEvaluator
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.judge.tolerances import Allclose, Exact, Expected
from onnx_conformance.values.proto import parse_value

FOLDER = Path(__file__).parents[1] / "data" / "bug-cases"
CASES = tomllib.loads((FOLDER / "cases.toml").read_text())


def tensors(case, stem):
    return [parse_value(p.read_bytes(), "tensor") for p in sorted((FOLDER / case).glob(f"*/{stem}_*.pb"))]


def test_every_folder_is_listed():
    assert sorted(CASES) == sorted(p.name for p in FOLDER.iterdir() if p.is_dir())


@pytest.mark.parametrize("case", CASES)
def test_evaluator_gives_the_value_of_the_text(case):
    evaluator = ReferenceEvaluator(onnx.load(FOLDER / case / "model.onnx"))
    outputs = evaluator.run(None, dict(zip(evaluator.input_names, tensors(case, "input"), strict=True)))
    tolerance = Exact(signed_zero=True) if CASES[case]["exact"] else Allclose(1e-4, 1e-5)
    assert compare_outputs(outputs, [Expected(value, tolerance) for value in tensors(case, "output")]) is None
