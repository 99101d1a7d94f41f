"""Cluster ids must fit their utterances, at any rate, in parts, and in subfolders."""

import numpy as np
import pytest

from tests.support import data
from tests.validation.caches import named

SAMPLES = np.random.default_rng(0).integers(2_000, 200_000, 24)
FRAMES = (SAMPLES - 400) // 320 + 1
COUNTS = {
    "the same model": FRAMES,
    "MFCCs": (SAMPLES - 400) // 160 + 1,
    "centred windows": SAMPLES // 160 + 1,
    "a codec at 75 Hz": -(-SAMPLES * 3 // 640),
    "every other frame": -(-FRAMES // 2),
}


@pytest.fixture
def speech(tmp_path):
    return data.speech(tmp_path / "in", FRAMES.tolist(), width=2)


def label(path, counts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("7 " * count + "\n" for count in counts))


@pytest.mark.parametrize("counts", COUNTS.values(), ids=COUNTS)
def test_ids_pass_at_any_rate_but_not_in_the_wrong_order(speech, validate, counts):
    label(speech / "train.km", counts)
    assert validate(speech)["problems"] == []
    shards = np.split(counts, 12)
    label(speech / "train.km", np.concatenate([shards[rank] for rank in sorted(range(12), key=str)]))
    assert named(validate(speech, expect=65), speech) == [("bad-lengths", "train.km")]


@pytest.mark.parametrize(
    ("counts", "line"),
    [(2 * FRAMES - 30 * (np.arange(24) == 4), 5), (FRAMES - (np.arange(24) > 2), 4), (0 * FRAMES, 1)],
)
def test_the_first_wrong_line_is_named(speech, validate, counts, line):
    label(speech / "train.km", counts)
    assert validate(speech, expect=65)["problems"][0]["message"].startswith(f"line {line} has")


def test_every_part_is_wanted(speech, validate):
    for rank, counts in enumerate(np.split(FRAMES, 3)):
        label(speech / f"train_{rank}_3.km", counts)
    assert validate(speech)["problems"] == []
    (speech / "train_1_3.km").unlink()
    assert named(validate(speech, expect=65), speech) == [("missing-file", "train_1_3.km")]


def test_ids_in_a_subfolder_are_checked_unless_they_are_another_datasets(speech, validate):
    label(speech / "CLUS128/train.src", FRAMES)
    label(data.speech(speech / "other", [9]) / "CLUS128/train.src", [9])
    assert validate(speech)["errors"] == 0
    label(speech / "CLUS128/train.src", FRAMES[::-1])
    assert ("bad-lengths", "CLUS128/train.src") in named(validate(speech, expect=65), speech)
    assert validate(speech, "--exclude", "*.src")["errors"] == 0
