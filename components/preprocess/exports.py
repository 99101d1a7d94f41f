"""Copies the statistics' exports to a folder of their own, once every gate has passed.

The statistics' folder is rewritten before drift is judged, so a trainer that read its exports there could get those of
data that was then refused.
"""

from tensormill import storage
from tensormill.components.runtime import artifacts, steps
from tensormill.components.runtime.task import Parameters, Product
from tensormill.dataset import references
from tensormill.engine.draft import Draft
from tensormill.engine.job import Job, Types
from tensormill.engine.place import Place
from tensormill.engine.publish import Outputs
from tensormill.engine.settings import Settings, Uri
from tensormill.engine.step import Pass, Step
from tensormill.engine.units import NoUnit
from tensormill.formats.manifest import Manifest, is_export
from tensormill.storage import Entry


class ExportSettings(Settings):
    input: Uri


Files = dict[str, Entry]


def publish(parameters: Parameters) -> None:
    parameters = steps.with_output(parameters)
    out = parameters["output_uri"]

    def work() -> Product:
        settings = ExportSettings.checked(input=references.resolve(parameters["input_dataset"]), out=out)
        return artifacts.showing(_STEP, steps.finish(_STEP, steps.plan(_STEP, out, [settings]), parameters), out)

    steps.lead(parameters["output_subfolder"], parameters, work)


def _draft(settings: ExportSettings) -> list[Draft[ExportSettings, Files, NoUnit]]:
    manifest = Manifest.require(settings.input, "statistics", "stats")
    files = {name: manifest.entry(name) for name in manifest.outputs if is_export(name)}
    return [Draft(Place(settings.out), [], list(files), files)]


def _merge(job: Job[ExportSettings, Files, NoUnit]) -> None:
    outputs = Outputs(job)
    for name, entry in job.plan.items():
        outputs.write(name, storage.at(entry.uri).fetch(entry))
    outputs.publish(f"Ready for training: {', '.join(job.plan)}.", {"files": len(job.plan)})


_STEP = Step(
    name="exports",
    types=Types(ExportSettings, Files, NoUnit),
    draft=_draft,
    passes=(Pass("exports", merge=_merge),),
)
