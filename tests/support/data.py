"""Small datasets in each layout, and ways to read results back."""

import json
import pickle
from pathlib import Path

import numpy as np

from tensormill import storage

REPOSITORY = Path(__file__).parents[2]
GOLDEN = REPOSITORY / "tests" / "data"


def save_all(folder, arrays):
    folder.mkdir(parents=True, exist_ok=True)
    for index, array in enumerate(arrays):
        np.save(folder / f"{index:03d}.npy", array)
    return folder


def speech(folder, lengths, width=4, dtype=np.float32, split="train", seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed if split == "train" else [seed, *split.encode()])  # No split copies train.
    np.save(folder / f"{split}.npy", (random.normal(size=(sum(lengths), width)) * 9).astype(dtype))
    (folder / f"{split}.lengths").write_text("".join(f"{length}\n" for length in lengths))
    (folder / f"{split}.tsv").write_text("root\n" + "".join(f"{i}.wav\t{n * 320}\n" for i, n in enumerate(lengths)))
    return folder


def coil_split(folder, documents, random, dtype=np.float16):
    """`documents` maps each id to its tokens. Returns each document's vector and its (token, vector) postings."""
    folder.mkdir(parents=True)

    def vector(width):
        return random.integers(-4, 5, width).astype(dtype)  # Small integers make ties common.

    made = {id_: (vector(3), [(token, vector(2)) for token in tokens]) for id_, tokens in documents.items()}
    lists = {}
    for id_, (_, postings) in made.items():
        for token, values in postings:
            lists.setdefault(token, []).append((id_, values))
    flat = [posting for postings in lists.values() for posting in postings]
    starts = np.cumsum([0, *map(len, lists.values())]).tolist()
    (folder / "offsets.pkl").write_bytes(
        pickle.dumps({t: (s, len(p)) for (t, p), s in zip(lists.items(), starts, strict=False)})
    )
    np.save(folder / "cls_pids.npy", np.array(list(made), np.int64))
    np.save(folder / "cls_reps.npy", np.array([cls for cls, _ in made.values()], dtype).reshape(-1, 3))
    np.save(folder / "tok_pids.npy", np.array([id_ for id_, _ in flat], np.int64))
    np.save(folder / "tok_reps.npy", np.array([values for _, values in flat], dtype).reshape(-1, 2))
    return made


def coil(folder, splits=3):
    random = np.random.default_rng(0)
    for split in range(splits):
        documents = {10 * split + n: random.integers(0, 6, 5).tolist() for n in range(4)}
        coil_split(folder / f"split{split:02d}", documents, random)
    return folder


def sample(path, latent, label, **more):
    path.parent.mkdir(parents=True, exist_ok=True)
    fields = {
        "vae_output": latent,
        "label": np.int32(label),
        "dest_path": "/old/place/" + "/".join(path.parts[-3:]),
        **more,
    }
    np.savez(path, **{name: value for name, value in fields.items() if value is not None})


def class_folders(root, per_class=3, classes=("ant", "bee", "cat"), splits=("train", "val"), seed=0):
    random = np.random.default_rng(seed)
    for split in splits:
        for label, name in enumerate(classes):
            for index in range(per_class):
                sample(root / split / name / f"{index}.npz", random.normal(size=(4, 3, 2)).astype(np.float32), label)
    return root


def captioned(folder, shapes, text_width=6, dtype=np.float32):
    """A flat text-to-image cache, with a latent of each shape and captions of varying length."""
    folder.mkdir(parents=True)
    random = np.random.default_rng(len(shapes))
    for index, shape in enumerate(shapes):
        text = random.normal(size=(2 + index % 5, text_width)).astype(np.float32)
        np.savez(folder / f"{index:03d}.npz", latents=random.normal(size=shape).astype(dtype), text=text)
    return folder


def flip_byte(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 0x10
    path.write_bytes(data)


def read_json(uri):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(storage.at(str(uri)).read(str(uri)), parse_constant=refuse)


def upload(folder, uri):
    for path in folder.rglob("*"):
        if path.is_file():
            storage.at(uri).write(f"{uri}/{path.relative_to(folder)}", path.read_bytes())
    return uri


def contents(uri):
    """The data outputs under a folder. Manifests and reports name their paths, so they differ from place to place."""
    uri, store = str(uri), storage.at(str(uri))
    kept = (entry for entry in store.walk(uri) if not entry.uri.endswith(("manifest.json", ".html")))
    return {entry.uri[len(uri) + 1 :]: store.fetch(entry) for entry in kept}
