"""Decoding of lossless image files, which are built here byte by byte."""

import struct
import zlib
from collections.abc import Iterator

import numpy as np

from onnx_conformance.recipes import EVERY, Case, RecipeBook, Subject
from onnx_conformance.recipes.series import in_turn
from onnx_conformance.values import Array

recipe = RecipeBook(tag="images")


def _pnm(pixels: Array) -> bytes:
    height, width, channels = pixels.shape
    return f"P{6 if channels == 3 else 5}\n{width} {height}\n255\n".encode() + pixels.tobytes()


def _bmp(pixels: Array) -> bytes:
    """Rows run from the bottom up, blue first, and are padded to four bytes."""
    height, width, _ = pixels.shape
    rows = b"".join(row[:, ::-1].tobytes() + bytes(width % 4) for row in pixels[::-1])
    header = struct.pack("<IiiHHII16x", 40, width, height, 1, 24, 0, len(rows))
    return b"BM" + struct.pack("<I4xI", 54 + len(rows), 54) + header + rows


def _tiff(pixels: Array) -> bytes:
    """One uncompressed strip. The pixels follow the header, the bits of each sample and the resolution."""
    height, width, _ = pixels.shape
    strip = pixels.tobytes() + bytes(pixels.size % 2)
    short, long, ratio = 3, 4, 5
    fields = [(256, long, 1, width), (257, long, 1, height), (258, short, 3, 8), (259, short, 1, 1)]
    fields += [(262, short, 1, 2), (273, long, 1, 22), (277, short, 1, 3), (278, long, 1, height)]
    fields += [(279, long, 1, pixels.size), (282, ratio, 1, 14), (283, ratio, 1, 14), (296, short, 1, 2)]
    directory = struct.pack("<H", len(fields)) + b"".join(struct.pack("<HHII", *field) for field in fields)
    return b"II*\0" + struct.pack("<I3H2I", 22 + len(strip), 8, 8, 8, 72, 1) + strip + directory + bytes(4)


def _png(pixels: Array, palette: Array | None = None) -> bytes:
    """One stored block, since compressors differ in their bytes."""
    height, width, channels = pixels.shape
    colour_type, table = (channels - 1, []) if palette is None else (3, [b"PLTE" + palette.tobytes()])
    rows = b"".join(b"\0" + row.tobytes() for row in pixels)
    stored = b"\x78\x01\x01" + struct.pack("<HH", len(rows), len(rows) ^ 0xFFFF) + rows
    header = struct.pack(">IIBB3x", width, height, 8, colour_type)
    chunks = (b"IHDR" + header, *table, b"IDAT" + stored + struct.pack(">I", zlib.adler32(rows)), b"IEND")
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@recipe("ImageDecoder", types=EVERY)
def decoded(s: Subject) -> Iterator[Case]:
    """A lossless file gives its pixels as height, width and channels, by default red first."""
    colour, grey = s.data((3, 5, 3)), s.data((3, 5, 1))
    for name, encode in (("ppm", _pnm), ("bmp", _bmp), ("png", _png), ("tiff", _tiff)):
        stream = np.frombuffer(encode(colour), np.uint8)
        yield Case(stream).named(name)
        yield Case(stream, pixel_format="BGR").named(f"{name}_as_bgr")
    stream = np.frombuffer(_pnm(grey), np.uint8)
    yield Case(stream, pixel_format="Grayscale").named("pgm")
    yield Case(stream, pixel_format="RGB").named("pgm_as_rgb")
    yield Case(s.tensor([1, 2, 3])).named("corrupt", "Nothing decodes.").asks("image-undecodable")


@recipe("ImageDecoder")
def layout(s: Subject) -> Iterator[Case]:
    """However a file stores its pixels, they come out as 8-bit samples, with no dimension dropped."""
    files = {
        "png_palette": (_png(s.integers((3, 5, 1), 0, 3), s.data((4, 3))), "RGB"),
        "png_grey": (_png(s.data((3, 5, 1))), "Grayscale"),
        "one_pixel": (_png(s.data((1, 1, 3))), "RGB"),
        "bmp_unpadded": (_bmp(s.data((2, 4, 3))), "RGB"),
        "ppm_as_text": (b"P3\n# two pixels\n2 1\n255\n0 17 255\n128 9 64\n", "RGB"),
        "pbm": (b"P4\n10 2\n\xb1\x40\x4e\x80", "Grayscale"),
    }
    for name, (file, pixel_format) in files.items():
        yield Case(np.frombuffer(file, np.uint8), pixel_format=pixel_format).named(name)
    stream = np.frombuffer(_pnm(s.tensor([[[255, 0, 0], [0, 255, 0]]])), np.uint8)
    yield Case(stream, pixel_format="Grayscale").named("colour_as_grey").asks("image-conversions")


@recipe("ImageDecoder")
def later_runs(s: Subject) -> Case:
    """One loaded model decodes files of other sizes and formats, and then the first again."""
    files = ((_png, 2, 3), (_png, 3, 2), (_bmp, 4, 5), (_pnm, 1, 2))
    return in_turn(Case(np.frombuffer(encode(s.data((h, w, 3))), np.uint8)) for encode, h, w in files)


@recipe("ImageDecoder")
def large(s: Subject) -> Iterator[Case]:
    """A side may be longer than one byte can count."""
    for name, encode, shape in (("wide_png", _png, (5, 263, 3)), ("tall_bmp", _bmp, (263, 5, 3))):
        stream = np.frombuffer(encode(s.repeating(shape, s.data)), np.uint8)
        yield Case(stream, pixel_format="BGR").named(name).large()
