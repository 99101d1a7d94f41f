import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.stats import ks_2samp

import tensormill
from tests.support import data
from tests.support.finished import QUIETLY, as_released, compared, merged, statistics

RELEASED = data.REPOSITORY / "tests/release/978b450/stored"


def normal(seed, rows=2000, dims=3):
    return np.random.default_rng(seed).normal(size=(rows, dims)).astype(np.float32)


@pytest.fixture
def baseline(tmp_path):
    return statistics(tmp_path / "baseline", normal(0))


def test_the_gate_names_the_drifted_dimensions_and_keeps_its_outputs(tmp_path, cli):
    before = statistics(tmp_path / "before", {"state": normal(0), "<b>actions": normal(1)})
    actions = normal(2) + np.float32([0, 1, 3.3])
    now = statistics(tmp_path / "now", {"<b>actions": actions, "state": normal(3)})
    for _ in ("first", "up to date"):
        ran = cli("drift", now, "--baseline", before, "--out", tmp_path / "out", expect=65)
        assert "drifted in 2 of 6 dimensions" in ran.err
    result = data.read_json(tmp_path / "out/drift.json")
    assert not result["ok"]
    assert [(entry["feature"], entry["dimension"]) for entry in result["drifted"]] == [
        ("<b>actions", 2),
        ("<b>actions", 1),
    ]
    worst, (q01, q99) = result["drifted"][0], np.quantile(normal(1)[:, 2], [0.01, 0.99])
    assert worst["outside"] == pytest.approx(np.mean((actions[:, 2] < q01) | (actions[:, 2] > q99)), abs=0.002)
    assert worst["shift"] == pytest.approx(3.3, abs=0.15)
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;b&gt;actions, dimension 2: distance" in page
    assert "<b>actions" not in page
    cli("drift", now, "--baseline", before, "--out", tmp_path / "out", "--max-distance", 0.95)
    assert data.read_json(tmp_path / "out/drift.json")["ok"]


def test_30_rows_of_512_dimensions_raise_an_alarm_only_for_a_real_change(tmp_path):
    baseline, values = statistics(tmp_path / "baseline", normal(0, 3000, 512)), normal(1, 30, 512)
    values[:, 77] += 4
    result = compared(statistics(tmp_path / "now", values), baseline, tmp_path / "out", max_distance=0)
    assert sum(entry["distance"] > 0.2 for entry in result["dimensions"]) > 20
    assert [entry["dimension"] for entry in result["drifted"]] == [77]


def test_a_weighted_baseline_has_the_evidence_of_its_effective_rows(tmp_path):
    parts = [normal(0, 20).astype(np.float16), normal(1, 2000).astype(np.float16)]
    inputs = [statistics(tmp_path / str(index), part) for index, part in enumerate(parts)]
    merged(inputs, tmp_path / "baseline", weights="9,1")
    now = normal(2).astype(np.float16)
    result = compared(statistics(tmp_path / "now", now), tmp_path / "baseline", tmp_path / "out", max_distance=0)
    repeated = np.concatenate([*[parts[0]] * 900, parts[1]])
    true = ks_2samp(now.astype(float), repeated.astype(float)).statistic
    assert [entry["distance"] for entry in result["dimensions"]] == pytest.approx(true)
    assert result["ok"]
    assert true.max() > 0.1


def test_repeated_values(tmp_path):
    def robot(seed, closed, stuck_at):
        gripper = np.random.default_rng(seed).random(2000) < closed
        return np.stack([gripper, np.full(2000, stuck_at)], axis=1).astype(np.float32)

    baseline = statistics(tmp_path / "baseline", robot(0, 0.3, 0.37))
    same = compared(statistics(tmp_path / "same", robot(1, 0.3, 0.37)), baseline, tmp_path / "out")
    assert (same["ok"], same["warnings"], same["dimensions"][1]["shift"]) == (True, [], 0)
    stuck, gripper = compared(statistics(tmp_path / "other", robot(1, 0.8, 0.38)), baseline, tmp_path / "out")[
        "drifted"
    ]
    assert (stuck["distance"], stuck["outside"], stuck["shift"]) == (1, 1, None)
    assert gripper["distance"] == pytest.approx(0.5, abs=0.03)


def test_nan_is_never_passed_over(baseline, tmp_path, cli):
    values = normal(1)
    values[:, 0], values[::2, 1] = np.nan, np.inf
    ran = cli(
        "drift", statistics(tmp_path / "now", values), "--baseline", baseline, "--out", tmp_path / "out", expect=65
    )
    assert "dimension 0: it has finite values on only one side" in ran.err
    assert "dimension 1: 50.0% of its values are NaN or Inf, against 0.0% in the baseline." in ran.err


def test_a_pass_that_says_little_has_a_warning(baseline, tmp_path):
    few = statistics(tmp_path / "few", normal(1, rows=2))
    assert "So few rows" in compared(few, baseline, tmp_path / "out")["warnings"][0]
    assert "the very statistics" in compared(baseline, baseline, tmp_path / "out")["warnings"][0]
    parts = [1000 + normal(seed, 50_000, 1) / 100 for seed in (0, 1)]
    for part in parts:
        part[0] = 1e12
    inputs = [statistics(tmp_path / str(index), part) for index, part in enumerate(parts)]
    assert "too coarse" in compared(*inputs, tmp_path / "out")["warnings"][0]


def test_another_width_fails_and_replaces_an_earlier_pass(baseline, tmp_path):
    assert compared(statistics(tmp_path / "now", normal(1)), baseline, tmp_path / "out")["ok"]
    statistics(tmp_path / "now", normal(1, dims=4))
    with pytest.raises(tensormill.DataError, match="is 4 dimensions, but 3 in the baseline"):
        tensormill.drift(tmp_path / "now", tmp_path / "out", baseline=baseline)
    assert not data.read_json(tmp_path / "out/drift.json")["ok"]


