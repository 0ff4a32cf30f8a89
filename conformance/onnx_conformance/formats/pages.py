"""HTML pages from the templates in `onnx_conformance/templates`. Every value is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from onnx_conformance.formats.escaping import plural, printable, shorten

_TEMPLATES = Environment(
    loader=PackageLoader("onnx_conformance"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(plural=plural, shorten=shorten, thousands="{:,}".format)


def render_template(name: str, /, **values: object) -> str:
    return printable(_TEMPLATES.get_template(name).render(values))
