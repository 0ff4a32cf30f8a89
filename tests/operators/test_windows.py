"""Convolution, pooling, resizing, sampling and normalisation, against hand-worked values and PyTorch."""

import numpy as np
import pytest

from onnx_conformance.arithmetic.enclosures import Enclosure
from tests.operators.single_node import evaluate, floats, run

RNG = np.random.default_rng(7)


def noise(*shape):
    return floats(RNG.uniform(-1, 1, shape))


def test_conv_does_not_mirror_its_kernel_and_conv_transpose_does():
    x, w = floats([[[1, 2, 3]]]), floats([[[1, 10]]])
    assert evaluate("Conv", x, w).tolist() == [[[21, 32]]]
    assert evaluate("ConvTranspose", x, w).tolist() == [[[1, 12, 23, 30]]]


def test_same_padding_puts_the_odd_element_on_the_named_side():
    x, w = floats([[[1, 2, 3]]]), floats([[[1, 10]]])
    assert evaluate("Conv", x, w, auto_pad="SAME_UPPER").tolist() == [[[21, 32, 3]]]
    assert evaluate("Conv", x, w, auto_pad="SAME_LOWER").tolist() == [[[10, 21, 32]]]


def test_only_a_pointwise_conv_of_whole_numbers_is_exact():
    x = floats([[[1, 2, 3]]])
    assert isinstance(evaluate("Conv", x, floats([[[5]]]), bounds=True), np.ndarray)
    result = evaluate("Conv", x, floats([[[1, 10]]]), bounds=True)
    assert isinstance(result, Enclosure)
    assert np.all((result.upper > result.value) & (result.upper <= result.value + 0.25))


def test_conv_integer_pads_with_the_zero_point():
    x, w = np.uint8([[[12, 13]]]), np.uint8([[[1, 1]]])
    assert evaluate("ConvInteger", x, w, np.asarray(10, np.uint8), pads=[1, 1]).tolist() == [[[2, 5, 3]]]


def test_deform_conv_interpolates_at_its_offsets():
    result = evaluate("DeformConv", floats([[[0, 8, 16]]]), floats([[[1]]]), floats([[[0.25, -0.5, 5]]]))
    assert result.tolist() == [[[2, 4, 0]]]


def test_causal_conv_in_two_chunks_equals_one_call():
    x, w, options = noise(1, 2, 7), noise(2, 1, 3), {"opset": 29, "outputs": 2, "dilation": 2}
    (whole, _), _ = run("CausalConvWithState", x, w, **options)
    (first, state), _ = run("CausalConvWithState", x[..., :3], w, **options)
    (second, _), _ = run("CausalConvWithState", x[..., 3:], w, None, state, **options)
    np.testing.assert_allclose(np.concatenate([first, second], axis=2), whole, rtol=1e-6)


def test_max_pool_never_picks_the_padding():
    x = np.int8([[[-128, -7], [-3, -128]]])
    (values, indices), _ = run("MaxPool", x, outputs=2, kernel_shape=[2], pads=[1, 1])
    assert values.tolist() == [[[-128, -7, -7], [-3, -3, -128]]]
    assert indices.tolist() == [[[0, 1, 1], [2, 2, 3]]]


@pytest.mark.parametrize(("opset", "questions"), [(19, {"window-starts-in-padding"}), (22, set())])
def test_a_window_past_the_input_is_an_open_question_before_version_22(opset, questions):
    options = {"opset": opset, "kernel_shape": [1], "strides": [2], "ceil_mode": 1}
    (result,), context = run("AveragePool", floats([[[1, 2]]]), **options)
    assert (result.tolist(), context.questions) == ([[[1]]], questions)


def test_upsample_gives_the_example_of_its_text():
    result = evaluate("Upsample", floats([[[[1, 2], [3, 4]]]]), opset=1, height_scale=2.0, width_scale=2.0)
    assert result[0, 0].tolist() == [[1, 1, 2, 2], [1, 1, 2, 2], [3, 3, 4, 4], [3, 3, 4, 4]]


def test_nearest_resize_has_no_bound_where_rounding_decides_the_pixel():
    options = {"bounds": True, "nearest_mode": "floor", "coordinate_transformation_mode": "asymmetric"}
    assert run("Resize", floats([1, 2]), None, floats([3]), **options)[1].unbounded
    assert not run("Resize", floats([1, 2]), None, floats([4]), **options)[1].unbounded


def test_a_suppressed_box_suppresses_no_other():
    boxes, scores = floats([[[0, 0, 4, 4], [0, 1, 4, 5], [0, 3, 4, 7]]]), floats([[[3, 2, 1]]])
    result = evaluate("NonMaxSuppression", boxes, scores, np.asarray(9), floats(0.25))
    assert result.value.tolist() == [[0, 0, 0], [0, 0, 2]]


