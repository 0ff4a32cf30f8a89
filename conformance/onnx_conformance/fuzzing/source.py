"""The fresh vectors of a seed, within a claim. Each follows from the seed and its own number alone."""

import random
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from onnx_conformance.claims.claim import Claim
from onnx_conformance.claims.profiles import PROFILES
from onnx_conformance.claims.selection import ExclusionIndex, within
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.corpus.filters import Filter
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from onnx_conformance.fuzzing.dice import Dice
from onnx_conformance.fuzzing.drawing import Piece, single, spliced
from onnx_conformance.fuzzing.moves import MOVES
from onnx_conformance.fuzzing.sketch import Sketch
from onnx_conformance.fuzzing.twins import twin_of
from onnx_conformance.generate.build import INVALID, fresh_vector
from onnx_conformance.generate.library import pattern_books, tags_by_operator
from onnx_conformance.generate.oracle import UnfairInputs
from onnx_conformance.graphs.book import model_of
from onnx_conformance.graphs.tracing import Traced
from onnx_conformance.model.catalogue import OperatorVersion, newest_opset, versions_of
from onnx_conformance.model.domains import DEFAULT_DOMAIN
from onnx_conformance.model.features import Features, OperatorUse
from onnx_conformance.operators import FAMILIES
from onnx_conformance.recipes.book import COMMON_OPSET, GRAPH_DOMAIN, Recipe
from onnx_conformance.recipes.cases import Graph
from onnx_conformance.recipes.series import in_turn
from onnx_conformance.recipes.subject import Subject, allowed_types
from onnx_conformance.resources import VECTORS
from onnx_conformance.values.types import BY_NAME, ElementType

Writer = Callable[[Sketch, int], Sequence[Traced]]

_FIRST_OPSET = 11  # before it no axis counts from the back, which the moves take for granted
_GRAPH_TYPES = {"float32": 15, "float16": 2, "float64": 1, "int32": 1, "int64": 1}
_SHARES = (11, 8, 1)  # of single nodes, spliced graphs and twins
_DRAWS, _DRAWS_OF_ONE_KIND = 3000, 6
_SLOW_FAMILIES = ("images", "randomness")  # drawn only when asked for
_PURPOSE = "A fresh vector."


