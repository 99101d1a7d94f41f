"""Python loads this in a run's pods, through PYTHONPATH. It lets a test watch a task and put faults in its way.

It acts on the opening of input files, so tensormill needs no hook for it. SPY_FOLDER is on the shared volume.
"""

import errno
import json
import os
import socket
import sys
import time
from pathlib import Path

FOLDER = Path(os.environ["SPY_FOLDER"])
if "kfp.dsl.executor_main" in sys.orig_argv:
    os.environ["SPY_TASK"] = sys.orig_argv[-1]  # A task's worker processes inherit it.
TASK = os.environ.get("SPY_TASK")
FAILING = set()
"""The files that this process can no longer read."""


def describe_the_pod():
    key = os.environ.get("GOOGLE_APPLICATION_CREDENTIALS")
    seen = {
        "environment": dict(os.environ),
        "key": key and Path(key).read_text().strip(),
        "read_only": os.path.exists("/reference") and bool(os.statvfs("/reference").f_flag & os.ST_RDONLY),
    }
    (FOLDER / f"{socket.gethostname()}.json").write_text(json.dumps(seen))


def on_open(event, arguments):
    if event != "open" or not str(arguments[0]).startswith(f"{FOLDER}/in/"):
        return
    name = os.path.basename(arguments[0])
    with open(FOLDER / "opened", "a") as log:
        print(name, file=log)
    if (FOLDER / f"fail-once-{name}").exists():
        (FOLDER / f"fail-once-{name}").unlink()
        FAILING.add(name)
    if (FOLDER / f"away-{name}").exists() or name in FAILING:
        raise OSError(errno.EIO, "Input/output error", arguments[0])
    if (FOLDER / f"hold-once-{name}").exists():
        (FOLDER / f"hold-once-{name}").unlink()
        (FOLDER / "held").write_text(str(os.getpid()))
        time.sleep(3600)


if "kfp.dsl.executor_main" in sys.orig_argv:
    describe_the_pod()
if TASK == "count_values":
    sys.addaudithook(on_open)
