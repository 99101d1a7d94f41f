"""What Kubeflow or Argo calls the run that this task belongs to. Neither needs an entry in the compiled spec."""

import os
from pathlib import Path

from tensormill.components import kfp_private

_RUN_ID_FLAG = b"--run_id"


def find(processes: Path = Path("/proc")) -> str | None:
    """KFP's run id, or else Argo's workflow name. None outside a cluster."""
    run = _in_launchers_arguments(processes) if kfp_private.is_under_launcher() else None
    workflow, _, _ = os.environ.get("ARGO_NODE_ID", "").rpartition("-")  # The workflow's name, then a hash.
    return run or workflow or None


def _in_launchers_arguments(processes: Path) -> str | None:
    """KFP's launcher sets no variable for it. The launcher is this process's parent, or starts a shell that is."""
    process = os.getppid()
    try:
        while process:
            arguments = (processes / f"{process}/cmdline").read_bytes().split(b"\0")
            if _RUN_ID_FLAG in arguments[:-1]:
                return os.fsdecode(arguments[arguments.index(_RUN_ID_FLAG) + 1])
            after_name = (processes / f"{process}/stat").read_bytes().rpartition(b")")[2]
            _, parent, *_ = after_name.split()
            process = int(parent)
    except OSError:
        pass
    return None
