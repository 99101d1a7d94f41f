"""Trains a tiny classifier from a mixture. Kill it at any point and run it again: the weights come out the same.

python examples/train_and_resume.py demo/output/latents/mixture demo/checkpoint.pt
"""

import argparse
from pathlib import Path

import torch
from torch.utils.data import DataLoader

from tensormill.loading import open_mixture, sample_latent


def train(mixture: str, checkpoint: Path, steps: int) -> None:
    saved = torch.load(checkpoint) if checkpoint.exists() else {"step": 0}
    # A checkpoint of another mixture is refused here.
    dataset, sampler = open_mixture(mixture, global_batch_size=16, start_step=saved["step"], state=saved.get("sampler"))
    loader = DataLoader(dataset, batch_sampler=sampler, num_workers=1)

    torch.manual_seed(0)
    model = torch.nn.Linear(dataset[0][0].numel() // 2, len(dataset.datasets[0].classes))
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-2)
    if saved["step"]:
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])

    for step, (moments, targets) in zip(range(saved["step"] + 1, steps + 1), loader, strict=False):
        noise = torch.Generator().manual_seed(step)  # The noise follows the step too.
        latents = sample_latent(moments, noise, scale=0.18215, spread="logvar")
        loss = torch.nn.functional.cross_entropy(model(latents.flatten(1)), targets)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 20 == 0 or step == steps:
            unfinished = checkpoint.with_suffix(".tmp")
            # The loader's workers run ahead of the training, so the sampler is told the trainer's own step.
            states = {
                "model": model.state_dict(),
                "optimizer": optimizer.state_dict(),
                "sampler": sampler.state_dict(step),
            }
            torch.save({"step": step, **states}, unfinished)
            unfinished.replace(checkpoint)
            print(f"step {step}: loss {loss.item():.4f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mixture", help="the output folder of `tensormill mix`")
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--steps", type=int, default=200)
    train(**vars(parser.parse_args()))
