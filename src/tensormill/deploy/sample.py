"""Small synthetic datasets, for the demo and the manual's examples."""

import io
import json
import pickle
from collections.abc import Iterator

import numpy as np

from tensormill import storage
from tensormill.formats.dtypes import Array

_Files = Iterator[tuple[str, bytes]]


def write(root: str) -> None:
    """Files that exist are left alone, so that a second demo finds its work done."""
    store, random = storage.at(root), np.random.default_rng(0)
    for files in (_latents, _speech, _index, _caches, _robots):
        for name, data in files(random):
            if store.stat(f"{root}/{name}") is None:
                store.write(f"{root}/{name}", data)


def _npy(array: Array) -> bytes:
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def _latents(random: np.random.Generator) -> _Files:
    for split, count in (("train", 6), ("val", 2)):
        for label, name in enumerate(("circles", "squares", "stripes")):
            for index in range(count):
                latent = random.normal([0.2 * label] * 4 + [-4] * 4, [1] * 4 + [0.5] * 4, (8, 8, 8)).T.astype(
                    np.float32
                )
                for root, values in (("plain", latent), ("flipped", latent[..., ::-1])):
                    np.savez(stream := io.BytesIO(), vae_output=values, label=np.int32(label))
                    yield f"latents/{root}/{split}/{name}/{index}.npz", stream.getvalue()


def _speech(random: np.random.Generator) -> _Files:
    lengths = random.integers(20, 120, 60)
    frames = random.normal(np.sin(np.arange(48) / 5), 1, (lengths.sum(), 48)).astype(np.float32)
    frames[:, 7] = 1.569 + frames[:, 7] / 1e4  # Two flaws for the report to find.
    frames[100, 30] = 400
    yield "speech/train.npy", _npy(frames)
    yield "speech/train.lengths", "".join(f"{length}\n" for length in lengths).encode()
    yield (
        "speech/train.tsv",
        "".join(["audio\n", *(f"{i}.wav\t{320 * n}\n" for i, n in enumerate(lengths))]).encode(),
    )


def _index(random: np.random.Generator) -> _Files:
    for split in range(4):
        ids, tokens = np.arange(25) + 25 * split, np.minimum(random.zipf(1.3, 25 * 20), 500)
        seen, counts = np.unique(tokens, return_counts=True)
        spans = zip((np.cumsum(counts) - counts).tolist(), counts.tolist(), strict=True)
        arrays: dict[str, Array] = {
            "cls_reps": random.normal(size=(25, 16)).astype(np.float16),
            "cls_pids": ids,
            "tok_reps": random.normal(size=(len(tokens), 8)).astype(np.float16),
            "tok_pids": np.repeat(ids, 20)[np.argsort(tokens, kind="stable")],
        }
        yield from ((f"index/split{split:02d}/{name}.npy", _npy(array)) for name, array in arrays.items())
        yield (
            f"index/split{split:02d}/offsets.pkl",
            pickle.dumps(dict(zip(seen.tolist(), spans, strict=True))),
        )


def _caches(random: np.random.Generator) -> _Files:
    """Two text-to-image caches, with three aspect buckets and captions of varying length."""
    for name, count in (("photos", 24), ("drawings", 12)):
        for index in range(count):
            height, width = [(8, 8), (6, 10), (10, 6)][index % 3]
            latents = random.normal(0, 5.5, (4, height, width)).astype(np.float16)
            text = random.normal(size=(random.integers(3, 10), 16)).astype(np.float16)
            np.savez(stream := io.BytesIO(), latents=latents, text=text)
            yield f"cache/{name}/{index:03d}.npz", stream.getvalue()


def _robots(random: np.random.Generator) -> _Files:
    """Two days of a robot arm's episodes, in LeRobot's layout. On the second, the elbow's sensor has slipped."""
    import pyarrow
    import pyarrow.parquet

    joints = ["shoulder", "elbow", "wrist", "gripper"]
    feature = {"dtype": "float32", "shape": [len(joints)], "names": joints}
    features = {"observation.state": feature, "action": feature}
    info = {"codebase_version": "v2.1", "total_episodes": 4, "total_frames": 400, "features": features}
    lines = [json.dumps({"episode_index": episode, "length": 100}) + "\n" for episode in range(4)]
    for day, slip in (("monday", 0), ("tuesday", 2)):
        yield f"robot/{day}/meta/info.json", json.dumps(info).encode()
        yield f"robot/{day}/meta/episodes.jsonl", "".join(lines).encode()
        for episode in range(4):
            state = random.normal([0, slip, 0, 0], 1, (100, len(joints))).astype(np.float32)
            action = random.normal(0, 0.1, state.shape).astype(np.float32)
            table = pyarrow.table({"observation.state": list(state), "action": list(action)})
            pyarrow.parquet.write_table(table, stream := io.BytesIO())
            yield f"robot/{day}/data/chunk-000/episode_{episode:06d}.parquet", stream.getvalue()
