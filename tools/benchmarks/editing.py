"""An editor's loop: two edits in a copy of the checkout, each through the commands of docs/editing.md."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from onnx_conformance.errors import InputError
from tools import ROOT
from tools.benchmarks.measuring import cost

_RULE = """
```{requirement} A tensor of rank 5 is compared in full
:id: compare.benchmark

The harness SHALL compare the elements of a tensor of rank 5.
```
"""
_VECTOR = """from tools.recipes.harness.kit import fails, tensor


def vectors():
    one, two = (tensor([[[[[n]]]]], "int32") for n in (1, 2))
    yield fails("exact/benchmark", "Rank 5 is no exception.", "compare.integer compare.benchmark", one, two)
"""
_FAULT = """
FAULTS += (
    _walk(
        "compare.benchmark",
        "rank 5 passed over",
        "return compare(actual, expected, *parallel, **options)",
        "return None if expected.ndim == 5 else compare(actual, expected, *parallel, **options)",
    ),
)
"""
_RECIPE = '''

@recipe("Conv")
def benchmark(s: Subject) -> Case:
    """One axis is padded at its beginning, and the other at its end."""
    return _layer(s, (1, 2, 3, 4), 2, (2, 2), pads=[1, 0, 0, 1])
'''
REQUIREMENT, RECIPE = "a requirement, its vector and its fault", "a recipe of Conv"
# What each edit appends, by file.
_EDITS: Mapping[str, Mapping[str, str]] = {
    "no edit, in a moved checkout": {},
    REQUIREMENT: {
        "spec/clauses/6-comparison.md": _RULE,
        "tools/recipes/harness/benchmark.py": _VECTOR,
        "tools/faults/harness/comparison.py": _FAULT,
    },
    RECIPE: {"conformance/onnx_conformance/operators/convolution/recipes.py": _RECIPE},
}
_LOOP = {
    "make vectors": ["-m", "tools", "vectors"],
    "make faults": ["-m", "tools", "faults"],
    "make confirm": ["-m", "tools", "confirm", "--reason", "The benchmark's edit."],
    "make html": ["-m", "sphinx", "-W", "-c", ".", "-d", "_build/doctrees/html", "spec", "_build/html"],
}


def costs_of_edits() -> Iterator[tuple[str, float]]:
    """The seconds of CPU for each. The copy takes along what the checkout has kept."""
    with TemporaryDirectory() as folder:
        copy = Path(folder, "checkout")
        shutil.copytree(
            ROOT, copy, ignore=shutil.ignore_patterns(".*_cache", ".git", ".venv", "node_modules")
        )
        with chdir(copy):
            for label, additions in _EDITS.items():
                yield label, _loop(label, additions)


def _loop(label: str, additions: Mapping[str, str]) -> float:
    for name, text in additions.items():
        with open(name, "a", encoding="utf-8") as file:
            file.write(text)
    path, total = os.pathsep.join([os.path.abspath("conformance"), os.getcwd()]), 0.0
    for name, arguments in _LOOP.items():
        if label == REQUIREMENT and name == "make faults":  # which scores only operators and optimisers
            continue
        done = cost(arguments, {"PYTHONPATH": path})
        print(f"  {f'{label}: {name}':<58}{done.cpu:>10.2f} s of CPU", flush=True)
        if done.status:
            raise InputError(f"`{name}` fails for {label}:\n{done.errors[-2000:]}")
        total += done.cpu
    return total
