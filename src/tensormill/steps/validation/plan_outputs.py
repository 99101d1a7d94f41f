"""Planners for packs and indexes, whose files are checked against their manifests."""

from collections.abc import Mapping, Sequence

from tensormill.dataset import listing
from tensormill.dataset.layouts import index, packed
from tensormill.dataset.signatures import Form, fits, shown
from tensormill.errors import BadFileError
from tensormill.formats.container import BARE
from tensormill.formats.manifest import NAME, Manifest
from tensormill.steps.validation.model import Output
from tensormill.steps.validation.planning import Planning
from tensormill.steps.validation.problems import Problem


def packs(planning: Planning) -> None:
    plan = planning.plan
    for root in plan.roots:
        try:
            listing.children(root)  # This refuses a folder that may not be read.
            pack = packed.Pack.require(root)
            shards = pack.shards()
        except BadFileError as error:
            planning.report([error])
            continue
        _compare_fields(planning, root, pack)
        _add_outputs(planning, root, [pack.manifest], shards)


def _compare_fields(planning: Planning, root: str, pack: packed.Pack) -> None:
    """With the first pack's, and the field of the most axes with --shape."""
    plan = planning.plan
    main = max(pack.fields, key=lambda name: len(pack.fields[name].shape))
    for name, field in pack.fields.items():
        given = planning.settings.shape if name == main else ()
        key, what = (BARE, "its samples") if len(pack.fields) == 1 else (name, f"its arrays {name!r}")
        usual = plan.arrays.setdefault(key, Form(field.dtype, given or field.shape))
        if not fits(field.shape, usual.shape):
            message = f"{what} have the shape {list(field.shape)}, not {shown(usual.shape)}."
            plan.problems.append(Problem("wrong-shape", root, message))
        if field.dtype != usual.dtype:
            plan.problems.append(Problem("wrong-dtype", root, f"{what} are {field.dtype}, not {usual.dtype}."))


def indexes(planning: Planning) -> None:
    for root in planning.plan.roots:
        try:
            manifests, problems = index.manifests(root)
        except BadFileError as error:
            planning.report([error])
            continue
        planning.report(problems)
        bad_shards = [problem.file.removesuffix(f"/{NAME}") for problem in problems]
        _add_outputs(planning, root, manifests, {}, reported=bad_shards)


def _add_outputs(
    planning: Planning,
    root: str,
    manifests: Sequence[Manifest],
    shards: Mapping[str, packed.Shard],
    reported: Sequence[str] = (),
) -> None:
    found, missing = listing.outputs_of(manifests)
    planning.report(missing)
    for entry, digest in found:
        planning.add(Output(entry, digest, shards.get(entry.uri)))
    planning.plan.files += len(found)
    covered = [*(entry.uri for entry, _ in found), *reported]
    read = [root, *(manifest.folder for manifest in manifests)]
    planning.omitted.add(listing.outside(root, covered, planning.settings.out, read))
