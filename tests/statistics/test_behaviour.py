"""The original scripts' faults, bad files, exports and the report."""

import os
import re

import numpy as np
import pytest

from tensormill.steps.statistics.tally import Room
from tests.support import data, twins

RANDOM = np.random.default_rng(0)


@pytest.fixture
def stats(tmp_path, cli):
    def run(arrays, *options, expect=0, report=False):
        data.save_all(tmp_path / "in", arrays)
        ran = cli(
            "stats",
            tmp_path / "in",
            "--out",
            tmp_path / "out",
            "--workers",
            1,
            *["--no-report"] * (not report),
            *options,
            expect=expect,
        )
        assert (tmp_path / "out" / "stats.json").exists() == (not expect)
        return ran.err if expect else data.read_json(tmp_path / "out" / "stats.json")

    return run


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def test_one_outlier_leaves_the_quantiles_alone(stats):
    found = stats([normal(100_000, 1), np.float32([[1e6]])])
    assert (found["quantiles"]["0.01"][0], found["quantiles"]["0.99"][0]) == pytest.approx((-2.33, 2.33), abs=0.03)
    assert found["warnings"][0].startswith("Outlier-ridden: dimension 0.")


def test_quantiles_are_not_averaged_over_parts(stats):
    found = stats([np.linspace(0, 10, 900)[:, None], np.linspace(40, 50, 100)[:, None]], "--unit-size", 7400)
    assert found["quantiles"]["0.99"] == pytest.approx([48.991], abs=1e-3)


@pytest.mark.parametrize(
    "rows",
    [1 + normal(50_000, 2) / 10_000, (300 + normal(50_000, 2)).astype(np.float16), np.full((70_000, 2), 255, np.uint8)],
)
def test_the_deviation_neither_cancels_nor_overflows(stats, rows):
    assert stats([rows])["std"] == pytest.approx(rows.astype(float).std(0), rel=1e-12)


@pytest.mark.parametrize(("options", "counts"), [((), [2, 2, 2, 2]), (("--legacy-bins",), [3, 2, 2, 1])])
def test_the_last_bin(stats, tmp_path, options, counts):
    assert stats([np.arange(8)[:, None]], "--bins", 4, *options)["quantiles"]["0.5"] == [3.5]
    assert np.load(tmp_path / "out" / "histogram.npy").tolist() == [counts]


def test_legacy_bins_follow_the_original_in_float32(stats, tmp_path):
    stats([rows := normal(50_000, 3)], "--legacy-bins")
    low, high = rows.min(0), rows.max(0)
    bins = np.clip(np.floor((rows - low) * (4095 / np.maximum(high - low, 1e-12))), 0, 4095).astype(int)
    assert np.array_equal(np.load(tmp_path / "out" / "histogram.npy"), [np.bincount(b, minlength=4096) for b in bins.T])


def test_nan_inf_and_empty_files_are_counted_and_left_out(stats, tmp_path):
    rows = np.float32([[1, np.nan, 5], [np.nan, np.nan, 5], [3, np.nan, np.inf]])
    found = stats([rows, np.zeros((0, 3))], report=True)
    twins.check_stats(tmp_path / "out", rows)
    assert (found["mean"], found["files"], found["empty"]) == ([2, None, 5], 1, [f"{tmp_path}/in/001.npy"])
    kinds = [warning.partition(":")[0] for warning in found["warnings"]]
    assert kinds == ["Constant", "NaN", "Inf", "No finite value", "Left out for having no rows"]


def test_a_near_constant_dimension_is_announced(stats):
    rows = normal(1000, 5)
    assert not stats([rows])["warnings"]
    rows[:, 3] = np.linspace(1.5686, 1.5696, 1000)
    assert stats([rows])["warnings"][0].startswith("Near-constant: dimension 3.")


