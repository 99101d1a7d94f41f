"""What a rerun makes of replaced inputs, edited outputs and an abandoned plan."""

import json
import os
import time

import numpy as np
import pytest

import tensormill
from tensormill import DataError, UsageError
from tensormill.engine.runners.local import LocalRunner
from tensormill.loading import PackedDataset
from tensormill.steps import step_named
from tests.support.data import read_json

QUICK = {"workers": 1, "no_report": True}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(4):
        np.save(tmp_path / f"in/{number}.npy", np.arange(12, dtype="f2").reshape(4, 3) + number)
    time.sleep(0.02)  # The kernel's clock for files moves in steps of a few milliseconds.
    return tmp_path / "in"


def replace_unnoticeably(path, values):
    before = path.stat()
    np.save(path, values)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


def test_a_file_replaced_with_its_old_size_and_time_is_read_again(folder, tmp_path):
    for step in (tensormill.stats, tensormill.pack, tensormill.validate):
        step(folder, tmp_path / step.__name__, **QUICK)
    replace_unnoticeably(folder / "2.npy", np.full((4, 3), 100, "f2"))
    assert read_json(f"{tensormill.stats(folder, tmp_path / 'stats', **QUICK)}/stats.json")["max"] == [100] * 3
    assert PackedDataset(tensormill.pack(folder, tmp_path / "pack", **QUICK))[2]["data"].min() == 100
    replace_unnoticeably(folder / "2.npy", np.full((4, 3), np.nan, "f2"))
    with pytest.raises(DataError, match="NaN"):
        tensormill.validate(folder, tmp_path / "validate", **QUICK)


@pytest.mark.parametrize("name", ["statistics", "validation"])
def test_a_mount_that_moves_every_change_time_fails_no_run(folder, tmp_path, name):
    step = step_named(name)
    planned = step.plan(step.settings.checked(inputs=folder, out=tmp_path / "out", no_report=True))
    for path in tmp_path.rglob("*"):
        path.chmod(path.stat().st_mode | 0o060)  # As Kubernetes does for fsGroup.
    with LocalRunner(1, None) as runner:
        [manifest] = runner.finish(step, planned).manifests
    assert manifest["metrics"]["files"] == 4


def test_an_edited_export_is_kept(folder, tmp_path):
    def run():
        return tensormill.stats(folder, tmp_path / "out", export="lerobot", **QUICK)

    export = tmp_path / "out/meta/stats.json"
    run()
    export.write_text(edited := json.dumps(read_json(export) | {"camera": {"mean": [0.5]}}))
    run()
    assert (export.read_text(), tensormill.status(tmp_path / "out")["state"]) == (edited, "done")
    np.save(folder / "4.npy", np.ones((4, 3), "f2"))
    with pytest.raises(UsageError, match=r"stats\.json: this file was edited"):
        run()
    assert export.read_text() == edited
    export.write_text(edited[:-9])  # That is damage, and no edit.
    run()
    assert read_json(export)["latent"]["count"] == [20]


def test_status_is_done_once_a_bad_file_is_gone_again(folder, tmp_path):
    tensormill.pack(folder, tmp_path / "out", **QUICK)
    np.save(folder / "4.npy", np.full((4, 3), np.nan, "f2"))
    with pytest.raises(DataError):
        tensormill.pack(folder, tmp_path / "out", **QUICK)
    (folder / "4.npy").unlink()
    tensormill.pack(folder, tmp_path / "out", **QUICK)
    assert tensormill.status(tmp_path / "out")["state"] == "done"
    assert not (tmp_path / "out/.tensormill").exists()
