"""What the summary of `preprocess` says in words: what was chosen, what had no effect, and what follows a failure."""

import re
from collections.abc import Iterator, Mapping, Sequence

from tensormill import storage
from tensormill.components.preprocess import baselines
from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.errors import DataError, UsageError
from tensormill.runs.model import StepStatus

ByBranch = Mapping[str, Sequence[StepStatus]]

_UNPREFIXED = {
    "latents": ("key", "weights", "seed"),
    "speech": ("subsample_rate",),
    "index": ("shards", "use_torch"),
    "robot": ("key", "horizon", "relative_to", "relative_dims"),
    "baseline": (),
}
"""The parameters that go with `NAME_uri`, other than those that start with `NAME_`."""
_OF_PACKING = ("weights", "seed", "latents_fields", "latents_labels", "latents_batched", "latents_bucket_by")


def choices(settings: PreprocessSettings, by_branch: ByBranch, unpacked: str) -> list[str]:
    """Return what the latents' steps chose, and the parameters that change it."""
    sentences = []
    for step in by_branch.get("latents", ()):
        for manifest in step.manifests:
            if step.step == "statistics":
                sentences += manifest.document.get("remarks", ())
            field = manifest["settings"].get("bucket_by")
            if field and not settings.latents_bucket_by:
                sentences.append(f"Each batch holds one shape of {field!r}. Give latents_bucket_by to change that.")
    if unpacked and settings.latents_pack != "never":
        sentences.append(f"The latents were not packed. {unpacked}")
    return sentences + _as_parameters(" ".join(sentences), "latents", None)


def left_out(by_branch: ByBranch) -> tuple[list[str], list[str]]:
    """Return a warning for each branch that went on without bad samples, and the first of those with their faults."""
    warnings, samples = [], []
    for branch, (validation, *_) in by_branch.items():
        for manifest in validation.manifests if validation.state == "done" else ():
            if bad := manifest["metrics"].get("bad_samples"):
                warnings.append(
                    f"The {branch} branch left out {bad:,} of its {manifest['metrics']['samples']:,} samples as bad. "
                    f"{branch}/validation/validation.json lists them all."
                )
                samples += manifest["left_out"]
    return warnings, samples


def next_steps(settings: PreprocessSettings, by_branch: ByBranch) -> list[str]:
    """Return what to do about each step that failed."""
    return [
        f"{branch}/{storage.basename(step.folder)}: {_cure(settings, branch, step)}"
        for branch, steps in by_branch.items()
        for step in steps
        if step.state == "failed"
    ]


def _cure(settings: PreprocessSettings, branch: str, step: StepStatus) -> str:
    if step.exit_code == UsageError.exit_code:
        renamed = _as_parameters(step.message, branch, step.step)
        return " ".join(["Change the parameters as its message says, and start a new run.", *renamed])
    if step.exit_code != DataError.exit_code:
        return "Cure the fault that its message names, if it lasts. Then retry the run, or start it again."
    if step.step != "drift":
        mend = "Mend or remove the files that it names, and start a new run. A retry alone will not help."
        if step.step == "validation" and branch != "index":
            mend += " To go on without the bad samples, give the share that you can spare as max_bad_share."
        return mend
    then = "" if settings.baseline_uri == settings.out else ", and take that run's output as the baseline from then on"
    return (
        "Its report shows what moved. If the data is wrong, mend or remove it, and start a new run. "
        f"If it is right, accept it: run once without baseline_uri{then}."
    )


def kept(settings: PreprocessSettings, by_branch: ByBranch) -> list[str]:
    """Return what a failed run leaves, for the next run and for those who read its outputs."""
    steps = {step.folder.removeprefix(f"{settings.out}/"): step for steps in by_branch.values() for step in steps}
    sentences = []
    if done := [name for name, step in steps.items() if step.state == "done"]:
        sentences.append(f"Finished: {', '.join(done)}.")
    for name, step in steps.items():
        finished = sum(units.finished for units in step.passes.values())
        if finished and not step.manifests:
            total = sum(units.total for units in step.passes.values())
            sentences.append(f"{name} has saved {finished:,} of its {total:,} units of work.")
    if sentences:
        sentences.append("The next run with this output_uri redoes only what is missing or has changed.")
    if earlier := [name for name, step in steps.items() if step.earlier]:
        sentences.append(f"Not replaced, so still an earlier run's: {', '.join(earlier)}.")
    if settings.baseline_uri == settings.out:
        sentences.append("The baseline stays as it was. Data from a run that failed never becomes the baseline.")
    return sentences or ["No step has saved any work yet."]


def _as_parameters(text: str, branch: str, step_name: str | None) -> list[str]:
    """A step's messages name its command's options. Say what the pipeline calls each of those in a text."""
    pipeline, sentences = "prepare_robot" if branch == "robot" else "preprocess", []
    for flag in dict.fromkeys(re.findall(r"(?<![\w-])--([a-z][a-z-]*)", text)):
        name = "fields" if (flag, step_name) == ("key", "packing") else flag.replace("-", "_")
        parameter = name if name in _UNPREFIXED[branch] else f"{branch}_{name}"
        if parameter in PreprocessSettings.model_fields:
            sentences.append(f"In {pipeline}, --{flag} is the parameter {parameter}.")
    return sentences


def unused(settings: PreprocessSettings, by_branch: ByBranch) -> list[str]:
    """A warning for each parameter that differs from its default, but had no effect."""
    warnings = [
        f"{name} was not used, because {reason}."
        for name, reason in _without_effect(settings, by_branch)
        if getattr(settings, name) != PreprocessSettings.model_fields[name].default
    ]
    if settings.baseline_uri == settings.out:
        warnings += [
            f"The {branch} branch was not checked for drift, because baseline_uri holds no earlier run that succeeded."
            for branch in baselines.compared_branches(settings)
            if "drift" not in _folder_names(by_branch[branch])
        ]
    return warnings


def _without_effect(settings: PreprocessSettings, by_branch: ByBranch) -> Iterator[tuple[str, str]]:
    """Parameters' names, each with the reason."""
    seen = {name for branch in settings.branches for name in _UNPREFIXED[branch]}
    for prefix, others in _UNPREFIXED.items():
        if not getattr(settings, f"{prefix}_uri"):
            prefixed = [name for name in PreprocessSettings.model_fields if name.startswith(f"{prefix}_")]
            for name in (name for name in (*others, *prefixed) if name not in seen):
                seen.add(name)
                yield name, f"{prefix}_uri is empty"
    if settings.branches == ["index"]:
        yield "max_bad_share", "no part of an index can be left out"
    if settings.baseline_uri and not baselines.compared_branches(settings):
        for name in ("baseline_uri", "baseline_max_distance"):
            yield name, "an index has no statistics to compare"
    if settings.latents_uri and "packed" not in _folder_names(by_branch["latents"]):
        for name in _OF_PACKING:
            yield name, "the latents were not packed and mixed"


def _folder_names(steps: Sequence[StepStatus]) -> list[str]:
    return [storage.basename(step.folder) for step in steps]
