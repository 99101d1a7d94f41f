"""A program that follows the last release's manual keeps working. Additions are free."""

import json
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from tensormill._version import VERSION
from tests.release import interface

_SNAPSHOT = (Path(__file__).parent / "344683f/interface.json").read_text()
RELEASED = json.loads(_SNAPSHOT.replace("tensormill:0.1.0", f"tensormill:{VERSION}"))  # Images follow the version.

DECLARED_BREAKS = [
    # Commands, such as "commands/stats/--flag"
    # Python, such as "python/tensormill.stats/axis/default"
    "python/tensormill.stats/axis/default",
    "python/tensormill.loading.*/rank/default",
    "python/tensormill.loading.*/world_size/default",
    "python/tensormill.loading.*/start_step/default",
    "python/tensormill.loading.MixtureSampler/__init__/rotate/default",
    "python/tensormill.loading.sample_latent/scale/*",
    "python/tensormill.loading.sample_latent/spread/*",
    "python/tensormill.loading.MixtureSampler/batch_size",
    "*pool*/*windows/default",
    # Components and pipelines, such as "kubeflow/tensormill.pipelines.*/inputs/workers/default"
    "kubeflow/tensormill.*.statistics/inputs/axis/default",
]
"""The breaks that CHANGELOG.md declares, each with its upgrade step. An entry is a glob of the paths that changed."""


def test_only_the_declared_breaks_happen():
    current = {part: interface.snapshot(part) for part in interface.PARTS}
    breaks = {line[1:].partition(": ")[0]: line for line in interface.breaks(RELEASED, current)}
    declared = {glob: [path for path in breaks if fnmatchcase(path, glob)] for glob in DECLARED_BREAKS}
    assert [line for path, line in breaks.items() if not any(path in paths for paths in declared.values())] == []
    assert [glob for glob, paths in declared.items() if not paths] == [], "These are declared, but break nothing."


@pytest.mark.parametrize(
    ("now", "broken"),
    [
        ({"a": {"default": 1}, "b": {"default": 2}, "c": {"default": 3}}, []),
        ({"a": {"required": True}}, ["/b: it is gone"]),
        ({"a": {"required": True}, "b": {"default": 5}}, ["/b/default: was 2, and is 5"]),
        ({"a": {"required": True}, "b": {"required": True}}, ["/b/default: it is gone"]),
        ({"a": {"required": True}, "b": {"default": 2}, "c": {"required": True}}, ["/c: it is new, but required"]),
    ],
)
def test_what_counts_as_a_break(now, broken):
    assert interface.breaks({"a": {"required": True}, "b": {"default": 2}}, now) == broken
