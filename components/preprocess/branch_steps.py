"""Which step fills each folder of a `preprocess` branch, and with what settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tensormill import storage
from tensormill.components.preprocess import baselines, choices
from tensormill.components.preprocess.choices import ChoiceSettings, Chosen, Validated
from tensormill.components.preprocess.settings import NO_BUCKETS, PreprocessSettings
from tensormill.dataset.layouts import fairseq, mixable
from tensormill.dataset.layouts.packed import Pack
from tensormill.engine.settings import Settings
from tensormill.engine.step import AnyStep
from tensormill.errors import UsageError
from tensormill.formats.manifest import Manifest
from tensormill.runs.branches import CHOICES, FOLDERS, packed_folders, step_name
from tensormill.steps import step_named
from tensormill.steps.mixing.settings import MixSettings
from tensormill.steps.packing.settings import TRAIN
from tensormill.steps.statistics.settings import StatsSettings

Options = Mapping[str, Any]


@dataclass(frozen=True)
class BranchStep:
    settings: PreprocessSettings
    use_gpu: bool
    branch: str
    name: str
    """Of its folder within the branch's."""

    @property
    def step(self) -> AnyStep:
        return step_in(self.name)

    @property
    def folder(self) -> str:
        return self._beside(self.name)

    def runs(self) -> list[Settings]:
        """The step's settings, which may depend on the outputs of the steps before it.

        Packing has one for each root. A step that this run leaves out has none.
        """
        of_branch = {"latents": self._of_latents, "speech": self._of_speech, "index": self._of_index}[self.branch]
        options = self._of_drift() if self.name == "drift" else of_branch()
        return [self.step.settings.checked(**{"out": self.folder, **each}) for each in options]

    def _beside(self, name: str) -> str:
        return f"{self.settings.out}/{self.branch}/{name}"

    def _of_drift(self) -> Sequence[Options]:
        baseline = baselines.of_branch(self.settings, self.branch)
        if baseline is None:
            return []
        limit = self.settings.baseline_max_distance
        return [{"input": self._beside("statistics"), "baseline": baseline, "max_distance": limit}]

    def _of_latents(self) -> Sequence[Options]:
        settings = self.settings
        if self.name == "validation":
            return [_validation_options(settings)]
        if self.name == CHOICES:
            return [choices.options(settings)]
        validation, chosen = validated(self._beside("validation")), Chosen.load(self._beside(CHOICES))
        if self.name == "statistics":
            if chosen.is_packed:
                check_weights(validation, settings.weights)
            inputs = Validated.of(validation).measured_folders()
            options = _statistics_options(settings) | chosen.measured
            return [options | {"inputs": inputs, "key": chosen.keys, "axis": chosen.axis}]
        if not chosen.is_packed:
            return []
        packs = packed_folders(validation, self._beside("packed"))
        if self.name == "packed":
            given = ChoiceSettings.checked(out=self.folder, **choices.options(settings))
            shared = choices.packing_options(given, chosen.packed_fields)
            return [{"input": root, "out": out, **shared} for root, out in packs.items()]
        sources = list(packs.values())
        bucket_by = _bucket_field(settings, sources)
        return [{"inputs": sources, "weights": settings.weights, "seed": settings.seed, "bucket_by": bucket_by}]

    def _of_speech(self) -> Sequence[Options]:
        settings, (source,) = self.settings, inputs_of_branch(self.settings, "speech")
        if self.name == "validation":
            return [{"inputs": [source], "layout": "fairseq", "split": settings.speech_splits}]
        splits = splits_to_pool(source, settings.speech_splits)
        if self.name == "pooled":
            device = "cuda" if self.use_gpu else "cpu"
            reduction = {"subsample_rate": settings.subsample_rate or None, "cluster_dir": settings.speech_cluster_dir}
            return [{"input": source, "split": splits, "device": device, **reduction}]
        return [{"inputs": pooled_features(self._beside("pooled"), splits)}]

    def _of_index(self) -> Sequence[Options]:
        settings = self.settings
        if self.name == "validation":
            return [{"inputs": [settings.index_uri], "layout": "coil"}]
        return [{"input": settings.index_uri, "shards": settings.shards, "use_torch": settings.use_torch}]


def step_in(folder_name: str) -> AnyStep:
    return choices.STEP if folder_name == CHOICES else step_named(step_name(folder_name))


def steps_of(settings: PreprocessSettings, use_gpu: bool, branch: str) -> list[BranchStep]:
    return [BranchStep(settings, use_gpu, branch, name) for name in FOLDERS[branch]]


def inputs_of_branch(settings: PreprocessSettings, branch: str) -> list[str]:
    return list(settings.latents_uri) if branch == "latents" else [getattr(settings, f"{branch}_uri")]


def validated(folder: str) -> Manifest:
    return Manifest.require(folder, "validation", "validate")


def check_options(settings: PreprocessSettings) -> None:
    """Refuse now what the statistics would refuse only after the validation."""
    if settings.latents_uri:
        axis = -1 if settings.latents_axis is None else settings.latents_axis
        options = _statistics_options(settings)
        StatsSettings.checked(inputs=settings.latents_uri, out=settings.out, key=settings.key, axis=axis, **options)


def check_weights(validation: Manifest, weights: Sequence[float] | str) -> None:
    """Now, and not after hours of packing."""
    MixSettings.checked(inputs=validation["roots"], out=validation.folder, weights=weights)


def _validation_options(settings: PreprocessSettings) -> dict[str, Any]:
    options = settings.of_latents("layout", "pattern", "exclude", "shape", "schema")
    return options | {"inputs": settings.latents_uri, "key": settings.key}


def _statistics_options(settings: PreprocessSettings) -> dict[str, Any]:
    return settings.of_latents("pattern", "exclude", "flatten", "gaussian", "export", "name")


def _bucket_field(settings: PreprocessSettings, sources: Sequence[str]) -> str | None:
    if settings.latents_bucket_by == NO_BUCKETS:
        return None
    return settings.latents_bucket_by or mixable.bucket_field([Pack.require(uri) for uri in sources])


def splits_to_pool(speech_uri: str, given: Sequence[str]) -> list[str]:
    names = list(given) or fairseq.Folder(storage.normalize(speech_uri)).split_names()
    if not names:
        raise UsageError(f"{speech_uri}: there is no split to pool.")
    return names


def pooled_features(pooled_uri: str, splits: Sequence[str]) -> list[str]:
    """The files to take statistics of: `train`, if it is among the splits."""
    measured = [TRAIN] if TRAIN in splits else splits
    return [f"{pooled_uri}/{name}.npy" for name in measured]
