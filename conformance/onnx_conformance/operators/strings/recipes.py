"""Matching, joining, splitting and cleaning strings, and counting n-grams."""

from collections.abc import Callable, Iterator

import numpy as np

from onnx_conformance.recipes import EVERY, LONG, Case, RecipeBook, Subject
from onnx_conformance.recipes.pairs import pairs
from onnx_conformance.recipes.series import in_turn, name_of
from onnx_conformance.recipes.subject import Shape
from onnx_conformance.values import Array

recipe = RecipeBook(tag="strings")

_PATTERNS = {
    "whole": ("b+|ab", ["bb", "abb", "ab", "", "bb\n"]),
    "characters": ("a.c", ["a松c", "a🌲c", "a\nc", "ac"]),
    "ascii_classes": (r"\d\w", ["1a", "٣a", "1é"]),
    "posix_class": ("[[:alpha:]]{2,3}", ["ab", "a1", "abcd"]),
    "unicode_class": (r"\p{Lu}\pL+", ["Дуб", "дуб"]),
    "flags": ("(?i)ash", ["ASH", "ask"]),
    "case_counts": ("ash", ["ash", "Ash", " ash", "ash "]),
    "longer_alternative": ("a|ab|abc", ["a", "ab", "abc", "ac", "bc"]),
    "lazy": ("a+?b??", ["aaa", "aab", "b"]),
    "counted": ("(?:ab){2,3}c{2}", ["abcc", "ababcc", "abababcc", "ababababcc", "ababc"]),
    "repeated_character": ("é{2}松?", ["éé", "éé松", "é", "éé松松"]),
    "range": ("[а-я]+[^a-z]", ["дуб🌲", "дубa", "Дуб1", "д\n"]),
    "folded_outside_ascii": ("(?i)дуб", ["ДУБ", "Дуб", "зуб"]),
    "scoped_flag": ("a(?i:b)c", ["aBc", "ABc", "aBC"]),
    "dot_with_newline": ("(?s)a.c", ["a\nc", "abc", "a\n\nc"]),
    "end_of_text": (r"^a$\n?", ["a", "a\n"]),
    "end_of_line": (r"(?m)a$\n^b", ["a\nb", "ab"]),
    "word_boundary": (r"a\b.", ["a-", "ab", "a_"]),
    "escapes": (r"\x41\.\t\\", ["A.\t\\", "Ab\t\\"]),
    "code_point": (r"\x{677e}", ["松", "x"]),
    "quoted": (r"\Qa.*\E+", ["a.*", "a.**", "abc"]),
    "named_group": ("(?P<tree>ash|elm)s?", ["elms", "ash", "s"]),
    "nothing_or_more": ("a*", ["", "aa", "b"]),
    "not_normalised": ("\u00e9", ["\u00e9", "e\u0301"]),
}


@recipe("RegexFullMatch", types=EVERY)
def pattern(s: Subject) -> Iterator[Case]:
    """The whole string must match, by the rules of RE2."""
    for name, (text, subjects) in _PATTERNS.items():
        yield Case(s.tensor(subjects), pattern=text).named(name)
    yield Case(s.tensor("a"), pattern="a").named("scalar")
    yield Case(s.tensor([["ab", "b", "a"], ["", "ba", "aa"]]), pattern="a.?").named("matrix")
    yield Case(s.data((2, 0)), pattern="a").named("empty")


@recipe("StringConcat", types=EVERY)
def joined(s: Subject) -> Iterator[Case]:
    """Strings are joined in order, with broadcasting."""
    shapes: dict[str, tuple[Shape, Shape]] = {
        "same": (5, 5),
        "broadcast": ((2, 1), 3),
        "scalar": ((), ()),
        "empty": ((0, 2), 2),
        "scalar_first": ((), (2, 2)),
        "scalar_second": (3, ()),
        "higher_rank_second": ((3, 1), (2, 1, 2)),
    }
    for name, (left, right) in shapes.items():
        yield Case(s.data(left), s.data(right)).named(name).tagged("shape")


