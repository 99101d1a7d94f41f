"""The rules on publishing, reruns and attempts. A step joins by adding a line to `CASES`.

The tests run on a local folder, on Cloud Storage and on S3, unless they are marked `ONLY_LOCAL`.
"""

import errno
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tensormill
from tensormill import DataError, TensormillError, TransientError, UsageError, storage
from tensormill.steps import NAMES
from tests.support import caches, data, encoders
from tests.support.scene import Case, Killed, Scene, before_each_write, run_until_killed


def tensors(folder):
    data.save_all(folder, np.random.default_rng(0).normal(size=(3, 100, 4)).astype(np.float32))


def repeated_tensors(folder):
    tensors(folder)
    shutil.copy(folder / "000.npy", folder / "003.npy")


def episodes(folder):
    folder.mkdir(parents=True)
    for number, (state, action) in enumerate(np.random.default_rng(0).normal(size=(3, 2, 50, 4)).astype(np.float32)):
        np.savez(folder / f"{number:03d}.npz", state=state, action=action)


def packed(folder):
    tensormill.pack(data.class_folders(folder.with_name("raw")), folder, workers=1, no_report=True)


def statistics(folder, seed=0):
    raw = folder.with_name(f"raw-{folder.name}")
    data.save_all(raw, np.random.default_rng(seed).normal(size=(1, 100, 3)).astype(np.float32))
    tensormill.stats(raw, folder, bins=64, workers=1, no_report=True)


def two_statistics(folder):
    statistics(folder)
    statistics(folder.with_name("second"), seed=1)


CASES = [
    Case("statistics", tensors, {"unit_size": 2000, "bins": 64}, {"bins": 8, "export": "lerobot"}, "002.npy"),
    Case(
        "statistics",
        episodes,
        {"key": "action", "horizon": 3, "relative_to": "state", "unit_size": 2500, "bins": 64},
        {"horizon": 2},
        "002.npz",
    ),
    Case("merge", two_statistics, {"unit_size": 1}, {"weights": "3,1"}, "histogram.npy", second="inputs"),
    Case("drift", two_statistics, {"unit_size": 1}, {"max_distance": 0.3}, "histogram.npy", second="baseline"),
    Case(
        "pooling",
        lambda f: data.speech(f, [40, 30, 0, 50]),
        {"split": "train", "device": "cpu", "unit_size": 500},
        {"reduce": "max"},
        "train.npy",
    ),
    Case("pooling", tensors, {"device": "cpu", "unit_size": 2000}, {"reduce": "max"}, "002.npy"),
    Case("sharding", data.coil, {"shards": 2}, {"shards": 3, "use_torch": True}, "split02/tok_reps.npy"),
    Case("validation", data.class_folders, {"unit_size": 6000}, {"split": "val"}, "val/cat/2.npz"),
    # Its other run lacks some of the files, so a run that follows it reads only those.
    Case("validation", repeated_tensors, {"unit_size": 4000}, {"exclude": "002.npy"}, "003.npy"),
    Case(
        "packing",
        data.class_folders,
        {"split": "train", "unit_size": 3000},
        {"exclude": "0.npz", "unit_size": 2000},
        "train/cat/2.npz",
    ),
    Case(
        "packing",
        lambda folder: caches.text_to_image(folder, 8),
        {"labels": "score", "unit_size": 1500},
        {"key": "pooled", "labels": "none"},
        "0007.safetensors",
    ),
    Case("encoding", encoders.clips, {"encoder": encoders.ROWS, "unit_size": 12}, {"dtype": "float16"}, "9.wav"),
    Case("mixing", packed, {}, {"seed": 5}),
    Case(
        "kmeans",
        lambda folder: data.speech(folder, [40, 30, 0, 50]),
        {"clusters": 3, "device": "cpu", "unit_size": 1200},
        {"clusters": 4},
        "train.npy",
    ),
    Case("pca", tensors, {"dims": 2, "device": "cpu", "unit_size": 4000}, {"dims": 3}, "002.npy"),
]


def test_every_step_has_a_case():
    assert {case.step for case in CASES} == set(NAMES)


