"""Compiles a pipeline for one cluster."""

import os
from typing import Any, Literal

import yaml

from tensormill import storage
from tensormill.components import define
from tensormill.components.options import CPU_IMAGE, GPU_IMAGE
from tensormill.deploy import argo_target, dangling, kfp_target, pipeline_file, task_names
from tensormill.deploy.cluster import Cluster
from tensormill.deploy.spec import Spec, find
from tensormill.errors import UsageError, explained
from tensormill.formats.documents import Json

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
        pipeline_file.write(uri, text)
    return uri


def render(pipeline: Any, cluster: Cluster, target: str = "kfp") -> str:
    if target not in ("kfp", "argo"):
        raise UsageError(f"There is no target {target!r}. Choose kfp or argo. Vertex AI is not supported.")
    if target == "kfp":
        return for_kfp(pipeline, cluster).dump()
    return yaml.safe_dump(argo_target.workflow_template(cluster, _compiled(pipeline)), sort_keys=False)


def for_kfp(pipeline: Any, cluster: Cluster) -> Spec:
    spec = _compiled(pipeline)
    task_names.make_unique(spec)
    kfp_target.apply(cluster, spec)
    return spec


def _compiled(pipeline: Any) -> Spec:
    spec = Spec.of(pipeline)
    if problems := dangling.references(spec):
        raise UsageError("\n".join(["KFP compiled this pipeline with references that dangle:", *problems]))
    for _, task in spec.tasks():
        component = spec.component(task)
        if "executorLabel" in component and spec.executor(component).get("container", {}).get("image") in _OURS:
            task["cachingOptions"] = {}  # A component that was compiled alone, or loaded from YAML, has the cache on.
            if isinstance(pipeline, define.TensormillComponent):
                _complete(spec, task, pipeline.retries)
    return spec


def _complete(spec: Spec, task: Json, retries: int) -> None:
    """Give a component that is compiled alone the retries and the GPU that its tasks get in a pipeline."""
    # KFP cannot leave out a pipeline's artifact input. The component keeps its own, for those who load the file.
    if "input_dataset" in task["inputs"].get("artifacts", {}):
        del spec.pipeline["root"]["inputDefinitions"]["artifacts"], task["inputs"]["artifacts"]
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
