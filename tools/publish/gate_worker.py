"""The process that Sphinx starts beside its own work: it examines the corpus, and writes its pages.

It reads pickled settings on stdin, and leaves the summary where Sphinx expects it. That comes before the
pages, so that Sphinx writes its own in the meantime.
"""

import gc
import os
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

from onnx_conformance.errors import InputError
from tools.gate.cache import keep
from tools.gate.findings import examine
from tools.publish.pages.corpus import write_corpus_pages

_MOST_PROCESSES = 8  # each starts a worker of its own


def main() -> None:
    gc.set_threshold(200_000)  # the corpus is millions of objects, which each collection would walk
    if sys.platform == "linux":
        os.environ.setdefault("TMPDIR", "/dev/shm")  # the models to validate take thousands of folders
        with suppress(OSError):  # A worker then waits for a batch of requests, and does not cut in at each.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    settings, destination, key = pickle.load(sys.stdin.buffer)
    with ProcessPoolExecutor(min(os.cpu_count() or 1, _MOST_PROCESSES)) as pool:
        pool.submit(int).result()  # forks the processes now, while this one is small
        gc.disable()  # nearly all that this one makes is needed until it ends
        findings = examine(settings, pool)
        keep(destination, key, findings.summary)
        if settings.pages:
            write_corpus_pages(settings.pages, findings, pool)
    sys.stdout.flush()
    os._exit(0)  # which spares freeing those objects one by one


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(f"error: {error}")
