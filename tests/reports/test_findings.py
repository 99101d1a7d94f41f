"""Which dimensions are warned about, and how large the report grows."""

import dataclasses
import json
import re

import numpy as np
import pytest

from tensormill.distributions import findings, report
from tests.support import data
from tests.support.figures import feature


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.fixture
def warned(tmp_path, cli):
    """The warnings of `stats`, by their first words."""

    def run(source):
        if isinstance(source, np.ndarray):
            source = data.save_all(tmp_path / "in", [source])
        cli("stats", source, "--out", tmp_path / "out", "--workers", 1, "--no-report")
        lines = data.read_json(tmp_path / "out/stats.json")["warnings"]
        return dict(line.split(": ", 1) for line in lines)

    return run


@pytest.mark.parametrize("width", [3, 7, 64])
def test_a_dimension_that_dwarfs_the_rest_is_flagged(warned, width):
    rows = normal(2000, width)
    rows = (12 * rows / rows.std(0)).astype(np.float32)
    rows[:, 1] *= 4
    assert not warned(rows)
    rows[:, 1] *= 161 / 48
    assert warned(rows)["Dominant"].startswith("dimension 1. The deviation reaches 161, beside a typical 12.")


def test_huberts_widest_dimension_is_flagged(warned, real):
    deviations = np.load(real / "hubert/sample.large.L20.npy").std(0)
    expected = f"dimension {deviations.argmax()}. The deviation reaches {deviations.max():.3g}"
    assert warned(real / "hubert")["Dominant"].startswith(expected)


@pytest.mark.parametrize(
    "times",
    [
        1.7e9 + np.arange(3000) / 300,  # All the same in float32.
        1.7e9 + np.arange(3000) / 10,  # Three values in float32.
        1.7e9 + 30.0 * np.arange(3000),
        np.linspace(1.7e9, 1.7e9 + 86_400, 3000),  # Both ends are exact in float32.
        -1e6 + normal(3000) / 10,
        1_700_000_000_000_000_000 + 20_000_000 * np.arange(3000),
    ],
)
@pytest.mark.parametrize("others", [0, 2, 8])
def test_a_large_offset_makes_no_dimension_near_constant(warned, times, others):
    rows = np.column_stack([times, (3 * normal(3000, others)).astype(times.dtype)])
    assert set(warned(rows)) <= {"Dominant"}


def test_real_faults_of_float64_data_are_still_found(warned):
    rows = normal(3000, 8)
    rows[:, 1] = 1.7e9 + rows[:, 1] / 1e4
    rows[:, 2] = 1.7e9 + rows[:, 2]
    rows[0, 2] = 0  # A timestamp that was never set.
    found = warned(rows)
    assert found["Near-constant"].startswith("dimension 1.")
    assert found["Outlier-ridden"].startswith("dimension 2.")
    assert "Near-constant" in warned(np.linspace(1.5686, 1.5696, 1000)[:, None])
    assert "Near-constant" in warned((1000 + normal(1000, 1) / 100).astype(np.float32))


def test_warnings_name_the_dimension_and_the_file():
    rows = normal(500, 2)
    rows[7, 1] = -900
    figures = feature(rows, names=["hip", "knee"], low_files=["/x/a", "/x/y/b"], high_files=["/x/c", "/x/d"]).figures
    [line] = findings.warnings(findings.examine(figures), figures)
    assert line.startswith("Outlier-ridden: dimension 1 (knee). Dimension 1 reaches -900 in y/b.")


@pytest.mark.parametrize("span", [10, 300])
def test_the_releases_rounded_quantiles_raise_no_false_alarm(span):
    figures = feature(np.column_stack([1.7e9 + np.linspace(0, span, 900), normal(900, 6) * 3])).figures
    levels = {
        level: values.astype(np.float32).clip(figures.low, figures.high) for level, values in figures.quantiles.items()
    }
    found = findings.examine(dataclasses.replace(figures, quantiles=levels, rounded=True))
    assert [*found["near-constant"], *found["outlier-ridden"]] == []


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_the_report_names_the_file_behind_each_extreme(cli, tmp_path, dtype):
    files = np.random.default_rng(0).permutation(6 * 20 * 9).reshape(6, 20, 9).astype(dtype)
    cli("stats", data.save_all(tmp_path / "in", files), "--out", tmp_path / "out", "--workers", 1, "--unit-size", 1500)
    [table] = tables((tmp_path / "out/report.html").read_bytes())
    for title, expected in (("min file", files.min(1).argmin(0)), ("max file", files.max(1).argmax(0))):
        assert [table["files"][at] for at in table["columns"][title]] == [f"{number:03d}.npy" for number in expected]


def tables(page):
    return [json.loads(text) for text in re.findall(r"data-dimensions='(.*?)'", page.decode())]


def test_every_dimension_of_several_wide_features_fits_in_a_few_megabytes():
    files = [f"s3://bucket/cache/{number:032x}.safetensors" for number in range(16_384)]
    wide = feature(normal(8, 16_384), "wide", low_files=files, high_files=files[::-1])
    assert len(report.page("", [wide], []).render()) < 4_500_000
    page = report.page("", [wide, feature(normal(8, 4096), "text"), feature(normal(8, 7), "action")], []).render()
    assert [len(table["histograms"]) for table in tables(page)] == [16_384, 4096, 7]
    assert len(page) < 5_500_000


def test_a_table_that_is_cut_says_so_and_keeps_the_flagged_dimensions(monkeypatch):
    monkeypatch.setattr(report, "MAX_LISTED", 30)
    rows = normal(50, 100)
    rows[:, 99] = 1
    page = report.page("", [feature(rows, "wide"), feature(normal(50, 4), "narrow")], []).render()
    wide, narrow = (table["columns"]["dimension"] for table in tables(page))
    assert (len(wide), wide[-1], narrow) == (26, 99, [0, 1, 2, 3])
    assert b"26 of 100 dimensions" in page
