import io

import numpy as np
import pytest
from PIL import Image

from tests.operators.single_node import run

PIXELS = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)


def decoded(file_format, **options):
    file = io.BytesIO()
    Image.fromarray(PIXELS).save(file, file_format, **options)
    (pixels,), context = run("ImageDecoder", np.frombuffer(file.getvalue(), np.uint8))
    return pixels, context.questions


@pytest.mark.parametrize(("file_format", "options"), [("WEBP", {"lossless": True}), ("TIFF", {})])
def test_lossless_files_are_decided(file_format, options):
    pixels, questions = decoded(file_format, **options)
    assert np.array_equal(pixels, PIXELS)
    assert not questions


@pytest.mark.parametrize(
    ("file_format", "options"), [("JPEG", {}), ("WEBP", {}), ("TIFF", {"compression": "jpeg"})]
)
def test_lossy_files_are_an_open_question(file_format, options):
    assert "image-conversions" in decoded(file_format, **options)[1]
