"""The command line in this process, on a small corpus in place of the installed one."""

import json
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from onnx_conformance import resources
from onnx_conformance.claims.files import write_claim
from onnx_conformance.cli import main
from onnx_conformance.corpus import collect, edition
from tests.reports.samples import CLAIM, VECTORS, write_corpus


@dataclass
class Output:
    status: int
    out: str
    err: str


class Shell:
    """`ECHO` in a command stands for the echoing implementation, which misbehaves as the keywords say."""

    echo = "exec:" + shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("echo.py"))])

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, command, **rules):
        Path("rules.json").write_text(json.dumps(rules))
        Path("asked.txt").write_text("")
        status = main([self.echo if word == "ECHO" else word for word in shlex.split(command)])
        return Output(status, *self._capsys.readouterr())

    @property
    def asked(self):
        return sorted(Path("asked.txt").read_text().split())

    def read(self, name):
        return json.loads(Path(name).read_text())


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    """The working directory holds claim.json, and the corpus in vectors/."""
    moved = {resources.VECTORS: tmp_path / "vectors", resources.EDITIONS: tmp_path / "editions"}
    for function in vars(edition).values():
        if getattr(function, "__module__", None) == edition.__name__ and getattr(
            function, "__defaults__", None
        ):
            monkeypatch.setattr(
                function, "__defaults__", tuple(moved.get(d, d) for d in function.__defaults__)
            )
    monkeypatch.setattr(collect, "VECTORS", tmp_path / "vectors")
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "vectors", VECTORS)
    write_claim(tmp_path / "claim.json", CLAIM)
    return Shell(capsys)
