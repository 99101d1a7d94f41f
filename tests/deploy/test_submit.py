"""The real kfp.Client against a loopback server."""

import os
import threading

import pytest
from kfp import compiler, dsl

from tensormill import UsageError, components
from tensormill.deploy import kfp_server
from tensormill.deploy import submit as submitting
from tensormill.deploy.spec import Spec
from tests.storage.tls import use_tls
from tests.support.kfp_server import FakeKfp

TOKEN = "s3cr3t-t0ken"


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(submitting, "POLL_SECONDS", 0)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with FakeKfp() as running:
        yield running


@pytest.fixture
def submit(server, cli, tmp_path):
    (tmp_path / "uris.yaml").write_text("input_uri: gs://b/in\noutput_uri: gs://b/out")

    def run(*options, expect=0):
        uris = ("--params", tmp_path / "uris.yaml")
        ran = cli("submit", "statistics", "--host", f"{server.url}/pipeline", *uris, *options, expect=expect)
        assert TOKEN not in ran.out + ran.err
        return ran

    return run


def test_a_version_is_named_by_its_content(server, submit):
    where = ("--experiment", "latents", "--namespace", "team")
    assert submit(*where, "--param", "bins=64").out == f"{server.url}/pipeline/#/runs/details/r0\n"
    submit(*where)
    assert (len(server.pipelines), len(server.versions), len(server.experiments)) == (1, 1, 1)
    submit(*where, "--image", "r/cpu:2")
    assert [run["pipeline_version_reference"]["pipeline_version_id"] for run in server.runs] == ["p0", "p0", "p1"]
    assert {container["image"] for _, container in Spec.parse(server.uploads[1]).containers()} == {"r/cpu:2"}
    assert server.runs[0]["runtime_config"]["parameters"] == {
        "input_uri": "gs://b/in",
        "output_uri": "gs://b/out",
        "bins": 64,
    }
    assert (server.experiments[0]["display_name"], server.experiments[0]["namespace"]) == ("latents", "team")
    assert server.runs[0]["experiment_id"] == "e0"


@pytest.mark.parametrize(
    "options",
    [
        ("--param", "bins=0"),
        ("--param", "bin=4"),
        ("--param", "on_bad=skip", "--param", "on-bad=fail"),
        ("--retries", "1"),
        ("--cron", "nightly"),
        ("--cron", ""),
        ("--cron", "@daily", "--wait"),
        ("--pipeline-root", "/data/root"),
        ("--param", "output_uri=/data/out"),
        ("--param", "output_uri=/database", "--pvc", "d"),
    ],
)
def test_parameters_are_checked_before_any_request(server, submit, options):
    submit(*options, expect=2)
    assert server.requests == []


@pytest.mark.parametrize(("last", "code"), [("SUCCEEDED", 0), ("FAILED", 1), ("CANCELED", 1), (400, 1)])
def test_wait_exits_by_the_outcome(server, submit, monkeypatch, last, code):
    monkeypatch.setenv("TENSORMILL_TOKEN", TOKEN)
    server.token, server.states = TOKEN, ["PENDING", 503, "RUNNING", last]
    submit("--wait", "--pvc", "d", "--param", "output_uri=/data/out", expect=code)
    assert server.states == []


def test_wait_shows_the_running_task_and_why_a_pod_is_pending(server, submit):
    def node(name, phase, message=""):
        return {name: {"type": "Pod", "name": f"run-x.root.{name}", "phase": phase, "message": message}}

    no_room = "Unschedulable: 0/3 nodes are available: 3 Insufficient nvidia.com/gpu."
    server.nodes = [
        node("pool-driver", "Running"),
        node("pool.executor(0)", "Pending", f"{no_room} preemption: 0/3 nodes are available: 3 No victims found."),
        node("pool.executor(0)", "Pending", f"{no_room} no new claims to deallocate, preemption: not helpful."),
        node("pool.executor(0)", "Pending", "PodInitializing"),
        node("pool.executor(0)", "Running"),
    ]
    server.states = ["RUNNING"] * 5 + ["SUCCEEDED"]
    assert submit("--wait").err.splitlines()[-4:] == [
        "The run is running.",
        f"The task pool is Pending: {no_room}",
        "The task pool is running.",
        "The run has succeeded.",
    ]


