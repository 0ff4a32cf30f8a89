import re
from pathlib import Path

from onnx_conformance.corpus.files import iter_vectors
from tools.publish import figures

PAGE = (Path(__file__).parents[2] / "docs" / "figures.md").read_text(encoding="utf-8")


def test_page_states_the_current_corpus_and_divergences():
    for table in (figures.contents(), figures.faults_found()):
        assert table in PAGE, "paste what `python -m tools figures` prints into docs/figures.md"


def test_every_vector_that_the_page_names_exists():
    named = {
        name if name.startswith("ai.onnx") else f"conformance.graph/{name}"
        for name in re.findall(r"`((?:ai\.onnx/)?\w+/\d+/\w+)`", PAGE)
    }
    existing = {vector.id for vector in iter_vectors(operators={name.split("/")[1] for name in named})}
    assert len(named) > 30
    assert named - existing == set()
