"""Matching, joining, splitting and cleaning strings, and counting n-grams."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import re2

from onnx_conformance.arithmetic.ball import Ball
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.sums import sum_of_terms
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.scores import chosen, one_of
from onnx_conformance.operators.shared.scores import weights as as_float32
from onnx_conformance.values import Array
from onnx_conformance.values.raw import string_bytes

_ASCII_WHITESPACE = " \t\n\v\f\r"


@operator("RegexFullMatch", 20)
def regex_full_match(x: Array, *, pattern: str = "") -> Array:
    options = re2.Options()
    options.log_errors = False
    try:
        expression = re2.compile(string_bytes(pattern), options)
    except re2.error as error:
        raise ValueError(f"RE2 refuses the pattern: {error.args[0].decode(errors='replace')}") from None
    return np.asarray([bool(expression.fullmatch(string_bytes(t))) for t in x.flat], bool).reshape(x.shape)


@operator("StringConcat", 20)
def string_concat(x: Array, y: Array) -> Array:
    return np.asarray(np.add(x, y), dtype=object)


@operator("StringSplit", 20)
def string_split(x: Array, *, delimiter: str = "", maxsplit: int = -1) -> tuple[Array, Array]:
    open_question("split-of-nothing", x.size == 0 or (bool(delimiter) and "" in list(x.flat)))
    rows = [text.split(delimiter, maxsplit) if delimiter else _words(text, maxsplit) for text in x.flat]
    width = max(map(len, rows), default=0)
    padded = np.asarray([row + [""] * (width - len(row)) for row in rows], dtype=object)
    return padded.reshape(*x.shape, width), np.asarray(list(map(len, rows)), np.int64).reshape(x.shape)


def _words(text: str, maxsplit: int) -> list[str]:
    open_question("split-whitespace", any(c.isspace() and c not in _ASCII_WHITESPACE for c in text))
    words = text.strip().split(None, maxsplit)
    open_question("split-whitespace", words != text.split(None, maxsplit))
    return words


@operator("StringNormalizer", 10)
def string_normalizer(
    x: Array,
    *,
    case_change_action: str,
    is_case_sensitive: int,
    locale: str | None = None,
    stopwords: Sequence[str] = (),
) -> Array:
    if x.ndim == 0 or x.shape[:-1] not in ((), (1,)):
        raise ValueError(f"the input must have the shape [C] or [1, C], not {list(x.shape)}")
    open_question("case-mapping", locale is not None)
    changes: dict[str, Callable[[str], str]] = {"NONE": str, "LOWER": _lower, "UPPER": _upper}
    change = chosen("case_change_action", case_change_action, changes)
    key: Callable[[str], str] = str if is_case_sensitive or not stopwords else _lower
    stopped = set(map(key, stopwords))
    kept = [change(text) for text in x.flat if key(text) not in stopped]
    return np.asarray(kept or [""], dtype=object).reshape(*x.shape[:-1], -1)


def _lower(text: str) -> str:
    open_question("case-mapping", len(text.lower()) != len(text) or "Σ" in text)
    return text.lower()


def _upper(text: str) -> str:
    open_question("case-mapping", len(text.upper()) != len(text))
    return text.upper()


@operator("TfIdfVectorizer", 9)
def tf_idf_vectorizer(
    x: Array,
    *,
    min_gram_length: int,
    max_gram_length: int,
    max_skip_count: int,
    mode: str,
    ngram_counts: list[int],
    ngram_indexes: list[int],
    pool_int64s: list[int] | None = None,
    pool_strings: list[str] | None = None,
    weights: list[float] | None = None,
) -> Ball:
    if x.ndim not in (1, 2):
        raise ValueError(f"the input must have the shape [C] or [N, C], not {list(x.shape)}")
    pool = one_of(pool_int64s=pool_int64s, pool_strings=pool_strings).tolist()
    sections = enumerate(zip(ngram_counts, [*ngram_counts[1:], len(pool)], strict=True), start=1)
    grams = [tuple(pool[i : i + n]) for n, (start, end) in sections for i in range(start, end, n)]
    if len(grams) != len(ngram_indexes):
        raise ValueError(f"the pool holds {len(grams)} n-grams, but there are {len(ngram_indexes)} indexes")
    lengths = range(min_gram_length, max_gram_length + 1)
    found = [Counter(_grams(row, lengths, max_skip_count)) for row in np.atleast_2d(x).tolist()]
    counts = np.asarray([[row[gram] for gram in grams] for row in found]).reshape(*x.shape[:-1], len(grams))
    counts = chosen("mode", mode, {"TF": counts, "IDF": np.minimum(counts, 1), "TFIDF": counts})
    scores = as_float32(counts, *counts.shape)
    if weights and mode != "TF":
        # The product may be a weight that is added once for each occurrence.
        product = scores * as_float32(weights)
        scores = product.widened(np.maximum(counts - 2, 0) * product.radius)

    def placed(by_gram: Array) -> Array:
        output = np.zeros((*x.shape[:-1], max(ngram_indexes) + 1), by_gram.dtype)
        np.add.at(output.T, ngram_indexes, by_gram.T)
        return output

    sharing = np.bincount(ngram_indexes)
    return scores.map(placed) if sharing.max() == 1 else sum_of_terms(placed, scores, sharing)


def _grams(row: list[int | str], lengths: range, max_skip_count: int) -> Iterator[tuple[int | str, ...]]:
    """Each n-gram whose items are equally far apart. A single item has nothing to skip."""
    for n in lengths:
        for stride in range(1, 2 if n == 1 else min(max_skip_count, len(row)) + 2):
            span = (n - 1) * stride + 1
            yield from (tuple(row[i : i + span : stride]) for i in range(len(row) - span + 1))
