"""A test for each use of KFP's private parts. Run these before raising the cap on kfp in pyproject.toml.

`is_under_launcher` needs the real back end: the cluster tests depend on it to retry `preprocess`.
"""

import os
import subprocess
import sys
import threading
import types

import pytest
import yaml
from kfp import compiler, dsl, local
from kfp_server_api import ApiException
from urllib3.exceptions import ReadTimeoutError

from tensormill.components import kfp_private
from tests.support.kfp_server import FakeKfp


@pytest.fixture
def echo():
    @dsl.component(base_image="python:3.11")
    def echo(text: str) -> str:
        return text

    return echo


@pytest.fixture
def compiled(tmp_path):
    def run(pipeline):
        compiler.Compiler().compile(pipeline, str(tmp_path / "compiled.yaml"))
        return yaml.safe_load((tmp_path / "compiled.yaml").read_text())

    return run


def test_is_inside_task(echo, compiled):
    script = compiled(echo)["deploymentSpec"]["executors"]["exec-echo"]["container"]["command"][-2]
    assert "_KFP_RUNTIME=true python3" in script
    assert not kfp_private.is_inside_task()
    inside = (
        "from kfp import dsl; from tensormill.components import kfp_private\n"
        "print(kfp_private.is_inside_task(), hasattr(dsl, 'component'))"
    )
    printed = subprocess.check_output([sys.executable, "-c", inside], env=os.environ | {"_KFP_RUNTIME": "true"})
    assert printed.split() == [b"True", b"False"]


def test_pipeline_class(echo):
    @dsl.pipeline
    def mine():
        echo(text="a")

    assert type(mine) is kfp_private.pipeline_class()


def test_pipeline_being_built(echo):
    seen = [kfp_private.pipeline_being_built()]

    @dsl.pipeline
    def mine():
        seen.append(kfp_private.pipeline_being_built())
        echo(text="a")

    assert [*seen, kfp_private.pipeline_being_built()] == [None, "mine", None]


def test_component_class(echo):
    assert type(echo) is kfp_private.component_class()


def test_recast(echo, compiled):
    class Renaming(kfp_private.component_class()):
        def __call__(self, **inputs):
            return super().__call__(**inputs).set_display_name("renamed")

    recast = kfp_private.recast(echo, Renaming, "echo")

    @dsl.pipeline
    def mine():
        recast(text="a")

    assert compiled(recast) == compiled(echo)
    assert "comp-other" in compiled(kfp_private.recast(echo, Renaming, "other"))["components"]
    assert compiled(mine)["root"]["dag"]["tasks"]["echo"]["taskInfo"]["name"] == "renamed"


def test_set_resources(echo, compiled):
    @dsl.pipeline
    def in_public():
        echo(text="a").set_cpu_request("2").set_cpu_limit("2").set_memory_request("3Gi")

    def resources(pipeline):
        return compiled(pipeline)["deploymentSpec"]["executors"]["exec-echo"]["container"]["resources"]

    expected = resources(in_public)
    kfp_private.set_resources(echo, "2", "3Gi")
    assert resources(echo) == expected


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    with FakeKfp() as running:
        running.token = "secret"
        yield running


@pytest.mark.filterwarnings("ignore:This client only works")
def test_connect(server):
    with pytest.raises(ApiException, match="401"):
        kfp_private.connect(f"{server.url}/pipeline", "wrong", None, None, 60)
    assert len(server.requests) == 1
    client = kfp_private.connect(f"{server.url}/pipeline", "secret", None, None, 2)
    over = threading.Event()
    server.answer = lambda request: over.wait(600)
    with pytest.raises(ReadTimeoutError):
        client.run_pipeline("e0", "a run", pipeline_id="p0", version_id="p0")
    over.set()


@pytest.mark.filterwarnings("ignore:This client only works")
def test_the_calls_that_the_client_lacks(server):
    client = kfp_private.connect(f"{server.url}/pipeline", "secret", None, None, 60)
    kfp_private.retry_run(client, "r0")
    kfp_private.delete_schedule_alone(client, "r7")
    assert (server.retried, server.deleted) == (1, ["r7"])
    assert kfp_private.get_json(client, "/apis/v2beta1/healthz") == {"multi_user": False}


@pytest.mark.parametrize("kind", ["processes", "containers"])
def test_running_local_tasks_another_way(echo, kind, tmp_path, monkeypatch):
    from kfp.local import config, docker_task_handler, subprocess_task_handler

    # Set to themselves, so that they are put back afterwards. Each fails if KFP no longer has it.
    for owner, name in [
        (subprocess_task_handler, "run_local_subprocess"),
        (docker_task_handler, "run_docker_container"),
        (config.LocalExecutionConfig, "instance"),
    ]:
        monkeypatch.setattr(owner, name, getattr(owner, name))
    monkeypatch.setattr("docker.from_env", lambda: types.SimpleNamespace(close=lambda: None, info=dict))
    commands = []

    def fail(command, *_, **options):
        commands.append(command)
        return 65

    getattr(kfp_private, f"run_local_{kind}_with")(fail)
    runner = local.DockerRunner() if kind == "containers" else local.SubprocessRunner(use_venv=False)
    local.init(runner, pipeline_root=str(tmp_path))
    with pytest.raises(RuntimeError, match="FAILURE"):
        echo(text="a")
    assert [command[-2:] for command in commands] == [["--function_to_execute", "echo"]]
