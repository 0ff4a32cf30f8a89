"""How far the editions reach, whatever `onnx` is installed (Clause 5). This module does without `onnx`."""

from onnx_conformance.model.domains import DEFAULT_DOMAIN, ML_DOMAIN

NEWEST_IR_VERSION = 14
NEWEST_OPSETS = {DEFAULT_DOMAIN: 29, ML_DOMAIN: 5, "ai.onnx.preview": 1, "ai.onnx.preview.training": 1}

# A preview domain gains operators without a new version, so its limit is a list.
PREVIEW_OPERATORS = frozenset({"Adagrad", "Adam", "FlexAttention", "Gradient", "Momentum"})


def within_limits(domain: str, operator: str, version: int) -> bool:
    """Whether the editions have this version of an operator that some `onnx` defines."""
    return version <= NEWEST_OPSETS.get(domain, 0) and (
        not domain.startswith("ai.onnx.preview") or operator in PREVIEW_OPERATORS
    )
