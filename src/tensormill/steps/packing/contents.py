"""Works out what a folder's samples are: their files, their fields and their labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tensormill import storage
from tensormill.datasets import classes, fields, packed, survey
from tensormill.datasets.fields import Field, Named
from tensormill.datasets.signatures import OTHER
from tensormill.errors import BadFileError, DataError, UsageError, raise_all
from tensormill.files import dtypes, opening
from tensormill.files.container import BARE, listed
from tensormill.steps.packing import choice, entries, labels, parts, source
from tensormill.steps.packing.choice import Pick
from tensormill.steps.packing.labels import Labels
from tensormill.steps.packing.model import LabelField, PackPlan
from tensormill.steps.packing.parts import Part
from tensormill.steps.packing.settings import FOLDERS, NONE, PackSettings
from tensormill.storage import Entry


@dataclass
class Contents:
    plan: PackPlan
    main: Part
    companions: list[Sequence[Entry | None]]
    """For each further kind of file in a sample, and then for a folder of labels, an item for each main file."""
    labels: Labels
    notes: list[str]


def examine(settings: PackSettings) -> Contents:
    return _Examiner(settings).contents()


class _Examiner:
    def __init__(self, settings: PackSettings) -> None:
        self._settings, self._source = settings, source.find(settings)
        self._guesses: list[str] = []
        self._warnings = self._source.omitted.warnings() + self._source.warnings
        self._kinds = parts.sort(self._source)
        self._label_key, self._label_uri = self._find_given_labels()
        known = [name for kind in self._kinds for name in choice.names_in(kind)]
        self._keys = fields.rejoin(settings.key, known)
        self._named: Named | None = None

    def contents(self) -> Contents:
        settings, folder = self._settings, self._source.folder
        joined, companions = self._join()
        main = joined[0]
        batched = self._is_batched(main)
        picks = self._picks(joined, batched)
        found, label_field = self._labels(joined)
        if found.origin and len(picks) > 1 and packed.TARGET in (pick.name for pick in picks):
            advice = f"Give --labels {packed.TARGET}, --labels none, or leave it out with --key."
            raise UsageError(f"{folder}: the field {packed.TARGET!r} has the name that a sample's label gets. {advice}")
        is_strict = self._source.split is not None
        plan = PackPlan(
            folder=folder,
            fields=choice.describe(picks, folder, settings.shape, batched=batched, strict=is_strict),
            batched=batched,
            chose_fields=bool(self._keys) or is_strict,
            named=self._named,
            labels_from=found.origin,
            label_field=label_field,
            classes=found.classes,
            examples=[] if is_strict else main.examples,
            guesses=[*self._source.omitted.exclusions(), *self._guesses, *found.guesses],
            warnings=self._warnings + found.warnings,
        )
        companions += [found.files] if found.files else []
        return Contents(plan, main, companions, found, self._source.omitted.notes())

    def _find_given_labels(self) -> tuple[str | None, str | None]:
        """The field or else the path that --labels names. Files of labels are no samples."""
        given = self._settings.labels
        if given in (None, FOLDERS, NONE):
            return None, None
        names = [name for kind in self._kinds for name in choice.names_in(kind)]
        if given.removeprefix("/") in names:
            return given.removeprefix("/"), None
        uri = labels.locate(self._settings, self._source, names)
        others = [entry for entry in self._source.files if not storage.is_within(entry.uri, uri)]
        if not others:  # Text files of labels lie among the samples.
            return None, uri
        if len(others) < len(self._source.files):
            self._source.files, self._source.split = others, None
            self._kinds = parts.sort(self._source)
        return None, uri

    def _join(self) -> tuple[list[Part], list[Sequence[Entry | None]]]:
        """The kinds that make up a sample, and the files of all but the first."""
        needed = self._needed_kinds()
        main = needed[0] if needed else self._kinds[0]
        joined, companions = [main], []
        self._label_kind: Part | None = None
        for kind in (kind for kind in self._kinds if kind is not main):
            is_needed = any(kind is each for each in needed)
            paired = parts.companions(main, kind)
            if paired and kind.role == "labels" and not is_needed and self._settings.labels is None:
                self._label_kind = self._label_kind or kind
                if self._label_kind is kind:
                    continue
            if paired and (is_needed or not self._keys):
                self._check_pairs(main, kind, paired)
                joined.append(kind)
                companions.append(paired)
            elif is_needed:
                raise DataError(
                    f"{self._source.folder}: the fields lie in two kinds of file whose names do not pair up, such as "
                    f"{main.files[0].uri} and {kind.files[0].uri}. Pack each kind on its own."
                )
            elif kind.doubt and not self._keys:
                raise_all([BadFileError(entry.uri, kind.doubt) for entry in kind.files], _CHOOSE_FILES)
            else:
                uris = [entry.uri for entry in kind.files]
                self._warnings.append(f"{source.not_packed(self._source, uris, 'of another kind')} {_CHOOSE_FILES}")
        return joined, companions

    def _needed_kinds(self) -> list[Part]:
        """For each key, and then for the field of labels, the first kind that has it."""
        needed: list[Part] = []
        for key in self._keys:
            having = [kind for kind in self._kinds if choice.by_keys(kind, [key])[key] or self._is_called(kind, key)]
            if not having and not (len(self._keys) == 1 and BARE in choice.seen_in(self._kinds[0])):
                names = [name or kind.name for kind in self._kinds for name in choice.seen_in(kind)]
                raise fields.no_such_key(key, names, self._source.folder)
            needed += having[:1] or self._kinds[:1]
        if self._label_key:
            needed = needed or self._kinds[:1]
            needed.append(next(kind for kind in needed + self._kinds if self._label_key in choice.names_in(kind)))
        return [kind for kind in self._kinds if any(kind is each for each in needed)]

    def _is_called(self, kind: Part, key: str) -> bool:
        """Bare tensors go by the name of their kind, where there are several kinds."""
        return len(self._kinds) > 1 and BARE in choice.seen_in(kind) and bool(fields.resolve(key, [kind.name]))

    def _check_pairs(self, main: Part, kind: Part, paired: Sequence[Entry | None]) -> None:
        example = next(entry for entry in zip(main.files, paired, strict=True) if entry[1])
        pair = " and ".join(entry.uri.removeprefix(f"{self._source.folder}/") for entry in example if entry)
        reason = f"it has no file of the kind {kind.name!r} to go with it, as there is in {pair}."
        alone = [entry.uri for entry, other in zip(main.files, paired, strict=True) if other is None]
        raise_all([BadFileError(uri, reason, "missing-file") for uri in alone], _CHOOSE_FILES)
        self._guesses.append(f"Files of one name make one sample, as {pair} do. {_CHOOSE_FILES}")
        used = set(paired)
        if unused := [entry.uri for entry in kind.files if entry not in used]:
            self._warnings.append(source.not_packed(self._source, unused, "with no sample to go with"))

    def _is_batched(self, main: Part) -> bool:
        settings = self._settings
        if settings.batched or self._source.split:
            return settings.batched
        key = choice.row_labels(main)
        if key and settings.labels in (None, key) and key not in self._keys:
            self._label_key = key
            self._guesses.append(
                f"The files have a label in {key!r} for each row, so they are packed as with --batched --labels {key}. "
                "--labels none makes each file one sample."
            )
            return True
        if choice.looks_batched(main):
            self._warnings.append("Each file is packed as one sample. If its first axis counts samples, add --batched.")
        return False

    def _picks(self, joined: list[Part], batched: bool) -> list[Pick]:
        picks = []
        for number, kind in enumerate(joined):
            seen = choice.seen_in(kind, self._keys)
            for key in self._keys_of(kind, batched):
                headers = seen.get(BARE, {}) | seen.get(key, {})
                picks.append(Pick(key or self._bare_name(kind, joined), key, number, self._numeric(key, headers)))
        if not any(pick.part == 0 for pick in picks):
            example = joined[0].examples[0]
            keys = listed([header.name for header in example.signature])
            raise DataError(f"{self._source.folder}/{example.path}: it holds no array to pack. Its keys: {keys}.")
        counts = Counter(pick.name for pick in picks)
        return [
            pick._replace(name=f"{joined[pick.part].name}/{pick.name}") if pick.part and counts[pick.name] > 1 else pick
            for pick in picks
        ]

    def _keys_of(self, kind: Part, batched: bool) -> list[str]:
        seen = choice.seen_in(kind)
        if self._keys:
            picked = [name for names in choice.by_keys(kind, self._keys).values() for name in names]
            keys = [key for key in dict.fromkeys(picked) if key != self._label_key or key in self._keys]
            return keys or [BARE] * (BARE in seen)
        if self._source.split:
            return [self._key_of_classes(kind)]
        keys = [key for key in choice.by_default(kind) if key != self._label_key]
        if batched and keys:
            main = choice.main_of({key: seen[key] for key in keys})
            keys = [key for key in keys if key == main or choice.has_a_row_each(seen, key, main)]
        return keys

    def _key_of_classes(self, kind: Part) -> str:
        """vae_output or the only array, apart from the labels."""
        if self._label_key:
            others = [key for key in choice.by_default(kind) if key != self._label_key]
            if len(others) == 1:
                return others[0]
        self._named = fields.usual_name(
            survey.survey(kind.files, Field(None, preferred=classes.KEY).name_in, strict=True)
        )
        return entries.spelling(self._named.name).field if self._named else BARE

    def _bare_name(self, kind: Part, joined: list[Part]) -> str:
        if len(joined) > 1:
            return kind.name
        return self._keys[0] if self._keys and not fields.is_glob(self._keys[0]) else packed.UNNAMED

    def _numeric(self, key: str, headers: dict[str, choice.Header]) -> dict[str, choice.Header]:
        """Those that are arrays. Failing any, the entry is a lone number, or its file says why it is no array."""
        arrays = {path: header for path, header in headers.items() if header.dtype != OTHER}
        if arrays:
            return arrays
        path, header = next(iter(headers.items()))
        entry = next(entry for entry in self._source.files if entry.uri == f"{self._source.folder}/{path}")
        array = entries.array(opening.open_headers(entry), header.name)
        return {path: header._replace(dtype=dtypes.name_of(array.dtype))}

    def _labels(self, joined: list[Part]) -> tuple[Labels, LabelField | None]:
        files = joined[0].files
        if self._label_key:
            part = next(at for at, kind in enumerate(joined) if self._label_key in choice.names_in(kind))
            return Labels(f"the field {self._label_key!r}"), LabelField(part, self._label_key)
        if self._label_uri:
            found = labels.given(self._label_uri, files, self._settings)
        elif self._label_kind:
            found = labels.from_files(f"the kind {self._label_kind.name!r}", files, self._label_kind.files)
            found.guesses.append(
                f"The labels are those in files such as {self._label_kind.files[0].uri}. {labels.OVERRIDE}"
            )
        else:
            found = labels.by_default(self._settings, self._source, files)
        if found.origin is None and self._source.not_classes and self._settings.labels is None:
            said = self._guesses if self._source.folder == self._settings.input else self._warnings
            said.append(
                f"The subfolders are not taken for classes, because {self._source.not_classes}. "
                "--labels gives labels, and `--labels folders` takes the subfolders after all."
            )
        return found, LabelField(len(joined), None) if found.files else None


_CHOOSE_FILES = "--key, --pattern and --exclude choose what is packed."
