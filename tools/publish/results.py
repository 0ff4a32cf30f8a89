"""The reports of runtimes that are not witnesses, in the form that results/ keeps."""

import gzip
import json
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from onnx_conformance.errors import InputError
from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.reports.files import read_report

_FOLDERS = re.compile(r"(?<![\w.:)])/(?:[\w.+-]+/)+")


def publishable(report: bytes) -> bytes:
    """Without tails of stderr and the folders of absolute paths, which describe the tester's machine."""
    document = json.loads(report)
    run = document["run"]
    run |= {name: _FOLDERS.sub("", run[name]) for name in ("command", "python") if name in run}
    for result in (*document["results"], *document.get("observations", ())):
        if "message" in result:
            cause = result["message"].partition("; its stderr ends:")[0].partition("Stack backtrace:")[0]
            result["message"] = _FOLDERS.sub("", cause).strip()
    return json.dumps(document, ensure_ascii=False).encode()


def record(implementation: str, folder: Path, *options: str) -> Path:
    """The run probes, as a user's first run does. A report of failures is as welcome as any other."""
    with TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "onnx_conformance", "run", "--impl", implementation, *options]
        subprocess.run([*command, "--report", "report.json"], cwd=scratch)
        report = Path(scratch, "report.json")
        if not report.exists() or read_report(report).run.interrupted:
            raise InputError(f"the run of {implementation} did not finish, so results/ is as it was")
        return publish(report, folder / f"{implementation}.json.gz")


def publish(report: Path, path: Path) -> Path:
    write_atomically(path, gzip.compress(publishable(report.read_bytes()), mtime=0))
    return path
