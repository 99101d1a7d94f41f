import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import tensormill
from tensormill.distributions import sparse_counts
from tensormill.steps.statistics import histogram, summary, tally
from tests.support import data, twins

SETS = ["hubert", "vae_vectors", "patch_tokens"]
DRAWS = {
    "normal": lambda r, shape: r.normal(size=shape) * 10,
    "heavy": lambda r, shape: r.standard_cauchy(shape),
    "narrow": lambda r, shape: -1.569 + r.normal(size=shape) / 1e4,
    "ties": lambda r, shape: r.integers(-2, 3, shape) * 1.0,
    "relu": lambda r, shape: np.maximum(r.normal(size=shape), 0),
    "any size": lambda r, shape: r.normal(size=shape) * 10.0 ** r.integers(-44, 37, shape),
    "holes": lambda r, shape: r.choice([np.nan, np.inf, -np.inf, -0.0, 1.5, -2.25], shape),
}


@settings(max_examples=120)
@given(
    dtype=st.sampled_from(
        ["float32", "float32", "float16", "bfloat16", "float64", "int64", "int16", "uint8", "int8", "bool"]
    ),
    draw=st.sampled_from(list(DRAWS)),
    lengths=st.lists(st.integers(0, 300), min_size=1, max_size=4).filter(any),
    dims=st.sampled_from([1, 2, 5, 17, 33]),
    axis=st.sampled_from([-1, 0, 1]),
    bins=st.sampled_from([1, 7, 4096, 70_000]),
    levels=st.lists(st.floats(0, 1), min_size=1, max_size=4),
    unit_size=st.sampled_from([20_000, 1 << 30]),
    seed=st.integers(0, 1000),
)
def test_generated_data(tmp_path_factory, dtype, draw, lengths, dims, axis, bins, levels, unit_size, seed):
    folder, random = tmp_path_factory.mktemp("case"), np.random.default_rng(seed)
    parts = [torch.from_numpy(DRAWS[draw](random, (2, length, dims))).to(getattr(torch, dtype)) for length in lengths]
    for index, part in enumerate(parts):
        moved = part.movedim(-1, axis)
        torch.save(moved.contiguous() if index % 2 else moved, folder / f"{index}.pt")
    options = {"axis": axis, "bins": bins, "quantiles": levels, "unit_size": unit_size}
    out = tensormill.stats(folder, folder / "out", **options, workers=1, no_report=True)
    twins.check_stats(out, torch.cat([part.reshape(-1, dims) for part in parts]).double())


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("bins", [2000, 70_000])
def test_pieces_runs_and_threads(tmp_path, monkeypatch, dtype, bins):
    """Every memory bound, shrunk until small data crosses it."""
    monkeypatch.setattr(tally, "_TABLE_BYTES", 200_000)
    monkeypatch.setattr(tally, "_MOST_ROWS", 5000)
    monkeypatch.setattr(tally, "_WAITING_ROWS", 1)
    monkeypatch.setattr(histogram, "_RUN_VALUES", 100)
    monkeypatch.setattr(tally, "_IN_MEMORY", 1000)
    monkeypatch.setattr(sparse_counts, "_MOST_MERGED_BYTES", 20_000)
    monkeypatch.setenv(summary.SHARE_VARIABLE, "1")
    rows = (1.5 + np.random.default_rng(0).normal(size=(9000, 43)) * np.resize([0.01, 3], 43)).astype(dtype)
    data.save_all(tmp_path / "in", np.split(rows, 3))
    twins.check_stats(tensormill.stats(tmp_path / "in", tmp_path / "out", bins=bins, workers=2, no_report=True), rows)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_batches_that_the_helper_thread_counts(tmp_path, monkeypatch, dtype):
    monkeypatch.setattr(tally, "_WAITING_ROWS", 1)
    monkeypatch.setattr(tally, "_MOST_ROWS", 5000)
    rows = np.random.default_rng(0).normal(size=(20_000, 43)).astype(dtype)
    data.save_all(tmp_path / "in", np.split(rows, 4))
    twins.check_stats(tensormill.stats(tmp_path / "in", tmp_path / "out", workers=1, no_report=True), rows)


def test_mixed_dtypes_and_single_rows(tmp_path):
    parts = [
        np.array([1, 2], np.uint8),
        np.array([[0.1, -7]]),
        np.array([[[3, 4]]], np.float16),
        np.array([True, False]),
    ]
    out = tensormill.stats(data.save_all(tmp_path / "in", parts), tmp_path / "out", axis=-1, workers=1, no_report=True)
    twins.check_stats(out, np.vstack([part.reshape(-1, 2) for part in parts]))


@pytest.mark.parametrize("name", SETS)
@pytest.mark.slow
def test_real_data_by_command_and_pipeline(real, tmp_path, cli, pipeline, name):
    small = {"unit_size": 270_000, "no_report": True, "fan_out": "always"}
    cli("stats", real / name, "--out", tmp_path / "command", "--workers", 1, "--unit-size", 270_000, "--no-report")
    twins.check_stats(tmp_path / "command", twins.real_rows(real, name))
    pipeline("statistics", input_uri=real / name, output_uri=tmp_path / "pipeline", workers=5, **small)
    assert data.contents(tmp_path / "pipeline") == data.contents(tmp_path / "command")


@pytest.mark.slow
def test_pipeline_from_bucket_to_bucket(tmp_path, bucket, pipeline):
    rows = np.random.default_rng(0).normal(size=(9000, 6)).astype(np.float32)
    folder = data.save_all(tmp_path / "in", np.split(rows, [8000, 8300, 8600]))
    tensormill.stats(folder, tmp_path / "out", unit_size=80_000, workers=1, no_report=True)
    pipeline(
        "statistics",
        input_uri=data.upload(folder, f"{bucket}/in"),
        output_uri=f"{bucket}/out",
        unit_size=80_000,
        workers=2,
        fan_out="always",
    )
    twins.check_stats(f"{bucket}/out", rows)
    assert data.contents(f"{bucket}/out") == data.contents(tmp_path / "out")
