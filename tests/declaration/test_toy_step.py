"""Adds a step to a copy of the repository as a developer would, and runs it in every form."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import data

WITHOUT_BLANKS = {"a.txt": 2, "b.txt": 1}
WITH_BLANKS = {"a.txt": 3, "b.txt": 3}
DECLARATION = "src/tensormill/steps/line_count/declaration.py"

PIPELINE = """@step_pipeline
def line_count(**options):
    return components.line_count(**options).outputs["Output"]
"""
RUN_COMPONENT = """
import json, sys
from kfp import local
from tensormill.components import line_count

local.init(local.SubprocessRunner(use_venv=False), pipeline_root=sys.argv[1] + "-artifacts")
task = line_count(input_uri="in", output_uri=sys.argv[1], **json.loads(sys.argv[2]))
assert open(task.outputs["result"].path).read() == open(task.outputs["Output"] + "/lines.json").read()
"""


class Checkout:
    def __init__(self, root):
        self.root = root
        for folder in ("src/tensormill", "components", "pipelines"):
            shutil.copytree(data.REPOSITORY / folder, root / folder)
        for folder in ("components", "pipelines"):
            (root / "src/tensormill" / folder).symlink_to(root / folder)  # Where an install puts them.
        (root / "in").mkdir()
        (root / "in/a.txt").write_text("one\n\nthree\n")
        (root / "in/b.txt").write_text("\n \nsix\n")

    def add_toy_step(self):
        (self.root / DECLARATION).parent.mkdir()
        shutil.copy(Path(__file__).with_name("toy_step.py"), self.root / DECLARATION)
        self.edit("src/tensormill/steps/__init__.py", "NAMES = (", 'NAMES = ("line_count", ')
        self.edit("pipelines/steps.py", "@step_pipeline\ndef validation", f"{PIPELINE}@step_pipeline\ndef validation")
        self.edit("pipelines/__init__.py", "steps import ", "steps import line_count, ")
        self.edit("pipelines/__init__.py", "__all__ = [", '__all__ = ["line_count",')
        self.python("-m", "tensormill.codegen")

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert text.count(old) == 1
        (self.root / name).write_text(text.replace(old, new))

    def python(self, *arguments, expect=0):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = os.environ | {"PYTHONPATH": str(self.root / "src"), "PATH": path}
        command = [sys.executable, *map(str, arguments)]
        ran = subprocess.run(command, cwd=self.root, env=environment, capture_output=True, text=True, check=False)
        assert ran.returncode == expect, ran.stdout + ran.stderr
        return ran

    def tensormill(self, *arguments, expect=0):
        return self.python("-m", "tensormill", *arguments, expect=expect)


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    checkout = Checkout(tmp_path_factory.mktemp("checkout"))
    checkout.add_toy_step()
    return checkout


def counts(out):
    return data.read_json(out / "lines.json")


def test_the_command(toy, tmp_path):
    assert "Lines in all: 3." in toy.tensormill("count_lines", "in", "--out", tmp_path, "--workers", 2).stdout
    assert counts(tmp_path) == WITHOUT_BLANKS
    assert "Up to date" in toy.tensormill("count_lines", "in", "--out", tmp_path, "--skip-blank").stdout
    toy.tensormill("count_lines", "in", "--out", tmp_path, "--no-skip-blank")
    assert counts(tmp_path) == WITH_BLANKS
    assert {path.name for path in tmp_path.iterdir()} == {"lines.json", "manifest.json"}
    both = toy.tensormill("count_lines", "in", "--out", tmp_path, "--skip-blank", "--no-skip-blank", expect=2)
    assert "Give it once" in both.stderr


def test_the_function(toy, tmp_path):
    script = (
        "import sys, tensormill\n"
        "print(tensormill.count_lines('in', sys.argv[1], workers=1))\n"
        "tensormill.count_lines('in', sys.argv[2], skip_blank=False, workers=1)"
    )
    assert toy.python("-c", script, tmp_path / "a", tmp_path / "b").stdout == f"{tmp_path}/a\n"
    assert (counts(tmp_path / "a"), counts(tmp_path / "b")) == (WITHOUT_BLANKS, WITH_BLANKS)


def test_the_component(toy, tmp_path):
    toy.python("-c", RUN_COMPONENT, tmp_path / "out", "{}")
    assert counts(tmp_path / "out") == WITHOUT_BLANKS


@pytest.mark.slow
def test_the_pipeline(toy, tmp_path):
    parameters = ["--param=input_uri=in", f"--param=output_uri={tmp_path}/out", "--param=skip_blank=false"]
    parameters.append("--param=fan_out=always")
    toy.tensormill("run", "line_count", *parameters)
    assert counts(tmp_path / "out") == WITH_BLANKS
    toy.tensormill("compile", "line_count", "--target", "argo", "--out", tmp_path / "argo.yaml")
    assert "name: run-line-count" in (tmp_path / "argo.yaml").read_text()


@pytest.mark.slow
def test_an_option_takes_only_its_field_and_its_use(tmp_path):
    toy = Checkout(tmp_path)
    toy.add_toy_step()
    field = '    longest: int | None = Field(None, description="Leave out longer lines.")\n'
    toy.edit(DECLARATION, "    skip_blank: bool", f"{field}    skip_blank: bool")
    use = "    lines = [line for line in lines if len(line) <= (task.job.settings.longest or 99)]\n"
    toy.edit(DECLARATION, "    with task.saving()", f"{use}    with task.saving()")
    toy.python("-m", "tensormill.codegen")

    toy.tensormill("count_lines", "in", "--out", "command", "--longest", 3, "--workers", 1)
    toy.python("-c", "import tensormill; tensormill.count_lines('in', 'function', longest=3, workers=1)")
    toy.python("-c", RUN_COMPONENT, "component", '{"longest": "3", "workers": 1}')
    parameters = ["input_uri=in", "output_uri=pipeline", "longest=3", "workers=1"]
    toy.tensormill("run", "line_count", *(f"--param={parameter}" for parameter in parameters))
    for form in ("command", "function", "component", "pipeline"):
        assert counts(tmp_path / form) == {"a.txt": 1, "b.txt": 1}

    toy.edit(DECLARATION, field, "")  # The stale components cannot be imported now, and must not stop the generator.
    toy.python("-m", "tensormill.codegen")
    assert "longest" not in (tmp_path / "components/line_count/component.py").read_text()
