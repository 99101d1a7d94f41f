"""Statistics at sizes that do not fit on a disk: reruns, the work folder, the merge and the planner.

The inputs are hard links to a few files. Each measurement runs in a process of its own, with one worker.
"""

import os
import resource
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench, function
from benchmarks.stats import latents

DISTINCT = 64
DIMS = 4096
FILE_BYTES = 512 * DIMS * 4
UNIT_BYTES = 2 << 30
MODEL_BYTES, MODEL_PODS, PROCESSES = 50e12, 200, 2
FOLD_SHARES = 64
BANDWIDTH = 200e6
"""Assumed for each process that reads from a bucket."""


def _link(folder: Path, first: int, stop: int) -> None:
    originals = sorted(folder.iterdir())[:DISTINCT]
    for index in range(first, stop):
        original = originals[index % len(originals)]
        os.link(original, folder / f"{index:06d}{original.suffix}")


def linked_bfloat16(folder: str, files: int) -> None:
    latents(folder, min(files, DISTINCT), 512, 1024, "bfloat16")
    _link(Path(folder), DISTINCT, files)


def linked_float32(folder: str, files: int) -> None:
    import numpy as np

    random = np.random.default_rng(0)
    scale, centre = random.random(DIMS) + 0.5, random.normal(size=DIMS) / 2
    for index in range(min(files, DISTINCT)):
        np.save(f"{folder}/{index:06d}.npy", (random.normal(size=(512, DIMS)) * scale + centre).astype(np.float32))
    _link(Path(folder), DISTINCT, files)


def _stats(folder: str, out: str) -> None:
    import tensormill

    tensormill.stats(folder, out, workers=1, no_report=True)


def _bytes_of_a_rerun(folder: str, out: str) -> None:
    """All that the process reads, Python's own modules and the saved state included."""
    start = time.perf_counter()
    _stats(folder, out)
    seconds = time.perf_counter() - start
    read = int(Path("/proc/self/io").read_text().split()[1])
    size = sum(path.stat().st_size for path in Path(folder).iterdir())
    print(f"  {size / 1e9:.1f} GB: read {read / 1e6:,.0f} MB, which is {read / size:.2%}, in {seconds:.1f} s")


