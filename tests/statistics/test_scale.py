"""What keeps statistics cheap at size: the number of reads, and workers that add up their own units."""

import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch

import tensormill
from tensormill import DataError, TransientError
from tensormill.engine import chains
from tensormill.steps import step_named
from tensormill.steps.statistics import row_cache, tally
from tensormill.storage import FileSource, LocalStore, reading
from tests.support import data, twins

QUICK = {"workers": 1, "no_report": True, "bins": 32}
STEP = step_named("statistics")


def normal(rows, dims, dtype):
    return np.random.default_rng(0).normal(size=(rows, dims)).astype(dtype)


@pytest.fixture
def bytes_read(monkeypatch):
    """By URI. Every file counts as large, and so is read in ranges."""
    monkeypatch.setattr(reading, "WHOLE_FILE_BYTES", 0)
    counts, read, fetch = Counter(), FileSource._read, LocalStore.fetch

    def noting_read(source, offset, size):
        counts[source.uri] += size
        return read(source, offset, size)

    def noting_fetch(store, entry):
        counts[entry.uri] += entry.size
        return fetch(store, entry)

    monkeypatch.setattr(FileSource, "_read", noting_read)
    monkeypatch.setattr(LocalStore, "fetch", noting_fetch)
    return counts


def save(path, rows):
    torch.save(torch.from_numpy(rows), path) if path.suffix == ".pt" else np.savez(path, x=rows)
    return path


@pytest.mark.parametrize("name", ["a.pt", "a.npz"])
@pytest.mark.parametrize(("dtype", "reads"), [(np.float16, 1), (np.float32, 2)])
@pytest.mark.parametrize("unit_size", [300_000, 1 << 30])
def test_reads_of_a_large_file_too_wide_for_the_tables(
    tmp_path, monkeypatch, bytes_read, name, dtype, reads, unit_size
):
    monkeypatch.setattr(tally, "_TABLE_BYTES", 1 << 20)
    path = save(tmp_path / name, rows := normal(8000, 70, dtype))
    twins.check_stats(tensormill.stats(path, tmp_path / "out", unit_size=unit_size, **QUICK), rows)
    assert bytes_read[str(path)] / path.stat().st_size == pytest.approx(reads, abs=0.2)


@pytest.mark.parametrize("unit_size", [3000, 1 << 30])
def test_a_packs_checksums_cost_no_read_of_their_own(tmp_path, monkeypatch, bytes_read, unit_size):
    pack = Path(tensormill.pack(data.class_folders(tmp_path / "raw"), tmp_path / "pack", workers=1, no_report=True))
    shard, digest, digested = next(pack.glob("shard_*")), LocalStore.digest, []
    monkeypatch.setattr(LocalStore, "digest", lambda store, uri: digested.append(uri) or digest(store, uri))
    tensormill.stats(pack, tmp_path / "out", unit_size=unit_size, **QUICK)
    assert str(shard) not in digested
    data.flip_byte(shard, shard.stat().st_size - 9)
    with pytest.raises(DataError, match="its checksum is not the one in the manifest"):
        tensormill.stats(pack, tmp_path / "again", unit_size=unit_size, **QUICK)


@pytest.mark.parametrize("unit_size", [30_000, 1 << 30])
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_large_file_that_fails_its_checksum_late_is_left_out_whole(tmp_path, bytes_read, unit_size, dtype):
    folder = data.save_all(tmp_path / "in", [good := normal(100, 5, dtype)])
    data.flip_byte(save(folder / "large.npz", normal(9000, 5, dtype) + 50), 80_000)
    np.save(folder / "z.npy", good)
    with pytest.raises(DataError, match=r"large\.npz: corrupt"):
        tensormill.stats(folder, tmp_path / "out", unit_size=unit_size, **QUICK)
    out = tensormill.stats(folder, tmp_path / "out", unit_size=unit_size, on_bad="skip", **QUICK)
    found = twins.check_stats(out, np.vstack([good, good]))
    assert ([Path(item["file"]).name for item in found["skipped"]], found["files"]) == (["large.npz"], 2)


