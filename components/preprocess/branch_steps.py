"""Which step fills each folder of a `preprocess` branch, and with what settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tensormill import storage
from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.datasets import classes, fairseq
from tensormill.engine.settings import Settings
from tensormill.engine.step import AnyStep
from tensormill.errors import DataError, UsageError
from tensormill.files.manifest import Manifest
from tensormill.runs.branches import FOLDERS, packed_folders
from tensormill.steps import step_named
from tensormill.steps.mixing.settings import MixSettings

TRAIN = "train"
_STEP_OF_FOLDER = {
    "validation": "validation",
    "statistics": "statistics",
    "packed": "packing",
    "mixture": "mixing",
    "pooled": "pooling",
    "shards": "sharding",
}
Options = Mapping[str, Any]


class Features(NamedTuple):
    """What the statistics of the latents cover."""

    inputs: list[str]
    key: str | None
    axis: int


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

        Packing has one for each root. Latents that are not class folders give packing and mixing none.
        """
        options = {"latents": self._of_latents, "speech": self._of_speech, "index": self._of_index}[self.branch]()
        return [self.step.settings.checked(**{"out": self.folder, **each}) for each in options]

    def _beside(self, name: str) -> str:
        return f"{self.settings.out}/{self.branch}/{name}"

    def _of_latents(self) -> Sequence[Options]:
        settings = self.settings
        if self.name == "validation":
            return [{"inputs": settings.latents_uri, "layout": settings.latents_layout, "key": settings.key}]
        validation = validated(self._beside("validation"))
        if self.name == "statistics":
            return [latent_features(validation, settings.weights)._asdict()]
        if not has_classes(validation):
            return []
        if self.name == "packed":
            return packing_options(validation, self.folder)
        sources = packed_folders(validation, self._beside("packed")).values()
        return [{"inputs": list(sources), "weights": settings.weights, "seed": settings.seed}]

    def _of_speech(self) -> Sequence[Options]:
        settings, (source,) = self.settings, inputs_of_branch(self.settings, "speech")
        if self.name == "validation":
            return [{"inputs": [source], "layout": "fairseq", "split": settings.speech_splits}]
        splits = splits_to_pool(source, settings.speech_splits)
        if self.name == "pooled":
            device = "cuda" if self.use_gpu else "cpu"
            return [{"input": source, "split": splits, "subsample_rate": settings.subsample_rate, "device": device}]
        return [{"inputs": pooled_features(self._beside("pooled"), splits)}]

    def _of_index(self) -> Sequence[Options]:
        settings = self.settings
        if self.name == "validation":
            return [{"inputs": [settings.index_uri], "layout": "coil"}]
        return [{"input": settings.index_uri, "shards": settings.shards, "use_torch": settings.use_torch}]


def step_in(folder_name: str) -> AnyStep:
    return step_named(_STEP_OF_FOLDER[folder_name])


def steps_of(settings: PreprocessSettings, use_gpu: bool, branch: str) -> list[BranchStep]:
    return [BranchStep(settings, use_gpu, branch, name) for name in FOLDERS[branch]]


def inputs_of_branch(settings: PreprocessSettings, branch: str) -> list[str]:
    return list(settings.latents_uri) if branch == "latents" else [getattr(settings, f"{branch}_uri")]


def validated(folder: str) -> Manifest:
    return Manifest.require(folder, "validation", "validate")


def has_classes(validation: Manifest) -> bool:
    return bool(validation["layout"] == "classes")


def latent_features(validation: Manifest, weights: Sequence[float] | str) -> Features:
    """For class folders, the channels of the train split."""
    roots = validation["roots"]
    if not has_classes(validation):
        return Features(roots, _key(validation), -1)
    if TRAIN not in validation["splits"]:
        raise DataError(f"{roots[0]}: there is no {TRAIN} split, only {', '.join(validation['splits'])}.")
    MixSettings.checked(inputs=roots, out=validation.folder, weights=weights)  # Now, not after hours of packing.
    return Features([f"{root}/{TRAIN}" for root in roots], _key(validation), 0)


def packing_options(validation: Manifest, packed_uri: str) -> list[Options]:
    folders = packed_folders(validation, packed_uri)
    return [{"input": root, "out": out, "split": TRAIN, "key": _key(validation)} for root, out in folders.items()]


def splits_to_pool(speech_uri: str, given: Sequence[str]) -> list[str]:
    names = list(given) or fairseq.Folder(storage.normalize(speech_uri)).split_names()
    if not names:
        raise UsageError(f"{speech_uri}: there is no split to pool.")
    return names


def pooled_features(pooled_uri: str, splits: Sequence[str]) -> list[str]:
    """The files to take statistics of: `train`, if it is among the splits."""
    measured = [TRAIN] if TRAIN in splits else splits
    return [f"{pooled_uri}/{name}.npy" for name in measured]


def _key(validation: Manifest) -> str | None:
    """The user's key or vae_output. Without either, the steps take a file's only array, or refuse to guess."""
    key: str | None = validation["settings"]["key"] or classes.default_key(validation["schema"].get("keys"))
    return key
