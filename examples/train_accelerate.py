"""Trains with Accelerate. Kill it at any point and run it again, on any number of ranks that divides the batch.

torchrun --nproc-per-node 2 examples/train_accelerate.py out/pictures out/accelerate
"""

import json
from pathlib import Path

import torch
from accelerate import Accelerator
from text_to_image import GLOBAL_BATCH_SIZE, SAVE_EVERY, Denoiser, make_optimizer, options

from tensormill.loading import MixtureLoader, open_mixture


def train(mixture: str, folder: Path, steps: int) -> None:
    accelerator = Accelerator(cpu=True)
    folder.mkdir(parents=True, exist_ok=True)
    # A checkpoint is whole once it has sampler.json, which is written last.
    latest = max(folder.glob("step-*/sampler.json"), default=None)

    # The state of another mixture is refused here.
    state = json.loads(latest.read_text()) if latest else None
    dataset, sampler = open_mixture(mixture, global_batch_size=GLOBAL_BATCH_SIZE, state=state)
    # The loader takes its rank and its device from the accelerator, and needs no prepare().
    loader = MixtureLoader(dataset, sampler, trainer=accelerator, num_workers=1)

    model = Denoiser(dataset[0])
    model, optimizer = accelerator.prepare(model, make_optimizer(model))
    if latest:
        accelerator.load_state(latest.parent)

    first = state["step"] if state else 0
    for step, batch in zip(range(first, steps), loader, strict=False):
        loss = model(batch, step)
        optimizer.zero_grad()
        accelerator.backward(loss)
        optimizer.step()
        done = step + 1
        if done % SAVE_EVERY == 0:
            checkpoint = folder / f"step-{done:09d}"
            accelerator.save_state(checkpoint)
            accelerator.wait_for_everyone()
            if accelerator.is_main_process:
                unfinished = checkpoint / "sampler.tmp"
                unfinished.write_text(json.dumps(loader.state_dict()))
                unfinished.replace(checkpoint / "sampler.json")
                print(f"step {done}: loss {loss.item():.4f}", flush=True)

    if accelerator.is_main_process:
        torch.save(accelerator.unwrap_model(model).state_dict(), folder / "weights.pt")
    accelerator.end_training()


if __name__ == "__main__":
    train(**vars(options(__doc__)))
