"""ONNX 1 Part 3, the conformance test package."""
