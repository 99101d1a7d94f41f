"""The Kubernetes Indexed Job of a pass's helpers: its spec, and all requests to the API server."""

import json
import os
import re
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from tensormill.engine import progress, run_id
from tensormill.errors import DataError, TensormillError, UsageError
from tensormill.formats.documents import Json

POD_VARIABLE = "TENSORMILL_POD"
"""The name of the lead's pod. Under Kubeflow Pipelines, KFP_POD_NAME does as well."""
PLACEMENT_VARIABLE = "TENSORMILL_HELPERS"
"""JSON from the cluster file: the helpers' most `parallelism`, their further `tolerations`, and their changes to the
lead's `nodeSelector`, where null removes a key."""
GOOGLE_KEY_VARIABLE = "TENSORMILL_GOOGLE_KEY"
"""The text of a Google key, where Kubeflow Pipelines cannot mount it as a file."""
NAMESPACE_FILE = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

_FINAL_ERRORS = {error.exit_code: error for error in (UsageError, DataError)}
_STOPPED = 143
"""The exit code after SIGTERM."""
_REQUEST_SECONDS = 10
_SECONDS_TO_STOP = 20
_SECONDS_TO_SCHEDULE = 5

_SET_AT_RUN_TIME = ("GOOGLE_APPLICATION_CREDENTIALS",)
"""Under Kubeflow Pipelines the task's command sets these, and so its pod's spec lacks them."""
_CONTAINER_FIELDS = ("image", "imagePullPolicy", "envFrom", "resources", "securityContext", "workingDir")
_POD_FIELDS = (
    *("serviceAccountName", "automountServiceAccountToken", "imagePullSecrets", "securityContext", "affinity"),
    *("priorityClassName", "runtimeClassName", "schedulerName", "resourceClaims", "topologySpreadConstraints"),
    *("dnsPolicy", "dnsConfig", "hostAliases", "hostNetwork", "enableServiceLinks"),
)
_ENGINES_VARIABLE = re.compile(rf"ARGO_.*|KFP_.*|{POD_VARIABLE}")
_ENGINES_VOLUME = re.compile(r"var-run-argo|kfp-launcher|kube-api-access-.*")
_ENGINES_KEY = re.compile(r"([^/]*\.)?(argoproj\.io|kubeflow\.org|istio\.io|projectcalico\.org|cncf\.io|pipeline)/.*")
"""Labels and annotations by which an engine, a mesh or a network plugin would take a helper for the lead."""
_NO_ISTIO = {"sidecar.istio.io/inject": "false"}
"""Its sidecar never ends, and so the pod would not."""


class NoHelpersError(TensormillError):
    """The API server refused a request, or did not answer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def may_pass(self) -> bool:
        return self.status is None or self.status in (409, 429) or self.status >= 500


class IndexedJob:
    """As a context manager it deletes the Job on the way out, which includes SIGTERM."""

    def __init__(self, lead_name: str, title: str) -> None:
        from kubernetes import client, config  # It takes most of a second, and small passes never come here.

        configuration = client.Configuration()
        try:
            config.load_incluster_config(client_configuration=configuration)
            self._namespace = Path(NAMESPACE_FILE).read_text().strip()
        except (config.ConfigException, OSError):
            raise NoHelpersError("It has no token of a service account.", 401) from None
        configuration.retries = 1
        connection = client.ApiClient(configuration)
        self._pods, self._jobs = client.CoreV1Api(connection), client.BatchV1Api(connection)
        self._title = title
        self._lead = self._request("get pods", self._pods.read_namespaced_pod, name=lead_name)
        # A lead has one Job at a time. By its fixed name, a later attempt in this pod finds a killed attempt's Job.
        step_name = re.sub(r"[^a-z0-9]+", "-", title.partition(":")[0])
        self.name = f"{step_name}-helpers-{self._lead['metadata']['uid'][:13]}"
        self._selector = ""
        self._created: float | None = None
        self._said: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._created is not None:
            try:
                self._delete()
            except NoHelpersError as error:
                self._say_once(f"the Job {self.name} stays until its shares are done. {error}")

    def create(self, shares_uri: str, completions: int, parallelism: int) -> None:
        job = _job(self.name, self._lead, shares_uri, completions, parallelism)
        self._delete()  # This also proves the right to, before there is anything to leave behind.
        self._created = time.monotonic()  # The Job may exist even if the answer is lost.
        created = self._request("create jobs", self._jobs.create_namespaced_job, body=job)
        self._selector = ",".join(map("=".join, created["spec"]["selector"]["matchLabels"].items()))

    def check(self) -> None:
        """Repeat what failed helpers said, and raise it if no retry can cure it. Say why helpers do not start."""
        try:
            failed, pending = self._helpers("Failed"), self._helpers("Pending", limit=1)
        except NoHelpersError as error:  # The helpers go on all the same.
            self._say_once(f"the helpers cannot be watched. {error}")
            return
        for pod in failed:
            name, (code, message) = pod["metadata"]["name"], _ending(pod["status"])
            if code in _FINAL_ERRORS:
                self._say_once(f"the helper {name} failed with exit code {code}.")
                raise _FINAL_ERRORS[code](message)
            self._say_once(f"the helper {name} failed, and its share will be done again: {message}")
        if pending and time.monotonic() - (self._created or 0) > _SECONDS_TO_SCHEDULE:
            for condition in pending[0]["status"].get("conditions", []):
                if condition.get("reason") == "Unschedulable":
                    self._say_once(f"a helper is Pending: {condition.get('message')}")

    def wait_until_stopped(self) -> None:
        """A helper that is stopped after the work folder was removed could leave a file there."""
        deadline = time.monotonic() + _SECONDS_TO_STOP
        with suppress(NoHelpersError):
            while self._helpers("Running", limit=1) and time.monotonic() < deadline:
                time.sleep(0.5)

    def _helpers(self, phase: str, **options: int) -> list[Json]:
        selectors = {"label_selector": self._selector, "field_selector": f"status.phase={phase}"}
        return list(self._request("list pods", self._pods.list_namespaced_pod, **selectors, **options)["items"])

    def _delete(self) -> None:
        try:
            # By default, the API would leave the Job's pods running.
            self._request(
                "delete jobs", self._jobs.delete_namespaced_job, name=self.name, propagation_policy="Background"
            )
        except NoHelpersError as error:
            if error.status != 404:
                raise

    def _request(self, right: str, method: Any, **arguments: Any) -> Json:
        """Plain JSON comes back, because the client's classes drop the fields that are newer than they are."""
        from kubernetes.client import ApiException
        from urllib3.exceptions import HTTPError

        try:
            answer = method(
                namespace=self._namespace, _preload_content=False, _request_timeout=_REQUEST_SECONDS, **arguments
            )
            return dict(json.loads(answer.data))
        except ApiException as error:
            raise NoHelpersError(_refusal(right, error), error.status or None) from None
        except HTTPError as error:
            raise NoHelpersError(f"Kubernetes cannot be reached: {error}") from None

    def _say_once(self, line: str) -> None:
        if line not in self._said:
            self._said.add(line)
            progress.say(f"{self._title}: {line}")


