"""What trying the faults gives."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

GRAPHS = "conformance.graph"  # stands in place of a triple for the faults of optimisers

Key = tuple[str, str]  # a triple and a fault


@dataclass(frozen=True)
class UpstreamCatches:
    """The faults that upstream's cases catch, and the versions that they test other than in an expansion.

    Straight from a run, `families` has those whose operators the cases of each triple use.
    """

    caught: frozenset[Key] = frozenset()
    tested: frozenset[str] = frozenset()
    families: Mapping[str, Collection[str]] = field(default_factory=dict, compare=False)

    def updated(self, triples: Collection[str], new: "UpstreamCatches") -> "UpstreamCatches":
        kept = {key for key in self.caught if key[0] not in triples}
        return UpstreamCatches(new.caught | kept, new.tested | self.tested.difference(triples))
