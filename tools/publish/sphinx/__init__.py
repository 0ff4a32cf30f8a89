"""The Sphinx extension that renders the standard, runs its vectors and keeps the gate."""

from pathlib import Path

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

# Each is a module with a `setup(app)`.
FEATURES = "requirements keywords numbering mathml pictures schemas prose vectors gate evidence generated"
STATIC = Path(__file__).parent / "static"


def setup(app: Sphinx) -> ExtensionMetadata:
    for name in (*FEATURES.split(), "rereading", "directives", "passages", "decisions", "wording"):
        app.setup_extension(f"{__name__}.{name}")
    app.connect("config-inited", lambda _, config: config.html_static_path.append(str(STATIC)))
    app.add_css_file("standard.css")
    return {"env_version": 3}
