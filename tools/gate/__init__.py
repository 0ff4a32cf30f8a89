"""The gate: runs every vector, and finds what keeps the standard from being published.

Sphinx starts `python -m tools.gate` beside its own work, and reads the `Summary` that it leaves. So that a
rebuild stays quick, `settings`, `summary` and `problem` import neither NumPy nor ONNX.
"""
