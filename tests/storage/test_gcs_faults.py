"""The real client against a server that misbehaves."""

import datetime
import itertools
import ssl
import subprocess
from collections import Counter

import google.auth
import numpy as np
import pytest
from google.auth.exceptions import DefaultCredentialsError
from google.cloud.storage import Client
from google.oauth2.credentials import Credentials

from tensormill import storage
from tensormill.storage import gcs
from tensormill.storage.gcs_client import connect
from tensormill.storage.gcs_small import SmallObjects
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
        "out/manifest.json",
    }


def test_small_objects_carry_the_token_and_an_expired_one_is_left_to_the_client(fake_gcs):
    fake_gcs.put("a b/c?.npy", b"data")
    credentials = Credentials("token")
    small = SmallObjects(Client(project=None, credentials=credentials))
    entry = storage.at("gs://").stat("gs://fake/a b/c?.npy")
    assert small.get(entry) == b"data"
    (download,) = [request for request in fake_gcs.requests if request.query.get("alt") == "media"]
    assert download.headers["Authorization"] == "Bearer token"
    credentials.expiry = datetime.datetime(2000, 1, 1)
    assert small.get(entry) is None


def test_small_objects_over_tls_need_a_trusted_certificate(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    server = FakeGcs()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    entry = storage.Entry("gs://fake/a", 4, int(server.put("a", b"data")["generation"]))
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", server.url.replace("http", "https"))
    with server:
        assert SmallObjects(connect()).get(entry) is None
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
        assert SmallObjects(connect()).get(entry) == b"data"


@pytest.mark.parametrize("fault", ["429", "503", "broken download", "lost reply"])
def test_passing_faults_are_retried(stats, fake_gcs, fault):
    seen, injected = Counter(), itertools.count()

    def inject(request, serve):
        key = request.method, request.path, request.body.partition(b'"name": ')[2][:99]
        seen[key] += 1
        if seen[key] > 1 + is_input(request) or (fault == "broken download" and not is_input(request)):
            return serve()
        next(injected)
        return error(int(fault)) if fault.isdigit() else serve()._replace(cut_at=-1 if fault == "lost reply" else 50)

    fake_gcs.fault = inject
    stats()
    assert next(injected) >= 10
    twins.check_stats("gs://fake/out", ROWS)


def test_an_outage_is_exit_75_and_a_rerun_finishes(stats, fake_gcs):
    fake_gcs.fault = lambda request, serve: error(503) if b"histogram/" in request.body else serve()
    assert "kept failing" in stats(expect=75).err
    fake_gcs.fault = lambda request, serve: serve()
    stats()
    twins.check_stats("gs://fake/out", ROWS)


def test_a_corrupted_download_is_noticed(stats, fake_gcs):
    def corrupt(request, serve):
        reply = serve()
        return reply._replace(body=reply.body[:-1] + b"\1") if is_input(request) else reply

    fake_gcs.fault = corrupt
    assert "checksum" in stats(expect=75).err


def test_an_object_replaced_between_the_passes(stats, fake_gcs):
    def replace(request, serve):
        if b"summary/" in request.body:
            fake_gcs.put("in/004.npy", fake_gcs.objects["in/005.npy"][0])
        return serve()

    fake_gcs.fault = replace
    assert "gs://fake/in/004.npy: the file changed" in stats(expect=65).err
    assert "out/stats.json" not in fake_gcs.objects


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