KILLED = "main: OOMKilled (exit code 137)"
AWAY = "main: Error (exit code 1): [statistics: count 1/2] exit 75: Storage is away."
BAD = "main: Error (exit code 1): [statistics: count 2/2] exit 65: a.npy: the file is empty."


@pytest.mark.parametrize(
    ("messages", "states", "retried", "code", "said"),
    [
        (
            [AWAY],
            ["FAILED", "RUNNING", "SUCCEEDED"],
            1,
            0,
            "count-values (statistics: count 1/2) failed with exit code 75",
        ),
        ([KILLED], ["FAILED"] * 3, 2, 1, "The task count-values failed: main: OOMKilled (exit code 137)\nRetry 2 of 2"),
        (None, ["FAILED", "SUCCEEDED"], 1, 0, "does not say why"),
        ([AWAY, BAD], ["FAILED"], 0, 1, "a.npy: the file is empty.\nThe run is not retried"),
        ([AWAY], ["CANCELED"], 0, 1, "ended as CANCELED"),
    ],
)
def test_retries(server, submit, messages, states, retried, code, said):
    server.pod_messages, server.states = messages, list(states)
    assert said in submit("--wait", "--retries", 2, expect=code).err
    assert (server.retried, server.states, len(server.runs)) == (retried, [], 1)


def test_the_service_account_and_further_volumes(server, submit, tmp_path):
    (tmp_path / "c.yaml").write_text("service_account: runner\nvolumes: [{claim: raw, path: /raw}]")
    submit("--cluster", tmp_path / "c.yaml", "--param", "input_uri=/raw/latents")
    assert server.runs[0]["service_account"] == "runner"


def test_one_recurring_run_for_each_name(server, submit):
    def live():
        found = [schedule for schedule in server.schedules if schedule["recurring_run_id"] not in server.deleted]
        return [(schedule["display_name"], schedule["trigger"]["cron_schedule"]["cron"]) for schedule in found]

    ran = submit("--cron", "30 3 * * 1")
    assert ran.out == f"{server.url}/pipeline/#/recurringrun/details/r0\n"
    assert ("Created" in ran.err, live()) == (True, [("statistics", "0 30 3 * * 1")])
    assert "Kept" in submit("--cron", " 30  3 * * 1").err
    assert "Updated" in submit("--cron", "30 3 * * 1", "--param", "bins=8").err
    assert "Updated" in submit("--cron", "@hourly", "--param", "bins=8").err
    assert "not a supported format" in submit("--cron", "99 3 * * *", expect=1).err
    submit("--cron", "*/10 * * * * *", "--name", "speech", "--pipeline-root", "s3://b/root")
    assert live() == [("statistics", "@hourly"), ("speech", "*/10 * * * * *")]
    assert server.schedules[-1]["runtime_config"]["pipeline_root"] == "s3://b/root"
    assert (server.schedules[-1]["max_concurrency"], server.runs) == (1, [])


def test_a_users_compiled_pipeline(server, cli, tmp_path):
    @dsl.component(base_image="python:3.11")
    def train(sizes: list, options: dict):
        print(sizes, options)

    @dsl.pipeline
    def statistics(sizes: list, options: dict, source: str = "relative", rate: float = 1.0):
        components.statistics(input_uri=source, output_uri="gs://b/out")
        train(sizes=sizes, options=options)

    compiler.Compiler().compile(statistics, str(path := tmp_path / "mine.yaml"))
    (tmp_path / "p.yaml").write_text("sizes: [1, '2', two, true]")
    options = ("--host", f"{server.url}/pipeline", "--params", tmp_path / "p.yaml", "--image", "r/cpu:1")
    assert "it must be JSON" in cli("submit", path, *options, "--param", "options=a", expect=2).err
    cli("submit", path, *options, '--param=options={"a": 1}', "--param=rate=2", "--pipeline-root=minio://b/root")
    assert server.runs[0]["runtime_config"] == {
        "parameters": {"sizes": [1, "2", "two", True], "options": {"a": 1}, "rate": 2.0},
        "pipeline_root": "minio://b/root",
    }
    assert server.pipelines[0]["display_name"] == "statistics"
    assert {container["image"] for _, container in Spec.parse(server.uploads[0]).containers()} == {
        "r/cpu:1",
        "python:3.11",
    }


