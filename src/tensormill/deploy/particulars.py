"""Writes a cluster's particulars into a compiled pipeline, as far as both back ends take them in the same way."""

import json

from tensormill.components.options import CPU_IMAGE, GPU_IMAGE
from tensormill.deploy.cluster import S3_ENDPOINT_VARIABLE, S3_KEY_VARIABLES, Cluster, Resources
from tensormill.deploy.kubernetes_values import byte_count, cores, literal
from tensormill.deploy.spec import Spec
from tensormill.engine.runners.indexed_job import PLACEMENT_VARIABLE
from tensormill.formats.documents import Json

SECRET_FOLDER = "/var/run/secrets/tensormill"
EPHEMERAL_STORAGE = "ephemeral-storage"


def apply(cluster: Cluster, spec: Spec) -> dict[str, Resources]:
    """Images and resources go to tensormill's tasks, and the rest to every task.

    Returns the resources that each of tensormill's executors was given, by its label.
    """
    given = {}
    for label, container in spec.containers():
        on_gpu = has_gpu(container)
        if container["image"] in (CPU_IMAGE, GPU_IMAGE):
            container["image"] = cluster.gpu_image if container["image"] == GPU_IMAGE else cluster.image
            given[label] = cluster.gpu_resources if on_gpu else cluster.resources
            _set_cpu(container.setdefault("resources", {}), given[label])
            _set_memory(container["resources"], given[label])
            if placement := _helper_placement(cluster, on_gpu):
                add_variable(container, PLACEMENT_VARIABLE, json.dumps(placement))
        for name, value in cluster.env.items():
            add_variable(container, name, literal(value))
        for name, source in cluster.secret_env.items():
            if all(variable["name"] != name for variable in container.get("env", [])):
                add_secret_variables(spec, label, source.secret, {source.key: name})
        if cluster.s3_endpoint:
            add_variable(container, S3_ENDPOINT_VARIABLE, cluster.s3_endpoint)
        if cluster.s3_secret:
            variables = dict(zip(cluster.s3_secret_keys, S3_KEY_VARIABLES, strict=True))
            add_secret_variables(spec, label, cluster.s3_secret, variables)
        if cluster.pull_secret:
            add_to_pod(spec, label, "imagePullSecret", secret_named(cluster.pull_secret))
        for toleration in cluster.tolerations:
            add_to_pod(spec, label, "tolerations", toleration.model_dump(exclude_none=True))
        selector = cluster.node_selector | cluster.gpu_node_selector if on_gpu else cluster.node_selector
        _add_entries(spec, label, "nodeSelector", "labels", selector)
        _add_entries(spec, label, "podMetadata", "labels", cluster.labels)
        _add_entries(spec, label, "podMetadata", "annotations", cluster.annotations)
    for _, task in spec.tasks():
        if cluster.parallelism and "parameterIterator" in task:
            task.setdefault("iteratorPolicy", {"parallelismLimit": cluster.parallelism})
    return given


def add_variable(container: Json, name: str, value: str) -> None:
    """A variable that the task sets itself stands."""
    variables = container.setdefault("env", [])
    if all(variable["name"] != name for variable in variables):
        variables.append({"name": name, "value": value})


def add_to_pod(spec: Spec, label: str, setting: str, item: Json) -> None:
    items = spec.pod(label).setdefault(setting, [])
    if item not in items:
        items.append(item)


def add_secret_variables(spec: Spec, label: str, secret: str, keys: dict[str, str], *, optional: bool = False) -> None:
    """`keys` gives the variable for each of the secret's keys. Here too, one that the task sets itself stands."""
    present = {key["envVar"] for item in spec.pod(label).get("secretAsEnv", []) for key in item["keyToEnv"]}
    if wanted := [{"secretKey": key, "envVar": variable} for key, variable in keys.items() if variable not in present]:
        add_to_pod(spec, label, "secretAsEnv", secret_named(secret) | {"keyToEnv": wanted, "optional": optional})


def secret_named(name: str) -> Json:
    """In both of kfp-kubernetes's spellings, as it writes them itself for older back ends."""
    return {"secretName": name, "secretNameParameter": _constant(name)}


def secret_mount(name: str) -> Json:
    return secret_named(name) | {"mountPath": SECRET_FOLDER, "optional": False}


def claim_mount(claim: str, path: str) -> Json:
    return {"constant": claim, "pvcNameParameter": _constant(claim), "mountPath": path}


def _helper_placement(cluster: Cluster, on_gpu: bool) -> Json:
    """The helpers' own selector takes the place of `node_selector`, but not of the one that finds the GPU."""
    placement: Json = {}
    if cluster.helper_node_selector is not None:
        selector = dict.fromkeys(cluster.node_selector) | cluster.helper_node_selector
        placement["nodeSelector"] = selector | cluster.gpu_node_selector if on_gpu else selector
    if cluster.helper_tolerations:
        placement["tolerations"] = [item.model_dump(exclude_none=True) for item in cluster.helper_tolerations]
    if cluster.parallelism:
        placement["parallelism"] = cluster.parallelism
    return placement


def has_gpu(container: Json) -> bool:
    accelerator = container.get("resources", {}).get("accelerator")
    return accelerator is not None and accelerator.get("resourceType") != EPHEMERAL_STORAGE


def _constant(value: str) -> Json:
    return {"runtimeValue": {"constant": value}}


def _add_entries(spec: Spec, label: str, setting: str, field: str, entries: dict[str, str]) -> None:
    if entries:
        spec.pod(label).setdefault(setting, {}).setdefault(field, {}).update(entries)


# Each amount is written twice, because older back ends read only the numbers, in cores and gigabytes.
def _set_cpu(resources: Json, wanted: Resources) -> None:
    limit = wanted.cpu_limit or wanted.cpu
    if limit:
        request = wanted.cpu or limit
        resources |= {"resourceCpuRequest": request, "cpuRequest": cores(request)}
        resources |= {"resourceCpuLimit": limit, "cpuLimit": cores(limit)}


def _set_memory(resources: Json, wanted: Resources) -> None:
    if request := wanted.memory or wanted.memory_limit:
        resources |= {"resourceMemoryRequest": request, "memoryRequest": byte_count(request) / 1e9}
    if limit := wanted.memory_limit:
        resources |= {"resourceMemoryLimit": limit, "memoryLimit": byte_count(limit) / 1e9}
