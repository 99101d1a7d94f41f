"""The rules that most files of a kind keep, and how one file departs from them.

A departure is an error where the rule is settled, and a warning where it is a guess.
"""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tensormill.dataset import lookalikes, signatures, words
from tensormill.dataset.axes import Channels, is_rare
from tensormill.dataset.signatures import ANY, OTHER, Form, Header, Shape, Signature, fits, shown
from tensormill.formats.container import BARE, listed
from tensormill.steps.validation.batches import Description, Fault
from tensormill.steps.validation.problems import KINDS
from tensormill.steps.validation.schema import FieldSchema, KindSchema
from tensormill.steps.validation.shapes import Circumstances, ShapeRule, Verdict
from tensormill.steps.validation.tally import FieldTally, KindTally, is_bare, variants_in

Strictness = Literal["loose", "classes", "presumed classes"]
"""Class folders without a split are only presumed to be classes."""


class _Field(NamedTuple):
    tally: FieldTally
    dtype: str
    shape: ShapeRule | None
    in_step: bool
    """Whether it has as many rows as the main array in nearly all files."""


class Rules:
    def __init__(self, tally: KindTally, strictness: Strictness, *, has_keys: bool) -> None:
        self.tally, self.kind, self.main = tally, tally.kind, tally.main
        self._strictness, self._has_keys = strictness, has_keys
        self._dicts = tally.files - tally.bare
        self.is_checked = not has_keys or any(field.keyed for field in tally.fields.values())
        """False if --key names none of its fields."""
        self.given: dict[str, Shape] = {}
        """What --shape says, by field."""
        in_step = {name for name, field in tally.fields.items() if name != self.main and self._is_in_step(field)}
        self._fields = {name: self._field(name, field, in_step) for name, field in tally.fields.items()}
        self._expected = [
            name
            for name, field in tally.fields.items()
            if 2 * field.files > self._dicts or name == self.main or (field.keyed and "*" not in name)
        ]
        self._schema = {name: self._field_schema(name) for name in self._fields}

    def _is_in_step(self, field: FieldTally) -> bool:
        lengths = field.lengths()
        return bool(lengths and lengths.counts and is_rare(lengths.total - field.in_step, lengths.total))

    def _field(self, name: str, tally: FieldTally, in_step: set[str]) -> _Field:
        dtype, lengths, is_main = tally.dtypes.most_common(1)[0][0], tally.lengths(), name == self.main
        if lengths is None:
            return _Field(tally, dtype, None, False)
        rank = len(lengths.counts)
        has_labels = any(1 in self.tally.fields[other].by_rank for other in in_step)
        are_shards = all(words.names_a_shard(example.path.rpartition("/")[2]) for example in self.kind.examples)
        is_batch = rank > 3 and (is_main or name in in_step) and (has_labels or are_shards)
        channels = lengths.channels(tally.counts_rows or is_batch)
        is_mask = self.kind.role == "labels" if is_main else self.kind.outline.rank > 2 or words.names_a_label(name)
        is_plane = rank == 2 and is_mask and lengths.move_together(0, 1)
        is_list = rank == 1 and self.kind.role == "labels" and self._strictness == "loose" and lengths.usual() != (1,)
        if is_plane or is_list:
            channels = Channels()
        is_float = signatures.is_float(dtype)
        rows = tally.counts_rows or is_list
        rule = ShapeRule(lengths, is_main=is_main, is_float=is_float, channels=channels, rows=rows)
        if is_main and self._strictness != "loose":
            rule.shape = rule.usual = self.tally.shapes.most_common(1)[0][0]
        return _Field(tally, dtype, rule, name in in_step)

    def _field_schema(self, name: str) -> FieldSchema:
        field = self._fields[name]
        shape = field.shape.shape if field.shape and field.dtype != OTHER else None
        return FieldSchema([field.dtype], shape, optional=name not in self._expected)

    def hold_to(self, name: str, shape: Shape) -> None:
        self.given[name] = self._schema[name].shape = shape

    def usual_shape(self, name: str) -> Shape | None:
        field = self._fields[name]
        return field.shape.usual if field.shape and field.dtype != OTHER else None

    def forms(self) -> dict[str, Form]:
        """The arrays, as `schema` has them, with the main one first."""
        found = {}
        for name in sorted(self._fields, key=lambda name: (name != self.main, name)):
            field, shape = self._fields[name], self._schema[name].shape
            if field.shape and field.dtype != OTHER:
                found[name] = Form(field.dtype, field.shape.shape if shape is None else shape)
        return found

    def expected(self) -> list[str]:
        return sorted(name for name in self._expected if name != BARE)

    def schema(self) -> KindSchema:
        """It allows all that `departures` has let pass, so call it last."""
        fields = {name: self._schema[name] for name in sorted(self._schema, key=lambda name: name != self.main)}
        may_be_bare = self.tally.bare > 0 and self.main != BARE
        is_optional = self.kind.role == "summary" or bool(self.kind.doubt)
        return KindSchema(self.kind.name, self.kind.globs, self.main, fields, may_be_bare, is_optional)

    def departures(self, signature: Signature, file: Circumstances) -> list[Fault]:
        """The file's fields, dtypes and shapes against those of its kind."""
        found = list(self.against_shape(signature))
        if self.kind.role != "summary" and self.is_checked:
            found += self._missing(signature)
            found += self.incomplete_variants(signature)
            main = self.tally.main_in(signature)
            for header in signature:
                name = self.tally.name_of(header)
                if not self._has_keys or self._fields[name].tally.keyed:
                    found += self._compare(header, name, main, signature, file)
        if not any(KINDS[code].severity == "error" for code, _ in found):
            self._allow(signature)
        return found

    def against_shape(self, signature: Signature) -> Iterator[Fault]:
        for header in signature if self.given else ():
            wanted = self.given.get(self.tally.name_of(header))
            if wanted is not None and header.dtype != OTHER and not fits(header.shape, wanted):
                yield "wrong-shape", f"{_what(header)} has the shape {list(header.shape)}, not {shown(wanted)}."

    def _allow(self, signature: Signature) -> None:
        for header in signature:
            self._schema[self.tally.name_of(header)].allow(header)
        for name in self._lacking(signature):
            self._schema[name].optional = True

    def _lacking(self, signature: Signature) -> list[str]:
        if is_bare(signature):
            return []
        names = {self.tally.name_of(header) for header in signature}
        return [name for name in self._expected if name not in names]

    def _missing(self, signature: Signature) -> Iterator[Fault]:
        if is_bare(signature) and len(self._expected) > 1 and is_rare(self.tally.bare, self.tally.files):
            yield "odd-key", f"it is a bare tensor, but most files of its kind have {listed(self.expected())}."
        missing = self._lacking(signature)
        if missing:
            code = "missing-key" if any(map(self._is_required, missing)) else "odd-key"
            keys = listed([header.name for header in signature])
            if missing == [BARE]:
                yield code, f"it has the keys {keys}, but most files of its kind hold a bare tensor."
            else:
                yield code, f"it lacks {listed(missing)}, which other files of its kind have. Its keys: {keys}."

    def _is_required(self, name: str) -> bool:
        field = self._fields[name].tally
        if name == self.main or field.keyed or self._strictness != "loose":
            return True
        return is_rare(self._dicts - field.files, self._dicts)

    def incomplete_variants(self, signature: Signature) -> Iterator[Fault]:
        """A file with several sizes or episodes must have the usual fields for each."""
        variants = variants_in(signature)
        present = set().union(*variants.values())
        for (family, variant), members in variants.items() if len(variants) > 1 else ():
            total = self.tally.variants[family]
            lacking = [name for name in sorted(present - members) if signatures.family_of(name) == family]
            missing = [name for name in lacking if is_rare(total - self._fields[name].tally.in_variants, total)]
            if missing:
                yield "missing-key", f"it lacks {listed(missing)} for {variant!r}."

    def _compare(
        self, header: Header, name: str, main: Header | None, signature: Signature, file: Circumstances
    ) -> Iterator[Fault]:
        field = self._fields[name]
        if field.dtype == OTHER or field.shape is None:
            return
        if header.dtype != field.dtype and 0 not in header.shape:
            dtypes = field.tally.dtypes
            is_settled = self._is_settled(name, dtypes[field.dtype], dtypes[header.dtype])
            what = "not a numeric array" if header.dtype == OTHER else header.dtype
            message = f"{_what(header)} is {what}, but {field.dtype} in most files of its kind."
            yield "wrong-dtype" if is_settled else "odd-dtype", message
        if header.dtype == OTHER or name in self.given:
            return
        verdict = self._judge_shape(header.shape, name, field.shape, main, signature, file)
        if verdict == "odd" and self._strictness == "classes":
            verdict = "wrong"
        if verdict != "healthy":
            message = f"{_what(header)} has the shape {list(header.shape)}, not {shown(field.shape.shape)}."
            yield "wrong-shape" if verdict == "wrong" else "odd-shape", message
        elif field.in_step and main and main.shape and header.shape[:1] != main.shape[:1] and self._rows_vary(name):
            rows = f"{_what(header)} has {header.shape[0]:,} rows, but {main.name!r} has {main.shape[0]:,}"
            yield "odd-shape", f"{rows}. In most files of its kind they agree."

    def _is_settled(self, name: str, usual: int, others: int) -> bool:
        """Whether so many files agree on a field's dtype or rank that another is an error."""
        if self._strictness != "loose":
            return True
        return usual > 1 and (name == self.main or is_rare(others, usual + others))

    def _rows_vary(self, name: str) -> bool:
        """In this field and in the main array. Otherwise their lengths may agree by chance."""
        rules = [self._fields[each].shape for each in (name, self.main or BARE)]
        is_one_array = "*" not in name
        return is_one_array and all(rule and rule.usual and rule.lengths.others(0) for rule in rules)

    def _judge_shape(
        self, shape: Shape, name: str, rule: ShapeRule, main: Header | None, signature: Signature, file: Circumstances
    ) -> Verdict:
        if fits(shape, rule.shape):
            return "healthy"
        if name == self.main and self._strictness != "loose":
            is_doubtful = self._strictness == "presumed classes" and lookalikes.may_be_healthy(shape, rule.usual)
            return "odd" if is_doubtful else "wrong"
        if len(shape) != len(rule.shape):
            others = self._fields[name].tally.by_rank[len(shape)].total
            return "wrong" if self._is_settled(name, rule.lengths.total, others) else "odd"
        axes = rule.departing(shape)
        main_rule = self._fields[self.main].shape if main and self.main not in (None, name) else None
        if main and main_rule and len(main.shape) == len(main_rule.usual):
            axes = [axis for axis in axes if not rule.follows(shape, axis, main_rule, main.shape)]
        if not axes:
            return "healthy"
        agree = name == self.main and any(
            header.shape[:1] == shape[:1] and self._fields[self.tally.name_of(header)].in_step for header in signature
        )
        return rule.judge(shape, axes, file._replace(fields_agree=agree))

    def blanks(self, description: Description) -> Iterator[Fault]:
        """Warnings about arrays with one value or none. Labels, masks and statistics may well be like that."""
        if self.kind.role != "data" or not self.is_checked:
            return
        main = self.tally.main_in(description.signature)
        if main is None or main.dtype == OTHER:
            return
        if not math.prod(main.shape):
            yield "no-values", f"{_what(main)} has no values."
        for name, value in description.constants:
            generic = signatures.generic(name) if name else self.main
            if generic == self.main or (not value and self._is_seldom_zero(name)):
                where = f" of {name!r}" if name and len(description.signature) > 1 else ""
                yield "constant" if value else "all-zero", f"every value{where} is {value:g}."
                return

    def _is_seldom_zero(self, name: str) -> bool:
        """Rewards and masks are often zero throughout. A second latent or a robot's joints are not."""
        field = self._fields[signatures.generic(name)]
        has_width = field.shape is not None and len(field.shape.usual) > 1 and field.shape.usual[-1] not in (1, ANY)
        return has_width and not words.names_a_label(name) and 2 * field.tally.all_zero < field.tally.dtypes.total()


def _what(header: Header) -> str:
    return repr(header.name) if header.name else "its tensor"
