import inspect
import json
import subprocess

import pytest
import yaml
from google.protobuf import json_format
from kfp import components as kfp_components
from kfp import dsl, kubernetes
from kfp.kubernetes import kubernetes_executor_config_pb2

import tensormill
from tensormill import UsageError, components, pipelines
from tensormill.components.options import CPU_IMAGE, GPU_IMAGE, settings_from
from tensormill.deploy import Cluster, compile_pipeline, dangling, generate
from tensormill.deploy.spec import Spec, inputs_of
from tensormill.steps import step_named
from tests.support.data import REPOSITORY

CLUSTER = """
pvc: datasets:/mnt/data
credentials_secret: gcs-key
pull_secret: registry
node_selector: {pool: batch}
gpu_node_selector: {cloud.google.com/gke-accelerator: nvidia-l4}
tolerations: [{key: spot, operator: Equal, value: true, effect: NoSchedule}]
resources: {cpu: 500m, memory: 6Gi}
parallelism: 7
"""
FUNCTIONS = {
    "drift": "drift",
    "encoding": "encode",
    "kmeans": "kmeans",
    "pca": "pca",
    "statistics": "stats",
    "pooling": "pool",
    "sharding": "shard",
    "validation": "validate",
    "packing": "pack",
}


def committed(name):
    return Spec.parse((REPOSITORY / f"pipelines/compiled/{name}.yaml").read_text())


@pytest.fixture
def compiled(tmp_path, cli):
    def run(name, *options):
        (tmp_path / "cluster.yaml").write_text(CLUSTER)
        cli(
            "compile",
            name,
            "--out",
            tmp_path / "out.yaml",
            "--cluster",
            tmp_path / "cluster.yaml",
            "--image",
            "r/cpu:1",
            "--gpu-image",
            "r/gpu:1",
            *options,
        )
        return (tmp_path / "out.yaml").read_text()

    return run


def test_the_committed_yaml_is_fresh_and_whole():
    found = {path.relative_to(REPOSITORY): path.read_text() for path in generate.committed(REPOSITORY)}
    expected = dict(generate.generated())
    assert [str(path) for path in found.keys() | expected.keys() if found.get(path) != expected.get(path)] == [], (
        "run `make generate`"
    )
    for text in found.values():
        assert dangling.references(Spec.parse(text)) == []
        assert kfp_components.load_component_from_text(text).name


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_form_of_a_step_has_the_same_options_and_defaults(name):
    declared = committed(name).parameters
    single = Spec.of(getattr(components, name))
    single = inputs_of(single.pipeline["components"][f"comp-{name}"])
    single = {key: kind for key, kind in single.items() if key not in ("gate", "output_subfolder")}
    assert {key: kind.get("defaultValue", "") for key, kind in declared.items()} == {
        key: kind.get("defaultValue", "") for key, kind in single.items()
    }
    assert all(kind["description"] for kind in [*declared.values(), *single.values()])
    kind = step_named(name).settings
    given = {key: spec.get("defaultValue") for key, spec in declared.items()} | {
        "input_uri": "/in",
        "output_uri": "/out",
        "shards": 1,
        "baseline": "/baseline",
        "encoder": "hf:model",
    }
    one_of_two = {"clusters": 2, "dims": 2}  # These have defaults, but one of two options must be given.
    given |= one_of_two
    function = inspect.signature(getattr(tensormill, FUNCTIONS[name])).parameters
    assert set(function) == {*kind.model_fields, "workers"}
    from_pipeline = dict(settings_from(kind, given))
    from_function = kind.checked(
        **{
            key: from_pipeline[key] if p.default is p.empty or key in one_of_two else p.default
            for key, p in function.items()
            if key != "workers"
        }
    )
    for key, field in kind.model_fields.items():
        if not field.is_required() and key not in one_of_two:
            default = field.get_default(call_default_factory=True)
            assert getattr(from_function, key) == default
            assert key == "device" or from_pipeline[key] == default


