"""Starts or schedules a run on a Kubeflow Pipelines server, waits for it, and retries it."""

import re
import sys
import time
from dataclasses import dataclass
from pathlib import PurePosixPath

from tensormill import pipelines, storage
from tensormill.components.runtime.endings import FINAL_EXIT_CODES, Ending
from tensormill.deploy import kfp_target, parameters, pipeline_file, schedules
from tensormill.deploy.cluster import Cluster
from tensormill.deploy.compiler import for_kfp
from tensormill.deploy.kfp_server import Launch, Server, Session, TaskPod
from tensormill.deploy.spec import Spec, find
from tensormill.errors import TensormillError, TransientError, UsageError
from tensormill.formats.documents import Json

POLL_SECONDS = 5.0
_FAILED_POLLS = 24
"""In a row, before waiting gives up."""
_ROOT_SCHEMES = ("minio://", "s3://", "gs://")
_ENDED = {"SUCCEEDED", "FAILED", "CANCELED", "SKIPPED"}
_STARTING = {"", "PodInitializing", "ContainerCreating"}
"""The messages of a Pending pod with which nothing is wrong."""
_FAILED_REMEDIES = re.compile(r" (no new claims to deallocate|preemption:).*")
"""What the scheduler adds after its reason. It changes while the reason stays."""
_QUOTA_ADVICE = (
    "Under a ResourceQuota every container must state its requests and limits, and KFP's own state none. Give the "
    "namespace a LimitRange with defaults for them, and set resources.memory_limit in the cluster file."
)


@dataclass(frozen=True)
class Request:
    """What `tensormill submit` was asked for, beyond the cluster and the server."""

    pipeline: str
    """One of tensormill's by name, or a compiled file."""
    parameters: Json
    name: str | None = None
    pipeline_root: str | None = None
    cron: str | None = None
    wait: bool = False
    retries: int = 0

    def __post_init__(self) -> None:
        if self.retries and not self.wait:
            raise UsageError("--retries needs --wait, because this command does the retrying.")
        if self.cron is not None and self.wait:
            raise UsageError("--wait does not go with --cron, since a schedule has no end to wait for.")
        if self.pipeline_root is not None and not self.pipeline_root.startswith(_ROOT_SCHEMES):
            raise UsageError(f"--pipeline-root: KFP needs a URI that starts with one of {', '.join(_ROOT_SCHEMES)}.")


def submit(request: Request, cluster: Cluster, server: Server) -> None:
    """Prints the URL of the run or the schedule. With `wait`, a run that does not succeed is an error."""
    cron = None if request.cron is None else schedules.kfp_cron(request.cron)
    if pipeline_file.is_named_by(request.pipeline):
        spec = pipeline_file.load(request.pipeline, cluster)
    else:
        spec = for_kfp(find(request.pipeline, components=False), cluster)
    if _is_tensormills(spec):
        values = parameters.check(spec, request.parameters)
        parameters.map_uris(spec, values, lambda parameter, uri: _check_shared(parameter, uri, spec))
        listed_as = f"tensormill-{spec.name}"
    else:
        values = parameters.typed(spec, request.parameters)
        listed_as = spec.name
    session = Session(server)
    version = session.upload(spec, listed_as)
    if note := kfp_target.driver_note(cluster):
        _say(f"note: {note}")
    default_name = spec.name if cron else f"{spec.name} {time.strftime('%Y-%m-%d %H:%M:%S')}"
    launch = Launch(request.name or default_name, version, values, cluster.service_account, request.pipeline_root)
    pages = f"{server.host.rstrip('/')}/#"
    if cron:
        schedule_id, done = schedules.ensure(session, launch, cron)
        _say(f"{done} the recurring run {launch.name!r} of {version.name}.")
        print(f"{pages}/recurringrun/details/{schedule_id}")
        return
    run_id = session.start(launch)
    _say(f"Started a run of {version.name}.")
    print(f"{pages}/runs/details/{run_id}", flush=True)
    if request.wait:
        _see_through(session, run_id, request.retries)


