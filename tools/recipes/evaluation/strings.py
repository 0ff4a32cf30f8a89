"""Matching, joining, splitting and cleaning strings, and counting n-grams."""

from collections.abc import Iterator
from typing import Any

from tools.recipes.kit import EVERY, Case, Subject, recipe

_PATTERNS = {
    "whole": ("b+|ab", ["bb", "abb", "ab", "", "bb\n"]),
    "characters": ("a.c", ["a松c", "a🌲c", "a\nc", "ac"]),
    "ascii_classes": (r"\d\w", ["1a", "٣a", "1é"]),
    "posix_class": ("[[:alpha:]]{2,3}", ["ab", "a1", "abcd"]),
    "unicode_class": (r"\p{Lu}\pL+", ["Дуб", "дуб"]),
    "flags": ("(?i)ash", ["ASH", "ask"]),
}


@recipe("RegexFullMatch", types=EVERY)
def pattern(s: Subject) -> Iterator[Case]:
    """The whole string must match, by the rules of RE2."""
    for name, (text, subjects) in _PATTERNS.items():
        yield Case(s.tensor(subjects), pattern=text).named(name)
    yield Case(s.tensor("a"), pattern="a").named("scalar")


@recipe("StringConcat", types=EVERY)
def joined(s: Subject) -> Iterator[Case]:
    """Strings are joined in order, with broadcasting."""
    shapes: dict[str, Any] = {
        "same": (5, 5),
        "broadcast": ((2, 1), 3),
        "scalar": ((), ()),
        "empty": ((0, 2), 2),
    }
    for name, (left, right) in shapes.items():
        yield Case(s.data(left), s.data(right)).named(name).tagged("shape")


@recipe("StringSplit", types=EVERY)
def split(s: Subject) -> Iterator[Case]:
    """A delimiter splits at each occurrence and whitespace at each run, up to maxsplit times."""
    spaced, marked = s.tensor([["  a  дуб c"], ["d"]]), s.tensor(["a→→b→c d→", "e"])
    yield Case(spaced).named("whitespace")
    yield Case(spaced, delimiter="", maxsplit=1).named("whitespace_once")
    yield Case(s.tensor(["a\tb\nc "])).named("tab_and_newline")
    yield Case(marked, delimiter="→").named("delimiter")
    yield Case(marked, delimiter="→", maxsplit=2).named("twice")
    yield Case(marked, delimiter="→", maxsplit=0).named("never")
    yield Case(s.tensor("a--b-c"), delimiter="--").named("scalar")


@recipe("StringNormalizer", types=EVERY)
def cleaned(s: Subject) -> Iterator[Case]:
    """Stop words are dropped, by default in any case, before the case of the rest is changed."""
    x = s.tensor(["The", "Frêne", "the", "Ash"])
    yield Case(x).named("unchanged")
    yield Case(x, stopwords=["the"]).named("any_case")
    for action in ("NONE", "LOWER", "UPPER"):
        yield Case(x[None], stopwords=["the"], is_case_sensitive=1, case_change_action=action).named(
            action.lower()
        )
    yield Case(x[None, :1], stopwords=["The"]).named("all_dropped", "One empty string remains of nothing.")
    yield Case(x, locale="en_US.UTF-8", case_change_action="UPPER").named("locale").asks("case-mapping")


@recipe("TfIdfVectorizer", types=EVERY)
def counted(s: Subject) -> Iterator[Case]:
    """The n-grams of the chosen lengths and skips are counted in each row, and weighted as the mode says."""
    is_text = s.type.kind == "string"
    a, b, c = ("ash", "дуб", "Ash") if is_text else (s.type.max, -4, s.type.max - 1)
    x = s.tensor([[a, b, a, b, c, b], [b, c, a, c, c, a]])
    model: dict[str, Any] = {
        "pool_strings" if is_text else "pool_int64s": [a, b, a, b, b, b, a, a, c],
        "mode": "TF",
    }
    model |= {"ngram_counts": [0, 2, 6], "ngram_indexes": [0, 1, 2, 3, 4]}
    model |= {"min_gram_length": 1, "max_gram_length": 3, "max_skip_count": 1}
    weights = [0.3, 1.7, 2.1, 0.9, 1.3]
    changes: dict[str, dict[str, Any]] = {
        "all": {},
        "no_skips": {"max_skip_count": 0},
        "pairs": {"min_gram_length": 2, "max_gram_length": 2},
        "placed": {"ngram_indexes": [6, 0, 3, 2, 1]},
        "idf": {"mode": "IDF", "weights": weights},
        "tfidf": {"mode": "TFIDF", "weights": weights},
    }
    for name, change in changes.items():
        yield Case(x, **model | change).named(name)
    yield Case(x[0], **model).named("rank_1")
