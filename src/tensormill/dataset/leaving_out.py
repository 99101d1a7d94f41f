"""Applies `--exclude-from` to a listing. What a name means depends on the schema, and that on what is left."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from tensormill import storage
from tensormill.dataset import templates
from tensormill.dataset.describe import Description, describe_inputs
from tensormill.dataset.edits import Options
from tensormill.dataset.exclusions import ExclusionList, Named, name_of
from tensormill.dataset.inputs import Inputs
from tensormill.dataset.layouts import fairseq, packed
from tensormill.dataset.reader import Reader, beyond
from tensormill.dataset.schema import Schema
from tensormill.errors import BadFileError, UsageError
from tensormill.storage import Entries

_Key = tuple[int, str, str, str]
"""The input, the split, the class and the id that the files of one sample share."""


def describe(inputs: Inputs, options: Options) -> tuple[Description, Named]:
    """Take the named files and their partners out of `inputs`, and describe the rest."""
    if options.exclude_from is None:
        return describe_inputs(inputs, options), Named(inputs.roots)
    is_narrowed = bool(options.pattern or options.exclude or options.folders)
    names = ExclusionList(options.exclude_from, inputs.roots, is_narrowed=is_narrowed)
    everything, omitted = inputs.files, inputs.omitted
    others = [*(error.file for error in omitted.blocked), *(stray.uri for stray in omitted.strays)]
    named = names.find(itertools.chain((entry.uri for entry in everything), others), _packed_samples(inputs))
    description = _without(inputs, everything, named, options)
    schema = description.schema
    if named.whole and schema.sample == "utterance":
        _as_utterances(inputs, everything, named)
    elif named.whole and sum(bool(part.fields) for part in schema.parts) > 1:
        if sum(part.joined for part in schema.parts) < 2:  # So many may be gone that the rest no longer pair up.
            schema = describe_inputs(replace(inputs, files=everything), options).schema
        if partners := _partners(Reader(schema, tuple(inputs.roots)), inputs.files, named):
            named.whole |= partners
            description = _without(inputs, everything, named, options)
    omitted.blocked = [error for error in omitted.blocked if error.file not in named.whole]
    omitted.strays = [stray for stray in omitted.strays if stray.uri not in named.whole]
    if named.within:
        _check_samples(inputs, description, options, names, named)
        _share_with_partners(Reader(description.schema, tuple(inputs.roots)), inputs.files, named)
    return description, named


def _without(inputs: Inputs, everything: Entries, named: Named, options: Options) -> Description:
    if named.whole:
        inputs.files = Entries(entry for entry in everything if entry.uri not in named.whole)
        if not inputs.files:
            raise UsageError(f"{', '.join(inputs.roots)}: there is nothing left to read. {named.remarks()[0]}")
        for uri in named.whole:
            named.within.pop(uri, None)
    return describe_inputs(inputs, options)


def _shard_sizes(inputs: Inputs) -> Iterator[tuple[packed.Pack, dict[str, int]]]:
    """Each pack among the inputs, with the number of samples in each of its shards."""
    shards = [*inputs.shards, *inputs.records]
    for folder in dict.fromkeys(map(storage.parent, shards)):
        pack = packed.Pack.require(folder)
        own = dict.fromkeys(uri for uri in shards if storage.parent(uri) == folder)
        yield pack, dict(zip(own, pack.rows, strict=True))


def _packed_samples(inputs: Inputs) -> Iterator[tuple[str, str, str]]:
    for pack, sizes in _shard_sizes(inputs):
        places = ((uri, str(position)) for uri, size in sizes.items() for position in range(size))
        if packed.NAMES in pack.manifest.outputs:
            yield from ((name, *place) for name, place in zip(pack.names(), places, strict=True))


def _utterances(uri: str) -> int:
    """There are none in an array whose lengths cannot be read."""
    folder, stem = fairseq.Folder(storage.parent(uri)), storage.basename(uri).rpartition(".")[0]
    splits = (folder.open(name) for name in folder.split_names() if stem.startswith(name))
    return max((split.utterances.get(stem, 0) for split in splits), default=0)


def _as_utterances(inputs: Inputs, everything: Entries, named: Named) -> None:
    """One of fairseq's arrays stays, since the lines of its split's other files count its utterances too."""
    counts = {uri: count for uri in named.whole if (count := _utterances(uri))}
    named.whole -= counts.keys()
    named.within.update({uri: set(map(str, range(count))) for uri, count in counts.items()})
    inputs.files = Entries(entry for entry in everything if entry.uri not in named.whole)


def _joined(reader: Reader, uri: str) -> tuple[int, _Key, _Key] | None:
    """A file's part, and its sample's exact and loose key. None for a file that can have no partner."""
    place = reader.place(uri)
    if not place or not place.parts or not reader.schema.parts[place.parts[0]].joined:
        return None
    where = reader.root_of(uri), place.split, place.class_name
    return place.parts[0], (*where, place.id), (*where, templates.loose_id(place.id))


def _partners(reader: Reader, files: Entries, named: Named) -> set[str]:
    """A file that several samples share, as a video's clips do its text, stays until the last of them is gone."""
    gone = [own for uri in named.whole if (own := _joined(reader, uri))]
    lost_parts = defaultdict(set)
    for part, _, loose in gone:
        lost_parts[loose].add(part)
    near = {entry.uri: own for entry in files if (own := _joined(reader, entry.uri)) and own[2] in lost_parts}
    for part, _, loose in near.values():
        lost_parts[loose].discard(part)
    exact_keys = {exact for _, exact, _ in gone}
    return {uri for uri, (_, exact, loose) in near.items() if exact in exact_keys or lost_parts[loose]}


