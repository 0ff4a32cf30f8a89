"""What is amiss with a valid claim, said before any vector is sent."""

import sys
from collections.abc import Iterable
from pathlib import Path

from onnx_conformance.claims.claim import Claim
from onnx_conformance.claims.files import unknown_names
from onnx_conformance.claims.reach import beyond_limits
from onnx_conformance.corpus.manifest import Listed
from onnx_conformance.formats.escaping import one_line


def warn_of_claim(claim: Claim, path: Path | None, corpus: Iterable[Listed] | None) -> None:
    """The names in its exclusions are looked up only if the whole `corpus` is given."""
    slips = [] if corpus is None else unknown_names(claim, corpus)
    for warning in (*slips, *beyond_limits(claim)):
        print(one_line(f"warning: {path or 'the claim'}: {warning}"), file=sys.stderr)
