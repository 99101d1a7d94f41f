"""What clusters do to a step that is spread over helpers. Whatever happens, it writes what a local run writes."""

import time

import numpy as np
import pytest

import tensormill
from tests.cluster.conftest import KFP_HOST, MANIFESTS
from tests.cluster.kube import until
from tests.support import data, twins

pytestmark = pytest.mark.cluster
ROWS = np.random.default_rng(0).normal(size=(240, 100, 8)).astype(np.float16)
UNIT_SIZE = 2000
"""One file is one unit."""
FEW_AT_ONCE = {"cpu": "400m", "cpu_limit": "1", "memory": "256Mi"}
"""Most helpers then stay Pending, as on a full cluster."""
LATE_SECONDS = 610
"""KFP counts a retry deadline from the first attempt's start. This is past one of ten minutes."""


@pytest.fixture
def start(run, spy):
    def statistics(*orders, files=8, workers=200, fan_out="always", env=None, retries=0, **entries):
        source = run.site.upload(data.save_all(run.scratch / "in", ROWS[:files]), f"{run.folder}/in")
        run.order(*orders)
        given = {"input_uri": source, "unit_size": UNIT_SIZE, "workers": workers, "fan_out": fan_out}
        run.start("statistics", given, retries, env=spy | (env or {}), resources=FEW_AT_ONCE, **entries)

    return statistics


def lead(run):
    return run.running("count_values")


def check_equal_to_a_local_run(run, files=8):
    run.expect(success=True)
    outputs = run.outputs()
    twins.check_stats(outputs, ROWS[:files].reshape(-1, 8))
    local = tensormill.stats(run.scratch / "in", run.scratch / "local", unit_size=UNIT_SIZE, workers=1)
    assert data.contents(outputs) == data.contents(local)
    assert not list(outputs.rglob(".tensormill"))
    check_no_helper_is_left(run)


def check_no_helper_is_left(run):
    assert not run.jobs()
    until("the helpers' pods to go", lambda: not run.pods("helper"), 90)


def test_200_workers(run, start):
    start("hold-lead", files=240)
    until("a helper to finish", lambda: any(job["status"].get("succeeded") for job in run.jobs()))
    (job,) = run.jobs()
    assert (job["spec"]["parallelism"], job["spec"]["completions"]) == (199, 240)
    run.cancel("hold-lead")
    check_equal_to_a_local_run(run, files=240)
    assert "000.npy" in run.opened("helper")
    assert run.opened("lead")[0] == "239.npy"


def test_an_evicted_helper_is_replaced(run, start):
    """The lead is stuck until the first pass is over, so the evicted share can only be done by another helper."""
    start("hold-lead", "hold-helper", files=3)
    run.held("helper")
    helper = run.running("helper")
    run.site.evict(helper.name)
    run.site.kubectl("wait", "--for=delete", f"pod/{helper.name}", "--timeout=15s")  # A spot node gives no more.
    run.cancel("hold-helper")
    until("the helpers to do every unit", lambda: len(set(run.opened("helper"))) == 3)
    run.cancel("hold-lead")
    check_equal_to_a_local_run(run, files=3)
    assert len(run.pods("count_values")) == 1


def test_no_helper_can_be_scheduled(run, start):
    start("hold-lead", helper_node_selector={"no-node": "has-this"})
    until("the lead to say why", lambda: "didn't match Pod's node affinity/selector" in run.log(lead(run)))
    run.cancel("hold-lead")
    check_equal_to_a_local_run(run)
    assert not run.opened("helper")


@pytest.mark.parametrize("after", [LATE_SECONDS, 0] if KFP_HOST else [0])
def test_a_deleted_lead_is_resumed(run, start, after):
    start("hold-lead")
    until("a helper to finish", lambda: any(job["status"].get("succeeded") for job in run.jobs()))
    run.order("hold-helper")
    time.sleep(after)
    first = lead(run)
    run.site.kubectl("delete", "pod", first.name, "--timeout=15s")
    run.cancel("hold-lead", "hold-helper")
    check_equal_to_a_local_run(run)
    (second,) = run.pods("count_values")
    assert second.name != first.name
    assert "resuming, kept" in run.log(second)


