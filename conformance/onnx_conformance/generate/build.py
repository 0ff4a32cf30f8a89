"""From recipes to vectors."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import onnx
from onnx import ModelProto, checker, shape_inference

from onnx_conformance.arithmetic.enclosures import map_tensors
from onnx_conformance.corpus.content import evaluation_content
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.generate.models import Draft, applies, draft
from onnx_conformance.generate.oracle import UnfairInputs, answer
from onnx_conformance.judge.tolerances import Distribution, Expected, Interval
from onnx_conformance.model.derivation import DATA_DEPENDENT, model_features, value_traits
from onnx_conformance.model.notation import (
    known_extents,
    known_notation,
    notation_of,
    parse_type,
    shared_shape,
)
from onnx_conformance.model.walking import nested
from onnx_conformance.operators.interpreter import Environment, NodeError, RunnableGraph
from onnx_conformance.recipes.book import Recipe
from onnx_conformance.recipes.cases import AnyCase, Graph, Impossible
from onnx_conformance.recipes.subject import Subject
from onnx_conformance.values import Array, tensors_in
from onnx_conformance.values.types import ElementType, element_type

_DRAWS, _TENTATIVE_DRAWS = 30, 8
INVALID = (Impossible, NodeError, checker.ValidationError, shape_inference.InferenceError)
_TAG_OF_TRAIT = {"non-finite": "nan_inf", "empty": "empty", "symbolic": "inference"}


class RecipeError(Exception):
    """A recipe makes no sound vector. The message names the vector and the cause."""


def vectors_of(recipes: Sequence[Recipe], question: str | None = None, seed: int = 0) -> list[Vector]:
    """The vectors of one triple. With `question`, all of them are informative. The corpus has seed 0."""
    vectors: dict[str, Vector] = {}
    smoke: list[str] = []
    for recipe in recipes:
        for type_ in recipe.types:
            for vector in _cooked(recipe, type_, question, seed):
                if vectors.setdefault(vector.id, vector) is not vector:
                    raise RecipeError(f"{vector.id}: two cases have this name")
                if recipe.smoke and not vector.informative:
                    smoke.append(vector.id)
    for first in smoke[:1]:
        vectors[first] = replace(vectors[first], tags=tuple(sorted({*vectors[first].tags, "smoke"})))
    return list(vectors.values())


def _cooked(recipe: Recipe, type_: ElementType, question: str | None, seed: int) -> Iterator[Vector]:
    """Each case of a recipe, from the first draw whose inputs the oracle does not refuse."""
    done: set[str] = set()
    for attempt in range(_TENTATIVE_DRAWS if recipe.tentative else _DRAWS):
        name, refusal = f"{type_}_{recipe.name}", ""
        try:
            for name, case in named_cases(recipe, type_, attempt, seed):
                if name not in done and applies(case, recipe.entry):
                    try:
                        yield from _twins(recipe, case, name, case.question or question)
                    except UnfairInputs as error:
                        refusal = f"{recipe.triple}/{name}: refused in {_DRAWS} draws: {error}"
                    else:
                        done.add(name)
        except Exception as error:
            if recipe.tentative and isinstance(error, INVALID):
                return
            raise RecipeError(f"{recipe.triple}/{name}: {type(error).__name__}: {error}") from error
        if not refusal:
            return
    if not recipe.tentative:
        raise RecipeError(refusal)


def named_cases(
    recipe: Recipe, type_: ElementType, attempt: int, seed: object
) -> Iterator[tuple[str, AnyCase]]:
    """One draw of a recipe's cases, each with the name of its vector."""
    topic = recipe.triple.split("/")[1]
    rng = random.Random(f"{topic}/{recipe.name}/{type_}/{attempt}" + (f"/{seed}" if seed else ""))
    cases = recipe.cook(Subject(recipe.entry, recipe.version, type_, rng))
    for case in [cases] if isinstance(cases, AnyCase) else cases or ():
        yield "_".join(part for part in (type_.name, recipe.name, case.suffix) if part), case


def fresh_vector(recipe: Recipe, case: AnyCase, name: str, *, dynamic: bool = False) -> Vector:
    """A vector that is never published. Raises UnfairInputs, or one of `INVALID`."""
    drafted = draft(case, recipe.entry, recipe.version, dynamic=dynamic)
    return _vector(recipe, case, name, drafted, case.question, fresh=True)


def _twins(recipe: Recipe, case: AnyCase, name: str, question: str | None) -> list[Vector]:
    static = draft(case, recipe.entry, recipe.version, dynamic=False)
    twins = [_vector(recipe, case, name, static, question)]
    if case.has_dynamic_twin and static.settings:
        dynamic = draft(case, recipe.entry, recipe.version, dynamic=True)
        twins.append(_vector(recipe, case, f"{name}_dynamic", dynamic, question))
    return twins


