"""The tasks of `preprocess`, called in this process."""

from kfp.dsl import Metrics

from tensormill import pipelines
from tensormill.components.preprocess import tasks
from tensormill.components.preprocess.routing import Routes
from tensormill.components.preprocess.settings import PreprocessSettings
from tests.support import data


def with_defaults(pipeline, given):
    defaults = {name: spec.default for name, spec in pipeline.component_spec.inputs.items()}
    return defaults | {name: str(value) if name.endswith("_uri") else value for name, value in given.items()}


class Preprocess:
    def __init__(self, folder, name="out"):
        self.out, self._artifact = folder / name, Metrics(uri=str(folder / "artifact"))

    def start(self, **given):
        """Returns the routes that are taken."""
        self._given = with_defaults(pipelines.preprocess, {"output_uri": self.out} | given)
        self.run, *routes = tasks.start(self._given, self._artifact)
        return {name for name, taken in zip(Routes._fields, routes, strict=True) if taken}

    def in_one_pod(self, branch):
        tasks.in_one_pod(self.run, branch, self._artifact, self._artifact)

    def parts(self, folder):
        return tasks.plan(self.run, folder, self._artifact)

    def whole(self, **given):
        """Every branch in one pod, and then the summary. Returns the manifest, or raises what a task raised."""
        try:
            self.start(use_gpu=False, **given)
            for branch in ("latents", "speech", "index"):
                if self._given[f"{branch}_uri"]:
                    self.in_one_pod(branch)
        finally:
            names = [name for name in PreprocessSettings.model_fields if name != "out"]
            artifacts = dict.fromkeys(("result", "metrics", "report"), self._artifact)
            tasks.summarize({name: self._given[name] for name in [*names, "output_uri"]} | artifacts)
        return data.read_json(self.out / "manifest.json")
