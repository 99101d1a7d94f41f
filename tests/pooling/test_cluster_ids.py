"""HuBERT's .km files, as sidecars and as the ids to merge by."""

import itertools

import numpy as np
import pytest

import tensormill
from tests.support import data

LINES = ["1 1 2", "3 3 3 3", "4 5 5 4 4"]
QUICK = {"workers": 1, "no_report": True}


@pytest.fixture
def speech(tmp_path):
    return data.speech(tmp_path / "in", [3, 4, 5])


def write(path, lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))


def in_parts(speech):
    frames = np.load(speech / "train.npy")
    (speech / "train.npy").unlink()
    (speech / "train.lengths").unlink()
    for rank, (part, lengths) in enumerate([(frames[:7], [3, 4]), (frames[7:], [5])]):
        np.save(speech / f"train_{rank}_2.npy", part)
        write(speech / f"train_{rank}_2.len", lengths)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["1 1 2 2 0 0"], "it ends after line 1, but there are 3 utterances"),
        ([*LINES, "6"], "line 4 is beyond"),
        ([*LINES[:2], "4 5"], "line 3 has 2 cluster ids, but its utterance has 5 frames"),
        (["1 1 ?", *LINES[1:]], "line 1: '?'"),
    ],
)
def test_a_sidecar_that_disagrees_is_named(speech, tmp_path, cli, lines, message):
    write(speech / "train.km", lines)
    for command in ("validate", "pool"):
        ran = cli(command, speech, "--out", tmp_path / command, "--no-report", "--workers=1", expect=65)
        assert f"train.km: {message}" in ran.out + ran.err


@pytest.mark.parametrize("ids_per_frame", [1, 2])
def test_ids_are_copied_only_while_they_match(speech, tmp_path, ids_per_frame):
    write(speech / "train.km", [" ".join([line] * ids_per_frame) for line in LINES])
    tensormill.validate(speech, tmp_path / "before", strict=True, **QUICK)
    tensormill.pool(speech, tmp_path / "out", subsample_rate=1, device="cpu", **QUICK)
    assert (tmp_path / "out/train.km").read_bytes() == (speech / "train.km").read_bytes()
    tensormill.pool(speech, tmp_path / "out", device="cpu", **QUICK)
    assert not (tmp_path / "out/train.km").exists()
    assert "Left out: 'train.km'" in str(data.read_json(tmp_path / "out/train.manifest.json")["warnings"])


def test_joined_ids_must_agree_with_their_parts(speech, tmp_path):
    in_parts(speech)
    for stem, lines in {"train": LINES, "train_0_2": LINES[:2], "train_1_2": ["4 5 5 4 9"]}.items():
        write(tmp_path / f"ids/{stem}.km", lines)
    with pytest.raises(tensormill.DataError, match=r"train\.km: line 3 differs from its line in train_1_2\.km"):
        tensormill.pool(speech, tmp_path / "out", cluster_dir=tmp_path / "ids", device="cpu", **QUICK)


@pytest.mark.parametrize(
    ("parts", "files"),
    [
        (False, {"train": LINES}),
        (False, {"train_0_1": LINES}),
        (False, {"train_0_2": [LINES[0], ""], "train_1_2": LINES[1:]}),
        (True, {"train": LINES}),
        (True, {"train": LINES, "train_0_2": LINES[:2], "train_1_2": LINES[2:]}),
        (True, {"train_0_2": LINES[:2], "train_1_2": LINES[2:]}),
    ],
)
def test_runs_of_km_ids_are_merged(speech, tmp_path, cli, parts, files):
    frames = np.load(speech / "train.npy")
    expected = [frames[start:stop].mean(0) for start, stop in itertools.pairwise([0, 2, 3, 7, 8, 10, 12])]
    if parts:
        in_parts(speech)
    for stem, lines in files.items():
        write(tmp_path / f"labels/{stem}.km", lines)
    options = ["--pooling", "mean", "--unit-size=40", "--workers=1", "--device=cpu", "--no-report"]
    cli("pool", speech, "--cluster-dir", tmp_path / "labels", "--out", tmp_path / "out", *options)
    np.testing.assert_allclose(np.load(tmp_path / "out/train.npy"), expected, atol=1e-5)
    assert (tmp_path / "out/train.lengths").read_text() == "2\n1\n3\n"


def test_each_part_is_checked_and_needed(speech, tmp_path):
    in_parts(speech)
    write(speech / "train_0_2.km", LINES[:2])
    with pytest.raises(tensormill.DataError, match=r"train_1_2\.km: this part is missing"):
        tensormill.pool(speech, tmp_path / "out", cluster_dir=speech, device="cpu", **QUICK)
    write(speech / "train_1_2.km", LINES[1:])
    with pytest.raises(tensormill.DataError, match=r"train_1_2\.km: line 2 is beyond"):
        tensormill.validate(speech, tmp_path / "out", **QUICK)


def test_a_further_dataset_in_a_subfolder_is_named_as_one(speech, tmp_path):
    in_parts(data.speech(speech / "mfcc", [3, 4, 5], width=39))
    tensormill.validate(speech, tmp_path / "out", **QUICK)
    assert "a dataset of its own" in (tmp_path / "out/validation.json").read_text()
