"""The workflows for GitHub and GitLab."""

import re
import subprocess

import pytest
import yaml

from tests.support.data import REPOSITORY

GITLAB = (REPOSITORY / ".gitlab-ci.yml").read_text()
HEADER, JOBS = yaml.safe_load_all(GITLAB)


def test_github_needs_no_conda_on_the_runner():
    steps = yaml.safe_load((REPOSITORY / ".github/workflows/test.yml").read_text())["jobs"]["test"]["steps"]
    assert not [step for step in steps if "conda" in step.get("run", "").lower()]
    assert [step for step in steps if step.get("with", {}).get("create-args") == "seaweedfs"]


def test_gitlab_takes_inputs_and_no_pipeline_variables():
    inputs = HEADER["spec"]["inputs"]
    assert set(re.findall(r"\$\[\[ inputs\.(\w+) \]\]", GITLAB)) == inputs.keys()
    assert all("default" in declared for declared in inputs.values())
    # A variable with a description is a field of the form, and is sent as a pipeline variable.
    assert not [value for value in JOBS["variables"].values() if "description" in value]
    assert "$[[" not in str([job["script"] for job in JOBS.values() if "script" in job])


@pytest.mark.tools
def test_actionlint():
    workflows = list(REPOSITORY.glob(".github/workflows/*.yml"))
    assert len(workflows) == 2
    assert subprocess.run(["actionlint", *workflows], check=False).returncode == 0


@pytest.mark.tools
@pytest.mark.parametrize("job", ["images", "submit"])
def test_the_gitlab_scripts(job):
    script = "\n".join(JOBS[job]["script"])
    assert subprocess.run(["shellcheck", "--shell=sh", "-"], input=script, text=True, check=False).returncode == 0
