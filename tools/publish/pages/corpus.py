"""The pages that show the corpus and its results."""

import shutil
from concurrent.futures import Executor
from pathlib import Path

from onnx_conformance.corpus.edition import read_errata
from tools.gate.findings import Findings
from tools.gate.settings import Settings
from tools.publish.pages.coverage import write_coverage
from tools.publish.pages.editions import write_editions
from tools.publish.pages.facts import site_facts
from tools.publish.pages.listing import PROFILES_BY_KIND, Listing
from tools.publish.pages.site import STATIC, write_data, write_page
from tools.publish.pages.triples import writing_triple_pages


def write_corpus_pages(site: Path, findings: Findings, pool: Executor) -> None:
    summary, root = findings.summary, findings.corpus.folder.parent
    listing, errata = Listing(findings, Settings(root).cache), read_errata(root / "editions")
    with writing_triple_pages(site, findings, listing, errata, pool):
        shutil.rmtree(site / "explore", ignore_errors=True)
        shutil.copytree(STATIC, site / "explore")
        write_data(site, "facts", site_facts(summary.implementations))
        write_data(site, "vectors", listing.data(findings.corpus.vectors))
        write_coverage(site, findings, listing)
        write_page(site, "explore/results.html", "results.html", summary=summary, profiles=PROFILES_BY_KIND)
        for name in ("vectors", "search", "questions"):
            write_page(site, f"explore/{name}.html", f"{name}.html", summary=summary)
        write_editions(site, root / "editions", errata, summary)
