import json
import shlex
from types import SimpleNamespace

import pytest

from onnx_conformance.adapters.in_process import InProcess
from onnx_conformance.cli import main, options


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, on an adapter that is served in this process."""
    monkeypatch.chdir(tmp_path)

    def run(words, adapter):
        monkeypatch.setattr(options, "connect", lambda _: InProcess(adapter))
        status = main([*shlex.split(words), "--impl", "reference"])
        out, err = capsys.readouterr()
        document = json.loads(out) if "--json" in words and out else None
        return SimpleNamespace(status=status, out=out, err=err, json=document)

    return run
