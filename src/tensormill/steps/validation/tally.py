"""Counts what the files of one kind hold. Its size depends on the number of fields, not of files."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache

from tensormill.dataset import fields, signatures
from tensormill.dataset.axes import Lengths
from tensormill.dataset.kinds import Kind
from tensormill.dataset.signatures import OTHER, Header, Shape, Signature
from tensormill.formats.container import BARE
from tensormill.steps.validation.batches import Description

_MOST_SHAPES = 10_000


class FieldTally:
    def __init__(self) -> None:
        self.files = 0
        self.dtypes = Counter[str]()
        self.by_rank: dict[int, Lengths] = {}
        self.counts_rows = False
        self.keyed = False
        """Whether --key names it."""
        self.in_step = 0
        """How often its first axis is as long as the main array's."""
        self.all_zero = 0
        self.in_variants = 0
        """How many of the files' sizes or episodes have it."""

    def add(self, header: Header, count: int) -> None:
        self.dtypes[header.dtype] += count
        if header.dtype != OTHER:
            rank = len(header.shape)
            if rank not in self.by_rank:
                self.by_rank[rank] = Lengths(rank)
            self.by_rank[rank].add(header.shape, count)
            self.counts_rows |= header.counts_rows

    def lengths(self) -> Lengths | None:
        """Those of the usual rank."""
        return max(self.by_rank.values(), key=lambda lengths: lengths.total, default=None)


class KindTally:
    """Fields go by their generic names. A bare tensor counts as the main array."""

    def __init__(self, kind: Kind, keys: Sequence[str]) -> None:
        self.kind, self._keys = kind, tuple(keys)
        self.main = _main_name(kind, self._keys)
        self.files = self.bare = 0
        self.fields: dict[str, FieldTally] = defaultdict(FieldTally)
        self.variants = Counter[str]()
        """How many sizes or episodes the files hold, for each family of fields."""
        self.shapes = Counter[Shape]()
        """Of the main array."""

    def name_of(self, header: Header) -> str:
        return signatures.generic(header.name) if header.name else self.main or BARE

    def main_in(self, signature: Signature) -> Header | None:
        return next((header for header in signature if self.name_of(header) == self.main), None)

    def add(self, description: Description, count: int) -> None:
        signature, main = description.signature, self.main_in(description.signature)
        self.files += count
        if is_bare(signature):
            self.bare += count
        if main and (main.shape in self.shapes or len(self.shapes) < _MOST_SHAPES):
            self.shapes[main.shape] += count
        keyed = keyed_names(self._keys, tuple(header.name for header in signature)) if self._keys else ()
        names = set()
        for header in signature:
            name = self.name_of(header)
            names.add(name)
            field = self.fields[name]
            field.add(header, count)
            field.keyed |= header.name in keyed
            if main and header.shape[:1] == main.shape[:1]:
                field.in_step += count
        if not is_bare(signature):
            for name in names:
                self.fields[name].files += count
        for name, value in description.constants:
            if name and not value:
                self.fields[signatures.generic(name)].all_zero += count
        for (family, _), members in variants_in(signature).items():
            self.variants[family] += count
            for name in members:
                self.fields[name].in_variants += count


def is_bare(signature: Signature) -> bool:
    return len(signature) == 1 and signature[0].name == BARE


def variants_in(signature: Signature) -> dict[tuple[str, str], set[str]]:
    """The generic names that a file has for each of its sizes or episodes."""
    found: dict[tuple[str, str], set[str]] = {}
    for header in signature:
        if variant := signatures.variant(header.name):
            found.setdefault(variant, set()).add(signatures.generic(header.name))
    return found


@lru_cache(maxsize=64)
def keyed_names(keys: tuple[str, ...], names: tuple[str, ...]) -> Collection[str]:
    """The names that the keys stand for, in the keys' order. A bare tensor goes with any key."""
    if names == (BARE,):
        return names
    return dict.fromkeys(name for key in fields.rejoin(keys, names) for name in fields.resolve(key, names))


def _main_name(kind: Kind, keys: tuple[str, ...]) -> str | None:
    """With keys, the main array is one that they name."""
    votes = Counter[str]()
    for example in kind.examples if keys else ():
        keyed = keyed_names(keys, tuple(header.name for header in example.signature))
        main = signatures.main_of(header for header in example.signature if header.name in keyed)
        if main and main.name:
            votes[signatures.generic(main.name)] += example.weight
    return votes.most_common(1)[0][0] if votes else kind.main
