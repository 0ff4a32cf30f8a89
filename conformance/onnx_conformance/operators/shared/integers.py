"""Integers in formulas that an implementation is free to compute in floating point."""

import numpy as np
from numpy.typing import ArrayLike

from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.values.types import FLOAT32, ElementType


def ask_about_digits(sizes: ArrayLike, carrier: ElementType = FLOAT32) -> None:
    """`sizes` bound every partial result. Up to 2^p, the `carrier` loses none of its digits."""
    open_question("integers-as-floats", np.asarray(sizes) > 2.0**carrier.precision)
