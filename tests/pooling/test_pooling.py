import itertools
import math
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import tensormill
from tensormill import storage
from tensormill.formats import dtypes
from tensormill.formats.tensor import Tensor
from tensormill.steps.pooling import cpu, gpu, segments
from tensormill.steps.pooling.settings import PoolSettings
from tests.pooling.devices import DEVICES
from tests.support import data

GOLDEN = data.GOLDEN / "pooling"


def utterances(folder, split="train"):
    lengths = list(map(int, (folder / f"{split}.lengths").read_text().split()))
    return np.split(np.load(folder / f"{split}.npy"), np.cumsum(lengths)[:-1])


def pooled(source, out, **options):
    tensormill.pool(source, out, **{"workers": 1, "no_report": True, "device": "cpu"} | options)
    return utterances(out)


def twin(frames, rate, mode, reduce):
    if not len(frames):
        return frames
    target = math.ceil(len(frames) * rate)
    if mode == "adaptive":
        pool = torch.nn.functional.adaptive_avg_pool1d if reduce == "mean" else torch.nn.functional.adaptive_max_pool1d
        return pool(torch.from_numpy(frames).T[None], target)[0].T.numpy()
    width = math.ceil(len(frames) / target)
    target = len(frames) // width if mode == "remove extra" else target
    padded = np.pad(frames, ((0, len(frames) + width), (0, 0)), "edge")[: target * width]
    return getattr(np, reduce)(padded.reshape(target, width, frames.shape[1]), axis=1)


@pytest.mark.parametrize("where", DEVICES)
@pytest.mark.parametrize("name", sorted(path.name for path in GOLDEN.iterdir() if path.name != "input"))
def test_golden(tmp_path, cli, name, where):
    options = (
        ["--cluster-dir", GOLDEN / "input/clusters"] if name == "clusters" else ["--subsample-rate", name.split("-")[1]]
    )
    options += ["--windows", "uniform", "--unit-size", 900, "--workers", 1, "--no-report"]
    if name.endswith("extra"):
        options.append("--remove-extra")
    cli("pool", GOLDEN / "input", "--split", "train", "--save-dir", tmp_path, "--device", where, *options)
    assert (tmp_path / "train.lengths").read_text() == (GOLDEN / name / "train.lengths").read_text()
    assert (tmp_path / "train.tsv").read_bytes() == (GOLDEN / "input/train.tsv").read_bytes()
    np.testing.assert_allclose(
        np.load(tmp_path / "train.npy"), np.load(GOLDEN / name / "train.npy"), rtol=0, atol=1e-6, strict=True
    )
    manifest = data.read_json(tmp_path / "train.manifest.json")
    assert manifest["device"] == where
    assert manifest["device_names"] == ["cpu" if where == "cpu" else torch.cuda.get_device_name()]


@pytest.mark.parametrize("rate", [0.25, 0.3, 0.5])
def test_short_windows_give_fairseqs_very_bits(tmp_path, rate):
    pooled(GOLDEN / "input", tmp_path, subsample_rate=rate, windows="uniform")
    assert np.load(tmp_path / "train.npy").tobytes() == np.load(GOLDEN / f"rate-{rate}/train.npy").tobytes()


