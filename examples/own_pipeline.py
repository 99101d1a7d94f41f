"""A pipeline of your own: your encoder, tensormill's steps, and your trainer. No task is given a URI.

python examples/own_pipeline.py encode-and-train.yaml cluster.yaml

The cluster file names tensormill's image. Your two tasks run in that image too, so they make do with numpy.
"""

import sys

from kfp import dsl
from kfp.dsl import Dataset, Input, Model, Output

import tensormill
from tensormill import components, pipelines
from tensormill.deploy import Cluster, compile_pipeline

# compile_pipeline replaces this name with the cluster file's image.
in_tensormills_image = dsl.component(base_image=f"tensormill:{tensormill.__version__}", install_kfp_package=False)


@in_tensormills_image
def encode(samples: int, latents: Output[Dataset]):
    """Your encoder. This one makes up latents of 4 channels, in a folder for each class."""
    from pathlib import Path

    import numpy as np

    generator = np.random.default_rng(0)
    channel_scales = np.array([0.1, 1, 10, 100])[:, None, None]
    for label, name in enumerate(["cat", "dog"]):
        folder = Path(latents.path, "train", name)
        folder.mkdir(parents=True)
        for number in range(samples):
            latent = generator.normal(label, 1, (4, 8, 8)) * channel_scales
            np.save(folder / f"{number:04d}.npy", latent.astype(np.float32))


@in_tensormills_image
def train(latents: Input[Dataset], stats: Input[Dataset], model: Output[Model]) -> float:
    """Your trainer. This one fits a linear classifier, and returns its accuracy.

    It reads the encoder's own files. With torch in its image, it could take the pack and call `PackedDataset(packed)`.
    """
    import json
    from pathlib import Path

    import numpy as np

    from tensormill.loading import Normalizer

    normalizer = Normalizer.load(stats)  # KFP has downloaded only a small reference, which the loader follows.
    files = sorted(Path(latents.path).glob("train/*/*.npy"))
    features = np.stack([normalizer.apply(np.load(file)).mean(axis=(1, 2)) for file in files])
    targets = np.array([file.parent.name == "dog" for file in files])
    weights = np.linalg.lstsq(features, np.where(targets, 1.0, -1.0))[0]
    Path(model.path).write_text(json.dumps(weights.tolist()))
    return float(np.mean((features @ weights > 0) == targets))


@dsl.pipeline
def encode_and_train(samples: int = 50) -> float:
    """Encode, stop at bad latents, and otherwise measure them, pack them and train on them."""
    latents = encode(samples=samples).output
    checked = pipelines.validation(input_dataset=latents)  # It keeps its report when it fails.
    packed = components.packing(input_dataset=latents).after(checked).outputs["output_dataset"]
    measured = components.statistics(input_dataset=packed, axis=0)
    return train(latents=latents, stats=measured.outputs["output_dataset"]).outputs["Output"]


if __name__ == "__main__":
    cluster = Cluster.load(sys.argv[2]) if len(sys.argv) > 2 else Cluster()
    print(compile_pipeline(encode_and_train, sys.argv[1], cluster=cluster))
