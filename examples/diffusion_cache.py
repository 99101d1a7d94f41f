"""An encoder that makes a text-to-image cache: VAE latents in aspect buckets, and the captions' embeddings.

pip install diffusers transformers pillow
tensormill encode photos --encoder examples/diffusion_cache.py:encoder --dtype float16 --out cache
tensormill mix cache --bucket-by latents --out mixture

Each picture has its caption in a .txt file of the same name. train_ddp.py trains on the mixture.
The models are named in this file, so changing them here makes `encode` start afresh.
"""

import io
import math
from collections import defaultdict

import numpy as np
import torch
from diffusers import AutoencoderKL
from PIL import Image, ImageOps
from transformers import AutoTokenizer, T5EncoderModel

VAE = "stabilityai/sd-vae-ft-mse"
TEXT_MODEL = "google-t5/t5-small"
SIDE = 512
MOST_TOKENS = 512


def bucket_of(width: int, height: int) -> tuple[int, int]:
    """Of a few sizes with about the area of the square, the one whose shape is nearest to the picture's."""
    eighths = [(8, 8), (9, 7), (7, 9), (10, 6), (6, 10), (12, 5), (5, 12)]
    across, down = min(eighths, key=lambda size: abs(math.log(size[0] / size[1] * height / width)))
    return across * SIDE // 8, down * SIDE // 8


def prepare(item: dict) -> tuple[torch.Tensor, str]:
    """tensormill calls this in threads, ahead of the models."""
    data = next((item[ending] for ending in ("jpg", "jpeg", "png", "webp") if ending in item), None)
    if data is None or "txt" not in item:
        raise ValueError("it needs a JPEG, PNG or WebP picture, and a caption in a .txt file")
    picture = ImageOps.exif_transpose(Image.open(io.BytesIO(data), formats=["JPEG", "PNG", "WEBP"])).convert("RGB")
    picture = ImageOps.fit(picture, bucket_of(*picture.size), Image.Resampling.LANCZOS)
    pixels = torch.from_numpy(np.array(picture)).permute(2, 0, 1)
    return pixels, " ".join(item["txt"].decode("utf-8-sig").split())


def encoder(device: str):
    """tensormill calls this once in each worker."""
    vae = AutoencoderKL.from_pretrained(VAE).to(device).eval()
    tokenizer = AutoTokenizer.from_pretrained(TEXT_MODEL)
    text_model = T5EncoderModel.from_pretrained(TEXT_MODEL).to(device).eval()

    @torch.inference_mode()
    def encode(items: list[tuple[torch.Tensor, str]]) -> list[dict]:
        captions = [caption for _, caption in items]
        tokens = tokenizer(captions, padding=True, return_tensors="pt").to(device)
        if tokens.input_ids.shape[1] > MOST_TOKENS:
            raise ValueError(f"its caption has over {MOST_TOKENS} tokens")
        embeddings = text_model(**tokens).last_hidden_state.cpu()
        lengths = tokens.attention_mask.sum(1).tolist()
        samples = [
            {"text": text[:length], "caption": caption}
            for text, length, caption in zip(embeddings, lengths, captions, strict=True)
        ]
        buckets = defaultdict(list)
        for position, (pixels, _) in enumerate(items):
            buckets[pixels.shape].append(position)
        for positions in buckets.values():
            pixels = torch.stack([items[position][0] for position in positions]).to(device) / 127.5 - 1
            # The mean, unscaled. The trainer multiplies by the VAE's scaling_factor.
            for position, latents in zip(positions, vae.encode(pixels).latent_dist.mode().cpu(), strict=True):
                samples[position]["latents"] = latents
        return samples

    encode.prepare = prepare
    return encode
