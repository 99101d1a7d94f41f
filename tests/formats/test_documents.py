"""The table of formats in the docs is the code's."""

import re

from tensormill.formats import documents
from tests.support.data import REPOSITORY


def test_each_stored_format_is_documented_with_its_version():
    rows = re.findall(r"(?m)^\| `([\w-]+)` \| (\d+) \|", (REPOSITORY / "docs/outputs.md").read_text())
    between_tasks = ("plan-reference", "failure", "open-run")
    stored = {kind: version for kind, version in documents.VERSIONS.items() if kind not in between_tasks}
    assert {kind: int(version) for kind, version in rows} == stored
