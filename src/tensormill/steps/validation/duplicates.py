"""Finds identical samples by their hashes, and the held-out splits that were copied from train."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tensormill.dataset import names
from tensormill.formats.dtypes import Array
from tensormill.steps.validation.problems import Problem

_MOST_COPIED_PERCENT = 1


class Sample(NamedTuple):
    split: str
    uri: str
    utterance: str = ""
    """Its position in the file, unless it is the whole file."""

    @property
    def name(self) -> str:
        return f"utterance {self.utterance} of {self.uri}" if self.utterance else self.uri

    def problem(self, code: str, predicate: str) -> Problem:
        subject = f"its utterance {self.utterance}" if self.utterance else "it"
        return Problem(code, self.uri, f"{subject} {predicate}", self.utterance)


class Duplicates:
    """It takes each unit's hashes, which of those are of samples, and a function that names a unit's samples."""

    def __init__(
        self,
        hashes: Sequence[Array],
        are_samples: Sequence[Array],
        samples: Callable[[int, Sequence[int]], list[Sample]],
    ) -> None:
        self._are_samples, self._samples = are_samples, samples
        ends = np.cumsum([len(of_unit) for of_unit in hashes])
        self._groups = np.split(_identical(np.concatenate(hashes)), ends[:-1]) if hashes else []
        self._kept: dict[int, Sample] = {}
        """The one copy of each group that is no problem: the first in train, or else the first."""
        self._in_train: set[int] = set()
        for group, sample in self._all_copies():
            if names.split_of(sample.split) == "train" and group not in self._in_train:
                self._in_train.add(group)
                self._kept[group] = sample
            self._kept.setdefault(group, sample)
        self._leaks = self._find_leaks()

    def problems(self, index: int) -> Iterator[Problem]:
        for group, sample in self._copies(index):
            kept = self._kept[group]
            if sample.split in self._leaks and group in self._in_train:
                yield sample.problem("copied-from-train", f"is identical to {kept.name}. {self._leaks[sample.split]}")
            elif sample.split != kept.split:
                yield sample.problem("duplicate-across-splits", f"is identical to {kept.name}, in another split.")
            elif sample != kept:
                yield sample.problem("duplicate", f"is identical to {kept.name}.")

    def _find_leaks(self) -> dict[str, str]:
        """A sentence for each held-out split that has too much of train."""
        copies = Counter(
            sample.split
            for group, sample in self._all_copies()
            if group in self._in_train and names.split_of(sample.split) not in (None, "train")
        )
        sizes = Counter[str]()
        for index, are_samples in enumerate(self._are_samples if copies else ()):
            sizes.update(sample.split for sample in self._chosen(index, are_samples))
        return {
            split: f"Of the split {split!r}, {count:,} in {sizes[split]:,} are copied from train."
            for split, count in copies.items()
            if 100 * count > _MOST_COPIED_PERCENT * sizes[split]
        }

    def _all_copies(self) -> Iterator[tuple[int, Sample]]:
        for index in range(len(self._groups)):
            yield from self._copies(index)

    def _copies(self, index: int) -> Iterator[tuple[int, Sample]]:
        """A unit's samples that are identical to another, each with the number that they share."""
        groups = self._groups[index]
        are_copies = (groups >= 0) & self._are_samples[index]
        return zip(groups[are_copies].tolist(), self._chosen(index, are_copies), strict=True)

    def _chosen(self, index: int, mask: Array) -> list[Sample]:
        return self._samples(index, np.flatnonzero(mask).tolist()) if mask.any() else []


def _identical(hashes: Array) -> Array:
    """For each sample, a number that it shares with those identical to it, or -1."""
    groups = np.empty(len(hashes), np.int64)
    order = np.lexsort(hashes.T)
    ordered = hashes[order]
    starts_group = np.ones(len(hashes), bool)
    starts_group[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    group = np.cumsum(starts_group)
    has_copies, has_hash = np.bincount(group)[group] > 1, ordered.any(axis=1)
    groups[order] = np.where(has_copies & has_hash, group, -1)
    return groups
