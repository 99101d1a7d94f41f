"""The lead and its helpers, against a stand-in for the API server. tests/cluster has the real one."""

import json
from concurrent.futures import ThreadPoolExecutor

import kubernetes
import loky
import numpy as np
import pytest

import tensormill
from tensormill.engine import progress, runners
from tensormill.engine.runners import indexed_job, lead
from tensormill.engine.step import Step
from tensormill.errors import DataError, TransientError, UsageError
from tensormill.steps import step_named
from tests.support import data, twins
from tests.support.kubernetes_server import KubernetesServer

ROWS = np.random.default_rng(0).normal(size=(12, 100, 4)).astype(np.float32)
FORBIDDEN = (403, 'jobs.batch is forbidden: User "tensormill" cannot create resource "jobs"')


class Threads(ThreadPoolExecutor):
    """These start at once, unlike processes, and a test sees what they do."""

    def __init__(self, count, **_):
        super().__init__(count)

    def shutdown(self, kill_workers=False):
        super().shutdown()


@pytest.fixture
def server(tmp_path, monkeypatch):
    with KubernetesServer() as started:

        def connect(client_configuration):
            client_configuration.host = started.url

        (tmp_path / "namespace").write_text("team")
        monkeypatch.setattr(indexed_job, "NAMESPACE_FILE", tmp_path / "namespace")
        monkeypatch.setattr(kubernetes.config, "load_incluster_config", connect)
        monkeypatch.setattr(indexed_job, "_REQUEST_SECONDS", 600)  # The stand-in runs helpers before it answers.
        monkeypatch.setattr(loky, "ProcessPoolExecutor", Threads)
        monkeypatch.setenv("TENSORMILL_POD", "lead")
        monkeypatch.setenv("TENSORMILL_WORKERS", "1")
        yield started
        started.shutdown()


@pytest.fixture
def statistics(tmp_path, server):
    """Runs the step as a task does, on twelve units."""
    step, out = step_named("statistics"), tmp_path / "out $(HOME)"
    settings = step.settings.checked(
        inputs=data.save_all(tmp_path / "in", ROWS), out=out, unit_size=2000, no_report=True
    )

    def run(fan_out="always", workers=2, **options):
        with runners.in_task(workers, fan_out) as runner:
            runner.finish(step, step.plan(settings), **options)
        return out

    return run


@pytest.fixture
def leads_units(monkeypatch):
    """The units of the first pass that this process did, in order."""
    indices, work = [], Step.work

    def noting(step, pass_name, job, index, *rest):
        if pass_name == step.passes[0].name:
            indices.append(index)
        work(step, pass_name, job, index, *rest)

    monkeypatch.setattr(Step, "work", noting)
    return indices


def test_the_lead_works_backwards_and_leaves_out_what_helpers_did(server, statistics, leads_units, tmp_path):
    server.indices_to_run = [1]
    out = statistics()
    assert leads_units == [11, 10, 9, 8, 7, 6, 2, 1, 0]
    assert (server.created[0]["spec"]["completions"], server.created[0]["spec"]["parallelism"]) == (4, 1)
    assert not server.jobs
    twins.check_stats(out, ROWS.reshape(-1, 4))
    local = tensormill.stats(tmp_path / "in", tmp_path / "local", unit_size=2000, no_report=True, workers=1)
    assert data.contents(out) == data.contents(local)
    assert not list(out.rglob(".tensormill"))


def test_helpers_have_the_leads_settings_and_their_own_nodes(server, statistics, monkeypatch):
    placement = {"nodeSelector": {"pool": None, "spot": "true"}, "tolerations": [{"key": "spot"}]}
    monkeypatch.setenv("TENSORMILL_HELPERS", json.dumps(placement | {"parallelism": 5}))
    monkeypatch.setenv("TENSORMILL_RUN_ID", "run-7")
    statistics(workers=200)
    job = server.created[0]
    assert [(owner["kind"], owner["name"]) for owner in job["metadata"]["ownerReferences"]] == [("Pod", "lead")]
    assert (job["spec"]["completions"], job["spec"]["parallelism"]) == (12, 5)
    template, no_istio = job["spec"]["template"], {"sidecar.istio.io/inject": "false"}
    assert template["metadata"] == {
        "labels": {"team": "speech"} | no_istio,
        "annotations": {"gke-gcsfuse/volumes": "true"} | no_istio,
    }
    (container,) = template["spec"].pop("containers")
    assert template["spec"] == {
        "serviceAccountName": "tensormill",
        "restartPolicy": "Never",
        "volumes": [{"name": "data"}],
        "nodeSelector": {"accelerator": "l4", "spot": "true"},
        "tolerations": [{"key": "nvidia.com/gpu", "operator": "Exists"}, {"key": "spot"}],
    }
    assert (container["image"], container["resources"]["limits"]["nvidia.com/gpu"]) == ("tensormill:1", "1")
    assert "/out $$(HOME)/" in container["command"][-1]
    variables = {variable.pop("name"): variable for variable in container["env"]}
    assert "ARGO_TEMPLATE" not in variables
    assert list(variables["AWS_SECRET_ACCESS_KEY"]) == ["valueFrom"]
    assert variables["TENSORMILL_RUN_ID"] == {"value": "run-7"}


