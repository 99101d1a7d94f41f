"""The cluster file's checks, and the entries that the two back ends take in different ways."""

import json
import os
import subprocess

import pytest
import yaml
from kfp import dsl, kubernetes

from tensormill import UsageError
from tensormill.deploy import Cluster
from tensormill.deploy.compiler import for_kfp, render
from tensormill.deploy.spec import Spec, find
from tests.cluster import kube

MIXING = find("mixing", components=True)


@pytest.fixture
def compile_with(tmp_path, cli):
    def run(text, *options, expect=0):
        (tmp_path / "c.yaml").write_text(text)
        out, cluster = tmp_path / "out.yaml", tmp_path / "c.yaml"
        return cli("compile", "mixing", "--out", out, "--cluster", cluster, *options, expect=expect).err

    return run


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pvcs: x", "no such setting"),
        ("pvc: Bad Name", "claim's name"),
        ("pvc: a..b", "claim's name"),
        ("pvc: a:/data/..", "absolute mount path"),
        ("resources: {memory: lots}", "such as 6Gi"),
        ("resources: {memory: 2Gi, memory_limit: 2G}", "more than memory_limit"),
        ("gpu_resources: {cpu: 2, cpu_limit: 1500m}", "more than cpu_limit"),
        ("pvc: a\nvolumes: [{claim: b, path: /data/}]", "Two volumes are mounted at /data"),
        ("volumes: [{claim: b, path: data}]", "absolute path"),
        ("labels: {team: two words}", "a label has"),
        ("annotations: {a/b/c: x}", "a key is like"),
        ("env: {A-B: x}", "a variable's name"),
        ("env: {A: '{{workflow.name}}'}", "for a template"),
        ("credentials_secret: s\nenv: {GOOGLE_APPLICATION_CREDENTIALS: /key.json}", "so env may not"),
        ("s3_endpoint: minio:9000", "give a URL"),
        ("s3_secret: s\nsecret_env: {AWS_ACCESS_KEY_ID: {secret: a, key: b}}", "s3_secret sets AWS_ACCESS_KEY_ID"),
        ("env: {A: x}\nsecret_env: {A: {secret: a, key: b}}", "secret_env sets A, so env may not"),
        ("s3_secret_keys: [a, b]", "needs s3_secret"),
        ("retry_policy: Never", "'Always'"),
    ],
)
def test_a_wrong_entry(compile_with, text, cause):
    assert cause in compile_with(text, expect=2)


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("priority_class: low", '{"podPriorityClassName": "low"}'),
        ("volumes: [{claim: a, path: /a, read_only: true}]", "PersistentVolume read-only"),
        ("pvc: team.data", "no dot"),
        (f"pvc: {'a' * 64}", "at most 63"),
        ("pvc: kfp-launcher", "KFP's own volumes"),
        ("pvc: a\nvolumes: [{claim: a, path: /again}]", "only once"),
        ("gpu_resources: {ephemeral_storage: 1Gi}", "LimitRange"),
    ],
)
def test_what_only_argo_can_do_is_refused_for_kfp(compile_with, text, cure):
    assert cure in compile_with(text, expect=2)
    assert compile_with(text, "--target", "argo") == ""


@pytest.mark.parametrize(
    ("pipeline", "selector"),
    [("mixing", {"pool": None, "spot": "yes"}), ("pooling-component", {"pool": None, "spot": "yes", "gpu": "l4"})],
)
def test_helpers_get_their_own_nodes_but_keep_the_gpus(pipeline, selector):
    cluster = Cluster(
        node_selector={"pool": "steady"},
        gpu_node_selector={"gpu": "l4"},
        helper_node_selector={"spot": "yes"},
        helper_tolerations=[{"key": "spot", "operator": "Exists"}],
    )
    ((_, container),) = for_kfp(find(pipeline, components=True), cluster).containers()
    (placement,) = (variable["value"] for variable in container["env"] if variable["name"] == "TENSORMILL_HELPERS")
    assert json.loads(placement) == {"nodeSelector": selector, "tolerations": [{"key": "spot", "operator": "Exists"}]}


def test_what_a_kfp_pipeline_cannot_carry_is_said(compile_with):
    said = compile_with("node_selector: {pool: batch}\npull_secret: login\nservice_account: runner")
    patch = json.loads(said.splitlines()[0].partition(" to: ")[2])
    assert patch == {"nodeSelector": {"pool": "batch"}, "imagePullSecrets": [{"name": "login"}]}
    assert "Enter runner" in said
    assert compile_with("pvc: a") == ""


