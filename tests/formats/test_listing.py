import pytest

from tensormill import DataError, UsageError
from tensormill.formats.listing import Listing


@pytest.fixture
def root(tmp_path):
    for name in ("a.pt", "B.NPY", "notes.txt", "sub/c.pt", "sub/deep/d[1].npz", "sub/e.pt.part", "sub/README"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


def names(*roots, pattern=None):
    return [entry.uri.rpartition("/")[2] for entry in Listing(list(map(str, roots)), pattern)]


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
