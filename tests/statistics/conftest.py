from typing import NamedTuple

import pytest

from tests.support import data


class Counted(NamedTuple):
    stats: dict
    said: str


@pytest.fixture
def count(tmp_path, cli):
    """Runs `stats` on tmp_path/in, into tmp_path/out."""

    def run(*options, folder="in", report=False):
        quiet = [] if report else ["--no-report"]
        ran = cli("stats", tmp_path / folder, "--out", tmp_path / "out", "--workers", 1, "--bins", 16, *quiet, *options)
        return Counted(data.read_json(tmp_path / "out/stats.json"), ran.out + ran.err)

    return run


@pytest.fixture
def refusal(tmp_path, cli):
    """The message with which `stats` refuses tmp_path/in. Wrong usage takes one line, beside advice on a schema."""

    def run(*options, folder="in", code=2):
        said = cli("stats", tmp_path / folder, "--out", tmp_path / "refused", "--workers", 1, *options, expect=code).err
        assert code != 2 or len([line for line in said.splitlines() if "--schema" not in line]) == 1
        assert not (tmp_path / "refused/stats.json").exists()
        return said

    return run
