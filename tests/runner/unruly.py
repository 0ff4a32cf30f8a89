"""An implementation of Neg for float32 that misbehaves as the name of a model's graph tells it to.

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


def send(header, blobs=()):
    OUT.write(json.dumps({**header, "blobs": len(blobs)}).encode() + b"\n")
    for blob in blobs:
        OUT.write(len(blob).to_bytes(8, "little") + blob)
    OUT.flush()


def record(pid):
    if "pids" in options:
        with open(options["pids"], "a") as file:
            print(pid, file=file)


def spawn(**how):
    record(subprocess.Popen(["sleep", "600"], **how).pid)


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
        spawn(start_new_session=sys.platform == "linux")
        time.sleep(600)
    elif act == "bloat":
        hoard = [b"x" * 2**20 for _ in range(200)]
        time.sleep(len(hoard))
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
    act = re.search(rb"do_([a-z]+)|$", blobs[request["model"]])[1] or b""
    time.sleep(float(options.get("delay", 0)))
    if not misbehave(act.decode(), request):
        values = [inputs[0]["value"] for inputs in request["sets"]]
        sign = 1 if act == b"lie" else -1
        data = [
            array.array("f", [sign * x for x in array.array("f", blobs[v["data"]])]).tobytes() for v in values
        ]
        sets = [[{**value, "data": position}] for position, value in enumerate(values)]
        send({"type": "outputs", "id": request["id"], "sets": sets}, data)
