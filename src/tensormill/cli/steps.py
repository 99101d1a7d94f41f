"""The commands that run a step on this machine."""

import sys
from functools import partial
from importlib import import_module

import typer

from tensormill.cli.options import command
from tensormill.engine.settings import Settings
from tensormill.steps.mixing.settings import MixSettings
from tensormill.steps.packing.settings import PackSettings
from tensormill.steps.pooling.settings import PoolSettings
from tensormill.steps.sharding.settings import SearchSettings, ShardSettings
from tensormill.steps.statistics.settings import StatsSettings
from tensormill.steps.validation.settings import ValidateSettings


def register(app: typer.Typer) -> None:
    def add(name: str, help_text: str, package: str, settings: type[Settings], **aliases: tuple[str, ...]) -> None:
        run = command(settings, partial(_run, package), aliases=aliases)
        app.command(name, help=help_text)(run)

    add("stats", "Compute exact per-dimension statistics and histograms.", "statistics", StatsSettings)
    add(
        "pool",
        "Shorten speech features, as fairseq's mean_pool.py does.",
        "pooling",
        PoolSettings,
        out=("--save-dir",),
    )
    add(
        "shard",
        "Build the shards of a COIL index, as its sharding.py does.",
        "sharding",
        ShardSettings,
        input=("--dir",),
        out=("--save_to",),
        shards=("--n_shards",),
        shard_id=("--shard_id",),
        use_torch=("--use_torch",),
    )
    app.command("search", help="Rank an index's documents for each query, exactly.")(
        command(SearchSettings, _search, workers=False)
    )
    add(
        "validate",
        "Read every byte of a dataset, and name all that is wrong.",
        "validation",
        ValidateSettings,
    )
    add("pack", "Pack class folders into a few memory-mappable shards.", "packing", PackSettings)
    add("mix", "Record a weighted mixture of packed datasets.", "mixing", MixSettings)


def _search(settings: SearchSettings, _: int | None) -> None:
    from tensormill.steps.sharding.search import rank

    print(rank(settings))


def _run(package: str, settings: Settings, count: int | None) -> None:
    from tensormill.engine import workers

    step = import_module(f"tensormill.steps.{package}.declaration").STEP
    outcome = workers.run(step, settings, count)
    step.judge(outcome.manifests)
    if outcome.up_to_date:
        print("Up to date: nothing was redone.")
    # A step that fills subfolders sums them up in its own folder.
    for manifest in [found for found in outcome.manifests if found.folder == settings.out] or outcome.manifests:
        for warning in manifest["warnings"]:
            print(f"warning: {warning}", file=sys.stderr)
        names = list(manifest.outputs)
        listed = ", ".join(names if len(names) <= 8 else [*names[:2], "...", *names[-4:]])
        print(manifest["summary"])
        print(f"Outputs in {manifest.folder}" + (f": {listed}" if listed else ""))
