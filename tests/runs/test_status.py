"""`status` of commands, and what manifests say of their run."""

import errno
import json
import os
import shutil
import time
from datetime import datetime

import numpy as np
import pytest

import tensormill
from tensormill.components.runtime import run_name, task
from tensormill.engine.step import Step
from tensormill.formats.manifest import Manifest
from tensormill.steps import step_named
from tests.release.test_978b450 import COMMANDS, STORED
from tests.support import data

QUICK = ("--workers", 1, "--no-report")


@pytest.fixture
def tensors(tmp_path):
    """Four files, which are a unit each with `--unit-size 300`."""
    data.save_all(tmp_path / "in", np.random.default_rng(0).normal(size=(4, 10, 4)).astype(np.float32))
    return tmp_path / "in"


def stop_after(patch, units, error):
    work, calls = Step.work, iter(range(units))

    def limited(*arguments):
        if next(calls, None) is None:
            raise error
        work(*arguments)

    patch.setattr(Step, "work", limited)


def standing(out):
    found = tensormill.status(out)
    (step,) = found["steps"]
    assert (step["folder"], step["state"]) == (str(out), found["state"])
    return step["state"], step["finished_units"], step["total_units"]


@pytest.mark.parametrize("root", ["tmp_path", "bucket", "s3"])
def test_a_run_that_fails_is_killed_and_then_finishes(tmp_path, tensors, cli, monkeypatch, request, root):
    out = f"{request.getfixturevalue(root)}/out"
    command = ("stats", tensors, "--out", out, "--unit-size", 300, *QUICK)
    with monkeypatch.context() as patch:
        stop_after(patch, 3, OSError(errno.EIO, "Input/output error", "a.npy"))
        assert "kept" not in cli(*command, expect=75).err.partition("error:")[0]
    assert standing(out) == ("failed", 3, 8)
    (step,) = json.loads(cli("status", out, "--json").out)["steps"]
    assert (step["step"], step["exit_code"]) == ("statistics", 75)
    assert step["message"].startswith("a.npy: Input/output error")

    with monkeypatch.context() as patch:
        stop_after(patch, 2, SystemExit(143))
        assert "count: resuming, kept 3 of 4 units" in cli(*command, expect=143).err
    assert standing(out) == ("unfinished", 5, 8)
    text = cli("status", out).out
    assert "histogram: 1 of 4 units" in text
    assert "storage cannot tell" in text

    assert "histogram: resuming, kept 1 of 4 units" in cli(*command).err
    assert standing(out) == ("done", 8, 8)
    assert abs(datetime.fromisoformat(tensormill.status(out)["last_activity"]).timestamp() - time.time()) < 600
    assert "kept" not in cli(*command).err
    assert not list(tmp_path.rglob(".tensormill"))


def test_a_resumed_pipeline_says_what_it_kept(tmp_path, tensors, pipeline):
    step = step_named("validation")
    (job,) = step.plan(step.settings.checked(inputs=tensors, out=tmp_path / "out"))
    step.work("validate", job, 0)
    assert "kept 1 of 1 unit." in pipeline("validation", input_uri=tensors, output_uri=tmp_path / "out").out
    assert standing(tmp_path / "out") == ("done", 1, 1)


def test_requests_do_not_grow_with_the_units(tensors, fake_gcs):
    fake_gcs.page_size = 1000
    step = step_named("statistics")
    (job,) = step.plan(step.settings.checked(inputs=tensors, out="gs://fake/out", unit_size=300))
    methods, counts = [], set()

    def noting(request, serve):
        if "/fake/o" in request.path:  # Google's client asks about the bucket itself in the background.
            methods.append(request.method)
        return serve()

    fake_gcs.fault = noting
    for index in range(4):
        step.work("count", job, index)
        methods.clear()
        assert standing("gs://fake/out") == ("unfinished", index + 1, 8)
        assert set(methods) == {"GET"}
        counts.add(len(methods))
    assert len(counts) == 1


def test_the_last_activity_is_the_newest_result(tmp_path, tensors):
    step = step_named("statistics")
    (job,) = step.plan(step.settings.checked(inputs=tensors, out=tmp_path / "out"))
    step.work("count", job, 0)
    for path in (tmp_path / "out").rglob("*"):
        os.utime(path, (0, 86_400 if path.suffix == ".npz" else 0))
    assert tensormill.status(tmp_path / "out")["last_activity"] == "1970-01-02T00:00:00Z"


def test_a_refused_command_leaves_its_message_only_in_its_own_earlier_folder(tmp_path, cli):
    speech = data.speech(tmp_path / "in", [3, 4])
    cli("pool", speech, "--out", tmp_path / "old", "--device", "cpu", *QUICK)
    (speech / "train.lengths").write_text("3\n5\n")
    for out in ("old", "new"):
        cli("pool", speech, "--out", tmp_path / out, "--device", "cpu", *QUICK, expect=65)
    assert not (tmp_path / "new").exists()
    assert "no run has left anything" in cli("status", tmp_path / "new", expect=2).err
    (step,) = tensormill.status(tmp_path / "old")["steps"]
    assert (step["state"], step["earlier_outputs"]) == ("failed", True)
    assert "the lengths add up to 8" in step["message"]


def test_a_validation_that_found_errors_has_failed(tmp_path, tensors, cli):
    (tensors / "001.npy").write_bytes(b"")
    cli("validate", tensors, "--out", tmp_path / "out", *QUICK, expect=65)
    found = tensormill.status(tmp_path / "out")
    assert (found["state"], found["steps"][0]["exit_code"]) == ("failed", 65)
    assert "001.npy" in found["message"]
    assert not (tmp_path / "out/.tensormill").exists()


