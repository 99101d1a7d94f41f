"""Packs that grow, and packs that are packed again."""

import json
import os
import pickle
import shutil

import numpy as np
import pytest

import tensormill
from tensormill import storage
from tensormill.dataset.layouts.packed import Pack
from tensormill.errors import DataError, UsageError
from tensormill.formats.manifest import Manifest
from tensormill.loading import PackedDataset, open_mixture


def value_of(name, rows=4):
    return np.random.default_rng(list(name.encode())).normal(size=(rows, 8)).astype(np.float32)


def add(folder, *names, rows=4, **more):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.savez(folder / name, x=value_of(name, rows), **more)


def pack(source, out, **options):
    return tensormill.pack(source, out=out, workers=1, no_report=True, **options)


def content(dataset):
    return [
        (name, dataset.classes[target], x.tolist()) for name, (x, target) in zip(dataset.names, dataset, strict=True)
    ]


def versions(folder):
    return {entry.uri: entry for entry in storage.at(str(folder)).children(str(folder))[0]}


@pytest.fixture
def source(tmp_path):
    add(tmp_path / "in", "ant/1.npz", "ant/3.npz", "cat/1.npz", "cat/2.npz")
    return tmp_path / "in"


@pytest.mark.parametrize("place", ["disk", "bucket"])
def test_old_samples_keep_their_numbers_and_targets_and_readers_go_on(source, tmp_path, request, place):
    out = request.getfixturevalue("faulty_gcs").root + "/pack" if place == "bucket" else tmp_path / "pack"
    options = {"layout": "classes", "unit_size": 900}
    pack(source, out, **options)
    tensormill.mix([out], out=tmp_path / "mix", no_report=True)
    before = content(PackedDataset(out, cache_dir=tmp_path / "cache"))
    unread = pickle.loads(pickle.dumps(PackedDataset(out, cache_dir=tmp_path / "other cache")))

    add(source, "ant/2.npz", "bee/1.npz")
    pack(source, out, **options)
    add(source, "ant/0.npz")
    pack(source, out, **options)

    grown = PackedDataset(out, cache_dir=tmp_path / "cache")
    assert content(grown)[:4] == before == content(unread)
    assert grown.names[4:] == ["ant/2.npz", "bee/1.npz", "ant/0.npz"]
    assert (grown.classes, grown.targets) == (["ant", "cat", "bee"], [0, 0, 1, 1, 0, 2, 0])
    assert sorted(content(grown)) == sorted(content(PackedDataset(pack(source, tmp_path / "fresh", **options))))
    assert [len(state) for state in grown.pack.states()] == [4, 6, 7]
    assert (
        content(PackedDataset(out, cache_dir=tmp_path / "cache", content=unread.pack.manifest.content_hash())) == before
    )
    tensormill.validate(out, out=tmp_path / "checked", workers=1, no_report=True)
    with pytest.raises(DataError, match="another order"):
        tensormill.mix([out, tmp_path / "fresh"], out=tmp_path / "mixed", no_report=True)


def test_one_percent_more_files_write_under_three_percent_of_the_bytes(tmp_path):
    source, out = tmp_path / "in", tmp_path / "pack"
    add(source, *(f"{number:03d}.npz" for number in range(200)), rows=100)
    pack(source, out)
    before, reader = versions(out), iter(PackedDataset(out))
    next(reader)
    add(source, "0005.npz", "200.npz", rows=100)
    pack(source, out)
    written = sum(entry.size for uri, entry in versions(out).items() if entry != before.get(uri))
    assert written < 0.03 * sum(entry.size for entry in before.values())
    assert np.array_equal([sample["x"] for sample in reader], [value_of(f"{at:03d}.npz", 100) for at in range(1, 200)])


def test_new_samples_may_have_other_lengths_and_more_fields(tmp_path):
    source, out = tmp_path / "in", tmp_path / "pack"
    add(source, *(f"{number}.npz" for number in range(4)))
    pack(source, out)
    add(source, "4.npz", rows=6, note="new")
    pack(source, out)
    add(source, "5.npz", rows=2, mask=np.ones(2, bool))
    dataset = PackedDataset(pack(source, out))
    assert len(dataset.pack.states()) == 3
    batch = dataset.collate(dataset.__getitems__([0, 4, 5]))
    assert (batch["x_lengths"].tolist(), batch["note"]) == ([4, 6, 2], ["", "new", ""])
    assert batch["mask"].tolist() == [[False, False], [False, False], [True, True]]
    assert np.array_equal(batch["x"][2, :2], value_of("5.npz", 2))
    tensormill.stats(out, key="x", axis=1, out=tmp_path / "stats", workers=1, no_report=True)
    rows = np.vstack([sample["x"] for sample in dataset])
    assert json.loads((tmp_path / "stats/stats.json").read_text())["mean"] == pytest.approx(rows.mean(0), abs=1e-6)


