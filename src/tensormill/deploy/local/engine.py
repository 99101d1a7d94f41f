"""The process in which `tensormill run` drives kfp.local. It and its tasks form a process group of their own.

kfp.local replaces `print` and cannot be interrupted, so it does not get to run in the caller's process.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import uuid
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from tensormill.formats.documents import Json


@dataclass(frozen=True)
class Request:
    pipeline_yaml: str
    values: Json
    docker_options: Json | None
    """None runs each task as a subprocess."""

    def save(self, root: Path) -> None:
        (root / "request.json").write_text(json.dumps(vars(self)))

    @classmethod
    def load(cls, root: Path) -> Self:
        return cls(**json.loads((root / "request.json").read_text()))


@dataclass(frozen=True)
class BadExit:
    """A task's process or container that did not exit with 0."""

    task: str
    code: int
    log: str

    @property
    def was_killed(self) -> bool:
        return self.code < 0 or self.code > 128


def bad_exits(root: Path) -> list[BadExit]:
    return [BadExit(**json.loads(path.read_text())) for path in sorted(root.glob("*.exit"))]


def _ended(root: Path, command: list[str], code: int, output: bytes) -> int:
    log = output.decode(errors="replace")
    print(log)
    if code:
        task = command[command.index("--function_to_execute") + 1].replace("_", "-")
        (root / f"{uuid.uuid4().hex}.exit").write_text(json.dumps(asdict(BadExit(task, code, log))))
    return code


def _run_process(root: Path, command: list[str], variables: dict[str, str]) -> int:
    ran = subprocess.run(
        command,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    return _ended(root, command, ran.returncode, ran.stdout)


def _run_container(root: Path, client: Any, image: str, command: list[str], **options: Any) -> int:
    container = client.containers.run(image, command, detach=True, **options)
    try:
        return _ended(root, command, container.wait()["StatusCode"], container.logs())
    finally:
        container.remove(force=True)


def _stop_with_the_caller() -> None:
    """The caller holds the other end of standard input, which closes even if the caller is killed."""
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGTERM)


def main(root: Path) -> None:
    threading.Thread(target=_stop_with_the_caller, daemon=True).start()
    from kfp import components, local

    from tensormill.components import kfp_private

    request = Request.load(root)
    if request.docker_options is None:
        kfp_private.run_local_processes_with(partial(_run_process, root))
        runner = local.SubprocessRunner(use_venv=False)
    else:
        kfp_private.run_local_containers_with(partial(_run_container, root))
        runner = local.DockerRunner(**request.docker_options)
    local.init(runner, pipeline_root=str(root), workspace_root=str(root / "workspace"))
    components.load_component_from_text(request.pipeline_yaml)(**request.values)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
