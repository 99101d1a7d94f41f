"""examples/diffusion_cache.py, with tiny random models in place of the public ones."""

import numpy as np
import pytest
import torch
from PIL import Image

import tensormill
from tests.encoding.test_encoding import encode, read
from tests.encoding.test_models import of_text, text_model
from tests.pooling.devices import DEVICES
from tests.support import data


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
def test_the_diffusion_cache(tmp_path, device):
    from diffusers import AutoencoderKL

    t5, *_ = text_model(tmp_path, "t5")
    blocks = {"down_block_types": ["DownEncoderBlock2D"] * 2, "up_block_types": ["UpDecoderBlock2D"] * 2}
    vae = AutoencoderKL(block_out_channels=[8, 8], norm_num_groups=2, **blocks).eval()
    vae.save_pretrained(tmp_path / "vae")
    source = (data.REPOSITORY / "examples/diffusion_cache.py").read_text()
    (tmp_path / "tiny.py").write_text(f"{source}\nVAE, TEXT_MODEL, SIDE = '{tmp_path}/vae', '{tmp_path}/model', 32\n")
    (tmp_path / "in").mkdir()
    random, captions = np.random.default_rng(0), ["one", "two three two", "three one"]
    pictures = [random.integers(0, 256, (*size, 3), np.uint8) for size in [(32, 32), (300, 500), (32, 32)]]
    for at, (pixels, caption) in enumerate(zip(pictures, captions, strict=True)):
        Image.fromarray(pixels).save(tmp_path / f"in/{at}.png")
        (tmp_path / f"in/{at}.txt").write_text(f"{caption}\n")

    out = encode(tmp_path / "in", f"{tmp_path}/tiny.py:encoder", device=device)
    samples = list(read(out).values())
    assert [sample["latents"].shape for sample in samples] == [(4, 16, 16), (4, 12, 20), (4, 16, 16)]
    assert [sample["caption"] for sample in samples] == captions
    with torch.no_grad():
        alone = vae.encode(torch.tensor(pictures[2]).permute(2, 0, 1)[None] / 127.5 - 1).latent_dist.mean[0]
    torch.testing.assert_close(samples[2]["latents"], alone, rtol=1e-2, atol=1e-3)
    torch.testing.assert_close(samples[2]["text"], of_text(t5.encoder, captions[2]), rtol=1e-3, atol=1e-3)
    tensormill.mix([out], tmp_path / "mixture", bucket_by="latents", no_report=True)
