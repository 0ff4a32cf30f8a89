"""The script that `--python` runs: a worker in an interpreter in which this package is not installed.

It adds the package alone, and none of the harness's other modules, which could hide the user's own.
"""

import importlib.util
import os
import sys

if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("--python needs Python 3.10 or later, not " + sys.version.split()[0])
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != here]  # it has an openvino.py
    if importlib.util.find_spec("numpy") is None:
        sys.exit("--python needs NumPy, which " + sys.executable + " lacks")
    package = os.path.join(os.path.dirname(here), "__init__.py")
    spec = importlib.util.spec_from_file_location("onnx_conformance", package)
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])

    from onnx_conformance.adapters.worker import main

    main(sys.argv.pop())
