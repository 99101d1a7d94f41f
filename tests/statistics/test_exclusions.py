"""`stats --exclude-from`, down to one sample of a file."""

import numpy as np
import pytest

from tensormill.distributions import counted_files
from tests.statistics import robots
from tests.support import data, mixed
from tests.support.mixed import check, noise, rows_of

ARRAYS = [noise(3 + n, 4) for n in range(4)]
CUBES = noise(4, 3, 4)


@pytest.fixture
def without(tmp_path, count):
    def run(names, *options):
        (tmp_path / "list.txt").write_text("\n".join(names))
        return count("--exclude-from", tmp_path / "list.txt", *options)

    return run


def _speech(folder, cli):
    data.speech(folder, [len(array) for array in ARRAYS])
    np.save(folder / "train.npy", np.vstack(ARRAYS))


def _pack(folder, cli):
    mixed.write(folder.parent / "raw", {f"{n}.npy": cube for n, cube in enumerate(CUBES)})
    cli("pack", folder.parent / "raw", "--out", folder, "--workers", 1)


def _files(files):
    return lambda folder, cli: mixed.write(folder, files)


LAYOUTS = {
    "file": (_files({f"{n}.npy": array for n, array in enumerate(ARRAYS)}), "{}.npy", ARRAYS),
    "entry": (_files({"a.hdf5": {f"{n}/x": array for n, array in enumerate(ARRAYS)}}), "a.hdf5#{}", ARRAYS),
    "row": (_files({"a.npy": CUBES}), "a.npy#{}", CUBES),
    "ragged row": (_files({"a.parquet": {"x": [array.tolist() for array in ARRAYS]}}), "a.parquet#{}", ARRAYS),
    "utterance": (_speech, "train.npy#{}", ARRAYS),
    "packed": (_pack, "{}.npy", CUBES),
    "episode": (
        lambda folder, cli: robots.write(folder, [{"action": array} for array in ARRAYS], per_file=4),
        "data/chunk-000/file-000.parquet#{}",
        ARRAYS,
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_sample_is_left_out_and_comes_back(tmp_path, cli, without, layout):
    make, name, samples = LAYOUTS[layout]
    make(tmp_path / "in", cli)
    options = ["--key", "action"] if layout == "episode" else ["--axis", -1]
    for gone, more in (([1], []), ([0, 3], ["--unit-size", 100]), ([2], [])):
        stats, _ = without(map(name.format, gone), *options, *more)
        check(stats, rows_of([sample for n, sample in enumerate(samples) if n not in gone]))
        assert stats["samples"] == 4 - len(gone)


def test_a_rerun_keeps_the_counts_of_files_whose_exclusions_stay(tmp_path, without, count):
    recorded, names = (
        robots.episodes([3, 4, 5, 6, 7, 8]),
        [f"data/chunk-000/file-00{n}.parquet#{2 * n}" for n in range(3)],
    )
    options = ["--key", "action", "--horizon", 2]
    robots.write(tmp_path / "in", recorded[:4], per_file=2)
    without(names[:1], *options)
    robots.write(tmp_path / "in", recorded, per_file=2)
    stats, said = without(names[::2], *options)
    check(stats, robots.chunk_rows([recorded[n] for n in (1, 2, 3, 5)], 2))
    assert (stats["samples"], "Reused the earlier counts of 2 files" in said) == (4, True)
    files, contents = (counted_files.identities_in(str(tmp_path / "out"), own) for own in ("counted", "contents"))
    assert (len(files), len(np.intersect1d(files, contents))) == (3, 1)
    check(count(*options).stats, robots.chunk_rows(recorded, 2))


def test_a_validations_bad_row_costs_only_that_row(tmp_path, cli, count):
    rows = noise(6, 4)
    mixed.write(
        tmp_path / "in",
        {"a.npy": np.where(np.arange(6)[:, None] == 2, [np.nan, 9, 9, 9], rows), "b.npy": rows.astype(float)},
    )
    cli("validate", tmp_path / "in", "--batched", "--out", tmp_path / "checked", "--workers", 1, expect=65)
    stats, _ = count("--exclude-from", tmp_path / "checked/validation.json")
    check(stats, np.vstack([np.delete(rows, 2, axis=0), rows]))
