import os

import loky
import numpy as np
import pytest

import tensormill
from tests.support import data


def test_a_resumed_run_gives_its_second_pass_every_worker(tmp_path, monkeypatch):
    source = data.save_all(tmp_path / "in", np.random.default_rng(0).normal(size=(4, 100, 4)).astype(np.float32))
    options = {"unit_size": 2000, "no_report": True}
    link, sizes = os.link, []

    def stop_at_the_third_result(source, target):
        if target.endswith("000002.npz"):
            raise KeyboardInterrupt
        link(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(os, "link", stop_at_the_third_result)
        tensormill.stats(source, tmp_path / "out", workers=1, **options)

    class Counted(loky.ProcessPoolExecutor):
        def __init__(self, count, **settings):
            sizes.append(count)
            super().__init__(count, **settings)

    monkeypatch.setattr(loky, "ProcessPoolExecutor", Counted)
    tensormill.stats(source, tmp_path / "out", workers=3, **options)
    assert sizes == [2, 3]