def _is_tensormills(spec: Spec) -> bool:
    """A user's pipeline may have the same name as one of tensormill's, but not the same description too."""
    name = spec.name.replace("-", "_")
    if name not in pipelines.__all__:
        return False
    return bool(spec.pipeline["pipelineInfo"].get("description") == getattr(pipelines, name).description)


def _check_shared(parameter: str, uri: str, spec: Spec) -> str:
    normal = storage.normalize(uri)
    if not storage.is_path(normal):
        return uri
    paths = sorted(
        {mount["mountPath"] for label, _ in spec.containers() for mount in spec.pod(label).get("pvcMount", [])}
    )
    if uri.startswith(("/", "file:")) and any(PurePosixPath(normal).is_relative_to(path) for path in paths):
        return uri
    if paths:
        remedy = f"a path under {' or '.join(paths)}, where a volume is mounted"
    else:
        remedy = "give --pvc NAME:/data and a path under /data"
    raise UsageError(f"{parameter}: the pods of a cluster do not share {uri}. Use a bucket's URI, or {remedy}.")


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
        endings = _report_failures(session, run_id)
        if retry < retries and any(ending.exit_code in FINAL_EXIT_CODES for ending in endings):
            _say("The run is not retried, because that cures neither bad data nor wrong parameters.")
            break
    raise TensormillError(f"The run ended as {state}. Its page has the failed task's log.")


def _wait(session: Session, run_id: str) -> str:
    state, failed_polls = "", 0
    said: set[str] = set()
    while True:
        try:
            earlier, state = state, session.state(run_id)
            failed_polls = 0
            if state != earlier:
                verb = "has" if state in ("SUCCEEDED", "FAILED") else "is"
                _say(f"The run {verb} {state.lower()}.")
        except TransientError:
            failed_polls += 1
            if failed_polls > _FAILED_POLLS:
                raise
        if state in _ENDED:
            return state
        for line in _news_of_tasks(session, run_id):
            if line not in said:
                said.add(line)
                _say(line)
        time.sleep(POLL_SECONDS)


def _news_of_tasks(session: Session, run_id: str) -> list[str]:
    """Name the tasks that are running, and say what keeps a pod from starting. Not every server tells."""
    try:
        pods = session.pods(run_id)
    except TensormillError:
        return []
    lines = []
    for pod in pods:
        if pod.phase == "Running" and not pod.task.endswith("-driver"):  # KFP's own, before each task.
            lines.append(f"The task {pod.task} is running.")
        elif pod.phase == "Pending" and pod.message not in _STARTING:
            lines.append(f"The task {pod.task} is Pending: {_FAILED_REMEDIES.sub('', pod.message)}")
    return lines + _advice([pod for pod in pods if pod.phase == "Pending"])


def _advice(pods: list[TaskPod]) -> list[str]:
    """Kubernetes gives its refusal only as text."""
    return [_QUOTA_ADVICE] if any("failed quota" in pod.message for pod in pods) else []


def _retry(session: Session, run_id: str) -> None:
    try:
        session.retry(run_id)
    except TransientError:
        if session.state(run_id) == "FAILED":  # Otherwise only the reply was lost.
            raise


def _report_failures(session: Session, run_id: str) -> list[Ending]:
    """Name each failed task. Returns the endings of tensormill's own, unless their pods were killed whole."""
    try:
        pods = [pod for pod in session.pods(run_id) if pod.phase in ("Failed", "Error")]
    except TensormillError as error:
        _say(f"The server does not say why the run failed: {error}")
        return []
    endings = []
    for pod in {(pod.task, pod.message): pod for pod in pods}.values():  # Each attempt has a pod of its own.
        if ending := Ending.in_pod_message(pod.message):
            endings.append(ending)
            _say(f"The task {pod.task} ({ending.task}) failed with exit code {ending.exit_code}: {ending.message}")
        else:
            _say(f"The task {pod.task} failed: {pod.message}")
    for line in _advice(pods):
        _say(line)
    return endings


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
