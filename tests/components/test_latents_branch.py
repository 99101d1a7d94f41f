"""What `preprocess` chooses for the latents, and what its parameters change."""

import json

import numpy as np
import pytest
from torch.utils.data import DataLoader

import tensormill
from tensormill.deploy import sample
from tensormill.loading import PackedDataset, open_mixture
from tests.support import data, twins

RANDOM = np.random.default_rng(0)
BUCKETS = [(4, 8, 8), (4, 6, 10), (4, 10, 6)] * 4


def noise(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def rows(arrays, axis):
    return np.concatenate([np.moveaxis(array, axis, -1).reshape(-1, array.shape[axis]) for array in arrays])


def step_names(preprocess):
    return [step["step"] for step in tensormill.status(preprocess.out)["steps"]]


def refused(preprocess, capsys, code, **given):
    with pytest.raises(SystemExit) as stop:
        preprocess.whole(**given)
    assert stop.value.code == code
    assert not (preprocess.out / "manifest.json").exists()
    return capsys.readouterr().err


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((4, 8, 8), 0), ((1, 4, 8, 8), 1), ((16, 5, 6, 6), 0), ((1, 16, 5, 6, 6), 1), ((20, 6), -1), ((6,), -1)],
)
def test_it_finds_the_channel_axis_and_says_so(tmp_path, preprocess, shape, axis):
    latents = noise(5, *shape)
    manifest = preprocess.whole(latents_uri=data.save_all(tmp_path / "in", latents), latents_pack="never")
    twins.check_stats(preprocess.out / "latents/statistics", rows(latents, axis))
    measured = int(manifest["guesses"][0].rpartition("along axis ")[2].rstrip("."))
    assert measured % len(shape) == axis % len(shape)
    assert f"along axis {measured}." in (preprocess.out / "report.html").read_text()
    assert step_names(preprocess) == ["validation", "statistics"]


@pytest.mark.parametrize(
    "names", [("latents/{}.npy", "text/{}.npy"), ("{}.latent.npy", "{}.t5.npy"), ("{}.npy", "{}_te.npy")]
)
def test_bare_latents_are_measured_alone_and_packed_with_their_text(tmp_path, preprocess, names):
    latents = [noise(*shape) for shape in BUCKETS]
    for number, latent in enumerate(latents):
        for name, array in zip(names, (latent, noise(3 + number, 16)), strict=True):
            path = tmp_path / "in" / name.format(number)
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, array)
    assert "Not measured" in preprocess.whole(latents_uri=tmp_path / "in")["guesses"][1]
    twins.check_stats(preprocess.out / "latents/statistics", rows(latents, 0))
    dataset, _ = open_mixture(preprocess.out / "latents/mixture", global_batch_size=2)
    assert (len(dataset), sorted(field.ndim for field in dataset[0].values())) == (len(latents), [2, 3])


def test_it_asks_for_an_axis_that_the_shapes_leave_open(tmp_path, preprocess, capsys):
    latents = noise(4, 5, 7, 9)
    root = data.save_all(tmp_path / "in", latents)
    assert "--axis" in refused(preprocess, capsys, 2, latents_uri=root)
    (failed,) = [step for step in tensormill.status(preprocess.out)["steps"] if step["state"] == "failed"]
    assert "--axis" in failed["message"]
    assert "--axis is the parameter latents_axis" in (preprocess.out / "report.html").read_text()
    preprocess.whole(latents_uri=root, latents_axis="1")
    twins.check_stats(preprocess.out / "latents/statistics", rows(latents, 1))


