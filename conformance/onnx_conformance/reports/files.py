"""Report files."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial
from pathlib import Path

from onnx_conformance.claims.claim import Claim
from onnx_conformance.corpus.edition import find_manifest, installed_vectors
from onnx_conformance.corpus.manifest import Manifest
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from onnx_conformance.formats.schemas import read_document
from onnx_conformance.formats.writing import render_json, write_document
from onnx_conformance.reports.report import Report, load_report, store_report
from onnx_conformance.reports.validation import FindManifest, report_problems


def render_report(report: Report) -> str:
    return render_json(store_report(report), by_line=["exclusions", "results", "observations"])


def write_report(path: Path, report: Report) -> None:
    write_document(path, render_report(report))


def read_report(path: Path) -> Report:
    """A report that meets its schema, of any edition, known or not."""
    return load_report(read_document(path, "report"))


def read_valid_reports(paths: Sequence[Path]) -> list[Report]:
    """Reports in which `validate` finds no problem; any other is an `InputError` that lists them."""
    find = cache(find_manifest)
    return [_read(path, find) for path in paths]


def read_conformance_report(path: Path) -> tuple[Report, Claim, Manifest]:
    """A valid report on an edition, with its claim and that edition's manifest."""
    find = cache(find_manifest)
    report = _read(path, find)
    manifest = find(report.package.digest) if report.package.edition else None
    if manifest is None or report.claim is None:
        raise InputError(f"{path} is not a conformance report: its vectors are not those of an edition")
    return report, report.claim, manifest


def edition_vectors(report: Report, ids: Collection[str]) -> Iterable[Vector]:
    """Those of a report's vectors with these ids that are installed as they were."""
    manifest = find_manifest(report.package.digest) if ids and report.package.edition else None
    return installed_vectors(entry for entry in manifest.entries if entry.id in ids) if manifest else ()


def _read(path: Path, find: FindManifest) -> Report:
    return load_report(read_document(path, "report", partial(report_problems, find_manifest=find)))
