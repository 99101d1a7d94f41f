"""`hf:` models against transformers on one item at a time. The CPU runs the same torch code as the GPU."""

import json
import os
import socket

import numpy as np
import pytest
import soundfile
import soxr
import torch
import transformers
from PIL import Image

from tensormill import DataError, UsageError
from tensormill.steps.encoding import models
from tests.encoding.test_encoding import encode, manifest, read
from tests.pooling.devices import DEVICES
from tests.support import data, formats

SIZES = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 16}
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "one", "two", "three"]
TEXTS = {"a.txt": "one two", "b.txt": "three " * 9 + "one", "c.txt": "two", "d.txt": "two one " * 5 + "two"}
"""b.txt and d.txt differ by one token, so they are padded to one batch on the CPU too."""
RESOLVE = socket.getaddrinfo


def saved(folder, model_type, preparer, **options):
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(model_type, **options)).eval()
    model.save_pretrained(folder / "model")
    preparer.save_pretrained(folder / "model")
    return model, preparer, f"hf:{folder}/model"


def speech_model(folder, model_type="wav2vec2", **options):
    if model_type == "whisper":
        sizes = {
            f"{side}_{key}": 2 for side in ("encoder", "decoder") for key in ("layers", "attention_heads", "ffn_dim")
        }
        tokens = {f"{token}_token_id": 0 for token in ("pad", "bos", "eos", "decoder_start")}
        extractor = transformers.WhisperFeatureExtractor(chunk_length=1)
        return saved(folder, "whisper", extractor, d_model=16, max_source_positions=50, vocab_size=8, **sizes, **tokens)
    options |= {"conv_dim": [8] * 7, "num_conv_pos_embeddings": 8, "num_conv_pos_embedding_groups": 2}
    return saved(folder, model_type, transformers.Wav2Vec2FeatureExtractor(), **SIZES, **options)


def tokenizer():
    return transformers.BertTokenizer(vocab={word: at for at, word in enumerate(WORDS)})