@pytest.mark.parametrize("secret", ["key", "the.key"])
def test_a_file_that_tensormill_compiled(server, cli, tmp_path, secret):
    (cluster := tmp_path / "c.yaml").write_text(
        f"image: r/cpu:1\npvc: d\ncredentials_secret: {secret}\ns3_secret: s\nenv: {{A: $b}}\n"
        "resources: {ephemeral_storage: 1Gi}\ngpu_node_selector: {gpu: l4}"
    )
    cli("compile", "pooling", "--cluster", cluster, "--out", path := tmp_path / "pooling.yaml")
    options = ("--host", f"{server.url}/pipeline", "--param=input_uri=/data/in", "--param=output_uri=/data/out")
    for arguments in [("pooling", "--cluster", cluster), (path, "--cluster", cluster), (path,)]:
        cli("submit", *arguments, *options)
    assert (len(server.versions), len(server.runs)) == (1, 3)
    assert "subsample_rate" in cli("submit", path, *options, "--param=subsample_rate=7", expect=2).err
    assert "compile it again" in cli("submit", path, *options, "--image=r/cpu:2", expect=2).err


@pytest.mark.parametrize("content", [b"", b"pvc: d", b"root: 1", b"a: [", b"\xff\x00", b"kind: WorkflowTemplate"])
def test_a_file_that_is_no_pipeline(server, cli, tmp_path, content):
    (tmp_path / "x.yaml").write_bytes(content)
    assert "not a compiled KFP pipeline" in cli("submit", tmp_path / "x.yaml", "--host", server.url, expect=2).err


def test_tokens(server, submit, tmp_path):
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    server.token = TOKEN
    submit("--token-file", tmp_path / "token")
    server.token = "another"
    assert "refused the request (401)" in submit("--token-file", tmp_path / "token", expect=1).err
    assert "not the token itself" in submit("--token-file", TOKEN, expect=2).err


def test_a_server_that_is_down(server, submit):
    server.__exit__()
    assert "cannot be reached" in submit(expect=75).err


def test_a_stalled_or_lost_reply(server, submit, monkeypatch):
    monkeypatch.setattr(kfp_server, "REQUEST_SECONDS", 1)
    answer, over = server.answer, threading.Event()

    def stalling(request):
        reply = answer(request)
        if request.path.endswith("/runs"):
            over.wait(60)
        return reply

    server.answer = stalling
    try:
        assert "may have started" in submit(expect=1).err
    finally:
        over.set()
    assert len(server.runs) == 1


def test_an_error_that_repeats_is_said_once_with_its_cure(server, submit):
    refusal = 'pods "run-x-driver-{}" is forbidden: failed quota: team: must specify limits.cpu for: main'
    server.pod_messages, server.states = [refusal.format(attempt) for attempt in range(9)], ["RUNNING", "FAILED"]
    said = submit("--wait", expect=1).err
    assert (said.count("failed quota"), said.count("LimitRange")) == (1, 1)


def test_the_proxy_variables_are_obeyed(server, submit, monkeypatch):
    with FakeKfp() as proxy:  # It answers in the server's place.
        monkeypatch.setenv("HTTP_PROXY", proxy.url.replace("//", "//me:p%40ss@"))
        submit()
        assert (len(proxy.runs), server.requests) == (1, [])
        assert proxy.requests[0].headers["Proxy-Authorization"] == "Basic bWU6cEBzcw=="
    said = submit(expect=75).err
    assert "through the proxy" in said
    assert "p%40ss" not in said
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    submit()
    assert len(server.runs) == 1


def test_an_untrusted_certificate_is_not_an_outage(server, cli, tmp_path):
    secure = FakeKfp()
    certificate = use_tls(secure, tmp_path)
    command = ("submit", "statistics", "--host", f"{secure.url}/pipeline", "--param", "input_uri=gs://b/in")
    with secure:
        assert "--ca-cert" in cli(*command, expect=1).err
        cli(*command, "--ca-cert", certificate)


@pytest.mark.parametrize(
    ("host", "cause"),
    [
        ("https://us-central1-aiplatform.googleapis.com", "Vertex AI is not"),
        (f"http://me:{TOKEN}@127.0.0.1:9", "password"),
    ],
)
def test_a_host_that_is_refused_before_connecting(monkeypatch, host, cause):
    monkeypatch.setattr("tensormill.components.kfp_private.connect", lambda *_: pytest.fail("it connected"))
    with pytest.raises(UsageError, match=cause) as raised:
        kfp_server.Session(kfp_server.Server(host))
    assert TOKEN not in str(raised.value)
