"""Buckets that are mounted as folders."""

import errno
import os
import time
from collections import Counter

import pytest

import tensormill
from tensormill import storage
from tensormill.engine import runners
from tensormill.steps import step_named
from tensormill.storage import local
from tests.support import data

POOL = {"split": "train", "device": "cpu", "unit_size": 500, "no_report": True}


@pytest.fixture
def mount_as(tmp_path, monkeypatch):
    def mount(kind):
        device, table = tmp_path.stat().st_dev, tmp_path / f"mountinfo-{kind}"
        table.write_text(f"36 35 {os.major(device)}:{os.minor(device)} / /data rw shared:1 - {kind} bucket rw\n")
        monkeypatch.setattr(local, "MOUNTS", table)

    return mount


def test_which_mounts_are_buckets(tmp_path, mount_as):
    expected = {"fuse": True, "fuse.gcsfuse": True, "fuse.s3fs": True, "ext4": False, "nfs4": False, "fuseblk": False}
    for kind, is_bucket in expected.items():
        mount_as(kind)
        assert local.is_mounted_bucket(f"{tmp_path}/not/yet") == is_bucket, kind


def test_a_mount_gets_a_file_once_and_in_order(tmp_path, mount_as, monkeypatch):
    mount_as("fuse.gcsfuse")
    flushes = Counter()
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushes.update([os.fstat(descriptor).st_ino]))
    out = tmp_path / "out"
    with storage.at("/").writing(f"{out}/a") as path, path.open("wb") as file:
        file.write(b"header, body")
        file.flush()
        time.sleep(0.2)  # A disk would be flushed several times by now.
        file.seek(0)
        file.write(b"HEADER")
        assert not list(out.iterdir())
    assert (out / "a").read_bytes() == b"HEADER, body"
    assert flushes[(out / "a").stat().st_ino] == 1


def test_pooling_on_a_mount_shares_no_file_and_finishes_what_a_disk_began(tmp_path, mount_as):
    source, step = data.speech(tmp_path / "in", [40, 30, 0, 50]), step_named("pooling")
    tensormill.pool(source, tmp_path / "expected", workers=1, **POOL)
    settings = step.settings.checked(input=source, out=tmp_path / "out", **POOL)
    (job,) = step.plan(settings)
    step.work("pool", job, 0, one_machine=True)
    size = os.path.getsize(job.in_work("0.shared.npy"))
    mount_as("fuse")
    step.work("pool", job, 1, one_machine=True)
    assert os.path.getsize(job.in_work("0.shared.npy")) == size
    runners.run(step, settings, 1)
    assert data.contents(tmp_path / "out") == data.contents(tmp_path / "expected")


@pytest.mark.parametrize("kind", ["fuse", "9p"])
def test_a_mount_without_rename_is_refused_before_any_work(tmp_path, mount_as, monkeypatch, cli, kind):
    def refuse(*_):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    data.speech(tmp_path / "in", [4])
    mount_as(kind)
    monkeypatch.setattr(os, "replace", refuse)
    monkeypatch.setattr(os, "link", refuse)
    monkeypatch.setattr(runners.LocalRunner, "work", lambda *_: pytest.fail("the work began"))
    assert "give the s3:// URI" in cli("stats", tmp_path / "in", "--out", tmp_path / "out", expect=2).err
    assert not [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
