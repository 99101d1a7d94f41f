"""Faults that a retry may cure are called that, and are blamed on the right place."""

import errno
import os
import tempfile

import pytest
from google.auth.exceptions import RefreshError, TransportError

from tensormill import TensormillError, TransientError, storage
from tensormill.errors import explained
from tensormill.storage.gcs import client as gcs_client


@pytest.mark.parametrize("look", [storage.at("/").stat, storage.at("/").digest, storage.require_folder])
def test_a_mount_that_is_down_is_not_a_missing_file(tmp_path, monkeypatch, look):
    def down(path):
        raise OSError(errno.ENOTCONN, os.strerror(errno.ENOTCONN), path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", down)
        with pytest.raises(TransientError, match="not connected"), explained():
            look(str(tmp_path))


@pytest.mark.parametrize(
    ("retryable", "cause", "code"), [(True, None, 75), (False, TransportError("down"), 75), (False, None, 1)]
)
def test_a_failed_renewal_of_credentials(retryable, cause, code):
    with pytest.raises(TensormillError) as raised, gcs_client.explained("gs://fake/a"):
        raise RefreshError("no token", retryable=retryable) from cause
    assert raised.value.exit_code == code


def test_a_full_temporary_folder_is_named(fake_gcs):
    def fill():
        with open("/dev/full", "wb", buffering=0) as full:
            full.write(b"x")

    message = f"^{tempfile.gettempdir()}: the temporary folder has no room.*TMPDIR"
    with pytest.raises(TransientError, match=message):
        storage.spool("/data/x.npz", iter(fill, b""))
    with pytest.raises(TransientError, match=message), storage.at("gs://fake").writing("gs://fake/a"):
        fill()
