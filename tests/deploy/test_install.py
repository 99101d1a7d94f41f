"""The package as users install it."""

import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest

from tests.support import data

pytestmark = pytest.mark.install


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree's files, committed in a repository of their own."""
    folder = tmp_path_factory.mktemp("clone")
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=data.REPOSITORY, text=True)
    for name in listed.splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(data.REPOSITORY / name, folder / name)
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm test"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, clone], check=True, capture_output=True
    )
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_source_file(clone, wheel):
    homes = {"src/tensormill": "tensormill", "components": "tensormill/components", "pipelines": "tensormill/pipelines"}
    expected = {
        f"{home}/{path.relative_to(clone / folder)}"
        for folder, home in homes.items()
        for path in (clone / folder).rglob("*.*")
        if "__pycache__" not in path.parts
    }
    assert {name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("tensormill/")} == expected


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_the_demo_runs_outside_the_checkout(clone, wheel, tmp_path, kind):
    environment = tmp_path / "an environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    # It borrows this environment's dependencies, but not the .pth file that leads to the checkout.
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    source = wheel if kind == "wheel" else f"git+file://{clone}"
    install = [
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--ignore-installed",
        source,
    ]
    subprocess.run([environment / "bin/python", *install], check=True, cwd=tmp_path)
    ran = subprocess.run(
        [environment / "bin/tensormill", "demo"], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert ran.returncode == 0, ran.stderr
    assert "synthetic" in ran.stderr
    assert f"Open {tmp_path}/demo/output/report.html" in ran.stdout
    assert data.read_json(tmp_path / "demo/output/manifest.json")["metrics"]["branches"] == 3
