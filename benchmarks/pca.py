"""PCA, fitted and applied, against faiss as wav2vec-U uses it and against numpy. Both hold all rows in memory."""

from pathlib import Path

from benchmarks.harness import Bench, Command, function, tensormill
from benchmarks.tokens import ROWS, tokens

DIMS = 128


def with_faiss(folder: str, out: str) -> None:
    """It adds up in float32, and does not flush."""
    import faiss
    import numpy as np

    rows = np.load(f"{folder}/train.npy")
    model = faiss.PCAMatrix(rows.shape[1], DIMS)
    model.train(rows)
    np.save(f"{out}/train.npy", model.apply(rows))


def with_numpy(folder: str, out: str) -> None:
    """The same exact covariance as tensormill's. It does not flush."""
    import numpy as np

    rows = np.load(f"{folder}/train.npy")
    matrix = np.linalg.eigh(np.cov(rows, rowvar=False))[1][:, ::-1][:, :DIMS].astype(np.float32)
    np.save(f"{out}/train.npy", rows @ matrix - rows.mean(axis=0) @ matrix)


def _ours(bench: Bench, data: Path, device: str) -> Command:
    return tensormill("pca", data, "--dims", DIMS, "--out", bench.out, "--device", device, "--no-report")


def _title(rows: int) -> str:
    return f"pca: {rows:,} token embeddings, from 384 to {DIMS} dimensions"


def speed(bench: Bench) -> None:
    rows = bench.scaled(ROWS, 1000)
    data = bench.dataset(tokens, rows)
    peers = {"faiss, in float32": with_faiss, "numpy, in float64": with_numpy}
    baselines = {name: function(peer, data, bench.out) for name, peer in peers.items()}
    bench.compare(_title(rows), {"tensormill": _ours(bench, data, "cpu")}, baselines)


def growth(bench: Bench) -> None:
    for rows in (bench.scaled(ROWS, 1000), bench.scaled(10 * ROWS, 1000)):
        data = bench.dataset(tokens, rows)
        bench.compare(_title(rows), {"tensormill": _ours(bench, data, "cpu")}, repeat=1)


def cuda(bench: Bench) -> None:
    rows = bench.scaled(10 * ROWS, 1000)
    data = bench.dataset(tokens, rows)
    bench.compare(_title(rows), {f"tensormill on {device}": _ours(bench, data, device) for device in ("cpu", "cuda")})
