"""`tensormill run`, its parameters, and what tasks do around their step."""

import json

import numpy as np
import pytest

from tensormill import UsageError
from tensormill.components.runtime import volumes
from tensormill.deploy import parameters
from tensormill.deploy.spec import Spec
from tensormill.steps.statistics.settings import StatsSettings
from tests.support import data, twins

SPEC = Spec.parse((data.REPOSITORY / "pipelines/compiled/statistics.yaml").read_text())
ROWS = np.arange(12, dtype=np.float32).reshape(4, 3)


def test_awkward_paths_stay_text_and_a_rerun_redoes_nothing(tmp_path, pipeline, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = """bob's "python3" $(touch x) {{$}} a,b ü"""
    data.save_all(tmp_path / name, [ROWS])
    times = set()
    for _ in range(2):
        ran = pipeline("statistics", input_uri=name.replace(",", "\\,"), output_uri=f"{name}.out", no_report=True)
        twins.check_stats(tmp_path / f"{name}.out", ROWS)
        times.add((tmp_path / f"{name}.out/stats.json").stat().st_mtime_ns)
    assert len(times) == 1
    assert [line.split()[0] for line in ran.err.splitlines()] == ["ok"] * 2
    assert {path.name for path in tmp_path.iterdir()} == {name, f"{name}.out"}
    assert not list(tmp_path.rglob(".tensormill"))


def test_a_failed_task_shows_its_cause_and_exit_code(tmp_path, pipeline):
    (data.save_all(tmp_path / "in", [ROWS]) / "bad.pt").touch()
    ran = pipeline("statistics", input_uri=tmp_path / "in", output_uri=tmp_path / "out", expect=65)
    assert "failed statistics: count" in ran.err
    assert "bad.pt: the file is empty" in ran.err
    (record,) = (tmp_path / "out/.tensormill/failures").iterdir()
    assert data.read_json(record)["exit_code"] == 65


def test_paths_that_pods_do_not_share(tmp_path, monkeypatch):
    (tmp_path / "mounts").write_text(
        "1 0 0:1 / / rw - overlay overlay rw\n"
        "2 1 0:2 / /shared\\040data rw shared:1 - nfs4 server:/export rw\n"
        "3 1 8:1 /var/lib/kubelet/pods/x/volumes/kubernetes.io~empty-dir/s /scratch rw - ext4 /dev/sda1 rw\n"
    )
    monkeypatch.setattr(volumes, "_MOUNTS", tmp_path / "mounts")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    volumes.check_shared(StatsSettings.checked(inputs=["gs://b/in", "/shared data/in"], out="/shared data/out"))
    for source, out in [("gs://b/in", "/shared/out"), ("gs://b/in", "/scratch/out"), ("/laptop/in", "gs://b/out")]:
        with pytest.raises(UsageError, match="--pvc"):
            volumes.check_shared(StatsSettings.checked(inputs=source, out=out))


PLAIN = "input_uri: /in\noutput_uri: /out\nquantiles: 0.1,0.9\nbins: 10\nlegacy_bins: true\nkey: no\n"
VALUES = {
    "input_uri": "/in",
    "output_uri": "/out",
    "quantiles": "0.1,0.9",
    "bins": 10,
    "legacy_bins": True,
    "key": "no",
}


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode(),
        PLAIN.replace("\n", "  \r\n").encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("0.1,0.9", "[0.1, 0.9]").replace("10", "010").replace("true", "Yes").encode() + b"name:\n# end\n",
        PLAIN.replace("10", "10.0").replace("legacy_bins", "legacy-bins").encode(),
        json.dumps(VALUES | {"name": None}, indent="\t").encode(),
    ],
)
def test_parameter_files_as_people_save_them(tmp_path, content):
    (tmp_path / "p").write_bytes(content)
    assert parameters.check(SPEC, parameters.gather([], str(tmp_path / "p"))) == VALUES
    assert parameters.check(SPEC, parameters.gather(["bins=5"], str(tmp_path / "p")))["bins"] == 5


@pytest.mark.parametrize("escaped", [True, False])
def test_json_keeps_every_character(tmp_path, escaped):
    given = {"input_uri": "/in 🤖", "name": "a\tb\x7f\u2028/"}
    (tmp_path / "p").write_text(json.dumps(given, ensure_ascii=escaped, indent="\t"))
    assert parameters.gather([], str(tmp_path / "p")) == given


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PLAIN + "bins: 11\n", "line 7: this name is given twice"),
        (PLAIN + "legacy-bins: false\n", "legacy_bins is given twice"),
        ('{"bins": 1, "bins": 2}', "'bins' is given twice"),
        (PLAIN + "worker: 2\n", "Did you mean workers?"),
        (PLAIN + "workers: 2.5\n", "workers: it must be a whole number"),
        (PLAIN + "workers: 0\n", "workers: it must be at least 1"),
        (PLAIN + "on_bad: ignore\n", "on_bad: it must be 'fail' or 'skip'"),
        (PLAIN + "\tname: x\n", "line 7: not valid YAML"),
        (PLAIN.replace("/out", "az://b/out"), "volume"),
        ("input_uri=/in\n", "`name: value` lines"),
        ("input_uri: /in\n", "output_uri: give a folder"),
        (PLAIN + "fan_out: yes\n", "fan_out: it must be auto, always or never"),
        ("a: " + "[" * 5000, "nested too deeply"),
    ],
)
def test_wrong_parameters_name_the_cause(tmp_path, cli, content, cause):
    (tmp_path / "p").write_text(content)
    assert cause in cli("run", "statistics", "--params", tmp_path / "p", expect=2).err
