"""What a dataset's files must hold, and how one file departs from that. Every departure is an error."""

import fnmatch
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tensormill.dataset import marks, signatures
from tensormill.dataset.signatures import ANY, OTHER, Header, Shape, Signature, fits, shown
from tensormill.formats.container import BARE, listed
from tensormill.steps.validation.batches import Fault


@dataclass
class FieldSchema:
    dtypes: list[str]
    """Empty allows any."""
    shape: Shape | None
    """None allows any."""
    optional: bool = False

    def allow(self, header: Header) -> None:
        if header.dtype not in self.dtypes:
            self.dtypes.append(header.dtype)
        if header.dtype == OTHER or self.shape is None or header.shape == self.shape:
            return
        if len(header.shape) != len(self.shape):
            self.shape = None
        else:
            self.shape = tuple(a if a == b else ANY for a, b in zip(self.shape, header.shape, strict=True))

    def departures(self, header: Header) -> Iterator[Fault]:
        what = repr(header.name) if header.name else "its tensor"
        if self.dtypes and header.dtype not in self.dtypes:
            found = "not a numeric array" if header.dtype == OTHER else header.dtype
            yield "wrong-dtype", f"{what} is {found}, but the schema says {' or '.join(self.dtypes)}."
        elif header.dtype == OTHER and not self.dtypes and self.shape is not None:
            yield "wrong-dtype", f"{what} is not a numeric array, but the schema gives it a shape."
        if header.dtype != OTHER and self.shape is not None and not fits(header.shape, self.shape):
            yield "wrong-shape", f"{what} has the shape {shown(header.shape)}, but the schema says {shown(self.shape)}."


@dataclass
class KindSchema:
    name: str
    globs: list[str]
    main: str | None
    fields: dict[str, FieldSchema] = field(default_factory=dict)
    """By name or glob."""
    may_be_bare: bool = False
    """Whether a file may hold just the main array, as a bare tensor."""
    optional: bool = False

    def names_for(self, name: str) -> list[str]:
        """The schema's names that stand for one of a file's. The first is the one that it must obey."""
        if name == BARE and BARE not in self.fields:
            return [self.main] if self.may_be_bare and self.main in self.fields else []
        plain = signatures.unmarked(name)
        exact = [each for each in dict.fromkeys((name, plain, signatures.generic(name))) if each in self.fields]
        return exact or [each for each in self.fields if fnmatch.fnmatchcase(plain, each)]

    def departures(self, signature: Signature) -> list[Fault]:
        found: list[Fault] = []
        present, extra = set(), []
        for header in signature:
            names = self.names_for(header.name)
            present.update(names)
            if names:
                found += self.fields[names[0]].departures(header)
            else:
                extra.append(header.name)
        is_bare = [header.name for header in signature] == [BARE]
        missing = [name for name, each in self.fields.items() if not each.optional and name not in present]
        kind = f"the schema's kind {self.name!r}"
        if missing == [BARE]:
            return [("missing-key", f"it has the keys {listed(extra)}, but {kind} is a bare tensor."), *found]
        if is_bare and extra:
            return [("missing-key", f"it is a bare tensor, but {kind} has {listed(list(self.fields))}.")]
        if missing and not is_bare:
            found.insert(0, ("missing-key", f"it lacks {listed(missing)}, which {kind} has."))
        if extra:
            found.append(("extra-key", f"it has {listed(extra)}, which {kind} lacks."))
        return found

    def shared(self, signature: Signature) -> int:
        return sum(bool(self.names_for(header.name)) for header in signature)


class Enforcer:
    """A file must fit a kind whose globs match it, or else a kind without globs."""

    def __init__(self, kinds: Sequence[KindSchema]) -> None:
        self._kinds = kinds
        self._unmarked = tuple(at for at, kind in enumerate(kinds) if not kind.globs)
        self._met: set[int] = set()
        self._verdicts: dict[tuple[tuple[int, ...], Signature], list[Fault]] = {}

    def departures(self, path: str, signature: Signature) -> list[Fault]:
        candidates = self._candidates(path)
        if not candidates:
            return [("unknown-kind", "no kind of the schema has `files` that match it.")]
        if (candidates, signature) not in self._verdicts:
            if len(self._verdicts) > 256:
                self._verdicts.clear()
            self._verdicts[candidates, signature] = self._judge(candidates, signature)
        return self._verdicts[candidates, signature]

    def meet_unreadable(self, path: str) -> None:
        """A kind whose files are all damaged is not missing as well."""
        self._met.update(self._candidates(path))

    def _candidates(self, path: str) -> tuple[int, ...]:
        marked = [at for at, kind in enumerate(self._kinds) if any(marks.matches(path, glob) for glob in kind.globs)]
        return tuple(marked) or self._unmarked

    def _judge(self, candidates: Sequence[int], signature: Signature) -> list[Fault]:
        found = {at: self._kinds[at].departures(signature) for at in candidates}
        best = min(found, key=lambda at: (bool(found[at]), -self._kinds[at].shared(signature), len(found[at])))
        self._met.update([at for at in found if not found[at]] or [best])
        return found[best]

    def absent(self) -> list[Fault]:
        """Call it after all files were judged."""
        kinds = [kind for at, kind in enumerate(self._kinds) if at not in self._met and not kind.optional]
        return [("missing-kind", f"it has no file of the schema's kind {kind.name!r}.") for kind in kinds]
