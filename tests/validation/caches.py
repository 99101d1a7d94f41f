"""Healthy caches in the layouts that trainers and robots write.

Each maker takes a `Draw` and a number of samples, and gives `{path: content}`. A content is an array, a dict or a
tuple, and the path's extension says how it is saved.
"""

import gzip
import json
import pickle

import numpy as np
import safetensors.numpy
import torch

from tests.support import formats

NOUNS = ["otter", "heron", "lynx", "finch", "newt", "stoat", "crane", "vole", "pike", "wren", "moth", "toad"]


class Draw:
    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)

    def __call__(self, *shape, dtype=np.float32):
        return self.random.normal(size=shape).astype(dtype)

    def between(self, low, high):
        return int(self.random.integers(low, high + 1))

    def integers(self, *shape):
        return self.random.integers(1, 900, shape)

    def bucket(self):
        sizes = [(12, 12), (10, 14), (14, 10), (8, 18), (18, 8)]
        return sizes[self.random.choice(5, p=[0.6, 0.15, 0.15, 0.05, 0.05])]

    def digest(self):
        return self.random.bytes(16).hex()

    def title(self, index):
        return f"{NOUNS[self.between(0, 11)]}_{NOUNS[index % 12]}{'_' * (index // 12)}"


def _tensors(content):
    if isinstance(content, dict):
        return {name: _tensors(value) for name, value in content.items()}
    if isinstance(content, tuple):
        return tuple(map(_tensors, content))
    return torch.from_numpy(content) if isinstance(content, np.ndarray) else content


def _objects(content):
    if isinstance(content, tuple):
        boxed = np.empty(len(content), object)
        for position, item in enumerate(content):
            boxed[position] = item
        return boxed
    return content


def _column(values):
    return formats.lists(values) if isinstance(values, np.ndarray) else values


