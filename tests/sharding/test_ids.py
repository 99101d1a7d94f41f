"""Ids and scores are kept exactly, or refused."""

import pickle

import numpy as np
import pytest

import tensormill
from tensormill.steps.sharding import build

QUICK = {"workers": 1, "no_report": True}
TOP = 2**64 - 1


def split(folder, ids, dtype, postings=None, token=7):
    """Equal documents with one posting each, so that a ranking lists them by id."""
    folder.mkdir(parents=True)
    np.save(folder / "cls_pids.npy", np.array(ids, dtype))
    np.save(folder / "tok_pids.npy", np.array(ids, dtype) if postings is None else postings)
    for name in ("cls_reps.npy", "tok_reps.npy"):
        np.save(folder / name, np.ones((len(ids), 1), np.float32))
    (folder / "offsets.pkl").write_bytes(pickle.dumps({token: (0, len(ids))}))


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("dtype", ["<u8", ">u8"])
def test_the_flat_layout_and_search_keep_uint64(tmp_path, shards, dtype):
    groups = [[TOP, 2**63, TOP - 1], [2**53 + 1, 2**63 - 1], [5]]
    for number, (ids, own_type) in enumerate(zip(groups, (dtype, "i8", "i2"), strict=True)):
        split(tmp_path / f"in/split{number}", ids, own_type)
    split(tmp_path / "queries", [2**63 + 1], dtype)
    tensormill.validate(tmp_path / "in", tmp_path / "checked", **QUICK)
    tensormill.shard(tmp_path / "in", tmp_path / "index", shards=shards, **QUICK)
    stored = [np.load(path).tolist() for path in sorted(tmp_path.glob("index/*/cls_ex_ids.npy"))]
    assert [id_ for ids in stored for id_ in ids] == groups[0] + groups[1] + groups[2]
    tensormill.search(tmp_path / "index", tmp_path / "top", queries=tmp_path / "queries", top=9)
    expected = [f"{2**63 + 1}\t{id_}\t2.00000" for id_ in sorted(groups[0] + groups[1] + groups[2])]
    assert (tmp_path / "top").read_text().splitlines() == expected


@pytest.mark.parametrize(("format", "column"), [("coil", 2), ("trec", 4)])
@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_neighbouring_float32_scores_stay_apart(tmp_path, format, column, scale):
    scores = (np.float32(scale).view(np.int32) + np.arange(5, dtype=np.int32)).view(np.float32)
    split(tmp_path / "in/split0", range(5), "i8")
    np.save(tmp_path / "in/split0/cls_reps.npy", scores[:, None])
    split(tmp_path / "queries", [0], "i8", token=8)
    tensormill.shard(tmp_path / "in", tmp_path / "index", shards=1, **QUICK)
    tensormill.search(tmp_path / "index", tmp_path / "top", queries=tmp_path / "queries", top=5, format=format)
    assert np.loadtxt(tmp_path / "top", np.float32, usecols=column).tolist() == scores[::-1].tolist()


@pytest.mark.parametrize(("token", "is_named"), [(6, False), (7, False), (8, True)])
def test_queries_without_a_token_in_any_shard_are_named(tmp_path, capsys, token, is_named):
    for number in range(2):
        split(tmp_path / f"in/split{number}", [number], "i8", token=6 + number)
    split(tmp_path / "queries", [0, 1], "i8", token=token)
    tensormill.shard(tmp_path / "in", tmp_path / "index", shards=2, **QUICK)
    tensormill.search(tmp_path / "index", tmp_path / "top", queries=tmp_path / "queries", top=1)
    assert ("no token of 2 of the 2 queries is in the index" in capsys.readouterr().err) == is_named


def test_coils_layout_takes_uint64_only_below_2_to_the_63(tmp_path, cli):
    command = ("shard", tmp_path / "in", "--shards", 1, "--use-torch", "--no-report", "--out")
    split(tmp_path / "in/split0", [2**63 - 1], "u8")
    cli(*command, tmp_path / "a")
    split(tmp_path / "in/split1", [2**63], "u8")
    assert f"split1/cls_pids.npy: it holds the id {2**63}" in cli(*command, tmp_path / "b", expect=65).err
    assert not (tmp_path / "b").exists()


@pytest.mark.parametrize(
    ("splits", "message"),
    [
        ([([-1], "i8"), ([TOP], "u8")], "No integer type holds both"),
        ([([-1], "i8", np.array([TOP], "u8"))], f"a posting belongs to document {TOP},"),
        ([([TOP], "u8", np.array([-1], "i4"))], "a posting belongs to document -1,"),
        ([([TOP], "u8", np.array([TOP - 1], "u8"))], f"a posting belongs to document {TOP - 1},"),
        ([([TOP], "u8"), ([3], "i8"), ([TOP], "u8")], f"document id {TOP} is repeated"),
        ([([1], "i8", None, 2**63)], "stores token ids as int64"),
        ([([1], "i8", None, np.uint64(TOP))], "stores token ids as int64"),
    ],
)
def test_ids_that_cannot_be_kept(tmp_path, cli, splits, message):
    for number, arguments in enumerate(splits):
        split(tmp_path / f"in/split{number}", *arguments)
    assert message in cli("shard", tmp_path / "in", "--shards", 1, "--out", tmp_path / "index", expect=65).err
    checked = cli("validate", tmp_path / "in", "--out", tmp_path / "checked", "--workers", 1, "--no-report", expect=65)
    assert message in checked.err


def test_verification_notices_ids_that_turned_negative(tmp_path, monkeypatch):
    split(tmp_path / "in/split0", [TOP], "u8")
    write = build.write_documents
    monkeypatch.setattr(
        build, "write_documents", lambda outputs, pt, ids, vectors: write(outputs, pt, ids.view("i8"), vectors)
    )
    with pytest.raises(tensormill.DataError, match="documents are not the"):
        tensormill.shard(tmp_path / "in", tmp_path / "index", shards=1, **QUICK)
