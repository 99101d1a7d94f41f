"""Sorts a job's files into kinds, and infers each kind's rules. It holds one unit's files at a time."""

import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import xxhash

from tensormill import storage
from tensormill.dataset import marks, signatures, words
from tensormill.dataset.kinds import Kind, Sorter
from tensormill.dataset.marking import Example
from tensormill.dataset.signatures import Outline, Shape, Signature, fits
from tensormill.formats.dtypes import Array
from tensormill.formats.opening import OFTEN_METADATA
from tensormill.steps.validation import batches, renaming, saved
from tensormill.steps.validation.batches import UNREAD, Batch, Description
from tensormill.steps.validation.model import PASS, Samples, ValidateJob
from tensormill.steps.validation.renaming import Renaming
from tensormill.steps.validation.rules import Rules, Strictness
from tensormill.steps.validation.tally import KindTally

_EXAMPLES = 20_000
_PER_STRATUM = 400
_MOST_STRATA = 2000
_FIRST_FILES = 8


class Unit:
    """One unit's files, with what reading them showed. Their names are loaded only if they are needed."""

    def __init__(self, job: ValidateJob, index: int, batch: Batch, renaming: Renaming | None) -> None:
        self._job, self.index, self.batch, self._renaming = job, index, batch, renaming

    @cached_property
    def part(self) -> Samples:
        part = self._job.unit(self.index).part
        assert isinstance(part, Samples)
        return part

    @cached_property
    def descriptions(self) -> list[Description]:
        found = list(map(batches.decode, self.batch.descriptions))
        return found if self._renaming is None else list(map(self._renaming, found))

    @cached_property
    def paths(self) -> list[str]:
        """Below the root. With several roots, each path begins with its root's name."""
        roots, found, root = self._job.plan.roots, [], "\0"
        start = 0
        for entry in self.part.files:
            if not entry.uri.startswith(root):
                root = next(each for each in roots if storage.is_within(entry.uri, each))
                base = storage.parent(root) if len(roots) > 1 or root == entry.uri else root
                root, start = f"{root}/", len(base.rstrip("/")) + 1
            found.append(entry.uri[start:])
        return found


class Group(NamedTuple):
    """The files of one unit that have one kind and one description."""

    kind: int
    description: Description
    positions: Array


