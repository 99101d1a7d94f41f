"""The examples in docs/schema.md do what the page says."""

import json
import re
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest

import tensormill
from tensormill.loading import PackedDataset

EXAMPLES = re.findall(r"```json\n(.*?)```", (Path(__file__).parents[2] / "docs/schema.md").read_text(), re.DOTALL)


def save(path, *shape):
    Path(path).parent.mkdir(exist_ok=True)
    np.save(path, np.ones(shape, np.float32))


def fields():
    for name in ("f0/001", "f0/002", "rms/001", "rms/002"):
        save(f"in/{name}.npy", 5)


def classes():
    for name in ("cats/001", "cats/002", "dogs/001"):
        save(f"in/{name}.npy", 4, 2, 3)


def entries():
    np.savez("in/shard0.npz", ann=np.ones((3, 80)), bob=np.ones((4, 80)))


def label_table():
    save("in/0.npy", 4, 2, 3), save("in/1.npy", 4, 2, 3)
    Path("in/labels.csv").write_text("id,image,species\n0,1.jpg,crow\n1,0.jpg,wren\n")


def column_of_bytes():
    blobs = [np.ones((4, 8, 8), np.float16).tobytes()] * 3
    pyarrow.parquet.write_table(pyarrow.table({"blob": blobs}), "in/0.parquet")


# Each example's input, its statistics' rows and dimensions, and its pack's samples and targets.
RESULTS = [
    (fields, (10, 1), 2, None),
    (classes, (18, 4), 3, [0, 0, 1]),
    (entries, (7, 80), 2, None),
    (label_table, (12, 4), 2, [1, 0]),
    (column_of_bytes, (192, 4), 3, None),
]


@pytest.mark.parametrize(
    ("example", "result"), list(zip(EXAMPLES, RESULTS, strict=True)), ids=[result[0].__name__ for result in RESULTS]
)
def test_example(example, result):
    write, size, samples, targets = result
    Path("in").mkdir()
    write()
    Path("schema.json").write_text(example)
    [dataset] = tensormill.inspect("in", schema="schema.json")["inputs"][0]["datasets"]
    assert dataset["problems"] == dataset["doubts"] == []
    assert dataset["companions"] == Path("in/labels.csv").exists()
    for step in (tensormill.validate, tensormill.stats, tensormill.pack):
        step("in", step.__name__, schema="schema.json", workers=1, no_report=True)
    stats, pack = json.loads(Path("stats/stats.json").read_text()), PackedDataset("pack")
    assert ((stats["rows"], stats["dims"]), len(pack)) == (size, samples)
    if targets:
        assert list(pack.targets) == targets
