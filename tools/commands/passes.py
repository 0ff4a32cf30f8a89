"""Count the graph vectors that each pass of ONNX Runtime's optimiser changes.

A pass that changes none needs a reason in spec/records/passes.
"""

import argparse

from onnx_conformance.corpus.collect import open_source
from onnx_conformance.corpus.filters import Filter
from tools.commands.options import add_root_option, conclude
from tools.publish.passes import idle_passes, problems, vectors_changed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_root_option(parser)


def main(arguments: argparse.Namespace) -> int:
    with open_source(arguments.root) as source:
        changed = vectors_changed(source.filtered(Filter(tags=("graph",)), "evaluation"))
    idle = idle_passes()
    for name, count in changed.items():
        print(f"{name:48} {count:5} {idle[name].reason if name in idle else ''}".rstrip())
    print(f"{sum(map(bool, changed.values()))} of {len(changed)} passes change a vector")
    return conclude(list(problems(changed, idle)))
