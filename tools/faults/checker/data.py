"""Checkers that are wrong about the encoding, stored tensors or external data."""

from onnx_conformance.checker import wire
from onnx_conformance.checker.rules import external, tensors
from tools.faults.checker.fault import slipping

_wire, _tensor, _external = map(slipping, (wire, tensors, external))

_ENCODING = (
    _wire("encoding-malformed", "unknown fields refused", "if not 0 < tag < 2**29:", "if tag not in known:"),
    _wire("encoding-utf8", "only ASCII", "text.decode()", "text.decode('ascii')"),
    _wire(
        "encoding-utf8",
        "overlong forms allowed",
        "text.decode()",
        "text.replace(b'\\xc0', b'\\xc2').decode()",
    ),
)

_SIZE = "len(data) != wanted"
_OUTSIDE = "(rows < 0) | (rows >= np.array(bounds))"
_TENSORS = (
    _tensor("tensor-data-size", "surplus data allowed", _SIZE, "len(data) < wanted"),
    _tensor(
        "tensor-data-size",
        "the count wraps at 64 bits",
        "min(count * extent, _TOO_MANY)",
        "count * extent % 2**64",
    ),
    _tensor(
        "tensor-data-size", "one number for a complex element", '(2 if type_.kind == "complex" else 1)', "1"
    ),
    _tensor("tensor-data-field", "uint32 in int32_data", '"uint32": "uint64_data",', ""),
    _tensor("tensor-data-field", "raw_data prevails", "len(filled) > 1 or", ""),
    _tensor("tensor-value-range", "any byte is a Boolean", "low, high = 0, 1", "low, high = 0, 255"),
    _tensor("tensor-value-range", "no lower limit", "int(least) if least < low else", ""),
    _tensor("tensor-padding", "raw_data only", "elif packed and", "elif raw and"),
    _tensor(
        "string-not-utf8", "surrogates allowed", "string.decode()", "string.decode(errors='surrogatepass')"
    ),
    _tensor(
        "sparse-structure",
        "indices not counted",
        "list(indices.dims) not in ([count], [count, len(dims)])",
        "list(indices.dims[1:]) not in ([], [len(dims)]) or (count := indices.dims[0]) < 0",
    ),
    _tensor(
        "sparse-structure", "values of any rank", "len(sparse.values.dims) != 1", "not sparse.values.dims"
    ),
    _tensor("sparse-index", "the size is an index", _OUTSIDE, "(rows < 0) | (rows > np.array(bounds))"),
    _tensor("sparse-index", "an index may repeat", "decisive <= 0", "decisive < 0"),
    _tensor(
        "sparse-index",
        "every coordinate has to ascend",
        "decisive <= 0",
        "(steps < 0).any(axis=1)[:, None] | (decisive == 0)",
    ),
)

_ESCAPES = "_ESCAPES.search(entry.value)"
_EXTERNAL = (
    _external("external-key-unknown", "case ignored", "key not in _KEYS", "key.lower() not in _KEYS"),
    _external(
        "external-inline-data",
        "raw_data only",
        "filled := filled_data_fields(tensor)",
        "filled := ['raw_data'] * bool(tensor.raw_data)",
    ),
    _external(
        "external-location-missing",
        "only the key sought",
        'entries.get("location")',
        "entries.get('location') or 'location' in entries and 'model.onnx'",
    ),
    _external("external-path", "two dots anywhere", _ESCAPES, f"('..' in entry.value or {_ESCAPES})"),
    _external(
        "external-path",
        "examined after it is normalised",
        _ESCAPES,
        "_ESCAPES.search(os.path.normpath(entry.value))",
    ),
    _external(
        "external-file-missing",
        "a folder will do",
        "not stat.S_ISREG(status.st_mode) or",
        "stat.S_ISFIFO(status.st_mode) or",
    ),
    _external("external-link", "hard links allowed", "status.st_nlink > 1", "False"),
    _external(
        "external-link",
        "only the file itself examined",
        "stat.S_ISLNK(status.st_mode)",
        "(folder / location).is_symlink()",
    ),
    _external(
        "external-range",
        "the sum wraps at 64 bits",
        "if offset + length > size",
        "if (offset + length) % 2**64 > size",
    ),
    _external("external-range", "a number may end in a unit", "_DECIMAL.fullmatch(", "_DECIMAL.match("),
    _external("external-size", "surplus data allowed", "length != wanted", "length < wanted"),
    _external(
        "external-checksum",
        "only SHA-1 digests examined",
        'if "checksum" in entries:',
        "if len(entries.get('checksum', '')) == 40:",
    ),
)

FAULTS = (*_ENCODING, *_TENSORS, *_EXTERNAL)
