"""Packing small files, and adding 1% to a pack while a trainer reads it."""

import os
import shutil
import subprocess
from pathlib import Path

from benchmarks.harness import Bench, function, measure, tensormill
from benchmarks.validate import class_folders

_MOST_WRITTEN = 0.03


def speed(bench: Bench) -> None:
    files = bench.scaled(50_000)
    data = bench.dataset(class_folders, files, 32)
    command = tensormill("pack", data, "--split", "train", "--out", bench.out, "--workers", 1)
    bench.compare(f"pack: {files:,} .npz files of [8, 32, 32] in class folders", {"tensormill, 1 worker": command})


def train(pack: str) -> None:
    """Says when the pack is open, and reads epochs until its input ends, and once more. Every sample is checked."""
    import select
    import sys

    from torch.utils.data import DataLoader

    from tensormill.loading import PackedDataset

    dataset = PackedDataset(pack)
    print(flush=True)
    is_last = False
    while not is_last:
        is_last = bool(select.select([sys.stdin], [], [], 0)[0])
        batches = DataLoader(dataset, 256, shuffle=True, collate_fn=dataset.collate)
        assert sum(len(targets) for _, targets in batches) == len(dataset.names)


def _files(folder: Path) -> set[tuple[int, int, int]]:
    return {(stat.st_ino, stat.st_ctime_ns, stat.st_size) for stat in map(os.stat, folder.iterdir())}


def more(bench: Bench) -> None:
    data = bench.dataset(class_folders, bench.scaled(50_000, 200), 32)
    shutil.rmtree(bench.out, ignore_errors=True)
    command = tensormill("pack", data, "--split", "train", "--out", bench.out, "--workers", 1)
    first, before = measure(command), _files(bench.out)
    old = sorted(data.glob("train/*/*.npz"))
    added = [Path(shutil.copy(path, path.with_stem(f"{path.stem}_more"))) for path in old[::100]]
    try:
        with subprocess.Popen(function(train, bench.out), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as trainer:
            assert trainer.stdout
            trainer.stdout.readline()
            second = measure(command)
            trainer.communicate()
    finally:
        for path in added:
            path.unlink()
    written, whole = (sum(size for _, _, size in files) for files in (_files(bench.out) - before, before))
    print(f"\npack: {len(old):,} files, and then {len(added):,} more while a trainer reads")
    print(f"  {first.seconds:.2f} s for {whole / 2**20:,.1f} MiB, and then {second.seconds:.2f} s", end=" ")
    print(f"for {written / 2**20:,.1f} MiB, which is {written / whole:.2%}")
    if trainer.returncode or written > _MOST_WRITTEN * whole:
        raise SystemExit(f"The trainer failed, or over {_MOST_WRITTEN:.0%} of the pack was written.")
