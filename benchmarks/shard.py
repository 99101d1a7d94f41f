"""Sharding against the algorithm of COIL's sharding.py."""

import pickle
from collections import defaultdict
from pathlib import Path

from benchmarks.harness import Bench, Command, function, tensormill

VOCABULARY = 30_522


def splits(folder: str, count: int, documents: int) -> None:
    import numpy as np

    random = np.random.default_rng(0)
    zipf = 1 / np.arange(1, VOCABULARY + 1)
    for number in range(count):
        split = Path(folder, f"split{number:02d}")
        split.mkdir()
        ids = np.arange(documents) + number * documents
        tokens = random.choice(VOCABULARY, documents * 60, p=zipf / zipf.sum())
        seen, first, inverse, counts = np.unique(tokens, return_index=True, return_inverse=True, return_counts=True)
        order = np.argsort(first)
        spans = zip((np.cumsum(counts[order]) - counts[order]).tolist(), counts[order].tolist(), strict=True)
        (split / "offsets.pkl").write_bytes(pickle.dumps(dict(zip(seen[order].tolist(), spans, strict=True))))
        np.save(split / "tok_pids.npy", np.repeat(ids, 60)[np.argsort(first[inverse], kind="stable")])
        np.save(split / "tok_reps.npy", random.random((len(tokens), 32), np.float32).astype(np.float16))
        np.save(split / "cls_pids.npy", ids)
        np.save(split / "cls_reps.npy", random.random((documents, 768), np.float32).astype(np.float16))


def original(folder: str, out: str) -> None:
    """Load the splits whole, concatenate per token, and build the maps posting by posting. It does not flush."""
    import numpy as np
    import torch

    vectors, owners, cls_reps, cls_ids = defaultdict(list), defaultdict(list), [], []
    for split in sorted(Path(folder).iterdir()):
        reps, pids = np.load(split / "tok_reps.npy"), np.load(split / "tok_pids.npy")
        for token, (start, count) in pickle.loads((split / "offsets.pkl").read_bytes()).items():
            vectors[token].append(reps[start : start + count])
            owners[token].append(pids[start : start + count])
        cls_reps.append(np.load(split / "cls_reps.npy"))
        cls_ids.append(np.load(split / "cls_pids.npy"))
    ids = np.concatenate(cls_ids)
    row_of = {document: row for row, document in enumerate(ids)}
    within, rows = {}, {}
    for token, parts in owners.items():
        runs, documents, last = [], [], None
        for document in np.concatenate(parts):
            if document != last:
                documents.append(row_of[document])
                last = document
            runs.append(len(documents) - 1)
        within[token], rows[token] = torch.tensor(runs), torch.tensor(documents)
    torch.save(
        {token: torch.from_numpy(np.concatenate(parts)) for token, parts in vectors.items()},
        f"{out}/tok_reps.pt",
    )
    torch.save(within, f"{out}/ivl_scatter_maps.pt")
    torch.save(rows, f"{out}/shard_scatter_maps.pt")
    torch.save(torch.from_numpy(np.concatenate(cls_reps)), f"{out}/cls_reps.pt")
    torch.save(torch.from_numpy(ids), f"{out}/cls_ex_ids.pt")


def _ours(bench: Bench, data: Path, *options: object) -> Command:
    return tensormill("shard", data, "--shards", 1, "--out", bench.out, "--no-report", *options)


def speed(bench: Bench) -> None:
    documents = bench.scaled(25_000)
    data = bench.dataset(splits, 10, documents)
    baselines = {"original algorithm, not flushed": function(original, data, bench.out)}
    commands = {
        "flat": _ours(bench, data, "--shard-id", 0),
        "flat, and verified": _ours(bench, data),
        ".pt": _ours(bench, data, "--shard-id", 0, "--use-torch"),
        ".pt, and verified": _ours(bench, data, "--use-torch"),
    }
    bench.compare(f"shard: 10 splits of {documents:,} documents into one shard", commands, baselines)


def growth(bench: Bench) -> None:
    documents = bench.scaled(25_000)
    for count in (10, 100):
        data = bench.dataset(splits, count, documents)
        title = f"shard: {count} splits of {documents:,} documents into one shard"
        bench.compare(title, {"flat, and verified": _ours(bench, data)}, repeat=1)
