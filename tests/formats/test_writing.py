import json
import os

import pytest

from onnx_conformance.errors import InputError
from onnx_conformance.formats.writing import check_destination, render_json, write_atomically


def test_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    path = tmp_path / "r.json"
    path.write_text("old")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match=r"cannot write .*r\.json: No space left"):
        write_atomically(path, "new")
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["r.json"])


def test_writing_keeps_a_link_and_the_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write_atomically(link, "new")
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(tmp_path / "pipe", "text")
    assert os.read(reader, 10) == b"text"
    os.close(reader)


def test_destination_is_checked_without_a_trace(tmp_path):
    check_destination(tmp_path / "r.json")
    assert not os.listdir(tmp_path)
    with pytest.raises(InputError, match=r"the directory .*absent does not exist"):
        check_destination(tmp_path / "absent" / "r.json")
    with pytest.raises(InputError, match="it is a directory"):
        check_destination(tmp_path)


def test_listed_arrays_have_one_item_to_a_line():
    document = {"a": {"results": [{"id": "x\ny"}, {"id": "z"}], "b": {}}, "results": []}
    text = render_json(document, by_line=["results"])
    assert json.loads(text) == document
    assert '\n      {"id": "z"}\n' in text
