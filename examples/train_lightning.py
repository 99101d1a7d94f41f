"""Trains with Lightning. Kill it at any point and run it again, on any number of ranks that divides the batch.

torchrun --nproc-per-node 2 examples/train_lightning.py out/pictures out/lightning
"""

import os
from pathlib import Path

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from text_to_image import GLOBAL_BATCH_SIZE, SAVE_EVERY, Denoiser, make_optimizer, options

from tensormill.loading import MixtureLoader, open_mixture


class Training(lightning.LightningModule):
    def __init__(self, model: Denoiser) -> None:
        super().__init__()
        self.model = model

    def training_step(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        loss = self.model(batch, self.global_step)
        done = self.global_step + 1
        if done % SAVE_EVERY == 0:
            self.print(f"step {done}: loss {loss.item():.4f}", flush=True)
        return loss

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return make_optimizer(self.model)


def train(mixture: str, folder: Path, steps: int) -> None:
    dataset, sampler = open_mixture(mixture, global_batch_size=GLOBAL_BATCH_SIZE)
    model = Denoiser(dataset[0])
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=int(os.environ.get("LOCAL_WORLD_SIZE", "1")),
        max_steps=steps,  # A mixture is endless, so there are no epochs to count.
        callbacks=[ModelCheckpoint(folder, "checkpoint", every_n_train_steps=SAVE_EVERY, enable_version_counter=False)],
        logger=False,
        enable_progress_bar=False,
    )
    # The loader takes its rank from the trainer, which keeps the loader's state in its checkpoints.
    loader = MixtureLoader(dataset, sampler, trainer=trainer, num_workers=1)
    checkpoint = folder / "checkpoint.ckpt"
    trainer.fit(Training(model), loader, ckpt_path=checkpoint if checkpoint.exists() else None)
    if trainer.is_global_zero:
        folder.mkdir(parents=True, exist_ok=True)
        torch.save(model.state_dict(), folder / "weights.pt")


if __name__ == "__main__":
    train(**vars(options(__doc__)))
