"""Talking to a Kubeflow Pipelines server, with timeouts and with errors in plain words."""

import base64
import gzip
import hashlib
import io
import json
import logging
import os
import re
import ssl
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from tensormill.components import kfp_private
from tensormill.deploy.spec import Spec
from tensormill.errors import TensormillError, TransientError, UsageError, is_caused_by, without_login
from tensormill.formats.documents import Json

TOKEN_VARIABLE = "TENSORMILL_TOKEN"
REQUEST_SECONDS = 60


@dataclass(frozen=True)
class Server:
    host: str
    experiment: str = "tensormill"
    namespace: str | None = None
    token_file: str | None = None
    ca_cert: str | None = None

    def token(self) -> str | None:
        if not self.token_file:
            text = os.environ.get(TOKEN_VARIABLE, "")
        elif os.path.exists(self.token_file):
            text = Path(self.token_file).read_text("utf-8-sig", "replace")
        else:
            raise UsageError("--token-file: no such file. It takes a file's path, not the token itself.")
        token = text.strip().removeprefix("Bearer ")
        if (self.token_file and not token) or not (token.isascii() and token.isprintable()):
            raise UsageError("The token must be one line of ASCII text.")
        return token or None

    def proxy(self) -> str | None:
        """The proxy that HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY choose for the host."""
        from requests.utils import get_environ_proxies, select_proxy

        proxy = select_proxy(self.host, get_environ_proxies(self.host))
        if not proxy:
            return None
        if "://" in proxy and not proxy.startswith(("http://", "https://")):
            raise UsageError(
                "The proxy must be an http:// or https:// one. Set HTTPS_PROXY, or add the host to NO_PROXY."
            )
        return proxy if "://" in proxy else f"http://{proxy}"


class Version(NamedTuple):
    pipeline_id: str
    version_id: str
    name: str


@dataclass(frozen=True)
class Launch:
    """What a run, or each run of a schedule, starts with."""

    name: str
    version: Version
    values: Json
    service_account: str | None
    pipeline_root: str | None

    def options(self) -> Json:
        """In the client's words."""
        return {
            "job_name": self.name,
            "params": self.values,
            "pipeline_id": self.version.pipeline_id,
            "version_id": self.version.version_id,
            "service_account": self.service_account,
            "pipeline_root": self.pipeline_root,
        }

    def description(self, cron: str) -> str:
        """A recurring run's description. It changes with any setting, which is how an update is noticed."""
        digest = hashlib.sha256(json.dumps([self.options(), cron], sort_keys=True).encode()).hexdigest()[:12]
        return f"Made by tensormill submit, with the settings {digest}."


class TaskPod(NamedTuple):
    task: str
    phase: str
    """Pending, Running, Succeeded, Failed or Error."""
    message: str


