"""What is particular to Cloud Storage, through the real client."""

import datetime

import google.auth
import numpy as np
import pytest
from google.auth.exceptions import DefaultCredentialsError
from google.cloud.storage import Client
from google.oauth2.credentials import Credentials

from tensormill import TensormillError, storage
from tensormill.storage.gcs import store as gcs
from tensormill.storage.gcs.client import SmallObjects, connect
from tests.storage.tls import use_tls
from tests.support import data, twins
from tests.support.gcs_server import FakeGcs, error

ROWS = np.random.default_rng(0).normal(size=(70, 3)).astype(np.float32)


@pytest.fixture
def stats(fake_gcs, tmp_path, cli, monkeypatch):
    monkeypatch.setattr(gcs, "RETRY", gcs.RETRY.with_delay(initial=0.001, maximum=0.002).with_timeout(1))
    data.upload(data.save_all(tmp_path / "in", np.split(ROWS, 10)), "gs://fake/in")
    fake_gcs.put("in/folder/", b"")
    options = ("--out", "gs://fake/out", "--workers", 1, "--no-report", "--unit-size", 900)
    return lambda source="gs://fake/in", expect=0: cli("stats", source, *options, expect=expect)


def is_input(request):
    return request.query.get("alt") == "media" and "/o/in%2F" in request.path


def test_paged_listing_and_pinned_reads(stats, fake_gcs):
    stats()
    twins.check_stats("gs://fake/out", ROWS)
    assert any("pageToken" in request.query for request in fake_gcs.requests)
    assert {"generation" in request.query for request in fake_gcs.requests if is_input(request)} == {True}
    assert {name for name in fake_gcs.objects if name.startswith("out")} == {
        "out/stats.json",
        "out/histogram.npy",
        "out/state.bin",
        "out/manifest.json",
    }


def test_small_objects_carry_the_token_and_an_expired_one_is_left_to_the_client(fake_gcs):
    fake_gcs.put("a b/c?.npy", b"data")
    credentials = Credentials("token")
    small = SmallObjects(Client(project=None, credentials=credentials))
    entry = storage.at("gs://").stat("gs://fake/a b/c?.npy")
    assert small.get(entry).data == b"data"
    (download,) = [request for request in fake_gcs.requests if request.query.get("alt") == "media"]
    assert download.headers["Authorization"] == "Bearer token"
    credentials.expiry = datetime.datetime(2000, 1, 1)
    assert small.get(entry) is None


def test_small_objects_over_tls_need_a_trusted_certificate(tmp_path, monkeypatch):
    server = FakeGcs()
    certificate = use_tls(server, tmp_path)
    entry = storage.Entry("gs://fake/a", 4, int(server.put("a", b"data")["generation"]))
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", server.url)
    with server:
        assert SmallObjects(connect()).get(entry) is None
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
        assert SmallObjects(connect()).get(entry).data == b"data"


def test_each_access_problem_has_its_own_message(stats, fake_gcs, monkeypatch):
    assert "bucket 'nowhere' does not exist" in stats("gs://nowhere/in", expect=2).err
    assert "no objects under this prefix" in stats("gs://fake/i", expect=65).err
    fake_gcs.fault = lambda request, serve: error(403)
    assert "access denied" in stats(expect=1).err

    def no_credentials(*args, **kwargs):
        raise DefaultCredentialsError

    monkeypatch.setattr(google.auth, "default", no_credentials)
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.delenv("STORAGE_EMULATOR_HOST")
    assert "gcloud auth application-default login" in stats(expect=1).err


def test_pooled_parts_are_composed_not_downloaded(fake_gcs, tmp_path, cli):
    data.upload(folder := data.speech(tmp_path / "in", [4] * 40), "gs://fake/in")
    fake_gcs.page_size = 1000
    for source, out in (("gs://fake/in", "gs://fake/out"), (folder, tmp_path / "out")):
        cli("pool", source, "--split", "train", "--out", out, "--unit-size", 64, "--workers", 1, "--no-report")
    assert not [r for r in fake_gcs.requests if r.query.get("alt") == "media" and "staged" in r.path]
    assert data.contents("gs://fake/out") == data.contents(tmp_path / "out")


@pytest.mark.parametrize("size", [1, 9 << 20], ids=["one request", "resumable"])
@pytest.mark.parametrize("only_if_absent", [False, True])
def test_a_policy_that_answers_412_does_not_lose_a_write(fake_gcs, size, only_if_absent):
    fake_gcs.fault = lambda request, serve: serve() if request.method == "GET" else error(412, "constraint violated")
    writing = storage.at("gs://fake").writing("gs://fake/a", only_if_absent=only_if_absent)
    with pytest.raises(TensormillError, match=r"constraint violated.*policy"), writing as path:
        path.write_bytes(bytes(size))


def test_a_requester_pays_bucket(stats, fake_gcs, monkeypatch):
    fake_gcs.requester_pays = True
    assert "Set TENSORMILL_BILLING_PROJECT" in stats(expect=2).err
    monkeypatch.setenv("TENSORMILL_BILLING_PROJECT", "payer")
    fake_gcs.requests.clear()
    stats()
    twins.check_stats("gs://fake/out", ROWS)
    assert {request.query.get("userProject") for request in fake_gcs.requests if "/o" in request.path} == {"payer"}
