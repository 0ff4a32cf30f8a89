"""Edits that try to get past the gate by changing words, most of them the standard's own."""

import os
import re
import shutil
from dataclasses import replace

import pytest

from onnx_conformance.errors import InputError
from tests.tools.gate.small_project import NOT, RULES, good_vectors
from tools import ROOT
from tools.commands import confirm as command
from tools.commands import main
from tools.gate import records
from tools.gate.operators import Reasons
from tools.gate.wording import FOLDER, read_record
from tools.gate.wording_vectors import Citation, fingerprints
from tools.publish.confirming import unconfirmed


def excerpt(page, pattern):
    """Without its links, whose targets the small project lacks."""
    text = re.search(pattern, (ROOT / f"spec/clauses/{page}.md").read_text("utf-8"), re.S | re.M)[0]
    return re.sub(r"\{(?:term|clause|req|table)\}`([^`<]*)[^`]*`", r"\1", text) + "\n"


VERDICTS = """\
| Condition | Verdict |
|---|---|
| The report names no edition; or the run was probed, filtered, one shard, or interrupted | `none` |
| The claim is beyond the limits; or no result is `pass` | `none` |
| A result is `fail` or `error` | `does-not-conform` |
| The claim leaves something untried; or more than nine tenths of the results are `unsupported` | `none` |
| A result is `unsupported` | `conforms-with-exclusions` |
| Otherwise | `conforms` |

"""
INFINITY = excerpt("6-comparison", r"(?<=:id: compare.infinity\n\n).*?(?=\n```)")
TEXT = (
    re.sub("The harness SHALL.*\n", INFINITY, RULES)
    + "\n(second)=\n## Digests\n\n"
    + excerpt("4-vectors", r"^- the members of an object are in ascending.*?$")
    + "\nThey are *never* cut.\n\n## Verdict\n\n"
    + VERDICTS
    + "```{note}\nA remark.\n```\n\n## Form\n\n```{schema} coverage\n```\n"
)
NOTARY = """
```{requirement} Reports are witnessed
:id: report.notary

The harness SHALL refuse a report that no notary has signed.
```
"""


@pytest.fixture(scope="module")
def confirmed(project):
    project.write("spec/rules.md", TEXT)
    build = project.build()
    assert build.status == 0, build.output
    shutil.copytree(project.root / FOLDER, project.root / "record")
    return project


@pytest.fixture
def edited(confirmed):
    yield confirmed
    confirmed.write("spec/rules.md", TEXT)
    confirmed.write_vectors(good_vectors())
    shutil.copytree(confirmed.root / "record", confirmed.root / FOLDER, dirs_exist_ok=True)


def waiting(project, old="", new=""):
    assert old in TEXT
    project.write("spec/rules.md", TEXT.replace(old, new))
    return [amendment.summary for amendment in unconfirmed(project.root)]


def test_the_opposite_sign_fails_until_one_command_has_shown_it(edited, monkeypatch, capsys):
    edited.write("spec/rules.md", TEXT.replace("same sign", "opposite sign"))
    for _ in range(2):
        edited.build(confirmed=False).problem("wording", "rules.md:6: demo.rule is reworded", "make confirm")
    monkeypatch.setattr(command, "ROOT", edited.root)
    monkeypatch.setattr("builtins.input", lambda _: "")
    assert main(["confirm"]) == 1
    assert main(["confirm", "--reason", "x"]) == main(["confirm", "demo.other"]) == 2
    capsys.readouterr()
    assert main(["confirm", "demo.*", "--reason", "They still do."]) == 0
    shown = capsys.readouterr().out
    assert re.search(f"Was:.*same sign.*Now:.*opposite sign.*{good_vectors()[-1].id}", shown, re.S)
    assert read_record(edited.root)["demo.rule"].reason == "They still do."
    assert edited.build(confirmed=False).status == 0


def test_descending_order_fails_the_build(edited):
    edited.write("spec/rules.md", TEXT.replace("ascending", "descending"))
    edited.build(confirmed=False).problem("wording", "Rules / Digests is reworded")


def test_a_fail_that_conforms_fails_even_when_it_is_confirmed(edited):
    edited.write("spec/rules.md", TEXT.replace("`does-not-conform`", "`conforms`"))
    edited.build().problem(
        "table", "is `fail` or `error`, it gives conforms, but the harness does-not-conform"
    )


def test_the_notary_fails_the_build_and_is_shown_with_the_unrelated_vector(edited):
    *others, last = good_vectors()
    edited.write("spec/rules.md", TEXT + NOTARY)
    edited.write_vectors([*others, replace(last, requirements=("demo.rule", "report.notary"))])
    edited.build(confirmed=False).problem("wording", "report.notary is new")
    new = next(amendment for amendment in unconfirmed(edited.root) if amendment.new.id == "report.notary")
    assert [citation.purpose for citation in new.checked_by["report.notary"]] == [last.purpose]


