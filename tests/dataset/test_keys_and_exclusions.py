import pytest
from pydantic import Field

from tensormill import UsageError
from tensormill.dataset import classes, edits, inputs, schema
from tensormill.dataset.schema import Part, Schema
from tensormill.engine.settings import Keys, Settings

FILES = ["a.pt", "stats.PT", "labels/0.npy", "labels/1.npy", "x/labels/2.npy", "x/b[1].pt", "x/c.pt.part", "x/note.txt"]


class WithKeys(Settings):
    key: Keys = Field(default_factory=tuple)


@pytest.fixture
def root(tmp_path):
    for name in FILES:
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).touch()
    return tmp_path


@pytest.mark.parametrize(
    ("glob", "left_out"),
    [
        ("stats.pt", ["stats.PT"]),
        ("*.npy", ["labels/0.npy", "labels/1.npy", "x/labels/2.npy"]),
        ("labels", ["labels/0.npy", "labels/1.npy", "x/labels/2.npy"]),
        ("lab*/", ["labels/0.npy", "labels/1.npy", "x/labels/2.npy"]),
        ("./labels", ["labels/0.npy", "labels/1.npy"]),
        ("labels/*", ["labels/0.npy", "labels/1.npy"]),
        ("ROOT/labels", ["labels/0.npy", "labels/1.npy"]),
        ("*/labels", ["x/labels/2.npy"]),
        ("**/2.npy", ["x/labels/2.npy"]),
        ("b[1].pt", ["x/b[1].pt"]),
        ("a.pt/", []),
        ("*.txt", []),
    ],
)
def test_what_a_glob_leaves_out(root, glob, left_out):
    glob = glob.replace("ROOT", str(root))
    found = inputs.find([str(root)], exclude=[glob])
    assert {entry.uri for entry in found.files} == {f"{root}/{name}" for name in FILES[:6] if name not in left_out}
    assert found.omitted.excluded == {glob: len(left_out)}
    assert bool(found.omitted.idle_exclusions()) == (not left_out)


def test_counts_add_up_over_inputs_and_an_excluded_stray_is_no_warning(root):
    found = inputs.find([f"{root}/labels", f"{root}/x", f"{root}/a.pt"], exclude=["[02].npy", "a.pt", "c.*"])
    assert found.omitted.exclusions()[:2] == [
        "--exclude '[02].npy' left out 2 files.",
        "--exclude 'a.pt' left out 1 file.",
    ]
    assert found.omitted.warnings() == []


def test_excluding_everything_is_a_usage_error(root):
    with pytest.raises(UsageError, match=r"nothing left to read\. --exclude '\*' left out 7 files"):
        inputs.find([str(root)], exclude=["*"])


def test_an_excluded_folder_is_no_class(tmp_path):
    for name in ("ant", "bee", "rejects"):
        (tmp_path / "train" / name).mkdir(parents=True)
        (tmp_path / "train" / name / "0.pt").touch()
    assert classes.list_split(str(tmp_path), "train", exclude=["rejects"]).classes == ["ant", "bee"]


@pytest.mark.parametrize(
    ("given", "keys"),
    [(None, ()), ("", ()), ("a", ("a",)), ("a, b", ("a", "b")), (["a,b", 0], ("a", "b", "0")), ("a[,]b", ("a[,]b",))],
)
def test_keys_are_a_list_however_they_are_given(given, keys):
    assert WithKeys.checked(out="out", key=given).key == keys


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("x[0]", ["x[0]"]),
        ("x[01]", ["x0"]),
        ("/data/a/actions", ["data/a/actions"]),
        ("data/*/actions", ["data/a/actions", "data/b/actions"]),
        ("a[,] b", ["a, b"]),
    ],
)
def test_an_exact_name_wins_over_a_glob(key, expected):
    fields = tuple(schema.Field(name, name) for name in ["x[0]", "x0", "data/a/actions", "data/b/actions", "a, b"])
    assert list(edits.chosen_by(key, Schema((Part("all", ("**",), fields),)), {})) == expected


def test_a_name_with_a_comma_is_put_together_again():
    assert edits.rejoined(["c", "a", "b"], ["a, b", "c"]) == ("c", "a, b")
    assert edits.rejoined(["a", "b"], ["a", "b", "a,b"]) == ("a", "b")
