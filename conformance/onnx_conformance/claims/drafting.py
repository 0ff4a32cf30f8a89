"""Drafting few exclusions that cover refused vectors and no others.

This is a set cover, which is solved greedily. A candidate is a feature on its own, or an operator with a few
conditions, each widened to as many values as it can take. Sets of vectors are bit masks. A candidate is
taken only as far as the refusals that it adds bear it out.
"""

import heapq
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations
from operator import and_, or_
from typing import NamedTuple

from onnx_conformance.claims.claim import Exclusion
from onnx_conformance.claims.evidence import Refusal, borne_out, reason_for
from onnx_conformance.formats.records import load
from onnx_conformance.model.domains import is_standard
from onnx_conformance.model.features import Features, OperatorUse

# Of two explanations that cover as much, the lighter is the likelier cause.
_WEIGHTS = {"type": 2, "version": 3, "operand": 4, "given": 4, "attribute": 5, "trait": 6}
_TAKE_SEVERAL_VALUES = ("type", "version", "attribute")


class _Condition(NamedTuple):
    kind: str
    name: str
    value: str = ""


class _Candidate(NamedTuple):
    covered: int
    weight: int
    exclusion: Exclusion


def draft_exclusions(
    refusals: Sequence[Refusal], others: Sequence[Features], by_operator: bool = False
) -> tuple[Exclusion, ...]:
    """Exclusions that cover none of `others`, and those of `refusals` that bear them out.

    With `by_operator` each names an operator, as befits a run that has seen only some operators.
    """
    refused = [refusal.features for refusal in refusals]
    operators: dict[tuple[str, str], _OperatorUses] = {}
    for position, features in enumerate(refused):
        for use in features.operators:
            if is_standard(use.domain):
                key = use.domain, use.operator
                operators.setdefault(key, _OperatorUses(*key)).add(use, features, position)
    for features in others:
        for use in features.operators:
            if uses := operators.get((use.domain, use.operator)):
                uses.add(use, features, None)
    candidates = [candidate for uses in operators.values() for candidate in uses.candidates()]
    if not by_operator:
        candidates += _lone_features(refused, others)
    drafted = (
        replace(chosen.exclusion, reason=reason_for([refusals[i] for i in _positions(chosen.covered)]))
        for chosen in _cover(candidates, refusals)
    )
    return tuple(sorted(drafted, key=lambda found: (found.domain, found.operator, str(found))))


class _OperatorUses:
    """The distinct uses of one operator. Bit i of a mask stands for the i-th of them."""

    def __init__(self, domain: str, operator: str) -> None:
        self._domain, self._operator = domain, operator
        self._rows: dict[tuple[_Condition, ...], int] = {}
        self._meeting: dict[_Condition, int] = {}
        self._refused_vectors: list[int] = []
        self._answered = 0

    def add(self, use: OperatorUse, features: Features, refused_position: int | None) -> None:
        conditions = _conditions(use, features)
        row = self._rows.setdefault(conditions, len(self._rows))
        if row == len(self._refused_vectors):
            self._refused_vectors.append(0)
            for condition in conditions:
                self._meeting[condition] = self._meeting.get(condition, 0) | 1 << row
        if refused_position is None:
            self._answered |= 1 << row
        else:
            self._refused_vectors[row] |= 1 << refused_position

    def candidates(self) -> Iterator[_Candidate]:
        seeds = {seed for conditions in self._rows for seed in self._seeds(conditions)}
        lightest: dict[int, tuple[int, list[_Condition]]] = {}
        for seed in sorted(seeds):
            weight = sum(_WEIGHTS[condition.kind] for condition in seed)
            for turn in range(len(seed) or 1):
                rows, conditions = self._widen(seed[turn:] + seed[:turn])
                if rows not in lightest or (weight, conditions) < lightest[rows]:
                    lightest[rows] = weight, conditions
        for rows, (weight, conditions) in lightest.items():
            covered = reduce(or_, (mask for row, mask in enumerate(self._refused_vectors) if rows >> row & 1))
            yield _Candidate(covered, weight, self._exclusion(conditions))

    def _only_refused(self, conditions: Iterable[_Condition]) -> bool:
        return not reduce(and_, map(self._meeting.__getitem__, conditions), self._answered)

    def _seeds(self, conditions: tuple[_Condition, ...]) -> list[tuple[_Condition, ...]]:
        """Small sets of a use's conditions that no answered use meets."""
        if not self._answered:
            return [()]
        if not self._only_refused(conditions):
            return []
        seeds: list[tuple[_Condition, ...]] = [(c,) for c in conditions if self._only_refused([c])]
        rest = [condition for condition in conditions if (condition,) not in seeds]
        for size in (2, 3):
            if size == 2 or not seeds:
                seeds += [s for s in combinations(rest, size) if self._only_refused(s) and _expressible(s)]
        if seeds:
            return seeds
        needed = list(conditions)
        for condition in sorted(conditions, key=lambda condition: -_WEIGHTS[condition.kind]):
            if self._only_refused(other for other in needed if other != condition):
                needed.remove(condition)
        return [tuple(needed)] if _expressible(needed) else []

    def _widen(self, seed: tuple[_Condition, ...]) -> tuple[int, list[_Condition]]:
        """Give each condition in turn every further value that adds refused uses and no answered one."""
        everything = (1 << len(self._rows)) - 1
        masks, conditions = [self._meeting[condition] for condition in seed], list(seed)
        for position, (kind, name, _) in enumerate(seed):
            if kind in _TAKE_SEVERAL_VALUES:
                meeting_the_rest = reduce(and_, masks[:position] + masks[position + 1 :], everything)
                for other, rows in self._meeting.items():
                    if other.name == name and other.kind == kind:
                        gained = rows & meeting_the_rest & ~masks[position]
                        if gained and not gained & self._answered:
                            masks[position] |= rows
                            conditions.append(other)
        return reduce(and_, masks, everything), sorted(conditions)

    def _exclusion(self, conditions: list[_Condition]) -> Exclusion:
        def grouped(kind: str) -> dict[str, list[str]]:
            groups: dict[str, list[str]] = {}
            for condition in conditions:
                if condition.kind == kind:
                    groups.setdefault(condition.name, []).append(condition.value)
            return groups

        values = {name: [json.loads(text) for text in texts] for name, texts in grouped("attribute").items()}
        return Exclusion(
            self._domain,
            self._operator,
            versions=tuple(sorted(map(int, grouped("version").get("", ())))),
            types=grouped("type"),
            attributes={name: [] for name in grouped("given")} | values,
            operands=tuple(grouped("operand")),
            trait=grouped("trait").get("", [""])[0],
        )