def test_bad_data_in_a_helper_fails_the_step_at_once(server, statistics, leads_units, tmp_path, monkeypatch):
    create = server.create

    def cut_a_file_short(job):
        (tmp_path / "in/001.npy").write_bytes(b"\x93NUMPY")
        return create(job)

    monkeypatch.setattr(server, "create", cut_a_file_short)
    server.indices_to_run = [0]
    with pytest.raises(DataError, match=r"001\.npy"):
        statistics()
    assert leads_units == [11]
    assert not server.jobs


def test_the_log_has_the_pace_and_a_failed_helpers_message(server, statistics, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    server.add_helper("helper-3", 75, "The disk is full.")
    twins.check_stats(statistics(), ROWS.reshape(-1, 4))
    log = capsys.readouterr().err
    assert "the helper helper-3 failed, and its share will be done again: The disk is full." in log
    assert any("6 of 12 units" in line and "a minute" in line and "left" in line for line in log.splitlines())


def test_a_lead_that_is_stopped_deletes_its_job(server, statistics, monkeypatch):
    def stop(*_):
        assert server.jobs
        raise SystemExit(143)

    monkeypatch.setattr(lead, "wait", stop)
    with pytest.raises(SystemExit):
        statistics()
    assert not server.jobs


@pytest.mark.parametrize(("fan_out", "workers"), [("auto", 200), ("never", 200), ("always", 1)])
def test_no_job_for_a_small_pass_or_for_one_pod(server, statistics, monkeypatch, fan_out, workers):
    monkeypatch.setattr(lead, "TRIAL_SECONDS", 3600)
    twins.check_stats(statistics(fan_out, workers), ROWS.reshape(-1, 4))
    assert not server.created


@pytest.mark.parametrize(
    ("waiting", "finished", "seconds", "helpers"),
    [(900, 1, 5, 0), (50, 10, 10, 0), (300, 10, 10, 10), (90_000, 10, 10, 199), (40, 0, 10, 40), (0, 0, 900, 0)],
)
def test_auto_wants_a_helper_for_each_half_minute_left(waiting, finished, seconds, helpers):
    runner = lead.LeadRunner(2, None, "lead", most_helpers=199, always=False)
    assert runner._helpers_wanted(waiting, finished, seconds) == helpers


def test_without_the_right_auto_finishes_alone_and_names_it(server, statistics, capsys, monkeypatch):
    monkeypatch.setattr(lead, "TRIAL_SECONDS", 0)
    monkeypatch.setattr(lead, "SHARE_SECONDS", 1e-9)
    server.refusals["POST"] = FORBIDDEN
    twins.check_stats(statistics("auto"), ROWS.reshape(-1, 4))
    assert capsys.readouterr().err.count("may not create jobs") == 1


@pytest.mark.parametrize(
    ("refusal", "error", "words"),
    [
        (FORBIDDEN, UsageError, "may not create jobs"),
        ((403, "exceeded quota: count/jobs.batch"), UsageError, "exceeded quota"),
        ((503, "etcd is away"), TransientError, "etcd is away"),
    ],
)
def test_always_fails_if_it_gets_no_job(server, statistics, refusal, error, words):
    server.refusals["POST"] = refusal
    with pytest.raises(error, match=words):
        statistics()


def test_the_last_merge_can_be_left_to_another_task(statistics, leads_units):
    assert not (statistics("never", leave_last_merge=True) / "manifest.json").exists()
    twins.check_stats(statistics("never"), ROWS.reshape(-1, 4))
    assert leads_units == list(range(12))
