"""What the words in the name of a field, file or folder suggest. They are the field's own, and no one producer's."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def _vocabulary(text: str) -> frozenset[str]:
    """Each word, and its plurals."""
    return frozenset(word + ending for word in text.split() for ending in ("", "s", "es"))


_LATENTS = _vocabulary("latent moment vae")
_LABELS = _vocabulary("label target class mask id idx len length size duration offset ltrb y")
_SUMMARIES = _vocabulary(
    "stat statistic mean std stdev stddev var variance norm normalization normalizer scale scaler min max cmvn "
    "index indices meta metadata info manifest vocab centroid codebook pca null empty uncond "
    "cov covariance quantile percentile histogram summary lookup mapping projection whitening permutation"
)
_CONTENTS = _vocabulary(
    "feature feat emb embed embedding encoding activation hidden state token pooled logit layer cache data "
    "text txt caption prompt te image img video audio mel spec spectrogram fbank mfcc pitch energy wav "
    "depth flow rgb pose joint vec action obs observation query doc passage input output clip dino bert hubert "
    "plain original flip flipped"
)
_SIDES = _vocabulary("hr lr hq lq gt degraded cond conditioning")
"""One side of a pair. That may be data or a label, as in `mask_gt`."""
_PROMPTS = _vocabulary("text txt caption prompt")
_BLOCKS = _vocabulary(
    "shard chunk part batch block buffer rank split fold worker job run gpu device dev node file "
    "episode ep traj trajectory demo seq sequence bucket group"
)
_ASPECTS = _vocabulary("portrait landscape square wide tall")
_SIZE_FOLDER = re.compile(
    r"(?:.*[-_])?[0-9]+(?:[x*:][0-9]+)+(?:[-_].*)?|(?:ar|aspect|ratio|res)?[-_]?[0-9]+[._][0-9]+|[0-9]+px?"
    r"|(?:ar|aspect|ratio|res|size)[-_]?[0-9]+|[hw][0-9]+[-_]?[hw][0-9]+",
    re.I,
)


@lru_cache(maxsize=4096)
def of(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def names_a_latent(name: str) -> bool:
    return not _LATENTS.isdisjoint(of(name))


def names_a_label(name: str) -> bool:
    """Labels, masks, lengths and the like, which describe other data. `target_latents` are data."""
    found = of(name.rstrip("/").rpartition("/")[2])
    if not found or found[-1] in _LABELS:
        return bool(found)
    return found[0] in _LABELS and _LATENTS.isdisjoint(found) and _CONTENTS.isdisjoint(found)


def names_a_summary(name: str) -> bool:
    """Statistics or an index of a whole dataset."""
    found = of(name.rstrip("/").rpartition("/")[2])
    return bool(found) and (found[0] in _SUMMARIES or found[-1] in _SUMMARIES)


def names_a_role(name: str) -> bool:
    """Whether it says what sort of array this is, unlike the name of a class or a speaker."""
    if names_a_latent(name) or names_a_label(name) or names_a_summary(name):
        return True
    return any(word in _CONTENTS or word in _SIDES for word in of(name))


def names_a_prompt(name: str) -> bool:
    return not _PROMPTS.isdisjoint(of(name)) or "t5" in name.lower()


def names_a_shard(name: str) -> bool:
    return not {"shard", "chunk", "part", "batch", "buffer", "rank"}.isdisjoint(of(name))


def names_a_block(folder: str) -> bool:
    """As `chunk-000` and `rank3` do."""
    found = of(folder)
    return bool(found) and found[-1] in _BLOCKS and folder[-1].isdigit()


def names_a_size(folder: str) -> bool:
    """As `512x768`, `1.33` and `portrait` do."""
    return _SIZE_FOLDER.fullmatch(folder) is not None or folder.lower() in _ASPECTS
