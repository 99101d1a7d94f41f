"""Views: the rows that a model sees, against plain numpy."""

import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tensormill
from tensormill.distributions import stats_folder
from tensormill.distributions.view import View
from tensormill.formats.tensor import Tensor
from tensormill.steps.statistics import views
from tensormill.steps.statistics.features import Feature
from tests.statistics import robots
from tests.statistics.robots import STATE
from tests.support import data, mixed
from tests.support.mixed import check, noise, rows_of

EPISODES = robots.episodes()
HIDDEN = [noise(6, 4, seed=n) for n in range(3)]
MASKS = [np.array(mask) for mask in ([1, 1, 1, 0, 0, 0], [0, 0, 1, 1, 1, 1], [1] * 6)]
TOKENS = [hidden[mask != 0] for hidden, mask in zip(HIDDEN, MASKS, strict=True)]


def in_order(rows):
    return rows[np.lexsort(rows.T)]


def viewed(view, arrays, channels, block_bytes, *, is_batch, **more):
    values = arrays["x"]
    feature = Feature("x", "x", {}, -1, False, values.shape[channels], values.ndim, [], None, [], False, view, **more)
    lazy = {name: Tensor.of(name, array) for name, array in arrays.items()}
    return views.rows(feature, lazy["x"], channels, lazy, block_bytes, is_batch=is_batch)


@settings(max_examples=300)
@given(st.data())
def test_any_view_in_any_blocks_gives_numpys_rows(given):
    def number(low, high):
        return given.draw(st.integers(low, high))

    def chance():
        return given.draw(st.booleans())

    random = np.random.default_rng(number(0, 99))
    shape = batch, layers, _, width = number(1, 3), number(1, 2), number(1, 12), number(1, 4)
    values = random.normal(size=shape).astype(given.draw(st.sampled_from(["f2", "f4", "f8"])))
    state, mask = random.normal(size=(*shape[:3], width + 1)).astype("f4"), random.random(shape[::2]) < 0.7
    dims = tuple(sorted(given.draw(st.sets(st.integers(0, width - 1)))))
    view = View(None, "mask" if chance() else None, number(0, 3), number(1, 6), "state" if dims else None, dims)
    view = View(**vars(view) | {"by_step": bool(dims) and chance()})
    expected, samples = [], set()
    for sample, layer in np.ndindex(batch, layers):
        kept = np.flatnonzero(mask[sample] | (view.mask is None))[view.skip_rows :]
        actions = values[sample, layer, kept].astype(np.result_type(values, np.float32))
        chunks = robots.chunks(actions, view.horizon, state[sample, layer, kept], dims)
        whole = chunks[: max(0, len(kept) - view.horizon + 1)].reshape(-1, view.horizon * width)
        expected.append(whole if view.by_step else chunks.reshape(-1, width))
        samples |= {sample} if len(expected[-1]) else set()
    channels = number(2, 3)
    arrays = {"x": np.moveaxis(values, 3, channels), "state": np.moveaxis(state, 3, channels), "mask": mask}
    along = 1 - channels
    axes = {"sequence_axis": along, "mask_axes": (-4, along)}
    blocks = list(viewed(view, arrays, channels, number(1, 600), is_batch=True, **axes))
    found = np.vstack([expected[0][:0], *(rows for rows, _ in blocks)])
    assert np.array_equal(in_order(found), in_order(np.vstack(expected)))
    assert sum(begun for _, begun in blocks) == len(samples)


