"""No shipped pipeline steps into one of KFP's traps, and each check finds a pipeline that does."""

from typing import NamedTuple, Optional

import pytest
from kfp import dsl, kubernetes
from kfp.dsl import Dataset, Input, Output

from tensormill import pipelines
from tensormill.deploy import Cluster, generate
from tensormill.deploy.compiler import for_kfp
from tensormill.deploy.spec import Spec, inputs_of
from tests.deploy import traps
from tests.support.data import REPOSITORY

component = dsl.component(base_image="python:3.11")


@pytest.mark.parametrize(
    "path", sorted(generate.committed(REPOSITORY)), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_what_is_shipped(path):
    spec = Spec.parse(path.read_text())
    assert {check.__name__: found for check in traps.CHECKS if (found := check(spec))} == {}


@component
def make(data: Output[Dataset], text: str = None) -> NamedTuple("Made", parts=list[int], name=str):  # noqa: RUF013
    return [1], "claim"


@component
def take(part: int, data: Optional[Input[Dataset]] = None) -> int:  # noqa: UP045
    return part


@component
def gather(parts: list, kind: str = ""):
    print(parts)


@dsl.pipeline
def inner(text: str, data: Input[Dataset] = None):
    made = make(text=text)
    kubernetes.mount_pvc(take(part=0, data=made.outputs["data"]), made.outputs["name"], "/data")
    take(part=1, data=data)


@dsl.pipeline
def careless(text: str, accelerator: str):
    inner(text=f"{text}/below")
    inner(text=text).set_retry(1)
    made = make(text=dsl.PIPELINE_ROOT_PLACEHOLDER).set_retry(3, backoff_max_duration="600s")
    with dsl.ParallelFor(made.outputs["parts"]) as part:
        taken = take(part=part).set_accelerator_type(accelerator).set_accelerator_limit(1)
    with dsl.If(text != ""):
        gather(parts=dsl.Collected(taken.output))


@pytest.fixture(scope="module")
def trapped():
    spec = Spec.of(careless)
    spec.pipeline["pipelineInfo"]["name"] = "make"
    # Some versions of the SDK cannot write these two.
    spec.pipeline["root"]["dag"]["tasks"]["make"]["retryPolicy"]["policy"] = "POLICY_ALWAYS"
    spec.pipeline["components"]["comp-make"]["outputDefinitions"]["artifacts"]["data"]["artifactType"] = {
        "schemaTitle": "tensormill.Latents"
    }
    return spec


@pytest.mark.parametrize("check", traps.CHECKS, ids=lambda check: check.__name__)
def test_each_check_can_fail(trapped, check):
    assert check(trapped)


def test_tasks_of_one_name_keep_their_own_code_when_pipelines_are_mixed():
    @dsl.pipeline
    def mixed():
        pipelines.validation(input_uri="a", output_uri="b")
        pipelines.preprocess(latents_uri="a", output_uri="c")
        pipelines.statistics(input_uri="a", output_uri="d")
        pipelines.pooling(input_uri="a", output_uri="e")
        pipelines.packing(input_uri="a", output_uri="f")
        pipelines.prepare_speech(speech_uri="a", output_uri="g")

    spec = for_kfp(mixed, Cluster())
    assert {check.__name__: found for check in traps.CHECKS if (found := check(spec))} == {}
    for name, task in traps.pods(spec):
        component = spec.component(task)
        assert name.removeprefix("run-").startswith(spec.executor(component)["container"]["args"][-1].replace("_", "-"))
        source = spec.executor(component)["container"]["command"][-1]
        assert all(f"{name}: " in source for name in inputs_of(component))


def test_a_users_pipeline_gets_unique_names_too():
    @dsl.pipeline
    def twice():
        for text in "ab":
            inner(text=text)
            pipelines.statistics(input_uri=text, output_uri=text)

    spec = for_kfp(twice, Cluster())
    assert traps.two_tasks_with_artifacts_and_one_name(Spec.of(twice))
    assert traps.two_tasks_with_artifacts_and_one_name(spec) == traps.a_dangling_reference(spec) == []
    mounts = [mount for label, _ in spec.containers() for mount in spec.pod(label).get("pvcMount", [])]
    assert {mount["pvcNameParameter"]["taskOutputParameter"]["producerTask"] for mount in mounts} == {"make", "make-2"}