def _share_with_partners(reader: Reader, files: Entries, named: Named) -> None:
    """A row that is bad in one field must also go where only the others are read."""
    if not reader.has_partners:
        return
    samples = defaultdict(list)
    for uri, within in named.within.items():
        if own := _joined(reader, uri):
            samples[own[2]].append((own[0], own[1], frozenset(within)))
    near = {entry.uri: own for entry in files if (own := _joined(reader, entry.uri)) and own[2] in samples}
    present = {(part, exact) for part, exact, _ in near.values()}
    for uri, (part, exact, loose) in near.items():
        for their_part, their_key, theirs in samples[loose]:
            if exact == their_key or present.isdisjoint([(their_part, exact), (part, their_key)]):
                named.within[uri] |= theirs


def _check_samples(
    inputs: Inputs, description: Description, options: Options, names: ExclusionList, named: Named
) -> None:
    """Refuse what follows a `#` and is no sample of its file."""
    sizes = {uri: size for _, of_pack in _shard_sizes(inputs) for uri, size in of_pack.items()}
    schema: Schema = description.schema
    has_rows = any(uri not in sizes and any(map(str.isdecimal, own)) for uri, own in named.within.items())
    if options.batched or (options.batched is None and has_rows and schema.sample == "file"):
        description.schema = schema = replace(schema, sample="row")
    reader = Reader(schema, tuple(inputs.roots), episode_lists=tuple(robot.episodes for robot in inputs.robots))
    absent: list[str] = []
    for entry in (entry for entry in inputs.files if entry.uri in named.within):
        own = named.within[entry.uri]
        with suppress(BadFileError):  # The step names the file when it reads it.
            if entry.uri in sizes or schema.sample == "utterance":
                lacking = beyond(own, sizes.get(entry.uri) or _utterances(entry.uri))
            else:
                lacking = reader.absent(entry, own)
            absent += [name_of(entry.uri, name, inputs.roots) for name in sorted(lacking)]
    if absent and has_rows and schema.sample == "file":
        raise names.refusal(absent, "Each file is read as one sample. If each row is one, give --batched.")
    if absent:
        raise names.refusal(absent, "Correct or remove those lines." if names.is_typed else "Validate it again.")