def test_a_chmod_of_old_files_leaves_a_grown_pack_as_it_is(source, tmp_path):
    out = tmp_path / "pack"
    (source / "ant/1.txt").write_text("an ant")
    pack(source, out, layout="classes", key="*")
    add(source, "ant/2.npz")
    pack(source, out, layout="classes", key="*")
    names, shard = PackedDataset(out).names, (out / "shard_00000.npy").stat()
    for added in ([], ["ant/0.npz"]):
        for path in source.rglob("*.*"):
            path.chmod(path.stat().st_mode ^ 0o020)
        add(source, *added)
        pack(source, out, layout="classes", key="*")
        assert PackedDataset(out).names == names + added
        assert (out / "shard_00000.npy").stat().st_mtime_ns == shard.st_mtime_ns


@pytest.mark.parametrize(
    ("step", "options"), [("kmeans", {"clusters": 2}), ("pca", {"dims": 2}), ("pool", {"whole": True})]
)
def test_steps_keep_the_targets_of_a_pack_that_gained_a_class(source, tmp_path, step, options):
    pack(source, tmp_path / "pack", layout="classes")
    add(source, "bee/1.npz")
    grown = pack(source, tmp_path / "pack", layout="classes")
    getattr(tensormill, step)(grown, out=tmp_path / "out", workers=1, no_report=True, **options)
    result = PackedDataset(tmp_path / "out")
    assert (result.classes, result.targets) == (["ant", "cat", "bee"], [0, 0, 1, 1, 2])


