"""The command, on the reference evaluator with a fault."""

from itertools import count
from pathlib import Path

import numpy as np
import onnx
import pytest

from onnx_conformance.adapters.base import Model
from onnx_conformance.adapters.reference import Reference
from onnx_conformance.claims.claim import EVALUATING, VALIDATING, Claim, Exclusion
from onnx_conformance.claims.files import write_claim
from onnx_conformance.cli import INTERRUPTED
from onnx_conformance.errors import MarshallingError
from onnx_conformance.model.walking import all_nodes

FUZZ = "fuzz --seed 1 --count 24 --op Abs --op Neg --op Transpose"


class Spoilt(Reference):
    """`spoil` is called with each node, and the operators that write its inputs."""

    def __init__(self, spoil=lambda node, writers: None):
        super().__init__({})
        self.spoil, self.seen = spoil, set()

    def load(self, model):
        proto = model.proto()
        writers = {name: node.op_type for node in all_nodes(proto) for name in node.output}
        for node in all_nodes(proto):
            self.seen.add(node.op_type)
            self.spoil(node, {writers.get(name) for name in node.input})
        return super().load(Model(proto.SerializeToString()))


class Coarse(Reference):
    """Its error is within upstream's usual rtol."""

    def load(self, model):
        run = super().load(model)
        return lambda inputs: [
            np.asarray(y * np.float32(1.0001)) if y.dtype == np.float32 else y for y in run(inputs)
        ]


def dropping(operator, after=None):
    def spoil(node, writers):
        if node.op_type == operator and after in (None, *writers):
            node.op_type = "Identity"
            node.ClearField("attribute")

    return Spoilt(spoil)


def refusing(operator, after=None):
    def spoil(node, writers):
        if node.op_type == operator and after in (None, *writers):
            raise NotImplementedError(f"no {operator} here")

    return Spoilt(spoil)


def operators(finding):
    return [node.op_type for node in onnx.load(Path(finding["folder"], "model.onnx")).graph.node]


def test_a_sound_implementation_gives_no_finding_and_no_folder(command):
    done = command(FUZZ, Spoilt())
    assert (done.status, list(Path().iterdir())) == (0, [])
    assert "--seed 1 --count 24 draws them again" in done.out
    assert "24/24 in" in done.err and "24 pass" in done.err


@pytest.mark.parametrize(
    ("adapter", "left", "outcome"),
    [
        (dropping("Neg"), ["Neg"], "fail"),
        (dropping("Neg", after="Abs"), ["Abs", "Neg"], "fail"),
        (refusing("Neg", after="Abs"), ["Abs", "Neg"], "error"),
    ],
    ids=["node", "fusion", "refusal"],
)
def test_a_cause_is_shrunk_and_saved_once_and_fails_again(command, adapter, left, outcome):
    done = command("fuzz --seed 1 --count 40 --op Abs --op Neg --output found --json", adapter)
    (finding,) = done.json["findings"]
    assert (done.status, done.json["seed"], done.json["tried"]) == (1, 1, 40)
    assert (operators(finding), finding["nodes"]) == (left, len(left))
    assert finding["count"] > 1 and [Path(finding["folder"])] == list(Path("found").iterdir())
    again = command(f"run --vectors {finding['folder']} --json", adapter)
    assert (again.status, [result["outcome"] for result in again.json["results"]]) == (1, [outcome])
    assert command(f"run --vectors {finding['folder']}", Spoilt()).status == 0


def test_the_refusal_of_a_node_that_is_refused_alone_is_no_finding(command):
    done = command(f"{FUZZ} --json", refusing("Neg"))
    assert (done.status, done.json["findings"]) == (0, [])
    assert done.json["refused"] > 5


def test_all_is_not_well_if_every_vector_is_refused(command):
    done = command("fuzz --seed 1 --count 4 --op Neg --json", refusing("Neg"))
    assert (done.status, done.json["findings"]) == (1, [])
    assert "Every vector was refused" in done.err


