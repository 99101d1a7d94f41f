"""schema.json: written, edited by hand, and enforced."""

import json

import numpy as np
import pytest

from tests.support import data
from tests.validation import caches
from tests.validation.caches import Draw, named, write

draw = Draw()


def sample(**changes):
    fields = {"latents": draw(4, 8, 8), "text": draw(7, 16), "caption": np.array("an otter")} | changes
    return {name: value for name, value in fields.items() if value is not None}


@pytest.fixture
def schema(tmp_path, validate):
    validate(write(tmp_path / "old", {f"{index}.npz": sample() for index in range(3)}), out="first")
    return tmp_path / "first/schema.json"


def edit(schema, **fields):
    document = json.loads(schema.read_text())
    document["parts"][0]["fields"] |= fields
    schema.write_text(json.dumps(document))


def test_what_is_written(schema):
    [part] = data.read_json(schema)["parts"]
    assert part["fields"] == {
        "latents": {"dtype": "float32", "shape": [4, 8, 8], "channels": 0},
        "caption": {"dtype": "other", "optional": True},
        "text": {"dtype": "float32", "shape": [7, 16], "channels": -1},
    }


def test_what_only_one_of_many_files_has_is_in_the_schema(tmp_path, validate):
    files = {f"{index:04}.npz": {"latents": draw(4, 2, 2)} for index in range(900)}
    files["0611.npz"] = {"latents": draw(4, 2, 3), "mask": np.ones(5, bool)}
    folder, schema = write(tmp_path / "in", files), tmp_path / "out/schema.json"
    validate(folder)
    fields = data.read_json(schema)["parts"][0]["fields"]
    assert (fields["latents"]["shape"], fields["mask"]["optional"]) == ([4, 2, None], True)
    assert validate(folder, "--schema", schema)["problems"] == []


@pytest.mark.parametrize(
    ("changes", "code", "remedy"),
    [
        ({"latents": draw(4, 6, 10)}, "wrong-shape", {"latents": {"dtype": "float32", "shape": [4, None, "*"]}}),
        ({"text": draw(9, 16)}, "wrong-shape", {"text": {"shape": [-1, 16]}}),
        ({"text": draw(7, 16, dtype="f2")}, "wrong-dtype", {"text": {"dtype": ["float32", "torch.float16"]}}),
        ({"text": None}, "missing-key", {"text": {"optional": True}}),
        ({"mask_a": np.ones(7)}, "extra-key", {"mask_*": {}}),
    ],
)
def test_every_departure_is_an_error_until_it_is_edited_in(tmp_path, validate, schema, changes, code, remedy):
    folder = write(tmp_path / "new", {f"{index}.npz": sample(**changes) for index in range(2)})
    assert validate(folder)["ok"]
    assert named(validate(folder, "--schema", schema, expect=65), folder) == [(code, "0.npz"), (code, "1.npz")]
    edit(schema, **remedy)
    assert validate(folder, "--schema", schema)["errors"] == 0


def test_kinds_that_are_missing_or_unknown(tmp_path, validate):
    schema = tmp_path / "mine.json"
    kinds = [{"name": name, "files": f"*_{name}/", "fields": {"": {}}} for name in ("features", "labels")]
    schema.write_bytes(
        b"\xef\xbb\xbf" + json.dumps({"kinds": kinds}, indent=1).replace("\n", "\r\n").encode() + b"\r\n"
    )
    folder = write(tmp_path / "in", caches.labels_in_a_second_folder(draw, 3))
    assert validate(folder, "--schema", schema, "--strict")["problems"] == []
    write(folder, {"spare.npy": draw(1, 4, 8, 8)})
    found = validate(folder, "--schema", schema, "--exclude", "*_labels", expect=65)
    assert named(found, tmp_path) == [("missing-kind", "in"), ("unknown-kind", "in/spare.npy")]


def test_a_schema_lets_class_folders_vary(tmp_path, validate):
    root = data.class_folders(tmp_path / "in")
    data.sample(root / "val/bee/0.npz", draw(4, 2, 3), 1)
    validate(root, expect=65)
    edit(tmp_path / "out/schema.json", vae_output={"shape": [4, None, None]})
    assert validate(root, "--schema", tmp_path / "out/schema.json")["problems"] == []


def test_a_schema_that_was_edited_in_place_is_never_overwritten(tmp_path, validate, schema):
    edit(schema, text={"shape": [7, 32]})
    edited = schema.read_bytes()
    for options, code in [(["--schema", schema], 65), ([], 0), (["--strict"], 0), (["--schema", schema], 65)]:
        validate(tmp_path / "old", *options, out="first", expect=code)
        assert schema.read_bytes() == edited
    schema.unlink()
    validate(tmp_path / "old", out="first")
    assert data.read_json(schema)["parts"][0]["fields"]["text"]["shape"] == [7, 16]


@pytest.mark.parametrize("layout", ["coil", "packed"])
def test_other_layouts_fit_their_own_schemas(tmp_path, validate, cli, layout):
    folder = data.coil(tmp_path / "in") if layout == "coil" else tmp_path / "pack"
    if layout == "packed":
        cli("pack", data.class_folders(tmp_path / "in"), "--out", folder, "--no-report", "--workers", 1)
    schema = tmp_path / "out/schema.json"
    validate(folder)
    assert validate(folder, "--schema", schema)["problems"] == []
    schema.write_text(schema.read_text().replace("float16", "float64").replace("float32", "float64"))
    assert set(validate(folder, "--schema", schema, expect=65)["counts"]) == {"wrong-dtype"}


def test_speech_has_a_schema_too(tmp_path, validate):
    validate(data.speech(tmp_path / "narrow", [3, 4], width=4), out="first")
    schema = ("--schema", tmp_path / "first/schema.json")
    assert validate(data.speech(tmp_path / "longer", [9], width=4), *schema)["problems"] == []
    assert validate(data.speech(tmp_path / "wide", [9], width=6), *schema, expect=65)["counts"] == {"wrong-shape": 1}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "no such file"),
        ('{"kinds": [\n{"fields": {}},\n]}', "line 3"),
        ("[]", "must be an object"),
        ('{"kinds": []}', "at least 1"),
        ('{"kinds": [{"fields": {"x": {"shap": [1]}}}]}', "['x']['shap']: a schema has no such entry"),
        ('{"kinds": [{"fields": {"x": {"dtype": "fp16"}}}]}', "'fp16' is no dtype"),
        ('{"kinds": [{"fields": {"x": {"shape": [-2]}}}]}', "['shape'][0]"),
        ('{"kinds": [{"fields": {"x": {}, "x": {}}}]}', "'x' is given twice"),
        ('{"format": "tensormill.validation/1"}', "Give the schema that"),
        ('{"format": "tensormill.schema/9", "kinds": []}', "Upgrade tensormill"),
    ],
)
def test_a_faulty_schema_is_refused_with_its_cause(tmp_path, cli, text, cause):
    folder, schema = data.save_all(tmp_path / "in", [np.eye(2)]), tmp_path / "schema.json"
    if text:
        schema.write_text(text)
    assert cause in cli("validate", folder, "--schema", schema, "--out", tmp_path / "out", expect=2).err
