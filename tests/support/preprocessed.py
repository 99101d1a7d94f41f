"""Running `preprocess` on the three real datasets, and checking all that it leaves."""

import io

import numpy as np

import tensormill
from tensormill import storage
from tensormill.loading import open_mixture
from tests.support import data, twins


def parameters(source, out):
    return {
        "latents_uri": f"{source}/image_latents/plain,{source}/image_latents/flipped",
        "speech_uri": f"{source}/speech",
        "index_uri": f"{source}/passages/splits",
        "output_uri": out,
        "shards": 3,
        "workers": 2,
        "use_gpu": "false",
    }


def check(real, out, scratch):
    latents = np.stack([np.load(path)["vae_output"] for path in real.glob("image_latents/*/train/*/*.npz")])
    twins.check_stats(f"{out}/latents/statistics", np.moveaxis(latents, 1, -1).reshape(-1, 8))
    dataset, sampler = open_mixture(f"{out}/latents/mixture", global_batch_size=8, cache_dir=scratch / "cache")
    assert sorted(latent.numpy().tobytes() for latent, _ in dataset) == sorted(latent.tobytes() for latent in latents)
    assert sampler.state_dict()["weights"] == [1, 1]
    pooled = data.contents(
        tensormill.pool(
            real / "speech", scratch / "pooled", split="train,valid", device="cpu", workers=1, no_report=True
        )
    )
    assert data.contents(f"{out}/speech/pooled") == pooled
    twins.check_stats(f"{out}/speech/statistics", np.load(io.BytesIO(pooled["train.npy"])))
    tensormill.search(f"{out}/index/shards", scratch / "top.tsv", queries=real / "passages/queries", top=10)
    twins.check_ranking(scratch / "top.tsv", real / "passages/top10.tsv")
    assert data.read_json(f"{out}/manifest.json")["ok"]
    assert b"index/shards" in storage.at(str(out)).read(f"{out}/report.html")
