"""The digest of an edition, and what may change between editions."""

from collections.abc import Iterator, Sequence

from onnx_conformance.corpus.vector import Vector
from tools.recipes.harness.kit import Json, sha256, vector

_OLD, _NEW = "0" * 64, "1" * 64


def vectors() -> Iterator[Vector]:
    record = {"revision": 1, "kind": "evaluation", "purpose": "Any.", "requirements": ["a.b"], "content": {}}
    records = [
        record | {"id": "d/Op/9/a", "digest": _OLD, "tags": [], "features": {"ir_version": 4, "traits": []}},
        record | {"id": "d/Op/13/a", "digest": _NEW, "tags": ["z", "a"], "features": {}, "question": "q"},
    ]
    entries = (
        f'[{{"digest":"{_NEW}","features":{{}},"id":"d/Op/13/a","informative":true,'
        '"kind":"evaluation","revision":1,"tags":["z","a"]},'
        f'{{"digest":"{_OLD}","features":{{"ir_version":4}},"id":"d/Op/9/a","informative":false,'
        '"kind":"evaluation","revision":1,"tags":[]}]'
    )
    for name, purpose, given, text in (
        ("digest", "Entries hold seven members, and 13 sorts before 9.", records, entries),
        ("digest_empty", "An empty corpus is an empty array.", [], "[]"),
    ):
        expect = {"digest": sha256(text)}
        yield vector(
            f"edition/{name}", purpose, "edition.digest", "edition-digest", {"vectors": given}, expect
        )

    a, b, revised = _entry("a"), _entry("b"), _entry("a", 2, _NEW)
    reason = [{"id": "a", "revision": 2, "reason": "The bound was wrong."}]
    withdrawal = [{"id": "a", "reason": "The definition leaves this open."}]
    yield _next("added", "Vectors can be added.", "edition.revision edition.withdrawal", [a, b, _entry("c")])
    yield _next(
        "revised", "A correction is a new revision.", "edition.revision", [revised, b], revisions=reason
    )
    yield _next(
        "changed_silently",
        "A revision keeps its content.",
        "edition.revision",
        [_entry("a", 1, _NEW), b],
        "a",
    )
    yield _next("revised_silently", "A revision has a reason.", "edition.revision", [revised, b], "a")
    opened = {"informative": True}
    yield _next(
        "opened_silently", "A vector does not just stop counting.", "edition.counted", [a | opened, b], "a"
    )
    yield _next(
        "opened",
        "A revision can make it informative.",
        "edition.counted",
        [revised | opened, b],
        revisions=reason,
    )
    yield _next("withdrawn", "A vector can be withdrawn.", "edition.withdrawal", [b], withdrawals=withdrawal)
    yield _next("lost", "A vector does not just vanish.", "edition.withdrawal", [b], "a")
    yield _next(
        "id_reused", "A withdrawn id stays out.", "edition.withdrawal", [a, b], "a", withdrawals=withdrawal
    )


def _entry(id_: str, revision: int = 1, digest: str = _OLD) -> dict[str, object]:
    return {"id": id_, "kind": "evaluation", "revision": revision, "digest": digest}


def _next(
    name: str, purpose: str, cites: str, entries: Sequence[Json], *breaches: str, **errata: object
) -> Vector:
    """The edition that follows one with the vectors `a` and `b`."""
    given = {"published": [_entry("a"), _entry("b")], "vectors": entries, **errata}
    return vector(f"edition/{name}", purpose, cites, "succession", given, {"breaches": list(breaches)})