@recipe("StringConcat")
def verbatim(s: Subject) -> Case:
    """Nothing is trimmed, shortened or normalised, and an empty string adds nothing."""
    left, right = ["", "ash", "", " a ", "e", "松" * LONG], ["", "", "elm", " \n", "\u0301", "🌲" * LONG]
    return Case(s.tensor(left), s.tensor(right))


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


@recipe("StringSplit")
def pieces(s: Subject) -> Iterator[Case]:
    """The delimiter is one literal substring, found from the left, and short rows are padded at their end."""
    cases: dict[str, tuple[object, str | None, int | None]] = {
        "at_both_ends": ([",a,", ",", "b"], ",", None),
        "absent": (["a b", "c"], ",", None),
        "space_as_delimiter": ([" a  b ", "c"], " ", None),
        "not_a_pattern": (["a.|b.c|d"], ".|", None),
        "overlapping": (["baaab", "aaaa"], "aa", None),
        "shared_bytes": (["дубед"], "б", None),
        "spaces_kept": ([" a , b "], ",", None),
        "limit_not_reached": (["a,b", "c"], ",", 5),
        "limit_just_reached": (["a,b,c", "a,b,c,", ",,,,"], ",", 2),
        "trailing_spaces": (["a b  ", " c "], None, None),
        "empty_delimiter": (["ab  cd e", "f"], "", None),
        "suffix_keeps_spaces": (["a  b  c   d", "e f"], None, 2),
        "rank_3": ([[["a,b", "c"]], [["d", "e,f,g"]]], ",", None),
    }
    for name, (texts, delimiter, maxsplit) in cases.items():
        yield Case(s.tensor(texts), delimiter=delimiter, maxsplit=maxsplit).named(name)
    yield Case(s.tensor(["", "a,b"]), delimiter=",").named("empty_string").asks("split-of-nothing")
    yield Case(s.tensor(["a\u2003b"])).named("wide_space").asks("split-whitespace")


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


@recipe("StringNormalizer")
def stop_words(s: Subject) -> Iterator[Case]:
    """An element is dropped if the whole of it is a stop word, as it stood before its case was changed."""
    x = s.tensor(["Of", "ash", "OF", "often", "of", "Elm", "ash", "the"])
    stop = ["the", "OF"]
    yield Case(x, stopwords=stop, is_case_sensitive=0).named("case_kept")
    yield Case(x, stopwords=stop, is_case_sensitive=1).named("exact")
    for action in ("LOWER", "UPPER"):
        yield Case(x, stopwords=stop, case_change_action=action).named(f"any_case_{action.lower()}")
        yield Case(x, stopwords=stop, is_case_sensitive=1, case_change_action=action).named(
            f"exact_{action.lower()}"
        )
    yield Case(s.tensor(["the ash", " the", "the"]), stopwords=stop).named("within_phrase")
    yield Case(s.tensor(["ash", "", "the"]), stopwords=stop).named("empty_string_kept")
    yield Case(s.tensor(["ДУБ", "松", "дуб"]), stopwords=["Дуб"]).named("outside_ascii")
    yield Case(s.tensor(["the", "OF"]), stopwords=stop).named("all_dropped", "One empty string remains.")


@recipe("StringNormalizer")
def case_change(s: Subject) -> Iterator[Case]:
    """With no stop words every element stays, and only its letters change."""
    for action in ("LOWER", "UPPER"):
        yield Case(s.tensor([["Ash-1", "[eLM]_@"]]), case_change_action=action).named(action.lower())
        yield Case(s.tensor(["Дуб", "松"]), case_change_action=action).named(
            f"{action.lower()}_outside_ascii"
        )


