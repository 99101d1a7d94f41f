"""What clusters do to a run. The slowest test comes first, so that the others run beside it."""

import time

import numpy as np
import pytest

import tensormill
from tests.cluster.kube import until
from tests.support import data, twins

pytestmark = pytest.mark.cluster
ROWS = np.random.default_rng(0).normal(size=(8, 100, 4)).astype(np.float32)
LAST = "007.npy"
LATE_SECONDS = 610
"""KFP counts a retry deadline from the first attempt's start. This is past one of ten minutes."""


def start_statistics(run, fault, env):
    """Two pods count four files each, and the fault waits at the very last."""
    source = run.site.upload(data.save_all(run.scratch / "in", ROWS), f"{run.folder}/in")
    run.site.shell(f"touch {run.folder}/{fault}-{LAST}")
    run.start("statistics", {"input_uri": source, "unit_size": 2000, "workers": 2, "fan_out": "always"}, env=env)
    saved = f"find {run.folder} -path '*/.tensormill/*/count/0*.npz'"
    until("seven units to be finished", lambda: len(run.site.shell(saved).split()) == 7)


def opened(run):
    return run.site.read(f"{run.folder}/opened").split()


def held_worker(run):
    """The pod that is stuck at the last file, and its process that is."""
    process = until("the last file to be opened", lambda: run.site.read(f"{run.folder}/held"))

    def running():
        return [pod for pod in run.pods("count_values") if pod.document["status"]["phase"] == "Running"]

    until("the other worker to end", lambda: len(running()) == 1)
    return running()[0], process


def check_only_the_last_unit_is_redone(run, opened_before):
    run.expect(success=True)
    assert set(opened(run)[len(opened_before) :]) == {LAST}
    outputs = run.outputs()
    twins.check_stats(outputs, ROWS.reshape(-1, 4))
    assert data.contents(outputs) == data.contents(
        tensormill.stats(run.scratch / "in", run.scratch / "local", unit_size=2000, workers=1)
    )
    assert not list(outputs.rglob(".tensormill"))


@pytest.mark.parametrize("after", [LATE_SECONDS, 0], ids=["late", "at once"])
def test_a_deleted_pod(run, spy, after):
    start_statistics(run, "hold-once", spy)
    pod, _ = held_worker(run)
    time.sleep(after)
    before, start = opened(run), time.monotonic()
    run.site.kubectl("delete", "pod", pod.name, "--wait=false")
    run.site.kubectl("logs", pod.name, "--container=main", "--follow", check=False)  # This ends with the task.
    run.site.kubectl("wait", "--for=delete", f"pod/{pod.name}", "--timeout=60s")
    assert time.monotonic() - start < 15  # A spot node gives no more.
    check_only_the_last_unit_is_redone(run, before)


@pytest.mark.parametrize("processes", [1, 2], ids=["the task's own", "one of a pool"])
def test_a_killed_process(run, spy, processes):
    start_statistics(run, "hold-once", spy | {"TENSORMILL_WORKERS": processes})
    pod, process = held_worker(run)
    before = opened(run)
    run.site.kubectl("exec", pod.name, "--container=main", "--", "sh", "-c", f"kill -9 {process}")
    check_only_the_last_unit_is_redone(run, before)
    assert len(run.pods("count_values")) == 2
    assert "Retry 1 of 10" in run.log(pod)


def test_storage_that_is_away(run, spy):
    start_statistics(run, "away", spy)
    until("some attempts to fail", lambda: any("Retry 4 of" in run.log(pod) for pod in run.pods("count_values")))
    before = opened(run)
    run.site.shell(f"rm {run.folder}/away-{LAST}")
    check_only_the_last_unit_is_redone(run, before)
    assert len(run.pods("count_values")) == 2


def test_a_task_that_gives_up_is_retried_from_outside(run, spy, on_kubeflow):
    """By Argo itself, or by `submit --retries`. The summary must then be that of the whole run."""
    source = run.site.upload(data.save_all(run.scratch / "in", ROWS), f"{run.folder}/in")
    run.site.shell(f"touch {run.folder}/fail-once-{LAST}")
    tensormill.stats(run.scratch / "in", run.scratch / "baseline", workers=1)
    baseline = run.site.upload(run.scratch / "baseline", f"{run.folder}/baseline")
    run.start(
        "preprocess",
        {"latents_uri": source, "baseline_uri": baseline, "workers": 1, "fan_out": "always"},
        retries=1,
        env=spy | {"TENSORMILL_RETRIES": 0},
    )
    run.expect(success=True)
    assert "exit code 75" in run.said
    assert len(run.pods("plan_statistics")) == 1
    assert len(run.pods("count_values")) == (1 if on_kubeflow else 2)  # KFP removes the failed pod.
    outputs = run.outputs()
    twins.check_stats(outputs / "latents/statistics", ROWS.reshape(-1, 4))
    assert data.read_json(outputs / "manifest.json")["ok"]
    assert len(run.pods("drift_gate")) == len(run.pods("mix_roots")) == 1


@pytest.mark.parametrize(("fan_out", "task"), [("always", "validation_gate"), ("auto", "prepare_latents")])
def test_bad_data_is_not_retried_and_stops_its_branch_alone(run, sets, on_kubeflow, fan_out, task):
    (data.save_all(run.scratch / "in", ROWS) / "cut-short.npy").write_bytes(b"\x93NUMPY")
    source = run.site.upload(run.scratch / "in", f"{run.folder}/in")
    given = {"latents_uri": source, "index_uri": f"{sets.there}/index", "workers": 1, "fan_out": fan_out}
    run.start("preprocess", given, retries=2)
    run.expect(success=False)
    (failed,) = (pod for pod in run.pods() if pod.ended["exitCode"])
    assert failed.function == task
    assert "Retry" not in run.log(failed)
    assert "cut-short.npy" in run.said
    assert "The run is not retried" in run.said or not on_kubeflow
    outputs = run.outputs()
    assert (outputs / "index/shards/manifest.json").exists()
    assert not (outputs / "latents/statistics").exists()
    assert not (outputs / "manifest.json").exists()
    assert tensormill.status(outputs)["state"] == "failed"
    assert "cut-short.npy" in (outputs / "report.html").read_text()
