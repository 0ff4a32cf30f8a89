"""The stored result, and the scores that follow from it."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from onnx_conformance.errors import InputError
from onnx_conformance.formats.schemas import header
from onnx_conformance.formats.writing import render_json
from onnx_conformance.recipes.book import GRAPH_DOMAIN
from tools.faults.operators.excuses import Excuse, Key, apply_excuses
from tools.faults.operators.fault import Kind, kind_of_fault

RESULT = Path(__file__).with_name("result.json")
GRAPHS = GRAPH_DOMAIN  # stands in place of a triple for the faults of optimisers
_KINDS: dict[Kind, str] = {"plain": "Plain", "size": "Size", "later run": "Later run", "graph": "Graph"}
_HEADER = header("operator-faults", 1)


@dataclass(frozen=True)
class UpstreamCatches:
    """The faults that upstream's cases catch, and the versions that they test other than in an expansion."""

    caught: frozenset[Key] = frozenset()
    tested: frozenset[str] = frozenset()

    def updated(self, triples: Collection[str], new: "UpstreamCatches") -> "UpstreamCatches":
        kept = {key for key in self.caught if key[0] not in triples}
        return UpstreamCatches(new.caught | kept, new.tested | self.tested.difference(triples))


@dataclass(frozen=True)
class StoredScores:
    """`own` has the name of the vector that caught each fault, or None, by triple and fault."""

    key: Mapping[str, str]
    own: Mapping[str, Mapping[str, str | None]]
    upstream: UpstreamCatches = UpstreamCatches()

    def render(self) -> str:
        """A line for each fault: the triple, the name, our vector, and whether upstream's cases catch it."""
        rows = [
            [triple, fault, catcher, (triple, fault) in self.upstream.caught]
            for triple, faults in sorted(self.own.items())
            for fault, catcher in sorted(faults.items())
        ]
        lists = {"tested_upstream": sorted(self.upstream.tested), "faults": rows}
        return render_json({**_HEADER, "key": self.key, **lists}, by_line=lists)


def read_result(path: Path = RESULT) -> StoredScores:
    own: dict[str, dict[str, str | None]] = {}
    try:
        document = json.loads(path.read_bytes())
        if {name: document[name] for name in _HEADER} != _HEADER:
            raise ValueError("it has another format, or a newer version")
        for triple, fault, catcher, _ in document["faults"]:
            own.setdefault(triple, {})[fault] = catcher
        caught = frozenset((triple, fault) for triple, fault, _, is_caught in document["faults"] if is_caught)
        return StoredScores(
            dict(document["key"]), own, UpstreamCatches(caught, frozenset(document["tested_upstream"]))
        )
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{path} cannot be read ({error}); run `make faults`") from None


@dataclass(frozen=True)
class Score:
    """`counted` are the faults that are not equivalent: the denominator of both suites' shares."""

    result: StoredScores
    counted: tuple[Key, ...]
    equivalent: int
    problems: tuple[str, ...]

    @classmethod
    def of(cls, result: StoredScores, excuses: Sequence[Excuse]) -> "Score":
        excused, problems = apply_excuses(excuses, result.own)
        keys = ((triple, fault) for triple, faults in sorted(result.own.items()) for fault in sorted(faults))
        return cls(result, tuple(key for key in keys if key not in excused), len(excused), tuple(problems))

    @property
    def survivors(self) -> list[Key]:
        return [(triple, fault) for triple, fault in self.counted if not self.result.own[triple][fault]]

    def _tally(self, keys: Sequence[Key]) -> tuple[int, int, int]:
        """How many faults there are, and how many each suite catches."""
        ours = sum(bool(self.result.own[triple][fault]) for triple, fault in keys)
        return len(keys), ours, len(self.result.upstream.caught.intersection(keys))

    @property
    def ours(self) -> tuple[int, int]:
        return len(self.counted) - len(self.survivors), len(self.counted)

    @property
    def upstream(self) -> tuple[int, int]:
        """Of the faults of operator versions."""
        total, _, caught = self._tally([key for key in self.counted if key[0] != GRAPHS])
        return caught, total

    def table(self) -> str:
        """In Markdown."""
        tested = self.result.upstream.tested
        rows = {
            title: [k for k in self.counted if kind_of_fault(k[1]) == kind] for kind, title in _KINDS.items()
        }
        rows["All"] = list(self.counted)
        rows[f"Of the {len(tested)} versions that upstream tests"] = [
            k for k in self.counted if k[0] in tested
        ]
        lines = [
            f"Of {len(self.counted) + self.equivalent:,} faults, {self.equivalent:,} are equivalent or "
            "permitted for a stated reason. The rest:",
            "",
            "| Kind | Faults | Caught by this corpus | Share | Caught by upstream's node cases | Share |",
            "|---|--:|--:|--:|--:|--:|",
        ]
        for title, keys in rows.items():
            total, *caught = self._tally(keys)
            # Rounded down, so that 100% means all.
            cells = (f"{count:,} | {1000 * count // max(total, 1) / 10}%" for count in caught)
            lines.append(f"| {title} | {total:,} | {' | '.join(cells)} |")
        return "\n".join(lines)