def places():
    """A request costs far more than a system call, so in a bucket the faults strike at every fifth write."""
    for case in CASES:
        yield pytest.param((case, "local", 1), id=f"{case.step}-local")
        for kind in ("gcs", "s3"):
            yield pytest.param((case, kind, 5), id=f"{case.step}-{kind}", marks=pytest.mark.slow)
        if case.step in ("pooling", "statistics"):
            kind = "s3 without conditions"
            yield pytest.param((case, kind, 5), id=f"{case.step}-{kind}", marks=pytest.mark.slow)


ONLY_LOCAL = pytest.mark.parametrize(
    "scene", [pytest.param((case, "local", 1), id=case.step) for case in CASES], indirect=True
)


@pytest.fixture(params=list(places()))
def scene(request, tmp_path):
    case, kind, stride = request.param
    if kind == "local":
        return Scene(case, tmp_path)
    if kind == "s3":
        return Scene(case, tmp_path, request.getfixturevalue("s3"), stride)
    faulty = request.getfixturevalue("faulty_gcs" if kind == "gcs" else "faulty_s3")
    if kind == "s3 without conditions":
        faulty.server.stripped = {"if-match", "if-none-match"}
    return Scene(case, tmp_path, faulty.root, stride)


def needs_units(scene):
    if not scene.case.victim:
        pytest.skip("this step has no units")


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(Killed(), id="kill"),
        pytest.param(OSError(errno.ENOSPC, "No space left on device"), id="full", marks=pytest.mark.slow),
    ],
)
def test_a_failure_at_each_write(scene, monkeypatch, fault):
    if isinstance(fault, OSError) and not scene.store.is_filesystem:
        pytest.skip("a bucket does not run out of room")
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    for failing in itertools.count(step=scene.stride):
        scene.start_from_other()
        writes = itertools.count()

        def fail(writes=writes, failing=failing):
            number = next(writes)
            if number == failing or (number > failing and isinstance(fault, Killed)):
                raise fault

        with monkeypatch.context() as patch:
            before_each_write(scene, patch, fail)
            try:
                scene.run()
            except (Killed, TransientError):
                scene.check_nothing_is_wrong()
        scene.check_rerun(monkeypatch)
        if next(writes) <= failing:
            break
    assert failing > 8


