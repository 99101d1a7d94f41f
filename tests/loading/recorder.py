"""A Lightning training that only notes its batches."""

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from torch.utils.data import DataLoader


class Recorder(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(()))
        self.seen = []

    def training_step(self, batch):
        self.seen.append(batch.tolist())
        return self.weight * batch.sum()

    def validation_step(self, batch):
        return self.weight

    def val_dataloader(self):
        return DataLoader(range(2))

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters())


def fit(make_loader, folder, steps, devices=1, **options):
    """Train up to `steps`, from the checkpoint in `folder` if there is one. Returns the batches."""
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=devices,
        max_steps=steps,
        callbacks=[ModelCheckpoint(folder, "last", every_n_train_steps=1, enable_version_counter=False)],
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        **options,
    )
    recorder, checkpoint = Recorder(), folder / "last.ckpt"
    trainer.fit(recorder, make_loader(trainer=trainer), ckpt_path=checkpoint if checkpoint.exists() else None)
    return recorder.seen
