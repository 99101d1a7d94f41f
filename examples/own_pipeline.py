"""A pipeline of your own: validate, take statistics, and hand them to your task.

python examples/own_pipeline.py prepare.yaml
"""

import sys

from kfp import dsl

from tensormill.components import statistics, validation
from tensormill.deploy import Cluster, compile_pipeline


@dsl.component(base_image="python:3.11-slim")
def widest_dimension(stats: dsl.Input[dsl.Artifact]) -> int:
    """Your own task. The statistics' `result` artifact is a copy of stats.json."""
    import json

    with open(stats.path) as file:
        deviations = [deviation or 0 for deviation in json.load(file)["std"]]
    return deviations.index(max(deviations))


@dsl.pipeline
def prepare(latents_uri: str, validation_uri: str, statistics_uri: str) -> int:
    """Stop at bad latents, and otherwise find the dimension that varies most."""
    checked = validation(input_uri=latents_uri, output_uri=validation_uri)
    measured = statistics(input_uri=latents_uri, output_uri=statistics_uri, bins=1024).after(checked)
    return widest_dimension(stats=measured.outputs["result"]).output


if __name__ == "__main__":
    cluster = Cluster(image="registry.example.com/team/tensormill:0.1.0", pvc="datasets:/data")
    print(compile_pipeline(prepare, sys.argv[1], cluster=cluster))
