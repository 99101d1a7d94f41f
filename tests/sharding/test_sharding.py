import collections
import os
import pickle
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import tensormill
from tensormill.dataset.layouts.index import shard_numbers
from tensormill.steps.sharding import build, plan
from tensormill.steps.sharding import search as searching
from tests.support import data, twins

GOLDEN = data.GOLDEN / "sharding"
QUICK = {"workers": 1, "no_report": True}


@pytest.fixture
def splits(tmp_path):
    return shutil.copytree(GOLDEN / "splits", tmp_path / "splits")


def check_golden(index):
    for expected_path in (GOLDEN / "two-shards").glob("*/*.pt"):
        found, expected = (
            torch.load(path) for path in (index / expected_path.parent.name / expected_path.name, expected_path)
        )
        torch.testing.assert_close(found, expected, rtol=0, atol=0)
        assert not isinstance(found, dict) or {type(token) for token in found} == {int}


def test_golden_with_the_original_arguments_in_separate_processes(tmp_path, splits):
    (splits / "_SUCCESS").touch()
    command = [sys.executable, "-m", "tensormill", "shard", "--dir", splits, "--n_shards", "2", "--use_torch"]
    processes = [subprocess.Popen([*command, "--shard_id", shard, "--save_to", tmp_path / "index"]) for shard in "01"]
    assert [process.wait() for process in processes] == [0, 0]
    check_golden(tmp_path / "index")
    tensormill.search(tmp_path / "index", tmp_path / "top.tsv", queries=GOLDEN / "queries", top=5)
    twins.check_ranking(tmp_path / "top.tsv", GOLDEN / "top5.tsv")


def test_the_flat_layout_holds_the_same_and_maps(tmp_path, cli):
    assert "need --use-torch" in cli("shard", GOLDEN / "splits", "--shards", 2, "--out", tmp_path, "--workers", 1).out
    assert "exactly one shard" in (tmp_path / "report.html").read_text()
    flat = {path.stem: np.load(path, mmap_mode="r") for path in (tmp_path / "shard_01").glob("*.npy")}
    theirs = {path.stem: torch.load(path) for path in (GOLDEN / "two-shards/shard_01").iterdir()}
    assert flat["tokens"].tolist() == sorted(theirs["tok_reps"])
    for token, start, stop in zip(flat["tokens"], flat["tok_offsets"], flat["tok_offsets"][1:], strict=False):
        assert np.array_equal(flat["tok_reps"][start:stop], theirs["tok_reps"][token].numpy())
        rows = theirs["shard_scatter_maps"][token][theirs["ivl_scatter_maps"][token]]
        assert flat["tok_docs"][start:stop].tolist() == rows.tolist()


@pytest.mark.parametrize(("count", "use_torch"), [(1, False), (5, True), (7, False), (12, True)])
@pytest.mark.slow
def test_real_passages(real, tmp_path, count, use_torch):
    tensormill.shard(
        real / "passages/splits", tmp_path / "index", shards=count, use_torch=use_torch, unit_size=50_000, **QUICK
    )
    tensormill.search(tmp_path / "index", tmp_path / "top.tsv", queries=real / "passages/queries", top=10)
    twins.check_ranking(tmp_path / "top.tsv", real / "passages/top10.tsv")


@pytest.mark.parametrize("use_torch", [False, True])
@pytest.mark.slow
def test_real_passages_by_pipeline_in_a_bucket(real, tmp_path, bucket, pipeline, use_torch):
    source, options = (
        data.upload(real / "passages", f"{bucket}/in"),
        {"shards": 3, "use_torch": use_torch, "no_report": True},
    )
    pipeline(
        "sharding", input_uri=f"{source}/splits", output_uri=f"{bucket}/index", workers=2, fan_out="always", **options
    )
    tensormill.search(f"{bucket}/index", tmp_path / "top.tsv", queries=f"{source}/queries", top=10)
    twins.check_ranking(tmp_path / "top.tsv", real / "passages/top10.tsv")
    assert data.contents(f"{bucket}/index") == data.contents(
        tensormill.shard(real / "passages", tmp_path / "i", workers=1, **options)
    )