def test_every_task_is_sized_uncached_and_retried_unless_it_is_a_gate():
    spec = committed("preprocess")
    tasks = [(name, task) for name, task in spec.tasks() if "executorLabel" in spec.component(task)]
    gates = {name for name, _ in tasks if name.startswith(("gate", "check-parameters"))}
    assert {name for name, task in tasks if "retryPolicy" not in task} == gates
    assert not any(task["cachingOptions"] for _, task in tasks)
    for _, container in spec.containers():
        assert {"resourceCpuLimit", "resourceMemoryRequest"} <= container["resources"].keys()
        assert "pip install" not in json.dumps(container)
    on_gpu = ["exec-pooling"]
    assert [label for label, container in spec.containers() if container["image"] != CPU_IMAGE] == on_gpu
    assert [label for label, container in spec.containers() if "accelerator" in container["resources"]] == on_gpu


def test_a_component_compiled_alone_keeps_its_gpu_and_retries(compiled):
    spec = Spec.parse(compiled("pooling-component"))
    (pod,) = (
        t
        for t in yaml.safe_load(compiled("pooling-component", "--target", "argo"))["spec"]["templates"]
        if "container" in t
    )
    assert dict(spec.tasks())["pooling"]["retryPolicy"]["maxRetryCount"] == 3
    assert dangling.references(spec) == []
    assert '"{{inputs.parameters.accelerator_type}}": "1"' in pod["podSpecPatch"]
    assert pod["nodeSelector"]["cloud.google.com/gke-accelerator"] == "nvidia-l4"
    assert pod["tolerations"][0]["key"] == "nvidia.com/gpu"


@pytest.mark.parametrize("toleration", [{"operator": "Exists", "key": "a", "value": "b"}, {"value": "b"}])
def test_tolerations_that_kubernetes_would_refuse(toleration):
    with pytest.raises(UsageError, match="Exists takes no value"):
        Cluster.load(tolerations=[toleration])


def test_dangling_references_are_found():
    spec = committed("pooling")
    tasks = dict(spec.tasks())
    del tasks["run-pooling"]["inputs"]["parameters"]["pipelinechannel--accelerator_type"]
    folder = tasks["condition-1"]["inputs"]["parameters"]["pipelinechannel--choose-folder-Output"]
    folder["taskOutputParameter"]["producerTask"] = "nobody"
    del spec.parameters["split"]
    problems = "\n".join(dangling.references(spec))
    assert all(word in problems for word in ("uses pipelinechannel--accelerator_type", "nobody.Output", "from split"))


def test_a_clusters_particulars_equal_what_kfp_kubernetes_writes(compiled):
    @dsl.pipeline
    def by_hand():
        task = components.pooling(input_uri="a", output_uri="b")
        kubernetes.mount_pvc(task, "datasets", "/mnt/data")
        kubernetes.use_secret_as_volume(task, "gcs-key", "/var/run/secrets/tensormill")
        kubernetes.set_image_pull_secrets(task, ["registry"])
        kubernetes.add_node_selector(task, "pool", "batch")
        kubernetes.add_node_selector(task, "cloud.google.com/gke-accelerator", "nvidia-l4")
        kubernetes.add_toleration(task, "spot", "Equal", "true", "NoSchedule")

    spec = Spec.parse(compiled("pooling"))
    containers = dict(spec.containers())
    assert Spec.of(by_hand).pod("exec-pooling").items() <= spec.pod("exec-run-pooling").items()
    assert {container["image"] for container in containers.values()} == {"r/cpu:1", "r/gpu:1"}
    for label in containers.keys() - {"exec-run-pooling"}:
        pod = json_format.ParseDict(spec.pod(label), kubernetes_executor_config_pb2.KubernetesExecutorConfig())
        assert (dict(pod.node_selector.labels), len(pod.tolerations), len(pod.pvc_mount)) == ({"pool": "batch"}, 1, 1)
        assert containers[label]["resources"]["resourceMemoryRequest"] == "6Gi"
        assert containers[label]["command"][1].endswith("=/var/run/secrets/tensormill/key.json")
    assert kfp_components.load_component_from_text(compiled("statistics-component")).name == "statistics"


def test_pooling_asks_for_no_gpu_when_told_so():
    @dsl.pipeline
    def on_cpu():
        components.pooling(input_uri="a", output_uri="b", use_gpu=False)

    ((_, container),) = Spec.of(on_cpu).containers()
    assert (container["image"], "accelerator" in container["resources"]) == (CPU_IMAGE, False)
    assert dict(committed("pooling").containers())["exec-run-pooling"]["image"] == GPU_IMAGE


