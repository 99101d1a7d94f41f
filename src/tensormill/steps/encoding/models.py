"""Hugging Face's speech, text and image models as encoders. The CPU and the GPU run the same code, in float32."""

import io
import math
import os
import threading
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from huggingface_hub.errors import LocalEntryNotFoundError

from tensormill.dataset.describe import raw
from tensormill.errors import BadFileError, TensormillError, UsageError, is_caused_by
from tensormill.formats import limits
from tensormill.formats.dtypes import Array
from tensormill.steps.encoding import hub
from tensormill.steps.encoding.encoder import IN_PARTS, Encoder, Item, is_the_machines
from tensormill.steps.encoding.settings import EncodeSettings
from tensormill.storage import MemorySource

FIELD = "features"
LONGEST_SECONDS = 100
"""Of a clip for wav2vec2 and its kin, as in HuBERT's own extraction. Their first layer takes 7 MB for each second."""
MOST_SECONDS, MOST_TEXT_BYTES = 3600, 1 << 20
"""Of an item that is split, whose features are in memory together."""
MASK_HIDES_PADDING = ("bert", "distilbert", "roberta", "xlm-roberta", "mpnet", "gpt2", "t5", "clip_text_model", "llama")
"""Only these are ever padded. Convolutions and norms over time, as in wav2vec2 or ConvBERT, see through a mask."""
_UNUSED_WEIGHTS = ("pooler", "masked_spec_embed", "mask_token")
_PICTURE_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "BMP", "GIF", "TIFF", "PPM")
"""Pillow would hand some others, such as EPS, to a program that runs what is in them."""


class Piece(NamedTuple):
    """One input of the model. An item is one piece, unless it was too long."""

    inputs: dict[str, Array]
    rows: int | None = None
    """How many of the output's rows are not padding. None is all."""


def load(model: hub.Model, kind: str, settings: EncodeSettings) -> Encoder:
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # Or transformers asks the hub to convert a .bin.
    logs = transformers.utils.logging
    verbosity, has_bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()  # It reports each unused head. Weights that are missing are refused here.
    logs.disable_progress_bar()
    try:
        with hub.local(model) as source:
            return {raw.AUDIO: Speech, raw.PICTURE: Pictures}.get(kind, Text)(source, model, settings)
    except Exception as error:
        if isinstance(error, TensormillError) or is_the_machines(error):
            raise
        if is_caused_by(error, LocalEntryNotFoundError):
            raise hub.unreachable(model.name) from error
        if "trust_remote_code" in str(error):
            reason = "it needs its repository's own code, which is never run. If you trust that, load it"
        else:
            reason = f"transformers cannot load it ({type(error).__name__}: {error!s:.300}). Check it, or load it"
        raise UsageError(f"{model.name}: {reason} in a function of your own.") from error
    finally:
        logs.set_verbosity(verbosity)
        if has_bars:
            logs.enable_progress_bar()


