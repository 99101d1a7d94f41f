"""Merged figures and drift distances on generated data, against numpy and scipy."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from tests.support import twins
from tests.support.finished import bounds, compared, merged, statistics

DRAWS = {
    "normal": lambda r, shape: r.normal(r.normal(), 10, shape),
    "heavy": lambda r, shape: r.standard_cauchy(shape),
    "narrow": lambda r, shape: r.normal(1000, 0.01, shape),
    "timestamps": lambda r, shape: 1.7e9 + r.uniform(0, 30, shape),
    "ties": lambda r, shape: r.integers(-2, 3, shape) * 0.37,
    "constant": lambda r, shape: np.full(shape, 0.37),
    "any size": lambda r, shape: r.normal(size=shape) * 10.0 ** r.integers(-44, 37, shape),
    "holes": lambda r, shape: r.choice([np.nan, np.inf, -np.inf, -0.0, 1.5, -2.25], shape),
    "nothing finite": lambda r, shape: np.full(shape, np.nan),
}
SMALL = ["float16", "bfloat16", "int16", "uint8"]
WIDE = ["float32", "float32", "float64", "int64"]
BINS = [{"bins": 1}, {"bins": 7}, {"bins": 4096}, {"bins": 4096, "legacy_bins": True}]


@st.composite
def datasets(draw, least, most):
    """Each is a tensor with a dimension for each kind of draw, and the options for its statistics."""
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    dtypes = draw(st.sampled_from([SMALL, WIDE, SMALL + WIDE]))
    found = []
    for _ in range(draw(st.integers(least, most))):
        rows, kinds = draw(st.sampled_from([1, 2, 10, 101, 6000])), list(DRAWS.values())
        if draw(st.booleans()):
            random.shuffle(kinds)
        values = torch.from_numpy(np.stack([kind(random, rows) for kind in kinds], axis=1))
        found.append((values.to(getattr(torch, draw(st.sampled_from(dtypes)))), draw(st.sampled_from(BINS))))
    return found


def save(folder, drawn):
    return [statistics(folder / str(index), values, **options) for index, (values, options) in enumerate(drawn)]


def is_small(drawn):
    return all(values.itemsize <= 2 for values, _ in drawn)


def finite_columns(drawn, weights=None):
    """Each dimension's finite values, with their weights."""
    values = np.concatenate([values.double().numpy() for values, _ in drawn])
    sizes = [len(values) for values, _ in drawn]
    row_weights = np.repeat(np.divide(weights or sizes, sizes), sizes)
    return [(column[np.isfinite(column)], row_weights[np.isfinite(column)]) for column in values.T]


def merged_in_stages(inputs, folder, staged, levels, weights=None):
    """If `staged`, the first two inputs are merged on their own first."""
    if staged and len(inputs) > 2:
        merged(inputs[:2], folder / "first", weights=weights and weights[:2])
        inputs, weights = [folder / "first", *inputs[2:]], weights and [sum(weights[:2]), *weights[2:]]
    return merged(inputs, folder / "merged", quantiles=levels, weights=weights)


def check_moments(stats, dim, values, weights):
    assert (stats["count"][dim], stats["min"][dim], stats["max"][dim]) == (len(values), values.min(), values.max())
    offsets = values.astype(np.longdouble) - values[0]
    mean = np.average(offsets, weights=weights)
    std = float(np.sqrt(np.average((offsets - mean) ** 2, weights=weights)))
    assert stats["mean"][dim] == pytest.approx(float(mean + values[0]), rel=1e-12, abs=1e-12 * std)
    assert stats["std"][dim] == pytest.approx(std, rel=1e-11, abs=0)


LEVELS = st.lists(st.floats(0, 1), max_size=3).map(lambda levels: sorted({0.01, 0.5, *map(abs, levels)}))


@settings(max_examples=15)
@given(drawn=datasets(1, 3), levels=LEVELS, staged=st.booleans())
def test_merged_figures(tmp_path_factory, drawn, levels, staged):
    folder = tmp_path_factory.mktemp("case")
    stats = merged_in_stages(save(folder, drawn), folder, staged, levels)
    assert stats["rows"] == sum(len(values) for values, _ in drawn)
    assert np.load(folder / "merged/histogram.npy").sum(axis=1).tolist() == stats["count"]
    for dim, (values, weights) in enumerate(finite_columns(drawn)):
        if not len(values):
            assert stats["mean"][dim] is stats["quantile_bounds"]["0.5"]["low"][dim] is None
            continue
        check_moments(stats, dim, values, weights)
        for level in levels:
            low, high = (side[dim] for side in bounds(stats, level))
            assert low <= np.quantile(values, level) <= high
            assert low <= stats["quantiles"][repr(level)][dim] <= high
            assert low == high or not is_small(drawn)
    if is_small(drawn):
        twins.check_stats(folder / "merged", torch.cat([values.double() for values, _ in drawn]))


