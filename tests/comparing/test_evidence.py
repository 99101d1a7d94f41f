"""Drift by episodes, and of the data that was added."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import ks_2samp

import tensormill
from tensormill.distributions.distribution import Distribution, Staircase
from tests.support.finished import QUIETLY, compared, merged

DIMS = 6


def episodes(seed, count):
    """Each has a pose and a scale of its own, wanders slowly, and closes its gripper for a while."""
    random = np.random.default_rng(seed)
    for length in random.integers(80, 200, count):
        wander = lfilter([0.15], [1, -0.98], random.normal(size=(length, DIMS)), axis=0)
        values = wander * random.uniform(0.5, 1.5) + random.normal(size=DIMS) * [1, 1, 0.3, 0, 0, 0]
        values[:, 4] = np.sin(np.linspace(0, 4 * np.pi, length)) * random.uniform(0, 2)
        values[:, 5] = np.arange(length) > length * random.uniform(0.2, 1.2)
        yield values.astype(np.float32)


def measured(folder, arrays, out=None, **options):
    """Adds the arrays to the folder, and takes its statistics."""
    folder.mkdir(exist_ok=True)
    for number, array in enumerate(arrays, len(list(folder.iterdir()))):
        np.save(folder / f"episode_{number:04}.npy", array)
    return tensormill.stats(folder, out or folder.with_suffix(".stats"), **QUIETLY, **options)


def shifted(arrays, by):
    return (array + np.eye(DIMS, dtype=array.dtype)[1] * by for array in arrays)


def drifted(result):
    return [entry["dimension"] for entry in result["drifted"]]


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    return measured(tmp_path_factory.mktemp("old") / "episodes", episodes(0, 80))


@pytest.mark.slow
@pytest.mark.parametrize("count", [5, 10, 20])
def test_healthy_episodes_seldom_raise_an_alarm(tmp_path, baseline, count):
    draws = (measured(tmp_path / str(seed), episodes([count, seed], count)) for seed in range(20))
    results = [compared(draw, baseline, tmp_path / "out") for draw in draws]
    assert sum(not result["ok"] for result in results) <= 1
    largest = [max(entry["distance"] for entry in result["dimensions"]) for result in results]
    assert sum(distance > 0.25 for distance in largest) > 1  # Judged by their rows, these would have failed.


@pytest.mark.parametrize(("count", "by"), [(20, 2.5), (10, 4), (5, 8), (1, 100)])
def test_shifted_episodes_are_caught(tmp_path, baseline, count, by):
    now = measured(tmp_path / "new", shifted(episodes(1, count), by))
    assert drifted(compared(now, baseline, tmp_path / "out")) == [1]


def test_five_episodes_in_another_place_are_caught_though_the_baseline_has_an_outlier(tmp_path):
    poses = np.random.default_rng(0).normal(size=(50, 1, 200)) + np.zeros((50, 20, 1))
    poses[45:, :, 7] += 9
    poses[0, 0, 7] = 12
    result = compared(measured(tmp_path / "new", poses[45:]), measured(tmp_path / "old", poses[:45]), tmp_path / "out")
    assert drifted(result) == [7]


def test_a_few_files_of_independent_rows_have_the_evidence_of_their_rows(tmp_path):
    old, new = np.random.default_rng(0).normal(size=(2, 3, 1000, DIMS)).astype(np.float32)
    new[0, :, 2] += 4  # Only one file is wrong, which must not pass for a sample's own variation.
    result = compared(measured(tmp_path / "new", new), measured(tmp_path / "old", old), tmp_path / "out")
    assert drifted(result) == [2]


@pytest.mark.parametrize(("dtype", "slack"), [(np.float16, 1e-9), (np.float32, 0.01), (np.float64, 0.01)])
def test_added_episodes_are_judged_alone(tmp_path, cli, dtype, slack):
    old = [array.astype(dtype) for array in episodes(0, 80)]
    new = [array.astype(dtype) for array in shifted(episodes(1, 20), 2.5)]
    merged([measured(tmp_path / "all", old)], tmp_path / "accepted")
    now = measured(tmp_path / "all", new)
    result = compared(now, tmp_path / "accepted", tmp_path / "out")
    assert (drifted(result), result["added_files"]) == ([1], 20)
    old, new = np.concatenate(old).astype(float), np.concatenate(new).astype(float)
    for entry, true in zip(result["dimensions"], ks_2samp(new, old).statistic, strict=True):
        assert true - slack <= entry["distance"] <= true + 1e-9 <= entry["distance_at_most"] + 2e-9
    assert [entry["mean"] for entry in result["dimensions"]] == pytest.approx(new.mean(0))
    ran = cli("drift", now, "--baseline", tmp_path / "accepted", "--out", tmp_path / "out", "--workers=1", expect=65)
    assert "1 of 6 dimensions: dimension 1. That is for the 20 files added" in ran.err
    page = (tmp_path / "out/report.html").read_text()
    assert f"mean {old[:, 1].mean():.4g} → {new[:, 1].mean():.4g}" in page
    assert page.count(">Drifted</b>") == 1


@pytest.mark.parametrize(("dtype", "is_merged"), [(np.float16, False), (np.float32, True), (np.float64, False)])
def test_added_episodes_are_judged_alone_in_a_copy_too(tmp_path, dtype, is_merged):
    old, new = list(episodes(0, 80)), list(shifted(episodes(1, 20), 2.5))
    before = measured(tmp_path / "old", (array.astype(dtype) for array in old))
    if is_merged:
        merged([before], before := tmp_path / "accepted")
    result = compared(measured(tmp_path / "copy", (own.astype(dtype) for own in old + new)), before, tmp_path / "out")
    assert drifted(result) == [1]
    assert result["dimensions"][1]["mean"] == pytest.approx(np.concatenate(new)[:, 1].mean(), rel=1e-3)


def test_nothing_is_subtracted_from_a_larger_fresh_sample(tmp_path, baseline):
    fresh = [array * 1.5 for array in episodes(1, 200)]
    result = compared(measured(tmp_path / "new", fresh), baseline, tmp_path / "out")
    assert [entry["mean"] for entry in result["dimensions"]] == pytest.approx(np.concatenate(fresh).mean(0, float))


def test_one_added_file_of_nan_fails_beside_many_sound_ones(tmp_path):
    before = measured(tmp_path / "all", episodes(0, 150), tmp_path / "before")
    assert compared(measured(tmp_path / "all", episodes(1, 3)), before, tmp_path / "out")["ok"]
    now = measured(tmp_path / "all", [np.full((100, DIMS), np.nan, np.float32)])
    assert len(drifted(compared(now, before, tmp_path / "out"))) == DIMS


def test_nothing_is_subtracted_once_an_old_file_has_changed(tmp_path):
    before = measured(tmp_path / "all", episodes(0, 10), tmp_path / "before")
    np.save(tmp_path / "all/episode_0000.npy", next(episodes(1, 1)))
    result = compared(measured(tmp_path / "all", episodes(2, 2)), before, tmp_path / "out")
    assert result["added_files"] is None
    assert "9 files on both sides may hide drift" in result["warnings"][0]


def test_other_views_are_refused(tmp_path, cli, baseline):
    now = measured(tmp_path / "new", episodes(1, 2), skip_rows=1)
    assert "--skip-rows 1" in cli("drift", now, "--baseline", baseline, "--out", tmp_path / "out", expect=2).err


@pytest.mark.parametrize("seed", range(20))
def test_what_is_left_of_two_enclosures_encloses_the_rest(seed):
    random = np.random.default_rng(seed)
    part, rest = (np.sort(random.normal(size=random.integers(size, 40)).round(1)) for size in (0, 1))

    def enclosed(values, width):
        ends = np.arange(1.0, len(values) + 1)
        return Distribution(*(Staircase.of(edge(values / width) * width, ends) for edge in (np.floor, np.ceil)))

    left = enclosed(np.sort(np.r_[part, rest]), 0.25).without(enclosed(part, 0.5 ** (seed % 4)))
    ranks = np.arange(len(rest))
    assert left.low.total == left.high.total == len(rest)
    assert (left.low.at_ranks(ranks) <= rest).all()
    assert (rest <= left.high.at_ranks(ranks)).all()