def test_the_chunks_of_a_long_episode_never_exist_at_once():
    arrays = {"x": noise(100_000, 4), "state": noise(100_000, 4, seed=1)}
    view = View(horizon=100, relative_to="state", relative_dims=(0, 1))
    tracemalloc.start()
    size = sum(rows.nbytes for rows, _ in viewed(view, arrays, 1, 1 << 18, is_batch=False, sequence_axis=0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == 100 * arrays["x"].nbytes > 16 * peak


@settings(max_examples=6)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=4), st.integers(1, 6), st.integers(1, 3), st.integers(1, 4))
def test_chunks_stay_within_their_episodes(tmp_path_factory, lengths, horizon, per_file, units):
    folder, recorded = tmp_path_factory.mktemp("robot"), robots.episodes(lengths)
    robots.write(folder / "in", recorded, per_file)
    options = {"horizon": horizon, "relative_to": "state", "relative_dims": [0, 2], "unit_size": 4000 // units}
    tensormill.stats(folder / "in", folder / "out", workers=1, bins=8, no_report=True, **options)
    features = data.read_json(folder / "out/stats.json")["features"]
    check(features["action"], robots.chunk_rows(recorded, horizon, [0, 2]))
    check(features[STATE], rows_of([episode[STATE] for episode in recorded]))
    assert {(own["sample"], own["samples"]) for own in features.values()} == {("episode", len(lengths))}


def _demos():
    return {f"data/demo_{n}/{key}": own[name] for n, own in enumerate(EPISODES) for key, name in KEYS.items()}


KEYS = {"obs/qpos": STATE, "actions": "action"}
ROBOT_LAYOUTS = {
    "files": lambda: {f"{n}.hdf5": {key: own[name] for key, name in KEYS.items()} for n, own in enumerate(EPISODES)},
    "groups": lambda: {"all.hdf5": _demos()},
    "parts": lambda: {
        f"{key[-4:]}/{n}.npz": {key[-7:].split("/")[-1]: own[name]}
        for n, own in enumerate(EPISODES)
        for key, name in KEYS.items()
    },
    "table": lambda: {
        "all.parquet": {key.split("/")[-1]: rows_of([own[name] for own in EPISODES]) for key, name in KEYS.items()}
        | {"episode_index": np.repeat(range(4), [len(own[STATE]) for own in EPISODES])}
    },
}


@pytest.mark.parametrize("layout", ROBOT_LAYOUTS)
def test_episodes_in_other_layouts_give_the_same_chunks(tmp_path, count, layout):
    mixed.write(tmp_path / "in", ROBOT_LAYOUTS[layout]())
    stats, said = count("--key", "*actions", "--horizon", 4, "--relative-to", "qpos")
    check(stats, robots.chunk_rows(EPISODES, 4, range(3)))
    assert (stats["samples"], stats["view"]["horizon"], stats["view"]["relative_dims"]) == (4, 4, [0, 1, 2])
    assert "with --horizon 4 --relative-to" in said


def _pairs(make):
    return {
        name: content
        for n, pair in enumerate(zip(HIDDEN, MASKS, strict=True))
        for name, content in make(n, *pair).items()
    }


ACTIVATIONS = {
    "files": lambda: _pairs(lambda n, x, mask: {f"{n}.npz": {"hidden": x, "attention_mask": mask}}),
    "batches of one": lambda: _pairs(
        lambda n, x, mask: {f"{n}.npz": {"hidden": x[None], "attention_mask": mask[None]}}
    ),
    "parts": lambda: _pairs(lambda n, x, mask: {f"hidden/{n}.npy": x, f"attention_mask/{n}.npy": mask}),
    "one batch": lambda: {"0.npz": {"hidden": np.stack(HIDDEN), "attention_mask": np.stack(MASKS) != 0}},
    "table": lambda: {"0.parquet": {"hidden": np.stack(HIDDEN), "attention_mask": np.stack(MASKS)}},
    "ragged": lambda: {
        "0.parquet": {
            "hidden": [x[:length].tolist() for x, length in zip(HIDDEN, (4, 6, 6), strict=True)],
            "attention_mask": [mask[:length].tolist() for mask, length in zip(MASKS, (4, 6, 6), strict=True)],
        }
    },
}


@pytest.mark.parametrize("layout", ACTIVATIONS)
def test_padding_is_left_out_by_default_and_the_first_token_on_request(tmp_path, count, layout):
    mixed.write(tmp_path / "in", ACTIVATIONS[layout]())
    stats, said = count("--axis", -1)
    check(stats, np.vstack(TOKENS))
    assert stats["view"] == {"mask": "attention_mask"}
    assert "--mask none" in said
    check(count("--axis", -1, "--skip-rows", 1).stats, np.vstack([tokens[1:] for tokens in TOKENS]))


def test_a_mask_covers_every_layer_and_no_pooled_vector(tmp_path, count):
    layered = _pairs(lambda n, x, mask: {f"{n}.npz": {"x": np.stack([x, -x]), "pooled": x[0], "attention_mask": mask}})
    mixed.write(tmp_path / "in", layered)
    features = count("--key", "x,pooled", "--axis", -1).stats["features"]
    check(features["x"], np.vstack([*TOKENS, -np.vstack(TOKENS)]))
    assert (features["pooled"]["rows"], features["pooled"]["view"]) == (3, None)
    assert count("--key", "x", "--axis", -1, "--mask", "none").stats["rows"] == 36


def test_a_text_mask_is_not_laid_over_a_picture_of_its_length(tmp_path, count):
    mixed.write(tmp_path / "in", _pairs(lambda n, x, mask: {f"{n}.npz": {"x": noise(4, 8, 6), "attention_mask": mask}}))
    assert count("--axis", 0).stats["view"] is None


def test_a_file_whose_mask_does_not_fit_is_bad(tmp_path, count, refusal):
    mixed.write(
        tmp_path / "in", ACTIVATIONS["files"]() | {"3.npz": {"hidden": HIDDEN[0], "attention_mask": MASKS[0][:5]}}
    )
    assert "3.npz: the mask 'attention_mask' of shape [5] does not fit" in refusal(code=65)
    check(count("--on-bad", "skip").stats, np.vstack(TOKENS))


def test_a_changed_or_missing_mask_file_is_noticed(tmp_path, count, refusal):
    mixed.write(tmp_path / "in", ACTIVATIONS["parts"]())
    count()
    np.save(tmp_path / "in/attention_mask/0.npy", np.ones(6, int))
    check(count().stats, np.vstack([HIDDEN[0], *TOKENS[1:]]))
    (tmp_path / "in/attention_mask/0.npy").write_bytes(b"")
    assert "hidden/0.npy: it needs" in refusal(code=65)
    check(count("--on-bad", "skip").stats, np.vstack(TOKENS[1:]))


def test_each_utterance_loses_its_first_rows(tmp_path, count):
    data.speech(tmp_path / "in", [5, 0, 1, 8])
    frames = np.load(tmp_path / "in/train.npy")
    assert (count().stats["sample"], count().stats["samples"]) == ("utterance", 3)
    stats = count("--skip-rows", 2, "--unit-size", 64).stats
    check(stats, np.vstack([frames[2:5], frames[8:]]))
    assert (stats["samples"], stats["files"]) == (2, 1)


def figures_of(norms):
    return pytest.approx({"mean": norms.mean(), "std": norms.std(), "min": norms.min(), "max": norms.max()}, rel=1e-12)


def test_row_norms_and_samples_are_kept_by_reruns_and_merges(tmp_path, count, cli):
    arrays = [noise(5 + n, 4).astype(np.float16) for n in range(4)]
    norms = np.linalg.norm(np.vstack(arrays).astype(float), axis=1)
    mixed.write(tmp_path / "in", {"0.npy": arrays[0], "1.npy": arrays[1]})
    count()
    assert count("--row-norms").stats["row_norm"] == figures_of(norms[:11])
    mixed.write(tmp_path / "in", {"2.npy": arrays[2]})
    stats, said = count("--row-norms")
    assert (stats["row_norm"], stats["samples"], "read 1 new file" in said) == (figures_of(norms[:18]), 3, True)
    mixed.write(tmp_path / "more", {"3.npy": arrays[3]})
    cli("stats", tmp_path / "more", "--row-norms", "--out", tmp_path / "other", "--workers", 1, "--no-report")
    cli("merge", tmp_path / "out", tmp_path / "other", "--out", tmp_path / "both", "--workers", 1, "--no-report")
    merged = data.read_json(tmp_path / "both/stats.json")
    assert (merged["row_norm"], merged["sample"], merged["samples"]) == (figures_of(norms), "file", 4)
    spread = stats_folder.locate(str(tmp_path / "both")).features()[0].sample_spread
    assert spread.std == pytest.approx(np.std([array.astype(float).mean(0) for array in arrays], axis=0))
    assert spread.rows == pytest.approx(6.5)


@pytest.mark.parametrize("options", [(), ("--mask", "none", "--skip-rows", 1)])
def test_the_spread_is_that_of_the_episodes_means(tmp_path, count, options):
    recorded = robots.episodes([4, 6, 12, 5])
    robots.write(tmp_path / "in", recorded, per_file=3)
    count("--key", "action", *options)
    means = [episode["action"][len(options) // 4 :].astype(float).mean(0) for episode in recorded]
    assert stats_folder.locate(str(tmp_path / "out")).features()[0].sample_spread.std == pytest.approx(np.std(means, 0))


def test_counts_are_reused_only_under_the_same_view(tmp_path, count, cli):
    options = ["--key", "action", "--horizon", 3]
    robots.write(tmp_path / "in", EPISODES[:3])
    count(*options)
    robots.write(tmp_path / "in", EPISODES)
    stats, said = count(*options)
    check(stats, robots.chunk_rows(EPISODES, 3))
    assert (stats["samples"], "Reused the earlier counts of 3 files" in said) == (4, True)
    cli("merge", tmp_path / "out", "--out", tmp_path / "copy", "--workers", 1, "--no-report")
    for more, dims in ((["--relative-to", STATE], [0, 1, 2]), (["--relative-to", STATE, "--relative-dims", "1"], [1])):
        stats, said = count(*options, *more)
        check(stats, robots.chunk_rows(EPISODES, 3, dims))
        assert "not reused" in said
    said = cli("merge", tmp_path / "copy", tmp_path / "out", "--out", tmp_path / "both", expect=2).err
    assert f"with --horizon 3 --relative-to {STATE} --relative-dims 1, but with --horizon 3 in" in said


def transform(tmp_path, body):
    (tmp_path / "change.py").write_text(f"import numpy as np\n\ndef change(sample):\n    {body}\n")
    return "--transform", f"{tmp_path}/change.py:change"


def test_a_transform_comes_first_and_its_source_is_part_of_the_view(tmp_path, count):
    robots.write(tmp_path / "in", EPISODES, per_file=3)
    for factor in (2, 4):
        body = f"sample['action'] *= {factor}; return {{'actions': sample['action'], 'state': -sample['{STATE}']}}"
        features = count(*transform(tmp_path, body), "--horizon", 3, "--relative-to", "state").stats["features"]
        changed = [{"action": own["action"] * factor, STATE: -own[STATE]} for own in EPISODES]
        check(features["actions"], robots.chunk_rows(changed, 3, range(3)))
        check(features["state"], rows_of([own[STATE] for own in changed]))
        assert features["state"]["view"]["transform"].startswith("change@")


@pytest.mark.slow
def test_the_number_of_workers_changes_no_byte_under_a_view(tmp_path, cli):
    mixed.write(tmp_path / "in", ACTIVATIONS["parts"]())
    options = [*transform(tmp_path, "return sample"), "--skip-rows", 1, "--row-norms", "--unit-size", 1, "--no-report"]
    for workers in (1, 2):
        cli("stats", tmp_path / "in", *options, "--workers", workers, "--out", tmp_path / str(workers))
    check(data.read_json(tmp_path / "2/stats.json"), np.vstack([tokens[1:] for tokens in TOKENS]))
    for name in ("stats.json", "state.bin", "histogram.npy"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()


@pytest.mark.parametrize("layout", ["files", "parts", "ragged"])
def test_a_transform_gets_whole_samples_and_may_pass_the_mask_on(tmp_path, count, layout):
    mixed.write(tmp_path / "in", ACTIVATIONS[layout]())
    stats = count(*transform(tmp_path, "return sample | {'hidden': sample['hidden'][:, :2] * 2}")).stats
    check(stats, np.vstack(TOKENS)[:, :2] * 2)
    pooled = "return {'last': sample['hidden'][sample['attention_mask'] != 0][-1], 'name': 'text'}"
    stats = count(*transform(tmp_path, pooled)).stats
    check(stats, [tokens[-1] for tokens in TOKENS])
    assert (stats["name"], stats["samples"]) == ("last", 3)


def test_a_large_array_is_read_only_if_the_transform_asks(tmp_path, count, refusal, monkeypatch):
    monkeypatch.setattr("tensormill.steps.statistics.samples.BLOCK_BYTES", 100)
    monkeypatch.setattr("tensormill.formats.limits.TRANSFORMED_BYTES", 1000)
    mixed.write(
        tmp_path / "in", {f"{n}.hdf5": {"x": HIDDEN[n], "camera": np.ones((6, 9, 9, 3), "u1")} for n in range(3)}
    )
    check(count(*transform(tmp_path, "sample['x'] += 1; return sample"), "--key", "x").stats, np.vstack(HIDDEN) + 1)
    assert "'camera' has 1,458 bytes in one sample" in refusal(*transform(tmp_path, "return {**sample}"), code=65)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return {'x': sample['typo']}", "failed on 0.npz, whose fields are hidden, attention_mask. KeyError: 'typo'"),
        ("return {'x': np.random.rand(3, 4)}", "gives two results for one sample"),
        ("return sample['hidden']", "must return a dict of arrays, not ndarray"),
        ("return {'x': 'text'}", "returned no numeric array"),
        ("raise SystemExit(0)", "SystemExit(0)"),
    ],
)
def test_a_faulty_transform_is_refused_at_once(tmp_path, refusal, body, message):
    mixed.write(tmp_path / "in", ACTIVATIONS["files"]())
    assert message in refusal(*transform(tmp_path, body))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--key a --relative-dims 0", "--relative-dims needs --relative-to"),
        ("--key a --relative-to b --relative-dims 2-1", "'2-1' is no dimension or range"),
        ("--key a --relative-to b --relative-dims 0-3", "--relative-dims has 3, but 'a' ends at 2"),
        ("--key a --relative-to b", "Their shapes are [6, 4] and [6, 3]"),
        ("--key a --relative-to z", "--relative-to 'z' names no one field"),
        ("--key a,b --horizon 2", "Give one of them the --name actions"),
        ("--key a --horizon 10001", "less than or equal to 10000"),
        ("--key v --horizon 2", "need episodes, but 'v' has no frames"),
        ("--key v --skip-rows 1", "--skip-rows needs sequences of rows"),
        ("--key a --mask v", "--mask 'v' has no value for each row"),
        ("--key cube --axis -1 --mask m", "fits several axes"),
    ],
)
def test_options_that_do_not_suit_the_data(tmp_path, refusal, options, message):
    arrays = {"a": noise(6, 3), "b": noise(6, 4), "v": noise(5), "cube": noise(6, 6, 2), "m": MASKS[0]}
    mixed.write(tmp_path / "in", {f"{n}.npz": arrays for n in range(2)})
    assert message in refusal(*options.split())


