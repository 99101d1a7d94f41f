"""The statistics of each format equal numpy's, from a folder and from a bucket."""

import gzip
import pickle

import numpy as np
import pytest
import torch

import tensormill
from tensormill import storage
from tensormill.formats import opening
from tensormill.formats.tables import parquet
from tests.support import formats, twins
from tests.support.formats import lists, saved

QUICK = {"workers": 1, "no_report": True}
WRITERS = {
    "a.parquet": lambda rows, images: formats.parquet({"image": images, "action": lists(rows)}, 700),
    "a.arrow": lambda rows, images: formats.TABLES["stream"]({"image": images, "action": lists(rows)}, 700),
    "a.feather": lambda rows, images: formats.TABLES["feather"]({"image": images, "action": lists(rows)}),
    "a.h5": lambda rows, images: formats.hdf5({"image": np.array(images), "action": rows}),
    "a.hdf5": lambda rows, images: formats.hdf5({"action": rows, "image": np.array(images)}, compression="lzf"),
}


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def pictures(count, size):
    random = np.random.default_rng(0)
    return [random.bytes(size) for _ in range(count)]


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("options", [{}, {"unit_size": 8000}], ids=["whole", "in-parts"])
def test_from_a_folder(tmp_path, monkeypatch, name, options):
    if options:
        monkeypatch.setattr(parquet, "_SMALL_BYTES", 0)
    episodes = [noise(count, 5, seed=count) for count in (1500, 1, 40)]
    for number, rows in enumerate(episodes):
        path = tmp_path / f"in/{number}{name}"
        storage.at("/").write(str(path), WRITERS[name](rows, pictures(len(rows), 4)))
    out = tensormill.stats(tmp_path / "in", tmp_path / "out", key="action", **options, **QUICK)
    twins.check_stats(out, np.vstack(episodes))


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.slow
def test_from_a_bucket_without_downloading_the_pictures(tmp_path, faulty, name):
    rows, sent = noise(1400, 5), []
    faulty.put(f"in/{name}", content := WRITERS[name](rows, pictures(len(rows), 10_000)))

    def count(request, serve):
        reply = serve()
        sent.append(len(reply.body))
        return reply

    faulty.server.fault = count
    twins.check_stats(tensormill.stats(f"{faulty.root}/in", tmp_path, key="action", **QUICK), rows)
    assert sum(sent) < len(content) / 5


@pytest.mark.parametrize("name", WRITERS)
def test_a_failing_store_is_not_taken_for_a_damaged_file(name):
    class Failing(storage.Source):
        def _read(self, offset, size):
            self.reads_left -= 1
            if self.reads_left < 0:
                raise OSError(5, "Input/output error")
            return memoryview(content)[offset : offset + size]

    def read(reads):
        source = Failing(name, len(content))
        source.reads_left = reads
        opening.open_file(source).tensor("action").read()
        return reads - source.reads_left

    content = WRITERS[name](noise(800, 5), pictures(800, 4))
    for reads in range(read(10_000)):
        with pytest.raises(OSError, match="Input/output error"):
            read(reads)


def test_many_small_batches_take_few_requests(tmp_path, faulty_gcs):
    rows = noise(40_000, 64)
    faulty_gcs.put("in/a.arrow", formats.TABLES["stream"]({"action": lists(rows)}, 100))
    array = opening.open_headers(storage.at(faulty_gcs.root).stat(f"{faulty_gcs.root}/in/a.arrow")).tensor()
    np.testing.assert_array_equal(array.read(), rows)
    assert len(faulty_gcs.server.requests) < 100  # There are 400 batches, each with a header and two buffers.


def test_a_file_with_a_null_is_named_or_skipped(tmp_path, cli):
    (folder := tmp_path / "in").mkdir()
    for number in range(3):
        last = [None, 1.0] if number == 1 else [1.0, 1.0]
        (folder / f"{number}.parquet").write_bytes(formats.parquet({"action": [[0.0, number], last]}))
    command = ["stats", folder, "--key=action", "--out", tmp_path / "out", "--workers=1", "--no-report"]
    assert "1.parquet: 'action'" in (error := cli(*command, expect=65).err)
    assert "a null in row 1" in error
    cli(*command, "--on-bad=skip")
    twins.check_stats(tmp_path / "out", [[0, 0], [1, 1], [0, 2], [1, 1]])


def pair(rows):
    objects = np.empty(2, object)
    objects[:] = [rows, np.int64(3)]
    return objects


def pt(value):
    return saved(lambda file: torch.save(value, file))


def npy(value):
    return saved(lambda file: np.save(file, value))


@pytest.mark.parametrize(
    ("name", "key", "write"),
    [
        ("a.pt", "observations/qpos", lambda x: pt({"observations": {"qpos": torch.tensor(x)}, "a": torch.ones(2)})),
        ("a.pt", "0", lambda x: pt((torch.tensor(x), torch.ones(1, 12), None))),
        ("a.pt", None, lambda x: gzip.compress(pt(torch.tensor(x)))),
        ("a.npy.gz", None, lambda x: gzip.compress(npy(x))),
        ("a.npy", "action", lambda x: npy([{"action": row, "task": "lift"} for row in x])),
        ("a.npy", "action", lambda x: npy({"action": x})),
        ("a.npy", None, lambda x: npy(pair(x))),
        ("a.pkl", "arm/joints", lambda x: pickle.dumps({"arm": {"joints": x}})),
        ("a.h5", "data/*/actions", lambda x: formats.hdf5({"data/a/actions": x[:2], "data/b/actions": x[2:]})),
    ],
)
def test_arrays_inside_other_things(tmp_path, name, key, write):
    episodes = [noise(6 + number, 7, seed=number) for number in range(3)]
    for number, rows in enumerate(episodes):
        storage.at("/").write(str(tmp_path / f"in/{number}{name}"), write(rows))
    twins.check_stats(tensormill.stats(tmp_path / "in", tmp_path / "out", key=key, **QUICK), np.vstack(episodes))


@pytest.mark.parametrize("command", ["stats", "validate"])
def test_joined_archives_fail_a_run(tmp_path, cli, command):
    storage.at("/").write(str(tmp_path / "in/shard.bin"), pt({"x": torch.ones(2, 2)}) + pt({"x": torch.zeros(2, 2)}))
    ran = cli(command, tmp_path / "in", "--pattern=*.bin", "--out", tmp_path / "out", "--workers=1", expect=65)
    assert "several archives are joined" in ran.out + ran.err
