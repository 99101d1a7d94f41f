"""Both kinds of bucket, behind a server that misbehaves."""

import gzip
import itertools
import os
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tensormill
from tensormill import DataError, TransientError, storage
from tensormill.engine import downloads
from tensormill.errors import BadFileError, raise_all
from tensormill.loading import PackedDataset
from tensormill.storage import ranges
from tensormill.storage.crcs import ALGORITHMS, Range
from tests.support import data, twins
from tests.support.buckets import flipped, is_download

ROWS = np.random.default_rng(0).normal(size=(40, 3)).astype(np.float32)
QUICK = {"workers": 1, "no_report": True}


@pytest.fixture
def stats(faulty, tmp_path, cli):
    for path in data.save_all(tmp_path / "in", np.split(ROWS, 4)).iterdir():
        faulty.put(f"in/{path.name}", path.read_bytes())
    options = ("--out", f"{faulty.root}/out", "--workers", 1, "--no-report", "--unit-size", 600)
    return lambda expect=0: cli("stats", f"{faulty.root}/in", *options, expect=expect)


def writes(request, name):
    return request.method in ("PUT", "POST") and name.encode() in request.path.encode() + request.body[:500]


@pytest.mark.parametrize("fault", ["429", "503", "broken download", "lost reply"])
def test_passing_faults_are_retried(stats, faulty, fault):
    seen, injected = Counter(), itertools.count()

    def inject(request, serve):
        key = request.method, request.path, request.body.partition(b'"name": ')[2][:99]
        seen[key] += 1
        is_input = is_download(request, "/in/")  # The first try at one is the short cut's.
        if seen[key] > (2 if is_input else 1) or (fault == "broken download" and not is_input):
            return serve()
        next(injected)
        if fault.isdigit():
            return faulty.error(int(fault))
        return serve()._replace(cut_at=-1 if fault == "lost reply" else 50)

    faulty.server.fault = inject
    stats()
    assert next(injected) >= 8
    twins.check_stats(f"{faulty.root}/out", ROWS)


def test_an_outage_is_exit_75_and_a_rerun_finishes(stats, faulty):
    faulty.server.fault = lambda request, serve: faulty.error(503) if writes(request, "histogram/") else serve()
    assert "kept failing" in stats(expect=75).err
    faulty.server.fault = lambda request, serve: serve()
    stats()
    twins.check_stats(f"{faulty.root}/out", ROWS)


def test_a_corrupted_download_is_noticed(stats, faulty):
    places = itertools.cycle(range(130, 240))
    faulty.server.fault = lambda r, serve: flipped(serve(), next(places)) if is_download(r, "/in/") else serve()
    assert "checksum" in stats(expect=75).err


def test_a_corrupted_upload_is_not_stored(faulty):
    faulty.server.fault = lambda request, serve: serve(body=request.body.replace(b"precious", b"precIous"))
    with pytest.raises(TransientError, match="checksum"):
        storage.at(faulty.root).write(f"{faulty.root}/a", b"precious")
    assert storage.at(faulty.root).stat(f"{faulty.root}/a") is None


def test_an_object_replaced_between_the_passes(stats, faulty, tmp_path):
    def replace(request, serve):
        if writes(request, "summary/"):
            faulty.put("in/001.npy", (tmp_path / "in/002.npy").read_bytes())
        return serve()

    faulty.server.fault = replace
    assert f"{faulty.root}/in/001.npy: the file changed" in stats(expect=65).err
    assert not data.contents(f"{faulty.root}/out")


def test_a_rerun_downloads_no_output(stats, faulty):
    stats()
    faulty.server.requests.clear()
    assert "up to date" in "".join(stats()[1:]).lower()
    assert not [request for request in faulty.server.requests if is_download(request, "/out/histogram.npy")]


def corrupt_one_range(server, name, *, after=0, at=-4, least=100_000):
    """Flip one bit in one reply. Returns a list that then holds the request."""
    hit, seen = [], itertools.count()

    def corrupt(request, serve):
        reply = serve()
        if is_download(request, name) and reply.status == 206 and len(reply.body) >= least and next(seen) == after:
            hit.append(request)
            return flipped(reply, at)
        return reply

    server.fault = corrupt
    return hit


