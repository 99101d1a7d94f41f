"""Validation against a loop over numpy.load, and what a rerun reads."""

import shutil
import subprocess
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


def recordings(folder: str, files: int) -> None:
    """Many shapes, so that judging the files costs as much as it can."""
    import numpy as np

    random = np.random.default_rng(0)
    for index in range(files):
        frames = random.standard_normal((random.integers(20, 400), 32), np.float32)
        np.save(Path(folder, f"utterance_{index:08d}.npy"), frames)


def batches(folder: str, rows: int, width: int) -> None:
    import numpy as np

    random = np.random.default_rng(0)
    for index in range(8):
        np.save(Path(folder, f"{index}.npy"), random.standard_normal((rows // 8, width), np.float32))


def robot(folder: str, episodes: int) -> None:
    """LeRobot's layout 3, with episodes of 500 frames in one file."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    random, numbers, frames = np.random.default_rng(0), np.arange(episodes), np.tile(np.arange(500), episodes)
    columns = {"timestamp": np.float32(frames / 30), "frame_index": frames, "episode_index": numbers.repeat(500)}
    for name in ("action", "observation.state"):
        columns[name] = pa.FixedSizeListArray.from_arrays(random.standard_normal(len(frames) * 14, np.float32), 14)
    listed = {"episode_index": numbers, "length": [500] * episodes}
    listed |= {"data/chunk_index": 0 * numbers, "data/file_index": 0 * numbers}
    for name, table in (("data", columns), ("meta/episodes", listed)):
        Path(folder, name, "chunk-000").mkdir(parents=True)
        pq.write_table(pa.table(table), Path(folder, name, "chunk-000/file-000.parquet"), row_group_size=50_000)
    Path(folder, "meta/info.json").write_text('{"codebase_version": "v3.0", "features": {}}')


def megabytes(folder: str, count: int, first: int = 0, step: int = 1) -> None:
    """Files of 1 MiB. `step` leaves room between their names for later ones."""
    import numpy as np

    Path(folder).mkdir(exist_ok=True)
    values = np.random.default_rng(first).standard_normal((512, 1024), np.float32).astype(np.float16)
    for index in range(first, first + count * step, step):
        values[0, :2] = divmod(index, 1024)
        np.save(Path(folder, f"{index:08d}.npy"), values)


def print_bytes_read(data: str, out: str) -> None:
    """All that a one-worker validation reads, with its own code and work files. It needs Linux."""
    from tensormill import validate

    validate(data, out, workers=1, no_report=True)
    print(Path("/proc/self/io").read_text().split()[1])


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
    data = bench.dataset(recordings, files)
    bench.compare(f"validate: {files:,} .npy files of [20 to 400, 32]", {"tensormill, 1 worker": _ours(bench, data)})


def samples_within_files(bench: Bench) -> None:
    """Each episode and each row is measured for suspects. With --against, this shows what that costs."""
    episodes = bench.scaled(2_000)
    data = bench.dataset(robot, episodes)
    bench.compare(f"validate: {episodes:,} episodes of 500 frames", {"tensormill, 1 worker": _ours(bench, data)})
    for width in (32, 1024):
        rows = bench.scaled(128_000_000 // width, least=64)
        command = [*_ours(bench, bench.dataset(batches, rows, width)), "--batched"]
        bench.compare(f"validate --batched: {rows:,} rows of {width:,}", {"tensormill, 1 worker": command})


def rerun(bench: Bench) -> None:
    print(f"\nvalidate again, with 1% new files among the old\n{'':30}{'MB read':>10}{'of the dataset':>16}")
    for files in (bench.scaled(1_000), bench.scaled(10_000)):
        data = bench.dataset(megabytes, files, 0, 2)
        try:
            shutil.rmtree(bench.out, ignore_errors=True)
            _print_reading("from nothing", data, bench.out)
            subprocess.run(function(megabytes, data, max(1, files // 100), 1, 200), check=True)
            _print_reading("again", data, bench.out)
        finally:
            shutil.rmtree(data)


def _print_reading(name: str, data: Path, out: Path) -> None:
    size = sum(path.stat().st_size for path in data.iterdir())
    read = int(subprocess.check_output(function(print_bytes_read, data, out), stderr=subprocess.DEVNULL).split()[-1])
    print(f"  {f'{size / 1e9:.1f} GB, {name}':28}{read / 1e6:10.0f}{read / size:16.1%}", flush=True)


def growth(bench: Bench) -> None:
    for files in (bench.scaled(130_000), bench.scaled(1_300_000)):
        data = bench.dataset(class_folders, files, 2)
        bench.compare(
            f"validate: {files:,} .npz files of [8, 2, 2]", {"tensormill, 1 worker": _ours(bench, data)}, repeat=1
        )