def test_caches_with_aspect_buckets_are_packed_and_mixed(tmp_path, preprocess):
    roots = [data.captioned(tmp_path / "photos", BUCKETS), data.captioned(tmp_path / "art", BUCKETS[:6])]
    manifest = preprocess.whole(latents_uri=",".join(map(str, roots)), weights="3,1", latents_shape="4,-1,-1")
    files = [np.load(path) for root in roots for path in sorted(root.iterdir())]
    twins.check_stats(preprocess.out / "latents/statistics", rows([file["latents"] for file in files], 0))
    assert manifest["warnings"] == []
    for words in ("Measured 'latents' along axis 0", "--key is the parameter key", "latents_bucket_by"):
        assert words in " ".join(manifest["guesses"])
    dataset, sampler = open_mixture(preprocess.out / "latents/mixture", global_batch_size=4)
    assert sampler.state_dict()["weights"] == [3, 1]
    for item, file in zip(dataset, files, strict=True):
        assert all(np.array_equal(item[name], file[name]) for name in ("latents", "text"))
    batch = next(iter(DataLoader(dataset, batch_sampler=sampler, collate_fn=dataset.collate)))
    assert set(batch) == {"latents", "text", "text_lengths"}
    assert step_names(preprocess) == ["validation", "statistics", "packing", "mixing"]


def test_class_folders_need_no_split(tmp_path, preprocess):
    latents = noise(6, 8, 4, 4)
    for index, latent in enumerate(latents):
        (tmp_path / f"in/n0{index // 3}").mkdir(parents=True, exist_ok=True)
        np.savez(tmp_path / f"in/n0{index // 3}/{index}.JPEG.npz", moments=latent, moments_flip=latent[..., ::-1])
    preprocess.whole(latents_uri=tmp_path / "in", key="moments", latents_gaussian="logvar")
    twins.check_stats(preprocess.out / "latents/statistics", rows(latents, 0))
    assert len(data.read_json(preprocess.out / "latents/statistics/stats.json")["sampled"]["std"]) == 4
    packed = PackedDataset(preprocess.out / "latents/packed/in")
    assert [int(target) for _, target in packed] == [0, 0, 0, 1, 1, 1]
    assert np.array_equal(np.stack([latent for latent, _ in packed]), latents)


def test_token_latents_in_class_folders_are_measured_as_the_command_does(tmp_path, preprocess):
    tokens = noise(2, 6, 16, 64)
    for number, sample_tokens in enumerate(tokens.reshape(-1, 16, 64)):
        (folder := tmp_path / "in/train" / ("ant", "bee")[number % 2]).mkdir(parents=True, exist_ok=True)
        np.save(folder / f"{number}.npy", sample_tokens)
    data.save_all(tmp_path / "in/val/ant", tokens[0] + 100)
    preprocess.whole(latents_uri=tmp_path / "in")
    twins.check_stats(preprocess.out / "latents/statistics", tokens.reshape(-1, 64))


def test_the_layout_answers_a_question_for_every_step(tmp_path, preprocess, capsys):
    actions = noise(2, 3, 20, 6)
    for task, episodes in zip(("lift", "pour"), actions, strict=True):
        data.save_all(tmp_path / "in" / task, episodes)
    assert "--layout tensors" in refused(preprocess, capsys, 2, latents_uri=tmp_path / "in")
    assert "--layout is the parameter latents_layout" in (preprocess.out / "report.html").read_text()
    preprocess.whole(latents_uri=tmp_path / "in", latents_layout="tensors")
    twins.check_stats(preprocess.out / "latents/statistics", actions.reshape(-1, 6))


def test_shards_of_rows_are_packed_only_when_asked(tmp_path, preprocess):
    shards = [noise(count, 16) for count in (20, 20, 20, 7)]
    (root := tmp_path / "in").mkdir()
    for index, shard in enumerate(shards):
        np.save(root / f"shard_{index}.npy", shard)
    manifest = preprocess.whole(latents_uri=root, weights="2")
    twins.check_stats(preprocess.out / "latents/statistics", np.concatenate(shards))
    assert "latents_batched" in " ".join(manifest["guesses"])
    assert manifest["warnings"] == ["weights was not used, because the latents were not packed and mixed."]
    assert preprocess.whole(latents_uri=root, weights="2", latents_batched=True)["warnings"] == []
    assert len(PackedDataset(preprocess.out / "latents/packed/in")) == 67