def text_model(folder, model_type="bert"):
    options = {"vocab_size": 8, "pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3, "initializer_range": 0.3}
    options |= {"d_kv": 8, "d_ff": 16} if model_type == "t5" else {"max_position_embeddings": 16}
    options |= {"embedding_size": 16} if model_type == "convbert" else {}
    return saved(folder, model_type, tokenizer(), **SIZES, **options)


def texts(folder, contents=TEXTS):
    (folder / "in").mkdir()
    for name, text in contents.items():
        (folder / "in" / name).write_text(text, newline="")
    return folder / "in"


def clips(folder, *lengths, rate=16_000, channels=1):
    (folder / "in").mkdir(exist_ok=True)
    waves = {}
    for at, length in enumerate(lengths):
        waves[f"{at}.wav"] = wave = np.random.default_rng(at).normal(0.1, 0.2, (length, channels)).astype(np.float32)
        soundfile.write(folder / f"in/{at}.wav", wave, rate, "FLOAT")
    return {name: wave.mean(1) for name, wave in waves.items()}


def states(model, inputs, layer=None):
    with torch.no_grad():
        result = model(**inputs, output_hidden_states=True)
    return (result.last_hidden_state if layer is None else result.hidden_states[layer])[0]


def of_wave(model, extractor, wave, layer=None):
    return states(model, extractor(wave, sampling_rate=16_000, return_tensors="pt"), layer)


def of_text(model, text, layer=None):
    return states(model, tokenizer()(text, return_tensors="pt"), layer)


def check(out, expected, device="cpu"):
    """On a GPU, torch's convolutions round to TF32."""
    tolerance = 1e-4 if device == "cpu" else 1e-2
    features = {name: sample["features"] for name, sample in read(out).items()}
    torch.testing.assert_close(features, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("model_type", "options", "layer"),
    [
        ("wav2vec2", {}, None),
        ("wav2vec2", {"do_stable_layer_norm": True, "feat_extract_norm": "layer"}, 1),
        ("hubert", {}, 2),
        ("hubert", {}, 0),
        ("wavlm", {}, -2),
    ],
)
def test_speech(tmp_path, device, model_type, options, layer):
    model, extractor, name = speech_model(tmp_path, model_type, **options)
    waves = clips(tmp_path, 3000, 400, 9000, 3000)
    out = encode(tmp_path / "in", name, layer=layer, device=device)
    check(out, {key: of_wave(model, extractor, wave, layer) for key, wave in waves.items()}, device)


def test_audio_is_mixed_down_and_resampled(tmp_path):
    model, extractor, name = speech_model(tmp_path)
    wave = clips(tmp_path, 44_100, rate=44_100, channels=2)["0.wav"]
    expected = of_wave(model, extractor, soxr.resample(wave, 44_100, 16_000))
    assert len(expected) == 49
    check(encode(tmp_path / "in", name, device="cpu"), {"0.wav": expected})


@pytest.mark.parametrize("device", DEVICES)
def test_whisper_drops_its_padding_and_never_cuts_silently(tmp_path, device):
    model, extractor, name = speech_model(tmp_path, "whisper")
    short, long = clips(tmp_path, 3200, 20_000).values()
    with pytest.raises(DataError, match=r"1\.wav: it has 1\.25 seconds, but the model takes 1\. Give --too-long"):
        encode(tmp_path / "in", name, device=device)
    short, first, rest = (of_wave(model.encoder, extractor, wave) for wave in (short, long[:16_000], long[16_000:]))
    for how, expected in {"split": torch.cat([first, rest[:13]]), "cut": first}.items():
        out = encode(tmp_path / "in", name, too_long=how, device=device)
        check(out, {"0.wav": short[:10], "1.wav": expected}, device)
        assert "1 item, such as 1.wav" in manifest(out)["summary"]


@pytest.mark.parametrize("ending", ["wav", "flac"])
def test_half_a_clip_is_refused(tmp_path, ending):
    *_, name = speech_model(tmp_path)
    path = texts(tmp_path) / f"half.{ending}"
    soundfile.write(path, np.random.default_rng(0).uniform(-1, 1, 32_000), 16_000)
    path.write_bytes(path.read_bytes()[:30_000])
    with pytest.raises(DataError, match=rf"half\.{ending}: (truncated|it cannot be read)"):
        encode(tmp_path / "in", name)


def test_bad_clips_are_named(tmp_path):
    *_, name = speech_model(tmp_path)
    clips(tmp_path, 399, 500)
    (tmp_path / "in/2.flac").write_text("no audio")
    with pytest.raises(DataError, match=r"0\.wav: it has 399 samples.*needs 400\.\n2\.flac: it cannot be read"):
        encode(tmp_path / "in", name)
    with pytest.raises(UsageError, match=r"no layer 4\. Give 0 to 3"):
        encode(tmp_path / "in", name, layer=4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("model_type", [*models.MASK_HIDES_PADDING, "convbert"])
def test_batching_text_changes_nothing(tmp_path, device, model_type):
    model, _, name = text_model(tmp_path, model_type)
    model = model.encoder if model_type == "t5" else model
    out = encode(texts(tmp_path), name, batch_size=3, layer=2, device=device)
    check(out, {key: of_text(model, text, 2) for key, text in TEXTS.items()}, device)


def test_text_as_users_save_it(tmp_path):
    model, _, name = text_model(tmp_path)
    root = texts(tmp_path, {"a.txt": "\ufeffone\r\ntwo\r\n\r\n"})
    check(encode(root, name), {"a.txt": of_text(model, "one\ntwo")})
    (root / "b.txt").write_text("one", "utf-16")
    (root / "c.txt").write_text("one " * 300_000)
    with pytest.raises(DataError, match=r"b\.txt: it is not UTF-8.*\nc\.txt: .*over the limit"):
        encode(root, name)


@pytest.mark.parametrize(("model_type", "words"), [("bert", 14), ("roberta", 13)])
def test_long_text_is_never_cut_silently(tmp_path, model_type, words):
    model, _, name = text_model(tmp_path, model_type)
    root = texts(tmp_path, {"a.txt": "one " * words + "two three"})
    with pytest.raises(DataError, match=f"a.txt: it has {words + 4} tokens, but the model takes {words + 2}"):
        encode(root, name)
    first, rest = of_text(model, "one " * words), of_text(model, "two three")
    check(encode(root, name, too_long="split"), {"a.txt": torch.cat([first, rest])})
    check(encode(root, name, too_long="cut"), {"a.txt": first})


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("model_type", ["vit", "clip"])
def test_pictures_in_a_folder_and_in_a_shard(tmp_path, device, model_type):
    vision = SIZES | {"image_size": 16, "patch_size": 8}
    options = vision if model_type == "vit" else {"vision_config": vision, "text_config": SIZES | {"vocab_size": 8}}
    processor = transformers.ViTImageProcessor(size={"height": 16, "width": 16})
    model, _, name = saved(tmp_path, model_type, processor, **options)
    root, expected = texts(tmp_path), {}
    for key, mode in {"a.png": "RGBA", "b.png": "L", "c.png": "RGB"}.items():
        picture = Image.fromarray(np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)).convert(mode)
        exif = Image.Exif()
        exif[0x0112] = 3  # Upside down.
        picture.rotate(180).save(root / key, exif=exif)
        inputs = processor(images=picture.convert("RGB"), return_tensors="pt")
        expected[key] = states(getattr(model, "vision_model", model), inputs, 1)
    check(encode(root, name, layer=1, device=device), expected, device)
    Image.fromarray(np.full((20, 20), 3000, np.uint16)).save(root / "deep.png")
    Image.new("RGB", (20, 20)).save(root / "page.jpg", "EPS")
    with pytest.raises(DataError, match=r"deep\.png: its pixels have over 8 bits.*\npage\.jpg: it is no picture"):
        encode(root, name, layer=1, device=device)
    (tmp_path / "s.tar").write_bytes(
        formats.tar({path.name: path.read_bytes() for path in sorted(root.glob("[abc].*"))})
    )
    out = encode(tmp_path / "s.tar", name, layer=1, device=device)
    check(out, {f"s.tar#{key[0]}": value for key, value in expected.items()}, device)


def test_the_number_of_workers_changes_no_byte(tmp_path):
    *_, name = speech_model(tmp_path)
    clips(tmp_path, 3000, 4000, 9000, 5000)
    outs = [encode(tmp_path / "in", name, tmp_path / str(workers), workers=workers, device="cpu") for workers in (1, 3)]
    assert data.contents(outs[0]) == data.contents(outs[1])


def test_a_model_in_a_bucket_is_pinned_by_its_content(tmp_path, fake_gcs):
    root = texts(tmp_path)
    for model_type in ("bert", "roberta"):
        model, *_ = text_model(tmp_path, model_type)
        data.upload(tmp_path / "model", "gs://fake/model")
        check(encode(root, "hf:gs://fake/model"), {key: of_text(model, text) for key, text in TEXTS.items()})


def configure(folder, **changes):
    path = folder / "model/config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_repositorys_code_is_never_run(tmp_path, monkeypatch):
    model, _, name = text_model(tmp_path)
    root = texts(tmp_path)
    monkeypatch.setattr("builtins.input", lambda prompt: "y")
    (tmp_path / "model/own.py").write_text(f"open('{tmp_path}/ran', 'w')")
    configure(tmp_path, auto_map={"AutoConfig": "own.C", "AutoModel": "own.M"}, attn_implementation="someone/kernel")
    check(encode(root, name), {key: of_text(model, text) for key, text in TEXTS.items()})
    configure(tmp_path, model_type="own")
    with pytest.raises(UsageError, match="own code, which is never run"):
        encode(root, name)
    assert not (tmp_path / "ran").exists()


def test_a_pickle_may_hold_only_weights(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (f"{tmp_path}/ran",)

    model, _, name = text_model(tmp_path)
    root = texts(tmp_path)
    (tmp_path / "model/model.safetensors").unlink()
    torch.save(model.state_dict(), tmp_path / "model/pytorch_model.bin")
    check(encode(root, name), {key: of_text(model, text) for key, text in TEXTS.items()})
    torch.save(model.state_dict() | {"more": MakesFolder()}, tmp_path / "model/pytorch_model.bin")
    with pytest.raises(UsageError, match="cannot load it"):
        encode(root, name)
    assert not (tmp_path / "ran").exists()


def test_a_model_that_does_not_fit_is_refused(tmp_path):
    *_, name = text_model(tmp_path)
    clips(tmp_path, 500)
    with pytest.raises(UsageError, match="the model takes text files, but there are none"):
        encode(tmp_path / "in", name)
    (tmp_path / "in/a.txt").write_text("one")
    configure(tmp_path, num_hidden_layers=4)
    with pytest.raises(UsageError, match="its features would be random"):
        encode(tmp_path / "in", name)


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("name", "layer"), [("facebook/wav2vec2-base-960h", 6), ("openai/whisper-tiny", None)])
def test_public_models_by_name(tmp_path, monkeypatch, device, name, layer):
    monkeypatch.setattr(socket, "getaddrinfo", RESOLVE)
    waves = clips(tmp_path, 16_000, 6400)
    out = encode(tmp_path / "in", f"hf:{name}", layer=layer, device=device)
    model, extractor = (
        kind.from_pretrained(name) for kind in (transformers.AutoModel, transformers.AutoFeatureExtractor)
    )
    model = model.encoder if "whisper" in name else model
    check(out, {key: of_wave(model, extractor, wave, layer)[: len(wave) // 320] for key, wave in waves.items()}, device)
    assert len(manifest(out)["encoder"]["revision"]) == 40


@pytest.mark.slow
def test_a_public_text_model_at_its_revision(tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", RESOLVE)
    name, root = "sentence-transformers/all-MiniLM-L6-v2", texts(tmp_path)
    revision = manifest(encode(root, f"hf:{name}", device="cpu"))["encoder"]["revision"]
    model, words = transformers.AutoModel.from_pretrained(name), transformers.AutoTokenizer.from_pretrained(name)
    expected = {key: states(model, words(text, return_tensors="pt")) for key, text in TEXTS.items()}
    check(encode(root, f"hf:{name}@{revision}", device="cpu"), expected)
