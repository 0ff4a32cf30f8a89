"""The vector files that the recipes give, and their writing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

from onnx_conformance.corpus.edition import keep_published, read_errata, write_index
from onnx_conformance.corpus.files import vector_files
from onnx_conformance.corpus.filters import operator_of
from onnx_conformance.corpus.manifest import Errata, digest_of_entries
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import plural
from onnx_conformance.formats.schemas import FORMAT_PREFIX
from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.generate.library import tags_by_operator
from onnx_conformance.resources import VECTORS
from tools import ROOT
from tools.gate import records
from tools.gate.cache import file_digest
from tools.gate.entries import kept_entry_texts
from tools.gate.settings import Settings
from tools.recipes import harness, validation
from tools.recipes.evaluation import GeneratedFile, Order, operator_files, rendered
from tools.recipes.ledger import VALIDATION, Ledger

_OTHER_KINDS = {"harness": harness.vectors, "validation": validation.vectors}


def known_operators() -> set[str]:
    return set(tags_by_operator())


def known_tags() -> set[str]:
    return set(_OTHER_KINDS).union(*tags_by_operator().values())


def generate(
    tags: Sequence[str], operators: Sequence[str], seed: int, ledger: Ledger | None = None
) -> Iterator[GeneratedFile]:
    """The files of the whole corpus, or of these tags and operators. The seed moves evaluation vectors.

    Those for which the `ledger` vouches are read and not made.
    """
    kinds = [kind for kind in _OTHER_KINDS if not operators and (not tags or kind in tags)]
    chosen = [
        operator
        for operator, own in tags_by_operator().items()
        if (not operators or operator in operators) and (not tags or own.intersection(tags))
    ]
    if not kinds and not chosen:
        raise InputError(f"no recipe of {' or '.join(operators)} has the tag {' or '.join(tags)}")
    errata, due = read_errata(), []
    for kind in kinds:
        if ledger and kind == "validation":
            yield from _validation_files(errata, ledger)
        else:
            yield from _files_of_kind(kind, errata)
    for order in _orders(chosen, seed, errata):
        if ledger and (current := ledger.current_files(order)) is not None:
            yield from current
        else:
            due.append(order)
    with ProcessPoolExecutor() if len(due) > 1 else ThreadPoolExecutor(1) as pool:
        for order, (files, families) in zip(due, pool.map(operator_files, due), strict=True):
            yield from files
            if ledger:
                ledger.note(order, files, families)
    if ledger:
        ledger.save()
        print(f"Generated {len(due)} of {plural(len(chosen), 'operator')} and topics; the rest are current")


def _files_of_kind(kind: str, errata: Errata) -> list[GeneratedFile]:
    grouped = defaultdict(list)
    for vector in _OTHER_KINDS[kind]():
        grouped[vector.triple].append(vector)
    return [rendered(triple, vectors, errata) for triple, vectors in grouped.items()]


def _validation_files(errata: Errata, ledger: Ledger) -> list[GeneratedFile]:
    """Unlike the harness vectors they take seconds, since the checker is asked about each."""
    revisions = {revision: "" for revision in sorted(errata.revisions) if revision[0].startswith(VALIDATION)}
    order = Order(VALIDATION, 0, {}, Errata(revisions))
    if (files := ledger.current_files(order)) is None:
        ledger.note(order, files := _files_of_kind("validation", errata), [])
    return files


def _orders(operators: Iterable[str], seed: int, errata: Errata) -> list[Order]:
    """Each has only its own records, so that one on another operator changes nothing in it."""
    questions: dict[str, dict[str, str]] = defaultdict(dict)
    for triple, status in sorted(records.statuses().items()):
        if status.question:
            questions[operator_of(triple)][triple] = status.question
    revisions: dict[str, dict[tuple[str, int], str]] = defaultdict(dict)
    for id_, revision in sorted(errata.revisions):
        revisions[operator_of(id_)][id_, revision] = ""
    return [Order(name, seed, questions[name], Errata(revisions[name])) for name in operators]


def check_root(root: Path, seed: int) -> None:
    """Refuse a folder in which a run would replace or remove something of value."""
    if seed and root.resolve().is_relative_to(VECTORS):
        raise InputError(f"the committed corpus is seed 0; give seed {seed} another folder with --root")
    for path in vector_files(root) if root.resolve() != VECTORS else ():
        if f"{FORMAT_PREFIX}vectors".encode() not in path.read_bytes()[:100]:
            raise InputError(f"{path} is no vector file; give --root a folder of its own")


def store(files: Iterable[GeneratedFile], root: Path, *, check: bool, whole: bool) -> list[str]:
    """Write what differs or, with `check`, only name it. Returns the problems."""
    problems, stale, count, size = [], set(vector_files(root)) if whole else set(), 0, 0
    committed = root.resolve() == VECTORS
    for file in files:
        path = root / f"{file.triple}.json"
        stale.discard(path)
        count, size = count + file.count, size + len(file.text)
        if file.error:
            problems.append(file.error)
        elif not path.is_file() or path.read_bytes() != file.text:
            if check:
                problems.append(f"{path} is not what its recipes give; run `make vectors`")
            else:
                if committed:
                    keep_published(path, file.text)
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, file.text)
    for path in sorted(stale):
        if check:
            problems.append(f"{path} has no recipe; run `make vectors`")
        else:
            if committed:
                keep_published(path)
            path.unlink()
    if whole and not check:
        write_index(root, _committed_digest() if committed else "")
    print(f"{count} vectors, {size / 1e6:.1f} MB")
    return problems


def _committed_digest() -> str:
    """From the entries that the gate keeps, so that only the files that have changed are read."""
    texts = kept_entry_texts(Settings(ROOT).cache, {path: file_digest(path) for path in vector_files()})
    return digest_of_entries(texts.items())
