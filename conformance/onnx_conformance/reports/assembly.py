"""Putting a report together: from a run's results, from an interrupted run and its rest, or from shards."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from onnx_conformance.claims.claim import store_claim
from onnx_conformance.corpus.manifest import Listed
from onnx_conformance.errors import InputError
from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.escaping import quoted
from onnx_conformance.model.domains import DEFAULT_DOMAIN
from onnx_conformance.reports.probed import fitted
from onnx_conformance.reports.report import Report, largest_errors
from onnx_conformance.reports.results import Result


def assemble(head: Report, results: Iterable[Result], vectors: Mapping[str, Listed]) -> Report:
    """`head` with these results. If its run was probed and is whole, refusals become exclusions.

    A result is an observation if its vector is informative, or if it is among `head`'s observations.
    """
    ordered = sorted(results, key=lambda result: result.id)
    claim = head.claim
    if claim and head.run.probed:
        claim, ordered = fitted(claim, head.run, ordered, vectors)
    informative = {vector.id for vector in vectors.values() if vector.informative}
    informative |= {result.id for result in head.observations}
    counted = tuple(result for result in ordered if result.id not in informative)
    observed = tuple(result for result in ordered if result.id in informative)
    accuracy = largest_errors(counted, head.accuracy)
    return replace(head, claim=claim, results=counted, observations=observed, accuracy=accuracy)


def setup_of(report: Report) -> JsonObject:
    """All that two runs must share for their results to stand in one report, by its name in words."""
    run, claim = report.run, store_claim(report.claim) if report.claim else {}
    if run.probed and report.claim:  # the exclusions and the other domains follow from the results
        del claim["exclusions"]
        claim["opsets"] = {DEFAULT_DOMAIN: report.claim.opsets.get(DEFAULT_DOMAIN)}
    return {
        "implementation": str(report.implementation),
        "implementation's settings": dict(report.implementation.settings),
        "--impl": "outputs:" if run.adapter.startswith("outputs:") else run.adapter,
        "--option": dict(run.options),
        "--set": dict(run.settings),
        "platform": run.platform,
        "package version": report.package.version,
        "digest of the vectors": report.package.digest,
        "origin of the claim": "probed" if run.probed else "given",
        **{f"claim's {member}": value for member, value in claim.items()},
        "filter": str(run.filter),
    }


def setup_differences(first: Report, second: Report) -> list[str]:
    one, other = setup_of(first), setup_of(second)
    return [
        f"{name}: {quoted(one.get(name))} against {quoted(other.get(name))}"
        for name in one | other
        if one.get(name) != other.get(name)
    ]


def require_same_setup(first: Report, second: Report, subject: str) -> None:
    if differences := setup_differences(first, second):
        raise InputError("\n  ".join([f"{subject} are from different set-ups:", *differences]))


def merge(parts: Sequence[tuple[str, Report]], vectors: Mapping[str, Listed]) -> Report:
    """One report from every shard of a run, each given with the name of its file."""
    first_name, first = parts[0]
    names: dict[int, str] = {}
    count = first.run.shard.count if first.run.shard else 0
    for name, part in parts:
        shard = part.run.shard
        if shard is None:
            raise InputError(f"{name} is not a shard; only reports made with --shard can be merged")
        require_same_setup(first, part, f"{first_name} and {name}")
        if shard.count != count:
            raise InputError(f"{first_name} is one of {count} shards, but {name} is one of {shard.count}")
        if shard.index in names:
            raise InputError(f"{names[shard.index]} and {name} are both shard {shard}")
        if part.run.interrupted:
            raise InputError(f"{name} was interrupted; finish it with --resume first")
        names[shard.index] = name
    if len(names) < count:
        missing = next(index for index in range(1, count + 1) if index not in names)
        raise InputError(f"shard {missing}/{count} is missing ({len(names)} of {count} were given)")
    reports = [part for _, part in parts]
    run = replace(
        first.run,
        shard=None,
        date=min(part.run.date for part in reports),
        command="; ".join(part.run.command for part in reports),
    )
    observations = tuple(result for part in reports for result in part.observations)
    accuracy = largest_errors((), *(part.accuracy for part in reports))
    head = replace(first, run=run, observations=observations, accuracy=accuracy)
    return assemble(head, [*(result for part in reports for result in part.results), *observations], vectors)