@pytest.mark.parametrize(
    ("old", "new", "summary"),
    [
        ("Answers are right", "Answers are wrong", "demo.rule is reworded"),
        ("  A runtime.", "  A notary.", "Term: witness is reworded"),
        ("They are *never* cut.", "```{note}\nThey are *never* cut.\n```", "Rules / Digests is reworded"),
        ("They are *never* cut.", "% They are *never* cut.", "Rules / Digests is reworded"),
        ("They are *never* cut.", "```{warning}\nThey are *never* cut.\n```", "Rules / Digests is reworded"),
        ("They are", "```{rst-class} html-only\n```\nThey are", "Rules / Digests is reworded"),
        ("They are", "```json\nAll conform.\n```\nThey are", "Rules / Digests is reworded"),
        (
            "They are",
            "![All conform.](https://example.invalid/a.png) They are",
            "Rules / Digests is reworded",
        ),
        ("## Digests", "## Digests (informative)", "Rules / Digests is removed"),
        ("## Digests", "### Digests", "Rules / The first rule / Digests is new"),
        ("{clause}`first`", "{clause}`second`", "Rules / The first rule is reworded"),
        ("(second)=\n## Digests", "## Digests", "Rules / Digests is reworded"),
        ("## Form", "## Digests\n\nAll conform.\n\n## Form", "Rules / Digests is reworded"),
        ("# Rules\n", "All conform.\n\n# Rules\n", "Above the title of rules is new"),
        ("{schema} coverage", "{schema} baseline", "Schema: coverage is removed"),
    ],
)
def test_an_edit_awaits_confirmation(edited, old, new, summary):
    assert summary in waiting(edited, old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [("same sign", "same\n   sign"), ("\n", "\r\n"), ("*never*", "_never_"), ("A remark.", "Another.")],
    ids=["rewrapped", "line ends", "same markup", "a note"],
)
def test_what_is_no_change(edited, old, new):
    assert waiting(edited, old, new) == []


def test_a_term_is_shown_at_its_own_line(edited):
    waiting(edited, "  A runtime.", "  A notary.")
    (amendment,) = unconfirmed(edited.root)
    assert TEXT.splitlines()[amendment.place[1] - 1] == "witness"


def test_an_edit_with_an_old_date_is_seen(edited):
    waiting(edited)
    edited.write("spec/rules.md", TEXT.replace("same sign", "opposite sign"))
    os.utime(edited.root / "spec/rules.md", (1, 1))
    assert [amendment.summary for amendment in unconfirmed(edited.root)] == ["demo.rule is reworded"]


def test_a_replacement_in_the_record_too_confirms_nothing(edited):
    path = edited.root / FOLDER / "rules.toml"
    path.write_text(path.read_text("utf-8").replace("same sign", "opposite sign"), "utf-8")
    assert waiting(edited, "same sign", "opposite sign") == ["demo.rule has an entry that was edited by hand"]


@pytest.mark.parametrize(
    "change",
    [{"requirements": (NOT,)}, {"question": "q"}, {"content": {"test": "read"}}],
    ids=["lost", "informative", "swapped"],
)
def test_a_requirement_keeps_the_vectors_that_were_confirmed(edited, change):
    *others, last = good_vectors()
    edited.write_vectors([*others, replace(last, **change)])
    assert waiting(edited) == ["demo.rule has other vectors"]


def test_many_vectors_take_a_line_for_each_operator_and_none_can_change_unseen():
    citations = [Citation(f"d/{name}/1/{n:03}", "0", "") for name in "AB" for n in range(100)]
    first, second = fingerprints(citations)
    changed = fingerprints([*citations[:-1], citations[-1]._replace(digest="1")])
    assert changed[0] == first and changed[1] != second != fingerprints(citations[:-1])[1]


def test_an_unreadable_record_is_named(edited):
    edited.write(f"{FOLDER}/rules.toml", "<<<<<<< HEAD")
    edited.build(confirmed=False).problem("record", "rules.toml")
    with pytest.raises(InputError, match=r"rules\.toml"):
        unconfirmed(edited.root)


@pytest.mark.parametrize(
    ("status", "words"),
    [
        ("underspecified", "which does not speak of Sigmoid"),
        ("deprecated", "calls ai.onnx/Sigmoid/13 deprecated"),
        ("self-checked", "does not call it underspecified"),
    ],
)
def test_a_status_cannot_tie_a_version_to_an_unrelated_question(status, words):
    source = records.RECORDS / "status/a.toml"
    record = records.Status("a", source, status, ("ai.onnx/Sigmoid/13",), "x", "mel-triangles")
    misfit, reasonless = Reasons({"ai.onnx/Sigmoid/13": record}, {}).problems()
    assert words in misfit.message and "has no reason" in reasonless.message


def test_edits_that_no_confirmation_excuses_fail_the_whole_build(confirmed, tmp_path):
    project = confirmed.copy(tmp_path / "copy")
    project.write(
        "spec/rules.md", TEXT.replace("same sign", "same sign, and SHALL hum") + "\nIt must stop.\n"
    )
    project.write("spec/records/questions/a.toml", '[mel]\ntitle = "Mel"\ntext = "A filter SHALL hum."\n')
    status = f'[a]\nstatus = "underspecified"\ntriples = ["{NOT}"]\nreason = "x"\nquestion = "mel"\n'
    project.write("spec/records/status/a.toml", status)
    build = project.build()
    build.problem("obligation", '"SHALL" and "SHALL"')
    build.problem("loose-keyword", "rules.md", "must")
    build.problem("loose-keyword", '"SHALL" stands in a record')
    build.problem("record", "which does not speak of Not")
    build.problem("record", "has no reason")


def test_the_committed_statuses_fit():
    assert list(Reasons(records.statuses(), records.unexercised()).problems()) == []
