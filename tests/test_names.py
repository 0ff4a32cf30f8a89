"""A class's name says which class is meant."""

import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]


def shared_names(*folders):
    """The places of the classes, nested ones included, that have the name of another."""
    places = defaultdict(list)
    for path in sorted(path for folder in folders for path in folder.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(f"{path}:{node.lineno}")
    assert places
    return {name: found for name, found in places.items() if len(found) > 1}


def test_no_two_classes_share_a_name():
    assert shared_names(ROOT / "conformance", ROOT / "tools") == {}


def test_a_class_inside_a_function_of_another_folder_is_found(tmp_path):
    for name, text in {"a": "class Same: ...\nclass Other: ...", "b": "def f():\n class Same: ..."}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "module.py").write_text(text)
    assert list(shared_names(tmp_path / "a", tmp_path / "b")) == ["Same"]