_SAVERS = {
    "npy": lambda content: formats.saved(lambda file: np.save(file, _objects(content))),
    "npz": lambda content: formats.saved(lambda file: np.savez(file, **content)),
    "pt": lambda content: formats.saved(lambda file: torch.save(_tensors(content), file)),
    "gz": lambda content: gzip.compress(_SAVERS["pt"](content)),
    "safetensors": safetensors.numpy.save,
    "hdf5": formats.hdf5,
    "parquet": lambda content: formats.parquet({name: _column(values) for name, values in content.items()}),
    "pkl": pickle.dumps,
    "json": lambda content: json.dumps(content).encode(),
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        saved = content if isinstance(content, bytes) else _SAVERS[name.rpartition(".")[2]](content)
        (folder / name).write_bytes(saved)
    return folder


def named(found, base):
    return sorted((problem["code"], problem["file"].removeprefix(f"{base}/")) for problem in found["problems"])


def picture(draw, channels, height, width, suffix=""):
    return {
        f"latents{suffix}": draw(channels, height, width),
        f"original_size{suffix}": np.array([8 * width, 8 * height]),
        f"crop_ltrb{suffix}": np.array([0, 0, 8 * width, 8 * height]),
    }


def aspect_buckets(draw, count):
    files = {}
    for index in range(count):
        height, width = draw.bucket()
        content = picture(draw, 4, height, width)
        if index % 3 == 0:
            content["alpha_mask"] = np.ones((8 * height, 8 * width), np.float32)
        folder = ["10_otter", "5_heron"][index % 2]
        files[f"train/{folder}/{draw.title(index)}_{8 * width:04}x{8 * height:04}_sdxl.npz"] = content
    return files


def sizes_in_names_and_text(draw, count):
    files = {}
    for index in range(count):
        (height, width), title = draw.bucket(), draw.title(index)
        content = picture(draw, 16, height, width, f"_{height}x{width}")
        if index % 4 == 1:
            content |= picture(draw, 16, height // 2, width // 2, f"_{height // 2}x{width // 2}")
        files[f"{title}_{8 * width:04}x{8 * height:04}_flux.npz"] = content
        files[f"{title}_flux_te.npz"] = {
            "l_pooled": draw(24),
            "t5_out": draw(32, 128),
            "txt_ids": np.zeros((32, 3), np.float32),
            "t5_attn_mask": np.arange(32) < draw.between(3, 32),
            "apply_t5_attn_mask": np.array(False),
        }
    return files


def hashed_names(draw, count):
    files = {f"{draw.digest()}.pt": draw(16, *draw.bucket()) for _ in range(count)}
    for _ in range(max(1, count // draw.between(1, 9))):
        files[f"{draw.digest()}-flux.pt"] = (draw(1, 9, 64), draw(1, 24), np.ones((1, 9), np.int64))
    return files


def latents_and_text_in_folders(draw, count):
    files = {f"vae/{draw.title(index)}.pt.gz": {"latents": draw(4, *draw.bucket())} for index in range(count)}
    for _ in range(count - 2):
        length = draw.between(3, 40)
        files[f"text/{draw.digest()}.pt"] = {"prompt_embeds": draw(1, length, 48), "mask": np.ones((1, length), bool)}
    return files


def labels_in_a_second_folder(draw, count):
    files = {f"in256_features/{index}.npy": draw(1, 4, 8, 8) for index in range(count)}
    return files | {f"in256_labels/{index}.npy": np.array([index % 3]) for index in range(count)}


def numbered_blocks(draw, count):
    numbers = [1000 * (index % 3) + index for index in range(count)]
    files = {f"vae-sd/{number // 1000:05}/img-mean-std-{number:08}.npy": draw(8, 4, 4) for number in numbers}
    return files | {"vae-sd/dataset.json": {"labels": [[name[7:], 1] for name in files]}}


def shards_of_ranks(draw, count):
    files, ranks = {}, draw.between(1, 2)
    for rank in range(ranks):
        for shard in range(count):
            rows = 16 if shard < count - 1 else draw.between(1, 15)
            content = {"latents": draw(rows, 8, 4, 4), "latents_flip": draw(rows, 8, 4, 4), "labels": np.arange(rows)}
            files[f"latents_rank{rank:02}_shard{shard:03}.safetensors"] = content
    return files | {"latents_stats.pt": {"mean": np.zeros((1, 8, 1, 1), "f4"), "std": np.ones((1, 8, 1, 1), "f4")}}


def pairs_with_a_label(draw, count):
    return {f"features/{index}.npy": (draw(8, 4, 4), np.int64(index % 5)) for index in range(count)}


def video_clips(draw, count):
    return {f"clip_{index}.pt": draw(16, [1, 5, 9, 9, 9][draw.between(0, 4)], *draw.bucket()) for index in range(count)}


def robot_tables(draw, count):
    features = {"action": {"dtype": "float32", "shape": [7]}, "observation.state": {"dtype": "float32", "shape": [8]}}
    files = {"meta/info.json": {"codebase_version": "v2.0", "features": features}}
    for index in range(count):
        rows = 20 if index else 13
        files[f"data/chunk-{index // 4:03}/episode_{index:06}.parquet"] = {
            "action": draw(rows, 7),
            "observation.state": draw(rows, 8),
            "timestamp": np.arange(rows) / 30,
            "next.reward": np.zeros(rows) + (index == 2),
            "episode_index": np.full(rows, index),
            "task": ["lift"] * rows,
        }
    return files


def robot_episodes(draw, count):
    files = {}
    for index in range(count):
        rows = 11 if index == 1 else 20
        files[f"episode_{index}.hdf5"] = {
            "action": draw(rows, 14),
            "observations/qpos": draw(rows, 14),
            "observations/effort": np.zeros((rows, 14), np.float32),
            "observations/images/top": draw.integers(rows, 6, 8, 3).astype(np.uint8),
        }
    return files


def demos_in_one_file(draw, count):
    files = {}
    for index in range(count):
        lengths = [draw.between(5, 30) for _ in range(draw.between(2, 5))]
        widths = {"actions": 7, "obs/joints": 9}
        files[f"{draw.title(index)}.hdf5"] = {
            f"data/demo_{demo}/{name}": draw(rows, width)
            for demo, rows in enumerate(lengths)
            for name, width in widths.items()
        }
    return files


def lists_of_steps(draw, count):
    def steps():
        return [{"state": draw(10), "action": draw(7), "task": "lift"} for _ in range(draw.between(4, 6))]

    return {f"data/{'val' if index % 4 == 0 else 'train'}/episode_{index}.npy": steps() for index in range(count)}


def motions_with_statistics(draw, count):
    files = {"Mean.npy": draw(26, dtype="f8"), "Std.npy": np.ones(26)}
    for index in range(count):
        frames = draw.between(5, 60)
        files[f"new_joint_vecs/{index:06}.npy"] = draw(frames, 26)
        files[f"new_joints/{index:06}.npy"] = draw(frames, 22, 3)
    return files


def frames_and_their_lengths(draw, count):
    files = {f"train_{rank}_{count}.pt": draw(draw.between(50, 90), 24) for rank in range(count)}
    return files | {f"len_train_{rank}_{count}.pt": abs(draw(5 - (rank > 2))) for rank in range(count)}


def keys_spread_over_folders(draw, count):
    keys = [f"{draw.between(100, 104)}{draw.digest()[:9]}" for _ in range(count)]
    return {f"{key[:3]}/{key}.npy": draw(draw.between(20, 90), 40) for key in keys}


def speech_signals(draw, count):
    files = {}
    for index in range(count):
        speaker, length = ["ann", "bob"][index % 2], 17 + 2 * index
        files[f"pitch/{speaker}-pitch-{index}.npy"] = draw(length, dtype="f8")
        files[f"energy/{speaker}-energy-{index}.npy"] = draw(length)
        files[f"duration/{speaker}-duration-{index}.npy"] = draw.integers(length)
        files[f"mel/{speaker}-mel-{index}.npy"] = draw(draw.between(20, 99), 16)
    return files


def channels_first_spectrograms(draw, count):
    return {f"{NOUNS[index % 3]}/{index}.npy": draw(80, 101 + 7 * index) for index in range(count)}


def embeddings_with_metadata(draw, count):
    files = {}
    for index in range(count):
        rows = 20 if index < count - 1 else 7
        files[f"img_emb/img_emb_{index}.npy"] = draw(rows, 16, dtype="f2")
        files[f"text_emb/text_emb_{index}.npy"] = draw(rows, 16, dtype="f2")
        files[f"metadata/metadata_{index}.parquet"] = {"caption": ["a"] * rows, "width": [None] + [5] * (rows - 1)}
    return files


def activation_buffers(draw, count):
    sizes = [24] * (count - 1) + [5]
    files = {f"{index}.safetensors": {"activations": draw(rows, 4, 1, 48)} for index, rows in enumerate(sizes)}
    return files | {"index.npy": np.cumsum(sizes), "offsets.pkl": {"first": 0}}


def one_suffix_for_each_array(draw, count):
    files = {}
    for index in range(count):
        title, (height, width) = draw.title(index), draw.bucket()
        files[f"{title}.latent.npy"] = draw(4, height, width)
        files[f"{title}.clip.npy"] = draw(7, 32)
        files[f"{title}.t5.npy"] = draw(7, 64)
        files[f"{title}.mask.npy"] = np.ones((height, width), np.float32)
    return files


def folders_of_sizes(draw, count):
    sizes = [(8, 8), (6, 10), (10, 6)]
    return {"train/{}x{}/{}.pt".format(*sizes[n % 3], n): draw(4, *sizes[n % 3]) for n in range(count)}


def speakers_below_a_split(draw, count):
    return {f"train-clean/{19 + index % 3}/{index}.npy": draw(20 + index, 32) for index in range(count)}


def arrays_named_after_samples(draw, count):
    def proteins():
        return {f"P{draw.digest()[:6]}x": draw(draw.between(5, 50), 32) for _ in range(draw.between(1, 4))}

    return {f"{index}.hdf5": proteins() for index in range(count + 4)}


MAKERS = [
    aspect_buckets,
    sizes_in_names_and_text,
    hashed_names,
    latents_and_text_in_folders,
    labels_in_a_second_folder,
    numbered_blocks,
    shards_of_ranks,
    pairs_with_a_label,
    video_clips,
    robot_tables,
    robot_episodes,
    demos_in_one_file,
    lists_of_steps,
    motions_with_statistics,
    frames_and_their_lengths,
    keys_spread_over_folders,
    speech_signals,
    channels_first_spectrograms,
    embeddings_with_metadata,
    activation_buffers,
    one_suffix_for_each_array,
    folders_of_sizes,
    speakers_below_a_split,
    arrays_named_after_samples,
]
