"""What the working tree changes in the standard, as Markdown."""

import io
import re
import runpy
import subprocess
import tarfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from markdown_it import MarkdownIt
from mdit_py_plugins.colon_fence import colon_fence_plugin

from onnx_conformance.corpus.edition import read_errata
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.corpus.manifest import entry_of
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import markdown_text, plural
from onnx_conformance.model.catalogue import exercised_cells

_CODES = "conformance/onnx_conformance/checker/codes.py"
_OPTION = re.compile(r"^:(\w+):(.*)$", re.MULTILINE)
_LISTED = 40  # lines of one list; a pull request's comment has a limit on its size


@dataclass(frozen=True)
class Snapshot:
    """The standard at one revision: the wording of each requirement, and the vectors without content."""

    requirements: Mapping[str, str]
    vectors: Mapping[str, Vector]

    def citations(self) -> dict[str, set[tuple[str, str]]]:
        found = defaultdict(set)
        for vector in self.vectors.values():
            for requirement in vector.requirements:
                found[requirement].add((vector.id, vector.digest))
        return found

    def figures(self) -> dict[str, int]:
        cited = self.citations()
        bindings = set().union(*(exercised_cells(v.triple, [v.features]) for v in self.vectors.values()))
        return {
            "Requirements of the text and diagnostics": len(self.requirements),
            "of which a vector cites": sum(id_ in cited for id_ in self.requirements),
            "Operator versions with a vector": sum("/" in id_ for id_ in cited),
            "Type bindings exercised": len(bindings),
            "Vectors": len(self.vectors),
            "of which informative": sum(vector.informative for vector in self.vectors.values()),
        }


def _stated(markdown: str) -> Iterator[tuple[str, str]]:
    for token in MarkdownIt().use(colon_fence_plugin).parse(markdown):
        if token.info.strip().startswith("{requirement}"):
            options = dict(_OPTION.findall(token.content))
            yield options.get("id", "").strip(), " ".join(_OPTION.sub("", token.content).split())
        elif token.type in ("fence", "colon_fence") and re.match(r"\s*\{(?!code)", token.info):
            yield from _stated(token.content)


def read_snapshot(root: Path) -> Snapshot:
    pages = sorted((root / "spec").rglob("*.md"))
    requirements = {id_: text for page in pages for id_, text in _stated(page.read_text("utf-8-sig"))}
    if (root / _CODES).exists():
        rules = runpy.run_path(str(root / _CODES))["RULES"].values()
        requirements |= {rule.requirement: f"{rule.severity}, {rule.profile}: {rule.rule}" for rule in rules}
    try:
        vectors = {vector.id: replace(vector, content={}) for vector in iter_vectors(root / "vectors")}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"a vector file cannot be read ({error}); `make html` names it") from None
    return Snapshot(requirements, vectors)


def _git(root: Path, *arguments: str) -> bytes:
    done = subprocess.run(["git", *arguments], cwd=root, capture_output=True)
    if done.returncode:
        raise InputError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def snapshot_at(root: Path, ref: str) -> Snapshot:
    paths = _git(root, "ls-tree", "--name-only", ref, "--", "spec", "vectors", _CODES).decode().splitlines()
    with TemporaryDirectory() as folder:
        if paths:
            with tarfile.open(fileobj=io.BytesIO(_git(root, "archive", ref, "--", *paths))) as archive:
                for member in archive:
                    if member.isfile() and (file := archive.extractfile(member)):
                        Path(folder, member.name).parent.mkdir(parents=True, exist_ok=True)
                        Path(folder, member.name).write_bytes(file.read())
        return read_snapshot(Path(folder))


def _section(title: str, lines: Iterable[str], count: int | None = None) -> list[str]:
    items = list(lines)
    more = [f"- and {len(items) - _LISTED:,} more lines"] if len(items) > _LISTED else []
    return [f"### {title} ({count or len(items):,})", "", *items[:_LISTED], *more, ""] if items else []


def _code(name: str) -> str:
    return f"`{name}`" if re.fullmatch(r"[\w./-]+", name) else markdown_text(name)


def _vector_section(title: str, ids: Iterable[str], reasons: Mapping[str, str]) -> list[str]:
    """A line for each vector, or for each triple where it has many with no reason to tell them apart."""
    ids, lines = sorted(ids), []
    for (triple, reason), group in groupby(ids, lambda id_: (id_.rpartition("/")[0], reasons.get(id_))):
        members = list(group)
        names = map(_code, members) if len(members) <= 3 else [f"{_code(triple)}, {len(members):,} vectors"]
        lines += [f"- {name}: {markdown_text(reason)}" if reason else f"- {name}" for name in names]
    return _section(title, lines, len(ids))


def _requirement_changes(base: Snapshot, head: Snapshot) -> list[str]:
    old, new, cited_before, cited = base.requirements, head.requirements, base.citations(), head.citations()
    reworded = sorted(id_ for id_ in old.keys() & new.keys() if old[id_] != new[id_])
    unbacked = (
        f"- :warning: {_code(id_)}: check that its meaning is the same, or change its vectors too"
        for id_ in reworded
        if cited_before[id_] == cited[id_]
    )
    added = (
        f"- {_code(id_)} ({plural(len(cited[id_]), 'vector')}): {markdown_text(new[id_])}"
        for id_ in sorted(new.keys() - old.keys())
    )
    compared = (
        f"- {_code(id_)}\n  - Was: {markdown_text(old[id_])}\n  - Now: {markdown_text(new[id_])}"
        for id_ in reworded
    )
    return [
        *_section("Reworded while their vectors did not change", unbacked),
        *_section("Requirements added", added),
        *_section("Requirements reworded", compared),
        *_section("Requirements removed", (f"- {_code(id_)}" for id_ in sorted(old.keys() - new.keys()))),
    ]


def review(base: Snapshot, head: Snapshot, name: str, reasons: Mapping[str, str]) -> str:
    """`reasons` are those of the errata, by the id of a revised or withdrawn vector."""
    old, new = base.vectors, head.vectors
    kept = old.keys() & new.keys()
    revised = {
        id_ for id_ in kept if (old[id_].digest, old[id_].revision) != (new[id_].digest, new[id_].revision)
    }
    relabelled = {
        id_
        for id_ in kept - revised
        if (entry_of(old[id_]), old[id_].requirements) != (entry_of(new[id_]), new[id_].requirements)
    }
    changes = [
        *_requirement_changes(base, head),
        *_vector_section("Vectors added", new.keys() - old.keys(), {}),
        *_vector_section("Vectors revised", revised, reasons),
        *_vector_section("Vectors with other features, tags, citations or standing", relabelled, {}),
        *_vector_section("Vectors withdrawn", old.keys() - new.keys(), reasons),
    ]
    before, after = base.figures(), head.figures()
    rows = (f"| {key} | {before[key]:,} | {after[key]:,} | {after[key] - before[key]:+,} |" for key in after)
    table = ["### Coverage", "", "| | Before | After | Change |", "|---|--:|--:|--:|", *rows]
    changes = changes or ["No requirement and no vector has changed.", ""]
    return "\n".join([f"## Changes to the standard since {_code(name)}", "", *changes, *table])


def review_tree(root: Path, ref: str) -> str:
    head, errata = read_snapshot(root), read_errata(root / "editions")
    revisions = {id_: reason for (id_, _), reason in sorted(errata.revisions.items())}
    return review(snapshot_at(root, ref), head, ref, {**revisions, **errata.withdrawals})
