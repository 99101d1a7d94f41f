"""Python loads this in a run's pods, through PYTHONPATH. It lets a test watch a task and put faults in its way.

It acts when a unit opens an input file, so tensormill needs no hook for it. A test gives its orders as files in
SPY_FOLDER, which is on the shared volume. Each order names a role, `lead` or `helper`.
"""

import errno
import json
import os
import socket
import sys
import time
from pathlib import Path

FOLDER = Path(os.environ["SPY_FOLDER"])
ROLE = "helper" if "JOB_COMPLETION_INDEX" in os.environ else "lead"
IS_TASK = "kfp.dsl.executor_main" in sys.orig_argv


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
    if (FOLDER / f"hold-{ROLE}").exists():
        if ROLE == "helper":
            describe_the_pod()
        (FOLDER / f"held-{ROLE}").write_text(str(os.getpid()))
    while (FOLDER / f"hold-{ROLE}").exists():
        time.sleep(0.2)
    if (FOLDER / f"away-{ROLE}").exists():
        raise OSError(errno.EIO, "Input/output error", arguments[0])
    with open(FOLDER / f"opened-{ROLE}", "a") as log:
        print(os.path.basename(arguments[0]), file=log)


def compute_on_the_cpu():
    """A made-up GPU computes nothing. The pod has asked for it and got it, and only the step is told otherwise."""
    at = sys.argv.index("--executor_input") + 1
    given = json.loads(sys.argv[at])
    if "use_gpu" in given["inputs"]["parameterValues"]:
        given["inputs"]["parameterValues"]["use_gpu"] = False
        sys.argv[at] = json.dumps(given)


if IS_TASK:
    describe_the_pod()
    if (FOLDER / "gpu-is-made-up").exists():
        compute_on_the_cpu()
elif ROLE == "helper" or any("loky" in word for word in sys.orig_argv):  # The task's own process only plans.
    sys.addaudithook(on_open)