class Sorting:
    def __init__(self, job: ValidateJob) -> None:
        self._job = job
        self._renaming: Renaming | None = None
        self._sorter: Sorter | None = None
        if job.plan.layout == "classes":
            found = self._one_kind()
        else:
            self._renaming = self._choose_renaming()
            self._sorter = Sorter(self._examples())
            found = self._sorter.kinds
        tallies = [KindTally(kind, job.settings.key) for kind in found]
        for unit in self.units():
            for group in self.groups(unit):
                tallies[group.kind].add(group.description, len(group.positions))
        has_keys = bool(job.settings.key)
        self.rules = [Rules(tally, self._strictness(), has_keys=has_keys) for tally in tallies]
        """For each kind, with the main one first."""
        self._demote_side_files()
        if job.settings.shape:
            self._apply_shape(job.settings.shape)

    def units(self) -> Iterator[Unit]:
        for index, batch in enumerate(self._job.results(PASS, saved.batch_in)):
            yield Unit(self._job, index, batch, self._renaming)

    def groups(self, unit: Unit) -> Iterator[Group]:
        """Without the files that could not be opened."""
        which, descriptions, sorter = unit.batch.which, unit.descriptions, self._sorter
        readable = np.flatnonzero(which != UNREAD)
        if sorter is None or len(sorter.kinds) == 1:
            kind_of = np.zeros(len(readable), np.int64)
        elif sorter.needs_paths:
            pairs = zip(readable.tolist(), which[readable].tolist(), strict=True)
            kind_of = np.array([sorter.kind_of(unit.paths[at], descriptions[n].signature) for at, n in pairs], np.int64)
        else:
            kind_of = np.array([sorter.kind_of("", each.signature) for each in descriptions], np.int64)[which[readable]]
        numbers = kind_of * len(descriptions) + which[readable]
        order = np.argsort(numbers, kind="stable")
        distinct, starts = np.unique(numbers[order], return_index=True)
        positions = readable[order]
        for number, (start, stop) in zip(distinct.tolist(), itertools.pairwise([*starts, len(order)]), strict=True):
            kind, description = divmod(number, len(descriptions))
            yield Group(kind, descriptions[description], positions[start:stop])

    def _strictness(self) -> Strictness:
        plan = self._job.plan
        if plan.layout != "classes":
            return "loose"
        return "presumed classes" if plan.splits == [""] and self._job.settings.layout == "auto" else "classes"

    def _one_kind(self) -> list[Kind]:
        """All files in class folders must be alike."""
        counts = Counter[Outline]()
        first: dict[Outline, Signature] = {}
        for unit in self.units():
            for description, count in zip(unit.descriptions, unit.batch.counts(), strict=True):
                outline = signatures.outline_of(description.signature)
                if outline in first or len(first) < _MOST_STRATA:
                    counts[outline] += count
                    first.setdefault(outline, description.signature)
        if not counts:
            return []
        usual = max(
            counts, key=lambda outline: (outline.main == signatures.LATENT, bool(outline.main), counts[outline])
        )
        examples = [Example("", first[outline], count) for outline, count in counts.items()]
        return [Kind(usual, name=usual.main or "tensors", examples=examples)]

    def _choose_renaming(self) -> Renaming | None:
        first, keys = dict(itertools.islice(self._signatures(), _FIRST_FILES)), self._job.settings.key
        return renaming.for_keyed_files(first, keys) or renaming.choose(self._outlines(), keys)

    def _signatures(self) -> Iterator[tuple[str, Signature]]:
        for unit in self.units():
            for path, number in zip(unit.paths, unit.batch.which.tolist(), strict=True):
                if number != UNREAD:
                    yield path, unit.descriptions[number].signature

    def _outlines(self) -> Counter[Outline]:
        outlines = Counter[Outline]()
        for unit in self.units():
            for description, count in zip(unit.descriptions, unit.batch.counts(), strict=True):
                outlines[signatures.outline_of(description.signature)] += count
            if len(outlines) >= _MOST_STRATA:
                break
        return outlines

    def _examples(self) -> list[Example]:
        """Some files of each outline in each folder, and all of the rare ones. The units do not change which."""
        totals = Counter[tuple[Outline, tuple[str, ...]]]()
        kept: dict[tuple[Outline, tuple[str, ...]], list[tuple[int, str, Signature]]] = defaultdict(list)
        room = _PER_STRATUM
        for unit in self.units():
            outlines = [signatures.outline_of(description.signature) for description in unit.descriptions]
            for path, number in zip(unit.paths, unit.batch.which.tolist(), strict=True):
                if number == UNREAD:
                    continue
                stratum = outlines[number], marks.of_folder(path.rpartition("/")[0])[:2]
                if stratum not in totals and len(totals) >= _MOST_STRATA:
                    stratum = outlines[number], ()
                    if stratum not in totals and len(totals) >= 2 * _MOST_STRATA:
                        continue
                totals[stratum] += 1
                heap, lot = kept[stratum], xxhash.xxh3_64_intdigest(path.encode(errors="surrogatepass"))
                if len(heap) < room:
                    heapq.heappush(heap, (lot, path, unit.descriptions[number].signature))
                elif lot > heap[0][0]:
                    heapq.heapreplace(heap, (lot, path, unit.descriptions[number].signature))
            room = max(4, min(_PER_STRATUM, _EXAMPLES // max(1, len(totals))))
            for heap in kept.values():
                while len(heap) > room:
                    heapq.heappop(heap)
        examples = []
        for stratum, heap in kept.items():
            each, spare = divmod(totals[stratum], len(heap))
            examples += [Example(path, held, each + (n < spare)) for n, (_, path, held) in enumerate(sorted(heap))]
        return sorted(examples)

    def _demote_side_files(self) -> None:
        for rules in self.rules if self._job.plan.has_side_files else ():
            if all(example.path.lower().endswith(OFTEN_METADATA) for example in rules.kind.examples):
                rules.kind.role, rules.kind.doubt = "summary", ""

    def _apply_shape(self, shape: Shape) -> None:
        """It is for the main array. Where several kinds or fields could be meant, it is for the one that fits it."""

        def suits(candidate: tuple[Rules, str]) -> tuple[bool, bool]:
            usual = candidate[0].usual_shape(candidate[1])
            return (False, False) if usual is None else (fits(usual, shape), len(usual) == len(shape))

        checked = [rules for rules in self.rules if rules.is_checked and rules.main in rules.tally.fields]
        data = [rules for rules in checked if rules.kind.role == "data" and not rules.kind.doubt] or checked
        candidates = [(rules, name) for rules in data for name in self._possible_mains(rules)]
        if not candidates:
            return
        chosen, name = max(candidates, key=suits)
        for rules in checked:
            if rules is chosen or (rules.kind.doubt and rules.main == name):
                rules.hold_to(name, shape)

    def _possible_mains(self, rules: Rules) -> list[str]:
        assert rules.main is not None
        if self._job.settings.key or words.names_a_latent(rules.main):
            return [rules.main]
        others = [
            name
            for name, form in rules.forms().items()
            if len(form.shape) > 1 and signatures.is_float(form.dtype) and not words.names_a_label(name)
        ]
        return [rules.main, *others]
