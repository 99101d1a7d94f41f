"""What `drift` and `merge` must not let through, beside healthy data that they must."""

import numpy as np
import pytest

import tensormill
from tensormill import DataError, UsageError
from tests.support.data import read_json
from tests.support.finished import QUIETLY, compared, merged, statistics


def normal(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def spoiled(rows, share, value):
    values = normal(1, rows, 4)
    values[: round(rows * share), 2] = value
    return values


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (spoiled(6000, 1 / 6, 1e6), "far"),
        (spoiled(6000, 0.03, -1e6), "far"),
        (spoiled(4, 1, 1e6), "far"),
        (spoiled(4, 1, 6), "beyond"),
        (spoiled(6000, 0.9, np.nan), "non-finite"),
        (spoiled(6000, 0.05, np.inf), "non-finite"),
        (spoiled(4, 1, np.nan), "non-finite"),
        (spoiled(6000, 0.001, 1e6), None),
        (spoiled(6000, 0.001, np.nan), None),
        (normal(1, 4, 4), None),
        (normal(1, 6000, 4) * 1.3 + 0.2, None),
    ],
)
def test_values_that_a_distance_does_not_see(tmp_path, values, kind):
    result = compared(
        statistics(tmp_path / "now", values), statistics(tmp_path / "old", normal(0, 6000, 4)), tmp_path / "out"
    )
    assert [(entry["dimension"], entry["strays"]["kind"]) for entry in result["drifted"]] == [(2, kind)] * bool(kind)
    assert result["ok"] == (kind is None)


@pytest.mark.parametrize(("rows", "baseline_rows"), [(3, 3000), (3000, 5), (30, 30), (3000, 3000)])
def test_heavy_tails_and_rare_values_raise_no_alarm(tmp_path, rows, baseline_rows):
    def draw(seed, count):
        random = np.random.default_rng(seed)
        return np.hstack([random.standard_cauchy((count, 32)), random.random((count, 32)) < 0.008]).astype("f4")

    now, old = statistics(tmp_path / "now", draw(1, rows)), statistics(tmp_path / "old", draw(2, baseline_rows))
    assert compared(now, old, tmp_path / "out")["drifted"] == []


def test_a_feature_that_is_gone_fails_and_a_new_one_does_not(tmp_path):
    one = statistics(tmp_path / "one", {"state": normal(0, 500, 4)})
    both = statistics(tmp_path / "both", {"state": normal(1, 500, 4), "action": normal(2, 500, 4)})
    assert compared(one, both, tmp_path / "out")["mismatches"] == ["Only the baseline has the feature 'action'."]
    assert compared(both, one, tmp_path / "out")["ok"]


def test_the_report_gives_the_shift_from_a_constant(tmp_path):
    old, now = statistics(tmp_path / "old", np.full((50, 2), 3.0)), statistics(tmp_path / "now", np.full((50, 2), 4.5))
    with pytest.raises(DataError):
        tensormill.drift(now, tmp_path / "out", baseline=old, workers=1)
    assert "from the constant 3 to 4.5" in (tmp_path / "out/report.html").read_text()


def test_a_file_is_never_merged_twice(tmp_path):
    (folder := tmp_path / "in").mkdir()
    for number in range(4):
        np.save(folder / f"{number}.npy", normal(number, 10, 3))
    parts = {
        pattern: tensormill.stats(folder, tmp_path / pattern[1:3], pattern=pattern, **QUIETLY)
        for pattern in ("[01]*", "[23]*")
    }
    assert merged(list(parts.values()), tmp_path / "all")["rows"] == 40
    (folder / "2.npy").chmod(0o600)
    again = tensormill.stats(folder, tmp_path / "again", pattern="2*", **QUIETLY)
    for earlier in (parts["[23]*"], tmp_path / "all"):
        with pytest.raises(DataError, match="1 file would count twice"):
            merged([earlier, again], tmp_path / "out")
    with pytest.raises(UsageError, match="given 2 times"):
        merged([again, again], tmp_path / "out")


def test_different_features_and_axes_are_not_merged(tmp_path):
    state, action = (statistics(tmp_path / name, {name: normal(0, 50, 7)}) for name in ("state", "action"))
    with pytest.raises(DataError, match="'action', but 'state'"):
        merged([state, action], tmp_path / "out")
    merged([action], tmp_path / "renamed", name="state")
    assert merged([state, tmp_path / "renamed"], tmp_path / "out")["rows"] == 100
    first, last = (statistics(tmp_path / f"axis{axis}", normal(0, 4, 4, 4), axis=axis) for axis in (0, 2))
    with pytest.raises(DataError, match="along axis"):
        merged([first, last], tmp_path / "axes")


@pytest.mark.parametrize("spread", ["logvar", "std"])
def test_no_plain_scale_is_offered_for_means_and_spreads(tmp_path, spread):
    means, log_variances = 5.5 * normal(0, 4, 32, 32), normal(1, 4, 32, 32) - 17
    stored = np.concatenate([means, log_variances if spread == "logvar" else np.exp(log_variances / 2)])
    plain = read_json(statistics(tmp_path / "plain", stored) / "stats.json")
    assert (plain["overall"]["scale"], "--gaussian" in " ".join(plain["warnings"])) == (None, True)
    told = read_json(statistics(tmp_path / "told", stored, gaussian=spread) / "stats.json")
    assert (told["overall"]["scale"], told["sampled"]["scale"]) == (None, pytest.approx(1 / means.std(), rel=1e-4))
    sampled = read_json(statistics(tmp_path / "sampled", means) / "stats.json")
    assert sampled["overall"]["scale"] == pytest.approx(1 / means.std(), rel=1e-4)
