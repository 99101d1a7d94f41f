"""What only Kubeflow Pipelines has: its own store, artifacts and schedules."""

import subprocess
import sys

import kfp
import pytest
import yaml

from tests.cluster.conftest import KFP_HOST
from tests.cluster.engines import SMALL, TENSORMILL
from tests.cluster.kube import IMAGE, until
from tests.support import data

pytestmark = [pytest.mark.cluster, pytest.mark.skipif(not KFP_HOST, reason="it needs Kubeflow Pipelines")]


def test_the_example_needs_only_an_image_and_resources(run):
    """Its tasks pass artifacts and no URI, so everything goes through Kubeflow's own store."""
    cluster, compiled = run.scratch / "cluster.yaml", run.scratch / "example.yaml"
    cluster.write_text(yaml.safe_dump({"image": IMAGE, "resources": SMALL}))
    subprocess.run([sys.executable, data.REPOSITORY / "examples/own_pipeline.py", compiled, cluster], check=True)
    run.submit(compiled, f"--pipeline-root=minio://mlpipeline/{run.name}")
    run.expect(success=True)
    pods = run.site.get("pods", f"--selector=pipeline/runid={run.id}")
    (trainer,) = (pod for pod in pods if pod["spec"]["containers"][-1].get("args", [""])[-1] == "train")
    assert f"minio://mlpipeline/{run.name}/" in str(trainer["spec"]["containers"][-1])


def test_a_recurring_run_fires_twice(run, sets):
    cluster = {"image": IMAGE, "pvc": run.site.name, "resources": SMALL}
    (run.scratch / "cluster.yaml").write_text(yaml.safe_dump(cluster))
    command = [*TENSORMILL, "submit", "statistics", f"--host={KFP_HOST}", f"--experiment={run.name}"]
    command += [f"--cluster={run.scratch}/cluster.yaml", f"--param=input_uri={sets.there}/speech"]
    command += [f"--param=output_uri={run.out}"]
    client = kfp.Client(KFP_HOST)
    experiment = client.create_experiment(run.name).experiment_id

    def submit(cron):
        return subprocess.run([*command, f"--cron={cron}"], capture_output=True, text=True, check=True).stderr

    def states():
        return [found.state for found in client.list_runs(experiment_id=experiment, sort_by="created_at").runs or []]

    assert "Created" in submit("0 3 1 1 *")
    assert "Updated" in submit("* * * * *")
    assert "Kept" in submit("* * * * *")
    until("two runs to start", lambda: len(states()) >= 2)
    assert "Updated" in submit("0 3 1 1 *")  # The run that is under way goes on.
    until("both to end", lambda: not {"PENDING", "RUNNING"} & set(states()))
    assert set(states()) == {"SUCCEEDED"}
    assert len(client.list_recurring_runs(experiment_id=experiment).recurring_runs) == 1
    assert data.read_json(run.outputs() / "manifest.json")["step"] == "statistics"
