"""Wrong optimisers: sound rewrites of a model, each with the mistakes that it can be made to make."""

from tools.faults.operators.optimiser import eliminations, folds, fusions, movement, quantised, structure
from tools.faults.operators.optimiser.rewrite import Rewrite

REWRITES = tuple(
    value
    for module in (fusions, folds, eliminations, movement, quantised, structure)
    for value in vars(module).values()
    if isinstance(value, Rewrite)
)