def _vector(
    recipe: Recipe, case: AnyCase, name: str, drafted: Draft, question: str | None, *, fresh: bool = False
) -> Vector:
    purpose = case.purpose or recipe.purpose
    if not re.fullmatch(r"[a-z0-9_]+", name) or not purpose:
        raise ValueError("a vector needs a purpose, and a name of lower-case letters, digits and underscores")
    model = drafted.model
    graph = RunnableGraph(model.graph, Environment.of(model))
    answers = [answer(graph, f, case, informative=bool(question), fresh=fresh) for f in drafted.feeds]
    met = sorted(frozenset().union(*(a.questions for a in answers)).difference(case.cancelled_questions))
    if met and not question and not set(met) <= set(case.possible_questions):
        raise Impossible(f"the result rests on the open questions {met}: change the inputs, or use may_ask")
    question = question or next(iter(met), None)
    outputs = [tuple(map(_with_one_nan, a.outputs)) for a in answers]

    traits = _traits(case, drafted, graph.initializers, outputs)
    _declare_outputs(
        model, outputs, shapes_vary=bool(traits & {"dynamic", "symbolic"}) and not case.states_extents
    )
    features = model_features(model, traits)
    if recipe.entry and all(use.triple != recipe.triple for use in features.operators):
        raise ValueError("the model does not use this operator version")
    model.ir_version = features.ir_version
    if not case.checker_is_wrong and not (recipe.entry and recipe.entry.deprecated):
        checker.check_model(model, full_check=True)

    tags = {recipe.tag, *case.tags, *(_TAG_OF_TRAIT[t] for t in features.traits if t in _TAG_OF_TRAIT)}
    tags |= set() if recipe.entry else {"graph", "inference"}
    requirements = (recipe.triple if recipe.entry else "evaluate.graph", *sorted(set(case.requirements)))
    compact = (case.is_large or case.is_rewritable) and not fresh
    content = evaluation_content(model, drafted.feeds, outputs, compact=compact)
    identifier = f"{recipe.triple}/{name}"
    return Vector(
        identifier, "evaluation", purpose, content, features, requirements, tuple(sorted(tags)), question
    )


def _traits(
    case: AnyCase, drafted: Draft, initializers: Mapping[str, Array], outputs: Sequence[Sequence[Expected]]
) -> set[str]:
    given = [pair for feeds in (initializers, *drafted.feeds) for pair in feeds.items()]
    data = [t for name, value in given if name not in drafted.settings for t in tensors_in(value)]
    results = [output for data_set in outputs for output in data_set]
    shown = {
        "dynamic": not drafted.settings.isdisjoint(drafted.feeds[0]),
        "symbolic": bool(case.dimensions if isinstance(case, Graph) else ())
        or any(
            dim.dim_param for value in drafted.model.graph.input for dim in value.type.tensor_type.shape.dim
        ),
        "random": any(isinstance(output.tolerance, Distribution) for output in results),
    }
    traits = {trait for trait, is_shown in shown.items() if is_shown}
    return traits | set(case.traits) | value_traits(data, [t for r in results for t in tensors_in(r.value)])


def _with_one_nan(output: Expected) -> Expected:
    """Processors differ in the sign of the NaN that they make, and the corpus must not."""

    def canonical(tensor: Array) -> Array:
        if not element_type(tensor).is_float or not np.any(nan := tensor != tensor):
            return tensor
        return np.where(nan, np.asarray(np.nan).astype(tensor.dtype), tensor)

    tolerance = output.tolerance
    if isinstance(tolerance, Interval):
        tolerance = Interval(map_tensors(canonical, tolerance.lower), map_tensors(canonical, tolerance.upper))
    return Expected(map_tensors(canonical, output.value), tolerance)


def _declare_outputs(model: ModelProto, outputs: Sequence[Sequence[Expected]], *, shapes_vary: bool) -> None:
    """Declare each output's type, with every extent that the model fixes and `onnx` does not dispute."""
    shapes_vary |= any(node.op_type in DATA_DEPENDENT for node in nested(model.graph.node))
    model.ir_version = onnx.IR_VERSION
    inferred = shape_inference.infer_shapes(model).graph.output
    for position, (declared, guess) in enumerate(zip(model.graph.output, inferred, strict=True)):
        values = [data_set[position].value for data_set in outputs]
        text, guessed = notation_of(values[0]), known_notation(guess.type)
        if text is None or (guessed or "").startswith("optional("):
            text = guessed
        shape = shared_shape(values)
        known = None if "map(" in (guessed or "") else known_extents(guess.type)
        if not isinstance(values[0], np.ndarray):
            shape = shape if shape == known else None
        elif shape is not None:
            known = known if known is not None and len(known) == len(shape) else [None] * len(shape)
            pairs = zip(shape, known, strict=True)
            shape = [n if k == n or (k is None and not shapes_vary) else None for n, k in pairs]
        if text is None:
            raise ValueError(f"neither its value nor inference shows the type of {declared.name}")
        declared.type.CopyFrom(parse_type(text, shape))
