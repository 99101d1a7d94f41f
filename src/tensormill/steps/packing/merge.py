"""Publishes the pack, with a summary and a report."""

from tensormill.dataset import labels, schema_file
from tensormill.engine.publish import Outputs
from tensormill.errors import DataError, counted
from tensormill.formats.container import listed
from tensormill.steps.packing.model import PackJob, PackPlan
from tensormill.steps.packing.work import LEFT_OUT, PASS
from tensormill.writers import output


def merge(job: PackJob) -> None:
    plan, outputs = job.plan, Outputs(job)
    written = output.stage(job, PASS, outputs, plan.output)
    if plan.has_other_splits and plan.output.classes is None and written.details["named_classes"]:
        raise DataError(
            f"{plan.output.label_origin} has both numbers and names, so the splits might number their classes "
            "differently. Give a file of paths and labels as --labels, or write every label as a name."
        )
    earlier = job.earlier["left_out"] if job.earlier else []
    left_out = sorted({*plan.left_out, *earlier}.union(*job.results(PASS, lambda result: result.load(LEFT_OUT))))
    samples, shards, classes = written.samples[""], len(written.details["rows"]), written.details["classes"]
    counts = dict.fromkeys(classes if written.details["named_classes"] else (), 0)
    counts |= {str(label): count for label, count in written.labels.items()}
    metrics = {"samples": samples, "classes": len(counts), "shards": shards}
    of_classes = f" of {counted(len(counts), 'class', 'classes')}" if counts else ""
    summary = [f"{plan.folder}: {counted(samples, 'sample')}{of_classes} in {counted(shards, 'shard')}."]
    if written.kept:
        summary.append(f"The pack had {written.kept:,} of them, which keep their numbers and targets.")
    summary += [f"Fields: {', '.join(f'{name} {own}' for name, own in written.fields.items())}.", *plan.remarks]
    warnings = [*plan.warnings, *labels.near_duplicates(classes), *job.notes]
    if written.kept and classes != sorted(classes) and written.details["named_classes"]:
        warnings.append(
            "The classes that were added come last, so the targets are not those of a pack made afresh. Pack each "
            "other split again into the folder that it has now, and it gets the same targets."
        )
    if partly := [name for name in left_out if name in written.fields]:
        warnings.append(f"Some samples go without {listed(partly)}, since theirs is no array, UTF-8 text or number.")
    if left_out := [name for name in left_out if name not in partly]:
        (summary if plan.chose_fields else warnings).append(_left_out(plan, left_out))
    if not job.settings.no_report:
        from tensormill.steps.packing import report

        outputs.write("report.html", report.page(plan, written.fields, metrics, counts, warnings).render())
    outputs.publish(
        " ".join(summary),
        metrics,
        warnings,
        source=plan.folder,
        splits=plan.splits,
        schema=schema_file.to_json(plan.schema),
        left_out=sorted(left_out + partly),
        **written.details,
    )


def _left_out(plan: PackPlan, names: list[str]) -> str:
    sentence = f"Not packed: {listed(names)}."
    if plan.chose_fields:
        return f"{sentence} --key '*' packs all that can be."
    each = ", for each row" if plan.schema.sample == "row" else ""
    return f"{sentence} A field is packed if it holds an array of numbers, one text or one number{each}."
