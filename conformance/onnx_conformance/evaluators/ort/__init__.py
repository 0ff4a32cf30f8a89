"""ONNX Runtime. `session` does without `onnx`, so that a worker starts quickly."""
