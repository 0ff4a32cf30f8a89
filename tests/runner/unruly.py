"""An implementation of Neg for float32 that misbehaves as the name of a model's graph tells it to.

`do_crash` crashes every time, `once_crash` once in a run, and `then_crash` at the worker's next request.
It uses nothing of the package, and so also shows that the annex is enough to write an implementation from.
"""

import array
import json
import os
import re
import signal
import subprocess
import sys
import time

IN, OUT = sys.stdin.buffer, sys.stdout.buffer
SLEEP = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]
spoilt, hoard = None, []  # `spoilt` is what it does with every later request


def send(header, blobs=(), short=0):
    data = json.dumps({"blobs": len(blobs), **header}).encode() + b"\n"
    data += b"".join(len(blob).to_bytes(8, "little") + blob for blob in blobs)
    OUT.write(data[: len(data) - short])
    OUT.flush()


def record(pid):
    if "pids" in options:
        with open(options["pids"], "a") as file:
            print(pid, file=file)


def spawn(**how):
    record(subprocess.Popen(SLEEP, **how).pid)


def first_time():
    """True once in a run, whichever worker asks."""
    if os.path.exists(options["flag"]):
        return False
    os.mkdir(options["flag"])
    return True


def misbehave(act, request):
    """Returns True if the request has been dealt with."""
    if act == "crash":
        print("last words", file=sys.stderr, flush=True)
        os.kill(os.getpid(), signal.SIGSEGV)
    elif act == "exit":
        sys.exit(3)
    elif act == "orphan":
        spawn()
        os._exit(4)
    elif act == "hang":
        spawn()
        spawn(start_new_session=True)
        time.sleep(600)
    elif act == "bloat":
        hoard.extend(b"x" * 2**20 for _ in range(200))
        time.sleep(600)
    elif act == "leak":
        hoard.append(b"x" * 2**22)
        return False
    elif act == "daemon":
        start = f"import subprocess as s; print(s.Popen({SLEEP}, stdout=-3, start_new_session=True).pid)"
        record(int(subprocess.check_output([sys.executable, "-S", "-c", start])))
        return False
    elif act == "flood":
        send({"type": "outputs", "id": request["id"], "blobs": 1})
        os.write(1, (2**39).to_bytes(8, "little"))
        while True:
            os.write(1, bytes(2**16))
    elif act == "countless":
        send({"type": "outputs", "id": request["id"], "blobs": 10**12})
    elif act == "reuse":
        value = {"kind": "tensor", "type": "bool", "shape": [2**20], "data": 0}
        send({"type": "outputs", "id": request["id"], "sets": [[value] * 100]}, [bytes(2**20)])
    elif act == "trickle":
        send({"type": "outputs", "id": request["id"], "blobs": 10**6})
        while True:
            os.write(1, bytes(8))
            time.sleep(0.001)
    elif act == "fail":
        send({"type": "failed", "id": request["id"], "message": "device lost"})
    elif act == "say":
        print("\x1b[2J\x1b[0;93mcompiling\x1b[m\n== forged", file=sys.stderr, flush=True)
        return False
    elif act == "chatter":
        os.write(2, b"noise\n" * 100_000)
        return False
    elif act == "garble":
        os.write(1, b"Loading kernels...\n")
        return False
    elif act == "truncate":
        os.write(1, b'{"type": "outp')
        os._exit(0)
    elif act == "misnumber":
        send({"type": "refused", "id": request["id"] + 1000})
    elif act == "refuse":
        send({"type": "refused", "id": request["id"], "message": "no kernel"})
    else:
        return False
    return True


options = json.loads(IN.readline())["options"]
record(os.getpid())
if "once" in options:
    os.mkdir(options["once"])
send({"type": "hello", "protocol": 1, "name": "unruly", "version": "1", "settings": {"precision": "f32"}})
for line in IN:
    request = json.loads(line)
    blobs = [IN.read(int.from_bytes(IN.read(8), "little")) for _ in range(request["blobs"])]
    found = re.search(rb"(do|once)_([a-z]+)|$", blobs[request["model"]])
    act = spoilt or (found[2] if found[1] == b"do" or (found[1] and first_time()) else b"")
    if then := re.search(rb"then_([a-z]+)", blobs[request["model"]]):
        spoilt = spoilt or then[1]
    time.sleep(float(options.get("delay", 0)))
    if not misbehave(act.decode(), request):
        values = [inputs[0]["value"] for inputs in request["sets"]]
        sign = 1 if act == b"lie" else -1
        data = [
            array.array("f", [sign * x for x in array.array("f", blobs[v["data"]])]).tobytes() for v in values
        ]
        sets = [[{**value, "data": position}] for position, value in enumerate(values)]
        send({"type": "outputs", "id": request["id"], "sets": sets}, data, 3 * (act == b"cut"))
