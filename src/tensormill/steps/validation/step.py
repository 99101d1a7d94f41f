"""Validation's merge, which gives the verdict, and its gate, which fails a run on a bad one."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from tensormill import storage
from tensormill.dataset import schema_file
from tensormill.dataset.exclusions import line_of, name_of
from tensormill.dataset.schema import ANY, Field, Part, Schema, Shape
from tensormill.engine.publish import Outputs
from tensormill.errors import DataError, counted
from tensormill.formats import documents
from tensormill.formats.container import BARE
from tensormill.formats.documents import Json
from tensormill.formats.manifest import Manifest
from tensormill.steps.validation import saved, suspects
from tensormill.steps.validation.bad_share import BadShare
from tensormill.steps.validation.duplicates import Duplicates, Sample
from tensormill.steps.validation.judging import Judge
from tensormill.steps.validation.model import HASHES, PASS, PROBLEMS, REUSED, Utterances, ValidateJob, ValidatePlan
from tensormill.steps.validation.problems import LISTS, Findings, Problem

_NAMED_KINDS = 6
_KINDS_IN_MANIFEST = 20
_SHAPES = 50


def merge(job: ValidateJob) -> None:
    plan, outputs = job.plan, Outputs(job)
    judge = Judge(job) if plan.has_samples else None
    scanned = judge.problems() if judge else _problems_in_arrays(job)
    suspected = judge.suspected() if judge else suspects.of_utterances(job)
    problems = suspects.added(itertools.chain(plan.problems, scanned), suspected)
    findings = Findings(_of_what_is_left(plan, problems), plan.reader.path_of)
    share = BadShare(job, findings, judge)
    schema = judge.narrowed_schema() if judge else plan.reader.schema
    kinds = _kinds(schema, judge) if judge else [_kind_of_arrays(plan)]
    notes = job.notes + (judge.notes if judge else [])
    all_notes = notes + [f"Ignored, as no part of the data: {uri}" for uri in plan.ignored]
    errors, warnings = findings.total("error"), findings.total("warning")
    ok = (not errors or share.is_allowed) and not (job.settings.strict and warnings)
    metrics = {"files": plan.files, "errors": errors, "warnings": warnings} | share.metrics
    head: Json = {"ok": ok, "layout": plan.layout, "roots": plan.roots, "splits": plan.splits}
    head |= {"schema": _main_kind(plan, kinds), "kinds": kinds}
    with outputs.writing("validation.json") as path, path.open("w") as file:
        excluded = [findings.sample(*sample) for sample in plan.excluded]
        rest = {"notes": all_notes, "inputs": plan.reader.roots, "excluded": excluded}
        findings.write({"format": documents.tag("validation"), **head, **metrics, **rest}, file)
    listed = _write_lists(plan, findings, outputs)
    text = plan.edited_schema or plan.given_schema
    outputs.write(schema_file.NAME, text.encode(errors="surrogateescape") if text else schema_file.render(schema))
    saved.write(job, outputs)
    verdict = (
        f"Validation {'passed' if ok else 'failed'}: {counted(errors, 'error')} and {counted(warnings, 'warning')} "
        f"in {counted(plan.files, 'file')} (layout: {plan.layout})."
    )
    remarks = _remarks(job, kinds)
    if not job.settings.no_report:
        from tensormill.steps.validation import report

        outputs.write(
            "report.html",
            report.page(plan, kinds, findings, notes, remarks, " ".join([verdict, *share.remarks()]), ok=ok).render(),
        )
    reused = sum(job.results(PASS, lambda result: result.load(REUSED))) if job.earlier else 0
    summary = " ".join([verdict, *share.remarks(), *listed, *remarks, *_reuse(job, reused)])
    head |= {"kinds": [kind | {"shapes": kind["shapes"][:1]} for kind in kinds[:_KINDS_IN_MANIFEST]], "reused": reused}
    head |= {"errors": findings.lines("error"), "schema_is_edited": plan.edited_schema is not None}
    head |= share.metrics | {"left_out": share.examples}
    tolerated = findings.lines("error") if ok else []
    outputs.publish(summary, metrics | {"ok": int(ok)}, tolerated + findings.lines("warning") + notes, **head)


def _write_lists(plan: ValidatePlan, findings: Findings, outputs: Outputs) -> list[str]:
    """Returns a sentence on each list that is not empty."""
    sentences = []
    for name, codes in LISTS.items():
        written = set()
        with outputs.writing(name) as path, path.open("wb") as file:
            for problem in (problem for code in codes for problem in findings.having([code])):
                line = line_of(name_of(problem.file, problem.within, plan.reader.roots))
                if hash(line) not in written:
                    written.add(hash(line))
                    file.write(line)
        sentences += [f"{name} names {counted(len(written), 'sample')}."] if written else []
    return sentences


def _of_what_is_left(plan: ValidatePlan, problems: Iterable[Problem]) -> Iterator[Problem]:
    """Without those of excluded samples. In a format of large arrays, only an utterance or a shard can be left out."""
    for problem in problems:
        if not plan.leaves_out(problem.file, problem.within):
            is_shard = plan.layout == "packed" and storage.basename(problem.file).startswith("shard_")
            yield problem if plan.has_samples or problem.within or is_shard else problem._replace(excludable=False)


def _problems_in_arrays(job: ValidateJob) -> Iterator[Problem]:
    named: set[str] = set()  # Several ranges of one array may report NaN.
    for problems in job.results(PASS, lambda result: result.load(PROBLEMS)):
        for problem in problems:
            if problem.within or problem.file not in named:
                yield problem
            named.update(() if problem.within else [problem.file])
    if job.plan.layout == "fairseq":
        yield from _copied_utterances(job)


def _copied_utterances(job: ValidateJob) -> Iterator[Problem]:
    def utterances(index: int, positions: Sequence[int]) -> list[Sample]:
        unit = job.unit(index).part
        assert isinstance(unit, Utterances)
        return [Sample(unit.split, unit.file.uri, str(unit.first + position)) for position in positions]

    hashes = list(job.results(PASS, lambda result: result.get(HASHES).copy()))
    duplicates = Duplicates(hashes, [job.plan.kept(job.unit(index)) for index in range(job.unit_count)], utterances)
    for index in range(job.unit_count):
        yield from duplicates.problems(index)


def _kinds(schema: Schema, judge: Judge) -> list[Json]:
    """The parts that have files, as validation.json gives them. That of the main field comes first."""
    pairs = [(part, tally) for part, tally in zip(schema.parts, judge.tallies, strict=True) if tally.files]
    pairs.sort(key=lambda pair: (schema.main not in pair[1].fields, not pair[1].fields))
    return [_kind(part, schema.main, tally.files, tally.shapes) for part, tally in pairs]


def _kind_of_arrays(plan: ValidatePlan) -> Json:
    fields = tuple(Field(key, key, (header.dtype,), header.shape) for key, header in plan.arrays.items())
    return _kind(Part(plan.layout, (), fields), None, plan.files, Counter())


def _kind(part: Part, main: str | None, files: int, shapes: Counter[Shape]) -> Json:
    arrays = sorted((field for field in part.fields if field.is_array), key=lambda field: field.name != main)
    commonest = sorted(shapes.items(), key=lambda item: (-item[1], item[0]))[:_SHAPES]
    return {
        "name": part.name,
        "role": "data" if part.fields else "metadata",
        "files": files,
        "main": (arrays[0].key or None) if arrays else None,
        "paths": list(part.files),
        "keys": sorted(field.key for field in part.fields if field.key and not field.optional),
        "fields": {own.key: {"dtype": " or ".join(own.dtypes) or None, "shape": _lengths(own.shape)} for own in arrays},
        "shapes": [{"shape": _lengths(shape), "files": count} for shape, count in commonest],
    }


def _lengths(shape: Shape | None) -> list[int | None] | None:
    return None if shape is None else [None if length == ANY else length for length in shape]


def _main_kind(plan: ValidatePlan, kinds: Sequence[Json]) -> Json:
    """The entry `schema` of validation.json."""
    kind = kinds[0] if kinds else {"main": None, "keys": [], "fields": {}}
    arrays = dict(kind["fields"])
    if not plan.has_samples:
        return dict(arrays.get(BARE, arrays))
    main = arrays.pop(kind["main"] or BARE, {"dtype": None, "shape": None})
    return {"key": kind["main"], **main, "keys": kind["keys"], "others": arrays}


def _remarks(job: ValidateJob, kinds: Sequence[Json]) -> list[str]:
    """What was guessed, and what the options did."""
    plan, remarks = job.plan, []
    if len(kinds) > 1:
        named = [f"{kind['name']} ({kind['files']:,})" for kind in kinds[:_NAMED_KINDS]]
        remarks.append(f"There are {len(kinds):,} parts: {', '.join(named)}{', ...' if kinds[_NAMED_KINDS:] else '.'}")
    if job.settings.shape and plan.has_samples:
        given = [field.name for field in plan.reader.schema.fields if field.shape == job.settings.shape]
        if given and len(list(plan.reader.schema.fields)) > 1:
            remarks.append(f"--shape was applied to {given[0]!r}.")
    if plan.reader.chosen:
        remarks.append("Only the values of the fields that --key names were judged.")
    if plan.edited_schema not in (None, plan.given_schema):
        remarks.append(f"Your edited {schema_file.NAME} was kept. It is enforced only with --schema.")
    return remarks + plan.remarks


def _reuse(job: ValidateJob, reused: int) -> list[str]:
    if not reused:
        return []
    total, noun = (job.plan.files, "unchanged file") if job.plan.has_samples else (job.unit_count, "unchanged unit")
    return [f"Reused the checks of {counted(reused, noun)}, and read {total - reused:,}."]


def gate(manifest: Manifest) -> None:
    if not manifest["ok"]:
        shown = [name for name in ("report.html", "validation.json") if name in manifest.outputs]
        where = " and ".join(f"{manifest.folder}/{name}" for name in shown)
        lines = [manifest["summary"], *manifest.document.get("errors", ()), *manifest["warnings"], f"See {where}."]
        raise DataError("\n".join(lines))
