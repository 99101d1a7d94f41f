"""The headers of a few files, from which `stats` decides what to read."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tensormill.dataset import fields, survey
from tensormill.dataset.headers import Form, Header
from tensormill.dataset.inputs import Inputs
from tensormill.errors import UsageError
from tensormill.formats import opening
from tensormill.formats.container import BARE, TensorFile
from tensormill.storage import Entries, Entry

_SEARCHED = 500
"""Files that are opened, at most, before a key is said to match nothing."""


class Seen(NamedTuple):
    """One of a feature's arrays."""

    header: Header
    field: str
    form: Form

    @classmethod
    def of(cls, header: Header, field: str) -> "Seen":
        return cls(header, field, header.forms[field])

    def __str__(self) -> str:
        return f"{list(self.form.shape)} in {self.header.uri}"


class HeaderSample:
    """An even sample of the files with rows, and a few that are named or placed otherwise."""

    def __init__(self, found: Inputs, keys: Sequence[str], *, strict: bool) -> None:
        self._found, self._keys = found, keys
        self.where = ", ".join(found.roots)
        files = found.files if keys else _without_metadata(found.files)
        self._even = survey.survey(files, self._header, strict=strict)
        self.headers: list[Header] = []
        for uri, header in self._even.items():
            self.headers += found.records[uri].headers(uri) if uri in found.records else [header]
        if self.headers:
            self._add(survey.varied_sample(files))

    def typical(self, seen: list[Seen]) -> list[Seen]:
        """Only the even sample says what is usual."""
        return [each for each in seen if each.header.uri in self._even] or seen

    def data(self) -> list[Header]:
        """Without labels, indexes and statistics, unless those are most of what there is."""
        headers = [header for header in self.headers if header.forms] or self.headers
        rest = [header for header in headers if not header.holds_only_a_summary]
        if 3 * len(rest) >= len(headers):
            headers = rest
        rest = [header for header in headers if not header.holds_only_labels]
        return rest if 4 * len(rest) >= len(headers) else headers

    def kinds(self) -> list[list[Header]]:
        """Of the data, the commonest first. Bare tensors are one kind."""
        kinds = defaultdict(list)
        for header in self.data():
            kinds[None if header.is_bare else header.kind].append(header)
        return sorted(kinds.values(), key=len, reverse=True)

    def holding(self, key: str) -> list[Seen]:
        return [
            Seen.of(header, name)
            for header in self.headers
            for name in header.items.get(key) or fields.resolve(key, header.keys)
            if name in header.forms
        ]

    def require(self, key: str, *, may_be_bare: bool) -> list[Seen]:
        """A key that the sample lacks is looked for in more files. If most files are bare tensors, it means those."""
        if not self.holding(key) and not all(header.is_bare for header in self.headers):
            files = self._found.files
            self._add(files[:: math.ceil(len(files) / _SEARCHED) | 1])
        seen = self.holding(key)
        if seen:
            return seen
        usual = self.kinds()[0]
        if may_be_bare and usual[0].is_bare:
            return [Seen.of(header, BARE) for header in usual]
        for header in self.headers:
            for name in fields.resolve(key, header.keys)[:1]:
                self._refuse_as_no_array(header.uri, name)
        known = [name for header in self.headers for name in header.forms if name]
        raise fields.no_such_key(key, known, self.where)

    def _refuse_as_no_array(self, uri: str, name: str) -> None:
        """A key that names a caption is wrong usage, while a column with nulls or ragged rows is bad data."""
        file = opening.open_headers(next(entry for entry in self._found.files if entry.uri == uri))
        unread = file.unread()[name]
        if not unread.holds_numbers:
            parts = f" Its values are in {', '.join(map(repr, unread.parts[:5]))}." if unread.parts else ""
            raise UsageError(
                f"{self.where}: {name!r} is no numeric array: it holds {unread.reason}.{parts} Check --key."
            )
        file.tensor(name)

    def _add(self, entries: Sequence[Entry]) -> None:
        known = {header.uri for header in self.headers}
        known.update(self._found.records)
        described = survey.describe_each([entry for entry in entries if entry.uri not in known], self._header)
        self.headers += [header for _, header in described if isinstance(header, Header)]

    def _header(self, file: TensorFile) -> Header | None:
        """None for a file without rows."""
        header = Header.of(file, self._keys, batched=file.uri in self._found.shards)
        if not header.forms:
            if not self._keys and not file.is_side_file:
                file.tensor()  # Its error says what the file holds instead.
            return header
        return header if any(form.size for form in header.forms.values()) else None


def _without_metadata(files: Sequence[Entry]) -> Sequence[Entry]:
    """Tables and pickles are the data where they outnumber and outweigh the other files."""
    tables = [entry.size for entry in files if entry.uri.endswith(opening.OFTEN_METADATA)]
    if len(tables) in (0, len(files)):
        return files
    if 2 * len(tables) > len(files) and 2 * sum(tables) > sum(entry.size for entry in files):
        return files
    return Entries(entry for entry in files if not entry.uri.endswith(opening.OFTEN_METADATA))
