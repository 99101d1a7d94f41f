import shutil

import numpy as np
import pytest
import yaml

from tensormill.deploy import compile_pipeline
from tests.support import data, preprocessed, twins
from tests.support.argo import FailedError, Workflow


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    compile_pipeline("preprocess", path := tmp_path_factory.mktemp("argo") / "workflow.yaml", target="argo")
    return yaml.safe_load(path.read_text())


def test_real_data_locally_and_by_argos_commands(real, tmp_path, pipeline, template):
    given = preprocessed.parameters(real, tmp_path / "out")
    pipeline("preprocess", **given)
    preprocessed.check(real, tmp_path / "out", tmp_path)
    by_kfp = data.contents(tmp_path / "out")
    shutil.rmtree(tmp_path / "out")
    (workflow := Workflow(template, **given)).run()
    assert data.contents(tmp_path / "out") == by_kfp
    assert (workflow.pods.count("build-shard"), workflow.pods[-1]) == (2, "summarize")


def test_real_data_in_a_bucket(real, tmp_path, pipeline, bucket):
    for name in ("image_latents", "speech", "passages"):
        data.upload(real / name, f"{bucket}/{name}")
    pipeline("preprocess", **preprocessed.parameters(bucket, f"{bucket}/out"))
    preprocessed.check(real, f"{bucket}/out", tmp_path)


def test_a_failed_gate_stops_its_branch_alone_and_is_summed_up(tmp_path, pipeline):
    rows = np.random.default_rng(0).normal(size=(3, 5, 4)).astype(np.float32)
    latents, speech = data.save_all(tmp_path / "bob's python3 latents", rows), data.speech(tmp_path / "speech", [3, 4])
    (speech / "train.lengths").write_text("3\n5\n")
    out = tmp_path / "python3 out"
    ran = pipeline("preprocess", latents_uri=latents, speech_uri=speech, output_uri=out, expect=65)
    assert "train.lengths: the lengths add up to 8" in ran.err
    twins.check_stats(out / "latents/statistics", rows.reshape(-1, 4))
    assert {str(path.relative_to(out)) for path in out.glob("*/*")} == {
        "latents/validation",
        "latents/statistics",
        "speech/validation",
    }
    assert "Not finished: speech." in (out / "report.html").read_text()


def test_no_input_is_an_error(tmp_path, pipeline, template):
    assert "at least one of" in pipeline("preprocess", output_uri=tmp_path, expect=2).err
    with pytest.raises(FailedError, match=r", 2, .*at least one of"):
        (workflow := Workflow(template, output_uri=tmp_path)).run()
    assert workflow.pods == ["check-parameters", "summarize"]