def rerun(bench: Bench) -> None:
    print("\nstats: a rerun with 1% new files of bfloat16 [512, 1024]", flush=True)
    for files in (bench.scaled(1000), bench.scaled(10_000)):
        data, added = bench.dataset(linked_bfloat16, files), max(1, files // 100)
        shutil.rmtree(bench.out, ignore_errors=True)
        subprocess.run(function(_stats, data, bench.out), check=True)
        _link(data, files, files + added)
        subprocess.run(function(_bytes_of_a_rerun, data, bench.out), check=True)
        shutil.rmtree(data)


def _make_links_differ() -> None:
    """Equal values would be stored once. So each link's low 16 bits are changed as it is read."""
    import numpy as np

    from tensormill.storage import LocalStore

    fetch = LocalStore.fetch

    def changed(store: LocalStore, entry: Any) -> Any:
        data = fetch(store, entry)
        if entry.size != FILE_BYTES + 128 or not entry.uri.endswith(".npy"):
            return data
        words = np.frombuffer(data, np.uint32) ^ np.uint32(int(Path(entry.uri).stem) * 40_503 & 0xFFFF)
        words[:32] = np.frombuffer(data, np.uint32, 32)
        return words.view(np.uint8).data

    LocalStore.fetch = changed


def _size_of(folder: Path) -> int:
    sizes = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                status = os.stat(os.path.join(parent, name))
                sizes[status.st_ino] = status.st_size
    return sum(sizes.values())


@contextmanager
def _peak_size(folder: Path) -> Iterator[list[int]]:
    peak, stop = [0], threading.Event()

    def watch() -> None:
        while not stop.wait(0.01):
            peak[0] = max(peak[0], _size_of(folder))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        stop.set()
        watcher.join()


def _peak_mib() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _work_folder(folder: str, out: str) -> None:
    _make_links_differ()
    size, start = sum(path.stat().st_size for path in Path(folder).iterdir()), time.perf_counter()
    with _peak_size(Path(out, ".tensormill")) as peak:
        _stats(folder, out)
    print(
        f"  {size / 1e9:.1f} GB in {time.perf_counter() - start:.0f} s and {_peak_mib():.0f} MiB: at most "
        f"{peak[0] / 1e6:,.0f} MB, which is {peak[0] / size:.2%}, staged outputs included"
    )


def work(bench: Bench) -> None:
    print(f"\nstats: the work folder, for float32 [512, {DIMS}]", flush=True)
    data = bench.dataset(linked_float32, bench.scaled(round(40e9 / FILE_BYTES)))
    shutil.rmtree(bench.out, ignore_errors=True)
    subprocess.run(function(_work_folder, data, bench.out), check=True)


def _timed(action: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def _model(folder: str, out: str) -> None:
    """Times each task of a run in which every unit has a worker of its own, and multiplies."""
    from tensormill.deploy.warm import warm
    from tensormill.engine import chains
    from tensormill.steps.statistics import count, histogram, merge, quantile_fold, summary, totals
    from tensormill.steps.statistics.declaration import STEP

    warm()
    (job,) = STEP.plan(STEP.settings.checked(inputs=folder, out=out, no_report=True))
    units = range(job.unit_count)
    all_units, workers = MODEL_BYTES * len(units) / job.plan.input_bytes, MODEL_PODS * PROCESSES

    def run_pass(name: str) -> tuple[float, list[chains.Sum]]:
        seconds = 0.0
        for index in units:
            chains._held.clear()
            seconds += _timed(STEP.work, name, job, index)
        return seconds / len(units), chains.sums(job, name, units)

    def run_fold(name: str) -> float:
        return sum(_timed(STEP.work_or_fold, name, job, index) for _, index in STEP.units(name, [job]))

    count_seconds, count_sums = run_pass(count.PASS)
    summary.make(job)
    check_seconds = min(_timed(lambda: list(job.results(count.PASS, summary.found_in, units))) for _ in range(3))
    totals_seconds = run_fold(totals.FOLD)
    fill_seconds, fill_sums = run_pass(histogram.PASS)
    pieces = [each.file.nested(name) for each in fill_sums for name in each.file.names if histogram.PASS in name]
    collected = sum(len(run) for piece in pieces for run in histogram.collected_in(piece)) / len(units)
    del pieces
    count_size, fill_size = (sum(each.entry.size for each in sums) / len(units) for sums in (count_sums, fill_sums))
    finish_seconds = run_fold(quantile_fold.FOLD)
    merge_seconds = _timed(merge.merge, job)
    # Counts take up to twice the bytes as they grow, and a worker starts a new sum when one has grown eightfold.
    sums = workers * (1 + all_units / workers * collected // (6 * fill_size))
    count_bytes = 2 * workers * count_size / FOLD_SHARES
    fill_bytes = (2 * sums * (fill_size - collected) + all_units * collected) / FOLD_SHARES
    unit_bytes = job.plan.input_bytes / len(units)
    print(f"  The passes take {count_seconds:.1f} s and {fill_seconds:.1f} s for a unit of {unit_bytes / 1e9:.1f} GB.")
    for title, per_byte in (("storage as fast as memory", 0), (f"{BANDWIDTH / 1e6:.0f} MB/s a process", 1 / BANDWIDTH)):
        inside = all_units / workers * (count_seconds + fill_seconds + 2 * unit_bytes * per_byte)
        outside = {
            "checking": all_units * check_seconds / len(units),
            "fold one": count_bytes * (totals_seconds / len(units) / count_size + per_byte),
            "fold two": fill_bytes * (finish_seconds / len(units) / fill_size + per_byte),
            "publishing": merge_seconds,
        }
        parts, total = ", ".join(f"{name} {seconds:.0f} s" for name, seconds in outside.items()), sum(outside.values())
        print(f"  With {title}: workers {inside:.0f} s; {parts}; outside the workers {total / (total + inside):.1%}")


def model(bench: Bench) -> None:
    print(f"\nstats: 50 TB of float32 [512, {DIMS}] on {MODEL_PODS} pods, without planning and pod starts", flush=True)
    data = bench.dataset(linked_float32, bench.scaled(4 * (UNIT_BYTES // FILE_BYTES - 2)))
    shutil.rmtree(bench.out, ignore_errors=True)
    subprocess.run(function(_model, data, bench.out), check=True)


def _plan(folder: str, out: str, files: int) -> None:
    """The listing is made up, since ten million inodes are hard to come by. Every name opens the same file."""
    from tensormill.steps.statistics.declaration import STEP
    from tensormill.storage import Entry, LocalStore
    from tensormill.storage.entries import in_order

    real, open_file = LocalStore().children(folder)[0][0], LocalStore.open

    def walk(store: LocalStore, uri: str, also: str | None = None) -> Iterator[Entry]:
        names = (f"{uri}/{number * 2_654_435_761 % 2**32:08x}-{number:09d}_latents.npy" for number in range(files))
        return in_order(Entry(name, real.size, real.version + n * 7_919_123) for n, name in enumerate(names))

    def open_any(store: LocalStore, entry: Entry) -> Any:
        source = open_file(store, real)
        source.uri = entry.uri
        return source

    LocalStore.walk, LocalStore.open = walk, open_any
    seconds = _timed(STEP.plan, STEP.settings.checked(inputs=folder, out=out))
    print(f"  {files:,} files: {seconds:.0f} s, {_peak_mib():.0f} MiB of the pod's 1,536")


def planner(bench: Bench) -> None:
    print("\nstats: planning", flush=True)
    shutil.rmtree(bench.out, ignore_errors=True)
    subprocess.run(function(_plan, bench.dataset(linked_float32, 1), bench.out, bench.scaled(10_000_000)), check=True)
