"""What the gate refuses in the prose."""

import json

import pytest

from tests.tools.edited_code import edited
from tests.tools.gate.small_project import RULES
from tools.publish.sphinx import rereading

LINE = RULES.count("\n") + 2  # of the first line that a test adds

UNCHECKED = """
```{requirement} Nothing checks this
:id: demo.unchecked

The harness SHALL whistle.
```
"""

MISTAKES = """
It MUST hum, and
*then* it shall stop. Marshall is no key word, nor is {bcp14}`SHALL` here.

```{requirement} The same id again
:id: demo.rule

It SHALL.
```

```{requirement} No id
It SHALL.
```

```{example} coverage#/$defs/requirement
{"id": "a.b", "vectors": [], "faults_caught": 7}
```

```{example} coverage
{"id": NaN}
```

See {vector}`ai.onnx/Not/1/absent` and {req}`demo.absent`.

```{worked-comparison} exact/1/absent
```
"""


@pytest.mark.parametrize(
    ("addition", "kind", "message", "cure"),
    [
        (UNCHECKED, "no-vector", "demo.unchecked has no vector", "Add a vector that cites it"),
        ("\nIt SHALL hum.\n", "loose-keyword", '"SHALL" stands outside a requirement', "Put the sentence in"),
    ],
    ids=["no vector", "loose SHALL"],
)
def test_one_mistake_fails_the_build_twice_in_a_row(project, addition, kind, message, cure):
    project.write("spec/rules.md", RULES + addition)
    for _ in range(2):
        build = project.build()
        build.problem(kind, f"spec/rules.md:{LINE}: {message}", cure)
        assert "the gate failed, with 1 problem" in build.output
    assert "0 added, 0 changed" in build.output
    assert "This build failed its gate" in (project.site / "index.html").read_text()


@pytest.fixture(scope="module")
def mistakes(project):
    project.write("spec/rules.md", RULES + MISTAKES)
    return project.build()


def test_must_and_lower_case_shall_are_loose_keywords_too(mistakes):
    mistakes.problem("loose-keyword", f'rules.md:{LINE}: "MUST"')
    mistakes.problem("loose-keyword", f'rules.md:{LINE + 1}: "shall"')
    assert mistakes.output.count("[loose-keyword]") == 2


def test_a_duplicate_id_names_both_places(mistakes):
    mistakes.problem("duplicate-id", f"rules.md:{LINE + 3}: the id demo.rule is already", "rules.md:6")


def test_a_requirement_needs_an_id(mistakes):
    mistakes.problem("bad-id", "'No id' has no id", ":id:")


def test_an_example_has_to_meet_its_schema(mistakes):
    mistakes.problem("example", f"rules.md:{LINE + 13}:", "$.faults_caught")
    mistakes.problem("example", "NaN, which is not a JSON number")


def test_the_text_cannot_cite_an_unknown_vector(mistakes):
    mistakes.problem("unknown-id", "the text cites the unknown vector ai.onnx/Not/1/absent")


def test_the_text_cannot_cite_an_unknown_requirement(mistakes):
    assert "WARNING: 'req' reference target not found: demo.absent" in mistakes.output


def test_a_computed_directive_names_its_bad_input(mistakes):
    mistakes.problem("example", f"rules.md:{LINE + 23}:", "has no vector 'exact/1/absent'")


def test_mended_prose_passes_again_without_running_the_vectors(project, mistakes):
    project.write("spec/rules.md", RULES)
    build = project.build()
    assert build.status == 0 and "running the vectors" not in build.output
    assert "This build failed" not in (project.site / "index.html").read_text()
    assert json.loads((project.site / "coverage.json").read_text())["problems"] == []


def test_a_preview_cannot_be_taken_for_a_passing_gate(project):
    project.write("spec/rules.md", RULES + UNCHECKED)
    build = project.build("prose")
    assert build.status == 0 and "the gate was not applied" in build.output
    assert "PREVIEW ONLY" in (project.root / "_build/prose/rules.html").read_text()
    assert not (project.root / "_build/prose/coverage.json").exists()


def test_a_change_to_the_code_has_the_documents_that_rest_on_it_read_again(project, monkeypatch):
    def read_after_editing(module):
        monkeypatch.setattr(rereading, "sources", lambda: edited(module))
        return project.build("prose").output

    project.write("spec/rules.md", f"{RULES}\n```{{element-types}}\n```\n")
    project.build("prose")
    assert "0 added, 0 changed" in read_after_editing("tools.recipes.harness.kit")
    assert "0 added, 1 changed" in read_after_editing("tools.publish.sphinx.directives.definitions")
    assert "[config changed ('computed_from')] 6 added" in read_after_editing("tools.publish.sphinx.tables")
