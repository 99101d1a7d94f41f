"""Which axis holds the channels, and which lengths are then errors."""

import pytest

from tensormill.dataset.describe.shapes import axes_of
from tensormill.dataset.schema import fits


@pytest.mark.parametrize(
    ("shapes", "axis"),
    [
        ([(4, 8, 8)], 0),
        ([(8, 4, 4)], 0),
        ([(4, 64, 96)], 0),
        ([(4, 64, 64), (4, 48, 80), (4, 80, 48)], 0),
        ([(16, 64, 64), (16, 64, 96)], 0),
        ([(768, 16, 16)], 0),
        ([(3, 480, 640)], 0),
        ([(4, 4, 8)], 0),
        ([(1, 4, 32, 32)], 1),
        ([(1000, 32, 16, 16), (417, 32, 16, 16)], 1),
        ([(10, 8, 4, 4), (4, 8, 4, 4)], 1),
        ([(16, 21, 60, 104)], 0),
        ([(16, 1, 64, 64)], 0),
        ([(16, 4, 32, 32), (16, 8, 32, 32)], 0),
        ([(13, 16, 60, 90)], 1),
        ([(1, 16, 9, 30, 52), (1, 16, 5, 52, 30)], 1),
        ([(8, 16, 21, 32, 32)], 1),
        ([(80, 311), (80, 402)], 0),
        ([(1, 80, 311), (1, 80, 402)], 1),
        ([(512,)], -1),
        ([(77, 768)], -1),
        ([(256, 256)], -1),
        ([(311, 80), (402, 80)], -1),
        ([(1, 77, 768)], -1),
        ([(16, 256, 1024)], -1),
        ([(12, 31, 64), (12, 50, 64)], None),
        ([(12, 31, 768), (12, 50, 768)], -1),
        ([(32, 32, 4)], -1),
        ([(64, 96, 4)], -1),
        ([(9, 4, 4, 3)], -1),
        ([(16, 16, 768)], -1),
        ([(14, 14, 32)], -1),
        ([(50, 224, 224, 3)], -1),
        ([(64, 64, 4), (48, 80, 4)], -1),
        ([(16, 16, 16)], None),
        ([(16, 8, 32, 32)], None),
        ([(1, 28, 28)], None),
        ([(5, 6, 7)], None),
    ],
)
def test_the_channel_axis(shapes, axis):
    axes = axes_of(shapes)
    assert axes.channels == axis
    assert all(fits(shape, axes.shape) for shape in shapes)


@pytest.mark.parametrize(
    "shapes",
    [
        [(20, 16)] * 3 + [(7, 16)],
        [(4, 8, 8)] * 9 + [(4, 6, 10)],
        [(100, 8, 8)] * 9 + [(30, 8, 8)],
        [(8, 8, 3)] * 5 + [(6, 10, 3)],
        [(length,) for length in range(10, 16)],
        [(80, 100), (80, 131)],
        [(16_000,), (24_000,), (32_000,)] * 3,
        [(80, 200), (80, 320), (80, 408), (80, 512)] * 2,
        [(80, 300)] * 12 + [(80, 133), (80, 211)],
        [(1, 9, 300)] * 12 + [(1, 9, 133), (1, 9, 211)],
        [(1600,)] * 12 + [(1330,), (211,)],
        [(4, 6, 6)] * 5 + [(4, 4, 9), (4, 9, 4), (4, 5, 7)],
        [(frames, 22, 3) for frames in (16, 9, 40)],
    ],
)
def test_lengths_that_vary_are_healthy(shapes):
    assert all(fits(shape, axes_of(shapes).shape) for shape in shapes)


@pytest.mark.parametrize("odd_files", [1, 2, 5, 8, 11])
@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ((20, 16), (20, 17)),
        ((20, 16), (1, 20, 16)),
        ((4, 8, 8), (16, 8, 8)),
        ((4, 8, 8), (8, 8, 8)),
        ((4, 8, 8), (5, 8, 8)),
        ((8, 8, 8), (16, 8, 8)),
        ((3, 48, 64), (4, 48, 64)),
        ((8, 8, 3), (8, 8, 4)),
        ((1, 77, 32), (1, 77, 48)),
        ((1, 4, 8, 8), (1, 16, 8, 8)),
        ((16,), (8,)),
    ],
)
def test_another_channel_count_is_an_error_in_any_number_of_files(usual, odd, odd_files):
    shape = axes_of([usual] * (12 - odd_files) + [odd] * odd_files).shape
    assert fits(usual, shape) != fits(odd, shape)


def test_a_tables_rows_are_never_its_channels():
    assert axes_of([(16, 4, 8, 8)], counts_rows=True).channels == 1
    assert axes_of([(16,)], counts_rows=True).flat
