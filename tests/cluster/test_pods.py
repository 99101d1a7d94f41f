"""The cluster file, as real pods get it."""

import json
import shutil

import pytest

from tensormill.deploy import Cluster
from tests.cluster.kube import IMAGE, until
from tests.support import audio, spectra, twins

pytestmark = pytest.mark.cluster
AWKWARD = """bob's "$(HOME)" $$ ü"""
KEY = '{"key": "it\'s $HOME"}'
IN_OTHER_TESTS = {
    "gpu_image",
    "gpu_node_selector",
    "gpu_resources",
    "s3_endpoint",
    "s3_secret",
    "s3_secret_keys",
}


@pytest.fixture
def node_label(site):
    site.kubectl("label", "node", site.node, f"{site.name}=here")
    yield {site.name: "here"}
    site.kubectl("label", "node", site.node, f"{site.name}-")


@pytest.fixture
def gpu(site):
    """A made-up GPU. It has a name of its own, so that a real one is left alone."""
    name = f"example.com/{site.name}"

    def set_count(count):
        patch = json.dumps({"status": {"capacity": {name: count}, "allocatable": {name: count}}})
        site.kubectl("patch", "node", site.node, "--subresource=status", "--type=merge", "--patch", patch)

    set_count("1")
    until("the node to offer it", lambda: name in site.get("nodes")[0]["status"]["allocatable"])
    yield name
    set_count(None)


def seen_from_inside(run, pod):
    host = pod.spec.get("hostname") or pod.name[:63].rstrip("-.")
    return json.loads(until(f"{host} to describe itself", lambda: run.site.read(f"{run.folder}/{host}.json")))