@settings(max_examples=80)
@given(
    lengths=st.lists(st.integers(0, 120), min_size=1, max_size=6),
    rate=st.sampled_from([0.5, 0.25, 0.3, 1.0]) | st.floats(0.001, 1),
    mode=st.sampled_from(["pad", "remove extra", "adaptive"]),
    reduce=st.sampled_from(["mean", "max"]),
    dtype=st.sampled_from([np.float32, np.float16, np.float64]),
)
def test_generated_utterances(tmp_path_factory, lengths, rate, mode, reduce, dtype):
    folder = data.speech(tmp_path_factory.mktemp("case"), lengths, dtype=dtype)
    options = {"remove_extra": mode == "remove extra", "windows": "adaptive" if mode == "adaptive" else "uniform"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(storage.Source, "chunk_bytes", 200)  # Batches then end within utterances.
        found = pooled(folder, folder / "out", subsample_rate=rate, reduce=reduce, unit_size=2000, **options)
    for ours, frames in zip(found, utterances(folder), strict=True):
        expected = twin(frames.astype(float), rate, mode, reduce)
        assert (ours.dtype, ours.shape) == (dtype, expected.shape)
        np.testing.assert_allclose(
            ours, expected, rtol=np.finfo(dtype).eps, atol=1e-12 if dtype is np.float64 else 1e-4
        )


def test_the_documented_examples(tmp_path, cli):
    folder = data.speech(tmp_path / "in", [5, 0, 100])
    np.save(folder / "train.npy", np.arange(105, dtype=np.float32)[:, None])
    assert [part.ravel().tolist() for part in pooled(folder, tmp_path / "a")[:2]] == [[0.5, 2.5, 4], []]
    ran = cli(
        "pool", folder, "--split", "train", "--out", tmp_path / "b", "--subsample-rate", 0.3, "--windows", "uniform"
    )
    assert "5 output frames are pure padding" in ran.err
    assert "2 utterances under 3 frames, 1 of them empty" in ran.err
    assert "2 utterances under 3 frames" in (tmp_path / "b/train.report.html").read_text()


@pytest.mark.parametrize(
    ("rate", "mode"),
    [(0.75, "adaptive"), (0.3, "adaptive"), (0.333, "adaptive"), (1 / 3, "pad"), (0.5, "pad"), (0.1, "pad")],
)
def test_default_windows_are_uniform_only_at_one_in_k(tmp_path, rate, mode):
    folder = data.speech(tmp_path / "in", [100, 0, 47, 13])
    for ours, frames in zip(pooled(folder, tmp_path / "out", subsample_rate=rate), utterances(folder), strict=True):
        np.testing.assert_allclose(ours, twin(frames, rate, mode, "mean"), atol=1e-5)
    assert "distort" not in str(data.read_json(tmp_path / "out/train.manifest.json")["warnings"])


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (-np.inf, "Inf")])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_nan_and_inf_are_refused_on_both_paths(tmp_path, monkeypatch, value, name, dtype):
    folder = data.speech(tmp_path / "in", [30, 30], dtype=dtype)
    frames = np.load(folder / "train.npy")
    frames[51, 2] = value
    np.save(folder / "train.npy", frames)
    message = rf"train\.npy: {name} at position \[51, 2\]"
    with pytest.raises(tensormill.DataError, match=message):
        pooled(folder, tmp_path / "out", reduce="max", unit_size=100)
    assert not (tmp_path / "out/train.npy").exists()
    monkeypatch.setattr(gpu, "BATCH_BYTES", 100)
    windows = segments.windows(np.array([30]), PoolSettings.checked(input="in", out="out"))
    with pytest.raises(tensormill.DataError, match=message):
        list(gpu.TorchPooler(Tensor.of("train.npy", frames), 30, "max", "cpu").pool([windows]))


def test_sums_are_wider_than_float16(tmp_path):
    np.save(data.speech(tmp_path / "in", [4]) / "train.npy", np.full((4, 2), 60_000, np.float16))
    assert pooled(tmp_path / "in", tmp_path / "out")[0].tolist() == [[60_000] * 2] * 2


def test_merging_then_pooling_equals_the_chain(tmp_path):
    both = pooled(
        GOLDEN / "input", tmp_path / "both", cluster_dir=GOLDEN / "input/clusters", subsample_rate=0.5, unit_size=700
    )
    for ours, merged in zip(both, utterances(GOLDEN / "clusters"), strict=True):
        np.testing.assert_allclose(ours, twin(merged, 0.5, "pad", "mean"), atol=1e-6)


def torch_case(dtype=torch.float32, **options):
    lengths, random = np.array([0, 7, 130, 1, 64]), np.random.default_rng(0)
    frames = dtypes.from_torch((torch.from_numpy(random.normal(size=(lengths.sum(), 5))) * 20).to(dtype))
    starts = [np.flatnonzero(np.diff(random.integers(0, 2, n), prepend=-1)) for n in lengths]
    chosen = PoolSettings.checked(input="in", out="out", split="train", subsample_rate=0.3, **options)
    return frames, [segments.runs(lengths, starts), segments.windows(np.array(list(map(len, starts))), chosen)]


@pytest.mark.parametrize("where", DEVICES)
@pytest.mark.parametrize(
    "dtype", [torch.float32, torch.float16, torch.bfloat16, torch.float64, torch.int16, torch.bool]
)
def test_the_torch_path_equals_the_cpu_path(monkeypatch, where, dtype):
    monkeypatch.setattr(gpu, "BATCH_BYTES", 400)
    for windows, reduce in itertools.product(("uniform", "adaptive"), ("mean", "max")):
        frames, reductions = torch_case(dtype, windows=windows)
        expected = cpu.reduce_batch(frames, segments.batch(reductions, 0, len(reductions[-1].starts)), reduce)
        blocks = list(gpu.TorchPooler(Tensor.of("x", frames), 0, reduce, where).pool(reductions))
        assert len(blocks) > 3
        assert np.concatenate(blocks).tobytes() == expected.tobytes()


