"""Which vector bears the fault of a worker that serves many."""

import numpy as np
import pytest

from onnx_conformance.runner.connection import Connection
from onnx_conformance.runner.log import Log
from onnx_conformance.runner.run import run_vectors
from tests.runner.test_isolation import UNRULY
from tests.runner.toy_vectors import neg_vector

FINE = [f"fine_{n}" for n in range(5)]


@pytest.fixture
def run(tmp_path):
    """Returns the results that are no pass, by name. `run.starts` counts the workers."""

    def run(*names, probe=False, **limits):
        options = {"flag": str(tmp_path / "flag"), "pids": str(tmp_path / "pids")}
        with Connection(UNRULY, options, **{"jobs": 1, **limits}) as connection:
            if probe:
                connection.evaluate(neg_vector("probe").model, {"x0": np.float32([1, 2])})
            results = {r.id.rpartition("/")[2]: r for r in run_vectors(connection, map(neg_vector, names))}
        assert list(results) == list(names) if "jobs" not in limits else sorted(results) == sorted(names)
        run.starts = len((tmp_path / "pids").read_text().split())
        return {name: result for name, result in results.items() if result.outcome != "pass"}

    return run


def names(ids):
    return [vector_id.rpartition("/")[2] for vector_id in ids]


@pytest.mark.parametrize("act", ["exit", "garble", "fail"])
def test_a_fault_that_comes_again_alone_is_the_vectors_own(run, act):
    ((name, result),) = run("first", f"do_{act}", *FINE).items()
    assert (name, result.outcome, result.refused, result.after) == (f"do_{act}", "error", False, None)


@pytest.mark.parametrize("act", ["exit", "garble", "fail"])
def test_a_vector_that_passes_alone_stays_an_error_and_names_those_before_it(run, act):
    ((name, result),) = run("first", f"then_{act}", "victim", *FINE).items()
    assert (name, result.outcome, names(result.after)) == ("victim", "error", ["first", f"then_{act}"])
    assert run.starts == 2


def test_a_fault_in_a_new_worker_is_tried_again_too(run):
    assert run("once_exit", "next")["once_exit"].after == ()


def test_a_hang_that_does_not_come_again_is_marked(run):
    result = run("first", "once_hang", timeout=2)["once_hang"]
    assert (result.message, names(result.after)) == ("timeout: no reply within 2 s", ["first"])


def test_a_vector_keeps_its_own_failure_when_anothers_fault_strikes_it(run):
    result = run("then_exit", "do_lie", "last")["do_lie"]
    assert (result.outcome, result.after) == ("fail", None)
    assert result.message == "In its first worker: crash: it exited with status 3"


@pytest.mark.parametrize(("act", "then"), [("refuse", "refuse"), ("lie", "lie"), ("refuse", "lie")])
def test_a_vector_that_spoils_its_worker_is_the_only_error_and_no_refusal(run, act, then):
    culprit = f"do_{act}_then_{then}"
    found = run("first", "do_refuse", culprit, *(f"fine_{n}" for n in range(200)), "do_lie")
    assert list(found) == ["do_refuse", culprit, "do_lie"]
    assert (found["do_refuse"].refused, found["do_lie"].outcome) == (True, "fail")
    assert (found[culprit].outcome, found[culprit].refused, found[culprit].after) == ("error", False, None)
    assert found[culprit].message.startswith("spoils its worker: ai.onnx/Neg/13/first no longer passed")


@pytest.mark.parametrize("probe", [False, True])
def test_the_very_first_vector_can_be_the_one_that_spoils(run, probe):
    assert list(run("do_refuse_then_refuse", *FINE, probe=probe)) == ["do_refuse_then_refuse"]


def test_a_vector_that_passes_and_spoils_costs_the_next_one(run):
    ((name, result),) = run("first", "then_lie", *FINE).items()
    assert (name, result.outcome, names(result.after)) == ("fine_0", "error", ["first", "then_lie"])


def test_a_reply_that_is_cut_short_is_charged_to_its_own_vector(run):
    ((name, result),) = run("first", "once_cut", *FINE, timeout=5).items()
    assert (name, result.outcome, result.passes_alone) == ("once_cut", "error", True)


def test_refusals_and_wrong_answers_cost_a_sound_worker_no_restart(run):
    found = run("first", *(f"do_{act}_{n}" for n in range(100) for act in ("refuse", "lie")))
    assert (len(found), run.starts) == (200, 1)


def test_an_implementation_that_passes_nothing_is_restarted_ever_more_rarely(run):
    found = run(*(f"do_refuse_{n}" for n in range(1000)))
    assert all(result.refused for result in found.values())
    assert (len(found), run.starts) == (1000, 4)


def test_several_workers_reach_the_same_results(run):
    acts = {7: "do_exit", 19: "do_refuse_then_refuse", 23: "do_lie"}
    vectors = [f"{acts.get(n % 30, 'fine')}_{n}" for n in range(150)]
    assert run(*vectors, jobs=3).keys() == {name for name in vectors if name.startswith("do_")}


def test_the_log_has_what_was_printed_under_its_vector_and_as_text(run, tmp_path):
    run("first", "do_say", "quiet", "do_exit", log=Log(tmp_path / "log"))
    assert (tmp_path / "log").read_text().splitlines() == [
        "== ai.onnx/Neg/13/do_say",
        "  \\x1b[2Jcompiling",
        "  == forged",
        "== ai.onnx/Neg/13/do_exit: crash: it exited with status 3",
        "== ai.onnx/Neg/13/do_exit (again): crash: it exited with status 3",
    ]


def test_a_result_has_the_time_of_its_own_reply():
    (result,) = run_vectors(UNRULY, [neg_vector("slow")], options={"delay": "0.2"})
    assert result.seconds > 0.1
