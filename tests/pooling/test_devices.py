"""Why a GPU cannot be used. The failures are staged, with the messages in torch 2.13 and its CUDA runtime."""

import re
import sys

import numpy as np
import pytest
import torch

import tensormill
from tensormill.engine import devices
from tensormill.steps.pooling import step
from tests.pooling.devices import NEEDS_GPU
from tests.support import data

INPUT = data.GOLDEN / "pooling/input"
NO_DRIVER = RuntimeError("Found no NVIDIA driver on your system. Please check that you have an NVIDIA GPU")
OLD_DRIVER = RuntimeError("The NVIDIA driver on your system is too old (found version 12040). Please update")
NO_KERNEL = RuntimeError("CUDA error: no kernel image is available for execution on the device\nFor debugging")
BUSY = RuntimeError("CUDA error: CUDA-capable device(s) is/are busy or unavailable\nFor debugging")
CUDA_12 = "`make image-cuda CUDA=12`"


@pytest.fixture(autouse=True)
def forget_the_gpu():
    for cached in (caches := (devices.require_gpu, step._start_gpu)):
        cached.cache_clear()
    yield
    for cached in caches:
        cached.cache_clear()


@pytest.fixture
def pool(cli, tmp_path):
    def run(where, expect):
        return cli("pool", INPUT, "--out", tmp_path / "out", "--device", where, "--no-report", expect=expect)

    return run


@pytest.fixture
def machine(monkeypatch):
    def stage(error, cuda="13.0", capability=(8, 9)):
        def fail(*_, **__):
            raise error

        monkeypatch.setattr(devices, "_DRIVER_FILES", (__file__,))
        monkeypatch.setattr(torch, "ones", fail)
        monkeypatch.setattr(torch.version, "cuda", cuda)
        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: cuda is not None)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Tesla")
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75" if cuda == "13.0" else "sm_70", "sm_90a"])

    return stage


@pytest.mark.parametrize(
    ("staged", "code", "cause", "cure"),
    [
        ((None, None), 2, "is a CPU build", "`make image-cuda`"),
        ((OLD_DRIVER,), 2, "needs driver 580", CUDA_12),
        ((OLD_DRIVER, "12.8"), 2, "needs driver 525", "--device cpu"),
        ((NO_KERNEL, "13.0", (7, 0)), 2, "7.0. That is too old for torch's CUDA 13 build, which needs 7.5", CUDA_12),
        ((NO_KERNEL, "13.0", (6, 0)), 2, "6.0. That is too old", "--device cpu"),
        ((NO_KERNEL, "12.6", (12, 0)), 2, "has no code for it", "`make image-cuda`"),
        ((BUSY,), 75, "busy or full", "Run again"),
        ((torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB."),), 75, "busy or full", "Run again"),
        ((RuntimeError("CUDA error: uncorrectable ECC error encountered"),), 1, "ECC error", "nvidia-smi"),
    ],
)
def test_an_unusable_gpu_stops_cuda_and_is_explained_by_auto(tmp_path, machine, pool, staged, code, cause, cure):
    machine(*staged)
    refusal = pool("cuda", code).err
    assert cause in refusal
    assert cure in refusal
    assert not (tmp_path / "out").exists()
    assert cause in pool("auto", 0).err
    manifest = data.read_json(tmp_path / "out/train.manifest.json")
    assert (manifest["device"], manifest["device_names"]) == ("cpu", ["cpu"])
    assert cause in manifest["warnings"][0]


@pytest.mark.parametrize("error", [NO_DRIVER, RuntimeError("No CUDA GPUs are available")])
def test_auto_says_nothing_where_there_is_no_gpu(machine, pool, error):
    machine(error)
    assert "no CUDA device" in pool("cuda", 2).err
    assert "GPU" not in pool("auto", 0).err


def test_an_image_without_torch(pool, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "no CUDA device to use, because torch is not installed" in pool("cuda", 2).err


def test_the_real_torch_with_no_device_in_sight(tmp_path, pipeline, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr(devices, "_DRIVER_FILES", (__file__,))
    assert not devices.has_gpu()
    assert "no CUDA device" in pipeline("pooling", input_uri=INPUT, output_uri=tmp_path, use_gpu=True, expect=2).err


def test_the_log_and_the_manifest_name_the_devices_that_worked(tmp_path, monkeypatch, capfd):
    """The first unit runs on one staged GPU, and a second run finishes on another."""
    options = {"device": "cuda", "unit_size": 900, "no_report": True}

    def breaks_after_one(*arguments):
        monkeypatch.setattr(step, "_on_gpu", None)
        return step._on_cpu(*arguments)

    monkeypatch.setattr(devices, "require_gpu", lambda: "NVIDIA L4")
    monkeypatch.setattr(step, "_on_gpu", breaks_after_one)
    with pytest.raises(TypeError):
        tensormill.pool(INPUT, tmp_path, **options)
    step._start_gpu.cache_clear()
    monkeypatch.setattr(devices, "require_gpu", lambda: "NVIDIA A100")
    monkeypatch.setattr(step, "_on_gpu", step._on_cpu)
    tensormill.pool(INPUT, tmp_path, **options)
    assert re.findall(r"Pooling on (.*)\.", capfd.readouterr().err) == ["NVIDIA L4", "NVIDIA A100"]
    manifest = data.read_json(tmp_path / "train.manifest.json")
    assert (manifest["device"], manifest["device_names"]) == ("cuda", ["NVIDIA A100", "NVIDIA L4"])
    assert manifest["summary"].endswith("on NVIDIA A100 and NVIDIA L4.")
    np.testing.assert_array_equal(np.load(tmp_path / "train.npy"), np.load(INPUT.parent / "rate-0.5/train.npy"))


@pytest.mark.parametrize("where", [pytest.param("auto", marks=NEEDS_GPU)])
def test_auto_takes_a_working_gpu(pool, where):
    assert devices.has_gpu()
    assert f"on {torch.cuda.get_device_name()}." in pool(where, 0).out
