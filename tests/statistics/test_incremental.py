"""Reruns that build on an earlier output, against runs from nothing and against numpy."""

import os
import shutil
from collections import Counter

import numpy as np
import pytest

import tensormill
from tensormill.distributions import state
from tensormill.formats.manifest import Manifest
from tensormill.steps.statistics import reuse
from tensormill.storage import LocalStore
from tests.support import data, mixed, twins

QUICK = {"workers": 1, "no_report": True, "bins": 32}


class Growing:
    """A folder that gains files, and the statistics that follow it."""

    def __init__(self, folder, monkeypatch):
        self.input, self.out, self._fresh = folder / "in", folder / "out", folder / "fresh"
        self.input.mkdir()
        self.rows, self.reads, self._random = {}, Counter(), np.random.default_rng(0)
        fetch = LocalStore.fetch

        def noting(store, entry):
            if entry.uri.startswith(f"{self.input}/"):
                self.reads[os.path.basename(entry.uri).removesuffix(".npy")] += 1
            return fetch(store, entry)

        monkeypatch.setattr(LocalStore, "fetch", noting)

    def add(self, names, dtype, scale=1):
        for name in names:
            self.rows[name] = (self._random.normal(size=(50, 20)) * scale).astype(dtype)
            np.save(self.input / f"{name}.npy", self.rows[name])

    def run(self, **options):
        """Returns the summary and how often each file was read whole. The outputs are checked."""
        self.reads.clear()
        tensormill.stats(self.input, self.out, **QUICK | options)
        reads = dict(self.reads)
        found = twins.check_stats(self.out, np.vstack([rows.astype(float) for rows in self.rows.values()]))
        shutil.rmtree(self._fresh, ignore_errors=True)
        fresh = data.read_json(f"{tensormill.stats(self.input, self._fresh, **QUICK | options)}/stats.json")
        for name in ("mean", "std", "overall"):
            assert found.pop(name) == pytest.approx(fresh.pop(name), rel=1e-12)
        assert found == fresh
        assert self.extreme_files(self.out) == self.extreme_files(self._fresh)
        return data.read_json(self.out / "manifest.json")["summary"], reads

    @staticmethod
    def extreme_files(out):
        return reuse.load(Manifest.load(str(out))).extreme_files


@pytest.fixture
def folder(tmp_path, monkeypatch):
    return Growing(tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("old", "new", "first_reads", "later_reads"),
    [
        (np.float16, np.float16, 1, {"c": 1}),
        (np.int8, np.float16, 1, {"c": 1}),
        (np.float32, np.float32, 2, {"b": 1, "c": 2, "d": 1}),
        (np.float16, np.float64, 1, {"b": 1, "c": 2, "d": 1}),
    ],
)
def test_added_files(folder, old, new, first_reads, later_reads):
    folder.add("bd", old, scale=9)
    assert folder.run()[1] == dict.fromkeys("bd", first_reads)
    folder.add("c", new, scale=11)
    summary, reads = folder.run()
    assert reads == later_reads
    assert "Reused the earlier counts of 2 files" in summary
    assert "1 new file." in summary
    assert folder.run() == (summary, {})
    folder.add("a", old)
    assert "Reused the earlier counts of 3 files" in folder.run()[0]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_other_exports_names_and_reports_read_no_data(folder, dtype):
    folder.add("ab", dtype)
    folder.run()
    for options in ({"export": "lerobot"}, {"export": "openpi", "name": "actions"}, {"no_report": False}):
        summary, reads = folder.run(**options)
        assert (reads, summary.endswith("and read no data.")) == ({}, True)
    for options in ({"bins": 7}, {"quantiles": 0.3}):
        assert folder.run(**options)[1] == ({} if dtype == np.float16 else {"a": 1, "b": 1})


@pytest.mark.parametrize("change", ["rewritten", "removed", "renamed", "excluded"])
def test_a_file_that_changes_or_goes_is_never_stale(folder, change):
    folder.add("abc", np.float16)
    folder.run()
    options, path = {}, folder.input / "b.npy"
    if change == "rewritten":
        folder.add("b", np.float16, scale=5)
        os.utime(path, ns=(1, 1))
    elif change == "renamed":
        path.rename(folder.input / "z.npy")
    else:
        del folder.rows["b"]
        options = {"exclude": "b.npy"} if change == "excluded" else path.unlink() or {}
    assert "not reused, because it counted 1 file since changed or removed" in folder.run(**options)[0]


def test_another_axis_is_not_reused(tmp_path):
    rows = np.random.default_rng(0).normal(size=(6, 6)).astype(np.float16)
    folder = data.save_all(tmp_path / "in", [rows])
    tensormill.stats(folder, tmp_path / "out", **QUICK)
    twins.check_stats(tensormill.stats(folder, tmp_path / "out", axis=0, **QUICK), rows.T)