def test_argo_keeps_gpus_volumes_and_retries(compiled):
    workflow = yaml.safe_load(compiled("pooling", "--target", "argo"))["spec"]
    pods = {template["name"]: template for template in workflow["templates"] if "container" in template}
    gpu = pods.pop("run-pooling")
    assert (
        json.loads(gpu["podSpecPatch"])["containers"][0]["resources"]["limits"][
            "{{inputs.parameters.accelerator_type}}"
        ]
        == "1"
    )
    assert [toleration["key"] for toleration in gpu["tolerations"]] == ["nvidia.com/gpu", "spot"]
    assert workflow["imagePullSecrets"] == [{"name": "registry"}]
    for pod in pods.values():
        assert pod["container"]["resources"] == {
            "requests": {"cpu": "500m", "memory": "6Gi"},
            "limits": {"cpu": "500m"},
        }
        assert pod["volumes"][0]["persistentVolumeClaim"] == {"claimName": "datasets"}
        assert (pod["retryStrategy"]["retryPolicy"], '!= "65"' in pod["retryStrategy"]["expression"]) == (
            "Always",
            True,
        )


@dsl.component(base_image="python:3.11")
def echo(text: str) -> str:
    return text


@dsl.component(base_image="python:3.11")
def gather(texts: list[str]):
    print(texts)


def test_argo_takes_variables_from_secrets(tmp_path):
    @dsl.pipeline
    def mine():
        task = echo(text="a")
        kubernetes.use_secret_as_env(task, "needed", {"user": "USER"})
        kubernetes.use_secret_as_env(task, "wanted", {"token": "TOKEN"}, optional=True)

    compile_pipeline(mine, tmp_path / "out.yaml", target="argo")
    (pod,) = (t for t in yaml.safe_load((tmp_path / "out.yaml").read_text())["spec"]["templates"] if "container" in t)
    assert [variable for variable in pod["container"]["env"] if "value" not in variable] == [
        {"name": "TENSORMILL_POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
        {"name": "USER", "valueFrom": {"secretKeyRef": {"name": "needed", "key": "user"}}},
        {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "wanted", "key": "token", "optional": True}}},
    ]
    assert "def main" in pod["container"]["command"][2]  # This image has no tensormill.


def test_tasks_ask_for_kubeflows_own_keys_under_the_plain_compiler():
    spec = Spec.of(pipelines.preprocess)
    for label, _ in spec.containers():
        (secret,) = spec.pod(label)["secretAsEnv"]
        assert (secret["secretName"], secret["optional"]) == ("mlpipeline-minio-artifact", True)


def after_the_handlers_group(text):
    with dsl.ExitHandler(echo(text=text)):
        echo(text=text)
    echo(text=text)


def on_text(text):
    with dsl.If(text == "x"):
        echo(text=text)


def collected(text):
    with dsl.ParallelFor(["a", "b"]) as item:
        echoed = echo(text=item)
    gather(texts=dsl.Collected(echoed.output))


@pytest.mark.parametrize(
    "body",
    [
        on_text,
        after_the_handlers_group,
        collected,
        lambda text: echo(text=f"{text}/below"),
        lambda text: dsl.importer(text, dsl.Dataset),
        lambda text: kubernetes.set_timeout(echo(text=text), 5),
        lambda text: echo(text=echo(text=text).output).set_memory_limit(text),
    ],
)
def test_what_argo_cannot_express_is_an_error(tmp_path, body):
    @dsl.pipeline
    def mine(text: str):
        body(text)

    with pytest.raises(UsageError, match="Cannot translate to Argo"):
        compile_pipeline(mine, tmp_path / "out.yaml", cluster=Cluster(), target="argo")


@pytest.mark.tools
@pytest.mark.parametrize("name", [*pipelines.__all__, "merge", "mixing"])
def test_argo_lint(compiled, tmp_path, name):
    text, lint = compiled(name, "--target", "argo"), ["argo", "lint", "--offline", tmp_path / "out.yaml"]
    assert len(text) < 500_000
    assert subprocess.run(lint, check=False).returncode == 0
    (tmp_path / "out.yaml").write_text(text.replace("{{inputs.parameters.output_uri}}", "{{inputs.parameters.typo}}"))
    assert subprocess.run(lint, check=False, capture_output=True).returncode == 1
