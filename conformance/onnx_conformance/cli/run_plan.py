"""From the arguments of `run` to the vectors to send and the report that their results will fill."""

import argparse
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from onnx_conformance.claims.claim import EVALUATING, PRODUCER, Claim
from onnx_conformance.claims.files import read_claim
from onnx_conformance.claims.profiles import KIND_OF_CLASS, PROFILES
from onnx_conformance.claims.reach import untried
from onnx_conformance.claims.selection import select
from onnx_conformance.cli import PROGRAM
from onnx_conformance.cli.claim_warnings import warn_of_claim
from onnx_conformance.cli.options import filter_of
from onnx_conformance.corpus.collect import Source
from onnx_conformance.corpus.edition import (
    current_edition,
    installed_vectors,
    published_editions,
    published_manifest,
)
from onnx_conformance.corpus.filters import Filter
from onnx_conformance.corpus.manifest import Listed, Manifest, corpus_digest, entries_of
from onnx_conformance.corpus.upstream import cases_digest
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from onnx_conformance.formats.commands import shell_command
from onnx_conformance.formats.escaping import one_line, plural
from onnx_conformance.formats.problems import suggestion
from onnx_conformance.reports.assembly import require_same_setup
from onnx_conformance.reports.facts import describe_claim
from onnx_conformance.reports.files import read_valid_reports
from onnx_conformance.reports.report import Implementation, Package, Report, Run
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.runner.connection import Connection
from onnx_conformance.runner.probing import probe_claim

if TYPE_CHECKING:
    from onnx_conformance.runner.exchange_folder import OutputsFolder


@dataclass(frozen=True)
class Plan:
    """`head` is the report without results. `settled` are the excluded and the resumed ones.

    `foreign` are the vectors of `--vectors`. Of the installed corpus only entries are kept in memory, and
    `at_hand` the vectors that have failed, so that the summary need not read their files again.
    """

    head: Report
    selected: Mapping[str, Listed]
    settled: Mapping[str, Result]
    foreign: Sequence[Vector]
    at_hand: dict[str, Vector] = field(default_factory=dict)

    @property
    def pending(self) -> set[str]:
        return self.selected.keys() - self.settled.keys()

    def vectors(self, ids: Collection[str]) -> Iterable[Vector]:
        if self.foreign:
            return (vector for vector in self.foreign if vector.id in ids)
        kept = [self.at_hand[vector_id] for vector_id in ids if vector_id in self.at_hand]
        others = [self.selected[vector_id] for vector_id in ids if vector_id not in self.at_hand]
        return chain(kept, installed_vectors(others))


def make_plan(arguments: argparse.Namespace, connection: Connection, source: Source) -> Plan:
    narrowed = filter_of(arguments)
    given = _given_claim(arguments, connection, source)
    conformance_class, profile = _class_and_profile(arguments, given)
    narrowed.check_operators(source.operators())
    foreign = list(source.vectors()) if arguments.vectors else []
    entries: Sequence[Listed] = foreign or list(entries_of(source.vectors(narrowed.operators)))
    package = _package(source, foreign)
    if given:
        warn_of_claim(given, arguments.claim, None if arguments.vectors or narrowed.operators else entries)
    kept = _kept(entries, narrowed, conformance_class)
    claim = given or (None if source.upstream else probe_claim(connection, conformance_class, profile))
    folder = None if foreign else connection.folder
    if claim and folder and (manifest := _edition_of_export(folder, claim, narrowed, kept)):
        print(f"The export is of edition {manifest.edition}, and so is the report.", file=sys.stderr)
        package = Package(manifest.digest, manifest.edition)
        entries = manifest.entries
        kept = _kept(entries, narrowed, conformance_class)
    excluded: Sequence[Listed] = ()
    if claim:
        selection = select(claim, kept)
        if not selection.sent and not selection.excluded:
            raise InputError(
                f"the claim ({describe_claim(claim)}) selects none of {plural(len(kept), 'vector')}"
            )
        kept, excluded = [*selection.sent, *selection.excluded], selection.excluded
    selected = {entry.id: entry for entry in kept if not arguments.shard or arguments.shard.keeps(entry)}
    settled = {entry.id: Result(entry.id, Outcome.UNSUPPORTED) for entry in excluded if entry.id in selected}
    identity = connection.identity
    run = Run(
        shell_command([PROGRAM, *arguments.words]),
        settings=dict(arguments.set),
        adapter=arguments.impl,
        options=dict(arguments.option),
        python=arguments.python or "",
        timeout=arguments.timeout,
        memory=arguments.memory,
        claim_file=str(arguments.claim or "") if given else "",
        vectors=arguments.vectors or "",
        probed=bool(claim and not given),
        filter=narrowed,
        shard=arguments.shard,
    )
    head = Report(Implementation(identity.name, identity.version, identity.settings), package, run, claim, ())
    if claim and head.lists_untried:
        head = replace(head, untried=untried(claim, entries))
    plan = Plan(head, selected, settled, foreign)
    return _resumed(plan, arguments.report) if arguments.resume else plan