class _Model(Encoder):
    is_thread_safe = True
    kinds: tuple[str, ...]
    tower = ""
    """The half of a model such as CLIP that takes this kind of input."""
    pads = False

    def __init__(self, source: str, model: hub.Model, settings: EncodeSettings) -> None:
        super().__init__(settings.batch_size)
        self.settings, self.name = settings, model.name
        self.options: dict[str, Any] = {"trust_remote_code": False}
        if not model.is_folder:
            self.options["revision"] = model.revision
        config = transformers.AutoConfig.from_pretrained(source, **self.options)
        if getattr(config, "quantization_config", None):
            raise UsageError(f"{model.name}: it is quantized. Load it in a function of your own.")
        whole, loaded = transformers.AutoModel.from_pretrained(
            source,
            config=config,
            dtype=torch.float32,
            weights_only=True,
            attn_implementation=None,  # A config.json may name kernels on the hub for these two, and those are code.
            experts_implementation=None,
            output_loading_info=True,
            **self.options,
        )
        self.model = whole.get_encoder() if config.is_encoder_decoder else getattr(whole, self.tower, whole)
        used, weights = set(map(id, self.model.parameters())), dict(whole.named_parameters())
        missing = sorted(key for key in loaded["missing_keys"] if id(weights.get(key)) in used)
        if missing := [key for key in missing if not any(word in key for word in _UNUSED_WEIGHTS)]:
            raise UsageError(
                f"{model.name}: its files lack {len(missing)} weights of a {type(whole).__name__}, such as "
                f"{missing[0]}, so its features would be random. Load it in a function of your own."
            )
        self.model.to(settings.device).eval()
        self.config = getattr(self.model, "config", config)
        self.start(source)

    @abstractmethod
    def start(self, source: str) -> None:
        """Load what prepares the input."""

    @abstractmethod
    def pieces(self, name: str, data: bytes) -> list[Piece]: ...

    def wants(self, extension: str) -> bool:
        return raw.kind_of(f".{extension}") in self.kinds

    def prepare(self, item: Item) -> list[Piece]:
        files = [key for key in item if key != "name"]
        plain = [key for key in files if "." not in key] or files  # ID.jpg is the picture, and ID.depth.png is not.
        if len(plain) != 1:
            raise BadFileError(item["name"], f"it has {len(plain)} {self.kinds[0]} files, but the model takes one.")
        return self.pieces(item["name"], item[plain[0]])

    def allow_too_long(self, name: str, length: str, limit: str) -> None:
        if self.settings.too_long == "refuse":
            reason = f"it has {length}, but the model takes {limit}. Give --too-long split, or --too-long cut."
            raise BadFileError(name, reason, "limit")
        self.too_long.add(name)

    def encode(self, prepared: Sequence[list[Piece]], cores: Executor) -> list[Mapping[str, Any]]:
        pieces = [piece for own in prepared for piece in own]
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for at in sorted(range(len(pieces)), key=lambda at: -(pieces[at].rows or 0)):
            groups[self._group_of(pieces[at])].append(at)
        size = self.batch_size
        batches = [group[start : start + size] for group in groups.values() for start in range(0, len(group), size)]
        results = cores.map(lambda batch: self.in_batches(self._run, [pieces[at] for at in batch]), batches)
        features: dict[int, Array] = {}
        for batch, arrays in zip(batches, results, strict=True):
            features.update(zip(batch, arrays, strict=True))
        in_order = (features[at] for at in range(len(pieces)))
        parts = ([next(in_order) for _ in own] for own in prepared)
        return [{FIELD: own[0] if len(own) == 1 else np.concatenate(own)} for own in parts]

    def _group_of(self, piece: Piece) -> Hashable:
        """Pieces share a batch only if they have one shape, or if padding changes nothing.

        Padding costs a CPU more than small batches do, so there the lengths may differ by a tenth at most.
        """
        if not self.pads:
            return tuple(array.shape for array in piece.inputs.values())
        return int(math.log(piece.rows or 1, 1.1)) if self.settings.device == "cpu" else 0

    def _run(self, batch: list[Piece]) -> list[Array]:
        """The first piece is the longest. The others are padded with zeros, and so is their mask."""
        inputs, layer = {}, self.settings.layer
        for name, longest in batch[0].inputs.items():
            stacked = np.zeros((len(batch), *longest.shape), longest.dtype)
            for row, piece in zip(stacked, batch, strict=True):
                row[: len(piece.inputs[name])] = piece.inputs[name]
            inputs[name] = torch.from_numpy(stacked).to(self.settings.device)
        with torch.inference_mode():
            states = self.model(**inputs, output_hidden_states=layer is not None, return_dict=True)
        if layer is not None and not -len(states.hidden_states) <= layer < len(states.hidden_states):
            raise UsageError(f"{self.name}: it has no layer {layer}. Give 0 to {len(states.hidden_states) - 1}.")
        features = (states.last_hidden_state if layer is None else states.hidden_states[layer]).cpu().numpy()
        return [own[: piece.rows] for own, piece in zip(features, batch, strict=True)]


