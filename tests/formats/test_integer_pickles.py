import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensormill.formats.pickles import parser
from tensormill.formats.pickles.parser import pairs_by_integer


@pytest.mark.parametrize("protocol", [4, 5])
@pytest.mark.parametrize("count", [0, 1, 2, 1000, 1001, 60_000])
def test_plain_dicts_take_the_quick_way(count, protocol):
    numbers = np.random.default_rng(0).integers(-(2**31), 2**31, (count, 3)) >> np.arange(count)[:, None] % 32
    saved = {token: (start, length) for token, (_, start, length) in enumerate(numbers.tolist(), -5)}
    assert pairs_by_integer(pickle.dumps(saved, protocol)) == saved


@pytest.mark.parametrize("value", [{1: (2, 2**40)}, {1: [2, 3]}, {(1, 2): (3, 4)}, {1: (2, print)}, [1], {1: (2, 3.0)}])
def test_anything_else_is_left_to_the_parser(value):
    assert pairs_by_integer(pickle.dumps(value)) is None


@given(st.integers(0, 30), st.integers(0, 3), st.binary(max_size=3))
def test_damage_never_gives_another_answer_than_the_parsers(at, removed, inserted):
    data = pickle.dumps({1: (0, 300), 70_000: (300, 2)})
    data = data[:at] + inserted + data[at + removed :]
    found = pairs_by_integer(data)
    assert found is None or found == parser.parse_whole("x", data).value
