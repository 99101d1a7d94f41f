"""The tiny model that train_ddp.py, train_lightning.py and train_accelerate.py share, and their options.

It learns to predict the noise in a latent from its caption. A batch has `latents` [B, C, H, W], `text` [B, T, D] padded
with zeros, and `text_lengths` [B].
"""

import argparse
from pathlib import Path

import torch
from torch import distributed, nn

GLOBAL_BATCH_SIZE = 8
SAVE_EVERY = 10


class Denoiser(nn.Module):
    def __init__(self, sample: dict[str, torch.Tensor]) -> None:
        super().__init__()
        torch.manual_seed(0)
        channels, text_width = sample["latents"].shape[0], sample["text"].shape[-1]
        self.read_text = nn.Linear(text_width, 16)
        self.encode = nn.Conv2d(channels, 16, 3, padding=1)
        self.decode = nn.Conv2d(16, channels, 3, padding=1)

    def forward(self, batch: dict[str, torch.Tensor], step: int) -> torch.Tensor:
        """The loss."""
        latents = batch["latents"].float() * 0.18215
        noise = noise_like(latents, step)
        caption = batch["text"].float().sum(1) / batch["text_lengths"][:, None]
        hidden = self.encode(latents + noise) + self.read_text(caption)[:, :, None, None]
        return nn.functional.mse_loss(self.decode(nn.functional.silu(hidden)), noise)


def noise_like(latents: torch.Tensor, step: int) -> torch.Tensor:
    """Noise that follows the step, as the batch does. Each rank takes its share of the global batch's noise."""
    noise = torch.randn(GLOBAL_BATCH_SIZE, *latents.shape[1:], generator=torch.Generator().manual_seed(step))
    rank = distributed.get_rank() if distributed.is_initialized() else 0
    return noise.split(len(latents))[rank].to(latents.device)


def make_optimizer(model: nn.Module) -> torch.optim.Optimizer:
    return torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)


def options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("mixture", help="the output folder of `tensormill mix --bucket-by latents`")
    parser.add_argument("folder", type=Path, help="where the checkpoints and the final weights.pt go")
    parser.add_argument("--steps", type=int, default=200)
    return parser.parse_args()
