"""Each step's own pipeline succeeds on synthetic data."""

import numpy as np
import pytest

import tensormill
from tensormill.loading import PackedDataset
from tests.support import data, preprocessed, twins


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return preprocessed.synthetic(tmp_path_factory.mktemp("synthetic"))


@pytest.fixture
def spread(pipeline, tmp_path):
    def run(name, input_uri, **parameters):
        uris = {"input_uri": input_uri, "output_uri": tmp_path / "out"}
        pipeline(name, **uris, fan_out="always", workers=2, no_report=True, **parameters)
        return tmp_path / "out"

    return run


def test_statistics(source, spread):
    out = spread("statistics", source / "speech/train.npy", unit_size=500_000)
    twins.check_stats(out, np.load(source / "speech/train.npy"))


def test_validation(source, spread):
    found = data.read_json(spread("validation", source / "image_latents/plain", unit_size=20_000) / "validation.json")
    assert (found["ok"], found["layout"], found["files"], found["problems"]) == (True, "classes", 24, [])


def test_a_gate_is_a_task_of_its_own(tmp_path, pipeline):
    (data.save_all(tmp_path / "in", [np.ones((2, 2))]) / "bad.pt").touch()
    ran = pipeline("validation", input_uri=tmp_path / "in", output_uri=tmp_path / "out", no_report=True, expect=65)
    tasks = [" ".join(line.split()[:-2]) for line in ran.err.splitlines()[:2]]
    assert tasks == ["ok validation", "failed gate"]


def test_pooling(spread):
    out = spread("pooling", data.GOLDEN / "pooling/input", subsample_rate=0.25, use_gpu=False, unit_size=2000)
    expected = data.GOLDEN / "pooling/rate-0.25"
    np.testing.assert_array_equal(np.load(out / "train.npy"), np.load(expected / "train.npy"), strict=True)
    assert (out / "train.lengths").read_text() == (expected / "train.lengths").read_text()


def test_sharding(source, spread, tmp_path):
    index = spread("sharding", source / "passages/splits", shards=3, use_torch=True)
    tensormill.search(index, tmp_path / "top.tsv", queries=source / "passages/queries", top=10)
    twins.check_ranking(tmp_path / "top.tsv", source / "passages/top10.tsv")


def test_packing(source, spread):
    dataset = PackedDataset(spread("packing", source / "image_latents/plain", unit_size=20_000))
    files = [np.load(path) for path in sorted(source.glob("image_latents/plain/train/*/*.npz"))]
    np.testing.assert_array_equal([latent for latent, _ in dataset], [file["vae_output"] for file in files])
    assert dataset.targets == [file["label"] for file in files]
