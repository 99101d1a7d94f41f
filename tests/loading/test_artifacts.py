"""The loaders open what the components give."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from kfp.dsl import Dataset

import tensormill
from tensormill import loading, storage
from tensormill.dataset import references
from tests.support import data


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    root = tmp_path_factory.mktemp("outputs")
    data.class_folders(root / "in")
    tensormill.pack(root / "in", root / "pack", workers=1, no_report=True)
    tensormill.mix([root / "pack"], root / "mixture", no_report=True)
    tensormill.stats(root / "pack", root / "stats", axis=0, workers=1, no_report=True)
    return root


def originals(outputs):
    return np.stack([np.load(path)["vae_output"] for path in sorted(outputs.glob("in/train/*/*.npz"))])


@pytest.fixture(params=["reference", "result", "reference's path", "result's path"])
def given(request, outputs, tmp_path):
    """Gives a folder of `outputs` as a task would get it. `result` is the file that its component copies."""

    def make(folder, result=None):
        is_result = result and request.param.startswith("result")
        content = (outputs / folder / result).read_bytes() if is_result else references.encode(str(outputs / folder))
        (tmp_path / folder).write_bytes(content)
        artifact = Dataset(uri=str(tmp_path / folder))
        return artifact.path if request.param.endswith("path") else artifact

    return make


def test_each_loader(outputs, given):
    latents = originals(outputs)
    mixed, _ = loading.open_mixture(given("mixture", "mixture.json"), global_batch_size=2)
    packed = loading.PackedDataset(given("pack", "manifest.json"))
    loose = [loading.LatentDataset(given("in"), "train"), loading.open_latents(given("in"), "train")]
    for dataset in (mixed, packed, *loose):
        np.testing.assert_array_equal([dataset[index][0] for index in range(len(dataset))], latents)
    mean, std = latents.mean((0, 2, 3), keepdims=True), latents.std((0, 2, 3), keepdims=True)
    normalizer = loading.Normalizer.load(given("stats", "stats.json"))
    np.testing.assert_allclose(normalizer(latents), (latents - mean) / std, atol=1e-5)


def test_another_steps_result_is_refused(outputs, tmp_path):
    shutil.copy(outputs / "mixture/mixture.json", tmp_path / "result")
    with pytest.raises(tensormill.DataError, match="not a tensormill stats file"):
        loading.Normalizer.load(tmp_path / "result")


def test_tasks_get_a_users_artifact_by_its_uri_and_loaders_by_its_copy(outputs, bucket):
    class Downloaded:
        uri, path = f"{bucket}/latents", str(outputs / "in")

    assert references.resolve(Downloaded()) == f"{bucket}/latents"
    assert len(loading.LatentDataset(Downloaded(), "train")) == len(originals(outputs))
    storage.at(bucket).write(f"{bucket}/reference", references.encode("/data/x"))
    assert references.resolve(Dataset(uri=f"{bucket}/reference")) == "/data/x"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"format": "tensormill.reference/1"}, "damaged"),
        ({"format": "tensormill.reference/1", "uri": 5}, "damaged"),
        ({"format": "tensormill.reference/2", "uri": "/a"}, "Upgrade"),
        ({"format": "tensormill.results/1", "results": [{"settings": {"out": out}} for out in ("/a", "/b")]}, "/a, /b"),
    ],
)
def test_an_artifact_that_names_no_one_folder(tmp_path, content, message):
    (tmp_path / "artifact").write_text(json.dumps(content))
    with pytest.raises(tensormill.TensormillError, match=message):
        references.resolve(tmp_path / "artifact")


def test_normalizer_needs_no_torch(outputs):
    script = (
        "import sys; sys.modules['torch'] = None; import numpy as np; from tensormill.loading import Normalizer; "
        "print(Normalizer.load(sys.argv[1]).invert(np.zeros((int(sys.argv[2]), 1, 1))).ravel().tolist())"
    )
    latents = originals(outputs)
    printed = subprocess.check_output([sys.executable, "-c", script, outputs / "stats", str(latents.shape[1])])
    np.testing.assert_allclose(json.loads(printed), latents.mean((0, 2, 3), dtype=float), atol=1e-6)
