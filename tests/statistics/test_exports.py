"""The exports for robots work as they are."""

import json
import shutil

import numpy as np
import pytest

from tests.statistics import robots
from tests.statistics.robots import STATE
from tests.support import data, mixed
from tests.support.mixed import noise, rows_of

EPISODES = robots.episodes()
ACTIONS, STATES = (rows_of([own[name] for own in EPISODES]).astype(float) for name in ("action", STATE))
CAMERA = {"min": [[[0.0]]], "max": [[[1.0]]], "mean": [[[0.5]]], "std": [[[0.25]]], "count": [9]}
RELATIVE = ["--horizon", 4, "--relative-to", STATE, "--relative-dims", "0-1"]


def six_figures(rows):
    quantiles = dict(zip(("q01", "q99"), np.quantile(rows.astype(float), [0.01, 0.99], axis=0), strict=True))
    return {name: getattr(rows.astype(float), name)(axis=0) for name in ("mean", "std", "min", "max")} | quantiles


def assert_figures(entry, rows, names=("mean", "std", "min", "max", "q01", "q99")):
    assert tuple(entry) == names
    for name in names:
        np.testing.assert_allclose(entry[name], six_figures(rows)[name], rtol=1e-10)


@pytest.mark.parametrize(
    ("options", "kind"), [([], "absolute"), (RELATIVE, f"relative to '{STATE}' in dimensions 0-1")]
)
def test_openpi_gets_its_two_names_and_no_others(tmp_path, count, cli, options, kind):
    robots.write(tmp_path / "in", EPISODES)
    assert f"The actions are {kind}" in count("--export", "openpi", *options).said
    exported = data.read_json(tmp_path / "out/norm_stats.json")["norm_stats"]
    assert list(exported) == ["state", "actions"]
    for name, rows in (("state", STATES), ("actions", robots.chunk_rows(EPISODES, 4, [0, 1]) if options else ACTIONS)):
        assert_figures(exported[name], rows, ("mean", "std", "q01", "q99"))
    said = cli("merge", tmp_path / "out", "--export", "openpi", "--out", tmp_path / "copy", "--workers", 1).out
    assert (data.read_json(tmp_path / "copy/norm_stats.json")["norm_stats"], kind in said) == (exported, True)


def test_a_near_miss_is_renamed_and_a_doubt_is_asked(tmp_path, count, refusal):
    arrays = {name: noise(5, 2) for name in ("action", "joints", "left_state", "right_state")}
    mixed.write(tmp_path / "in", {"0.npz": arrays})
    said = count("--key", "action", "--export", "openpi").said
    assert list(data.read_json(tmp_path / "out/norm_stats.json")["norm_stats"]) == ["actions"]
    assert "has no 'state', which openpi then does not normalize" in said
    count("--key", "joints", "--horizon", 2, "--export", "openpi")
    assert list(data.read_json(tmp_path / "out/norm_stats.json")["norm_stats"]) == ["actions"]
    assert "which of 'joints' is openpi's 'state'?" in refusal("--key", "action,joints", "--export", "openpi")
    assert "'left_state', 'right_state' is" in refusal("--key", "action,left_state,right_state", "--export", "openpi")


def test_lerobot_keeps_what_was_not_measured(tmp_path, count):
    stale = {"mean": [9, 9, 9]}
    robots.write(tmp_path / "in", EPISODES, meta={"stats.json": {"camera": CAMERA, STATE: stale, "action": stale}})
    count("--key", "action", "--export", "lerobot")
    exported = data.read_json(tmp_path / "out/meta/stats.json")
    assert (exported["camera"], exported[STATE]) == (CAMERA, stale)
    assert exported["action"]["mean"] == pytest.approx(ACTIONS.mean(0))
    (tmp_path / "in/meta/stats.json").unlink()
    assert "has no figures for 'camera'" in count("--key", "action", "--export", "lerobot").said


def test_cameras_are_pooled_from_the_episodes_own_figures(tmp_path, count, refusal):
    pixels = [noise(5, 3, 1, 1), noise(9, 3, 1, 1)]
    entries = [{name: six_figures(own)[name].tolist() for name in CAMERA if name != "count"} for own in pixels]
    lines = [
        json.dumps({"stats": {"camera": entry | {"count": [n]}}}) for entry, n in zip(entries, (5, 9), strict=True)
    ]
    robots.write(tmp_path / "in", EPISODES)
    (tmp_path / "in/meta/episodes_stats.jsonl").write_bytes("\r\n".join([*lines, "", ""]).encode("utf-8-sig"))
    count("--key", "action", "--export", "lerobot")
    camera = data.read_json(tmp_path / "out/meta/stats.json")["camera"]
    assert camera.pop("count") == [14]
    assert_figures(camera, np.vstack(pixels), ("min", "max", "mean", "std"))
    (tmp_path / "in/meta/stats.json").write_text("[")
    assert "meta/stats.json: it is not as LeRobot" in refusal("--export", "lerobot", code=65)


def test_groot_gets_stored_figures_and_relative_ones_for_each_step(tmp_path, count):
    groups = {"arm": {"start": 0, "end": 2}, "gripper": {"start": 2, "end": 3}}
    meta = {"modality.json": {"state": groups, "action": groups}, "stats.json": {"camera": CAMERA}}
    robots.write(tmp_path / "in", EPISODES, meta=meta)
    count("--export", "groot", *RELATIVE, report=True)
    exported, relative = (data.read_json(tmp_path / f"out/meta/{name}.json") for name in ("stats", "relative_stats"))
    assert (list(exported), list(relative)) == ([STATE, "action", "episode_index"], ["arm"])
    assert_figures(exported["action"], ACTIONS)
    whole = [robots.chunks(own["action"], 4, own[STATE], [0, 1])[:-3, :, :2] for own in EPISODES]
    assert_figures(relative["arm"], np.vstack(whole))
    count("--export", "groot,lerobot", *RELATIVE[2:], "--horizon", 13, report=True)  # No episode is that long.
    assert data.read_json(tmp_path / "out/groot/meta/stats.json") == exported
    assert data.read_json(tmp_path / "out/groot/meta/relative_stats.json") == {}
    assert "count" in data.read_json(tmp_path / "out/meta/stats.json")["action"]