def robot_statistics(folder, values, names, **options):
    root = folder.with_name(f"{folder.name}-episodes")
    for part in ("meta", "data/chunk-000"):
        (root / part).mkdir(parents=True)
    features = {"action": {"dtype": "float32", "shape": [len(names)], "names": names}}
    (root / "meta/info.json").write_text(json.dumps({"codebase_version": "v2.1", "features": features}))
    pq.write_table(pa.table({"action": list(values)}), root / "data/chunk-000/episode_000000.parquet")
    return tensormill.stats(root, folder, **QUIETLY, **options)


def test_the_names_of_dimensions(tmp_path):
    first = robot_statistics(tmp_path / "first", normal(0), ["elbow", "wrist", "gripper"])
    assert merged([statistics(tmp_path / "bare", normal(1)), first], tmp_path / "baseline")["names"][1] == "wrist"
    moved = robot_statistics(tmp_path / "moved", normal(2) + np.float32([0, 2, 0]), ["elbow", "wrist", "gripper"])
    result = compared(moved, tmp_path / "baseline", tmp_path / "out")
    assert [(entry["feature"], entry["name"]) for entry in result["drifted"]] == [("action", "wrist")]
    renamed = robot_statistics(tmp_path / "renamed", normal(2), ["elbow", "wrist", "hand"])
    assert "2 is 'hand' here, and 'gripper' there" in compared(renamed, first, tmp_path / "out")["mismatches"][0]
    swapped = robot_statistics(tmp_path / "swapped", normal(2), ["wrist", "elbow", "gripper"])
    assert "in another order" in compared(swapped, first, tmp_path / "out")["mismatches"][0]
    with pytest.raises(tensormill.DataError, match="in another order"):
        merged([first, swapped], tmp_path / "merged")


def test_an_export_for_groot_adds_nothing_to_compare(tmp_path):
    before = robot_statistics(tmp_path / "before", normal(0), ["x", "y", "z"], horizon=2, export="groot")
    now = robot_statistics(tmp_path / "now", normal(1), ["x", "y", "z"], horizon=2)
    assert len(data.read_json(f"{before}/stats.json")["features"]) > 1
    result = compared(now, before, tmp_path / "out")
    assert (result["ok"], len(result["dimensions"])) == (True, 3)


def test_features_that_were_renamed_on_one_side(tmp_path):
    baseline = statistics(tmp_path / "baseline", {"qpos": normal(0), "action": normal(1, dims=2)}, name="state,actions")
    now = statistics(tmp_path / "now", {"action": normal(2, dims=2), "qpos": normal(3)})
    result = compared(now, baseline, tmp_path / "out")
    assert (result["ok"], result["warnings"], len(result["dimensions"])) == (True, [], 5)


def test_no_feature_on_both_sides(tmp_path):
    baseline = statistics(tmp_path / "baseline", {"a": normal(0), "b": normal(1)})
    assert not compared(statistics(tmp_path / "none", {"c": normal(3)}), baseline, tmp_path / "out")["ok"]


def test_a_baseline_from_the_release(tmp_path):
    old = np.concatenate([np.load(path)["latent"] for path in sorted((RELEASED / "input/tensors").iterdir())])
    values = normal(1) + np.float32([0, 0, 9])
    result = compared(statistics(tmp_path / "now", {"latent": values}), RELEASED / "statistics", tmp_path / "out")
    assert [entry["dimension"] for entry in result["drifted"]] == [2]
    for entry, true in zip(result["dimensions"], ks_2samp(values, old).statistic, strict=True):
        assert entry["distance"] - 1e-6 <= true <= entry["distance_at_most"] + 1e-6


def test_timestamps_whose_quantiles_the_release_rounded(tmp_path):
    times = 1.7e9 + np.arange(600)[:, None] / 30
    baseline = as_released(statistics(tmp_path / "baseline", times[:300]))
    (entry,) = compared(statistics(tmp_path / "now", times[150:]), baseline, tmp_path / "out")["drifted"]
    assert entry["distance"] == pytest.approx(ks_2samp(times[150:, 0], times[:300, 0]).statistic, abs=0.005)
    assert entry["outside"] == pytest.approx(np.mean(times[150:] > np.quantile(times[:300], 0.99)), abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("fan_out", ["never", "always"])
def test_the_pipeline_fails_in_its_gate(baseline, tmp_path, pipeline, fan_out):
    now = statistics(tmp_path / "now", normal(1) + 1)
    parameters = {"input_uri": now, "baseline": baseline, "output_uri": tmp_path / "out", "unit_size": 1, "workers": 2}
    assert "drifted in 3 of 3 dimensions" in pipeline("drift", expect=65, fan_out=fan_out, **parameters).err
    assert (tmp_path / "out/report.html").exists()
    assert data.read_json(tmp_path / "out/drift.json") == compared(now, baseline, tmp_path / "direct")


def test_the_numbers_of_new_rows_and_episodes_are_no_drift(tmp_path):
    def columns(start):
        rows = np.arange(start, start + 2000)[:, None]
        return {"action": normal(start), "index": rows, "episode_index": rows // 100, "task_index": rows // 1000}

    before, now = (statistics(tmp_path / str(start), columns(start)) for start in (0, 2000))
    result = compared(now, before, tmp_path / "out")
    assert result["ok"]
    assert {entry["feature"] for entry in result["dimensions"]} == {"action"}
    assert "Not compared: 'index', 'episode_index'" in result["warnings"][0]
    alone = statistics(tmp_path / "alone", {"index": columns(2000)["index"]})
    assert not compared(alone, before, tmp_path / "out")["ok"]
