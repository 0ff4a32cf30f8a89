import os
import signal

import pytest
from hypothesis import settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def signals_are_heeded():
    """`nohup` and `&` hand down ignored signals, which a command under test would rightly go on ignoring."""
    handlers = {"SIGINT": signal.default_int_handler, "SIGHUP": lambda *_: None}
    for number in signal.Signals:
        if number.name in handlers and signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, handlers[number.name])