@pytest.mark.parametrize(
    ("step", "frames", "options"),
    [
        ("pool", 1000, {"split": "train", "device": "cpu"}),
        ("pool", 1000, {"split": "train", "device": "cpu", "unit_size": 300_000}),
        ("stats", 17_000, {"bins": 16}),
        ("stats", 17_000, {"bins": 16, "unit_size": 6 << 20}),
    ],
    ids=["pool in one unit", "pool in several", "stats in one unit", "stats in several"],
)
def test_one_corrupted_range_never_reaches_the_output(faulty, tmp_path, step, frames, options):
    source, out = data.upload(data.speech(tmp_path / "in", [frames // 4] * 4, 256), f"{faulty.root}/in"), faulty.root
    run = getattr(tensormill, step)
    hit = corrupt_one_range(faulty.server, "/in/train.npy")
    with pytest.raises(TransientError, match=r"train\.npy: the checksum did not match"):
        run(source, f"{out}/out", **options, **QUICK)
    assert hit
    assert not data.contents(f"{out}/out")
    run(source, f"{out}/out", **options, **QUICK)
    run(tmp_path / "in", tmp_path / "out", **options, **QUICK)
    assert data.contents(f"{out}/out") == data.contents(tmp_path / "out")


def test_a_corrupted_header_is_not_called_bad_data(faulty, tmp_path):
    source = data.upload(data.speech(tmp_path / "in", [250] * 4, 256), f"{faulty.root}/in")
    corrupt_one_range(faulty.server, "/in/train.npy", at=1, least=0)
    with pytest.raises(TransientError, match="checksum"):
        tensormill.pool(source, f"{faulty.root}/out", split="train", **QUICK)


@pytest.mark.parametrize(
    ("blamed", "raised"), [("a.npy", TransientError), (None, TransientError), ("a.npy.bak", DataError)]
)
def test_a_damaged_download_excuses_only_an_error_that_may_rest_on_it(faulty_gcs, blamed, raised):
    faulty_gcs.put("a.npy", bytes(200_000))
    corrupt_one_range(faulty_gcs.server, "/a.npy", at=1, least=0)
    store = storage.at(faulty_gcs.root)

    def read_a_header_and_fail():
        store.open(store.stat(f"{faulty_gcs.root}/a.npy"))
        if blamed:
            raise_all([BadFileError(f"{faulty_gcs.root}/{blamed}", "it is wrong.")])
        raise DataError("No file has any rows.")

    with pytest.raises(raised), downloads.watched():
        read_a_header_and_fail()


def test_a_reader_of_a_whole_large_object_notices_a_corrupted_range(faulty):
    store, uri = storage.at(faulty.root), f"{faulty.root}/large"
    store.write(uri, bytes(17 << 20))
    corrupt_one_range(faulty.server, "/large")
    with pytest.raises(TransientError, match="checksum"):
        list(store.open(store.stat(uri)).chunks())


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(1, 100)), min_size=1, max_size=8), st.integers(0, 7))
def test_ranges_that_overlap_and_leave_gaps_combine(spans, victim):
    content = np.random.default_rng(0).bytes(100)

    def read(offset, size):
        return Range.of(offset, content[offset:][:size])

    found = [read(*span) for span in spans]
    rest = [read(*span) for span in ranges.lacking(found, 100)]
    damaged = found.pop(victim % len(found))
    wrong = Range.of(damaged.offset, bytes(byte ^ 1 for byte in content[damaged.offset :][: damaged.size]))
    for algorithm in ALGORITHMS:
        assert ranges.combined([*found, damaged, *rest], 100, algorithm) == algorithm.compute(content)
        assert ranges.combined([*found, wrong, *rest], 100, algorithm) != algorithm.compute(content)


def upload_gzipped(faulty, folder, name):
    for path in folder.rglob("*.*"):
        faulty.put(f"{name}/{path.relative_to(folder)}", gzip.compress(path.read_bytes(), 1), "gzip")
    return f"{faulty.root}/{name}"


@pytest.mark.parametrize(
    ("step", "make", "options"),
    [
        ("stats", lambda folder: data.save_all(folder, np.split(ROWS, 4)), {}),
        ("pool", lambda folder: data.speech(folder, [250] * 4, 64), {"split": "train", "unit_size": 100_000}),
        ("shard", data.coil, {"shards": 1}),
        ("pack", data.class_folders, {"split": "train"}),
    ],
)
def test_gzipped_objects_give_what_their_content_gives(faulty, tmp_path, step, make, options):
    source = upload_gzipped(faulty, make(tmp_path / "in"), "in")
    getattr(tensormill, step)(source, tmp_path / "found", **options, **QUICK)
    getattr(tensormill, step)(tmp_path / "in", tmp_path / "expected", **options, **QUICK)
    assert data.contents(tmp_path / "found") == data.contents(tmp_path / "expected")


def test_an_output_that_was_uploaded_gzipped_still_opens(faulty, tmp_path):
    tensormill.pack(data.class_folders(tmp_path / "in"), tmp_path / "pack", split="train", **QUICK)
    uri = upload_gzipped(faulty, tmp_path / "pack", "pack")
    tensormill.validate(uri, tmp_path / "report", **QUICK)
    found, expected = PackedDataset(uri, cache_dir=tmp_path / "cache"), PackedDataset(tmp_path / "pack")
    assert np.array_equal(found[8][0], expected[8][0])


@pytest.mark.parametrize("size", [100, 100_000])
def test_an_object_that_is_not_the_gzip_it_claims_to_be(faulty, size):
    faulty.put("a", gzip.compress(os.urandom(size))[:-20], "gzip")
    store = storage.at(faulty.root)
    for read in (store.open, store.fetch):
        with pytest.raises(DataError, match="cannot be unzipped"):
            read(store.stat(f"{faulty.root}/a"))
