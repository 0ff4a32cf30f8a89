"""The coverage map: which independent implementations confirm each operator version and each cell."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from onnx_conformance.model.catalogue import operator_versions
from tools.gate.findings import Findings
from tools.publish.pages.listing import Listing
from tools.publish.pages.site import cell_key, write_page


def write_coverage(site: Path, findings: Findings, listing: Listing) -> None:
    summary = findings.summary
    bound: dict[tuple[str, str], set[str]] = defaultdict(set)
    counted = [v for v in findings.corpus.vectors if v.kind == "evaluation" and not v.informative]
    for vector in counted:
        for key in listing.keys[vector.id]:
            if key.startswith("binds:"):
                bound[vector.triple, key].update(listing.confirmers[vector.id])
    cells = {
        version.triple: [bound[version.triple, cell_key(cell)] for cell in version.cells if cell.vectors]
        for version in summary.versions
    }
    confirmed: dict[str, Sequence[Collection[str]]] = {
        "Operator versions": [version.confirmed_by for version in summary.versions],
        "Cells": [keys for own in cells.values() for keys in own],
        "Vectors": [listing.confirmers[vector.id] for vector in counted],
    }
    shares = {
        subject: {
            "total": len(all_),
            "confirmed": sum(map(bool, all_)),
            "by": Counter(key for keys in all_ for key in keys),
            "only": Counter(key for keys in all_ if len(keys) == 1 for key in keys),
        }
        for subject, all_ in confirmed.items()
    }
    gaps = {triple: sum(not keys for keys in own) for triple, own in cells.items()}
    write_page(site, "explore/coverage.html", "coverage.html", summary=summary, shares=shares, gaps=gaps)

    write_page(site, "explore/graphs.html", "graphs.html")
    large = {vector.operator for vector in counted if "large" in vector.tags}
    current = (v for v in summary.versions if operator_versions()[v.triple].is_current and v.counted)
    write_page(
        site, "explore/sizes.html", "sizes.html", lacking=[v for v in current if v.operator not in large]
    )
