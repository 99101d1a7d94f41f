"""What the summary of `preprocess` says of its parameters: what the steps chose, and which had no effect."""

import re
from collections.abc import Iterator, Mapping, Sequence

from tensormill import storage
from tensormill.components.preprocess import baselines
from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.errors import UsageError
from tensormill.runs.model import StepStatus

ByBranch = Mapping[str, Sequence[StepStatus]]

_UNPREFIXED = {
    "latents": ("key", "weights", "seed"),
    "speech": ("subsample_rate",),
    "index": ("shards", "use_torch"),
    "baseline": (),
}
"""The parameters that need `NAME_uri`, other than those that start with `NAME_`."""
_OF_PACKING = ("weights", "seed", "latents_fields", "latents_labels", "latents_batched", "latents_bucket_by")


def choices(settings: PreprocessSettings, by_branch: ByBranch, unpacked: str) -> list[str]:
    """Return what the latents' steps chose or asked, and the parameters that answer them."""
    sentences, questions = [], []
    for step in by_branch.get("latents", ()):
        if step.exit_code == UsageError.exit_code:
            questions += _as_parameters(step.message, step.step)
        for manifest in step.manifests:
            if step.step == "statistics":
                sentences += manifest.document.get("remarks", ())
            field = manifest["settings"].get("bucket_by")
            if field and not settings.latents_bucket_by:
                sentences.append(f"Each batch holds one shape of {field!r}. Give latents_bucket_by to change that.")
    if unpacked and settings.latents_pack != "never":
        sentences.append(f"The latents were not packed. {unpacked}")
    return sentences + list(dict.fromkeys(questions + _as_parameters(" ".join(sentences), None)))


def _as_parameters(text: str, step_name: str | None) -> list[str]:
    """A step's messages name its command's options. Say what the pipeline calls each of those in a text."""
    names = {flag: f"latents_{flag.replace('-', '_')}" for flag in re.findall(r"(?<![\w-])--([a-z][a-z-]*)", text)}
    if "key" in names:
        names["key"] = "latents_fields" if step_name == "packing" else "key"
    known = PreprocessSettings.model_fields
    return [f"In this pipeline, --{flag} is the parameter {name}." for flag, name in names.items() if name in known]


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
    for prefix, others in _UNPREFIXED.items():
        if not getattr(settings, f"{prefix}_uri"):
            prefixed = [name for name in PreprocessSettings.model_fields if name.startswith(f"{prefix}_")]
            for name in (*others, *prefixed):
                yield name, f"{prefix}_uri is empty"
    if settings.baseline_uri and not baselines.compared_branches(settings):
        for name in ("baseline_uri", "baseline_max_distance"):
            yield name, "an index has no statistics to compare"
    if settings.latents_uri and "packed" not in _folder_names(by_branch["latents"]):
        for name in _OF_PACKING:
            yield name, "the latents were not packed and mixed"


def _folder_names(steps: Sequence[StepStatus]) -> list[str]:
    return [storage.basename(step.folder) for step in steps]
