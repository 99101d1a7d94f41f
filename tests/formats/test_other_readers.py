"""A format that has no offsets and strides needs only a row in the table of readers."""

import json
import zlib

import numpy as np

import tensormill
from tensormill.formats import opening
from tensormill.formats.container import TensorFile
from tensormill.formats.lazy import LazyArray
from tensormill.loading import PackedDataset
from tests.support import twins

QUICK = {"workers": 1, "no_report": True}


class CompressedRows(LazyArray):
    uri, dtype = "", np.dtype(np.float32)

    def __init__(self, uri, rows):
        self.uri, self._rows, self.shape = uri, rows, (len(rows), 3)

    def read(self, box=None):
        rows, columns = (slice(*ends) for ends in box or [(None,), (None,)])
        inflated = [np.frombuffer(zlib.decompress(bytes.fromhex(row)), self.dtype) for row in self._rows[rows]]
        return np.stack(inflated)[:, columns]


class ToyFile(TensorFile):
    def __init__(self, source):
        self.uri, self._content = source.uri, json.loads(bytes(source.read(3, source.size - 3)))
        self.keys = list(self._content)

    def get(self, key):
        return CompressedRows(self.uri, self._content[key])


def test_every_step_reads_it(tmp_path, monkeypatch):
    reader = opening.Reader((".pt",), lambda lead: lead.startswith(b"TOY"), ToyFile)
    monkeypatch.setattr(opening, "READERS", [*opening.READERS, reader])
    samples = np.random.default_rng(0).normal(size=(2, 40, 3)).astype(np.float32)
    (tmp_path / "in/train/a").mkdir(parents=True)
    for number, sample in enumerate(samples):
        content = {"x": [zlib.compress(row.tobytes()).hex() for row in sample]}
        (tmp_path / f"in/train/a/{number}.pt").write_text("TOY" + json.dumps(content))
    tensormill.validate(tmp_path / "in", tmp_path / "checked", shape=(40, 3), strict=True, **QUICK)
    twins.check_stats(tensormill.stats(tmp_path / "in", tmp_path / "s", unit_size=200, **QUICK), np.vstack(samples))
    packed = PackedDataset(tensormill.pack(tmp_path / "in", tmp_path / "packed", **QUICK))
    assert np.array_equal([latent.numpy() for latent, _ in packed], samples)
