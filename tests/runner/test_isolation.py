import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

from onnx_conformance.errors import InputError
from onnx_conformance.runner import channel, pipes, pool
from onnx_conformance.runner.connection import Connection, NoAnswer
from onnx_conformance.runner.run import run_vectors
from tests.runner.toy_vectors import neg_vector

POSIX = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX's signals or shell")
UNRULY = "exec:" + shlex.join([sys.executable, "-S", str(Path(__file__).with_name("unruly.py"))])

PYTHON = "exec:" + shlex.join([sys.executable, "-c"])
HELLO_AND_MORE = b'{"type": "hello", "protocol": 1, "name": "a", "version": "1"}\nready'


def run(names, options=None, **limits):
    with Connection(UNRULY, options, **{"jobs": 1, **limits}) as connection:
        results = list(run_vectors(connection, map(neg_vector, names)))
    assert len(results) == len(names)
    return {result.id.rpartition("/")[2]: result for result in results}


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("act", "message"),
    [
        pytest.param("crash", "crash: it was killed by SIGSEGV; its stderr ends:\nlast words", marks=POSIX),
        ("flood", "oversized reply: its data takes more than 64 MiB"),
        ("countless", "oversized reply: its data takes more than 64 MiB"),
        ("reuse", "oversized reply: its data takes more than 64 MiB"),
        ("exit", "crash: it exited with status 3"),
        ("orphan", "crash: it exited with status 4"),
        ("truncate", "crash: it exited with status 0 in the middle of a reply"),
        ("garble", "garbled reply: a header begins with '{', but this output is 'Loading kernels"),
        ("misnumber", "garbled reply: it has the id 1002, but request 2 was due"),
    ],
)
def test_a_broken_worker_costs_one_vector(act, message):
    results = run(["first", f"do_{act}", "next", "last"])
    broken = results.pop(f"do_{act}")
    assert (broken.outcome, broken.refused) == ("error", False)
    assert broken.message.startswith(message)
    assert {result.outcome for result in results.values()} == {"pass"}


def test_last_words_survive_the_replies_that_arrive_with_them():
    """A busy harness finds several replies and the crash in its pipes at once."""
    names = [*(f"quick_{n}" for n in range(6)), "do_crash"]
    messages = []
    with Connection(UNRULY, jobs=1) as connection:
        for result in run_vectors(connection, map(neg_vector, names)):
            messages.append(result.message)
            time.sleep(0.05)
    assert messages[-1].endswith("last words")


def test_a_hang_costs_one_vector_and_its_processes_end(tmp_path):
    results = run(["do_hang", "next"], {"pids": str(tmp_path / "pids")}, timeout=1.5)
    assert results["do_hang"].message == "timeout: no reply within 1.5 s"
    assert results["next"].outcome == "pass"
    pids = (tmp_path / "pids").read_text().split()
    assert len(pids) == 7  # the hang and its second try have two children each
    eventually(lambda: all(map(has_ended, pids)))


def test_a_memory_blow_up_costs_one_vector():
    results = run(["do_bloat", "next"], memory=100 << 20)
    assert results["do_bloat"].message == "out of memory: it took more than 100 MiB"
    assert results["next"].outcome == "pass"


def test_a_lie_fails_a_refusal_is_marked_and_noise_on_stderr_is_harmless():
    results = run(["do_lie", "do_refuse", "do_chatter"])
    assert results["do_lie"].outcome == "fail"
    assert "not exact: expected" in results["do_lie"].explanation
    assert (results["do_refuse"].outcome, results["do_refuse"].refused) == ("error", True)
    assert results["do_refuse"].message == "no kernel"
    assert results["do_chatter"].outcome == "pass"


def test_every_vector_has_one_result_when_several_workers_crash():
    names = [f"do_crash_{n}" if n % 7 == 0 else f"fine_{n}" for n in range(30)]
    results = run(names, {"delay": "0.01"}, jobs=3)
    assert {name: r.outcome for name, r in results.items()} == {
        n: "error" if "crash" in n else "pass" for n in names
    }


def test_the_callers_time_between_results_is_not_charged_to_the_worker():
    large = [neg_vector(f"large_{n}", np.arange(100_000)) for n in range(3)]
    results = run_vectors(UNRULY, large, jobs=1, timeout=1.5)
    first = next(results)
    time.sleep(1.6)
    assert [result.outcome for result in (first, *results)] == ["pass"] * 3


def test_an_abandoned_run_leaves_the_connection_usable():
    with Connection(UNRULY, jobs=1) as connection:
        with closing(run_vectors(connection, map(neg_vector, ["first", "do_hang", "last"]))) as results:
            assert next(results).outcome == "pass"
        assert [r.outcome for r in run_vectors(connection, [neg_vector("again")])] == ["pass"]


