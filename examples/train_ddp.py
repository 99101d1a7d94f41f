"""Trains with plain DDP. Kill it at any point and run it again, on any number of ranks that divides the batch.

torchrun --nproc-per-node 2 examples/train_ddp.py out/pictures out/ddp
"""

from pathlib import Path

import torch
from text_to_image import GLOBAL_BATCH_SIZE, SAVE_EVERY, Denoiser, make_optimizer, options
from torch import distributed
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader

from tensormill.loading import open_mixture


def train(mixture: str, folder: Path, steps: int) -> None:
    distributed.init_process_group("gloo")  # On GPUs: "nccl", with the model and each batch on the rank's device.
    folder.mkdir(parents=True, exist_ok=True)
    checkpoint = folder / "checkpoint.pt"
    saved = torch.load(checkpoint) if checkpoint.exists() else None

    # The sampler takes its rank from the process group, and refuses the state of another mixture.
    state = saved["sampler"] if saved else None
    dataset, sampler = open_mixture(mixture, global_batch_size=GLOBAL_BATCH_SIZE, state=state)
    loader = DataLoader(dataset, batch_sampler=sampler, collate_fn=dataset.collate, num_workers=1)

    model = Denoiser(dataset[0])
    optimizer = make_optimizer(model)
    if saved:
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
    parallel = DistributedDataParallel(model)

    first = state["step"] if state else 0
    for step, batch in zip(range(first, steps), loader, strict=False):
        loss = parallel(batch, step)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        done = step + 1
        if done % SAVE_EVERY == 0 and distributed.get_rank() == 0:
            # The loader's workers run ahead of the training, so the sampler is told how many batches were used.
            saved = {
                "sampler": sampler.state_dict(done),
                "model": model.state_dict(),
                "optimizer": optimizer.state_dict(),
            }
            unfinished = checkpoint.with_suffix(".tmp")
            torch.save(saved, unfinished)
            unfinished.replace(checkpoint)
            print(f"step {done}: loss {loss.item():.4f}", flush=True)

    if distributed.get_rank() == 0:
        torch.save(model.state_dict(), folder / "weights.pt")
    distributed.destroy_process_group()


if __name__ == "__main__":
    train(**vars(options(__doc__)))
