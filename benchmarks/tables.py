"""Statistics of Parquet, Arrow and HDF5 files: the speed on many small ones, and the memory on one huge one."""

import json
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench, function, tensormill

FEATURES = ("observation.state", "action")
EPISODE_ROWS, EPISODE_WIDTH = 500, 32
WIDTH = 256
HUGE = ("parquet", "arrow", "feather", "hdf5", "hdf5-chunked", "hdf5-by-column")


def _lists(rows: Any) -> Any:
    import numpy as np
    import pyarrow

    offsets = np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32)
    return pyarrow.ListArray.from_arrays(offsets, rows.ravel())


def episodes(folder: str, count: int, dtype: str, width: int = EPISODE_WIDTH) -> None:
    """A LeRobot dataset of version 2."""
    import numpy as np
    import pyarrow.parquet

    random, frames = np.random.default_rng(0), np.arange(EPISODE_ROWS)
    for number in range(count):
        columns = {name: _lists(random.normal(size=(EPISODE_ROWS, width)).astype(dtype)) for name in FEATURES}
        columns["timestamp"] = (frames / 30).astype("float32")
        columns["frame_index"], columns["index"] = frames, frames + number * EPISODE_ROWS
        columns["episode_index"], columns["task_index"] = np.full(EPISODE_ROWS, number), np.zeros_like(frames)
        path = Path(folder, f"data/chunk-{number // 1000:03}/episode_{number:06}.parquet")
        path.parent.mkdir(parents=True, exist_ok=True)
        pyarrow.parquet.write_table(pyarrow.table(columns), path)
    features = {name: {"dtype": dtype, "shape": [width], "names": None} for name in FEATURES}
    Path(folder, "meta").mkdir()
    Path(folder, "meta/info.json").write_text(json.dumps({"codebase_version": "v2.1", "features": features}))


def in_memory(folder: str, as_dataset: bool) -> None:
    """Reads every file, either file by file or as one pyarrow dataset."""
    import numpy as np
    import pyarrow.parquet

    if as_dataset:
        table = pyarrow.parquet.read_table(f"{folder}/data")
    else:
        paths = sorted(Path(folder).rglob("*.parquet"))
        table = pyarrow.concat_tables([pyarrow.parquet.read_table(path) for path in paths])
    for name in FEATURES:
        values = table[name].combine_chunks().flatten().to_numpy().reshape(-1, EPISODE_WIDTH)
        print(np.quantile(values, [0.01, 0.5, 0.99], axis=0))


def huge(folder: str, form: str, rows: int) -> None:
    """One row group, one record batch or one dataset. Writing it takes up to three times its size in memory."""
    import h5py
    import numpy as np
    import pyarrow.feather
    import pyarrow.parquet

    values = np.random.default_rng(0).random((rows, WIDTH), np.float32)
    if form == "parquet":
        pyarrow.parquet.write_table(pyarrow.table({"x": _lists(values)}), f"{folder}/x.parquet", row_group_size=rows)
    elif form in ("arrow", "feather"):
        table, compression = pyarrow.table({"x": _lists(values)}), "lz4" if form == "feather" else "uncompressed"
        pyarrow.feather.write_feather(table, f"{folder}/x.{form}", compression=compression, chunksize=rows)
    else:
        options = {
            "hdf5": {},
            "hdf5-chunked": {"chunks": True, "compression": "lzf", "shuffle": True},
            "hdf5-by-column": {"chunks": (rows, 1), "compression": "lzf"},
        }
        with h5py.File(f"{folder}/x.h5", "w") as file:
            file.create_dataset("x", data=values, **options[form])


def speed(bench: Bench) -> None:
    count = bench.scaled(2000)
    keys = [f"--key={name}" for name in FEATURES]
    for dtype in ("float32", "float64"):
        data = bench.dataset(episodes, count, dtype)
        baselines = {
            "pyarrow file by file, numpy.quantile": function(in_memory, data, False),
            "pyarrow as one dataset, numpy.quantile": function(in_memory, data, True),
        }
        ours = {"tensormill, 1 worker": tensormill("stats", data, *keys, "--out", bench.out, "--workers=1")}
        bench.compare(f"{count:,} LeRobot episodes of {EPISODE_ROWS} rows, two {dtype} features", ours, baselines)


def memory(bench: Bench) -> None:
    rows = bench.scaled(4_000_000)
    for form in HUGE:
        data = bench.dataset(huge, form, rows)
        ours = {"tensormill, 1 worker": tensormill("stats", data, "--out", bench.out, "--workers=1", "--no-report")}
        bench.compare(f"{form}: one file of {rows * WIDTH * 4 / 1e9:.1f} GB", ours, repeat=1)
