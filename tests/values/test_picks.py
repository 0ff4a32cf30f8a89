import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onnx_conformance.values.raw import to_raw
from onnx_conformance.values.stored import load_value, store_value
from onnx_conformance.values.types import BY_NAME


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.tuples(st.integers(1, 90), st.integers(1, 9)), min_size=1, max_size=3),
    st.sampled_from(["float32", "bfloat16", "int4", "bool", "complex64"]),
    st.integers(0, 99),
)
def test_compact_form_keeps_every_bit(axes, name, seed):
    rng = np.random.default_rng(seed)
    base = rng.integers(-7, 8, [period for _, period in axes]).astype(BY_NAME[name].dtype)
    tensor = base[np.ix_(*(np.arange(n) % period for n, period in axes))]
    tensor.flat[rng.integers(tensor.size)] = 0
    back = load_value(json.loads(json.dumps(store_value(tensor, compact=True))))
    assert (back.dtype, back.shape, to_raw(back)) == (tensor.dtype, tensor.shape, to_raw(tensor))


def test_long_axis_with_one_odd_element_takes_a_few_picks():
    tensor = np.resize(np.array([0.0, -0.0, np.nan], np.float32), 70_001)
    tensor[40_000] = 5
    stored = store_value(tensor, compact=True)
    assert len(json.dumps(stored)) < 150
    assert to_raw(load_value(stored)) == to_raw(tensor)


def test_tensor_that_does_not_repeat_is_stored_whole():
    assert store_value(np.arange(999), compact=True).keys() == {"tensor"}


def test_picks_that_would_fill_the_memory_are_refused_though_another_axis_is_empty():
    base = store_value(np.zeros((1, 1), np.float32))["tensor"]
    with pytest.raises(ValueError, match="more than 268435456 elements"):
        load_value({"base": base, "picks": [[], [0, [1, 2**50]]]})
