"""The container templates of an Argo workflow: command, resources, volumes and retries."""

import inspect
import json
from collections.abc import Collection

from tensormill.components.runtime import argo_launcher
from tensormill.components.runtime.endings import FINAL_EXIT_CODES
from tensormill.deploy.spec import PARAMETER_PLACEHOLDER, Spec, given_to, inputs_of, origin, outputs_of
from tensormill.engine.runners.indexed_job import POD_VARIABLE
from tensormill.errors import UsageError
from tensormill.formats.documents import Json

_OUTPUTS = "/tmp/tensormill-outputs"
_SMALL_ARTIFACTS = {"counts", "output_dataset"}
"""Those of tensormill's own tasks that are references, and so can travel as parameters."""
_RESOURCES = {"cpuRequest", "cpuLimit", "memoryRequest", "memoryLimit"}
_RESOURCES |= {f"resource{name[0].upper()}{name[1:]}" for name in _RESOURCES} | {"accelerator", "ephemeralStorage"}


def untranslatable(what: str) -> UsageError:
    return UsageError(f"Cannot translate to Argo: {what}. Compile with --target kfp, or change the pipeline.")


def only(given: Collection[str], known: Collection[str], what: str) -> None:
    if unknown := [name for name in given if name not in known]:
        raise untranslatable(f"{what} {unknown[0]}")


def input_names(component: Json, task: Json) -> list[str]:
    return [*inputs_of(component), *_given_artifacts(component, task)]


def _given_artifacts(component: Json, task: Json) -> Json:
    """An optional artifact may be left out."""
    return {key: kind for key, kind in inputs_of(component, "artifacts").items() if key in given_to(task)}


def _launcher_command(image: str, our_images: Collection[str]) -> list[str]:
    if image in our_images:  # The variable spares the launcher the import of kfp.
        return ["env", "_KFP_RUNTIME=true", "python3", "-m", argo_launcher.__name__]
    return ["python3", "-c", inspect.getsource(argo_launcher)]


