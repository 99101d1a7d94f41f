"""The real kfp.Client against a loopback server."""

import threading

import pytest

from tensormill.deploy import kfp_server
from tensormill.deploy import submit as submitting
from tensormill.deploy.spec import Spec
from tests.support.kfp_server import FakeKfp

TOKEN = "s3cr3t-t0ken"


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(submitting, "POLL_SECONDS", 0)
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


KILLED = "main: OOMKilled (exit code 137)"
AWAY = "main: Error (exit code 1): [statistics: count 1/2] exit 75: Storage is away."
BAD = "main: Error (exit code 1): [statistics: count 2/2] exit 65: a.npy: the file is empty."


@pytest.mark.parametrize(
    ("messages", "states", "retried", "code", "said"),
    [
        ([AWAY], ["FAILED", "RUNNING", "SUCCEEDED"], 1, 0, "count 1/2 failed with exit code 75: Storage is away."),
        ([KILLED], ["FAILED"] * 3, 2, 1, "Retry 2 of 2"),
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
