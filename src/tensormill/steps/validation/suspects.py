"""Names the samples that are valid but unlike the rest, the likeliest first. It reads no data again."""

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tensormill.dataset import signature
from tensormill.dataset.signature import Match
from tensormill.formats.dtypes import Array
from tensormill.steps.validation import lengths, saved
from tensormill.steps.validation.measures import WHOLE
from tensormill.steps.validation.model import PASS, Utterances, ValidateJob, files_of
from tensormill.steps.validation.populations import CERTAIN, Population
from tensormill.steps.validation.problems import KINDS, Problem
from tensormill.steps.validation.saved import Batch, Group, Scanned

_MOST = 200_000


class Unit(NamedTuple):
    """What the judge knows of one unit of files."""

    number: int
    batch: Batch
    parts: Array
    groups: Sequence[Group]


class Suspects:
    """Among files. It must `learn` from every unit before it judges any."""

    def __init__(self, job: ValidateJob) -> None:
        self._job, self._reader = job, job.plan.reader
        fields = list(self._reader.schema.fields)
        self._numbers = {field.name: number for number, field in enumerate(fields)}
        self._populations = [Population(field.name if field.key or len(fields) > 1 else "") for field in fields]

    def learn(self, unit: Unit) -> None:
        for population, measures, _ in self._by_field(unit):
            population.learn(measures)

    def far_from_the_rest(self, unit: Unit) -> Iterator[Problem]:
        """A dimension that is frozen in two fields, such as a command and a state, is a joint that was not used."""
        placed = (
            ((int(files[own.position]), int(measures["key"][own.position]), int(measures["within"][own.position])), own)
            for population, measures, files in self._by_field(unit)
            for own in population.judge(measures)
        )
        verdicts = sorted(heapq.nlargest(_MOST, placed, key=lambda pair: pair[1].score), key=lambda pair: pair[0])
        samples = self._samples(unit, [place for place, _ in verdicts])
        named = [(sample, verdict) for sample, (_, verdict) in zip(samples, verdicts, strict=True)]
        frozen = Counter((sample, own.dimension) for sample, own in named if own.dimension is not None)
        for (uri, within), verdict in named:
            if verdict.dimension is None or frozen[(uri, within), verdict.dimension] == 1:
                yield Problem("suspect", uri, verdict.reason, within, score=verdict.score)

    def lengths_that_part(
        self, units: Callable[[], Iterator[Unit]], axes: Mapping[str, Sequence[int]], samples: int
    ) -> Iterator[Problem]:
        """A field's length is the product of its `axes` that vary, or else that of its first one."""
        partners, has_partners, first = lengths.Partners(samples), self._reader.has_partners, 0
        for unit in units():
            files = files_of(self._job, unit.number) if has_partners else []
            for group in unit.groups:
                owners = [self._reader.owner(files[at].uri) if files else first + at for at in group.positions]
                for key, (field, _, entry) in self._arrays(group):
                    header = group.description.signature[key]
                    if has_partners or not header.counts_rows:  # A table's columns have one length anyway.
                        length = math.prod(header.shape[axis] for axis in axes[field.name] or [0])
                        for owner, at in zip(owners, group.positions, strict=True):
                            partners.add(field.name, hash((owner, entry)), length, (first + at) << 32 | key)
            first += len(unit.parts)
        odd, first = heapq.nsmallest(_MOST, partners.odd_ones()), 0
        for unit in units() if odd else ():
            own = [(place, reason) for place, reason in odd if 0 <= (place >> 32) - first < len(unit.parts)]
            places = [((place >> 32) - first, place & 0xFFFFFFFF, WHOLE) for place, _ in own]
            for (uri, within), (_, reason) in zip(self._samples(unit, places), own, strict=True):
                yield Problem("suspect", uri, reason, within, score=CERTAIN)
            first += len(unit.parts)

    def _arrays(self, group: Group) -> Iterator[tuple[int, Match]]:
        """The fields' arrays that fit the schema, each with its header's position."""
        headers = group.description.signature
        positions = {header.name: position for position, header in enumerate(headers)}
        for match in self._reader.finders[group.part].match(tuple(positions)).matches:
            header = headers[positions[match.key]]
            if header.shape and not signature.misfit(match.field, header):
                yield positions[match.key], match

    def _by_field(self, unit: Unit) -> Iterator[tuple[Population, Array, Array]]:
        """Each field's measures, with the positions of their files. What is left out has no say in what is usual."""
        measures, starts, table = unit.batch.measures, np.zeros(len(unit.parts), np.int64), list[int]()
        for group in unit.groups:
            starts[group.positions] = len(table)
            numbers = {key: self._numbers[match.field.name] for key, match in self._arrays(group)}
            table += [numbers.get(key, -1) for key in range(len(group.description.signature))]
        files = np.repeat(np.arange(len(starts)), np.diff(unit.batch.ends, prepend=0))
        fields = np.array(table, np.int64)[starts[files] + measures["key"]]
        if excluded := self._reader.exclusions.within:
            has_some = np.array([entry.uri in excluded for entry in files_of(self._job, unit.number)])
            chosen = np.flatnonzero(has_some[files] & (fields >= 0))
            columns = (own[chosen].tolist() for own in (files, measures["key"], measures["within"]))
            samples = self._samples(unit, list(zip(*columns, strict=True)))
            fields[chosen[list(itertools.starmap(self._job.plan.leaves_out, samples))]] = -1
        order = np.argsort(fields, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(fields[order])) + 1):
            if len(own) and fields[own[0]] >= 0:
                yield self._populations[fields[own[0]]], measures[own], files[own]

    def _samples(self, unit: Unit, places: Sequence[tuple[int, int, int]]) -> Iterator[tuple[str, str]]:
        """Each URI and name within it, from the positions of the file and the header, and the row or episode."""
        files = files_of(self._job, unit.number) if places else []
        for position, own in itertools.groupby(places, key=lambda place: place[0]):
            description = saved.decode(unit.batch.descriptions[unit.batch.which[position]])
            arrays = dict(self._arrays(Group(unit.parts[position], description, [])))
            has_several = saved.has_several_samples(arrays.values())
            for _, key, within in own:
                pieces = arrays[key].entry if has_several else "", "" if within == WHOLE else str(within)
                yield files[position].uri, "#".join(filter(None, pieces))