def template(spec: Spec, name: str, task: Json, used_artifacts: Collection[str], our_images: Collection[str]) -> Json:
    component = spec.component(task)
    only(spec.executor(component), {"container"}, f"in task {name}, the executor")
    container = spec.executor(component)["container"]
    only(container, {"image", "command", "args", "env", "resources"}, f"in task {name}, the field")
    is_ours = any("from tensormill.components" in part for part in container["command"])
    if used_artifacts and not (is_ours and _SMALL_ARTIFACTS.issuperset(used_artifacts)):
        raise untranslatable(f"an artifact passed on by {name}. Pass its URI instead")
    command = [
        "EXECUTOR_INPUT" if part == "{{$}}" else part for part in (*container["command"], *container.get("args", ()))
    ]
    if "EXECUTOR_INPUT" not in command or "{{" in "".join(
        [*command, container["image"], json.dumps(container.get("env"))]
    ):
        raise untranslatable(f"{name}, which is not a Python component or has a placeholder in it")
    passed_on = [*outputs_of(component), *sorted(used_artifacts)]
    interface = {
        "parameters": {key: kind["parameterType"] for key, kind in inputs_of(component).items()},
        "inputs": {key: kind["artifactType"]["schemaTitle"] for key, kind in _given_artifacts(component, task).items()},
        "outputs": {
            key: kind["artifactType"]["schemaTitle"] for key, kind in outputs_of(component, "artifacts").items()
        },
        "returns": list(outputs_of(component)),
        "passed_on": passed_on,
    }
    # Values go through the environment, where neither a shell nor JSON needs them quoted.
    environment: list[Json] = [
        {"name": f"INPUT_{key}", "value": f"{{{{inputs.parameters.{key}}}}}"} for key in input_names(component, task)
    ]
    environment.append({"name": "OUTPUTS", "value": _OUTPUTS})
    environment.append({"name": POD_VARIABLE, "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}})
    taken = {variable["name"] for variable in environment}
    if clashes := [variable["name"] for variable in container.get("env", []) if variable["name"] in taken]:
        raise untranslatable(f"the variable {clashes[0]}, whose name {name} needs for its inputs or outputs")
    result: Json = {
        "name": name,
        "inputs": {"parameters": [{"name": key} for key in input_names(component, task)]},
        "outputs": {"parameters": [{"name": key, "valueFrom": {"path": f"{_OUTPUTS}/{key}"}} for key in passed_on]},
        "container": {
            "image": container["image"],
            "command": [*_launcher_command(container["image"], our_images), json.dumps(interface), *command],
            "env": [*container.get("env", []), *environment],
        },
    }
    _add_resources(result, container.get("resources", {}), task)
    _add_pod_settings(result, spec.pod(component["executorLabel"]))
    if retry := task.get("retryPolicy"):
        result["retryStrategy"] = _retry_strategy(retry)
    elif container["image"] in our_images:  # Argo can tell a gate's verdict from its pod being deleted.
        result["retryStrategy"] = _retry_strategy({"maxRetryCount": 3, "backoffDuration": "10s"})
    return result


def _retry_strategy(retry: Json) -> Json:
    return {
        "limit": str(retry.get("maxRetryCount", 0)),
        "retryPolicy": "Always",  # The default would not retry a deleted pod, which is how pre-emption looks.
        "expression": " && ".join(f'lastRetry.exitCode != "{code}"' for code in FINAL_EXIT_CODES),
        "backoff": {"duration": retry.get("backoffDuration", "0s"), "factor": round(retry.get("backoffFactor", 2))},
    }


def _add_resources(result: Json, resources: Json, task: Json) -> None:
    def resolved(text: str) -> str:
        """KFP refers to a run-time value by the graph's name for it, and Argo by the task's."""
        if not (match := PARAMETER_PLACEHOLDER.fullmatch(text)):
            return text
        given = given_to(task)
        for parameter in result["inputs"]["parameters"]:
            if origin(given.get(parameter["name"], {})) == origin(given[match[1]]):
                return f"{{{{inputs.parameters.{parameter['name']}}}}}"
        raise untranslatable(f"a run-time resource of {result['name']} that is not also one of its inputs")

    only(resources, _RESOURCES, "the resource")
    wanted: Json = {"requests": {}, "limits": {}}
    for kind in ("Cpu", "Memory"):
        for bound in ("Request", "Limit"):
            if amount := resources.get(f"resource{kind}{bound}"):
                wanted[f"{bound.lower()}s"][kind.lower()] = resolved(amount)
    if amount := resources.get("ephemeralStorage"):
        wanted["requests"]["ephemeral-storage"] = wanted["limits"]["ephemeral-storage"] = amount
    if accelerator := resources.get("accelerator"):
        wanted["limits"][resolved(accelerator["resourceType"])] = resolved(accelerator["resourceCount"])
    if "{{" in json.dumps(wanted):  # Argo parses `resources` before it fills in parameters.
        result["podSpecPatch"] = json.dumps({"containers": [{"name": "main", "resources": wanted}]})
    else:
        result["container"]["resources"] = wanted


def _add_pod_settings(result: Json, pod: Json) -> None:
    only(
        pod,
        {"pvcMount", "secretAsVolume", "secretAsEnv", "imagePullSecret", "nodeSelector", "tolerations", "podMetadata"},
        "the Kubernetes setting",
    )
    only(pod.get("nodeSelector", {}), {"labels"}, "the node selector")
    for toleration in pod.get("tolerations", []):
        only(toleration, {"key", "operator", "value", "effect"}, "the toleration field")
    if "nodeSelector" in pod:
        result["nodeSelector"] = pod["nodeSelector"]["labels"]
    if "podMetadata" in pod:
        result["metadata"] = pod["podMetadata"]
    if "tolerations" in pod:
        result["tolerations"] = pod["tolerations"]
    for secret in pod.get("secretAsEnv", []):
        _add_secret_variables(result["container"]["env"], secret)
    for mount in [*pod.get("pvcMount", []), *pod.get("secretAsVolume", [])]:
        only(
            mount,
            {"constant", "pvcNameParameter", "secretName", "secretNameParameter", "mountPath", "optional", "readOnly"},
            "the mount field",
        )
        if "pvcNameParameter" in mount:
            source = {"persistentVolumeClaim": {"claimName": _constant(mount["pvcNameParameter"])}}
        else:
            source = {"secret": {"secretName": _constant(mount["secretNameParameter"])}}
        name = f"volume-{len(result.setdefault('volumes', []))}"  # A claim's or secret's name may not do as one.
        result["volumes"].append({"name": name, **source})
        mounted = {"name": name, "mountPath": mount["mountPath"], "readOnly": mount.get("readOnly", False)}
        result["container"].setdefault("volumeMounts", []).append(mounted)


def _add_secret_variables(environment: list[Json], secret: Json) -> None:
    only(secret, {"secretName", "secretNameParameter", "keyToEnv", "optional"}, "the secret field")
    for item in secret["keyToEnv"]:
        if any(variable["name"] == item["envVar"] for variable in environment):
            raise untranslatable(f"the variable {item['envVar']}, which is set twice")
        key: Json = {"name": _constant(secret["secretNameParameter"]), "key": item["secretKey"]}
        if secret.get("optional"):
            key["optional"] = True
        environment.append({"name": item["envVar"], "valueFrom": {"secretKeyRef": key}})


def pull_secrets(spec: Spec) -> list[Json]:
    secrets = (secret for label, _ in spec.containers() for secret in spec.pod(label).get("imagePullSecret", []))
    return [{"name": name} for name in sorted({_constant(secret["secretNameParameter"]) for secret in secrets})]


def _constant(parameter: Json) -> str:
    if "runtimeValue" not in parameter:
        raise untranslatable("a volume or secret that is named at run time")
    return str(parameter["runtimeValue"]["constant"])
