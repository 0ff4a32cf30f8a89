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

RECIPES = {
    "external-location-missing": [
        Breaks("no_keys", "An external tensor has no key at all", everywhere(Stored({}))),
        Breaks(
            "only_a_range",
            "An external tensor has an offset and a length only",
            once(Stored({"offset": "0", "length": "8"}), keyed(offset="0", length="8")),
        ),
        Breaks(
            "empty", "The location is empty", once(Stored({"location": ""})), also=("external-file-missing",)
        ),
    ],
    "external-inline-data": [
        Breaks(
            "raw",
            "An external tensor has raw data too",
            everywhere(Stored(inline={"raw_data": _DATA})),
            also=("tensor-data-field",),
        ),
        Breaks(
            "typed",
            "An external tensor has float_data too",
            once(Stored(inline={"float_data": [1, 2]})),
            also=("tensor-data-field",),
        ),
    ],
    "external-path": [
        Breaks(
            "parent_folder",
            "The location leads to a file that exists outside the model's folder",
            everywhere(at("../w.bin", "w.bin")),
        ),
        Breaks(
            "absolute",
            "The location is absolute, and would exist if it were taken as relative",
            once(at("/onnx-conformance/w.bin", "model/onnx-conformance/w.bin"), at("onnx-conformance/w.bin")),
        ),
        Breaks(
            "down_and_up",
            "The location has a .. and stays inside the model's folder",
            once(
                Stored({"location": "sub/../w.bin"}, {"model/w.bin": _DATA, "model/sub/w.bin": _DATA}),
                at("sub/w.bin"),
            ),
        ),
        Breaks(
            "sibling_with_same_prefix",
            "The location leads to a folder whose name begins with that of the model's",
            once(at("../model2/w.bin", "model2/w.bin")),
        ),
        Conforms("accepts_two_dots_in_a_name", "Two dots stand inside a file name", once(at("w..bin"))),
        Conforms("accepts_subfolder", "The data lies two folders down", once(at("data/weights/w.bin"))),
    ],
    "external-link": [
        Breaks(
            "symbolic_to_outside",
            "The file is a symbolic link out of the model's folder",
            everywhere(linked(Link("model/w.bin", "w.bin", "symbolic"), "w.bin")),
        ),
        Breaks(
            "symbolic_to_inside",
            "The file is a symbolic link to its neighbour",
            once(linked(Link("model/w.bin", "model/real.bin", "symbolic"), "model/real.bin")),
        ),
        Breaks(
            "symbolic_folder",
            "A folder on the way is a symbolic link",
            once(
                linked(Link("model/sub", "model/real", "symbolic"), "model/real/w.bin", "sub/w.bin"),
                at("sub/w.bin"),
            ),
        ),
        Breaks(
            "hard",
            "The file has a second hard link",
            once(linked(Link("model/w.bin", "w.bin", "hard"), "w.bin")),
        ),
    ],
    "external-file-missing": [
        Breaks("no_file", "The file does not exist", everywhere(Stored(files={}))),
        Breaks("folder", "The location names a folder", once(at("sub", "model/sub/w.bin"), at("sub/w.bin"))),
        Breaks(
            "one_folder_up", "The file lies beside the model's folder, not in it", once(at("w.bin", "w.bin"))
        ),
    ],
    "external-range": [
        Breaks(
            "one_byte_past_the_end",
            "Offset and length reach one byte past the file",
            everywhere(keyed(_PADDED, offset="9", length="8"), keyed(_PADDED, offset="8", length="8")),
        ),
        Breaks(
            "negative_offset",
            "The offset is negative",
            once(keyed(_PADDED, offset="-8", length="8"), _MIDDLE),
        ),
        Breaks(
            "hexadecimal_offset",
            "The offset is hexadecimal",
            once(keyed(_PADDED, offset="0x4", length="8"), _MIDDLE),
        ),
        Breaks(
            "length_with_a_unit",
            "The length has letters after its digits",
            once(keyed(_PADDED, offset="4", length="8B"), _MIDDLE),
        ),
        Breaks(
            "sum_wraps",
            "Offset plus length is 4 in 64-bit arithmetic",
            once(keyed(_PADDED, offset=str(2**64 - 4), length="8"), _MIDDLE),
        ),
        Conforms(
            "accepts_unaligned_offset",
            "The offset is odd, and the data runs to the end of the file",
            once(keyed(bytes(3) + _DATA, offset="3")),
        ),
    ],
    "external-size": [
        Breaks(
            "length_too_short",
            "The length selects one of two elements",
            everywhere(keyed(length="4"), keyed(length="8")),
            also=("tensor-data-size",),
        ),
        Breaks(
            "file_too_long",
            "With no length, the rest of the file is more than the tensor",
            once(keyed(_PADDED, offset="4"), _MIDDLE),
            also=("tensor-data-size",),
        ),
        Breaks(
            "file_too_short",
            "With no length, the file is less than the tensor",
            once(keyed(_DATA[:7])),
            also=("tensor-data-size", "external-range"),
        ),
    ],
    "external-checksum": [
        Breaks(
            "changed_data",
            "The file differs in one byte from that of the checksum",
            everywhere(keyed(_DATA[:7] + b"\x08", checksum=sha1(_DATA)), keyed(checksum=sha1(_DATA))),
        ),
        Breaks(
            "of_the_range_only",
            "The checksum is that of the selected bytes, not of the file",
            once(*(keyed(_PADDED, offset="4", length="8", checksum=sha1(data)) for data in (_DATA, _PADDED))),
        ),
        Breaks(
            "sha256",
            "The checksum is a SHA-256 digest",
            once(keyed(checksum=hashlib.sha256(_DATA).hexdigest()), keyed(checksum=sha1(_DATA))),
        ),
    ],
    "external-key-unknown": [
        Breaks("invented", "An external tensor has a key of its own", everywhere(keyed(compression="none"))),
        Breaks(
            "basepath",
            "An external tensor has the key basepath, which upstream knows",
            once(keyed(basepath=".")),
        ),
        Breaks("wrong_case", "A key has a capital letter", once(keyed(Offset="0"), keyed(offset="0"))),
    ],
}
