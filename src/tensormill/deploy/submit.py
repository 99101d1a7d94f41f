"""Starts a run on a Kubeflow Pipelines server."""

import hashlib
import io
import json
import logging
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from tensormill import storage
from tensormill.deploy import parameters
from tensormill.deploy.cluster import Cluster
from tensormill.deploy.compiler import for_cluster
from tensormill.deploy.spec import Spec, find
from tensormill.errors import TensormillError, TransientError, UsageError
from tensormill.files.documents import Json

TOKEN_VARIABLE = "TENSORMILL_TOKEN"
POLL_SECONDS = 5.0
REQUEST_SECONDS = 60
_PATIENCE = 24
"""Failed polls in a row before waiting gives up."""
_ENDED = {"SUCCEEDED", "FAILED", "CANCELED", "SKIPPED"}


@dataclass(frozen=True)
class Server:
    host: str
    experiment: str = "tensormill"
    namespace: str | None = None
    token_file: str | None = None
    ca_cert: str | None = None

    def token(self) -> str | None:
        if self.token_file and not os.path.exists(self.token_file):
            raise UsageError("--token-file: no such file. It takes a file's path, not the token itself.")
        text = (
            Path(self.token_file).read_text("utf-8-sig", "replace")
            if self.token_file
            else os.environ.get(TOKEN_VARIABLE, "")
        )
        token = text.strip().removeprefix("Bearer ")
        if (self.token_file and not token) or not (token.isascii() and token.isprintable()):
            raise UsageError("The token must be one line of ASCII text.")
        return token or None


def submit(name: str, given: Json, cluster: Cluster, server: Server, *, wait: bool) -> None:
    """Prints the run's URL. With `wait`, a run that does not succeed is an error."""
    spec = for_cluster(find(name, components=False), cluster)
    values = parameters.check(spec, given)
    parameters.map_uris(spec, values, lambda parameter, uri: _check_shared(parameter, uri, cluster))
    if not server.host.startswith(("http://", "https://")):
        raise UsageError("--host: give the server's URL, such as https://kubeflow.example.com/pipeline.")
    if server.ca_cert and not os.path.isfile(server.ca_cert):
        raise UsageError(f"--ca-cert: {server.ca_cert}: no such file.")
    token = server.token()
    with _speaking(server, token):
        client = _connect(server, token)
        pipeline_id, version_id, version = _version(client, spec, server.namespace)
        experiment = client.create_experiment(server.experiment, namespace=server.namespace)
    title = f"{spec.name} {time.strftime('%Y-%m-%d %H:%M:%S')}"
    try:
        with _speaking(server, token):
            run = client.run_pipeline(
                experiment.experiment_id, title, params=values, pipeline_id=pipeline_id, version_id=version_id
            )
    except TransientError as error:  # A blind retry could start a second run.
        raise TensormillError(f"{error}\nThe run {title!r} may have started. Look before you submit again.") from None
    print(f"Started a run of {version}.", file=sys.stderr)
    print(f"{server.host.rstrip('/')}/#/runs/details/{run.run_id}", flush=True)
    if wait:
        _wait(client, run.run_id, server, token)


def _check_shared(parameter: str, uri: str, cluster: Cluster) -> str:
    mount = cluster.mount_path
    if not storage.is_path(normal := storage.normalize(uri)) or (
        mount and uri.startswith(("/", "file:")) and PurePosixPath(normal).is_relative_to(mount)
    ):
        return uri
    remedy = (
        f"a path under {mount}, where the volume is mounted"
        if mount
        else "give --pvc NAME:/data and a path under /data"
    )
    raise UsageError(f"{parameter}: the pods of a cluster do not share {uri}. Use a gs:// URI, or {remedy}.")