@pytest.mark.slow
def test_another_run_overtakes_at_each_write(scene, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    noticed = 0
    for moment in itertools.count(step=scene.stride):
        scene.empty()
        writes = itertools.count()

        def overtake(writes=writes, moment=moment):
            if next(writes) == moment:
                scene.run(**scene.case.other)

        with monkeypatch.context() as patch:
            before_each_write(scene, patch, overtake)
            try:
                scene.run()
            except TensormillError as error:
                noticed += "another run" in str(error)
            else:
                assert scene.clean.items() <= data.contents(scene.out).items()
        scene.check_nothing_is_wrong()
        if next(writes) <= moment:
            break
    assert noticed > 3 // scene.stride


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.slow
def test_statistics_that_build_on_an_earlier_run_are_killed_at_each_write(tmp_path, monkeypatch, dtype):
    def make(folder):
        data.save_all(folder, np.random.default_rng(0).normal(size=(3, 100, 4)).astype(dtype))

    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    scene = Scene(Case("statistics", make, {"unit_size": 500 * dtype().itemsize, "bins": 64}, {"bins": 8}), tmp_path)
    (scene.input / "002.npy").rename(tmp_path / "later.npy")
    scene.run()
    scene.other = data.contents(scene.out)
    shutil.rmtree(tmp_path / "other")
    scene.out.rename(tmp_path / "other")
    (tmp_path / "later.npy").rename(scene.input / "002.npy")
    for moment in itertools.count():
        scene.start_from_other()
        was_killed = run_until_killed(scene, monkeypatch, moment)
        scene.check_nothing_is_wrong()
        scene.check_rerun(monkeypatch)
        assert data.read_json(scene.out / "manifest.json")["reused_files"] == 2
        if not was_killed:
            break
    assert moment > 15
    scene.start_from_other()
    test_duplicated_and_late_tasks_change_nothing(scene)


def everything_in(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


@ONLY_LOCAL
@pytest.mark.slow
def test_a_folder_that_is_renamed_and_resumed_leaves_its_old_name_alone(scene, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    old, new = scene.out, scene.out.with_name("renamed")
    for moment in itertools.count():
        shutil.rmtree(old, ignore_errors=True)
        shutil.rmtree(new, ignore_errors=True)
        old.mkdir()
        scene.out = old
        if not run_until_killed(scene, monkeypatch, moment):
            break
        old.rename(new)
        shutil.copytree(old.with_name("other"), old)
        before = everything_in(old)
        scene.out = new
        scene.check_rerun(monkeypatch)
        assert everything_in(old) == before
    assert moment > 8


@ONLY_LOCAL
def test_a_stored_plan_cannot_choose_the_output_folder(scene):
    other = scene.out.with_name("other")
    before = everything_in(other)
    jobs = scene.step.plan(scene.settings())
    for job in jobs:
        plan = data.read_json(Path(job.work, "plan.json"))
        plan["settings"]["out"] = str(other)
        Path(job.work, "plan.json").write_text(json.dumps(plan))
    scene.run_tasks(jobs)
    assert [job.settings.out for job in jobs] == [job.folder for job in jobs]
    assert everything_in(other) == before
    scene.check_finished()


@pytest.mark.parametrize("name", ["plan.json", "units.jsonl"])
@ONLY_LOCAL
def test_a_damaged_plan_is_made_again(scene, name):
    for job in scene.step.plan(scene.settings()):
        Path(job.work, name).write_text("[")
    scene.run()
    scene.check_finished()


@pytest.mark.parametrize("ledger", ['["../mine/keep.txt"]', '["a/../../mine/keep.txt"]', "[1]", '["cut'])
def test_a_damaged_ledger_deletes_nothing(tmp_path, ledger):
    tensors(tmp_path / "in")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/keep.txt").write_text("mine")
    (tmp_path / "out/.tensormill").mkdir(parents=True)
    (tmp_path / "out/.tensormill/manifest.json.claim").write_text("../../mine")
    (tmp_path / "out/.tensormill/manifest.json.ledger").write_text(ledger)
    with pytest.raises(DataError, match="ledger: it is damaged"):
        tensormill.validate(tmp_path / "in", tmp_path / "out", no_report=True, workers=1)
    assert (tmp_path / "mine/keep.txt").read_text() == "mine"


@ONLY_LOCAL
def test_a_name_in_a_result_cannot_lead_out_of_the_work_folder(scene):
    job = scene.step.plan(scene.settings())[0]
    for name in ("../../stats.json", "/elsewhere", "staged/../.."):
        with pytest.raises(DataError, match="lies outside"):
            job.in_work(name)


SCRIPT = """
import resource, sys, time
from tensormill.cli.main import main
from tensormill.engine.step import Step

mode, work = sys.argv.pop(1), Step.work
def pausing(*arguments):
    work(*arguments)
    print("worked", flush=True)
    time.sleep(60)
def limited(*arguments):
    resource.setrlimit(resource.RLIMIT_FSIZE, (140, 140))
    work(*arguments)
Step.work = pausing if mode == "pause" else limited
main()
"""


def launch(scene, mode):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in scene.case.options.items()]
    if scene.case.second:
        flags.append(scene.second if scene.case.second == "inputs" else f"--{scene.case.second}={scene.second}")
    arguments = [scene.step.command, scene.input, "--out", scene.out, "--no-report", "--workers=1", *flags]
    return subprocess.Popen(
        [sys.executable, "-c", SCRIPT, mode, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


@pytest.mark.parametrize(("number", "code"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143)])
@pytest.mark.slow
def test_real_signals(scene, monkeypatch, number, code):
    needs_units(scene)
    with launch(scene, "pause") as process:
        assert process.stdout.readline() == "worked\n"
        process.send_signal(number)
        assert process.wait(30) == code
    scene.check_nothing_is_wrong()
    built = scene.matching("shard_*/manifest.json")
    assert scene.check_rerun(monkeypatch) or built


@ONLY_LOCAL
def test_writes_that_really_run_out_of_room(scene, monkeypatch):
    needs_units(scene)
    with launch(scene, "limit") as process:
        message = process.stderr.read()
    assert (process.returncode, "Traceback" in message) == (75, False), message
    scene.check_nothing_is_wrong()
    scene.check_rerun(monkeypatch)


def test_duplicated_and_late_tasks_change_nothing(scene):
    jobs = scene.step.plan(scene.settings())
    assert scene.step.plan(scene.settings()) == jobs
    for _ in ("on time", "late"):
        for each in scene.step.passes:
            for job, index in scene.step.units(each.name, jobs) * 2:
                scene.step.work(each.name, job, index)
            scene.step.merge(each.name, jobs)
            scene.step.merge(each.name, jobs)
        scene.check_finished()


def test_the_earlier_of_two_plans_is_stopped(scene):
    first, second = (scene.step.plan(scene.settings(**changes)) for changes in ({}, scene.case.other))
    with pytest.raises(TensormillError, match="another run"):
        scene.run_tasks(first)
    scene.run_tasks(second)
    scene.check_finished(scene.other)


def test_an_input_that_changes_after_the_plan(scene):
    needs_units(scene)
    jobs = scene.step.plan(scene.settings())
    victim = f"{scene.input}/{scene.case.victim}"
    content = scene.store.read(victim)
    scene.store.write(victim, content[:-1] + bytes([content[-1] ^ 1]))
    with pytest.raises(DataError, match=f"{scene.case.victim}: the file changed"):
        scene.run_tasks(jobs)
    scene.check_nothing_is_wrong()
    scene.store.write(victim, content)
    assert not scene.run().up_to_date
    if "files.bin" in scene.clean:  # It stands for the files' versions, and the victim has a new one.
        scene.clean["files.bin"] = data.contents(scene.out)["files.bin"]
    scene.check_finished()


def test_damaged_results_are_redone(scene):
    if scene.case.step in ("sharding", "mixing"):
        pytest.skip("this step's first pass leaves no results")
    pass_name, jobs = scene.step.passes[0].name, scene.step.plan(scene.settings())
    for job, index in scene.step.units(pass_name, jobs):
        scene.step.work(pass_name, job, index)
    staged, _ = scene.store.children(jobs[0].in_work("staged"))
    victim = staged[0].uri if staged else jobs[0].result_uri(pass_name, 0)
    scene.flip_byte(victim, min(200, scene.store.stat(victim).size // 2))
    with pytest.raises(TransientError, match="damaged"):
        scene.run()
    scene.run()
    scene.check_finished()


def test_reruns(scene):
    scene.run(count=2)
    scene.check_finished()
    before = scene.matching("*")
    assert scene.run().up_to_date
    assert scene.matching("*") == before
    scene.flip_byte(f"{scene.out}/{next(name for name in scene.clean if not name.endswith('.txt'))}", -2)
    assert not scene.run().up_to_date
    scene.check_finished()
    for manifest in scene.matching("*manifest.json"):
        scene.store.delete(manifest.uri)
    scene.run()
    scene.check_finished()


def test_the_users_files_are_never_touched(scene):
    theirs = f"{scene.out}/{next(iter(scene.clean))}"
    scene.store.write(theirs, b"mine")
    with pytest.raises(UsageError, match="will not be overwritten"):
        scene.run()
    notes = f"{storage.parent(theirs)}/notes.txt"
    scene.store.copy(theirs, notes)
    scene.store.delete(theirs)
    scene.run(**scene.case.other)
    scene.run()
    scene.clean[notes.removeprefix(f"{scene.out}/")] = b"mine"
    scene.check_finished()


@ONLY_LOCAL
def test_a_folder_in_an_outputs_place_is_refused_before_any_work(scene):
    (scene.out / next(iter(scene.clean))).mkdir(parents=True)
    with pytest.raises(UsageError, match="in the way"):
        scene.step.plan(scene.settings())


def test_an_old_output_that_the_user_replaced_is_not_deleted(tmp_path):
    tensors(tmp_path / "in")
    tensormill.stats(tmp_path / "in", tmp_path / "out", export="openpi,lerobot", no_report=True)
    (tmp_path / "out/norm_stats.json").write_text("mine")
    tensormill.stats(tmp_path / "in", tmp_path / "out", no_report=True)
    assert (tmp_path / "out/norm_stats.json").read_text() == "mine"
    assert not (tmp_path / "out/meta").exists()


def test_another_steps_folder_is_refused(tmp_path, cli):
    tensors(tmp_path / "in")
    cli("validate", tmp_path / "in", "--out", tmp_path / "out", "--no-report")
    assert "validation step" in cli("stats", tmp_path / "in", "--out", tmp_path / "out", expect=2).err
