"""The Sphinx extension that renders the standard, runs its vectors and keeps the gate.

Each module is one feature. Those under `directives/` are found by themselves.
"""

import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sphinx.application import Sphinx

FEATURES: tuple[str, ...] = (
    "problems",
    "requirements",
    "keywords",
    "numbering",
    "mathml",
    "schemas",
    "prose",
)
FEATURES += ("freshness", "vectors", "gate", "evidence", "generated")
STATIC = Path(__file__).parent / "static"


def setup(app: "Sphinx") -> dict[str, Any]:
    directives = pkgutil.iter_modules([str(Path(__file__).parent / "directives")])
    for name in (*FEATURES, *(f"directives.{module.name}" for module in directives)):
        app.setup_extension(f"{__name__}.{name}")
    app.connect("config-inited", lambda _, config: config.html_static_path.append(str(STATIC)))
    app.add_css_file("standard.css")
    return {"env_version": 1}
