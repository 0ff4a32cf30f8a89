"""List what the installed `onnx` defines and no vector exercises: versions, cells, attributes and inputs."""

import argparse

from tools.commands.options import add_filter, add_root_option, versions_named
from tools.recipes.gaps import gaps_by_triple


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_filter(parser, "--op", "these operators")
    add_root_option(parser)


def main(arguments: argparse.Namespace) -> int:
    entries = versions_named(arguments.op)
    found = gaps_by_triple(entries, arguments.root)
    for triple, lacks in found.items():
        print(f"{triple}: {'; '.join(lacks)}")
    print(f"{len(found)} of {len(entries)} operator versions have gaps")
    return int(bool(found))
