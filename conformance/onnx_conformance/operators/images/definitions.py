"""Decoding of image files, which is left to Pillow."""

import io
from typing import TYPE_CHECKING

import numpy as np

from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.operators.registry import operator
from onnx_conformance.values import Array

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

_FORMATS = ("BMP", "JPEG", "JPEG2000", "TIFF", "PNG", "WEBP", "PPM")
_EIGHT_BIT_OPAQUE_MODES = ("1", "L", "P", "RGB")
_CHANNELS = {"RGB": [0, 1, 2], "BGR": [2, 1, 0], "Grayscale": [0]}


@operator("ImageDecoder", 20)
def image_decoder(stream: Array, *, pixel_format: str) -> Array:
    from PIL import Image  # only here, so that no other operator pays for the import

    if pixel_format not in _CHANNELS:
        raise ValueError(f"pixel_format is {pixel_format!r}, but must be one of {', '.join(_CHANNELS)}")
    channels = _CHANNELS[pixel_format]
    try:
        with Image.open(io.BytesIO(stream.tobytes()), formats=_FORMATS) as image:
            colour = image.convert("RGB")
            is_plain = image.mode in _EIGHT_BIT_OPAQUE_MODES and not image.has_transparency_data
            open_question("image-conversions", not is_plain or _may_be_lossy(image, stream.tobytes()))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        open_question("image-undecodable")
        return np.zeros((0, 0, len(channels)), np.uint8)
    pixels = np.asarray(colour)
    if pixel_format == "Grayscale":
        open_question("image-conversions", pixels != pixels[..., :1])
        return np.array(colour.convert("L"))[..., None]
    return np.asarray(pixels[..., channels])


def _may_be_lossy(image: "ImageFile", file: bytes) -> bool:
    if image.format == "WEBP":
        return file[12:16] != b"VP8L"
    return image.format in ("JPEG", "MPO", "JPEG2000") or "jpeg" in str(image.info.get("compression"))