def _conditions(use: OperatorUse, features: Features) -> tuple[_Condition, ...]:
    return (
        _Condition("version", "", str(use.version)),
        *(_Condition("type", variable, bound) for variable, types in use.types.items() for bound in types),
        *(_Condition("given", name) for name in use.attributes),
        *(_Condition("attribute", name, json.dumps(value)) for name, value in use.attributes.items()),
        *(_Condition("operand", name) for name in use.operands),
        *(_Condition("trait", "", trait) for trait in features.traits),
    )


def _expressible(conditions: Sequence[_Condition]) -> bool:
    """An exclusion cannot ask for two traits, nor for two types of one variable, at once."""
    return len({condition[:2] for condition in conditions}) == len(conditions)


def _lone_features(refused: Sequence[Features], others: Sequence[Features]) -> Iterator[_Candidate]:
    def held(features: Features) -> Iterator[tuple[str, str]]:
        yield from (("domain", use.domain) for use in features.operators if is_standard(use.domain))
        yield from (("element_type", name) for name in features.element_types)
        yield from (("trait", trait) for trait in features.traits)

    answered = {feature for features in others for feature in held(features)}
    covered: dict[tuple[str, str], int] = {}
    for position, features in enumerate(refused):
        for feature in held(features):
            if feature not in answered:
                covered[feature] = covered.get(feature, 0) | 1 << position
    for (member, value), vectors in covered.items():
        yield _Candidate(vectors, 1, load(Exclusion, {member: value}))


def _positions(mask: int) -> list[int]:
    return [position for position, bit in enumerate(reversed(f"{mask:b}")) if bit == "1"]


def _cover(candidates: Sequence[_Candidate], refusals: Sequence[Refusal]) -> list[_Candidate]:
    """Take the candidate that adds most until none adds any; then drop those that later ones made idle.

    Those of which the messages speak go first, lest their vectors count for a coincidence.
    """
    ordered = sorted(candidates, key=lambda candidate: (candidate.weight, str(candidate.exclusion)))
    chosen: list[_Candidate] = []
    covered = 0
    unexplained = Counter(refusal.complaint for refusal in refusals)
    for by_number in (False, True):
        heap = [(-candidate.covered.bit_count(), rank) for rank, candidate in enumerate(ordered)]
        heapq.heapify(heap)
        while heap:
            promised, rank = heapq.heappop(heap)
            whole, weight, exclusion = ordered[rank]
            gain = (whole & ~covered).bit_count()
            if gain == -promised:
                added = [refusals[i] for i in _positions(whole & ~covered)]
                counting = by_number or not exclusion.operator
                if kept := borne_out(exclusion, added, unexplained if counting else None):
                    mask = sum(1 << i for i in _positions(whole) if kept.covers(refusals[i].features))
                    chosen.append(_Candidate(mask, weight, kept))
                    unexplained.subtract(refusals[i].complaint for i in _positions(mask & ~covered))
                    covered |= mask
            elif gain:
                heapq.heappush(heap, (-gain, rank))
    for candidate in reversed(chosen.copy()):
        if reduce(or_, (other.covered for other in chosen if other is not candidate), 0) == covered:
            chosen.remove(candidate)
    return chosen
