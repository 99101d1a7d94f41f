"""One set of tests for every back end."""

import os
import time

import google_crc32c
import pytest

from tensormill import DataError, UsageError, storage
from tensormill.storage import Digest, local


@pytest.fixture(params=["local", "mount", "emulator", "fake", "s3", "minio"])
def root(request, tmp_path, monkeypatch):
    if request.param in ("s3", "minio"):
        return request.getfixturevalue("s3").replace("s3", request.param, 1)
    if request.param == "mount":
        monkeypatch.setattr(local, "is_mounted_bucket", lambda path: True)
        return str(tmp_path)
    if request.param == "fake":
        request.getfixturevalue("fake_gcs")
        return "gs://fake/root"
    return str(tmp_path) if request.param == "local" else request.getfixturevalue("bucket") + "/root"


def test_round_trip_and_ranges(root):
    store, uri, data = storage.at(root), f"{root}/a b/ü#?%20+~=&.bin", os.urandom(200_000)
    assert (store.stat(uri), store.read(uri), store.digest(uri)) == (None, None, None)
    store.write(uri, data)
    source = store.open(entry := store.stat(uri))
    assert store.read(uri) == store.fetch(entry) == b"".join(source.chunks()) == data
    assert store.digest(uri) == (len(data), google_crc32c.value(data))
    for offset, size in [(0, 1), (5, 0), (199_990, 10), (70_000, 100_000), (1, 65_535)]:
        assert source.read(offset, size) == data[offset : offset + size]
    with pytest.raises(DataError, match="truncated"):
        source.read(199_999, 2)
    store.delete(uri)
    store.delete(uri)
    assert store.stat(uri) is None


def test_listing_order_prefixes_and_clutter(root):
    store, wanted = storage.at(root), ["in/.a.pt", "in/a.pt", "in/a/z.pt", "in/a0.pt", "in/b/c/d.pt"]
    for name in [*reversed(wanted), "in-old/x.pt", "in/._a.pt", "in/.ipynb_checkpoints/a.pt", "in/__MACOSX/a.pt"]:
        store.write(f"{root}/{name}", b"x")
    assert [entry.uri for entry in store.walk(f"{root}/in")] == [f"{root}/{name}" for name in wanted]
    assert store.children(root) == ([], ["in", "in-old"])
    also = {entry.uri for entry in store.walk(f"{root}/in", also=".ipynb_checkpoints")}
    assert also == {f"{root}/{name}" for name in [*wanted, "in/.ipynb_checkpoints/a.pt"]}
    store.delete_tree(f"{root}/in")
    assert [entry.uri for entry in store.walk(root)] == [f"{root}/in-old/x.pt"]


def test_a_failed_write_leaves_the_old_content(root):
    store, uri = storage.at(root), f"{root}/file"
    store.write(uri, b"old")

    def fail_halfway():
        with store.writing(uri) as path:
            path.write_bytes(b"half")
            raise KeyError

    with pytest.raises(KeyError):
        fail_halfway()
    assert [store.fetch(entry) for entry in store.children(root)[0]] == [b"old"]


def test_only_the_first_creation_stands(root):
    if root.startswith("gs://b"):
        pytest.skip("the emulator ignores preconditions")
    for data in (b"first", b"second"):
        with storage.at(root).writing(f"{root}/once", only_if_absent=True) as path:
            path.write_bytes(data)
    assert storage.at(root).read(f"{root}/once") == b"first"


def test_compose_beyond_32_parts_and_copy(root):
    store, parts = storage.at(root), [bytes([n]) * (n + 1) for n in range(35)]
    for n, part in enumerate(parts):
        store.write(f"{root}/parts/{n}", part)
    store.compose([f"{root}/parts/{n}" for n in range(35)], f"{root}/joined")
    store.copy(f"{root}/joined", f"{root}/copy")
    assert [store.fetch(entry) for entry in store.children(root)[0]] == [b"".join(parts)] * 2


def test_a_replaced_file_is_an_error(root):
    store, uri = storage.at(root), f"{root}/file"
    store.write(uri, b"old")
    entry = store.stat(uri)
    store.write(uri, b"newer")
    with pytest.raises(DataError, match="file: the file changed"):
        store.fetch(entry)


def test_empty_and_large_files(root):
    store, large = storage.at(root), os.urandom(1 << 20) * 35 + b"end"
    for name, data in (("empty", b""), ("large", large)):
        with store.writing(f"{root}/{name}", only_if_absent=True) as path:
            path.write_bytes(data)
        store.copy(f"{root}/{name}", f"{root}/{name}-copy")
        store.delete(f"{root}/{name}")
        assert b"".join(storage.open_entry(store.stat(f"{root}/{name}-copy")).chunks()) == data
        assert store.digest(f"{root}/{name}-copy") == (len(data), google_crc32c.value(data))
    store.delete_tree(root)


def test_a_folder_is_not_a_file_and_has_its_newest_files_time(root):
    store, before = storage.at(root), time.time()
    assert store.last_written(f"{root}/folder") is None
    store.write(f"{root}/folder/.hidden/file", b"x")
    assert (store.stat(f"{root}/folder"), store.read(f"{root}/folder")) == (None, None)
    for uri in (f"{root}/folder", f"{root}/folder/.hidden/file"):
        assert before - 2 < store.last_written(uri) <= time.time()
    store.delete_tree(f"{root}/folder")
    assert store.children(root) == ([], [])


def test_file_systems_without_hard_links(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(1, "no hard links here")

    monkeypatch.setattr(os, "link", refuse)
    test_only_the_first_creation_stands(str(tmp_path))
    storage.at("/").copy(f"{tmp_path}/once", f"{tmp_path}/twice")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"once": b"first", "twice": b"first"}


@pytest.mark.parametrize("cut", [0, 1, 1000, 4095, 4096])
def test_digests_join(cut):
    data = os.urandom(4096)
    assert Digest.of([data[:cut]]).then(Digest.of([data[cut:]])) == (4096, google_crc32c.value(data))


@pytest.mark.parametrize("uri", ["az://bucket/x", "HDFS:/bucket/x", "https://example.com/x", "abfss://a@b/c"])
def test_other_schemes_point_to_volumes(uri):
    with pytest.raises(UsageError, match="volume"):
        storage.normalize(uri)


@pytest.mark.parametrize(
    ("start", "target", "way"),
    [
        ("/a/mix", "/a/packed/x", "../packed/x"),
        ("gs://b/a/mix", "gs://b/packed", "../../packed"),
        ("gs://b", "gs://b/packed", "packed"),
        ("gs://b/mix", "gs://b", ".."),
    ],
)
def test_the_way_between_two_folders(start, target, way):
    assert (storage.relative(target, start), storage.follow(start, way)) == (way, target)


def test_no_way_leads_out_of_a_bucket():
    assert storage.relative("gs://b/x", "gs://c/x") is storage.relative("gs://b/x", "/b/x") is None
    assert storage.follow("gs://b/mix", "../../c/x") is None
