"""The statistics that each branch of `preprocess` is compared with.

A schedule is its own baseline, and keeps two copies of earlier statistics. The anchor stays until the user accepts a
new one, so a slow creep adds up against it. The other is of the last run that passed. Against that one, only the files
that were added since are judged, so many good nights cannot hide a bad one.
"""

import tempfile

from tensormill import storage
from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.components.runtime import artifacts, steps
from tensormill.components.runtime.task import Parameters, Product
from tensormill.dataset import references
from tensormill.distributions import stats_folder
from tensormill.engine import runners
from tensormill.engine.place import Place
from tensormill.errors import UsageError
from tensormill.runs.branches import FOLDERS, KEPT_BASELINE, PREPROCESS
from tensormill.steps import step_named

_PREVIOUS = "previous"


def compared_branches(settings: PreprocessSettings) -> list[str]:
    if not settings.baseline_uri:
        return []
    return [branch for branch in settings.branches if "drift" in FOLDERS[branch]]


def of_branch(settings: PreprocessSettings, branch: str) -> str | None:
    """None without a `baseline_uri`, and for a schedule's first run."""
    if branch not in compared_branches(settings):
        return None
    if settings.baseline_uri == settings.out:
        kept = f"{settings.out}/{branch}/{KEPT_BASELINE}"
        return kept if Place(kept).manifest() else None
    statistics = f"{settings.baseline_uri}/{branch}/statistics"
    if Place(statistics).manifest():
        return statistics
    manifest = Place(str(settings.baseline_uri)).manifest()
    if manifest and manifest.step != PREPROCESS and len(compared_branches(settings)) == 1:
        return settings.baseline_uri  # The output of `stats` or `merge`.
    raise UsageError(
        f"baseline_uri: {statistics} holds no finished statistics. Give the output_uri of an earlier run that had "
        f"a {branch}_uri."
    )


def prepare(settings: PreprocessSettings) -> None:
    """Refuse a baseline that cannot be used. Call it before the run withdraws the earlier run's manifest."""
    _keep_earlier_statistics(settings)
    for branch in compared_branches(settings):
        if baseline := of_branch(settings, branch):
            stats_folder.locate(baseline)


def _keep_earlier_statistics(settings: PreprocessSettings) -> None:
    """Copy the statistics that this run will replace, unless their run failed.

    A run without a baseline is how the user accepts its data, so the anchor moves after such a run alone.
    """
    earlier = Place(settings.out).manifest()
    if earlier is None or earlier.step != PREPROCESS or not earlier["ok"]:
        return
    merge, is_accepted = step_named("merge"), not earlier["settings"].get("baseline_uri")
    for branch in (branch for branch in FOLDERS if earlier["settings"].get(f"{branch}_uri")):
        folder = f"{settings.out}/{branch}"
        has_anchor = Place(f"{folder}/{KEPT_BASELINE}").manifest() is not None
        if (has_anchor or settings.baseline_uri == settings.out) and Place(f"{folder}/statistics").manifest():
            for name in (_PREVIOUS, KEPT_BASELINE) if is_accepted or not has_anchor else (_PREVIOUS,):
                copy = merge.settings.checked(inputs=f"{folder}/statistics", out=f"{folder}/{name}", no_report=True)
                runners.run(merge, copy, 1)


def compare(parameters: Parameters) -> None:
    """Publish the comparison with the last run that passed if that shows drift, and otherwise with the baseline."""
    step, parameters = step_named("drift"), steps.with_output(parameters)
    out, baseline = parameters["output_uri"], parameters["baseline"]

    def work() -> Product:
        given = {"input": references.resolve(parameters["input_dataset"]), "max_distance": parameters["max_distance"]}
        branch, against = storage.parent(out), baseline
        if baseline == f"{branch}/{KEPT_BASELINE}" and Place(previous := f"{branch}/{_PREVIOUS}").manifest():
            with tempfile.TemporaryDirectory() as scratch:
                trial = step.settings.checked(**given, baseline=previous, out=scratch, no_report=True)
                if not runners.run(step, trial, runners.cores_of_task()).manifests[0]["ok"]:
                    against = previous
        settings = step.settings.checked(**given, baseline=against, out=out)
        return artifacts.showing(step, steps.finish(step, steps.plan(step, out, [settings]), parameters), out)

    steps.lead(parameters["output_subfolder"], parameters, work)
