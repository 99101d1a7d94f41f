import runpy
import subprocess
import sys

import numpy as np
import pytest
import torch
from kfp import local

import tensormill
from tensormill.deploy.spec import Spec
from tests.deploy import traps
from tests.support import data, twins

EXAMPLES = data.REPOSITORY / "examples"


@pytest.mark.slow
def test_a_killed_training_ends_with_the_same_weights(tmp_path):
    sources = [
        tensormill.pack(data.class_folders(tmp_path / f"in{n}", 4 + n, seed=n), tmp_path / f"p{n}", no_report=True)
        for n in (0, 1)
    ]
    mixture = tensormill.mix(sources, tmp_path / "mix", weights=[3, 1], no_report=True)

    def command(name):
        return [sys.executable, EXAMPLES / "train_and_resume.py", mixture, tmp_path / name, "--steps", "500"]

    subprocess.run(command("unbroken.pt"), check=True, capture_output=True)
    with subprocess.Popen(command("broken.pt"), stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.kill()
    assert 0 < torch.load(tmp_path / "broken.pt")["step"] < 500
    subprocess.run(command("broken.pt"), check=True, capture_output=True)
    torch.testing.assert_close(
        *(torch.load(tmp_path / name)["model"] for name in ("broken.pt", "unbroken.pt")), rtol=0, atol=0
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_an_own_pipeline_compiles_and_runs(tmp_path, monkeypatch):
    (tmp_path / "cluster.yaml").write_text("image: registry.example.com/tensormill:1\n")
    monkeypatch.setattr(sys, "argv", ["own_pipeline.py", str(tmp_path / "own.yaml"), str(tmp_path / "cluster.yaml")])
    example = runpy.run_path(str(EXAMPLES / "own_pipeline.py"), run_name="__main__")
    spec = Spec.parse((tmp_path / "own.yaml").read_text())
    assert {container["image"] for _, container in spec.containers()} == {"registry.example.com/tensormill:1"}
    assert {check.__name__: found for check in traps.CHECKS if (found := check(spec))} == {}
    (tmp_path / "torch.py").write_text("raise ImportError('The CPU image has no torch.')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    local.init(local.SubprocessRunner(use_venv=False), pipeline_root=str(tmp_path / "kfp"))
    assert example["encode_and_train"](samples=5).output == 1
    latents = np.stack([np.load(path) for path in tmp_path.glob("kfp/*/encode/latents/train/*/*.npy")])
    (measured,) = tmp_path.glob("kfp/*/statistics/tensormill")
    twins.check_stats(measured, np.moveaxis(latents, 1, -1).reshape(-1, 4))
