"""Where the vectors, schemas and edition manifests lie, in a wheel or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]

VECTORS = _ROOT / "vectors"
SCHEMAS = _ROOT / "schemas"
EDITIONS = _ROOT / "editions"
