"""Each deciding table of the standard agrees with the harness, and no longer does after an edit."""

import re

import pytest

from tools import ROOT
from tools.gate import decisions
from tools.publish.sphinx.decisions import TABLES

PAGES = "".join(path.read_text("utf-8") for path in ROOT.glob("spec/*/*.md"))
TEXT = re.sub(r"\{term\}`([^`<]*?)(?: <[^`]*)?`", r"\1", PAGES)
HEADS = {name: head for head, (name, _) in TABLES.items()}


def contradictions(name, old="", new=""):
    table = TEXT[TEXT.index(f"\n{HEADS[name]}\n") + 1 :].partition("\n\n")[0]
    assert old in table
    rows = [line[2:-2].split(" | ") for line in table.replace(old, new).splitlines()[2:]]
    return list(getattr(decisions, name)(rows))


@pytest.mark.parametrize("name", HEADS)
def test_the_table_agrees(name):
    assert contradictions(name) == []


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("verdicts", "`does-not-conform`", "`conforms`"),
        ("verdicts", "is `fail` or `error`", "is `error`"),
        ("verdicts", "The report names no edition; or the", "The"),
        ("verdicts", "nine tenths", "eight tenths"),
        ("verdicts", "| Otherwise | `conforms` |", "| Otherwise | `conforms` |\n| Otherwise | `none` |"),
        ("outcomes", "| `fail` |", "| `pass` |"),
        ("outcomes", "is wrong", "is nearly right"),
        ("kinds", "| `validation` |", "| `evaluation` |"),
        ("expectations", "| `reject` |", "| `accept` |"),
        ("expectations", "Absent", "Present"),
        ("exceptions", "`7f`", "`7e`"),
        ("replies", "`hello`, `failed`", "`hello`, `refused`, `failed`"),
        ("tolerances", "| `exact` |", "| `close` |"),
        ("entry_members", ", `tags` |", " |"),
        ("tests", "| `shard` |", "| `split` |"),
    ],
)
def test_an_edited_table_disagrees(name, old, new):
    assert contradictions(name, old, new)
