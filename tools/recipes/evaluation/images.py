"""Decoding of lossless image files, which are built here byte by byte."""

import struct
import zlib
from collections.abc import Iterator

import numpy as np

from onnx_conformance.values import Array
from tools.recipes.kit import EVERY, Case, Subject, recipe


def _pnm(pixels: Array) -> bytes:
    height, width, channels = pixels.shape
    return f"P{6 if channels == 3 else 5}\n{width} {height}\n255\n".encode() + pixels.tobytes()


def _bmp(pixels: Array) -> bytes:
    """Rows run from the bottom up, blue first, and are padded to four bytes."""
    height, width, _ = pixels.shape
    rows = b"".join(row[:, ::-1].tobytes() + bytes(width % 4) for row in pixels[::-1])
    header = struct.pack("<IiiHHII16x", 40, width, height, 1, 24, 0, len(rows))
    return b"BM" + struct.pack("<I4xI", 54 + len(rows), 54) + header + rows


def _png(pixels: Array) -> bytes:
    """One stored block, since compressors differ in their bytes."""
    height, width, _ = pixels.shape
    rows = b"".join(b"\0" + row.tobytes() for row in pixels)
    stored = b"\x78\x01\x01" + struct.pack("<HH", len(rows), len(rows) ^ 0xFFFF) + rows
    header = struct.pack(">IIBB3x", width, height, 8, 2)
    chunks = (b"IHDR" + header, b"IDAT" + stored + struct.pack(">I", zlib.adler32(rows)), b"IEND")
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@recipe("ImageDecoder", types=EVERY)
def decoded(s: Subject) -> Iterator[Case]:
    """A lossless file gives its pixels as height, width and channels, by default red first."""
    colour, grey = s.data((3, 5, 3)), s.data((3, 5, 1))
    for name, encode in (("ppm", _pnm), ("bmp", _bmp), ("png", _png)):
        stream = np.frombuffer(encode(colour), np.uint8)
        yield Case(stream).named(name)
        yield Case(stream, pixel_format="BGR").named(f"{name}_as_bgr")
    stream = np.frombuffer(_pnm(grey), np.uint8)
    yield Case(stream, pixel_format="Grayscale").named("pgm")
    yield Case(stream, pixel_format="RGB").named("pgm_as_rgb")
    yield Case(s.tensor([1, 2, 3])).named("corrupt", "Nothing decodes.").asks("image-undecodable")
