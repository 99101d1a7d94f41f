"""What a folder of raw files means: which files are the samples, and whether its folders are splits or classes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tensormill.dataset import names
from tensormill.dataset.describe import classes
from tensormill.dataset.describe.survey import SPLIT, File, Listed, survey
from tensormill.dataset.schema import Field
from tensormill.formats import webdataset

PICTURE, AUDIO, TEXT, MARKDOWN, SHARD = "picture", "audio", "text", "md", "WebDataset shard"
_MEDIA = {
    PICTURE: "jpg jpeg jfif png webp avif bmp gif tif tiff ppm pgm heic",
    AUDIO: "wav flac mp3 ogg oga opus aif aiff au sph m4a aac",
    "video": "mp4 mkv mov avi webm",
}
_KINDS = {ending: kind for kind, endings in (_MEDIA | {TEXT: "txt text caption"}).items() for ending in endings.split()}
_SPLIT_WORD = re.compile(rf"(?<![^\W_]){names.SPLIT_PATTERN}")
_LONE = 3


def extension(path: str) -> str:
    return names.extension_of(path)[1:].lower()


def kind_of(path: str) -> str:
    """Pictures are one kind, whatever their format. An unknown extension is a kind of its own."""
    return SHARD if path.lower().endswith(webdataset.EXTENSIONS) else _KINDS.get(ending := extension(path), ending)


def main_kind(counts: Counter[str]) -> str:
    """Captions go with pictures, and not the other way round. But a logo does not make a corpus one of pictures."""
    most = max(counts.values())
    media = [kind for kind in (*_MEDIA, SHARD) if counts[kind] and (4 * counts[kind] >= most or most <= _LONE)]
    return max(media or sorted(counts), key=lambda kind: (counts[kind], kind == TEXT))


def are_too_many_to_ignore(count: int, samples: int) -> bool:
    return count > max(_LONE, samples // 10)


@dataclass(frozen=True)
class Folders:
    """Where in a path its split and its class are."""

    split_depth: int | None
    split_folders: frozenset[str]
    splits_in_names: bool
    has_classes: bool

    def place(self, path: str) -> tuple[str, str]:
        """A file's split and its class. Either may be empty."""
        *folders, name = path.split("/")
        split, depth = "", self.split_depth
        if depth is not None and depth < len(folders):
            if folders[depth] in self.split_folders or names.is_split(folders[depth]):
                split, folders = folders[depth], folders[depth + 1 :]
        elif self.splits_in_names and (word := _SPLIT_WORD.search(name)):
            split = word[0]
        return split, folders[0] if folders and self.has_classes else ""


def folders_of(paths: Sequence[str], splits: Sequence[str], labels: str) -> Folders:
    """By the rules for tensor files, as far as those need no header. `labels` is auto, folders or none."""
    files = survey((Listed(path, 0) for path in paths), len(paths), lambda positions: {}, splits)
    if labels == "folders":
        files = classes.without_splits_that_are_classes(files)
    marked = [(at, file) for file in files for at, folder in enumerate(file.folders) if SPLIT in folder]
    return Folders(
        split_depth=marked[0][0] if marked else None,
        split_folders=frozenset(file.path.split("/")[at] for at, file in marked),
        splits_in_names=not marked and len({file.split for file in files} - {""}) > (0 if splits else 1),
        has_classes=labels == "folders" or (labels == "auto" and _are_in_classes(files)),
    )


def _are_in_classes(files: Sequence[File]) -> bool:
    return len(classes.by_class(files)) > 1 and classes.why_no_classes(files, [Field("", "")]) is None
