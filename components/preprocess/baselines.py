"""Finds the statistics that each branch of `preprocess` is compared with."""

from tensormill.components.preprocess.settings import PreprocessSettings
from tensormill.distributions import stats_folder
from tensormill.engine import runners
from tensormill.engine.place import Place
from tensormill.errors import UsageError
from tensormill.runs.branches import FOLDERS, KEPT_BASELINE, PREPROCESS
from tensormill.steps import step_named


def compared_branches(settings: PreprocessSettings) -> list[str]:
    if not settings.baseline_uri:
        return []
    return [branch for branch in settings.branches if "drift" in FOLDERS[branch]]


def of_branch(settings: PreprocessSettings, branch: str) -> str | None:
    """None without a `baseline_uri`, and for the first of the runs that are each compared with the one before."""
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
    if settings.baseline_uri == settings.out:
        _keep_earlier_statistics(settings)
    for branch in compared_branches(settings):
        if baseline := of_branch(settings, branch):
            stats_folder.locate(baseline)


def _keep_earlier_statistics(settings: PreprocessSettings) -> None:
    """Copy the statistics that this run will replace. Those of a run that failed never become the baseline."""
    earlier = Place(settings.out).manifest()
    if earlier is None or earlier.step != PREPROCESS or not earlier["ok"]:
        return
    merge = step_named("merge")
    for branch in compared_branches(settings):
        if earlier["settings"][f"{branch}_uri"]:
            folder = f"{settings.out}/{branch}"
            copy = merge.settings.checked(
                inputs=f"{folder}/statistics", out=f"{folder}/{KEPT_BASELINE}", no_report=True
            )
            runners.run(merge, copy, 1)
