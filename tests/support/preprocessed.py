"""Running `preprocess` on the three real datasets or on synthetic ones, and checking all that it leaves."""

import io
import pickle
import shutil

import numpy as np

import tensormill
from tensormill import storage
from tensormill.deploy import sample
from tensormill.loading import open_mixture
from tests.support import data, twins


def synthetic(root):
    """The demo's sample, laid out as the real datasets are."""
    sample.write(str(root))
    (root / "latents").rename(root / "image_latents")
    (root / "passages").mkdir()
    (root / "index").rename(root / "passages/splits")
    shutil.copytree(root / "passages/splits/split00", root / "passages/queries")
    (root / "passages/top10.tsv").write_text("".join(_brute_force_ranking(root / "passages")))
    return data.speech(root / "speech", [9, 0, 4], width=48, split="valid").parent


def _texts(folder):
    """For each id in a COIL folder: its vector, its tokens and their vectors."""
    arrays = {path.stem: np.load(path).astype(float) for path in folder.glob("*.npy")}
    tokens = np.empty(len(arrays["tok_pids"]))
    for token, (start, count) in pickle.loads((folder / "offsets.pkl").read_bytes()).items():
        tokens[start : start + count] = token
    for id_, vector in zip(arrays["cls_pids"], arrays["cls_reps"], strict=True):
        own = arrays["tok_pids"] == id_
        yield int(id_), vector, tokens[own], arrays["tok_reps"][own]


def _brute_force_ranking(passages):
    documents = [text for split in passages.glob("splits/*") for text in _texts(split)]
    for query, query_vector, query_tokens, query_vectors in _texts(passages / "queries"):
        scores = {}
        for id_, vector, tokens, vectors in documents:
            matches = np.where(query_tokens[:, None] == tokens, query_vectors @ vectors.T, 0)
            scores[id_] = query_vector @ vector + matches.max(axis=1, initial=0).sum()
        for id_ in sorted(scores, key=scores.get, reverse=True)[:10]:
            yield f"{query}\t{id_}\t{scores[id_]}\n"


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
    assert [step["state"] for step in tensormill.status(out)["steps"]] == ["done"] * 9
    assert b"index/shards" in storage.at(str(out)).read(f"{out}/report.html")