TEXTS = st.lists(st.lists(st.integers(0, 5), max_size=6), max_size=4)


@settings(max_examples=60)
@given(
    st.lists(TEXTS, min_size=1, max_size=4),
    TEXTS,
    st.integers(1, 4),
    st.booleans(),
    st.integers(1, 20),
    st.integers(0, 99),
)
def test_search_equals_brute_force(tmp_path_factory, texts, questions, count, use_torch, top, seed):
    folder, random, documents = tmp_path_factory.mktemp("case"), np.random.default_rng(seed), {}
    ids = iter(((random.permutation(20) - 5) * (10**12 if seed % 2 else 1)).tolist())
    for number, split in enumerate(texts):
        documents |= data.coil_split(path := folder / f"in/split{number}", {next(ids): text for text in split}, random)
        order = np.zeros(0, int)  # Scatter each document's postings within their lists.
        for start, length in pickle.loads((path / "offsets.pkl").read_bytes()).values():
            order = np.append(order, start + random.permutation(length))
        for name in ("tok_reps.npy", "tok_pids.npy"):
            np.save(path / name, np.asfortranarray(np.load(path / name)[order]))
    queries = data.coil_split(folder / "queries", {9 - n: text for n, text in enumerate(questions)}, random)
    tensormill.shard(
        folder / "in", folder / "index", shards=min(count, len(texts)), use_torch=use_torch, unit_size=100, **QUICK
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(searching, "_SCORES", 24 if seed % 3 else 1 << 20)
        tensormill.search(folder / "index", folder / "top", queries=folder / "queries", top=top, format="trec")

    def score(query, document):
        best = (max([0, *(q @ d for other, d in document[1] if other == token)]) for token, q in query[1])
        return float(query[0] @ document[0] + sum(best))

    expected = [
        (query_id, id_, rank, -negated)
        for query_id, query in queries.items()
        for rank, (negated, id_) in enumerate(sorted((-score(query, d), id_) for id_, d in documents.items())[:top], 1)
    ]
    lines = map(str.split, (folder / "top").read_text().splitlines())
    assert [(int(line[0]), int(line[2]), int(line[3]), float(line[4])) for line in lines] == expected


def test_assignment():
    assert plan.assign(5, 2) == [range(3), range(3, 5)]
    assert list(map(len, plan.assign(10, 4))) == [3, 3, 3, 1]
    assert list(map(len, plan.assign(100, 32))) == [4] * 4 + [3] * 28
    assert [split for part in plan.assign(100, 32) for split in part] == list(range(100))
    with pytest.raises(tensormill.UsageError, match="only 2 splits"):
        plan.assign(2, 3)


@pytest.mark.parametrize("protocol", range(6))
def test_numpy_integers_in_a_defaultdict(tmp_path, splits, protocol):
    for path in splits.glob("*/offsets.pkl"):
        offsets = {np.int64(t): (np.int32(s), np.uint8(n)) for t, (s, n) in pickle.loads(path.read_bytes()).items()}
        path.write_bytes(pickle.dumps(collections.defaultdict(list, offsets), protocol))
    tensormill.shard(splits, tmp_path / "index", shards=2, use_torch=True, **QUICK)
    check_golden(tmp_path / "index")


class Explodes:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def array(name, change):
    return lambda split: np.save(split / name, change(np.load(split / name)))


def offsets(change):
    return lambda split: (split / "offsets.pkl").write_bytes(
        pickle.dumps(change(pickle.loads((split / "offsets.pkl").read_bytes()), split))
    )


FAULTS = {
    "split02: this split is missing": shutil.rmtree,
    "split02/cls_reps.npy: this file is missing": lambda split: shutil.rmtree(split) or split.symlink_to("unmounted"),
    "split02/tok_pids.npy: this file is missing": lambda split: (split / "tok_pids.npy").unlink(),
    "split02/cls_pids.npy: document id 49 is repeated": array("cls_pids.npy", lambda ids: np.append(ids[1:], 49)),
    "split02/tok_reps.npy: its vectors are float32": array("tok_reps.npy", np.float32),
    "split02/cls_reps.npy: its vectors are float16, 5 wide": array("cls_reps.npy", lambda reps: reps[:, :5]),
    "split02/tok_pids.npy: its shape is [27]": array("tok_pids.npy", lambda ids: ids[1:]),
    "split02/tok_pids.npy: a posting belongs to document 49": array("tok_pids.npy", lambda ids: np.append(ids[1:], 49)),
    "split02/offsets.pkl: token 1 has 5 postings from row 26": offsets(lambda found, _: found | {1: (26, 5)}),
    "of tok_reps.npy belongs to two tokens": offsets(lambda found, _: found | {1: (3, 1)}),
    "row 0 of tok_reps.npy belongs to no token": offsets(lambda found, _: dict(list(found.items())[1:])),
    "split02/offsets.pkl: it is not a dict": offsets(lambda found, _: {1: (0.0, 28.5)}),
    "split02/offsets.pkl: refused: it asks for 'posix.mkdir'": offsets(lambda _, split: {1: Explodes(split / "ran")}),
}


@pytest.mark.parametrize("message", FAULTS)
def test_inconsistent_splits(tmp_path, splits, cli, message):
    FAULTS[message](splits / "split02")
    assert message in cli("shard", splits, "--shards", 1, "--out", tmp_path / "index", expect=65).err
    assert (
        message in cli("validate", splits, "--out", tmp_path / "report", "--workers", 1, "--no-report", expect=65).err
    )
    assert not list((tmp_path / "index").rglob("manifest.json"))
    assert not (splits / "split02/ran").exists()


def test_search_needs_every_shard_of_one_build(tmp_path, cli):
    index = tmp_path / "index"
    search = ("search", index, "--queries", GOLDEN / "queries", "--top", 99, "--out", tmp_path / "top")
    tensormill.shard(GOLDEN / "splits", index, shards=2, shard_id=0, **QUICK)
    assert "shard_01: this shard is missing or unfinished" in cli(*search, expect=65).err
    tensormill.shard(GOLDEN / "splits", index, shards=4, **QUICK)
    tensormill.shard(GOLDEN / "splits", index, shards=2, shard_id=0, **QUICK)
    assert shard_numbers(str(index)) == [0, 1, 2, 3]
    assert "another shard count" in cli(*search, expect=65).err
    tensormill.shard(GOLDEN / "splits", index, shards=2, **QUICK)
    assert shard_numbers(str(index)) == [0, 1]
    for _ in range(2):
        cli(*search)
    assert len((tmp_path / "top").read_text().splitlines()) == 3 * 20
    data.flip_byte(index / "shard_01/cls_reps.npy", -1)
    assert "shard_01: its files do not match" in cli(*search, expect=65).err
    (tmp_path / "top").write_text("1\t2\t3.00000\n")
    assert "not be overwritten" in cli(*search, expect=2).err
    assert "is a folder" in cli(*search[:-1], index, expect=2).err


def test_equal_documents_tie_whatever_their_rows(tmp_path):
    random = np.random.default_rng(0)
    vector = random.normal(size=768).astype(np.float32)
    for split in range(3):
        data.coil_split(path := tmp_path / f"in/split{split}", {7 * split + n: [] for n in range(7)}, random)
        np.save(path / "cls_reps.npy", np.tile(vector, (7, 1)))
    data.coil_split(tmp_path / "queries", {n: [] for n in range(9)}, random)
    np.save(tmp_path / "queries/cls_reps.npy", random.normal(size=(9, 768)).astype(np.float32))
    for count in (1, 3):
        tensormill.shard(tmp_path / "in", tmp_path / "index", shards=count, **QUICK)
        tensormill.search(tmp_path / "index", tmp_path / "top", queries=tmp_path / "queries", top=5)
        assert np.loadtxt(tmp_path / "top")[:, 1].tolist() == [0, 1, 2, 3, 4] * 9


def test_the_index_manifest_vouches_only_for_verified_shards(tmp_path, monkeypatch):
    tensormill.shard(GOLDEN / "splits", tmp_path, shards=2, **QUICK)
    tensormill.shard(GOLDEN / "splits", tmp_path, shards=2, shard_id=1, **QUICK)
    assert (tmp_path / "manifest.json").exists()
    tensormill.shard(GOLDEN / "splits", tmp_path, shards=4, shard_id=1, **QUICK)
    assert not (tmp_path / "manifest.json").exists()
    tensormill.shard(GOLDEN / "splits", tmp_path, shards=2, **QUICK)
    shutil.rmtree(tmp_path / "shard_01")
    add = build.FlatWriter.add
    monkeypatch.setattr(build.FlatWriter, "add", lambda writer, vectors, rows: add(writer, -vectors, rows))
    with pytest.raises(tensormill.DataError, match="postings are not the"):
        tensormill.shard(GOLDEN / "splits", tmp_path, shards=2, **QUICK)


@pytest.mark.parametrize("use_torch", [False, True])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda v, rows: (v, rows[::-1].copy()),
        lambda v, rows: (v[::-1].copy(), rows),
        lambda v, rows: (-v, rows),
        lambda v, rows: (v, rows + (rows == rows.max())),
    ],
)
def test_verification_catches_a_wrong_build(tmp_path, monkeypatch, spoil, use_torch):
    writer_class = build.TorchWriter if use_torch else build.FlatWriter
    add = writer_class.add
    monkeypatch.setattr(writer_class, "add", lambda writer, *postings: add(writer, *spoil(*postings)))
    with pytest.raises(tensormill.DataError, match="postings are not the"):
        tensormill.shard(GOLDEN / "splits", tmp_path, shards=1, use_torch=use_torch, **QUICK)
    assert not list(tmp_path.rglob("manifest.json"))


