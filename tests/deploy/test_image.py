"""The CPU image, as `make image` built it. DOCKER_HOST names the engine."""

import io
import time

import docker
import numpy as np
import pytest

from tensormill.components.options import CPU_IMAGE
from tests.support import data, preprocessed, twins

pytestmark = pytest.mark.image
LOCKED_DOWN = {"user": "12345:12345", "read_only": True, "tmpfs": {"/tmp": "mode=1777"}, "network_mode": "none"}


@pytest.fixture
def engine():
    client = docker.from_env()
    yield client
    client.close()


def test_statistics_as_non_root(real, tmp_path, pipeline, cli):
    cli("stats", real / "patch_tokens", "--out", tmp_path / "local", "--unit-size", 400_000)
    pipeline(
        "statistics",
        "--runner",
        "docker",
        input_uri=real / "patch_tokens",
        output_uri=tmp_path / "out",
        unit_size=400_000,
        workers=2,
        fan_out="always",
    )
    twins.check_stats(tmp_path / "out", twins.real_rows(real, "patch_tokens"))
    assert data.contents(tmp_path / "out") == data.contents(tmp_path / "local")
    assert (tmp_path / "out/stats.json").stat().st_uid != 0


def test_preprocess(real, tmp_path, pipeline):
    pipeline("preprocess", "--runner", "docker", **preprocessed.parameters(real, tmp_path / "out"))
    preprocessed.check(real, tmp_path / "out", tmp_path)


def test_a_bucket_is_reached_from_the_containers(tmp_path, bucket, pipeline):
    rows = np.random.default_rng(0).normal(size=(50, 3)).astype(np.float32)
    source = data.upload(data.save_all(tmp_path / "in", [rows]), f"{bucket}/in")
    pipeline("statistics", "--runner", "docker", input_uri=source, output_uri=f"{bucket}/out", no_report=True)
    twins.check_stats(f"{bucket}/out", rows)


def test_a_failing_container_fails_the_run(tmp_path, pipeline, engine):
    given = {"input_uri": data.save_all(tmp_path / "in", [np.ones((2, 2))]), "output_uri": tmp_path / "out"}
    recipe = f'FROM {engine.images.get(CPU_IMAGE).id}\nENTRYPOINT ["false"]\n'
    engine.images.build(fileobj=io.BytesIO(recipe.encode()), tag="tensormill-broken:test")
    assert (
        "without saying why"
        in pipeline("statistics", "--runner", "docker", "--image", "tensormill-broken:test", **given, expect=1).err
    )
    (tmp_path / "in/bad.pt").touch()
    assert "bad.pt: the file is empty" in pipeline("statistics", "--runner", "docker", **given, expect=65).err


def test_any_user_finds_the_kernels_compiled(engine):
    command = ["python", "-m", "tensormill.deploy.warm"]
    container = engine.containers.run(
        CPU_IMAGE, command, environment={"NUMBA_DEBUG_CACHE": "1"}, detach=True, **LOCKED_DOWN
    )
    try:
        assert container.wait()["StatusCode"] == 0, container.logs()
        assert b"data loaded" in container.logs()
        assert b"data saved" not in container.logs()
    finally:
        container.remove(force=True)


def test_sigterm_reaches_a_task_behind_its_shell(engine):
    task = "import time, tensormill.components.runtime.task as t;t.run('t', 'o', lambda: print('up') or time.sleep(99))"
    container = engine.containers.run(
        CPU_IMAGE, ["sh", "-ec", 'python -c "$0"; echo', task], detach=True, **LOCKED_DOWN
    )
    try:
        for _ in range(300):
            if b"up" in container.logs():
                break
            time.sleep(0.1)
        container.stop(timeout=15)
        assert container.wait()["StatusCode"] == 143  # After the 15 seconds, it would be 137.
    finally:
        container.remove(force=True)
