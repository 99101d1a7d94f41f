"""Arrays at any depth, in every format that can hold Python objects."""

import argparse
import collections
import gzip
import os
import pickle

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tensormill import DataError
from tensormill.formats import gzipped, limits
from tests.support.formats import opened, saved

X = np.arange(600, dtype=np.float32).reshape(100, 6)


def boxed(value):
    box = np.empty((), object)
    box[()] = value
    return box


SAVERS = {
    "pt": lambda value: saved(lambda file: torch.save(value, file)),
    "legacy": lambda value: saved(lambda file: torch.save(value, file, _use_new_zipfile_serialization=False)),
    "npy": lambda value: saved(lambda file: np.save(file, boxed(value))),
    **{f"pickle{number}": lambda value, number=number: pickle.dumps(value, number) for number in (0, 2, 4, 5)},
    "gzip": lambda value: gzip.compress(pickle.dumps(value)),
}
each_format = pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)


def read(content):
    return {name: field.read() for name, field in opened(content).fields().items()}


def paths(value, prefix=""):
    if isinstance(value, dict | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from paths(item, f"{prefix}{key}/")
    else:
        yield prefix[:-1], np.asarray(value)


ARRAYS = st.sampled_from([X, X[:2], X.T, X.astype(">f8"), torch.from_numpy(X).T, torch.arange(3), X[0] > 2])
TREES = st.recursive(
    ARRAYS,
    lambda inner: st.dictionaries(st.sampled_from(["a", "é b", 7]), inner, min_size=1) | st.tuples(inner, inner),
    max_leaves=5,
)


@given(st.sampled_from(list(SAVERS)), TREES)
def test_each_array_is_found_under_its_path(form, tree):
    np.testing.assert_equal(read(SAVERS[form]({"top": tree})), dict(paths({"top": tree})))


@each_format
def test_a_list_of_dicts_is_stacked(save):
    steps = [{"obs": {"q": torch.from_numpy(row)}, "reward": int(row[0]) or 0.5, "task": "lift"} for row in X[:3]]
    file = opened(save(steps))
    np.testing.assert_equal(read(save(steps)), {"obs/q": X[:3], "reward": [0.5, 6, 12]})
    np.testing.assert_equal(file.tensor("obs/q").read(((1, 3), (2, 4))), X[1:3, 2:4])
    assert file.tensor("reward").counts_rows
    assert file.unread()["task"].reason == "text"


@pytest.mark.parametrize(
    ("last", "cause"), [({"a": X[0, :2]}, r"item 2 has shape \[2\]"), ({"b": 1}, "item 2 has no array for it")]
)
def test_a_list_that_cannot_be_stacked_is_named_and_keeps_its_items(last, cause):
    file = opened(pickle.dumps([{"a": X[0]}, {"a": X[1]}, last]))
    with pytest.raises(DataError, match=cause):
        file.tensor("a")
    np.testing.assert_equal(file.tensor("1/a").read(), X[1])


@each_format
def test_what_is_no_array_is_listed(save):
    loop = {"x": X}
    loop |= {"loop": loop, "caption": "a cat", "jpeg": b"\xff" * 2000, "mask": None, "rate": 50, "waves": X * 1j}
    file = opened(save(loop))
    assert list(file.fields()) == ["x"]
    assert {name: entry.holds_numbers for name, entry in file.unread().items()} == {
        **dict.fromkeys(["loop", "caption", "jpeg", "mask", "rate"], False),
        "waves": True,
    }


Pair = collections.namedtuple("Pair", "first second")


def test_arrays_inside_objects():
    value = {"args": argparse.Namespace(w=X), "pair": Pair(X, "a"), "recent": collections.deque([X]), "a/b": X}
    assert list(read(pickle.dumps(value | {"a": {"b": X}}))) == ["args/w", "pair/0", "recent/0", "a/b", "a/b#2"]


def test_objects_in_an_npz():
    content = saved(lambda file: np.savez(file, x=X, extra={"deep": {"y": X + 1}}))
    np.testing.assert_equal(read(content), {"x": X, "extra/deep/y": X + 1})


@pytest.mark.parametrize("form", ["pt", "legacy"])
def test_the_only_tensor_on_top_needs_no_key(form):
    content = SAVERS[form]({"latent": torch.ones(2), "size": [64, 64], "meta": {"crop": torch.zeros(4)}})
    assert opened(content).only_key() == "latent"


@each_format
def test_no_code_is_run(save, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    np.testing.assert_equal(read(save({"trap": Trap(), "x": X})), {"x": X})
    assert not (tmp_path / "made").exists()


def test_an_index_has_no_arrays():
    assert not opened(pickle.dumps({5: (0, 3), 9: (3, 1)})).fields()


def test_gzip_in_several_streams_and_through_scratch_space(monkeypatch):
    monkeypatch.setattr(gzipped, "_IN_MEMORY", 100)
    content = saved(lambda file: np.save(file, X))
    np.testing.assert_equal(read(gzip.compress(content[:999]) + gzip.compress(content[999:])), {"": X})


def test_limits(monkeypatch):
    deep = shared = {"x": X}
    for _ in range(101):
        deep = {"a": deep}
    for _ in range(60):
        shared = {"a": shared, "b": shared}
    monkeypatch.setattr(limits, "FIELDS", 1000)
    monkeypatch.setattr(limits, "INFLATION_FLOOR", 0)
    causes = {
        "nested too deeply": pickle.dumps(deep),
        "too many entries": pickle.dumps(shared),
        "a path in it": pickle.dumps({"a" * 1000: {"x": X}}),
        "1,000 times": gzip.compress(saved(lambda file: np.save(file, np.zeros(2 << 20)))),
        "gzipped twice": gzip.compress(SAVERS["gzip"](X)),
    }
    for cause, content in causes.items():
        with pytest.raises(DataError, match=cause):
            read(content)


@pytest.mark.parametrize("form", ["pt", "legacy"])
def test_a_list_of_episodes_of_different_lengths_gives_all_their_rows(form):
    parts = [torch.from_numpy(X[start:stop]) for start, stop in ((0, 9), (9, 9), (9, 40), (40, 100))]
    episodes = [{"actions": part, "rewards": part[:, 0].tolist(), "goal": part.new_ones(3)} for part in parts]
    fields = opened(SAVERS[form](episodes)).fields()
    assert (fields["actions"].shape, fields["goal"].shape) == ((100, 6), (4, 3))
    assert np.array_equal(fields["actions"].read(), X)
    assert np.array_equal(fields["actions"].read(((5, 45), (2, 4))), X[5:45, 2:4])
    rewards = opened(SAVERS[form](episodes[2:])).fields()["rewards"]
    assert rewards.read(((30, 33),)).tolist() == X[39:42, 0].tolist()
