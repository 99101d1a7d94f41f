"""What release 978b450 stored opens whole, also after it was moved."""

import functools
import itertools
import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

import tensormill
from tensormill import loading
from tensormill.deploy import Cluster
from tests.release import interface

COMMANDS = {
    "statistics": "stats input/tensors --key latent --bins 8 --export q01-q99,openpi,lerobot --no-report",
    "channels": "stats input/plain/train --key vae_output --axis 0 --bins 8 --no-report",
    "pooled": "pool input/speech --split train,valid --device cpu --no-report",
    "flat": "shard input/splits --shards 2 --no-report",
    "torch": "shard input/splits --shards 2 --use-torch --no-report",
    "ranking.tsv": "search flat --queries input/queries --top 3",
    "validation": "validate input/plain --no-report",
    "plain": "pack input/plain --split train --unit-size 1500 --no-report",
    "flipped": "pack input/flipped --split train --no-report",
    "mixture": "mix plain flipped --weights 3,1 --seed 7 --no-report",
    "mixing.yaml": "compile mixing --cluster cluster.yaml",
    "workflow.yaml": "compile packing --target argo --cluster cluster.yaml",
}
"""Each output's name, and the command that writes it when given `--out`."""

STORED = Path(__file__).parent / "978b450/stored"
STATES = json.loads((STORED / "states.json").read_text())
ORDERS = json.loads((STORED / "orders.json").read_text())
FOLDERS = [name for name in COMMANDS if "." not in name]
FREE_TO_CHANGE = {"fingerprint", "input_fingerprint", "version", "format", "outputs_format", "settings"}
FREE_TO_CHANGE |= {"summary", "warnings", "out", "size", "crc32c"}


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))


def latents(root):
    return [np.load(path)["vae_output"] for path in sorted(Path("input", root).rglob("*.npz"))]


def read_json(path):
    """A JSON file's lasting entries, as if it had been written here."""

    def lasting(entries):
        return {key: value for key, value in entries.items() if key not in FREE_TO_CHANGE}

    return json.loads(Path(path).read_text().replace("/mnt/example", str(Path.cwd())), object_hook=lasting)


def check_holds_the_same(folder, released):
    """`folder` has each of the release's files, with the same values. JSON files may have gained entries."""
    for path in filter(Path.is_file, released.rglob("*")):
        ours = Path(folder, path.relative_to(released))
        if path.suffix == ".json":
            assert interface.breaks(read_json(path), read_json(ours), path.name) == []
        elif path.suffix == ".pt":
            torch.testing.assert_close(torch.load(ours), torch.load(path), rtol=0, atol=0)
        elif path.suffix == ".npy":
            np.testing.assert_array_equal(np.load(ours), np.load(path), strict=True)
        elif path.suffix != ".html":
            assert ours.read_bytes() == path.read_bytes()


def rerun(cli, name, out):
    cli(*shlex.split(COMMANDS[name]), "--out", out, "--workers", 1)


@pytest.mark.parametrize("name", FOLDERS)
def test_the_same_command_gives_the_same_output_in_a_new_folder_and_in_the_old(cli, name):
    Path(name, "notes.txt").write_text("mine")
    for out in ("new", name):
        rerun(cli, name, out)
        check_holds_the_same(out, STORED / name)
    assert Path(name, "notes.txt").read_text() == "mine"


def test_unfinished_work_is_finished(cli):
    assert list(Path("unfinished/.tensormill").rglob("*.npz"))
    rerun(cli, "statistics", "unfinished")
    check_holds_the_same("unfinished", STORED / "statistics")
    assert not Path("unfinished/.tensormill").exists()


