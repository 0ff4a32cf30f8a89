"""What an edit makes stale, from both sides: all that it could alter, and little else."""

import ast
import shutil
import sys
from dataclasses import replace
from importlib import import_module

import pytest

from onnx_conformance.corpus.manifest import Errata
from onnx_conformance.operators import FAMILIES
from onnx_conformance.resources import VECTORS
from tests.tools.edited_code import edited
from tools.faults.operators.staleness import Basis
from tools.gate.cache import Shelf, WrittenPages, files_digest, remembered
from tools.gate.sources import Sources, sources
from tools.recipes.evaluation import Order, operator_files, rendered
from tools.recipes.ledger import Ledger
from tools.recipes.relevance import RecipeModule

OPERATORS = "onnx_conformance.operators"
NOT, ORDER = "ai.onnx/Not/1", Order("Not", 0, {}, Errata())
NEW = '\n@recipe("{}")\ndef more(s): ...\n'


def project(root, **modules):
    for name, text in modules.items():
        path = root / "tools" / f"{name.replace('_in_', '/')}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return Sources(root)


def test_code_rests_on_what_it_imports_in_any_way(tmp_path):
    texts = {"a": "def f():\n from tools import b", "b": "import tools.p.c", "p_in_c": "import_module(x)"}
    code = project(tmp_path, **texts, p_in_d="", other="import tools.a")
    assert code.closure("tools.a") == {"tools.a", "tools.b", "tools.p.c", "tools.p.d"}
    assert project(tmp_path, other="x = 1").digest("tools.a") == code.digest("tools.a")
    assert project(tmp_path, p_in_d="x = 1").digest("tools.a") != code.digest("tools.a")
    assert not code.are_current()


def test_meaning_ignores_layout_comments_and_docstrings(tmp_path):
    def meaning(text):
        return project(tmp_path, a=text).meaning("tools.a")

    source = 'def f(x):\n    return f"{x:>{x}}" + "e"\n'
    assert meaning(source) == meaning('def f(\n x,\n):\n """Why."""\n return (f"{x:>{x}}"  # so\n + \'e\')\n')
    assert meaning(source) != meaning(source.replace('"e"', '""'))
    assert meaning("if a:\n b\n c") != meaning("if a:\n b\nc")


def test_kept_work_follows_content_and_not_place(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/file").write_text("1")
    shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copy)
    assert files_digest(tmp_path / "a", "*") == files_digest(tmp_path / "b", "*")
    (tmp_path / "b/file").write_text("2")
    assert files_digest(tmp_path / "a", "*") != files_digest(tmp_path / "b", "*")
    assert [remembered(tmp_path / "one", key, n.__int__) for n, key in enumerate("aab")] == [0, 0, 2]
    shelf = Shelf(tmp_path / "many", "code")
    shelf.put("key", 1)
    shelf.save()
    assert [Shelf(tmp_path / "many", code).get("key") for code in ("code", "other")] == [1, None]


def test_a_page_is_current_only_as_it_was_written(tmp_path):
    (tmp_path / "v").mkdir()
    pages = WrittenPages(tmp_path, "pages", "code")
    assert not pages.is_current("v/a", 1)
    for name in "ab":
        (tmp_path / "v" / name).write_text("page")
    pages.finish(["v"])
    assert not (tmp_path / "v/b").exists()
    pages = WrittenPages(tmp_path, "pages", "code")
    assert pages.is_current("v/a", 1) and not pages.is_current("v/a", 2)
    (tmp_path / "v/a").write_text("edited")
    assert not pages.is_current("v/a", 1)


@pytest.fixture(scope="module")
def ledger_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("ledger") / "ledger.json"
    ledger = Ledger(path, VECTORS, sources())
    ledger.note(ORDER, *operator_files(ORDER))
    ledger.save()
    return path


@pytest.mark.parametrize(
    ("edit", "file_holds", "score_holds"),
    [
        ((f"{OPERATORS}.logic.recipes", "", NEW.format("Not")), False, True),
        ((f"{OPERATORS}.logic.recipes", "", NEW.format("And")), True, True),
        ((f"{OPERATORS}.logic.recipes", "", "recipe.tag = 'other'\n"), False, True),
        ((f"{OPERATORS}.logic.definitions",), False, False),
        ((f"{OPERATORS}.logic.definitions", "", "# a remark\n"), False, True),
        ((f"{OPERATORS}.pooling.definitions",), True, True),
        (("onnx_conformance.values.raw",), False, False),
        (("onnx_conformance.judge.compare",), True, False),
        (("tools.faults.operators.numbers",), True, False),
        (("tools.faults.operators.optimiser.folds",), True, True),
        (("tools.faults.harness.comparison",), True, True),
    ],
)
def test_an_edit_of_code_outdates_what_rests_on_it(ledger_path, edit, file_holds, score_holds):
    assert bool(Ledger(ledger_path, VECTORS, edited(*edit)).current_files(ORDER)) == file_holds
    stamps = {(NOT, "own"): Basis(VECTORS, sources()).own_stamp(NOT)}
    assert (not Basis(VECTORS, edited(*edit)).stale(stamps, "own", [NOT])) == score_holds


def test_an_edit_of_a_record_or_of_the_file_outdates_it(ledger_path, tmp_path):
    path = shutil.copytree(VECTORS / "ai.onnx/Not", tmp_path / "ai.onnx/Not") / "1.json"
    ledger = Ledger(ledger_path, tmp_path, sources())
    assert ledger.current_files(ORDER) == operator_files(ORDER)[0]
    assert not ledger.current_files(replace(ORDER, questions={NOT: "open"}))
    assert not ledger.current_files(replace(ORDER, errata=Errata({(f"{NOT}/x", 2): ""})))
    path.write_bytes(path.read_bytes() + b" ")
    assert not ledger.current_files(ORDER)


def test_a_file_without_vectors_counts_none():
    assert rendered(NOT, [], Errata()).count == 0 < operator_files(ORDER)[0][0].count


@pytest.mark.parametrize("family", FAMILIES)
def test_the_relevant_part_of_a_module_gives_all_the_recipes_of_its_operator(family, monkeypatch):
    module = import_module(f"{OPERATORS}.{family}.recipes")
    operators = {operator for operator, _ in module.recipe.contents()}
    whole = RecipeModule(sources().texts[module.__name__], vars(module), operators)

    def listed(book, operator):
        return [(r.triple, r.name, r.tag, r.types, r.purpose) for r in book.recipes_for([operator])]

    for operator in operators:
        part = type(module)("part")
        monkeypatch.setitem(sys.modules, "part", part)
        exec(compile(ast.parse(whole.part_for(operator)), "part", "exec"), vars(part))
        assert listed(part.recipe, operator) == listed(module.recipe, operator)