class Speech(_Model):
    """wav2vec2, HuBERT and their kin, which take a waveform, and Whisper's encoder, which takes 30 seconds."""

    kinds = (raw.AUDIO,)

    def start(self, source: str) -> None:
        self.extractor = transformers.AutoFeatureExtractor.from_pretrained(source, **self.options)
        self.rate, layer = self.extractor.sampling_rate, self.settings.layer
        self.is_whisper = self.config.model_type == "whisper"
        if self.is_whisper:
            self.shortest, self.longest = 1, self.extractor.n_samples
        elif hasattr(self.config, "conv_kernel"):
            self.shortest, self.longest = 1, LONGEST_SECONDS * self.rate
            for kernel, stride in reversed(list(zip(self.config.conv_kernel, self.config.conv_stride, strict=True))):
                self.shortest = (self.shortest - 1) * stride + kernel
            if layer is not None and layer >= 0 and hasattr(self.model.encoder, "layers"):
                del self.model.encoder.layers[layer + 1 :]  # One more stays, since a norm may follow the last.
        else:
            raise UsageError(
                f"{self.name}: of audio models, hf: takes Whisper and those like wav2vec2, but this is a "
                f"{self.config.model_type}. Load it in a function of your own."
            )
        if self.settings.device == "cpu":
            self.batch_size = 1  # One clip already fills the cache, so more would only take memory.

    def pieces(self, name: str, data: bytes) -> list[Piece]:
        import soundfile
        import soxr

        promised = int.from_bytes(data[4:8], "little") if data.startswith(b"RIFF") else 0
        if len(data) + 64 < promised < 0x7FF00000:  # libsndfile reads what is there. A stream promises 2 or 4 GiB.
            raise MemorySource(name, data).truncated(promised + 8)
        try:
            with soundfile.SoundFile(io.BytesIO(data)) as file:
                rate, frames, most = file.samplerate, file.frames, self.longest * file.samplerate // self.rate
                if frames > MOST_SECONDS * rate and self.settings.too_long != "cut":
                    raise limits.exceeded(name, f"it lasts {frames // rate:,} seconds", MOST_SECONDS, IN_PARTS)
                if frames > most:
                    self.allow_too_long(name, f"{frames / rate:.2f} seconds", f"{most / rate:g}")
                wave = file.read(most if self.settings.too_long == "cut" else -1, "float32", always_2d=True).mean(1)
        except soundfile.LibsndfileError as error:
            raise BadFileError(name, f"it cannot be read as audio. {error.error_string}") from error
        if rate != self.rate:
            wave = soxr.resample(wave, rate, self.rate)
        if len(wave) < self.shortest:
            raise BadFileError(
                name, f"it has {len(wave)} samples at {self.rate} Hz, but a frame needs {self.shortest}."
            )
        starts = range(0, len(wave) - self.shortest + 1, self.longest)
        return [self._piece(wave[start : start + self.longest]) for start in starts]

    def _piece(self, wave: Array) -> Piece:
        name = self.extractor.model_input_names[0]
        inputs = {name: self.extractor(wave, sampling_rate=self.rate, return_tensors="np")[name][0]}
        return Piece(inputs, -(-len(wave) // (2 * self.extractor.hop_length)) if self.is_whisper else None)


class Text(_Model):
    kinds = (raw.TEXT, raw.MARKDOWN)
    tower = "text_model"
    window_bytes = 128 << 10
    batches_in_window = 32
    """A window is sorted by length, so the more it holds, the less is padded."""

    def start(self, source: str) -> None:
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(source, **self.options)
        self.lock = threading.Lock()  # A call changes the tokenizer's settings.
        self.pads = self.config.model_type in MASK_HIDES_PADDING
        self.config.use_cache = False
        self.longest = self.tokenizer.model_max_length
        if positions := getattr(self.config, "max_position_embeddings", 0):
            table = getattr(getattr(self.model, "embeddings", None), "position_embeddings", None)
            padding = getattr(table, "padding_idx", None)  # RoBERTa counts its positions from after this one.
            self.longest = min(self.longest, positions - (0 if padding is None else padding + 1))

    def pieces(self, name: str, data: bytes) -> list[Piece]:
        if len(data) > MOST_TEXT_BYTES:
            raise limits.exceeded(name, f"it has {len(data):,} bytes of text", MOST_TEXT_BYTES, IN_PARTS)
        try:
            text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read().rstrip()
        except UnicodeDecodeError:
            raise BadFileError(name, "it is not UTF-8 text. Save it as UTF-8.") from None
        with self.lock:
            tokens = self.tokenizer([text], return_attention_mask=True, verbose=False)
            count = len(tokens["input_ids"][0])
            if count > self.longest:
                self.allow_too_long(name, f"{count:,} tokens", f"{self.longest:,}")
                keeps_rest = self.settings.too_long == "split"
                cutting = {"truncation": True, "max_length": self.longest, "return_overflowing_tokens": keeps_rest}
                tokens = self.tokenizer([text], return_attention_mask=True, **cutting)
        if not count:
            raise BadFileError(name, "it holds no text.", "empty")
        names = [key for key in ("input_ids", "attention_mask", "token_type_ids") if key in tokens]
        return [
            Piece({key: np.array(tokens[key][at], np.int64) for key in names}, len(ids))
            for at, ids in enumerate(tokens["input_ids"])
        ]


class Pictures(_Model):
    kinds = (raw.PICTURE,)
    tower = "vision_model"

    def start(self, source: str) -> None:
        self.processor = transformers.AutoImageProcessor.from_pretrained(source, **self.options)

    def pieces(self, name: str, data: bytes) -> list[Piece]:
        from PIL import Image, ImageOps, UnidentifiedImageError

        try:
            picture = ImageOps.exif_transpose(Image.open(io.BytesIO(data), formats=_PICTURE_FORMATS))
        except UnidentifiedImageError:
            raise BadFileError(name, f"it is no picture in {', '.join(_PICTURE_FORMATS)}.") from None
        except OSError as error:
            raise BadFileError(name, f"the picture is damaged: {error}.") from error
        if picture.mode.startswith(("I", "F")):
            raise BadFileError(
                name, "its pixels have over 8 bits, which would be clipped to white. Scale it to 8 bits."
            )
        inputs = self.processor(images=picture.convert("RGB"), return_tensors="pt")
        return [Piece({key: value[0].numpy() for key, value in inputs.items()})]
