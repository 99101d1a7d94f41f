"""Several features from one read, sampled latents, and what the exports and Normalizer make of them."""

import shutil

import numpy as np
import pytest
import torch

from tensormill import UsageError
from tensormill.formats import opening
from tensormill.loading import Normalizer, sample_latent
from tests.support import data, mixed
from tests.support.mixed import check, noise, rows_of

STATES = [3 + noise(20 + n, 8) for n in range(3)]
ACTIONS = [(noise(19 + n, 7) * 5).astype(np.float16) for n in range(3)]


@pytest.fixture
def episodes(tmp_path):
    mixed.write(tmp_path / "in", {f"{n}.npz": {"qpos": STATES[n], "actions": ACTIONS[n]} for n in range(3)})


@pytest.mark.parametrize("keys", [("--key", "qpos", "--key", "actions"), ("--key", "qpos,actions", "--unit-size", 300)])
def test_two_features_share_one_file_and_one_export(episodes, count, tmp_path, keys):
    stats, _ = count(*keys, "--name", "state", "--export", "openpi,lerobot,q01-q99", report=True)
    expected = {"state": rows_of(STATES).astype(float), "actions": rows_of(ACTIONS).astype(float)}
    openpi = data.read_json(tmp_path / "out/norm_stats.json")["norm_stats"]
    lerobot = data.read_json(tmp_path / "out/meta/stats.json")
    assert list(stats["features"]) == list(openpi) == list(lerobot) == ["state", "actions"]
    for name, rows in expected.items():
        check(stats["features"][name], rows)
        assert openpi[name]["q99"] == pytest.approx(np.quantile(rows, 0.99, axis=0))
        assert lerobot[name]["q10"] == pytest.approx(np.quantile(rows, 0.1, axis=0))
        assert lerobot[name]["count"] == [len(rows)]
        assert data.read_json(tmp_path / f"out/{name}_q01_q99.json")[name]["latent_dim"] == rows.shape[1]
    assert np.load(tmp_path / "out/histogram.npy").sum(1).tolist() == [63] * 8 + [60] * 7
    assert (stats["format"], stats["features"]["state"]["key"]) == ("tensormill.stats/2", "qpos")


def test_a_second_run_for_another_key_says_what_it_replaces(episodes, count):
    assert "replaces" not in count("--key", "qpos", "--export", "lerobot").said
    assert "replaces the folder's export of 'qpos'" in count("--key", "actions", "--export", "lerobot").said
    assert "replaces" not in count("--key", "qpos,actions", "--export", "lerobot").said


def test_a_grown_mixed_cache_gives_what_a_run_from_nothing_does(count, tmp_path):
    def add(numbers):
        mixed.write(tmp_path / "in", {f"{n}_z.npz": {"z": noise(4, 3, 3, seed=n).astype(np.float16)} for n in numbers})
        mixed.write(tmp_path / "in", {f"{n}_te.npz": {"text": noise(5, 2)} for n in numbers})

    options = ("--key", "z", "--axis", 0, "--gaussian", "logvar")
    add(range(4))
    count(*options)
    add(range(4, 6))
    grown = count(*options).stats
    assert data.read_json(tmp_path / "out/manifest.json")["reused_files"] >= 4
    shutil.rmtree(tmp_path / "out")
    fresh = count(*options).stats
    assert (grown["passed_over"], grown["warnings"]) == (fresh["passed_over"], fresh["warnings"])
    assert (len(grown["passed_over"]), grown["sampled"]["std"]) == (
        6,
        pytest.approx(fresh["sampled"]["std"], rel=1e-12),
    )


@pytest.mark.slow
def test_a_pipeline_takes_keys_and_names_as_lists(episodes, pipeline, tmp_path):
    folders = {"input_uri": tmp_path / "in", "output_uri": tmp_path / "out"}
    pipeline("statistics", **folders, key="qpos,actions", name="state", exclude="2.npz", export="openpi")
    check(data.read_json(tmp_path / "out/stats.json")["features"]["state"], rows_of(STATES[:2]))