@pytest.mark.parametrize(("room", "reads"), [(1 << 30, 1), (0, 2)])
def test_decoded_rows_are_kept_for_pass_two_if_they_fit(tmp_path, monkeypatch, room, reads):
    monkeypatch.setattr(row_cache, "_MOST_BYTES", room)
    np.savez_compressed(path := tmp_path / "a.npz", x=(rows := normal(500, 3, np.float32)))
    fetched, fetch = [], LocalStore.fetch
    monkeypatch.setattr(LocalStore, "fetch", lambda store, entry: fetched.append(entry.uri) or fetch(store, entry))
    twins.check_stats(tensormill.stats(path, tmp_path / "out", **QUICK), rows)
    assert fetched.count(str(path)) == reads


@pytest.mark.parametrize("dtype", [np.float64, np.int64])
def test_timestamps_keep_their_exact_figures(tmp_path, dtype):
    offsets = np.random.default_rng(0).integers(0, 4000, (3000, 2))
    step = 2.0**-20 if dtype == np.float64 else 1
    rows = (1_700_000_000 + np.sort(offsets, axis=0) * step).astype(dtype)
    folder = data.save_all(tmp_path / "in", np.split(rows, 6))
    found = twins.check_stats(tensormill.stats(folder, tmp_path / "out", unit_size=9000, **QUICK), rows)
    assert found["std"] == pytest.approx(offsets.std(axis=0) * step, rel=1e-12)
    assert found["quantiles"]["0.01"] == np.quantile(rows, 0.01, axis=0).tolist()
    assert not found["warnings"]


@pytest.fixture
def planned(tmp_path):
    """A job of eight units, and the bytes that an unbroken run gives."""
    folder = data.save_all(tmp_path / "in", np.split(normal(800, 20, np.float32), 8))
    options = {"unit_size": 9000, "no_report": True, "bins": 32}
    expected = data.contents(tensormill.stats(folder, tmp_path / "clean", workers=1, **options))
    (job,) = STEP.plan(STEP.settings.checked(inputs=folder, out=tmp_path / "out", **options))
    return job, expected, lambda: data.contents(tensormill.stats(folder, tmp_path / "out", workers=1, **options))


def sums_of(job, name):
    return sorted(Path(job.work, f"{name}-sums").iterdir())


@pytest.mark.parametrize("workers", [1, 3])
def test_each_worker_leaves_one_sum_whatever_the_order(planned, monkeypatch, workers):
    job, expected, _ = planned
    for name in ("count", "histogram"):
        held = [{} for _ in range(workers)]
        for turn, index in enumerate(random.Random(workers).sample(range(8), 8)):
            monkeypatch.setattr(chains, "_held", held[turn % workers])
            STEP.work(name, job, index)
        assert len(sums_of(job, name)) == workers
        STEP.merge(name, [job])
    assert data.contents(job.folder) == expected


def test_a_worker_that_loses_a_unit_to_another_leaves_it_out(planned, monkeypatch):
    job, expected, finish = planned
    save_sum = chains.save

    def overtaken(task, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr(chains, "save", save_sum)
            patch.setattr(chains, "_held", {})
            STEP.work("count", job, task.index)
        save_sum(task, *arguments)

    STEP.work("count", job, 0)
    with monkeypatch.context() as patch:
        patch.setattr(chains, "save", overtaken)
        STEP.work("count", job, 1)
    STEP.work("count", job, 2)
    assert len(sums_of(job, "count")) == 2
    assert finish() == expected


@pytest.mark.parametrize("name", ["count", "histogram"])
@pytest.mark.parametrize("harm", ["flipped", "removed", "result removed"])
def test_a_damaged_sum_is_redone(planned, name, harm):
    job, expected, finish = planned
    for each in ("count", "histogram")[: 1 + (name == "histogram")]:
        for index in range(8):
            STEP.work(each, job, index)
        if each != name:
            STEP.merge(each, [job])
    (path,) = sums_of(job, name)
    if harm == "flipped":
        data.flip_byte(path, path.stat().st_size // 2)
    else:
        (path if harm == "removed" else Path(job.result_uri(name, 3))).unlink()
    with pytest.raises(TransientError, match="damaged"):
        finish()
    assert finish() == expected
