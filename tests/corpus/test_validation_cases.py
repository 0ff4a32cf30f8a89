import pytest

from onnx_conformance.corpus.validation import Link, Specimen, ValidationCase, laid_out, load_case, store_case


def test_a_case_survives_storage_and_its_files_go_with_the_folder():
    links = (Link("model/soft", "data.bin", "symbolic"), Link("model/hard", "data.bin", "hard"))
    case = ValidationCase(
        Specimen(b"\xff", {"data.bin": b"12"}, links), False, ("external-link",), Specimen(b"")
    )
    assert load_case(store_case(case)) == case
    with laid_out(case.specimen) as path:
        soft, hard = path.with_name("soft"), path.with_name("hard")
        assert (path.read_bytes(), soft.is_symlink(), soft.read_bytes()) == (b"\xff", True, b"12")
        assert hard.stat().st_nlink == 2
    assert not path.parent.parent.exists()


@pytest.mark.parametrize(
    ("specimen", "words"),
    [
        (Specimen(b"", {"../escape": b""}), "not a plain relative path"),
        (Specimen(b"", {"/absolute": b""}), "not a plain relative path"),
        (Specimen(b"", {}, (Link("a", "..", "symbolic"),)), "not a plain relative path"),
        (Specimen(b"", {"model/model.onnx": b""}), "the same path"),
        (Specimen(b"", {"a/b": b""}, (Link("a", "model", "symbolic"),)), "one lies inside another"),
        (Specimen(b"", {}, (Link("a", "absent", "hard"),)), "which the vector lacks"),
    ],
)
def test_a_layout_that_is_not_plain_is_refused(specimen, words):
    with pytest.raises(ValueError, match=words):
        load_case(store_case(ValidationCase(specimen, True)))


def test_a_rejection_needs_diagnostics_and_a_twin():
    with pytest.raises(ValueError, match="at least one diagnostic"):
        load_case({"model": "", "expect": "reject"})
    with pytest.raises(ValueError, match="has a twin if"):
        load_case({"model": "", "expect": "reject", "diagnostics": ["graph-cycle"]})
