"""Samples that are valid, but unlike the rest."""

import json
import re

import numpy as np
import pytest
import torch

from tensormill.steps.validation import measures, scan
from tests.dataset import test_lerobot as robots
from tests.support import data
from tests.validation.caches import Draw, write


@pytest.fixture
def draw():
    return Draw()


def suspects(found):
    assert {problem["code"] for problem in found["problems"]} <= {"suspect"}
    return {problem["sample"]: problem["message"] for problem in found["problems"]}


def episode(draw, frames):
    """Joints that wander, an arm that is never used, a gripper that often is not, and a rest at the start."""
    state = np.cumsum(draw(frames, 7), axis=0) / 20 + np.linspace(-1, 1, 7, dtype="f4")
    state[:, 5], state[:, 6] = 0, np.arange(frames) > draw.between(0, 2 * frames)
    state[: draw.between(0, frames // 8)] = state[0]
    times = {"timestamp": np.arange(frames, dtype="f4") / 30, "frame_index": np.arange(frames)}
    return {"state": state, "action": state + draw(frames, 7) / 50, "reward": np.eye(frames, dtype="f4")[-1]} | times


def harm_episodes(episodes):
    """Returns a word of each harmed episode's message, by its number."""
    episodes[3]["action"] = np.degrees(episodes[3]["action"])
    episodes[5]["state"][:] = episodes[5]["state"][0]
    episodes[8]["state"][30:] = episodes[8]["state"][30]
    episodes[9]["timestamp"][[20, 21]] = episodes[9]["timestamp"][[21, 20]]
    episodes[11]["frame_index"][40:] -= 5
    episodes[12]["state"][:, 2] = 0.5
    episodes[14]["state"][:, 1] = episodes[14]["action"][:, 1] = 0.2  # Not used, and so not harmed.
    return {3: "times larger", 5: "frozen in 100%", 8: "frozen in", 9: "backwards", 11: "backwards", 12: "dimension 2"}


def assert_named(found, expected):
    named = suspects(found)
    assert named.keys() == expected.keys()
    assert [name for name, word in expected.items() if word not in named[name]] == []


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16, torch.float64])
def test_scales_and_offsets_are_ranked(tmp_path, validate, draw, dtype):
    latents = [draw(4, 8, 8) * 5 * np.exp(draw(1) / 10) for _ in range(30)]
    latents[7], latents[2], latents[20] = latents[7] * 200, latents[2] * 0.18215, latents[20] + 30
    (tmp_path / "in").mkdir()
    for number, latent in enumerate(latents):
        torch.save(torch.from_numpy(latent).to(dtype), tmp_path / f"in/{number}.pt")
    assert_named(validate(tmp_path / "in"), {"7.pt": "times larger", "2.pt": "times smaller", "20.pt": "lies around"})
    assert (tmp_path / "out/suspects.txt").read_text().startswith("7.pt\n")
    validate(tmp_path / "in", "--strict", "--exclude-from", tmp_path / "out/suspects.txt", out="again")


def test_a_fifth_of_a_cache_may_be_suspect(tmp_path, validate, draw):
    files = {f"{n}.npy": draw(4, 8, 8) * (1 if n % 5 else 0.18215) for n in range(50)}
    assert suspects(validate(write(tmp_path / "in", files))).keys() == {f"{n}.npy" for n in range(0, 50, 5)}


def test_the_spread_is_the_deviation_of_normal_values(draw):
    queue = measures.Queue()
    for _ in range(600):
        values = draw(40, 32) * 3 + 10
        queue.add(0, 0, [measures.piece_of(values, values.ravel(), is_float=True, is_series=True)])
    measured = queue.take()
    assert (np.median(measured["center"]), np.exp(np.median(measured["spread"]))) == pytest.approx((10, 3), rel=0.04)


def _activations(draw):
    values = draw(draw.between(20, 60), 300)
    values[:, 17] *= 100
    values[0, [3, 200]] = 5000
    return values


@pytest.mark.parametrize(
    "make",
    [
        _activations,
        lambda draw: np.maximum(draw(30, 64) - 2.3, 0),
        lambda draw: draw(32, 16) * (np.arange(32) < draw.between(2, 32))[:, None].astype("f4"),
        lambda draw: draw(32, 16) * (np.arange(32) < draw.between(2, 100))[:, None].astype("f4"),
        lambda draw: draw(200) * np.exp(draw(1)),
        lambda draw: draw(3),
        lambda draw: draw(draw.between(100, 600), 34) + np.arange(34, dtype="f4") ** 2 * (np.arange(34) > 20),
    ],
    ids=["massive activations", "sparse", "padded", "seldom padded", "loudness", "few values", "unlike dimensions"],
)
def test_healthy_variety_is_not_suspect(tmp_path, validate, draw, make):
    assert suspects(validate(write(tmp_path / "in", {f"{n}.npy": make(draw) for n in range(150)}))) == {}


@pytest.mark.parametrize("form", ["files", "groups", "lerobot"])
def test_episodes(tmp_path, validate, draw, form, monkeypatch):
    episodes = [episode(draw, draw.between(60, 120)) for _ in range(24)]
    words = harm_episodes(episodes)
    if form == "files":
        name = "{}.npz"
        write(tmp_path / "in", {name.format(n): own for n, own in enumerate(episodes)})
    elif form == "groups":
        name = "all.npz#{}"
        arrays = {f"data/demo_{n}/{key}": value for n, own in enumerate(episodes) for key, value in own.items()}
        write(tmp_path / "in", {"all.npz": arrays})
    else:
        name, lengths = "data/chunk-000/file-000.parquet#{}", [len(own["state"]) for own in episodes]
        columns = {key: list(np.concatenate([own[key] for own in episodes])) for key in episodes[0]}
        robots.write_table(tmp_path / "in/data/chunk-000/file-000.parquet", columns)
        places = {"data/chunk_index": [0] * 24, "data/file_index": [0] * 24}
        robots.write_table(tmp_path / "in" / robots.LISTS[3], {"episode_index": range(24), "length": lengths} | places)
        (tmp_path / "in/meta/info.json").write_text(json.dumps({"codebase_version": "v3.0", "features": {}}))
        monkeypatch.setattr(scan, "BLOCK_BYTES", 20_000)  # So some episodes lie in two blocks.
    assert_named(validate(tmp_path / "in"), {name.format(number): word for number, word in words.items()})


