import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from tensormill.deploy import sample
from tests.cluster import engines, kube
from tests.cluster.bucket import Bucket

KFP_HOST = os.environ.get("TENSORMILL_TEST_KFP_HOST")
MANIFESTS = ["service-account.yaml", "helpers-role.yaml", *(["kubeflow-role.yaml"] if KFP_HOST else [])]


@pytest.fixture(scope="session")
def site():
    if os.environ.get("TENSORMILL_CLUSTER_TESTS") != "yes":
        pytest.skip("only `make test-cluster` touches a cluster")
    if refusal := kube.refusal(os.environ):
        pytest.fail(refusal, pytrace=False)
    programs = ["kubectl", "weed"] if KFP_HOST else ["kubectl", "weed", "argo"]
    if missing := [name for name in programs if not shutil.which(name)]:
        pytest.fail(f"Install {' and '.join(missing)}.", pytrace=False)
    # A standalone Kubeflow Pipelines starts every run in its own namespace.
    place = kube.Site(os.environ.get("TENSORMILL_TEST_NAMESPACE", "kubeflow" if KFP_HOST else ""))
    try:
        place.set_up(MANIFESTS)
        place.upload(Path(__file__).parent / "spy", "/data/spy")
        yield place
    finally:
        place.tear_down()


@pytest.fixture
def run(site, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("ARGO_")]:  # These could name another cluster.
        monkeypatch.delenv(name)
    made = engines.KubeflowRun(site, tmp_path, KFP_HOST) if KFP_HOST else engines.ArgoRun(site, tmp_path)
    yield made
    made.close()


@pytest.fixture
def on_kubeflow():
    return bool(KFP_HOST)


@pytest.fixture
def spy(run):
    """The variables that load spy/sitecustomize.py."""
    return {"PYTHONPATH": "/data/spy", "SPY_FOLDER": run.folder}


@pytest.fixture(scope="session")
def s3(site):
    return Bucket(site)


class Sets(NamedTuple):
    """The same folders `latents`, `speech` and `index`, here and on the volume."""

    here: Path
    there: str


@pytest.fixture(scope="session")
def sets(site, tmp_path_factory):
    """The real sets if they are at hand, and otherwise the demo's."""
    here = tmp_path_factory.mktemp("sets")
    if real := os.environ.get("TENSORMILL_REAL_DATA"):
        for name, source in {"latents": "image_latents", "speech": "speech", "index": "passages/splits"}.items():
            shutil.copytree(Path(real, source), here / name)
    else:
        sample.write(str(here))
    return Sets(here, site.upload(here, "/data/sets"))
