"""The source that follows from the declarations."""

import dataclasses

import pytest

from tensormill.codegen import options_page, sources
from tensormill.engine.options import options_of
from tensormill.engine.settings import Settings
from tensormill.steps import step_named
from tests.support.data import REPOSITORY


def test_the_committed_source_is_fresh():
    expected = sources.of_steps() | sources.of_preprocess()
    stale = [
        str(path) for path, text in (expected | options_page.page()).items() if (REPOSITORY / path).read_text() != text
    ]
    assert stale == [], "run `make generate`"
    committed = [path for folder in ("src", "components", "pipelines") for path in (REPOSITORY / folder).rglob("*.py")]
    marked = {path.relative_to(REPOSITORY) for path in committed if "`make generate` writes" in path.read_text()}
    assert marked == {path for path, text in expected.items() if text}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "other"}, "its package's name"),
        ({"command": "stats"}, "stats: two commands"),
    ],
)
def test_a_wrong_declaration_is_refused(monkeypatch, change, cause):
    wrong = dataclasses.replace(step_named("validation"), **change)
    monkeypatch.setattr(sources, "step_named", lambda name: wrong if name == "validation" else step_named(name))
    with pytest.raises(ValueError, match=cause):
        sources.of_steps()


def test_an_option_that_no_flag_could_carry_is_refused():
    class Nested(Settings):
        table: dict[str, int]

    with pytest.raises(TypeError, match="table: an option is"):
        options_of(Nested)
