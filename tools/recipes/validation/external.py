"""External data. The model lies in the folder `model`, so that a file can also lie outside it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from onnx import TensorProto

from onnx_conformance.corpus.validation import Link
from tools.recipes.validation.kit import Breaks, Conforms, Pair, stored

_DATA = bytes(range(8))  # two floats
_PADDED = bytes(4) + _DATA + bytes(4)
_EVERYWHERE = ("initializer", "subgraph_initializer", "function_attribute")


@dataclass(frozen=True)
class Stored:
    """An external tensor of two floats: its keys, its other fields, and the files and links around it."""

    keys: Mapping[str, str] = field(default_factory=lambda: {"location": "w.bin"})
    files: Mapping[str, bytes] = field(default_factory=lambda: {"model/w.bin": _DATA})
    links: tuple[Link, ...] = ()
    inline: Mapping[str, Any] = field(default_factory=dict)

    @property
    def tensor(self) -> TensorProto:
        tensor = TensorProto(
            name="w", data_type=TensorProto.FLOAT, dims=[2], data_location=TensorProto.EXTERNAL, **self.inline
        )
        for key, value in self.keys.items():
            tensor.external_data.add(key=key, value=value)
        return tensor


PLAIN = Stored()


def everywhere(model: Stored, twin: Stored = PLAIN, places: Sequence[str] = _EVERYWHERE) -> dict[str, Pair]:
    return {
        place: Pair(
            replace(pair.model, files=model.files, links=model.links),
            replace(pair.twin, files=twin.files, links=twin.links),
        )
        for place, pair in stored(model.tensor, twin.tensor, places).items()
    }


def once(model: Stored, twin: Stored = PLAIN) -> Pair:
    return everywhere(model, twin, ["initializer"])["initializer"]


def at(location: str, file: str = "") -> Stored:
    return Stored({"location": location}, {file or f"model/{location}": _DATA})


def keyed(data: bytes = _DATA, **keys: str) -> Stored:
    return Stored({"location": "w.bin", **keys}, {"model/w.bin": data})


def linked(link: Link, file: str, location: str = "w.bin") -> Stored:
    return Stored({"location": location}, {file: _DATA}, (link,))


def sha1(data: bytes) -> str:
    return hashlib.sha1(data).hexdigest()


_MIDDLE = keyed(_PADDED, offset="4", length="8")

RECIPES = (
    Breaks(
        "external-location-missing", "no_keys", "An external tensor has no key at all", everywhere(Stored({}))
    ),
    Breaks(
        "external-location-missing",
        "only_a_range",
        "An external tensor has an offset and a length only",
        once(Stored({"offset": "0", "length": "8"}), keyed(offset="0", length="8")),
    ),
    Breaks(
        "external-location-missing",
        "empty",
        "The location is empty",
        once(Stored({"location": ""})),
        also=("external-file-missing",),
    ),
    Breaks(
        "external-inline-data",
        "raw",
        "An external tensor has raw data too",
        everywhere(Stored(inline={"raw_data": _DATA})),
        also=("tensor-data-field",),
    ),
    Breaks(
        "external-inline-data",
        "typed",
        "An external tensor has float_data too",
        once(Stored(inline={"float_data": [1, 2]})),
        also=("tensor-data-field",),
    ),
    Breaks(
        "external-path",
        "parent_folder",
        "The location leads to a file that exists outside the model's folder",
        everywhere(at("../w.bin", "w.bin")),
    ),
    Breaks(
        "external-path",
        "absolute",
        "The location is absolute, and would exist if it were taken as relative",
        once(at("/onnx-conformance/w.bin", "model/onnx-conformance/w.bin"), at("onnx-conformance/w.bin")),
    ),
    Breaks(
        "external-path",
        "down_and_up",
        "The location has a .. and stays inside the model's folder",
        once(
            Stored({"location": "sub/../w.bin"}, {"model/w.bin": _DATA, "model/sub/w.bin": _DATA}),
            at("sub/w.bin"),
        ),
    ),
    Breaks(
        "external-path",
        "sibling_with_same_prefix",
        "The location leads to a folder whose name begins with that of the model's",
        once(at("../model2/w.bin", "model2/w.bin")),
    ),
    Conforms(
        "external-path", "accepts_two_dots_in_a_name", "Two dots stand inside a file name", once(at("w..bin"))
    ),
    Conforms(
        "external-path", "accepts_subfolder", "The data lies two folders down", once(at("data/weights/w.bin"))
    ),
    Breaks(
        "external-link",
        "symbolic_to_outside",
        "The file is a symbolic link out of the model's folder",
        everywhere(linked(Link("model/w.bin", "w.bin", "symbolic"), "w.bin")),
    ),
    Breaks(
        "external-link",
        "symbolic_to_inside",
        "The file is a symbolic link to its neighbour",
        once(linked(Link("model/w.bin", "model/real.bin", "symbolic"), "model/real.bin")),
    ),
    Breaks(
        "external-link",
        "symbolic_folder",
        "A folder on the way is a symbolic link",
        once(
            linked(Link("model/sub", "model/real", "symbolic"), "model/real/w.bin", "sub/w.bin"),
            at("sub/w.bin"),
        ),
    ),
    Breaks(
        "external-link",
        "hard",
        "The file has a second hard link",
        once(linked(Link("model/w.bin", "w.bin", "hard"), "w.bin")),
    ),
    Breaks("external-file-missing", "no_file", "The file does not exist", everywhere(Stored(files={}))),
    Breaks(
        "external-file-missing",
        "folder",
        "The location names a folder",
        once(at("sub", "model/sub/w.bin"), at("sub/w.bin")),
    ),
    Breaks(
        "external-file-missing",
        "one_folder_up",
        "The file lies beside the model's folder, not in it",
        once(at("w.bin", "w.bin")),
    ),
    Breaks(
        "external-range",
        "one_byte_past_the_end",
        "Offset and length reach one byte past the file",
        everywhere(keyed(_PADDED, offset="9", length="8"), keyed(_PADDED, offset="8", length="8")),
    ),
    Breaks(
        "external-range",
        "negative_offset",
        "The offset is negative",
        once(keyed(_PADDED, offset="-8", length="8"), _MIDDLE),
    ),
    Breaks(
        "external-range",
        "hexadecimal_offset",
        "The offset is hexadecimal",
        once(keyed(_PADDED, offset="0x4", length="8"), _MIDDLE),
    ),
    Breaks(
        "external-range",
        "length_with_a_unit",
        "The length has letters after its digits",
        once(keyed(_PADDED, offset="4", length="8B"), _MIDDLE),
    ),
    Breaks(
        "external-range",
        "sum_wraps",
        "Offset plus length is 4 in 64-bit arithmetic",
        once(keyed(_PADDED, offset=str(2**64 - 4), length="8"), _MIDDLE),
    ),
    Conforms(
        "external-range",
        "accepts_unaligned_offset",
        "The offset is odd, and the data runs to the end of the file",
        once(keyed(bytes(3) + _DATA, offset="3")),
    ),
    Breaks(
        "external-size",
        "length_too_short",
        "The length selects one of two elements",
        everywhere(keyed(length="4"), keyed(length="8")),
        also=("tensor-data-size",),
    ),
    Breaks(
        "external-size",
        "file_too_long",
        "With no length, the rest of the file is more than the tensor",
        once(keyed(_PADDED, offset="4"), _MIDDLE),
        also=("tensor-data-size",),
    ),
    Breaks(
        "external-size",
        "file_too_short",
        "With no length, the file is less than the tensor",
        once(keyed(_DATA[:7])),
        also=("tensor-data-size", "external-range"),
    ),
    Breaks(
        "external-checksum",
        "changed_data",
        "The file differs in one byte from that of the checksum",
        everywhere(keyed(_DATA[:7] + b"\x08", checksum=sha1(_DATA)), keyed(checksum=sha1(_DATA))),
    ),
    Breaks(
        "external-checksum",
        "of_the_range_only",
        "The checksum is that of the selected bytes, not of the file",
        once(*(keyed(_PADDED, offset="4", length="8", checksum=sha1(data)) for data in (_DATA, _PADDED))),
    ),
    Breaks(
        "external-checksum",
        "sha256",
        "The checksum is a SHA-256 digest",
        once(keyed(checksum=hashlib.sha256(_DATA).hexdigest()), keyed(checksum=sha1(_DATA))),
    ),
    Breaks(
        "external-key-unknown",
        "invented",
        "An external tensor has a key of its own",
        everywhere(keyed(compression="none")),
    ),
    Breaks(
        "external-key-unknown",
        "basepath",
        "An external tensor has the key basepath, which upstream knows",
        once(keyed(basepath=".")),
    ),
    Breaks(
        "external-key-unknown",
        "wrong_case",
        "A key has a capital letter",
        once(keyed(Offset="0"), keyed(offset="0")),
    ),
)
