import random

import pytest

from tensormill.dataset import inputs
from tensormill.storage import Entries, Entry, entries


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    for name, value in {"_PLAIN": 3, "_CHUNK": 4, "_SORTED_AT_ONCE": 5}.items():
        monkeypatch.setattr(entries, name, value)


@pytest.mark.parametrize("count", [0, 2, 3, 7, 10, 30])
def test_it_behaves_as_a_list(count):
    plain = [
        Entry(f"a/\udcff{n:02}", n, str(n) if n % 2 else 1 << 62, "denied-file" if n % 5 else None)
        for n in range(count)
    ]
    packed = Entries(plain)
    assert (list(packed), len(packed)) == (plain, count)
    assert [packed[n].uri for n in range(-count, count)] == [entry.uri for entry in plain * 2]
    for part in (slice(None, None, 3), slice(2, 9), slice(None, None, -2)):
        assert packed[part] == plain[part]
    with pytest.raises(IndexError):
        packed[count]
    assert list(entries.in_order(random.Random(0).sample(plain, count))) == plain


def test_a_packed_listing_names_each_file_once(tmp_path):
    (tmp_path / "inner").mkdir()
    paths = [tmp_path / "inner" / f"{n:02}.npy" for n in range(12)]
    for path in paths:
        path.touch()
    (tmp_path / "link.npy").symlink_to(paths[9])
    (tmp_path / "inner/other.dat").touch()
    (tmp_path / "only.npy").symlink_to("inner/other.dat")
    found = inputs.find([str(tmp_path), str(tmp_path / "inner")])
    assert [entry.uri for entry in found.files] == list(map(str, [*paths, tmp_path / "only.npy"]))
