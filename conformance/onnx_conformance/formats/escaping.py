"""Text from an implementation or from someone's file stays text wherever we write it."""

import json
import re

# Control characters but tab and line feed, direction overrides, lone surrogates, and what XML forbids.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|#&!~${}@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def printable(text: str) -> str:
    """Several lines for a terminal: whatever could move the cursor or recolour it is spelled out."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, limit: int | None = None) -> str:
    """One line for a terminal, of at most `limit` characters."""
    return shorten(printable(" ".join(text.split())), limit)


def shorten(text: str, limit: int | None) -> str:
    return text if limit is None or len(text) <= limit else text[: limit - 3] + "..."


def quoted(value: object, limit: int = 80) -> str:
    """A JSON value as a message cites it."""
    return shorten(printable(json.dumps(value, ensure_ascii=False)), limit)


def markdown_text(text: str) -> str:
    """Inline Markdown, fit for a table cell."""
    return _MARKDOWN.sub(lambda match: "\\" + match[0], one_line(text))


def plural(count: int, noun: str) -> str:
    """Such as `1 vector` and `1,200 vectors`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
