"""Compiles a pipeline for one cluster."""

import os
from typing import Any, Literal

import yaml

from tensormill import storage
from tensormill.components import define
from tensormill.components.options import CPU_IMAGE, GPU_IMAGE
from tensormill.deploy import argo, references
from tensormill.deploy.cluster import Cluster
from tensormill.deploy.spec import Spec, find
from tensormill.errors import UsageError, explained
from tensormill.files.documents import Json

_OURS = (CPU_IMAGE, GPU_IMAGE)


def compile_pipeline(
    pipeline: Any,
    out: str | os.PathLike[str],
    *,
    cluster: Cluster | None = None,
    target: Literal["kfp", "argo"] = "kfp",
) -> str:
    """Write a pipeline's YAML with a cluster's images, volumes and limits applied. Returns the file's URI.

    `pipeline` is a KFP pipeline or component, your own included, or the name of one of tensormill's.
    """
    uri = storage.normalize(out)
    text = render(
        find(pipeline, components=True) if isinstance(pipeline, str) else pipeline,
        cluster or Cluster(),
        target,
    )
    with explained():
        storage.at(uri).write(uri, text.encode())
    return uri


def render(pipeline: Any, cluster: Cluster, target: str = "kfp") -> str:
    if target not in ("kfp", "argo"):
        raise UsageError(f"There is no target {target!r}. Choose kfp or argo.")
    spec = for_cluster(pipeline, cluster)
    if target == "kfp":
        return spec.dump()
    return yaml.safe_dump(argo.workflow_template(spec, {cluster.image, cluster.gpu_image}), sort_keys=False)


def for_cluster(pipeline: Any, cluster: Cluster) -> Spec:
    spec = Spec.of(pipeline)
    if problems := references.dangling(spec):
        raise UsageError("\n".join(["KFP compiled this pipeline with references that dangle:", *problems]))
    for _, task in spec.tasks():
        component = spec.component(task)
        if "executorLabel" in component and spec.executor(component).get("container", {}).get("image") in _OURS:
            task["cachingOptions"] = {}  # A component that was compiled alone, or loaded from YAML, has the cache on.
            if isinstance(pipeline, define.TensormillComponent):
                _complete(spec, task, pipeline.retries)
    cluster.apply(spec)
    return spec


def _complete(spec: Spec, task: Json, retries: int) -> None:
    """Give a component that is compiled alone the retries and the GPU that its tasks get in a pipeline."""
    if retries:
        task["retryPolicy"] = {
            "maxRetryCount": retries,
            "backoffDuration": define.BACKOFF,
            "backoffFactor": 2.0,
            "backoffMaxDuration": define.RETRY_DEADLINE,
        }
    component = spec.component(task)
    container = spec.executor(component)["container"]
    if container["image"] == GPU_IMAGE:
        wanted = "{{$.inputs.parameters['accelerator_type']}}"
        container["resources"]["accelerator"] = {"count": "1", "resourceCount": "1", "resourceType": wanted}
        spec.pod(component["executorLabel"])["tolerations"] = [dict(define.GPU_TOLERATION)]