def test_the_pooling_pod_asks_for_the_gpu(run, sets, spy, gpu, node_label):
    run.start(
        "prepare_speech",
        {"speech_uri": f"{sets.there}/speech", "accelerator_type": gpu},
        gpu_node_selector=node_label,
        gpu_resources={"cpu": "300m", "memory": "700Mi"},
        credentials_secret=run.site.create("Secret", f"{run.name}-key", stringData={"key.json": KEY}),
        env=spy,
    )
    run.expect(success=False)
    (pod,), (validator,) = run.pods("pooling"), run.pods("validation")
    assert pod.main["resources"] == {
        "requests": {"cpu": "300m", "memory": "700Mi", gpu: "1"},
        "limits": {"cpu": "300m", gpu: "1"},
    }
    assert {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"} in pod.spec["tolerations"]
    assert (pod.spec["nodeSelector"], pod.main["image"]) == (node_label, IMAGE)
    assert ("nodeSelector" in validator.spec, gpu in validator.main["resources"]["limits"]) == (False, False)
    assert "no CUDA device" in run.log(pod)  # The GPU is made up, and pooling does not quietly use the CPU.
    assert seen_from_inside(run, pod)["key"] == KEY


def test_speech_units_runs_with_a_gpu_for_each_step(run, spy, gpu):
    """The image has no torch, and pods reach no model hub. So the encoder is a file on the volume."""
    clips, there = audio.real_clips(), f"{run.folder}/speech"
    shutil.copy(spectra.__file__, audio.write_manifests(run.scratch / "speech", clips, seen_as=there))
    run.site.upload(run.scratch / "speech", there)
    run.order("gpu-is-made-up")
    given = {"audio_uri": there, "encoder": f"{there}/spectra.py:load", "clusters": 8, "pca_dims": 6}
    run.start("speech_units", given | {"accelerator_type": gpu}, env=spy)
    run.expect(success=True)
    asked = {pod.function: pod.main["resources"]["limits"].get(gpu) for pod in run.pods()}
    assert asked == {"choose_folder": None, "encoding": "1", "kmeans": "1", "pca": "1", "pooling": "1"}
    features = {split: [spectra.log_spectrum(path.read_bytes()) for path in own] for split, own in clips.items()}
    twins.check_speech_units(run.outputs(), features)


def test_every_other_entry_reaches_every_pod(run, sets, spy, node_label, on_kubeflow):
    site, toleration = run.site, {"key": "spot", "operator": "Equal", "value": "true", "effect": "NoSchedule"}
    # Neither name would do as a volume's. KFP can take such a secret, but no such claim.
    secret = site.create("Secret", f"{run.name}.{'long' * 16}", stringData={"account.json": KEY})
    claim = site.claim(run.name if on_kubeflow else secret)
    entries = {
        "volumes": [{"claim": claim, "path": "/reference", "read_only": not on_kubeflow}],
        "credentials_secret": secret,
        "credentials_key": "account.json",
        "pull_secret": "registry-login",
        "env": spy | {"AWKWARD": AWKWARD},
        "secret_env": {"HUB_TOKEN": {"secret": secret, "key": "account.json"}},
        "labels": {"example.com/team": "speech"},
        "annotations": {"example.com/note": AWKWARD, "sidecar.istio.io/inject": "false"},
        "node_selector": node_label,
        "tolerations": [toleration],
        "resources": {
            "cpu": "150m",
            "cpu_limit": 1,
            "memory": "300Mi",
            "memory_limit": "2Gi",
            "ephemeral_storage": "1Gi",
        },
        "parallelism": 1,
        "helper_node_selector": {"kubernetes.io/os": "linux"},
        "helper_tolerations": [{"key": "helpers", "operator": "Exists"}],
    }
    if not on_kubeflow:
        harmless = {"value": 7, "preemptionPolicy": "Never"}  # It neither displaces other tests' pods, nor they it.
        entries["priority_class"] = site.create(
            "PriorityClass", run.name, apiVersion="scheduling.k8s.io/v1", **harmless
        )
        entries["retry_policy"] = "Always"
    site.shell(f"cp -a {sets.there}/index {run.folder}/in")
    run.order("hold-lead", "hold-helper")
    run.start("sharding", {"input_uri": f"{run.folder}/in", "shards": 2, "workers": 3, "fan_out": "always"}, **entries)
    run.held("helper")
    lead, helper = run.running("sharding"), run.running("helper")
    assert [job["spec"]["parallelism"] for job in run.jobs()] == [1]
    run.cancel("hold-lead", "hold-helper")
    run.expect(success=True)
    left_out = Cluster.model_fields.keys() - run.cluster_file.keys() - IN_OTHER_TESTS
    assert left_out == ({"priority_class", "retry_policy"} if on_kubeflow else set())
    assert (lead.spec["nodeSelector"], helper.spec["nodeSelector"]) == (node_label, entries["helper_node_selector"])
    assert [entries["helper_tolerations"][0] in pod.spec["tolerations"] for pod in (lead, helper)] == [False, True]
    for pod in (lead, helper):
        metadata, inside = pod.document["metadata"], seen_from_inside(run, pod)
        assert (pod.main["image"], pod.spec["serviceAccountName"]) == (IMAGE, site.name)
        assert pod.main["resources"] == {
            "requests": {"cpu": "150m", "memory": "300Mi", "ephemeral-storage": "1Gi"},
            "limits": {"cpu": "1", "memory": "2Gi", "ephemeral-storage": "1Gi"},
        }
        assert entries["labels"].items() <= metadata["labels"].items()
        assert entries["annotations"].items() <= metadata["annotations"].items()
        assert pod.spec["imagePullSecrets"] == [{"name": "registry-login"}]
        assert toleration in pod.spec["tolerations"]
        assert pod.spec["priority"] == (0 if on_kubeflow else 7)
        assert {"/data", "/reference"} <= {mount["mountPath"] for mount in pod.main["volumeMounts"]}
        assert (inside["environment"]["AWKWARD"], inside["key"]) == (AWKWARD, KEY)
        assert inside["environment"]["HUB_TOKEN"] == KEY
        assert inside["read_only"] == (not on_kubeflow)
    if on_kubeflow:  # The launcher is the container's own command.
        assert "GOOGLE_APPLICATION_CREDENTIALS" not in {variable["name"] for variable in lead.main["env"]}
