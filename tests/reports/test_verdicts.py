"""No verdict without evidence, on the installed corpus; and the excluded share wherever a verdict is."""

import json
import shlex
import sys
from dataclasses import replace
from functools import cache

import pytest

from onnx_conformance.claims.claim import EVALUATING, VALIDATING, Claim, Exclusion
from onnx_conformance.claims.files import write_claim
from onnx_conformance.claims.reach import untried
from onnx_conformance.claims.selection import select
from onnx_conformance.cli import main
from onnx_conformance.corpus.edition import read_entries
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.reports.files import render_report
from onnx_conformance.reports.junit import render_junit
from onnx_conformance.reports.page import render_page
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.reports.statement import render_statement
from onnx_conformance.reports.verdict import excluded_share
from tests.reports.samples import CLAIM, VECTORS, report, wrong

ML = Claim(EVALUATING, "ml", 14, {"ai.onnx": 29, "ai.onnx.ml": 5})
ACCEPT_ALL = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    hello = {"type": "hello", "protocol": 1, "name": "lenient", "version": "1", "requests": ["validate"]}
    print(json.dumps({"type": "accepted", "id": request["id"]} if "id" in request else hello), flush=True)
"""


@cache
def counted():
    return [entry for entry in read_entries() if not entry.informative]


def flawless(claim):
    """The report of an implementation that passes all that it is sent."""
    selection = select(claim, counted())
    outcomes = {Outcome.PASS: selection.sent, Outcome.UNSUPPORTED: selection.excluded}
    results = tuple(Result(entry.id, outcome) for outcome, some in outcomes.items() for entry in some)
    return replace(report(claim=claim), results=results, untried=untried(claim, counted()))


def test_validator_that_accepts_everything_fails_a_low_claim(tmp_path, capsys):
    write_claim(tmp_path / "claim.json", Claim(VALIDATING, "base", 7, {"ai.onnx": 29}, rejection_only=True))
    lenient = "exec:" + shlex.join([sys.executable, "-ISc", ACCEPT_ALL])
    assert main(["run", "--impl", lenient, "--claim", str(tmp_path / "claim.json"), "--jobs", "1"]) == 1
    assert "Verdict: does-not-conform" in capsys.readouterr().out


@pytest.mark.parametrize("profile", ["base", "strict"])
@pytest.mark.parametrize(("ir_version", "opset"), [(3, 1), (6, 11), (7, 29), (8, 1), (14, 29)])
def test_validator_is_tried_on_every_rule_that_it_owes(profile, ir_version, opset):
    assert flawless(Claim(VALIDATING, profile, ir_version, {"ai.onnx": opset})).verdict == "conforms"


def test_validator_cannot_exclude_the_models_that_break_a_rule():
    cycles = [entry for entry in counted() if entry.id.startswith("conformance.model/graph-cycle/")]
    operators = sorted({use.operator for entry in cycles for use in entry.features.operators})
    exclusions = tuple(Exclusion(operator=name) for name in operators)
    made = flawless(Claim(VALIDATING, "strict", 14, {"ai.onnx": 29}, exclusions))
    assert (made.verdict, "conformance.model/graph-cycle/1" in made.untried) == ("none", True)


def test_lowest_claim_of_an_evaluator_tries_every_behaviour_that_it_owes():
    claim = Claim(EVALUATING, "static", 4, {"ai.onnx": 1})
    subjects = {"Add", "Identity", "Neg", "Sqrt", "first_opset"}
    subjects |= {
        entry.id.split("/")[1] for entry in select(claim, counted()).sent if "later_runs" in entry.tags
    }
    sent = select(claim, [v for v in iter_vectors(operators=subjects) if not v.informative]).sent
    owed = {"ieee.correct-rounding", "ieee.nan", "ieee.signed-zero", "ieee.subnormal"}
    assert owed | {"evaluate.graph", "evaluate.again"} <= {r for vector in sent for r in vector.requirements}


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        (ML, "conforms"),
        (Claim(EVALUATING, "common", 7, {"ai.onnx": 13}), "conforms"),
        (replace(ML, ir_version=99), "none (IR version 99 is beyond the edition's 14)"),
        (
            replace(ML, opsets={"ai.onnx": 99, "ai.onnx.ml": 5}),
            "none (ai.onnx 99 is beyond the edition's 29)",
        ),
        (Claim(EVALUATING, "common", 7, {"ai.onnx": 21}), "none (the claim leaves "),
    ],
)
def test_claim_has_a_verdict_only_for_versions_that_vectors_try(claim, verdict):
    assert flawless(claim).verdict_in_words.startswith(verdict)


def test_one_operator_of_a_profile_earns_no_verdict():
    others = {e.id.split("/")[1] for e in counted() if e.id.startswith("ai.onnx.ml/")} - {"Binarizer"}
    made = flawless(replace(ML, exclusions=tuple(Exclusion("ai.onnx.ml", name) for name in sorted(others))))
    assert made.totals["pass"] > 0
    assert made.verdict_in_words.startswith("none (the exclusions leave less than a tenth of the vectors; 9")


@pytest.mark.parametrize(
    ("excluded", "passed", "share"),
    [(0, 5, "0.0%"), (1, 15, "6.3%"), (1, 9_999, "0.1%"), (9_999, 1, "99.9%"), (5, 0, "100.0%")],
)
def test_share_is_never_rounded_to_none_or_all(excluded, passed, share):
    assert excluded_share({"pass": passed, "unsupported": excluded}) == share


@pytest.mark.parametrize("made", [report(), report(wrong(VECTORS[0].id))], ids=lambda made: made.verdict)
def test_every_rendering_gives_the_share_with_the_verdict(made):
    quoted = f"{made.verdict} (25.0% excluded: 2 of 8 vectors)"
    assert quoted in render_junit(made)
    assert quoted in render_page(made, {vector.id: vector for vector in VECTORS}.get)
    assert quoted in render_statement(made, CLAIM)
    assert json.loads(render_report(made))["excluded_share"] == "25.0%"
