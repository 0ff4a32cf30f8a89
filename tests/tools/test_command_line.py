"""`python -m tools`."""

import pkgutil
import re
import subprocess
import sys

import pytest

from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.resources import VECTORS
from tools import ROOT, commands
from tools.recipes import generation


@pytest.fixture
def run(capsys):
    def run(*words):
        return commands.main(list(map(str, words))), "".join(capsys.readouterr())

    return run


def test_every_module_is_a_command_with_help(run):
    modules = {module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)}
    assert modules - {"options"} == commands.COMMANDS.keys()
    for name in commands.COMMANDS:
        status, text = run(name, "--help")
        assert status == 0 and text.startswith(f"usage: python -m tools {name}")


def test_the_manual_and_the_makefile_name_every_command_and_no_other():
    pages = [ROOT / "Makefile", *ROOT.glob("docs/*.md"), *ROOT.glob("results/*.md")]
    named = re.findall(r"-m tools(\S*) ([a-z-]+)", "".join(page.read_text("utf-8") for page in pages))
    assert set(named) == {("", name) for name in commands.COMMANDS}


def test_the_process_exits_with_the_status_of_its_command():
    done = subprocess.run(
        [sys.executable, "-m", "tools", "gaps", "--op", "Rleu"], cwd=ROOT, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "python -m tools: error: there is no operator 'Rleu'; did you mean \"Relu\"?\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "required: COMMAND"),
        ("vectors --op Not Rleu", "there is no operator 'Rleu'"),
        ("vectors --only lookalike", "there is no tag 'lookalike'; did you mean \"lookalikes\"?"),
        ("vectors --op Not --only harness", "no recipe of Not has the tag harness"),
        ("witnesses show reference --op Rleu", '"Rleu"; did you mean "Relu"?'),
        ("witnesses show reference -k (", "is not a regular expression"),
        ("witnesses explain onnxruntime", "give --only TAG"),
        ("edition 99 --site absent", "run `make html` first"),
        ("picture --site absent", "run `make html` first"),
        ("benchmark --repeat 0", "expected a whole number from 1"),
    ],
)
def test_bad_usage_is_named_and_exits_with_2(run, words, message):
    status, text = run(*words.split())
    assert status == 2 and message in text


def test_check_names_a_changed_file(run, tmp_path):
    words = "vectors", "--op", "Not", "--root", tmp_path
    assert run(*words)[0] == run(*words, "--check")[0] == 0
    path = tmp_path / "ai.onnx" / "Not" / "1.json"
    assert path.read_bytes() == (VECTORS / "ai.onnx" / "Not" / "1.json").read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Every bit", b"Any bit"))
    status, text = run(*words, "--check")
    assert status == 1 and "1.json is not what its recipes give" in text


def test_another_seed_repeats_and_draws_other_inputs_under_the_same_ids(run, tmp_path):
    words = "vectors", "--op", "Neg", "--seed", 7, "--root", tmp_path
    assert run(*words)[0] == run(*words, "--check")[0] == 0
    drawn, committed = ({v.id: v.digest for v in iter_vectors(root, ["Neg"])} for root in (tmp_path, VECTORS))
    assert drawn.keys() == committed.keys() and drawn != committed


@pytest.mark.parametrize("spelling", ["vectors", "other/../vectors", "vectors/inner"])
def test_another_seed_never_writes_into_the_committed_corpus(run, tmp_path, monkeypatch, spelling):
    monkeypatch.setattr(generation, "VECTORS", tmp_path / "vectors")
    status, text = run("vectors", "--op", "Not", "--seed", 1, "--root", tmp_path / spelling)
    assert status == 2 and "give seed 1 another folder" in text
    assert not list(tmp_path.iterdir())


def test_a_folder_with_other_json_files_is_refused_and_keeps_them(run, tmp_path):
    path = tmp_path / "a" / "b" / "settings.json"
    path.parent.mkdir(parents=True)
    path.write_text("{}")
    status, text = run("vectors", "--root", tmp_path)
    assert status == 2 and "settings.json is no vector file" in text
    assert path.read_text() == "{}"
