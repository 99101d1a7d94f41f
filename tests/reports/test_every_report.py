"""Each step's report, in two browsers."""

import numpy as np
import pytest

import tensormill
from tensormill import DataError
from tensormill.deploy import sample
from tensormill.reports.page import Item, Page

pytestmark = pytest.mark.tools

LOOK = """async () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const undrawn = () => all("[data-chart], [data-dimensions]").filter((node) => !node.querySelector("svg")).length;
  for (const folded of all("details")) folded.open = true;
  for (let tries = 0; undrawn() && tries < 400; tries++) await new Promise((resolve) => setTimeout(resolve, 50));
  for (const box of all(".scroll")) box.scrollLeft = 1000;
  const left = (node) => node.getBoundingClientRect().left;
  return {
    hasVerdict: all(".verdict")[0].offsetHeight > 0,
    undrawn: undrawn(),
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    lostColumns: all(".scroll").filter((box) => left(box.querySelector("td")) < left(box) - 1).length,
  };
}"""
SOUND = {"hasVerdict": True, "undrawn": 0, "overflow": 0, "lostColumns": 0}


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    root = tmp_path_factory.mktemp("a_folder_whose_name_is_so_long_that_it_has_to_wrap_in_the_narrow_frame_of_kubeflow")
    sample.write(str(root))
    out, latents = root / "out", root / "latents/plain"
    tensormill.validate(latents, out / "validate", workers=1)
    tensormill.pack(latents, out / "pack", workers=1)
    tensormill.mix([out / "pack"], out / "mix", workers=1)
    tensormill.pool(root / "speech", out / "pool", device="cpu", workers=1)
    tensormill.shard(root / "index", out / "shard", shards=2, workers=1)
    for shift in (0, 3):
        np.save(root / f"{shift}.npy", np.random.default_rng(shift).normal(size=(500, 3)) + np.array([0, shift, 0]))
        tensormill.stats(root / f"{shift}.npy", out / f"stats{shift}", workers=1)
    tensormill.merge([out / "stats0", out / "stats3"], out / "merge", workers=1)
    with pytest.raises(DataError):
        tensormill.drift(out / "stats3", out / "drift", baseline=out / "stats0", workers=1)
    pages = {path.parent.name: path.read_bytes() for path in out.glob("*/*report.html")}
    assert len(pages) == 9
    summary = Page("Run", str(root), "Done.", "good").render_with({"All": [Item("steps", "done", "good", [], pages)]})
    return pages | {"summary": summary}


def test_in_chromium(show, reports):
    assert {name: show(report).evaluate(LOOK) for name, report in reports.items()} == dict.fromkeys(reports, SOUND)


def test_in_firefox(firefox, reports, tmp_path):
    for name, report in reports.items():
        (path := tmp_path / f"{name}.html").write_bytes(report)
        assert (name, firefox.evaluate(path, LOOK), firefox.complaints) == (name, SOUND, [])
