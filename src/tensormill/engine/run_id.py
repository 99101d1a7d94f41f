"""The name of the run that this process belongs to. Manifests record it."""

import os
import uuid

VARIABLE = "TENSORMILL_RUN_ID"
"""Carries the name to every process of one run."""

_OF_THIS_PROCESS = f"local-{uuid.uuid4().hex[:12]}"


def shared() -> str | None:
    """The name that all tasks of this run have, if they were given one."""
    return os.environ.get(VARIABLE) or None


def current() -> str:
    return shared() or _OF_THIS_PROCESS
