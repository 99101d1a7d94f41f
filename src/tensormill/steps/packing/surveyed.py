"""What the surveyed files of one kind say about its fields."""

from collections import defaultdict
from collections.abc import Collection

from tensormill.dataset import fields, signatures, words
from tensormill.dataset.signatures import OTHER, Header
from tensormill.formats.container import BARE
from tensormill.steps.packing import entries
from tensormill.steps.packing.parts import Part

_MANY_ROWS = 2000

Headers = dict[str, Header]
"""One field's header in each surveyed file that has it, by the file's path."""


def fields_of(part: Part, exact: Collection[str] = ()) -> dict[str, Headers]:
    """The entries named in `exact` keep the size in their names."""
    seen: dict[str, Headers] = defaultdict(dict)
    for example in part.examples:
        for header in example.signature:
            name = header.name if header.name in exact else entries.spelling(header.name).field
            seen[name].setdefault(example.path, header)
    return dict(seen)


def names_in(part: Part) -> list[str]:
    """Every name that a key may give."""
    spelled = [header.name for example in part.examples for header in example.signature]
    return list(dict.fromkeys([*fields_of(part), *spelled]))


def matches(part: Part, key: str) -> list[str]:
    """The fields that a key picks. A glob picks only arrays."""
    seen, names = fields_of(part), names_in(part)
    found = fields.resolve(key, names)
    if fields.is_glob(key) and key not in names:
        found = [name for name in (entries.spelling(each).field for each in found) if _is_array(seen[name])]
    return list(dict.fromkeys(filter(None, found)))


def usual_arrays(part: Part) -> list[str]:
    """Those that most of the files have. Bare tensors count as the main array of the files that name theirs."""
    seen = {name: headers for name, headers in fields_of(part).items() if _is_array(headers)}
    bare = len(seen.pop(BARE, {}))
    usual = [name for name, headers in seen.items() if 2 * len(headers) >= len(part.examples) - bare]
    if bare and usual:
        return [main_of({name: seen[name] for name in usual})]
    return [BARE] if bare else usual


def _is_array(headers: Headers) -> bool:
    return any(header.dtype != OTHER for header in headers.values())


def main_of(seen: dict[str, Headers]) -> str:
    firsts = [next(iter(headers.values()))._replace(name=name) for name, headers in seen.items()]
    return (signatures.main_of(firsts) or firsts[0]).name


def main_headers(part: Part) -> Headers:
    seen = fields_of(part)
    return seen[main_of(seen)] if seen else {}


def has_a_row_each(headers: Headers, main: Headers) -> bool:
    """Whether a field's first axis is, in most files, as long as the main field's."""
    both = [(header.shape, main[path].shape) for path, header in headers.items() if path in main]
    return 2 * sum(bool(ours) and ours[:1] == theirs[:1] for ours, theirs in both) >= len(both)


def row_labels(part: Part) -> str | None:
    """The field that has a label for each row of [N, C, H, W], which shows that a file holds many samples."""
    main = main_headers(part)
    if not all(len(header.shape) >= 4 for header in main.values()):
        return None
    for name, headers in fields_of(part).items():
        are_vectors = all("int" in header.dtype and len(header.shape) == 1 for header in headers.values())
        are_many = are_vectors and any(header.shape[0] > 1 for header in headers.values())
        if name in ("label", "labels") and are_many and has_a_row_each(headers, main):
            return name
    return None


def looks_batched(part: Part) -> bool:
    """Whether the files seem to hold many samples each. The frames of one clip can look the same."""
    if row_labels(part):
        return True
    main = main_headers(part)
    if not main or not all(len(header.shape) > 1 or header.counts_rows for header in main.values()):
        return False
    rows = [header.shape[0] for header in main.values()]
    most = max(rows)
    if most < 2 or len({header.shape[1:] for header in main.values()}) > 1 or 2 * rows.count(most) < len(rows):
        return False
    are_named_as_shards = all(words.names_a_shard(path.rpartition("/")[2]) for path in main)
    has_a_short_last_one = len(rows) > 2 and rows[-1] < most and rows.count(most) == len(rows) - 1
    return are_named_as_shards or has_a_short_last_one or most >= max(_MANY_ROWS, len(part.files))
