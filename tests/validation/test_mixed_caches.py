"""Healthy caches of many layouts pass, and one planted fault is always named."""

import copy
import fnmatch
from contextlib import suppress

import numpy as np
import pytest

import tensormill
from tests.support import data
from tests.validation import caches
from tests.validation.caches import Draw, named, write

# For each layout: the files to plant a fault in, a float field of theirs, and that field's channel axis.
TARGETS = {
    caches.aspect_buckets: ("*.npz", "latents", 0),
    caches.sizes_in_names_and_text: ("*_flux.npz", "latents_*", 0),
    caches.hashed_names: ("?" * 32 + ".pt", None, 0),
    caches.latents_and_text_in_folders: ("text/*", "prompt_embeds", -1),
    caches.labels_in_a_second_folder: ("*features/*", None, 1),
    caches.numbered_blocks: ("*.npy", None, 0),
    caches.shards_of_ranks: ("*.safetensors", "latents", 1),
    caches.pairs_with_a_label: ("*", 0, 0),
    caches.video_clips: ("*", None, 0),
    caches.robot_tables: ("*.parquet", "observation.state", 1),
    caches.robot_episodes: ("*", "observations/qpos", 1),
    caches.demos_in_one_file: ("*", "data/demo_1/obs/joints", 1),
    caches.motions_with_statistics: ("new_joint_vecs/*", None, 1),
    caches.frames_and_their_lengths: ("train*", None, 1),
    caches.keys_spread_over_folders: ("*", None, 1),
    caches.speech_signals: ("mel/*", None, 1),
    caches.channels_first_spectrograms: ("*", None, 0),
    caches.embeddings_with_metadata: ("text_emb/*", None, 1),
    caches.activation_buffers: ("*.safetensors", "activations", 3),
    caches.one_suffix_for_each_array: ("*.t5.npy", None, 1),
    caches.folders_of_sizes: ("*", None, 0),
    caches.speakers_below_a_split: ("*", None, 1),
    caches.arrays_named_after_samples: ("*", "P*", 1),
}
CODES = {
    "nan": "non-finite",
    "dtype": "wrong-dtype",
    "channels": "wrong-shape",
    "zeros": "all-zero",
    "lost": "missing-key",
}


def spoiled(array, fault, axis):
    if fault == "nan":
        array = array.copy()
        array.flat[-1] = np.nan
        return array
    if fault == "dtype":
        return array.astype(np.float64)
    return np.zeros_like(array) if fault == "zeros" else np.concatenate([array, array[::-1] + 1], axis)


def plant(files, maker, fault, pick):
    """Spoils one of the files. Returns its name, or None if its layout has no field that it could lose."""
    pattern, field, axis = TARGETS[maker]
    names = fnmatch.filter(files, pattern)
    name = names[pick % len(names)]
    content = copy.copy(files[name])
    if fault == "lost" and (not isinstance(content, dict) or len(content) == 1 or field == "P*"):
        return None
    if isinstance(content, dict):
        key = fnmatch.filter(content, field)[0]
        if fault == "lost":
            del content[key]
        else:
            content[key] = spoiled(content[key], fault, axis)
    elif isinstance(content, tuple):
        content = (spoiled(content[0], fault, axis), *content[1:])
    else:
        content = spoiled(content, fault, axis)
    files[name] = content
    return name


def verdict(folder, out, **options):
    with suppress(tensormill.DataError):
        tensormill.validate(folder, out, workers=1, no_report=True, **options)
    return data.read_json(out / "validation.json")


@pytest.mark.usefixtures("no_fsync")
@pytest.mark.parametrize("maker", caches.MAKERS, ids=lambda maker: maker.__name__)
def test_a_healthy_cache_has_no_problem_and_fits_its_own_schema(tmp_path, maker):
    folder = write(tmp_path / "in", maker(Draw(), 12))
    found = verdict(folder, tmp_path / "out")
    assert (found["layout"], found["problems"]) == ("tensors", [])
    assert verdict(folder, tmp_path / "out", schema=tmp_path / "out/schema.json")["problems"] == []


@pytest.mark.usefixtures("no_fsync")
@pytest.mark.parametrize(("number", "maker"), list(enumerate(TARGETS)), ids=[maker.__name__ for maker in TARGETS])
def test_a_planted_fault_is_named_and_no_other_file_is(tmp_path, number, maker):
    files, fault = maker(Draw(number), 8), list(CODES)[number % len(CODES)]
    folder, out, schema = write(tmp_path / "in", files), tmp_path / "out", tmp_path / "schema.json"
    assert verdict(folder, out)["ok"]
    schema.write_bytes((out / "schema.json").read_bytes())
    victim = plant(files, maker, fault, number) or plant(files, maker, fault := "nan", number)
    write(folder, {victim: files[victim]})
    for options in ({}, {"schema": schema}):
        found = verdict(folder, out, **options)
        assert (CODES[fault], victim) in named(found, folder), options
        assert {problem["sample"].partition("#")[0] for problem in found["problems"]} == {victim}, options
