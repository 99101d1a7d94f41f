"""Problems that show only across files. It holds a few numbers for each file, and reads names a unit at a time."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from tensormill.engine.job import Job
from tensormill.engine.results import Result
from tensormill.engine.units import Unit
from tensormill.files.dtypes import Array
from tensormill.steps.validation.problems import Problem
from tensormill.steps.validation.scan import STAGE, UNREAD
from tensormill.steps.validation.schema import Schema, Signature
from tensormill.steps.validation.settings import ValidateSettings

_NONE = np.zeros(0, np.uint64)


def _signatures(result: Result) -> list[Signature]:
    return list(map(Signature.from_json, result.get_json("signatures")))


class Comparison:
    """For the layouts in which each file is a sample."""

    def __init__(self, job: Job, settings: ValidateSettings) -> None:
        self._job = job
        votes, hashes, paths = Counter[Signature](), [], []

        def load(result: Result) -> tuple[list[Signature], Array, Array, Array]:
            named = result.get("paths") if "paths" in result.names else _NONE
            return _signatures(result), result.get("which"), result.get("hashes").copy(), named.copy()

        for signatures, which, unit_hashes, unit_paths in job.results(STAGE, load):
            votes.update(dict(zip(signatures, np.bincount(which[which != UNREAD]).tolist(), strict=True)))
            hashes.append(unit_hashes)
            paths.append(unit_paths)
        self.schema = Schema.infer(votes, settings.key, settings.shape, may_vary=job.facts["layout"] == "tensors")
        self._groups = np.split(_identical(np.concatenate(hashes)), np.cumsum([len(part) for part in hashes]))
        self._firsts: dict[int, list[tuple[str, str]]] = {}
        self._paths = paths
        self._twins = _Twins(job, paths) if len(job.facts["roots"]) > 1 and "folders" in job.facts else None

    def problems(self) -> Iterator[Problem]:
        """Those of each file by itself too, unit by unit."""
        found = self._job.results(STAGE, lambda r: (r.get_json("problems"), _signatures(r), r.get("which")))
        for index, (own, signatures, which) in enumerate(found):
            unit = self._job.unit(index)
            yield from map(Problem._make, own)
            departures = {n: said for n, s in enumerate(signatures) if (said := list(self.schema.departures(s)))}
            for position in np.flatnonzero(np.isin(which, list(departures))):
                yield from (Problem(code, unit.files[position].uri, text) for code, text in departures[which[position]])
            yield from self._duplicates(unit, self._groups[index])
            if self._twins:
                yield from self._twins.problems(unit, self._paths[index])

    def _duplicates(self, unit: Unit, groups: Array) -> Iterator[Problem]:
        for position in np.flatnonzero(groups >= 0):
            uri = unit.files[position].uri
            split, firsts = self._split_of(unit, uri), self._firsts.setdefault(int(groups[position]), [])
            if elsewhere := [first for name, first in firsts if name != split]:
                yield Problem("duplicate-across-splits", uri, f"it is identical to {elsewhere[0]}, in another split.")
            elif firsts:
                yield Problem("duplicate", uri, f"it is identical to {firsts[0][1]}.")
            if len(elsewhere) == len(firsts) < 2:
                firsts.append((split, uri))

    def _split_of(self, unit: Unit, uri: str) -> str:
        if "folder" in unit.facts:
            return str(self._job.facts["folders"][unit.facts["folder"]]["split"])
        return next(
            (name for name in reversed(uri.split("/")) if name in ("train", "val", "valid", "test", "dev")),
            "",
        )


def _identical(hashes: Array) -> Array:
    """For each file, a number that it shares with the files identical to it, or -1."""
    order = np.lexsort(hashes.T)
    ordered = hashes[order]
    group = np.cumsum(np.append(False, (ordered[1:] != ordered[:-1]).any(axis=1)))
    groups = np.empty(len(hashes), np.int64)
    groups[order] = np.where((np.bincount(group)[group] > 1) & ordered.any(axis=1), group, -1)
    return groups


class _Twins:
    """Two roots are twins if most of the smaller one's paths are also in the larger."""

    def __init__(self, job: Job, paths: list[Array]) -> None:
        self._folders = job.facts["folders"]
        owners = [self._folders[job.unit(index).facts["folder"]]["root"] for index in range(job.unit_count)]
        self._paths = {
            root: np.sort(np.concatenate([found for owner, found in zip(owners, paths, strict=True) if owner == root]))
            for root in dict.fromkeys(owners)
        }
        self._twins = {
            root: [
                other
                for other, theirs in self._paths.items()
                if other != root and 2 * _contains(theirs, ours).sum() > min(len(ours), len(theirs))
            ]
            for root, ours in self._paths.items()
        }

    def problems(self, unit: Unit, paths: Array) -> Iterator[Problem]:
        for twin in self._twins[self._folders[unit.facts["folder"]]["root"]]:
            for position in np.flatnonzero(~_contains(self._paths[twin], paths)):
                yield Problem("missing-twin", unit.files[position].uri, f"its twin in {twin} is missing.")


def _contains(ordered: Array, wanted: Array) -> Array:
    found: Array = ordered.take(np.searchsorted(ordered, wanted), mode="clip") == wanted
    return found
