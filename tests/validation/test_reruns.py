"""A rerun reads only new and changed files, and finds what a run from nothing finds."""

import shutil

import numpy as np
import pytest

import tensormill
from tensormill.steps.validation import scan
from tests.support import data
from tests.validation.caches import Draw, named, write

draw = Draw()


@pytest.fixture
def opened(monkeypatch):
    """The files that workers have read since it was last cleared."""
    uris, check_each, scan_utterances = [], scan.Scanner.check_each, scan._scan_utterances

    def noting(scanner, files):
        uris.extend(entry.uri for entry in files)
        return check_each(scanner, files)

    monkeypatch.setattr(scan.Scanner, "check_each", noting)
    monkeypatch.setattr(scan, "_scan_utterances", lambda part: uris.append(part.file.uri) or scan_utterances(part))
    return uris


def latents(count):
    return {f"{2 * index:03}.npy": draw(4, 4, 4) for index in range(count)}


@pytest.mark.parametrize("unit_size", [1000, 1 << 20])
def test_added_changed_and_removed_files(tmp_path, validate, opened, unit_size):
    files = latents(12) | {"004.npy": draw(4, 4, 4) * np.nan, "006.npy": draw(4, 4, 4) * 0, "008.npy": b""}
    folder = write(tmp_path / "in", files)
    validate(folder, "--unit-size", 1500, expect=65)
    changes = {"001.npy": files["020.npy"], "010.npy": draw(3, 4, 4), "099.npy": files["000.npy"]}
    (write(folder, changes) / "012.npy").unlink()
    opened.clear()
    found = validate(folder, "--unit-size", unit_size, expect=65)
    assert opened == [f"{folder}/{name}" for name in changes]
    assert named(found, folder) == [
        ("all-zero", "006.npy"),
        ("duplicate", "020.npy"),
        ("duplicate", "099.npy"),
        ("empty", "008.npy"),
        ("non-finite", "004.npy"),
        ("wrong-shape", "010.npy"),
    ]
    summary = data.read_json(tmp_path / "out/manifest.json")["summary"]
    assert summary.endswith("Reused the checks of 10 unchanged files, and read 3.")
    validate(folder, "--unit-size", unit_size, expect=65, out="afresh")
    assert data.contents(tmp_path / "out") == data.contents(tmp_path / "afresh")


def test_old_files_are_judged_again_by_the_new_majority(tmp_path, validate):
    folder = write(tmp_path / "in", {"old.npy": draw(5, 8, dtype="f2")})
    validate(folder)
    assert named(validate(write(folder, {f"{n}.npy": draw(5, 8) for n in range(4)}), expect=65), folder) == [
        ("wrong-dtype", "old.npy")
    ]


def test_a_new_class_shifts_the_targets_of_old_files(tmp_path, validate, opened):
    root = data.class_folders(tmp_path / "in", 2, classes=("ant", "cat"), splits=["train"])
    validate(root)
    data.sample(root / "train/bee/0.npz", draw(4, 3, 2), 1)
    opened.clear()
    assert named(validate(root, expect=65), root) == [("wrong-label", f"train/cat/{n}.npz") for n in range(2)]
    assert opened == [f"{root}/train/bee/0.npz"]


def test_only_options_that_change_the_reading_read_again(tmp_path, validate, opened):
    folder = write(tmp_path / "in", {f"{n}.npz": {"x": draw(3, 4), "y": draw(3) * np.inf} for n in range(3)})
    validate(folder, "--key", "x")
    opened.clear()
    assert validate(folder, "--key", "x", "--shape", "3,5", expect=65)["counts"] == {"wrong-shape": 3}
    assert opened == []
    assert validate(folder, expect=65)["counts"] == {"non-finite": 3}


@pytest.mark.parametrize("harm", [lambda path: data.flip_byte(path, 200), lambda path: path.unlink()])
def test_damaged_saved_checks_are_not_used(tmp_path, validate, opened, harm):
    folder = write(tmp_path / "in", latents(4))
    validate(folder)
    harm(tmp_path / "out/files.bin")
    opened.clear()
    assert validate(write(folder, {"001.npy": draw(4, 4, 4)}), "--strict")["files"] == len(opened) == 5


def test_only_a_new_split_of_speech_is_read(tmp_path, validate, opened):
    folder = data.speech(tmp_path / "in", [30, 20])
    np.save(folder / "train.npy", np.full((50, 4), np.nan, np.float32))
    validate(folder, expect=65)
    opened.clear()
    found = validate(data.speech(folder, [5], split="valid"), expect=65)
    assert (named(found, folder), opened) == ([("non-finite", "train.npy")] * 2, [f"{folder}/valid.npy"])


def test_a_rerun_in_a_bucket(tmp_path, faulty_gcs, opened):
    folder, root = write(tmp_path / "in", latents(5)), faulty_gcs.root
    tensormill.validate(data.upload(folder, f"{root}/in"), f"{root}/out", workers=1, no_report=True)
    (tmp_path / "more").mkdir()
    shutil.copy(folder / "000.npy", tmp_path / "more/001.npy")
    opened.clear()
    tensormill.validate(data.upload(tmp_path / "more", f"{root}/in"), f"{root}/out", workers=1, no_report=True)
    assert opened == [f"{root}/in/001.npy"]
    assert data.read_json(f"{root}/out/validation.json")["counts"] == {"duplicate": 1}