def _refusal(right: str, error: Any) -> str:
    try:
        reason = json.loads(error.body)["message"]
    except (TypeError, ValueError, KeyError):
        reason = error.reason
    if error.status == 403 and " cannot " in reason:  # A quota or an admission policy answers 403 too.
        return (
            f"Its service account may not {right}. It needs to create and delete jobs, and to get and list pods: "
            "apply manifests/helpers-role.yaml."
        )
    return f"Asked to {right}, Kubernetes answered {error.status}: {reason}"


def _ending(status: Json) -> tuple[int | None, str]:
    """A failed pod's exit code and message. A pod that its node turned away has no code."""
    for container in status.get("containerStatuses", []):
        if container["name"] == "main" and (ended := container["state"].get("terminated")):
            message = ended.get("message") or status.get("message") or f"{ended.get('reason')} ({ended['exitCode']})"
            return ended["exitCode"], message.strip()
    return None, status.get("message", "it gave no reason")


def _job(name: str, lead: Json, shares_uri: str, completions: int, parallelism: int) -> Json:
    metadata = lead["metadata"]
    labels, annotations = (
        {key: value for key, value in metadata.get(kind, {}).items() if not _ENGINES_KEY.fullmatch(key)} | _NO_ISTIO
        for kind in ("labels", "annotations")
    )
    owner = {"apiVersion": "v1", "kind": "Pod", "name": metadata["name"], "uid": metadata["uid"]}
    placement = json.loads(os.environ.get(PLACEMENT_VARIABLE, "{}"))
    rules = [
        {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]},
        {"action": "Ignore", "onExitCodes": {"containerName": "main", "operator": "In", "values": [_STOPPED]}},
        {"action": "FailJob", "onExitCodes": {"containerName": "main", "operator": "In", "values": [*_FINAL_ERRORS]}},
    ]
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, "labels": labels, "ownerReferences": [owner]},
        "spec": {
            "completionMode": "Indexed",
            "completions": completions,
            "parallelism": min(parallelism, placement.get("parallelism", parallelism)),
            "backoffLimit": max(6, parallelism),
            "podFailurePolicy": {"rules": rules},
            "ttlSecondsAfterFinished": 3600,  # For a lead that is killed, but whose pod is kept.
            "template": {
                "metadata": {"labels": labels, "annotations": annotations},
                "spec": _helper_pod(lead["spec"], shares_uri, placement),
            },
        },
    }


def _helper_pod(lead: Json, shares_uri: str, placement: Json) -> Json:
    """The lead's own settings, without what Argo and Kubeflow added to run it as their task."""
    main = next(container for container in lead["containers"] if container["name"] == "main")
    mounts = [mount for mount in main.get("volumeMounts", []) if not _ENGINES_VOLUME.fullmatch(mount["name"])]
    mounted = {mount["name"] for mount in mounts}
    selector = lead.get("nodeSelector", {}) | placement.get("nodeSelector", {})
    container = {field: main[field] for field in _CONTAINER_FIELDS if field in main} | {
        "name": "main",
        "command": [sys.executable, "-m", "tensormill.cli.helper", _literal(shares_uri)],
        "env": _environment(main),
        "volumeMounts": mounts,
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }
    return {field: lead[field] for field in _POD_FIELDS if field in lead} | {
        "restartPolicy": "Never",
        "containers": [container],
        "volumes": [volume for volume in lead.get("volumes", []) if volume["name"] in mounted],
        "nodeSelector": {key: value for key, value in selector.items() if value is not None},
        "tolerations": [*lead.get("tolerations", []), *placement.get("tolerations", [])],
    }


def _environment(main: Json) -> list[Json]:
    """Secrets stay references, so that no value of one is written into the Job."""
    late = {name: os.environ[name] for name in _SET_AT_RUN_TIME if name in os.environ}
    late[run_id.VARIABLE] = run_id.current()
    copied = [variable for variable in main.get("env", []) if not _ENGINES_VARIABLE.fullmatch(variable["name"])]
    return [
        *(variable for variable in copied if variable["name"] not in late),
        *({"name": name, "value": _literal(value)} for name, value in late.items()),
    ]


def _literal(text: str) -> str:
    """Kubernetes expands $(NAME) in a variable's value or a command, unless the dollar is doubled."""
    return text.replace("$", "$$")
