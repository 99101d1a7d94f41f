"""`preprocess` stops when its data has drifted from a baseline."""

import numpy as np
import pytest

import tensormill
from tensormill import pipelines
from tests.support import data
from tests.support.in_process import Preprocess


def latents(folder, shift, seed):
    values = np.random.default_rng(seed).normal(size=(6, 4, 8, 8)).astype(np.float32)
    values[:, 2] += shift
    return data.save_all(folder, values)


def states(preprocess):
    return {step["step"]: step["state"] for step in tensormill.status(preprocess.out)["steps"]}


def exit_code(preprocess, **given):
    with pytest.raises(SystemExit) as stop:
        preprocess.whole(**given)
    return stop.value.code


@pytest.fixture
def baseline(tmp_path):
    earlier = Preprocess(tmp_path, "earlier")
    earlier.whole(latents_uri=latents(tmp_path / "old", 0, seed=0))
    return earlier.out


def test_drift_stops_the_branch_before_packing(tmp_path, preprocess, baseline):
    given = {"latents_uri": latents(tmp_path / "new", 2, seed=1), "baseline_uri": baseline}
    assert exit_code(preprocess, **given) == 65
    assert list(states(preprocess).values()) == ["done", "done", "failed", "unfinished", "unfinished"]
    assert [found["dimension"] for found in data.read_json(preprocess.out / "latents/drift/drift.json")["drifted"]] == [
        2
    ]
    assert not (preprocess.out / "latents/packed").exists()
    preprocess.whole(**given, baseline_max_distance=0.9)
    assert states(preprocess) == dict.fromkeys(["validation", "statistics", "drift", "packing", "mixing"], "done")


@pytest.mark.parametrize("folder", ["", "latents/statistics"])
def test_like_data_passes(tmp_path, preprocess, baseline, folder):
    preprocess.whole(latents_uri=latents(tmp_path / "new", 0, seed=1), baseline_uri=baseline / folder)
    assert data.read_json(preprocess.out / "latents/drift/drift.json")["ok"]
    assert (preprocess.out / "latents/mixture/mixture.json").exists()


def test_speech_is_compared_too(tmp_path, preprocess):
    earlier = Preprocess(tmp_path, "earlier")
    speech = data.speech(tmp_path / "speech", [300, 400])
    earlier.whole(speech_uri=speech)
    np.save(speech / "train.npy", np.load(speech / "train.npy") + 100)
    assert exit_code(preprocess, speech_uri=speech, baseline_uri=earlier.out) == 65
    assert states(preprocess)["drift"] == "failed"


def test_a_baseline_without_the_branch_is_refused_at_once(tmp_path, preprocess, baseline, capsys):
    assert exit_code(preprocess, speech_uri=data.speech(tmp_path / "speech", [3, 4]), baseline_uri=baseline) == 2
    assert f"{baseline}/speech/statistics holds no finished statistics" in capsys.readouterr().err
    assert not (preprocess.out / "speech").exists()


def test_a_nightly_run_fails_until_its_data_is_accepted(tmp_path, preprocess):
    def night(number, shift):
        return {"latents_uri": latents(tmp_path / f"night{number}", shift, number), "baseline_uri": preprocess.out}

    assert "not checked for drift" in preprocess.whole(**night(1, 0))["warnings"][0]
    assert preprocess.whole(**night(2, 0))["warnings"] == []
    assert exit_code(preprocess, **night(3, 2)) == 65
    assert exit_code(preprocess, **night(4, 2)) == 65
    assert "accept it: run once without baseline_uri." in (preprocess.out / "report.html").read_text()
    preprocess.whole(**night(5, 2) | {"baseline_uri": ""})
    preprocess.whole(**night(6, 2))
    assert states(preprocess)["drift"] == "done"


def test_a_slow_creep_adds_up_against_the_anchor(tmp_path, preprocess):
    def night(number):
        rows = np.random.default_rng(number).normal(0.35 * number, size=(4, 2000, 2)).astype(np.float16)
        given = {"latents_uri": data.save_all(tmp_path / f"night{number}", rows), "baseline_uri": preprocess.out}
        return given | {"pipeline": pipelines.prepare_latents, "latents_pack": "never"}

    preprocess.whole(**night(0))
    preprocess.whole(**night(1))
    assert exit_code(preprocess, **night(2)) == 65
    assert compared_with(preprocess) == "baseline"


def test_one_bad_night_shows_among_many_good_ones(tmp_path, preprocess):
    def night(number, files, shift):
        rows = np.random.default_rng(number).normal(shift, size=(files, 500, 2)).astype(np.float16)
        for index, own in enumerate(rows):
            np.save(tmp_path / f"in/{number}{index:03d}.npy", own)
        given = {"latents_uri": tmp_path / "in", "latents_pack": "never", "baseline_uri": preprocess.out}
        return given | {"pipeline": pipelines.prepare_latents}

    (tmp_path / "in").mkdir()
    preprocess.whole(**night(1, 20, 0))
    preprocess.whole(**night(2, 60, 0))
    assert exit_code(preprocess, **night(3, 6, 2)) == 65
    assert compared_with(preprocess) == "previous"
    branch = preprocess.out / "latents"
    tensormill.drift(
        branch / "statistics", tmp_path / "against the anchor alone", baseline=branch / "baseline", workers=1
    )


def compared_with(preprocess):
    return data.read_json(preprocess.out / "latents/drift/manifest.json")["settings"]["baseline"].rpartition("/")[2]