KILLED_WHILE_VERIFYING = """
import os, signal, sys, tensormill
from tensormill.dataset.layouts import index_shard
index_shard.Shard = lambda manifest: os.kill(os.getpid(), signal.SIGKILL)
tensormill.shard(sys.argv[1], sys.argv[2], shards=2, workers=1, no_report=True)
"""


def test_resuming_in_a_renamed_folder_leaves_the_old_name_alone(tmp_path):
    a, b = tmp_path / "a", tmp_path / "b"
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_VERIFYING, GOLDEN / "splits", a], check=False)
    assert killed.returncode == -signal.SIGKILL
    a.rename(b)
    built = (b / "shard_00/manifest.json").stat().st_mtime_ns
    tensormill.shard(GOLDEN / "splits", a, shards=4, **QUICK)
    four_shards = data.contents(a)
    tensormill.shard(GOLDEN / "splits", b, shards=2, **QUICK)
    assert data.contents(a) == four_shards
    assert (b / "shard_00/manifest.json").stat().st_mtime_ns == built
    assert data.read_json(b / "manifest.json")["settings"]["out"] == str(b)
    for index in (a, b):
        tensormill.search(index, tmp_path / "top.tsv", queries=GOLDEN / "queries", top=5)
        twins.check_ranking(tmp_path / "top.tsv", GOLDEN / "top5.tsv")


@pytest.mark.parametrize(
    "spoil", [lambda ids, vectors: (ids[::-1].copy(), vectors), lambda ids, vectors: (ids, vectors[::-1])]
)
def test_verification_catches_wrong_documents(tmp_path, monkeypatch, spoil):
    write = build.write_documents
    monkeypatch.setattr(build, "write_documents", lambda outputs, pt, *rest: write(outputs, pt, *spoil(*rest)))
    with pytest.raises(tensormill.DataError, match="documents are not the"):
        tensormill.shard(GOLDEN / "splits", tmp_path, shards=1, **QUICK)
