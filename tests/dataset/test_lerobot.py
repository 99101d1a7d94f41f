"""A LeRobot dataset is checked against its own metadata, and its samples are episodes."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tensormill.dataset.dataset import Dataset
from tensormill.dataset.edits import Options
from tensormill.dataset.reader import Reader
from tensormill.engine.records import Record
from tensormill.errors import BadFileError, DataError

ACTIONS = [np.random.default_rng(n).normal(size=(5 + n, 2)).astype("f4") for n in range(5)]
FILES = {
    2: {f"data/chunk-{n // 3:03}/episode_{n:06}.parquet": [n] for n in range(5)},
    3: {
        "data/chunk-000/file-000.parquet": [0, 1],
        "data/chunk-000/file-001.parquet": [2, 3],
        "data/chunk-001/file-000.parquet": [4],
    },
}
LISTS = {2: "meta/episodes.jsonl", 3: "meta/episodes/chunk-000/file-000.parquet"}
both_layouts = pytest.mark.parametrize("layout", [2, 3])


def write_table(path, columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


def write(root, layout, lengths=(5, 6, 7, 8, 9), joints=("elbow", "wrist"), **changes):
    for path, numbers in FILES[layout].items():
        actions = np.concatenate([ACTIONS[n] for n in numbers])
        index = np.repeat(numbers, [len(ACTIONS[n]) for n in numbers])
        extra = {"tokens": [[n] * (1 + row % 3) for row, n in enumerate(index)]}
        write_table(root / path, {"action": list(actions), "episode_index": index} | extra)
    columns = {"episode_index": range(5), "length": lengths}
    if layout == 3:
        write_table(
            root / LISTS[3], columns | {"data/chunk_index": [0, 0, 0, 0, 1], "data/file_index": [0, 0, 1, 1, 0]}
        )
    else:
        (root / "meta").mkdir()
        lines = [json.dumps({"episode_index": n, "length": length}) for n, length in enumerate(lengths)]
        (root / LISTS[2]).write_text("\r\n".join(lines) + "\r\n\r\n", encoding="utf-8-sig")
    features = {
        "action": {"dtype": "float32", "shape": [2], "names": joints},
        "episode_index": {"dtype": "int64", "shape": [1]},
    }
    info = {"codebase_version": f"v{layout}.0", "chunks_size": 3, "features": features}
    (root / "meta/info.json").write_text(
        json.dumps(info | {"total_episodes": 5, "total_frames": sum(lengths)} | changes)
    )
    return root


def problems(root, **options):
    blocked = Dataset([str(root)], Options(**options)).listing.omitted.blocked
    return [str(error).replace(f"{root}/", "") for error in blocked]


def samples(root, fields=("action",)):
    """As a worker gets them, from a reader that went through a plan."""
    dataset, record = Dataset([str(root)], Options()), Record("reader", Reader)
    reader = record.decode(record.encode(dataset.reader(dict.fromkeys(fields, ""))))
    read = {}
    for opened in reader.open_each(list(dataset.listing.files)):
        if isinstance(opened, BadFileError):
            raise opened
        read |= {sample.name: sample.arrays for sample in reader.samples([opened])}
    return read


@both_layouts
@pytest.mark.parametrize("is_listed", [True, False])
def test_samples_are_episodes(tmp_path, layout, is_listed):
    write(tmp_path, layout, **({} if is_listed else {"total_episodes": None, "total_frames": None}))
    if not is_listed:
        (tmp_path / LISTS[layout]).unlink()
    assert problems(tmp_path) == []
    read = samples(tmp_path, ["action", "tokens"])
    assert list(read) == [path + f"#{n}" * (len(held) > 1) for path, held in FILES[layout].items() for n in held]
    for number, arrays in enumerate(read.values()):
        np.testing.assert_array_equal(arrays["action"].read(), ACTIONS[number])
        np.testing.assert_array_equal(arrays["action"].rows(2, 4), ACTIONS[number][2:4])
        assert [cell[0] for cell in arrays["tokens"].cells(0, 99)] == [number] * len(ACTIONS[number])


@both_layouts
def test_a_missing_file_is_named_unless_the_user_left_it_out(tmp_path, layout):
    last = list(FILES[layout])[-1]
    (write(tmp_path, layout) / last).unlink()
    assert [problem.split(",")[0] for problem in problems(tmp_path)] == [f"{last}: it is missing"]
    assert len(problems(tmp_path / "data")) == len(problems(tmp_path, pattern="*.parquet")) == 1
    assert problems(tmp_path, exclude=[last]) == problems(tmp_path, pattern="data/chunk-000/*") == []
    assert problems(tmp_path / "data/chunk-000") == problems(tmp_path / next(iter(FILES[layout]))) == []


@both_layouts
def test_a_file_without_episodes_is_named_and_not_read(tmp_path, layout):
    write_table(write(tmp_path, layout) / "data/chunk-000/old.parquet", {"action": list(ACTIONS[0])})
    [problem] = problems(tmp_path)
    assert problem.startswith("data/chunk-000/old.parquet: the metadata has no episode in it")
    assert len(samples(tmp_path)) == 5


@both_layouts
def test_a_cut_or_absent_list_of_episodes(tmp_path, layout):
    path = write(tmp_path, layout) / LISTS[layout]
    path.write_bytes(path.read_bytes()[:-12])
    [problem] = problems(tmp_path)
    assert problem.startswith(f"{LISTS[layout]}: ")
    path.unlink()
    [problem] = problems(tmp_path)
    assert problem.startswith("meta/info.json: it gives totals")
    assert problems(tmp_path / "data") == []


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"total_frames": 36}, "a total of 36 frames, but the list of episodes in meta/ has 35"),
        ({"total_episodes": 6}, "a total of 6 episodes, but the list of episodes in meta/ has 5"),
        ({"data_path": "data/{file_index.real}.parquet"}, "does not suit its list of episodes"),
    ],
)
def test_a_description_that_disagrees(tmp_path, changes, words):
    [problem] = problems(write(tmp_path, 3, **changes))
    assert words in problem


@pytest.mark.parametrize(
    ("layout", "lengths", "words"),
    [
        (2, (5, 6, 7, 8, 10), "it has 9 rows, but the metadata has 10 frames"),
        (3, (5, 5, 7, 8, 9), "it has 11 rows, but the metadata has 10 frames"),
        (3, (6, 5, 7, 8, 9), "its rows 0 to 4 are episode 0, but the metadata has episode 0 in the rows 0 to 5"),
    ],
)
def test_rows_that_disagree_with_the_lengths(tmp_path, layout, lengths, words):
    with pytest.raises(BadFileError, match=words):
        samples(write(tmp_path, layout, lengths))


def test_the_fields_are_the_features(tmp_path):
    schema = Dataset([str(write(tmp_path / "a", 3))], Options()).schema
    assert [(field.name, field.optional, field.flat, field.names) for field in schema.fields] == [
        ("action", False, False, ("elbow", "wrist")),
        ("episode_index", False, True, ()),
        ("tokens", True, True, ()),
    ]
    wide = {"dtype": "float32", "shape": [3]}
    with pytest.raises(BadFileError, match=r"not \[any, 3\]"):
        samples(write(tmp_path / "b", 3, features={"action": wide}))
    with pytest.raises(BadFileError, match="no key 'state'"):
        samples(write(tmp_path / "c", 3, features={"state": wide}), ["state"])


def test_datasets_must_order_their_joints_alike(tmp_path):
    write(tmp_path / "a", 2), write(tmp_path / "b", 3, joints=("wrist", "elbow"))
    with pytest.raises(DataError, match="Bring them into one order"):
        Dataset([str(tmp_path)], Options())
