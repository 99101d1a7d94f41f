import shutil

import numpy as np
import pytest
import torch

import tensormill
from tensormill.loading import Normalizer
from tests.support import data
from tests.support.finished import QUIETLY, bounds, compared, merged, statistics

RELEASED = data.REPOSITORY / "tests/release/978b450/stored"


def normal(seed, rows=500, dims=3, dtype=np.float32):
    return np.random.default_rng(seed).normal(seed, 1 + seed, (rows, dims)).astype(dtype)


@pytest.fixture
def two(tmp_path):
    return [statistics(tmp_path / f"in{seed}", normal(seed)) for seed in (0, 1)]


def test_several_16_bit_features_give_the_files_of_one_run(tmp_path, cli):
    parts = [{"state": normal(seed, 90, 70, np.float16), "actions": normal(seed, 40, 2, np.int16)} for seed in (1, 2)]
    first = statistics(tmp_path / "first", parts[0])
    second = statistics(tmp_path / "second", dict(reversed(parts[1].items())))
    everything = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    whole = statistics(tmp_path / "whole", everything, export="openpi,lerobot")
    ran = cli("merge", first, second / "stats.json", "--out", tmp_path / "out", "--export", "openpi,lerobot")
    assert "The quantiles are exact" in ran.out + ran.err
    assert (tmp_path / "out/histogram.npy").read_bytes() == (whole / "histogram.npy").read_bytes()
    for file in ("norm_stats.json", "meta/stats.json"):
        ours, theirs = (data.read_json(folder / file) for folder in (tmp_path / "out", whole))
        torch.testing.assert_close(ours, theirs, rtol=1e-12, atol=1e-12)
    scaled = Normalizer.load(tmp_path / "out", feature="actions")(everything["actions"])
    np.testing.assert_allclose([scaled.mean(axis=0), scaled.std(axis=0)], [[0, 0], [1, 1]], atol=1e-5)
    assert "actions: every dimension" in (tmp_path / "out/report.html").read_text()


def test_the_histogram_of_a_wide_type_is_close(two, tmp_path):
    merged(two, tmp_path / "out")
    whole = statistics(tmp_path / "whole", np.concatenate([normal(0), normal(1)]))
    ours, true = (np.load(folder / "histogram.npy").cumsum(axis=1) for folder in (tmp_path / "out", whole))
    assert abs(ours - true).max() <= 3


@pytest.mark.parametrize("origin", ["float32", "float64", "float16", "legacy bins", "weighted", "released"])
def test_a_merge_of_one_input_is_a_copy(two, tmp_path, origin):
    source = tmp_path / "source"
    if origin == "weighted":
        merged(two, source, weights="3,1", export="openpi,lerobot")
    elif origin == "released":
        source = RELEASED / "statistics"
    else:
        values = normal(2, 20_000, dtype=origin if origin.startswith("float") else np.float32)
        statistics(source, {"latent": values}, legacy_bins=origin == "legacy bins", export="openpi,lerobot")
    original = data.read_json(source / "stats.json")
    merged(source, tmp_path / "once")
    copy = merged(tmp_path / "once", tmp_path / "twice", export="openpi,lerobot")
    figures = original.keys() - {"format", "warnings", "passed_over"}
    assert {name: copy[name] for name in figures} == {name: original[name] for name in figures}
    assert (tmp_path / "twice/histogram.npy").read_bytes() == (source / "histogram.npy").read_bytes()
    assert data.read_json(tmp_path / "twice/norm_stats.json") == data.read_json(source / "norm_stats.json")
    if origin != "released":  # It kept only the quantiles in its stats.json.
        assert data.read_json(tmp_path / "twice/meta/stats.json") == data.read_json(source / "meta/stats.json")
    against_copy = compared(two[0], tmp_path / "twice", tmp_path / "drift")
    assert against_copy["dimensions"] == compared(two[0], source, tmp_path / "drift")["dimensions"]


@pytest.mark.parametrize("spread", ["logvar", "std"])
@pytest.mark.parametrize(("weights", "copies"), [(None, 1), ("3,1", 3)])
def test_the_scale_of_sampled_latents(tmp_path, spread, weights, copies):
    parts = [abs(normal(seed, dims=4)) for seed in (0, 1)]
    inputs = [statistics(tmp_path / str(index), part, gaussian=spread) for index, part in enumerate(parts)]
    whole = statistics(tmp_path / "whole", np.concatenate([*[parts[0]] * copies, parts[1]]), gaussian=spread)
    stats, true = merged(inputs, tmp_path / "out", weights=weights), data.read_json(whole / "stats.json")
    torch.testing.assert_close(stats["sampled"], true["sampled"], rtol=1e-12, atol=0)
    assert stats["overall"]["std"] == pytest.approx(true["overall"]["std"], rel=1e-12)


def test_an_input_without_weight_is_left_out(two, tmp_path):
    stats = merged(two, tmp_path / "out", weights="0,5")
    assert stats["max"] == normal(1).max(axis=0).tolist()
    assert stats["quantiles"]["0.5"] == np.median(normal(1).astype(float), axis=0).tolist()
    assert f"{two[0]} has the weight 0" in stats["warnings"][0]


