"""Progress on stderr: one line that is rewritten on a terminal, and a line now and then in a log."""

import sys
import time
from collections import Counter

from onnx_conformance.reports.results import Result


class Progress:
    def __init__(self, total: int | None) -> None:
        self._total, self._done = total, 0
        self._counts: Counter[str] = Counter()
        self._terminal = sys.stderr.isatty()
        self._interval = 0.1 if self._terminal else 10.0
        self._started = self._shown = time.monotonic()

    def advance(self, result: Result) -> None:
        self._done += 1
        self._counts["refused" if result.refused else result.outcome] += 1
        if time.monotonic() - self._shown >= self._interval:
            self._show(end="" if self._terminal else "\n")

    def finish(self) -> None:
        self._show(end="\n")

    def _show(self, end: str) -> None:
        self._shown = time.monotonic()
        counts = ", ".join(f"{self._counts[name]:,} {name}" for name in ("pass", "fail", "refused", "error"))
        done = f"{self._done:,}" + ("" if self._total is None else f"/{self._total:,}")
        line = f"{done} in {self._shown - self._started:.1f} s: {counts}"
        print(f"\r\x1b[K{line}" if self._terminal else line, end=end, file=sys.stderr, flush=True)