@pytest.mark.parametrize("room", [40, 0])
def test_running_out_of_gpu_memory_shrinks_the_batch(monkeypatch, room):
    frames, reductions = torch_case()
    expected, reduce = (
        list(gpu.TorchPooler(Tensor.of("x", frames), 0, "mean", "cpu").pool(reductions)),
        gpu.reduce_segments,
    )

    def cramped(batch, *rest):
        if len(batch) > room:
            raise torch.OutOfMemoryError
        return reduce(batch, *rest)

    monkeypatch.setattr(gpu, "reduce_segments", cramped)
    blocks = gpu.TorchPooler(Tensor.of("x", frames), 0, "mean", "cpu").pool(reductions)
    if room:
        assert np.array_equal(np.concatenate(list(blocks)), np.concatenate(expected))
    else:
        with pytest.raises(tensormill.TransientError, match="no room"):
            list(blocks)


def test_hubert_parts(tmp_path):
    whole = data.speech(tmp_path / "whole", [3, 4, 5, 6, 7, 8, 9, 2, 1, 3, 4])
    (parts := tmp_path / "parts").mkdir()
    for rank, frames in enumerate(utterances(whole)):
        np.save(parts / f"train_{rank}_11.npy", np.asfortranarray(frames))
        (parts / f"train_{rank}_11.len").write_text(f"{len(frames)}\n")
    shutil.copy(whole / "train.tsv", parts)
    pooled(whole, tmp_path / "a")
    pooled(parts, tmp_path / "b")
    assert data.contents(tmp_path / "a") == data.contents(tmp_path / "b")
    (parts / "train_4_11.npy").unlink()
    with pytest.raises(tensormill.DataError, match=r"train_4_11\.npy: this part is missing"):
        pooled(parts, tmp_path / "c")
    (parts / "train_0_11.npy").rename(parts / "train_11_11.npy")
    with pytest.raises(tensormill.DataError, match=r"train_11_11\.npy: parts are numbered from 0 to 10"):
        pooled(parts, tmp_path / "c")


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text + "\n \n",
        lambda text: " " + text.replace(" ", " \t").replace("\n", " \n").rstrip(),
        lambda text: "\n".join(" ".join(f"{float(word):.18e}" for word in line.split()) for line in text.splitlines()),
    ],
)
def test_text_as_people_save_it(tmp_path, resave):
    folder = shutil.copytree(GOLDEN / "input", tmp_path / "in")
    for path in (folder / "train.lengths", folder / "clusters/train.src"):
        path.write_bytes(resave(path.read_text()).encode())
    pooled(folder, tmp_path / "out", cluster_dir=folder / "clusters", unit_size=500)
    np.testing.assert_allclose(np.load(tmp_path / "out/train.npy"), np.load(GOLDEN / "clusters/train.npy"), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("train.lengths", "2\n0\n2\n", "train.lengths: the lengths add up to 4 frames, but train.npy has 5"),
        ("train.lengths", "2\n-1\n4\n", "train.lengths: line 2: '-1' is not a whole number"),
        ("train.lengths", "2.5\n0\n2.5\n", "train.lengths: line 1: '2.5'"),
        ("train.lengths", "2\n\n3\n", "train.lengths: line 2 is blank"),
        ("train.lengths", "2\n0\n3\n".encode("utf-16"), "UTF-16"),
        ("train.tsv", "a\t1\nb\t1\nc\t1\n", "train.tsv: it has 3 lines, but needs 4"),
        ("train.wrd", "A\nB\nC\nD\n", "train.wrd: it has 4 lines, but needs 3"),
        ("train.src", "1 1\n\n1 2\n", "train.src: line 3 has 2 cluster ids, but its utterance has 3"),
        ("train.src", "1 1\n", "train.src: it ends after line"),
        ("train.src", "1 1\n\n1 2 3\n4\n", "train.src: line 4 is beyond"),
        ("train.src", "1 x\n\n1 2 3\n", "train.src: line 1: 'x'"),
    ],
)
def test_disagreements_stop_it_before_any_write(tmp_path, cli, name, content, message):
    folder = data.speech(data.speech(tmp_path / "in", [2, 0, 3]), [1], split="valid")
    (folder / "valid.src").write_text("7\n")
    (folder / "train.src").write_text("1 1\n\n1 2 3\n")
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    ran = cli("pool", folder, "--split", "valid,train", "--cluster-dir", folder, "--out", tmp_path / "out", expect=65)
    assert message in ran.err
    assert not (tmp_path / "out").exists()


