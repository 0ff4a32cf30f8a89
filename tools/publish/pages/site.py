"""Addresses, and the writing of one page."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from onnx_conformance.formats.escaping import plural, printable
from tools.gate.summary import OUTCOMES, STATUSES, group_of, share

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


def search_url(*words: str) -> str:
    return f"explore/vectors.html?q={quote(' '.join(words), safe=':/')}"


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
    functions = (triple_url, vector_url, requirement_url, search_url, group_of, share, plural)
    environment.globals |= {function.__name__: function for function in functions}
    environment.globals |= {"OUTCOMES": OUTCOMES, "STATUSES": STATUSES}
    environment.filters |= {"n": "{:,}".format, "prose": _prose, "printable": printable}
    return environment


def write_page(site: Path, address: str, template: str, /, **context: object) -> None:
    text = (
        _environment().get_template(template).render(top="../" * address.count("/"), here=address, **context)
    )
    path = site / address
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="backslashreplace")
