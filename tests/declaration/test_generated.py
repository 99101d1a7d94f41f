"""The source that follows from the declarations."""

import dataclasses
import inspect

import pytest

from tensormill.codegen import sources
from tensormill.components import runtime
from tensormill.components.preprocess import routes, summary
from tensormill.engine.options import options_of
from tensormill.engine.settings import Settings
from tensormill.steps import step_named
from tests.support.data import REPOSITORY


def test_the_committed_source_is_fresh():
    expected = sources.of_steps() | sources.of_preprocess()
    stale = [str(path) for path, text in expected.items() if (REPOSITORY / path).read_text() != text]
    assert stale == [], "run `make generate`"
    committed = [path for folder in ("src", "components", "pipelines") for path in (REPOSITORY / folder).rglob("*.py")]
    marked = {path.relative_to(REPOSITORY) for path in committed if "`make generate` writes" in path.read_text()}
    assert marked == {path for path, text in expected.items() if text}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "other"}, "its package's name"),
        ({"command": "stats"}, "stats: two pods or two commands"),
        ({"gate_pod": None}, "needs a gate_pod"),
        ({"plan_pod": step_named("packing").plan_pod}, "plan_packing: two pods"),
        ({"passes": (dataclasses.replace(step_named("validation").passes[0], merge_pod=None),)}, "needs a merge_pod"),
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


RELEASED_PASSES = {
    "statistics": ["count", "histogram"],
    "pooling": ["pool"],
    "sharding": ["build", "verify"],
    "validation": ["validate"],
    "packing": ["pack"],
}
RELEASED_CALLS = {
    runtime.whole: ["step_name", "parameters"],
    runtime.plan: ["step_name", "parameters"],
    runtime.work: ["pass_name", "artifact", "part", "most_workers"],
    runtime.merge: ["pass_name", "artifact", "outputs", "work_first"],
    runtime.gate: ["artifact"],
    routes.folders: ["parameters"],
    routes.latent_statistics: ["validation_uri", "weights"],
    routes.has_classes: ["validation_uri"],
    routes.plan_packing: ["validation_uri", "packed_uri", "workers", "plan"],
    routes.mix: ["parameters"],
    routes.speech_splits: ["speech_uri", "pooled_uri", "splits"],
    summary.summarize: ["parameters"],
}


def test_what_yaml_compiled_by_the_release_calls_in_the_image_is_still_there():
    assert {name: [each.name for each in step_named(name).passes] for name in RELEASED_PASSES} == RELEASED_PASSES
    for function, arguments in RELEASED_CALLS.items():
        assert list(inspect.signature(function).parameters)[: len(arguments)] == arguments
