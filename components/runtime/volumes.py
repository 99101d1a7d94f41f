"""On a cluster, refuses paths that belong to one pod alone."""

import os
import re
from pathlib import Path

from tensormill import storage
from tensormill.components.runtime.endings import EVENTS
from tensormill.engine.options import options_of
from tensormill.engine.settings import Settings
from tensormill.errors import UsageError

_MOUNTS = Path("/proc/self/mountinfo")
_PRIVATE_TYPES = {"overlay", "tmpfs", "rootfs"}


def check_shared(settings: Settings) -> None:
    if "KUBERNETES_SERVICE_HOST" not in os.environ or EVENTS in os.environ:  # A notebook pod may run locally.
        return
    inputs = _input_paths(settings)
    # An input that exists at the start is on a volume or in the image, and either way in every pod.
    for uri in [settings.out, *(uri for uri in inputs if not os.path.exists(uri))]:
        if storage.is_path(uri) and not _is_on_volume(uri):
            raise UsageError(
                f"{uri}: this path is on the pod's own disk, which other pods cannot see and which vanishes with "
                "it. Use a gs://, s3:// or minio:// URI, or compile with --pvc NAME:/data and use a path under /data."
            )


def _input_paths(settings: Settings) -> list[str]:
    paths: list[str] = []
    for option in options_of(type(settings)):
        value = getattr(settings, option.name)
        if option.is_path and option.name != "out" and value:
            paths += value if option.is_list else [value]
    return paths


def _is_on_volume(path: str) -> bool:
    """The innermost mount that holds the path decides."""
    real = Path(os.path.realpath(path))
    shared, longest = False, -1
    for line in _MOUNTS.read_text(errors="replace").splitlines():
        fields = line.split()
        point = re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), fields[4])
        if real.is_relative_to(point) and len(point) >= longest:
            private = fields[fields.index("-") + 1] in _PRIVATE_TYPES or "kubernetes.io~empty-dir" in fields[3]
            shared, longest = point != "/" and not private, len(point)
    return shared