class Session:
    def __init__(self, server: Server) -> None:
        if not server.host.startswith(("http://", "https://")):
            raise UsageError("--host: give the server's URL, such as https://kubeflow.example.com/pipeline.")
        if "@" in server.host:  # The run's URL would repeat it.
            raise UsageError(f"--host: the URL may hold no password. Give a token in {TOKEN_VARIABLE}.")
        if urlsplit(server.host).netloc.partition(":")[0].endswith("aiplatform.googleapis.com"):
            raise UsageError(
                "--host: Vertex AI is not supported. Give a Kubeflow Pipelines server, such as one on GKE."
            )
        if server.ca_cert and not os.path.isfile(server.ca_cert):
            raise UsageError(f"--ca-cert: {server.ca_cert}: no such file.")
        self._server, self._proxy = server, server.proxy()
        self._token: str | None = None
        self._client: Any = None

    def upload(self, spec: Spec, name: str) -> Version:
        """The version with this content. What is missing is uploaded."""
        text, namespace = spec.dump(), self._server.namespace
        version_name = f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
        description = spec.pipeline["pipelineInfo"].get("description")
        with self._speaking() as client, tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/pipeline.yaml"
            Path(path).write_text(text)
            pipeline_id = _found_or_made(
                lambda: client.list_pipelines(filter=_named(name), namespace=namespace).pipelines,
                lambda: client.upload_pipeline(path, name, description, namespace),
            ).pipeline_id
            version_id = _found_or_made(
                lambda: client.list_pipeline_versions(pipeline_id, filter=_named(version_name)).pipeline_versions,
                lambda: client.upload_pipeline_version(path, version_name, pipeline_id),
            ).pipeline_version_id
        return Version(pipeline_id, version_id, version_name)

    def start(self, launch: Launch) -> str:
        """Returns the run's id."""
        experiment_id = self._experiment_id()
        try:
            with self._speaking() as client:
                return str(client.run_pipeline(experiment_id, **launch.options()).run_id)
        except TransientError as error:  # A blind retry could start a second run.
            advice = f"The run {launch.name!r} may have started. Look before you submit again."
            raise TensormillError(f"{error}\n{advice}") from None

    def schedules(self, name: str) -> list[Any]:
        """The experiment's recurring runs of this name."""
        experiment_id = self._experiment_id()
        with self._speaking() as client:
            found = client.list_recurring_runs(experiment_id=experiment_id, filter=_named(name), page_size=200)
            return list(found.recurring_runs or [])

    def schedule(self, launch: Launch, cron: str) -> str:
        """Returns the recurring run's id. Its runs never overlap, since they share an output folder."""
        experiment_id = self._experiment_id()
        with self._speaking() as client:
            made = client.create_recurring_run(
                experiment_id,
                description=launch.description(cron),
                cron_expression=cron,
                max_concurrency=1,
                no_catchup=True,
                **launch.options(),
            )
            return str(made.recurring_run_id)

    def unschedule(self, recurring_run_id: str) -> None:
        with self._speaking() as client:
            kfp_private.delete_schedule_alone(client, recurring_run_id)

    def state(self, run_id: str) -> str:
        with self._speaking() as client:
            return str(client.get_run(run_id).state or "PENDING")  # It has none until the controller first looks.

    def retry(self, run_id: str) -> None:
        with self._speaking() as client:
            kfp_private.retry_run(client, run_id)

    def pods(self, run_id: str) -> list[TaskPod]:
        """What Argo says of each pod of a run. Only KFP's older API passes that on."""
        with self._speaking() as client:
            run = kfp_private.get_json(client, f"/apis/v1beta1/runs/{run_id}")
            status = json.loads(run["pipeline_runtime"]["workflow_manifest"]).get("status", {})
            packed = status.get("compressedNodes")
            nodes = json.loads(gzip.decompress(base64.b64decode(packed))) if packed else status.get("nodes", {})
        return [
            TaskPod(_task_of(node["name"]), node.get("phase", "Pending"), _lasting(node.get("message", "")))
            for node in nodes.values()
            if node["type"] == "Pod"
        ]

    def _experiment_id(self) -> str:
        with self._speaking() as client:
            return str(
                client.create_experiment(self._server.experiment, namespace=self._server.namespace).experiment_id
            )

    @contextmanager
    def _speaking(self) -> Iterator[Any]:
        """Gives the client, silenced, and puts its errors into words that never hold the token."""
        server = self._server
        token = server.token()  # A token file may be renewed during a long run.
        logging.disable(logging.CRITICAL)
        try:
            with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
                if self._client is None or token != self._token:
                    self._client = kfp_private.connect(
                        server.host, token, server.ca_cert, server.namespace, REQUEST_SECONDS, self._proxy
                    )
                    self._token = token
                yield self._client
        except Exception as error:
            raise _explained(error, server.host, token, self._proxy) from None
        finally:
            logging.disable(logging.NOTSET)


def _task_of(node: str) -> str:
    """Argo names a pod's node by its path, as in run.root.loop(0:a).train.executor(1). Brackets count attempts."""
    path = re.sub(r"\(.*?\)", "", node).split(".")
    return path[-2] if path[-1] == "executor" else path[-1]


def _lasting(message: str) -> str:
    """A message without the pod's name, which differs for each attempt. Then a repeated error is seen to be one."""
    return re.sub(r'pods? "[^"]*"', "the pod", re.sub(r"^(task|step) '[^']*' errored: ", "", message))


def _found_or_made(find: Callable[[], Any], make: Callable[[], Any]) -> Any:
    from kfp_server_api import ApiException

    if found := find():
        return found[0]
    try:
        return make()
    except ApiException:
        if found := find():  # Another submit was first.
            return found[0]
        raise


def _named(name: str) -> str:
    return json.dumps({"predicates": [{"operation": "EQUALS", "key": "display_name", "stringValue": name}]})


def _explained(error: Exception, host: str, token: str | None, proxy: str | None) -> TensormillError:
    from kfp_server_api import ApiException
    from urllib3.exceptions import HTTPError

    def hidden(text: object) -> str:
        said = str(text).replace(proxy, without_login(proxy)) if proxy else str(text)
        return (said.replace(token, "***") if token else said)[:400]

    if isinstance(error, ApiException):
        if error.status in (401, 403):
            return TensormillError(
                f"{host} refused the request ({error.status}). Check the token in {TOKEN_VARIABLE} or "
                "--token-file, and --namespace."
            )
        message = f"{host} answered {error.status}: {hidden(error.body or error.reason)}"
        if "unknown template format" in message:
            return TensormillError(
                f"{host} does not understand this pipeline. A server before 2.18 says so of the cluster file's "
                "retry_policy: remove that."
            )
        return TransientError(message) if error.status in (408, 429, 500, 502, 503, 504) else TensormillError(message)
    if isinstance(error, HTTPError | OSError):
        if is_caused_by(error, ssl.SSLCertVerificationError):
            return TensormillError(f"{host}: its certificate is not trusted. Give its CA with --ca-cert.")
        way = f" through the proxy {without_login(proxy)}, which NO_PROXY can bypass" if proxy else ""
        return TransientError(f"{host} cannot be reached{way}: {hidden(getattr(error, 'reason', error))}")
    return TensormillError(f"{host} did not answer as Kubeflow Pipelines does: {hidden(error)}")
