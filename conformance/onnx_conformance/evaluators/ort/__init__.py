"""ONNX Runtime. `session` does without `onnx`, so that a worker starts quickly."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read when the runtime is imported.