def test_wide_bounds_get_a_warning(tmp_path):
    parts = [1000 + normal(seed, dtype=float) / 100 for seed in (0, 1)]
    for part in parts:
        part[0, 2] = 1e12
    stats = merged([statistics(tmp_path / str(index), part) for index, part in enumerate(parts)], tmp_path / "out")
    assert [warning for warning in stats["warnings"] if "bounds" in warning and "dimension 2" in warning]
    low, high = bounds(stats, 0.5)
    assert 999.95 < low[2] <= np.median(np.concatenate(parts)[:, 2]) <= high[2] < 1000.05


def test_statistics_of_the_release_give_bounds_and_advice(tmp_path):
    old = np.concatenate([np.load(path)["latent"] for path in sorted((RELEASED / "input/tensors").iterdir())])
    new = statistics(tmp_path / "new", {"latent": normal(1)})
    stats, everything = merged([RELEASED / "statistics", new], tmp_path / "out"), np.concatenate([old, normal(1)])
    np.testing.assert_allclose(stats["std"], everything.astype(float).std(axis=0), rtol=1e-12)
    for level in (0.01, 0.5, 0.99):
        low, high = bounds(stats, level)
        true = np.quantile(everything.astype(float), level, axis=0)
        assert ((low <= true) & (true <= high)).all()
    assert "run `tensormill stats` on its data again" in stats["warnings"][0]


def test_a_new_name_reaches_the_exports(two, tmp_path):
    merged(two, tmp_path / "out", name="actions", export="openpi,q01-q99")
    assert list(data.read_json(tmp_path / "out/norm_stats.json")["norm_stats"]) == ["actions"]
    assert data.read_json(tmp_path / "out/actions_q01_q99.json")["actions"]["num_samples"] == 1000


@pytest.mark.parametrize(
    ("second", "options", "cause"),
    [
        ({"a": normal(0, dims=5), "b": normal(0)}, {}, "is 5 dimensions, but 4"),
        ({"a": normal(0, dims=4)}, {}, "has the feature 'b'"),
        ({"a": normal(0, dims=4), "b": normal(0, dims=4)}, {"gaussian": "logvar"}, "--gaussian"),
    ],
)
def test_other_features_are_refused(tmp_path, cli, second, options, cause):
    first = statistics(tmp_path / "first", {"a": normal(0, dims=4), "b": normal(0, dims=4)})
    second = statistics(tmp_path / "second", second, **options)
    assert cause in cli("merge", first, second, "--out", tmp_path / "out", expect=65).err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--weights=1", "Give one for each"),
        ("--weights=0,0", "above 0"),
        ("--weights=1,-1", "greater than or equal to 0"),
        ("--quantiles=1.5", "less than or equal to 1"),
        ("--name=a,b", "2 names for 1 feature"),
    ],
)
def test_wrong_options(two, tmp_path, cli, flags, cause):
    assert cause in cli("merge", *two, "--out", tmp_path / "out", flags, expect=2).err


def test_an_input_cannot_be_the_output(two, tmp_path, cli):
    merged(two, tmp_path / "out")
    before = data.contents(tmp_path / "out")
    assert "also an input" in cli("merge", tmp_path / "out/stats.json", two[0], "--out", tmp_path / "out", expect=2).err
    assert data.contents(tmp_path / "out") == before


def test_inputs_that_are_no_finished_statistics(two, tmp_path, cli):
    def refusal(path, code):
        return cli("merge", two[0], path, "--out", tmp_path / "out", expect=code).err

    assert "no such file or folder" in refusal(tmp_path / "typo", 2)
    assert "validation step" in refusal(RELEASED / "validation", 2)
    assert "speech/statistics" in refusal(RELEASED / "preprocess", 2)
    assert "no finished statistics" in refusal(RELEASED / "unfinished", 65)
    assert "whole output folder" in refusal(shutil.copy(two[0] / "stats.json", tmp_path), 65)
    assert "whole output folder" in refusal(shutil.copy(two[0] / "stats.json", two[1] / "older.json"), 65)
    data.flip_byte(two[1] / "histogram.npy", -1)
    assert "histogram.npy: it is not the file that its manifest lists" in refusal(two[1], 65)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_the_components_pass_a_merged_result_on(two, tmp_path):
    from kfp import dsl, local

    from tensormill import components

    @dsl.pipeline
    def chain(sources: str, baseline: str, out: str):
        merging = components.merge(input_uri=sources, weights="3,1", output_uri="", workers=1)
        components.drift(input_dataset=merging.outputs["output_dataset"], baseline=baseline, output_uri=out, workers=1)

    merged(two, tmp_path / "direct", weights=[3, 1])
    local.init(local.SubprocessRunner(use_venv=False), pipeline_root=str(tmp_path / "kfp"))
    chain(sources=",".join(map(str, two)), baseline=str(tmp_path / "direct"), out=str(tmp_path / "out"))
    assert [entry["shift"] for entry in data.read_json(tmp_path / "out/drift.json")["dimensions"]] == [0, 0, 0]


def test_neither_workers_nor_units_change_a_figure(two, tmp_path):
    tensormill.merge(two, tmp_path / "one", **QUIETLY)
    tensormill.merge(two, tmp_path / "two", unit_size=1, workers=2, no_report=True)
    for name in ("stats.json", "histogram.npy"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()
    third = statistics(tmp_path / "third", normal(9, dims=data.read_json(two[0] / "stats.json")["dims"]))
    one, two_ = (merged([tmp_path / name, third], tmp_path / f"again-{name}") for name in ("one", "two"))
    assert one == two_
