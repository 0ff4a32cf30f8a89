from itertools import combinations, product

import pytest

from onnx_conformance.recipes.pairs import pairs
from onnx_conformance.recipes.series import name_of

FACTORS = {name: ["", f"{name}1", f"{name}2"] for name in "abcdef"}


def is_valid(choice):
    return not (choice["a"] and choice["b"])


def meetings(choices):
    return {pair for choice in choices for pair in combinations(choice.items(), 2)}


@pytest.mark.parametrize("sample", [0, 500])
def test_few_valid_choices_hold_every_pair_that_any_valid_choice_has(sample):
    everything = (dict(zip(FACTORS, row, strict=True)) for row in product(*FACTORS.values()))
    chosen = list(pairs(FACTORS, is_valid, sample=sample))
    assert meetings(chosen) == meetings(filter(is_valid, everything))
    assert all(map(is_valid, chosen))
    assert len(chosen) < 25


def test_a_name_leaves_out_the_empty_levels():
    assert name_of({"a": "wide", "b": "", "c": "causal"}) == "wide_causal"
    assert name_of({"a": ""}) == "plain"
