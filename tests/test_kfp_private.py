"""A test for each use of KFP's private parts. Run these before raising the cap on kfp in pyproject.toml."""

import os
import subprocess
import sys

import pytest
import yaml
from kfp import compiler, dsl

from tensormill.components import kfp_private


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


def test_is_building_pipeline(echo):
    seen = [kfp_private.is_building_pipeline()]

    @dsl.pipeline
    def mine():
        seen.append(kfp_private.is_building_pipeline())
        echo(text="a")

    assert [*seen, kfp_private.is_building_pipeline()] == [False, True, False]


def test_component_class(echo):
    assert type(echo) is kfp_private.component_class()


def test_recast(echo, compiled):
    class Renaming(kfp_private.component_class()):
        def __call__(self, **inputs):
            return super().__call__(**inputs).set_display_name("renamed")

    recast = kfp_private.recast(echo, Renaming)

    @dsl.pipeline
    def mine():
        recast(text="a")

    assert compiled(recast) == compiled(echo)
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
