import os

import pytest

from tests.support import data


@pytest.fixture
def no_fsync(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture
def validate(tmp_path, cli, no_fsync):
    def run(*arguments, expect=0, out="out"):
        cli("validate", *arguments, "--out", tmp_path / out, "--workers", 1, "--no-report", expect=expect)
        found = data.read_json(tmp_path / out / "validation.json")
        assert found["ok"] == (not expect)
        return found

    return run
