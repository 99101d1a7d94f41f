"""`prepare_robot`, and the pipelines' way past bad samples."""

import html

import numpy as np
import pytest

import tensormill
from tensormill import pipelines
from tensormill.deploy import sample
from tensormill.loading import PackedDataset
from tests.components.test_baselines import exit_code
from tests.support import data, twins


@pytest.fixture
def robots(tmp_path):
    sample.write(str(tmp_path / "demo"))
    return tmp_path / "demo/robot"


def column(root, name):
    import pyarrow.parquet

    return [np.stack(pyarrow.parquet.read_table(path)[name].to_numpy()) for path in sorted(root.rglob("*.parquet"))]


def test_the_export_is_of_relative_chunks(robots, preprocess):
    view = {"horizon": 5, "relative_to": "observation.state", "relative_dims": "0-2"}
    preprocess.whole(pipelines.prepare_robot, robot_uri=robots / "monday", **view)
    states, actions = (np.stack(column(robots / "monday", name)) for name in ("observation.state", "action"))
    chunks = actions[:, np.minimum(np.arange(100)[:, None] + np.arange(5), 99)]
    chunks[..., :3] -= states[:, :, None, :3]
    exported = data.read_json(preprocess.out / "robot/exports/norm_stats.json")["norm_stats"]
    np.testing.assert_allclose(exported["actions"]["std"], chunks.reshape(-1, 4).std(axis=0), rtol=1e-3)
    np.testing.assert_allclose(exported["state"]["mean"], states.mean(axis=(0, 1)), atol=1e-5)
    assert [step["state"] for step in tensormill.status(preprocess.out)["steps"]] == ["done"] * 3


def test_drifted_episodes_leave_the_last_export_in_place(robots, preprocess):
    nightly = {"pipeline": pipelines.prepare_robot, "baseline_uri": preprocess.out}
    preprocess.whole(robot_uri=robots / "monday", **nightly)
    before = data.contents(preprocess.out / "robot/exports")
    assert exit_code(preprocess, robot_uri=robots / "tuesday", **nightly) == 65
    assert (preprocess.out / "robot/exports/norm_stats.json").read_bytes() == before["norm_stats.json"]
    assert (preprocess.out / "robot/statistics/norm_stats.json").read_bytes() != before["norm_stats.json"]


def test_statistics_and_pack_leave_out_the_same_files(tmp_path, preprocess):
    latents = np.random.default_rng(0).normal(size=(20, 4, 8, 8)).astype(np.float32)
    latents[3, 0, 0, 0] = np.nan
    given = {"pipeline": pipelines.prepare_latents, "latents_uri": data.save_all(tmp_path / "in", latents)}
    (tmp_path / "in/011.npy").write_bytes((tmp_path / "in/011.npy").read_bytes()[:300])
    assert exit_code(preprocess, **given, max_bad_share=0.05) == 65
    assert "as max_bad_share" in (preprocess.out / "report.html").read_text()
    manifest = preprocess.whole(**given, max_bad_share=0.1)
    good = np.delete(latents, [3, 11], axis=0)
    twins.check_stats(preprocess.out / "latents/statistics", np.moveaxis(good, 1, -1).reshape(-1, 4))
    np.testing.assert_array_equal([own["data"] for own in PackedDataset(preprocess.out / "latents/packed/in")], good)
    assert sorted(line.partition(":")[0] for line in manifest["left_out"]) == ["003.npy", "011.npy"]
    lead = html.unescape((preprocess.out / "report.html").read_text().partition('class="item"')[0])
    assert "left out 2 of its 20 samples" in lead
    assert all(line in lead for line in manifest["left_out"])


def test_a_bad_row_costs_only_itself(tmp_path, preprocess):
    shards = np.random.default_rng(0).normal(size=(2, 3, 30, 16)).astype(np.float32)
    shards[1, 2, 7, 0] = np.inf
    roots = [data.save_all(tmp_path / name, own) for name, own in zip("ab", shards, strict=True)]
    preprocess.whole(latents_uri=",".join(map(str, roots)), latents_batched=True, max_bad_share=0.01)
    good = shards[np.isfinite(shards).all(axis=3)]
    twins.check_stats(preprocess.out / "latents/statistics", good)
    packs = [PackedDataset(preprocess.out / "latents/packed" / name) for name in "ab"]
    np.testing.assert_array_equal([row["data"] for pack in packs for row in pack], good)


def test_a_bad_utterance_is_left_out_of_the_pooled_features(tmp_path, preprocess):
    speech = data.speech(tmp_path / "speech", [10, 20, 30, 40])
    frames = np.load(speech / "train.npy")
    frames[15] = np.nan
    np.save(speech / "train.npy", frames)
    preprocess.whole(pipelines.prepare_speech, speech_uri=speech, max_bad_share=0.25)
    assert (preprocess.out / "speech/pooled/train.lengths").read_text() == "5\n15\n20\n"
    assert "1.wav" not in (preprocess.out / "speech/pooled/train.tsv").read_text()
    twins.check_stats(preprocess.out / "speech/statistics", np.load(preprocess.out / "speech/pooled/train.npy"))
