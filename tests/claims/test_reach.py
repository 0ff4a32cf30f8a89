"""The limits are those of the editions, and not of the installed `onnx`."""

import subprocess
import sys

from onnx_conformance.corpus.edition import published_editions, published_manifest, read_entries
from onnx_conformance.model.domains import is_standard
from onnx_conformance.model.limits import NEWEST_IR_VERSION, NEWEST_OPSETS

WITH_A_LATER_ONNX = """
import onnx
from onnx import defs, parser
onnx.IR_VERSION = 15
operands = [defs.OpSchema.FormalParameter("X", "tensor(float)")]
defs.register_schema(defs.OpSchema("Novel", "", 30, inputs=operands, outputs=operands))
from onnx_conformance import InputError, check_model
from onnx_conformance.model.catalogue import versions_of
print(versions_of("Novel"))
for ir_version, opset, operator in (15, 29, "Relu"), (14, 30, "Novel"), (14, 29, "Novel"):
    header = f'<ir_version: {ir_version}, opset_import: ["": {opset}]>'
    model = parser.parse_model(f"{header} g (float x) => (float y) {{ y = {operator}(x) }}")
    try:
        print(check_model(model).valid)
    except InputError:
        print("refused")
"""


def test_limits_are_those_of_every_edition_that_has_any():
    """Before the limits rise, reports on a published edition need a way to keep its own."""
    later = [
        published_manifest(edition.name).entries for edition in published_editions() if edition.name != "1"
    ]
    for entries in (*later, read_entries()):
        features = [entry.features for entry in entries if entry.kind == "evaluation"]
        last = sorted({(domain, last) for f in features for domain, (_, last) in f.opsets.items()})
        assert {domain: version for domain, version in last if is_standard(domain)} == NEWEST_OPSETS
        assert max(f.ir_version for f in features) == NEWEST_IR_VERSION


def test_a_later_onnx_brings_no_operator_and_no_ir_version():
    done = subprocess.run(
        [sys.executable, "-c", WITH_A_LATER_ONNX], capture_output=True, text=True, check=False
    )
    assert done.stdout.split() == ["()", "refused", "refused", "False"], done.stderr