def test_groot_wants_every_feature_of_floats(tmp_path, count):
    robots.write(tmp_path / "in", EPISODES)
    assert f"no figures for '{STATE}', so GR00T would replace" in count("--key", "action", "--export", "groot").said
    assert "GR00T would replace" not in count("--export", "groot").said


def test_a_merge_gives_groot_no_relative_figures_for_stored_ones(tmp_path, count, cli):
    robots.write(tmp_path / "in", EPISODES)
    count("--key", "action", *RELATIVE)
    said = cli("merge", tmp_path / "out", "--export", "groot", "--out", tmp_path / "copy", "--workers", 1, expect=2).err
    assert "Give --export groot to `tensormill stats` too" in said


@pytest.fixture
def merge(tmp_path, cli):
    """Counts a dataset for each `meta`, deletes it, and merges the statistics."""

    def run(metas, counting, merging, expect=0):
        for number, (recorded, meta) in enumerate(zip((EPISODES[:1], EPISODES[1:]), metas, strict=True)):
            source = robots.write(tmp_path / f"in{number}", recorded, meta=meta)
            cli("stats", source, *counting, "--out", tmp_path / str(number), "--workers", 1, "--no-report")
            shutil.rmtree(source)
        inputs = tmp_path / "0", tmp_path / "1"
        return cli("merge", *inputs, *merging, "--out", tmp_path / "all", "--workers", 1, "--no-report", expect=expect)

    return run


@pytest.mark.parametrize(("weights", "repeats"), [([], (1, 1)), (["--weights", "1,1"], (2, 1))])
def test_a_merge_pools_the_cameras(tmp_path, merge, cli, weights, repeats):
    pixels = [noise(5, 3, 1, 1), noise(10, 3, 1, 1, seed=4)]
    entries = [{name: six_figures(own)[name].tolist() for name in CAMERA if name != "count"} for own in pixels]
    metas = [{"stats.json": {"camera": entry | {"count": [n]}}} for entry, n in zip(entries, (5, 10), strict=True)]
    merge(metas, [], weights)
    cli("merge", tmp_path / "all", "--export", "lerobot", "--out", tmp_path / "copy", "--workers", 1, "--no-report")
    camera = data.read_json(tmp_path / "copy/meta/stats.json")["camera"]
    assert camera.pop("count") == [15]
    assert_figures(camera, np.vstack([pixels[0]] * repeats[0] + [pixels[1]]), ("min", "max", "mean", "std"))


def test_a_merge_gives_groot_its_relative_figures(tmp_path, merge):
    groups = [{"arm": {"start": 0, "end": end}} for end in (2, 2, 1)]
    metas = [{"modality.json": {"state": own, "action": own}} for own in groups]
    merge(metas[:2], ["--export", "groot", *RELATIVE], ["--export", "groot"])
    exported, relative = (data.read_json(tmp_path / f"all/meta/{name}.json") for name in ("stats", "relative_stats"))
    whole = np.vstack([robots.chunks(own["action"], 4, own[STATE], [0, 1])[:-3, :, :2] for own in EPISODES])
    for entry, rows in ((exported["action"], ACTIONS), (relative["arm"], whole)):
        for name in ("mean", "std", "min", "max"):
            np.testing.assert_allclose(entry[name], six_figures(rows)[name], rtol=1e-10)
        for name in ("q01", "q99"):
            np.testing.assert_allclose(entry[name], six_figures(rows)[name], atol=0.01)
    said = merge(metas[1:], ["--export", "groot", *RELATIVE], ["--export", "groot"], 65).err
    assert "different groups of joints" in said


@pytest.mark.parametrize(
    ("other", "message"), [([], "in1/meta/stats.json: it is not as"), ({"camera": {"mean": [1]}}, "do not match")]
)
def test_bad_figures_of_a_dataset_stop_only_a_merge_that_exports_them(merge, other, message):
    metas = [{"stats.json": {"camera": CAMERA}}, {"stats.json": other}]
    merge(metas, ["--key", "action"], [])
    assert message in merge(metas, ["--key", "action"], ["--export", "lerobot"], 65).err


def test_a_seldom_used_gripper_is_scaled_by_its_extremes(tmp_path, count):
    actions = noise(1000, 4)
    actions[:, 1], actions[:, 2] = 0, actions[:, 2] * 1e-5
    actions[:5, 1:3], actions[0, 3] = 1, 1e4  # The last dimension moves all the time, and has one glitch.
    mixed.write(tmp_path / "in", {"0.npz": {"actions": actions}})
    stats, said = count("--export", "openpi,lerobot")
    assert "Seldom-used: dimensions 1, 2." in said
    assert "Outlier-ridden: dimension 3." in said
    exported = data.read_json(tmp_path / "out/norm_stats.json")["norm_stats"]["actions"]
    low, high = np.array(exported["q01"]), np.array(exported["q99"])
    assert np.abs((actions - low) / (high - low + 1e-6) * 2 - 1)[:, 1:3].max() <= 1
    assert (high[[0, 3]].tolist(), stats["quantiles"]["0.99"][1]) == (stats["quantiles"]["0.99"][::3], 0)
    assert data.read_json(tmp_path / "out/meta/stats.json")["actions"]["q90"][1:3] == [1, 1]