@settings(max_examples=15)
@given(drawn=datasets(2, 3), levels=LEVELS, staged=st.booleans(), data=st.data())
def test_weighted_figures(tmp_path_factory, drawn, levels, staged, data):
    folder = tmp_path_factory.mktemp("case")
    shares = [data.draw(st.sampled_from([1, 3, 0.001, 0.7])) for _ in drawn]
    stats = merged_in_stages(save(folder, drawn), folder, staged, levels, shares)
    assert np.load(folder / "merged/histogram.npy").sum(axis=1).tolist() == stats["count"]
    for dim, (values, weights) in enumerate(finite_columns(drawn, shares)):
        if not len(values):
            continue
        check_moments(stats, dim, values, weights)
        assert stats["effective_count"][dim] == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
        for level in levels:
            low, high = (side[dim] for side in bounds(stats, level))
            nearby = np.clip([level - 1e-10, level, level + 1e-10], 0, 1)
            before, true, after = np.quantile(values, nearby, weights=weights, method="inverted_cdf")
            assert low <= true <= high
            assert (before <= low and high <= after) or not is_small(drawn)


@pytest.mark.filterwarnings("ignore:divide by zero", "ignore:invalid value")  # In scipy's p-value, for one row.
@settings(max_examples=15)
@given(drawn=datasets(2, 3))
def test_distances(tmp_path_factory, drawn):
    folder = tmp_path_factory.mktemp("case")
    checked, baseline, *more = save(folder, drawn)
    if more:
        merged([baseline, *more], baseline := folder / "merged")
    found = compared(checked, baseline, folder / "drift")["dimensions"]
    for entry, (now, _), (before, _) in zip(found, finite_columns(drawn[:1]), finite_columns(drawn[1:]), strict=True):
        if not (len(now) and len(before)):
            assert entry["distance"] == bool(len(now) or len(before))
            continue
        distance = ks_2samp(now, before, method="asymp").statistic
        q01, q99 = np.quantile(before, [0.01, 0.99])
        outside = np.mean((now < q01) | (now > q99))
        assert entry["distance"] - 1e-12 <= distance <= entry["distance_at_most"] + 1e-12
        assert entry["outside"] <= outside + 1e-12
        if is_small(drawn):
            assert (entry["distance"], entry["outside"]) == pytest.approx((distance, outside), abs=1e-12)
        if np.ptp(before):
            rounding = 1e-12 * max(abs(now).max(), abs(before).max()) / (before - before[0]).std()
            shift = (now.mean() - before.mean()) / (before - before[0]).std()
            assert entry["shift"] == pytest.approx(shift, rel=1e-9, abs=rounding)


def hard_cases(seed, shift=0.0):
    """Plain data, data with a huge outlier, and a narrow range far from zero. Also each one's deviation."""
    deviations = np.array([1, 1, 0.01])
    values = (np.random.default_rng(seed).normal(size=(20_000, 3)) + shift) * deviations + [0, 0, 1000]
    values[7, 1] = 1e30
    return values, deviations


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_bounds_and_distances_are_tight(tmp_path, dtype):
    (first, deviations), (second, _) = hard_cases(0), hard_cases(1, shift=0.7)
    first, second = first.astype(dtype), second.astype(dtype)
    inputs = [statistics(tmp_path / "first", first), statistics(tmp_path / "second", second)]
    stats = merged(inputs, tmp_path / "merged", quantiles="0.01,0.3,0.99")
    for level in (0.01, 0.3, 0.99):
        low, high = bounds(stats, level)
        assert ((high - low) / deviations < [0.005, 0.02, 0.01]).all()
    assert not [warning for warning in stats["warnings"] if "bounds" in warning]
    found = compared(*inputs, tmp_path / "drift")["dimensions"]
    assert [entry["distance"] for entry in found] == pytest.approx(ks_2samp(first, second).statistic, abs=0.003)


@pytest.mark.slow
def test_bounds_stay_tight_through_many_merges(tmp_path):
    days = [hard_cases(seed)[0].astype(np.float32) for seed in range(12)]
    total = statistics(tmp_path / "day0", days[0])
    for number, day in enumerate(days[1:], 1):
        stats = merged([total, statistics(tmp_path / f"day{number}", day)], total := tmp_path / f"total{number}")
    for level in (0.01, 0.5, 0.99):
        low, high = bounds(stats, level)
        true = np.quantile(np.concatenate(days).astype(float), level, axis=0)
        assert ((low <= true) & (true <= high) & (high - low < 0.04 * hard_cases(0)[1])).all()
