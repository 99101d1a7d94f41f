import psutil
import pytest

from tensormill.engine import memory


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"memory.max": "5000"}, 5000),
        ("0::/pod/main", {"pod/memory.max": "5000", "pod/main/memory.max": "max"}, 5000),
        ("4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc", {"memory/memory.limit_in_bytes": "5000"}, 5000),
        ("4:memory:/", {"memory/memory.limit_in_bytes": "9223372036854771712"}, None),
        (None, {}, None),
    ],
)
def test_the_limit_is_the_tightest_containers_or_the_machines(tmp_path, monkeypatch, groups, files, expected):
    for name, text in (files | ({"own": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.limit() == (expected or psutil.virtual_memory().total)
