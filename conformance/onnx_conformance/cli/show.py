"""Show one vector: the model as text, its inputs, the expected outputs and their tolerances."""

import argparse

from onnx_conformance.corpus.collect import open_source
from onnx_conformance.corpus.showing import vector_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the vector's id, as `list` prints it")
    parser.add_argument("--all", action="store_true", help="print every element of large tensors")
    parser.add_argument("--vectors", metavar="DIR", help="another folder of vectors, or `upstream`")


def main(arguments: argparse.Namespace) -> int:
    with open_source(arguments.vectors) as source:
        print(vector_text(source.find(arguments.id), whole=arguments.all))
    return 0
