from pathlib import Path

from tools.publish import figures

PAGE = (Path(__file__).parents[2] / "docs" / "figures.md").read_text(encoding="utf-8")


def test_page_states_the_current_corpus_and_divergences():
    for table in (figures.contents(), figures.faults_found()):
        assert table in PAGE, "paste what `python -m tools figures` prints into docs/figures.md"
