"""The documented commands run, and the documented facts are the code's."""

import re
import shlex

import pytest

from tensormill.deploy import Cluster, sample
from tensormill.steps.validation.problems import KINDS
from tests.support.data import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", page.read_text())


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
@pytest.mark.slow
def test_commands_and_code(page, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    sample.write(str(tmp_path / "demo/input"))
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line)
        assert program == "tensormill"
        cli(*arguments)
    for code in blocks(page, "python"):
        exec(code, {})


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, REPOSITORY / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
    sections = re.findall(r"\]\(([^)#:]*)#([^)]+)\)", page.read_text())
    assert [(name, part) for name, part in sections if part not in anchors(page.parent / (name or page.name))] == []


def test_the_cluster_file_and_the_problem_codes_are_complete(tmp_path):
    (tmp_path / "cluster.yaml").write_text(*blocks(REPOSITORY / "docs/cluster-file.md", "yaml"))
    assert Cluster.load(str(tmp_path / "cluster.yaml")).model_fields_set == set(Cluster.model_fields)
    assert [code for code in KINDS if f"`{code}`" not in (REPOSITORY / "docs/validation.md").read_text()] == []
