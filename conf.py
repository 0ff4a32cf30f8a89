"""Sphinx configuration of the standard. `make html` runs `sphinx-build -c . spec _build/html`."""

import atexit
import gc
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent))

from onnx_conformance._version import __version__

gc.set_threshold(50_000)  # the doctrees and the summary of the gate last as long as the build
atexit.register(gc.freeze)  # and need no collection at its end

project = "ONNX 1 Part 3: Conformance test package"
author = "The onnx-conformance contributors"
copyright = f"{author}. Prose under CC BY 4.0; code, schemas and vectors under Apache-2.0"
release = __version__
today = "2026-12-30"  # the date of the text, on its cover; never the clock's, so that builds agree
language = "en"

extensions = [
    "myst_parser",
    "tools.publish.sphinx",
    "tools.publish.sphinx.captions",
    "tools.publish.sphinx.questions",
    "tools.publish.pdf.builder",
]
gate_faults = [
    "tools.faults.kept:harness_score",
    "tools.faults.kept:checker_score",
    "tools.faults.kept:implementation_score",
    "tools.faults.operators:stored",
]
nitpicky = True
smartquotes = False
highlight_language = "text"
myst_update_mathjax = False
myst_enable_extensions = ["colon_fence", "deflist", "dollarmath"]

html_theme = "furo"
html_title = "ONNX 1 Part 3"
html_copy_source = False
html_use_index = False
html_secnumber_suffix = "\N{EN SPACE}"
html_theme_options = {
    "top_of_page_buttons": [],
    "light_css_variables": {"color-brand-visited": "var(--color-brand-content)"},
    "dark_css_variables": {"color-brand-visited": "var(--color-brand-content)"},
}
templates_path = ["tools/publish/sphinx/templates"]
html_sidebars = {
    "**": [
        "sidebar/brand.html",
        "sidebar/search.html",
        "sidebar/scroll-start.html",
        "sidebar/navigation.html",
        "editors.html",
        "sidebar/scroll-end.html",
    ]
}
