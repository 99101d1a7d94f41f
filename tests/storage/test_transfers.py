"""Transfers as the vendors document them: S3's checksums, R2's parts, and requests that stall."""

import itertools
import os
import threading

import numpy as np
import pytest

import tensormill
from tensormill import TensormillError, TransientError, storage
from tensormill.engine import downloads
from tensormill.storage.crcs import ALGORITHMS
from tensormill.storage.s3.store import S3Store
from tests.storage.tls import use_tls
from tests.support import data
from tests.support.aws_server import FakeAws, refusal
from tests.support.buckets import flipped, is_download

MIB = 1 << 20
CHECKSUMS = ["crc64nvme", "crc32", "crc32 of parts"]


def test_the_crcs_give_their_published_check_values():
    values = {algorithm.name: algorithm.compute(b"123456789") for algorithm in ALGORITHMS}
    assert values == {"crc32": 0xCBF43926, "crc32c": 0xE3069283, "crc64nvme": 0xAE8B14860A799888}


def damage(server, times):
    """Flip the same bit in this many large downloads."""
    count = itertools.count()

    def flip(request, serve):
        reply = serve()
        is_hit = is_download(request, "/in/") and len(reply.body) > 100_000 and next(count) < times
        return flipped(reply, -4) if is_hit else reply

    server.fault = flip


@pytest.mark.parametrize("size", [200_000, 5 * MIB], ids=["by the short cut", "by the client"])
@pytest.mark.parametrize("checksum", ["crc64nvme", "crc32"])
def test_a_whole_object_is_held_to_its_crc(aws, checksum, size):
    aws.put("in/a", content := os.urandom(size), checksum, part_size=5 * MIB)
    store = S3Store()
    assert store.fetch(store.stat("s3://fake/in/a")) == content
    assert sum(is_download(request, "/in/") for request in aws.requests) == 1
    damage(aws, times=99)
    with pytest.raises(TransientError, match="checksum"):
        store.fetch(store.stat("s3://fake/in/a"))


def test_a_whole_object_without_a_checksum_must_come_twice(aws):
    aws.put("in/a", content := os.urandom(200_000), None, part_size=5 * MIB)
    damage(aws, times=1)
    assert S3Store().read("s3://fake/in/a") == content


@pytest.mark.parametrize("checksum", [*CHECKSUMS, None])
def test_a_damaged_range_never_reaches_the_statistics(aws, tmp_path, checksum):
    rows = np.random.default_rng(0).normal(size=(17_000, 256)).astype(np.float32)
    np.save(tmp_path / "a.npy", rows)
    aws.put("in/a.npy", (tmp_path / "a.npy").read_bytes(), checksum, part_size=8 * MIB)
    options = {"bins": 16, "axis": 1, "unit_size": 6 * MIB, "workers": 1, "no_report": True}
    damage(aws, times=99 if checksum else 1)  # Damage that comes again shows only against a checksum.
    with pytest.raises(TransientError, match=r"a\.npy: the checksum did not match"):
        tensormill.stats("s3://fake/in", tmp_path / "out", **options)
    assert not (tmp_path / "out/stats.json").exists()
    damage(aws, times=0)
    tensormill.stats("s3://fake/in", tmp_path / "out", **options)
    assert np.allclose(data.read_json(tmp_path / "out/stats.json")["mean"], rows.mean(0, np.float64), atol=1e-9)


@pytest.mark.parametrize("checksum", CHECKSUMS)
def test_a_reader_of_a_whole_large_object_holds_it_to_its_crc(aws, checksum):
    aws.put("in/a", content := os.urandom(17 * MIB), checksum, part_size=8 * MIB)
    store = S3Store()
    assert b"".join(store.open(store.stat("s3://fake/in/a")).chunks()) == content
    damage(aws, times=99)
    with pytest.raises(TransientError, match="checksum"):
        list(store.open(store.stat("s3://fake/in/a")).chunks())


def read_a_part(uri):
    with downloads.watched():
        storage.at(uri).open(storage.at(uri).stat(uri)).read(MIB, 2 * MIB)
        downloads.check()


def test_a_small_share_of_an_object_is_checked_too(aws):
    aws.put("in/a", bytes(17 * MIB))
    damage(aws, times=1)
    with pytest.raises(TransientError, match="checksum"):
        read_a_part("s3://fake/in/a")


def test_search_checks_its_ranges(aws, tmp_path, monkeypatch):
    monkeypatch.setattr("tensormill.storage.reading.WHOLE_FILE_BYTES", 100_000)
    random = np.random.default_rng(0)
    data.coil_split(tmp_path / "in/split00", {number: [1] * 30 for number in range(2000)}, random)
    data.coil_split(tmp_path / "queries", {0: [1]}, random)
    tensormill.shard(tmp_path / "in", "s3://fake/in/index", shards=1, workers=1, no_report=True)
    damage(aws, times=1)
    with pytest.raises(TransientError, match="checksum"):
        tensormill.search("s3://fake/in/index", tmp_path / "top", queries=tmp_path / "queries", top=3)
    assert not (tmp_path / "top").exists()


def test_tls_spares_the_second_download(tmp_path, monkeypatch):
    server = FakeAws()
    monkeypatch.setenv("AWS_CA_BUNDLE", str(use_tls(server, tmp_path)))
    monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
    server.put("in/a", bytes(17 * MIB), None, part_size=8 * MIB)
    with server:
        read_a_part("s3://fake/in/a")
    assert sum(is_download(request, "/in/") for request in server.requests) == 2  # The header, and the part.


@pytest.mark.parametrize("sizes", [[16 * MIB + 1], [128, 11 * MIB, 0, 6 * MIB, 100], [4 * MIB, 3 * MIB]])
def test_every_part_but_the_last_has_one_size(aws, sizes):
    store, pieces = S3Store(), [os.urandom(size) for size in sizes]
    for number, piece in enumerate(pieces):
        store.write(f"s3://fake/{number}", piece)
    store.compose([f"s3://fake/{number}" for number in range(len(sizes))], "s3://fake/joined")
    assert b"".join(aws.objects["joined"].parts) == b"".join(pieces)


def test_parts_that_the_server_refuses_are_no_passing_fault(aws):
    refused = refusal(400, "InvalidPart", "A rule of this server.")
    aws.fault = lambda request, serve: refused if request.method == "POST" and "uploadId" in request.query else serve()
    with pytest.raises(TensormillError, match="A rule of this server") as raised:
        S3Store().write("s3://fake/a", bytes(17 * MIB))
    assert raised.value.exit_code == 1


@pytest.mark.parametrize("scheme", ["s3", "gs"])
def test_a_stalled_request_is_sent_again(request, monkeypatch, scheme):
    monkeypatch.setattr("tensormill.storage.s3.client.STALL_SECONDS", 1)
    monkeypatch.setattr("tensormill.storage.s3.client._PATIENCE_SECONDS", 0.9)  # The stall outlasts it.
    monkeypatch.setattr("tensormill.storage.gcs.store.STALL_SECONDS", 1)
    server = request.getfixturevalue({"s3": "aws", "gs": "fake_gcs"}[scheme])
    count, done = itertools.count(), threading.Event()

    def stall_once(request, serve):
        if is_download(request, "/a") and next(count) == 0:
            done.wait(20)
        return serve()

    server.put("a", b"data")
    server.fault = stall_once
    assert storage.at(f"{scheme}://fake").read(f"{scheme}://fake/a") == b"data"
    done.set()
    assert next(count) >= 2
