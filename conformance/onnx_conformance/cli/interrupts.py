"""Other ways of stopping a command, made to work as Ctrl-C does."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def termination_interrupts() -> Iterator[None]:
    """A cancelled CI job gets SIGTERM, and a lost terminal SIGHUP. Both keep the results, as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    endings = [s for s in signal.Signals if s.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
    heeded = [s for s in endings if signal.getsignal(s) is not signal.SIG_IGN]
    previous = {number: signal.signal(number, signal.default_int_handler) for number in heeded}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
