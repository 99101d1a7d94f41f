"""The sharding report."""

from collections.abc import Sequence

import numpy as np

from tensormill.formats.dtypes import Array
from tensormill.reports import charts
from tensormill.reports.page import Page, Section, Table
from tensormill.steps.sharding.plan import VerifiedShard
from tensormill.steps.sharding.settings import ShardSettings


def page(
    settings: ShardSettings, metrics: dict[str, int], shards: Sequence[VerifiedShard], tokens: Array, lengths: Array
) -> Page:
    postings = np.array([shard.postings for shard in shards])
    numbers = [f"{number:02d}" for number in range(len(shards))]
    rows = [
        [f"shard_{number}", _span(shard.splits), shard.documents, shard.postings, round(shard.size / 2**20, 1)]
        for number, shard in zip(numbers, shards, strict=True)
    ]
    by_size = np.bincount(np.log2(lengths).astype(np.int64), minlength=1)
    sizes = [f"{1 << power:,}+" for power in range(len(by_size))]
    longest = np.argsort(-lengths, kind="stable")[:10]
    layout = "COIL's .pt layout" if settings.use_torch else "flat layout; COIL's own retrievers need --use-torch"
    return Page(
        "Sharding",
        f"{settings.input}, {layout}",
        "Every document and every posting is in exactly one shard, once.",
        "good",
        {name.capitalize(): value for name, value in metrics.items()},
        [
            Section(
                "Shard balance",
                f"The largest shard has {postings.max() / (postings.mean() or 1):.2f} times the mean postings.",
                [charts.bars("Postings in each shard", numbers, {"postings": postings}, "postings")],
                Table(["shard", "splits", "documents", "postings", "MiB"], rows),
            ),
            Section(
                "Posting-list lengths",
                "Tokens by their number of postings in the whole index, and the ten longest lists.",
                [charts.bars("Tokens by list length", sizes, {"tokens": by_size}, "tokens")],
                Table(["token id", "postings"], [[str(tokens[at]), lengths[at]] for at in longest]),
            ),
        ],
    )


def _span(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}"