def _given_claim(arguments: argparse.Namespace, connection: Connection, source: Source) -> Claim | None:
    claim = read_claim(arguments.claim) if arguments.claim else None
    if source.upstream:
        if claim:
            print("warning: --claim is ignored: cases in upstream's layout run as they are", file=sys.stderr)
        return None
    if claim and claim.conformance_class == PRODUCER:
        raise InputError("a producer is judged on the models that it emits: use `check-producer`, not `run`")
    if connection.folder is None:
        return claim
    exported = connection.folder.claim
    if claim and (not exported or (exported.opsets, exported.ir_version) != (claim.opsets, claim.ir_version)):
        cure = f"export them again with --claim {arguments.claim}"
        raise InputError(f"the models of {arguments.impl} were not raised to this claim's versions; {cure}")
    return claim or exported


def _class_and_profile(arguments: argparse.Namespace, claim: Claim | None) -> tuple[str, str]:
    if claim:
        asked = {"--class": arguments.conformance_class, "--profile": arguments.profile}
        for (flag, value), claimed in zip(
            asked.items(), (claim.conformance_class, claim.profile), strict=True
        ):
            if value not in (None, claimed):
                raise InputError(f"{flag} {value} contradicts the claim, which states {claimed}")
        return claim.conformance_class, claim.profile
    conformance_class = arguments.conformance_class or EVALUATING
    profiles = PROFILES[conformance_class]
    profile = arguments.profile or next(iter(profiles))
    if profile not in profiles:
        known = f"the class {conformance_class} has the profiles {', '.join(profiles)}"
        raise InputError(f"{known}, not {profile!r}{suggestion(profile, profiles)}")
    return conformance_class, profile


def _package(source: Source, foreign: Sequence[Vector]) -> Package:
    """Vector files from elsewhere make a conformance report only if they are exactly a known edition's."""
    if source.upstream:
        return Package(cases_digest(foreign))
    current = current_edition()
    digest = corpus_digest(foreign) if foreign else current.digest
    newest_first = (current, *published_editions()[::-1])
    return Package(digest, next((e.name for e in newest_first if e.digest == digest), ""))


def _edition_of_export(
    folder: "OutputsFolder", claim: Claim, narrowed: Filter, installed: Sequence[Listed]
) -> Manifest | None:
    """An earlier edition whose selection the folder holds whole, if it lacks some of the installed one's."""
    due = select(claim, installed).sent
    judgeable = {(entry.id, entry.digest) for entry in due if folder.holds(entry)}
    for edition in published_editions()[::-1] if len(judgeable) < len(due) else ():
        manifest = published_manifest(edition.name)
        sent = select(claim, [entry for entry in manifest.entries if narrowed.keeps(entry)]).sent
        if sent and all(map(folder.holds, sent)) and judgeable <= {(e.id, e.digest) for e in sent}:
            return manifest
    return None


def _kept(entries: Sequence[Listed], narrowed: Filter, conformance_class: str) -> list[Listed]:
    matching = [entry for entry in entries if narrowed.keeps(entry)]
    if narrowed and not matching:
        raise narrowed.nothing_kept(entries)
    kind = KIND_OF_CLASS[conformance_class]
    if kept := [entry for entry in matching if entry.kind == kind]:
        return kept
    kinds = {entry.kind for entry in matching}
    hints = [f"; use --class {name}" for name, other in KIND_OF_CLASS.items() if other in kinds]
    raise InputError(
        f"{f'the filter {narrowed} selects' if narrowed else 'there is'} no {kind} vector{''.join(hints)}"
    )


def _resumed(plan: Plan, path: Path) -> Plan:
    """A first attempt may say --resume too, so that a job which is retried needs only one command."""
    if not path.exists():
        print(one_line(f"There is no {path} to resume; starting from the beginning."), file=sys.stderr)
        return plan
    earlier, head = read_valid_reports([path])[0], plan.head
    require_same_setup(earlier, head, f"{path} and this run")
    if earlier.run.shard != head.run.shard:
        shards = (f"shard {shard}" if shard else "no shard" for shard in (earlier.run.shard, head.run.shard))
        raise InputError(f"{path} and this run are from different set-ups: {' against '.join(shards)}")
    done = {r.id: r for r in (*earlier.results, *earlier.observations) if r.id in plan.selected}
    head = replace(head, run=replace(head.run, date=earlier.run.date), accuracy=earlier.accuracy)
    return replace(plan, head=head, settled={**done, **plan.settled})
