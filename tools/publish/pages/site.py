"""Addresses, and the writing of one page."""

import json
import re
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from onnx_conformance.formats.escaping import plural, printable
from tools.gate.summary import OUTCOMES, CellCoverage, Version, group_of, share

STATIC = Path(__file__).with_name("static")


def triple_url(triple: str) -> str:
    """Like every address here, it starts at the top of the site."""
    return f"vectors/{triple}.html"


def vector_url(vector_id: str) -> str:
    triple, _, name = vector_id.rpartition("/")
    return f"{triple_url(triple)}#{name}"


def requirement_url(requirement: str) -> str:
    return (
        triple_url(requirement) if group_of(requirement) == "operator" else f"requirements/{requirement}.html"
    )


def question_url(question: str) -> str:
    return f"annexes/r-questions.html#question-{question}"


def search_url(*words: str) -> str:
    return f"explore/vectors.html?q={quote(' '.join(words), safe=':/')}"


def fault_anchor(fault: str) -> str:
    """No vector's name begins with a hyphen."""
    return f"-fault-{zlib.crc32(fault.encode()):08x}"


def fault_url(requirement: str, fault: str) -> str:
    return f"{requirement_url(requirement)}#{fault_anchor(fault)}"


def cell_key(cell: CellCoverage) -> str:
    """The search key of the vectors that exercise it."""
    return f"binds:{cell.constraint}={cell.type.removeprefix('tensor(').removesuffix(')')}"


def confirmation(confirmers: Sequence[str]) -> str:
    """`onnx.reference` is independent of this package, but nobody deploys a model on it."""
    return "no" if not confirmers else "alone" if set(confirmers) == {"onnx.reference"} else "yes"


def status_class(version: Version | None) -> str:
    """The style of its chip."""
    if not version:
        return ""
    return f"{version.status} alone" if confirmation(version.confirmed_by) == "alone" else version.status


def short_version(version: str) -> str:
    """Without the build's number and branch, where those make it too long for the head of a column."""
    return version if len(version) <= 16 else version.partition("-")[0]


def as_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), check_circular=False)


def _embedded(text: str) -> Markup:
    """JSON that cannot end the script element which holds it."""
    return Markup(text.replace("<", "\\u003c"))


def _prose(text: str) -> Markup:
    """Text of a record, in which backticks mark code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    functions: tuple[Callable[..., str], ...] = (
        triple_url,
        vector_url,
        requirement_url,
        question_url,
        search_url,
    )
    functions += (fault_anchor, cell_key, status_class, confirmation, group_of, share, plural)
    environment.globals |= {function.__name__: function for function in functions}
    environment.globals |= {"OUTCOMES": OUTCOMES}
    environment.filters |= {
        "n": "{:,}".format,
        "prose": _prose,
        "printable": printable,
        "short": short_version,
        "embedded": _embedded,
    }
    return environment


def write_page(site: Path, address: str, template: str, /, **context: object) -> None:
    text = (
        _environment().get_template(template).render(top="../" * address.count("/"), here=address, **context)
    )
    path = site / address
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_data(site: Path, name: str, value: object) -> None:
    """As a script, since a page at file:// can fetch nothing. The constant has the name in capitals."""
    script = f"const {name.upper()} = {as_json(value)};\n"
    (site / "explore" / f"{name}.js").write_text(script, encoding="ascii")
