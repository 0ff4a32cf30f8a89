"""The ways of stating an obligation, and the search for them in what editors record."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from tools.gate.problem import BuildProblem, line_of

KEYWORD = "SHALL"

_ROLES = "harness|consumer|producer|implementation|runtime|supplier|tester|publisher|recipient"
_ADVERBS = r"(?: (?:\w+ly|also|always|never|not|then|therefore|thus|still|all|each|both|got|hereby))*"
_FORMS = (
    r"shall|shalt|shan't|must|mustn't|ought|(?-i:REQUIRED|MANDATORY)",
    rf"(?:has|have|having|(?<!\bno\s)(?<!\bthe\s)needs?){_ADVERBS} to",
    r"(?:required|obliged|obligated|compelled|mandated) (?:not )?to",
    rf"(?:is|are|be|isn't|aren't){_ADVERBS} (?:required|obliged|forbidden|prohibited|disallowed)",
    rf"(?:is|are|be){_ADVERBS} (?:mandatory|obligatory|compulsory)",
    rf"(?:(?:is|are) (?:not|never|only)|isn't|aren't){_ADVERBS} (?:allowed|permitted|permissible|acceptable)",
    rf"only (?:\S+ ){{1,8}}?(?:is|are){_ADVERBS} (?:allowed|permitted|permissible|acceptable)",
    rf"(?:is|are){_ADVERBS} (?:expected |supposed )?to be(?! cited)",
    r"(?:duty|obligation|responsibility) to|(?:is|are) responsible for|it is a requirement",
    r"(?-i:Do not|Don't|Never)(?= [a-z])",
    r"may (?:not|never|only)",
    r"it is (?:necessary|essential|imperative) (?:to|that|for)",
    r"(?:requires|obliges) (?:that|(?:an?|the|each|every) [\w-]+(?: \w+)? to)",
    rf"(?:{_ROLES})(?:e?s)? (?:is|are){_ADVERBS} (?:expected |supposed |bound )?to",
    rf"no (?:\w+ )?(?:{_ROLES}) may",
)
_OBLIGATION = re.compile(rf"\b(?:{'|'.join(_FORMS)})\b".replace(" ", r"\s+").replace("'", "['’]"), re.I)
_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”')


def obligations(text: str) -> Iterator[re.Match[str]]:
    return _OBLIGATION.finditer(text)


def disguises(text: str) -> Iterator[re.Match[str]]:
    """Words that may read as others: with an invisible character, or letters that only look like Latin."""
    for word in () if text.isascii() else re.finditer(r"\S+", text):
        marks = any(
            unicodedata.category(c) == "Cf" or c == "\u034f" or "\ufe00" <= c <= "\ufe0f" for c in word[0]
        )
        runs = [run for run in re.findall(r"[^\W\d_]{3,}", word[0]) if not run.isascii()]
        if marks or any(map(_imitates_latin, runs)):
            yield word


def _imitates_latin(letters: str) -> bool:
    names = [unicodedata.name(letter, "") for letter in letters]
    mixed = len({name.startswith("LATIN") for name in names}) == 2
    return mixed or unicodedata.normalize("NFKC", letters).isascii()


def record_problems(root: Path) -> Iterator[BuildProblem]:
    """A record states no obligation. It can quote one, if not in capitals."""
    paths = [*root.glob("spec/records/**/*.toml"), *root.glob("editions/*.toml")]
    for path in (path for path in paths if path.parent != root / "spec/records/wording"):
        try:
            stored = tomllib.loads(path.read_text("utf-8-sig"))
        except ValueError:  # the gate says so where it reads the record
            continue
        for text in _sentences(stored):
            quoted = [range(*quotation.span()) for quotation in _QUOTATION.finditer(text)]
            for found in (*obligations(text), *disguises(text)):
                if found[0].isupper() or not any(found.start() in span for span in quoted):
                    words = text[text.rfind("\n", 0, found.start()) + 1 : found.end()].partition("\n")[0]
                    message = f'"{found[0]}" stands in a record, outside a requirement'
                    cure = (
                        "Reword it as a statement of fact, or put it in quotation marks if it is a quotation"
                    )
                    yield BuildProblem("loose-keyword", str(path), line_of(path, words[-30:]), message, cure)


def _sentences(stored: object) -> Iterator[str]:
    """Every text but the ids, which stand in arrays."""
    if isinstance(stored, str):
        yield stored
    elif isinstance(stored, dict):
        for member in stored.values():
            yield from _sentences(member)
    elif isinstance(stored, list):
        yield from (text for item in stored if isinstance(item, dict) for text in _sentences(item))


def is_reason(text: str) -> bool:
    """No program can tell a good reason, but it can tell a placeholder."""
    return len(text.split()) >= 3
