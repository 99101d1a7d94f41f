"""A program written against a release keeps working. Additions are free."""

import json
from pathlib import Path

import pytest

from tensormill._version import VERSION
from tests.release import interface

_SNAPSHOT = (Path(__file__).parent / "0.1.0/interface.json").read_text()
RELEASED = json.loads(_SNAPSHOT.replace("tensormill:0.1.0", f"tensormill:{VERSION}"))  # Images follow the version.


@pytest.mark.parametrize("part", interface.PARTS)
def test_nothing_is_gone_or_changed(part):
    assert interface.breaks(RELEASED[part], interface.snapshot(part)) == []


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
