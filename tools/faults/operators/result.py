"""The stored result, and the scores that follow from it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from onnx_conformance.errors import InputError
from onnx_conformance.formats.schemas import header
from onnx_conformance.formats.writing import render_json
from tools.faults.operators.catches import GRAPHS, Key, UpstreamCatches
from tools.faults.operators.excuses import Excuse, apply_excuses
from tools.faults.operators.fault import Kind, kind_of_fault
from tools.faults.operators.staleness import Stamp, Stamps

RESULT = Path(__file__).with_name("result.json")
_KINDS: dict[Kind, str] = {"plain": "Plain", "size": "Size", "later run": "Later run", "graph": "Graph"}
_FORMAT, _VERSION = "operator-faults", 2  # version 1 has no stamps, and so is stale


@dataclass(frozen=True)
class StoredScores:
    """`own` has the name of the vector that caught each fault, or None, by triple and fault."""

    stamps: Stamps
    own: Mapping[str, Mapping[str, str | None]]
    upstream: UpstreamCatches = field(default_factory=UpstreamCatches)

    def render(self) -> str:
        """A line for each fault: the triple, the name, our vector, and whether upstream's cases catch it."""
        rows = [
            [triple, fault, catcher, (triple, fault) in self.upstream.caught]
            for triple, faults in sorted(self.own.items())
            for fault, catcher in sorted(faults.items())
        ]
        stamps = [[*subject, *stamp] for subject, stamp in sorted(self.stamps.items())]
        lists = {"stamps": stamps, "tested_upstream": sorted(self.upstream.tested), "faults": rows}
        return render_json({**header(_FORMAT, _VERSION), **lists}, by_line=lists)


def read_result(path: Path = RESULT) -> StoredScores:
    own: dict[str, dict[str, str | None]] = {}
    try:
        document = json.loads(path.read_bytes())
        if not any(header(_FORMAT, v).items() <= document.items() for v in range(1, _VERSION + 1)):
            raise ValueError("it has another format, or a newer version")
        for triple, fault, catcher, _ in document["faults"]:
            own.setdefault(triple, {})[fault] = catcher
        caught = frozenset((triple, fault) for triple, fault, _, is_caught in document["faults"] if is_caught)
        stamps = {(t, suite): Stamp(key, tuple(used)) for t, suite, key, used in document.get("stamps", ())}
        return StoredScores(stamps, own, UpstreamCatches(caught, frozenset(document["tested_upstream"])))
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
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
