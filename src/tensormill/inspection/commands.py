"""The commands to try next, which can be pasted into a shell whatever the names in them.

The reasons get pasted with the commands, and not every shell ignores comments. So they hold no names or quotes.
"""

import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from tensormill import storage
from tensormill.dataset import written
from tensormill.dataset.classes import KEY
from tensormill.dataset.dataset import Dataset
from tensormill.dataset.describe.packing import why_not_pack
from tensormill.dataset.edits import Options
from tensormill.dataset.layouts import coil, index, packed
from tensormill.dataset.schema import Field
from tensormill.formats.documents import Json
from tensormill.formats.manifest import Manifest

_CHECK = "Check every byte"
_MOST_FEATURES = 4
_OPENPI = ({"observation.state", "state"}, {"action", "actions"})
_TAKEN_BY = {
    "validate": ("--schema", "--layout", "--pattern", "--exclude", "--key", "--batched"),
    "stats": ("--schema", "--layout", "--pattern", "--exclude", "--key", "--axis"),
    "pack": ("--schema", "--layout", "--pattern", "--exclude", "--key", "--batched", "--labels"),
}


@dataclass(frozen=True)
class Shell:
    """Writes the commands about one input."""

    root: str
    typed: str
    """The input as the user gave it."""
    out: str
    """The folder under which the commands write."""

    def command(self, why: str, name: str, uri: str, *options: str, folder: str | None) -> Json:
        """`uri` lies below the input, and is spelled as that was. The command writes to `folder`."""
        rest = uri[len(self.root) :].strip("/")
        path = f"{self.typed.rstrip('/')}/{rest}" if rest else self.typed
        words = ["tensormill", name, f"./{path}" if path.startswith("-") else path, *options]
        if folder:
            words += ["--out", "/".join(filter(None, (self.out, rest, folder)))]
        return {"why": why, "command": " ".join(map(quoted, words))}


def for_dataset(shell: Shell, dataset: Dataset, options: Options, *, is_sound: bool) -> list[Json]:
    """Each repeats the `options` that it takes. A step that would stop with a question is left out."""
    [root], schema = dataset.roots, dataset.schema
    in_doubt = {result for doubt in dataset.description.doubts for result in doubt.changes if not options.schema}
    commands = []

    def add(why: str, name: str, folder: str, *words: str) -> None:
        commands.append(shell.command(why, name, root, *_repeated(options, name), *words, folder=folder))

    if root in dataset.listing.outputs_read:
        return []  # It has the commands of an output.
    if "verdict" not in in_doubt:
        add(_CHECK, "validate", "validation")
    if schema.layout == "coil":
        if coil.holds_splits(root):
            add("Build an index to search", "shard", "index", "--shards", "1")
        return commands
    if "figures" not in in_doubt:
        for why, folder, words in _statistics(dataset):
            skipping = [] if is_sound else ["--on-bad", "skip"]
            add(why if is_sound else f"{why}, without the bad files", "stats", folder, *words, *skipping)
    if schema.layout == "fairseq" and is_sound:
        add("Halve the frames", "pool", "pooled", "--split", ",".join(schema.splits))
    if is_sound and len(dataset.listing.files) > 1 and why_not_pack(dataset) is None:
        keys = _keys([schema.field(schema.main)]) if schema.main and _pack_needs_key(dataset) else []
        if keys or not _pack_needs_key(dataset):
            add("Pack the samples for fast loading", "pack", "packed", *keys)
    return commands


def _pack_needs_key(dataset: Dataset) -> bool:
    """In class folders, `pack` takes one array, and asks which if there are several."""
    keys = [field.key for field in dataset.schema.fields if field.is_array and field.shape != ()]
    return dataset.schema.labels.source == "folders" and len(keys) > 1 and KEY not in keys and not dataset.keys


def measured_fields(dataset: Dataset) -> list[Field]:
    """The fields that the keys name, or the main one, or else those of a part that may be meant."""
    schema = dataset.schema
    names = {name for chosen in dataset.chosen for name in chosen} or {schema.main or ""}
    arrays = [field for field in schema.fields if field.is_array]
    return [field for field in arrays if field.name in names] or [field for field in arrays if not field.optional]


def has_axis(field: Field) -> bool:
    return field.flat or field.channels is not None


def _statistics(dataset: Dataset) -> Iterator[tuple[str, str, list[str]]]:
    """Each command's reason, output folder and options."""
    schema, fields = dataset.schema, measured_fields(dataset)
    if schema.layout == "lerobot" and not dataset.keys:
        yield "Statistics of every numeric feature, also as LeRobot stores them", "statistics", ["--export", "lerobot"]
        if all(any(field.name in names for field in fields) for names in _OPENPI):
            yield "The norm_stats.json that openpi loads, for absolute actions", "openpi", ["--export", "openpi"]
    elif dataset.keys or schema.main:
        if fields and all(map(has_axis, fields)):
            yield f"Statistics of the {'chosen fields' if dataset.keys else 'main field'}", "statistics", []
    elif not dataset.description.doubts:
        with_channels = [field for field in fields if field.channels is not None]
        if measurable := with_channels or [field for field in fields if field.flat]:
            yield "Statistics of each field with a --key", "statistics", _keys(measurable[:_MOST_FEATURES])


def _keys(fields: list[Field]) -> list[str]:
    return [word for field in fields for word in ("--key", field.name)]


def _repeated(options: Options, command: str) -> list[str]:
    given = [
        ("--schema", options.schema and _nearby(options.schema)),
        ("--layout", None if options.layout == "auto" else options.layout),
        ("--pattern", options.pattern),
        *(("--exclude", pattern) for pattern in options.exclude),
        *(("--key", key) for key in options.keys),
        ("--axis", None if options.axis is None else str(options.axis)),
        ("--labels", options.labels),
    ]
    taken = _TAKEN_BY.get(command, ())
    words = [word for flag, value in given if value and flag in taken for word in (flag, value)]
    return [*words, "--batched"] if options.batched and "--batched" in taken else words


def _nearby(uri: str) -> str:
    return os.path.relpath(uri) if storage.is_within(uri, os.getcwd()) else uri


def for_output(shell: Shell, manifest: Manifest) -> list[Json]:
    root = manifest.folder
    commands = [shell.command("See how the run went", "status", root, folder=None)]
    if is_data(manifest) or manifest.step == index.STEP_NAME:
        commands.append(shell.command(_CHECK, "validate", root, folder="validation"))
    if packed.is_pack(manifest):
        commands.append(shell.command("Make a mixture for a trainer to open", "mix", root, folder="mixture"))
    return commands


def is_data(manifest: Manifest) -> bool:
    """Whether other steps read this output as a dataset."""
    return packed.is_pack(manifest) or bool(written.features_of(manifest))


def out_folder(root: str, taken: list[str]) -> str:
    """`out/NAME`, unless that lies inside the input, where it could pass for a class folder."""
    name = storage.basename(root) or "data"
    folder = f"{root}-out" if storage.is_within(os.path.abspath("out"), root) else f"out/{name}"
    return f"{folder}-{len(taken) + 1}" if folder in taken else folder


def quoted(word: str) -> str:
    """What a terminal would act on, or cannot show, is written as bytes in the $'...' form of bash and zsh."""
    if word.isprintable():
        return shlex.quote(word)
    letters = (letter if letter.isprintable() and letter not in "\\'!" else _as_bytes(letter) for letter in word)
    return f"$'{''.join(letters)}'"


def _as_bytes(letter: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in letter.encode("utf-8", "surrogateescape"))