def test_a_second_feature_opens_no_file_again(episodes, count, monkeypatch, tmp_path):
    opened, open_file = [], opening.open_file
    monkeypatch.setattr(opening, "open_file", lambda source: opened.append(source.uri) or open_file(source))
    count("--key", "qpos")
    for_one = len([uri for uri in opened if "/in/" in uri])
    opened.clear()
    shutil.rmtree(tmp_path / "out")
    count("--key", "qpos,actions")
    assert 0 < len([uri for uri in opened if "/in/" in uri]) <= for_one


def test_a_file_that_is_bad_for_one_feature_is_skipped_for_all(episodes, count, tmp_path):
    mixed.write(tmp_path / "in", {"3.npz": {"qpos": noise(9, 8), "actions": noise(9, 6)}})
    stats, said = count("--key", "qpos,actions", "--on-bad", "skip")
    check(stats["features"]["qpos"], rows_of(STATES))
    assert said.count("Skipped as bad") == 1


def test_features_may_lie_in_different_kinds_of_file(count, tmp_path):
    mixed.write(tmp_path / "in", {f"{n}_img.npz": {"image": STATES[n]} for n in range(3)})
    mixed.write(tmp_path / "in", {f"{n}_txt.npz": {"text": ACTIONS[n]} for n in range(2)})
    image, text = count("--key", "image,text").stats["features"].values()
    check(image, rows_of(STATES))
    check(text, rows_of(ACTIONS[:2]))
    assert (image["files"], text["files"]) == (3, 2)


def test_a_warning_names_its_feature(count, tmp_path):
    mixed.write(tmp_path / "in", {"0.npz": {"a": noise(9, 2), "b": np.ones((9, 2))}})
    stats, said = count("--key", "a,b")
    assert "warning: b: Constant" in said
    assert [bool(entry["warnings"]) for entry in stats["features"].values()] == [False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--key", "qpos,actions", "--name", "a,b,c"), "3 names for 2 features"),
        (("--key", "qpos,actions", "--name", "actions"), "Two features would be called 'actions'"),
        (("--key", "qpos,qpos"), "Two features would be called 'qpos'"),
        (("--key", "actions", "--gaussian", "std"), "odd length 7"),
    ],
)
def test_names_and_halves_must_fit(episodes, refusal, options, message):
    assert message in refusal(*options)


def test_the_normalizer_takes_a_feature_by_name_or_key(episodes, count, tmp_path):
    count("--key", "qpos,actions", "--name", "state")
    for feature in ("state", "qpos"):
        scaled = Normalizer.load(tmp_path / "out", "standard", feature)(rows_of(STATES))
        assert (scaled.mean(0), scaled.std(0)) == (pytest.approx(np.zeros(8), abs=1e-5), pytest.approx(np.ones(8)))
    for feature in (None, "gripper"):
        with pytest.raises(UsageError, match="one of 'state', 'actions'"):
            Normalizer.load(tmp_path / "out", feature=feature)


@pytest.mark.parametrize("convert", [np.asarray, torch.from_numpy])
def test_flattened_statistics_normalize_any_shape(episodes, count, tmp_path, convert):
    count("--key", "qpos", "--flatten")
    normalizer, values = Normalizer.load(tmp_path / "out"), np.concatenate(STATES).ravel()
    scaled = normalizer(convert(values))
    assert np.asarray(scaled) == pytest.approx((values - values.mean()) / values.std(), abs=1e-5)
    assert np.asarray(normalizer.invert(scaled)) == pytest.approx(values, abs=1e-5)