def test_values_beyond_float32(stats):
    found = stats([np.array([[1e300], [-1e300], [2.0]])], "--quantiles", 0.5, report=True)
    assert (found["max"], found["quantiles"], found["count"]) == ([1e300], {"0.5": [2.0]}, [3])


@pytest.mark.parametrize("unit_size", [900, 10**6])
def test_bad_files_fail_or_are_skipped_whole(stats, tmp_path, unit_size):
    good, folder = list(np.split(normal(90, 3), 3)), tmp_path / "in"
    folder.mkdir()
    np.save(folder / "0-narrow.npy", normal(500, 1))
    np.savez(folder / "corrupt.npz", x=normal(500, 3) + 100)
    data.flip_byte(folder / "corrupt.npz", 5000)
    np.savez(folder / "key.npz", other=normal(5, 3))
    (folder / "link.pt").symlink_to("nowhere")
    (folder / "short.npy").write_bytes((folder / "0-narrow.npy").read_bytes()[:-9])
    options = ("--key", "x", "--unit-size", unit_size)
    assert "0-narrow.npy: its width is 1, but" in stats(good, *options, expect=65)
    found = stats(good, *options, "--on-bad", "skip")
    twins.check_stats(tmp_path / "out", np.vstack(good))
    causes = {
        "0-narrow.npy": "width",
        "corrupt.npz": "CRC",
        "key.npz": "no key 'x'",
        "link.pt": "link",
        "short.npy": "truncated",
    }
    assert [item["file"] for item in found["skipped"]] == [str(folder / name) for name in causes]
    assert all(cause in item["reason"] for item, cause in zip(found["skipped"], causes.values(), strict=True))
    assert found["files"] == 3


def test_nothing_usable_is_an_error(stats):
    assert "no file has any rows" in stats([np.zeros((0, 3))], expect=65)
    assert "has no axis 2" in stats([normal(2, 3)], "--axis", 2, "--on-bad", "skip", expect=2)


def test_own_outputs_inside_the_input_are_not_read(tmp_path, cli):
    folder = data.save_all(tmp_path, [rows := normal(9, 3)])
    for out in (folder, folder / "again", folder):
        ran = cli("stats", folder, "--out", out, "--no-report")
        twins.check_stats(out, rows)
    assert "Up to date" in ran.out


def test_exports(stats, tmp_path):
    rows = normal(200, 2).astype(float)
    found = stats(
        [rows], "--export", "q01-q99", "--export", "openpi", "--export", "lerobot", "--name", "act", "--quantiles", 0.25
    )
    q = {f"q{level:02d}": np.quantile(rows, level / 100, axis=0).tolist() for level in (1, 10, 50, 90, 99)}
    ends, spread = {"q01": q["q01"], "q99": q["q99"]}, {"mean": found["mean"], "std": found["std"]}
    sizes = {"num_files_used": 1, "num_samples": 200, "latent_dim": 2, "num_bins": 4096}
    assert list(found["quantiles"]) == ["0.25"]
    assert data.read_json(tmp_path / "out/act_q01_q99.json") == {"act": ends | sizes}
    assert data.read_json(tmp_path / "out/norm_stats.json") == {"norm_stats": {"act": spread | ends}}
    extremes = {"min": rows.min(0).tolist(), "max": rows.max(0).tolist(), "count": [200]}
    assert data.read_json(tmp_path / "out/meta/stats.json") == {"act": extremes | spread | q}


def test_the_report_is_offline_small_and_escaped(stats, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "<script>$x$ \udcff.pt").touch()
    stats([normal(20, 4096)], "--on-bad", "skip", "--bins", 64, report=True)
    page = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;script&gt;$x$" in page
    assert page.count("<script") == 1
    assert not re.search(" (src|href)=", page)
    assert len(page) < 1_500_000


def test_the_helper_thread_lowers_only_its_own_priority():
    before, room = os.nice(0), Room(dims=1, threads=1)
    assert room.helper.submit(os.nice, 0).result() == min(19, before + 5)
    assert os.nice(0) == before