def test_the_bound_of_layer_normalization_holds_the_one_pass_variance():
    x = noise(50, 16) + floats(2)
    result = evaluate("LayerNormalization", x, floats(1), bounds=True)
    mean = x.mean(axis=1, keepdims=True)
    one_pass = (x - mean) / np.sqrt((x * x).mean(axis=1, keepdims=True) - mean * mean + floats(1e-5))
    assert np.all((result.lower <= one_pass) & (one_pass <= result.upper))
    coarse = one_pass.astype(np.float16)
    assert np.any((coarse < result.lower) | (coarse > result.upper))


X, GRID = noise(2, 4, 5, 6), noise(2, 3, 3, 2) * 3
AS_IN_TORCH = {
    "conv": (
        "Conv",
        (X, noise(6, 2, 2, 3), noise(6)),
        {"group": 2, "strides": [2, 1], "dilations": [2, 1], "pads": [1, 2, 1, 2]},
        lambda f, *operands: f.conv2d(*operands, (2, 1), (1, 2), (2, 1), 2),
    ),
    "conv_transpose": (
        "ConvTranspose",
        (X, noise(4, 3, 2, 3), noise(6)),
        {"group": 2, "strides": [2, 3], "pads": [1, 0, 1, 0], "output_padding": [1, 2]},
        lambda f, *operands: f.conv_transpose2d(*operands, (2, 3), (1, 0), (1, 2), 2),
    ),
    "col2im": (
        "Col2Im",
        (noise(2, 8, 12), np.array([5, 5]), np.array([2, 2])),
        {"dilations": [2, 1]},
        lambda f, x, *_: f.fold(x, (5, 5), (2, 2), (2, 1)),
    ),
    "average_pool": (
        "AveragePool",
        (X,),
        {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4, "ceil_mode": 1, "count_include_pad": 1},
        lambda f, x: f.avg_pool2d(x, 3, 2, 1, ceil_mode=True),
    ),
    "antialiased_cubic": (
        "Resize",
        (X, None, None, np.array([2, 4, 3, 4])),
        {"mode": "cubic", "antialias": 1, "exclude_outside": 1, "cubic_coeff_a": -0.5},
        lambda f, x, *_: f.interpolate(x, (3, 4), mode="bicubic", antialias=True),
    ),
    "reflected_cubic": (
        "GridSample",
        (X, GRID),
        {"mode": "cubic", "padding_mode": "reflection"},
        lambda f, x, grid: f.grid_sample(x, grid, "bicubic", "reflection", align_corners=False),
    ),
    "group_normalization": (
        "GroupNormalization",
        (X, noise(4), noise(4)),
        {"num_groups": 2},
        lambda f, x, scale, bias: f.group_norm(x, 2, scale, bias),
    ),
}


@pytest.mark.parametrize("name", AS_IN_TORCH)
def test_pytorch_lies_within_the_bounds(name):
    torch = pytest.importorskip("torch")
    op, inputs, attributes, other = AS_IN_TORCH[name]
    theirs = other(torch.nn.functional, *(x if x is None else torch.from_numpy(x) for x in inputs)).numpy()
    ours = evaluate(op, *inputs, bounds=True, **attributes)
    assert theirs.shape == ours.shape
    assert np.all((ours.lower <= theirs) & (theirs <= ours.upper))
    assert np.max(ours.upper - ours.lower) < 1e-3


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("Conv", (X, noise(2, 3, 1, 1)), {}, "4 channels in 1 groups do not fit"),
        ("Conv", (X, noise(2, 4, 1, 1)), {"kernel_shape": [2, 2]}, "kernel_shape .* is not that of weights"),
        ("MaxPool", (X,), {"kernel_shape": [2, 2], "strides": [0, 1]}, "strides must be 2 integers"),
        (
            "LpPool",
            (X,),
            {"kernel_shape": [2, 2], "pads": [1] * 4, "auto_pad": "VALID"},
            "cannot be used together",
        ),
        ("MaxUnpool", (floats([[[1]]]), np.array([[[2]]])), {"kernel_shape": [2]}, "an index lies outside"),
        ("Resize", (X, None, floats([1] * 4), np.array([1] * 4)), {}, "exactly one of scales and sizes"),
        ("GridSample", (X, GRID), {"mode": "bilinear"}, "'bilinear' .* is no way to sample"),
        ("RoiAlign", (X, floats([[0, 0, 1, 1]]), np.array([2])), {}, "outside a batch of 2"),
        ("GroupNormalization", (X, noise(2), noise(2)), {"num_groups": 2}, r"not \(4,\)"),
    ],
)
def test_invalid_operands_are_refused_by_name(op, inputs, attributes, message):
    with pytest.raises(ValueError, match=message):
        evaluate(op, *inputs, **attributes)
