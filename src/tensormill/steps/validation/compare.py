"""Problems that show only across files. It holds a few numbers for each file, and reads names a unit at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tensormill import storage
from tensormill.datasets import names
from tensormill.engine.results import Result
from tensormill.files.dtypes import Array
from tensormill.steps.validation.model import Samples, ValidateJob, ValidatePlan
from tensormill.steps.validation.problems import Problem
from tensormill.steps.validation.scan import PASS, PROBLEMS, SCANNED, UNREAD, Scanned
from tensormill.steps.validation.schema import Schema, Signature


class _Copy(NamedTuple):
    split: str
    uri: str


class Comparison:
    """For the layouts in which each file is a sample."""

    def __init__(self, job: ValidateJob) -> None:
        self._job = job
        votes = Counter[Signature]()
        hashes, self._paths, folders = [np.zeros((0, 2), np.uint64)], [], []

        def load(result: Result) -> tuple[Scanned, Array, Array, Array]:
            return result.load(SCANNED), result.get("which"), result.get("hashes").copy(), result.get("paths").copy()

        for scanned, which, unit_hashes, unit_paths in job.results(PASS, load):
            votes.update(dict(zip(scanned.signatures, np.bincount(which[which != UNREAD]).tolist(), strict=True)))
            hashes.append(unit_hashes)
            self._paths.append(unit_paths)
            folders.append(scanned.folder)
        self.schema = Schema.infer(
            votes, next(iter(job.settings.key), None), job.settings.shape, may_vary=job.plan.layout == "tensors"
        )
        self._groups = np.split(_identical(np.concatenate(hashes)), np.cumsum([len(part) for part in hashes[1:]]))
        self._first_copies: dict[int, list[_Copy]] = defaultdict(list)
        self._twins = _Twins(job.plan, folders, self._paths) if len(job.plan.roots) > 1 else None

    def problems(self) -> Iterator[Problem]:
        """Those of each file by itself too, unit by unit."""

        def load(result: Result) -> tuple[list[Problem], Scanned, Array]:
            return result.load(PROBLEMS), result.load(SCANNED), result.get("which")

        for index, (own, scanned, which) in enumerate(self._job.results(PASS, load)):
            part = self._job.unit(index).part
            assert isinstance(part, Samples)
            yield from own
            yield from self._departures(part, scanned.signatures, which)
            yield from self._duplicates(part, self._groups[index])
            if self._twins:
                yield from self._twins.problems(part, self._paths[index])

    def _departures(self, part: Samples, signatures: Sequence[Signature], which: Array) -> Iterator[Problem]:
        departures = [list(self.schema.departures(signature)) for signature in signatures]
        odd = [number for number, found in enumerate(departures) if found]
        for position in np.flatnonzero(np.isin(which, odd)):
            for code, message in departures[which[position]]:
                yield Problem(code, part.files[position].uri, message)

    def _duplicates(self, part: Samples, groups: Array) -> list[Problem]:
        found = []
        for position in np.flatnonzero(groups >= 0):
            uri = part.files[position].uri
            split, firsts = self._split_of(part, uri), self._first_copies[int(groups[position])]
            elsewhere = [first for first in firsts if first.split != split]
            if elsewhere:
                message = f"it is identical to {elsewhere[0].uri}, in another split."
                found.append(Problem("duplicate-across-splits", uri, message))
            elif firsts:
                found.append(Problem("duplicate", uri, f"it is identical to {firsts[0].uri}."))
            # The first copies in two splits are enough to name one in another split for every later copy.
            is_first_in_split = len(elsewhere) == len(firsts)
            if is_first_in_split and len(firsts) < 2:
                firsts.append(_Copy(split, uri))
        return found

    def _split_of(self, part: Samples, uri: str) -> str:
        if part.folder is not None:
            return self._job.plan.folders[part.folder].split
        root = next(root for root in self._job.plan.roots if storage.is_within(uri, root))
        below = uri[len(root) :].split("/")[:-1]
        # The root may itself be a split, or lie in one.
        folders = [*below, *reversed(uri.split("/")[:-1])]
        return next((name for name in folders if name in self._job.settings.split or names.is_split(name)), "")


def _identical(hashes: Array) -> Array:
    """For each file, a number that it shares with the files identical to it, or -1."""
    groups = np.empty(len(hashes), np.int64)
    if len(hashes):
        order = np.lexsort(hashes.T)
        ordered = hashes[order]
        group = np.cumsum(np.append(False, (ordered[1:] != ordered[:-1]).any(axis=1)))
        has_copies, has_hash = np.bincount(group)[group] > 1, ordered.any(axis=1)
        groups[order] = np.where(has_copies & has_hash, group, -1)
    return groups


class _Twins:
    """Two roots of class folders are twins if most of the smaller one's paths are also in the larger."""

    def __init__(self, plan: ValidatePlan, folders: Sequence[int | None], paths: Sequence[Array]) -> None:
        self._plan = plan
        by_root = defaultdict(list)
        for folder, unit_paths in zip(folders, paths, strict=True):
            if folder is not None:
                by_root[plan.folders[folder].root].append(unit_paths)
        self._paths = {root: np.sort(np.concatenate(parts)) for root, parts in by_root.items()}
        self._twins = {root: [other for other in by_root if self._are_twins(root, other)] for root in by_root}
        self._unread = [problem.file for problem in plan.problems if problem.code == "unreadable"]

    def _are_twins(self, root: str, other: str) -> bool:
        ours, theirs = self._paths[root], self._paths[other]
        return root != other and bool(2 * _contains(theirs, ours).sum() > min(len(ours), len(theirs)))

    def problems(self, part: Samples, paths: Array) -> Iterator[Problem]:
        if part.folder is None:
            return
        root = self._plan.folders[part.folder].root
        for twin in self._twins[root]:
            for position in np.flatnonzero(~_contains(self._paths[twin], paths)):
                uri = part.files[position].uri
                if not any(storage.is_within(twin + uri[len(root) :], folder) for folder in self._unread):
                    yield Problem("missing-twin", uri, f"its twin in {twin} is missing.")


def _contains(ordered: Array, wanted: Array) -> Array:
    found: Array = ordered.take(np.searchsorted(ordered, wanted), mode="clip") == wanted
    return found
