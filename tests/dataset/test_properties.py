"""Three properties of every folder, held over generated ones through the steps themselves."""

import tempfile
from pathlib import Path

from hypothesis import assume, given, settings
from hypothesis import strategies as st

import tensormill
from tensormill import DataError, UsageError
from tensormill.loading import PackedDataset
from tests.dataset.folders import DAMAGES, folders
from tests.support.data import read_json

QUICK = {"workers": 1, "no_report": True}


def outcome(step, root, **options):
    """The output's folder, or the class of the refusal."""
    try:
        return step(root / "in", tempfile.mkdtemp(dir=root), **QUICK, **options)
    except (DataError, UsageError) as error:
        return type(error)


def seen_by_each_step(root, **options):
    checked = outcome(tensormill.validate, root, **options)
    packed = outcome(tensormill.pack, root, **options)
    counted = outcome(tensormill.stats, root, **options)
    if isinstance(checked, str):
        checked = read_json(f"{checked}/validation.json")["files"]
    if isinstance(packed, str):
        pack = PackedDataset(packed)
        packed = len(pack), len(pack.pack.fields), len(pack.classes)
    if isinstance(counted, str):
        counted = tuple(read_json(f"{counted}/stats.json")[name] for name in ("files", "rows", "dims"))
    return checked, packed, counted


@settings(max_examples=25)
@given(folders)
def test_all_steps_see_the_samples_that_were_written(folder):
    with tempfile.TemporaryDirectory() as name:
        root = folder.write(Path(name, "in")).parent
        checked, packed, counted = seen_by_each_step(root)
        if packed is UsageError and len(set(folder.kinds)) < len(folder.kinds):  # Only alike parts leave a doubt.
            checked, packed, counted = seen_by_each_step(root, layout="fields")
        assert checked == folder.samples * len(folder.kinds)
        assert packed[:2] == (folder.training_samples, len(folder.kinds))
        assert counted[0] == folder.training_samples if counted is not UsageError else len(folder.kinds) > 1


@settings(max_examples=15)
@given(folders, st.integers(0, 99))
def test_a_rename_that_keeps_the_structure_changes_nothing(folder, seed):
    with tempfile.TemporaryDirectory() as name:
        plain, loaded = folder.write(Path(name, "a/in")), folder.renamed(seed).write(Path(name, "b/in"))
        assert seen_by_each_step(plain.parent) == seen_by_each_step(loaded.parent)


@settings(max_examples=20)
@given(folders, st.sampled_from(sorted(DAMAGES)), st.data())
def test_more_damage_never_turns_a_failure_into_a_pass(folder, damage, data):
    part = data.draw(st.integers(0, len(folder.kinds) - 1))
    assume((damage, folder.kinds[part]) != ("channels", "signal"))  # A longer signal is no damage.
    by_path = sorted(range(folder.samples), key=lambda sample: folder.path(sample, part))
    order = data.draw(st.just(by_path) | st.permutations(by_path))
    with tempfile.TemporaryDirectory() as name:
        root = folder.write(Path(name, "in")).parent
        for sample in order[:-1]:  # With the last one, the part would be sound again in its new form.
            folder.save(root / "in", sample, part, damage)
            assert outcome(tensormill.validate, root) in (DataError, UsageError)