def of_utterances(job: ValidateJob) -> Iterator[Problem]:
    def units() -> Iterator[tuple[str, Array]]:
        for index, scanned in enumerate(job.results(PASS, Scanned.load) if job.plan.layout == "fairseq" else ()):
            if isinstance(part := job.unit(index).part, Utterances):
                excluded = job.plan.reader.exclusions.numbers(part.file.uri)
                yield part.file.uri, scanned.measures[~np.isin(scanned.measures["within"], excluded)]

    population = Population("")
    for _, measures in units():
        population.learn(measures)
    for uri, measures in units():
        for at, score, reason, _ in population.judge(measures):
            number = str(measures["within"][at])
            yield Problem("suspect", uri, f"in utterance {number}, {reason}", number, score=score)


def added(problems: Iterable[Problem], suspects: Iterable[Problem]) -> Iterator[Problem]:
    """The problems, and then the likeliest suspects in order. A sample that is bad or blank is not named again."""
    named = set()
    for problem in problems:
        if KINDS[problem.code].severity == "error" or problem.code in ("all-zero", "constant"):
            named.add(hash((problem.file, problem.within)))
        yield problem

    def is_new(own: Problem) -> bool:
        return named.isdisjoint(hash((own.file, within)) for within in (own.within, ""))

    def rank(own: Problem) -> tuple[float, str, int, str]:
        return -own.score, own.file, len(own.within), own.within

    for suspect in filter(is_new, heapq.nsmallest(_MOST, filter(is_new, suspects), key=rank)):
        named.add(hash((suspect.file, suspect.within)))
        yield suspect