def test_bad_data_in_a_helper_fails_the_step_at_once(run, start):
    start("hold-lead", "hold-helper")
    run.held("helper")
    run.site.shell(f"truncate -s 200 {run.folder}/in/001.npy")
    run.cancel("hold-helper")
    run.expect(success=False)  # The lead is still held at its first unit.
    (failed,) = run.pods("count_values")
    assert "exit 65" in failed.ended["message"]
    assert "001.npy" in run.said
    assert "the helper" in run.log(failed)
    assert "Retry" not in run.log(failed)
    check_no_helper_is_left(run)


def test_terminating_the_run_stops_the_helpers(run, start):
    start("hold-lead", "hold-helper")
    run.held("helper")
    run.terminate()
    run.expect(success=False)
    assert run.pods("count_values")  # So it was not the owner's deletion that took the Job.
    check_no_helper_is_left(run)


def test_without_the_right_the_lead_finishes_alone(run, start):
    account = run.site.account(run.name, [name for name in MANIFESTS if name != "helpers-role.yaml"])
    start("hold-lead", fan_out="auto", service_account=account)
    until("the lead to name the right", lambda: "create and delete jobs" in run.log(lead(run)))
    run.cancel("hold-lead")
    check_equal_to_a_local_run(run)
    assert not run.opened("helper")


def test_a_task_rides_out_a_killed_process_and_an_outage(run, start):
    start("hold-lead", "away-lead", "away-helper", files=3, workers=2)
    process, pod = run.held("lead"), lead(run)
    until("a helper's message", lambda: "will be done again: " in run.log(pod))
    run.site.kubectl("exec", pod.name, "--container=main", "--", "sh", "-c", f"kill -9 {process}")
    until("the kill to be noticed", lambda: "A worker was killed" in run.log(pod))
    run.cancel("hold-lead")
    until("the outage to be met", lambda: "Retry 2 of 10" in run.log(pod))
    run.cancel("away-lead", "away-helper")
    check_equal_to_a_local_run(run, files=3)
    assert len(run.pods("count_values")) == 1


def test_a_task_that_gives_up_is_retried_from_outside(run, start):
    """By Argo itself, or by `submit --retries`."""
    start("away-lead", fan_out="never", env={"TENSORMILL_RETRIES": 0, "TENSORMILL_WORKERS": 2}, retries=2)
    until("it to give up", lambda: any(pod.phase == "Failed" for pod in run.pods("count_values")))
    run.cancel("away-lead")
    check_equal_to_a_local_run(run)
    assert "exit 75" in run.said or "exit code 75" in run.said


def test_bad_data_is_not_retried_and_stops_its_branch_alone(run, sets, on_kubeflow):
    (data.save_all(run.scratch / "in", ROWS[:8]) / "cut-short.npy").write_bytes(b"\x93NUMPY")
    source = run.site.upload(run.scratch / "in", f"{run.folder}/in")
    run.start("preprocess", {"latents_uri": source, "index_uri": f"{sets.there}/index"}, retries=2)
    run.expect(success=False)
    (failed,) = (pod for pod in run.pods("gate") if pod.ended["exitCode"])
    assert "Retry" not in run.log(failed)
    assert "cut-short.npy" in run.said
    assert "The run is not retried" in run.said or not on_kubeflow
    outputs = run.outputs()
    assert (outputs / "index/shards/manifest.json").exists()
    assert not (outputs / "latents/statistics").exists()
    assert not (outputs / "manifest.json").exists()
    assert tensormill.status(outputs)["state"] == "failed"
    assert "cut-short.npy" in (outputs / "report.html").read_text()
