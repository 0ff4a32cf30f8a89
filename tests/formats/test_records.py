import json
from dataclasses import replace

import pytest

from onnx_conformance.claims.claim import Exclusion
from onnx_conformance.corpus.filters import Filter, Shard
from onnx_conformance.corpus.validation import Link, Specimen
from onnx_conformance.errors import InputError
from onnx_conformance.formats.records import load, store
from onnx_conformance.judge.deviation import Deviation
from onnx_conformance.reports.report import Accuracy, Run

RUN = Run("c", "d", "p", timeout=2.5, filter=Filter(tags=("smoke",)), shard=Shard(1, 2))


@pytest.mark.parametrize(
    ("record", "text"),
    [
        (
            Deviation("r", "", "1", output=0, index=()),
            '{"rule": "r", "expected": "", "actual": "1", "output": 0, "index": []}',
        ),
        (
            RUN,
            '{"command": "c", "date": "d", "platform": "p", "timeout": 2.5, "filter": {"tags": ["smoke"]}, '
            '"shard": {"index": 1, "count": 2}}',
        ),
        (
            Exclusion("ai.onnx", "A", attributes={"a": [], "b": [True, 1, [2]]}),
            '{"domain": "ai.onnx", "operator": "A", "attributes": {"a": [], "b": [true, 1, [2]]}}',
        ),
        (
            Specimen(b"\xff", links=(Link("a", "b", "hard"),)),
            '{"model": "/w==", "links": [{"path": "a", "target": "b", "kind": "hard"}]}',
        ),
        (Accuracy(1, "v"), '{"ulps": 1, "vector": "v"}'),
    ],
    ids=lambda value: type(value).__name__,
)
def test_only_defaults_are_left_out_and_loading_gives_the_same_bytes(record, text):
    loaded = load(type(record), json.loads(text))
    assert replace(loaded) == record
    assert json.dumps(store(record)) == json.dumps(store(loaded)) == text


@pytest.mark.parametrize("text", ["/w", "/w=\n=", "_w==", "/w==/w==", "é"])
def test_bytes_are_strict_base64(text):
    with pytest.raises(InputError, match="cannot read the specimen"):
        load(Specimen, {"model": text})


def test_member_that_fits_no_field_is_named():
    with pytest.raises(InputError, match=r"\$\.count"):
        load(Shard, {"index": 1, "count": 1e300})
