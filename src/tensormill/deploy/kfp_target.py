"""The cluster's particulars that Kubeflow Pipelines takes in a way of its own, or cannot take."""

import json

from tensormill.components.define import KUBEFLOW_KEYS, KUBEFLOW_SECRET
from tensormill.deploy import particulars
from tensormill.deploy.cluster import CREDENTIALS_VARIABLE, Cluster
from tensormill.deploy.kubernetes_values import is_volume_name, literal
from tensormill.deploy.spec import Spec
from tensormill.engine.runners.indexed_job import GOOGLE_KEY_VARIABLE
from tensormill.errors import UsageError
from tensormill.formats.documents import Json

_SPEC_PATCH = "COMPILED_PIPELINE_SPEC_PATCH"
"""A variable of KFP's API server, which it merges into every workflow."""
_BACK_ENDS_VOLUMES = {
    *("kfp-launcher", "var-run-argo", "tmp-dir-argo", KUBEFLOW_SECRET),
    *(f"{name}-scratch" for name in ("gcs", "s3", "minio", "dot-local", "dot-cache", "dot-config")),
}
_WRITE_KEY = (
    f'file=$(mktemp); printenv {GOOGLE_KEY_VARIABLE} > "$file"; unset {GOOGLE_KEY_VARIABLE}; '
    f'export {CREDENTIALS_VARIABLE}="$file"; exec "$@"'
)


def apply(cluster: Cluster, spec: Spec) -> None:
    if problems := _impossible(cluster):
        raise UsageError("\n".join(problems))
    # A value passes through the driver pod's arguments, so Kubernetes expands it once more.
    escaped = {name: literal(value) for name, value in cluster.env.items()}
    resources = particulars.apply(cluster.model_copy(update={"env": escaped}), spec)
    for label, container in spec.containers():
        for volume in cluster.all_volumes:
            particulars.add_to_pod(spec, label, "pvcMount", particulars.claim_mount(volume.claim, volume.path))
        particulars.add_secret_variables(spec, label, KUBEFLOW_SECRET, KUBEFLOW_KEYS, optional=True)
        if cluster.credentials_secret:
            _add_credentials(cluster, cluster.credentials_secret, spec, label, container)
        if label in resources and (amount := resources[label].ephemeral_storage):
            # KFP has one field for a limit other than CPU and memory, and takes any resource's name there.
            container["resources"]["accelerator"] = {
                "resourceType": particulars.EPHEMERAL_STORAGE,
                "resourceCount": amount,
            }
    for _, task in spec.tasks():
        if cluster.retry_policy and spec.component(task).get("executorLabel") in resources and "retryPolicy" in task:
            task["retryPolicy"]["policy"] = "POLICY_ALWAYS"


def driver_note(cluster: Cluster) -> str | None:
    """What an administrator must add, if the cluster needs these settings on every pod."""
    patch: Json = {}
    if cluster.node_selector:
        patch["nodeSelector"] = cluster.node_selector
    if cluster.tolerations:
        patch["tolerations"] = [toleration.model_dump(exclude_none=True) for toleration in cluster.tolerations]
    if cluster.pull_secret:
        patch["imagePullSecrets"] = [{"name": cluster.pull_secret}]
    if not patch:
        return None
    return (
        "A pipeline cannot give KFP's own driver pods a node selector, tolerations or a pull secret. "
        f"If they need them, set {_SPEC_PATCH} on KFP's API server to: {json.dumps(patch)}"
    )


def _impossible(cluster: Cluster) -> list[str]:
    problems = []
    if cluster.priority_class:
        patch = json.dumps({"podPriorityClassName": cluster.priority_class})
        problems.append(
            f"priority_class: a KFP pipeline cannot name one. Remove it, and set {_SPEC_PATCH} on KFP's API server "
            f"to {patch}."
        )
    if cluster.gpu_resources.ephemeral_storage:
        problems.append(
            "gpu_resources.ephemeral_storage: KFP cannot ask for both that and a GPU. Remove it, and give the "
            "namespace a LimitRange with that default."
        )
    claims = [volume.claim for volume in cluster.all_volumes]
    for volume in cluster.all_volumes:
        if volume.read_only:
            problems.append(
                f"The claim {volume.claim}: KFP cannot mount a claim read-only. Remove read_only, and make its "
                "PersistentVolume read-only instead."
            )
        if not _can_name_a_volume(volume.claim):
            problems.append(
                f"The claim {volume.claim}: KFP names the pod's volume after the claim. So its name may have no dot "
                "and at most 63 characters, and may not be that of one of KFP's own volumes. Use another claim."
            )
        if claims.count(volume.claim) > 1:
            problems.append(f"The claim {volume.claim}: KFP can mount a claim only once.")
    return list(dict.fromkeys(problems))


def _can_name_a_volume(name: str) -> bool:
    return is_volume_name(name) and name not in _BACK_ENDS_VOLUMES


def _add_credentials(cluster: Cluster, secret: str, spec: Spec, label: str, container: Json) -> None:
    """The variable is set for the task's command alone. On the pod, KFP's launcher would use the key too."""
    command = container.get("command", [])
    if CREDENTIALS_VARIABLE in " ".join(command[:3]):  # The file was compiled with a key already.
        return
    has_shell = command[:1] == ["sh"]  # As every Python component has.
    claims = [mount.get("constant") for mount in spec.pod(label).get("pvcMount", [])]
    if _can_name_a_volume(secret) and secret not in claims:
        particulars.add_to_pod(spec, label, "secretAsVolume", particulars.secret_mount(secret))
        path = f"{particulars.SECRET_FOLDER}/{cluster.credentials_key}"
        if has_shell:
            container["command"] = ["env", f"{CREDENTIALS_VARIABLE}={path}", *command]
        else:
            particulars.add_variable(container, CREDENTIALS_VARIABLE, path)
    elif has_shell:
        # KFP would name a volume after this secret, and Kubernetes would reject that. So the key comes as text.
        particulars.add_secret_variables(spec, label, secret, {cluster.credentials_key: GOOGLE_KEY_VARIABLE})
        container["command"] = ["sh", "-ec", _WRITE_KEY, "sh", *command]
    else:
        raise UsageError(
            f"credentials_secret: for the container component {label.removeprefix('exec-')}, KFP names a volume after "
            "the secret. So its name may have no dot and at most 63 characters, and must differ from every claim's."
        )
