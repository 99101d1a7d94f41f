"""Large integers, long windows and huge floats, on both paths, against exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import tensormill
from tensormill.formats import dtypes
from tensormill.formats.tensor import Tensor
from tensormill.steps.pooling import cpu, segments
from tensormill.steps.pooling.gpu import TorchPooler
from tensormill.steps.pooling.settings import PoolSettings
from tests.pooling.devices import DEVICES
from tests.support import data

INTEGERS = st.sampled_from(["i8", "u8", "i8", "u8", "i4", "u4", "i2", "u2", "i1", "u1", "?"])


def on_both_paths(frames, lengths, rate, reduce, where):
    chosen = PoolSettings.checked(input="in", out="out", subsample_rate=rate, windows="uniform")
    windows = [segments.windows(np.array(lengths), chosen)]
    on_cpu = cpu.reduce_batch(frames, segments.batch(windows, 0, len(windows[0].starts)), reduce)
    by_torch = np.concatenate(list(TorchPooler(Tensor.of("x", frames), 0, reduce, where).pool(windows)))
    assert on_cpu.dtype == by_torch.dtype == frames.dtype
    assert on_cpu.tobytes() == by_torch.tobytes()
    return on_cpu


@pytest.mark.parametrize("where", DEVICES)
@settings(max_examples=100)
@given(frames=arrays(INTEGERS, st.tuples(st.integers(1, 12), st.just(2))), rate=st.sampled_from([0.5, 0.25, 0.01]))
def test_integers_are_exact(where, frames, rate):
    count = int(np.ceil(len(frames) * rate))
    width = -(-len(frames) // count)
    padded = np.pad(frames, ((0, count * width - len(frames)), (0, 0)), "edge")
    windows = padded.reshape(count, width, 2).transpose(0, 2, 1).tolist()
    means = [[round(Fraction(sum(values), width)) for values in window] for window in windows]
    maxima = [list(map(max, window)) for window in windows]
    assert on_both_paths(frames, [len(frames)], rate, "mean", where).tolist() == means
    assert on_both_paths(frames, [len(frames)], rate, "max", where).tolist() == maxima


@pytest.mark.parametrize(
    ("dtype", "top"), [("<i8", 2**53 + 3), ("<i8", 2**63 - 1), (">u8", 2**64 - 1), ("i8", 2 - 2**63)]
)
def test_the_largest_integers_through_the_command(tmp_path, cli, dtype, top):
    np.save(data.speech(tmp_path / "in", [3]) / "train.npy", np.array([[top - 2], [top], [top]], dtype))
    for reduce, expected in (("max", [[top], [top]]), ("mean", [[top - 1], [top]])):
        cli("pool", tmp_path / "in", "--out", tmp_path / reduce, "--reduce", reduce, "--device", "cpu", "--no-report")
        assert np.load(tmp_path / reduce / "train.npy").tolist() == expected


@pytest.mark.parametrize("where", DEVICES)
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_a_mean_over_a_million_frames(where, dtype):
    lengths = [10**6, 33, 2]
    values = np.random.default_rng(0).normal([0.1, 300], [0, 1], (sum(lengths), 2)).astype(np.float32)
    frames = dtypes.narrow(values, dtypes.named(dtype))
    utterances = np.split(dtypes.widen(frames).astype(np.float64), np.cumsum(lengths)[:-1])
    expected = dtypes.narrow(np.array([part.mean(0) for part in utterances], np.float32), frames.dtype)
    found = on_both_paths(frames, lengths, 1e-7, "mean", where)
    np.testing.assert_array_equal(dtypes.widen(found), dtypes.widen(expected))


def test_a_long_run_of_one_cluster(tmp_path):
    np.save(data.speech(tmp_path / "in", [10**6]) / "train.npy", np.full((10**6, 1), 0.1, np.float32))
    (tmp_path / "in/train.src").write_text("7 " * 10**6)
    tensormill.pool(tmp_path / "in", tmp_path / "out", cluster_dir=tmp_path / "in", device="cpu", no_report=True)
    assert np.load(tmp_path / "out/train.npy").tolist() == [[np.float32(0.1)]]


@pytest.mark.parametrize("where", DEVICES)
@pytest.mark.parametrize("length", [2, 3])
def test_a_sum_beyond_float32_still_gives_its_mean(where, length):
    frames = np.tile(np.array([np.finfo(np.float32).min, 3e38, 1], np.float32), (length, 1))
    np.testing.assert_array_equal(on_both_paths(frames, [length], 0.01, "mean", where), frames[:1])