def test_statistics_normalize():
    rows = np.concatenate([np.load(path)["latent"] for path in Path("input/tensors").iterdir()]).astype(float)
    low, high = np.quantile(rows, [0.01, 0.99], axis=0)
    expected = {
        "standard": (rows - rows.mean(0)) / rows.std(0),
        "minmax": 2 * (rows - rows.min(0)) / np.ptp(rows, axis=0) - 1,
        "quantile": 2 * (rows - low) / (high - low) - 1,
    }
    for mode, values in expected.items():
        np.testing.assert_allclose(loading.Normalizer.load("statistics", mode)(rows), values, atol=1e-9)
    images = loading.Normalizer.load("channels/stats.json")(np.stack(latents("plain")))
    np.testing.assert_allclose([images.mean((0, 2, 3)), images.std((0, 2, 3))], [[0, 0], [1, 1]], atol=1e-6)


def test_pooled_features_feed_the_next_step():
    tensormill.validate("pooled", "checked", workers=1, no_report=True)
    tensormill.pool("pooled", "again", subsample_rate=1, device="cpu", workers=1, no_report=True)
    frames = np.load("input/speech/train.npy")[[0, 1, 2, 3, 4, 5, 6, 6, 7, 8, 9, 10, 11, 12]]
    np.testing.assert_array_equal(np.load("again/train.npy"), frames.reshape(7, 2, 3).mean(1))
    assert Path("again/train.lengths").read_text().split() == ["4", "0", "3"]


@pytest.mark.parametrize("index", ["flat", "torch"])
def test_an_index_is_searched_and_the_old_ranking_is_replaced(index):
    old = np.loadtxt("ranking.tsv")
    assert len(old) == 9
    tensormill.search(index, "ranking.tsv", queries="input/queries", top=2)
    np.testing.assert_allclose(np.loadtxt("ranking.tsv"), old[[0, 1, 3, 4, 6, 7]], rtol=0, atol=1e-5)


def test_a_pack_opens():
    dataset = loading.PackedDataset("plain")
    np.testing.assert_array_equal([latent for latent, _ in dataset], latents("plain"))
    assert [target for _, target in dataset] == dataset.targets == [0, 0, 1, 1]
    assert (dataset.classes, dataset.class_to_idx) == (["ant", "bee"], {"ant": 0, "bee": 1})
    assert dataset.names == ["ant/0.npz", "ant/1.npz", "bee/0.npz", "bee/1.npz"]


@pytest.mark.parametrize("packed_again", [False, True])
def test_a_mixture_opens_and_resumes(cli, packed_again):
    if packed_again:
        rerun(cli, "plain", "plain")
    dataset, sampler = loading.open_mixture("mixture", global_batch_size=4)
    np.testing.assert_array_equal([latent for latent, _ in dataset], latents("plain") + latents("flipped"))
    sampler.load_state_dict(STATES["mixture"]["state"])
    assert list(itertools.islice(sampler, 20)) == STATES["mixture"]["next"]


def on_four_ranks(make):
    return [list(itertools.islice(make(rank=rank, world_size=4), 12)) for rank in range(4)]


def order_of(mixture, **options):
    return on_four_ranks(lambda **seat: loading.open_mixture(mixture, global_batch_size=8, **seat, **options)[1])


def test_a_mixture_keeps_its_order_even_when_it_is_mixed_again(cli):
    assert order_of("mixture") == ORDERS["mixture"]
    for _ in range(2):
        rerun(cli, "mixture", "mixture")
        assert order_of("mixture") == ORDERS["mixture"]
    assert "mix into a new folder" in json.loads(Path("mixture/manifest.json").read_text())["warnings"][0]
    tensormill.mix(["plain", "flipped"], "mixture", weights=[3, 1], seed=8)
    assert all(np.max(rank) >= 4 for rank in order_of("mixture"))


def test_a_state_keeps_its_order_in_a_mixture_that_was_made_anew(cli):
    rerun(cli, "mixture", "new")
    assert order_of("new") != ORDERS["mixture"]
    state = STATES["mixture"]["state"]
    for batch in STATES["mixture"]["next"]:  # Each state after the first was saved by a resumed run.
        _, sampler = loading.open_mixture("new", global_batch_size=4, state=state)
        assert next(iter(sampler)) == batch
        state = sampler.state_dict()


