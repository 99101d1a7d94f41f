"""k-means, labelling included, against faiss as wav2vec-U sets it and MiniBatchKMeans as HuBERT does."""

import subprocess
from pathlib import Path

from benchmarks.harness import Bench, Command, function, tensormill
from benchmarks.tokens import ROWS, tokens


def _save(folder: str, out: str, centroids, labels) -> None:
    import numpy as np

    Path(out).mkdir(parents=True, exist_ok=True)
    np.save(f"{out}/centroids.npy", centroids)
    ends = np.loadtxt(f"{folder}/train.lengths", np.int64).cumsum()[:-1]
    Path(out, "train.km").write_text("".join(" ".join(map(str, ids.tolist())) + "\n" for ids in np.split(labels, ends)))


def with_faiss(folder: str, out: str, clusters: int) -> None:
    import faiss
    import numpy as np

    rows = np.load(f"{folder}/train.npy")
    model = faiss.Kmeans(rows.shape[1], clusters, niter=50, nredo=3, max_points_per_centroid=len(rows))
    model.train(rows)
    _save(folder, out, model.centroids, model.index.search(rows, 1)[1][:, 0])


def with_scikit_learn(folder: str, out: str, clusters: int) -> None:
    import numpy as np
    from sklearn.cluster import MiniBatchKMeans

    rows = np.load(f"{folder}/train.npy")
    model = MiniBatchKMeans(
        clusters,
        init="k-means++",
        max_iter=100,
        batch_size=10_000,
        compute_labels=False,
        tol=0.0,
        max_no_improvement=100,
        n_init=20,
        reassignment_ratio=0.0,
        random_state=0,
    ).fit(rows)
    _save(folder, out, model.cluster_centers_, model.predict(rows))


def distortion(folder: str, out: str, name: str) -> None:
    """From the files that were written, in float64."""
    import numpy as np

    rows, centroids = np.load(f"{folder}/train.npy", mmap_mode="r"), np.load(f"{out}/centroids.npy").astype(np.float64)
    labels = np.array(Path(out, "train.km").read_text().split(), np.int64)
    blocks = (slice(start, start + 4096) for start in range(0, len(rows), 4096))
    total = sum(np.square(rows[block] - centroids[labels[block]]).sum() for block in blocks)
    print(f"  {name:48}{total / len(rows):9.3f} mean squared distance", flush=True)


def _compare(bench: Bench, clusters: int, devices: list[str], with_peers: bool) -> None:
    """The peers take minutes, so each command runs once, into a folder of its own."""
    rows = bench.scaled(ROWS, 20 * clusters)
    data = bench.dataset(tokens, rows)
    kept = bench.folder / "kmeans"
    outs: dict[str, Path] = {}

    def out(name: str) -> Path:
        return outs.setdefault(name, kept / f"{len(outs)}")

    peers = {"faiss, as wav2vec-U sets it": with_faiss, "MiniBatchKMeans, as HuBERT sets it": with_scikit_learn}
    wanted = peers.items() if with_peers and bench.with_baselines else ()
    baselines = {name: function(peer, data, out(name), clusters) for name, peer in wanted}
    ours: dict[str, Command] = {}
    for device in devices:
        name = f"tensormill on {device}"
        options = "--clusters", clusters, "--device", device, "--no-report"
        ours[name] = tensormill("kmeans", data, "--out", bench.out / "ours", *options)
    bench.compare(f"kmeans: {rows:,} token embeddings, 384 wide, {clusters} clusters", ours, baselines, repeat=1)
    outs[name] = bench.out / "ours"  # Only the last command's output is still there.
    for name, folder in outs.items():
        subprocess.run(function(distortion, data, folder, name), check=True)


def speed(bench: Bench) -> None:
    _compare(bench, 128, ["cpu"], with_peers=True)


def large(bench: Bench) -> None:
    _compare(bench, 500, ["cpu"], with_peers=True)


def cuda(bench: Bench) -> None:
    for clusters in (128, 500):
        _compare(bench, clusters, ["cpu", "cuda"], with_peers=False)
