"""How the first task of a pipeline chooses between one pod and many, and what it refuses."""

import json

import numpy as np
import pytest
from kfp.dsl import Dataset

import tensormill
from tensormill import UsageError, pipelines, storage
from tensormill.components import adapter, capacity, fan_out, runtime
from tensormill.deploy import Cluster, parameters
from tensormill.deploy.spec import Spec
from tensormill.steps.pooling import device
from tensormill.steps.pooling import step as pooling
from tests.support import data
from tests.support.in_process import with_defaults

GIB = 1 << 30
ROWS = np.random.default_rng(0).normal(size=(6, 50, 4)).astype(np.float32)

pytestmark = pytest.mark.usefixtures("in_this_process")


@pytest.fixture
def small_shares(monkeypatch):
    monkeypatch.setattr(fan_out, "SHARE_FILES", 2)


@pytest.fixture
def plan(tmp_path):
    def run(name, **given):
        given = with_defaults(getattr(pipelines, name), {"output_uri": tmp_path / "out", "no_report": True} | given)
        return runtime.plan_route(name, given | {"plan": Dataset(uri=str(tmp_path / "plan"))})

    return run


@pytest.mark.parametrize(
    ("sizes", "choice", "workers", "expected"),
    [
        ([GIB], "auto", 4, 0),
        ([GIB, 1], "auto", 4, 2),
        ([GIB, 1], "auto", 1, 1),
        ([2 * GIB, GIB // 2], "auto", 4, 3),
        ([100 * GIB], "auto", 4, 4),
        ([1] * 10_000, "auto", 4, 0),
        ([1] * 25_000, "auto", 4, 3),
        ([100 * GIB], "never", 4, 0),
        ([1], "always", 4, 4),
    ],
)
def test_workers_follow_the_bytes_and_the_files(monkeypatch, tmp_path, sizes, choice, workers, expected):
    monkeypatch.setattr(storage.LocalStore, "walk", lambda _, uri: (storage.Entry(uri, size, 0) for size in sizes))
    assert fan_out.workers_for([str(tmp_path)], choice, workers) == expected


def test_a_single_file_counts_by_its_size(tmp_path):
    with open(tmp_path / "sparse.npy", "wb") as file:
        file.truncate(2 * GIB + 1)
    assert fan_out.workers_for([str(tmp_path / "sparse.npy")], "auto", 8) == 3


def test_a_step_is_spread_only_while_it_has_large_work_left(tmp_path, plan, monkeypatch):
    given = {"input_uri": data.save_all(tmp_path / "in", ROWS), "unit_size": 1000}
    assert plan("statistics", **given) == (False, [], False, str(tmp_path / "out"))
    assert len(plan("statistics", **given, fan_out="always", workers=99).parts) == 6
    monkeypatch.setattr(fan_out, "SHARE_FILES", 2)
    assert plan("statistics", **given)[:2] == (True, ["1/3", "2/3", "3/3"])
    assert not plan("statistics", **given, fan_out="never").spread
    tensormill.stats(tmp_path / "in", tmp_path / "out", unit_size=1000, no_report=True, workers=1)
    assert not plan("statistics", **given).spread


def test_small_pooling_needs_its_gpu(tmp_path, plan):
    source = data.speech(tmp_path / "in", [3, 4])
    assert plan("pooling", input_uri=source)[:3] == (False, [], True)
    assert plan("pooling", input_uri=source, use_gpu=False)[:3] == (False, [], False)


def test_each_branch_takes_its_own_route(tmp_path, preprocess, monkeypatch):
    given = {"latents_uri": data.save_all(tmp_path / "in", ROWS), "speech_uri": data.speech(tmp_path / "speech", [3])}
    assert preprocess.start(**given) == {"latents_in_one_pod", "speech_on_one_gpu"}
    assert preprocess.start(**given, fan_out="always") == {"latents_spread", "speech_spread"}
    monkeypatch.setattr(fan_out, "SHARE_FILES", 5)
    assert preprocess.start(**given, use_gpu=False) == {"latents_spread", "speech_in_one_pod"}
    assert preprocess.start(**given, fan_out="never") == {"latents_in_one_pod", "speech_on_one_gpu"}


def test_a_large_branch_takes_one_pod_once_it_is_finished(tmp_path, preprocess, small_shares):
    source = data.save_all(tmp_path / "in", ROWS)
    assert preprocess.start(latents_uri=source) == {"latents_spread"}
    preprocess.in_one_pod("latents")
    assert preprocess.start(latents_uri=source) == {"latents_in_one_pod"}
    assert preprocess.parts("latents/statistics") == []
    np.save(source / "new.npy", ROWS[0])
    assert preprocess.start(latents_uri=source) == {"latents_spread"}


def test_finished_pooling_waits_for_no_gpu(tmp_path, preprocess, plan, monkeypatch):
    source = data.speech(tmp_path / "speech", [3, 4])
    assert preprocess.start(speech_uri=source) == {"speech_on_one_gpu"}
    with monkeypatch.context() as patched:
        patched.setattr(device, "require_gpu", lambda: "a stand-in")
        patched.setattr(pooling, "_start_gpu", lambda: "a stand-in")
        patched.setattr(pooling, "_on_gpu", pooling._on_cpu)
        preprocess.in_one_pod("speech")
    assert preprocess.start(speech_uri=source) == {"speech_in_one_pod"}
    preprocess.in_one_pod("speech")
    assert preprocess.parts("speech/pooled") == []
    given = {"output_uri": preprocess.out / "speech/pooled", "subsample_rate": 0.5, "no_report": False}
    assert not plan("pooling", input_uri=source, **given).needs_gpu
    assert preprocess.start(speech_uri=source, subsample_rate=0.25) == {"speech_on_one_gpu"}


def test_a_branch_that_cannot_be_measured_does_not_stop_the_others(tmp_path, preprocess, monkeypatch):
    def away(_, uri, also=None):
        if uri == str(tmp_path / "in"):
            raise tensormill.TransientError(f"{uri}: away")
        return iter(())

    monkeypatch.setattr(storage.LocalStore, "walk", away)
    latents = data.save_all(tmp_path / "in", ROWS) / "000.npy"
    assert preprocess.start(latents_uri=latents, index_uri=tmp_path / "in") == {"latents_in_one_pod", "index_spread"}


@pytest.mark.parametrize(("key", "folder", "code"), [("a", "validation", 65), ("", "choices", 2)])
def test_a_failure_in_one_pod_is_recorded_in_its_steps_folder(tmp_path, preprocess, key, folder, code):
    (tmp_path / "in").mkdir()
    np.savez(tmp_path / "in/0.npz", a=ROWS[0] * (np.nan if key else 1), b=ROWS[1])
    preprocess.start(latents_uri=tmp_path / "in", key=key)
    with pytest.raises(SystemExit, match=str(code)):
        preprocess.in_one_pod("latents")
    (record,) = preprocess.out.rglob("failures/*")
    assert record.parent == preprocess.out / "latents" / folder / ".tensormill/failures"
    assert json.loads(record.read_text())["exit_code"] == code


@pytest.mark.parametrize("variable", ["KFP_POD_NAME", adapter.VARIABLE])
def test_the_first_task_refuses_a_run_that_cannot_fit(tmp_path, preprocess, monkeypatch, capsys, variable):
    monkeypatch.setenv(variable, "set")
    given = {"latents_uri": data.save_all(tmp_path / "in", ROWS), "workers": 2000}
    assert preprocess.start(**given) == {"latents_in_one_pod"}
    with pytest.raises(SystemExit, match="2"):
        preprocess.start(**given, fan_out="always")
    most = int(capsys.readouterr().err.partition("Lower workers to ")[2].partition(", ")[0].replace(",", ""))
    assert preprocess.start(**given | {"workers": most}, fan_out="always") == {"latents_spread"}
    with pytest.raises(SystemExit, match="2"):
        preprocess.start(**given | {"workers": most + 1}, fan_out="always")
    monkeypatch.setenv(capacity.LIMIT_VARIABLE, str(GIB))
    assert preprocess.start(**given, fan_out="always") == {"latents_spread"}


def test_a_steps_first_task_counts_the_workers_that_it_really_starts(tmp_path, plan, monkeypatch):
    monkeypatch.setenv("KFP_POD_NAME", "set")
    given = {"input_uri": data.save_all(tmp_path / "in", ROWS), "workers": 2000, "fan_out": "always"}
    assert plan("statistics", **given, unit_size=1000).spread
    monkeypatch.setenv(capacity.LIMIT_VARIABLE, str(capacity.KUBEFLOW.step + 11 * capacity.KUBEFLOW.worker))
    with pytest.raises(SystemExit, match="2"):
        plan("statistics", **given, unit_size=1000)


def test_submit_refuses_what_cannot_fit_and_warns_where_the_data_decides():
    spec = Spec.parse((data.REPOSITORY / "pipelines/compiled/preprocess.yaml").read_text())
    given = parameters.check(spec, {"latents_uri": "gs://b/in", "workers": 2000})
    with pytest.raises(UsageError, match=r"Lower workers to \d+"):
        parameters.check_fit(spec, given | {"fan_out": "always"}, Cluster())
    assert "if the data needs" in parameters.check_fit(spec, given, Cluster())
    assert parameters.check_fit(spec, given | {"fan_out": "never"}, Cluster()) is None
    assert parameters.check_fit(spec, given | {"workers": 4}, Cluster()) is None
    assert parameters.check_fit(spec, given, Cluster(env={capacity.LIMIT_VARIABLE: str(GIB)})) is None
