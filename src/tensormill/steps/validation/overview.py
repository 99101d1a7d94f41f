"""What a dataset holds, kind by kind, as validation.json and the report give it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tensormill.dataset.signatures import Form, Shape, shown
from tensormill.errors import counted
from tensormill.formats.container import BARE
from tensormill.formats.documents import Json
from tensormill.steps.validation.model import ValidatePlan
from tensormill.steps.validation.rules import Rules
from tensormill.steps.validation.schema import FieldSchema, KindSchema

_SHAPES = 50


@dataclass(frozen=True)
class KindOverview:
    schema: KindSchema
    role: str
    files: int
    forms: Mapping[str, Form]
    keys: Sequence[str] = ()
    """The entries that its files are expected to have."""
    shapes: Sequence[tuple[Shape, int]] = ()
    """The commonest shapes of its main array, each with its number of files."""
    remarks: Sequence[str] = ()
    """What the options did to it, for the summary."""

    def to_json(self) -> Json:
        return {
            "name": self.schema.name,
            "role": self.role,
            "files": self.files,
            "main": self.schema.main or None,
            "globs": self.schema.globs,
            "fields": {name: form.to_json() for name, form in self.forms.items()},
        }

    def shape_counts(self) -> Json:
        return {"shapes": [{"shape": list(shape), "files": count} for shape, count in self.shapes]}

    def as_main_kind(self) -> Json:
        """The entry `schema` of validation.json."""
        arrays = {name: form.to_json() for name, form in self.forms.items() if name in (BARE, *self.keys)}
        main = arrays.pop(self.schema.main or BARE, {"dtype": None, "shape": None})
        return {"key": self.schema.main or None, **main, "keys": list(self.keys), "others": arrays}


NO_KIND: Json = {"key": None, "dtype": None, "shape": None, "keys": [], "others": {}}


def of_kinds(kinds: Sequence[Rules]) -> list[KindOverview]:
    """The main kind comes first."""
    met = [rules for rules in kinds if rules.tally.files]
    met.sort(key=lambda rules: (not rules.is_checked, rules.kind.role != "data", not rules.given))
    return [
        KindOverview(
            rules.schema(),
            rules.kind.role,
            rules.tally.files,
            rules.forms(),
            rules.expected(),
            sorted(rules.tally.shapes.items(), key=lambda item: (-item[1], item[0]))[:_SHAPES],
            _remarks(rules, has_others=len(met) > 1),
        )
        for rules in met
    ]


def _remarks(rules: Rules, *, has_others: bool) -> list[str]:
    remarks = []
    files = f"{counted(rules.tally.files, 'file')} of the kind {rules.kind.name!r}"
    if not rules.is_checked:
        remarks.append(f"--key names no field in {files}, so those values were not checked.")
    for name, shape in rules.given.items():
        if has_others or len(rules.forms()) > 1:
            remarks.append(
                f"The shape {shown(shape)} was applied to {repr(name) if name else 'the tensor'} in {files}."
            )
    return remarks


def of_arrays(plan: ValidatePlan) -> list[KindOverview]:
    """For the layouts whose headers give the arrays."""
    fields = {name: FieldSchema([form.dtype], form.shape) for name, form in plan.arrays.items()}
    return [
        KindOverview(KindSchema(plan.layout, [], next(iter(fields), None), fields), "data", plan.files, plan.arrays)
    ]
