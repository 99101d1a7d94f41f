"""A LeRobot dataset works as it is."""

import json

import numpy as np
import pytest

from tensormill.dataset.layouts import lerobot
from tests.support import data, mixed
from tests.support.buckets import is_download
from tests.support.mixed import check, noise, rows_of

JOINTS = ["pan", "lift", "grip"]
ACTIONS = [noise(10 + n, 3) for n in range(3)]
TIMES = [np.arange(len(rows), dtype=np.float32) / 30 for rows in ACTIONS]
LAYOUTS = {
    "v2.1": ("data/chunk-000/episode_{:06d}.parquet", "meta/episodes.jsonl"),
    "v3.0": ("data/chunk-000/file-{:03d}.parquet", "meta/episodes/chunk-000/file-000.parquet"),
}


def listed_episodes(version):
    lengths = [len(rows) for rows in ACTIONS]
    if version == "v2.1":
        return "\n".join(json.dumps({"episode_index": n, "length": rows}) for n, rows in enumerate(lengths)).encode()
    columns = {"episode_index": np.arange(3), "length": np.array(lengths), "action": noise(3, 3) + 99}
    return mixed.encoded(".parquet", columns | {"data/chunk_index": np.zeros(3, int), "data/file_index": np.arange(3)})


def dataset(root, version="v3.0", names=JOINTS, episodes=3):
    table, episode_list = LAYOUTS[version]
    features = {
        "action": {"dtype": "float32", "shape": [3], "names": names},
        "observation.images.top": {"dtype": "image", "shape": [2, 2, 3], "names": ["height", "width", "channel"]},
        "observation.images.side": {"dtype": "video", "shape": [2, 2, 3], "names": None},
        "timestamp": {"dtype": "float32", "shape": [1], "names": None},
        "next.done": {"dtype": "bool", "shape": [1], "names": None},
        "task": {"dtype": "string", "shape": [1], "names": None},
    }
    info = {"codebase_version": version, "total_frames": 33, "features": features}
    files = {
        "meta/info.json": json.dumps(info).encode(),
        episode_list: listed_episodes(version),
        "videos/observation.images.side/chunk-000/file-000.mp4": b"video",
        "images/depth/0.npy": noise(4, 3),
    }
    for n in range(episodes):
        rows = len(ACTIONS[n])
        files[table.format(n)] = {
            "action": ACTIONS[n],
            "observation.images.top": [{"bytes": b"png", "path": "a.png"}] * rows,
            "timestamp": TIMES[n],
            "next.done": np.arange(rows) == rows - 1,
            "task": ["lift"] * rows,
        }
    return mixed.write(root, files)


@pytest.mark.parametrize("version", LAYOUTS)
def test_a_root_gives_its_numeric_features_with_their_names(tmp_path, count, version):
    dataset(tmp_path / "in", version)
    stats, said = count("--export", "lerobot", report=True)
    features = stats["features"]
    assert (
        list(features) == list(data.read_json(tmp_path / "out/meta/stats.json")) == ["action", "timestamp", "next.done"]
    )
    check(features["action"], rows_of(ACTIONS))
    check(features["timestamp"], np.concatenate(TIMES)[:, None])
    assert features["next.done"]["mean"] == [pytest.approx(3 / 33)]
    assert (features["action"]["names"], features["timestamp"]["names"]) == (JOINTS, None)
    assert "Not read" not in said


@pytest.mark.parametrize("folder", ["in", "in/day", "in/day/data", "in/day/data/chunk-000"])
def test_the_input_may_lie_above_or_below_the_root(tmp_path, count, folder):
    dataset(tmp_path / "in/day")
    stats, _ = count("--key", "action", folder=folder)
    check(stats, rows_of(ACTIONS))
    assert stats["names"] == JOINTS


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ({"motors": JOINTS}, JOINTS),
        ([JOINTS], JOINTS),
        ({"grip": 2, "pan": 0, "lift": 1}, JOINTS),
        ({"arm": JOINTS[:2], "hand": JOINTS[2:]}, JOINTS),
        ({"left": ["x"], "right": ["x", "y"]}, ["left.x", "right.x", "right.y"]),
        ("speed", ["speed"]),
        (None, None),
        ([], None),
        ({"motors": None}, None),
    ],
)
def test_names_in_every_form(tmp_path, given, names):
    assert lerobot.at(str(dataset(tmp_path, names=given, episodes=0))).features["action"].names == names


def test_a_name_for_the_whole_vector_names_no_dimension(tmp_path, count):
    dataset(tmp_path / "in", names=["actions"])
    assert count("--key", "action").stats["names"] is None


def test_datasets_that_order_their_joints_differently_are_refused(tmp_path, refusal):
    dataset(tmp_path / "in/a"), dataset(tmp_path / "in/b", names=JOINTS[::-1])
    assert "Bring them into one order" in refusal("--key", "action", code=65)


def test_a_partial_download_is_not_silent(tmp_path, count, refusal):
    dataset(tmp_path / "in", episodes=0)
    assert "has no tables" in refusal(code=65)
    dataset(tmp_path / "in", episodes=2)
    assert "file-002.parquet: it is missing" in refusal("--key", "action", code=65)


def test_the_description_may_have_a_byte_order_mark_but_no_damage(tmp_path, count, refusal):
    info = dataset(tmp_path / "in") / "meta/info.json"
    info.write_bytes(b"\xef\xbb\xbf" + info.read_bytes())
    assert count("--key", "action").stats["names"] == JOINTS
    info.write_bytes(info.read_bytes()[:-9])
    assert "info.json: it is not valid JSON" in refusal(code=65)


def test_videos_are_neither_listed_nor_read(tmp_path, cli, fake_gcs):
    root = data.upload(dataset(tmp_path / "in"), "gs://fake/robot")
    fake_gcs.requests.clear()
    cli("stats", root, "--key", "action", "--out", tmp_path / "out", "--workers", 1, "--no-report")
    check(data.read_json(tmp_path / "out/stats.json"), rows_of(ACTIONS))
    assert not any(is_download(request, "videos") for request in fake_gcs.requests)
    listings = [request.query for request in fake_gcs.requests if "prefix" in request.query]
    assert {query["prefix"] for query in listings if not query.get("delimiter")} == {
        "robot/data/",
        "robot/meta/episodes/",
    }
