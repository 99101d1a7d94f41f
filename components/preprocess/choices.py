"""Settles what the parameters leave open for the latents: the main array, its axis, and whether to pack.

It is a small step of its own, so that the later tasks, the summary and `status` all read one decision.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from tensormill import storage
from tensormill.components.options import join_uris
from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.components.runtime.task import Parameters
from tensormill.dataset import classes
from tensormill.dataset.dataset import Dataset
from tensormill.dataset.edits import Options
from tensormill.engine import runners
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job, Types
from tensormill.engine.place import Place
from tensormill.engine.publish import Outputs
from tensormill.engine.settings import Settings
from tensormill.engine.step import Pass, Step
from tensormill.engine.units import NoUnit
from tensormill.errors import DataError
from tensormill.formats.manifest import Manifest
from tensormill.runs.branches import CHOICES, OpenRun
from tensormill.steps.packing.preview import preview
from tensormill.steps.packing.settings import NONE, TRAIN, PackSettings


class ChoiceSettings(Settings):
    """The parameters that bear on the choices, without their `latents_`."""

    key: tuple[str, ...]
    layout: str
    pattern: str | None
    exclude: tuple[str, ...]
    shape: tuple[int, ...]
    axis: int | None
    flatten: bool
    pack: Literal["auto", "always", "never"]
    fields: tuple[str, ...]
    labels: str | None
    batched: bool


@dataclass(frozen=True)
class Validated:
    """The plan: what validation found."""

    fingerprint: str
    roots: list[str]
    has_classes: bool
    splits: list[str]
    usual_key: str | None
    rank: int
    """Of a sample in class folders."""
    bare_kinds: dict[str, list[str]]
    """If the main kind's files hold a bare tensor, each such kind's globs, the main kind's first."""

    @classmethod
    def of(cls, validation: Manifest) -> "Validated":
        schema = validation["schema"]
        kinds = [kind for kind in validation.document.get("kinds", ()) if kind["role"] == "data"]
        bare = {
            kind["name"]: [re.sub(r"\{\w+\}", "*", path) for path in kind["paths"]]
            for kind in kinds
            if not kind["main"]
        }
        return cls(
            fingerprint=validation.fingerprint,
            roots=validation["roots"],
            has_classes=validation["layout"] == "classes",
            splits=validation["splits"],
            usual_key=classes.default_key(schema.get("keys")),
            rank=len(schema.get("shape") or ()),
            bare_kinds=bare if kinds and not kinds[0]["main"] else {},
        )

    @property
    def has_split_classes(self) -> bool:
        """Whether the files are SPLIT/CLASS/NAME. Folders without a split may only look like classes."""
        return self.has_classes and self.splits != [""]

    def measured_folders(self) -> list[str]:
        """What the statistics cover. Of class folders with splits, that is the train split."""
        if not self.has_split_classes:
            return self.roots
        if TRAIN not in self.splits:
            raise DataError(f"{self.roots[0]}: there is no {TRAIN} split, only {', '.join(self.splits)}.")
        return [f"{root}/{TRAIN}" for root in self.roots]


@dataclass(frozen=True)
class Chosen:
    """The manifest holds these."""

    keys: list[str]
    axis: int | None
    is_packed: bool
    packed_fields: list[str]
    guesses: list[str]
    """A sentence for each choice, with the parameter that overrides it."""
    measured: dict[str, Any] = field(default_factory=dict)
    """The statistics' `pattern` and `exclude`, if they are narrower than the other steps'."""

    @classmethod
    def load(cls, folder: str) -> "Chosen":
        return cls(**Manifest.require(folder, CHOICES, "run preprocess")["chosen"])


ChoicesJob = Job[ChoiceSettings, Validated, NoUnit]


def _run_settings(parameters: Parameters) -> PreprocessSettings:
    opened = OpenRun.load(storage.parent(storage.parent(parameters["output_uri"])))
    assert opened
    return PreprocessSettings.checked(**opened.settings)


def for_statistics(parameters: Parameters) -> Parameters:
    """The parameters of a chain's statistics, with what the user left open settled."""
    settings, branch = _run_settings(parameters), storage.parent(parameters["output_uri"])
    validation = Manifest.require(f"{branch}/validation", "validation", "validate")
    if branch.endswith("speech"):
        splits = [TRAIN] if TRAIN in validation["splits"] else validation["splits"]
        return {**parameters, "input_uri": join_uris([f"{branch}/pooled/{name}.npy" for name in splits])}
    runners.run(STEP, ChoiceSettings.checked(out=f"{branch}/{CHOICES}", **options(settings)), 1)
    chosen, inputs = Chosen.load(f"{branch}/{CHOICES}"), join_uris(Validated.of(validation).measured_folders())
    return {**parameters, **chosen.measured, "input_uri": inputs, "key": chosen.keys, "axis": chosen.axis}


