"""What release 344683f stored opens whole, also after it was moved. make.py wrote the files."""

import functools
import itertools
import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import tensormill
from tensormill import loading
from tests.release.make import COMMANDS

STORED = Path(__file__).parent / "344683f/stored"
ORDERS = json.loads((STORED / "orders.json").read_text())
QUICK = {"workers": 1, "no_report": True}


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))


def read_json(path):
    return json.loads(Path(path).read_text())


def arrays(folder, key):
    return [np.load(path)[key] for path in sorted(Path("input", folder).rglob("*.npz"))]


def check_normalizes(stats, rows, feature=None):
    rows = np.concatenate(rows).astype(float)
    expected = {
        "standard": (rows - rows.mean(0)) / rows.std(0),
        "minmax": 2 * (rows - rows.min(0)) / np.ptp(rows, axis=0) - 1,
    }
    for mode, values in expected.items():
        np.testing.assert_allclose(loading.Normalizer.load(stats, mode, feature)(rows), values, atol=1e-9)


@pytest.mark.parametrize("feature", ["state", "action"])
@pytest.mark.parametrize(("stats", "folder"), [("features", "robot/monday"), ("merged", "robot")])
def test_statistics_of_several_features_normalize(stats, folder, feature):
    check_normalizes(stats, arrays(folder, feature), feature)


@pytest.mark.parametrize("stats", ["baseline", "preprocess/latents/statistics", "preprocess/latents/baseline"])
def test_statistics_of_channels_normalize(stats):
    images = loading.Normalizer.load(stats)(np.stack(arrays("classes", "vae_output")).astype(float))
    np.testing.assert_allclose([images.mean((0, 2, 3)), images.std((0, 2, 3))], [[0, 0], [1, 1]], atol=1e-9)


@pytest.mark.parametrize("inputs", [["features", "tuesday"], ["merged"]])
def test_states_and_merged_states_give_quantiles_that_were_never_listed(inputs):
    tensormill.merge(inputs, "new", quantiles=[0.3], **QUICK)
    features = read_json("new/stats.json")["features"]
    expected = {name: np.quantile(np.concatenate(arrays("robot", name)).astype(float), 0.3, 0) for name in features}
    np.testing.assert_allclose(features["state"]["quantiles"]["0.3"], expected["state"])
    bounds = features["action"]["quantile_bounds"]["0.3"]
    assert np.all((bounds["low"] <= expected["action"]) & (expected["action"] <= bounds["high"]))
    assert np.all(np.subtract(bounds["high"], bounds["low"]) < 0.01)
    check_normalizes("new", arrays("robot", "action"), "action")


def largest_gap(first, second):
    return max(abs(np.mean(first <= value) - np.mean(second <= value)) for value in [*first, *second])


@pytest.mark.parametrize(("baseline", "folder"), [("features", "robot/monday"), ("merged", "robot")])
def test_statistics_serve_as_a_baseline_and_the_old_verdict_is_replaced(baseline, folder):
    tensormill.drift("tuesday", "drift", baseline=baseline, **QUICK)
    dimensions = read_json("drift/drift.json")["dimensions"]
    assert len(dimensions) == 5
    for entry in dimensions:
        now, before = (np.concatenate(arrays(name, entry["feature"])) for name in ("robot/tuesday", folder))
        distance = largest_gap(now[:, entry["dimension"]], before[:, entry["dimension"]])
        assert entry["distance"] - 1e-9 <= distance <= entry["distance_at_most"] + 1e-9 <= distance + 0.05


@pytest.mark.parametrize(
    ("schema", "folder", "file", "wrong"),
    [
        ("validation/schema.json", "classes", "train/ant/0.npz", {"vae_output": np.ones((2, 2, 4), "f2"), "label": 0}),
        ("kinds/schema.json", "cache", "0_flux.npz", {"latents_3x2": np.ones((4, 3, 2), "f4")}),
        ("kinds/schema.json", "cache", "0_flux_te.npz", {"text": np.ones((1, 4), "f4")}),
        ("handwritten.json", "cache", "0_flux.npz", {"latents_3x2": np.ones((5, 3, 2), "f2")}),
        ("handwritten.json", "cache", "0_flux_te.npz", {"latents_3x2": np.ones((4, 3, 2), "f2")}),
    ],
)
def test_a_schema_passes_its_data_and_fails_other_data(cli, schema, folder, file, wrong):
    command = ["validate", f"input/{folder}", "--schema", schema, "--workers", 1, "--no-report", "--out"]
    cli(*command, "passed")
    np.savez(f"input/{folder}/{file}", **wrong)
    cli(*command, "failed", expect=65)
    assert file in Path("failed/validation.json").read_text()


def test_a_schema_allows_its_optional_field_in_each_of_its_types():
    np.savez("input/cache/0_flux.npz", latents_9x9=np.ones((4, 9, 9), "f2"), alpha_mask=np.ones(2, bool))
    tensormill.validate("input/cache", "passed", schema="handwritten.json", **QUICK)
    assert read_json("passed/validation.json")["ok"]


