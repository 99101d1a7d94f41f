"""Files that hold many samples, under ids that could be any other names."""

import json

import numpy as np
import pytest

from tests.validation.caches import Draw, named, write

draw = Draw()


def clips(start, count, field="", width=16):
    return {f"video{number}x{field}": draw(3 + number % 11, width) for number in range(start, start + count)}


def shards(field=""):
    return {f"part_{number}.npz": clips(20 * number, count, field) for number, count in enumerate([20] * 7 + [3])}


@pytest.mark.parametrize("field", ["", "/features"])
def test_the_shards_are_one_kind_and_their_schema_fits_other_ids(tmp_path, validate, field):
    files = shards(field) | {"stats.npz": {"mean": draw(16), "std": draw(16)}}
    assert validate(write(tmp_path / "in", files))["problems"] == []
    later = files | {"part_8.npz": clips(500, 20, field)}
    schema = ["--schema", tmp_path / "out/schema.json"]
    assert validate(write(tmp_path / "later", later), *schema, out="again")["problems"] == []
    later["part_8.npz"] = clips(500, 20, field, width=8)
    found = validate(write(tmp_path / "later", later), *schema, out="again", expect=65)
    assert set(named(found, tmp_path / "later")) == {("wrong-shape", "part_8.npz")}


@pytest.mark.parametrize("field", ["", "/features"])
@pytest.mark.parametrize(
    ("spoil", "code"),
    [(lambda clip: clip[:, :8], "wrong-shape"), (np.ravel, "wrong-shape"), (np.float16, "wrong-dtype")],
)
def test_a_bad_sample_is_named(tmp_path, validate, field, spoil, code):
    files = shards(field)
    files["part_1.npz"][f"video25x{field}"] = spoil(files["part_1.npz"][f"video25x{field}"])
    found = validate(write(tmp_path / "in", files), expect=65)
    assert named(found, tmp_path / "in") == [(code, "part_1.npz")]
    assert "video25x" in found["problems"][0]["message"]


def test_a_sample_that_lost_a_field_is_named(tmp_path, validate):
    files = {name: arrays | shards("/flow")[name] for name, arrays in shards("/rgb").items()}
    del files["part_1.npz"]["video25x/flow"]
    found = validate(write(tmp_path / "in", files), expect=65)
    assert named(found, tmp_path / "in") == [("missing-key", "part_1.npz")]
    assert found["problems"][0]["sample"] == "part_1.npz#25"


def test_a_lone_file_may_hold_their_mean(tmp_path, validate):
    odd = {"video7x": draw(5, 8)}
    many = clips(0, 120) | {"mean": draw(16), "labels": np.arange(120)}
    assert validate(write(tmp_path / "many", {"all.npz": many}))["problems"] == []
    found = validate(write(tmp_path / "bad", {"all.npz": many | odd}), expect=65)
    assert named(found, tmp_path / "bad") == [("wrong-shape", "all.npz")]


def test_two_features_in_files_of_their_own_are_healthy(tmp_path, validate):
    files = {"audio.npz": clips(0, 90), "text.npz": clips(100, 20, width=24)}
    assert validate(write(tmp_path / "in", files))["problems"] == []


@pytest.mark.parametrize("names", [["video*"], list(clips(0, 120))], ids=["a glob", "exact names"])
def test_a_schema_may_name_the_ids_as_they_are_in_the_file(tmp_path, validate, names):
    fields = {name: {"shape": [None, 16]} for name in names}
    schema = tmp_path / "schema.json"
    schema.write_text(json.dumps({"format": "tensormill.schema/1", "kinds": [{"name": "clips", "fields": fields}]}))
    assert validate(write(tmp_path / "in", {"all.npz": clips(0, 120)}), "--schema", schema)["problems"] == []
    found = validate(write(tmp_path / "bad", {"all.npz": clips(0, 120, width=8)}), "--schema", schema, expect=65)
    assert set(named(found, tmp_path / "bad")) == {("wrong-shape", "all.npz")}
