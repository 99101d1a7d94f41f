"""A schema as users write it."""

import json

import numpy as np
import pytest

import tensormill
from tensormill import DataError, UsageError
from tensormill.dataset import schema_file
from tensormill.dataset.schema import Field, Labels, Part, RawBytes, Schema
from tensormill.dataset.signature import FieldFinder
from tensormill.dataset.templates import Matcher, Place
from tensormill.loading import PackedDataset
from tests.support import data

PART = {"files": "{id}.npz", "fields": {"x": {}}}


def parsed(**content):
    return schema_file.parse("schema.json", json.dumps({"parts": [PART]} | content).encode())


def test_every_entry_survives_writing_and_reading():
    fields = (
        Field("latents", "latents_*", ("float16", "bfloat16"), (4, -1, -1), 0, names=("a", "b", "c", "d")),
        Field("pitch", "", flat=True, optional=True),
        Field("video", "video_bytes", raw=RawBytes("float32", (3, -1))),
    )
    parts = Part("a", ("{split}/{id}.npz", "{id}.pt"), fields, True, True, True, True), Part("b", ("*.pkl",), (), False)
    schema = Schema(parts, "files", "entry", "latents", Labels("file", "l.csv", "p", "y"), ("holdout",), ("é[*].npy",))
    assert schema_file.parse("schema.json", schema_file.render(schema)) == schema


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_editors_encoding_changes_nothing(encoding):
    assert schema_file.parse("schema.json", json.dumps({"parts": [PART]}).encode(encoding)) == parsed()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"smaple": "file"}, "smaple.*no such entry"),
        ({"sample": "files"}, "must be 'file'"),
        ({"main": "y"}, "'y' is none of its fields"),
        ({"labels": "folders"}, "has {class}"),
        ({"labels": {"field": "x", "file": "l.csv"}}, "one of"),
        ({"parts": [PART, PART]}, "two fields are called 'x'"),
        ({"parts": [PART, {"files": "*.pt", "fields": {"y": {}}}]}, "pair up by {id}"),
        ({"parts": [PART | {"fields": {"x": {"dtype": "float33"}}}]}, "'float33' is no dtype"),
        ({"parts": [PART | {"fields": {"x": {"shape": [3], "channels": 1}}}]}, "no axis 1"),
        ({"format": "tensormill.schema/99"}, "Upgrade"),
    ],
)
def test_a_mistake_is_named(content, message):
    with pytest.raises(UsageError, match=message):
        parsed(**content)


@pytest.mark.parametrize(
    ("path", "place"),
    [
        ("train-clean/ant/deep/7.npz", Place((0,), "train-clean", "ant", "deep/7")),
        ("holdout/ant/7_te.npz", Place((1,), "holdout", "ant", "7")),
        ("mel/ann-mel-7.npy", Place((2,), "", "", "ann/7")),
        ("val/ant/*.npz", Place((), "", "", "")),
        ("values/ant/7.npz", None),
    ],
)
def test_the_template_that_spells_out_most_of_a_path_gives_its_place(path, place):
    files = "{split}/{class}/{id}.npz", "{split}/{class}/{id}_te.npz", "mel/{id}-mel-{id}.npy"
    parts = tuple(Part(template, (template,), ()) for template in files)
    assert Matcher(Schema(parts, splits=("holdout",), ignore=("**/[*].npz",))).place(path) == place


def test_globs_of_a_first_version_schema_need_not_share_their_entries():
    content = {"kinds": [{"fields": {"latents_*": {}, "crop_*": {}, "mask_*": {}}}]}
    finder = FieldFinder(schema_file.parse("schema.json", json.dumps(content).encode()).parts[0])
    keys = "latents_4x4", "crop_4x4", "mask_left", "mask_right"
    assert finder.match(keys).faults == []
    assert [fault.reason for fault in finder.match((*keys, "crop_8x8")).faults] == [
        "it has no key 'latents_*' for '8x8'."
    ]


def test_a_first_version_schema_leaves_the_splits_classes_and_partners_as_they_are(tmp_path):
    quick = {"workers": 1, "no_report": True, "schema": tmp_path / "schema.json"}
    kinds = [{"fields": {"vae_output": {"dtype": "float32", "shape": [4, 3, 2]}, "*": {"optional": True}}}]
    quick["schema"].write_text(json.dumps({"kinds": kinds}))
    root = data.class_folders(tmp_path / "classes")
    assert data.read_json(f"{tensormill.stats(root, tmp_path / 'stats', **quick)}/stats.json")["files"] == 9
    assert list(PackedDataset(tensormill.pack(root, tmp_path / "pack", **quick)).targets) == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    data.sample(root / "val/ant/0.npz", np.arange(24, dtype="f4").reshape(4, 3, 2), 2)
    with pytest.raises(DataError, match="its label is 2"):
        tensormill.validate(root, tmp_path / "checked", **quick)

    kinds = [{"files": [f"{name}/"], "fields": {"": {"dtype": "float32"}}} for name in ("latents", "text")]
    quick["schema"].write_text(json.dumps({"kinds": kinds}))
    for name, shape in (("latents", (4, 8, 8)), ("text", (7, 16))):
        data.save_all(tmp_path / "pairs" / name, np.ones((3, *shape), "f4"))
    pack = PackedDataset(tensormill.pack(tmp_path / "pairs", tmp_path / "pairs-pack", **quick))
    assert (len(pack), sorted(pack[0])) == (3, ["latents", "text"])
