"""Each pipeline writes on the cluster what it writes on this machine."""

import re

import numpy as np
import pytest

import tensormill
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
    "statistics": {"input_uri": "{sets}/speech", "unit_size": "200000"},
    "pooling": {"input_uri": "{sets}/speech", "unit_size": "200000", "use_gpu": "false"},
    "sharding": {"input_uri": "{sets}/index", "shards": "3"},
    "validation": {"input_uri": "{sets}/latents/plain", "unit_size": "20000"},
    "packing": {"input_uri": "{sets}/latents/plain", "unit_size": "10000"},
}
WORKERS = {
    "statistics": "fill_histogram",
    "pooling": "pool_on_cpu",
    "sharding": "build_shard",
    "validation": "validate_files",
    "packing": "pack_shards",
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


@pytest.mark.parametrize("fan_out", ["always", "auto"])
def test_preprocess_from_s3_to_s3_with_no_volume(run, sets, s3, pipeline, fan_out, on_kubeflow):
    source, out = s3.copy(sets.there, f"{s3.uri}/{run.name}/in"), f"{s3.uri}/{run.name}/out"
    given = parameters("preprocess", source) | {"output_uri": out, "workers": 2, "fan_out": fan_out}
    run.start("preprocess", given, pvc=None, **s3.entries)
    run.expect(success=True)
    s3.copy(out, run.out)
    check_equal_to_the_local_run(run, "preprocess", sets, pipeline, source, out)
    if fan_out == "auto":
        assert run.pod_count() <= (30 if on_kubeflow else 12)
    else:
        assert len(run.pods("build_shard")) == 2


@pytest.mark.parametrize("name", WORKERS)
def test_a_step_with_two_workers_on_a_volume(run, sets, pipeline, name):
    run.start(name, parameters(name, sets.there) | {"workers": 2, "fan_out": "always"})
    run.expect(success=True)
    assert len(run.pods(WORKERS[name])) == 2
    check_equal_to_the_local_run(run, name, sets, pipeline, sets.there, run.out)


@pytest.mark.parametrize(
    ("dtype", "env", "later_tasks"),
    [
        ("float16", {}, set()),
        ("float32", {"TENSORMILL_FOLD_BYTES": 1}, {"add_counts", "fill_histogram", "pick_quantiles"}),
    ],
    ids=["one pass", "a spread merge"],
)
def test_statistics_start_only_the_loops_that_they_need(run, dtype, env, later_tasks):
    rows = np.random.default_rng(0).normal(size=(4, 50, 256)).astype(dtype)
    source = run.site.upload(data.save_all(run.scratch / "in", rows), f"{run.folder}/in")
    run.start("statistics", {"input_uri": source, "unit_size": 30000, "workers": 2, "fan_out": "always"}, env=env)
    run.expect(success=True)
    usual = {"plan_statistics", "count_values", "merge_statistics", "merge_histogram"}
    assert {pod.function for pod in run.pods()} == usual | later_tasks
    twins.check_stats(run.outputs(), rows.reshape(-1, 256))


def test_drift_with_two_workers_equals_the_local_run(run):
    rows = np.random.default_rng(0).normal(size=(2, 3, 200, 512)).astype(np.float16)
    here, there = {}, {}
    for name, files in zip(("old", "new"), rows, strict=True):
        here[name] = run.scratch / f"{name}-stats"
        tensormill.stats(data.save_all(run.scratch / name, files), here[name], workers=1)
        there[name] = run.site.upload(here[name], f"{run.folder}/{name}")
    given = {"input_uri": there["new"], "baseline": there["old"]}
    run.start("drift", given | {"workers": 2, "fan_out": "always"})
    run.expect(success=True)
    assert len(run.pods("compare_dimensions")) == 2
    tensormill.drift(here["new"], run.scratch / "local", baseline=here["old"], workers=1)
    found = data.read_json(run.outputs() / "drift.json")
    assert len(found["dimensions"]) == 512
    assert found == data.read_json(run.scratch / "local/drift.json")


def test_drift_shuts_its_gate_before_packing(run):
    rows = np.random.default_rng(0).normal(size=(6, 4, 8, 8)).astype(np.float16)
    tensormill.stats(data.save_all(run.scratch / "old", rows), run.scratch / "baseline", axis=0, workers=1)
    baseline = run.site.upload(run.scratch / "baseline", f"{run.folder}/baseline")
    source = run.site.upload(data.save_all(run.scratch / "new", rows + 3), f"{run.folder}/in")
    run.start("preprocess", {"latents_uri": source, "baseline_uri": baseline, "workers": 1, "fan_out": "always"})
    run.expect(success=False)
    assert [pod.function for pod in run.pods() if pod.ended["exitCode"]] == ["drift_gate"]
    outputs = run.outputs()
    assert len(data.read_json(outputs / "latents/drift/drift.json")["drifted"]) == 4
    assert not (outputs / "latents/packed").exists()
