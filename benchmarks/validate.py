"""Validation against a loop over numpy.load."""

from pathlib import Path

from benchmarks.harness import Bench, Command, function, tensormill


def class_folders(folder: str, files: int, side: int) -> None:
    import numpy as np

    random, classes = np.random.default_rng(0), min(1000, files)
    for index in range(files):
        path = Path(folder, "train", f"n{index % classes:08d}", f"image_{index:08d}.npz")
        if index < classes:
            path.parent.mkdir(parents=True)
        latent, label = random.standard_normal((8, side, side), np.float32), np.int32(index % classes)
        np.savez(path, vae_output=latent, label=label, src_path=f"{path.stem}.JPEG", dest_path=str(path))


def original(folder: str) -> None:
    import numpy as np

    for path in sorted(Path(folder).rglob("*.npz")):
        with np.load(path) as sample:
            latent = sample["vae_output"]
        if latent.shape != (8, 32, 32) or not np.isfinite(latent).all():
            raise ValueError(path)


def _ours(bench: Bench, data: Path, workers: int = 1) -> Command:
    return tensormill("validate", data, "--out", bench.out, "--workers", workers, "--no-report")


def speed(bench: Bench) -> None:
    files = bench.scaled(50_000)
    data = bench.dataset(class_folders, files, 32)
    baselines = {"numpy.load, shape and finite checks": function(original, data)}
    commands = {
        "tensormill, 1 worker": _ours(bench, data),
        "tensormill, 2 workers": _ours(bench, data, 2),
    }
    bench.compare(f"validate: {files:,} .npz files of [8, 32, 32]", commands, baselines)


def growth(bench: Bench) -> None:
    for files in (bench.scaled(130_000), bench.scaled(1_300_000)):
        data = bench.dataset(class_folders, files, 2)
        bench.compare(
            f"validate: {files:,} .npz files of [8, 2, 2]", {"tensormill, 1 worker": _ours(bench, data)}, repeat=1
        )