def test_the_overall_figures_leave_out_what_is_not_finite(count, tmp_path):
    rows = np.array([[1e9 + 1, np.nan, 1e9], [1e9 + 3, np.nan, np.inf]])
    mixed.write(tmp_path / "in", {"0.npy": rows})
    finite = rows[np.isfinite(rows)]
    overall = count().stats["overall"]
    assert (overall["count"], overall["std"]) == (3, pytest.approx(finite.std(), rel=1e-12))


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("spread", ["logvar", "std"])
def test_sampled_figures_are_those_of_many_draws(count, tmp_path, spread, dtype):
    means, log_variances = noise(6, 3, 4, 4) * 2 + np.arange(3)[:, None, None], noise(6, 3, 4, 4, seed=1)
    stored = np.concatenate([means, log_variances if spread == "logvar" else np.exp(log_variances / 2)], 1).astype(
        dtype
    )
    data.save_all(tmp_path / "in", stored)
    sampled = count("--axis", 0, "--gaussian", spread, "--unit-size", 900).stats["sampled"]
    many = torch.from_numpy(stored).double().expand(2000, -1, -1, -1, -1)
    drawn = rows_of([sample_latent(many, torch.Generator().manual_seed(0), 1.0, spread).numpy()], 2)
    assert sampled["mean"] == pytest.approx(drawn.mean(0), abs=0.01)
    assert sampled["std"] == pytest.approx(drawn.std(0), rel=0.005)
    assert sampled["scale"] == pytest.approx(1 / drawn.std(), rel=0.005)


@pytest.mark.parametrize(("log_variance", "scale"), [(np.log(4), 0.5), (1000, np.exp(-10))])
def test_the_scale_of_constant_moments_with_the_clamp_of_sample_latent(count, tmp_path, log_variance, scale):
    moments = np.concatenate([np.zeros((4, 4, 4)), np.full((4, 4, 4), log_variance)])
    mixed.write(tmp_path / "in", {f"n01/{n}.npz": {"moments": moments} for n in range(2)})
    stats, said = count("--key", "moments", "--axis", 0, "--gaussian", "logvar", report=True)
    assert stats["sampled"]["scale"] == pytest.approx(scale, rel=1e-12)
    assert f"their scale is {scale:.6g}" in said


def test_the_wrong_spread_is_not_silent(count, refusal, tmp_path):
    mixed.write(tmp_path / "in", {"0.npy": np.concatenate([noise(4, 6, 6), abs(noise(4, 6, 6)) / 1000])})
    assert "Did you mean --gaussian std?" in count("--axis", 0, "--gaussian", "logvar").said
    mixed.write(tmp_path / "in", {"0.npy": np.concatenate([noise(4, 6, 6), noise(4, 6, 6) - 9])})
    assert "Did you mean --gaussian logvar?" in refusal("--axis", 0, "--gaussian", "std")


@pytest.mark.parametrize("remote", [False, True])
def test_a_pack_of_several_fields_and_shapes_gives_the_figures_of_its_source(tmp_path, cli, fake_gcs, remote):
    samples = [{"latents": noise(4, 3 + n % 3, 7 - n % 4, seed=n), "text": ACTIONS[n % 3]} for n in range(9)]
    mixed.write(tmp_path / "in", {f"{n}.npz": sample for n, sample in enumerate(samples)})
    pack = "gs://fake/pack" if remote else tmp_path / "pack"
    cli("pack", tmp_path / "in", "--out", pack, "--unit-size", 3000, "--workers", 1, "--no-report")
    stats = ("stats", pack, "--out", tmp_path / "out", "--workers", 1, "--no-report")
    for key, axis in (("latents", 0), ("text", -1)):
        cli(*stats, "--key", key, "--axis", axis)
        check(data.read_json(tmp_path / "out/stats.json"), rows_of([sample[key] for sample in samples], axis))
    cli(*stats)
    check(data.read_json(tmp_path / "out/stats.json"), rows_of([sample["latents"] for sample in samples], 0))
    assert "Give --axis 0" in cli(*stats, "--axis", -1, expect=2).err
    if not remote:
        data.flip_byte(pack / "shard_00001.npy", -1)
        assert "shard_00001.npy" in cli(*stats, "--key", "latents", "--axis", 0, expect=65).err


@pytest.mark.parametrize("name", ["all.parquet", "all.hdf5"])
def test_one_large_file_of_several_features_is_shared_among_units(count, tmp_path, name):
    columns = {"state": noise(900, 8), "action": noise(900, 3).astype(np.float64), "reward": noise(900)}
    mixed.write(tmp_path / "in", {name: columns})
    stats, _ = count("--key", "state,action,reward", "--unit-size", 9000)
    assert data.read_json(tmp_path / "out/manifest.json")["units"] > 3
    for key, values in columns.items():
        check(stats["features"][key], values.reshape(900, -1))
        assert stats["features"][key]["files"] == 1
