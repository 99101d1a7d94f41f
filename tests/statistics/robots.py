"""Small LeRobot datasets, and chunks of actions in plain numpy."""

import json

import numpy as np

from tests.support import mixed
from tests.support.mixed import noise

STATE = "observation.state"


def episodes(lengths=(7, 2, 12, 5), width=3):
    return [
        {STATE: noise(rows, width, seed=n + 1), "action": noise(rows, width, seed=n + 101)}
        for n, rows in enumerate(lengths)
    ]


def write(root, recorded, per_file=1, info=None, meta=None):
    """In layout 3. `meta` has more files for that folder, as JSON."""
    features = {name: {"dtype": "float32", "shape": [values.shape[1]]} for name, values in recorded[0].items()}
    features |= {"episode_index": {"dtype": "int64", "shape": [1]}, "camera": {"dtype": "video", "shape": [2, 2, 3]}}
    numbers, lengths = np.arange(len(recorded)), np.array([len(episode["action"]) for episode in recorded])
    files = {f"meta/{name}": json.dumps(content).encode() for name, content in (meta or {}).items()}
    files["meta/info.json"] = json.dumps({"codebase_version": "v3.0", "features": features, **(info or {})}).encode()
    places = {"data/chunk_index": 0 * numbers, "data/file_index": numbers // per_file}
    files["meta/episodes/chunk-000/file-000.parquet"] = {"episode_index": numbers, "length": lengths, **places}
    for first in range(0, len(recorded), per_file):
        own, name = slice(first, first + per_file), f"data/chunk-000/file-{first // per_file:03}.parquet"
        if not (root / name).exists():
            files[name] = {key: np.vstack([episode[key] for episode in recorded[own]]) for key in recorded[0]}
            files[name]["episode_index"] = np.repeat(numbers[own], lengths[own])
    return mixed.write(root, files)


def chunks(actions, horizon, state=None, dims=()):
    """`[frames, horizon, dimensions]`"""
    result = actions[np.minimum(np.arange(len(actions))[:, None] + np.arange(horizon), len(actions) - 1)]
    for dim in dims:
        result[:, :, dim] -= state[:, None, dim]
    return result


def chunk_rows(recorded, horizon, dims=()):
    return mixed.rows_of([chunks(episode["action"], horizon, episode[STATE], dims) for episode in recorded])
