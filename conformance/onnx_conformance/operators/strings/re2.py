"""Patterns in RE2's syntax, rewritten for Python's `re`.

A named class is spelt out as those of its characters that can occur in the input, which keeps it short.
"""

import re
import unicodedata
from collections.abc import Iterable

from onnx_conformance.arithmetic.context import Unsupported

_PERL_CLASSES = {"d": "0-9", "s": r"\t\n\f\r ", "w": "0-9A-Za-z_"}
_POSIX_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t ",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\t-\r ",
    "upper": "A-Z",
    "word": "0-9A-Za-z_",
    "xdigit": "0-9A-Fa-f",
}
_CONTROLS = dict(zip("aftnrv", "\a\f\t\n\r\v", strict=True))
_ASSERTIONS = {r"\A": r"\A", r"\z": r"\Z", r"\b": r"(?a:\b)", r"\B": r"(?a:(?!\b))"}
_NO_CHARACTER = r"\ud800"  # keeps a class from being empty: no text holds a lone high surrogate

_NAMED = r"\\[dswDSW]|\\[pP](?:\{\^?\w+\}|\w)"
_CHARACTER = r"\\x\{[0-9A-Fa-f]+\}|\\x[0-9A-Fa-f]{2}|\\0[0-7]{0,2}|\\[1-7][0-7]{1,2}|\\.|[^\\]"
_POSIX = r"\[:\^?\w+:\]"
_MEMBER = re.compile(rf"({_POSIX}|{_NAMED})|({_CHARACTER})(?:-({_CHARACTER}))?", re.DOTALL)
_TOKEN = re.compile(
    rf"""\\Q(?P<quoted>.*?)(?:\\E|\Z)
    | \[(?P<negated>\^?+)(?P<members>\]?+(?:{_POSIX}|\\.|[^\]\\])*+)\]
    | (?P<named>{_NAMED})
    | \(\?(?P<on>[imsU]*)(?:-(?P<off>[imsU]+))?(?P<scope>[:)])
    | (?P<group>\(\?P?<\w+>|\((?!\?))
    | (?P<repeat>(?:[*+?]|\{{\d+(?:,\d*)?\}})\??)
    | (?P<sign>\\[AzbB]|[.^$|)])
    | (?![(\[])(?P<character>{_CHARACTER})""",
    re.DOTALL | re.VERBOSE,
)


def compiled(pattern: str, texts: Iterable[str]) -> re.Pattern[str]:
    """A pattern that decides on these texts as RE2 does."""
    seen = "".join(set().union(*texts))
    alphabet = sorted(set(seen + seen.lower() + seen.upper()))
    flags: list[set[str]] = [set()]  # those of each open group
    pieces, position, repeated = [], 0, False
    while position < len(pattern):
        token = _TOKEN.match(pattern, position)
        if token is None or (token["repeat"] and repeated) or (token[0] == ")" and len(flags) == 1):
            raise ValueError(f"the pattern is not RE2 syntax from {pattern[position:]!r}")
        pieces.append(_rewritten(token, flags, alphabet))
        position, repeated = token.end(), bool(token["repeat"])
    try:
        return re.compile("".join(pieces))
    except re.error as error:
        raise ValueError(f"the pattern is not RE2 syntax: {error.msg}") from None


def _rewritten(token: re.Match[str], flags: list[set[str]], alphabet: list[str]) -> str:
    """One token in Python's syntax. Flags are written on each atom, since RE2 may set them anywhere."""
    if token["group"] or token["scope"]:
        changed = (flags[-1] | set(token["on"] or "")) - set(token["off"] or "")
        if token["scope"] == ")":
            flags[-1] = changed
            return ""
        flags.append(changed)
        return "(?:"
    if token[0] == ")":
        flags.pop()
    if token["repeat"] or token["sign"]:
        anchors = {"^": "(?m:^)", "$": "(?m:$)"} if "m" in flags[-1] else {"^": r"(?:\A)", "$": r"(?:\Z)"}
        dot = {".": "(?s:.)" if "s" in flags[-1] else "."}
        return (_ASSERTIONS | anchors | dot).get(token[0], token[0])
    if token["quoted"] is not None:
        atoms = [re.escape(character) for character in token["quoted"]]
    elif token["character"]:
        atoms = [_literal(token[0])]
    else:
        members = "".join(_member(m, alphabet) for m in _MEMBER.finditer(token["named"] or token["members"]))
        atoms = [f"[{token['negated'] or ''}{members}{_NO_CHARACTER}]"]
    return "".join(f"(?i:{atom})" if "i" in flags[-1] else atom for atom in atoms)


def _member(member: re.Match[str], alphabet: list[str]) -> str:
    name, first, last = member.groups()
    if name is None:
        return _literal(first) + (f"-{_literal(last)}" if last else "")
    negated = ("^" in name) != (name[1] in "DSWP")
    return "".join(re.escape(character) for character in alphabet if _is_in(name, character) != negated)


def _is_in(name: str, character: str) -> bool:
    """Whether a character is in a named class, leaving aside any negation in the name."""
    if name[1] in "pP":
        category = name[2:].strip("{^}")
        if len(category) > 2 and category != "Any":
            raise Unsupported(f"the pattern names the script {category}, and Python has no table of scripts")
        return category == "Any" or unicodedata.category(character).startswith(category)
    ranges = _POSIX_CLASSES.get(name.strip("[:^]")) if name[1] == ":" else _PERL_CLASSES[name[1].lower()]
    if ranges is None:
        raise ValueError(f"RE2 has no class {name}")
    return bool(re.fullmatch(f"[{ranges}]", character))


def _literal(text: str) -> str:
    if len(text) > 2:
        text = chr(int(text[2:].strip("{}"), 16) if text[1] == "x" else int(text[1:], 8))
    elif text == r"\C":
        raise Unsupported(r"the pattern matches single bytes with \C")
    elif len(text) == 2:
        if text[1].isalnum() and text[1] not in (*_CONTROLS, "0"):
            raise ValueError(f"RE2 has no escape {text}")
        text = "\0" if text[1] == "0" else _CONTROLS.get(text[1], text[1])
    return re.escape(text)
