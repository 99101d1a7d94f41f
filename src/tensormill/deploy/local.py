"""Runs a pipeline on this machine with kfp.local, and prints a line for each task."""

import builtins
import json
import os
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

from tensormill.components import endings, task
from tensormill.deploy import containers, parameters
from tensormill.deploy.cluster import Cluster
from tensormill.deploy.compiler import for_cluster
from tensormill.deploy.spec import Spec, find
from tensormill.engine.workers import allowed_cores
from tensormill.errors import DataError, TensormillError, TransientError, UsageError
from tensormill.files.documents import Json
from tensormill.steps.pooling.device import has_gpu

_ERRORS = {error.exit_code: error for error in (UsageError, DataError, TransientError)}


def run(name: str, given: Json, runner: str = "subprocess", cluster: Cluster | None = None) -> list[str]:
    """Returns the lines that sum up the run. A failed task's error is raised as its own kind."""
    if runner not in ("subprocess", "docker"):
        raise UsageError(f"There is no runner {runner!r}. Choose subprocess or docker.")
    cluster = cluster or Cluster()
    spec = for_cluster(find(name, components=False), cluster)
    if "use_gpu" in spec.parameters and "use_gpu" not in given:
        given = given | {"use_gpu": has_gpu()}
    values = parameters.absolute(spec, parameters.check(spec, given))
    with tempfile.TemporaryDirectory(prefix="tensormill-run-", ignore_cleanup_errors=True) as folder:
        root = Path(folder)
        (events := root / "events").mkdir()
        environment = {endings.EVENTS: str(events)}
        runner_in_use: AbstractContextManager[Any]
        if runner == "docker":
            runner_in_use = containers.runner(spec, values, root, cluster)
        else:
            from kfp import local

            runner_in_use = nullcontext(local.SubprocessRunner(use_venv=False))
            # kfp.local runs two iterations of a loop at a time.
            environment |= {
                "TENSORMILL_PYTHON": sys.executable,
                "TENSORMILL_WORKERS": str(max(1, allowed_cores() // 2)),
            }
        _localize(spec, environment, serial=runner == "docker")
        with runner_in_use as kfp_runner, _following(events, sys.stderr) as ended:
            problem = _execute(spec, values, kfp_runner, root)
        return _judge(ended, problem, root / "kfp.log")


def _localize(spec: Spec, environment: dict[str, str], *, serial: bool) -> None:
    for _, container in spec.containers():
        container.setdefault("env", []).extend({"name": name, "value": value} for name, value in environment.items())
        if "TENSORMILL_PYTHON" in environment:  # KFP would paste the interpreter's path into the script unquoted.
            container["command"][2] = container["command"][2].replace("python3 -m", '"$TENSORMILL_PYTHON" -m')
    for _, kfp_task in spec.tasks():
        kfp_task.pop("retryPolicy", None)  # Nothing is pre-empted here, and KFP would retry bad data too.
        if serial and "parameterIterator" in kfp_task:  # podman's API fails when containers start together.
            kfp_task["iteratorPolicy"] = {"parallelismLimit": 1}


def _execute(spec: Spec, values: Json, kfp_runner: Any, root: Path) -> Exception | None:
    from kfp import components, local

    plain_print = builtins.print
    with (
        open(root / "kfp.log", "w", errors="replace") as log,
        redirect_stdout(log),
        redirect_stderr(log),
        warnings.catch_warnings(action="ignore"),
    ):
        try:
            local.init(kfp_runner, pipeline_root=str(root), workspace_root=str(root / "workspace"))
            components.load_component_from_text(spec.dump())(**{name: task.quote(v) for name, v in values.items()})
        except Exception as error:
            return error
        finally:
            builtins.print = plain_print  # kfp.local replaces it, and its threads can fail to put it back.
    return None


@contextmanager
def _following(events: Path, stream: TextIO) -> Iterator[list[Json]]:
    ended: dict[Path, Json] = {}
    ordered: list[Json] = []
    finished = threading.Event()

    def catch_up() -> None:
        for path in sorted(set(events.glob("*.end")) - ended.keys()):
            event = ended[path] = json.loads(path.read_text())
            ordered.append(event)
            stream.write(f"{'failed' if event['exit_code'] else 'ok':7}{event['task']:36}{event['seconds']:6.1f} s\n")
            stream.flush()

    def follow() -> None:
        while not finished.wait(0.1):
            catch_up()

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield ordered
    finally:
        finished.set()
        thread.join()
        catch_up()


def _judge(ended: list[Json], problem: Exception | None, log: Path) -> list[str]:
    """KFP says only pass or fail, so the tasks' own records decide."""
    if os.environ.get("TENSORMILL_DEBUG") and (problem or any(event["exit_code"] for event in ended)):
        sys.stderr.write(log.read_text())
    lines = [event["message"] for event in ended if not event["exit_code"] and event["message"]]
    if failures := [event for event in ended if event["exit_code"]]:
        sys.stderr.write("".join(f"{line}\n" for line in lines))
        messages = dict.fromkeys(event["message"] for event in failures)
        raise _ERRORS.get(failures[0]["exit_code"], TensormillError)("\n".join(messages))
    if problem or not lines:  # Only a task that has seen its manifest gives a summary.
        tail = [line.strip() for line in log.read_text().splitlines() if line.strip(" -")][-12:]
        cause = f" ({problem})" if problem else ""
        raise TensormillError("\n".join([f"A task stopped without saying why{cause}. KFP's log ends:", *tail]))
    return lines
