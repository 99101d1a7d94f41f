"""Whether subfolders are classes, or only where a writer put its files. That changes labels, and never samples."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tensormill.dataset import templates
from tensormill.dataset.describe import doubts, paths
from tensormill.dataset.describe.doubts import Doubt
from tensormill.dataset.describe.fields import VAE_OUTPUT, chief_of
from tensormill.dataset.describe.survey import NUMBER, File, commonest, grouped, is_most, without_numbers
from tensormill.dataset.schema import Field
from tensormill.dataset.signature import Header

_STORAGE = re.compile(
    r"(?:.*[-_])?(?:shard|chunk|part|batch|block|buffer|rank|split|fold|worker|job|run|gpu|dev(?:ice)?|node"
    r"|ep(?:isode)?|traj(?:ectory)?|demo|seq(?:uence)?|bucket|group|rows)[-_]?[0-9][-0-9]*"
    r"|(?:.*[-_])?[0-9]+(?:[x*:][0-9]+)+(?:[-_].*)?|(?:[a-z]+[-_]?)?[0-9]+\.[0-9]+|[0-9]+px?"
    r"|(?:19|20)[0-9]{2}-[01][0-9]-[0-3][0-9].*",
    re.I,
)
"""`rank0/` and `512x768/` cannot be told from `class0/` by their files. Such a name only withholds a guess."""
_CONTENTS = re.compile(r"latent|feat|emb|cache|data|tensor|token|vae", re.I)
"""Nor can a split's only folder, `latents/`, be told from its only class."""
_MOST_TWINS = 8
_MOST_SPLITS = 4


def why_no_classes(files: Sequence[File], fields: Sequence[Field]) -> str | None:
    """None if the folders below the split, or else those at the top, are classes. Empty if there are no folders."""
    sorted_splits = {file.split for members in by_class(files).values() for file in members}
    if "train" in sorted_splits:  # Held-out files often lie in one heap.
        files = [file for file in files if file.split in sorted_splits]
    inside = [file for file in files if paths.class_position(file) < len(file.folders)]
    if not inside or not is_most(len(inside), len(files)):
        return ""
    folders = by_class(inside)
    has_splits = any(map(paths.class_position, inside))
    if has_splits and fields[0].key == VAE_OUTPUT:
        return None
    if not has_splits and (len(folders) < 2 or any(len(file.folders) > 1 for file in inside)):
        return ""
    if len(folders) == 1 and _CONTENTS.search(next(iter(folders))):
        return ""
    if all(_STORAGE.fullmatch(name) or _follows_from_the_names(name, own) for name, own in folders.items()):
        return "they are named as blocks or sizes are"
    if len(folders) == len(inside) and len({file.stem for file in inside}) == 1 and NUMBER not in inside[0].skeleton:
        return "each holds one file, of the same name"
    if all(templates.without_size(file.stem) != file.stem for file in inside):
        return "their files are named after sizes, as a text-to-image cache's are"
    signatures = [file.signature for file in inside if file.signature]
    shapes = [chief.shape for signature in signatures if (chief := chief_of(signature))]
    if any(header.counts_rows for signature in signatures for header in signature) or "*" in fields[0].key:
        return "each file holds many rows or samples"
    if len(fields[0].shape or ()) < 3 and len(set(shapes)) > 2:
        return "their files are sequences of many lengths"
    matrices = {field.shape for field in fields if len(field.shape or ()) > 1 and not field.optional}
    if not has_splits and (len(matrices) > 1 or not is_most(shapes.count(commonest(shapes or [()])), len(shapes))):
        return "there is no split, and their files hold arrays of several shapes"
    return None


def by_class(files: Sequence[File]) -> dict[str, list[File]]:
    inside = [file for file in files if paths.class_position(file) < len(file.folders)]
    return grouped(inside, lambda file: file.folders[paths.class_position(file)])


def without_splits_that_are_classes(files: list[File]) -> list[File]:
    """The user says that there are classes. So `train/` is one, if it has no subfolders and lies beside `truck/`."""
    if all(len(file.folders) == 1 for file in files) and not all(file.split for file in files):
        return [replace(file, generic=file.path, split="") for file in files]
    return files


def _follows_from_the_names(folder: str, files: Sequence[File]) -> bool:
    """As `00001/` does from the numbers 1000 to 1999, and `a3/` from hashes that begin so."""
    if all(file.skeleton == NUMBER and len(file.stem) > 7 and file.stem.startswith(folder) for file in files):
        return True
    numbers = [re.findall(r"[0-9]+", file.stem)[-1:] for file in files]
    if not (folder.isascii() and folder.isdigit() and len(folder) > 2 and all(numbers)):
        return False
    return any(all(int(last[0]) // size == int(folder) for last in numbers) for size in (1000, 10_000, 100_000))


def count_from_one_in_each_class(files: Sequence[File]) -> bool:
    """Whether they are SPLIT/CLASS/NUMBER with a matrix or more in each. Equal numbers then pair nothing up."""
    are_numbered = all(
        file.split and file.stem.isdigit() and paths.class_position(file) < len(file.folders) for file in files
    )
    return are_numbered and all(len(chief.shape) > 1 for file in files if (chief := chief_of(file.signature or ())))


def doubts_of(files: Sequence[File], fields: Sequence[Field]) -> list[Doubt]:
    """Folders that look like classes may be splits, as `train/` and `gallery/` are, or fields."""
    folders = by_class(files)
    training = [name for name in folders if name.lower() == "train"]
    if training and len(folders) <= _MOST_SPLITS and not any(file.split for file in files):
        return [doubts.split_or_class(training[0])]
    if _are_twins(folders, fields) and not count_from_one_in_each_class(files):
        return [doubts.paired([members[0] for members in folders.values()], doubts.SAMPLES)]
    return []


def _are_twins(folders: dict[str, list[File]], fields: Sequence[Field]) -> bool:
    """Whether a few folders hold files of the same names, as `clean/` and `noisy/` do, and nothing says "class"."""
    if any(field.key in (VAE_OUTPUT, "label") for field in fields) or len(set(map(without_numbers, folders))) == 1:
        return False
    stems = [[(file.split, file.stem) for file in members] for members in folders.values()]
    return len(folders) <= _MOST_TWINS and min(map(len, stems)) > 1 and len(paths.paired(stems)) == len(folders)


def with_one_shape(chief: Field, seen: Sequence[Header]) -> Field:
    """The samples of class folders have one shape, with the channels first, unless they come in aspect buckets."""
    shapes = [header.shape for header in seen if len(header.shape) == len(chief.shape or ())]
    if chief.shape is None or not shapes:
        return chief
    usual = commonest(shapes)
    turned = {shape for shape in shapes if len(shape) > 2 and (shape[-1] - usual[-1]) * (shape[-2] - usual[-2]) < 0}
    are_buckets = len(turned) > (chief.key == VAE_OUTPUT) or (len(usual) < 3 and len(set(shapes)) > 2)
    channels = 0 if chief.channels is None and len(usual) == 3 else chief.channels
    return replace(chief, shape=chief.shape if are_buckets else usual, channels=channels)
