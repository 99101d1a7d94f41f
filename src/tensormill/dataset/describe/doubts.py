"""The questions that `describe` leaves to the user. Each gives both readings, and the option for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tensormill.dataset.describe.survey import File
from tensormill.formats.container import listed

Result = Literal["verdict", "figures", "samples"]
"""What a doubt may change: whether the files are valid, their statistics, or the samples and labels of a pack."""

EVERYTHING: tuple[Result, ...] = ("verdict", "figures", "samples")
FIGURES_AND_SAMPLES: tuple[Result, ...] = ("figures", "samples")
SAMPLES: tuple[Result, ...] = ("samples",)


@dataclass(frozen=True)
class Doubt:
    question: str
    changes: tuple[Result, ...]


def paired(examples: Sequence[File], changes: tuple[Result, ...]) -> Doubt:
    question = (
        f"Files such as {listed([file.path for file in examples])} pair up by name. If those of one name are the "
        "fields of one sample, give --layout fields. If each file is a sample, give --layout classes to label it by "
        "its folder, or --layout tensors for no labels."
    )
    return Doubt(question, changes)


def unlike(examples: Sequence[File]) -> Doubt:
    question = (
        f"Files such as {listed([file.path for file in examples])} hold unlike arrays, and do not pair up. If they "
        "are different kinds of data, give --layout fields. If they should all be alike, give --layout tensors to "
        "have the odd ones named."
    )
    return Doubt(question, EVERYTHING)


def lone_sample(lone: File, usual: File) -> Doubt:
    question = (
        f"{lone.path!r} has the shape of a sample, but is not named like {usual.path!r} and the others. "
        f"If it is no sample, give --exclude {lone.path!r}. If it is one, give --layout tensors."
    )
    return Doubt(question, FIGURES_AND_SAMPLES)


def large_file(large: File) -> Doubt:
    question = (
        f"{large.path!r} is larger than all the other files together, and unlike them. If it is no data, give "
        f"--exclude {large.path!r}. If it is the data, give it as the input."
    )
    return Doubt(question, FIGURES_AND_SAMPLES)


def split_or_class(folder: str) -> Doubt:
    question = (
        f"{folder!r} is named like a split, but the folders beside it are not. If it is the training split, give "
        "that folder as the input. If it is one of the classes, give --layout classes."
    )
    return Doubt(question, FIGURES_AND_SAMPLES)


def raw_shard(path: str, key: str) -> Doubt:
    question = (
        f"The samples of {path!r} hold no array, but only lone numbers such as {key!r}. For the features of their "
        "pictures, audio or text, run `tensormill encode` first. If the numbers are the data, name them with --key."
    )
    return Doubt(question, FIGURES_AND_SAMPLES)


def alike_entries(path: str, key: str) -> Doubt:
    question = (
        f"The entries {key!r} of {path!r} are alike. If each is a sample, give --key {key!r}. "
        "If they are the fields of one sample, name them with --key."
    )
    return Doubt(question, SAMPLES)
