"""Telling a mounted bucket from a disk."""

import os
from functools import cache
from pathlib import Path

MOUNTS = Path("/proc/self/mountinfo")
_FUSE_DISKS = {"fuseblk", "fuse.ceph-fuse", "fuse.fuse-overlayfs", "fuse.glusterfs", "fuse.juicefs", "fuse.mergerfs"}
"""These change a part of a file as a disk does."""


def is_mounted_bucket(path: str) -> bool:
    """Whether each flush of a file at this path may upload all of it again, as with gcsfuse, s3fs and rclone.

    Several of those give their type only as "fuse", so every FUSE mount counts that is not known to be like a disk.
    """
    while True:
        try:
            return _is_bucket(os.stat(path).st_dev, MOUNTS)
        except (FileNotFoundError, NotADirectoryError):
            path = os.path.dirname(os.path.abspath(path))


@cache
def _is_bucket(device: int, mounts: Path) -> bool:
    if not mounts.exists():  # Only Linux has it.
        return False
    number = f"{os.major(device)}:{os.minor(device)}"
    for line in mounts.read_text(errors="replace").splitlines():
        fields = line.split()
        if fields[2] == number:
            kind = fields[fields.index("-") + 1]
            return kind.startswith("fuse") and kind not in _FUSE_DISKS
    return False
