"""More than 1% of a held-out split copied from train is an error, and fewer copies are a warning."""

import numpy as np
import pytest

from tensormill.steps.validation import scan
from tests.support import data
from tests.validation.caches import Draw, write

VERDICTS = [(1, "duplicate-across-splits", 0), (2, "copied-from-train", 65)]
draw = Draw()


@pytest.mark.parametrize(("copies", "code", "expect"), VERDICTS)
@pytest.mark.parametrize("split", ["test", "val"])  # One is listed before train, and one after it.
def test_files(tmp_path, validate, split, copies, code, expect):
    files = {f"{name}/{n:03}.npy": draw(3, 4) for name, count in (("train", 9), (split, 100)) for n in range(count)}
    files |= {f"{split}/{n:03}.npy": files[f"train/{n + 4:03}.npy"] for n in range(copies)}
    result = validate(write(tmp_path / "in", files), expect=expect)
    assert result["counts"] == {code: copies}
    errors = [problem["sample"] for problem in result["problems"] if problem["severity"] == "error"]
    assert errors == [f"{split}/{n:03}.npy" for n in range(copies) if expect]


def save(folder, split, utterances):
    np.save(data.speech(folder, list(map(len, utterances)), split=split) / f"{split}.npy", np.concatenate(utterances))


@pytest.mark.parametrize(("copies", "code", "expect"), VERDICTS)
def test_utterances(tmp_path, validate, monkeypatch, copies, code, expect):
    monkeypatch.setattr(scan, "BLOCK_BYTES", 100)  # Utterances then span blocks.
    blanks = [draw(0, 4), np.zeros((9, 4), np.float32)]
    train, valid = ([draw(draw.between(3, 20), 4) for _ in range(count)] + blanks for count in (9, 98))
    valid[50 : 50 + copies] = train[3 : 3 + copies]
    save(tmp_path / "in", "train", train)
    save(tmp_path / "in", "valid", valid)
    for _ in ("a first run", "a rerun, which reuses the hashes"):
        problems = validate(tmp_path / "in", "--unit-size", 3000, expect=expect)["problems"]
        expected = [(code, f"valid.npy#{50 + n}") for n in range(copies)]
        assert [(problem["code"], problem["sample"]) for problem in problems] == expected
        (tmp_path / "in/dict.phn.txt").write_text("a 1\n")
    assert data.read_json(tmp_path / "out/manifest.json")["reused"]
