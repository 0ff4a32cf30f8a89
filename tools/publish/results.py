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


def publishable(report: bytes) -> bytes:
    """Messages lose their tails of stderr and their absolute paths, which describe the tester's machine."""
    document = json.loads(report)
    for result in (*document["results"], *document.get("observations", ())):
        if "message" in result:
            cause = result["message"].partition("; its stderr ends:")[0].partition("Stack backtrace:")[0]
            result["message"] = re.sub(r"(?<![\w.:)])/(?:[\w.+-]+/)+", "", cause).strip()
    return json.dumps(document, ensure_ascii=False).encode()


def record(implementation: str, folder: Path, *options: str) -> Path:
    """The run probes, as a user's first run does. A report of failures is as welcome as any other."""
    with TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "onnx_conformance", "run", "--impl", implementation, *options]
        subprocess.run([*command, "--report", "report.json"], cwd=scratch)
        report = Path(scratch, "report.json")
        if not report.exists() or read_report(report).run.interrupted:
            raise InputError(f"the run of {implementation} did not finish, so results/ is as it was")
        path = folder / f"{implementation}.json.gz"
        write_atomically(path, gzip.compress(publishable(report.read_bytes()), mtime=0))
    return path