@recipe("TfIdfVectorizer", types=EVERY)
def counted(s: Subject) -> Iterator[Case]:
    """The n-grams of the chosen lengths and skips are counted in each row, and weighted as the mode says."""
    is_text = s.type.kind == "string"
    a, b, c = ("ash", "дуб", "Ash") if is_text else (s.type.max, -4, s.type.max - 1)
    x = s.tensor([[a, b, a, b, c, b], [b, c, a, c, c, a]])
    model: dict[str, object] = {
        "pool_strings" if is_text else "pool_int64s": [a, b, a, b, b, b, a, a, c],
        "mode": "TF",
    }
    model |= {"ngram_counts": [0, 2, 6], "ngram_indexes": [0, 1, 2, 3, 4]}
    model |= {"min_gram_length": 1, "max_gram_length": 3, "max_skip_count": 1}
    weights = [0.3, 1.7, 2.1, 0.9, 1.3]
    changes: dict[str, dict[str, object]] = {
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


def _model(*grams: list[int], **changes: object) -> dict[str, object]:
    """The attributes that count these n-grams, which are given shortest first."""
    longest = len(grams[-1])
    return {
        "pool_int64s": [item for gram in grams for item in gram],
        "ngram_counts": [sum(len(gram) for gram in grams if len(gram) <= n) for n in range(longest)],
        "ngram_indexes": list(range(len(grams))),
        "min_gram_length": len(grams[0]),
        "max_gram_length": longest,
        "max_skip_count": 0,
        "mode": "TF",
    } | changes


@recipe("TfIdfVectorizer", types=["int64"])
def grams(s: Subject) -> Iterator[Case]:
    """An n-gram is counted wherever its items stand in order in one row, with equal skips between them."""
    row, pairs = s.tensor([1, 2, 3, 4, 5, 1, 2]), ([1, 2], [1, 3], [1, 4], [1, 5], [2, 1], [4, 2])
    for name, skips in (("adjacent", 0), ("one_skip", 1), ("two_skips", 2), ("skips_past_end", 9)):
        yield Case(row, **_model(*pairs, max_skip_count=skips)).named(name)
    yield Case(row, **_model([1, 2, 3], [1, 3, 5], [1, 4, 2], [3, 5, 2], max_skip_count=1)).named("triples")
    yield Case(row, **_model([1], [3], [1, 3], max_skip_count=2)).named(
        "single_items", "A single item is counted once, whatever may be skipped."
    )
    mixed = ([2], [2, 3], [2, 3, 4], [2, 3, 4, 5])
    yield Case(row, **_model(*mixed)).named("prefixes")
    yield Case(row, **_model(*mixed, max_gram_length=1)).named("shortest_only")
    yield Case(row, **_model(*mixed, min_gram_length=3)).named("longest_only")
    yield Case(row, **_model([5], [5, 1, 2])).named("no_pairs_in_pool")
    yield Case(s.tensor([7] * LONG), **_model([7], [7, 7], [7, 7, 7])).named("overlapping")
    yield Case(s.tensor([[1, 2], [3, 4], [2, 3]]), **_model([1, 2], [2, 3])).named("rows_apart")
    yield Case(s.tensor([[1], [2]]), **_model([2], [1, 2])).named("short_rows")
    yield Case(s.tensor([[8, 9, 8]]), **_model([1], [1, 2])).named("none_found")
    yield Case(s.tensor([2**32 + 1, 1, 0]), **_model([1], [0], [2**32])).named("past_32_bits")
    yield Case(s.data(0), **_model([1], [1, 2])).named("empty")
    yield Case(s.data((2, 0)), **_model([1], [1, 2])).named("empty_rows")


@recipe("TfIdfVectorizer", types=["int64"])
def weighted(s: Subject) -> Iterator[Case]:
    """Weights are in the order of the pool, are 1 by default, and apply in every mode but TF."""
    x, pool = s.tensor([[1, 2, 1, 2, 1], [3, 3, 2, 3, 1]]), ([1], [2], [3], [1, 2])
    weights = [0.3, -1.7, 2.1, 0.9]
    yield Case(x, **_model(*pool, weights=weights)).named("tf")
    for mode in ("IDF", "TFIDF"):
        yield Case(x, **_model(*pool, mode=mode)).named(f"{mode.lower()}_by_default")
        permuted = _model(*pool, mode=mode, weights=weights, ngram_indexes=[2, 0, 3, 1])
        yield Case(x, **permuted).named(f"{mode.lower()}_permuted")


@recipe("TfIdfVectorizer", types=["string"])
def whole_items(s: Subject) -> Case:
    """Items are compared one by one, so neither joining them nor splitting them makes a match."""
    model = _model([0], [0, 0], [0, 0], pool_int64s=None, pool_strings=["a b", "a", "b", "ab", "c"])
    return Case(s.tensor(["a", "b", "a", "bc", "a b", "ab", "c", "a", "b"]), **model)


_GRAMS = ([1], [3], [1, 2], [2, 1], [3, 3], [1, 2, 3], [2, 2, 1])


@recipe("TfIdfVectorizer", types=["int64"], name="pairs")
def combinations(s: Subject) -> Iterator[Case]:
    """Every two choices of mode, lengths, skips, weights and shape work together."""
    shapes: dict[str, Shape] = {"flat": 12, "onerow": (1, 12), "rows": (3, 9)}
    factors = {
        "mode": ["tf", "idf", "tfidf"],
        "lengths": ["1to1", "1to3", "2to2", "2to3"],
        "skips": ["", "skips"],
        "weights": ["", "weights"],
        "shape": [*shapes],
    }
    for c in pairs(factors):
        least, most = map(int, c["lengths"].split("to"))
        model = _model(*_GRAMS, mode=c["mode"].upper(), min_gram_length=least, max_gram_length=most)
        model |= {"max_skip_count": 2 if c["skips"] else 0}
        weights = s.numbers(len(_GRAMS), "float32") if c["weights"] else None
        x = s.integers(shapes[c["shape"]], 1, 3)
        yield Case(x, weights=weights, **model).named(name_of(c)).tagged("pairs")


def _phrases(s: Subject, count: int) -> Array:
    """One to three words each. The phrases of a longer tensor are longer too."""
    words = ["the", "Ash", "elm", "Oak", "yew"]
    return s.tensor([" ".join(s.shuffled(words)[: 1 + i % 3]) if i % 5 != 1 else "the" for i in range(count)])


_BY_LENGTH: dict[str, Callable[[Subject, int], Case]] = {
    "RegexFullMatch": lambda s, n: Case(_phrases(s, n), pattern="[a-z]+( .*)?"),
    "StringConcat": lambda s, n: Case(_phrases(s, n), _phrases(s, 1 if n == 2 else n)),
    "StringSplit": lambda s, n: Case(_phrases(s, n), delimiter=" "),
    "StringNormalizer": lambda s, n: Case(_phrases(s, n), stopwords=["the"], is_case_sensitive=1),
    "TfIdfVectorizer": lambda s, n: Case(
        s.repeating((n, 4 + n % 7), lambda base: s.integers(base, 1, 3, "int64")),
        **_model(*_GRAMS, max_skip_count=1),
    ),
}
_TEXTUAL = [op for op in _BY_LENGTH if op != "TfIdfVectorizer"]


@recipe(*_TEXTUAL)
@recipe("TfIdfVectorizer", types=["int64"])
def later_runs(s: Subject) -> Case:
    """One loaded model takes other texts, more and fewer of them, and then the first again."""
    return in_turn(_BY_LENGTH[s.op](s, n) for n in (3, 3, 6, 2))


@recipe(*_TEXTUAL)
@recipe("TfIdfVectorizer", types=["int64"])
def large(s: Subject) -> Case:
    """Each of hundreds of texts gets its own result."""
    return _BY_LENGTH[s.op](s, 263).large()


@recipe("TfIdfVectorizer", types=["int64"], name="large")
def long_row(s: Subject) -> Case:
    """A count may pass what 8 bits hold."""
    x = s.repeating((2, 2053), lambda base: s.tensor(np.resize([1, 2, 3, 1, 3, 3], base)))
    return Case(x, **_model(*_GRAMS, max_skip_count=2)).named("row").large()
