"""Encoding against the bare model, on inputs that are already decoded and batched. Both load the model."""

import pickle
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench, function, tensormill

MODELS = {
    "audio": "facebook/wav2vec2-base-960h",
    "text": "sentence-transformers/all-MiniLM-L6-v2",
    "pictures": "facebook/dinov2-small",
}
_COUNTS = {"audio": 20, "text": 400, "pictures": 128}
_BATCH = 16


def _audio(folder: Path, count: int, random: Any) -> Iterator[Any]:
    """FLAC clips of 2 to 8 seconds at 44.1 kHz. The bare model takes one at a time, since padding would change it."""
    import soundfile
    import soxr
    from transformers import AutoFeatureExtractor

    extractor = AutoFeatureExtractor.from_pretrained(MODELS["audio"])
    for number in range(count):
        wave = random.normal(0, 0.1, int(random.uniform(2, 8) * 44_100))
        soundfile.write(folder / f"{number:06d}.flac", wave, 44_100)
        yield dict(extractor(soxr.resample(wave, 44_100, 16_000), sampling_rate=16_000, return_tensors="pt"))


def _text(folder: Path, count: int, random: Any) -> Iterator[Any]:
    """Passages of 20 to 200 words. The bare model gets them sorted by length, so it pads next to nothing."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODELS["text"])
    words = sorted(word for word in tokenizer.vocab if word.isalpha() and word.isascii())
    passages = [" ".join(random.choice(words, random.integers(20, 201))) for _ in range(count)]
    for number, passage in enumerate(passages):
        (folder / f"{number:06d}.txt").write_text(passage)
    passages.sort(key=lambda passage: passage.count(" "))
    for start in range(0, count, _BATCH):
        yield dict(tokenizer(passages[start : start + _BATCH], padding=True, return_tensors="pt"))


def _pictures(folder: Path, count: int, random: Any) -> Iterator[Any]:
    """JPEGs of ImageNet's usual size."""
    from PIL import Image
    from transformers import AutoImageProcessor

    processor = AutoImageProcessor.from_pretrained(MODELS["pictures"])
    for start in range(0, count, _BATCH):
        noise = random.integers(0, 256, (min(_BATCH, count - start), 94, 125, 3), "uint8")
        batch = [Image.fromarray(pixels).resize((500, 375)) for pixels in noise]
        for number, picture in enumerate(batch, start):
            picture.save(folder / f"{number:06d}.jpg", quality=90)
        yield dict(processor(images=batch, return_tensors="pt"))


def inputs(folder: str, kind: str, count: int) -> None:
    import numpy as np
    from transformers import AutoModel, logging

    logging.set_verbosity_error()
    AutoModel.from_pretrained(MODELS[kind])  # So that no timed command downloads it.
    Path(folder, "raw").mkdir()
    make = {"audio": _audio, "text": _text, "pictures": _pictures}[kind]
    batches = list(make(Path(folder, "raw"), count, np.random.default_rng(0)))
    Path(folder, "decoded.pickle").write_bytes(pickle.dumps(batches))


def bare(folder: str, kind: str, device: str, mode: str) -> None:
    """It brings the features to the host, and writes nothing."""
    import torch
    from transformers import AutoModel, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    model = AutoModel.from_pretrained(MODELS[kind]).to(device).eval()
    batches = pickle.loads(Path(folder, "decoded.pickle").read_bytes())

    @torch.inference_mode()
    def run(batch: dict[str, torch.Tensor]) -> None:
        model(**{name: value.to(device) for name, value in batch.items()}).last_hidden_state.cpu()

    threads = 1
    if mode == "side by side":
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(run, [] if mode == "load" else batches))


def _compare(bench: Bench, kind: str, device: str = "cpu", times: int = 1) -> None:
    count, model = bench.scaled(_COUNTS[kind] * times), MODELS[kind]
    data = bench.dataset(inputs, kind, count)
    baselines = {"bare model, decoded inputs": function(bare, data, kind, device, "plain")}
    if device == "cpu":
        baselines["the same, with a batch on each core"] = function(bare, data, kind, device, "side by side")
    baselines["loading alone, which every row includes"] = function(bare, data, kind, device, "load")
    command = tensormill("encode", data / "raw", "--encoder", f"hf:{model}", "--device", device, "--out", bench.out)
    bench.compare(f"encode: {count:,} files, {model} on {device}", {"tensormill": command}, baselines)


def speed(bench: Bench) -> None:
    _compare(bench, "audio")


def text(bench: Bench) -> None:
    _compare(bench, "text")


def pictures(bench: Bench) -> None:
    _compare(bench, "pictures")


def cuda(bench: Bench) -> None:
    for kind in MODELS:
        _compare(bench, kind, "cuda", times=50)
