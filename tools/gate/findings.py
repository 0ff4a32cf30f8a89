"""Puts the corpus, the runs, the faults and the editors' records together."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache

from onnx_conformance.checker.codes import RULES
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.model.catalogue import operator_versions
from onnx_conformance.reports.results import Outcome
from onnx_conformance.values.types import ELEMENT_TYPES
from tools import ROOT
from tools.gate import operators, records
from tools.gate.applying import KINDS, REFERENCE
from tools.gate.corpus import Corpus, read_corpus
from tools.gate.disagreements import is_pinned, reference_problems, witness_problems
from tools.gate.faults import Caught, start_scoring, total_score
from tools.gate.file_checks import check_files
from tools.gate.part1 import decide_clauses
from tools.gate.problem import BuildProblem, line_of
from tools.gate.reports import read_reports
from tools.gate.rules import support_problems
from tools.gate.runs import Running, Runs
from tools.gate.settings import Settings
from tools.gate.summary import QuestionCoverage, Summary, Support, Version, group_of

_WITNESSES = [name for name in KINDS if name != REFERENCE]
_CODES = ROOT / "conformance" / "onnx_conformance" / "checker" / "codes.py"
_ELEMENTS = {type_.tensor_type: type_.onnx_name for type_ in ELEMENT_TYPES}
_KEY_NAMES = {"kind", "counted", "domain", "operator", "triple", "version", "binds", "type", "trait", "tag"}
_KEY_NAMES |= {"requirement", "question", "part1", "profile", "family", "uses", "confirmed", "cause"}


@dataclass(frozen=True)
class Findings:
    """`keys` are what the search knows of each vector. `divergences` are reasons, by witness and vector."""

    corpus: Corpus
    runs: Runs
    summary: Summary
    keys: Mapping[str, Sequence[str]]
    divergences: Mapping[tuple[str, str], str]


def examine(settings: Settings, pool: Executor) -> Findings:
    return _Examination(settings, pool).findings()


def _keys(vector: Vector, runs: Runs) -> list[str]:
    features, triple, id_ = vector.features, vector.triple, vector.id
    bound = (pair for use in features.operators if use.triple == triple for pair in use.types.items())
    return [
        f"kind:{vector.kind}",
        "counted:no" if vector.informative else "counted:yes",
        *_keys_of_triple(triple),
        *{f"binds:{name}={_ELEMENTS[t]}": None for name, types in bound for t in types if t in _ELEMENTS},
        *_named("type", features.element_types),
        *_named("trait", features.traits),
        *_named("tag", vector.tags),
        *_named("requirement", vector.requirements),
        *_named("question", (vector.question,) if vector.question else ()),
        *[f"{key}:{own[id_]}" for key, own in runs.outcomes.items() if id_ in own],
    ]


@cache
def _keys_of_triple(triple: str) -> list[str]:
    (domain, operator, _), entry = triple.split("/"), operator_versions().get(triple)
    version = [f"version:{'current' if entry.is_current else 'superseded'}"] if entry else []
    return [f"domain:{domain}", f"operator:{operator}", f"triple:{triple}", *version]


@cache
def _named(name: str, values: tuple[str, ...]) -> list[str]:
    return [f"{name}:{value}" for value in values]


class _Examination:
    def __init__(self, settings: Settings, pool: Executor) -> None:
        self.settings = settings
        files, self.problems = check_files(settings.root / "vectors", settings.cache, pool)
        self.notices: list[str] = []
        scoring, running = start_scoring(settings, pool), Running(settings, files, pool)
        self.corpus, problems = read_corpus(settings, files, whole=not self.problems)
        self.problems += problems
        reported = read_reports(settings, self.corpus, _KEY_NAMES | KINDS.keys())
        self.runs = Runs(running.results() | reported.results)
        self.score, self.refused_scores = total_score(scoring)
        self.problems += [*self.refused_scores, *reported.problems]
        self.notices += reported.notices
        own = self.runs.of(REFERENCE)
        self.problems += reference_problems(self.corpus, own)
        self.passed = {id_ for id_, result in own.items() if result.outcome is Outcome.PASS}
        self.keys = {vector.id: _keys(vector, self.runs) for vector in self.corpus.vectors}

    def findings(self) -> Findings:
        vectors = self.corpus.vectors
        counted = [vector for vector in vectors if not vector.informative]
        divergences, questions = self._divergences(), self._questions()
        support = self._support(self.score.caught)
        generated = {id_: title for id_, title in _generated() if self._in_scope(id_)}
        versions = tuple(self._versions(generated, support))
        self._check_diagnostics(generated, support)
        clauses, problems = decide_clauses(self.settings.records, {v.id: self.keys[v.id] for v in counted})
        for clause, ids in clauses.items():
            for id_ in ids:
                self.keys[id_].append(clause.key)
        summary = Summary(
            edition=self.corpus.edition.name,
            digest=self.corpus.edition.digest,
            counts={**Counter(vector.kind for vector in vectors), "counted:no": len(vectors) - len(counted)},
            generated=generated,
            support=support,
            purposes={vector.id: vector.purpose for vector in vectors},
            versions=versions,
            implementations=tuple(self.runs.results),
            totals={
                kind: self.runs.tally(v.id for v in counted if v.kind == kind) for kind in KINDS[REFERENCE]
            },
            questions=questions,
            clauses=tuple(clauses),
            upstream_faults=self.score.upstream,
            problems=(*self.problems, *problems),
            notices=tuple(self.notices),
        )
        return Findings(self.corpus, self.runs, summary, self.keys, divergences)

    def _in_scope(self, requirement: str) -> bool:
        return any(fnmatchcase(requirement, pattern) for pattern in self.settings.scope)

    def _divergences(self) -> dict[tuple[str, str], str]:
        reasons: dict[tuple[str, str], str] = {}
        for witness in _WITNESSES:
            known = records.divergences(witness, self.settings.records)
            problems, notices = witness_problems(witness, self.corpus, self.runs.of(witness), known)
            self.problems += problems
            self.notices += notices
            reasons |= {(witness, id_): entry.reason for entry in known for id_ in entry.vectors}
        return reasons

    def _support(self, caught: Caught) -> dict[str, Support]:
        """An informative vector supports the operator version that it belongs to, and catches no fault."""
        citing = defaultdict(list)
        for vector in self.corpus.vectors:
            for requirement in vector.requirements:
                citing[requirement].append(vector)
        support = {}
        for requirement, vectors in citing.items():
            counted = [vector.id for vector in vectors if not vector.informative]
            supporting = [vector.id for vector in vectors] if group_of(requirement) == "operator" else counted
            proving = self.passed.intersection(counted)
            support[requirement] = Support(
                vectors=tuple(id_ for id_ in supporting if id_ in self.passed),
                cited=len(vectors),
                cited_at=self.corpus.place(vectors[0].id),
                faults={
                    name: tuple(id_ for id_ in catchers if id_ in proving)
                    for name, catchers in caught.get(requirement, {}).items()
                },
                tally=self.runs.tally(counted),
            )
        return support

    def _versions(self, generated: Mapping[str, str], support: Mapping[str, Support]) -> Iterator[Version]:
        folder = self.settings.records
        reasons = operators.Reasons(records.statuses(folder), records.unexercised(folder))
        self.problems += reasons.problems()
        own = defaultdict(list)
        for vector in self.corpus.vectors:
            if vector.id in self.passed:
                own[vector.triple].append(vector)
        for triple, entry in operator_versions().items():
            if triple not in generated:
                continue
            tally = self.runs.tally(vector.id for vector in own[triple] if not vector.informative)
            witnessed = any(tally.get(witness, {}).get("pass") for witness in _WITNESSES)
            version = operators.outline(entry, own[triple], witnessed, reasons)
            path = str(self.corpus.file(triple))
            # Where no vector counts, no fault can be caught; the version's status has to say why.
            faults = version.counted > 0 and not self.refused_scores
            self.problems += support_problems(triple, path, 1, support.get(triple, Support()), faults)
            for problem in operators.version_problems(version, path) if own[triple] else ():
                if problem.kind == "status" and not all(map(is_pinned, _WITNESSES)):
                    self.notices.append(problem.message)
                else:
                    self.problems.append(problem)
            yield version.confirmed(tally, self.runs.results)

    def _check_diagnostics(self, generated: Mapping[str, str], support: Mapping[str, Support]) -> None:
        for rule in RULES.values():
            if (id_ := rule.requirement) in generated:
                line = line_of(_CODES, f'"{rule.code}"')
                self.problems += support_problems(id_, str(_CODES), line, support.get(id_, Support()), True)

    def _questions(self) -> tuple[QuestionCoverage, ...]:
        recorded = records.questions(self.settings.records)
        naming = defaultdict(list)
        for vector in self.corpus.vectors:
            if vector.question:
                naming[vector.question].append(vector.id)
        for name in sorted(naming.keys() - recorded.keys()):
            message = f"{naming[name][0]} is informative, but its question {name} is not recorded"
            cure = f"Add [{name}] under spec/records/questions"
            self.problems.append(BuildProblem("question", *self.corpus.place(naming[name][0]), message, cure))
        found = []
        for question in sorted(recorded.values(), key=lambda question: question.title.casefold()):
            for id_ in question.vectors:
                if id_ not in self.keys:
                    place = str(question.source), line_of(question.source, id_)
                    message = f"[{question.id}] lists the unknown vector {id_}"
                    self.problems.append(BuildProblem("record", *place, message, "Mend the id, or remove it"))
                elif id_ not in naming[question.id]:
                    naming[question.id].append(id_)
                    self.keys[id_].append(f"question:{question.id}")
            ids = tuple(naming[question.id])
            found.append(
                QuestionCoverage(
                    question.id, question.title, question.text, question.part, ids, self.runs.tally(ids)
                )
            )
        return tuple(found)


def _generated() -> Iterator[tuple[str, str]]:
    """The requirements that come from tables, with their titles."""
    yield from ((rule.requirement, f"The diagnostic {rule.code}") for rule in RULES.values())
    for triple, entry in operator_versions().items():
        yield triple, f"{entry.operator}, version {entry.version}"
