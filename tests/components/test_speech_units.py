"""`speech_units`, against transformers and numpy."""

import socket
import wave

import numpy as np
import pytest
import yaml

from tensormill import pipelines
from tensormill.deploy import compile_pipeline
from tensormill.deploy.spec import Spec
from tensormill.loading import PackedDataset
from tests.support import audio, data, in_process, spectra, twins
from tests.support.argo import Workflow

RESOLVE = socket.getaddrinfo
SMALL = {"encoder": f"{spectra.__file__}:load", "clusters": 4, "pca_dims": 5, "use_gpu": False}
TASKS = ["choose_folder", "encoding", "kmeans", "pca", "pooling"]


@pytest.fixture
def noises(tmp_path):
    random, clips = np.random.default_rng(0), {"train": [], "valid": []}
    (tmp_path / "noises").mkdir()
    for number, length in enumerate((9000, 4000, 12_345, 7000)):
        with wave.open(str(path := tmp_path / f"noises/{number}.wav"), "wb") as clip:
            clip.setparams((1, 2, 16_000, 0, "NONE", ""))
            clip.writeframes((random.normal(size=length) * np.geomspace(20, 5000, length)).astype("<i2").tobytes())
        clips["train" if number else "valid"].append(path)
    return clips


def run(tmp_path, source, out="out", **given):
    ran = in_process.run(
        pipelines.speech_units, tmp_path / "root", audio_uri=source, output_uri=tmp_path / out, **given
    )
    assert sorted(ran) == [(task, 0) for task in TASKS]
    return tmp_path / out


def test_manifests_give_fairseqs_layout_also_at_a_mean_of_100(tmp_path, noises):
    source = audio.write_manifests(tmp_path / "in", noises)
    out = run(tmp_path, source, **SMALL | {"encoder": f"{spectra.__file__}:load_far_from_zero"})
    features = {split: [spectra.log_spectrum(path.read_bytes()) + 100 for path in own] for split, own in noises.items()}
    twins.check_speech_units(out, features)
    for name in ("train.tsv", "valid.wrd"):
        assert (out / "pooled" / name).read_text() == (source / name).read_text()


def test_a_folder_of_audio_gives_the_same_as_a_pack(tmp_path, noises):
    listed = run(tmp_path, audio.write_manifests(tmp_path / "in", {"train": noises["train"]}), "listed", **SMALL)
    packed = run(tmp_path, tmp_path / "in/audio", "packed", **SMALL)
    rows = np.concatenate([sample["features"] for sample in PackedDataset(packed / "pooled")])
    np.testing.assert_allclose(rows, np.load(listed / "pooled/train.npy"), atol=1e-5)


@pytest.mark.slow
def test_it_runs_as_argo_would_run_it(tmp_path, noises):
    compile_pipeline("speech_units", path := tmp_path / "workflow.yaml", target="argo")
    given = {"audio_uri": audio.write_manifests(tmp_path / "in", noises), "output_uri": tmp_path / "out"}
    Workflow(yaml.safe_load(path.read_text()), **given, **SMALL | {"use_gpu": "false"}).run()
    features = {split: [spectra.log_spectrum(path.read_bytes()) for path in own] for split, own in noises.items()}
    twins.check_speech_units(tmp_path / "out", features)


def test_each_steps_own_pipeline_gives_the_same(tmp_path, noises):
    whole = run(tmp_path, source := audio.write_manifests(tmp_path / "in", noises), **SMALL)
    for pipeline, folder, given in (
        (pipelines.encoding, "features", {"input_uri": source, "encoder": SMALL["encoder"]}),
        (pipelines.kmeans, "clusters", {"input_uri": whole / "features", "clusters": SMALL["clusters"]}),
        (pipelines.pca, "pca", {"input_uri": whole / "features", "dims": SMALL["pca_dims"]}),
    ):
        in_process.run(pipeline, tmp_path / "root", **given, output_uri=tmp_path / folder, use_gpu=False)
        assert data.contents(tmp_path / folder) == data.contents(whole / folder)


def test_each_step_asks_for_the_gpu_and_only_the_encoder_needs_torch_without_one():
    spec = Spec.parse((data.REPOSITORY / "pipelines/compiled/speech_units.yaml").read_text())
    pods = {label.removeprefix("exec-"): container for label, container in spec.containers()}
    assert sorted(name for name, pod in pods.items() if "accelerator" in pod["resources"]) == TASKS[1:]
    assert sorted(name for name, pod in pods.items() if pod["image"].endswith("-cuda")) == sorted(
        [*TASKS[1:], "encoding-on-cpu"]
    )


def test_wrong_parameters_are_refused_before_any_work(tmp_path, pipeline):
    given = {"audio_uri": tmp_path / "in", "output_uri": tmp_path / "out"}
    assert "names no encoder" in pipeline("speech_units", **given, encoder="wav2vec2", expect=2).err
    assert "pca_dims" in pipeline("speech_units", **given, encoder="hf:model", pca_dims=0, expect=2).err
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_real_speech_through_wav2vec2(tmp_path, monkeypatch):
    import soundfile
    import torch
    import transformers

    monkeypatch.setattr(socket, "getaddrinfo", RESOLVE)
    name, clips = "facebook/wav2vec2-base-960h", audio.real_clips()
    given = {"encoder": f"hf:{name}", "layer": 6, "clusters": 16, "pca_dims": 32, "use_gpu": False}
    out = run(tmp_path, audio.write_manifests(tmp_path / "in", clips), **given)
    model, extractor = (
        kind.from_pretrained(name) for kind in (transformers.AutoModel, transformers.AutoFeatureExtractor)
    )

    @torch.inference_mode()
    def alone(path):
        inputs = extractor(soundfile.read(path, dtype="float32")[0], sampling_rate=16_000, return_tensors="pt")
        return model(**inputs, output_hidden_states=True).hidden_states[6][0].numpy()

    twins.check_speech_units(out, {split: list(map(alone, paths)) for split, paths in clips.items()})