def test_roots_with_other_fields_are_measured_but_not_packed(tmp_path, preprocess):
    photos = data.captioned(tmp_path / "photos", BUCKETS)
    (plain := tmp_path / "plain").mkdir()
    for index in range(12):
        np.savez(plain / f"{index}.npz", latents=noise(4, 8, 8), pooled=noise(5), mask=np.ones(3, bool))
    given = {"latents_uri": f"{photos},{plain}", "key": "latents"}
    assert "latents_fields" in preprocess.whole(**given)["unpacked"]
    preprocess.whole(**given, latents_fields="latents")
    assert len(open_mixture(preprocess.out / "latents/mixture", global_batch_size=2)[0]) == 24


def test_a_robot_dataset_gives_openpis_file(tmp_path, preprocess):
    sample.write(str(tmp_path / "in"))
    names = {"key": "observation.state,action", "latents_name": "state,actions"}
    preprocess.whole(latents_uri=tmp_path / "in/robot/monday", latents_export="openpi", **names)
    exported = data.read_json(preprocess.out / "latents/statistics/norm_stats.json")["norm_stats"]
    assert {name: len(figures["mean"]) for name, figures in exported.items()} == {"state": 4, "actions": 4}
    assert step_names(preprocess) == ["validation", "statistics"]


def test_the_pattern_and_exclusions_hold_for_every_step(tmp_path, preprocess):
    latents = noise(4, 4, 8, 8)
    root = data.save_all(tmp_path / "in", latents)
    np.save(root / "broken.npy", np.full((4, 8, 8), np.nan, np.float32))
    (root / "other.pt").write_text("not a tensor")
    preprocess.whole(latents_uri=root, latents_pattern="*.npy", latents_exclude="broken*")
    twins.check_stats(preprocess.out / "latents/statistics", rows(latents, 0))
    assert len(PackedDataset(preprocess.out / "latents/packed/in")) == 4


def test_a_shape_or_a_schema_shuts_the_gate(tmp_path, preprocess, capsys):
    root = data.save_all(tmp_path / "in", noise(4, 4, 8, 8))
    preprocess.whole(latents_uri=root)
    schema = tmp_path / "schema.json"
    schema.write_text(json.dumps(data.read_json(preprocess.out / "latents/validation/schema.json")))
    preprocess.whole(latents_uri=root, latents_schema=str(schema))
    other = data.save_all(tmp_path / "other", noise(4, 16, 8, 8))
    assert "Validation failed" in refused(preprocess, capsys, 65, latents_uri=other, latents_schema=str(schema))
    assert "Validation failed" in refused(preprocess, capsys, 65, latents_uri=other, latents_shape="4,-1,-1")


def test_options_that_clash_are_refused_before_any_file_is_read(tmp_path, preprocess, capsys):
    root = data.save_all(tmp_path / "in", noise(4, 4, 8, 8))
    assert "does not apply" in refused(preprocess, capsys, 2, latents_uri=root, latents_flatten=True, latents_axis="0")
    assert not (preprocess.out / "latents").exists()


def test_the_parameters_of_a_branch_that_does_not_run_are_warned_of(tmp_path, preprocess):
    given = {"latents_axis": "0", "seed": 3, "shards": 2, "baseline_max_distance": 0.5}
    manifest = preprocess.whole(speech_uri=data.speech(tmp_path / "speech", [30, 40]), **given)
    assert sorted(warning.split()[0] for warning in manifest["unused"]) == sorted(given)
    assert all(warning in manifest["warnings"] for warning in manifest["unused"])


@pytest.mark.parametrize(("rate", "length"), [(0.0, "4\n"), (0.5, "2\n")])
def test_speech_is_merged_by_its_clusters(tmp_path, preprocess, rate, length):
    speech = data.speech(tmp_path / "speech", [8])
    (tmp_path / "clusters").mkdir()
    (tmp_path / "clusters/train.src").write_text("1 1 2 2 2 3 1 1\n")
    preprocess.whole(speech_uri=speech, speech_cluster_dir=str(tmp_path / "clusters"), subsample_rate=rate)
    assert (preprocess.out / "speech/pooled/train.lengths").read_text() == length