def for_packing(parameters: Parameters) -> Parameters | None:
    """The options that all roots are packed with, or None if they are not packed."""
    chosen = Chosen.load(f"{storage.parent(parameters['output_uri'])}/{CHOICES}")
    given = ChoiceSettings.checked(out=parameters["output_uri"], **options(_run_settings(parameters)))
    return packing_options(given, chosen.packed_fields) if chosen.is_packed else None


def options(settings: PreprocessSettings) -> dict[str, Any]:
    names = [name for name in ChoiceSettings.model_fields if name not in ("out", "key")]
    return {"key": settings.key} | settings.of_latents(*names)


def packing_options(settings: ChoiceSettings, fields: Sequence[str]) -> dict[str, Any]:
    """Those that all roots share."""
    shared = {name: getattr(settings, name) for name in ("pattern", "exclude", "shape", "batched")}
    labels = settings.labels or (NONE if settings.layout == "tensors" else None)
    return shared | {"key": fields, "labels": labels}


def _draft(settings: ChoiceSettings) -> list[Draft[ChoiceSettings, Validated, NoUnit]]:
    validation = Manifest.require(settings.out.removesuffix(CHOICES) + "validation", "validation", "validate")
    return [Draft(Place(settings.out), [], [], Validated.of(validation))]


def _choose(job: ChoicesJob) -> None:
    settings, validated = job.settings, job.plan
    guesses = []
    keys = list(settings.key or filter(None, [validated.usual_key]))
    measured = {} if keys else _main_kind_alone(settings, validated)
    narrowed = settings.model_copy(update=measured)
    if measured:
        guesses.append(
            f"The statistics are of the main kind of file, {next(iter(validated.bare_kinds))!r}. "
            "For another kind, run `tensormill stats` with --pattern."
        )
    if not keys and validated.has_classes:
        schema = Dataset(
            validated.roots, Options(pattern=narrowed.pattern, exclude=narrowed.exclude), job.folder
        ).schema
        keys = [field.key for field in schema.fields if field.name == schema.main and field.key]
    axis = settings.axis
    fields = list(settings.fields or (keys if validated.has_classes else ()))
    obstacle = _why_not_pack(job, fields)
    if obstacle:
        guesses.append(f"The latents were not packed. {obstacle}")
    is_packed = settings.pack != "never" and not obstacle
    chosen = Chosen(keys, axis, is_packed, fields, guesses, measured)
    Outputs(job).publish(" ".join(guesses), {}, chosen=asdict(chosen))


def _main_kind_alone(settings: ChoiceSettings, validated: Validated) -> dict[str, Any]:
    """The options that pick the latents from beside their text, where no key can because both are bare tensors."""
    if len(validated.bare_kinds) < 2:
        return {}
    own, *others = validated.bare_kinds.values()
    excluded = [glob for globs in others for glob in globs]
    if any(f"{storage.basename(root)}/" in own + excluded for root in validated.roots):
        return {}  # The roots differ from each other, which the statistics will say.
    options = {"exclude": (*settings.exclude, *excluded)}
    if all(others):
        return options
    if len(own) != 1 or settings.pattern:
        return {}
    return options | {"pattern": f"**/{own[0]}**/*" if own[0].endswith("/") else own[0]}


def _why_not_pack(job: ChoicesJob, fields: Sequence[str]) -> str | None:
    """Only `auto` passes over packing, and never for a split of class folders or when an option of packing is given."""
    settings = job.settings
    is_asked_for = settings.fields or settings.labels or settings.batched
    if settings.pack != "auto" or job.plan.has_split_classes or is_asked_for:
        return None
    shared = packing_options(settings, fields)
    previews = [preview(PackSettings.checked(input=root, out=job.folder, **shared)) for root in job.plan.roots]
    for each in previews:
        if each.obstacle:
            return each.obstacle
        if each.is_table or each.looks_batched:
            return (
                "Each file seems to hold many rows. Give latents_batched=true to pack each row as a sample, or "
                "latents_pack=always to pack each file as one."
            )
        if (each.fields, each.has_labels) != (previews[0].fields, previews[0].has_labels):
            return "The roots differ in their fields or labels. Give latents_fields to pack those that they share."
    return None


STEP = Step(
    name=CHOICES,
    types=Types(ChoiceSettings, Validated, NoUnit),
    draft=_draft,
    passes=(Pass("choose", merge=_choose),),
)
