import os
import subprocess

import pytest


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """The suggested commands write below the working folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def paste(cli):
    """Runs each command that `inspect` prints, with the words that bash makes of it. Returns them by their names."""

    def run(*inputs, expect=None):
        printed = cli("inspect", *inputs).out
        lines = [line for line in printed.splitlines() if line.startswith(("  tensormill ", "  # "))]
        script = "\n".join([r"""tensormill() { printf '%s\0' "$@" END; }""", *lines])
        words = subprocess.run(["bash", "-ec", script], capture_output=True, check=True).stdout
        ran = {}
        for command in os.fsdecode(words).split("END\0")[:-1]:
            name, *arguments = command.split("\0")[:-1]
            cli(name, *arguments, expect=(expect or {}).get(name, 0))
            ran.setdefault(name, []).append(arguments)
        return ran

    return run
