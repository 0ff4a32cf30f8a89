"""Name what a file is when it is no ONNX model."""

import re

LFS_POINTER = b"version https://git-lfs"
LFS_ADVICE = "a Git LFS pointer; fetch the real file with `git lfs pull`"

_SIGNATURES = (
    (re.escape(LFS_POINTER), LFS_ADVICE),
    (rb"/annex/objects/|(\.\./)*\.git/annex/", "a git-annex pointer; fetch the real file first"),
    (rb"PK\x03\x04", "a ZIP archive, such as a PyTorch checkpoint, a Keras model or an .npz file"),
    (rb"\x1f\x8b", "compressed with gzip"),
    (rb"\x28\xb5\x2f\xfd", "compressed with Zstandard"),
    (rb"\xfd7zXZ", "compressed with xz"),
    (rb"BZh", "compressed with bzip2"),
    (rb".{257}ustar", "a tar archive"),
    (rb"\x89HDF", "an HDF5 file, such as a Keras model"),
    (rb"\x93NUMPY", "a NumPy array"),
    (rb"\x80[\x02-\x05][\x8a\x95}\]c(]", "a Python pickle"),
    (rb"GGUF", "a GGUF model"),
    (rb".{4}TFL3", "a TensorFlow Lite model"),
    (rb".{4}ORTM", "a model in ONNX Runtime's own ORT format"),
    (rb'.{4}\x00{4}\{"', "a safetensors file"),
    (rb"\x89PNG", "a PNG image"),
    (rb"\xff\xd8\xff", "a JPEG image"),
    (rb"%PDF", "a PDF document"),
    (rb"\s*<(?i:!doctype html|html)", "an HTML page, perhaps from a failed download"),
    (rb"\s*<\?xml", "an XML document, such as an OpenVINO model"),
    (rb"\s*<\s*ir_version", "a model in ONNX's text syntax, not in the binary encoding"),
    (rb"\s*ir_version\s*:", "a model in protobuf's text format, not in the binary encoding"),
    (rb'\s*(\{\s*["}]|\[\s*[{"\d])', "JSON text"),
    (rb"[\t\n\r -~]{8,}\Z", "plain text"),
    (rb"\Z", "empty"),
)


def other_format(data: bytes) -> str | None:
    """Words that complete "the file is ...", or None if nothing is recognised."""
    head = data[:512]
    return next((name for pattern, name in _SIGNATURES if re.match(pattern, head, re.DOTALL)), None)


def why_no_model(data: bytes, label: str) -> str:
    """The message for bytes in which protobuf finds no model."""
    what = other_format(data) or "truncated, or of another format; the command check-model tells more"
    return f"{label} is not an ONNX model: it is {what}"
