import numpy as np
import pytest
import yaml

import tensormill
from tensormill.deploy import compile_pipeline
from tensormill.deploy.spec import Spec
from tensormill.loading import PackedDataset
from tests.support import data, preprocessed, twins
from tests.support.argo import FailedError, Workflow


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    compile_pipeline("preprocess", path := tmp_path_factory.mktemp("argo") / "workflow.yaml", target="argo")
    return yaml.safe_load(path.read_text())


def test_all_three_branches(tmp_path, pipeline):
    source = preprocessed.synthetic(tmp_path / "in")
    ran = pipeline("preprocess", **preprocessed.parameters(source, tmp_path / "out"))
    preprocessed.check(source, tmp_path / "out", tmp_path)
    assert sum(line.startswith("ok ") for line in ran.err.splitlines()) == 16


def test_all_three_branches_cost_kubeflow_40_pods():
    """A task costs two pods. The run itself and each group cost one, and so does a condition that is not taken."""
    spec = Spec.parse((data.REPOSITORY / "pipelines/compiled/preprocess.yaml").read_text())
    taken = {"latents", "speech, on a GPU", "index"}

    def pods(component):
        if "dag" not in component:
            return 2
        tasks = component["dag"]["tasks"].values()
        skipped = [t for t in tasks if "condition" in t.get("triggerPolicy", {}) and t["taskInfo"]["name"] not in taken]
        return 1 + len(skipped) + sum(pods(spec.component(task)) for task in tasks if task not in skipped)

    assert pods(spec.pipeline["root"]) == 40


@pytest.mark.slow
def test_all_three_branches_by_argos_commands_in_a_bucket(tmp_path, bucket, template):
    source = preprocessed.synthetic(tmp_path / "in")
    given = preprocessed.parameters(data.upload(source, f"{bucket}/in"), f"{bucket}/out")
    workflow = Workflow(template, **given, fan_out="always")
    workflow.run()
    preprocessed.check(source, f"{bucket}/out", tmp_path)
    assert (len(workflow.pods), workflow.pods[-1]) == (16, "summarize")


@pytest.mark.slow
def test_a_failed_gate_stops_its_branch_alone_and_is_summed_up(tmp_path, pipeline):
    rows = np.random.default_rng(0).normal(size=(3, 5, 4)).astype(np.float32)
    latents, speech = data.save_all(tmp_path / "bob's python3 latents", rows), data.speech(tmp_path / "speech", [3, 4])
    (speech / "train.lengths").write_text("3\n5\n")
    out = tmp_path / "python3 out"
    given = {"latents_uri": latents, "speech_uri": speech, "output_uri": out, "latents_pack": "never"}
    ran = pipeline("preprocess", **given, expect=65)
    assert "train.lengths: the lengths add up to 8" in ran.err
    twins.check_stats(out / "latents/statistics", rows.reshape(-1, 4))
    assert {str(path.relative_to(out)) for path in out.glob("[!.]*/*")} == {
        "latents/validation",
        "latents/statistics",
        "speech/validation",
    }
    assert "Not finished: speech." in (out / "report.html").read_text()
    assert not (out / "manifest.json").exists()
    found = tensormill.status(out)
    assert [step["state"] for step in found["steps"]] == ["done", "done", "failed", "unfinished", "unfinished"]
    assert (found["state"], found["run"]) == ("failed", data.read_json(out / "latents/statistics/manifest.json")["run"])


@pytest.mark.slow
def test_drift_has_a_gate(tmp_path, pipeline, template):
    rows = np.random.default_rng(0).normal(size=(6, 4, 8, 8)).astype(np.float32)
    old, new = data.save_all(tmp_path / "old", rows), data.save_all(tmp_path / "new", rows + 3)
    pipeline("preprocess", latents_uri=old, output_uri=tmp_path / "monday")
    given = {"output_uri": tmp_path / "out", "baseline_uri": tmp_path / "monday", "fan_out": "always", "workers": 1}
    with pytest.raises(FailedError, match=", 65, "):
        (workflow := Workflow(template, latents_uri=new, **given)).run()
    assert [pod.partition("-")[0] for pod in workflow.pods[-3:]] == ["check", "gate", "summarize"]
    pipeline("preprocess", latents_uri=old, **given)
    assert [step["state"] for step in tensormill.status(tmp_path / "out")["steps"]] == ["done"] * 5


def test_no_input_is_an_error(tmp_path, pipeline, template):
    assert "at least one of" in pipeline("preprocess", output_uri=tmp_path, expect=2).err
    with pytest.raises(FailedError, match=r", 2, .*at least one of"):
        (workflow := Workflow(template, output_uri=tmp_path)).run()
    assert workflow.pods == ["check-parameters", "summarize"]


@pytest.mark.slow
def test_several_arrays_need_a_key_and_the_layout_can_be_given(tmp_path, pipeline):
    rows = np.random.default_rng(0).normal(size=(5, 4)).astype(np.float32)
    data.sample(tmp_path / "in/train/episode/0.npz", None, 0, state=rows + 1, action=rows)
    given = {"latents_uri": tmp_path / "in", "output_uri": tmp_path / "in/out", "latents_layout": "tensors"}
    assert "--key" in pipeline("preprocess", **given, expect=2).err
    pipeline("preprocess", **given, key="action")
    assert set(PackedDataset(tmp_path / "in/out/latents/packed/in")[0]) >= {"state", "action"}
    twins.check_stats(tmp_path / "in/out/latents/statistics", rows)
    assert not list(tmp_path.rglob(".tensormill"))
    assert "lies in latents_uri" in pipeline("preprocess", **given, speech_uri=tmp_path, expect=2).err