def test_an_old_manifest_does_not_make_a_new_plan_done(tmp_path, tensors):
    tensormill.stats(tensors, tmp_path / "out", workers=1, no_report=True)
    step = step_named("statistics")
    step.plan(step.settings.checked(inputs=tensors, out=tmp_path / "out", bins=8))
    assert standing(tmp_path / "out") == ("unfinished", 0, 1)  # The saved state spares it pass one.
    assert tensormill.status(tmp_path / "out")["steps"][0]["earlier_outputs"]


def test_shards_count_as_the_units_of_one_step(tmp_path, cli, monkeypatch):
    data.coil(tmp_path / "in")
    command = ("shard", tmp_path / "in", "--out", out := tmp_path / "out", "--shards", 3, *QUICK)
    with monkeypatch.context() as patch:
        stop_after(patch, 2, SystemExit(143))
        cli(*command, expect=143)
    assert standing(out) == ("unfinished", 2, 6)
    assert standing(out / "shard_01") == ("done", 1, 1)
    assert "build: resuming, kept 2 of 3 units" in cli(*command).err
    assert standing(out) == ("done", 6, 6)
    (out / "shard_01/tok_reps.npy").unlink()
    assert "shard_01 is missing, or has changed" in tensormill.status(out)["steps"][0]["message"]


def test_damaged_and_foreign_files_are_told_apart(tmp_path, tensors):
    out = tmp_path / "runs/stats"
    tensormill.stats(tensors, out, workers=1, no_report=True)
    (tmp_path / "runs/manifest.json").write_text('{"mine": 1}')
    assert [step["folder"] for step in tensormill.status(tmp_path / "runs")["steps"]] == [str(out)]
    (out / "stats.json").write_text("{}")
    assert standing(out)[0] == "failed"
    (out / "manifest.json").write_text((out / "manifest.json").read_text()[:90])
    assert "damaged" in tensormill.status(out)["message"]
    with pytest.raises(tensormill.UsageError, match="this is a file"):
        tensormill.status(out / "stats.json")


def test_a_failed_task_of_a_pipeline(tmp_path):
    def work():
        raise tensormill.DataError("a.npy: it is damaged.")

    with pytest.raises(SystemExit):
        task.run("pooling", str(tmp_path), work)
    (step,) = tensormill.status(tmp_path)["steps"]
    assert (step["step"], step["state"], step["message"]) == ("pooling", "failed", "a.npy: it is damaged.")


@pytest.mark.parametrize("name", [*(name for name in COMMANDS if not name.endswith(".yaml")), "preprocess"])
def test_what_the_release_finished_is_done(name):
    assert tensormill.status(STORED / name)["state"] == "done"


def test_what_the_release_left_unfinished(tmp_path):
    (plan,) = STORED.glob("unfinished/.tensormill/*/plan.json")
    assert standing(STORED / "unfinished") == (
        "unfinished",
        15,
        2 * len(plan.with_name("units.jsonl").read_text().splitlines()),
    )
    out = shutil.copytree(STORED / "preprocess", tmp_path / "out")
    (out / "manifest.json").unlink()
    shutil.rmtree(out / "speech/statistics")
    found = tensormill.status(out)
    assert [found["state"], *(step["state"] for step in found["steps"])] == ["unfinished", "done", "done", "unfinished"]


def test_manifests_name_their_run_and_another_run_redoes_nothing(tmp_path, monkeypatch):
    data.coil(tmp_path / "in")
    tensormill.shard(tmp_path / "in", tmp_path / "first", shards=2, workers=2, no_report=True)
    before = {path: path.read_bytes() for path in tmp_path.glob("first/**/manifest.json")}
    (run,) = {json.loads(content)["run"] for content in before.values()}
    assert (len(before), run[:6]) == (3, "local-")
    monkeypatch.setenv("TENSORMILL_RUN_ID", "nightly-7")
    for out in ("first", "second"):
        tensormill.shard(tmp_path / "in", tmp_path / out, shards=2, workers=1, no_report=True)
    assert before == {path: path.read_bytes() for path in before}
    first, second = (Manifest.load(str(tmp_path / out / "shard_00")) for out in ("first", "second"))
    assert (second["run"], second.content_hash()) == ("nightly-7", first.content_hash())
    assert abs(datetime.fromisoformat(second["written"]).timestamp() - time.time()) < 600


def test_the_engines_name_for_a_run(tmp_path, monkeypatch):
    launcher = b"/kfp-launcher/launch\0--pipeline_name\0p\0--run_id\0f00d-1\0--\0sh\0"
    for process, command, parent in ((os.getppid(), b"sh\0-c\0python3 --run_id x\0", 10**8), (10**8, launcher, 0)):
        (tmp_path / str(process)).mkdir()
        (tmp_path / f"{process}/cmdline").write_bytes(command)
        (tmp_path / f"{process}/stat").write_text(f"{process} (a (b) c) S {parent} 1 1")
    assert run_name.find(tmp_path) is None
    monkeypatch.setenv("ARGO_NODE_ID", "preprocess-x7k2p-3021854411")
    assert run_name.find(tmp_path) == "preprocess-x7k2p"
    monkeypatch.setenv("KFP_POD_NAME", "pod")
    assert run_name.find(tmp_path) == "f00d-1"
