"""The gate's rules on results: ours meet every vector, and each disagreement of a witness is on record."""

from collections.abc import Iterator, Mapping, Sequence

from onnx_conformance.formats.escaping import one_line, plural
from onnx_conformance.reports.results import Outcome, Result
from tools.gate.corpus import Corpus
from tools.gate.problem import BuildProblem, line_of
from tools.gate.records import Divergence
from tools.gate.runs import installed_version
from tools.gate.witnesses import WITNESSES, outdated, unexplained


def is_pinned(witness: str) -> bool:
    """Whether the installed version is the one whose divergences are on record."""
    recorded = WITNESSES.get(witness) or WITNESSES["onnx.reference"]  # onnx.checker comes in the same wheel
    return installed_version(witness) == recorded.version


def has_recorded_kernels(witness: str) -> bool:
    """ONNX Runtime picks its kernels by processor, and its divergences are those of the AVX2 ones."""
    from numpy._core._multiarray_umath import __cpu_features__ as features

    return witness != "onnxruntime" or (features["AVX2"] and not features["AVX512F"])


def reference_problems(corpus: Corpus, results: Mapping[str, Result]) -> Iterator[BuildProblem]:
    for result in results.values():
        if result.outcome is not Outcome.PASS:
            message = f"{result.id} did not give its expected result: {one_line(result.explanation, 200)}"
            cure = "Mend the code or the recipe, and run `make vectors`"
            yield BuildProblem("vector-fails", *corpus.place(result.id), message, cure)


def witness_problems(
    witness: str, corpus: Corpus, results: Mapping[str, Result], divergences: Sequence[Divergence]
) -> tuple[list[BuildProblem], list[str]]:
    """Problems and notices. A divergence that has gone is a notice, since it can depend on the processor."""
    counted = [results[v.id] for v in corpus.vectors if not v.informative and v.id in results]
    cure = f"Mend the vector, or record why {witness} is wrong in spec/records/divergences/{witness}"
    problems = [
        BuildProblem(
            "witness",
            *corpus.place(result.id),
            f"{witness} disagrees on {result.id}: {one_line(result.explanation, 200)}",
            cure,
        )
        for result in unexplained(counted, divergences)
    ]
    notices = []
    if problems and not (is_pinned(witness) and has_recorded_kernels(witness)):
        why = "runs other kernels than those on record" if is_pinned(witness) else "is not the pinned version"
        other = f"{witness} {installed_version(witness)} {why}"
        notices.append(
            f"{other}, and differs on {plural(len(problems), 'vector')}; first, {problems[0].message}"
        )
        problems = []
    if gone := outdated(counted, divergences):
        notices.append(
            f"{witness} no longer disagrees on {plural(len(gone), 'listed vector')}, such as {gone[0][0]}"
        )
    for entry in divergences:
        if unknown := [id_ for id_ in entry.vectors if id_ not in corpus.lines]:
            message = f"[{entry.id}] lists {plural(len(unknown), 'unknown vector')}, such as {unknown[0]}"
            line = line_of(entry.source, f'"{unknown[0]}"')
            problems.append(
                BuildProblem("record", str(entry.source), line, message, "Remove them from the list")
            )
    return problems, notices
