"""The reports in results/, by which any implementation joins the results matrix."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from onnx_conformance.corpus.edition import find_manifest, installed_vectors, published_editions
from onnx_conformance.corpus.manifest import DRAFT, Entry, Manifest, entry_of
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line, plural
from onnx_conformance.formats.schemas import format_of
from onnx_conformance.formats.strict_json import read_json
from onnx_conformance.reports.contradictions import FindVectors
from onnx_conformance.reports.report import Report, load_report
from onnx_conformance.reports.rerun import rerun_command
from onnx_conformance.reports.results import Result
from onnx_conformance.reports.validation import FindManifest, report_problems
from onnx_conformance.reports.verdict import excluded_share
from tools import ROOT
from tools.gate.cache import Shelf, file_digest, files_digest, key_of
from tools.gate.corpus import Corpus
from tools.gate.problem import BuildProblem
from tools.gate.settings import Settings
from tools.gate.sources import sources
from tools.gate.summary import ANY_VECTOR, Circumstances, ImplementationResults

_CURE = "Replace the file with a report that `onnx-conformance validate` accepts, or remove it"


@dataclass
class Reported:
    """Results by implementation and vector id, with the reports that could not be used."""

    results: dict[ImplementationResults, dict[str, Result]] = field(default_factory=dict)
    problems: list[BuildProblem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def _keys(taken: set[str], path: Path) -> Iterator[str]:
    stem = re.sub(r"[^a-z0-9._-]+", "-", path.name.lower().removesuffix(".gz").removesuffix(".json"))
    candidates = [stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 3))]
    return (key for key in candidates if key not in taken)


def _name(report: Report, key: str) -> str:
    """Two reports on one runtime differ in their settings, or else in the names of their files."""
    name, run = one_line(report.implementation.name, 40), report.run
    stated = ", ".join(run.settings.values() or (f"{key}={value}" for key, value in run.options.items()))
    difference = one_line(stated, 60) or ("" if key in name.lower() else key)
    return f"{name} ({difference})" if difference else name


def _verdict(report: Report) -> str:
    """The share stands even beside no verdict, since the totals are shown all the same."""
    words = report.verdict_in_words + (f" for the profile {report.claim.profile}" if report.claim else "")
    unsaid = report.bars and report.totals["unsupported"]
    return f"{words}, with {excluded_share(report.totals)} excluded" if unsaid else words


def _remark(report: Report, newer: int) -> str:
    settings = {**report.implementation.settings, **report.run.options, **report.run.settings}
    facts = [f"Edition {report.package.edition}", report.run.date[:10], report.run.platform]
    facts += [f"{name} = {value}" for name, value in settings.items()]
    remark = f"{one_line(', '.join(facts), 300)}. Verdict: {_verdict(report)}."
    if newer:
        remark += f" It counts for the vectors that are unchanged since; {newer:,} are new or revised."
    return remark


def _described(report: Report, key: str, file: str, newer: frozenset[str]) -> ImplementationResults:
    run, opsets = report.run, report.claim.opsets if report.claim else {}
    rerun = rerun_command(replace(report, run=replace(run, claim_file="")), ANY_VECTOR)  # a reader lacks it
    ir_version, platform = report.claim.ir_version if report.claim else 0, one_line(run.platform, 40)
    how = Circumstances(
        run.adapter, report.package.edition, platform, opsets, rerun, newer, ir_version, _verdict(report)
    )
    version = one_line(report.implementation.version, 40)
    return ImplementationResults(key, _name(report, key), version, file, _remark(report, len(newer)), how)


class _Checked(NamedTuple):
    """`listed` has the digest of each vector of its edition. A report on an unknown draft has none."""

    report: Report
    listed: Mapping[str, str] | None


def _check(path: Path, manifest_of: FindManifest, vectors_of: FindVectors) -> _Checked:
    document = read_json(path)
    format_of(document, ["report"], path.name)
    assert isinstance(document, dict)
    problems = report_problems(document, manifest_of, vectors_of)
    unknown_edition = [problem.requirement for problem in problems] == ["report.edition"]
    if unknown_edition and (report := load_report(document)).package.edition == DRAFT:
        return _Checked(replace(report, results=(), observations=()), None)
    if problems:
        raise InputError(f"it has {plural(len(problems), 'problem')}, the first being {problems[0]}")
    report = load_report(document)
    if not (manifest := manifest_of(report.package.digest)):
        raise InputError("its vectors are not those of an edition")
    if report.package.edition == DRAFT:  # which may have been published since
        report = replace(report, package=replace(report.package, edition=manifest.edition))
    return _Checked(report, {entry.id: entry.digest for entry in manifest.entries})


def read_reports(settings: Settings, corpus: Corpus, taken: set[str]) -> Reported:
    """`taken` are the keys that no report may have. One on another draft is left out, with a notice."""
    root, editions = settings.root, settings.root / "editions"
    digests = {vector.id: vector.digest for vector in corpus.vectors}

    @cache
    def manifest_of(digest: str) -> Manifest | None:
        """The corpus at hand has the entries of any manifest with its digest."""
        if digest != corpus.edition.digest:
            return find_manifest(digest, root / "vectors", editions)
        names = tuple(edition.name for edition in published_editions(editions) if edition.digest == digest)
        return Manifest(next(iter(names), DRAFT), digest, tuple(map(entry_of, corpus.vectors)), names=names)

    def vectors_of(entries: Iterable[Entry]) -> Iterator[Vector]:
        wanted = {entry.id: entry for entry in entries}
        same = [id_ for id_, entry in wanted.items() if digests.get(id_) == entry.digest]
        yield from corpus.with_content(same)
        yield from installed_vectors(map(wanted.__getitem__, wanted.keys() - same), corpus.folder, editions)

    code = sources().digest(report_problems.__module__, find_manifest.__module__), sources().texts[__name__]
    data = files_digest(ROOT, "schemas/*"), files_digest(editions, "*")
    shelf = Shelf[_Checked](settings.cache / "reports.pickle", key_of(code, data))

    def checked(path: Path) -> _Checked:
        """The check of a report on a draft holds while the corpus stays that draft, or stays another."""
        if kept := shelf.get(key := file_digest(path)):
            package = kept.report.package
            if package.edition != DRAFT or (package.digest == corpus.edition.digest) == bool(kept.listed):
                return kept
        return shelf.put(key, _check(path, manifest_of, vectors_of))

    found, taken = Reported(), set(taken)
    for path in sorted([*root.glob("results/*.json"), *root.glob("results/*.json.gz")]):
        try:
            report, listed = checked(path)
        except InputError as error:
            found.problems.append(
                BuildProblem("report", str(path), 1, f"the report is refused: {error}", _CURE)
            )
            continue
        if listed is None:
            found.notices.append(f"results/{path.name} is left out: it reports on another draft")
            continue
        # A result on an earlier edition holds for the vectors that have not been revised since.
        same = {id_ for id_, digest in listed.items() if digests.get(id_) == digest}
        key = next(_keys(taken, path))
        taken.add(key)
        results = {result.id: result for result in report.results + report.observations if result.id in same}
        found.results[_described(report, key, path.name, frozenset(digests.keys() - same))] = results
    shelf.save()
    return found
