"""Starts a run on a Kubeflow Pipelines server, waits for it, and retries it."""

import sys
import time
from pathlib import PurePosixPath

from tensormill import storage
from tensormill.components.endings import FINAL_EXIT_CODES, Ending
from tensormill.deploy import kfp_target, parameters
from tensormill.deploy.cluster import Cluster
from tensormill.deploy.compiler import for_kfp
from tensormill.deploy.kfp_server import Server, Session
from tensormill.deploy.spec import find
from tensormill.errors import TensormillError, TransientError, UsageError
from tensormill.files.documents import Json

POLL_SECONDS = 5.0
_FAILED_POLLS = 24
"""In a row, before waiting gives up."""
_ENDED = {"SUCCEEDED", "FAILED", "CANCELED", "SKIPPED"}


def submit(name: str, given: Json, cluster: Cluster, server: Server, *, wait: bool, retries: int = 0) -> None:
    """Prints the run's URL. With `wait`, a run that does not succeed is an error."""
    if retries and not wait:
        raise UsageError("--retries needs --wait, because this command does the retrying.")
    spec = for_kfp(find(name, components=False), cluster)
    values = parameters.check(spec, given)
    parameters.map_uris(spec, values, lambda parameter, uri: _check_shared(parameter, uri, cluster))
    session = Session(server)
    version = session.upload(spec)
    title = f"{spec.name} {time.strftime('%Y-%m-%d %H:%M:%S')}"
    run_id = session.start(version, title, values, cluster.service_account)
    if note := kfp_target.driver_note(cluster):
        _say(f"note: {note}")
    _say(f"Started a run of {version.name}.")
    print(f"{server.host.rstrip('/')}/#/runs/details/{run_id}", flush=True)
    if wait:
        _see_through(session, run_id, retries)


def _check_shared(parameter: str, uri: str, cluster: Cluster) -> str:
    normal = storage.normalize(uri)
    if not storage.is_path(normal):
        return uri
    holders = [volume for volume in cluster.all_volumes if PurePosixPath(normal).is_relative_to(volume.path)]
    if holders and uri.startswith(("/", "file:")):
        return uri
    if paths := [volume.path for volume in cluster.all_volumes]:
        remedy = f"a path under {' or '.join(paths)}, where a volume is mounted"
    else:
        remedy = "give --pvc NAME:/data and a path under /data"
    raise UsageError(f"{parameter}: the pods of a cluster do not share {uri}. Use a gs:// URI, or {remedy}.")


def _see_through(session: Session, run_id: str, retries: int) -> None:
    for retry in range(retries + 1):
        if retry:
            _say(f"Retry {retry} of {retries}. The finished tasks are kept.")
            _retry(session, run_id)
        state = _wait(session, run_id)
        if state == "SUCCEEDED":
            return
        if state != "FAILED":
            break
        endings = _endings(session, run_id)
        for ending in endings:
            _say(f"{ending.task} failed with exit code {ending.exit_code}: {ending.message}")
        if retry < retries and any(ending.exit_code in FINAL_EXIT_CODES for ending in endings):
            _say("The run is not retried, because that cures neither bad data nor wrong parameters.")
            break
    raise TensormillError(f"The run ended as {state}. Its page has the failed task's log.")


def _wait(session: Session, run_id: str) -> str:
    state, failed_polls = "", 0
    while True:
        try:
            earlier, state = state, session.state(run_id)
            failed_polls = 0
            if state != earlier:
                _say(f"The run is {state.lower()}.")
        except TransientError:
            failed_polls += 1
            if failed_polls > _FAILED_POLLS:
                raise
        if state in _ENDED:
            return state
        time.sleep(POLL_SECONDS)


def _retry(session: Session, run_id: str) -> None:
    try:
        session.retry(run_id)
    except TransientError:
        if session.state(run_id) == "FAILED":  # Otherwise only the reply was lost.
            raise


def _endings(session: Session, run_id: str) -> list[Ending]:
    """How tensormill's failed tasks ended. A pod that was killed whole leaves no such word."""
    try:
        messages = session.failure_messages(run_id)
    except TensormillError as error:
        _say(f"The server does not say why the run failed: {error}")
        return []
    endings = map(Ending.in_pod_message, dict.fromkeys(messages))
    return [ending for ending in endings if ending]


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
