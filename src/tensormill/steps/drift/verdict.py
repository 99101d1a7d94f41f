"""Drift's merge, which gives the verdict, and its gate, which fails a run on a bad one."""

import math

from tensormill.engine.publish import Outputs
from tensormill.errors import DataError, counted
from tensormill.formats import documents
from tensormill.formats.documents import Json
from tensormill.formats.manifest import Manifest
from tensormill.steps.drift import measure
from tensormill.steps.drift.measure import Dimension
from tensormill.steps.drift.plan import RESULT, DriftJob

_NAMED, _LISTED = 5, 10
_UNDECIDED = 0.05
"""How far over its limit a dimension that passed may really lie, before that earns a warning."""


def merge(job: DriftJob) -> None:
    plan, outputs = job.plan, Outputs(job)
    in_order = measure.dimensions(job)
    dimensions = sorted(in_order, key=lambda dimension: (not dimension.has_drifted, -dimension.distance))
    drifted = [dimension for dimension in dimensions if dimension.has_drifted]
    ok = not drifted and not plan.mismatches
    warnings = plan.warnings + _blind_spots(dimensions) + _unknown_samples(drifted)
    document = {
        "ok": ok,
        "max_distance": job.settings.max_distance,
        "added_files": plan.added_files or None,
        "drifted": [_entry(dimension) for dimension in drifted],
        "mismatches": plan.mismatches,
        "warnings": warnings,
        "dimensions": [_entry(dimension) for dimension in in_order],
    }
    outputs.write(RESULT, documents.dump("drift", document))
    summary = _summary(dimensions, drifted, plan.mismatches)
    if plan.added_files:
        summary += f" That is for the {counted(plan.added_files, 'file')} added since the baseline."
    elif plan.has_grown:
        summary += " That is for the rows added since the baseline."
    if not job.settings.no_report:
        from tensormill.steps.drift import report

        outputs.write("report.html", report.page(job, dimensions, summary, warnings, ok=ok).render())
    errors = plan.mismatches + [_sentence(dimension) for dimension in drifted[:_LISTED]]
    if len(drifted) > _LISTED:
        errors.append(f"... and {len(drifted) - _LISTED:,} more.")
    metrics = {
        "dims": len(dimensions),
        "drifted": len(drifted),
        "mismatches": len(plan.mismatches),
        "largest_distance": max((dimension.distance for dimension in dimensions), default=0),
        "ok": int(ok),
    }
    outputs.publish(summary, metrics, warnings, ok=ok, errors=errors)


def gate(manifest: Manifest) -> None:
    if not manifest["ok"]:
        where = " and ".join(f"{manifest.folder}/{name}" for name in reversed(manifest.outputs))
        warnings = [f"warning: {warning}" for warning in manifest["warnings"]]
        raise DataError("\n".join([manifest["summary"], *manifest["errors"], *warnings, f"See {where}."]))


def _summary(dimensions: list[Dimension], drifted: list[Dimension], mismatches: list[str]) -> str:
    compared = counted(len(dimensions), "dimension")
    sentences = []
    if drifted:
        names = "; ".join(dimension.title for dimension in drifted[:_NAMED])
        more = f"; and {len(drifted) - _NAMED:,} more" if len(drifted) > _NAMED else ""
        sentences.append(f"The data has drifted in {len(drifted):,} of {compared}: {names}{more}.")
    if mismatches:
        sentences.append("The features differ from the baseline's.")
    if sentences:
        return " ".join(sentences)
    largest = max(dimension.distance for dimension in dimensions)
    return f"No drift in {compared}. The largest distance is {largest:.3f}."


def _entry(dimension: Dimension) -> Json:
    return {
        "feature": dimension.feature,
        "dimension": dimension.index,
        "name": dimension.name,
        "distance": dimension.distance,
        "outside": dimension.outside,
        "shift": dimension.shift,
        "mean": dimension.means[1],
        "baseline_mean": dimension.means[0],
        "limit": dimension.limit,
        "distance_at_most": dimension.distance_at_most,
        "strays": dimension.strays and dimension.strays._asdict(),
    }


def _sentence(dimension: Dimension) -> str:
    if math.isnan(dimension.outside):
        return f"{dimension.title}: it has finite values on only one side."
    if dimension.distance <= dimension.limit:
        return f"{dimension.title}: {dimension.strays}."
    sentence = (
        f"{dimension.title}: the distance is {dimension.distance:.3f}, over the limit of {dimension.limit:.3f}. "
        f"{dimension.outside:.0%} of its values lie outside the baseline's q01 to q99"
    )
    before, now = dimension.shown_means
    deviations = f", by {dimension.shift:+.3g} deviations" if math.isfinite(dimension.shift) else ""
    return f"{sentence}, and its mean moved from {before} to {now}{deviations}."


def _blind_spots(dimensions: list[Dimension]) -> list[str]:
    """Where passing says less than it seems to."""
    passed = [dimension for dimension in dimensions if not dimension.has_drifted]
    spots = {
        "So few rows or samples that only a complete change can count as drift": [
            dimension for dimension in passed if dimension.limit >= measure.APART
        ],
        "The statistics are too coarse to rule out drift": [
            dimension for dimension in passed if dimension.notable_distance_at_most > dimension.limit + _UNDECIDED
        ],
    }
    return [f"{what}: {_some_of(affected)}." for what, affected in spots.items() if affected]


def _unknown_samples(drifted: list[Dimension]) -> list[str]:
    """Where failing may say less than it seems to."""
    sides = ((dimension.checked.feature, dimension.baseline.feature) for dimension in drifted)
    if not any(checked.sample == "episode" and baseline.samples is None for checked, baseline in sides):
        return []
    return [
        "The baseline is from an earlier release, which did not count episodes. So each frame was taken for "
        "independent evidence, and the alarm may be false. Run `tensormill stats` on the baseline's data again."
    ]


def _some_of(dimensions: list[Dimension]) -> str:
    more = f", and {len(dimensions) - 1:,} more" if len(dimensions) > 1 else ""
    return dimensions[0].title + more