def test_new_classes_and_ignored_files_leave_the_earlier_counts_valid(tmp_path):
    def add(name, numbers):
        files = {f"train/{name}/{name}{n}.npy": mixed.noise(4, 6, 6, seed=n).astype(np.float16) for n in numbers}
        mixed.write(tmp_path / "in", files)
        return list(files.values())

    arrays = add("ant", range(12))
    tensormill.stats(tmp_path / "in", tmp_path / "out", **QUICK)
    arrays += add("bee", range(12, 24))
    mixed.write(tmp_path / "in", {"Mean.npy": mixed.noise(7)})
    twins.check_stats(tensormill.stats(tmp_path / "in", tmp_path / "out", **QUICK), mixed.rows_of(arrays, 0))
    assert data.read_json(tmp_path / "out/manifest.json")["reused_files"] == 12


def test_counts_are_not_reused_when_another_field_becomes_the_main_one(tmp_path):
    mixed.write(tmp_path / "in", {f"labels/{n}.npy": np.full(4, 100, np.int16) for n in range(6)})
    tensormill.stats(tmp_path / "in", tmp_path / "out", **QUICK)
    features = {f"features/{n}.npy": mixed.noise(5, 4, seed=n) for n in range(6)}
    mixed.write(tmp_path / "in", features)
    twins.check_stats(tensormill.stats(tmp_path / "in", tmp_path / "out", **QUICK), mixed.rows_of(features.values()))


def test_a_schema_that_is_made_stricter_checks_the_counted_files_again(tmp_path):
    folder, schema = data.save_all(tmp_path / "in", [np.ones((5, 2), np.float16)]), tmp_path / "schema.json"
    text = '{"parts": [{"name": "a", "files": "{id}.npy", "fields": {"x": {"key": "", "dtype": "float16"}}}]}'
    schema.write_text(text)
    tensormill.stats(folder, tmp_path / "out", schema=schema, **QUICK)
    schema.write_text(text.replace("float16", "float32"))
    with pytest.raises(tensormill.DataError, match="is float16, not float32"):
        tensormill.stats(folder, tmp_path / "out", schema=schema, **QUICK)


def test_bad_and_empty_files_are_followed(folder):
    folder.add("ab", np.float16)
    (folder.input / "bad.npy").write_bytes(b"\x93NUMPY")
    for name in ("empty", "gone"):
        np.save(folder.input / f"{name}.npy", np.zeros((0, 20), np.float16))
    folder.run(on_bad="skip")
    with pytest.raises(tensormill.DataError, match=r"bad\.npy"):
        tensormill.stats(folder.input, folder.out, **QUICK)
    folder.add(["bad"], np.float16)
    (folder.input / "gone.npy").unlink()
    assert folder.run()[1] == {"bad": 1}


@pytest.mark.parametrize("name", [state.NAME, reuse.NAME])
def test_a_damaged_state_is_not_reused(folder, monkeypatch, name):
    monkeypatch.setattr("tensormill.distributions.counted_files._MOST_IN_MANIFEST", 0)
    folder.add("a", np.float16)
    folder.run()
    folder.add("b", np.float16)
    assert folder.run()[1] == {"b": 1}
    data.flip_byte(folder.out / name, 300)
    folder.add("c", np.float16)
    assert folder.run()[1] == dict.fromkeys("abc", 1)


def test_the_file_behind_each_extreme(folder):
    for names, dtype in (("ad", np.float16), ("be", np.float32), ("c", np.int8)):
        folder.add(names, dtype, scale=3)
    folder.rows["a"][7, 0], folder.rows["a"][8, 0] = np.inf, np.nan
    folder.rows["d"][3, 1] = folder.rows["b"][9, 1] = 99  # Of equals, the first by name.
    for name, rows in folder.rows.items():
        np.save(folder.input / f"{name}.npy", rows)
    tensormill.stats(folder.input, folder.out, unit_size=9000, **QUICK)
    names = sorted(folder.rows)
    values = np.ma.masked_invalid([folder.rows[name].astype(float) for name in names])
    expected = [values.min(axis=1).argmin(axis=0), values.max(axis=1).argmax(axis=0)]
    assert folder.extreme_files(folder.out) == [[[f"{folder.input}/{names[i]}.npy" for i in side] for side in expected]]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_the_state_gives_each_dimensions_counts(folder, dtype):
    folder.add("ab", dtype)
    folder.run()
    (feature,) = state.load(Manifest.load(str(folder.out)).entry(state.NAME))
    columns = np.vstack(list(folder.rows.values())).T[14:19]
    for column, (keys, counts) in zip(columns, feature.counts(range(14, 19)), strict=True):
        expected = np.sort(column) if feature.exact else np.sort(column).view(np.uint32) >> 16
        assert np.array_equal(np.repeat(keys, counts), expected)
