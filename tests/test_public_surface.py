"""What users may rely on, pinned to public_surface.txt.

Lines may be added, and a signature may gain optional parameters. Nothing is renamed or removed.
"""

import argparse
import ast
import inspect
import json
import re
import textwrap
from importlib import import_module
from pathlib import Path

import pytest

import onnx_conformance
from onnx_conformance.checker.codes import RULES
from onnx_conformance.checker.findings import Diagnostic, ModelCheck
from onnx_conformance.cli import COMMANDS
from onnx_conformance.corpus.vector import DataSet
from onnx_conformance.formats.schemas import format_versions
from onnx_conformance.judge.closeness import Closeness
from onnx_conformance.judge.deviation import Deviation
from onnx_conformance.judge.tolerances import Expected
from onnx_conformance.resources import SCHEMAS
from onnx_conformance.runner.framing import PROTOCOL_VERSION
from onnx_conformance.runner.implementations import ADAPTERS, ENTRY_POINT_GROUP

LISTING = Path(__file__).with_name("public_surface.txt")
SPEC = Path(__file__).parents[1] / "spec"
RETURNED = (Closeness, DataSet, Deviation, Diagnostic, Expected, ModelCheck)  # public through a public name


def parameters(function):
    """Names, kinds and defaults. Annotations are left out, since each Python prints them differently."""
    signature = inspect.signature(function)
    plain = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
    return str(inspect.Signature(plain))


def members(class_):
    """Methods with their parameters, and attributes, be they of the class or set by its constructor."""
    for base in class_.__mro__:
        if not base.__module__.startswith("onnx_conformance"):
            continue
        tree = ast.parse(textwrap.dedent(inspect.getsource(base)))
        assigned = {
            node.attr
            for node in ast.walk(tree)
            if isinstance(node, ast.Attribute)
            and isinstance(node.ctx, ast.Store)
            and ast.unparse(node.value) == "self"
        }
        for name in {*vars(base), *inspect.get_annotations(base), *assigned}:
            member = inspect.getattr_static(class_, name, None)
            if not name.startswith("_"):
                yield f"{class_.__name__}.{name}{parameters(member) if inspect.isfunction(member) else ''}"


def described(name):
    value = getattr(onnx_conformance, name)
    if inspect.isclass(value) and issubclass(value, Exception):
        yield f"{name} is a {value.__base__.__name__}"
    else:
        yield name + parameters(value)
    if inspect.isclass(value):
        yield from members(value)


def api():
    for name in onnx_conformance.__all__:
        yield from described(name)
    for class_ in RETURNED:
        yield from members(class_)


def torch_api():
    pytest.importorskip("torch")
    return described("TorchEvaluator")


def commands():
    for name in COMMANDS:
        parser = argparse.ArgumentParser(add_help=False)
        import_module(f"onnx_conformance.cli.{name.replace('-', '_')}").add_arguments(parser)
        positional = [action for action in parser._actions if not action.option_strings]
        yield " ".join([name, *(a.metavar + "..." * (a.nargs == "+") for a in positional)])
        for action in parser._actions:
            values = [""] if action.nargs == 0 else [f" {choice}" for choice in action.choices or ["VALUE"]]
            for flag in action.option_strings:
                yield from (f"{name} {flag}{value}{' (required)' * action.required}" for value in values)


def implementations():
    yield from ADAPTERS
    yield f"entry-point group {ENTRY_POINT_GROUP}"


def formats():
    for path in SCHEMAS.glob("*.schema.json"):
        stated = json.loads(path.read_bytes()).get("properties")
        if stated:
            for version in format_versions(path.name.partition(".")[0]):
                yield f"{path.name} {stated['format']['const']} {version}"
        else:
            yield f"{path.name} {PROTOCOL_VERSION}"


def requirements():
    for page in SPEC.rglob("*.md"):
        yield from re.findall(r"^:id: (\S+)$", page.read_text("utf-8"), re.MULTILINE)
    yield from (rule.requirement for rule in RULES.values())


PARTS = {
    "api": api,
    "torch-api": torch_api,
    "command": commands,
    "implementation": implementations,
    "format": formats,
    "requirement": requirements,
}


@pytest.mark.parametrize("part", PARTS)
def test_public_surface_is_the_listed_one(part):
    listed = {line for line in LISTING.read_text("utf-8").splitlines() if line.startswith(f"{part}: ")}
    found = {f"{part}: {line}" for line in PARTS[part]()}
    assert found
    assert not listed - found, "\n".join(["These promises are broken:", *sorted(listed - found)])
    assert not found - listed, "\n".join([f"Add these lines to {LISTING.name}:", *sorted(found - listed)])
