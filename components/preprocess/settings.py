"""The parameters of `preprocess` and of the pipelines for one job, such as `prepare_latents`."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, PlainValidator, model_validator

from tensormill import storage
from tensormill.components.options import split_uris
from tensormill.distributions.exports import Exports
from tensormill.engine.settings import (
    Commas,
    Exclude,
    IsPath,
    Keys,
    Name,
    OptionalText,
    OptionalUri,
    Settings,
    Shape,
    Weights,
)
from tensormill.runs.branches import FOLDERS
from tensormill.steps.drift.settings import MAX_DISTANCE, MaxDistance
from tensormill.steps.statistics.settings import Horizon, RelativeDims, RelativeTo


def _roots(value: Any) -> tuple[str, ...]:
    return tuple(map(storage.normalize, split_uris(value) if isinstance(value, str) else value))


class PreprocessSettings(Settings):
    latents_uri: Annotated[tuple[str, ...], PlainValidator(_roots), IsPath()] = Field(
        (),
        description="Roots of latents, episodes or other tensor files, comma-separated. Empty skips this branch.",
    )
    speech_uri: OptionalUri = Field(None, description="Speech features in fairseq's layout. Empty skips this branch.")
    index_uri: OptionalUri = Field(None, description="COIL's split00, split01 and so on. Empty skips this branch.")
    latents_layout: Literal["auto", "tensors", "classes", "fields"] = Field(
        "auto", description="Latents: what subfolders are: auto, classes, fields of a sample, or with tensors neither."
    )
    key: Keys = Field((), description="Latents: the fields to take statistics of. By default, the main field.")
    weights: Weights = Field(
        (), description="Latents: each root's share of the mixture, such as 3,1. By default, equal."
    )
    seed: int = Field(0, description="Latents: seeds the mixture's order.")
    speech_splits: Annotated[tuple[Name, ...], Commas] = Field(
        (), description="Speech: splits to pool. By default, all."
    )
    subsample_rate: float = Field(
        0.5, ge=0, le=1, description="Speech: the share of the frames to keep. 0 with a cluster folder only merges."
    )
    shards: int = Field(1, ge=1, description="Index: how many shards to build, at most one for each split.")
    use_torch: bool = Field(False, description="Index: write COIL's .pt files, which its own retrievers need.")
    latents_pattern: OptionalText = Field(None, description="A glob that picks the files.")
    latents_exclude: Exclude = ()
    latents_shape: Shape = Field((), description="The main array's shape, such as 4,-1,-1, with -1 for any length.")
    latents_schema: OptionalUri = Field(None, description="A schema.json that says what the files mean.")
    latents_axis: int | None = Field(None, description="The feature axis. By default, the field's channel axis.")
    latents_flatten: bool = Field(False, description="Put every value in one dimension.")
    latents_gaussian: Literal["logvar", "std"] | None = Field(
        None, description="logvar or std, if the feature axis holds means and then spreads."
    )
    latents_export: Exports = Field((), description="Other tools' files to write: q01-q99, openpi or lerobot.")
    latents_name: Keys = Field((), description="A name for each key.")
    latents_pack: Literal["auto", "always", "never"] = Field(
        "auto", description="Whether to pack and mix the roots: auto (if they hold samples), always or never."
    )
    latents_fields: Keys = Field((), description="The fields to pack. By default, all, or the key in class folders.")
    latents_labels: OptionalText = Field(None, description="Where the labels are: a field, a folder or a file.")
    latents_batched: bool = Field(False, description="Each file's first axis counts samples.")
    latents_bucket_by: OptionalText = Field(
        None, description="The field that has one shape in each batch, or none. By default, it is found."
    )
    speech_cluster_dir: OptionalUri = Field(
        None, description="Cluster ids, to merge each run of frames before pooling."
    )
    baseline_uri: OptionalUri = Field(
        None,
        description="An earlier run's output, or output_uri itself in a schedule. The run stops if the data drifted.",
    )
    baseline_max_distance: MaxDistance = MAX_DISTANCE
    max_bad_share: float = Field(
        0.0, ge=0, lt=1, description="Go on without the bad samples, if they are at most this share, such as 0.01."
    )
    robot_uri: OptionalUri = Field(None, description="A LeRobot dataset, or a folder or HDF5 file of episodes.")
    horizon: Horizon = 1
    relative_to: RelativeTo = None
    relative_dims: RelativeDims = None
    robot_export: Exports = Field(
        ("openpi",), min_length=1, description="The files to write to robot/exports: openpi, lerobot, groot or q01-q99."
    )
    robot_name: Keys = Field((), description="A name for each key, such as state,actions. LeRobot datasets need none.")
    robot_schema: OptionalUri = Field(None, description="A schema.json that says what the files mean.")

    @property
    def branches(self) -> list[str]:
        return [name for name in FOLDERS if getattr(self, f"{name}_uri")]

    def of_latents(self, *names: str) -> dict[str, Any]:
        """These parameters by the steps' names for them, which lack the `latents_`."""
        return {name: getattr(self, f"latents_{name}") for name in names}

    @model_validator(mode="after")
    def _has_input(self) -> Self:
        if not self.branches:
            raise ValueError("There is nothing to do. Give at least one of latents_uri, speech_uri and index_uri")
        if len(self.branches) > 1 and any(f"{self.out}/".startswith(f"{root}/") for root in self.latents_uri):
            raise ValueError("output_uri lies in latents_uri, so the other branches' outputs would be read as latents")
        return self


class Started(NamedTuple):
    """What the first task tells the others. A pipeline can branch dependably only on a boolean."""

    folder: str
    latents: bool
    latents_with_baseline: bool
    speech_on_gpu: bool
    speech_on_cpu: bool
    speech_with_baseline: bool
    has_index: bool
    latents_baseline: str
    speech_baseline: str
    axis: int
    """This is `latents_axis`, as the statistics' component takes it."""
    robot: bool
    robot_with_baseline: bool
    robot_baseline: str
