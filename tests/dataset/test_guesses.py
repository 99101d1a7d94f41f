"""Finding the main array and its channel axis from a few headers."""

import numpy as np
import pytest

from tensormill import UsageError
from tensormill.dataset import choosing, guesses
from tests.support import mixed
from tests.support.mixed import noise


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
        ([(4, 32, 32), (1, 4, 32, 32)], -3),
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
        ([(3, 5), (4, 6)], None),
    ],
)
def test_the_channel_axis(shapes, axis):
    found = guesses.channel_axis(shapes)
    assert (found and found.axis) == axis
    assert found is None or str(list(shapes[0])) in found.why


def test_a_tables_rows_are_never_its_channels():
    assert guesses.channel_axis([(16, 4, 4)], counts_rows=True) != guesses.channel_axis([(16, 4, 4)])
    assert guesses.channel_axis([(16, 4, 8, 8)], counts_rows=True).axis == 1


@pytest.mark.parametrize(
    ("fields", "main"),
    [
        ({"size": np.arange(2), "z_flipped": noise(4, 8, 8), "z": noise(4, 8, 8)}, "z"),
        ({"alpha_mask": noise(64, 64), "latents": noise(4, 8, 8)}, "latents"),
        ({"t5": noise(512, 64), "latents": noise(4, 8, 8)}, "latents"),
        ({"ids": np.arange(900), "hidden": noise(9, 16), "pooled": noise(16)}, "hidden"),
        ({"state": noise(9, 8), "actions": noise(9, 7)}, None),
    ],
)
def test_the_main_field(fields, main):
    assert guesses.main_field(fields) == main


def test_a_folders_main_key_and_axis(tmp_path):
    for n, (h, w) in enumerate([(8, 8), (6, 10), (8, 8)]):
        latents = {f"latents_{h}x{w}": noise(4, h, w), f"latents_flipped_{h}x{w}": noise(4, h, w)}
        mixed.write(tmp_path, {f"{n}_sd.npz": latents, f"{n}_sd_te.npz": {"t5": noise(99, 64), "pooled": noise(64)}})
    key, why = choosing.main_key([str(tmp_path)])
    assert (key, repr(key) in why) == ("latents_[0-9]*", True)
    assert choosing.channel_axis([str(tmp_path)], [key]).axis == 0


def test_labels_in_a_second_folder_do_not_hide_the_axis(tmp_path):
    mixed.write(tmp_path, {f"x/{n}.npy": noise(1, 4, 8, 8) for n in range(3)})
    mixed.write(tmp_path, {f"y/{n}.npy": np.array([n]) for n in range(3)})
    assert choosing.main_key([str(tmp_path)]).key is None
    assert choosing.channel_axis([str(tmp_path)]).axis == 1


def test_it_asks_when_it_cannot_tell(tmp_path):
    mixed.write(tmp_path, {"0.npz": {"a": noise(8, 8, 8), "b": noise(8, 8, 8)}})
    with pytest.raises(UsageError, match="no array is clearly the main one: 'a', 'b'"):
        choosing.main_key([str(tmp_path)])
    with pytest.raises(UsageError, match=r"\[8, 8, 8\]. Give latents_axis"):
        choosing.channel_axis([str(tmp_path)], ["a"], option="latents_axis")
