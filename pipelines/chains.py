"""The chains of steps that `preprocess` and the `prepare_` pipelines are made of.

Each task takes the `Dataset` that the one before it gave, and writes to a folder of its own within the run's.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from kfp import dsl

from tensormill import components
from tensormill.components.preprocess.component import check_drift, mix_roots, pack_roots, publish_exports
from tensormill.components.preprocess.first_and_last import check_parameters, summarize
from tensormill.pipelines.define import when
from tensormill.pipelines.steps import gated, measure


class Run(SimpleNamespace):
    """Holds every parameter of `preprocess`, and what its first task returned as `started`."""

    def into(self, subfolder: str) -> dict[str, Any]:
        return {"output_uri": self.started["folder"], "output_subfolder": subfolder}

    @property
    def pods(self) -> dict[str, Any]:
        return {"workers": self.workers, "fan_out": self.fan_out}


@contextmanager
def summarized(parameters: Mapping[str, Any]) -> Iterator[Run]:
    """Put a task that checks the parameters before the block's tasks, and a summary after them, whatever fails.

    A parameter of `preprocess` that is not given has its default.
    """
    defaults = {name: spec.default for name, spec in _inputs(check_parameters).items()}
    # This stands before the handler's group, because kfp.local can branch on a named output only in an inner group.
    started = check_parameters(**_taken_by(check_parameters, parameters)).outputs
    with dsl.ExitHandler(summarize(**_taken_by(summarize, parameters)), name="steps"):
        yield Run(**defaults | dict(parameters), started=started)


def latents(run: Run) -> None:
    # No task can follow a condition, and packing must follow the check for drift. So the condition holds the chain.
    with when(run.started["latents"], "latents"):
        _latents(run, has_baseline=False)
    with when(run.started["latents_with_baseline"], "latents, with a baseline"):
        _latents(run, has_baseline=True)


def speech(run: Run) -> None:
    with when(run.started["speech_on_gpu"], "speech, on a GPU"):
        _speech(run, use_gpu=True)
    with when(run.started["speech_on_cpu"], "speech, on CPUs"):
        _speech(run, use_gpu=False)


def index(run: Run) -> None:
    validated = gated(
        components.validation, input_uri=run.index_uri, layout="coil", **run.into("index/validation"), **run.pods
    )
    components.sharding(
        input_dataset=_dataset(validated),
        shards=run.shards,
        use_torch=run.use_torch,
        **run.into("index/shards"),
        **run.pods,
    )


def robot(run: Run) -> None:
    with when(run.started["robot"], "episodes"):
        _robot(run, has_baseline=False)
    with when(run.started["robot_with_baseline"], "episodes, with a baseline"):
        _robot(run, has_baseline=True)


def _latents(run: Run, *, has_baseline: bool) -> None:
    meaning = {
        "schema": run.latents_schema,
        "layout": run.latents_layout,
        "pattern": run.latents_pattern,
        "exclude": run.latents_exclude,
        "key": run.key,
    }
    validated = gated(
        components.validation,
        input_uri=run.latents_uri,
        shape=run.latents_shape,
        batched=run.latents_batched,
        max_bad_share=run.max_bad_share,
        **meaning,
        **run.into("latents/validation"),
        **run.pods,
    )
    meaning["exclude_from"] = validated.outputs["exclude_from"]
    measured = measure(
        input_dataset=_dataset(validated),
        axis=run.started["axis"],
        flatten=run.latents_flatten,
        gaussian=run.latents_gaussian,
        export=run.latents_export,
        name=run.latents_name,
        **meaning,
        **run.into("latents/statistics"),
        **run.pods,
    )
    accepted = _compared(run, "latents", measured) if has_baseline else measured
    packed = pack_roots(
        input_dataset=_dataset(validated),
        pack=run.latents_pack,
        fields=run.latents_fields,
        shape=run.latents_shape,
        labels=run.latents_labels,
        batched=run.latents_batched,
        **meaning,
        **run.into("latents/packed"),
        **run.pods,
    ).after(accepted)
    mix_roots(
        input_dataset=_dataset(packed),
        weights=run.weights,
        seed=run.seed,
        bucket_by=run.latents_bucket_by,
        **run.into("latents/mixture"),
    )


def _speech(run: Run, *, use_gpu: bool) -> None:
    validated = gated(
        components.validation,
        input_uri=run.speech_uri,
        layout="fairseq",
        split=run.speech_splits,
        max_bad_share=run.max_bad_share,
        **run.into("speech/validation"),
        **run.pods,
    )
    pooled = components.pooling(
        input_dataset=_dataset(validated),
        split=validated.outputs["splits"],
        exclude_from=validated.outputs["exclude_from"],
        subsample_rate=run.subsample_rate,
        cluster_dir=run.speech_cluster_dir,
        use_gpu=use_gpu,
        accelerator_type=run.accelerator_type,
        **run.into("speech/pooled"),
    )
    measured = measure(
        input_dataset=_dataset(pooled),
        split=validated.outputs["training_splits"],
        **run.into("speech/statistics"),
        **run.pods,
    )
    with when(run.started["speech_with_baseline"], "with a baseline"):
        _compared(run, "speech", measured)


def _robot(run: Run, *, has_baseline: bool) -> None:
    validated = gated(
        components.validation,
        input_uri=run.robot_uri,
        schema=run.robot_schema,
        max_bad_share=run.max_bad_share,
        **run.into("robot/validation"),
        **run.pods,
    )
    measured = measure(
        input_dataset=_dataset(validated),
        exclude_from=validated.outputs["exclude_from"],
        schema=run.robot_schema,
        key=run.key,
        horizon=run.horizon,
        relative_to=run.relative_to,
        relative_dims=run.relative_dims,
        export=run.robot_export,
        name=run.robot_name,
        **run.into("robot/statistics"),
        **run.pods,
    )
    accepted = _compared(run, "robot", measured) if has_baseline else measured
    publish_exports(input_dataset=_dataset(accepted), **run.into("robot/exports"))


def _compared(run: Run, branch: str, measured: Any) -> Any:
    compared = check_drift(
        input_dataset=_dataset(measured),
        baseline=run.started[f"{branch}_baseline"],
        max_distance=run.baseline_max_distance,
        **run.into(f"{branch}/drift"),
        **run.pods,
    )
    return components.gate(verdict=_dataset(compared))


def _dataset(task: Any) -> Any:
    return task.outputs["output_dataset"]


def _taken_by(component: Any, parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if name in _inputs(component)}


def _inputs(component: Any) -> Any:
    return component.component_spec.inputs
