"""Artifacts as the input and output of components and pipelines, and outputs that are given no URI."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from kfp import components as kfp_components
from kfp import dsl, local
from kfp.dsl import Dataset, Output

from tensormill import UsageError, components, pipelines
from tensormill.components.runtime import artifacts
from tensormill.deploy import Cluster, compile_pipeline
from tensormill.deploy.compiler import for_kfp
from tensormill.deploy.spec import given_to
from tests.deploy import traps
from tests.support import data, twins
from tests.support.argo import FailedError, Workflow

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS = np.arange(12, dtype=np.float32).reshape(4, 3)


@dsl.component(base_image="python:3.11", install_kfp_package=False)
def one_file(features: Output[Dataset]):
    import numpy as np

    with open(features.path, "wb") as file:
        np.save(file, np.arange(12, dtype=np.float32).reshape(4, 3))


@dsl.pipeline
def measured() -> str:
    return pipelines.statistics(input_dataset=one_file().output, no_report=True).output


@pytest.fixture
def root(tmp_path):
    """With a comma, which a list of inputs must not take for its separator."""
    local.init(local.SubprocessRunner(use_venv=False), pipeline_root=str(tmp_path / "a,b"))
    return tmp_path / "a,b"


def test_a_steps_pipeline_reads_a_users_file_and_writes_under_the_root(root):
    out = Path(measured().output)
    assert out.is_relative_to(root)
    twins.check_stats(out, ROWS)


def test_only_the_counting_task_downloads_the_dataset():
    spec = for_kfp(measured, Cluster())
    takers = [name for name, task in traps.pods(spec) if "input_dataset" in given_to(task)]
    assert takers == ["count-values"]
    assert {check.__name__ for check in traps.CHECKS if check(spec)} <= {"a_cached_task"}  # The user's own.


@pytest.mark.slow
def test_preprocess_writes_under_the_root_too(root, tmp_path):
    pipelines.preprocess(latents_uri=str(data.save_all(tmp_path / "in", [ROWS])))
    (out,) = root.glob("*/tensormill-preprocess-*")
    assert data.read_json(out / "manifest.json")["ok"]
    twins.check_stats(out / "latents/statistics", ROWS)


def test_no_artifact_is_a_prefix_of_the_default_output():
    folder = "minio://mlpipeline/v2/artifacts/mine/run/statistics/salt"
    out = artifacts.output_uri("", Dataset(uri=f"{folder}/result"))
    names = {*components.statistics.component_spec.outputs, "counts", "executor-logs", "output_metadata.json"}
    assert out.startswith(f"{folder}/")
    assert not any(out.startswith(f"{folder}/{name}") or f"{folder}/{name}".startswith(out) for name in names)


def on_argo(pipeline, folder, **arguments):
    compile_pipeline(pipeline, folder / "workflow.yaml", target="argo")
    workflow = Workflow(yaml.safe_load((folder / "workflow.yaml").read_text()), **arguments)
    workflow.run()
    return workflow


def test_references_travel_on_plain_argo(tmp_path):
    @dsl.pipeline
    def chain(source: str, packed: str, out: str):
        dataset = components.reference(uri=source).output
        packing = components.packing(input_dataset=dataset, output_uri=packed, no_report=True, workers=1)
        pipelines.statistics(input_dataset=packing.outputs["output_dataset"], output_uri=out, no_report=True)

    for name, rows in (("ant", ROWS), ("bee", -ROWS)):
        data.save_all(tmp_path / "in/train" / name, [rows])
    workflow = on_argo(chain, tmp_path, source=tmp_path / "in", packed=tmp_path / "packed", out=tmp_path / "out")
    assert workflow.pods == ["reference", "packing", "count-values", "merge-histograms"]
    twins.check_stats(tmp_path / "out", np.concatenate([ROWS, -ROWS]))


@pytest.mark.parametrize("name", ["statistics", "statistics-component"])
def test_plain_argo_has_no_lasting_root(tmp_path, name):
    with pytest.raises(FailedError, match=r", 2, .*output_uri: give a folder"):
        on_argo(name, tmp_path, input_uri=data.save_all(tmp_path / "in", [ROWS]))


def test_exactly_one_input_is_given():
    def neither():
        components.statistics()

    def both():
        pipelines.statistics(input_uri="a", input_dataset=one_file().output)

    for body in (neither, both):
        with pytest.raises(UsageError, match="exactly one"):
            dsl.pipeline(body)


def test_a_component_loaded_from_its_file_takes_a_dataset():
    loaded = kfp_components.load_component_from_file(str(data.REPOSITORY / "components/packing/packing.yaml"))
    assert loaded.component_spec.inputs["input_dataset"].optional
