"""A small text-to-image cache, and a comparison of a pack with the samples that it must hold."""

import torch
from safetensors.torch import save_file

BUCKETS = [(4, 4), (3, 5), (4, 4), (5, 3)]


def text_to_image(folder, count=12, seed=0, buckets=BUCKETS):
    """Writes a file for each sample. Returns the samples, in the order of their names."""
    folder.mkdir(parents=True, exist_ok=True)
    generator, samples = torch.Generator().manual_seed(seed), []
    for number in range(count):
        sample = {
            "latents": torch.randn(2, *buckets[number % len(buckets)], generator=generator).bfloat16(),
            "text": torch.randn(1 + number * 7 % 5, 6, generator=generator).half(),
            "pooled": torch.randn(3, generator=generator),
            "score": torch.tensor(number),
        }
        save_file(sample, folder / f"{number:04}.safetensors")
        samples.append(sample)
    return samples


def assert_same(found, expected):
    torch.testing.assert_close(list(found), list(expected), rtol=0, atol=0)