@pytest.mark.parametrize("block_bytes", [1 << 20, 1000])
def test_rows_of_a_batch(tmp_path, validate, draw, monkeypatch, block_bytes):
    monkeypatch.setattr(scan, "BLOCK_BYTES", block_bytes)
    files = {f"{n}.npz": {"z": draw(40, 4, 8, 8, dtype="f2"), "mask": np.ones((40, 8), "f4")} for n in range(6)}
    rows = files["2.npz"]["z"]
    rows[3], rows[38:], rows[[9, 30]] = rows[3] * 200, 0, rows[1]
    rows[12, 2:] = rows[11, 2:]
    files["4.npz"]["z"] *= 50
    expected = {"2.npz#3": "times larger", "2.npz#38": "zero", "2.npz#39": "zero", "4.npz": "times larger"}
    expected |= {"2.npz#9": "repeats row 1.", "2.npz#30": "repeats row 1."}
    assert_named(validate(write(tmp_path / "in", files), "--batched"), expected)
    validate(tmp_path / "in", "--batched", "--strict", "--exclude-from", tmp_path / "out/suspects.txt", out="again")


def test_a_row_with_an_error_is_no_suspect_and_hides_none(tmp_path, validate, draw):
    rows = draw(50, 32)
    rows[[4, 5]], rows[6, 0], rows[9] = np.nan, np.inf, 0
    found = validate(write(tmp_path / "in", {"rows.npy": rows}), "--batched", expect=65)
    assert found["counts"] == {"non-finite": 3, "suspect": 1}


@pytest.mark.parametrize("in_one_file", [True, False])
@pytest.mark.parametrize(
    ("frames_of", "miss"), [(lambda n: n, 1), (lambda n: n + 1, -1), (lambda n: -(-n // 32), 9)], ids=["=", "+1", "/32"]
)
def test_a_length_that_leaves_its_partners(tmp_path, validate, draw, frames_of, miss, in_one_file):
    files = {}
    for number in range(20):
        length = draw.between(300, 3000)
        arrays = {"wave": draw(length), "mel": draw(6, frames_of(length) + miss * (number == 13))}
        arrays["text"] = draw(draw.between(5, 40), 16)
        files |= {f"{number}.npz": arrays} if in_one_file else {f"{key}/{number}.npy": arrays[key] for key in arrays}
    [(name, message)] = suspects(validate(write(tmp_path / "in", files))).items()
    assert ("13.np" in name, "'wave'" in message, "'mel'" in message) == (True, True, True)


def test_utterances(tmp_path, validate):
    folder = data.speech(tmp_path / "in", [20] * 12, width=16)
    frames = np.load(folder / "train.npy")
    frames[40:60] /= 100
    frames[105:120] = frames[105]
    np.save(folder / "train.npy", frames)
    assert_named(validate(folder, "--unit-size", 3000), {"train.npy#2": "times smaller", "train.npy#5": "frozen"})


def test_a_rerun_judges_old_files_by_the_new_ones_too(tmp_path, validate, cli, draw):
    folder = write(tmp_path / "in", {f"{n}.npy": draw(4, 8, 8) * (30 if n else 1) for n in range(6)})
    assert suspects(validate(folder)).keys() == {"0.npy"}
    found = validate(write(folder, {f"{n}.npy": draw(4, 8, 8) for n in range(6, 30)}))
    assert "Reused the checks of 6 " in data.read_json(tmp_path / "out/manifest.json")["summary"]
    assert suspects(found).keys() == {f"{n}.npy" for n in range(1, 6)}
    assert validate(folder, "--unit-size", 5000, out="fresh")["problems"] == found["problems"]


@pytest.mark.parametrize("name", ["image_latents", "patch_tokens", "speech", "vae_vectors --batched"])
def test_real_features_have_none(real, validate, name):
    folder, *options = name.split()
    assert suspects(validate(real / folder, *options)) == {}


def test_the_terminal_names_a_suspect_within_its_file(tmp_path, cli, draw):
    rows = draw(40, 16)
    rows[7] *= 200
    root = write(tmp_path / "in", {"rows.npy": rows})
    assert "rows.npy#7: " in cli("validate", root, "--batched", "--out", tmp_path / "out", "--workers", 1).err


def test_the_report_names_the_suspects_and_the_smallest_classes(tmp_path, cli, draw):
    sizes = {"ant": 6, "bee": 2, "cat": 6, "<i>": 3}
    files = {f"train/{name}/{n}.npy": draw(4, 8, 8) for name, size in sizes.items() for n in range(size)}
    files["train/cat/4.npy"] *= 200
    cli("validate", write(tmp_path / "in", files), "--out", tmp_path / "out", "--workers", 1)
    before, _, smallest = (tmp_path / "out/report.html").read_text().partition("<h2>Smallest classes")
    assert "train/cat/4.npy" in before.partition("Suspect samples")[2]
    assert re.findall(r"<tr><td>(.*?)</td><td>(\d+)", smallest) == [("bee", "2"), ("&lt;i&gt;", "3")]
