"""Samples that are there twice, and twins that are missing. It holds a few numbers for each file."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tensormill import storage
from tensormill.dataset import names
from tensormill.formats.dtypes import Array
from tensormill.steps.validation.model import PASS, Samples, ValidateJob
from tensormill.steps.validation.problems import Problem
from tensormill.steps.validation.sorting import Unit


class _Copy(NamedTuple):
    split: str
    uri: str


class Duplicates:
    def __init__(self, job: ValidateJob) -> None:
        self._job = job
        hashes = list(job.results(PASS, lambda result: result.nested("block").get("hashes").copy()))
        ends = np.cumsum([len(part) for part in hashes])
        self._groups = np.split(_identical(np.concatenate(hashes)), ends) if hashes else []
        self._first_copies: dict[int, list[_Copy]] = defaultdict(list)

    def problems(self, unit: Unit, are_samples: Array) -> Iterator[Problem]:
        """Call it for the units in their order."""
        groups = self._groups[unit.index]
        for position in np.flatnonzero((groups >= 0) & are_samples):
            uri = unit.part.files[position].uri
            split, firsts = self._split_of(unit.part, uri), self._first_copies[int(groups[position])]
            elsewhere = [first for first in firsts if first.split != split]
            if elsewhere:
                message = f"it is identical to {elsewhere[0].uri}, in another split."
                yield Problem("duplicate-across-splits", uri, message)
            elif firsts:
                yield Problem("duplicate", uri, f"it is identical to {firsts[0].uri}.")
            # The first copies in two splits are enough to name one in another split for every later copy.
            is_first_in_split = len(elsewhere) == len(firsts)
            if is_first_in_split and len(firsts) < 2:
                firsts.append(_Copy(split, uri))

    def _split_of(self, part: Samples, uri: str) -> str:
        if part.folder is not None and (split := self._job.plan.folders[part.folder].split):
            return split
        root = next(root for root in self._job.plan.roots if storage.is_within(uri, root))
        below = uri[len(root) :].split("/")[:-1] if part.folder is None else []
        # The root may itself be a split, or lie in one.
        folders = [*below, *reversed(root.split("/"))]
        return next((name for name in folders if name in self._job.settings.split or names.is_split(name)), "")


def _identical(hashes: Array) -> Array:
    """For each file, a number that it shares with the files identical to it, or -1."""
    groups = np.empty(len(hashes), np.int64)
    order = np.lexsort(hashes.T)
    ordered = hashes[order]
    group = np.cumsum(np.append(False, (ordered[1:] != ordered[:-1]).any(axis=1)))
    has_copies, has_hash = np.bincount(group)[group] > 1, ordered.any(axis=1)
    groups[order] = np.where(has_copies & has_hash, group, -1)
    return groups


class Twins:
    """Two roots of class folders are twins if most of the smaller one's paths are also in the larger."""

    def __init__(self, job: ValidateJob) -> None:
        self._plan = plan = job.plan
        self._of_unit = []
        by_root = defaultdict(list)
        for folder, paths in job.results(PASS, lambda result: (result.get("folder"), result.get("paths").copy())):
            self._of_unit.append(paths)
            by_root[plan.folders[folder.item()].root].append(paths)
        self._paths = {root: np.sort(np.concatenate(parts)) for root, parts in by_root.items()}
        self._twins = {root: [other for other in by_root if self._are_twins(root, other)] for root in by_root}
        self._unread = [problem.file for problem in plan.problems if problem.code == "unreadable"]

    def _are_twins(self, root: str, other: str) -> bool:
        if root == other or all(names.is_split(storage.basename(each)) for each in (root, other)):
            return False
        ours, theirs = self._paths[root], self._paths[other]
        return bool(2 * _contains(theirs, ours).sum() > min(len(ours), len(theirs)))

    def problems(self, unit: Unit) -> Iterator[Problem]:
        assert unit.part.folder is not None
        root = self._plan.folders[unit.part.folder].root
        for twin in self._twins[root]:
            for position in np.flatnonzero(~_contains(self._paths[twin], self._of_unit[unit.index])):
                uri = unit.part.files[position].uri
                if not any(storage.is_within(twin + uri[len(root) :], folder) for folder in self._unread):
                    yield Problem("missing-twin", uri, f"its twin in {twin} is missing.")


def _contains(ordered: Array, wanted: Array) -> Array:
    found: Array = ordered.take(np.searchsorted(ordered, wanted), mode="clip") == wanted
    return found
