import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onnx_conformance.errors import InputError
from onnx_conformance.formats.strict_json import MAX_BYTES, JsonError, parse_json, read_json

TEXT = '{\n  "name": "Grüße [[",\n  "list": [1, 2.5, true, null, "\\ud83d\\ude00"]\n}\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_encoding_and_line_ends_do_not_change_the_value(encoding, newline):
    assert parse_json(TEXT.replace("\n", newline).encode(encoding)) == json.loads(TEXT)


def test_whole_number_written_as_a_real_is_an_integer():
    assert [type(number) for number in parse_json(b"[14.0, 1e2, 0.5]")] == [int, int, float]


@pytest.mark.parametrize(
    ("data", "requirement", "cause"),
    [
        (b"", "json.syntax", "it is empty or truncated"),
        (b"\xef\xbb\xbf \r\n", "json.syntax", "it is empty or truncated"),
        (b'{"a": 1, "b": {"c": 1, "c": 2}}', "json.duplicate-key", 'duplicate key "c"'),
        (b"[NaN]", "json.number", "literal NaN"),
        (b"[-Infinity]", "json.number", "literal -Infinity"),
        (b"[1e999]", "json.number", "beyond the range"),
        (b"[" + b"9" * 5000 + b"]", "json.number", "beyond the range"),
        (b'<?xml version="1.0"?>\n<testsuites/>', "json.syntax", 'found "<?xml version'),
        (b"version https://git-lfs.github.com/spec/v1", "json.syntax", 'found "version https://git-lfs'),
        (b'{"a": "caf\xe9"}', "json.encoding", "not UTF-8"),
        (b'["\\ud800"]', "json.encoding", "surrogate"),
        (b'{"\\udc00": 1}', "json.encoding", "surrogate"),
        (b'["\xed\xa0\xbd\xed\xb8\x80"]', "json.encoding", "surrogate"),  # `json` decodes these
        ('["\ud800"]'.encode("utf-16", "surrogatepass"), "json.encoding", "surrogate"),
        (b"[1, 2,]", "json.syntax", "not valid JSON at line 1"),
        (b'{\n// why\n"a": 1}', "json.syntax", "line 2, column 1: Expecting property name"),
        (b"{} {}", "json.syntax", 'column 4: Extra data; found "{}"'),
        (gzip.compress(b"{}"), "json.encoding", "not UTF-8 text at byte 1"),
        (b"[" * 65 + b"]" * 65, "json.limits", "limit of 64"),
        (b'{"a":' * 65 + b"1" + b"}" * 65, "json.limits", "limit of 64"),
        (b"[" * 1_000_000, "json.limits", "limit of 64"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_text_is_refused_with_its_cause(data, requirement, cause):
    with pytest.raises(JsonError) as caught:
        parse_json(data, "r.json")
    assert caught.value.requirement == requirement
    assert str(caught.value).startswith("cannot read r.json: ")
    assert cause in str(caught.value)


def test_file_cut_anywhere_is_refused_with_the_place():
    data = TEXT.rstrip().encode()
    for length in range(1, len(data)):
        with pytest.raises(JsonError, match=r"at (line|byte) \d"):
            parse_json(data[:length])


def test_nesting_at_the_limit_and_brackets_in_strings_are_read():
    assert parse_json(b"[" * 64 + b'"\\"[[[["' + b"]" * 64)


def test_file_over_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "big.json").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MB"):
        read_json(tmp_path / "big.json")


def test_missing_file_and_directory_are_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.json: No such file"):
        read_json(tmp_path / "absent.json")
    with pytest.raises(InputError, match="Is a directory"):
        read_json(tmp_path)


@given(st.binary(max_size=30) | st.text('[]{}",:\\ 01e.-tu', max_size=30).map(str.encode))
def test_any_bytes_give_what_json_gives_or_an_input_error(data):
    try:
        value = parse_json(data)
    except InputError as error:
        assert str(error)
    else:
        assert value == json.loads(data)
