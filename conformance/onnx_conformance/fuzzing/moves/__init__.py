"""A move writes one node of an operator on a given input, and draws its attributes and other operands.

The same move makes a vector of a single operator and a node between patterns. It has to write a valid node
wherever neither the reference evaluator nor `onnx.checker` would notice an invalid one.
"""

from onnx_conformance.fuzzing.moves import elementwise, layers, movement, products
from onnx_conformance.fuzzing.moves.table import MOVES, Move

__all__ = ["MOVES", "Move", "elementwise", "layers", "movement", "products"]
