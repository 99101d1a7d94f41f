"""Small synthetic datasets in the three layouts, for the demo."""

import io
import pickle
from collections.abc import Iterator

import numpy as np

from tensormill import storage
from tensormill.files.dtypes import Array

_Files = Iterator[tuple[str, bytes]]


def write(root: str) -> None:
    """Files that exist are left alone, so that a second demo finds its work done."""
    store, random = storage.at(root), np.random.default_rng(0)
    for name, data in (*_latents(random), *_speech(random), *_index(random)):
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
