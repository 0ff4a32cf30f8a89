"""Shows an editor what awaits confirmation."""

import pickle
import textwrap
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from io import StringIO
from pathlib import Path

from sphinx.application import ENV_PICKLE_FILENAME, Sphinx
from sphinx.errors import SphinxError
from sphinx.util.docutils import docutils_namespace, patch_docutils

from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line, plural
from onnx_conformance.formats.writing import write_atomically
from tools.gate.wording import Amendment, amendments, differing, is_requirement
from tools.gate.wording_vectors import Citation, read_citations
from tools.publish.sphinx.passages import normative_passages

_SETTINGS = {"exclude_patterns": ["editors"]}  # those pages are informative, and slow to read
_WIDTH = 110
_LISTED = 40  # vectors of one passage


def unconfirmed(root: Path) -> list[Amendment]:
    """Reads the pages that have changed since the last time. It writes none, and runs no vector."""
    folder = root / "_build" / "doctrees" / "confirm"
    try:
        with patch_docutils(root), docutils_namespace():
            app = Sphinx(
                root / "spec", root, folder, folder, "prose", _SETTINGS, status=None, warning=StringIO()
            )
            if app.builder.read():
                write_atomically(folder / ENV_PICKLE_FILENAME, pickle.dumps(app.env))
    except SphinxError as error:
        raise InputError(f"the text cannot be read ({error}); `make prose` says more") from None
    return amendments(root, normative_passages(app.env), read_citations(root))


def shown(amendment: Amendment, root: Path) -> Iterator[str]:
    """The old text, the new text and the vectors. Of prose, the lines that differ."""
    old, new, (path, line) = amendment.old, amendment.new, amendment.place
    yield one_line(f"{path.removeprefix(f'{root}/')}:{line}: {amendment.summary}")
    was, now = (old.text, new.text) if is_requirement(new.id) else differing(old.text, new.text)
    for label, lines in {"Text": new.text}.items() if old.text == new.text else (("Was", was), ("Now", now)):
        for place, text in enumerate(lines):
            first = f"  {'' if place else label + ':':6}"
            yield textwrap.fill(one_line(text), _WIDTH, initial_indent=first, subsequent_indent=" " * 8)
    gone, come = ([line.split()[0] for line in lines] for lines in differing(old.vectors, new.vectors))
    yield from (f"  No longer cited by {one_line(name)}" for name in gone if name not in come)
    room = _LISTED // (len(amendment.checked_by) or 1)
    for requirement, citations in amendment.checked_by.items():
        yield f"  {requirement} is checked by {plural(len(citations), 'vector')}"
        yield from _vectors(citations, come if old.text else (), room)
    if new.text and not amendment.checked_by:
        yield "  No requirement relies on it in particular."


def _vectors(citations: Sequence[Citation], fresh: Sequence[str], room: int) -> Iterator[str]:
    """Those that are new or changed, or of an operator that has such, come first and are marked."""
    marked = {c for c in citations if any(fnmatchcase(c.vector, pattern) for pattern in fresh)}
    for citation in sorted(citations, key=lambda citation: citation not in marked)[:room]:
        yield f"  {'*' if citation in marked else ' '} {one_line(f'{citation.vector}: {citation.purpose}')}"
    if len(citations) > room > 0:
        yield f"    and {len(citations) - room:,} more"
