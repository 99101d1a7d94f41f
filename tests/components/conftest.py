import signal

import pytest

from tests.support.in_process import Preprocess


@pytest.fixture
def in_this_process(monkeypatch):
    monkeypatch.setenv("TENSORMILL_WORKERS", "1")
    monkeypatch.setattr(signal, "signal", lambda *_: None)


@pytest.fixture
def preprocess(tmp_path, in_this_process):
    return Preprocess(tmp_path)