_NUMBERS = np.repeat([4, 2, 9], [7, 3, 12])
_MARKS = {
    "numbers": {"episode_id": _NUMBERS},
    "ends": {"episode_ends": np.array([7, 10, 22])},
    "starts": {"is_first": np.isin(np.arange(22), [0, 7, 10])},
    "flags": {"terminals": np.isin(np.arange(22), [5, 6]), "timeouts": np.isin(np.arange(22), [9])[:, None]},
}


@pytest.mark.parametrize(("marks", "suffix"), [*((own, "npz") for own in _MARKS), ("numbers", "parquet")])
def test_chunks_stop_at_the_ends_that_a_replay_buffer_marks(tmp_path, count, marks, suffix):
    recorded = robots.episodes((7, 3, 12))
    arrays = {name: np.vstack([own[name] for own in recorded]) for name in recorded[0]}
    root = mixed.write(tmp_path / "in", {f"buffer.{suffix}": arrays | _MARKS[marks]})
    check(count(root, "--horizon", "4", "--relative-to", STATE).stats, robots.chunk_rows(recorded, 4, range(3)))


def test_ends_that_do_not_fit_are_refused(tmp_path, refusal):
    root = mixed.write(tmp_path / "in", {"buffer.npz": {"action": noise(9, 3), "episode_ends": np.array([4, 12])}})
    assert "do not rise to its 9 frames" in refusal(root, "--horizon", "4", code=65)


