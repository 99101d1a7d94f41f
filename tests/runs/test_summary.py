"""The start and the end of `preprocess`, with the steps between them run by hand."""

import html
import re

import pytest
from kfp.dsl import Metrics

import tensormill
from tensormill.components.preprocess import start, summary
from tensormill.components.runtime import task
from tensormill.reports.page import Page
from tests.support import data


class Run:
    def __init__(self, folder):
        self.out, self.artifacts = folder / "<b>out", folder / "artifacts"
        self.speech = data.speech(folder / "<script>in", [30, 40])
        self.given = {"speech_uri": str(self.speech), "output_uri": str(self.out)}

    def begin(self):
        start.start(self.given | {"use_gpu": False})

    def steps(self, count=3, no_report=True):
        options = {"workers": 1, "no_report": no_report}
        tensormill.validate(self.speech, self.out / "speech/validation", **options)
        if count > 1:
            tensormill.pool(self.speech, self.out / "speech/pooled", device="cpu", **options)
            tensormill.stats(self.out / "speech/pooled", self.out / "speech/statistics", **options)

    def summarize(self, **changes):
        """Returns whether the top-level manifest is there."""
        names = ("result", "metrics", "report", "output_dataset")
        summary.summarize(self.given | {name: Metrics(uri=str(self.artifacts / name)) for name in names} | changes)
        ok = (self.out / "manifest.json").exists()
        assert data.read_json(self.artifacts / "result")["ok"] == ok
        assert tensormill.status(self.out)["state"] == ("done" if ok else "failed")
        assert (self.artifacts / "report").read_text() == self.page()
        return ok

    def page(self):
        return (self.out / "report.html").read_text()

    def labels(self):
        return {name: label for label, name in re.findall(r'class="label \w+">(.*?)</span><b>(.*?)<', self.page())}


def fail(name, folder, error):
    def work():
        raise error

    with pytest.raises(SystemExit):
        task.run(name, str(folder), work)


@pytest.fixture
def run(tmp_path):
    return Run(tmp_path)


@pytest.fixture
def finished(run):
    run.begin()
    run.steps()
    assert run.summarize()
    return run


def test_the_page_holds_every_report(run):
    run.begin()
    run.steps(no_report=False)
    assert tensormill.status(run.out)["state"] == "unfinished"
    for _ in ("an attempt", "its retry"):
        assert run.summarize()
    assert not list(run.out.rglob(".tensormill"))
    reports = list(run.out.glob("speech/*/*report.html"))
    assert len(reports) == run.page().count("<details>") == 3
    for report in reports:
        assert re.search(r"(?s)<main>(.+)</main>", report.read_text())[1] in run.page()
    assert run.page().count("<script") == 1
    assert not re.search("<b>out| id=| href=| src=", run.page())
    assert html.escape(str(run.speech)) in run.page()


def test_a_failed_run_leaves_its_report_and_no_manifest_and_marks_earlier_outputs(finished):
    finished.begin()
    assert not (finished.out / "manifest.json").exists()
    finished.steps(1)
    pooled = str(finished.out / "speech/pooled")
    fail("speech/pooled", pooled, tensormill.TransientError("The <disk> is full."))
    assert not finished.summarize()
    assert list(finished.labels().values()) == ["done", "failed", "earlier run"]
    assert "The &lt;disk&gt; is full." in finished.page()
    assert finished.page().count("left from an earlier run") == 2
    lead = html.unescape(finished.page().partition('class="item"')[0])
    assert "speech/pooled: Cure the fault" in lead
    assert "Finished: speech/validation." in lead
    assert "still an earlier run's: speech/pooled, speech/statistics." in lead
    assert tensormill.status(pooled)["message"] == "The <disk> is full."
    finished.begin()
    assert tensormill.status(finished.out)["state"] == "unfinished"
    finished.steps()
    assert finished.summarize()
    assert not list(finished.out.rglob(".tensormill"))


def test_an_engines_retry_goes_on_without_the_first_task(run):
    run.begin()
    run.steps(1)
    assert not run.summarize()
    assert list(run.labels().values()) == ["done", "failed", "not run"]
    assert "stopped before it could say why" in run.page()
    run.steps()
    assert tensormill.status(run.out)["state"] == "unfinished"
    assert run.summarize()


@pytest.mark.parametrize("differs_in", ["settings", "run"])
def test_a_killed_first_task_leaves_no_earlier_run_passing_for_this_one(finished, monkeypatch, differs_in):
    if differs_in == "run":
        monkeypatch.setenv("TENSORMILL_RUN_ID", "another")
    for _ in ("an attempt", "its retry"):
        assert not finished.summarize(seed=int(differs_in == "settings"))


def test_a_failed_first_task_is_named(finished):
    fail("check parameters", finished.out, tensormill.UsageError("It cannot fit."))
    assert not finished.summarize()
    assert set(finished.labels().values()) == {"earlier run"}
    assert "It cannot fit." in finished.page()
    assert tensormill.status(finished.out)["message"] == "It cannot fit."


def test_wrong_parameters_leave_no_manifest(finished):
    with pytest.raises(SystemExit):
        finished.summarize(shards=0)
    assert not (finished.out / "manifest.json").exists()
    assert tensormill.status(finished.out)["state"] == "failed"


def test_another_branchs_outputs_are_marked(finished):
    tensormill.validate(finished.speech, finished.out / "index/validation", workers=1, no_report=True)
    finished.begin()
    finished.steps()
    assert finished.summarize()
    assert finished.labels()["index/validation"] == "earlier run"
    assert tensormill.status(finished.out)["leftovers"] == [str(finished.out / "index/validation")]


def test_the_users_own_report_is_not_replaced(run):
    run.out.mkdir()
    (run.out / "report.html").write_bytes(mine := Page("Mine", "", "", "good").render())
    run.begin()
    with pytest.raises(SystemExit):
        run.summarize()
    assert (run.out / "report.html").read_bytes() == mine
