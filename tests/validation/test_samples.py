"""Columns, files that belong together, and the name of each problem's sample."""

import numpy as np
import pyarrow.parquet as pq
import pytest

from tests.dataset import test_lerobot as robots
from tests.support import data
from tests.validation.caches import Draw, named, write

draw = Draw()


def samples(found):
    return [(problem["code"], problem["sample"]) for problem in found["problems"]]


def test_every_row_with_nan_is_a_sample_of_its_own(tmp_path, validate):
    files = {f"part/{index}.npz": {"x": draw(6, 8), "y": draw(6, 8)} for index in range(3)}
    files["part/1.npz"]["x"][[1, 4], 2] = np.nan
    files["part/1.npz"]["y"][[4, 5], 0] = np.inf
    folder = write(tmp_path / "in", files)
    assert samples(validate(folder, expect=65)) == [("non-finite", "part/1.npz")]
    found = validate(folder, "--batched", expect=65)
    assert samples(found) == [("non-finite", f"part/1.npz#{row}") for row in (1, 4, 5)]


def test_every_entry_with_nan_is_named(tmp_path, validate):
    clips = {f"clip_{index}": draw(3 + index, 8) * (np.nan if index in (2, 11) else 1) for index in range(20)}
    found = validate(write(tmp_path / "in", {"all.npz": clips}), expect=65)
    assert sorted(samples(found)) == [("non-finite", "all.npz#11"), ("non-finite", "all.npz#2")]


def test_a_ragged_column_is_read(tmp_path, validate):
    rows = [draw(3 + index % 4) for index in range(20)]
    table = {"tokens": rows, "pooled": list(draw(20, 4))}
    robots.write_table(tmp_path / "in/0.parquet", table)
    assert validate(tmp_path / "in", "--strict")["problems"] == []
    rows[7][1] = np.nan
    robots.write_table(tmp_path / "in/0.parquet", table)
    [problem] = validate(tmp_path / "in", expect=65)["problems"]
    assert problem["message"].startswith("NaN or Inf in row 7 of 'tokens'")


def test_tensors_that_are_held_as_bytes_are_read_and_get_a_shape(tmp_path, validate):
    def save(latents):
        columns = {"z_bytes": [row.tobytes() for row in latents], "z_shape": [latents.shape[1:]] * 4}
        robots.write_table(tmp_path / "in/0.parquet", columns | {"z_dtype": ["float32"] * 4})

    save(draw(4, 16, 4, 6))
    validate(tmp_path / "in", "--strict", out="first")
    save(draw(4, 8, 4, 6))
    found = validate(tmp_path / "in", "--schema", tmp_path / "first/schema.json", expect=65)
    assert found["counts"] == {"wrong-shape": 1}
    save(draw(4, 16, 4, 6) * np.array([1, 1, np.nan, 1], "f4").reshape(4, 1, 1, 1))
    assert samples(validate(tmp_path / "in", "--batched", expect=65)) == [("non-finite", "0.parquet#2")]


def test_a_file_without_its_partner_and_an_unfinished_download_are_errors(tmp_path, validate):
    files = {f"features/{index}.npy": draw(1, 4, 8, 8) for index in range(8)}
    files |= {f"labels/{index}.npy": np.array([index % 3]) for index in range(1, 9)}
    found = validate(write(tmp_path / "in", files | {"features/9.npy.part": b"\x93NUM"}), expect=65)
    assert sorted(samples(found)) == [
        ("missing-file", "features/0.npy"),
        ("missing-file", "labels/8.npy"),
        ("truncated", "features/9.npy.part"),
    ]


def test_an_ignored_file_is_named_and_fails_nothing(tmp_path, validate):
    files = {f"{index}.npy": draw(5 + index, 8) for index in range(8)} | {"Mean.npy": draw(8)}
    assert "Mean.npy" in validate(write(tmp_path / "in", files), "--strict")["notes"][0]
    assert "'Mean.npy'" in data.read_json(tmp_path / "out/manifest.json")["summary"]


def test_metadata_only_has_to_be_readable(tmp_path, validate):
    files = {f"emb/{index}.npy": draw(2, 8) for index in range(4)}
    files |= {f"meta/{index}.parquet": {"caption": ["a", "b"], "score": [1.0, np.nan]} for index in range(4)}
    folder = write(tmp_path / "in", files)
    assert validate(folder, "--strict")["problems"] == []
    (folder / "meta/2.parquet").write_bytes((folder / "meta/2.parquet").read_bytes()[:-40])
    assert named(validate(folder, expect=65), folder) == [("truncated", "meta/2.parquet")]


def test_a_doubt_about_the_verdict_is_a_question(tmp_path, cli, validate):
    files = {f"{draw.digest()}.npz": {"z": draw(4, 8, 8)} for _ in range(6)}
    folder = write(tmp_path / "in", files | {f"{draw.digest()}.npz": {"text": draw(7, 32)} for _ in range(6)})
    assert "--layout fields" in cli("validate", folder, "--out", tmp_path / "out", expect=2).err
    assert [kind["files"] for kind in validate(folder, "--layout", "fields")["kinds"]] == [6, 6]


@pytest.mark.parametrize("layout", [2, 3])
def test_a_robots_files_are_checked_again_when_only_its_metadata_changes(tmp_path, validate, layout):
    root = robots.write(tmp_path / "in", layout)
    assert validate(root, "--strict")["problems"] == []
    other = robots.write(tmp_path / "other", layout, lengths=(5, 6, 7, 9, 8))
    (root / robots.LISTS[layout]).write_bytes((other / robots.LISTS[layout]).read_bytes())
    assert samples(validate(root, expect=65)) == [("bad-lengths", path) for path in list(robots.FILES[layout])[-2:]]


def test_a_robots_problem_names_its_episode(tmp_path, validate):
    root, path = robots.write(tmp_path / "in", 3), "data/chunk-000/file-001.parquet"
    columns = pq.read_table(root / path).to_pydict()
    actions = np.array(columns["action"], "f4")
    actions[7, 0] = np.nan  # Episode 2 has the rows 0 to 6.
    robots.write_table(root / path, columns | {"action": list(actions)})
    (root / "data/chunk-001/file-000.parquet").unlink()
    found = validate(root, expect=65)
    assert samples(found) == [("missing-file", "data/chunk-001/file-000.parquet"), ("non-finite", f"{path}#3")]
