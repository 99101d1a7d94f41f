"""Statistics of relative chunks of actions, beside building the chunks in numpy."""

from pathlib import Path

from benchmarks.harness import Bench, function, tensormill
from benchmarks.tables import EPISODE_ROWS, episodes

HORIZON, WIDTH = 50, 14
"""Those of openpi's configs for ALOHA."""
STATE, ACTION = "observation.state", "action"


def in_memory(folder: str) -> None:
    """It holds every chunk, 2.8 GB at full size, and lets numpy.quantile reorder them in place."""
    import numpy as np
    import pyarrow.parquet

    paths = sorted(Path(folder).rglob("*.parquet"))
    steps = np.minimum(np.arange(EPISODE_ROWS)[:, None] + np.arange(HORIZON), EPISODE_ROWS - 1)
    chunks = np.empty((len(paths), EPISODE_ROWS, HORIZON, WIDTH), np.float32)
    for path, own in zip(paths, chunks, strict=True):
        table = pyarrow.parquet.ParquetFile(path).read([STATE, ACTION])
        state, actions = (column.combine_chunks().flatten().to_numpy().reshape(-1, WIDTH) for column in table.columns)
        np.subtract(actions[steps], state[:, None], out=own)
    print(np.quantile(chunks.reshape(-1, WIDTH), [0.01, 0.99], axis=0, overwrite_input=True))


def speed(bench: Bench) -> None:
    count = bench.scaled(2000)
    data = bench.dataset(episodes, count, "float32", WIDTH)
    view = [f"--horizon={HORIZON}", f"--relative-to={STATE}", "--export=openpi"]
    ours = {"tensormill, 1 worker": tensormill("stats", data, *view, "--out", bench.out, "--workers=1")}
    title = f"{count:,} LeRobot episodes of {EPISODE_ROWS} frames and {WIDTH} dimensions, with a horizon of {HORIZON}"
    bench.compare(title, ours, {"chunks in numpy, numpy.quantile": function(in_memory, data)})
    written = sum(path.stat().st_size for path in bench.out.rglob("*") if path.is_file())
    print(f"  The outputs take {written / 1e6:.1f} MB, and the chunks would take ", end="")
    print(f"{count * EPISODE_ROWS * HORIZON * WIDTH * 4 / 1e6:,.0f} MB.")
