"""The table of formats in the docs is the code's."""

import re

from tensormill.files import documents
from tests.support.data import REPOSITORY


def test_each_stored_format_is_documented_with_its_version():
    rows = re.findall(r"(?m)^\| `([\w-]+)` \| (\d+) \|", (REPOSITORY / "docs/compatibility.md").read_text())
    stored = {
        kind: version for kind, version in documents.VERSIONS.items() if kind not in ("plan-reference", "failure")
    }
    assert {kind: int(version) for kind, version in rows} == stored
