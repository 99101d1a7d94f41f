"""All the problems of the layouts in which each file is a sample. It reads names a unit at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from tensormill.dataset import classes, signatures
from tensormill.formats.container import listed
from tensormill.formats.opening import OFTEN_METADATA
from tensormill.steps.validation import shards
from tensormill.steps.validation.batches import BESIDE_KEYS, UNREAD, Fault
from tensormill.steps.validation.copies import Duplicates, Twins
from tensormill.steps.validation.model import Samples, ValidateJob
from tensormill.steps.validation.problems import KINDS, Problem
from tensormill.steps.validation.rules import Rules
from tensormill.steps.validation.schema import Enforcer
from tensormill.steps.validation.shapes import Circumstances
from tensormill.steps.validation.sorting import Group, Sorting, Unit

_NAMED_OF_A_KIND = 20
_NOTES = 5


class Comparison:
    def __init__(self, job: ValidateJob, enforcer: Enforcer | None) -> None:
        self._job, self._enforcer = job, enforcer
        self._sorting = Sorting(job)
        self.rules = self._sorting.rules
        self.notes: list[str] = []
        """A few warnings that are no problems. They are known once `problems` has run to its end."""
        self._doubted = Counter[int]()
        self._has_arrays = any(rules.main is not None for rules in self.rules)
        self._has_floats = any(signatures.is_float(rules.kind.outline.dtype) for rules in self.rules)

    def problems(self) -> Iterator[Problem]:
        """Those of each file by itself too, unit by unit."""
        duplicates = Duplicates(self._job)
        twins = Twins(self._job) if self._job.plan.folders and len(self._job.plan.roots) > 1 else None
        for unit in self._sorting.units():
            faults: dict[int, list[Fault]] = defaultdict(list)
            for position, own in unit.batch.faults.items():
                faults[position] += self._own_faults(unit, position, own)
            for position, fault in self._wrong_labels(unit):
                faults[position].append(fault)
            are_samples = np.zeros(len(unit.batch.which), bool)
            for group in self._sorting.groups(unit):
                are_samples[group.positions] = self._holds_samples(self.rules[group.kind])
                for position, found in self._judge(unit, group):
                    faults[position] += found
            for position in sorted(faults):
                yield from (Problem(code, unit.part.files[position].uri, text) for code, text in faults[position])
            yield from duplicates.problems(unit, are_samples)
            if twins:
                yield from twins.problems(unit)

    def _own_faults(self, unit: Unit, position: int, faults: list[Fault]) -> list[Fault]:
        if self._enforcer and unit.batch.which[position] == UNREAD:
            self._enforcer.meet_unreadable(unit.paths[position])
        if faults[-1][0] == BESIDE_KEYS:
            if len(self.notes) < _NOTES:
                self.notes.append(f"Outside --key: {unit.part.files[position].uri}: {faults[-1][1]}")
            faults = faults[:-1]
        if self._job.plan.has_side_files and unit.part.files[position].uri.lower().endswith(OFTEN_METADATA):
            return [("side-file", text) for code, text in faults if KINDS[code].severity == "error"]
        return faults

    def _wrong_labels(self, unit: Unit) -> Iterator[tuple[int, Fault]]:
        plan = self._job.plan
        if not plan.folders or unit.part.folder is None:
            return
        folders = plan.folders[unit.part.folder]
        start = len(classes.split_uri(folders.root, folders.split)) + 1
        usual = {name: target for target, name in enumerate(plan.usual_classes)}
        # A label may follow the usual numbering: shifted classes are one problem, not one for each file.
        targets = {name: (own, usual.get(name, own)) for own, name in enumerate(folders.classes)}
        for position, (entry, label) in enumerate(zip(unit.part.files, unit.batch.labels, strict=True)):
            if label is not None and label not in (allowed := targets[entry.uri[start:].partition("/")[0]]):
                error = classes.wrong_label(entry.uri, label, allowed[0])
                yield position, (error.code, error.reason)

    def _holds_samples(self, rules: Rules) -> bool:
        """Labels, durations and statistics are often equal, and are no duplicates."""
        return rules.kind.role == "data" and (signatures.is_float(rules.kind.outline.dtype) or not self._has_floats)

    def _judge(self, unit: Unit, group: Group) -> Iterator[tuple[int, list[Fault]]]:
        rules, signature = self.rules[group.kind], group.description.signature
        common = list(rules.blanks(group.description)) if self._holds_samples(rules) else []
        if rules.main is None and not self._enforcer:
            common += self._without_arrays(rules, signature)
        if self._enforcer:
            common += [*rules.against_shape(signature), *rules.incomplete_variants(signature)]
            for position in group.positions.tolist():
                if found := self._enforcer.departures(unit.paths[position], signature) + common:
                    yield position, found
            return
        for position, found in self._departures(unit, group):
            yield position, found
        for position in group.positions.tolist() if common else ():
            yield position, common
        if rules.kind.doubt:
            for position in group.positions[: max(0, _NAMED_OF_A_KIND - self._doubted[group.kind])].tolist():
                yield position, [("odd-kind", rules.kind.doubt)]
            self._doubted[group.kind] += len(group.positions)

    def _without_arrays(self, rules: Rules, signature: signatures.Signature) -> list[Fault]:
        message = f"it holds no numeric array. Its keys: {listed([header.name for header in signature])}."
        if not self._has_arrays:
            return [("missing-key", message)]
        return [("no-values", message)] if rules.kind.role == "data" and not rules.kind.doubt else []

    def _departures(self, unit: Unit, group: Group) -> Iterator[tuple[int, list[Fault]]]:
        """Files with one signature are judged together, unless the verdict depends on their names."""
        rules, positions = self.rules[group.kind], group.positions
        file = _Name(self, unit, int(positions[0]))
        found = rules.departures(group.description.signature, file.circumstances())
        if not found and not file.was_asked:
            return
        for position in positions.tolist():
            if file.was_asked:
                found = rules.departures(group.description.signature, _Name(self, unit, position).circumstances())
            if found:
                yield position, found

    @cached_property
    def series(self) -> shards.Series:
        parts = (self._job.unit(index).part for index in range(self._job.unit_count))
        return shards.Series(entry.uri for part in parts if isinstance(part, Samples) for entry in part.files)


class _Name:
    """What a file's name says, found out only if a rule asks."""

    def __init__(self, comparison: Comparison, unit: Unit, position: int) -> None:
        self._comparison, self._unit, self._position = comparison, unit, position
        self.was_asked = False

    def circumstances(self) -> Circumstances:
        return Circumstances(
            lambda: self._comparison.series.ends_with(self._uri()), lambda: shards.is_named_as_shard(self._uri()), False
        )

    def _uri(self) -> str:
        self.was_asked = True
        return self._unit.part.files[self._position].uri