def _connect(server: Server, token: str | None) -> Any:
    import kfp

    class Client(kfp.Client):  # type: ignore[misc]
        def get_kfp_healthz(self, sleep_duration: int = 0) -> Any:
            # KFP's own version retries a refusal for 25 seconds, and then hides its status.
            return self._healthz_api.healthz_service_get_healthz(_request_timeout=REQUEST_SECONDS)

    namespace = {"namespace": server.namespace} if server.namespace else {}
    client = Client(host=server.host, existing_token=token, ssl_ca_cert=server.ca_cert, **namespace)
    api = client._run_api.api_client  # All of its calls go through this, and none has a timeout.
    request = api.request
    api.request = lambda *args, **options: request(*args, **options | {"_request_timeout": REQUEST_SECONDS})
    return client


def _version(client: Any, spec: Spec, namespace: str | None) -> tuple[str, str, str]:
    """The pipeline's id, and the id and name of the version with this content. What is missing is uploaded."""
    from kfp_server_api import ApiException

    text, name = spec.dump(), f"tensormill-{spec.name}"
    version = f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"

    def ensure(listed: Any, upload: Any) -> Any:
        if found := listed():
            return found[0]
        try:
            return upload()
        except ApiException:
            if found := listed():  # Another submit was first.
                return found[0]
            raise

    with tempfile.TemporaryDirectory() as folder:
        Path(path := f"{folder}/{name}.yaml").write_text(text)
        pipeline_id = ensure(
            lambda: client.list_pipelines(filter=_named(name), namespace=namespace).pipelines,
            lambda: client.upload_pipeline(path, name, spec.pipeline["pipelineInfo"].get("description"), namespace),
        ).pipeline_id
        version_id = ensure(
            lambda: client.list_pipeline_versions(pipeline_id, filter=_named(version)).pipeline_versions,
            lambda: client.upload_pipeline_version(path, version, pipeline_id),
        ).pipeline_version_id
    return pipeline_id, version_id, version


def _named(name: str) -> str:
    return json.dumps({"predicates": [{"operation": "EQUALS", "key": "display_name", "stringValue": name}]})


def _wait(client: Any, run_id: str, server: Server, token: str | None) -> None:
    state, failures = None, 0
    while state not in _ENDED:
        time.sleep(POLL_SECONDS if state or failures else 0)
        try:
            with _speaking(server, token):
                if (fresh := server.token()) != token:  # A token file may be renewed during a long run.
                    client, token = _connect(server, fresh), fresh
                run, failures = client.get_run(run_id), 0
        except TransientError:
            if (failures := failures + 1) > _PATIENCE:
                raise
            continue
        if run.state != state:
            print(f"The run is {str(run.state).lower()}.", file=sys.stderr, flush=True)
        state = run.state
    if state != "SUCCEEDED":
        raise TensormillError(f"The run ended as {state}. Its page has the failed task's log.")


@contextmanager
def _speaking(server: Server, token: str | None) -> Iterator[None]:
    """Silence the client, and put its errors into words that never hold the token."""
    from kfp_server_api import ApiException
    from urllib3.exceptions import HTTPError

    def hidden(text: object) -> str:
        return (str(text).replace(token, "***") if token else str(text))[:400]

    logging.disable(logging.CRITICAL)
    try:
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            yield
    except TensormillError:
        raise
    except ApiException as error:
        if error.status in (401, 403):
            raise TensormillError(
                f"{server.host} refused the request ({error.status}). Check the token in {TOKEN_VARIABLE} or "
                "--token-file, and --namespace."
            ) from None
        kind = TransientError if error.status in (408, 429, 500, 502, 503, 504) else TensormillError
        raise kind(f"{server.host} answered {error.status}: {hidden(error.body or error.reason)}") from None
    except (HTTPError, OSError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise TensormillError(
                f"{server.host}: its certificate is not trusted. Give its CA with --ca-cert."
            ) from None
        raise TransientError(f"{server.host} cannot be reached: {hidden(getattr(error, 'reason', error))}") from None
    except Exception as error:
        raise TensormillError(f"{server.host} did not answer as Kubeflow Pipelines does: {hidden(error)}") from None
    finally:
        logging.disable(logging.NOTSET)
