"""Each pipeline writes on the cluster what it writes on this machine."""

import pytest

from tests.support import data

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
    "preprocess": "build_shard",
    "statistics": "fill_histogram",
    "pooling": "pool_on_cpu",
    "sharding": "build_shard",
    "validation": "validate_files",
    "packing": "pack_shards",
}


def parameters(name, sets, workers):
    return {key: value.format(sets=sets) for key, value in CASES[name].items()} | {"workers": workers}


def contents(folder, sets, out):
    """Every array as it is. JSON and text may name the input's and the output's folder."""
    found = data.contents(folder)
    for name in found:
        if name.endswith((".json", ".jsonl")):
            found[name] = found[name].replace(str(sets).encode(), b"SETS").replace(str(out).encode(), b"OUT")
    return found


@pytest.mark.parametrize("name", CASES)
def test_equal_to_the_local_run(run, sets, pipeline, tmp_path, name):
    run.start(name, parameters(name, sets.there, workers=2))
    local = tmp_path / "local"
    pipeline(name, **parameters(name, sets.here, workers=1), output_uri=local)
    run.expect(success=True)
    outputs = run.outputs()
    assert len(run.pods(WORKERS[name])) == 2
    assert contents(outputs, sets.there, run.out) == contents(local, sets.here, local)
    manifests = [path.relative_to(local) for path in local.rglob("*manifest.json")]
    assert manifests
    for manifest in manifests:
        assert data.read_json(outputs / manifest)["metrics"] == data.read_json(local / manifest)["metrics"]
