"""A whole step in one file: it counts the lines of a folder's text files. test_toy_step.py installs it."""

from dataclasses import dataclass

from pydantic import Field

from tensormill import storage
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job, Types
from tensormill.engine.place import Place
from tensormill.engine.publish import Outputs
from tensormill.engine.records import Record
from tensormill.engine.settings import Settings, Uri
from tensormill.engine.step import Pass, Step, Task
from tensormill.formats import documents
from tensormill.storage import Entry


class CountSettings(Settings):
    input: Uri = Field(description="Folder of text files.")
    skip_blank: bool = Field(True, description='Leave out "blank" lines.')


@dataclass(frozen=True)
class CountPlan:
    names: list[str]


@dataclass(frozen=True)
class CountUnit:
    file: Entry


LINES = Record("lines", int)


def draft(settings: CountSettings) -> list[Draft[CountSettings, CountPlan, CountUnit]]:
    files, _ = storage.at(settings.input).children(settings.input)
    plan = CountPlan([storage.basename(file.uri) for file in files])
    return [Draft(Place(settings.out), [CountUnit(file) for file in files], ["lines.json"], plan)]


def work(task: Task[CountSettings, CountPlan, CountUnit]) -> None:
    lines = storage.at(task.unit.file.uri).fetch(task.unit.file).splitlines()
    if task.job.settings.skip_blank:
        lines = [line for line in lines if line.strip()]
    with task.saving() as result:
        result.save(LINES, len(lines))


def merge(job: Job[CountSettings, CountPlan, CountUnit]) -> None:
    counts = list(job.results("count_lines", lambda result: result.load(LINES)))
    outputs = Outputs(job)
    outputs.write("lines.json", documents.encode(dict(zip(job.plan.names, counts, strict=True))))
    outputs.publish(f"Lines in all: {sum(counts)}.", {"lines": sum(counts)})


STEP = Step(
    name="line_count",
    command="count_lines",
    description="Count the lines of each file.",
    types=Types(CountSettings, CountPlan, CountUnit),
    draft=draft,
    result_file="lines.json",
    passes=(Pass("count_lines", work, merge),),
)
