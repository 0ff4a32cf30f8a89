import pytest

from onnx_conformance.errors import InputError
from tools.gate import records

RECORD = '[cause]\nreason = """It is\n  naïve."""\nvectors = ["a"]\n'


def read(folder, content):
    (folder / "a.toml").write_bytes(content)
    return list(records.load(records.Divergence, folder))


def test_a_record_saved_on_windows_reads_the_same(tmp_path):
    expected = [records.Divergence("cause", tmp_path / "a.toml", "It is naïve.", ("a",))]
    assert read(tmp_path, RECORD.replace("\n", "\r\n").encode("utf-8-sig")) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (RECORD.encode("cp1252"), "can't decode"),
        (b'reason = "r"', r"`reason` stands before the first \[heading\]"),
        (b'[cause]\nreason = "r"\nvector = []', r"\[cause\]: .* 'vector'"),
    ],
)
def test_a_bad_record_is_named_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"a.toml: .*{message}"):
        read(tmp_path, content)
