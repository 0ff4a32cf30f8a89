"""What the benchmark compares the runner with. Neither baseline uses this package."""

import contextlib
import sys
import unittest
from collections.abc import Callable, Iterable
from pathlib import Path

import onnx
import onnxruntime
from onnx import numpy_helper

_READERS: dict[str | None, Callable[[bytes], object]] = {
    "tensor_type": lambda data: numpy_helper.to_array(onnx.TensorProto.FromString(data)),
    "sequence_type": lambda data: numpy_helper.to_list(onnx.SequenceProto.FromString(data)),
    "optional_type": lambda data: numpy_helper.to_optional(onnx.OptionalProto.FromString(data)),
}


def bare_loop(cases: Path) -> str:
    """Load each case and evaluate it, in one process and on one thread. Nothing is compared."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    evaluated = 0
    for case in sorted(cases.iterdir()):
        with contextlib.suppress(Exception):
            data = (case / "model.onnx").read_bytes()
            graph = onnx.ModelProto.FromString(data).graph
            data_sets = [
                (_read(folder, "input", graph.input), _read(folder, "output", graph.output))
                for folder in case.glob("test_data_set*")
            ]
            session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
            for inputs, _ in data_sets:
                session.run(None, inputs)
            evaluated += 1
    return f"{evaluated} evaluated"


def upstream_runner(cases: Path | None) -> str:
    """`onnx.backend.test` with ONNX Runtime's own backend. Given no folder, it computes its node cases."""
    import onnxruntime.backend
    from onnx.backend.test import runner
    from onnx.backend.test.case.test_case import TestCase

    load_own = vars(runner)["load_model_tests"]

    def load(kind: str) -> list[TestCase]:
        if kind != "node" or cases is None:
            return load_own(kind=kind) if kind == "node" else []
        folders = sorted(cases.iterdir())
        return [TestCase(f.name, f.name, None, str(f), None, None, "node", 1e-3, 1e-7) for f in folders]

    vars(runner)["load_model_tests"] = load
    tests = runner.Runner(onnxruntime.backend, __name__).test_cases["OnnxBackendNodeModelTest"]
    result = unittest.TestResult()
    unittest.TestSuite(tests(name) for name in dir(tests) if name.endswith("_cpu")).run(result)
    return f"{result.testsRun - len(result.failures) - len(result.errors) - len(result.skipped)} passed"


def _read(folder: Path, stem: str, declared: Iterable[onnx.ValueInfoProto]) -> dict[str, object]:
    return {
        value.name: _READERS[value.type.WhichOneof("value")]((folder / f"{stem}_{position}.pb").read_bytes())
        for position, value in enumerate(declared)
    }


if __name__ == "__main__":
    onnxruntime.set_default_logger_severity(4)
    folder = Path(sys.argv[2]) if sys.argv[2:] else None
    print(bare_loop(folder) if folder and sys.argv[1] == "bare" else upstream_runner(folder))