@pytest.mark.parametrize(("recipe", "expected"), ORDERS["samplers"])
def test_a_sampler_keeps_its_order_on_each_rank(recipe, expected):
    assert on_four_ranks(functools.partial(loading.MixtureSampler, **recipe, rotate=False)) == expected


@pytest.mark.parametrize("name", ["sampler", "weights", "native", "nested"])
def test_a_state_continues_in_the_same_order(name):
    source = {
        "sampler": loading.MixtureSampler([10**6, 1000, 7], [0.5, 0.3, 0.2], seed=3, global_batch_size=4),
        "weights": loading.WeightIterator([1, 2, 3], seed=0),
        "native": loading.NativeCheckpointableIterator(range(100)),
        "nested": loading.NativeCheckpointableIterator(loading.WeightIterator([1, 2, 3], seed=0)),
    }[name]
    source.load_state_dict(STATES[name]["state"])
    assert list(itertools.islice(source, 20)) == STATES[name]["next"]


def test_a_seed_and_an_epoch_pick_the_same_sources():
    dataset = loading.CategoricalDataset([range(20), range(100, 107)], seed=2)
    dataset.set_epoch(3)
    assert list(dataset) == STATES["categorical"]


@pytest.mark.parametrize("name", ["mixing.yaml", "workflow.yaml"])
def test_a_cluster_file_is_applied(cli, name):
    Path(name).unlink()
    cli(*shlex.split(COMMANDS[name]), "--out", name, "--image", "other:1")
    compiled = json.dumps(list(yaml.safe_load_all(Path(name).read_text())))
    expected = ["other:1", "datasets", "/data", "gcs-key", "account.json", "registry-login", "batch", "spot", "6Gi"]
    assert [value for value in expected if f'{value}"' not in compiled] == []


def test_a_cluster_file_keeps_its_values():
    cluster = Cluster.load("cluster.yaml")
    assert (cluster.pvc, cluster.mount_path, cluster.parallelism) == ("datasets:/data", "/data", 16)
    assert (cluster.gpu_resources.cpu, cluster.gpu_resources.memory) == ("500m", "12Gi")
    assert cluster.gpu_node_selector == {"accelerator": "l4"}


@pytest.mark.slow
def test_preprocess_runs_again_from_its_parameter_file(cli):
    cli("run", "preprocess", "--params", "parameters.yaml")
    check_holds_the_same("preprocess", STORED / "preprocess")
    assert str(Path.cwd()) in Path("preprocess/report.html").read_text()


def search(index):
    return tensormill.search(index, "new.tsv", queries="input/queries", top=1)


def open_mixture(uri):
    return loading.open_mixture(uri, global_batch_size=1)


@pytest.mark.parametrize(
    ("file", "entry", "kind", "use"),
    [
        ("statistics/stats.json", "format", "stats", loading.Normalizer.load),
        ("mixture/mixture.json", "format", "mixture", open_mixture),
        ("plain/manifest.json", "format", "manifest", loading.PackedDataset),
        ("plain/manifest.json", "outputs_format", "pack", loading.PackedDataset),
        ("flat/shard_01/manifest.json", "outputs_format", "flat-shard", search),
        ("torch/shard_00/manifest.json", "outputs_format", "torch-shard", search),
        ("plain/manifest.json", "outputs_format", "unheard-of", lambda out: tensormill.pack("input/plain", out)),
    ],
)
def test_a_newer_format_is_refused_as_such(file, entry, kind, use):
    newer = json.dumps(json.loads(Path(file).read_text()) | {entry: f"tensormill.{kind}/99"})
    Path(file).write_text(newer)
    with pytest.raises(tensormill.TensormillError, match=f"tensormill.{kind}/99, is newer.*Upgrade tensormill"):
        use(Path(file).parts[0])
    assert Path(file).read_text() == newer


def test_a_newer_sampler_state_is_refused():
    with pytest.raises(tensormill.UsageError, match="newer"):
        open_mixture("mixture")[1].load_state_dict(STATES["mixture"]["state"] | {"format": "tensormill.sampler/99"})