class FreshVectors:
    """With `topics`, only these operators and patterns. One that has no move gets twins of its vectors."""

    def __init__(self, claim: Claim, seed: int, topics: Collection[str] = ()) -> None:
        self._claim, self._seed, self._exclusions = claim, seed, ExclusionIndex(claim.exclusions)
        self._opset = min(claim.opsets.get(DEFAULT_DOMAIN, 0), newest_opset(DEFAULT_DOMAIN))
        patterns = {name: Piece(p) for book in pattern_books() for name, p in book.patterns.items()}
        if topics:
            Filter(tuple(topics)).check_operators(tags_by_operator())
        slow = {operator for family in _SLOW_FAMILIES for operator in FAMILIES[family].split()}
        operators = set(" ".join(FAMILIES.values()).split())
        barred = set(filter(self._bars, operators))
        wanted = sorted((set(topics) or {*patterns, *operators} - slow) - barred)
        self._moves = [
            op for op in wanted if op in MOVES and self._entries(op) for _ in range(MOVES[op].weight)
        ]
        self._twinned = [topic for topic in wanted if topic not in self._moves and topic not in patterns]
        # A pattern that is asked for by name brings its own operators.
        self._only = () if patterns.keys() & set(topics) else frozenset(topics)
        self._pieces = [
            piece
            for name, piece in patterns.items()
            if name in wanted or (self._only and piece.operators <= set(self._only))
            if not barred or barred.isdisjoint(piece.operators)
        ]
        can_splice = self._opset >= _FIRST_OPSET and (self._moves or (topics and self._pieces))
        kinds = zip(
            (self._single, self._spliced, self._twin),
            (self._moves, can_splice, self._twinned),
            _SHARES,
            strict=True,
        )
        self._kinds = [draw for draw, is_possible, share in kinds if is_possible for _ in range(share)]
        if not self._kinds:
            raise InputError(
                f"there is nothing to draw within the claim{' and the operators given' if topics else ''}"
            )

    def vector(self, number: int) -> Vector:
        """Raises InputError if the claim and the topics leave next to nothing to draw."""
        for attempt in range(_DRAWS):
            # One kind and operator is tried several times, so that those which often miss get their share.
            turn = Dice(f"{self._seed}/{number}/turn {attempt // _DRAWS_OF_ONE_KIND}")
            with suppress(UnfairInputs, *INVALID):
                vector = turn.pick(self._kinds)(turn, f"{self._seed}/{number}/{attempt}")
                if vector and self._admits(vector):
                    return replace(vector, id=f"{vector.triple}/fresh_{number}")
        raise InputError(
            f"none of {_DRAWS:,} draws makes a fresh vector within the claim and the operators given"
        )

    def _bars(self, operator: str) -> bool:
        """Whether the profile or the exclusions rule out its every use, so that it need not be drawn."""
        profile = PROFILES[self._claim.conformance_class][self._claim.profile]
        uses = (OperatorUse(entry.domain, operator, entry.version) for entry in versions_of(operator))
        alone = (Features(opsets={use.domain: (use.version, use.version)}, operators=(use,)) for use in uses)
        return not any(profile.admits(each) and not self._exclusions.covering(each) for each in alone)

    def _admits(self, vector: Vector) -> bool:
        return within(self._claim, vector.features) and not self._exclusions.covering(vector.features)

    def _entries(self, operator: str) -> list[OperatorVersion]:
        in_range = (
            e for e in versions_of(operator) if max(e.version, _FIRST_OPSET) <= min(e.last, self._opset)
        )
        return [entry for entry in in_range if not entry.deprecated]

    def _single(self, turn: Dice, seed: str) -> Vector:
        operator, dice = turn.pick(self._moves), Dice(f"{seed}/version")
        entries = self._entries(operator)
        entry = dice.pick(
            [*entries, entries[-1], *(e for e in entries if e.version <= COMMON_OPSET <= e.last)]
        )
        types = allowed_types(entry, entry.inputs[operator == "Where"].type)
        common = [type_ for type_ in types if type_.name in _GRAPH_TYPES] or types
        type_ = dice.pick(dice.pick((types[:1], types[:1], common, types)))
        case = self._case(partial(single, operator), max(entry.version, _FIRST_OPSET), type_, seed)
        return _vector(entry.triple, entry, case)

    def _spliced(self, _: Dice, seed: str) -> Vector:
        dice = Dice(f"{seed}/version")
        opset = min(
            dice.pick((COMMON_OPSET, 21, self._opset, dice.between(_FIRST_OPSET, self._opset))), self._opset
        )
        write = partial(spliced, self._pieces, self._moves)
        case = self._case(write, opset, BY_NAME[dice.weighted(_GRAPH_TYPES)], seed)
        return _vector(f"{GRAPH_DOMAIN}/spliced/{opset}", None, case.rewritable())

    def _twin(self, turn: Dice, seed: str) -> Vector | None:
        originals = [vector for vector in _published(turn.pick(self._twinned)) if self._admits(vector)]
        return twin_of(Dice(seed).pick(originals), seed) if originals else None

    def _case(self, write: Writer, opset: int, type_: ElementType, seed: str) -> Graph:
        """Some get later runs: the same choices on other values, and on another extent if that serves."""

        def traced(run: int | None = None, stretch: int = 0) -> Graph:
            s = Subject(None, opset, type_, random.Random(f"{seed}/values {run}"))
            g = Sketch(s, Dice(seed), self._only, run)
            return g.case(write(g, stretch)).named("", _PURPOSE)

        if not Dice(f"{seed}/runs").chance(0.08):
            return traced()
        first = traced(0)
        for stretch in (1, 0):
            with suppress(*INVALID):
                if model_of(later := traced(1, stretch)) == model_of(first):
                    return in_turn([first, later])
        return first


def _vector(triple: str, entry: OperatorVersion | None, case: Graph) -> Vector:
    return fresh_vector(Recipe(lambda _: case, triple, entry, (), "fresh", "fresh"), case, "fresh")


@cache
def _published(topic: str) -> list[Vector]:
    vectors = iter_vectors(VECTORS, [topic])
    return [v for v in vectors if v.kind == "evaluation" and not v.informative and "large" not in v.tags]
