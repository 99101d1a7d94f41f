"""Components in a chain, and the pipelines for one branch."""

import numpy as np
import pytest
from kfp import dsl

import tensormill
from tensormill import UsageError, components, pipelines
from tensormill.components.preprocess.first_and_last import check_parameters
from tensormill.dataset import references
from tensormill.loading import open_mixture
from tests.support import data, in_process, twins

ROWS = np.random.default_rng(0).normal(size=(6, 50, 4)).astype(np.float32)


@dsl.pipeline
def checked_and_measured(input_uri: str, output_uri: str):
    checked = components.validation(input_uri=input_uri, output_uri=output_uri, output_subfolder="checked", gate=False)
    passed = components.gate(verdict=checked.outputs["output_dataset"]).outputs["output_dataset"]
    counts = components.count_values(input_dataset=passed, output_uri=output_uri, output_subfolder="measured").output
    components.merge_histograms(counts=counts)


def artifact(root, task, name):
    (path,) = root.glob(f"**/{task}/{name}")
    return path


def test_several_roots_pass_a_gate_and_are_measured_together(tmp_path):
    roots = [data.save_all(tmp_path / "a,1", ROWS[:3]), data.save_all(tmp_path / "b", ROWS[3:])]
    given = {"input_uri": f"{tmp_path}/a\\,1,{tmp_path}/b", "output_uri": tmp_path / "out"}
    ran = in_process.run(checked_and_measured, tmp_path / "root", **given)
    assert ran == [("validation", 0), ("gate", 0), ("count_values", 0), ("merge_histograms", 0)]
    twins.check_stats(tmp_path / "out/measured", ROWS.reshape(-1, 4))
    for name, file in (("result", "stats.json"), ("report", "report.html")):
        published = (tmp_path / "out/measured" / file).read_bytes()
        assert artifact(tmp_path / "root", "merge-histograms", name).read_bytes() == published
    passed = artifact(tmp_path / "root", "gate", "output_dataset")
    assert references.resolve_all(passed) == list(map(str, roots))
    with pytest.raises(UsageError, match="several roots"):
        references.resolve(passed)


def test_a_check_keeps_its_report_and_its_gate_stops_the_chain(tmp_path):
    given = {"input_uri": data.save_all(tmp_path / "in", [ROWS[0], ROWS[1] * np.nan]), "output_uri": tmp_path / "out"}
    assert in_process.run(checked_and_measured, tmp_path / "root", **given) == [("validation", 0), ("gate", 65)]
    assert "001.npy" in artifact(tmp_path / "root", "validation", "report").read_text()
    assert in_process.run(components.validation, tmp_path / "root", **given) == [("validation", 65)]


def test_counting_publishes_nothing(tmp_path):
    given = {"input_uri": data.save_all(tmp_path / "in", ROWS), "output_uri": tmp_path / "out"}
    assert in_process.run(components.count_values, tmp_path / "root", **given) == [("count_values", 0)]
    (step,) = tensormill.status(tmp_path / "out")["steps"]
    assert (step["state"], step["finished_units"]) == ("unfinished", step["total_units"])
    assert [path.name for path in (tmp_path / "out").iterdir()] == [".tensormill"]


@pytest.mark.parametrize("name", ["prepare_latents", "prepare_speech", "prepare_index", "prepare_robot"])
def test_a_branchs_form_is_short_and_has_the_defaults_of_preprocess(name):
    own, whole = (pipeline.component_spec.inputs for pipeline in (getattr(pipelines, name), pipelines.preprocess))
    whole = check_parameters.component_spec.inputs | whole
    assert len(own) <= 12
    assert all(spec.description for spec in own.values())
    assert all(spec.default == whole[parameter].default for parameter, spec in own.items() if spec.optional)


def test_prepare_latents(tmp_path, preprocess):
    latents = ROWS.reshape(6, 2, 10, 10)
    preprocess.whole(pipelines.prepare_latents, latents_uri=data.save_all(tmp_path / "in", latents), latents_axis="1")
    twins.check_stats(preprocess.out / "latents/statistics", np.moveaxis(latents, 2, -1).reshape(-1, 10))
    assert len(open_mixture(preprocess.out / "latents/mixture", global_batch_size=2)[0]) == 6


def test_prepare_speech_measures_only_the_splits_that_it_pooled(tmp_path, preprocess):
    speech = data.speech(data.speech(tmp_path / "speech", [30, 40]), [8, 6], split="valid")
    for splits, measured in (("", "train"), ("valid", "valid")):
        preprocess.whole(pipelines.prepare_speech, speech_uri=speech, speech_splits=splits)
        twins.check_stats(
            preprocess.out / "speech/statistics", np.load(preprocess.out / f"speech/pooled/{measured}.npy")
        )


def test_prepare_index(tmp_path, preprocess):
    data.coil(tmp_path / "in")
    preprocess.whole(pipelines.prepare_index, index_uri=tmp_path / "in", shards=2)
    assert preprocess.tasks == ["check_parameters", "validation", "gate", "sharding", "summarize"]
    alone = tensormill.shard(tmp_path / "in", tmp_path / "alone", shards=2, workers=1)
    assert data.contents(preprocess.out / "index/shards/shard_01") == data.contents(f"{alone}/shard_01")
