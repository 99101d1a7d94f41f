"""Starts a local run, prints a line for each task, and judges how the run ended."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tensormill.components.runtime import artifacts, attempts, endings, task
from tensormill.components.runtime.endings import Ending
from tensormill.deploy import parameters
from tensormill.deploy.cluster import Cluster
from tensormill.deploy.compiler import for_kfp
from tensormill.deploy.local import containers
from tensormill.deploy.local import engine as local_engine
from tensormill.deploy.spec import Spec, find
from tensormill.engine import run_id
from tensormill.engine.devices import has_gpu
from tensormill.errors import TensormillError, TransientError, UsageError
from tensormill.formats.documents import Json

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LOG_LINES = 12
_LEAST_ROOM = 1 << 20


def run_here(name: str, given: Json, runner: str = "subprocess", cluster: Cluster | None = None) -> list[str]:
    """Returns the lines that sum up the run. A failed task's error is raised as its own kind."""
    if runner not in ("subprocess", "docker"):
        raise UsageError(f"There is no runner {runner!r}. Choose subprocess or docker.")
    with _scratch_folder() as root:
        return _run_in(root, find(name, components=False), given, runner == "docker", cluster or Cluster())


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """For KFP's artifacts and every task's temporary files. When it is full, that is what the error says."""
    with tempfile.TemporaryDirectory(prefix="tensormill-run-", ignore_cleanup_errors=True) as folder:
        root = Path(folder)
        try:
            (root / "events").mkdir()
            (root / "tmp").mkdir()
            _require_room(root)
            yield root
        except (TensormillError, OSError):
            _require_room(root)
            raise


def _require_room(root: Path) -> None:
    try:
        with tempfile.TemporaryFile(dir=root) as probe:
            probe.write(bytes(_LEAST_ROOM))
    except OSError as error:
        raise TransientError(
            f"{root.parent}: the temporary folder cannot be written ({error.strerror}). Make room there, or set "
            "TMPDIR to another folder, and run again. Finished work is kept."
        ) from None


def _run_in(root: Path, pipeline: object, given: Json, in_containers: bool, cluster: Cluster) -> list[str]:
    variables = _variables(cluster)
    spec = for_kfp(pipeline, Cluster(image=cluster.image, gpu_image=cluster.gpu_image))
    if "use_gpu" in spec.parameters and "use_gpu" not in given:
        given = given | {"use_gpu": has_gpu()}
    values = parameters.absolute(spec, parameters.check(spec, given))
    artifacts.require_output(values.get("output_uri", ""))
    _localize(spec, root, in_containers)
    with ExitStack() as stack:
        options = stack.enter_context(containers.prepared(spec, values, root, cluster)) if in_containers else None
        if options:
            options["environment"] |= variables
        quoted = {name: task.quote(value) for name, value in values.items()}
        local_engine.Request(spec.dump(), quoted, options).save(root)
        engine = stack.enter_context(_engine(root, {} if in_containers else variables))
        ended = _follow(engine, root / "events")
    return _judge(ended, engine.returncode, root)


def _variables(cluster: Cluster) -> dict[str, str]:
    """The cluster file's variables. This machine has no Kubernetes secrets, so the caller's own variables stand in."""
    if missing := [name for name in cluster.secret_env if name not in os.environ]:
        raise UsageError(f"secret_env: a local run takes these from your environment. Set {', '.join(missing)}.")
    return cluster.env | {name: os.environ[name] for name in cluster.secret_env}


def _localize(spec: Spec, root: Path, in_containers: bool) -> None:
    variables = {endings.EVENTS: str(root / "events"), run_id.VARIABLE: run_id.current()}
    if not in_containers:
        variables["TENSORMILL_PYTHON"] = sys.executable
    for _, container in spec.containers():
        container.setdefault("env", []).extend({"name": name, "value": value} for name, value in variables.items())
        if not in_containers:  # KFP would paste the interpreter's path into the script unquoted.
            container["command"][2] = container["command"][2].replace("python3 -m", '"$TENSORMILL_PYTHON" -m')
    for _, kfp_task in spec.tasks():
        kfp_task.pop("retryPolicy", None)  # Nothing is pre-empted here, and KFP would retry bad data too.


@contextmanager
def _engine(root: Path, variables: dict[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    """However the block ends, no task outlives it."""
    with (
        open(root / "kfp.log", "wb") as log,
        subprocess.Popen(
            [sys.executable, "-P", "-m", local_engine.__name__, str(root)],
            env=os.environ | variables | {"TMPDIR": str(root / "tmp")},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as engine,
    ):
        try:
            yield engine
        finally:
            with suppress(ProcessLookupError):
                os.killpg(engine.pid, signal.SIGKILL)  # Finished units are saved, and nothing else is worth a wait.


def _follow(engine: subprocess.Popen[bytes], events: Path) -> list[Ending]:
    shown: dict[Path, Ending] = {}
    while engine.returncode is None:
        with suppress(subprocess.TimeoutExpired):
            engine.wait(0.1)
        for path, ending in endings.noted_endings(events).items():
            if path not in shown:
                shown[path] = ending
                state = "failed" if ending.exit_code else "ok"
                print(f"{state:7}{ending.task:36}{ending.seconds:6.1f} s", file=sys.stderr, flush=True)
    return list(shown.values())


def _judge(ended: list[Ending], engine_code: int, root: Path) -> list[str]:
    """KFP says only pass or fail, so the tasks' own records decide."""
    exits = local_engine.bad_exits(root)
    kfp_log = _COLOUR.sub("", (root / "kfp.log").read_text(errors="replace"))
    if os.environ.get("TENSORMILL_DEBUG") and (engine_code or exits):
        sys.stderr.write(kfp_log)
    lines = [ending.message for ending in ended if not ending.exit_code and ending.message]
    failures = [ending for ending in ended if ending.exit_code] + _killed(exits, engine_code, root)
    if failures:
        sys.stderr.write("".join(f"{line}\n" for line in lines))
        messages = dict.fromkeys(failure.message for failure in failures)
        raise attempts.error_with(failures[0].exit_code, "\n".join(messages))
    if exits:
        first = exits[0]
        raise _with_log(f"The task {first.task} stopped without saying why, with exit code {first.code}.", first.log)
    if engine_code or not lines:  # Only a task that has seen its manifest gives a summary.
        raise _with_log("KFP's local runner stopped without saying why.", kfp_log)
    return lines


def _killed(exits: list[local_engine.BadExit], engine_code: int, root: Path) -> list[Ending]:
    names = [bad_exit.task for bad_exit in exits if bad_exit.was_killed]
    if engine_code < 0:
        names.append("that drives the pipeline")
    if not names:
        return []
    names = endings.noted_without_ending(root / "events") or names  # A task names itself once it has started.
    advice = "perhaps for memory. Finished work is kept: run again to resume."
    return [Ending(name, TransientError.exit_code, f"The task {name} was killed, {advice}") for name in names]


def _with_log(message: str, log: str) -> TensormillError:
    lines = [line.strip() for line in _COLOUR.sub("", log).splitlines() if line.strip(" -")]
    if not lines:
        return TensormillError(message)
    return TensormillError("\n".join([f"{message} Its log ends:", *lines[-_LOG_LINES:]]))