def replace_unseen(path):
    """With its old size and modification time."""
    before = path.stat()
    np.savez(path, x=value_of("other"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


def damage(path):
    path.write_bytes(path.read_bytes()[:-1] + b"\7")


@pytest.mark.parametrize(
    "change",
    [
        lambda source, out: (source / "cat/1.npz").unlink(),
        lambda source, out: np.savez(source / "cat/1.npz", x=value_of("other")),
        lambda source, out: (source / "cat/1.npz").rename(source / "ant/9.npz"),
        lambda source, out: replace_unseen(source / "cat/1.npz"),
        lambda source, out: damage(out / "shard_00000.npy"),
        lambda source, out: (out / "names.jsonl").unlink(),
    ],
)
def test_any_other_change_gives_the_pack_of_a_run_from_nothing(source, tmp_path, change):
    out = tmp_path / "pack"
    pack(source, out, layout="classes")
    add(source, "ant/2.npz")
    pack(source, out, layout="classes")
    change(source, out)
    add(source, "ant/0.npz")
    fresh = Manifest.load(pack(source, tmp_path / "fresh", layout="classes"))
    assert Manifest.load(pack(source, out, layout="classes")).outputs == fresh.outputs
    assert sorted(os.listdir(out)) == sorted(os.listdir(fresh.folder))


class Killed(BaseException):
    pass


@pytest.mark.parametrize("then", ["the same files", "more files", "the old files"])
def test_a_growth_that_is_killed_at_any_write_loses_nothing(source, tmp_path, monkeypatch, then):
    def run(out):
        return tensormill.pack(source, out=out, workers=1, layout="classes")

    monkeypatch.setattr("tensormill.reports.page.Page.render", lambda page: repr(page.figures).encode())
    before = content(PackedDataset(run(tmp_path / "first")))
    copy, left = storage.LocalStore.copy, None

    def dying(*arguments):
        nonlocal left
        if left is not None and (left := left - 1) < 0:
            raise Killed
        copy(*arguments)

    monkeypatch.setattr(storage.LocalStore, "copy", dying)
    for moment in range(7):
        out = shutil.copytree(tmp_path / "first", tmp_path / str(moment))
        add(source, "bee/1.npz")
        left = moment
        with pytest.raises(Killed):
            run(out)
        left = None
        assert Manifest.load(str(out)).intact()
        assert content(PackedDataset(out)) == before
        if then == "more files":
            add(source, "bee/0.npz")
        elif then == "the old files":
            shutil.rmtree(source / "bee")
        after = content(PackedDataset(run(out)))
        assert after[:4] == before
        assert [name for name, _, _ in after[4:]] == sorted(f"bee/{path.name}" for path in source.glob("bee/*"))
        assert sorted(os.listdir(out)) == sorted([*Manifest.load(str(out)).outputs, "manifest.json"])
        shutil.rmtree(source / "bee", ignore_errors=True)


def test_an_earlier_mixture_keeps_its_order(source, tmp_path):
    def drawn():
        dataset, sampler = open_mixture(tmp_path / "mix", global_batch_size=2, rank=0, world_size=1)
        return [dataset[index][0].tolist() for _, batch in zip(range(6), sampler, strict=False) for index in batch]

    tensormill.mix([pack(source, tmp_path / "pack", layout="classes")], out=tmp_path / "mix", no_report=True)
    before = drawn()
    add(source, "ant/0.npz", "bee/0.npz")
    pack(source, tmp_path / "pack", layout="classes")
    assert drawn() == before


def test_stored_labels_may_follow_the_pack_or_the_folders(tmp_path):
    source = tmp_path / "in"
    add(source, "ant/1.npz", "ant/2.npz", label=0)
    add(source, "cat/1.npz", "cat/2.npz", label=1)
    pack(source, tmp_path / "pack", key="x", layout="classes")
    add(source, "bee/1.npz", label=2)
    add(source, "bee/2.npz", label=1)
    assert PackedDataset(pack(source, tmp_path / "pack", key="x", layout="classes")).targets == [0, 0, 1, 1, 2, 2]
    add(source, "bee/3.npz", label=2)
    add(source, "bee/4.npz", label=0)
    with pytest.raises(DataError, match=r"bee/4\.npz: its label is 0"):
        pack(source, tmp_path / "pack", key="x", layout="classes")


def test_a_pack_is_packed_again_with_its_names_and_labels(source, tmp_path):
    pack(source, tmp_path / "pack", layout="classes", unit_size=1)
    add(source, "bee/1.npz")
    grown = PackedDataset(pack(source, tmp_path / "pack", layout="classes", unit_size=1))
    joined = PackedDataset(pack(tmp_path / "pack", tmp_path / "joined"))
    assert (grown.pack.rows, joined.pack.rows) == ([1] * 5, [5])
    assert (content(joined), joined.targets) == (content(grown), grown.targets)

    (tmp_path / "bad.txt").write_text("ant/1.npz\nshard_00000.npy#3\n")
    fewer = PackedDataset(pack(tmp_path / "joined", tmp_path / "fewer", exclude_from=tmp_path / "bad.txt"))
    assert content(fewer) == [content(grown)[at] for at in (1, 2, 4)]
    assert not Pack.require(pack(tmp_path / "joined", tmp_path / "bare", labels="none")).has_labels
    with pytest.raises(UsageError, match="cannot replace itself"):
        pack(tmp_path / "joined", tmp_path / "joined")
    damage(tmp_path / "joined/shard_00000.npy")
    with pytest.raises(DataError, match="checksum"):
        pack(tmp_path / "joined", tmp_path / "damaged", exclude_from=tmp_path / "bad.txt")


@pytest.mark.parametrize("unit_size", [1 << 20, 300])
def test_excluded_rows_are_those_that_the_statistics_leave_out(tmp_path, cli, unit_size):
    source, rows = tmp_path / "in", value_of("rows", 24)
    rows[[0, 7, 8, 23], 2] = np.nan
    source.mkdir()
    for part in range(2):
        np.savez(source / f"part{part}.npz", x=rows[12 * part :][:12], y=np.arange(12) + 12 * part)
    cli("validate", source, "--batched", "--out", tmp_path / "checked", "--no-report", expect=65)
    options = {
        "batched": True,
        "labels": "y",
        "unit_size": unit_size,
        "exclude_from": tmp_path / "checked/validation.json",
    }
    dataset = PackedDataset(pack(source, tmp_path / "pack", **options))
    kept = np.flatnonzero(np.isfinite(rows).all(axis=1)).tolist()
    assert dataset.names == [f"part{row // 12}.npz#{row % 12}" for row in kept]
    assert (dataset.targets, [x.tolist() for x, _ in dataset]) == (kept, rows[kept].tolist())
    assert "4 samples within files" in dataset.pack.manifest["summary"]

    np.savez(source / "part2.npz", x=rows[1:3], y=[30, 31])
    grown = PackedDataset(pack(source, tmp_path / "pack", **options))
    assert (len(grown.pack.states()), grown.targets) == (2, [*kept, 30, 31])