def test_one_model_takes_several_input_sets_and_a_refusal_is_raised():
    with Connection(UNRULY) as connection:
        assert connection.identity.settings == {"precision": "f32"}
        sets = [{"x0": np.float32([n, 1])} for n in (2, 3)]
        outputs = connection.evaluate_sets(neg_vector("fine").model, sets)
        assert [values[0].tolist() for values in outputs.sets] == [[-2, -1], [-3, -1]]
        with pytest.raises(NoAnswer, match="no kernel") as caught:
            connection.evaluate(neg_vector("do_refuse").model, sets[0])
        assert caught.value.refused


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (
            "exec:no-such-program-here",
            "cannot start: no-such-program-here: " + ("" if sys.platform == "win32" else "No such file"),
        ),
        (f"{PYTHON} 'exit(\"no licence\")'", "status 1; its stderr ends:\nno licence"),
        (f"{PYTHON} 'print(input())'", "cannot start: garbled reply: `hello` lacks the member `name`"),
        (
            f"{PYTHON} {shlex.quote(f'import os; os.write(1, {HELLO_AND_MORE})')}",
            "cannot start: garbled reply: a header begins",
        ),
        ("exec:sh -c 'unclosed", "cannot be split into words"),
        ("exec:", "needs its argument: exec:COMMAND"),
        ("onnxruntim", 'did you mean "onnxruntime"?'),
        ("backend:no_such_module", "'no_such_module' cannot be imported"),
        ("outputs:no-such-folder", "does not exist"),
    ],
)
def test_an_implementation_that_cannot_start_is_reported_once(name, message):
    with pytest.raises(InputError) as caught:
        next(run_vectors(name, map(neg_vector, "abc")))
    assert message in str(caught.value)


def test_an_implementation_that_admits_one_process_runs_in_one(tmp_path):
    results = run([f"fine_{n}" for n in range(20)], {"once": str(tmp_path / "lock"), "delay": "0.02"}, jobs=2)
    assert {result.outcome for result in results.values()} == {"pass"}


def test_results_come_before_the_news_that_a_worker_cannot_start_again(tmp_path):
    vectors = map(neg_vector, ["first", "do_exit", "last"])
    results = run_vectors(UNRULY, vectors, options={"once": str(tmp_path / "lock")}, jobs=1)
    assert [next(results).outcome, next(results).outcome] == ["pass", "error"]
    with pytest.raises(InputError, match="cannot start again"):
        next(results)


@pytest.mark.parametrize("last", ["fine", "do_exit"])
def test_a_daemon_that_has_left_its_group_and_its_parent_ends_with_the_run(tmp_path, last):
    assert run(["do_daemon", last], {"pids": str(tmp_path / "pids")})["do_daemon"].outcome == "pass"
    pids = (tmp_path / "pids").read_text().split()
    assert len(pids) >= 2
    eventually(lambda: all(map(has_ended, pids)))


def test_a_reply_that_never_ends_meets_the_timeout():
    assert run(["do_trickle"], timeout=1)["do_trickle"].message == "timeout: no complete reply within 1 s"


def test_memory_that_quick_vectors_leak_is_noticed():
    results = run([f"do_leak_{n}" for n in range(100)], {"delay": "0.005"}, memory=150 << 20)
    errors = [result for result in results.values() if result.outcome != "pass"]
    assert errors
    assert {(r.message[:13], r.passes_alone) for r in errors} == {("out of memory", True)}


def test_threads_serve_the_pipes_as_polling_does(monkeypatch):
    for module in (channel, pool):
        monkeypatch.setattr(module, "Pipes", pipes.ThreadedPipes)
    large = neg_vector("large", np.arange(1_000_000))
    vectors = [large, *map(neg_vector, ["do_chatter", "do_crash", "do_lie", "last"])]
    results = list(run_vectors(UNRULY, vectors, jobs=1))
    assert [result.outcome for result in results] == ["pass", "pass", "error", "fail", "pass"]
    assert results[2].message.endswith("last words")


@pytest.mark.parametrize("ending", ["SIGTERM"] if sys.platform == "win32" else ["SIGINT", "SIGKILL"])
def test_no_process_or_scratch_file_outlives_the_harness(tmp_path, ending):
    pids, scratch = tmp_path / "pids", tmp_path / "scratch"
    scratch.mkdir()
    script = (
        "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from onnx_conformance.runner.connection import Connection, Message\n"
        "with Connection(sys.argv[1], {'pids': sys.argv[2]}) as connection:\n"
        "    for act in (b'do_daemon', b'do_hang'):\n"
        "        connection.ask(Message({'type': 'evaluate', 'model': 0, 'sets': []}, [act]))"
    )
    environment = {**os.environ, "TMPDIR": str(scratch)}
    command = [sys.executable, "-c", script, UNRULY, str(pids)]
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as harness:
        try:
            eventually(lambda: pids.exists() and len(pids.read_text().split()) == 4)
            assert any(scratch.iterdir())
        finally:
            harness.send_signal(getattr(signal, ending))
    eventually(lambda: all(map(has_ended, pids.read_text().split())))
    eventually(lambda: sys.platform == "win32" or not any(scratch.iterdir()))