def test_a_folder_of_findings_is_judged_by_their_own_bounds(command):
    found = command("fuzz --seed 1 --count 12 --op Abs --op Neg --json", Coarse({})).json["findings"]
    again = command("run --vectors findings --json", Coarse({}))
    assert [result["outcome"] for result in again.json["results"]] == ["fail"] * len(found) != []
    assert "passed over" not in again.err
    assert command("run --vectors findings", Spoilt()).status == 0


def test_a_saved_failure_of_a_run_fails_again_by_the_command_in_its_report(command):
    command(
        "run --op Neg -k 13/float32_shape_rank_0$ --save-failures saved --timeout 7 --memory 900", Coarse({})
    )
    (report,) = Path("saved").glob("*/report.md")
    assert "--timeout 7 --memory 900" in report.read_text()
    for folder in ("saved", report.parent):
        assert command(f"run --vectors {folder} --json", Coarse({})).json["totals"]["fail"] == 1
        assert command(f"run --vectors {folder}", Spoilt()).status == 0


def test_a_refusal_that_follows_from_a_wrong_shape_is_put_down_to_that(command):
    done = command("fuzz --seed 1 --count 20 --op Transpose --op Concat --json", dropping("Transpose"))
    assert done.json["refused"] > 0
    assert {(*operators(finding),) for finding in done.json["findings"]} == {("Transpose",)}


def test_an_error_in_the_same_words_is_one_cause_whichever_operators_meet_it(command):
    def spoil(node, writers):
        raise MarshallingError("a pass has lost a name")

    done = command("fuzz --seed 1 --count 8 --op Abs --op Neg --json", Spoilt(spoil))
    assert [finding["count"] for finding in done.json["findings"]] == [8]


def test_a_second_run_repeats_the_findings_and_overwrites_none(command):
    first, second = (command(f"{FUZZ} --json", dropping("Neg")).json for _ in range(2))
    assert second == first | {"findings": [f | {"folder": f["folder"][:-1] + "2"} for f in first["findings"]]}
    assert len({path.read_bytes() for path in Path("findings").glob("*/model.onnx")}) == 1


def test_an_interrupt_keeps_the_findings(command):
    adapter, later = dropping("Neg"), count()
    spoil = adapter.spoil

    def interrupted(node, writers):
        if Path("findings").exists() and next(later) == 5:
            raise KeyboardInterrupt
        spoil(node, writers)

    adapter.spoil = interrupted
    done = command("fuzz --seed 1 --seconds 600 --op Abs --op Neg --json", adapter)
    assert (done.status, list(map(operators, done.json["findings"]))) == (INTERRUPTED, [["Neg"]])


def test_the_time_ends_a_run(command):
    done = command("fuzz --seconds 0.01 --op Abs --json", Spoilt())
    assert (done.status, done.json["tried"] > 0) == (0, True)
    assert f"--seed {done.json['seed']}" in done.err


def test_what_the_claim_excludes_is_not_sent(command):
    write_claim(Path("c.json"), Claim(EVALUATING, "full", 8, {"ai.onnx": 17}, (Exclusion(operator="Neg"),)))
    adapter = dropping("Neg")
    assert command(f"{FUZZ} --claim c.json", adapter).status == 0
    assert adapter.seen & {"Abs", "Neg", "Transpose"} == {"Abs", "Transpose"}


def test_slips_in_a_claim_are_named(command):
    write_claim(Path("c.json"), Claim(EVALUATING, "full", 8, {"ai.onnx": 171}, (Exclusion(operator="neg"),)))
    said = command("fuzz --count 1 --op Abs --claim c.json", Spoilt()).err
    assert 'no vector has the operator "neg"; did you mean "Neg"?' in said
    assert "ai.onnx 171 is beyond the edition's" in said


@pytest.mark.parametrize(
    ("words", "cause"),
    [("--op Rellu", "Rellu"), ("--claim c.json", VALIDATING), ("--output c.json/below", "c.json")],
)
def test_bad_usage_is_named(command, words, cause):
    write_claim(Path("c.json"), Claim(VALIDATING, "full", 8, {"ai.onnx": 17}))
    done = command(f"fuzz --count 1 {words}", Spoilt())
    assert (done.status, cause in done.err) == (2, True)
