import numpy as np
import pytest

from tensormill import DataError, UsageError
from tensormill.dataset import inputs
from tests.support import data


@pytest.fixture
def root(tmp_path):
    for name in ("a.pt", "B.NPY", "notes.txt", "sub/c.pt", "sub/deep/d[1].npz", "sub/e.pt.part", "sub/README"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


def names(*roots, pattern=None):
    return [entry.uri.rpartition("/")[2] for entry in inputs.find(list(map(str, roots)), pattern).files]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (None, ["B.NPY", "a.pt", "c.pt", "d[1].npz"]),
        ("*.pt", ["a.pt", "c.pt"]),
        ("*.npy", ["B.NPY"]),
        ("sub/*", ["c.pt"]),
        ("sub/**", ["c.pt", "d[1].npz"]),
        ("**/*.pt", ["a.pt", "c.pt"]),
    ],
)
def test_patterns(root, pattern, expected):
    assert names(root, pattern=pattern) == expected


def test_overlapping_roots_and_link_loops_count_a_file_once(root, tmp_path_factory):
    (root / "sub" / "loop").symlink_to(root)
    (alias := tmp_path_factory.mktemp("links") / "alias").symlink_to(root / "sub" / "deep")
    assert sorted(names(root / "a.pt", root, alias)) == sorted(names(root)) == ["B.NPY", "a.pt", "c.pt", "d[1].npz"]


def test_no_match_is_an_error(root):
    with pytest.raises(DataError, match=r"none of its 7 files matches '\*.h5'"):
        names(root, pattern="*.h5")
    with pytest.raises(UsageError, match="no such file or folder"):
        names(root / "typo")


def test_links_to_what_is_listed_count_once_and_links_to_a_blob_each(root, tmp_path_factory):
    (root / "latest").symlink_to(root / "sub")
    (root / "0.pt").symlink_to(root / "a.pt")
    (root / "z.pt").symlink_to(root / "a.pt")
    (blob := tmp_path_factory.mktemp("cache") / "blob").touch()
    for name in ("x.pt", "y.pt"):
        (root / name).symlink_to(blob)
    assert sorted(names(root)) == ["B.NPY", "a.pt", "c.pt", "d[1].npz", "x.pt", "y.pt"]


def test_unfinished_downloads_and_broken_links_are_missing_data(tmp_path, cli):
    folder = data.save_all(tmp_path / "in", [np.ones((2, 2)), np.zeros((2, 2))])
    (folder / "001.npy.aria2").touch()
    (folder / "1-volume").symlink_to(tmp_path / "unmounted")
    for number in range(100):
        (folder / f"z{number}.pt.part").touch()
    said = cli("stats", folder, "--out", tmp_path / "out", "--no-report", expect=65).err
    assert all(text in said for text in ("001.npy: an unfinished", "1-volume: a symbolic link", "83 more"))
    cli("stats", folder, "--exclude", "001.*,1-volume,*.part", "--out", tmp_path / "out", "--no-report")
    stats = data.read_json(tmp_path / "out/stats.json")
    assert (stats["files"], stats["mean"]) == (1, [1, 1])


def test_content_decides_for_an_unknown_extension_and_a_damaged_file_is_not_dropped(tmp_path):
    for name in ("1.bin", "2.bin", "shard_1"):
        with (tmp_path / name).open("wb") as file:
            np.save(file, np.ones(3))
    (tmp_path / "0.bin").touch()
    (tmp_path / "notes.xyz").write_text("no arrays")
    assert names(tmp_path) == ["0.bin", "1.bin", "2.bin", "shard_1"]
    assert names(tmp_path, pattern="shard_*") == ["shard_1"]