def test_a_key_that_names_one_of_several_files_is_a_question(tmp_path, refusal, count):
    mixed.write(tmp_path / "in", {"actions.npy": (actions := noise(9, 3)), "observations.npy": noise(9, 3, seed=2)})
    assert "To read only 'actions.npy', give it as --pattern" in refusal("--key", "actions")
    check(count("--key", "actions", "--pattern", "actions.npy").stats, actions)
    assert "no file has any rows left after --skip-rows" in refusal("--skip-rows", "9", code=65)


@pytest.mark.parametrize("are_apart", [False, True])
def test_the_options_for_robots_find_the_state_and_the_actions(tmp_path, are_apart):
    recorded = [own | {"features": noise(len(own["action"]), 64)} for own in robots.episodes()]
    apart = {f"ep{at}/{key.split('.')[-1]}.npy": own[key] for at, own in enumerate(recorded) for key in own}
    root = mixed.write(tmp_path / "in", apart if are_apart else {f"{at}.npz": own for at, own in enumerate(recorded)})
    tensormill.stats(root, out=tmp_path / "out", horizon=3, export="openpi", no_report=True)
    figures = json.loads((tmp_path / "out/norm_stats.json").read_text())["norm_stats"]
    assert np.allclose(figures["actions"]["mean"], robots.chunk_rows(recorded, 3).mean(axis=0), atol=1e-6)
    assert np.allclose(figures["state"]["mean"], np.vstack([own[STATE] for own in recorded]).mean(axis=0), atol=1e-6)