def test_the_retry_policy_is_off_unless_asked_for():
    pipeline = find("validation", components=False)
    assert "POLICY_ALWAYS" not in render(pipeline, Cluster())
    tasks = for_kfp(pipeline, Cluster(retry_policy="Always")).tasks()
    assert {name for name, task in tasks if task.get("retryPolicy", {}).get("policy") == "POLICY_ALWAYS"} == {
        "run-validation"
    }


def test_argo_retries_a_deleted_gate_but_not_its_verdict():
    templates = yaml.safe_load(render(find("validation", components=False), Cluster(), "argo"))["spec"]["templates"]
    (gate,) = (template for template in templates if template["name"] == "gate")
    assert gate["retryStrategy"]["expression"] == 'lastRetry.exitCode != "2" && lastRetry.exitCode != "65"'


def test_a_limit_alone_is_also_the_request():
    ((_, container),) = for_kfp(MIXING, Cluster(resources={"memory_limit": "1G", "cpu_limit": "500m"})).containers()
    assert [container["resources"][f"{kind}Request"] for kind in ("cpu", "memory")] == [0.5, 1]


@pytest.mark.parametrize("secret", ["gcs.key", "k" * 64, "datasets", "gcs-key"])
def test_the_key_reaches_the_command_and_not_the_launcher(secret, tmp_path):
    spec = for_kfp(MIXING, Cluster(pvc="datasets", credentials_secret=secret))
    ((label, container),) = spec.containers()
    assert "env" not in container
    command = container["command"][: container["command"].index("-ec", 2) - 1]  # Up to the component's own.
    environment = os.environ | {"TENSORMILL_GOOGLE_KEY": "it's $HOME", "TMPDIR": str(tmp_path)}
    path = subprocess.check_output([*command, "printenv", "GOOGLE_APPLICATION_CREDENTIALS"], env=environment, text=True)
    if secret == "gcs-key":
        assert path == spec.pod(label)["secretAsVolume"][0]["mountPath"] + "/key.json\n"
    else:
        assert "secretAsVolume" not in spec.pod(label)
        assert (tmp_path / path.strip()).read_text() == "it's $HOME\n"


def test_the_s3_entries_equal_what_kfp_kubernetes_writes():
    @dsl.component(base_image="python:3.11")
    def train():
        pass

    @dsl.pipeline
    def by_hand():
        task = train().set_env_variable("AWS_ENDPOINT_URL_S3", "http://minio:9000")
        kubernetes.use_secret_as_env(task, "s", {"id": "AWS_ACCESS_KEY_ID", "key": "AWS_SECRET_ACCESS_KEY"})
        stock = {"accesskey": "TENSORMILL_KUBEFLOW_ACCESS_KEY", "secretkey": "TENSORMILL_KUBEFLOW_SECRET_KEY"}
        kubernetes.use_secret_as_env(task, "mlpipeline-minio-artifact", stock, optional=True)

    spec = for_kfp(train, Cluster(s3_endpoint="http://minio:9000", s3_secret="s", s3_secret_keys=("id", "key")))
    expected = Spec.of(by_hand)
    assert (spec.platform, dict(spec.containers())) == (expected.platform, dict(expected.containers()))


def test_a_container_component_may_have_no_shell():
    @dsl.container_component
    def train():
        return dsl.ContainerSpec(image="trainer:1", command=["/train"])

    ((_, container),) = for_kfp(train, Cluster(credentials_secret="gcs-key")).containers()
    assert (container["command"], container["env"][0]["name"]) == (["/train"], "GOOGLE_APPLICATION_CREDENTIALS")
    with pytest.raises(UsageError, match="no dot"):
        for_kfp(train, Cluster(credentials_secret="gcs.key"))


def test_a_variable_that_the_argo_adapter_needs(compile_with):
    assert "the variable OUTPUTS" in compile_with("env: {OUTPUTS: x}", "--target", "argo", expect=2)


def test_the_cluster_tests_take_only_a_cluster_named_on_purpose(tmp_path):
    one, two, usual = tmp_path / "one", tmp_path / "two", tmp_path / ".kube/config"
    usual.parent.mkdir()
    for path, names in {one: "a", two: "ab", usual: "a"}.items():
        path.write_text(yaml.safe_dump({"clusters": [{"name": name} for name in names]}))
    home = {"HOME": str(tmp_path)}
    assert kube.refusal(home | {"KUBECONFIG": str(one)}) is None
    assert kube.refusal(home)
    for named in ("", two, usual, f"{one}:{usual}"):
        assert kube.refusal(home | {"KUBECONFIG": str(named)})
