"""Refuses work that cannot fit the memory. Linux would grant the allocation, and kill the process once it is used."""

import os
from contextlib import suppress
from pathlib import Path

from tensormill.errors import UsageError

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}
"""By controller. Version 2 of cgroups names none."""


def limit() -> int:
    """The bytes of the machine, or of the tightest container around this process."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, own = line.split(":", 2)
        group = Path(own.lstrip("/"))
        for folder in (group, *group.parents) if controller in _LIMIT_FILES else ():
            with suppress(OSError, ValueError):  # A container sees its own group as the root, and `max` is no limit.
                limits.append(int((_GROUPS / controller / folder / _LIMIT_FILES[controller]).read_text()))
    return min(limits)


def require(size: int, what: str, cure: str) -> None:
    if size > (most := limit()):
        raise UsageError(
            f"{what} needs {size / 2**30:,.2f} GiB, but this machine or container has {most / 2**30:,.2f} GiB. {cure}"
        )
