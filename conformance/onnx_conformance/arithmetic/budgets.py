"""Criterion U: how far one elementwise function may be from its true value y, as max(n·ulp(y), a·u)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from onnx_conformance.arithmetic import real
from onnx_conformance.arithmetic.rounding import ulp
from onnx_conformance.values import Array
from onnx_conformance.values.types import ElementType

# (base, |x|, |y|) -> n or a
Growth = Callable[[float, Array, Array], Array | float]


def _log_size(y: Array) -> Array:
    return np.abs(np.asarray(real.log(np.where(y > 0, y, 1.0)), dtype=np.float64))


# How n or a grows with the argument x and the result y. `{}` stands for the base figure.
GROWTHS: dict[str, Growth] = {
    "{}": lambda base, x, y: base,
    "{} + 2|x|": lambda base, x, y: base + 2 * x,
    "{} + 4|ln |y||": lambda base, x, y: base + 4 * _log_size(y),
    "({} + 2|x|)(1 + y²)": lambda base, x, y: (base + 2 * x) * (1 + y * y),
    "{}x / √(x² − 1)": lambda base, x, y: np.where(x > 1, base * x / np.sqrt(x * x - 1), base),
    "{} / (1 − x²)": lambda base, x, y: np.where(x < 1, base / (1 - x * x), base),
    "{} max(1, |x|)": lambda base, x, y: base * np.maximum(1, x),
}


@dataclass(frozen=True)
class Budget:
    """The base figures (n, a) for float32 and float64, those for the 16-bit types, and how each grows."""

    functions: tuple[str, ...]
    wide: tuple[float, float]
    narrow: tuple[float, float]
    n_growth: str = "{}"
    a_growth: str = "{}"

    def error(self, x: Array, y: Array, type_: ElementType, floor_scale: float = 1.0) -> Array:
        """The largest error for arguments and results of these magnitudes."""
        n, a = self.wide if type_.bits >= 32 else self.narrow
        relative = GROWTHS[self.n_growth](n, x, y) * ulp(y, type_)
        floor = GROWTHS[self.a_growth](a, x, y) * floor_scale * type_.unit_roundoff
        return np.asarray(np.maximum(relative, floor))


BUDGETS = (
    Budget(("Div", "Reciprocal", "Sqrt"), (3, 0), (2, 0)),
    Budget(("Exp", "Cosh", "Expm1"), (8, 0), (2, 0), n_growth="{} + 2|x|"),
    Budget(("Sinh",), (8, 8), (2, 2), n_growth="{} + 2|x|"),
    Budget(("Log",), (8, 8), (2, 2)),
    # The text of Log1p and of Expm1 asks for accuracy near zero, so they have no floor.
    Budget(("Log1p",), (8, 0), (4, 0)),
    Budget(("Pow",), (16, 0), (2, 0), n_growth="{} + 4|ln |y||"),
    Budget(("Sin", "Cos"), (8, 16), (2, 2), a_growth="{} + 2|x|"),
    Budget(("Tan",), (16, 16), (4, 2), a_growth="({} + 2|x|)(1 + y²)"),
    Budget(("Asin", "Acos", "Atan", "Asinh"), (16, 16), (4, 4)),
    Budget(("Acosh",), (16, 16), (4, 4), a_growth="{}x / √(x² − 1)"),
    Budget(("Atanh",), (16, 16), (4, 4), a_growth="{} / (1 − x²)"),
    Budget(("Tanh", "Sigmoid"), (32, 32), (8, 8)),
    # The usual formula of Erf subtracts from 1 a product of many steps, each of which rounds.
    Budget(("Erf",), (64, 128), (4, 16)),
    # The floor of these three is scaled by |alpha|, and for Selu by gamma too.
    Budget(("Elu", "Celu", "Selu"), (16, 16), (4, 4)),
    Budget(("Softsign", "HardSigmoid"), (8, 8), (4, 4)),
    Budget(("HardSwish",), (8, 8), (4, 4), a_growth="{} max(1, |x|)"),
    Budget(("Softplus",), (16, 16), (4, 4), a_growth="{} max(1, |x|)"),
    Budget(("Gelu", "Swish", "Mish"), (32, 64), (8, 8), a_growth="{} max(1, |x|)"),
)
BUDGET_OF = {function: budget for budget in BUDGETS for function in budget.functions}
