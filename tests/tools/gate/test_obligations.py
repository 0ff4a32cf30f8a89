"""Obligations outside a box, second ones inside, and ways of hiding either."""

import pytest

from tests.tools.gate.small_project import RULES, Project
from tools.gate.obligations import disguises, obligations, record_problems

BOX = "```{{requirement}} {title}\n:id: demo.{id}\n\n{text}\n```"
LOOSE = "loose-keyword"
# Each is a page's text, with the kind and the words of its problem.
PAGES = [
    ("It is\nrequired *to* hum.", LOOSE, "is required"),
    ("It **has**\n`to` hum.", LOOSE, "has to"),
    ("It S*HAL*L hum.", LOOSE, "SHALL"),
    ("It &#83;HALL hum.", LOOSE, "SHALL"),
    ("It `SHALL` hum.", LOOSE, "SHALL"),
    ("It {bcp14}`SHALL` hum.", LOOSE, "SHALL"),
    ("It $\\text{must}$ hum.", LOOSE, "must"),
    ("## It must hum", LOOSE, "must"),
    ("| A |\n|---|\n| It needs to hum |", LOOSE, "needs to"),
    ("```text\nHumming is REQUIRED.\n```", LOOSE, "REQUIRED"),
    ("```{note}\nIt may not hum.\n```", LOOSE, "may not"),
    ("```{glossary}\nhum\n  What it must do.\n```", LOOSE, "must"),
    ("It SH&shy;ALL hum.", "hidden-text", "invisible"),
    ("It is <del>not</del> so.", "hidden-text", "raw HTML"),
    ("```{only} html\nIt hums.\n```", "hidden-text", "{only}"),
    ("```{questions} 1\n```", "hidden-text", "{questions}"),
    ("```{generated} standing\n```", "hidden-text", "{generated}"),
    (
        BOX.format(title="T", id="a", text="It SHALL hum, and SHALL stop."),
        "obligation",
        '"SHALL" and "SHALL"',
    ),
    (BOX.format(title="T", id="b", text="It SHALL hum.\n\n- It has to stop."), "obligation", '"has to"'),
    (BOX.format(title="It must stop", id="c", text="It SHALL hum."), "obligation", '"must" and "SHALL"'),
    (BOX.format(title="T", id="d", text="It SHOULD hum."), "obligation", "has no obligation"),
    (BOX.format(title="T", id="f", text="It hums.\n\n:::{note}\nIt SHALL.\n:::"), LOOSE, "SHALL"),
    ("## A (informative)\n" + BOX.format(title="T", id="e", text="It SHALL."), "obligation", "informative"),
    (
        BOX.format(title="T", id="x", text="It SHALL.").replace("demo.x", "report.verdict"),
        "table",
        "has none",
    ),
]


@pytest.fixture(scope="module")
def preview(project):
    for number, (text, _, _) in enumerate(PAGES):
        project.write(f"spec/annexes/z{number}.md", f"# Page {number}\n\n{text}\n")
    project.write("spec/rules.md", RULES)
    project.write("spec/records/questions/a.toml", '[a]\ntitle = "A"\ntext = """\nIt\nSHALL hum."""\n')
    return project.build("prose")


@pytest.mark.parametrize("number", range(len(PAGES)))
def test_the_build_notices(preview, number):
    _, kind, words = PAGES[number]
    preview.problem(kind, f"z{number}.md:", words)


def test_the_build_notices_an_obligation_in_a_record(preview):
    preview.problem(LOOSE, "questions/a.toml:5:", '"SHALL" stands in a record')
    assert "rules.md:" not in preview.output


@pytest.mark.parametrize(
    "text",
    [
        "It Must.",
        "It mustn’t.",
        "It MAY NOT.",
        "It may only hum.",
        "They have always to hum.",
        "It ought to.",
        "It is strictly required that",
        "It is obliged to",
        "Humming is not allowed.",
        "Humming is mandatory.",
        "A harness is to hum.",
        "It is necessary to hum.",
        "This requires the harness to hum.",
        "No harness may hum.",
        "It has\xa0to hum.",
        "Humming is forbidden.",
        "A report is to be signed.",
        "Reports are not to be signed.",
        "Humming is not acceptable.",
        "Only a low hum is permitted.",
        "It has a duty to hum.",
        "It is a requirement that it hums.",
        "Do not hum.",
    ],
)
def test_a_way_of_stating_an_obligation(text):
    assert len(list(obligations(text))) == 1


@pytest.mark.parametrize(
    "text",
    [
        "Marshall has mustard.",
        "It need not hum.",
        "There is no need to hum.",
        "A required input is named.",
        "It SHOULD NOT, and MAY.",
        "To refuse is to say why.",
        "They do not hum, and never will.",
        "Gödel’s μ and ΔΕΖ are in 2²",
    ],
)
def test_a_statement_of_fact(text):
    assert not [*obligations(text), *disguises(text)]


@pytest.mark.parametrize("word", ["\u0405HALL", "mu\u200bst", "\uff4d\uff55\uff53\uff54", "mu\u034fst"])
def test_a_disguised_word(word):
    assert [found[0] for found in disguises(f"It {word} hum.")] == [word]


def test_a_record_can_quote_an_obligation_but_not_in_capitals(tmp_path):
    (tmp_path / "editions").mkdir()
    reasons = ['The text says "it must be".', 'It "SHALL" be.', "It has to be."]
    (tmp_path / "editions/errata.toml").write_text("".join(f"[[a]]\nreason = '{r}'\n" for r in reasons))
    assert [problem.line for problem in record_problems(tmp_path)] == [4, 6]


@pytest.mark.parametrize(
    "name",
    ["part1", "cells/a", "divergences/onnxruntime/a", "faults/a", "passes/a", "questions/a", "status/a"],
)
def test_every_kind_of_record_is_searched(tmp_path, name):
    Project(tmp_path).write(f"spec/records/{name}.toml", '[a]\nreason = "It has to hum."\n')
    assert [problem.line for problem in record_problems(tmp_path)] == [2]