def check_holds_pictures(dataset, *folders):
    latents = [path for folder in folders for path in sorted(Path("input", folder).glob("*_flux.npz"))]
    assert len(dataset) == len(latents)
    for index, path in enumerate(latents):
        [expected] = np.load(path).values()
        assert dataset[index].keys() == {"latents", "text"}
        np.testing.assert_array_equal(dataset[index]["latents"].numpy(), expected, strict=True)
        text = np.load(path.with_stem(f"{path.stem}_te"))["text"]
        np.testing.assert_array_equal(dataset[index]["text"].numpy(), text, strict=True)


def test_a_pack_of_several_fields_opens():
    dataset = loading.PackedDataset("photos")
    check_holds_pictures(dataset, "cache")
    assert dataset.names == [f"{number}_flux.npz" for number in range(6)]
    assert dataset.collate([dataset[0], dataset[2]])["text_lengths"].tolist() == [1, 3]


@pytest.mark.parametrize("pack", ["classes", "preprocess/latents/packed/classes"])
def test_a_pack_of_classes_opens(pack):
    dataset = loading.PackedDataset(pack)
    np.testing.assert_array_equal([latent for latent, _ in dataset], arrays("classes", "vae_output"))
    assert [target for _, target in dataset] == [0, 0, 1, 1]
    assert dataset.classes == ["ant", "bee"]


@pytest.mark.parametrize("pack", ["photos", "classes"])
def test_a_pack_is_checked_against_its_checksums(cli, pack):
    cli("validate", pack, "--workers", 1, "--no-report", "--out", "passed")
    shard = Path(pack, "shard_00000.npy")
    content = bytearray(shard.read_bytes())
    content[-2] ^= 1
    shard.write_bytes(content)
    cli("validate", pack, "--workers", 1, "--no-report", "--out", "failed", expect=65)
    with pytest.raises(tensormill.DataError, match="shard_00000"):
        list(loading.PackedDataset(pack))


def test_a_reference_opens_the_folder_that_it_names():
    reference = Path("reference")
    reference.write_text(reference.read_text().replace("/tmp/tm", str(Path.cwd())))
    check_holds_pictures(loading.PackedDataset(reference), "cache")


def check_keeps_its_order(make, expected):
    assert [list(itertools.islice(make(rank=rank, world_size=4), 12)) for rank in range(4)] == expected["ranks"]
    resumed = make()
    resumed.load_state_dict(expected["state"])
    assert list(itertools.islice(resumed, 12)) == expected["next"]


@pytest.mark.parametrize("name", ["mixture", "bucketed"])
def test_a_mixture_opens_and_keeps_its_order_even_when_it_is_mixed_again(cli, name):
    def make(**options):
        dataset, sampler = loading.open_mixture(name, global_batch_size=8, **options)
        check_holds_pictures(dataset, "cache", "drawings")
        return sampler

    check_keeps_its_order(make, ORDERS["mixtures"][name])
    cli(*shlex.split(COMMANDS[name]), "--out", name)
    check_keeps_its_order(make, ORDERS["mixtures"][name])


@pytest.mark.parametrize(("recipe", "expected"), ORDERS["samplers"])
def test_a_sampler_keeps_its_order(recipe, expected):
    check_keeps_its_order(functools.partial(loading.MixtureSampler, **recipe), expected)


def test_the_mixture_of_preprocess_opens():
    dataset, sampler = loading.open_mixture("preprocess/latents/mixture", global_batch_size=4)
    np.testing.assert_array_equal([latent for latent, _ in dataset], arrays("classes", "vae_output"))
    assert sorted(sampler.batch_at(0)) == [0, 1, 2, 3]


@pytest.mark.parametrize("name", COMMANDS)
def test_status_reads_a_step_and_its_command_runs_again_in_its_folder(cli, name):
    status = tensormill.status(name)
    assert (status["state"], len(status["steps"])) == ("done", 1)
    assert status["steps"][0]["message"] == read_json(f"{name}/manifest.json")["summary"]
    cli(*shlex.split(COMMANDS[name]), "--workers", 1, "--out", name)
    assert tensormill.status(name)["state"] == "done"


def test_status_reads_preprocess():
    status = tensormill.status("preprocess")
    assert (status["state"], status["leftovers"]) == ("done", [])
    steps = {step["step"]: step["state"] for step in status["steps"]}
    assert steps == dict.fromkeys(["validation", "statistics", "drift", "packing", "mixing"], "done")


@pytest.mark.slow
def test_preprocess_is_checked_against_its_own_earlier_run(cli):
    for path in Path("input/classes").rglob("*.npz"):
        stored = dict(np.load(path))
        np.savez(path, **stored | {"vae_output": stored["vae_output"] + 100})
    cli("run", "preprocess", "--params", "parameters.yaml", expect=65)
    assert [entry["distance"] for entry in read_json("preprocess/latents/drift/drift.json")["drifted"]] == [1, 1]
