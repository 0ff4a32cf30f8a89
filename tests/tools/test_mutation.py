import subprocess
import sys

import pytest

from onnx_conformance.judge import compare, elements, kinds, tolerances
from onnx_conformance.reports import contradictions, verdict
from tools import ROOT
from tools.faults.slips import source_of
from tools.mutation.mutants import Mutant
from tools.mutation.scope import modules, set_aside


@pytest.mark.parametrize(
    ("module", "code", "reason"),
    [
        (compare, "!= expected.shape", None),
        (compare, "| None:", "annotation or decorator"),
        (compare, "> _SHOWN_KEYS", "wording of a message"),
        (elements, "<= high", None),
        (elements, "+ rtol", "left open by the standard"),
        (verdict, "// 10", None),
        (contradictions, ">= len(outputs)", None),
        (kinds, ">> 22", "left open by the standard"),
        (tolerances, "if probabilities", "not called by a harness"),
    ],
)
def test_scope_follows_from_where_a_mutant_stands(module, code, reason):
    *above, left = source_of(module).partition(code)[0].split("\n")
    assert set_aside(Mutant(module, len(above) + 1, len(left), None, None, 0)) == reason


@pytest.mark.parametrize(("vectors", "survives"), [("vectors()", False), ("[]", True)])
def test_it_is_the_vectors_that_kill(vectors, survives):
    pytest.importorskip("cosmic_ray")
    program = f"""
from onnx_conformance.judge import numerals
from tools.mutation.killing import Fate, Killer
from tools.mutation.mutants import mutants_of
from tools.recipes.harness import vectors

killer = Killer({vectors})
numbers = [m for m in mutants_of(numerals) if m.node.get_code().strip() == "2048"]
tests = [m for m in mutants_of(numerals) if type(m.operator).__name__ == "AddNot"]
print({{killer.fate(m) is Fate.SURVIVES for m in (numbers[0], *tests)}})
"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert done.stdout == f"{{{survives}}}\n"


def test_a_module_that_is_loaded_again_unchanged_survives():
    program = """
from types import SimpleNamespace
from tools.faults.slips import source_of
from tools.mutation.killing import Killer
from tools.mutation.scope import modules
from tools.recipes.harness import vectors

mutated, killer = modules(), Killer(vectors())
for module in mutated:
    print(killer.fate(SimpleNamespace(module=module, line=1, source=lambda: source_of(module))).name)
"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == ["SURVIVES"] * len(modules())
