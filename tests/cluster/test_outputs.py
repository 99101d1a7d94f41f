"""Each pipeline writes on the cluster what it writes on this machine."""

import re

import numpy as np
import pytest

import tensormill
from tests.cluster.kube import until
from tests.support import data, twins

pytestmark = pytest.mark.cluster

CASES = {
    "preprocess": {
        "latents_uri": "{sets}/latents/plain,{sets}/latents/flipped",
        "speech_uri": "{sets}/speech",
        "index_uri": "{sets}/index",
        "shards": "3",
        "use_gpu": "false",
    },
    "pooling": {"input_uri": "{sets}/speech", "unit_size": "200000", "use_gpu": "false"},
    "sharding": {"input_uri": "{sets}/index", "shards": "3"},
    "validation": {"input_uri": "{sets}/latents/plain", "unit_size": "20000"},
    "packing": {"input_uri": "{sets}/latents/plain", "unit_size": "10000"},
}
LISTINGS = ("files.bin", "sources.bin")
"""These record the input's paths and times, for the next run."""


def parameters(name, sets):
    return {key: value.format(sets=sets) for key, value in CASES[name].items()}


def contents(folder, sets, out):
    """Every array as it is. JSON may name the input's and the output's folder, or fingerprint them."""
    found = data.contents(folder)
    found = {name: content for name, content in found.items() if not name.endswith(LISTINGS)}
    for name in found:
        if name.endswith((".json", ".jsonl")):
            found[name] = found[name].replace(str(sets).encode(), b"SETS").replace(str(out).encode(), b"OUT")
            found[name] = re.sub(rb'"fingerprint": "\w+"', b"", found[name])
    return found


def check_equal_to_the_local_run(run, name, sets, pipeline, source, out):
    local = run.scratch / "local"
    pipeline(name, **parameters(name, sets.here), output_uri=local)
    outputs = run.outputs()
    assert contents(outputs, source, out) == contents(local, sets.here, local)
    manifests = [path.relative_to(local) for path in local.rglob("*manifest.json")]
    assert manifests
    for manifest in manifests:
        assert data.read_json(outputs / manifest)["metrics"] == data.read_json(local / manifest)["metrics"]
        assert data.read_json(outputs / manifest)["run"] == run.id


def test_preprocess_from_s3_to_s3_with_no_volume(run, sets, s3, pipeline, on_kubeflow):
    source, out = s3.copy(sets.there, f"{s3.uri}/{run.name}/in"), f"{s3.uri}/{run.name}/out"
    run.start("preprocess", parameters("preprocess", source) | {"output_uri": out}, pvc=None, **s3.entries)
    run.expect(success=True)
    s3.copy(out, run.out)
    check_equal_to_the_local_run(run, "preprocess", sets, pipeline, source, out)
    assert run.pod_count() <= (40 if on_kubeflow else 18)


@pytest.mark.parametrize("name", ["pooling", "sharding", "validation", "packing"])
def test_a_step_whose_units_a_helper_does(run, sets, spy, pipeline, name):
    source = f"{run.folder}/in"
    run.site.shell(f"cp -a {sets.there} {source}")
    run.order("hold-lead")
    run.start(name, parameters(name, source) | {"workers": 2, "fan_out": "always"}, env=spy)
    until("the helper to start on a unit", lambda: run.opened("helper"))
    until("it to finish a share", lambda: all(job["status"].get("succeeded") for job in run.jobs()))
    run.cancel("hold-lead")
    run.expect(success=True)
    check_equal_to_the_local_run(run, name, sets, pipeline, source, run.out)


def test_helpers_share_a_fold_in_a_bucket(run, s3):
    rows = np.random.default_rng(0).normal(size=(4, 50, 256)).astype(np.float32)
    source = run.site.upload(data.save_all(run.scratch / "in", rows), f"{run.folder}/in")
    out = f"{s3.uri}/{run.name}"
    given = {"input_uri": source, "output_uri": out, "unit_size": 30000, "workers": 2, "fan_out": "always"}
    run.start("statistics", given, env={"TENSORMILL_FOLD_BYTES": 1}, **s3.entries)
    run.expect(success=True)
    (merger,) = run.pods("merge_histograms")
    assert "over 1 helper" in run.log(merger)
    s3.copy(out, run.out)
    twins.check_stats(run.outputs(), rows.reshape(-1, 256))


def test_drift_shuts_its_gate_before_packing(run):
    rows = np.random.default_rng(0).normal(size=(6, 4, 8, 8)).astype(np.float16)
    tensormill.stats(data.save_all(run.scratch / "old", rows), run.scratch / "baseline", axis=0, workers=1)
    baseline = run.site.upload(run.scratch / "baseline", f"{run.folder}/baseline")
    source = run.site.upload(data.save_all(run.scratch / "new", rows + 3), f"{run.folder}/in")
    run.start("preprocess", {"latents_uri": source, "baseline_uri": baseline})
    run.expect(success=False)
    assert [pod.function for pod in run.pods() if pod.ended["exitCode"]] == ["gate"]
    outputs = run.outputs()
    assert len(data.read_json(outputs / "latents/drift/drift.json")["drifted"]) == 4
    assert not (outputs / "latents/packed").exists()
