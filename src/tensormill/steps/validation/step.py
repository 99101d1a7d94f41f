"""The validation step."""

import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from tensormill import storage
from tensormill.engine.job import Job
from tensormill.engine.publish import Outputs
from tensormill.errors import DataError, counted
from tensormill.files import documents
from tensormill.files.documents import Json
from tensormill.files.manifest import Manifest
from tensormill.steps.validation import scan
from tensormill.steps.validation.compare import Comparison
from tensormill.steps.validation.problems import KINDS, Problem
from tensormill.steps.validation.settings import ValidateSettings

_EXAMPLES = 20


def merge(job: Job) -> None:
    settings, facts, outputs = job.settings, job.facts, Outputs(job)
    schema, problems = _findings(job, settings)
    counts, examples = Counter[str](), defaultdict[str, list[Problem]](list)

    def lines() -> Iterator[bytes]:
        for number, problem in enumerate(problems):
            counts[problem.code] += 1
            examples[problem.code] += [problem] * (counts[problem.code] <= _EXAMPLES)
            line = json.dumps({"severity": KINDS[problem.code].severity, **problem._asdict()})
            yield f"{',' * bool(number)}\n  {line}".encode()

    listed = storage.spool("validation.json", lines())  # The verdict comes first, but is known last.
    errors = sum(count for code, count in counts.items() if KINDS[code].severity == "error")
    metrics = {"files": facts["files"], "errors": errors, "warnings": counts.total() - errors}
    ok = not errors and not (settings.strict and counts)
    head = {
        "ok": ok,
        "layout": facts["layout"],
        "roots": facts["roots"],
        "splits": facts["splits"],
        "schema": schema,
    }
    with outputs.writing("validation.json") as path, path.open("wb") as file:
        file.write(documents.dump("validation", head | metrics | {"counts": counts, "problems": []})[: -len("]\n}\n")])
        file.writelines(listed.chunks())
        file.write(b"\n ]\n}\n")
    found = f"{counted(errors, 'error')} and {counted(metrics['warnings'], 'warning')}"
    scope = f"{counted(facts['files'], 'file')} (layout: {facts['layout']})"
    verdict = f"Validation {'passed' if ok else 'failed'}: {found} in {scope}."
    if not settings.no_report:
        from tensormill.steps.validation import report

        outputs.write("report.html", report.page(facts, head, verdict, metrics, counts, examples).render())
    shown = [line for code in KINDS if code in counts for line in _describe(examples[code], counts[code])]
    outputs.publish(verdict, metrics | {"ok": int(ok)}, shown, **head)


def _findings(job: Job, settings: ValidateSettings) -> tuple[Json, Iterator[Problem]]:
    planned = map(Problem._make, job.facts["problems"])
    if job.facts["layout"] in ("tensors", "classes"):
        comparison = Comparison(job, settings)
        return comparison.schema.to_json(), itertools.chain(planned, comparison.problems())
    first: dict[str, Problem] = {}  # Several ranges of one array may report NaN.
    for found in job.results(scan.STAGE, lambda result: result.get_json("problems")):
        for problem in map(Problem._make, found):
            first.setdefault(problem.file, problem)
    return job.facts["schema"], itertools.chain(planned, first.values())


def _describe(examples: Sequence[Problem], count: int) -> Iterator[str]:
    yield from (f"{problem.file}: {problem.message}" for problem in examples[:5])
    if count > 5:
        yield f"... and {count - 5:,} more like that ({examples[0].code})."


def gate(manifest: Manifest) -> None:
    if not manifest["ok"]:
        where = " and ".join(f"{manifest.folder}/{name}" for name in reversed(manifest.outputs))
        raise DataError("\n".join([manifest["summary"], *manifest["warnings"], f"See {where}."]))
