"""The commands to try next on a dataset.

The reasons get pasted with the commands, and not every shell ignores comments. So they hold no names or quotes.
"""

import glob
from collections.abc import Sequence

from tensormill import storage
from tensormill.dataset.layouts import index, packed
from tensormill.formats.container import BARE
from tensormill.formats.documents import Json
from tensormill.formats.manifest import Manifest
from tensormill.inspection import packing, picking
from tensormill.inspection.groups import Group
from tensormill.inspection.parts import Part
from tensormill.inspection.sampling import Sample
from tensormill.inspection.shell import Option, Shell

_MAX_KINDS = 4
_CHECK = "Check every byte"
_OPENPI = {"observation.state": "state", "action": "actions"}


def for_dataset(shell: Shell, part: Part, groups: Sequence[Group], sample: Sample, *, listed_all: bool) -> list[Json]:
    options: list[Option] = [("--layout", "tensors"), ("--pattern", part.pattern)] if part.pattern else []
    commands = [_writing(shell, _CHECK, "validate", part.root, "validation", *options)]
    if not groups:
        return commands
    if part.layout == "coil":
        return commands + _for_coil(shell, part)
    if part.layout == "fairseq":
        return commands + _for_fairseq(shell, part)
    if part.robot:
        return commands + _for_robot(shell, part)
    data = [group for group in groups if group.role == "data" and not group.is_metadata] or groups[:1]
    for number, group in enumerate(data[:_MAX_KINDS], 1):
        commands += _statistics(shell, part, group, sample, "statistics" if number == 1 else f"statistics-{number}")
    to_pack = packing.options(part, groups, sample, listed_all=listed_all)
    if to_pack is not None:
        commands.append(_writing(shell, "Pack the samples for fast loading", "pack", part.root, "packed", *to_pack))
    return commands


def for_output(shell: Shell, manifest: Manifest) -> list[Json]:
    folder = manifest.folder
    commands = [shell.command("See how the run went", "status", shell.path(folder))]
    if manifest.step in (packed.STEP_NAME, index.STEP_NAME, "pooling"):
        commands.append(_writing(shell, _CHECK, "validate", folder, "validation"))
    if manifest.step == packed.STEP_NAME:
        commands.append(_writing(shell, "Make a mixture for a trainer to open", "mix", folder, "mixture"))
    return commands


def _writing(shell: Shell, why: str, name: str, uri: str, folder: str, *options: Option) -> Json:
    return shell.command(why, name, shell.path(uri), *options, ("--out", shell.folder_for(uri, folder)))


def _for_coil(shell: Shell, part: Part) -> list[Json]:
    if not part.splits:
        return []
    return [_writing(shell, "Build an index to search", "shard", part.root, "index", ("--shards", "1"))]


def _for_fairseq(shell: Shell, part: Part) -> list[Json]:
    split = "train" if "train" in part.splits else part.splits[0]
    whole = f"{part.root}/{split}.npy"
    why, out = "Statistics of one split", ("--out", shell.folder_for(part.root, "statistics"))
    if any(entry.uri == whole for entry in part.files):
        statistics = shell.command(why, "stats", shell.path(whole), out)
    else:
        numbered_parts = ("--pattern", f"./{glob.escape(split)}_[0-9]*.npy")
        statistics = shell.command(why, "stats", shell.path(part.root), numbered_parts, out)
    splits = ("--split", ",".join(part.splits))
    return [statistics, _writing(shell, "Halve the frames", "pool", part.root, "pooled", splits)]


def _for_robot(shell: Shell, part: Part) -> list[Json]:
    assert part.robot
    why = "Statistics of every numeric feature, also as LeRobot stores them"
    commands = [_writing(shell, why, "stats", part.root, "statistics", ("--export", "lerobot"))]
    if _OPENPI.keys() <= part.robot.features.keys():
        named: list[Option] = [each for key, name in _OPENPI.items() for each in (("--key", key), ("--name", name))]
        why = "The norm_stats.json that openpi loads"
        commands.append(_writing(shell, why, "stats", part.root, "openpi", *named, ("--export", "openpi")))
    return commands


def _statistics(shell: Shell, part: Part, group: Group, sample: Sample, folder: str) -> list[Json]:
    samples = picking.samples_in(group)
    features = ["*"] if samples else picking.features(group)
    if not features:
        return []
    wanted = [seen.entry.uri for seen in group.seen]
    unwanted = [seen.entry.uri for seen in sample.seen if seen.entry.uri not in wanted]
    root = part.root
    if part.splits:  # Figures for normalizing come from the training data alone.
        split = f"{root}/{part.splits[0]}"
        if within := [uri for uri in wanted if storage.is_within(uri, split)]:
            root, wanted, unwanted = split, within, [uri for uri in unwanted if storage.is_within(uri, split)]
    root, options = picking.files(root, part.pattern, wanted, unwanted)
    options += [("--key", name if samples else picking.key(group, name)) for name in features if name != BARE]
    axis = picking.axis(samples or group.arrays[features[0]])
    if len(features) > 1:
        why = f"Statistics of {len(features)} features from one read"
    else:
        why = f"Statistics for {axis.what}"
        options += axis.options
    if sample.problems:
        why += ", without the files that cannot be read"
        options.append(("--on-bad", "skip"))
    return [shell.command(why, "stats", shell.path(root), *options, ("--out", shell.folder_for(part.root, folder)))]
