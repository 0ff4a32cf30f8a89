"""The gate: runs every vector, and finds what keeps the standard from being published.

Sphinx has `tools.publish.gate_worker` call `findings.examine`, and reads the `Summary` that it leaves. So
that a rebuild stays quick, the modules that Sphinx itself uses import neither NumPy nor ONNX.
"""
