"""An implementation that returns its inputs, written with the standard library alone so that it starts fast.

The file rules.json, in the working directory, maps `refuse`, `lie`, `crash` and the names of signals to
patterns that are sought in a model's bytes, and `ir`, `opset` and `crash_above` to the highest versions that
load. A signal goes to the harness. Every model's name is appended to asked.txt.
"""

import json
import os
import re
import signal
import sys
import time
from pathlib import Path

RULES = json.loads(Path("rules.json").read_text())


def applies(rule, model):
    return rule in RULES and re.search(RULES[rule].encode(), model)


def answer(request, blobs):
    if request["type"] == "hello":
        name, version = RULES.get("name", "echo"), RULES.get("version", "1")
        return {"type": "hello", "protocol": 1, "name": name, "version": version}, []
    model = blobs[request["model"]]
    with open("asked.txt", "ab") as log:
        log.writelines(name + b"\n" for name in re.findall(rb"ai\.onnx/\w+/\d+/[a-z0-9]+_[a-z]+", model))
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if applies(name, model):
            time.sleep(0.3)  # for the harness to take the earlier replies
            os.kill(os.getppid(), getattr(signal, name))
            time.sleep(30)
    opset = int.from_bytes(re.search(rb"B\x04\n\x00\x10(.)", model, re.DOTALL)[1])
    if applies("crash", model) or opset > RULES.get("crash_above", 99):
        sys.exit(RULES.get("last_words", "giving up \x1b[31mhere"))
    if applies("refuse", model) or model[1] > RULES.get("ir", 99) or opset > RULES.get("opset", 99):
        return {"type": "refused", "id": request["id"], "message": "not implemented"}, []
    if applies("lie", model):
        blobs = [bytes(len(blob)) for blob in blobs]
    value = request["sets"][0][0]["value"]
    return {"type": "outputs", "id": request["id"], "sets": [[value | {"data": 0}]]}, [blobs[value["data"]]]


source, sink = sys.stdin.buffer, sys.stdout.buffer
while line := source.readline():
    header = json.loads(line)
    given = [source.read(int.from_bytes(source.read(8), "little")) for _ in range(header.get("blobs", 0))]
    reply, parts = answer(header, given)
    sink.write(json.dumps(reply | ({"blobs": len(parts)} if parts else {})).encode() + b"\n")
    sink.writelines(len(part).to_bytes(8, "little") + part for part in parts)
    sink.flush()