def test_stale_sidecars_go(tmp_path):
    folder, out = data.speech(tmp_path / "in", [2, 3]), tmp_path / "out"
    (folder / "train.wrd").write_text("A\n\n")
    pooled(folder, out)
    assert (out / "train.wrd").read_text() == "A\n\n"
    (folder / "train.wrd").unlink()
    pooled(folder, out)
    assert not (out / "train.wrd").exists()


def test_every_dictionary_is_kept(tmp_path):
    folder, names = data.speech(tmp_path / "in", [2]), ["dict.txt", "dict.phn.txt", "dict.ltr.txt", "dict.km.txt"]
    for name in names:
        (folder / name).write_text(f"{name} 1\n")
    pooled(folder, tmp_path / "out")
    assert [(tmp_path / "out" / name).read_text() for name in names] == [f"{name} 1\n" for name in names]


def test_another_splits_dictionary_changes_only_together_with_that_split(tmp_path):
    folder, out = data.speech(data.speech(tmp_path / "in", [2, 3]), [4], split="valid"), tmp_path / "out"
    (folder / "dict.ltr.txt").write_text("a 1\n")
    pooled(folder, out)
    pooled(folder, out, split="valid")
    before = data.contents(out)
    (folder / "dict.ltr.txt").write_text("b 22\n")
    with pytest.raises(tensormill.UsageError, match=r"dict\.ltr\.txt: the split 'valid' uses this dictionary"):
        pooled(folder, out)
    assert data.contents(out) == before
    pooled(folder, out, split="train,valid")
    assert {path.name for path in out.glob("*.json")} == {"train.manifest.json", "valid.manifest.json"}
    assert (out / "dict.ltr.txt").read_text() == "b 22\n"


@pytest.mark.parametrize(
    "options",
    [
        ("--subsample-rate", 0),
        ("--subsample-rate", 1.5),
        ("--remove-extra", "--windows", "adaptive"),
        ("--remove-extra", "--subsample-rate", 0.75),
    ],
)
def test_wrong_usage(tmp_path, cli, options):
    assert options[0] in cli("pool", GOLDEN / "input", "--split", "train", "--out", tmp_path, *options, expect=2).err


@pytest.mark.slow
def test_real_speech_by_command_and_pipeline(real, tmp_path, pipeline, bucket):
    options = {"split": "train,valid", "subsample_rate": 0.5, "no_report": True}
    pooled(real / "speech", tmp_path / "command", cluster_dir=real / "speech/CLUS32", **options)
    places = [(real / "speech", tmp_path / "1", 1), (real / "speech", tmp_path / "3", 3)]
    for source, out, count in [*places, (data.upload(real / "speech", f"{bucket}/in"), f"{bucket}/out", 2)]:
        pipeline(
            "pooling",
            input_uri=source,
            output_uri=out,
            cluster_dir=f"{source}/CLUS32",
            use_gpu=False,
            workers=count,
            fan_out="always",
            unit_size=10**6,
            **options,
        )
        assert data.contents(out) == data.contents(tmp_path / "command")


def test_a_joined_array_must_agree_with_its_parts(tmp_path):
    folder = data.speech(tmp_path / "in", [4, 6])
    parts = utterances(folder)
    for rank, frames in enumerate(parts):
        np.save(folder / f"train_{rank}_2.npy", frames)
        (folder / f"train_{rank}_2.len").write_text(f"{len(frames)}\n")
    assert list(map(len, pooled(folder, tmp_path / "out"))) == [2, 3]
    np.save(folder / "train_1_2.npy", -parts[1])
    with pytest.raises(tensormill.DataError, match=r"train\.npy: it differs from its 2 numbered parts"):
        pooled(folder, tmp_path / "out")


def test_parts_beside_a_whole_split_are_named(tmp_path, cli):
    source = data.speech(tmp_path / "in", [4, 4])
    np.save(source / "train_0_1.npy", np.ones((3, 4), np.float32))
    ran = cli("pool", source, "--out", tmp_path / "out", "--device", "cpu", "--no-report")
    assert "Not read: 1 numbered part such as train_0_1.npy" in ran.err
