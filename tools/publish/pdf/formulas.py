"""MathML, as docutils writes it, in the notation of Typst."""

import re
from xml.etree.ElementTree import Element, fromstring

_SCRIPTS = {"msub": ("b",), "msup": ("t",), "msubsup": ("b", "t")}
_LIMITS = {"munder": ("b",), "mover": ("t",), "munderover": ("b", "t")}
_FUNCTIONS = {"mfrac": "frac", "msqrt": "sqrt", "mphantom": "std.hide"}
_ACCENTS = {"^": "hat", "ˆ": "hat", "~": "tilde", "˜": "tilde", "¯": "macron", "ˉ": "macron", "_": "overline"}
_OPENING = "([{|‖⌊⌈⟨"


def quoted(text: str) -> str:
    """A Typst string. All text of the document passes through here, so none of it is read as markup."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def typst_formula(mathml: str) -> str:
    return _convert(fromstring(mathml.replace("&ApplyFunction;", "")))


def _symbols(text: str) -> str:
    return " ".join(f"\\u{{{ord(character):x}}}" for character in text)


def _token(tag: str, text: str, upright: bool) -> str:
    if not text:
        return ""
    if tag == "mtext":
        return quoted(text)
    if tag == "mn":
        return text if re.fullmatch(r"\d+(\.\d+)?", text) else quoted(text)
    if len(text) > 1 and text.isalpha():
        return f"op({quoted(text)})"
    return f"upright({_symbols(text)})" if upright else _symbols(text)


def _convert(element: Element) -> str:
    tag = element.tag.rpartition("}")[2]
    if tag in ("mi", "mn", "mo", "mtext"):
        return _token(tag, element.text or "", element.get("mathvariant") == "normal")
    if tag == "mspace":
        return f"#h({element.get('width', '0em')})"
    parts = [_convert(child) or '""' for child in element if child.text or not child.tag.endswith("}mo")]
    if tag == "mover" and element[1].text in _ACCENTS:
        return f"{_ACCENTS[element[1].text]}({parts[0]})"
    if places := _SCRIPTS.get(tag) or _LIMITS.get(tag):
        base = parts[0] if tag in _SCRIPTS else f"limits({parts[0]})"
        return f"attach({base}, {', '.join(f'{p}: {s}' for p, s in zip(places, parts[1:], strict=True))})"
    if tag in _FUNCTIONS:
        return f"{_FUNCTIONS[tag]}({(', ' if tag == 'mfrac' else ' ').join(parts)})"
    if tag == "mroot":
        return f"root({parts[1]}, {parts[0]})"
    if tag == "mtable":
        return f"display(mat(delim: #none, align: #left, column-gap: #0.6em, {'; '.join(parts)}))"
    if tag == "mtr":
        return ", ".join(parts)
    fenced = tag == "mrow" and len(element) > 1 and (element[0].text or " ") in _OPENING
    return f"lr({' '.join(parts)})" if fenced else " ".join(parts)
